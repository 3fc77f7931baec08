"""How well conflicts are noticed: python -m benchmarks.conflicts [FOLDER]...

The command measures the judge alone. Each FOLDER is searched for instruction files, whose
neighbouring rules are taken to be compatible. `benchmarks.run` measures the whole ledger.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.rivals import run_judge
from benchmarks.suite import Suite, print_table, timed
from brainconnect import Brain
from brainconnect.core.config.settings import EmbedSettings, JudgeSettings
from brainconnect.core.judge import Judge
from brainconnect.core.search import model_files
from brainconnect.core.search.onnx_encoder import OnnxEncoder
from brainconnect.features.importing.documents import ImportDocument
from brainconnect.features.importing.instruction_names import parse_instruction_path
from brainconnect.features.importing.markdown import read_markdown
from brainconnect.features.importing.markdown_blocks import split_sections

_SUITES = Path(__file__).with_name("suites")
_HELD_OUT = ("agent-notes", "pairs-held-out", "developer")
_NEIGHBOURS = 3

Pair = tuple[str, str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    folders = parser.parse_args().folders
    texts = read_instruction_files(folders)
    if folders and not texts:
        parser.error("these folders have no instruction file, such as AGENTS.md")
    judge = Judge(JudgeSettings(), EmbedSettings())
    judge.download()
    judge.load()
    rows = [measure_judge(judge, Suite(_SUITES / name)) for name in _HELD_OUT]
    compatible = {"developer facts and their nearest": pair_nearest(Suite(_SUITES / "developer"))}
    if texts:
        compatible[f"adjacent passages of {len(texts)} files"] = pair_passages(texts)
        compatible["their adjacent bullets"] = pair_bullets(texts)
    for name, pairs in compatible.items():
        flags, milliseconds = _flag(judge, pairs)
        rows.append({"pairs": name, "false alarms": _format_share(flags), "ms": milliseconds})
    print_table(rows)


def measure_judge(judge: Judge, suite: Suite) -> dict:
    """Judge each of a suite's pairs. To flag a duplicate is a false alarm too."""
    pairs = suite.rows("pairs")
    flags, milliseconds = _flag(judge, [(pair["old"], pair["new"]) for pair in pairs])
    by_label: dict[bool, list[bool]] = {True: [], False: []}
    for pair, flag in zip(pairs, flags, strict=True):
        by_label[pair["label"] == "conflict"].append(flag)
    return {
        "pairs": suite.folder.name,
        "conflicts found": _format_share(by_label[True]),
        "false alarms": _format_share(by_label[False]),
        "ms": milliseconds,
    }


def pair_nearest(suite: Suite) -> list[Pair]:
    """Pair each of a suite's facts with its nearest by meaning, the earlier one first."""
    model_files.download(EmbedSettings())
    encoder = OnnxEncoder(model_files.locate(EmbedSettings()))
    texts = [memory["text"] for memory in suite.rows("memories")]
    vectors = np.stack([encoded.windows[0] for encoded in encoder.encode(texts, 0)])
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    nearest = np.argsort(-cosines)[:, :_NEIGHBOURS]
    places = {
        (min(one, other), max(one, other)) for one, row in enumerate(nearest) for other in row
    }
    return [(texts[old], texts[new]) for old, new in sorted(places)]


def read_instruction_files(folders: Sequence[Path]) -> list[str]:
    """Return the text of each instruction file and CONTRIBUTING.md, with or without `.txt`."""
    texts = []
    for folder in folders:
        for path in sorted(folder.rglob("*.md*")):
            name = path.relative_to(folder).as_posix().removesuffix(".txt")
            if parse_instruction_path(name) or name.endswith("CONTRIBUTING.md"):
                texts.append(path.read_text("utf-8"))
    return list(dict.fromkeys(texts))


def pair_passages(texts: Sequence[str]) -> list[Pair]:
    """Pair each passage that an import makes of these files with the next."""
    empty = ImportDocument(location="AGENTS.md", name="AGENTS.md")
    documents = [read_markdown(empty, text, None, lambda _: None) for text in texts]
    return [(old.text, new.text) for one in documents for old, new in pairwise(one.passages)]


def pair_bullets(texts: Sequence[str]) -> list[Pair]:
    """Pair each bullet with the next one in its list."""
    return [pair for text in texts for bullets in _read_lists(text) for pair in pairwise(bullets)]


def _read_lists(text: str) -> Iterator[list[str]]:
    for section in split_sections(text):
        for block in section.blocks:
            if block.shape == "list":
                yield [item.text for item in block.parts]


def _flag(judge: Judge, pairs: Sequence[Pair]) -> tuple[list[bool], float]:
    return timed(lambda pair: judge.judge(*pair).outdates, pairs)


def _format_share(results: Sequence[bool]) -> str:
    return f"{sum(results) / len(results):.1%} ({sum(results)} of {len(results)})"


def measure(suite: Suite, scratch: Path) -> dict:
    """Promote all of a suite's old facts in one scope, and then propose the new ones."""
    pairs = suite.rows("pairs")
    with Brain(scratch, db=scratch / "pairs.db", scope="global") as brain:
        olds = [brain.promote(brain.capture(pair["old"]).candidate_id)[0].id for pair in pairs]
        among_olds = len(brain.contradictions())
        news = [brain.capture(pair["new"]).candidate_id for pair in pairs]
        run_judge(brain)
        cards = [brain.candidate(new) for new in news]

    def share(labels: set[str], test) -> str:
        results = [
            test(old, card)
            for pair, old, card in zip(pairs, olds, cards, strict=True)
            if pair["label"] in labels
        ]
        return _format_share(results)

    def among(old: str, *lists) -> bool:
        return any(neighbour.id == old for neighbours in lists for neighbour in neighbours)

    return {
        "pairs": suite.folder.name,
        "conflicts found": share({"conflict"}, lambda old, card: among(old, card.conflicts)),
        # An alarm against any stored fact counts, not only against the pair's own.
        "false alarms": share({"compatible", "duplicate"}, lambda _, card: bool(card.conflicts)),
        "false alarms among the old facts": among_olds,
        "conflicting fact shown to the reviewer": share(
            {"conflict"},
            lambda old, card: among(old, card.conflicts, card.duplicates, card.related),
        ),
        "duplicates found": share(
            {"duplicate"},
            lambda old, card: among(old, card.duplicates) or card.promoted_claim == old,
        ),
    }


if __name__ == "__main__":
    main()
