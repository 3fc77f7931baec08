"""Which pairs the judge is asked about, and that its process runs with no command to start it."""

import os
import signal
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import pytest
from support import ANY_DATABASE, SQLITE, store, write
from support.repositories import commit_all, create_checkout

from brainconnect import Brain
from brainconnect.core.config.settings import EmbedSettings, JudgeSettings
from brainconnect.core.judge import Judge
from brainconnect.core.ledger import judging

OLD = "The box for benchmarks is bench-02."
NEW = "Benchmarks have moved to perf-07; bench-02 was decommissioned."
UNRELATED = "Invoices are sent on Mondays."


@pytest.fixture(scope="module")
def judge(downloaded_model):
    return Judge(JudgeSettings(), EmbedSettings())


def run(brain, judge, most=None):
    """Judge the queue in this process, and return the ids of each pair that has a verdict."""
    list(islice(judging.judge_waiting(brain.ledger, judge), most))
    with brain.ledger.store.read() as tx:
        return sorted(tx.select("SELECT first_id, second_id FROM verdicts"))


def wait_until_doubted(agent):
    """Return the doubts about claim_1 once it has any. A recall never wakes the judge."""
    deadline = time.monotonic() + 45
    while not (doubts := agent.recall("claim_1").items[0].doubts):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return doubts


@ANY_DATABASE
def test_a_near_pair_is_judged_once_and_a_far_one_never(with_model, brain, judge, monkeypatch):
    store(brain, OLD)
    store(brain, UNRELATED)
    brain.capture(NEW)
    assert run(brain, judge) == [(1, 3)]
    [conflict] = brain.candidate(3).conflicts
    assert conflict.suspected and "bench-02" in conflict.reason

    # A judge that is switched off fails if it is asked anything.
    no_judge = Judge(JudgeSettings(enabled=False), EmbedSettings())
    brain.promote(3)
    brain.reindex()
    assert run(brain, no_judge) == [(1, 3)] and brain.rivals().count == 1

    monkeypatch.setattr(judging, "VERSION", "next")
    run(brain, judge)
    with brain.ledger.store.read() as tx:
        assert tx.select("SELECT judge FROM verdicts") == [("next",)]


@SQLITE
def test_the_latest_goes_first_and_words_do_without_vectors(brain, judge):
    for scope in ("repo:acme/api", "repo:acme/web"):
        store(brain, OLD, scopes=scope)
        brain.capture("Benchmarks run on perf-07, since bench-02 is gone.", scopes=scope)
    assert run(brain, judge, most=1) == [(3, 4)]
    assert run(brain, judge) == [(1, 2), (3, 4)]


@SQLITE
def test_what_is_meant_to_differ_is_never_judged(with_model, brain, judge):
    write("NOTES.md", f"# Old\n\n{OLD}\n\n# New\n\n{NEW}\n")
    assert brain.import_path("NOTES.md", scope="repo:a/document", promote=True).promoted == 2
    for text, key in ((OLD, "one"), (NEW, "other")):
        store(brain, text, key=key, scopes="repo:a/keys")
    store(brain, OLD, valid_until="2020-01-01", scopes="repo:a/times")
    store(brain, NEW, valid_from="2021-01-01", scopes="repo:a/times")
    brain.capture(NEW, replaces=store(brain, OLD, scopes="repo:a/said"), scopes="repo:a/said")
    assert run(brain, judge) == []

    write("rows.csv", f'text\n{OLD}\n"{NEW}"\n')
    brain.import_path("rows.csv", scope="repo:a/rows", promote=True)
    assert run(brain, judge) == [(9, 10)]


@SQLITE
def test_passages_of_two_documents_are_judged_only_if_they_are_near_copies(
    with_model, brain, judge, monkeypatch
):
    monkeypatch.chdir(create_checkout("api", "acme/api"))
    write("AGENTS.md", OLD)
    write("CLAUDE.md", "The box for benchmarks is now perf-07.")
    write("CONTRIBUTING.md", "Run the benchmarks before you change the parser, and post the times.")
    commit_all()
    brain.working_folder = Path.cwd()
    for name in ("AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md"):
        brain.import_path(name, promote=True)
    assert run(brain, judge) == [(1, 2)]


@SQLITE
def test_without_the_model_nothing_waits_or_starts(brain, home, monkeypatch):
    write(home / "config.toml", '[embed]\nenabled = false\n[judge]\nfolder = "nowhere"')
    monkeypatch.delenv("BRAINCONNECT_JUDGE")
    with Brain() as other:
        store(other, OLD)
        assert not other.candidate(other.capture(NEW).candidate_id).unjudged
        assert other.rivals(wait=20).unjudged == 0
        [check] = [check for check in other.doctor().checks if check.name == "judge"]
    assert check.status == "warning" and "[judge] folder" in check.message
    assert not (home / "judge.log").exists()


@pytest.mark.slow
@pytest.mark.ledgers("sqlite", "postgres", "server")
def test_a_capture_is_judged_with_no_further_command(with_judge, brain, agent, home):
    store(brain, OLD)
    agent.capture(NEW)
    assert wait_until_doubted(agent) == ("challenged by a pending proposal",)
    assert (home / "judge.log").read_text() == ""


@pytest.mark.slow
@SQLITE
def test_a_bulk_promotion_says_how_many_pairs_it_left(with_judge, brain, cli):
    store(brain, OLD)
    brain.capture(NEW)
    wait_until_doubted(brain)
    assert "1 pair of rivals to settle" in cli("promote", "--all")


@pytest.mark.slow
@SQLITE
@pytest.mark.skipif(sys.platform != "linux", reason="It finds the process with GNU ps.")
def test_the_next_write_takes_over_from_a_killed_process(with_judge, brain, agent, home):
    store(brain, OLD)
    store(brain, NEW)
    [starting] = home.glob("run/judge-*/starting")
    while starting.exists():
        time.sleep(0.01)
    listing = ["ps", "-ww", "-o", "pid=,args=", "--ppid", str(os.getpid())]
    children = subprocess.run(listing, capture_output=True, text=True)
    [pid] = [int(line.split()[0]) for line in children.stdout.splitlines() if str(home) in line]
    # Its niceness counts only in our session, and our Ctrl-C must not reach it.
    assert (os.getsid(pid), os.getpgid(pid)) == (os.getsid(0), pid)
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    agent.capture(UNRELATED)
    assert NEW in wait_until_doubted(agent)[0]


@SQLITE
def test_a_close_successor_that_the_judge_misses_still_travels_with_the_fact(
    with_model, brain, judge
):
    successor = "Formatting and linting are done with ruff."
    for text in ("Linting uses black, isort and flake8.", "We use Docker.", successor):
        store(brain, text)
    store(brain, "We use Poetry for packaging.")
    run(brain, judge)
    [doubt] = brain.recall("claim_1").items[0].doubts
    assert successor in doubt
    assert brain.recall("claim_2").items[0].doubts == ()
