import gc
import os
import zlib
from datetime import UTC, datetime

import pytest
import time_machine
from huggingface_hub import constants
from support import IS_FULL_RUN, IS_THOROUGH, Cli, configure_embedding, require
from support.embedding_server import EmbeddingServer
from support.servers import ServerThread

from brainconnect import Brain
from devtools import postgres

pytest_plugins = ["support.browsing", "support.librarians"]

ALWAYS_REPEATED = ("tests/contracts/", "tests/core/store/", "tests/features/users/")


def pytest_xdist_auto_num_workers():
    """Many tests mostly wait for a process or a socket, so one worker a core leaves cores idle."""
    return os.cpu_count() + 1


def pytest_collection_finish():
    """Otherwise every full collection of garbage walks all the imported modules and tests."""
    gc.freeze()


def pytest_generate_tests(metafunc):
    """Run a test that opens a ledger on both databases, or on the kinds in its `ledgers` mark.

    Without FULL=1, it runs only on the first of those. Without THOROUGH=1, most tests are not
    repeated on the others.
    """
    if "database" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("ledgers")
        kinds = mark.args if mark else ("sqlite", "postgres")
        if not IS_FULL_RUN:
            kinds = kinds[:1]
        elif not IS_THOROUGH:
            test_id = metafunc.definition.nodeid
            kinds = (kinds[0], *(kind for kind in kinds[1:] if _is_repeated_on(kind, test_id)))
        metafunc.parametrize("database", kinds, indirect=True)


def _is_repeated_on(kind, test_id):
    """The tests of trust, privacy and the store always are. Of the others, a fixed sample is."""
    one_in = {"sqlite": 1, "server": 3, "postgres": 8}[kind]
    return zlib.crc32(test_id.encode()) % one_in == 0 or test_id.startswith(ALWAYS_REPEATED)


def pytest_collection_modifyitems(config, items):
    """Leave out the tests that are for a longer kind of run than this one."""
    config.hook.pytest_deselected(items=[item for item in items if _is_left_out(item)])
    items[:] = [item for item in items if not _is_left_out(item)]


def _is_left_out(item):
    if item.get_closest_marker("thorough"):
        return not IS_THOROUGH
    return not IS_FULL_RUN and _is_for_full_run(item)


def _is_for_full_run(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    return (
        item.get_closest_marker("slow") is not None
        or not {"cluster", "browser"}.isdisjoint(item.fixturenames)
        or parameters.get("database") == "postgres"
    )


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets its own home and working folder, searches by keyword, and has no judge."""
    ours = ("BRAINCONNECT", "WIKIBRAIN", "GIT_", "CLAUDE_PLUGIN_")
    ours += ("AUTH_TOKEN_", "EMBEDDING_", "OPENBRAIN_", "BRANE_")
    for name in [name for name in os.environ if name.startswith(ours)]:
        if name != "GIT_SSL_CAINFO":
            monkeypatch.delenv(name)
    # The model cache is the one thing shared with the user, so that it is downloaded only once.
    monkeypatch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "user"))
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "APPDATA", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("BRAINCONNECT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("BRAINCONNECT_JUDGE", "off")
    monkeypatch.chdir(tmp_path)
    configure_embedding(tmp_path / "home", enabled=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def cluster():
    """A PostgreSQL server of the tests' own."""
    require(postgres.is_installed(), postgres.HOW_TO_GET_IT)
    with postgres.Cluster(fsync="off", max_connections=200, autovacuum="off") as started:
        yield started


@pytest.fixture
def empty_postgres(cluster):
    """The URL of a new database with no tables."""
    url = cluster.new_database()
    yield url
    cluster.drop_database(url)


@pytest.fixture(scope="session")
def migrated_postgres(cluster, tmp_path_factory):
    """The name of a database to copy, which is quicker than migrating each test's."""
    url = cluster.new_database()
    Brain(tmp_path_factory.mktemp("template"), db=url).close()
    return url.rpartition("/")[2]


@pytest.fixture
def new_postgres_ledger(cluster, migrated_postgres):
    """The URL of a new database that holds an empty ledger."""
    url = cluster.new_database(f"TEMPLATE {migrated_postgres}")
    yield url
    cluster.drop_database(url)


@pytest.fixture
def database(request, home, monkeypatch):
    """Points the environment at the test's ledger, and says which kind it is."""
    if "with_model" in request.fixturenames:
        request.getfixturevalue("with_model")
    if "with_judge" in request.fixturenames:
        request.getfixturevalue("with_judge")
    if request.param == "postgres":
        # A test that opens the ledger itself may be about creating it.
        start = "new_postgres_ledger" if "brain" in request.fixturenames else "empty_postgres"
        monkeypatch.setenv("BRAINCONNECT_DB", request.getfixturevalue(start))
    if request.param != "server":
        yield request.param
        return
    with Brain() as local:
        admin = local.create_token(local.whoami().name, "admin")
    with ServerThread(rate_limit=0) as served:
        monkeypatch.setenv("BRAINCONNECT_URL", served.url)
        monkeypatch.setenv("BRAINCONNECT_TOKEN", admin.token)
        yield request.param


@pytest.fixture(scope="session")
def downloaded_model(tmp_path_factory):
    """Makes sure that both models are in the cache."""
    scratch = tmp_path_factory.mktemp("model")
    with Brain(scratch, db=scratch / "ledger.db") as brain:
        assert brain.init().warnings == ()


@pytest.fixture
def with_model(home, downloaded_model):
    """The test searches by meaning too, with the real embedding model."""
    configure_embedding(home)


@pytest.fixture
def with_judge(with_model, monkeypatch):
    """The real judge runs in its background process, as it does for a user."""
    monkeypatch.delenv("BRAINCONNECT_JUDGE")


@pytest.fixture
def brain(database):
    """An admin's `Brain` on a new ledger."""
    with Brain() as opened:
        yield opened


@pytest.fixture
def agent(brain):
    """An agent's `Brain` on the same ledger."""
    with Brain(role="agent") as opened:
        yield opened


@pytest.fixture
def tools_of(brain):
    """Gives an MCP client with a new token of a toolset, on a server of the test's ledger."""
    with ServerThread(rate_limit=0) as served:

        def connect(toolset, name, role="agent", **options):
            return served.tools(brain.create_token(name, role, toolset=toolset, **options).token)

        connect.server = served
        yield connect


@pytest.fixture
def cli(database):
    """Runs the real command on the test's ledger."""
    return Cli()


@pytest.fixture
def clock():
    """Stops the time at noon UTC on 1 June 2025. `shift` moves it."""
    with time_machine.travel(datetime(2025, 6, 1, 12, tzinfo=UTC), tick=False) as traveller:
        yield traveller


@pytest.fixture
def endpoint():
    """A stand-in for an endpoint that makes embeddings."""
    with EmbeddingServer() as server:
        yield server


@pytest.fixture
def anyio_backend():
    """Tests that are marked `anyio` run on asyncio alone."""
    return "asyncio"


@pytest.fixture
def token_for(brain, server):
    """Gives a `Brain` that works through a server, with a new token for these scopes."""

    def connect(name, role, *scopes):
        return server.brain(brain.create_token(name, role, scopes=scopes).token)

    return connect
