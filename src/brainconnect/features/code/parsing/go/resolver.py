"""Finds Go's packages, and the names in them."""

from collections import defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain, parse_chain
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

_MAX_EMBEDDING_DEPTH = 10


class GoResolver(NameResolver):
    """Resolves Go. A package's place has its folder as the path, and its name as the symbol."""

    def index_packages(self) -> None:
        """Index the modules by their `go.mod`, and each package's files by the names in them."""
        self._module_folders: dict[str, list[str]] = defaultdict(list)
        for path, references in self.manifests.items():
            if path.rpartition("/")[2] == "go.mod":
                for reference in references:
                    self._module_folders[reference.name].append(parent_folder(path))

        self._package_by_file = {
            path: CodePlace(parent_folder(path) or "./", reference.name)
            for path, reference in self.iterate_references(chains.PACKAGE)
        }
        self._importable_by_folder: dict[str, CodePlace] = {}
        self._defining_files: dict[tuple[CodePlace, str], list[CodePlace]] = defaultdict(list)
        for path, package in self._package_by_file.items():
            if not path.endswith("_test.go") and package.symbol != "main":
                self._importable_by_folder[package.path] = package
            file = self.files[path]
            names = {symbol.name for symbol in file.symbols}
            for reference in file.references:
                if reference.kind == chains.BIND and not reference.within:
                    names.add(reference.name)
            for name in names:
                self._defining_files[package, name].append(CodePlace(path))

    def find_module(self, path: str, name: str) -> CodePlace | None:
        """Return the package at an import path, in the module whose name is its longest prefix."""
        for prefix in (f"{name}/", *parent_folders(name)):
            folders = self._module_folders.get(prefix[:-1], [])
            # Of several modules with one name, a file means the one that it is in.
            enclosing = [folder for folder in parent_folders(path) if folder in folders]
            if enclosing:
                folders = enclosing[:1]
            if len(folders) == 1:
                package_folder = as_folder(join_path(folders[0], name[len(prefix) :]))
                return self._importable_by_folder.get(package_folder or "./")
        return None

    def find_imported_path(self, path: str, chain: Chain) -> str | None:
        """Return the imported package's folder. Go imports packages, and not files."""
        folder = self.follow_chain(path, chain[:1]).path
        return folder if folder in self._importable_by_folder else None

    def find_unbound_name(self, place: CodePlace, name: str) -> CodePlace | None:
        """Look in the file, its package, the names of its imports, and then its dot imports.

        The file's own definition comes first, since other files may be for other platforms.
        """
        file = CodePlace(place.path)
        dot_imports = self.list_wildcard_modules(file)
        package = self._package_by_file.get(file.path, file)
        if member := self.find_own_member(file, name) or self.find_member(package, name):
            return member
        imports = [
            self.follow_chain(file.path, parse_chain(reference.target))
            for reference in self.get_references(file, chains.IMPORT)
        ]
        if imported := pick_unique(module for module in imports if module.symbol == name):
            return imported
        if not name[:1].isupper():
            return None
        return pick_unique(self.find_member(module, name) for module in dot_imports)

    def find_in_module(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a name that exactly one of a package's files defines."""
        files = self._defining_files.get((place, name), ())
        return pick_unique(self.find_own_member(file, name) for file in files)

    def find_in_type(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return the member that is embedded least deeply, if there is only one at that depth."""
        level = [CodePlace(place.path, place.symbol)]
        for _ in range(_MAX_EMBEDDING_DEPTH):
            if member := pick_unique(self.find_own_member(owner, name) for owner in level):
                return member
            if UNKNOWN in level:
                return UNKNOWN
            level = list(dict.fromkeys(base for owner in level for base in self.list_bases(owner)))
        return None

    def find_call_result(self, place: CodePlace, step: str) -> CodePlace | None:
        """Return what a call gives. Calling a type converts a value to it."""
        if self.get_type(place) in ("Type", "Interface"):
            return place._replace(view=chains.INSTANCE)
        return super().find_call_result(place, step)
