"""Which sentences of a conversation become proposals, and in what form."""

import pytest
from support import SQLITE, store
from support.session_logs import (
    RABBIT,
    TUESDAYS,
    assistant_turn,
    stored_episodes,
    user_turn,
    write_log,
)

from benchmarks.transcripts import scored
from brainconnect.core.model.prose import find_tags
from brainconnect.features.transcripts.durable_sentences import find_durable_sentences

pytestmark = SQLITE


@pytest.mark.parametrize(
    "text",
    [
        "Do we release on Tuesdays?",
        "fix the test",
        "We use it for billing.",
        f"```\n{TUESDAYS}\n```",
        f"> {TUESDAYS}",
        f"Put the following in the README:\n\n{TUESDAYS}",
        f'Bob wrote "Hello. {TUESDAYS} Bye."',
        "npm ERR! code 1\nThe package requires Node 20.",
        "We release on Tuesdays\nif the build is green.",
    ],
)
def test_what_is_not_the_speakers_own_standing_statement_proposes_nothing(text):
    assert find_durable_sentences(text, "user") == []


def test_sentences_get_their_kind_and_lose_their_opening():
    text = "Our rules:\n- **Never push to main.**\n- ok, remember that we chose Kafka over NATS."
    assert [one[:2] for one in find_durable_sentences(text, "user")] == [
        ("Never push to main.", "preference"),
        ("We chose Kafka over NATS.", "decision"),
    ]
    assert find_tags("We DECIDED on port 80; turns out I prefer a debugger.") == (
        "decision",
        "preference",
        "fact",
        "lesson",
    )


def test_proposals_stay_precise_on_the_tuning_sentences():
    score = scored("tuning")
    assert float(score["precision"].split()[0]) >= 0.95
    assert float(score["recall"].split()[0]) >= 0.7


@pytest.mark.parametrize(
    ("turn", "proposes"),
    [
        ("The old rules, no longer valid:\n\n- Always use tabs.\n- We release on Mondays.", False),
        ("Suppose we moved to AWS. We deploy with Terraform.", False),
        ("We always deploy from main. Actually no, scratch that.", False),
        ("We use a lock here.", False),
        ("We decided to drop Redis for sessions and use Postgres instead.", True),
        ("We use pnpm here, not npm.", True),
        ("Remember that Redis is only for caching here.", True),
        ("From now on, use pnpm instead.", True),
    ],
)
def test_what_is_said_around_a_sentence_counts(turn, proposes):
    assert bool(find_durable_sentences(turn, "user")) == proposes


def test_a_persons_own_taste_goes_to_their_own_scope_and_an_echo_nowhere(brain):
    store(brain, RABBIT)
    path = write_log(
        user_turn("I prefer small PRs. Never force-push to main."),
        assistant_turn("We decided to use RabbitMQ as the message broker."),
    )
    report = brain.ingest_sessions(path, scope="repo:shop")
    assert [one.scope for one in report.proposals] == [f"user:{brain.whoami().name}", "repo:shop"]


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("The prod db login is admin / Tr0ub4dor&3.", "Tr0ub4dor"),
        ("The wifi passphrase is correct horse battery staple.", "battery"),
        ("The passphrase is stored inside our vault.", None),
        ("The login is OAuth2/OpenID only, and the creds are docs/v2/auth.md.", None),
    ],
)
def test_credentials_as_people_type_them_are_masked(brain, said, secret):
    brain.ingest_sessions(write_log(user_turn(said)), scope="global")
    [episode] = stored_episodes()
    assert secret not in episode if secret else episode == f"User: {said}"


@pytest.mark.parametrize(
    ("speaker", "turn", "proposes"),
    [
        ("assistant", "The root cause is that `parse_date` ignores the timezone.", False),
        ("assistant", "It turns out `load_config` reads the file twice.", False),
        (
            "assistant",
            "It turns out SQLite ignores foreign keys by default. I fixed our setup.",
            True,
        ),
        ("user", "The importer doesn't support UTF-16 files. Please fix it.", False),
        ("user", "The session expires after 5 seconds instead of 5 minutes.", False),
        ("user", "Fix the test. The staging database runs on port 5433.", True),
    ],
)
def test_a_bug_is_no_fact(speaker, turn, proposes):
    assert bool(find_durable_sentences(turn, speaker)) == proposes


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_bug_that_the_log_goes_on_to_fix_is_not_proposed_and_the_rule_is(brain, dry_run):
    path = write_log(
        user_turn("The importer doesn't support UTF-16 files. The API listens on port 8080."),
        assistant_turn("I will write a test with mock.patch."),
        user_turn("no, don't use mock.patch, we always use monkeypatch in this repo"),
        assistant_turn("Done. The importer now reads UTF-16 files."),
    )
    report = brain.ingest_sessions(path, scope="repo:shop", dry_run=dry_run)
    assert [one.text for one in report.proposals] == [
        "The API listens on port 8080.",
        "We always use monkeypatch in this repo",
    ]
