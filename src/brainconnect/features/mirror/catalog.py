"""The mirror's options, and its catalog of which entry is in which file.

The catalog is saved inside `.git`, so the field names here are a stored format. `sync init` can
rebuild it.
"""

import json
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import KINDS, Entry
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.scope import GLOBAL, is_app_user_scope, is_personal
from brainconnect.core.system.files import write_atomically

FORMAT_VERSION = 1
# Paths in the mirror. A fact's folder shows its status.
CURATED = "curated/"
RAW = "raw/"
SUPERSEDED = "_superseded/"
DISPUTED = "contradictions/facts/"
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
        """Return whether a scope is mirrored. With no list, all but the `user:` scopes are."""
        if is_app_user_scope(scope):
            return False
        return scope in self.scopes if self.scopes else not is_personal(scope)

    @property
    def default_scope(self) -> str:
        """The scope of a new file that names none."""
        return GLOBAL if self.covers(GLOBAL) else self.scopes[0]

    def admits(self, entry: Entry) -> bool:
        """Return whether an entry is mirrored. By default, only what a person promoted is."""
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
        """Return whether a caller may see all that is mirrored, which a report can quote."""
        return actor.sees_everyone or (not self.episodes and all(map(actor.sees, self.scopes)))

    def with_every_option(self) -> "MirrorOptions":
        """Return the options that mirror the most within the same scopes."""
        return replace(self, episodes=True, with_proposals=True, with_contacts=True)


@dataclass(slots=True)
class CatalogItem:
    """One entry's file. It is saved as a list of its values, so the fields' order matters."""

    id: int
    path: str = ""
    blob: str = ""
    # The path under curated/ that a person chose for it, and the front matter that they added.
    home: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    # Enough to list it and link to it without reading the entry.
    title: str = ""
    kind: str = ""
    scope: str = ""
    recorded_at: str = ""
    # When its validity ends, and the file has to move.
    until: str | None = None
    # The entities and tags through which it links to other facts, and a hash of those links.
    names: list[str] = field(default_factory=list)
    links: str = ""


@dataclass(kw_only=True)
class MirrorCatalog:
    """What the last sync left in the mirror, and what the next one has to do."""

    choice: MirrorOptions
    branch: str
    # The last commit that we made or took in whole, and the remote's as we last saw it.
    base: str | None = None
    remote_tip: str | None = None
    # The `seq` and hash of the ledger's last event that the mirror reflects.
    seq: int = 0
    head: str = ""
    # Each mirrored entry's file by uid, and the paths of the contradictions' pages.
    items: dict[str, CatalogItem] = field(default_factory=dict)
    contradictions: list[str] = field(default_factory=list)
    # The ids of each pair of rivals that waited for a person. A verdict has no event, so only a
    # comparison with these shows that one has come.
    rivals: list[list[int]] = field(default_factory=list)
    # The doubts from reports and proposals, by each fact's id; and the ids that the index marks,
    # which include those with a newer rival.
    objections: dict[str, list[str]] = field(default_factory=dict)
    doubted: list[int] = field(default_factory=list)
    # How many promoted entries had an end still to come. Until the next event, only the clock
    # changes that.
    unexpired: int | None = None
    # Files that could not be read, each with its blob and the reason. They are left as they are.
    broken: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The id and path of each entry that another ledger mirrors and this one does not.
    foreign: dict[str, tuple[int, str]] = field(default_factory=dict)
    # The entries that another ledger erased or rejected, each with its `verified_seq` at the time.
    # One stays out of the mirror until a person here confirms it again.
    withdrawn: dict[str, int] = field(default_factory=dict)
    # The deletions that wait for a confirmation: each uid's path, and who deleted it.
    held: dict[str, tuple[str, str]] = field(default_factory=dict)
    # A hash of the index as we last made it, and the signature and blob of each of its pages.
    index: str = ""
    index_pages: dict[str, list[str]] = field(default_factory=dict)
    # A git revision whose history holds text that is not to be pushed, unless the remote has it.
    private_history: str | None = None
    # Set by `sync init` for the next sync. In a restore, other ledgers' decisions are trusted. With
    # new options, every entry is checked against them and they are written to the mirror.
    is_restore: bool = False
    is_new_choice: bool = False
    # The options that `sync init` switched off by name. These apply to `foreign` entries too.
    switched_off: list[str] = field(default_factory=list)


