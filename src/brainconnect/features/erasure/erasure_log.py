"""The record of each erasure, kept in the `meta` table and in a file in the home. It holds no text.

With it, an erasure that was interrupted can be finished, `--everywhere` works after the text is
gone, and a restore removes the same things from a backup.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from brainconnect.core.model.quotation import Span
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.erasure import cited_sources

# In the home: a copy of the records, one a line, for when the ledger is lost or damaged.
LOG_FILE = "erasures.jsonl"
# In `meta`: ids and digests of erased entries that a restore left behind, with no other record.
_ERASED_BEFORE_RESTORE = "erased_before_restore"

# For each `Place.key`, the spans to cut out of that place. With no spans, all of it goes.
SpansByPlace = dict[str, list[Span]]


@dataclass(frozen=True)
class Erasure:
    """What erasing one entry removed, and what it left. The field names are stored, as JSON."""

    entry_id: int
    # The salted digest of its text, which tells it from any other entry that has had its id.
    digest: str
    everywhere: bool = False
    removed: SpansByPlace = field(default_factory=dict)
    # These quote it, and were left.
    listed: SpansByPlace = field(default_factory=dict)
    # Whether the whole ledger was searched for the text, so that `listed` is complete.
    was_searched: bool = False
    # Hashes of the paths of wiki pages that a person wrote it into, and has yet to be told of.
    pages: list[str] = field(default_factory=list)
    # Until it is finished, freed space in the database and files in the home may hold the text.
    is_finished: bool = False
    # Whether it went with the whole of an application's user.
    with_user: bool = False

    @property
    def name(self) -> str:
        """The name of its row in `meta`."""
        return f"erasure:{self.entry_id}:{self.digest}"

    def merge(self, other: "Erasure") -> "Erasure":
        """Return two records of one entry as one. What either removed counts as removed."""
        removed = merge_spans([self.removed, other.removed])
        listed = self.listed | other.listed
        return replace(
            self,
            everywhere=self.everywhere or other.everywhere,
            removed=removed,
            listed={key: spans for key, spans in listed.items() if key not in removed},
            was_searched=self.was_searched or other.was_searched,
            pages=sorted({*self.pages, *other.pages}),
            is_finished=self.is_finished and other.is_finished,
            with_user=self.with_user or other.with_user,
        )


def merge_spans(removals: Iterable[SpansByPlace]) -> SpansByPlace:
    """Combine removals. A place loses the spans of all, or goes whole if it did in any."""
    merged: SpansByPlace = {}
    for removal in removals:
        for key, spans in removal.items():
            earlier = merged.get(key, spans)
            if earlier and spans:
                # Spans that were read from JSON are lists.
                merged[key] = sorted({(start, end) for start, end in (*earlier, *spans)})
            else:
                merged[key] = []
    return merged


def merge_by_entry(erasures: Iterable[Erasure]) -> list[Erasure]:
    """Return one record for each entry, in the order of their ids."""
    merged: dict[str, Erasure] = {}
    for erasure in erasures:
        merged[erasure.name] = merged.get(erasure.name, erasure).merge(erasure)
    return sorted(merged.values(), key=lambda erasure: erasure.entry_id)


def read_erasure(tx: Transaction, entry_id: int) -> Erasure:
    """Return the record of an entry's erasure, or a blank one if there is none yet."""
    events = tx.events("events_of_entries", ids=[entry_id])
    digests = (event.details["digest"] for event in events if "digest" in event.details)
    blank = Erasure(entry_id, next(digests, ""))
    stored = tx.value("get_meta", name=blank.name)
    return _from_json(stored) if stored else blank


def read_unfinished(tx: Transaction) -> list[Erasure]:
    """Return the erasures whose text may still be in freed space or in our files."""
    return [erasure for erasure in _read_recorded(tx) if not erasure.is_finished]


def read_erasures(tx: Transaction) -> list[Erasure]:
    """Return every erasure that a ledger knows of.

    An erased entry that has no record is taken to have removed the blanked sources that it cites.
    """
    recorded = _read_recorded(tx)
    recorded_names = {erasure.name for erasure in recorded}
    left_behind = json.loads(tx.value("get_meta", name=_ERASED_BEFORE_RESTORE) or "[]")
    unrecorded = [Erasure(entry_id, digest, is_finished=True) for entry_id, digest in left_behind]
    for entry_id, detail in tx.rows("first_events_of_erased"):
        erasure = Erasure(entry_id, json.loads(detail).get("digest", ""), is_finished=True)
        if erasure.name not in recorded_names:
            sources = cited_sources.find_blanked_sources(tx, entry_id)
            removed: SpansByPlace = {
                source.content_place.key: [] for source in sources if not source.is_capture
            }
            unrecorded.append(replace(erasure, removed=removed))
    return merge_by_entry([*recorded, *unrecorded])


def save_erasure(tx: Transaction, erasure: Erasure) -> None:
    """Store a record, in place of any earlier one of the same entry."""
    tx.run("set_meta", name=erasure.name, value=_to_json(erasure))


def mark_finished(tx: Transaction, erasures: Sequence[Erasure]) -> None:
    """Record that these erasures have been cleaned up after.

    One that has changed since it was read stays unfinished: what it removed later is still there.
    """
    for stored in read_unfinished(tx):
        if stored in erasures:
            save_erasure(tx, _as_finished(stored))


def append_to_log_file(home: Path, erasures: Iterable[Erasure]) -> None:
    """Add erasures to the file in the home, so that a restore knows of them without the ledger."""
    lines = [_to_json(_as_finished(erasure)) for erasure in erasures]
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / LOG_FILE).open("a", encoding="utf-8") as file:
        # The line break comes first, since a full disk may have cut the last line short.
        file.write("".join(f"\n{line}" for line in lines))


def read_log_file(home: Path) -> list[Erasure]:
    """Return the erasures in the home's file, skipping any line that cannot be read."""
    erasures = []
    with suppress(FileNotFoundError):
        for line in (home / LOG_FILE).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                erasures.append(_from_json(line.decode()))
    return erasures


def _read_recorded(tx: Transaction) -> list[Erasure]:
    return [_from_json(value) for (value,) in tx.rows("erasure_records")]


def _as_finished(erasure: Erasure) -> Erasure:
    return replace(erasure, is_finished=True, pages=[])


def _to_json(erasure: Erasure) -> str:
    return json.dumps(asdict(erasure))


def _from_json(value: str) -> Erasure:
    return Erasure(**json.loads(value))
