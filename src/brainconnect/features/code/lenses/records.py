"""A lens: the scope `lens:NAME`, with a vocabulary and rules. The field names are public."""

import hashlib
import re
from typing import Literal

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import optional, record
from brainconnect.core.model.text import parse_label, quote_start

LENS_PREFIX = "lens:"
NO_LENS = "default"
_CLIENTS = f"{LENS_PREFIX}agent-"
_CLIENT_CHARACTERS, _REPOSITORY_CHARACTERS = 24, 16
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_RESERVED = {NO_LENS, "create", "use", "list", "show", "delete", "import", "export"}
_RESERVED |= {"stats", "bless", "migrate"}


@record
class ConceptType:
    type: str
    description: str = ""


@record
class RelationType:
    rel: str
    description: str = ""
    symmetric: bool = False


@record
class Vocabulary:
    version: str = ""
    description: str = ""
    concepts: tuple[ConceptType, ...] = ()
    relations: tuple[RelationType, ...] = ()
    # Each alias, with the type that it stands for.
    consolidation: dict[str, str]

    def preferred(self, kind: str) -> str:
        """A type as this vocabulary spells it, whatever its case. Any other stays as it is."""
        aliases = {alias.casefold(): meant for alias, meant in self.consolidation.items()}
        while meant := aliases.pop(kind.casefold(), None):
            kind = meant
        same = (one.type for one in self.concepts if one.type.casefold() == kind.casefold())
        return next(same, kind)


@record
class Lens:
    name: str
    scope: str
    # The entry that holds the vocabulary. A client's lens may have none yet.
    claim: str | None
    vocabulary: Vocabulary
    rules: tuple[str, ...]
    # Besides its vocabulary and rules: the promoted ones, and the pending that the caller may see.
    entries: int
    warnings: tuple[str, ...] = optional(())


@record
class LensChange:
    lens: Lens
    outcome: Literal["created", "changed", "unchanged", "deleted"]
    dry_run: bool = optional(False)


@record
class TermUse:
    """How often a lens's entries use a type or a relation. A golden one is in its vocabulary."""

    term: str
    kind: Literal["type", "relation"]
    golden: bool
    count: int
    first_seen: str | None
    last_seen: str | None


def parse_lens_scope(name: str) -> str:
    """`privacy` and `lens:privacy` both give the scope."""
    bare = (parse_label(name, "lens's name") or "").removeprefix(LENS_PREFIX)
    if not _NAME.fullmatch(bare):
        raise InvalidRequest(
            f"{quote_start(bare)} cannot name a lens; use up to 64 letters, digits, _ and -, "
            "starting with a letter or digit."
        )
    if bare.lower() in _RESERVED:
        why = "means no lens" if bare.lower() == NO_LENS else "is reserved"
        raise InvalidRequest(f"The name {bare} {why}; give another, or see `lens list`.")
    return LENS_PREFIX + bare


def client_lens_scope(client: str, project: str) -> str:
    """The lens of one MCP client in one repository. It is only a name, so nothing is locked."""
    name = _slug(client)
    if not name or len(name) > _CLIENT_CHARACTERS or not client.isascii():
        name = f"{name[:_CLIENT_CHARACTERS]}-{_mark(client)}".lstrip("-")
    if project == GLOBAL:
        return _CLIENTS + name
    repository = _slug(project.rpartition("/")[2].rpartition(":")[2])[:_REPOSITORY_CHARACTERS]
    return f"{_CLIENTS}{name}--{repository}-{_mark(project)}"


def is_client_lens(scope: str) -> bool:
    return scope.startswith(_CLIENTS) and bool(_NAME.fullmatch(scope.removeprefix(LENS_PREFIX)))


def _slug(name: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", name.lower()))


def _mark(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
