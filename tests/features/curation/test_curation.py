"""Curate, consolidate and decay: each shows a plan, and applies exactly that."""

import pytest
from support import (
    COMMAND,
    EVERYWHERE,
    INJECTION,
    SIXTY,
    SQLITE,
    THIRTY,
    configure_embedding,
    recalled,
    store,
    write_rows,
)

from brainconnect import Brain, Forbidden, InvalidRequest, StateConflict
from brainconnect.core.model.serialization import dump_json
from brainconnect.features.curation import plans
from brainconnect.features.curation.agreement import is_same_statement, is_same_story
from brainconnect.features.curation.findings import explain_vagueness

DAY = 86_400
TABS, REWORDED = "Mina prefers tabs.", "Tabs are what Mina prefers."
OURS, THEIRS = "repo:ours", "repo:theirs"
FULL_DISK = (
    "The nightly deploy failed because the disk was full, sadly.",
    "The nightly deploy failed because the disk was full.",
    "Annoyingly the nightly deploy failed because the disk was full.",
)


def said(brain, *texts, **options):
    return [brain.capture(text, kind="episode", **options).candidate_id for text in texts]


def found(curation):
    return [(one.id, one.finding, one.action) for one in curation.findings]


def fates(decay):
    return {one.id: one.action for one in decay.episodes}


def states(brain):
    return [(one.status, one.tier) for one in reversed(brain.claims(status=None))], brain.queue()


def consolidate(brain):
    return brain.apply_consolidation(brain.consolidate().plan).clusters


@EVERYWHERE
def test_curate_applies_its_preview_and_one_undo_takes_it_all_back(brain, clock):
    store(brain, THIRTY)
    clock.shift(91 * DAY)
    store(brain, TABS)
    store(brain, REWORDED)
    store(brain, "It is broken.")
    before = states(brain)

    preview = brain.curate()
    assert found(preview) == [
        ("claim_2", "duplicate", "archive"),
        ("claim_1", "stale", "recheck"),
        ("claim_4", "vague", "none"),
        ("claim_1", "tier", "cold"),
    ]
    assert (preview.findings[0].kept, states(brain)) == ("claim_3", before)

    assert brain.apply_curation(preview.plan).findings == preview.findings
    warm = ("promoted", "warm")
    assert states(brain) == ([("promoted", "cold"), ("archived", "warm"), warm, warm], [1])
    assert brain.claim(1).trusted
    assert found(brain.curate()) == [("claim_4", "vague", "none")]

    brain.undo()
    assert (states(brain), brain.candidate(1).complaints) == (before, ())
    assert (brain.curate(), brain.doctor().ok) == (preview, True)


def test_a_plan_is_refused_once_it_is_not_what_would_happen(brain):
    store(brain, TABS)
    brain.capture(REWORDED)
    plan = brain.curate().plan
    brain.promote(2)
    with pytest.raises(StateConflict, match="preview again"):
        brain.apply_curation(plan)
    with pytest.raises(InvalidRequest, match="not a plan"):
        brain.apply_curation("yes")
    assert sorted(recalled(brain, "tabs")) == [TABS, REWORDED]


def test_a_decision_made_while_the_plan_is_worked_out_stops_it(brain, monkeypatch):
    store(brain, TABS)
    store(brain, REWORDED)
    plan = brain.curate().plan
    monkeypatch.setattr(plans, "require_same", lambda *_: brain.reject("claim_2"))
    with pytest.raises(StateConflict, match="preview again"):
        brain.apply_curation(plan)
    assert recalled(brain, "tabs") == [TABS]


def test_a_plan_outlasts_midnight_and_unrelated_work(brain, clock):
    [older] = said(brain, "Lunch was late.")
    clock.shift(DAY)
    [newer] = said(brain, "The printer jammed.")
    clock.shift(30 * DAY + 12 * 3_600 - 60)
    preview = brain.decay()
    clock.shift(120)
    store(brain, THIRTY)
    assert fates(brain.decay()) == {older: "cold", newer: "cold"}
    assert fates(brain.apply_decay(preview.plan)) == fates(preview) == {older: "cold"}


