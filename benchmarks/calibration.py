"""Prints the rows of `core/search/calibration.py`: python -m benchmarks.calibration MODEL..."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from benchmarks.suite import Suite
from brainconnect import Brain
from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.search.calibration import Calibration, find_calibration

_SUITES = [Suite(Path(__file__).with_name("suites") / name) for name in ("developer", "team")]


def measure(model: str, home: Path) -> Calibration:
    """The quartiles of the suites' best scores and strengths, and of their pairs' cosines."""
    (home / "config.toml").write_text(f"[embed]\nmodel = {json.dumps(model)}", encoding="utf-8")
    packs, cosines = [], []
    for suite in _SUITES:
        with Brain(home, db=home / f"{suite.folder.name}.db", scope="global") as brain:
            searcher = brain.ledger.searcher
            # The default model's calibration changes nothing.
            searcher.calibration = find_calibration(EmbedSettings())
            brain.import_path(suite.folder / "memories.jsonl", promote=True)
            packs += [
                brain.recall(row["question"], scopes=row["scope"], limit=1)
                for row in suite.rows("questions")
            ]
            encoder = searcher.model.wait_until_loaded(download=False)
            for pair in suite.rows("pairs")[::2]:
                old, new = encoder.encode([pair["old"], pair["new"]], 0)
                cosines.append(float(old.windows[0] @ new.windows[0]))
    scores = [pack.items[0].score for pack in packs]
    return Calibration(*map(_quartiles, (scores, [pack.strength for pack in packs], cosines)))


def _quartiles(values: list[float]) -> tuple[float, ...]:
    return tuple(round(quartile, 3) for quartile in statistics.quantiles(values))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    for model in parser.parse_args().models:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{model}: Calibration{tuple(measure(model, Path(scratch)))}", flush=True)


if __name__ == "__main__":
    main()
