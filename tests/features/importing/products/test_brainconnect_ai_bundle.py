"""brainconnect-ai's OKF export keeps its statuses and scopes."""

import json

import pytest
from support import EVERYWHERE, SIXTY, SQLITE, THIRTY, write
from support.importers import entries_by_text, statuses_by_text, sum_shares

pytestmark = SQLITE
RUNBOOK = "Restart the worker.\n\n## Sources\n\nThey are in src/."


def claim(number, text, status="promoted", scope="global", tags=(), **fields):
    fields = {"id": f"claim_{number}", "status": status, "trusted": status == "promoted"} | {
        "scope": scope,
        "confidence": "medium",
        "learned_at": f"2025-01-{number:02}T00:00:00Z",
        **fields,
    }
    title = text.partition("\n")[0][:72]
    block = "".join(f"  {name}: {json.dumps(value)}\n" for name, value in fields.items())
    return write(
        f"bundle/claims/claim_{number}.md",
        f'---\ntitle: {json.dumps(title)}\nokf_version: "0.1"\nbrainconnect:\n{block}'
        f"tags: {json.dumps(tags)}\n---\n# {title}\n{text}\n\n<!-- okf:body-end -->\n\n"
        "## Sources\n- [source_1](../sources/source-index.md#source_1) (asserted, clip)\n",
    )


@pytest.fixture
def bundle():
    claim(1, THIRTY, "superseded", "repo:api", superseded_by="claim_2")
    claim(2, SIXTY, scope="repo:api", tags=["decision"])
    claim(3, "Mina likes tea.", scope="user:mina")
    claim(4, "The office may move.", "pending")
    claim(5, "Lunch is at noon.", trusted=False, contradictions=["claim_9"])
    claim(6, "_Body withheld by safety policy. It stays behind._")
    claim(7, RUNBOOK)
    for listing in ("index.md", "sources/source-index.md", "history/log.md"):
        write(f"bundle/{listing}", "# A list\n\n- It names claim_1 and source_1.\n")
    return write("bundle/.okf-bundle", "format=okf\nversion=0.1\n").parent


@EVERYWHERE
def test_promotion_carries_statuses_and_scopes_over(brain, bundle):
    report = brain.import_path(bundle, promote=True)
    found = entries_by_text(brain)
    assert {text: (one.status, one.scope) for text, one in found.items()} == {
        THIRTY: ("superseded", "repo:api"),
        SIXTY: ("promoted", "repo:api"),
        "Mina likes tea.": ("promoted", "user:mina"),
        "The office may move.": ("pending", "global"),
        "Lunch is at noon.": ("pending", "global"),
        RUNBOOK: ("promoted", "global"),
    }
    assert found[THIRTY].valid_until == "2025-01-02T00:00:00Z"
    assert (found[SIXTY].kind, found[SIXTY].external_id) == ("decision", "brainconnect-ai:claim_2")
    assert sum_shares(report.left) == {"withheld claims": 1, "indexes and logs": 3}
    assert brain.import_path(bundle, promote=True).unchanged == 6


def test_without_promotion_or_the_marker_only_claims_arrive_and_wait(brain, bundle):
    (bundle / ".okf-bundle").unlink()
    assert brain.import_path(bundle, scope="repo:web").added == 6
    assert set(statuses_by_text(brain).values()) == {"pending"}
    assert {one.scope for one in entries_by_text(brain).values()} == {
        "repo:api",
        "repo:web",
        "user:mina",
    }


def test_a_claim_named_alone_keeps_its_standing(brain):
    brain.import_path(claim(1, THIRTY, "pending", "user:mina"), promote=True)
    assert [(e.status, e.scope) for e in entries_by_text(brain).values()] == [
        ("pending", "user:mina")
    ]


@pytest.mark.parametrize("fields", [{"status": "maybe"}, {"scope": ""}])
def test_a_claim_whose_standing_is_unclear_is_an_error(brain, fields):
    report = brain.import_path(claim(1, THIRTY, **fields), promote=True)
    assert (report.added, len(report.problems)) == (0, 1)