def test_similarity_alone_pairs_nothing(brain):
    store(brain, "Staging listens on 8080.")
    store(brain, "Production listens on 8080.")
    store(brain, TABS, scopes=OURS)
    store(brain, REWORDED)
    store(brain, TABS, valid_from="2020-01-01")
    store(brain, "Omar is on call.", kind="contact", key="omar-a")
    store(brain, "Omar is on call.", kind="contact", key="omar-b")
    assert len(brain.claims()) == 7
    assert brain.curate().findings == ()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("We raised the API timeout.", "We lowered the API timeout."),
        ("Agents may deploy on Fridays.", "Agents must deploy on Fridays."),
        ("All tests need Redis.", "Some tests need Redis."),
        ("The queue was RabbitMQ.", "The queue is RabbitMQ."),
        ("Only admins can deploy.", "Admins can deploy."),
        ("Alert when load > 4.", "Alert when load < 4."),
        ("Run pytest with -v.", "Run pytest with -V."),
        ("Ann reports to Bo.", "Bo reports to Ann."),
    ],
)
def test_a_small_word_keeps_statements_apart(one, other):
    assert not is_same_statement(one, other)


def test_a_duplicate_never_costs_a_trusted_fact_or_its_tags(brain):
    store(brain, TABS, tags="constraint")
    brain.capture(REWORDED, tags=["a", "b"])
    assert found(brain.curate()) == [("candidate_2", "duplicate", "archive")]
    brain.promote(2)
    assert found(brain.curate()) == [("claim_1", "duplicate", "none")]


def test_entries_in_a_contradiction_are_left_alone(brain, clock):
    store(brain, THIRTY)
    store(brain, SIXTY)
    clock.shift(91 * DAY)
    assert brain.curate().findings == ()
    brain.resolve(1, keep_both=True)
    assert [one.id for one in brain.curate(only="tier").findings] == ["claim_1", "claim_2"]


def test_use_and_a_persons_word_decide_tiers_and_staleness(brain, clock):
    busy, pinned, rated = (store(brain, text) for text in (THIRTY, TABS, "Lunch is at noon."))
    brain.rate(pinned, tier="hot")
    clock.shift(91 * DAY)
    brain.rate(rated, tier="warm")
    brain.confirm(pinned)
    for _ in range(5):
        brain.recall("timeout")
    assert found(brain.curate()) == [(rated, "stale", "recheck")]
    brain.recall("timeout")
    assert found(brain.curate(only="tier")) == [(busy, "tier", "hot")]
    clock.shift(7 * DAY)
    assert found(brain.curate(only="tier")) == []


def test_tags_and_feedback_bear_on_what_is_vague(brain):
    thin, praised = store(brain, "It is slow."), store(brain, "They hate stuff.")
    store(brain, "It is flaky.", tags="ci")
    broad = store(brain, "Write good code always.")
    brain.feedback(praised, "useful")
    brain.feedback(broad, "too_broad")
    assert [one.id for one in brain.curate(only="vague").findings] == [thin, broad]
    cut = brain.curate(only="vague", limit=1)
    assert (len(cut.findings), cut.more) == (1, True)


@pytest.mark.parametrize(
    "text", [THIRTY, "Port: 80", "It is safe to retry a booking.", "This repo uses uv.", "用Redis"]
)
def test_a_plain_statement_is_not_vague(text):
    assert explain_vagueness(text) is None


@EVERYWHERE
def test_consolidate_proposes_the_central_episode_once_and_cites_them_all(brain):
    episodes = said(brain, *FULL_DISK, scopes=OURS)
    said(brain, FULL_DISK[0], "thanks", "thanks")
    preview = brain.consolidate()
    assert brain.queue() == []

    [made] = brain.apply_consolidation(preview.plan).clusters
    fact = brain.claim(made.id)
    assert (fact.text, fact.scope, fact.status) == (FULL_DISK[1], OURS, "pending")
    cited = [(one["source_id"], one["quote_or_pointer"]) for one in fact.sources]
    assert cited == [(brain.claim(ref).sources[0]["source_id"], ref) for ref in episodes]
    assert (consolidate(brain), brain.queue()) == ((), [7])

    brain.undo()
    assert (brain.queue(), brain.consolidate(), brain.doctor().ok) == ([], preview, True)


