"""Ledgers that earlier programs wrote, opened by this one. `story.py` says what is in them."""

import hashlib
import os
import re
import subprocess
from collections import Counter
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from fixtures.ledgers import story
from fixtures.ledgers.story import SHOP, SIXTY, THIRTY
from support import (
    IS_THOROUGH,
    ROOT,
    SQLITE,
    configure_embedding,
    connect_directly,
    files_holding,
    recalled,
    sql,
    store,
)
from support.servers import eventually

from brainconnect import Brain, Forbidden
from brainconnect.auth.token_auth import TokenAuth
from brainconnect.core.operations import workspace
from brainconnect.core.store.base import migrations
from devtools import postgres

FIXTURES = ROOT / "tests/fixtures/ledgers"
# Versions 1 and 2 came together, and PostgreSQL with version 3.
FIRST_VERSIONS = {"sqlite": 2, "postgres": 3}
ALL = sorted(path.stem for path in FIXTURES.glob("*.sql"))
OLDEST = [f"{version:04}.{kind}" for kind, version in FIRST_VERSIONS.items()]
# The same rows mostly read the same in both databases.
MOST = sorted({*OLDEST, *ALL[-2:], *(name for name in ALL if name.endswith("sqlite"))})


def ledgers(names):
    return pytest.mark.parametrize("version", names, indirect=True)


@pytest.fixture
def version(request, monkeypatch, clock):
    """Puts an old ledger in the test's place, unopened, a few days after it was written."""
    number, kind = request.param.split(".")
    if kind == "postgres":
        monkeypatch.setenv("BRAINCONNECT_DB", request.getfixturevalue("empty_postgres"))
    with closing(connect_directly()) as connection:
        cursor = connection.execute((FIXTURES / f"{request.param}.sql").read_text(encoding="utf-8"))
        if kind == "sqlite":
            cursor.fetchall()
    monkeypatch.setattr("brainconnect.core.operations.workspace.user_name", lambda: story.USER)
    return int(number)


def columns_by_table():
    if "BRAINCONNECT_DB" in os.environ:
        found = sql(
            "SELECT table_name, string_agg(column_name, ', ') FROM information_schema.columns "
            "WHERE table_schema = 'public' AND table_name <> 'brainconnect_schema' GROUP BY 1"
        )
    else:
        found = sql(
            "SELECT t.name, group_concat(c.name) FROM sqlite_schema t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' GROUP BY 1"
        )
    return dict(found)


def rows_of(tables):
    with closing(connect_directly()) as connection:
        return {
            table: Counter(connection.execute(f"SELECT {columns} FROM {table}"))
            for table, columns in tables.items()
        }


def schema_of(location):
    if not location.startswith("postgresql:"):
        with closing(apsw.Connection(location)) as connection:
            settings = ("application_id", "user_version", "journal_mode")
            made = connection.execute("SELECT name, sql FROM sqlite_schema ORDER BY name")
            return [*made, *map(connection.pragma, settings)]
    command = [postgres.BIN / "pg_dump", "--schema-only", "--exclude-table=backup_*", location]
    dump = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    return [line for line in dump.splitlines() if line and not re.match(r"--|\\", line)]


@pytest.fixture(scope="module")
def fresh_schemas():
    return {}


@pytest.fixture
def fresh_schema(version, fresh_schemas, request):
    kind = "postgres" if "BRAINCONNECT_DB" in os.environ else "sqlite"
    if kind not in fresh_schemas:
        place = request.getfixturevalue("new_postgres_ledger") if kind == "postgres" else "fresh.db"
        Brain(db=place).close()
        fresh_schemas[kind] = schema_of(place)
    return fresh_schemas[kind]


@pytest.mark.parametrize("kind", FIRST_VERSIONS)
def test_every_earlier_version_has_a_ledger(kind):
    earlier = {f"{n:04}.{kind}" for n in range(FIRST_VERSIONS[kind], len(migrations(kind)))}
    assert earlier <= set(ALL), "run `python -m devtools.old_ledger COMMIT` for the missing one"


def test_no_migration_has_changed_since_it_landed():
    lines = (FIXTURES / "migrations.sha256").read_text(encoding="utf-8").splitlines()
    today = {
        f"{hashlib.sha256(script.read_text(encoding='utf-8').encode()).hexdigest()}  {script.name}"
        for kind in FIRST_VERSIONS
        for script in migrations(kind)
    }
    assert not set(lines) - today, "ledgers were made by these; put the change in a new migration"
    assert not today - set(lines), "add these lines to tests/fixtures/ledgers/migrations.sha256"


