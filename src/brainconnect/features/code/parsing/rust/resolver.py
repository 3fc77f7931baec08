"""Finds Rust's crates and modules, and the items in them."""

from collections import defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain, qualify_name
from brainconnect.features.code.parsing.records import Reference
from brainconnect.features.code.parsing.resolver import (
    UNKNOWN,
    CodePlace,
    NameResolver,
    as_folder,
    join_path,
    parent_folder,
    parent_folders,
    pick_unique,
)

# The submodules of these files are beside them. Those of `db.rs` are in the folder `db/`.
_FILES_WITHOUT_OWN_FOLDER = ("mod.rs", "lib.rs", "main.rs")
_MAX_MODULE_DEPTH = 100


class RustResolver(NameResolver):
    """Resolves Rust. The tree of modules comes from the `mod` lines, as for the compiler."""

    def index_packages(self) -> None:
        """Index the crates by their `Cargo.toml`, and link each module to its parent."""
        self._library_by_folder: dict[str, CodePlace] = {}
        self._libraries_by_name: dict[str, list[CodePlace]] = defaultdict(list)
        for path, references in self.manifests.items():
            if not path.endswith("Cargo.toml"):
                continue
            for reference in references:
                root = join_path(parent_folder(path), reference.target)
                if reference.kind == chains.PACKAGE and root in self.files:
                    self._library_by_folder[parent_folder(path)] = CodePlace(root)
                    self._libraries_by_name[_to_crate_name(reference.name)].append(CodePlace(root))

        self._submodules: dict[tuple[CodePlace, str], list[CodePlace]] = defaultdict(list)
        self._parent_by_file: dict[str, CodePlace] = {}
        for path, reference in self.iterate_references(chains.ALIAS):
            parent = CodePlace(path, reference.within)
            for candidate in _list_module_paths(path, reference):
                if candidate in self.files:
                    self._submodules[parent, reference.name].append(CodePlace(candidate))
                    self._parent_by_file.setdefault(candidate, parent)
                    break

    def find_unbound_name(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return an item of the module, or else a crate."""
        member = self.find_member(place, name)
        # `use log::log` binds the name of the crate that it comes from, so that seems unknown.
        if name.endswith(":") and member in (None, UNKNOWN):
            return self._find_crate(place.path, name.removesuffix(":")) or member
        return member

    def find_in_module(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return an item of a module, or the module that `self`, `super` or `crate` means there."""
        if name == "self:":
            return place
        if name == "super:":
            if place.symbol:
                return CodePlace(place.path, place.symbol.rpartition(".")[0])
            return self._parent_by_file.get(place.path)
        if name == "crate:":
            # The loop is bounded, since `mod` lines can form a circle.
            for _ in range(_MAX_MODULE_DEPTH):
                place = self._parent_by_file.get(place.path, place)
            return CodePlace(place.path)
        return super().find_in_module(place, name)

    def find_definition(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return an item or a submodule. A name that is marked as a type is never a function."""
        plain_name = name.removesuffix(":")
        submodule = pick_unique(self._submodules.get((place, plain_name), ()))
        item_type = self.symbol_types.get((place.path, qualify_name(place.symbol, plain_name)))
        if name.endswith(":") and (submodule or item_type == "Function"):
            return submodule
        return super().find_definition(place, plain_name) or submodule

    def find_in_type(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a type's own member, or else that of one of its traits.

        A call that two traits could answer would not compile, so an unknown trait hides nothing.
        """
        own_type, *traits = self.list_ancestry(CodePlace(place.path, place.symbol))
        if member := self.find_own_member(own_type, name):
            return member
        return pick_unique(self.find_own_member(trait, name) for trait in traits)

    def find_imported_path(self, path: str, chain: Chain) -> str | None:
        """Return an imported item's file, or else its module's, since a macro may define it."""
        for steps in (chain, chain[:-1]):
            if steps:
                place = self.follow_chain(path, steps)
                if place.path in self.files:
                    return place.path
        return None

    def _find_crate(self, path: str, name: str) -> CodePlace | None:
        """Return a path dependency of the file's own crate, or else the only crate of that name."""
        for folder in parent_folders(path):
            if f"{folder}Cargo.toml" in self.manifests:
                for reference in self.manifests[f"{folder}Cargo.toml"]:
                    if reference.kind == chains.ALIAS and _to_crate_name(reference.name) == name:
                        dependency_folder = as_folder(join_path(folder, reference.target))
                        return self._library_by_folder.get(dependency_folder)
                break
        return pick_unique(self._libraries_by_name.get(name, ()))


def _to_crate_name(package_name: str) -> str:
    return package_name.replace("-", "_")


def _list_module_paths(path: str, declaration: Reference) -> list[str]:
    """Return the files that a `mod name;` in the file at `path` may mean, the likeliest first.

    Any file may be a crate's root, so the folder that it is in is always tried too.
    """
    folder = parent_folder(path)
    bases = [folder]
    if path[len(folder) :] not in _FILES_WITHOUT_OWN_FOLDER:
        bases.insert(0, f"{path.removesuffix('.rs')}/")
    # Each inline module around the declaration adds a folder.
    inline_folders = as_folder(declaration.within.replace(".", "/"))

    if explicit_path := declaration.target:
        # Outside an inline module, `#[path]` always starts beside the file.
        if not inline_folders:
            bases = [folder]
        return [join_path(base + inline_folders, explicit_path) for base in bases]
    name = declaration.name.removeprefix("r#")
    return [f"{base}{inline_folders}{name}{end}" for base in bases for end in (".rs", "/mod.rs")]
