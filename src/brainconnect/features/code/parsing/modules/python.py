"""Python's modules. Nothing says what is on `sys.path`, so the layout does."""

import sys
from collections import Counter, defaultdict

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import Chain
from brainconnect.features.code.parsing.names import Names, Place, folder_of, folders_up, only

_INIT = "__init__.py"
# A package in one of these is a sample, and may well be named after a real library.
_SAMPLES = {"test", "tests", "testdata", "fixtures", "examples", "docs", "stubs"}


class Python(Names):
    def prepare(self) -> None:
        self._folders = {folder for path in self.files for folder in folders_up(path)}
        imported = {
            one.target[1:].replace("|", ".").replace(".", "/")
            for _, one in self.all_facts(chains.IMPORT)
            if one.target[1:2] != "."
        }
        self._own_name = self._name_of_root(imported)
        self._packages = {folder_of(path) for path in self.files if _is_init(path)} - {""}
        regular = sorted(self._packages)
        # A folder with no __init__.py is a package too, if it is imported as one.
        self._packages |= {
            root + folder
            for name in imported
            for root in ("", "src/")
            if self._file(root + name) or self._file(root + folder_of(name)[:-1])
            for folder in folders_up(name)
            if folder
        }
        self._roots: dict[str, list[str]] = defaultdict(list)
        for package in regular:
            root = folder_of(package)
            if root == self._root_of(package + _INIT) and not _SAMPLES & set(root.split("/")):
                self._roots[package[len(root) : -1]].append(root)

    def module(self, path: str, name: str) -> Place | None:
        relative = name.lstrip(".")
        steps = relative.replace(".", "/")
        if level := len(name) - len(relative):
            above = list(folders_up(path))
            return self._at(above[level - 1] + steps) if level <= len(above) else None
        return self.once(("root", folder_of(path), name), None, self._absolute, path, steps)

    def dependency(self, path: str, chain: Chain) -> str | None:
        """As grimp has it: the named submodule if there is one, and else the module."""
        name = chain[0][1:]
        inner = name + "." * (name[-1:] != ".") + chain[-1]
        for module in [inner] * (len(chain) > 1) + [name]:
            if (found := self.module(path, module)) and found.path in self.files:
                return found.path
        return None

    def in_module(self, place: Place, name: str) -> Place | None:
        return self.own(place, name) or self._submodule(place, name) or self.starred(place, name)

    def bound(self, place: Place, name: str) -> Place | None:
        # `from . import name` in a package's own __init__.py would lead back to itself.
        if not place.symbol and (target := self.targets.get((place.path, "", name))):
            start, *steps = chains.parse_chain(target)
            if steps == [name] and self.follow(place.path, (start,)) == place:
                return self._submodule(place, name)
        return super().bound(place, name)

    def open_name(self, place: Place, name: str) -> Place | None:
        return self.starred(place, name)

    def is_starred(self, place: Place, name: str) -> bool:
        listed = self.facts(place, chains.PUBLIC)
        return (
            any(f"|{name}|" in f"|{one.target}|" for one in listed) if listed else name[:1] != "_"
        )

    def result(self, place: Place, step: str) -> Place | None:
        """`__new__` may return an object of any class."""
        ancestors = self.lineage(place) if self.type_of(place) == "Class" else []
        is_free = any(self.own(one, "__new__") for one in ancestors)
        return None if is_free else super().result(place, step)

    def _absolute(self, path: str, steps: str) -> Place | None:
        top, _, rest = steps.partition("/")
        if self._own_name:
            return self._at(rest) if top == self._own_name else None
        own = self._root_of(path)
        if top in sys.stdlib_module_names:
            is_top = own in ("", "src/") and own + _INIT not in self.files
            return self._file(own + steps) if is_top else None
        near = [root + inner for root in (own, *folders_up(own)) for inner in ("", "src/")]
        found = [place for root in near if (place := self._at(root + steps))]
        files = (place for place in found if place.path in self.files)
        far = (self._at(root + steps) for root in self._roots.get(top, ()))
        return next(files, None) or only(far) or next(iter(found), None)

    def _root_of(self, path: str) -> str:
        packages = [folder for folder in folders_up(path) if folder in self._packages]
        return folder_of(packages[-1] if packages else path)

    def _name_of_root(self, imported: set[str]) -> str | None:
        """If the folder that was learned is a package itself, its modules say what it is called."""
        if _INIT not in self.files:
            return None
        votes = Counter(
            top
            for top, _, rest in sorted(name.partition("/") for name in imported)
            if top not in sys.stdlib_module_names
            and any(self._file(one) for one in (rest, folder_of(rest)[:-1]) if one)
        )
        direct = sum(
            bool(self._file(name.partition("/")[0]))
            for name in imported
            if name.partition("/")[0] not in (*sys.stdlib_module_names, *votes)
        )
        return next((top for top, count in votes.most_common(1) if count > direct), None)

    def _submodule(self, place: Place, name: str) -> Place | None:
        if place.symbol or not (_is_init(place.path) or place.path[-1:] == "/"):
            return None
        return self._at(place.path.removesuffix(_INIT).removeprefix("./") + name)

    def _file(self, stem: str) -> Place | None:
        package = f"{stem.rstrip('/')}/{_INIT}".lstrip("/")
        return next((Place(one) for one in (package, f"{stem}.py") if one in self.files), None)

    def _at(self, stem: str) -> Place | None:
        folder = f"{stem.rstrip('/')}/".lstrip("/")
        return self._file(stem) or (Place(folder or "./") if folder in self._folders else None)


def _is_init(path: str) -> bool:
    return path.rpartition("/")[2] == _INIT
