"""Following chains through the files of one language."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain, inside
from brainconnect.features.code.parsing.records import Outline, Reference

_T = TypeVar("_T")
# Real code stays far below these. They make sure that any outline is resolved in bounded time.
_DEEPEST = 50
_MOST_ANCESTORS = 100
_MOST_STARRED = 1_000
_NO_BASE = (None, "Constant", "Module")
CALLABLE = ("Function", "Method")


class Place(NamedTuple):
    """A file, a symbol in it, or a package, whose path ends in a slash."""

    path: str
    symbol: str = ""
    # INSTANCE for a value of this type, and SUPER for its bases.
    view: str = ""


# Something is there, but not in the code that was read. None means that nothing is.
UNKNOWN = Place("")


class Names:
    """Each language says how it finds a module, and changes what else differs."""

    def __init__(self, files: Sequence[Outline], manifests: Sequence[Outline]) -> None:
        self.files = {one.path: one for one in files}
        self.manifests = {one.path: one.references for one in manifests}
        self.types = {(one.path, name): kind for one in files for name, kind, *_ in one.symbols}
        self.targets: dict[tuple[str, str, str], str] = {}
        self._facts: dict[tuple[str, str, str], list[Reference]] = defaultdict(list)
        for one in files:
            for reference in one.references:
                kind, within, name, target, _ = reference
                if kind == chains.BIND:
                    self.targets[one.path, within, name] = target
                elif kind != chains.CALL:
                    self._facts[one.path, within, kind].append(reference)
        self._known: dict[Hashable, Any] = {}
        self._depth = 0
        self._attached: dict[Place, list[Place]] = defaultdict(list)
        self.owners: dict[Place, Place] = {}
        self.prepare()
        self._attach()

    def prepare(self) -> None:
        """Index the packages."""

    def module(self, path: str, name: str) -> Place | None:
        """What the file at `path` means by this module."""
        return None

    def open_name(self, place: Place, name: str) -> Place | None:
        """A name that no scope in the file binds."""
        return self.member(place, name)

    def in_module(self, place: Place, name: str) -> Place | None:
        return self.own(place, name) or self.starred(place, name)

    def in_type(self, place: Place, name: str) -> Place | None:
        for one in self.lineage(place):
            if found := UNKNOWN if one is UNKNOWN else self.own(one, name):
                return found
        return None

    def dependency(self, path: str, chain: Chain) -> str | None:
        """The file in which the chain ends, or the last that it could be followed to."""
        for length in range(len(chain), 0, -1):
            if (found := self.follow(path, chain[:length])).path in self.files:
                return found.path
        return None

    def is_starred(self, place: Place, name: str) -> bool:
        return True

    def result(self, place: Place, step: str) -> Place | None:
        kind = self.type_of(place)
        if kind == "Class" and step == chains.RESULT:
            return place._replace(view=chains.INSTANCE)
        return self.bound(place, step) if kind in CALLABLE else None

    def follow(self, path: str, chain: Chain) -> Place:
        start, name, steps = chain[0][:1], chain[0][1:], chain[1:]
        place: Place | None = None
        if start == chains.SYMBOL:
            place = Place(path, name)
        elif start == chains.MODULE:
            place = self.once((path, name), None, self.module, path, name)
        elif start == chains.OPEN and steps:
            here = Place(path, name)
            place = self.once((start, here, steps[0]), None, self.open_name, here, steps[0])
            steps = steps[1:]
        for step in steps:
            if not place or place is UNKNOWN:
                break
            if step in (chains.INSTANCE, chains.SUPER):
                place = None if place.view else Place(place.path, place.symbol, step)
            elif step in (chains.RESULT, chains.UNWRAPPED):
                place = (
                    None if place.view else self.once((place, step), None, self.result, place, step)
                )
            else:
                place = self.member(place, step)
        return place or UNKNOWN

    def member(self, place: Place, name: str) -> Place | None:
        if place is UNKNOWN:
            return UNKNOWN
        is_module = not place.symbol or place.path[-1:] == "/" or self.type_of(place) == "Module"
        return self.once(
            (place, name), None, self.in_module if is_module else self.in_type, place, name
        )

    def own(self, place: Place, name: str) -> Place | None:
        """A member that is neither inherited nor from a star."""
        found = (self.defined(one, name) for one in (place, *self._attached.get(place, ())))
        return only(found)

    def defined(self, place: Place, name: str) -> Place | None:
        if found := self.bound(place, name):
            return found
        kind = self.types.get((place.path, full := inside(place.symbol, name)))
        # What a function defines inside itself is not a member of it.
        is_hidden = kind != "Method" and self.type_of(place) in CALLABLE
        return Place(place.path, full) if kind and not is_hidden else None

    def bound(self, place: Place, name: str) -> Place | None:
        target = self.targets.get(key := (place.path, place.symbol, name))
        if target is None:
            return None
        return self.once(
            ("bound", key), UNKNOWN, self.follow, place.path, chains.parse_chain(target)
        )

    def starred(self, place: Place, name: str) -> Place | None:
        seen, queue, found = {place}, [place], []
        for importer in queue:
            for source in self.stars(importer):
                if source not in seen and len(seen) < _MOST_STARRED:
                    seen.add(source)
                    if not self.is_starred(source, name):
                        continue
                    if one := self.own(source, name):
                        found.append(one)
                    else:
                        queue.append(source)
        return only(found)

    def stars(self, place: Place) -> list[Place]:
        # One star's module may be a name that an earlier star gave.
        found: list[Place] = []

        def gather() -> list[Place]:
            for one in self.facts(place, chains.STAR):
                if (
                    source := self.follow(place.path, chains.parse_chain(one.target))
                ) is not UNKNOWN:
                    found.append(source)
            return found

        return self.once((chains.STAR, place), found, gather)

    def bases(self, place: Place) -> list[Place]:
        found = (
            self.follow(part.path, chains.parse_chain(one.target))
            for part in (place, *self._attached.get(place, ()))
            for kind in (chains.EXTENDS, chains.EMBEDS)
            for one in self.facts(part, kind)
        )
        return [UNKNOWN if one.view or self.type_of(one) in _NO_BASE else one for one in found]

    def lineage(self, place: Place) -> list[Place]:
        """The type, then its ancestors, each after all that inherit from it."""
        own = Place(place.path, place.symbol)

        def gather() -> list[Place]:
            found = [own]
            for base in self.bases(own):
                line = [UNKNOWN] if base is UNKNOWN else self.lineage(base)
                found = [one for one in found if one in (UNKNOWN, own) or one not in line] + line
                if len(found) > _MOST_ANCESTORS:
                    return [*found[:_MOST_ANCESTORS], UNKNOWN]
            return found

        return self.once(("lineage", own), [UNKNOWN], gather)[place.view == chains.SUPER :]

    def facts(self, place: Place, kind: str) -> Sequence[Reference]:
        return self._facts.get((place.path, place.symbol, kind), ())

    def all_facts(self, kind: str) -> Iterator[tuple[str, Reference]]:
        for (path, _, listed), found in self._facts.items():
            if listed == kind:
                yield from ((path, one) for one in found)

    def type_of(self, place: Place) -> str | None:
        return self.types.get(place[:2])

    def once(self, key: Hashable, meanwhile: _T, work: Callable[..., _T], *arguments: object) -> _T:
        """Remember the answer. A question that leads back to itself gets `meanwhile`."""
        if key not in self._known:
            if self._depth >= _DEEPEST:
                return meanwhile
            self._known[key] = meanwhile
            self._depth += 1
            self._known[key] = work(*arguments)
            self._depth -= 1
        answer: _T = self._known[key]
        return answer

    def _attach(self) -> None:
        for path, one in self.all_facts(chains.ATTACH):
            part, owner = Place(path, one.within), self.follow(path, chains.parse_chain(one.target))
            if self.type_of(owner) and part != owner and part not in self.owners:
                self.owners[part] = owner
                self._attached[owner].append(part)
        self._known.clear()


def only(places: Iterable[Place | None]) -> Place | None:
    """The one that was found. Of several, none is chosen."""
    found = {one for one in places if one}
    return UNKNOWN if len(found) > 1 else next(iter(found), None)


def folder_of(path: str) -> str:
    """With its last slash, and empty for the root."""
    return path[: path.rfind("/", 0, -1) + 1]


def folders_up(path: str) -> Iterator[str]:
    while path:
        yield (path := folder_of(path))


def joined(folder: str, path: str) -> str:
    """Empty for the root."""
    return "" if (whole := posixpath.normpath(posixpath.join(folder, path))) == "." else whole


def as_folder(path: str) -> str:
    return f"{path}/" if path else ""