_ITEM_FIELDS: tuple[str, ...] = CatalogItem.__slots__
# The file's only line break.
_END_OF_ITEMS = b",\n"


def needs_an_option(entry: Entry) -> bool:
    """Return whether an entry is mirrored only on request, whatever its scope."""
    return not MirrorOptions(scopes=(entry.scope,)).admits(entry)


def mirror_folder(home: Path) -> Path:
    """Return the mirror's working folder."""
    return home / "mirror"


def is_set_up(home: Path) -> bool:
    """Return whether `sync init` has been run, even if it was stopped part of the way."""
    return _state_file(home, "catalog").exists() or init_request_file(home).exists()


def init_request_file(home: Path) -> Path:
    """Return the file that holds the arguments of a `sync init` until it has saved a catalog."""
    return _state_file(home, "init-request")


def load_catalog(home: Path, *, with_items: bool = True) -> MirrorCatalog:
    """Read the saved catalog, or raise BackendError if it is missing or damaged.

    Without its items it is quick to read, and must not be saved.
    """
    try:
        content = _state_file(home, "catalog").read_bytes()
        if not with_items and (end := content.rfind(_END_OF_ITEMS)) >= 0:
            content = b'{"items": {}' + content[end:]
        values = json.loads(content)
        options = values.pop("choice")
        items = values.pop("items")
        if "with_proposals" not in options:
            # This catalog is from a version that mirrored proposals and contacts by default.
            values |= {"is_new_choice": True, "private_history": "HEAD"}
        return MirrorCatalog(
            **values,
            choice=MirrorOptions(**options | {"scopes": tuple(options["scopes"])}),
            items={uid: _parse_item(row) for uid, row in items.items() if with_items},
        )
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError):
        raise BackendError(
            "The mirror's catalog is damaged; run `brainconnect sync init` again to rebuild it."
        ) from None


def save_catalog(home: Path, catalog: MirrorCatalog, items: bytes | None = None) -> None:
    """Save the catalog so that it survives a power cut. `items` spares serializing those again."""
    content = serialize_catalog(catalog, items or serialize_items(catalog))
    write_atomically(_state_file(home, "catalog"), content, durable=True)


def serialize_items(catalog: MirrorCatalog) -> bytes:
    """Return the catalog's items as JSON, which is nearly all of its file."""
    make_row = attrgetter(*_ITEM_FIELDS)
    return json.dumps(catalog.items, default=make_row, check_circular=False).encode()


def serialize_catalog(catalog: MirrorCatalog, items: bytes) -> bytes:
    """Return the content of the catalog's file, given what `serialize_items` returned."""
    values = vars(catalog) | {"choice": vars(catalog.choice)}
    del values["items"]
    others = json.dumps(values).encode().removeprefix(b"{")
    return b"".join([b'{"items": ', items, _END_OF_ITEMS, others])


def load_last_run(home: Path) -> dict[str, Any]:
    """Return what `save_last_run` saved, or nothing.

    It is kept apart from the catalog, which is large, because a server reads it often.
    """
    try:
        last_run: dict[str, Any] = json.loads(_state_file(home, "last-run").read_bytes())
    except (OSError, ValueError):
        return {}
    return last_run


def save_last_run(home: Path, *, seq: int, at: float, failed: bool, alerted: list[str]) -> None:
    """Record the ledger's `seq` at a sync, its time, and the problems that were alerted."""
    last_run = {"seq": seq, "at": at, "failed": failed, "told": alerted}
    write_atomically(_state_file(home, "last-run"), json.dumps(last_run).encode())


def _parse_item(row: list[Any]) -> CatalogItem:
    if len(row) != len(_ITEM_FIELDS):
        raise ValueError
    return CatalogItem(*row)


def _state_file(home: Path, name: str) -> Path:
    return mirror_folder(home) / ".git" / "brainconnect" / f"{name}.json"
