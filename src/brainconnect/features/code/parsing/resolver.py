"""The base class that follows chains through the outlines of one language.

A lookup has three outcomes. It finds a `CodePlace`. Or it finds None: nothing has that name there,
and the search may go on. Or it finds `UNKNOWN`: something has the name but we cannot tell what, and
the search stops, since going on could give a wrong edge.

A static method and an instance method of one name count as one, so a call of either can resolve to
the other.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain, parse_chain, qualify_name
from brainconnect.features.code.parsing.records import Outline, Reference

_T = TypeVar("_T")

CALLABLE_TYPES = ("Function", "Method")
# Real code stays far below these. They make sure that any outline is resolved in bounded time.
_MAX_DEPTH = 50
_MAX_ANCESTORS = 100
_MAX_WILDCARD_MODULES = 1_000


class CodePlace(NamedTuple):
    """A file, a symbol in a file, or a package, whose path ends in a slash."""

    path: str
    symbol: str = ""
    # `chains.INSTANCE` for a value of this type, `chains.SUPER` for its bases, or else empty.
    view: str = ""


UNKNOWN = CodePlace("")


class NameResolver:
    """Finds what the names in one language's files stand for.

    A subclass says how its language finds a module, and overrides whichever lookups differ.
    """

    def __init__(self, files: Sequence[Outline], manifests: Sequence[Outline]) -> None:
        self.files = {file.path: file for file in files}
        self.manifests = {manifest.path: manifest.references for manifest in manifests}
        # Each symbol's type, by its path and name.
        self.symbol_types = {
            (file.path, name): kind for file in files for name, kind, *_ in file.symbols
        }
        # The target of each BIND reference, by its path, owner and name.
        self.bound_targets: dict[tuple[str, str, str], str] = {}
        # The other references except calls, by their path, owner and kind.
        self._references: dict[tuple[str, str, str], list[Reference]] = defaultdict(list)
        for file in files:
            for reference in file.references:
                kind, within, name, target, _ = reference
                if kind == chains.BIND:
                    self.bound_targets[file.path, within, name] = target
                elif kind != chains.CALL:
                    self._references[file.path, within, kind].append(reference)
        # A type's members may be declared apart from it, in extensions such as Rust's `impl`.
        self.extended_types: dict[CodePlace, CodePlace] = {}
        self._extensions: dict[CodePlace, list[CodePlace]] = defaultdict(list)
        self._cache: dict[Hashable, Any] = {}
        self._depth = 0
        self.index_packages()
        self._index_extensions()

    # What a language may override.

    def index_packages(self) -> None:
        """Build the tables that the language's lookups need."""

    def find_module(self, path: str, name: str) -> CodePlace | None:
        """Return the module that the file at `path` imports by this name."""
        return None

    def find_unbound_name(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return what a name means inside `place`, given that no scope in the file binds it."""
        return self.find_member(place, name)

    def find_in_module(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a member of a module or a package."""
        return self.find_own_member(place, name) or self.find_through_wildcards(place, name)

    def find_in_type(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a member of a type, from the nearest ancestor that has it."""
        for ancestor in self.list_ancestry(place):
            if ancestor is UNKNOWN:
                return UNKNOWN
            if member := self.find_own_member(ancestor, name):
                return member
        return None

    def find_imported_path(self, path: str, chain: Chain) -> str | None:
        """Return the file that an import depends on: the last that its chain can be followed to."""
        for length in range(len(chain), 0, -1):
            place = self.follow_chain(path, chain[:length])
            if place.path in self.files:
                return place.path
        return None

    def is_taken_by_wildcard(self, module: CodePlace, name: str) -> bool:
        """Return whether a wildcard import of a module takes this name."""
        return True

    def find_call_result(self, place: CodePlace, step: str) -> CodePlace | None:
        """Return what a call gives. `step` is `chains.RESULT` or `chains.UNWRAPPED`."""
        symbol_type = self.get_type(place)
        if symbol_type == "Class" and step == chains.RESULT:
            return place._replace(view=chains.INSTANCE)
        if symbol_type in CALLABLE_TYPES:
            return self.find_binding(place, step)
        return None

    def find_definition(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a member that is bound or defined in this very place, and not in an extension."""
        if bound := self.find_binding(place, name):
            return bound
        full_name = qualify_name(place.symbol, name)
        member_type = self.symbol_types.get((place.path, full_name))
        if not member_type:
            return None
        # What a function defines inside itself is not a member of it.
        if member_type != "Method" and self.get_type(place) in CALLABLE_TYPES:
            return None
        return CodePlace(place.path, full_name)

    def find_binding(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return what a member stands for, if it is an import, a variable or the like."""
        key = (place.path, place.symbol, name)
        target = self.bound_targets.get(key)
        if target is None:
            return None
        chain = parse_chain(target)
        return self.memoize(("bound", key), UNKNOWN, self.follow_chain, place.path, chain)

    # What every language shares.

    def follow_chain(self, path: str, chain: Chain) -> CodePlace:
        """Return where a chain of the file at `path` leads, or `UNKNOWN`."""
        mark = chain[0][:1]
        name = chain[0][1:]
        steps = chain[1:]
        place: CodePlace | None = None
        if mark == chains.SYMBOL:
            place = CodePlace(path, name)
        elif mark == chains.MODULE:
            place = self.memoize((path, name), None, self.find_module, path, name)
        elif mark == chains.UNBOUND and steps:
            inside = CodePlace(path, name)
            key = (mark, inside, steps[0])
            place = self.memoize(key, None, self.find_unbound_name, inside, steps[0])
            steps = steps[1:]

        for step in steps:
            if not place or place is UNKNOWN:
                break
            if step in (chains.INSTANCE, chains.SUPER):
                # Only a type has instances and bases, and a value has neither.
                if place.view:
                    return UNKNOWN
                place = CodePlace(place.path, place.symbol, step)
            elif step in (chains.RESULT, chains.UNWRAPPED):
                # We cannot tell what calling a value gives.
                if place.view:
                    return UNKNOWN
                place = self.memoize((place, step), None, self.find_call_result, place, step)
            else:
                place = self.find_member(place, step)
        return place or UNKNOWN

    def find_member(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a member of a module or of a type."""
        if place is UNKNOWN:
            return UNKNOWN
        is_module = not place.symbol or place.path.endswith("/") or self.get_type(place) == "Module"
        find = self.find_in_module if is_module else self.find_in_type
        return self.memoize((place, name), None, find, place, name)

    def find_own_member(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a member that is neither inherited nor taken by a wildcard."""
        parts = (place, *self._extensions.get(place, ()))
        return pick_unique(self.find_definition(part, name) for part in parts)

    def find_through_wildcards(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a name that a module takes by a wildcard, perhaps through several others."""
        matches = []
        seen = {place}
        # The loop also reaches the modules that are appended while it runs.
        importers = [place]
        for importer in importers:
            for module in self.list_wildcard_modules(importer):
                if module in seen or len(seen) >= _MAX_WILDCARD_MODULES:
                    continue
                seen.add(module)
                if not self.is_taken_by_wildcard(module, name):
                    continue
                if member := self.find_own_member(module, name):
                    matches.append(member)
                else:
                    importers.append(module)
        return pick_unique(matches)

    def list_wildcard_modules(self, place: CodePlace) -> list[CodePlace]:
        """Return the known modules whose names `place` imports by a wildcard."""
        modules: list[CodePlace] = []

        def follow_wildcards() -> list[CodePlace]:
            for reference in self.get_references(place, chains.WILDCARD):
                module = self.follow_chain(place.path, parse_chain(reference.target))
                if module is not UNKNOWN:
                    modules.append(module)
            return modules

        # A wildcard's module may be a name that an earlier wildcard gave. So a lookup that leads
        # back here gets the list as far as it has grown.
        return self.memoize((chains.WILDCARD, place), modules, follow_wildcards)

    def list_bases(self, place: CodePlace) -> list[CodePlace]:
        """Return the types whose members a type inherits directly. Some may be `UNKNOWN`."""
        bases = []
        for part in (place, *self._extensions.get(place, ())):
            extended = self.get_references(part, chains.EXTENDS)
            embedded = self.get_references(part, chains.EMBEDS)
            for reference in (*extended, *embedded):
                base = self.follow_chain(part.path, parse_chain(reference.target))
                is_type = not base.view and self.get_type(base) not in (None, "Constant", "Module")
                bases.append(base if is_type else UNKNOWN)
        return bases

    def list_ancestry(self, place: CodePlace) -> list[CodePlace]:
        """Return a type and then its ancestors, each after all that inherit from it.

        For the view `chains.SUPER`, the type itself is left out.
        """
        own_type = CodePlace(place.path, place.symbol)
        ancestry = self.memoize(("ancestry", own_type), [UNKNOWN], self._order_ancestry, own_type)
        return ancestry[1:] if place.view == chains.SUPER else ancestry

    def get_references(self, place: CodePlace, kind: str) -> Sequence[Reference]:
        """Return the references of one kind that a file or a symbol holds."""
        return self._references.get((place.path, place.symbol, kind), ())

    def iterate_references(self, kind: str) -> Iterator[tuple[str, Reference]]:
        """Yield every reference of one kind, with the path of its file."""
        for (path, _, listed_kind), references in self._references.items():
            if listed_kind == kind:
                for reference in references:
                    yield path, reference

    def get_type(self, place: CodePlace) -> str | None:
        """Return a symbol's type, such as `Class`, or None if the place is not a symbol."""
        return self.symbol_types.get((place.path, place.symbol))

    def memoize(self, key: Hashable, fallback: _T, compute: Callable[..., _T], *args: object) -> _T:
        """Return `compute(*args)`, which is called only once for a key.

        Code can be circular, so a lookup that leads back to itself, or too deep, gets `fallback`.
        """
        if key not in self._cache:
            if self._depth >= _MAX_DEPTH:
                return fallback
            self._cache[key] = fallback
            self._depth += 1
            self._cache[key] = compute(*args)
            self._depth -= 1
        result: _T = self._cache[key]
        return result

    def _order_ancestry(self, own_type: CodePlace) -> list[CodePlace]:
        ancestry = [own_type]
        for base in self.list_bases(own_type):
            inherited = [UNKNOWN] if base is UNKNOWN else self.list_ancestry(base)
            # An ancestor that two bases share moves behind the second.
            ancestry = [
                ancestor
                for ancestor in ancestry
                if ancestor in (UNKNOWN, own_type) or ancestor not in inherited
            ]
            ancestry += inherited
            if len(ancestry) > _MAX_ANCESTORS:
                return [*ancestry[:_MAX_ANCESTORS], UNKNOWN]
        return ancestry

    def _index_extensions(self) -> None:
        for path, reference in self.iterate_references(chains.ATTACH):
            extension = CodePlace(path, reference.within)
            owner = self.follow_chain(path, parse_chain(reference.target))
            if self.get_type(owner) and extension != owner and extension not in self.extended_types:
                self.extended_types[extension] = owner
                self._extensions[owner].append(extension)
        # What was looked up so far did not see the extensions' members.
        self._cache.clear()


def pick_unique(places: Iterable[CodePlace | None]) -> CodePlace | None:
    """Return the one place that was found, None if none was, and `UNKNOWN` if several were."""
    distinct = {place for place in places if place}
    if len(distinct) > 1:
        return UNKNOWN
    return distinct.pop() if distinct else None


def parent_folder(path: str) -> str:
    """Return the folder above a file or a folder. It ends in a slash, or is empty for the root."""
    return path[: path.rfind("/", 0, -1) + 1]


def parent_folders(path: str) -> Iterator[str]:
    """Yield each folder above a path, from the nearest up to the root."""
    while path:
        path = parent_folder(path)
        yield path


def join_path(folder: str, relative: str) -> str:
    """Join two paths and resolve any `..`. The root is empty."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def as_folder(path: str) -> str:
    """Add the slash that a folder's path ends in, unless it is the root."""
    return f"{path}/" if path else ""
