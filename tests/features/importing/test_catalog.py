"""The list of importers, and what follows from it."""

import pytest
from pydantic import TypeAdapter, ValidationError

from brainconnect import File
from brainconnect.features.importing import catalog
from brainconnect.features.importing.reader_types import DatabaseReader, FileReader, LedgerReader


@pytest.mark.parametrize(
    ("kind", "reader_type"),
    [("file", FileReader), ("ledger", LedgerReader), ("database", DatabaseReader)],
)
def test_each_listed_module_has_a_reader_of_its_kind(kind, reader_type):
    assert {type(reader) for _, reader in catalog.load_readers(kind)} == {reader_type}


def test_a_request_may_name_only_a_listed_product():
    files = TypeAdapter(File)
    for name in catalog.PRODUCT_NAMES:
        assert (
            files.validate_python({"name": "a.json", "text": "", "product": name}).product == name
        )
    with pytest.raises(ValidationError, match="mem0"):
        files.validate_python({"name": "a.json", "text": "", "product": "unlisted"})
