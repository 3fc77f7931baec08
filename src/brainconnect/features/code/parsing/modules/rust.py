"""Rust's crates and modules."""

from collections import defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain, inside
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
from brainconnect.features.code.parsing.records import Reference

_OWN_THEIR_FOLDER = ("mod.rs", "lib.rs", "main.rs")
_DEEPEST_MODULE = 100


class Rust(Names):
    def prepare(self) -> None:
        self._libraries: dict[str, Place] = {}
        self._crates: dict[str, list[Place]] = defaultdict(list)
        for path, references in self.manifests.items():
            for one in references if path.endswith("Cargo.toml") else ():
                root = joined(folder_of(path), one.target)
                if one.kind == chains.PACKAGE and root in self.files:
                    self._libraries[folder_of(path)] = Place(root)
                    self._crates[one.name.replace("-", "_")].append(Place(root))
        self._children: dict[tuple[Place, str], list[Place]] = defaultdict(list)
        self._parents: dict[str, Place] = {}
        for path, one in self.all_facts(chains.ALIAS):
            if child := next((file for file in _files(path, one) if file in self.files), None):
                self._children[Place(path, one.within), one.name].append(Place(child))
                self._parents.setdefault(child, Place(path, one.within))

    def open_name(self, place: Place, name: str) -> Place | None:
        found = self.member(place, name)
        # `use log::log` binds the name of the crate that it comes from.
        if name[-1:] == ":" and found in (None, UNKNOWN):
            return self._crate(place.path, name[:-1]) or found
        return found

    def in_module(self, place: Place, name: str) -> Place | None:
        if name == "self:":
            return place
        if name == "super:":
            outer = Place(place.path, place.symbol.rpartition(".")[0])
            return outer if place.symbol else self._parents.get(place.path)
        if name == "crate:":
            for _ in range(_DEEPEST_MODULE):
                place = self._parents.get(place.path, place)
            return Place(place.path)
        return super().in_module(place, name)

    def defined(self, place: Place, name: str) -> Place | None:
        plain = name.removesuffix(":")
        child = only(self._children.get((place, plain), ()))
        kind = self.types.get((place.path, inside(place.symbol, plain)))
        if name != plain and (child or kind == "Function"):
            return child
        return super().defined(place, plain) or child

    def in_type(self, place: Place, name: str) -> Place | None:
        """Two traits with a method of one name would not compile, so unknown ones hide nothing."""
        own, *traits = self.lineage(Place(place.path, place.symbol))
        return self.own(own, name) or only(self.own(one, name) for one in traits)

    def dependency(self, path: str, chain: Chain) -> str | None:
        """The last name may be one that a macro defines."""
        for length in (len(chain), len(chain) - 1):
            if length and (found := self.follow(path, chain[:length])).path in self.files:
                return found.path
        return None

    def _crate(self, path: str, name: str) -> Place | None:
        folder = next((one for one in folders_up(path) if f"{one}Cargo.toml" in self.manifests), "")
        for one in self.manifests.get(f"{folder}Cargo.toml", ()):
            if one.kind == chains.ALIAS and one.name.replace("-", "_") == name:
                return self._libraries.get(as_folder(joined(folder, one.target)))
        return only(self._crates.get(name, ()))


def _files(path: str, declared: Reference) -> list[str]:
    """Where `mod name;` may be. Any file may be a crate's root, which owns its folder."""
    folder, inline = folder_of(path), as_folder(declared.within.replace(".", "/"))
    own = [] if path[len(folder) :] in _OWN_THEIR_FOLDER else [f"{path.removesuffix('.rs')}/"]
    if declared.target:
        return [joined(one + inline, declared.target) for one in [*own * bool(inline), folder]]
    name = declared.name.removeprefix("r#")
    return [f"{one}{inline}{name}{end}" for one in [*own, folder] for end in (".rs", "/mod.rs")]
