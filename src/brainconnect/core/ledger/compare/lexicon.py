"""The English word lists that comparing needs. A word is listed in one form and matched by stem."""

from functools import lru_cache

from brainconnect.core.search.terms import stem

_IRREGULAR = dict(
    pair.split(":")
    for pair in """ran:run wrote:write written:write built:build kept:keep sent:send
    held:hold led:lead made:make took:take taken:take gave:give given:give went:go
    goes:go gone:go got:get paid:pay sold:sell bought:buy taught:teach spoke:speak
    spoken:speak began:begin begun:begin drove:drive driven:drive ate:eat eaten:eat
    won:win met:meet left:leave chose:choose chosen:choose forbidden:forbid sank:sink
    grew:grow sat:sit stood:stand threw:throw thrown:throw lost:lose shown:show
    children:child people:person indices:index""".split()
)


def _stem_word(word: str) -> str:
    lower = word.casefold()
    return stem(_IRREGULAR.get(lower, lower))


def is_irregular(word: str) -> bool:
    """Return whether a word is an irregular form, such as "ran", or a past form such as "put"."""
    return word in _IRREGULAR or word in (
        "born",
        "quit",
        "fell",
        "set",
        "run",
        "cut",
        "put",
        "read",
    )


def is_past_form(word: str) -> bool:
    """Return whether a lower-case word looks like a verb's past tense or past participle."""
    if word in _IRREGULAR:
        return word not in ("goes", "children", "people", "indices")
    return word.endswith("ed") and not word.endswith("eed")


def _split_groups(listed: str) -> list[list[str]]:
    return [[_stem_word(word) for word in group.split()] for group in listed.split(",")]


_SYNONYMS = {
    word: group[0]
    for group in _split_groups(
        """database db datastore, repository repo, kubernetes k8s, postgresql
        postgres, production prod, development dev, configuration config,
        certificate cert, message msg, authentication auth, administrator admin,
        application app, documentation doc, node nodejs, directory folder dir,
        maximum max, minimum min, javascript js, go golang, email mail, environment
        env, color colour, favorite favourite, license licence, timeout expire
        expiry, store keep retain retention storage save hold persist, delete remove
        purge wipe erase reset, require need mandatory compulsory, allow permit,
        begin start, end finish, create make, maintain maintainer maintenance, own
        owner ownership, lead leader, write author writer, direct director, found
        establish founder, complete completion, marry spouse wife husband, live
        reside, provide supply, locate situate, headquarter hq, name call, limit cap
        ceiling capped, like love enjoy, dislike hate detest, deploy deployment,
        depend dependency, buy purchase, tall height, long length, wide width, weigh
        weight, cost price, born birthplace, encrypt encryption, automatic
        automatically auto, manual manually, rotate rotation, retry attempt try,
        film movie, big large, fast quick, forbid prohibit ban disallow"""
    )
    for word in group
}


@lru_cache(maxsize=50_000)
def word_key(word: str) -> str:
    """Return the one key that a word shares with its inflections and its plain synonyms."""
    stemmed = _stem_word(word)
    return _SYNONYMS.get(stemmed, stemmed)


def _key_set(listed: str) -> frozenset[str]:
    return frozenset(map(word_key, listed.split()))


def _word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The lists made with `_word_set` hold words as they are spelled; those with `_key_set` hold keys.
DETERMINERS = _word_set(
    "a an the this that these those its their his her our my your each every all any some"
)
PRONOUNS = _word_set("i we you he she it they us them him me there what")
COPULAS = _word_set("is are was were am be been being = :")
MODALS = _word_set("can could may might")
AUXILIARIES = COPULAS | MODALS | _word_set("has have had do does did must should shall will would")
PREPOSITIONS = _word_set(
    "of in on at to from for with by as into onto via through over under per against within "
    "between behind across around using than off out up down"
)
CONJUNCTIONS = _word_set("and or but nor ,")
CONDITIONS = _word_set("if when whenever unless while during where except outside")
CAUSES = _word_set("because so since therefore which who whereas ; (")
NEGATIONS = _word_set(
    "not no never cannot nobody nothing none neither не нет nicht kein keine pas 不 没"
)
# They carry no part of the statement.
FILLERS = _word_set(
    "now currently today always just only exactly still actually really simply entirely sole "
    "please note remember worth remembering again currently already then one "
    """about roughly approximately being strictly definitely officially directly recently
    anymore"""
)
ADDITIVE = _word_set("also too additionally another")
PAST = _word_set("until formerly previously originally initially once")

