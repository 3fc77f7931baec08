"""JavaScript's and TypeScript's modules."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import WHOLE
from brainconnect.features.code.parsing.names import (
    Names,
    Place,
    as_folder,
    folder_of,
    folders_up,
    joined,
)
from brainconnect.features.code.parsing.records import Reference

_TYPED = (".ts", ".tsx", ".d.ts", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_SOURCES = {
    ".js": _TYPED[:3],
    ".jsx": (".tsx",),
    ".mjs": (".mts", ".d.mts"),
    ".cjs": (".cts", ".d.cts"),
}
_BUILT = re.compile(
    r"(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types|src)/)?(.*?)(?:\.d)?(?:\.\w+)?"
)
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]*)(.*)", re.DOTALL)
_MOST_EXTENDED = 20


class JavaScript(Names):
    def prepare(self) -> None:
        self._packages: dict[str, list[str]] = defaultdict(list)
        self._configs: dict[str, list[str]] = defaultdict(list)
        # tsconfig.app.json counts after tsconfig.json, and only beside it.
        for path in sorted(self.manifests, key=len):
            if path == f"{folder_of(path)}package.json":
                for one in self._said(path, chains.PACKAGE):
                    self._packages[one.name].append(folder_of(path))
            elif path.endswith(".json" if folder_of(path) in self._configs else "sconfig.json"):
                self._configs[folder_of(path)].append(path)

    def module(self, path: str, name: str) -> Place | None:
        suffixes = _PLAIN + _TYPED if path.endswith(_PLAIN) else _TYPED + _PLAIN
        for stem in self._stems(path, name):
            base, dot, suffix = stem.rpartition(".")
            sources = [base + one for one in _SOURCES.get(dot + suffix, ())]
            named = [stem, *sources] if path.endswith(_PLAIN) else [*sources, stem]
            named = [] if name[-1:] in "./" else named + [stem + one for one in suffixes]
            for file in named + [f"{as_folder(stem)}index{one}" for one in suffixes]:
                if file in self.files:
                    return Place(file)
        return None

    def in_module(self, place: Place, name: str) -> Place | None:
        if found := super().in_module(place, name):
            return found
        if name == WHOLE:
            return place
        whole = self.bound(place, WHOLE)
        return self.member(whole, name) if whole else None

    def defined(self, place: Place, name: str) -> Place | None:
        return super().defined(place, name) if place.symbol else self.bound(place, name)

    def is_starred(self, place: Place, name: str) -> bool:
        return name not in ("default", WHOLE)

    def _stems(self, path: str, name: str) -> Iterator[str]:
        if name.partition("/")[0] in (".", ".."):
            yield (stem := joined(folder_of(path), name))
            yield from self._entries(as_folder(stem), ".")
            return
        above = list(folders_up(path))
        for config in next((self._configs[one] for one in above if one in self._configs), ()):
            yield from self._configured(config, name)
        if name[:1] == "#":
            owners = [one for one in above if f"{one}package.json" in self.manifests]
            yield from self._entries(owners[0], name) if owners else ()
        elif match := _PACKAGE.fullmatch(name):
            found = self._packages.get(match[1], [])
            found = [one for one in above if one in found][:1] or found
            if len(found) == 1:
                yield from self._entries(found[0], f".{match[2]}")
                yield from (joined(found[0], start + match[2]) for start in (".", "src"))

    def _entries(self, folder: str, name: str) -> Iterator[str]:
        """A package names its built files, and its sources are what was read."""
        for target in _aliased(self._said(f"{folder}package.json", chains.ALIAS), name):
            yield joined(folder, target)
            if built := _BUILT.fullmatch(target):
                yield joined(folder, f"src/{built[1]}")

    def _configured(self, config: str, name: str) -> Iterator[str]:
        line = [config]
        for path in line:
            for one in reversed(self._said(path, chains.EXTENDS)):
                parent = joined(folder_of(path), one.target).removesuffix(".json") + ".json"
                line += [parent] * (parent not in line and len(line) < _MOST_EXTENDED)
        bases = [
            as_folder(joined(folder_of(path), one.target))
            for path in line
            for one in self._said(path, chains.PACKAGE)
        ]
        for path in [path for path in line if self._said(path, chains.ALIAS)][:1]:
            for target in _aliased(self._said(path, chains.ALIAS), name):
                yield joined(bases[0] if bases else folder_of(path), target)
        yield from (joined(base, name) for base in bases[:1])

    def _said(self, manifest: str, kind: str) -> list[Reference]:
        return [one for one in self.manifests.get(manifest, ()) if one.kind == kind]


def _aliased(aliases: Iterable[Reference], name: str) -> list[str]:
    """The targets of the exact alias, or else of the pattern with the longest start."""
    found: dict[int, list[str]] = defaultdict(list)
    for one in aliases:
        start, star, end = one.name.partition("*")
        if one.name == name:
            found[len(name) + 1].append(one.target)
        elif star and name.startswith(start) and name[len(start) :].endswith(end):
            found[len(start)].append(
                one.target.replace("*", name[len(start) :].removesuffix(end), 1)
            )
    return found[max(found)] if found else []
