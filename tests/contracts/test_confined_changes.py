"""A token with a list of scopes changes nothing in the others."""

import re

import pytest
from support import SIXTY, THIRTY, recalled, store
from support.confinement import OURS, THEIRS, assert_nothing_of

from brainconnect import Decision, File, Forbidden, NotFound, Where
from brainconnect.core.operations.declaration import OPERATIONS


def test_an_entry_out_of_reach_is_refused_as_if_it_did_not_exist(brain, token_for):
    ours = store(brain, "Atlas is due in May.", scopes=OURS)
    store(brain, THIRTY, scopes=THEIRS)
    store(brain, SIXTY, scopes=THEIRS)
    brain.capture("Waiting.", scopes=THEIRS)
    reviewer, before = token_for("ann", "reviewer", OURS), [brain.claim(n) for n in range(1, 5)]
    reviewer_calls = [
        *(getattr(reviewer, name) for name in OPERATIONS if _takes_just_a_reference(name)),
        lambda n: reviewer.feedback(n, "wrong"),
        lambda n: reviewer.feedback(f"source_{n}", "wrong"),
        lambda n: reviewer.capture("Mine.", scopes=OURS, source=n),
        lambda n: reviewer.edit(n, "Mine."),
        lambda n: reviewer.advise(n, "hold"),
        lambda n: reviewer.decide(Decision(ref=n, seal="", action="reject")),
        lambda n: reviewer.retag(n, "mine"),
        lambda n: reviewer.anchor(n, "a.py"),
        lambda n: reviewer.update_edge(n, weight=0.5),
        lambda n: reviewer.rescope(n, OURS),
        lambda n: reviewer.rate(n, tier="hot"),
        lambda n: reviewer.supersede(n, ours),
        lambda n: reviewer.supersede(ours, n),
        lambda n: reviewer.resolve(1 if n < 99 else n),
    ]
    assert len(reviewer_calls) >= 18
    for call in reviewer_calls:
        refusals = set()
        for number in (2, 4, 99):
            with pytest.raises(NotFound) as refusal:
                call(number)
            refusals.add(re.sub(r"\d+", "N", str(refusal.value)))
        assert len(refusals) == 1
    assert reviewer.reject(Where()) == reviewer.promote(Where()) == []
    assert [brain.claim(n) for n in range(1, 5)] == before


def _takes_just_a_reference(name):
    declared = OPERATIONS[name]
    first, *others = [*declared.parameters.values()] or [None]
    is_enough = first and all(other.default is not other.empty for other in others)
    apart = ("rate", "erase", "update_edge", "anchors_of", "followed_documents")
    is_served = declared.effect != "local" and name not in apart
    return is_enough and is_served and first.name in ("ref", "refs")


def test_naming_a_scope_outside_the_list_is_forbidden(brain, token_for):
    waiting = brain.capture(THIRTY, scopes=OURS).candidate_id
    reviewer = token_for("ann", "reviewer", OURS)
    names = "brief claims contradictions graph concepts edges neighbors graph_summary rules verify"
    reads = [getattr(reviewer, name) for name in names.split()]
    for scope in (THEIRS, "user:bob"):
        for call in (
            *(lambda s, read=read: read(scopes=s) for read in reads),
            lambda s: reviewer.recall("x", scopes=[OURS, s]),
            lambda s: reviewer.search("x", scopes=s),
            lambda s: reviewer.answer("x", scopes=s),
            lambda s: reviewer.ask("x", scopes=s),
            lambda s: reviewer.learn(scope=s),
            lambda s: reviewer.unlearn(scope=s),
            lambda s: reviewer.sentinels(scope=s),
            lambda s: reviewer.check_change("a.py", scope=s),
            lambda s: reviewer.capture("Mine.", scopes=[OURS, s]),
            lambda s: reviewer.pending(Where(scopes=s)),
            lambda s: reviewer.archive(scope=s),
            lambda s: reviewer.promote(waiting, scope=s),
            lambda s: reviewer.rescope(waiting, s),
            lambda s: reviewer.import_files(File(name="a.md", text="Mine."), scope=s),
        ):
            with pytest.raises(Forbidden, match=f"does not cover {scope}; name one of {OURS}"):
                call(scope)
    rows = File(name="a.csv", text=f"text,scope\nOurs.,{OURS}\nTheirs.,{THEIRS}\n")
    report = reviewer.import_files(rows, promote=True)
    assert (report.promoted, [problem.line for problem in report.problems]) == (1, [3])
    assert brain.claims(scopes=THEIRS, status=None) == []


