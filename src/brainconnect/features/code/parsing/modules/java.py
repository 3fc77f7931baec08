"""Java's packages. A package's place has a slash for its path, and its dotted name."""

from collections import defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain, inside
from brainconnect.features.code.parsing.names import UNKNOWN, Names, Place, folders_up, only

_PACKAGE = "/"
_OF_EVERY_OBJECT = {"toString(0", "hashCode(0", "equals(1", "clone(0", "getClass(0"}


class Java(Names):
    def prepare(self) -> None:
        self._package_of = {path: one.name for path, one in self.all_facts(chains.PACKAGE)}
        self._classes: dict[str, list[Place]] = defaultdict(list)
        for path, name in self.types:
            if "." not in name:
                self._classes[inside(self._package_of.get(path, ""), name)].append(
                    Place(path, name)
                )
        self._signatures: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for path, one in self.all_facts(chains.TAKES):
            self._signatures[path, one.within, one.name].add(one.target)
        self._imports: dict[tuple[str, str], list[Chain]] = defaultdict(list)
        for path, one in self.all_facts(chains.ALIAS):
            self._imports[path, one.name].append(chains.parse_chain(one.target))

    def module(self, path: str, name: str) -> Place | None:
        return Place(_PACKAGE)

    def open_name(self, place: Place, name: str) -> Place | None:
        path, around = place.path, place.symbol
        plain, is_method, _ = name.partition("(")
        while around:
            if (found := self.member(Place(path, around), name)) or name in _OF_EVERY_OBJECT:
                return found
            around = around.rpartition(".")[0]
        if imports := self._imports.get((path, plain)):
            return only(self.follow(path, (*one, name)) for one in imports)
        starred = (self._inside(one, name, path) for one in self.stars(Place(path)))
        if is_method:
            return only(starred)
        package = Place(_PACKAGE, self._package_of.get(path, ""))
        return self._inside(package, name, path) or only(starred) or Place(_PACKAGE, name)

    def in_module(self, place: Place, name: str) -> Place | None:
        full = inside(place.symbol, name)
        return only(self._classes.get(full, ())) or Place(_PACKAGE, full)

    def in_type(self, place: Place, name: str) -> Place | None:
        if "(" in name:
            return self._method(place, name)
        found = (self.own(one, name) for one in self.lineage(place))
        return next((one for one in found if one and self.type_of(one) != "Method"), None)

    def dependency(self, path: str, chain: Chain) -> str | None:
        """A statically imported member's file is its class's, whatever its type."""
        for length in range(2, len(chain) + 1):
            found = self.follow(path, chain[:length])
            if found.path != _PACKAGE:
                return found.path if found.path in self.files and not found.view else None
        return None

    def _inside(self, place: Place, name: str, path: str) -> Place | None:
        if place.path != _PACKAGE:
            return self.member(place, name)
        # Two modules of a build may have the same class; each sees its own.
        twins = self._classes.get(inside(place.symbol, name), [])
        near = (only(one for one in twins if one.path.startswith(up)) for up in folders_up(path))
        return next(filter(None, near), None) if twins else None

    def _method(self, place: Place, name: str) -> Place | None:
        """Overloads in different classes could be told apart only by the arguments' types."""
        plain = name.partition("(")[0]
        nearest: Place | None = None
        overriding: set[str] = set()
        for one in self.lineage(place):
            if one is UNKNOWN and not nearest:
                return UNKNOWN
            keys = [(one.path, one.symbol, step) for step in (name, f"{plain}(*")]
            signatures = {each for key in keys for each in self._signatures.get(key, ())}
            if signatures and not nearest:
                nearest, overriding = Place(one.path, inside(one.symbol, plain)), signatures
            elif any(not _is_generic(each) for each in signatures - overriding):
                return UNKNOWN
        return nearest


def _is_generic(signature: str) -> bool:
    """An override of `read(T)` names another type."""
    return any(len(parameter) == 1 and parameter.isupper() for parameter in signature.split(","))
