"""What a newcomer is told: in help, after a mistake, and as the next step."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support import SIXTY, SQLITE, THIRTY, configure_embedding, store, write, write_rows
from support.repositories import git

from brainconnect import Brain, InvalidRequest
from brainconnect.cli.librarian import librarian
from brainconnect.cli.main import brainconnect
from brainconnect.core.terminal.command import Group

pytestmark = SQLITE


def run(line):
    return CliRunner().invoke(brainconnect, line, catch_exceptions=False)


def commands(group, path=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        yield f"{path} {name}".strip(), (command := group.get_command(context, name))
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def test_a_group_lists_each_command_whole_on_one_line_of_80_columns():
    groups = [one for _, one in commands(brainconnect) if isinstance(one, Group)]
    for group in (librarian, *groups):
        shown = click.Context(group, terminal_width=78).get_help()
        for path, command in commands(group):
            first = re.escape(command.help.partition("\n")[0])
            if " " not in path and not command.hidden:
                assert re.search(f"^  {path} +{first}$", shown, re.MULTILINE), (group.name, path)


def test_help_uses_the_ledgers_own_words():
    # Fixed names, such as claim_7 and `file-claims`, are not prose.
    others = re.compile(r"(?<![\w`-])(claim|candidate|accept)(s|ed)?(?![\w`])", re.IGNORECASE)
    found = [
        (path, text)
        for path, command in (*commands(brainconnect), *commands(librarian))
        for text in (command.help, *(getattr(one, "help", "") for one in command.params))
        if others.search(text or "")
    ]
    assert found == []


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("concept show Billing", "Did you mean 'get'?"),
        ("skill create x", "Did you mean 'new'?"),
        ("approve 1", "Did you mean 'promote'?"),
        ("recal x", "Did you mean 'recall'?"),
        ("lane wrpa", "Did you mean 'wrap'?"),
        ("context redirects", "Did you mean 'query'?"),
        ("recall", "The query is missing"),
        ("recall a --query b", "Give the query once"),
        ("promote", "pick them with --all"),
        ("feedback 1", "One of: useful"),
        ("contradiction resolve 1 Why. --reason Why.", "Give the reason once"),
    ],
)
def test_a_usage_mistake_says_what_would_work(line, told):
    result = run(line)
    assert (result.exit_code, told in result.stderr) == (2, True), result.stderr


def test_the_wrong_kind_of_thing_is_answered_with_the_command_that_takes_it(brain):
    brain.capture(THIRTY)
    git(".", "init", "-q", "--bare", "mirror")
    newest = brain.backup("usb/").path
    for line, told in {
        "restore usb": newest.removeprefix(f"{Path.cwd()}/"),
        "restore mirror": "sync init",
        "restore git@example.com:acme/memory.git": "sync init",
        "add usb": "brainconnect import",
        "promote --scope repo:a": "--in-scope",
    }.items():
        with pytest.raises(InvalidRequest, match=re.escape(told)):
            run(line)


@pytest.mark.parametrize("flag", ["--reason", "--note"])
def test_every_decision_takes_its_reason_by_either_flag(brain, flag):
    for text in (THIRTY, SIXTY, "Builds use make."):
        brain.capture(text)
    for line in ("promote 1", "promote 2", "contradiction resolve 1", "reject 3", "archive 1"):
        assert run(f"{line} {flag} 'For {line}.'").exit_code == 0
    notes = {line.note for number in (1, 3) for line in brain.claim(number).history}
    assert {"For promote 1.", "For reject 3.", "For archive 1."} <= notes
    assert "For contradiction resolve 1." in run("contradiction list --status any").stdout


def test_status_any_lists_everything(brain):
    store(brain, THIRTY)
    brain.capture("Builds use make.")
    for group in ("pending", "claims"):
        shown = run(f"{group} list --status any").stdout
        assert (THIRTY in shown, "Builds use make." in shown) == (True, True)
    for group in ("source", "skill", "escalation", "lane"):
        assert run(f"{group} list --status any").exit_code == 0


def test_a_pasted_hint_reaches_the_home_that_it_is_about(brain):
    configure_embedding(write("my home/config.toml", "").parent, enabled=False)
    with Brain("my home") as other:
        store(other, THIRTY)
        other.capture(SIXTY)
        hint = run("promote 2 --home 'my home'").stdout.splitlines()[-1]
        assert run(shlex.split(hint)[1:]).exit_code == 0
        assert other.contradictions() == []


def test_a_contradiction_is_named_wherever_it_hides_a_fact(brain):
    store(brain, THIRTY)
    store(brain, SIXTY)
    for line in ("claims list", "claims show 1", "search timeout", "recall timeout --untrusted"):
        assert "UNTRUSTED (contradicted)" in run(line).stdout
    assert "1 contradiction to settle" in run("review").stdout


def test_promoting_by_filter_is_summed_up_but_named_entries_each_get_their_line(brain):
    for n in range(25):
        brain.capture(f"The API timeout is {n} seconds." if n < 4 else f"Team{chr(97 + n)} meets.")
    shown = run("promote --all").stdout
    assert (shown.count(" -> "), shown.count("is open")) == (20, 3)
    assert "25 promoted in all" in shown
    assert f"{len(brain.contradictions())} contradictions to settle" in shown
    brain.undo()
    assert run(["promote", *map(str, range(1, 26))]).stdout.count(" -> ") == 25


def test_a_weak_answer_mentions_the_proposals_that_wait(with_model, brain):
    store(brain, THIRTY)
    brain.capture("Pull requests stay open for two days.")
    assert "--include-pending" in run("recall 'how long must a pull request stay open?'").stderr
    assert run("recall 'API timeout'").stderr == ""


def test_import_says_which_repository_it_filed_things_under(brain):
    git(".", "init", "-q")
    git(".", "config", "brainconnect.scope", "repo:acme/shop")
    write_rows("few.jsonl", [{"text": THIRTY}])
    write_rows("many.jsonl", [{"text": f"Room {n} has a window."} for n in range(51)])
    few, many = run("import few.jsonl"), run("import many.jsonl --scope global")
    assert ("repo:acme/shop" in few.stderr, "goes to" in many.stderr) == (True, False)
    assert ("brainconnect review" in few.stdout, "brainconnect ui" in many.stdout) == (True, True)


def test_add_does_not_send_a_person_to_a_librarian_that_has_no_model(brain, home):
    assert "[librarian] model" in run(["add", str(write("a.md", THIRTY))]).stdout
    write(home / "config.toml", "[embed]\nenabled = false\n[librarian]\nmodel = 'any'")
    assert "[librarian] model" not in run(["add", str(write("b.md", SIXTY))]).stdout