def test_only_a_token_that_lists_global_changes_what_is_trusted_there(brain, token_for):
    fact = store(brain, "We release on Tuesdays.")
    store(brain, THIRTY, scopes=THEIRS)
    waiting = brain.capture(SIXTY).candidate_id
    local = brain.capture("We release on Fridays.", scopes=OURS).candidate_id
    team = token_for("ann", "reviewer", OURS)
    for call in (
        lambda: team.promote(waiting),
        lambda: team.promote(local, scope="global"),
        lambda: team.promote(local, supersedes=fact),
        lambda: team.archive(fact),
        lambda: team.edit(fact, "We never release."),
        lambda: team.undo(fact),
    ):
        with pytest.raises(Forbidden, match="lists global"):
            call()
    assert "lists global" in team.promote(Where(scopes="global"))[0].held
    assert recalled(brain, "release") == ["We release on Tuesdays."]
    assert team.promote(waiting, scope=OURS)[0].trusted
    assert team.undo()[0].scope == "global"

    wider = token_for("bob", "reviewer", OURS, "global")
    [disputed] = wider.promote(waiting)
    assert (disputed.trusted, disputed.contradictions) == (False, ())
    assert_nothing_of([2], wider.undo())


def test_one_teams_reviewer_neither_disputes_nor_settles_what_is_global(brain, token_for):
    fact, team = store(brain, THIRTY), token_for("ann", "reviewer", OURS)
    for scope in (OURS, "user:ann"):
        with pytest.raises(Forbidden, match="keep both"):
            team.promote(team.capture(SIXTY, scopes=scope).candidate_id)
    assert [bool(one.held) for one in team.promote(Where())] == [True, True]
    rows = File(name="a.csv", text="text\nThe API timeout is 5 seconds.")
    assert team.import_files(rows, scope=OURS, promote=True).promoted == 0
    assert team.promote(2, keep_both=True)[0].trusted
    assert team.edit(2, "The API timeout is 61 seconds.").trusted
    assert brain.claim(fact).trusted

    store(brain, "The port is 80.")
    rival = store(brain, "The port is 81.")
    [dispute] = brain.contradictions()
    with pytest.raises(Forbidden, match="lists global"):
        team.resolve(dispute.id, keep_both=True)
    brain.resolve(dispute.id, keep_both=True)
    with pytest.raises(Forbidden, match="lists global"):
        team.undo(rival)
    assert brain.claim(rival).trusted


def test_a_contradiction_that_is_out_of_sight_is_not_dismissed_or_reopened(brain, token_for):
    theirs = store(brain, THIRTY, scopes=THEIRS)
    wider = token_for("bob", "reviewer", OURS, "global")
    [ours] = wider.promote(wider.capture(SIXTY).candidate_id, keep_both=True)
    [dispute] = brain.contradictions()
    brain.resolve(dispute.id, keep_both=True)
    with pytest.raises(Forbidden) as refusal:
        wider.undo(ours.id)
    assert brain.claim(theirs).trusted
    assert_nothing_of([1], str(refusal.value))


def test_a_refusal_names_no_entry_that_is_out_of_sight(brain, token_for):
    old = store(brain, THIRTY, scopes=OURS)
    brain.supersede(old, brain.capture(SIXTY, scopes=THEIRS, valid_from="2999-01-01").candidate_id)
    team = token_for("ann", "reviewer", OURS)
    new = team.capture("The API timeout is 5 seconds.", scopes=OURS).candidate_id
    for call in (lambda: team.supersede(old, new), lambda: team.undo(old)):
        with pytest.raises(Forbidden) as refusal:
            call()
        assert_nothing_of([2], str(refusal.value))


def test_an_import_hangs_no_words_on_a_fact_that_the_token_may_not_change(brain, token_for):
    store(brain, THIRTY)
    file = File(name="Obsolete says Zanzibar.csv", text=f"text\n{THIRTY}")
    token_for("ann", "reviewer", OURS).import_files(file, scope="global", promote=True)
    assert_nothing_of([], brain.recall("timeout"))
