"""Runs suites and prints Markdown tables: python -m benchmarks.run [SUITE]..."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import conflicts, documents, replies, repositories, retrieval
from benchmarks.chart import draw
from benchmarks.suite import PARTS, Suite, default_suites, new_database, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", type=Path, help="Default: those in benchmarks/suites.")
    parser.add_argument("--postgres", action="store_true", help="Also measure on PostgreSQL.")
    parser.add_argument("--without-mem0", action="store_true")
    parser.add_argument(
        "--ranking-only",
        action="store_true",
        help="Measure only our ranking and its two parts, which embeds each suite once.",
    )
    parser.add_argument("--model", help="With --ranking-only, the embedding model to measure.")
    parser.add_argument("--part", choices=PARTS, default="all", help="Which questions to ask.")
    parser.add_argument("--category", help="Ask only the questions of this category.")
    parser.add_argument(
        "--without-speakers", action="store_true", help='Drop the "user: " from each turn.'
    )
    parser.add_argument(
        "--chart", type=Path, help="Draw the first suite's results to this SVG file."
    )
    arguments = parser.parse_args()
    if arguments.model and not arguments.ranking_only:
        parser.error("--model needs --ranking-only, since the baselines have the default model")
    verdicts, answers, reply_sizes = [], [], []
    folders = arguments.suites or [suite.folder for suite in default_suites()]
    for number, folder in enumerate(folders):
        suite = Suite(folder, arguments.part, arguments.category, not arguments.without_speakers)
        if not suite.has_questions_or_pairs and Suite(folder).has_questions_or_pairs:
            parser.error(f"{folder} has no questions of that part and category")
        if not suite.has_questions_or_pairs:
            found = repositories.find_repositories(suite.folder)
            if not found:
                parser.error(f"{suite.folder} has no questions.jsonl, pairs.jsonl or repositories")
            _report_repositories(found)
            continue
        with tempfile.TemporaryDirectory() as scratch, new_database(arguments.postgres) as url:
            if suite.has_documents:
                answers.append(documents.measure(suite, Path(scratch)))
            elif suite.rows("questions"):
                rows, weakness = retrieval.measure(
                    suite,
                    Path(scratch),
                    with_mem0=not arguments.without_mem0,
                    ranking_only=arguments.ranking_only,
                    model=arguments.model,
                    postgres_url=url,
                )
                print(f"## {suite.folder.name}\n")
                print_table(rows)
                if weakness:
                    print_table([weakness])
                if arguments.chart and number == 0:
                    draw(suite.folder.name, rows, arguments.chart)
            if arguments.ranking_only:
                continue
            if suite.rows("questions"):
                reply_sizes.append(replies.measure(suite, Path(scratch)))
            if suite.rows("pairs"):
                verdicts.append(conflicts.measure(suite, Path(scratch)))
    if answers:
        print("## Documents\n")
        print_table(answers)
    if reply_sizes:
        print("## Replies\n")
        print_table(reply_sizes)
    if verdicts:
        print("## Conflicts\n")
        print_table(verdicts)


def _report_repositories(found: list[Path]) -> None:
    rows = []
    print("## Repositories\n")
    for repository in found:
        with tempfile.TemporaryDirectory() as scratch:
            row, contradictions = repositories.measure(repository, Path(scratch))
        rows.append(row)
        for first, second in contradictions:
            print(f"In {repository.name}, {first!r} contradicts {second!r}\n")
    print_table(rows)


if __name__ == "__main__":
    main()