@ledgers(ALL)
def test_every_value_survives_and_the_schema_becomes_a_new_ledgers(version, fresh_schema):
    tables = columns_by_table()
    before = rows_of(tables)
    # Nothing wrote to these two until version 10.
    unused = {"code_vectors", "code_bookmarks"} if version == 9 else set()
    assert {table for table in tables if not before[table]} == unused, "story.py must fill it"

    with Brain() as brain:
        assert rows_of(tables) == before
        assert schema_of(brain.location) == fresh_schema
        checks = {check.name: check for check in brain.doctor().checks}
    assert [checks[name].status for name in ("database", "history", "index")] == ["ok"] * 3


@ledgers(ALL if IS_THOROUGH else MOST)
def test_what_was_stored_is_read_and_built_upon(version):
    with Brain() as brain:
        for since, check in CHECKS:
            if since <= version:
                check(brain)
        writing_goes_on(brain)
        assert brain.doctor().ok


@ledgers(ALL if IS_THOROUGH else OLDEST)
def test_the_old_vectors_are_searched_beside_new_ones(with_model, version, home):
    configure_embedding(home, model="fast")
    stored = sql("SELECT id, entry_id, vector FROM vectors")
    with Brain() as brain:
        brain.ledger.searcher.model.wait_until_loaded(download=True)
        for question, answer in (("where are pictures", story.PHOTOS), ("credentials", "Keys")):
            pack = brain.recall(question)
            assert pack.retrieval_mode == "hybrid" and answer in pack.items[0].text
    assert sql("SELECT id, entry_id, vector FROM vectors WHERE entry_id = 1") == stored


@ledgers(OLDEST)
def test_an_upgrade_embeds_an_old_ledger_with_the_new_default(with_model, version):
    with Brain() as brain:
        assert "in the background" in brain.recall("photos").warnings[0]
        eventually(lambda: brain.recall("photos").retrieval_mode == "hybrid")
        eventually(lambda: sql("SELECT 1 FROM meta WHERE name = 'reembedding'") == [])
        assert story.PHOTOS in recalled(brain, "where are pictures")[0]


@ledgers([name for name in ALL if name.startswith("0012")])
def test_an_old_conversation_is_in_its_authors_history(version, monkeypatch):
    [(author,)] = sql("SELECT author FROM entries WHERE thread = 'claude-code:session-1'")
    monkeypatch.setattr(workspace, "user_name", lambda: author)
    with Brain() as brain:
        [item] = brain.history(scopes=SHOP, kinds="conversation").items
    assert (item.at, item.text) == ("2025-05-27T09:30:00Z", story.TUESDAYS)


@ledgers(OLDEST)
def test_an_old_entry_is_erased_and_the_copy_from_before_the_upgrade_is_named(version, home):
    with Brain() as brain:
        [backup] = brain.erase(4).backups
        assert recalled(brain, "Київ", scopes=SHOP) == []
        assert brain.doctor().ok
    if "BRAINCONNECT_DB" not in os.environ:
        assert files_holding(home, "second line") == [Path(backup).name]


@ledgers(OLDEST[:1])
def test_an_old_file_is_restored_into_either_database_and_left_as_it_is(version, brain_elsewhere):
    file = Path(os.environ["BRAINCONNECT_HOME"], "ledger.db")
    content = file.read_bytes()
    brain_elsewhere.restore(file)
    entries(brain_elsewhere)
    assert brain_elsewhere.doctor().ok
    assert file.read_bytes() == content


@pytest.fixture(params=FIRST_VERSIONS)
def brain_elsewhere(version, request):
    is_file = request.param == "sqlite"
    with Brain(db="new.db" if is_file else request.getfixturevalue("new_postgres_ledger")) as brain:
        yield brain


def entries(brain):
    assert [(one.status, one.text) for one in map(brain.claim, range(1, 12))] == [
        ("promoted", story.PHOTOS),
        ("superseded", THIRTY),
        ("promoted", SIXTY),
        ("promoted", story.SCRIPTS),
        *(("promoted", port) for port in story.PORTS),
        ("rejected", story.REJECTED),
        ("archived", story.ARCHIVED),
        ("erased", ""),
        ("pending", story.CHALLENGE),
        ("pending", story.INJECTION),
    ]
    given = {one.client: one.first_at for one in brain.exposure(3)}
    assert given["codex"] == "2025-05-28T11:00:00Z"
    [timeout] = brain.recall("API timeout").items
    assert (timeout.text, timeout.trusted, timeout.challenged) == (SIXTY, True, True)
    assert recalled(brain, "API timeout", as_of="2025-05-28T10:30:00Z") == [THIRTY]
    for word in ("Київ", "東京", "da nang"):
        assert recalled(brain, word, scopes=SHOP) == [story.SCRIPTS]
    assert recalled(brain, "port lunch builds Quillfeather instructions") == []
    assert [(one.claim_a, one.claim_b) for one in brain.contradictions()] == [(5, 6)]
    assert brain.claim(2).superseded_reason[0]["reason"] == "Clients are slow."
    assert [one.action for one in brain.claim(8).history] == ["proposed", "promoted", "archived"]
    assert brain.candidate(11).quarantined and 1 in brain.inbox().rechecks


