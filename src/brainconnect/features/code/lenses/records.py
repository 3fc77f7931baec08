"""A lens, its vocabulary, and the names of lenses' scopes. The records' field names are public."""

import hashlib
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import optional, record
from brainconnect.core.model.text import parse_label, quote_start

LENS_PREFIX = "lens:"
# The name that `lens use` takes to mean no lens.
NO_LENS = "default"
_CLIENT_LENS_PREFIX = f"{LENS_PREFIX}agent-"
_CLIENT_CHARACTERS = 24
_REPOSITORY_CHARACTERS = 16
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_RESERVED = {NO_LENS, "create", "use", "list", "show", "delete", "import", "export"}
_RESERVED |= {"stats", "bless", "migrate"}


@record
class ConceptType:
    """A type that a lens's concepts may have, such as Service."""

    type: str
    description: str = ""


@record
class RelationType:
    """A relation that a lens's edges may have. A symmetric one holds in both directions."""

    rel: str
    description: str = ""
    symmetric: bool = False


@record
class Vocabulary:
    """The types and relations that a lens declares."""

    version: str = ""
    description: str = ""
    concepts: tuple[ConceptType, ...] = ()
    relations: tuple[RelationType, ...] = ()
    # Each alias, with the type that it stands for.
    consolidation: dict[str, str]

    def preferred(self, kind: str) -> str:
        """Return a type as this vocabulary spells it, following aliases and ignoring case.

        A type that it does not know is returned as it is.
        """
        aliases = {alias.casefold(): target for alias, target in self.consolidation.items()}
        # Each alias is removed once it is followed, so a circle cannot loop for ever.
        while target := aliases.pop(kind.casefold(), None):
            kind = target
        for concept in self.concepts:
            if concept.type.casefold() == kind.casefold():
                return concept.type
        return kind


@record
class Lens:
    """A lens's vocabulary, the names of its rules, and how many other entries it has."""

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
    """What creating, importing or deleting did to a lens."""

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


class RuleText(NamedTuple):
    """A rule in a lens file. `line` is where it begins there."""

    name: str
    description: str
    body: str
    line: int = 0


class LensFile(NamedTuple):
    """The contents of a lens's YAML file."""

    name: str
    vocabulary: Vocabulary
    rules: tuple[RuleText, ...] = ()
    warnings: tuple[str, ...] = ()


def parse_lens_scope(name: str) -> str:
    """Check a lens's name and return its scope. `privacy` and `lens:privacy` are both taken."""
    name = (parse_label(name, "lens's name") or "").removeprefix(LENS_PREFIX)
    if not _NAME.fullmatch(name):
        raise InvalidRequest(
            f"{quote_start(name)} cannot name a lens; use up to 64 letters, digits, _ and -, "
            "starting with a letter or digit."
        )
    if name.lower() in _RESERVED:
        reason = "means no lens" if name.lower() == NO_LENS else "is reserved"
        raise InvalidRequest(f"The name {name} {reason}; give another, or see `lens list`.")
    return LENS_PREFIX + name


def client_lens_scope(client: str, project: str) -> str:
    """Return the scope of the lens that one MCP client writes to in one repository.

    This only works out a name. Nothing is created, locked or made active.
    """
    name = _slugify(client)
    if not name or len(name) > _CLIENT_CHARACTERS or not client.isascii():
        # The slug has lost part of the name, so a hash tells such clients apart.
        name = f"{name[:_CLIENT_CHARACTERS]}-{_short_hash(client)}".lstrip("-")
    if project == GLOBAL:
        return _CLIENT_LENS_PREFIX + name
    repository = _slugify(project.rpartition("/")[2].rpartition(":")[2])[:_REPOSITORY_CHARACTERS]
    return f"{_CLIENT_LENS_PREFIX}{name}--{repository}-{_short_hash(project)}"


def is_client_lens(scope: str) -> bool:
    """Return whether a scope has the form that `client_lens_scope` gives."""
    name = scope.removeprefix(LENS_PREFIX)
    return scope.startswith(_CLIENT_LENS_PREFIX) and bool(_NAME.fullmatch(name))


def _slugify(name: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", name.lower()))


def _short_hash(name: str) -> str:
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]


def require_no_alias_circle(aliases: Mapping[str, str]) -> None:
    """Refuse aliases that lead round in a circle. One that only changes case is harmless."""
    targets = {
        alias.casefold(): target.casefold()
        for alias, target in aliases.items()
        if alias.casefold() != target.casefold()
    }
    for alias in aliases:
        unvisited = dict(targets)
        current = alias.casefold()
        while current in unvisited:
            current = unvisited.pop(current)
        if current in targets:
            raise InvalidRequest(f"The alias {alias} leads in a circle; point it at a type.")
