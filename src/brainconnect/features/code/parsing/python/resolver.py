"""Finds Python's modules. Nothing says what is on `sys.path`, so it is inferred from the layout.

Here a stem is a module's path without `.py`, such as `src/shop/db`, and a root is a folder that
would be on `sys.path`.
"""

import sys
from collections import Counter, defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import (
    Chain,
    parse_chain,
)
from brainconnect.features.code.parsing.resolver import (
    CodePlace,
    NameResolver,
    parent_folder,
    parent_folders,
    pick_unique,
)

_INIT = "__init__.py"
# A package in one of these is a sample, and may well be named after a real library.
_SAMPLE_FOLDERS = {"test", "tests", "testdata", "fixtures", "examples", "docs", "stubs"}


class PythonResolver(NameResolver):
    """Resolves Python. A module is a file, or the folder of a package that has no `__init__.py`."""

    def index_packages(self) -> None:
        """Find the folders that are packages, and the roots of the top-level ones."""
        self._folders = {folder for path in self.files for folder in parent_folders(path)}
        imported_stems = set()
        for _, reference in self.iterate_references(chains.IMPORT):
            module = reference.target[1:]
            if not module.startswith("."):
                imported_stems.add(module.replace("|", "/").replace(".", "/"))
        self._root_package_name = self._infer_root_package_name(imported_stems)

        regular_packages = {parent_folder(path) for path in self.files if _is_init(path)} - {""}
        self._packages = regular_packages | self._infer_namespace_packages(imported_stems)
        self._roots_by_package: dict[str, list[str]] = defaultdict(list)
        for package in sorted(regular_packages):
            root = parent_folder(package)
            is_top_level = root == self._find_root(package + _INIT)
            if is_top_level and _SAMPLE_FOLDERS.isdisjoint(root.split("/")):
                self._roots_by_package[package[len(root) : -1]].append(root)

    def find_module(self, path: str, name: str) -> CodePlace | None:
        """Return the module of a relative or an absolute import."""
        stem = name.lstrip(".").replace(".", "/")
        leading_dots = len(name) - len(stem)
        if not leading_dots:
            key = ("root", parent_folder(path), name)
            return self.memoize(key, None, self._find_absolute_module, path, stem)
        folders = list(parent_folders(path))
        if leading_dots > len(folders):
            return None
        return self._find_file_or_folder(folders[leading_dots - 1] + stem)

    def find_imported_path(self, path: str, chain: Chain) -> str | None:
        """Return the file of `a.b` for `from a import b` if there is one, and else that of `a`.

        That is the rule that grimp and import-linter follow.
        """
        module_name = chain[0][1:]
        candidates = [module_name]
        if len(chain) > 1:
            separator = "" if module_name.endswith(".") else "."
            candidates.insert(0, module_name + separator + chain[-1])
        for candidate in candidates:
            module = self.find_module(path, candidate)
            if module and module.path in self.files:
                return module.path
        return None

    def find_in_module(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a module's own name, a package's submodule, or a name from `import *`."""
        return (
            self.find_own_member(place, name)
            or self._find_submodule(place, name)
            or self.find_through_wildcards(place, name)
        )

    def find_binding(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return what a member stands for.

        `from . import name` in a package's `__init__.py` would lead back to itself, so that is
        taken to mean the submodule.
        """
        target = None if place.symbol else self.bound_targets.get((place.path, "", name))
        if target:
            start, *steps = parse_chain(target)
            if steps == [name] and self.follow_chain(place.path, (start,)) == place:
                return self._find_submodule(place, name)
        return super().find_binding(place, name)

    def find_unbound_name(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a name from `import *`, which is the only place left for it to come from."""
        return self.find_through_wildcards(place, name)

    def is_taken_by_wildcard(self, module: CodePlace, name: str) -> bool:
        """Return whether a name is in `__all__`, or if there is none, has no leading underscore."""
        public_lists = self.get_references(module, chains.PUBLIC)
        if not public_lists:
            return not name.startswith("_")
        return any(f"|{name}|" in f"|{names.target}|" for names in public_lists)

    def find_call_result(self, place: CodePlace, step: str) -> CodePlace | None:
        """Return what a call gives. A class that has `__new__` may give an object of any class."""
        if self.get_type(place) == "Class":
            for ancestor in self.list_ancestry(place):
                if self.find_own_member(ancestor, "__new__"):
                    return None
        return super().find_call_result(place, step)

    def _find_absolute_module(self, path: str, stem: str) -> CodePlace | None:
        """Return the module of an absolute import, from the roots nearest to the file first."""
        top_name, _, rest = stem.partition("/")
        if self._root_package_name:
            return self._find_file_or_folder(rest) if top_name == self._root_package_name else None
        own_root = self._find_root(path)
        if top_name in sys.stdlib_module_names:
            # Only a file at the top of the project is taken to hide the standard library's.
            is_top = own_root in ("", "src/") and own_root + _INIT not in self.files
            return self._find_file(own_root + stem) if is_top else None

        nearby_folder = None
        for folder in (own_root, *parent_folders(own_root)):
            for root in (folder, f"{folder}src/"):
                module = self._find_file_or_folder(root + stem)
                if module and module.path in self.files:
                    return module
                nearby_folder = nearby_folder or module
        # A regular package anywhere in the repository outranks a nearby folder of that name.
        other_roots = self._roots_by_package.get(top_name, ())
        elsewhere = pick_unique(self._find_file_or_folder(root + stem) for root in other_roots)
        return elsewhere or nearby_folder

    def _find_root(self, path: str) -> str:
        """Return the folder above a file's outermost package, or else the file's own folder."""
        packages = [folder for folder in parent_folders(path) if folder in self._packages]
        return parent_folder(packages[-1] if packages else path)

    def _infer_namespace_packages(self, imported_stems: set[str]) -> set[str]:
        """Return the folders that are imported as packages, with or without an `__init__.py`."""
        packages: set[str] = set()
        for stem in imported_stems:
            for root in ("", "src/"):
                # The last part of the stem may be a name inside the module.
                if self._find_file(root + stem) or self._find_file(root + _drop_last_part(stem)):
                    packages.update(root + folder for folder in parent_folders(stem) if folder)
        return packages

    def _infer_root_package_name(self, imported_stems: set[str]) -> str | None:
        """Return the name of the folder that was learned, if that is itself a package.

        Paths do not show that name, so the imports vote: `shop/db` is a vote for `shop` if there
        is a `db.py`. The winner must outvote the imports that reach a file with no such prefix.
        """
        if _INIT not in self.files:
            return None
        splits = sorted(stem.partition("/") for stem in imported_stems)
        splits = [split for split in splits if split[0] not in sys.stdlib_module_names]
        votes: Counter[str] = Counter()
        for top_name, _, rest in splits:
            if any(self._find_file(stem) for stem in (rest, _drop_last_part(rest)) if stem):
                votes[top_name] += 1
        if not votes:
            return None
        unprefixed = [name for name, _, _ in splits if name not in votes and self._find_file(name)]
        [(winner, count)] = votes.most_common(1)
        return winner if count > len(unprefixed) else None

    def _find_submodule(self, place: CodePlace, name: str) -> CodePlace | None:
        is_package = not place.symbol and (_is_init(place.path) or place.path.endswith("/"))
        if not is_package:
            return None
        return self._find_file_or_folder(place.path.removesuffix(_INIT).removeprefix("./") + name)

    def _find_file(self, stem: str) -> CodePlace | None:
        """Return `stem/__init__.py`, or else `stem.py`."""
        init_path = f"{stem.rstrip('/')}/{_INIT}".lstrip("/")
        for path in (init_path, f"{stem}.py"):
            if path in self.files:
                return CodePlace(path)
        return None

    def _find_file_or_folder(self, stem: str) -> CodePlace | None:
        if file := self._find_file(stem):
            return file
        folder = f"{stem.rstrip('/')}/".lstrip("/")
        return CodePlace(folder or "./") if folder in self._folders else None


def _is_init(path: str) -> bool:
    return path.rpartition("/")[2] == _INIT


def _drop_last_part(stem: str) -> str:
    return parent_folder(stem).removesuffix("/")
