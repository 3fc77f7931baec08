"""Splitting a long entry into thoughts that can be reviewed and recalled one by one."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

from pydantic import Field

from brainconnect.compat.open_brain import rows
from brainconnect.compat.open_brain.rows import TableName
from brainconnect.compat.toolset import Id, ToolTable, get_client_name
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_APPLY = "write_replacements"
# Where a chunk may end, the best first.
_BREAKS = ("\n\n", "\n", ". ", " ")

TOOLS = ToolTable()


@TOOLS.add("capture", "entries")
def decompose_entry(
    caller: Caller,
    table: TableName,
    id: Id,
    max_chunk_chars: Annotated[int, Field(ge=500, le=8_000)] = 2_000,
    overlap_chars: Annotated[int, Field(ge=0, le=1_000)] = 200,
    dry_run: bool = True,
    apply_mode: Annotated[str, describe_choices((_APPLY,))] = "",
) -> Json:
    """Preview a long entry's split into thoughts, or propose them. The entry stays as it is."""
    entry = rows.find_in_table(caller, table, id, client=get_client_name(caller))
    if not dry_run and apply_mode != _APPLY:
        raise InvalidRequest(f"To propose the parts, give apply_mode {_APPLY} too.")
    if overlap_chars >= max_chunk_chars:
        raise InvalidRequest("The overlap is as long as a chunk; give fewer overlap_chars.")
    is_oversized = len(entry.text) > max_chunk_chars
    parts = split_text(entry.text, max_chunk_chars, overlap_chars) if is_oversized else ()
    chunks = list(islice(parts, limits.PARTS + 1))
    if len(chunks) > limits.PARTS:
        raise InvalidRequest(
            f"That makes more than {limits.PARTS} parts; give longer chunks or less overlap."
        )
    plan = {
        "status": "planned" if chunks else "not_oversized",
        "dry_run": dry_run,
        "oversized": is_oversized,
        "source_ref": {"source": "brain", "table": table, **rows.encode_identity(entry)},
        "source_length": len(entry.text),
        "proposed_replacements": [
            {"content": chunk, "chunk_index": index, "content_length": len(chunk)}
            for index, chunk in enumerate(chunks)
        ],
        "would_write": len(chunks),
    }
    if dry_run:
        return plan
    receipts = [
        caller.brain.capture(
            chunk,
            scopes=entry.scope,
            source_ref=entry.id,
            origin=get_client_name(caller),
            own_copy=True,
        )
        for chunk in chunks
    ]
    return plan | {
        "status": "applied" if chunks else "not_oversized",
        "written_ids": [receipt.candidate_id for receipt in receipts if not receipt.repeat],
        "skipped_duplicates": [receipt.candidate_id for receipt in receipts if receipt.repeat],
        "message": "Each part is a proposal, and untrusted until a person promotes it.",
    }


def split_text(text: str, size: int, overlap: int) -> Iterator[str]:
    """Yield chunks of at most `size` characters, each repeating up to `overlap` of the last."""
    start = 0
    while len(text) - start > size:
        # A break must come after the overlap, or the next chunk would start no later.
        earliest = start + (size + overlap) // 2
        found = ((text.rfind(mark, earliest, start + size), mark) for mark in _BREAKS)
        end = next((at + len(mark) for at, mark in found if at >= 0), start + size)
        if chunk := text[start:end].strip():
            yield chunk
        space = text.find(" ", end - overlap, end)
        start = space + 1 if space >= 0 else end - overlap
    if chunk := text[start:].strip():
        yield chunk
