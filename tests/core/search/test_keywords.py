"""Search by keyword."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import recalled, store

from brainconnect import InvalidRequest

RULE = "Do NOT skip pre-commit for C++ files in src/net."


def found(brain, terms, **options):
    return [hit.text for hit in brain.search(terms, **options).results]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        *((RULE, query) for query in ("pre-commit", "precommit", "C++", "src/net", "do NOT skip")),
        *((RULE, query) for query in ('"skip', "skip*", "skip AND (files", "files:skip OR")),
        ("Deployments are running slowly.", "deployment runs"),
        ("Call getUserById first.", "user by id"),
        ("Call getUserById first.", "get_user_by_id"),
        ("We run postgresql.", "PostgreSQL"),
        ("We run PostgreSQL.", "postgresql"),
        ("See src/net/http_client.cc.", "http_client.cc"),
        ("Never pass --no-verify.", "--no-verify"),
        ("It needs Python v3.11.", "3.11"),
        ("Ask IT for a laptop.", "IT"),
        ("我们用Redis做缓存", "缓存"),
        ("我们用Redis做缓存", "Redis"),
        ("我们用Redis做缓存", "缓"),
        ("本番環境は東京にあります", "東京"),
        ("ｻｰﾊﾞｰは東京", "サーバー"),
        ("Документация пишется на русском языке.", "документацию русский"),
        ("The office is in Đà Nẵng.", "da nang"),
    ],
)
def test_keywords_find_words_identifiers_and_other_scripts(brain, text, query):
    store(brain, "Unrelated: the C compiler is clang.")
    store(brain, text)
    assert found(brain, query) == [text]
    assert recalled(brain, query)[0] == text


def test_a_query_with_no_words_is_empty_and_no_error(with_model, brain):
    store(brain, RULE)
    assert found(brain, "*") == recalled(brain, "*") == []


def test_search_wants_every_term_and_labels_what_is_not_trusted(brain):
    store(brain, "Billing deploys on Tuesday.")
    brain.capture("Billing deploys on Friday too.")
    brain.reject(brain.capture("Billing deploys never.").candidate_id)
    assert found(brain, "billing friday") == []
    hits = brain.search("billing deploys", promoted_only=False).results
    assert {(hit.id, hit.status, hit.trusted) for hit in hits} == {
        (1, "promoted", True),
        (2, "pending", False),
    }


@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.text() | st.text("\"'*^:(){}+-#./\\_ aNEARORT0"))
@pytest.mark.slow
def test_any_text_can_be_stored_and_is_a_plain_query(brain, text):
    try:
        receipt = brain.capture(f"marker {text}")
    except InvalidRequest:
        assert "\0" in text
        return
    stored = brain.claim(receipt.candidate_id).text
    hits = found(brain, stored, promoted_only=False, limit=1_000)
    assert stored in hits or receipt.quarantined
