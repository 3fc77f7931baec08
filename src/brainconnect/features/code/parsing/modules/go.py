"""Go's packages. A package's place has its folder and its name."""

from collections import defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain
from brainconnect.features.code.parsing.names import (
    UNKNOWN,
    Names,
    Place,
    as_folder,
    folder_of,
    folders_up,
    joined,
    only,
)

_DEEPEST_EMBEDDING = 10


class Go(Names):
    def prepare(self) -> None:
        self._modules: dict[str, list[str]] = defaultdict(list)
        for path, references in self.manifests.items():
            if path.rpartition("/")[2] == "go.mod":
                for one in references:
                    self._modules[one.name].append(folder_of(path))
        self._package_of = {
            path: Place(folder_of(path) or "./", one.name)
            for path, one in self.all_facts(chains.PACKAGE)
        }
        self._importable: dict[str, Place] = {}
        self._defining: dict[tuple[Place, str], list[Place]] = defaultdict(list)
        for path, package in self._package_of.items():
            if not path.endswith("_test.go") and package.symbol != "main":
                self._importable[package.path] = package
            file = self.files[path]
            names = {one.name for one in file.symbols}
            names |= {one.name for one in file.references if one[:2] == (chains.BIND, "")}
            for name in names:
                self._defining[package, name].append(Place(path))

    def module(self, path: str, name: str) -> Place | None:
        for prefix in (f"{name}/", *folders_up(name)):
            found = self._modules.get(prefix[:-1], [])
            found = [one for one in folders_up(path) if one in found][:1] or found
            if len(found) == 1:
                folder = as_folder(joined(found[0], name[len(prefix) :]))
                return self._importable.get(folder or "./")
        return None

    def dependency(self, path: str, chain: Chain) -> str | None:
        found = self.follow(path, chain[:1]).path
        return found if found in self._importable else None

    def open_name(self, place: Place, name: str) -> Place | None:
        """The file's own definition comes first: other files may be for other platforms."""
        file = Place(place.path)
        imported = (
            self.follow(file.path, chains.parse_chain(one.target))
            for one in self.facts(file, chains.IMPORT)
        )
        starred = (self.member(one, name) for one in self.stars(file) if name[:1].isupper())
        return (
            self.own(file, name)
            or self.member(self._package_of.get(file.path, file), name)
            or only(one for one in imported if one.symbol == name)
            or only(starred)
        )

    def in_module(self, place: Place, name: str) -> Place | None:
        return only(self.own(file, name) for file in self._defining.get((place, name), ()))

    def in_type(self, place: Place, name: str) -> Place | None:
        """The member that is embedded least deeply, if there is one such."""
        level = {Place(place.path, place.symbol): None}
        for _ in range(_DEEPEST_EMBEDDING):
            if found := only(self.own(one, name) for one in level):
                return found
            if UNKNOWN in level:
                return UNKNOWN
            level = dict.fromkeys(base for one in level for base in self.bases(one))
        return None

    def result(self, place: Place, step: str) -> Place | None:
        """Calling a type converts a value to it."""
        is_type = self.type_of(place) in ("Type", "Interface")
        return place._replace(view=chains.INSTANCE) if is_type else super().result(place, step)