def tokens(brain):
    with closing(TokenAuth(brain.settings, {})) as host:
        bot = host.identify(f"bct_{story.BOT}", "http", None)
        assert (bot.name, bot.role, bot.scopes) == ("bot", "agent", (SHOP,))
        for refused in (f"bct_{story.RETIRED_BOT}", None):
            with pytest.raises(Forbidden):
                host.identify(refused, "http", None)
    assert len(brain.audit(operation="create_token")) >= 2


def login(brain):
    with closing(TokenAuth(brain.settings, {})) as host:
        assert host.logged_in(story.LOGIN).name == "bot"
    assert brain.candidate(10).advice.reason == "It was measured at 60."


def sources(brain):
    [hit] = brain.search_sources("invoices")
    assert story.DRAFT in hit.text
    assert brain.cards(13)[0].quotes[0].text == story.DRAFT
    assert len(brain.escalations()) == 1
    assert [one.body for one in brain.writeups()] == ["Calls may take a minute."]


def skills(brain):
    skill = brain.skill("timeouts")
    assert (skill.status, [fact.text for fact in skill.facts]) == ("approved", [SIXTY])


def hand_off(brain):
    assert "The form is done." in brain.briefing().text


def transcripts(brain):
    again = brain.ingest_sessions(story.conversation(), scope=SHOP)
    assert (again.already_read, again.episodes, again.proposals) == (1, 0, ())


def concepts(brain):
    assert [one.name for one in brain.concepts(type="Service", scopes=SHOP)] == ["Checkout"]
    assert [one.name for one in brain.concepts(type="Function", scopes=SHOP)] == ["total", "pay"]
    # Version 9's parser found no calls, so its files must be read again though they are the same.
    brain.learn(story.checkout())
    [call] = brain.edges(relation="CALLS", scopes=SHOP)
    assert (call.source, call.target) == ("cart.py::pay", "cart.py::total")


def anchors(brain):
    # A new comment has the symbol hashed again, which the old hash must still match.
    for code, is_stale in ((f"# Carts.\n{story.CODE}", False), (story.TAXED_CODE, True)):
        brain.working_folder = story.checkout(code)
        [item] = brain.recall(file="cart.py", scopes=SHOP).items
        assert (item.text, bool(item.stale)) == (story.ANCHORED, is_stale)
    brain.working_folder = None


def toolsets(brain):
    chosen = {one.name: one.toolset for one in brain.tokens() if not one.person}
    assert chosen == {"bot": None, "retired-bot": None, "switcher": "know"}


def retractions(brain):
    [newest] = brain.claims(status="pending", limit=1)
    taken_back = brain.candidate(newest.id)
    assert "A guess." in taken_back.retracted and taken_back.id not in brain.queue()


def people(brain):
    assert [(one.name, one.person) for one in brain.tokens() if one.person] == [
        ("ann-agent", "ann")
    ]


def rules(brain):
    assert story.RULE in brain.briefing(scopes=SHOP).text


def needs(brain):
    assert brain.candidate(13).need == "would have answered a recall"


def writing_goes_on(brain):
    assert brain.capture(SIXTY.lower()).candidate_id == "candidate_3"
    assert brain.capture(story.REJECTED).status == "rejected"
    assert brain.undo(8)[0].status == "promoted"
    brain.resolve(1, keep=6)
    assert recalled(brain, "port") == [story.PORTS[1]]

    proposal = brain.capture("The API timeout is 45 seconds.").candidate_id
    assert "claim_3" in [one.id for one in brain.candidate(proposal).conflicts]
    brain.promote(proposal, supersedes=3)
    assert recalled(brain, "API timeout") == ["The API timeout is 45 seconds."]
    assert brain.claim(store(brain, "Tests run nightly.")).trusted
    with closing(TokenAuth(brain.settings, {})) as host:
        assert host.identify(brain.create_token("new", "agent").token, "http", None).name == "new"


# Each with the first schema version that has it.
CHECKS = (
    (2, entries),
    (3, tokens),
    (4, login),
    (5, sources),
    (6, skills),
    (7, hand_off),
    (8, transcripts),
    (9, concepts),
    (10, anchors),
    (11, toolsets),
    (12, retractions),
    (14, people),
    (16, rules),
    (17, needs),
)


@SQLITE
@ledgers(OLDEST)
def test_the_command_that_migrates_says_so_once_and_names_the_backup(version, cli):
    said = " ".join(cli.run("init").stderr.split())
    assert "ledger was upgraded" in said
    assert f".schema-{version}-" in said or f"backup_{version}_" in said
    assert "upgraded" not in cli.run("init").stderr
