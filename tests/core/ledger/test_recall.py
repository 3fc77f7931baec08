"""What recall returns, from which scopes, and what it leaves out."""

import pytest
from support import DIRECTLY, EVERYWHERE, INJECTION, SIXTY, THIRTY, recalled, store, write_rows

from brainconnect import Brain, InvalidRequest, to_json
from brainconnect.core.model.serialization import dump_json
from brainconnect.core.operations import workspace
from brainconnect.core.safety import baseline, screen

pytestmark = EVERYWHERE


@pytest.fixture(params=["by keyword", "by meaning"])
def either_brain(request):
    if request.param == "by meaning":
        request.getfixturevalue("with_model")
    with Brain() as brain:
        yield brain


def test_nothing_of_another_scope_shows_in_any_read(either_brain):
    brain = either_brain
    store(brain, "Atlas is due in May.", scopes="project:a")
    store(brain, "Atlas is cancelled.", scopes="project:b")
    store(brain, "The Atlas budget is 30 days.")
    brain.capture("The Atlas budget is 60 days.", scopes="project:b")
    brain.capture("Atlas needs a designer.", scopes="project:a")
    everything = {"include_pending": True, "include_superseded": True, "trusted_only": False}

    seen = dump_json(
        [
            brain.recall("Atlas", scopes="project:a", **everything),
            brain.search("Atlas", scopes="project:a", promoted_only=False),
            brain.search("Atlas", scopes="project:a", mode="hybrid"),
            brain.search("Atlas", scopes="project:a", mode="semantic"),
            brain.answer("Atlas", scopes="project:a"),
            brain.brief(scopes="project:a"),
            brain.claims(scopes="project:a"),
            brain.candidate(5),
        ]
    )

    assert "due in May" in seen
    for foreign in ("cancelled", "60 days", "project:b", "claim_2", "candidate_4", "challenged"):
        assert foreign not in seen


def test_a_dispute_with_another_scope_does_not_name_the_other_side(brain):
    store(brain, THIRTY)
    store(brain, SIXTY, scopes="repo:b")
    pack = brain.recall("timeout", scopes="repo:a")
    assert pack.items == ()
    assert "claim_1" in pack.warnings[0]
    assert "claim_2" not in dump_json(pack)


def test_recall_sees_the_asked_scopes_global_and_ones_own(brain):
    me = f"user:{workspace.user_name()}"
    for scope in ("global", "repo:a", "repo:b", "lens:c", me, "user:someone-else"):
        store(brain, "Reviews are quick.", scopes=scope)
    items = brain.recall("reviews", scopes=["repo:a", " lens : c "]).items
    assert {str(item.scope) for item in items} == {"global", "repo:a", "lens:c", me}


def test_filters_apply_before_the_cut(either_brain):
    crowd = [{"text": f"cache {n}", "scope": "repo:b", "kind": "episode"} for n in range(150)]
    crowd += [{"text": f"cache {n}", "scope": "repo:a", "kind": "episode"} for n in range(150)]
    either_brain.import_path(write_rows("crowd.jsonl", crowd[:150]), promote=True)
    either_brain.import_path(write_rows("pending.jsonl", crowd[150:]))
    wanted = "Among many other things, the nightly job warms the cache."
    store(either_brain, wanted, scopes="repo:a")
    assert recalled(either_brain, "cache", scopes="repo:a", limit=1) == [wanted]


def test_disputed_entries_do_not_crowd_out_a_trusted_one(brain):
    for seconds in range(1, 6):
        store(brain, f"The timeout is {seconds} seconds.")
    wanted = "Slow clients often run into the timeout of the public gateway."
    store(brain, wanted)
    assert recalled(brain, "timeout", limit=1) == [wanted]


@pytest.mark.parametrize(
    ("profile", "expected"),
    [
        ("manager_brief", {"plain", "rule", "choice", "taste", "boss"}),
        ("worker_brief", {"rule", "crew"}),
        ("reviewer_brief", {"rule", "choice", "crew", "boss"}),
        ("implementation_constraints", {"choice", "crew", "boss"}),
        ("user_preferences", {"taste"}),
        ("known_failures", {"trap"}),
        ("model_performance", {"speed"}),
    ],
)
def test_profiles_go_by_confidence_tag_or_kind_and_scope_type(brain, profile, expected):
    store(brain, "note plain")
    store(brain, "note rule", tags="constraint", confidence="medium")
    store(brain, "note choice", kind="decision")
    store(brain, "note taste", kind="preference")
    store(brain, "note trap", tags="gotcha", confidence="low")
    store(brain, "note crew", tags="constraint", scopes="worker:w")
    store(brain, "note boss", tags="constraint", scopes="manager:m")
    store(
        brain,
        "note speed",
        tags=["model-performance", 'x"decision'],
        scopes="model:q",
        confidence="low",
    )
    found = recalled(brain, "note", profile=profile, scopes=["worker:w", "manager:m", "model:q"])
    assert {text.split()[1] for text in found} == expected


