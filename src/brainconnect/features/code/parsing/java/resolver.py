"""Finds Java's packages and classes, and chooses among overloaded methods."""

from collections import defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain, parse_chain, qualify_name
from brainconnect.features.code.parsing.resolver import (
    UNKNOWN,
    CodePlace,
    NameResolver,
    parent_folders,
    pick_unique,
)

# A package is not tied to one folder. Its place has this path, and its dotted name as the symbol.
_PACKAGE_PATH = "/"
_METHODS_OF_OBJECT = {"toString(0", "hashCode(0", "equals(1", "clone(0", "getClass(0"}


class JavaResolver(NameResolver):
    """Resolves Java. A dotted name that is no known class is taken for a package."""

    def index_packages(self) -> None:
        """Index the top-level classes, the methods' signatures and each file's imports."""
        self._package_by_file = {
            path: reference.name for path, reference in self.iterate_references(chains.PACKAGE)
        }
        self._classes_by_full_name: dict[str, list[CodePlace]] = defaultdict(list)
        for path, name in self.symbol_types:
            if "." not in name:
                full_name = qualify_name(self._package_by_file.get(path, ""), name)
                self._classes_by_full_name[full_name].append(CodePlace(path, name))
        # By the path, the class, and the method's step.
        self._signatures: dict[tuple[str, str, str], set[str]] = defaultdict(set)
        for path, reference in self.iterate_references(chains.SIGNATURE):
            self._signatures[path, reference.within, reference.name].add(reference.target)
        # The packages or classes that a file imports a name from, by the path and the name.
        self._import_sources: dict[tuple[str, str], list[Chain]] = defaultdict(list)
        for path, reference in self.iterate_references(chains.ALIAS):
            self._import_sources[path, reference.name].append(parse_chain(reference.target))

    def find_module(self, path: str, name: str) -> CodePlace | None:
        """Return the root package, at which every import starts."""
        return CodePlace(_PACKAGE_PATH)

    def find_unbound_name(self, place: CodePlace, name: str) -> CodePlace | None:
        """Look in the enclosing classes, the single imports, the package, and the wildcards."""
        path = place.path
        enclosing = place.symbol
        while enclosing:
            member = self.find_member(CodePlace(path, enclosing), name)
            # Every class has the methods of `Object`, so those are never an outer class's.
            if member or name in _METHODS_OF_OBJECT:
                return member
            enclosing = enclosing.rpartition(".")[0]

        plain_name = name.partition("(")[0]
        if sources := self._import_sources.get((path, plain_name)):
            return pick_unique(self.follow_chain(path, (*source, name)) for source in sources)

        wildcards = self.list_wildcard_modules(CodePlace(path))
        from_wildcards = (self._find_as_seen_from(path, source, name) for source in wildcards)
        if "(" in name:
            return pick_unique(from_wildcards)
        own_package = CodePlace(_PACKAGE_PATH, self._package_by_file.get(path, ""))
        return (
            self._find_as_seen_from(path, own_package, name)
            or pick_unique(from_wildcards)
            or CodePlace(_PACKAGE_PATH, name)
        )

    def find_in_module(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a package's class, or else its subpackage of that name."""
        full_name = qualify_name(place.symbol, name)
        known_class = pick_unique(self._classes_by_full_name.get(full_name, ()))
        return known_class or CodePlace(_PACKAGE_PATH, full_name)

    def find_in_type(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a method, or else a field or an inner class, which may share a method's name."""
        if "(" in name:
            return self._find_method(place, name)
        for ancestor in self.list_ancestry(place):
            member = self.find_own_member(ancestor, name)
            if member and self.get_type(member) != "Method":
                return member
        return None

    def find_imported_path(self, path: str, chain: Chain) -> str | None:
        """Return the file of the first class in a chain.

        So a static import of a field depends on the field's class, and not on its type.
        """
        for length in range(2, len(chain) + 1):
            place = self.follow_chain(path, chain[:length])
            if place.path != _PACKAGE_PATH:
                return place.path if place.path in self.files and not place.view else None
        return None

    def _find_as_seen_from(self, path: str, owner: CodePlace, name: str) -> CodePlace | None:
        """Return a member of a class or a package, as the file at `path` sees it."""
        if owner.path != _PACKAGE_PATH:
            return self.find_member(owner, name)
        # Two modules of a build may have the same class. Each sees the one that is nearest to it.
        namesakes = self._classes_by_full_name.get(qualify_name(owner.symbol, name))
        if not namesakes:
            return None
        for folder in parent_folders(path):
            if nearest := pick_unique(
                place for place in namesakes if place.path.startswith(folder)
            ):
                return nearest
        return None

    def _find_method(self, place: CodePlace, step: str) -> CodePlace | None:
        """Return the nearest method that takes this many arguments.

        It is unknown if an ancestor has another overload, which only the arguments' types could
        tell apart from it.
        """
        name = step.partition("(")[0]
        nearest: CodePlace | None = None
        nearest_signatures: set[str] = set()
        for ancestor in self.list_ancestry(place):
            if ancestor is UNKNOWN and not nearest:
                return UNKNOWN
            signatures: set[str] = set()
            for declared in (step, f"{name}(*"):
                signatures.update(
                    self._signatures.get((ancestor.path, ancestor.symbol, declared), ())
                )
            if signatures and not nearest:
                nearest = CodePlace(ancestor.path, qualify_name(ancestor.symbol, name))
                nearest_signatures = signatures
            elif not all(map(_is_generic, signatures - nearest_signatures)):
                return UNKNOWN
        return nearest


def _is_generic(signature: str) -> bool:
    """Return whether a signature has a type such as `T`, which an override replaces."""
    return any(len(parameter) == 1 and parameter.isupper() for parameter in signature.split(","))
