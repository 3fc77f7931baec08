"""However a person words "remember", the statement is kept, without the asking."""

import pytest

from brainconnect.features.wishes.detection import find_wishes

# Each is a prompt, with a bar where the statement starts.
ASKED = """\
Remember that |we release on Thursdays now.
Remember that |the consumer now polls every 10 seconds.
Remember that |we now use ruff instead of black.
Remember that |this repo uses tantivy for search.
Please remember |the frontend uses pnpm, not npm.
Remember |the frontend uses pnpm.
Remember that |we still support Python 3.9.
Remember that |the API doesn't support pagination yet.
Remember that |staging currently runs Postgres 15.
Remember that |the billing service was renamed to ledger.
Remember that |we no longer deploy from Jenkins.
Remember that |the v1 tokens are no longer valid.
Remember that |we're migrating from Flask to FastAPI.
Remember that |this project targets Node 22.
Remember that |this service has no database of its own.
Remember that |there is no staging for the mobile app.
Remember that |there are two Redis clusters.
Remember that |the code freeze lasts until March 3.
Remember that |the gateway already retries three times.
Remember that |no deploys happen on Fridays.
Remember that |the webhook path is /hooks/{tenant}.
Remember that |the cache is cold after a deploy, so this matters for load tests.
Remember that |we need to sign every release.
Remember that |we just use SQLite in tests.
Remember |staging is read-only.
remember |tests live in spec/
Remember |all timestamps are UTC.
Remember |the default branch of the docs repo is trunk.
Remember |this repo uses tabs.
Remember |`make check` needs Docker.
Remember, |the queue is now SQS.
Remember: |deploys go through Argo now.
Remember:|the port is 8443.
Remember — |invoices are in euros.
Just remember that |the proxy strips cookies.
Oh and remember |the workers run on ARM.
One more thing: remember that |the CDN caches for a day.
Could you remember that |the on-call rota changes on Mondays?
Can you please remember |the linter is biome now?
Don't forget |the mobile app pins TLS certificates.
Do not forget that |we now squash every merge.
I want you to remember |the sandbox resets nightly.
Keep in mind for the future that |the VPN drops after 8 hours.
For future reference, |the admin panel now lives at /ops.
Save to memory: |the retry limit is now 5.
Update your memory: |we release on Thursdays now.
Make a note that |the warehouse is BigQuery.
Store this in your memory: |the region is eu-west-1.
Remember this: |exports use semicolons.
Fix the build. Also remember |the CI image is Debian now.
Thanks! Remember that |I'm using fish now.
""".splitlines()


def test_an_explicit_wish_gives_its_statement():
    found = {
        line: [wish.statement.lower() for wish in find_wishes(line.replace("|", ""))]
        for line in ASKED
    }
    assert found == {line: [line.partition("|")[2].removesuffix("?").lower()] for line in ASKED}


@pytest.mark.parametrize(
    "prompt",
    [
        "Remember that the server is down right now.",
        "Remember that we skip the linter for now.",
        "Remember that this test is flaky.",
        "Remember that the build is still failing.",
        "Remember that we still need to fix the header.",
        "Remember that you already changed the header.",
        "Remember that we're now working on the header.",
        "Remember that it uses pnpm now.",
        "Remember the tab the user has open.",
        "Remember the filters that are selected.",
        "Remember the scroll position when the page is reloaded.",
        "Remember which rows are selected.",
        "Remember to check the port is free.",
        "Remember the frontend uses pnpm?",
        "Remember me is broken on the login page.",
    ],
)
def test_a_reminder_or_a_feature_that_remembers_is_no_wish(prompt):
    assert find_wishes(prompt) == []


@pytest.mark.parametrize(
    ("prompt", "statement", "kind"),
    [
        ("ok, remember that we release on Thursdays.", "We release on Thursdays.", "fact"),
        ("Remember that pnpm is pinned.", "pnpm is pinned.", "fact"),
        ("Remember that we never force-push.", "We never force-push.", "preference"),
        ("From now on we use yarn.", "We use yarn.", "decision"),
        ("no, never push to main", "Never push to main", "preference"),
        ("No merge commits from now on.", "No merge commits.", "preference"),
        ("No force pushes allowed. Remember that.", "No force pushes allowed.", "fact"),
    ],
)
def test_the_statement_keeps_its_meaning_and_has_a_fitting_kind(prompt, statement, kind):
    assert [(wish.statement, wish.kind) for wish in find_wishes(prompt)] == [(statement, kind)]