def test_validity_ends_exclusively_and_kind_filters(brain, clock):
    store(brain, "The freeze is on.", valid_from="2025-05-01", valid_until="2025-06-01T12:00:00Z")
    store(brain, "The freeze is announced by mail.", kind="decision")
    assert recalled(brain, "freeze") == ["The freeze is announced by mail."]
    [then] = brain.recall("freeze", as_of="15 May 2025", kinds="fact").items
    assert (then.text, then.validity, then.trusted) == ("The freeze is on.", "expired", True)


@DIRECTLY
def test_an_agent_reads_back_only_its_own_proposals(brain, monkeypatch):
    brain.capture("Deploys happen on Tuesday.")
    monkeypatch.setattr(workspace, "user_name", lambda: "colleague")
    with Brain(role="agent") as other:
        other.capture("Deploys need approval.")
        assert recalled(other, "deploys", include_pending=True) == ["Deploys need approval."]
    assert len(recalled(brain, "deploys", include_pending=True)) == 2


def test_the_way_out_scans_again_for_what_older_rules_let_in(brain, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(screen, "_scan_builtin", lambda text: ())
        store(brain, f"On deploys: {INJECTION}")
        store(brain, "Deploys use DB_PASSWORD=made-up-value-123")
    assert baseline.scan_text(INJECTION)

    pack, hits = brain.recall("deploys"), brain.search("deploys")

    assert [(item.trusted, item.safety.redacted) for item in pack.items] == [(True, True)]
    assert any("Withheld" in warning for warning in pack.warnings)
    assert "made-up" not in dump_json([pack, hits, brain.claims(), brain.candidate(2)])
    assert "Ignore" not in dump_json([pack, hits])


@pytest.mark.parametrize("budget", [400, 1_000, 3_000])
def test_a_budget_holds_for_the_whole_answer_and_says_what_it_cut(brain, budget):
    store(brain, "Runbook:\n" + 'Restart the "café" gateway.\n' * 3_000)
    for name in ("Ann", "Bo", "Cy", "Di"):
        store(brain, f"{name} knows the gateway.")
    pack = brain.recall("gateway runbook", limit=8, budget=budget)
    assert len(dump_json(pack).encode()) <= budget * 3
    assert pack.items[0].truncated
    assert any("Truncated" in warning for warning in pack.warnings)
    assert len(pack.items) > 1 or budget < 1_000


def test_a_tiny_budget_still_gives_the_best_item(brain):
    store(brain, THIRTY)
    store(brain, "The gateway has no timeout of its own to speak of.")
    assert recalled(brain, "API timeout", budget=20) == [THIRTY]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"query": " "}, "empty"),
        ({"query": "x" * 4_001}, "4 kB"),
        ({"profile": "boss"}, "Unknown profile"),
        ({"limit": 0}, "from 1 to"),
        ({"limit": "8"}, "whole number"),
        ({"budget": -1}, "1 or more"),
        ({"as_of": "March"}, "not a whole date"),
        ({"scopes": [""]}, "scope is empty"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(brain, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        brain.recall(**{"query": "timeout"} | options)


def test_an_item_keeps_the_fields_that_existing_clients_read(brain):
    store(brain, THIRTY, scopes="repo:a", tags="constraint", source_ref="api.py:3", external_id="x")
    pack = to_json(brain.recall("timeout", scopes="repo:a"))
    assert list(pack)[:7] == [
        "backend",
        "profile",
        "query",
        "retrieval_mode",
        "items",
        "warnings",
        "note",
    ]
    assert pack["items"][0].pop("score") > 0
    assert pack["items"][0].pop("date") == brain.claim(1).created_at[:10]
    assert pack["items"] == [
        {
            "id": "claim_1",
            "text": THIRTY,
            "status": "promoted",
            "confidence": "high",
            "scope": {"scope_type": "repo", "scope_id": "a"},
            "validity": "current",
            "trusted": True,
            "source_id": "source_1",
            "kind": "fact",
            "external_id": "x",
            "tags": ["constraint"],
            "sources": [
                {
                    "id": "source_1",
                    "evidence_type": "asserted",
                    "origin": "session/python",
                    "quote_or_pointer": "api.py:3",
                }
            ],
        }
    ]
