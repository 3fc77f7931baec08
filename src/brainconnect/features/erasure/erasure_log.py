"""The record of each erasure. It holds no text.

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
from brainconnect.features.erasure import cited_sources, erasure_log

# The key of each place, with the spans to cut out of it if it does not go whole.
Places = dict[str, list[Span]]
# In `meta`: ids and digests of erased entries that a restore left behind, with no other record.
_ERASED_BEFORE_RESTORE = "erased_before_restore"
# In the home: a copy of the records, one a line, for when the ledger is lost or damaged.
COPY = "erasures.jsonl"


@dataclass(frozen=True)
class Erasure:
    entry_id: int
    # The salted digest of its text, which tells it from any other entry that has had its id.
    digest: str
    everywhere: bool = False
    removed: Places = field(default_factory=dict)
    # These quote it, and were left.
    listed: Places = field(default_factory=dict)
    # Whether the whole ledger was searched for the text, so that `listed` is complete.
    was_searched: bool = False
    # Hashes of the paths of wiki pages that a person wrote it into, and has yet to be told of.
    pages: list[str] = field(default_factory=list)
    # Until then, freed space in the database and files in the home may hold the text.
    is_finished: bool = False

    @property
    def name(self) -> str:
        return f"erasure:{self.entry_id}:{self.digest}"

    def joined_with(self, other: "Erasure") -> "Erasure":
        """Combine two records of one entry. What either removed counts as removed."""
        removed = join_places([self.removed, other.removed])
        listed = self.listed | other.listed
        return replace(
            self,
            everywhere=self.everywhere or other.everywhere,
            removed=removed,
            listed={key: spans for key, spans in listed.items() if key not in removed},
            was_searched=self.was_searched or other.was_searched,
            pages=sorted({*self.pages, *other.pages}),
            is_finished=self.is_finished and other.is_finished,
        )


def join_places(many: Iterable[Places]) -> Places:
    """A place that went whole in any of them goes whole. Otherwise it loses all their spans."""
    joined: Places = {}
    for places in many:
        for key, spans in places.items():
            earlier = joined.get(key, spans)
            together = {(start, end) for start, end in (*earlier, *spans)}
            joined[key] = sorted(together) if earlier and spans else []
    return joined


def read_all(tx: Transaction) -> list[Erasure]:
    return [parse(value) for (value,) in tx.rows("erasure_records")]


def read_unfinished(tx: Transaction) -> list[Erasure]:
    return [erasure for erasure in read_all(tx) if not erasure.is_finished]


def read_one(tx: Transaction, entry_id: int) -> Erasure:
    """The record of an entry's erasure, or a blank one if there is none yet."""
    events = tx.events("events_of_entries", ids=[entry_id])
    digest = next((one.details["digest"] for one in events if "digest" in one.details), "")
    blank = Erasure(entry_id, digest)
    stored = tx.value("get_meta", name=blank.name)
    return parse(stored) if stored else blank


def save(tx: Transaction, erasure: Erasure) -> None:
    tx.run("set_meta", name=erasure.name, value=serialise(erasure))


def mark_finished(tx: Transaction, erasures: Sequence[Erasure]) -> None:
    """Skip any that has changed since it was read: what it removed later is not cleaned up yet."""
    for stored in read_unfinished(tx):
        if stored in erasures:
            save(tx, replace(stored, is_finished=True, pages=[]))


def merge(erasures: Iterable[Erasure]) -> list[Erasure]:
    """One record for each entry, in the order of their ids."""
    merged: dict[str, Erasure] = {}
    for one in erasures:
        merged[one.name] = merged.get(one.name, one).joined_with(one)
    return sorted(merged.values(), key=lambda one: one.entry_id)


def serialise(erasure: Erasure) -> str:
    return json.dumps(asdict(erasure))


def parse(value: str) -> Erasure:
    return Erasure(**json.loads(value))


def read_erasures(tx: Transaction) -> list[Erasure]:
    """Every erasure that a ledger knows of. One with no record took what its entry cites."""
    recorded = erasure_log.read_all(tx)
    names = {erasure.name for erasure in recorded}
    earlier = json.loads(tx.value("get_meta", name=_ERASED_BEFORE_RESTORE) or "[]")
    unrecorded = [Erasure(entry_id, digest, is_finished=True) for entry_id, digest in earlier]
    for entry_id, detail in tx.rows("births_of_erased"):
        erasure = Erasure(entry_id, json.loads(detail).get("digest", ""), is_finished=True)
        if erasure.name not in names:
            sources = [
                one for one in cited_sources.find_blanked(tx, entry_id) if not one.is_capture
            ]
            unrecorded.append(replace(erasure, removed={one.whole.key: [] for one in sources}))
    return erasure_log.merge([*recorded, *unrecorded])


def append_to_copy(home: Path, erasures: Iterable[Erasure]) -> None:
    """Note erasures beside the ledger, so that a restore without the ledger knows of them."""
    lines = [erasure_log.serialise(replace(one, is_finished=True, pages=[])) for one in erasures]
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home / COPY).open("a", encoding="utf-8") as file:
        # A full disk may have cut the last line short.
        file.write("".join(f"\n{line}" for line in lines))


def read_copy(home: Path) -> list[Erasure]:
    found = []
    with suppress(FileNotFoundError):
        for line in (home / COPY).read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                found.append(erasure_log.parse(line.decode()))
    return found
