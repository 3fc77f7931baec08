"""What an agent is given over two weeks: python -m benchmarks.fortnight"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
from datetime import datetime
from itertools import groupby
from pathlib import Path

import time_machine

from benchmarks import commands
from benchmarks.fortnight.client import Conversation, commit, edit_file
from benchmarks.fortnight.person import Person
from benchmarks.fortnight.score import Score
from benchmarks.retrieval import connect
from benchmarks.suite import print_table
from brainconnect import Brain

# The decisions that the person makes each evening. With None, there is no BrainConnect.
_WAYS = {"CLAUDE.md alone": None, "never reviews": 0, "five decisions a day": 5}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--script", type=Path, default=Path(__file__).with_name("script.json"))
    parser.add_argument("--trace", type=Path, help="Write all that was given into this folder.")
    parser.add_argument("--way", choices=_WAYS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.way:
        script = json.loads(arguments.script.read_bytes())
        with tempfile.TemporaryDirectory() as folder:
            score = _play(script, _WAYS[arguments.way], Path(folder).resolve())
        if arguments.trace:
            (arguments.trace / f"{arguments.way}.txt").write_text("\n".join(score.trace))
        print(json.dumps({"way": arguments.way} | score.summarize()))
        return
    command = [sys.executable, "-m", __package__, *sys.argv[1:], "--way"]
    players = [subprocess.Popen([*command, way], stdout=subprocess.PIPE) for way in _WAYS]
    print_table([json.loads(player.communicate()[0]) for player in players])


def _play(script: dict, daily_decisions: int | None, folder: Path) -> Score:
    home, repository = folder / "home", folder / "repository"
    os.environ.update(commands.environment(home), CLAUDE_CONFIG_DIR=str(folder / "claude"))
    del os.environ["BRAINCONNECT_JUDGE"]
    _set_clock(script["conversations"][0]["at"])
    _create_repository(repository, script)
    os.chdir(repository)
    score = Score(script["facts"])
    if daily_decisions is not None:
        # What `setup` does when the person says yes to both of its questions.
        home.mkdir()
        (home / "config.toml").write_text("[hooks]\ncapture = true\n")
        commands.run(home, "import", "--promote", cwd=repository)

    for _, of_day in groupby(script["conversations"], key=lambda each: each["at"][:10]):
        for planned in of_day:
            _set_clock(planned["at"])
            score.begin_conversation((repository / "CLAUDE.md").read_text())
            if daily_decisions is None:
                _work_alone(planned["turns"], score)
            else:
                asyncio.run(_work_with_memory(planned["turns"], score, home))
        if daily_decisions:
            with Brain(home) as brain:
                score.decisions += Person(brain, score).review(daily_decisions)
    return score


def _work_alone(turns: list[dict], score: Score) -> None:
    for turn in turns:
        for path, replacements in turn.get("edits", {}).items():
            edit_file(Path(path), replacements)
        score.end_turn(turn)


async def _work_with_memory(turns: list[dict], score: Score, home: Path) -> None:
    async with connect(home) as server:
        conversation = Conversation(server, home, score)
        await conversation.begin()
        for turn in turns:
            await conversation.take_turn(turn)
            score.end_turn(turn)
        conversation.end()
    # In the hours before the next conversation, the judge would finish.
    with Brain(home) as brain:
        brain.rivals(wait=20)


def _create_repository(repository: Path, script: dict) -> None:
    subprocess.run(["git", "init", "-q", repository], check=True)
    origin = f"git@example.com:{script['repository']}.git"
    subprocess.run(["git", "-C", repository, "remote", "add", "origin", origin], check=True)
    for path, text in script["files"].items():
        edit_file(repository / path, [("", text)])
    commit(repository, "Start")


def _set_clock(moment: str) -> None:
    """Move the clock of this process, and of those that it starts from now on."""
    seconds = datetime.fromisoformat(moment).timestamp()
    time_machine.travel(seconds).start()
    os.environ["CLOCK_OFFSET"] = str(seconds - time_machine.escape_hatch.time.time())
    os.environ["PYTHONPATH"] = str(Path(__file__).with_name("clock"))


if __name__ == "__main__":
    main()
