"""Search finds a text by the ways in which people type it."""

import hashlib

import pytest
from support import sql, store, write

from brainconnect import Brain
from brainconnect.core.store.base import migrations

COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"
QUERIES = {
    f"The regression came with commit {COMMIT}.": [
        *(COMMIT[:length] for length in (6, 7, 8, 12, 13, 19, 39, 40)),
        "9FCEB02",
    ],
    "The image is app@sha256:DEADBEEF12345678DEADBEEF12345678.": ["deadbee", "deadbeef1234"],
    "The build is v1.2-14-g1234567abcde.": ["1234567", "g1234567"],
    "The quota is 10,000 requests.": ["10000", "10,000", "10'000 requests"],
    "The pool takes 25000 rows.": ["25,000"],
    "Das Limit ist 1.500.000 Zeilen.": ["1500000"],
    "Le plafond est de 42\u202f000 lignes.": ["42000"],
    "The budget is ₹7,50,000.": ["750000", "750,000"],
    "The invoice is $1,234.56.": ["1234.56", "1234", "1,234.56"],
    "Open ports 610,620,630.": ["620", "610,620"],
    "Το γραφείο είναι στην Αθήνα.": ["ΑΘΗΝΑ", "αθηνα", "ΓΡΑΦΕΙΟ"],
    "ΝΕΑ ΟΔΟΣ": ["οδός", "νέα"],
    "ذَهَبَ مُحَمَّدٌ إِلَى العَمَلِ": ["محمد", "مُحَمَّد", "الى العمل"],
    "المكتب في القاهرة منذ ٢٠١٩": ["المَكْتَب", "القاهـــرة", "2019"],
    "שָׁלוֹם עוֹלָם": ["שלום"],
    "Большо\u0301й за\u0301мок": ["замок"],
    "Le cœur du dé\u00adploiement.": ["coeur", "deploiement"],
}


def misses(brain):
    """Return each query that finds anything but its own text, with what it found."""
    found = {
        (query, text): [hit.text for hit in brain.search(query).results]
        for text, queries in QUERIES.items()
        for query in queries
    }
    return {query: texts for (query, text), texts in found.items() if texts != [text]}


def store_all(brain):
    brain.promote([brain.capture(text).candidate_id for text in QUERIES], keep_both=True)


def test_hashes_numbers_and_unmarked_words_are_found(brain):
    store_all(brain)
    assert misses(brain) == {}
    assert brain.search(COMMIT[:7] + "f").results == ()
    assert not brain.recall(COMMIT[:13]).weak


def test_ids_that_begin_alike_are_told_apart(brain):
    first, second = (f"Order 507f1f77bcf86cd79943901{last} failed." for last in "12")
    store(brain, first, key="first"), store(brain, second, key="second")
    assert [hit.text for hit in brain.search("507f1f77bcf86cd799439011").results] == [first]


@pytest.mark.parametrize("length", [12, 16, 40])
def test_an_entry_full_of_hashes_is_stored_and_found(brain, length):
    count = 99_000 // (length + 3)
    hashes = [f"0x{hashlib.sha256(bytes(n)).hexdigest()[:length]}" for n in range(count)]
    brain.capture(" ".join(hashes))
    for query in (hashes[0][:9], hashes[-1]):
        assert brain.search(query, promoted_only=False).count == 1


def test_terms_that_a_migration_marks_as_outdated_are_rebuilt_on_opening(brain, database):
    store_all(brain)
    brain.add(write("notes.md", "\n\n".join(QUERIES)))
    sql("DELETE FROM entry_terms"), sql("DELETE FROM passage_terms")
    [script] = (one for one in migrations(database) if one.name == "0014_terms.sql")
    sql(script.read_text(encoding="utf-8"))

    with Brain() as reopened:
        # Its terms are the same as ever, so it is not indexed again.
        assert misses(reopened) == {"25,000": []}
        for query in ("ΑΘΗΝΑ", "10000", "محمد", COMMIT[:7], COMMIT[:13]):
            assert len(reopened.search_sources(query)) == 1
    assert sql("SELECT name FROM meta WHERE substr(name, 1, 8) = 'outdated'") == []


@pytest.mark.parametrize("field", ["text", "tags"])
def test_holding_finds_any_letters_in_any_case(brain, field):
    sought = {
        "Café": ("café", "CAFÉ", "cafe\u0301"),
        "ΟΔΟΣ": ("οδος", "ΟΔΟΣ"),
        "Straße": ("STRASSE", "straße"),
        "缓存🙂": ("存🙂",),
        'a "b" c\\d': ('"b" c\\',),
    }
    for number, word in enumerate(sought):
        store(brain, **{"text": f"Entry number {number}.", field: word})
    for number, parts in enumerate(sought.values(), start=1):
        for part in parts:
            listing = brain.entries(holding=part)
            assert ([one.id for one in listing.entries], listing.total) == ([f"claim_{number}"], 1)
