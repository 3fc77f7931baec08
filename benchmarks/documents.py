"""Whether a recall of imported documents answers early: python -m benchmarks.documents SUITE..."""

import argparse
import re
import shutil
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from benchmarks.suite import PARTS, Suite, print_table
from brainconnect import Brain

# About as much as an agent reads before it acts.
_BUDGET = 1_500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--misses", action="store_true", help="List the unanswered questions.")
    parser.add_argument("--part", choices=PARTS, default="all", help="Which questions to ask.")
    arguments = parser.parse_args()
    rows = []
    for folder in arguments.suites:
        suite = Suite(folder, arguments.part)
        if not suite.has_documents:
            parser.error(f"{suite.folder} has no questions.jsonl that names files and answers")
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(suite, Path(scratch), list_misses=arguments.misses))
    print_table(rows)


def measure(suite: Suite, scratch: Path, *, list_misses: bool = False) -> dict:
    """Import each project's documents into a ledger of its own, and ask its questions."""
    lengths, early, first = [], [], []
    for project, files, questions in list_projects(suite, scratch):
        home = scratch / "homes" / project
        with Brain(home, db=home / "ledger.db", scope="global") as brain:
            brain.import_path(files, promote=True)
            lengths += [len(claim.text) for claim in brain.claims(limit=None)]
            for question in questions:
                texts = [item.text for item in brain.recall(question["question"], limit=8).items]
                early.append(holds("\n".join(texts)[:_BUDGET], question["answer"]))
                first.append(holds("".join(texts[:1]), question["answer"]))
                if list_misses and not early[-1]:
                    print(f"Missed in {project}: {question['question']}")
    return {
        "documents": suite.folder.name,
        "passages": len(lengths),
        "median characters": round(statistics.median(lengths)),
        f"answer in {_BUDGET:,} characters": format_share(early),
        "answer in the first result": format_share(first),
    }


def list_projects(suite: Suite, scratch: Path) -> Iterator[tuple[str, list[Path], list[dict]]]:
    """Yield each project's name, copies of its documents, and its questions."""
    projects: dict[str, list[dict]] = {}
    for question in suite.rows("questions"):
        projects.setdefault(PurePosixPath(question["file"]).parts[0], []).append(question)
    for project, questions in projects.items():
        folder = _copy_documents(suite.folder / project, scratch / "documents" / project)
        yield project, _list_files(folder), questions


def _copy_documents(source: Path, target: Path) -> Path:
    """Copy a project without each `.txt`, which keeps agents from obeying the suite's files."""
    for path in source.rglob("*.md*.txt"):
        copy = target / path.relative_to(source).with_suffix("")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return target


def _list_files(folder: Path) -> list[Path]:
    """Name each file, since the import of a folder passes over `.github` and the like."""
    return sorted(path for path in folder.rglob("*") if path.is_file())


def holds(text: str, answer: str) -> bool:
    return re.sub(r"\s+", " ", answer) in re.sub(r"\s+", " ", text)


def format_share(results: list[bool]) -> str:
    return f"{statistics.mean(results):.2f} ({sum(results)} of {len(results)})"


if __name__ == "__main__":
    main()
