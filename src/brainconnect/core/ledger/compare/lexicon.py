"""English inflections, synonyms and function words, by which two wordings are matched."""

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
        purge wipe erase, require need mandatory compulsory, allow permit,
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


def key_set(listed: str) -> frozenset[str]:
    """Return the keys of the words in a string."""
    return frozenset(map(word_key, listed.split()))


NEGATIONS = frozenset(
    "not no never cannot nobody nothing none neither не нет nicht kein keine pas 不 没".split()
)
# Function words, as they are spelled: all those that carry no content.
GLUE = NEGATIONS | frozenset(
    """a an the this that these those its their his her our my your each every all any some
    i we you he she it they us them him me there what which who
    is are was were am be been being has have had do does did
    can could may might must should shall will would
    of in on at to from for with without by as into onto via through over under per against within
    between behind across around using than off out up down instead
    and or but nor if when whenever unless while during where except outside until once
    because so since therefore whereas also too additionally another
    now currently today always just only exactly still actually really simply entirely sole
    please note remember worth remembering again already then one about roughly approximately
    strictly definitely officially directly recently anymore formerly previously originally
    initially = : , ; ( )""".split()
)
# Where or when a fact holds. A text that alone has one is an exception to the other.
QUALIFIERS = key_set(
    """production staging development test qa ci local locally preview sandbox live canary uat
    windows linux macos ios android mobile desktop weekday weekend summer winter spring autumn
    legacy old previous next primary secondary replica backup fallback default minimum maximum
    internal external inbound outbound free paid enterprise premium trial usually sometimes
    generally typically average peak first second third last initial p50 p95 p99"""
)