def test_episodes_from_one_file_are_all_named_in_its_citation(brain):
    brain.import_path(write_rows("t.jsonl", [{"text": t, "kind": "episode"} for t in FULL_DISK]))
    [made] = consolidate(brain)
    [source] = brain.claim(made.id).sources
    assert source["quote_or_pointer"] == "candidate_1, candidate_2, candidate_3"


def test_a_rejected_consolidation_does_not_return_in_other_words(brain):
    first = said(brain, FULL_DISK[1], FULL_DISK[1])
    brain.reject(consolidate(brain)[0].id)
    brain.archive(first)
    said(brain, FULL_DISK[0], FULL_DISK[0])
    assert brain.consolidate().clusters == ()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The staging API server listens on 8080.", "The production API server listens on 8080."),
        ("The nightly deploy job is enabled.", "The nightly deploy job is disabled."),
        ("The nightly deploy job ran today.", "The nightly deploy job never ran today."),
        ("Mina approved the billing rollout plan.", "Omar approved the billing rollout plan."),
        ("We hold the release meeting on Monday.", "We hold the release meeting on Friday."),
        ("The deploy failed as the disk was full.", "The deploy failed as the queue was full."),
        ("Omar likes pair programming a lot.", "Omar dislikes pair programming a lot."),
        ("The nightly billing export passed.", "The nightly billing export failed."),
        ("We upgraded the payment gateway client.", "We downgraded the payment gateway client."),
        ("The job failed because the disk was full.", "The job failed because the pool was full."),
        ("The job copies files to the bucket.", "The job copies files from the bucket."),
        ("The job copies files from alpha to beta.", "The job copies files from beta to alpha."),
        ("At night checkout calls billing first.", "At night billing calls search first."),
        ("The board postponed the billing rollout.", "The board praised the billing rollout."),
    ],
)
def test_episodes_that_say_something_else_do_not_agree(one, other):
    assert not is_same_story(one, other)
    assert not is_same_story(other, one)


def test_disagreeing_and_quarantined_episodes_are_not_consolidated(brain):
    said(brain, THIRTY, SIXTY, INJECTION, INJECTION)
    said(brain, "The nightly deploy job is enabled.", "The nightly deploy job is disabled.")
    assert brain.consolidate().clusters == ()


def test_the_model_finds_what_words_miss(with_model, brain, home):
    said(
        brain,
        "The database migration failed because the disk was full.",
        "The DB migration failed again, as the disk was completely full.",
        "The staging API server listens on 8080.",
        "The production API server listens on 8080.",
    )
    preview = brain.consolidate()
    assert (preview.compared_by, [len(one.episodes) for one in preview.clusters]) == (
        "meaning",
        [2],
    )
    configure_embedding(home, enabled=False)
    with Brain() as plain:
        assert plain.consolidate().clusters == ()
    assert brain.apply_consolidation(preview.plan).clusters[0].id == "candidate_5"


@EVERYWHERE
def test_decay_cools_then_archives_what_nobody_recalls(brain, clock):
    unused, used, promoted = said(brain, "Lunch was late.", "The printer jammed.", "We won.")
    brain.promote(promoted)
    brain.capture(THIRTY)
    clock.shift(31 * DAY)
    assert fates(brain.apply_decay(brain.decay().plan)) == {unused: "cold", used: "cold"}
    assert brain.decay().episodes == ()

    clock.shift(69 * DAY)
    brain.recall("printer", include_pending=True)
    before = states(brain)
    assert fates(brain.apply_decay(brain.decay().plan)) == {unused: "archive", used: "warm"}
    assert [one.status for one in map(brain.claim, (1, 3, 4))] == [
        "archived",
        "promoted",
        "pending",
    ]
    brain.undo()
    assert states(brain) == before


