"""The list of importers. Product names, recognition, discovery and `import --help` follow it.

To add an importer, write a module in `products` whose `READER` is one of the types in
`reader_types`, and list it here. Modules are named and not imported, because `Brain` loads this
list and only `import` needs the readers.
"""

from importlib import import_module
from typing import Any, Literal, NamedTuple

# What an importer reads, and so whether it has a FileReader, a LedgerReader or a DatabaseReader.
Kind = Literal["file", "ledger", "database"]


class Importer(NamedTuple):
    """One format that `import` reads."""

    name: str
    kind: Kind
    module: str
    # How `import --help` lists it. Empty if another line covers it.
    description: str = ""
    # Only a file's text selects it, even over the product whose folder the file is in.
    by_content_only: bool = False


# Where several recognise the same input, the first wins.
IMPORTERS = (
    Importer(
        "brainconnect-ai",
        "ledger",
        "brainconnect.features.importing.products.brainconnect_ai.wiki_import",
        "a brainconnect-ai folder or wiki.db",
    ),
    Importer(
        "Claude Code",
        "file",
        "brainconnect.features.importing.products.auto_memory",
        "Claude Code's auto memory",
    ),
    Importer("OKF", "file", "brainconnect.features.importing.products.okf", "an OKF bundle"),
    Importer("know", "file", "brainconnect.features.importing.products.know", "a know repository"),
    Importer(
        "Brain", "file", "brainconnect.features.importing.products.brain_wiki", "a Brain wiki"
    ),
    Importer(
        "Open Brain",
        "database",
        "brainconnect.features.importing.products.open_brain_database",
        "an Open Brain database (its PostgreSQL URL)",
    ),
    Importer("Open Brain", "file", "brainconnect.features.importing.products.open_brain"),
    Importer(
        "brane", "file", "brainconnect.features.importing.products.brane", "brane's JSON listings"
    ),
    Importer(
        "MCP memory",
        "file",
        "brainconnect.features.importing.products.mcp_memory",
        "the MCP memory server's file",
    ),
    Importer("mem0", "file", "brainconnect.features.importing.products.mem0", "a mem0 export"),
    Importer(
        "brainconnect-ai",
        "file",
        "brainconnect.features.importing.products.brainconnect_ai.bundle",
        by_content_only=True,
    ),
    Importer(
        "BrainConnect",
        "file",
        "brainconnect.features.importing.products.own_fact_files",
        by_content_only=True,
    ),
    Importer(
        "BrainConnect",
        "ledger",
        "brainconnect.features.importing.products.own_export",
        "our own exports",
    ),
)

# What a caller may give as `File.product`.
PRODUCT_NAMES = tuple(
    importer.name
    for importer in IMPORTERS
    if importer.kind == "file" and not importer.by_content_only
)


def load_readers(kind: Kind) -> list[tuple[Importer, Any]]:
    """Import the importers of one kind, and return each with its `READER`."""
    return [
        (importer, import_module(importer.module).READER)
        for importer in IMPORTERS
        if importer.kind == kind
    ]


def describe_importers() -> str:
    """List what `import` recognises, as part of a sentence."""
    *others, last = (importer.description for importer in IMPORTERS if importer.description)
    return f"{', '.join(others)}, and {last}"
