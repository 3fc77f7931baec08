"""The anchors that a reviewer is offered for a fact that names code."""

import pytest
from support import SQLITE, write
from support.anchors import SEND

from brainconnect.features.code.parsing import definitions

pytestmark = pytest.mark.usefixtures("checkout")


@SQLITE
def test_review_suggests_the_code_that_a_fact_names(brain):
    for text, suggested in {
        "connect_to never retries.": ("src/client.py::connect_to",),
        "In client.py, `send` blocks.": (SEND,),
        "Keep client.py small.": ("src/client.py",),
        "Every Pool is shared.": ("src/client.py::Pool",),
        "Call close() twice, and send mail.": (),
    }.items():
        assert (
            brain.candidate(brain.capture(text, auto_anchor=False).candidate_id).suggested_anchors
            == suggested
        )


@SQLITE
def test_suggesting_parses_a_file_again_only_when_it_has_changed(brain, monkeypatch):
    parsed, find = [], definitions.find_definitions
    monkeypatch.setattr(
        definitions, "find_definitions", lambda *given: parsed.append(given[0]) or find(*given)
    )
    write("src/mail.py", "def post_once(): ...\ndef post_twice(): ...\n")
    for text in ("post_once never retries.", "Prefer post_twice on Mondays."):
        brain.capture(text, auto_anchor=False)
    assert brain.candidate(1).suggested_anchors == ("src/mail.py::post_once",)
    assert brain.candidate(2).suggested_anchors == ("src/mail.py::post_twice",)
    assert parsed == ["src/mail.py"]
    write("src/mail.py", "def post_twice(): post_once()\n")
    assert [card.entry.suggested_anchors for card in brain.cards([1, 2])] == [
        (),
        ("src/mail.py::post_twice",),
    ]
