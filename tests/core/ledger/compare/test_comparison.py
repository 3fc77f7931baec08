"""Whether two texts conflict, say the same, or can both be true."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import parse_table

from brainconnect.core.ledger.compare import compare

SUITES = Path(__file__).parents[4] / "benchmarks/suites"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    parse_table("""
    The API timeout is 30 s. | The API timeout is now 60 s. | timeout: 30 s → 60 s
    Logs are kept for 30 days. | Logs are kept for 31 days. | Logs: 30 days → 31 days
    The cache holds 2 GB. | The cache holds 2 MB. | cache: 2 GB → 2 MB
    CI uses Python 3.1. | CI uses Python 3.10. | CI: 3.1 → 3.10
    Python 3.11 is required. | Python 3.12 is required. | Python: 3.11 → 3.12
    The report is sent daily. | The report is sent once a week. | report: daily → once a week
    The backup starts at 12 am. | The backup starts at 12 pm. | backup: 12 am → 12 pm
    Tracing is enabled. | Tracing is disabled. | Tracing: enabled → disabled
    We release on Tuesdays. | We release on Thursdays. | Tuesdays → Thursdays
    Borealis ships in June. | Borealis ships in March. | Borealis: June → March
    The audit is due 2027-03-14. | The audit is due 9 May 2027. | audit: 2027-03-14 → 9 May 2027
    Build: The dev port is 3000. | The dev port is 4000. | port: 3000 → 4000
    Use pnpm. The port is 80. | Use pnpm. The port is 81. | port: 80 → 81
    Merges need two reviews. | Merges need one review. | Merges: two → one
    The rate is 3e-4. | The rate is 1e-5. | rate: 3e-4 → 1e-5
    Keep latency under 30 ms. | Keep latency over 30 ms. | Keep latency: under → over
    The dog is called Rex. | The dog is named Bo. | dog: Rex → Bo
    LOG_LEVEL is set to warn. | LOG_LEVEL is set to debug. | LOG_LEVEL: warn → debug
    The health path is /alive. | The health path is /live. | path: /alive → /live
    The default branch is `main`. | The default branch is `trunk`. | branch: main → trunk
    Guests can post. | Guests can't post. | one denies what the other says: post
    Always squash commits. | Never squash commits. | one denies what the other says: squash commits
    """),
)
def test_another_value_for_the_same_thing_conflicts_and_says_why(old, new, reason):
    assert compare(old, new) == ("conflict", reason)
    assert compare(new, old).verdict == "conflict"


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    parse_table("""
    Fixtures live in tests/data. | Fixtures live in spec/data. | tests/data → spec/data
    The office is in Porto. | The office is in Portugal. | Porto → Portugal
    We use Redis for caching. | We use Varnish for caching. | Redis → Varnish
    Ann owns the billing module. | Bo owns the billing module. | Ann → Bo
    Ann reports to Bo. | Bo reports to Ann. | the order
    Ann reviews Bo. | Ann is reviewed by Bo. | the order
    """),
)
def test_another_name_is_not_certain_but_a_reviewer_should_see_both(old, new, difference):
    comparison = compare(old, new)
    assert comparison == ("related", f"nearly the same, but for {difference}")
    assert comparison.is_rival


@pytest.mark.parametrize(
    ("one", "other"),
    parse_table("""
    The API timeout is 30s. | The API timeout is 30 seconds.
    The API timeout is 2 minutes. | The API timeout is 120 s.
    Logs are kept for 365 days. | Logs are kept for a year.
    The pool has 12 workers. | The pool has twelve workers.
    The backup starts at 6 pm. | The backup starts at 18:00.
    Mina prefers tabs. | Tabs are what Mina prefers.
    Ann maintains the parser. | The parser is maintained by Ann.
    We ship to Spain and Italy. | We ship to Italy and Spain.
    The prod DB is Postgres. | The production database is PostgreSQL.
    """),
)
def test_the_same_in_other_words_is_a_duplicate(one, other):
    assert compare(one, other).verdict == compare(other, one).verdict == "duplicate"


@pytest.mark.parametrize(
    ("one", "other"),
    parse_table("""
    Staging listens on 8080. | Production listens on 9090.
    The timeout is 30 seconds. | The timeout is 60 seconds in staging.
    The timeout is 30 seconds. | The upload timeout is 60 seconds.
    The connect timeout is 2 s. | The read timeout is 20 s.
    Staging: The port is 3000 there. | The port is 4000 there.
    Worker 1 has 8 cores. | Worker 2 has 16 cores.
    Until 2022 the shop ran on Magento. | The shop runs on Shopify.
    If the disk is full, the job fails. | If the disk is slow, the job passes.
    The exporter supports CSV. | The exporter supports Parquet.
    The API uses Redis. | The API uses Kafka.
    Ann prefers Vim. | Ann prefers tea.
    Billing calls the tax API. | Billing calls the fraud API.
    Billing uses Stripe. | Billing calls the tax API.
    Revenue in Q1 was $2M. | Revenue in Q2 was $3M.
    Ann works at Acme. | Ann works on Atlas.
    Ann works on Atlas. | Ann works on Zephyr.
    Ann is 34. | Ann has 2 children.
    Ann is in Berlin. | Ann is Danish.
    The user has a dog named Rex. | The user has a cat named Tom.
    The API is deployed on Fly. | The API is hosted in Frankfurt.
    Ann's name is Anna. | Ann is learning Spanish.
    Ann is familiar with React. | Ann is familiar with Django.
    Ann paid $20. | Ann paid $35.
    The site is built with React. | The site is built with Tailwind.
    The tests need Docker for CI. | The tests need Redis for CI.
    Ann works at Acme. | Ann moved to Rome.
    The hook runs ruff. | The hook also runs mypy.
    The API uses SQLite. | The API does not use MySQL.
    The tool runs on Ruby 3. | The tool runs on Ruby 3.3.
    Acme was founded in Berlin. | Acme was founded in 1990.
    Acme was founded in Berlin. | Acme was founded in Germany.
    Ann starred in Alpha. | Ann starred in Omega.
    Admins can delete posts. | Guests cannot delete posts.
    The blog is on Hugo. | The blog moved from Ghost to Hugo.
    Fact number 12 about deployment. | Fact number 13 about deployment.
    We use Docker. | We use Poetry for packaging.
    Integration and Test do not change. | Integration tests need Podman running.
    Billing worker 1 handles refunds. | Billing worker 2 handles refunds.
    Port 80 is open. | Port 443 is open.
    The 8 GB runner is slow. | The 16 GB runner is slow.
    The library supports Python 3.11. | The library supports Python 3.12.
    Tests run on Python 3.11. | Tests run on Python 3.12.
    Retry when the status is 502. | Retry when the status is 503.
    The shop is closed on Saturdays. | The shop is closed on Sundays.
    Never deploy on Fridays. | Never deploy on Mondays.
    The launch is in June. | The launch is on 14 June.
    The build took 5 minutes. | The build took 9 minutes.
    The field may be null. | The field may not be null.
    Log a line if the file is locked. | Log a line if the file is not locked.
    The column is `UNIQUE`. | The column is `indexed`.
    The default branch is protected. | The default branch is main.
    Default: 5 | Default: 10
    Give the extension to enable. | Give the extension to disable.
    **Caching is available for:** | **Caching is not available for:**
    The API limit is 5 MB. That is for uploads. | The API limit is 9 MB. That is for exports.
    Staging differs. The API timeout is 5 s. | The API timeout is 9 s.
    """),
)
def test_what_can_be_true_together_is_never_a_conflict(one, other):
    assert compare(one, other).verdict != "conflict"
    assert compare(other, one).verdict != "conflict"


WORDS = """the a is are was not no of in on to from for with and , . : ( ; if only also we Ann Bo
API runs uses moved replaced left stopped before after enabled disabled instead 1 2 2020 3.1 v2 30s
half every day one -x /a/b `x` 缓存 é ſ ſecond US May \n"""
SENTENCES = st.lists(st.sampled_from(WORDS.split(" ")), max_size=9).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=1_500)
@given(SENTENCES, SENTENCES, SENTENCES, SENTENCES | st.text())
@pytest.mark.slow
def test_any_two_texts_get_a_verdict_and_none_conflicts_with_itself(start, one, other, end):
    old, new = f"{start} {one} {end}", f"{start} {other} {end}"
    verdict, reason = compare(old, new)
    assert reason or verdict == "related"
    assert compare(old, old + " ").verdict != "conflict"


@pytest.mark.parametrize(
    ("one", "other"),
    parse_table("""
    The timeout was raised to 30 seconds. | The timeout was lowered to 30 seconds.
    Deploys may use the staging key. | Deploys must use the staging key.
    Copy logs to the bucket. | Copy logs from the bucket.
    All services use TLS. | Some services use TLS.
    Use tabs and spaces. | Use tabs or spaces.
    Keep latency under 30 ms. | Keep latency over 30 ms.
    Only admins can deploy. | Admins can deploy.
    Builds always run on Linux. | Builds sometimes run on Linux.
    The freeze lasts until Friday. | The freeze lasts from Friday.
    """),
)
def test_a_small_word_can_keep_two_sentences_from_being_duplicates(one, other):
    assert "duplicate" not in (compare(one, other).verdict, compare(other, one).verdict)


@pytest.mark.parametrize("suite", sorted(SUITES.glob("pairs-tuning-*")), ids=lambda path: path.name)
def test_no_pair_that_can_hold_together_conflicts(suite):
    pairs = map(json.loads, (suite / "pairs.jsonl").read_text(encoding="utf-8").splitlines())
    labels = [pair["label"] for pair in pairs if compare(pair["old"], pair["new"])[0] == "conflict"]
    assert set(labels) == {"conflict"}
