"""What a mirror holds, and where. It is kept inside `.git`, and `sync init` can rebuild it."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import BackendError
from brainconnect.domain.kinds import KINDS
from brainconnect.domain.scope import GLOBAL
from brainconnect.views.files import write_whole

FORMAT = 1
CURATED, RAW, SUPERSEDED, DISPUTED = "curated/", "raw/", "_superseded/", "contradictions/facts/"
FOLDERS = (CURATED, RAW, SUPERSEDED, DISPUTED)
RECORDS = ".brainconnect/records/"
SETTINGS = ".brainconnect/mirror.json"
INDEX = "curated/index.md"


@dataclass(frozen=True, kw_only=True)
class Choice:
    """What is mirrored, and what a push may do."""

    scopes: tuple[str, ...] = ()
    episodes: bool = False
    review_edits: bool = False

    def covers(self, scope: str) -> bool:
        return scope in self.scopes if self.scopes else not scope.startswith("user:")

    @property
    def default_scope(self) -> str:
        return GLOBAL if self.covers(GLOBAL) else self.scopes[0]

    def admits(self, entry: Entry) -> bool:
        if entry.status == "pending":
            is_kept = KINDS[entry.kind].statement or self.episodes
        else:
            is_kept = entry.verified_seq > 0 and entry.status not in ("rejected", "erased")
        return is_kept and self.covers(entry.scope) and not entry.withheld


@dataclass(kw_only=True, slots=True)
class Item:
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
class Catalog:
    choice: Choice
    branch: str
    # The last commit that we made or took in whole, and the remote's as we last saw it.
    base: str | None = None
    remote_tip: str | None = None
    # The last event that it reflects.
    seq: int = 0
    head: str = ""
    items: dict[str, Item] = field(default_factory=dict)
    contradictions: list[str] = field(default_factory=list)
    # Files that could not be read, each with its blob and the reason. They are left as they are.
    broken: dict[str, tuple[str, str]] = field(default_factory=dict)


def folder(home: Path) -> Path:
    return home / "mirror"


def is_set_up(home: Path) -> bool:
    return _file(home, "catalog").exists()


def load(home: Path) -> Catalog:
    try:
        values = json.loads(_file(home, "catalog").read_bytes())
        choice, items = values.pop("choice"), values.pop("items")
        return Catalog(
            **values,
            choice=Choice(**choice | {"scopes": tuple(choice["scopes"])}),
            items={uid: Item(**dict(zip(_ITEM, row, strict=True))) for uid, row in items.items()},
        )
    except (ValueError, KeyError, TypeError):
        raise BackendError(
            "The mirror's catalog is damaged; run `brainconnect sync init` again to rebuild it."
        ) from None


def save(home: Path, catalog: Catalog) -> None:
    items = {uid: [getattr(item, name) for name in _ITEM] for uid, item in catalog.items.items()}
    _write(home, "catalog", vars(catalog) | {"choice": vars(catalog.choice), "items": items})


def last_run(home: Path) -> dict[str, Any]:
    """`seq`, `at` and `trouble`, apart from the catalog since a server asks often."""
    try:
        found: dict[str, Any] = json.loads(_file(home, "last-run").read_bytes())
    except (OSError, ValueError):
        return {}
    return found


def note_run(home: Path, **about: Any) -> None:
    _write(home, "last-run", about)


_ITEM: tuple[str, ...] = Item.__slots__


def _file(home: Path, name: str) -> Path:
    return folder(home) / ".git" / "brainconnect" / f"{name}.json"


def _write(home: Path, name: str, values: dict[str, Any]) -> None:
    write_whole(_file(home, name), json.dumps(values).encode())
