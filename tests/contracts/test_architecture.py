"""The rules of the code's layout that import-linter cannot check."""

import pytest
from support import write

import brainconnect
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.operation import operation
from brainconnect.core.store.statements import all_statements, read_statements
from devtools import generate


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
