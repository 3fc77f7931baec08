"""Text that is split or shortened keeps its words whole."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, SQLITE, store

from brainconnect.core.model.display import take_end, take_start, take_start_bytes, truncate
from brainconnect.features.importing import files
from brainconnect.features.importing.documents import File
from brainconnect.features.sources import passages

WORDS = st.lists(st.text("aé1,😀", min_size=1, max_size=10), max_size=30)


def imported(content):
    return [
        one.text for one in files.read_file(File(name="README.md", text=content), "", None).passages
    ]


@given(WORDS, st.integers(41, 150))
def test_a_start_or_an_end_has_every_whole_word_that_fits(words, most):
    text = " ".join(words)
    starts = [" ".join(words[:count]) for count in range(len(words) + 1)]
    ends = [" ".join(words[count:]) for count in range(len(words) + 1)]
    assert take_start(text, most) == max((s for s in starts if len(s) <= most), key=len)
    assert take_end(text, most) == max((s for s in ends if len(s) <= most), key=len)
    fitting = (start for start in starts if len(start.encode()) <= most)
    assert take_start_bytes(text, most) == max(fitting, key=len)
    assert truncate(text, most).removesuffix("…") in starts


def test_a_script_without_spaces_is_cut_at_the_limit():
    assert take_start("注意 " + "字" * 500, 100) == "注意 " + "字" * 97


@pytest.mark.parametrize("clauses", [6, 60])
def test_items_repeat_whole_words_of_a_long_sentence_and_its_first(clauses):
    sentence = f"Never, {'not even during a maintenance window, ' * clauses}do the following."
    # Only a long list is divided.
    others = "".join(f"- Empty the queue of worker {number}.\n" for number in range(30))
    items = f"{others}- Drop a table.\n- Reboot a host.\n"
    *_, first, second = imported(f"Read this. {sentence}\n\n{items}")
    assert first.startswith("Never, not even") and first.endswith("following.\nDrop a table.")
    assert set(second.split()) <= {*sentence.split(), "…", "Reboot", "a", "host."}


@pytest.mark.parametrize("page", ["importing", "agents", "concepts", "code"])
def test_splitting_a_real_page_cuts_no_word(page):
    content = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    words = set(re.findall(r"\w+", content))
    assert set(re.findall(r"\w+", " ".join(imported(content)))) <= words
    pieces = [piece.text for piece in passages.split_passages(content, [])]
    assert [word for piece in pieces for word in piece.split()] == content.split()


@SQLITE
def test_a_small_budget_ends_a_fact_between_words(brain):
    store(brain, "Backups " + "notwithstanding extraordinarily " * 200)
    for tokens in range(400, 406):
        [item] = brain.recall("backups", budget=tokens).items
        assert re.search(r" (notwithstanding|extraordinarily) ?…$", item.text)
