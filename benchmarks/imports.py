"""How far Python's import edges agree with grimp's: python -m benchmarks.imports FOLDER..."""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import grimp

from benchmarks.suite import print_table
from brainconnect import Brain
from brainconnect.features.code.graph import parsed_code

Import = tuple[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", type=Path, help="Such as src/brainconnect.")
    packages = [one.resolve() for one in parser.parse_args().packages]
    if wrong := [one for one in packages if not (one / "__init__.py").is_file()]:
        parser.error(f"{wrong[0]} has no __init__.py; name a package's folder.")
    print_table([_compared(package) for package in packages])


def _compared(package: Path) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        # A copy, so that both read the same files whatever the repository ignores.
        shutil.copytree(package, scratch / "code" / package.name)
        started = time.process_time()
        lines, learned = _learned(scratch)
        seconds = time.process_time() - started
    modules, theirs = _by_grimp(package)
    # grimp passes over the folders that have no __init__.py.
    ours = {pair for pair in learned if modules.issuperset(pair)}
    for label, differences in (("ours", ours - theirs), ("grimp's", theirs - ours)):
        for importer, imported in sorted(differences):
            print(f"Only {label}: {importer} -> {imported}")
    return {
        "package": package.name,
        "lines": lines,
        "CPU seconds": seconds,
        "grimp's edges": len(theirs),
        "ours": len(ours),
        "precision": len(ours & theirs) / len(ours) if ours else 1.0,
        "recall": len(ours & theirs) / len(theirs) if theirs else 1.0,
        "ours in files that grimp skips": len(learned - ours),
    }


def _learned(scratch: Path) -> tuple[int, set[Import]]:
    with Brain(scratch / "home", db=scratch / "ledger.db", scope="global") as brain:
        learned = brain.learn(scratch / "code")
        with brain.ledger.store.read() as tx:
            files = list(parsed_code.read_files(tx, parsed_code.MapKey(learned.scope, "")))
    return learned.totals.lines, {
        (_module(edge.source), _module(edge.target))
        for file in files
        for edge in file.edges
        if edge.relation == "DEPENDS_ON" and file.path.endswith(".py")
    }


def _by_grimp(package: Path) -> tuple[set[str], set[Import]]:
    sys.path.insert(0, str(package.parent))
    graph = grimp.build_graph(package.name, cache_dir=None)
    return set(graph.modules), {
        (importer, imported)
        for importer in graph.modules
        for imported in graph.find_modules_directly_imported_by(importer)
        if imported != importer
    }


def _module(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


if __name__ == "__main__":
    main()
