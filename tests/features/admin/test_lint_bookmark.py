"""In a large ledger, `lint` compares only the facts that are new or that clashed before."""

import pytest
from support import THIRTY, store

from brainconnect.core.ledger import conflicts
from brainconnect.features.admin import lint_bookmark


@pytest.fixture
def lint(brain, monkeypatch):
    """Runs `lint` as on a large ledger, and gives the pairs found and the entries compared."""
    monkeypatch.setattr(lint_bookmark, "_ALWAYS_COMPARED", 0)
    find_nearby = conflicts.find_nearby

    def run():
        compared = []

        def note(tx, searcher, entry, *others, **options):
            compared.append(entry.id)
            return find_nearby(tx, searcher, entry, *others, **options)

        with monkeypatch.context() as patch:
            patch.setattr(conflicts, "find_nearby", note)
            return [finding.entries for finding in brain.lint().findings], compared

    return run


def test_a_clash_is_reported_until_it_is_gone_and_clear_facts_are_compared_once(brain, lint):
    store(brain, THIRTY, scopes="global")
    store(brain, "Lunch is at noon.", scopes="global")
    assert [lint(), lint()] == [([], [1, 2]), ([], [])]
    twin = store(brain, THIRTY, scopes="project:shop")
    assert [lint(), lint()] == [([(1, 3)], [3]), ([(1, 3)], [1, 3])]
    brain.archive(twin)
    assert [lint(), lint()] == [([], [1]), ([], [])]


def test_an_upgrade_compares_everything_again(brain, lint, monkeypatch):
    store(brain, THIRTY)
    lint()
    monkeypatch.setattr(lint_bookmark, "checksum_code", lambda: 1)
    assert lint() == ([], [1])
