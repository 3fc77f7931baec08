"""Finds JavaScript's and TypeScript's modules, by path, `tsconfig.json` and `package.json`.

Here a stem is a path that an import may mean, before any suffix or `/index` is added to it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.chains import MODULE_EXPORTS
from brainconnect.features.code.parsing.records import Reference
from brainconnect.features.code.parsing.resolver import (
    CodePlace,
    NameResolver,
    as_folder,
    join_path,
    parent_folder,
    parent_folders,
)

_TYPESCRIPT_SUFFIXES = (".ts", ".tsx", ".d.ts", ".mts", ".cts")
_JAVASCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs")
# TypeScript imports `./db.js` to mean the file that is compiled to that.
_SOURCE_SUFFIXES = {
    ".js": (".ts", ".tsx", ".d.ts"),
    ".jsx": (".tsx",),
    ".mjs": (".mts", ".d.mts"),
    ".cjs": (".cts", ".d.cts"),
}
# A file in a build's output, such as `dist/esm/db.js`. The group is its stem under `src/`.
_BUILT_FILE = re.compile(
    r"(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|types|src)/)?(.*?)(?:\.d)?(?:\.\w+)?"
)
_PACKAGE_AND_SUBPATH = re.compile(r"((?:@[^/]+/)?[^/]*)(.*)", re.DOTALL)
_MAX_EXTENDED_CONFIGS = 20


class JavaScriptResolver(NameResolver):
    """Resolves JavaScript and TypeScript. A module is a file, and its members are its exports."""

    def index_packages(self) -> None:
        """Index the packages by name, and the compiler's configuration files by folder."""
        self._package_folders: dict[str, list[str]] = defaultdict(list)
        self._configs_by_folder: dict[str, list[str]] = defaultdict(list)
        # The shortest first: `tsconfig.app.json` counts only beside `tsconfig.json`, and after it.
        for path in sorted(self.manifests, key=len):
            folder = parent_folder(path)
            is_main_config = path.endswith("sconfig.json")
            is_extra_config = path.endswith(".json") and folder in self._configs_by_folder
            if path == f"{folder}package.json":
                for reference in self._get_settings(path, chains.PACKAGE):
                    self._package_folders[reference.name].append(folder)
            elif is_main_config or is_extra_config:
                self._configs_by_folder[folder].append(path)

    def find_module(self, path: str, name: str) -> CodePlace | None:
        """Return the first file that exists, of those that an import may mean."""
        from_javascript = path.endswith(_JAVASCRIPT_SUFFIXES)
        names_folder = not name or name.endswith((".", "/"))
        for stem in self._list_stems(path, name):
            for candidate in _list_files(stem, from_javascript, names_folder):
                if candidate in self.files:
                    return CodePlace(candidate)
        return None

    def find_in_module(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return an export, or else a member of what was assigned to `module.exports`."""
        if export := super().find_in_module(place, name):
            return export
        if name == MODULE_EXPORTS:
            return place
        module_exports = self.find_binding(place, MODULE_EXPORTS)
        return self.find_member(module_exports, name) if module_exports else None

    def find_definition(self, place: CodePlace, name: str) -> CodePlace | None:
        """Return a member. A file's symbol is not one, unless an export binds it."""
        if place.symbol:
            return super().find_definition(place, name)
        return self.find_binding(place, name)

    def is_taken_by_wildcard(self, module: CodePlace, name: str) -> bool:
        """Return whether `export *` passes a name on, which it does for all but the default."""
        return name not in ("default", MODULE_EXPORTS)

    def _list_stems(self, path: str, name: str) -> Iterator[str]:
        """Yield the stems that an import in the file at `path` may mean, the likeliest first."""
        if name.partition("/")[0] in (".", ".."):
            stem = join_path(parent_folder(path), name)
            yield stem
            yield from self._list_package_stems(as_folder(stem), ".")
            return

        folders_above = list(parent_folders(path))
        for folder in folders_above:
            if folder in self._configs_by_folder:
                for config in self._configs_by_folder[folder]:
                    yield from self._list_config_stems(config, name)
                break

        if name.startswith("#"):
            # It is one of the `imports` of the nearest package.
            for folder in folders_above:
                if f"{folder}package.json" in self.manifests:
                    yield from self._list_package_stems(folder, name)
                    break
        elif match := _PACKAGE_AND_SUBPATH.fullmatch(name):
            package_name, subpath = match.groups()
            folders = self._package_folders.get(package_name, [])
            # Of several packages with one name, a file means the one that it is in.
            enclosing = [folder for folder in folders_above if folder in folders]
            if enclosing:
                folders = enclosing[:1]
            if len(folders) == 1:
                yield from self._list_package_stems(folders[0], f".{subpath}")
                yield join_path(folders[0], f".{subpath}")
                yield join_path(folders[0], f"src{subpath}")

    def _list_package_stems(self, folder: str, subpath: str) -> Iterator[str]:
        """Yield what the `package.json` in a folder gives for a subpath."""
        aliases = self._get_settings(f"{folder}package.json", chains.ALIAS)
        for target in _apply_aliases(aliases, subpath):
            yield join_path(folder, target)
            # A package names its built files, but it is the sources that were parsed.
            if built := _BUILT_FILE.fullmatch(target):
                yield join_path(folder, f"src/{built[1]}")

    def _list_config_stems(self, config: str, name: str) -> Iterator[str]:
        """Yield what a configuration's `paths` and `baseUrl` give for an import.

        Each of the two comes from the nearest configuration that sets it.
        """
        configs = self._list_extended_configs(config)
        base_urls = [
            as_folder(join_path(parent_folder(path), reference.target))
            for path in configs
            for reference in self._get_settings(path, chains.PACKAGE)
        ]
        for path in configs:
            if aliases := self._get_settings(path, chains.ALIAS):
                base = base_urls[0] if base_urls else parent_folder(path)
                for target in _apply_aliases(aliases, name):
                    yield join_path(base, target)
                break
        if base_urls:
            yield join_path(base_urls[0], name)

    def _list_extended_configs(self, config: str) -> list[str]:
        """Return a configuration and those that it extends, with those that override first."""
        # The loop also reaches the paths that are appended while it runs.
        configs = [config]
        for path in configs:
            for reference in reversed(self._get_settings(path, chains.EXTENDS)):
                extended = join_path(parent_folder(path), reference.target)
                extended = extended.removesuffix(".json") + ".json"
                if extended not in configs and len(configs) < _MAX_EXTENDED_CONFIGS:
                    configs.append(extended)
        return configs

    def _get_settings(self, manifest: str, kind: str) -> list[Reference]:
        return [setting for setting in self.manifests.get(manifest, ()) if setting.kind == kind]


def _list_files(stem: str, from_javascript: bool, names_folder: bool) -> list[str]:
    """Return the files that a stem may mean. Those in the importer's own language come first."""
    base, dot, written_suffix = stem.rpartition(".")
    sources = [base + suffix for suffix in _SOURCE_SUFFIXES.get(dot + written_suffix, ())]
    if from_javascript:
        suffixes = _JAVASCRIPT_SUFFIXES + _TYPESCRIPT_SUFFIXES
        as_written = [stem, *sources]
    else:
        suffixes = _TYPESCRIPT_SUFFIXES + _JAVASCRIPT_SUFFIXES
        as_written = [*sources, stem]
    index_files = [f"{as_folder(stem)}index{suffix}" for suffix in suffixes]
    if names_folder:
        return index_files
    return as_written + [stem + suffix for suffix in suffixes] + index_files


def _apply_aliases(aliases: Iterable[Reference], name: str) -> list[str]:
    """Return the targets of the alias that is this name, or else of the best pattern with `*`.

    The best pattern is the one with the most characters before its `*`.
    """
    targets_by_length: dict[int, list[str]] = defaultdict(list)
    for alias in aliases:
        prefix, star, suffix = alias.name.partition("*")
        rest = name[len(prefix) :]
        if alias.name == name:
            targets_by_length[len(name) + 1].append(alias.target)
        elif star and name.startswith(prefix) and rest.endswith(suffix):
            target = alias.target.replace("*", rest.removesuffix(suffix), 1)
            targets_by_length[len(prefix)].append(target)
    return targets_by_length[max(targets_by_length)] if targets_by_length else []
