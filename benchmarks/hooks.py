"""How long hooks take, and when the prompt hook speaks: python -m benchmarks.hooks"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import apsw

from benchmarks import commands, synthetic
from benchmarks.scale import ledger_of
from benchmarks.suite import print_table
from brainconnect import Brain

_RUNS = 15
_WAITING = 5_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="0 leaves out the timings.")
    parser.add_argument("--keep", type=Path, help="Keep the ledger in this folder, and reuse it.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        print_table([*_matches(scratch / "hybrid", True), *_matches(scratch / "words", False)])
        if arguments.size:
            original = ledger_of(arguments.keep or scratch, arguments.size)
            print_table(_timings(_in_use(original, scratch / "home"), scratch / "repository"))


def _matches(home: Path, with_model: bool) -> list[dict]:
    home.mkdir()
    (home / "config.toml").write_text(f"[embed]\nenabled = {json.dumps(with_model)}\n")
    with Brain(home, db=home / "ledger.db", scope="global") as brain:
        brain.import_path(synthetic.SUITE.folder / "memories.jsonl", promote=True)
        prompts = synthetic.SUITE.rows("prompts")
        for one in prompts:
            ids = brain.remind(one["prompt"], scopes=one["scope"]).ids
            one["given"] = [brain.claim(number).external_id for number in ids]
    rows = []
    for is_held_out in (True, False):
        chosen = [one for one in prompts if one["held_out"] == is_held_out]
        hits = [one["evidence"][0] in one["given"] for one in chosen if one["evidence"]]
        noise = [bool(one["given"]) for one in chosen if not one["evidence"]]
        row = {"search": home.name, "prompts": "held out" if is_held_out else "tuning"}
        row["given the fact they call for"] = f"{sum(hits)} of {len(hits)}"
        rows.append(row | {"given one though they call for none": f"{sum(noise)} of {len(noise)}"})
    return rows


def _in_use(original: Path, home: Path) -> Path:
    """Four in five entries belong in a brief, and proposals wait that have no vectors yet."""
    home.mkdir()
    shutil.copy(original / "ledger.db", home)
    with closing(apsw.Connection(str(home / "ledger.db"))) as database, database:
        for number, tag in enumerate(("preference", "constraint", "decision", "known-failure")):
            database.execute("UPDATE entries SET tags = ? WHERE id % 5 = ?", (f'["{tag}"]', number))
    (home / "config.toml").write_text("[hooks]\ncapture = true\n")
    with Brain(home, db=home / "ledger.db", scope="global") as brain:
        for text in islice(synthetic.texts(seed=1), _WAITING):
            brain.capture(text)
    return home


def _write_documents(repository: Path) -> list[Path]:
    """A large repository's: rules at the root and in 50 folders, and a guide. 1,040 passages."""
    texts = synthetic.texts(seed=2)
    names = ["AGENTS.md", "CONTRIBUTING.md", *(f"part{n}/AGENTS.md" for n in range(50))]
    for name in names:
        (repository / name).parent.mkdir(exist_ok=True)
        sections = (f"## Topic {n}\n\n{text}\n\n" for n, text in enumerate(islice(texts, 20)))
        (repository / name).write_text("".join(sections), encoding="utf-8")
    return [repository / name for name in names]


def _timings(home: Path, repository: Path) -> list[dict]:
    subprocess.run(["git", "init", "-q", repository], check=True)
    origin = "git@example.com:acme/api.git"
    subprocess.run(["git", "-C", repository, "remote", "add", "origin", origin], check=True)
    environment = commands.environment(home)
    program = Path(sys.executable).with_name("brainconnect")
    (repository / "part0").mkdir()
    edited = Path(shutil.copy(argparse.__file__, repository / "part0"))
    with Brain(home, db=home / "ledger.db", scope="repo:acme/api") as brain:
        brain.working_folder = repository
        anchor = "part0/argparse.py::ArgumentParser.error"
        brain.promote(brain.capture("A usage error exits with 2.", anchors=anchor).candidate_id)
        brain.default_folder = repository
        brain.import_path(_write_documents(repository), promote=True)
    (log := home.parent / "log.jsonl").touch()
    prompts = [one["prompt"] for one in synthetic.SUITE.rows("prompts") if one["evidence"]]
    events = ("session-start", "user-prompt-submit", "pre-tool-use", "stop", "session-end")
    rows = []
    # A client that loads none of these files by itself, so that the rules are given.
    hook = ["hook", "--client", "gemini"]
    runs = [(["statusline"], ""), *(([*hook, event], "Bash") for event in events)]
    for words, tool in [*runs, ([*hook, "pre-tool-use"], "Edit")]:
        times, longest = [], 0
        for number, prompt in enumerate(prompts[:_RUNS]):
            payload = {"session_id": str(number), "cwd": str(repository), "prompt": prompt}
            payload |= {"transcript_path": str(log), "tool_name": tool, "hook_event_name": words}
            tool_input = {"command": "brainconnect promote 7", "file_path": str(edited)}
            given = json.dumps(payload | {"tool_input": tool_input})
            start = time.perf_counter()
            done = subprocess.run(
                [program, *words], input=given.encode(), env=environment, capture_output=True
            )
            times.append(1000 * (time.perf_counter() - start))
            assert (done.returncode, done.stderr) == (0, b""), done.stderr
            longest = max(longest, len(done.stdout))
            # The worker that an end hook starts would take a core from the next run.
            time.sleep(2 if words[-1] in ("stop", "session-end") else 0)
        timing = {"median ms": statistics.median(times), "slowest ms": max(times)}
        name = words[-1] + ", before an edit" * (tool == "Edit")
        rows.append({"command": name, **timing, "most bytes printed": longest})
    return rows


if __name__ == "__main__":
    main()
