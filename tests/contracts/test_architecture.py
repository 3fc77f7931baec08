"""The rules of the code's layout that import-linter cannot check."""

import ast
import re

import pytest
from support import ROOT, read_text, write

import brainconnect
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.operation import operation
from brainconnect.core.store.statements import all_statements, read_statements
from devtools import generate

SOURCE = ROOT / "src" / "brainconnect"

MAY_SET_STATE = {
    # The one way to change an entry's state, which also writes the event that records it.
    "core/ledger/state.py",
    # An entry that is restored from an export brings its own events, and gets the state they give.
    "features/exchange/import_entries.py",
}

PRODUCT_NAME = re.compile(
    r"open.?brain(?!connect)|(?<![a-z])brane|mem0|brainconnect.ai\b|wikibrain"
    # "know" is also a verb, so only its spellings as a name count.
    r"|[\"`]know[\"`]|know's",
    re.IGNORECASE,
)
# The command line hands compat's toolsets and routes to the servers, and its help names them.
PLACES_FOR_PRODUCTS = ("compat/", "features/importing/", "core/config/aliases.py", "cli/")
OTHER_FILES_THAT_NAME_A_PRODUCT = {
    # A token stores the name of its toolset.
    "core/model/actor.py",
    # The refusal to open brainconnect-ai's database says whose it is.
    "core/store/sqlite_schema.py",
    # A change to brane's ignore file alters what is learned, as one to .gitignore does.
    "features/code/rules/impact.py",
}


def test_the_table_of_brain_and_the_exports_are_current():
    for path, text in generate.render_files().items():
        assert path.read_text(encoding="utf-8") == text, "run `make generate`"
    assert {"Item", "Scope", "to_json"} <= set(brainconnect.__all__)


def test_a_second_operation_with_the_same_name_is_refused():
    declared = OPERATIONS["recall"]

    def recall(session):
        pass

    with pytest.raises(ValueError, match="recall is declared in both"):
        operation("read", "reads")(recall)
    assert OPERATIONS["recall"] is declared


def test_a_second_statement_with_the_same_name_is_refused():
    assert "any_entry" in all_statements()
    files = [write(f"{name}.sql", "-- name: twice\nSELECT 1;\n") for name in "ab"]
    with pytest.raises(ValueError, match=r"twice in b\.sql"):
        read_statements(files)
    with pytest.raises(ValueError, match=r"twice in a\.sql"):
        read_statements(files[:1], {"twice": "SELECT 2"})


def find_source_files(matches, patterns=("*.py",)):
    """Return the package's files whose text `matches` accepts, relative to the package."""
    paths = [path for pattern in patterns for path in SOURCE.rglob(pattern)]
    return {path.relative_to(SOURCE).as_posix() for path in paths if matches(read_text(path))}


def uses_set_state(code):
    nodes = ast.walk(ast.parse(code))
    return any(isinstance(node, ast.Attribute) and node.attr == "set_state" for node in nodes)


def list_features():
    # A folder that git has emptied may still hold __pycache__.
    features = [path for path in (SOURCE / "features").iterdir() if any(path.glob("*.py"))]
    assert features
    return features


def test_only_the_ledgers_state_module_and_restoring_set_an_entrys_state():
    assert find_source_files(uses_set_state) == MAY_SET_STATE
    runs_the_statement = find_source_files(lambda code: "set_entry_state" in code)
    assert runs_the_statement == {"core/store/transaction.py"}


def test_each_feature_has_a_folder_of_tests():
    tests = ROOT / "tests" / "features"
    names = [feature.name for feature in list_features()]
    assert [name for name in names if not any((tests / name).rglob("test_*.py"))] == []


def test_a_features_init_file_holds_only_a_docstring():
    """Otherwise importing one light module of a feature, as a hook does, would load the rest."""
    for feature in list_features():
        module = ast.parse(read_text(feature / "__init__.py"))
        assert ast.get_docstring(module), feature.name
        assert len(module.body) == 1, feature.name


def test_other_products_are_named_only_where_we_work_with_them():
    naming = find_source_files(PRODUCT_NAME.search, ("*.py", "*.sql"))
    elsewhere = {name for name in naming if not name.startswith(PLACES_FOR_PRODUCTS)}
    assert elsewhere == OTHER_FILES_THAT_NAME_A_PRODUCT
