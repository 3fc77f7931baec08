"""What a mirror holds, and where. It is kept inside `.git`, and `sync init` can rebuild it."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.scope import GLOBAL, is_personal
from brainconnect.core.system.files import write_atomically

FORMAT = 1
CURATED, RAW, SUPERSEDED, DISPUTED = "curated/", "raw/", "_superseded/", "contradictions/facts/"
FACT_FOLDERS = (CURATED, RAW, SUPERSEDED, DISPUTED)
RECORDS = ".brainconnect/records/"
SETTINGS = ".brainconnect/mirror.json"
INDEX = "curated/index.md"


@dataclass(frozen=True, kw_only=True)
class MirrorOptions:
    """What is mirrored, and what a push may do."""

    scopes: tuple[str, ...] = ()
    episodes: bool = False
    with_proposals: bool = False
    with_contacts: bool = False
    review_edits: bool = False

    def covers(self, scope: str) -> bool:
        return scope in self.scopes if self.scopes else not is_personal(scope)

    @property
    def default_scope(self) -> str:
        return GLOBAL if self.covers(GLOBAL) else self.scopes[0]

    def admits(self, entry: Entry) -> bool:
        """Whether an entry is mirrored. By default, only what a person has promoted is."""
        if entry.status == "pending":
            is_kept = self.with_proposals if KINDS[entry.kind].statement else self.episodes
        else:
            is_kept = entry.verified_seq > 0 and entry.status not in ("rejected", "erased")
        if entry.kind == "contact" and not self.with_contacts:
            return False
        is_conversation_turn = entry.kind == "episode" and "speaker" in entry.data
        if is_conversation_turn and not self.episodes:
            return False
        return is_kept and self.covers(entry.scope) and not entry.withheld

    def is_visible_to(self, actor: Actor) -> bool:
        """Whether a caller may see all that is mirrored, which a sync's report can quote."""
        return actor.sees_everyone or (not self.episodes and all(map(actor.sees, self.scopes)))

    def with_every_option(self) -> "MirrorOptions":
        """Return the widest choice within the same scopes."""
        return replace(self, episodes=True, with_proposals=True, with_contacts=True)


def needs_an_option(entry: Entry) -> bool:
    """Whether an entry is mirrored only on request, whatever its scope."""
    return not MirrorOptions(scopes=(entry.scope,)).admits(entry)


@dataclass(kw_only=True, slots=True)
class CatalogItem:
    """One entry's file."""

    id: int
    path: str = ""
    blob: str = ""
    # The place under curated/ and the front matter that a person gave it.
    home: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # Enough to list it and link to it without reading the entry.
    title: str = ""
    kind: str = ""
    scope: str = ""
    recorded_at: str = ""
    until: str | None = None
    names: list[str] = field(default_factory=list)
    links: str = ""


@dataclass(kw_only=True)
class MirrorCatalog:
    choice: MirrorOptions
    branch: str
    # The last commit that we made or took in whole, and the remote's as we last saw it.
    base: str | None = None
    remote_tip: str | None = None
    # The last event that it reflects.
    seq: int = 0
    head: str = ""
    items: dict[str, CatalogItem] = field(default_factory=dict)
    contradictions: list[str] = field(default_factory=list)
    # Files that could not be read, each with its blob and the reason. They are left as they are.
    broken: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The id and path of each entry that another ledger mirrors and this one does not.
    foreign: dict[str, tuple[int, str]] = field(default_factory=dict)
    # What another ledger erased or rejected, each with its `verified_seq` then. It stays out of the
    # mirror until a person here vouches for it again.
    withdrawn: dict[str, int] = field(default_factory=dict)
    # The deletions that wait for a confirmation: each uid's path, and who deleted it.
    held: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The blob of the index as we last made it.
    index: str = ""
    # A git revision whose history holds text that is not to be pushed, unless the remote has it.
    private_history: str | None = None
    # What `sync init` asks of the next sync: other ledgers' decisions stand, and every entry is
    # checked against the choice, which is written to the mirror.
    is_restore: bool = False
    is_new_choice: bool = False
    # The options that it switched off by name, which then goes for `foreign` entries too.
    switched_off: list[str] = field(default_factory=list)


def mirror_folder(home: Path) -> Path:
    return home / "mirror"


def is_set_up(home: Path) -> bool:
    return _state_file(home, "catalog").exists() or init_request_file(home).exists()


def init_request_file(home: Path) -> Path:
    """Return the file that holds the arguments of a `sync init` until it has saved a catalog."""
    return _state_file(home, "init-request")


def load_catalog(home: Path) -> MirrorCatalog:
    try:
        values = json.loads(_state_file(home, "catalog").read_bytes())
        choice, items = values.pop("choice"), values.pop("items")
        if "with_proposals" not in choice:
            # It was made when proposals and contacts were mirrored unasked.
            values |= {"is_new_choice": True, "private_history": "HEAD"}
        return MirrorCatalog(
            **values,
            choice=MirrorOptions(**choice | {"scopes": tuple(choice["scopes"])}),
            items={
                uid: CatalogItem(**dict(zip(_ITEM_FIELDS, row, strict=True)))
                for uid, row in items.items()
            },
        )
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError):
        raise BackendError(
            "The mirror's catalog is damaged; run `brainconnect sync init` again to rebuild it."
        ) from None


def save_catalog(home: Path, catalog: MirrorCatalog) -> None:
    write_atomically(_state_file(home, "catalog"), serialize_catalog(catalog), durable=True)


def serialize_catalog(catalog: MirrorCatalog) -> bytes:
    items = {
        uid: [getattr(item, name) for name in _ITEM_FIELDS] for uid, item in catalog.items.items()
    }
    return json.dumps(vars(catalog) | {"choice": vars(catalog.choice), "items": items}).encode()


def load_last_run(home: Path) -> dict[str, Any]:
    """`seq`, `at` and `trouble`, apart from the catalog since a server asks often."""
    try:
        found: dict[str, Any] = json.loads(_state_file(home, "last-run").read_bytes())
    except (OSError, ValueError):
        return {}
    return found


def save_last_run(home: Path, **about: Any) -> None:
    write_atomically(_state_file(home, "last-run"), json.dumps(about).encode())


_ITEM_FIELDS: tuple[str, ...] = CatalogItem.__slots__


def _state_file(home: Path, name: str) -> Path:
    return mirror_folder(home) / ".git" / "brainconnect" / f"{name}.json"
