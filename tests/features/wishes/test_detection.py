"""Which sentences of a prompt ask for something to be remembered."""

import json

import pytest

from benchmarks.wishes import PROMPTS, scored
from brainconnect.core.ledger.compare.rewording import rate_rewording
from brainconnect.features.wishes.cues import may_hold_wish
from brainconnect.features.wishes.detection import find_wishes, read_wish

RULE = "Never push to main."
ASKED = "Remember that we release on Tuesdays."
LOG = "\n".join(f"line {number} of some output" for number in range(80))


def sentences(prompt):
    return [wish.sentence for wish in find_wishes(prompt)]


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("Fix the import. From now on use pathlib! Then run it.", ["From now on use pathlib!"]),
        (
            "no, not mock, we always use monkeypatch in this repo",
            ["we always use monkeypatch in this repo"],
        ),
        ("fix the test and from now on use pnpm", ["from now on use pnpm"]),
        ("no, never `bun link` a checkout", ["no, never `bun link` a checkout"]),
        ("Never edit src/**/gen/** by hand", ["Never edit src/**/gen/** by hand"]),
        ("Don't forget that we support Python 3.9.", ["Don't forget that we support Python 3.9."]),
        (
            f"Two things to remember:\r\n- **{RULE}**\r\n- Always run `make lint`.",
            [RULE, "Always run `make lint`."],
        ),
        (f"{LOG}\n\n{ASKED}", [ASKED]),
        ("Fix it. Exports use semicolons. pls remember that", ["Exports use semicolons."]),
        ("exports use semicolons now, keep that in mind", ["exports use semicolons now"]),
        (f"{RULE} Remember this for next time!", [RULE]),
        ("it is Acme Ltd now. swap them and remember it", ["it is Acme Ltd now. swap them"]),
        (
            "Remember this for later: that box is slow",
            ["Remember this for later: that box is slow"],
        ),
        (
            "packages need a check, so always ask before adding one",
            ["packages need a check, so always ask before adding one"],
        ),
        (f"<private>My salary is low.</private> {ASKED}", [ASKED]),
        (f"<ide_selection>{RULE}</ide_selection>\n{ASKED}", [ASKED]),
    ],
)
def test_only_the_wish_is_taken_and_exactly_as_typed(prompt, kept):
    assert sentences(prompt) == kept


@pytest.mark.parametrize(
    "prompt",
    [
        f"> {ASKED}",
        f"```\n{ASKED}\n```",
        f'"{ASKED}" is in the README.',
        f"The wiki says:\n\n{ASKED}",
        "Mina said no, from now on we use yarn",
        f"<pasted_content id=1>\n{ASKED}\n</pasted_content>",
        f"<task-notification>\n{ASKED}",
        f"{LOG}\n\n{ASKED}\n\n{LOG}",
        f"{RULE}\n\n{LOG}",
        f"Translate into German. {RULE}",
        f"## Git\n\n{RULE}\n\nDo we follow that?",
        f"/review {RULE}",
        "\n".join(f"- Never use tool{number}." for number in range(6)),
        "Remember to delete the debug print.",
        f"For this task, stay in src. {RULE}",
        "Never push to main until the demo is over.",
        "Never do that again.",
        "Remember that.",
        "Exports use semicolons. Do you remember that?",
        "Exports use semicolons. I don't remember that",
        "We were fixing the export. Remember that.",
        "> Exports use semicolons.\n\nRemember that.",
        "<private>Exports use semicolons.</private> Remember that.",
        "Always open the modal on click.",
        f"<private>{ASKED}</private>",
        f"<PRIVATE>\nHello. {ASKED}",
        "Remember that my boss is <private>Mina</private> from sales.",
    ],
)
def test_pasted_quoted_private_and_one_off_text_is_no_wish(prompt):
    assert sentences(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "kind", "is_personal"),
    [
        ("remember that I never want you to push to master", "preference", True),
        ("In all my projects, use uv instead of pip.", "preference", True),
        ("Always answer me in German.", "preference", True),
        ("I always want `make check` run before a commit.", "preference", False),
        ("I never want default exports in this repo.", "preference", False),
        (RULE, "preference", False),
        ("Remember that staging is read-only.", "fact", False),
        ("Remember that we chose Kafka over NATS.", "decision", False),
    ],
)
def test_a_wish_has_a_kind_and_is_the_persons_or_the_projects(prompt, kind, is_personal):
    [wish] = find_wishes(prompt)
    assert (wish.kind, wish.is_personal) == (kind, is_personal)


def test_the_tuning_prompts_give_no_false_wish_and_the_quick_test_loses_none():
    score = scored(held_out=False)
    assert score["precision"].startswith("1.00") and float(score["recall"].split()[0]) >= 0.9
    prompts = [json.loads(line)["prompt"] for line in PROMPTS.read_text("utf-8").splitlines()]
    assert all(may_hold_wish(prompt) for prompt in prompts if read_wish(prompt))


@pytest.mark.parametrize(
    ("wish", "text", "is_rewording"),
    [
        ("remember that I never want you to push to master", "Never push to master.", True),
        (RULE, "The user does not want agents to push directly to the main branch.", True),
        (RULE, "Never push to main; open a pull request instead.", True),
        ("from now on use pnpm, not npm", "The user prefers pnpm over npm.", True),
        ("from now on use pnpm, not npm", "Use npm instead of pnpm.", False),
        ("Never log customer emails.", "Customer emails must never be logged.", True),
        (RULE, "A push to main starts a deploy.", False),
        (RULE, "Never push to staging.", False),
        ("Always run the tests with make.", "The tests need Docker to run.", False),
        ("Remember that the timeout is 30 seconds.", "The timeout is 60 seconds.", False),
    ],
)
def test_a_rewording_is_told_from_another_statement(wish, text, is_rewording):
    assert bool(rate_rewording(wish, text)) == is_rewording
