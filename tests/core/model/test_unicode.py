"""Normalising text that has long runs of combining marks."""

import random
import unicodedata

import pytest

from brainconnect.core.model.text import normalize_unicode

# Marks of several classes, characters that decompose into marks, and symbols among them.
MARKS = "\u0301\u0316\u0323\u0344\u05b0\u093c\u0f71\u0f72\u0f73\uff9e\u034f≠✓"


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC", "NFKD"])
def test_long_runs_of_marks_normalise_as_python_does(form):
    rng = random.Random(1)
    for _ in range(100):
        words = (base + "".join(rng.choices(MARKS, k=rng.randrange(200))) for base in "aệｶ한")
        text = "".join(words)
        assert normalize_unicode(form, text) == unicodedata.normalize(form, text)


def test_python_is_handed_a_long_run_already_in_order(monkeypatch):
    given, real = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata, "normalize", lambda form, text: given.append(text) or real(form, text)
    )
    normalize_unicode("NFC", "a" + "\u0301\u0316" * 500)
    assert max(given, key=len) == "a" + "\u0316" * 500 + "\u0301" * 500
