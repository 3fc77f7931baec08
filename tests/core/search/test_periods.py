"""Reading the period of time that a question names."""

from datetime import date

import pytest

from brainconnect.core.search.periods import find_period

TODAY = date(2025, 3, 12)


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("What broke in May 2023?", "2023-05-01", "2023-06-01"),
        ("on 9 July, 2022", "2022-07-09", "2022-07-10"),
        ("on Dec 31st 2022", "2022-12-31", "2023-01-01"),
        ("the 2024-02-29 outage", "2024-02-29", "2024-03-01"),
        ("last March", "2024-03-01", "2024-04-01"),
        ("in March", "2025-03-01", "2025-04-01"),
        ("in October", "2024-10-01", "2024-11-01"),
        ("during 2021", "2021-01-01", "2022-01-01"),
        ("Q4 2024 revenue", "2024-10-01", "2025-01-01"),
        ("last summer", "2024-06-01", "2024-09-01"),
        ("yesterday", "2025-03-11", "2025-03-12"),
        ("3 days ago", "2025-03-09", "2025-03-10"),
        ("last week", "2025-03-03", "2025-03-10"),
        ("three months ago", "2024-12-01", "2025-01-01"),
    ],
)
def test_a_question_names_a_period(question, start, end):
    assert tuple(map(str, find_period(question, TODAY))) == (start, end)


@pytest.mark.parametrize(
    "question", ["May I deploy?", "RSA 2048 keys", "march on", "in ſpring", "9999 years ago"]
)
def test_other_words_and_numbers_are_not_dates(question):
    assert find_period(question, TODAY) is None