def test_decay_spares_evidence_and_withholds_quarantined_text(brain, clock):
    *evidence, unsafe = said(brain, *FULL_DISK, INJECTION)
    [made] = consolidate(brain)
    clock.shift(200 * DAY)
    assert fates(brain.decay()) == {unsafe: "archive"}
    assert "Ignore" not in dump_json(brain.decay())
    brain.reject(made.id)
    assert list(fates(brain.decay())) == [*evidence, unsafe]


def test_the_librarian_previews_and_proposes_but_retires_nothing(brain):
    store(brain, TABS)
    store(brain, REWORDED)
    said(brain, *FULL_DISK)
    with Brain(role="librarian") as librarian:
        assert brain.claim(consolidate(librarian)[0].id).status == "pending"
        with pytest.raises(Forbidden):
            librarian.apply_curation(librarian.curate().plan)
    assert len(brain.claims()) == 2


def test_a_tokens_scopes_confine_every_plan(brain, clock, server):
    for scope in (OURS, THEIRS, "global"):
        store(brain, TABS, scopes=scope)
        store(brain, REWORDED, scopes=scope)
        said(brain, *FULL_DISK, "Lunch was late.", scopes=scope)
    clock.shift(100 * DAY)
    ann = server.brain(brain.create_token(brain.whoami().name, "reviewer", scopes=OURS).token)

    def others():
        listed = brain.claims(scopes=[THEIRS, "global"], status=None)
        return [brain.claim(one.id).history for one in listed]

    before = others()

    changed = [
        ann.apply_curation(ann.curate().plan).findings,
        consolidate(ann),
        ann.apply_decay(ann.decay().plan).episodes,
    ]
    assert [{one.scope for one in listed} for listed in changed] == [{OURS}] * 3
    assert others() == before
    for scope in (THEIRS, "global"):
        with pytest.raises(Forbidden):
            ann.curate(scopes=scope)
    with pytest.raises(StateConflict):
        ann.apply_decay(brain.decay().plan)


@SQLITE
@pytest.mark.parametrize("options", [{"min_score": 2}, {"min_score": "x"}, {"limit": 0}])
def test_bad_options_are_refused(brain, options):
    with pytest.raises(InvalidRequest, match="must be"):
        brain.decay(**options)


@SQLITE
def test_the_preview_prints_the_command_that_applies_it(brain, cli):
    store(brain, TABS, scopes=OURS)
    store(brain, REWORDED, scopes=OURS)
    said(brain, *FULL_DISK)
    _, *arguments = cli("curate", "--scope", OURS, "--only", "duplicate").splitlines()[-1].split()
    assert arguments[:-1] == ["curate", "--only", "duplicate", "--scope", OURS, "--apply"]
    assert "--apply PLAN" in cli.refusal("curate", "--apply")
    assert "Made 1 change" in cli(*arguments)
    assert "preview again" in cli.refusal(*arguments)
    assert brain.claim(1).status == "archived"
    made = cli.json("consolidate", "--apply", cli.json("consolidate")["plan"])
    assert made["clusters"][0]["id"] == "candidate_6"


@SQLITE
@pytest.mark.parametrize(("key", "status"), [("y", "archived"), ("n", "pending")])
def test_a_terminal_shows_the_preview_and_asks(brain, clock, key, status):
    pexpect = pytest.importorskip("pexpect")
    # The command runs on the real clock, for which this episode is long past.
    said(brain, "Lunch was late.")
    terminal = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "decay", "--apply"], encoding="utf-8")
    terminal.expect_exact("[n]o")
    assert "Lunch was late." in terminal.before
    terminal.send(key)
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert brain.claim(1).status == status


def test_a_consolidation_cannot_be_undone_under_someone_elses_promotion(brain, token_for):
    said(brain, *FULL_DISK)
    [made] = consolidate(brain)
    token_for("ann", "reviewer").promote(made.id)
    with pytest.raises(StateConflict, match="A later decision about claim_4"):
        brain.undo()
    assert brain.claim(4).trusted