# With one of these a sentence says something else than without.
NARROWING = (MODALS, _word_set("some"), _word_set("only sole"), _word_set("or"))
# If one sentence has a word on the left and the other a word on the right, they differ.
CONTRASTS = tuple(
    (_word_set(one), _word_set(other))
    for one, other in (
        ("to into onto", "from"),
        ("over", "under within"),
        ("up", "down"),
        (
            "raise raised raises increase increased increases",
            "lower lowered lowers decrease decreased decreases reduce reduced reduces",
        ),
    )
)

# Function words: all those that carry no content.
GLUE = frozenset({"instead", "without", ")"}).union(
    DETERMINERS, PRONOUNS, AUXILIARIES, PREPOSITIONS, CONJUNCTIONS, CONDITIONS, CAUSES, NEGATIONS,
    FILLERS, ADDITIVE, PAST,
)  # fmt: skip

VERBS = _key_set(
    """abandon accept acquire add allow answer appear approve arrive ask assign become begin
    belong block boil build buy cache call cancel change charge check choose close collect
    come compile complete compress connect consume contain cost cover create default delete
    deliver depend deploy design develop die direct discover dislike drink drive drop earn
    eat edit emit employ empty encode encrypt end exist expire export expose fail find flow
    follow format found generate get give go handle happen have head hold host import
    include indent install invent join keep know last launch lead learn leave lie like limit
    listen live load lock log look lose maintain make manage marry mean measure meet merge
    move need occur offer open operate own page paint parse pass pay pin plan play point
    poll prefer print process produce provide publish pull push reach read receive refresh
    reject release render report require reset respond restart retry return review rotate
    route run scale scan see sell send serve set ship show sign sing sit sleep sort speak
    spend stand stay stop store strip study support sync take talk target teach test throw
    track trigger turn update upload use validate visit wait wake want warn watch wear weigh
    win work write"""
)
# One subject has many of these at once, so another object adds a fact and replaces none.
MANY_VALUED = _key_set(
    """invoke see ask rely shop volunteer skill want plan support depend include contain member
    speak visit collect like dislike know offer provide accept allow expose export import
    translate available compatible integrate test border share index alert notify subscribe
    publish emit consume connect talk access attend read write watch eat drink allergic
    interested fluent good afraid friend contribute appear win sell apply ship check scan
    cover handle fail review mention link tag learn travel discuss meet block reject
    validate monitor track log throw replicate sync mirror part involved known flow pass"""
)
# These give a subject one value, even as a bare object.
SINGLE_VALUED = _key_set("target name set default pin drive equal cost become earn weigh mean")
# For these verbs it depends on the preposition.
MANY_WITH = {
    (word_key(verb), preposition): many
    for many, listed in (
        (False, "write in, write by, write to, log to, read from, track in"),
        (True, "work on, work with, work in, use by, name by"),
    )
    for verb, preposition in map(str.split, listed.split(","))
}
# Usually several, as in "built with React and Tailwind"; two of one family still conflict.
SEVERAL_WITH = frozenset({(word_key("build"), "with"), (word_key("send"), "to")})
# "Is a citizen of" has one value, where "is a fan of" has many.
SINGLE_STATES = _key_set(
    "due citizen native resident suburb subsidiary child son daughter town city village"
)
# Only one subject does this to a given thing.
SOLE_ROLES = _key_set(
    """own maintain lead direct write found head chair invent discover paint compose manage
    responsible captain"""
)
# These happen to a thing once.
ONCE = _key_set(
    "die sink found open close start end launch release complete graduate originate retire join"
)
# Symmetric relations: if A has one to B, then B has it to A.
MUTUAL = _key_set(
    """marry border sibling brother sister cousin friend equal same compatible meet neighbour
    partner"""
)
# Relations that may hold in both directions at once.
TWO_WAY = _key_set("use poll send trigger help")
ORDERINGS = _key_set("before after above below")
TASTES = _key_set("like dislike")
# Nouns whose value is a plain word: "the log level is debug".
ATTRIBUTES = _key_set(
    """account branch level mode format language color name status state type policy strategy
    engine manager tool framework library provider backend driver algorithm theme style role
    tier plan region zone timezone currency license key method protocol editor shell runner
    linter formatter queue database cache broker title job occupation profession sport food
    drink season genre religion nationality default environment namespace channel owner
    capital encoding unit favorite preferred convention order priority visibility compiler
    bundler runtime"""
)
# They add little to a subject: "the billing service" is "billing".
LIGHT = _key_set(
    """service application system job team project current new whole entire value setting
    number variable field process tool company city town country novel film book package
    repository code step stuff thing work unit total size data anything everything use set
    happen occur place locate"""
)
# Nouns after which a number names a thing and measures nothing.
NUMBERED = _key_set(
    """number no item note fact entry step phase ticket issue pr rule case record row line
    turn room task test"""
)
# Where or when a fact holds. One that only one statement has makes it an exception, not a rival.
QUALIFIERS = _key_set(
    """production staging development test qa ci local locally preview sandbox live canary uat
    windows linux macos ios android mobile desktop weekday weekend summer winter spring autumn
    legacy old previous next primary secondary replica backup fallback default minimum maximum
    internal external inbound outbound free paid enterprise premium trial usually sometimes
    generally typically average peak first second third last initial p50 p95 p99"""
)
# Verbs that report a change, so that the new value replaces an old one.
CHANGES = _key_set(
    """move migrate switch upgrade downgrade rename change replace relocate transfer bump
    raise lower increase decrease reduce"""
)
# These deny what follows, unless the sentence names a successor: "left X for Y".
DEPARTURES = _word_set("left dropped cancelled canceled abandoned")
# Verbs that mean "does not": "skips", "has stopped".
DENIALS = _key_set("stop quit cease lack skip avoid exclude discontinue")

