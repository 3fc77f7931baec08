"""A brief leaves out the code graph's own records, and nothing that merely resembles them."""

from support import store

from brainconnect import Brain

ORDINARY = (
    ("Edge `cache` nodes restart on Sundays.", {}),
    ("Edge `proxy` fronts `api`.", {}),
    (
        "Edge `eu` serves Europe.",
        {"metadata": {"relations": [{"src": "a", "rel": "b", "dst": "c"}]}},
    ),
    ("Concept `tenant` means a paying firm.", {"metadata": {"entities": [{"name": "tenant"}]}}),
    ("Nobody deploys on Fridays.", {"key": "rule:fridays"}),
    ("The camera has a 35 mm lens.", {"key": "lens:camera"}),
)


def test_every_ordinary_fact_is_in_both_briefs(brain):
    for text, options in ORDINARY:
        store(brain, text, **options)
    brain.add_concept("Billing", "Entity", promote=True)
    brain.add_edge("Billing", "DEPENDS_ON", "Ledger", promote=True)
    brain.add_edge("Billing", "CALLS", "Tax", weight=2, promote=True)
    assert len(brain.claims()) == len(ORDINARY) + 3

    assert {item.text for item in brain.brief().items} == {text for text, _ in ORDINARY}
    with Brain(role="agent") as agent:
        opening = agent.briefing().text
    assert [text for text, _ in ORDINARY if text not in opening] == []
    assert "Billing" not in opening