OPPOSITES = frozenset(
    frozenset((word_key(one), word_key(other)))
    for one, other in map(
        str.split,
        """largest smallest, earliest latest, highest lowest, longest shortest, most
        least, big little, enable disable, like dislike, allow forbid, allow deny,
        allow block, allow reject, accept reject, require optional, public private,
        true false, yes no, on off, open close, manual automatic, before after, oldest
        newest, ascending descending, stateful stateless, include exclude, pass fail,
        succeed fail, alive dead, left right, light dark, short long, fast slow, high
        low, big small, early late, hot cold, free paid, strict lenient, eager lazy,
        uppercase lowercase, internal external, online offline, mutable frozen, marry
        single, marry divorce, permanent temporary, visible hidden, shared dedicated,
        increase decrease, brief detail, concise verbose, support oppose, approve
        reject, win lose, active archive, support deprecate, safe dangerous, remote
        onsite, static dynamic, explicit implicit, morning evening, north south, east
        west, above below, inside outside, stable flaky, cheap expensive, easy hard,
        inclusive exclusive, writable readonly""".split(","),
    )
)
NEGATING_PREFIXES = ("un", "in", "im", "ir", "il", "non", "dis", "a", "de")

# Members of one family rule each other out where a plain "uses" would not show it.
FAMILIES = {
    word: number
    for number, family in enumerate(
        """monday tuesday wednesday thursday friday saturday sunday, january
        february march april may june july august september october november
        december, red green blue navy yellow black white grey gray orange purple
        pink brown teal silver, tab space, npm yarn pnpm bun, pip poetry uv pipenv
        conda, webpack vite esbuild rollup, postgresql mysql mariadb sqlite mongodb
        oracle dynamodb cassandra cockroachdb, jest vitest mocha, pytest unittest,
        react vue angular svelte, maven gradle bazel, aws gcp azure, vim neovim
        emacs vscode, bash zsh fish, django flask fastapi, rabbitmq kafka nats sqs,
        redis memcached valkey, jenkins circleci buildkite travis, squash rebase,
        vegan vegetarian pescatarian, metric imperial, celsius fahrenheit""".split(",")
    )
    for word in map(word_key, family.split())
}
# A town lies inside one of these, so the two do not disagree.
REGIONS = _key_set(
    """africa america asia europe oceania argentina australia austria belgium brazil britain
    canada chile china colombia denmark egypt england finland france germany greece hungary
    india indonesia iran ireland israel italy japan kenya korea mexico netherlands nigeria
    norway pakistan peru poland portugal romania russia scotland spain sweden switzerland
    thailand turkey uk ukraine usa states vietnam wales california texas florida eu"""
)
MONTHS = FAMILIES[word_key("january")]
# Verbs that only say where or on what something is, so that one can stand for another.
PLACING = _key_set(
    "store live locate host run deploy sit stand go base use power serve reside handle"
)
LOCATING = _key_set("store live locate sit stand reside base")
# Beside an amount or a denial, these say no more than "is" or "has".
LIGHT_VERBS = PLACING | _key_set("name take last measure get give make allow do come stay remain")
