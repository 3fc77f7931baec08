"""Importing Markdown: notes, decision records and vaults."""

import pytest
from support import ANY_LEDGER, DIRECTLY, EVERYWHERE, ROOT, files_holding, recalled, write

pytestmark = EVERYWHERE

RULES = """\
# CLAUDE.md

## Build

- Use **pnpm**, as in
  [the guide](docs/guide.md).
- The dev server port is 3000.
  - It reloads by itself.

## Checks

Run the checks with:

```sh
# not a heading
make check
```

This takes a minute. <!-- a note to self -->

## Style

Prefer [[Short functions|short functions]], and keep `**kwargs` out.
"""
RECORD = """\
# 4. Queue

Date: 2020-05-01

## Status

{status}

## Decision

Jobs go through Beanstalk.
"""


def passages(brain):
    return [(row.sources[0].quote_or_pointer, row.text) for row in brain.pending(limit=None)]


@pytest.mark.parametrize(
    "saved",
    [
        RULES,
        "\ufeff" + RULES.replace("\n", "\r\n"),
        RULES.replace("\n", " \n"),
        RULES.replace("# ", "#\xa0").replace("#\xa0not", "# not"),
    ],
    ids=["clean", "Windows", "trailing spaces", "pasted from a page"],
)
def test_passages_stand_alone_with_their_heading_and_line(brain, saved):
    brain.import_path(write("CLAUDE.md", saved))
    assert passages(brain) == [
        (
            "CLAUDE.md:5",
            "Build: - Use pnpm, as in the guide.\n- The dev server port is 3000.\n"
            "  - It reloads by itself.",
        ),
        (
            "CLAUDE.md:12",
            "Checks: Run the checks with:\n```\n# not a heading\nmake check\n```\n"
            "This takes a minute.",
        ),
        ("CLAUDE.md:23", "Style: Prefer short functions, and keep `**kwargs` out."),
    ]
    assert brain.candidate(1).sources[0].title == "Build"


def test_a_list_keeps_the_sentence_that_gives_it_its_meaning(brain):
    long_items = "".join(f"- folder{n} {'and more ' * 20}\n" for n in range(8))
    brain.import_path(
        write("AGENTS.md", f"Never edit:\n\n- dist\n- vendor\n\nNor these:\n\n{long_items}")
    )
    texts = [text for _, text in passages(brain)]
    assert texts[0] == "Never edit:\n- dist\n- vendor"
    assert [text.split(" and")[0] for text in texts[1:]] == [
        f"Nor these:\nfolder{n}" for n in range(8)
    ]


def test_a_superseded_record_is_history_from_its_successors_date(brain):
    report = brain.import_path(ROOT / "examples" / "decisions")
    assert report.problems == ()
    assert not any(
        "Beanstalk" in text[:60] for text in recalled(brain, "queue", include_pending=True)
    )
    brain.promote(brain.queue())

    [now] = brain.recall("background jobs queue", kinds="decision").items
    assert "PostgreSQL" in now.text
    assert now.sources[0].quote_or_pointer == "decisions/0003-queue-jobs-in-postgresql.md:16"
    [then] = brain.recall("background jobs queue", kinds="decision", as_of="2023-12-01").items
    assert ("Beanstalk" in then.text, then.trusted) == (True, False)
    assert then.valid_until == now.valid_from


@pytest.mark.parametrize(
    ("record", "current"),
    [
        (RECORD.format(status="Accepted"), True),
        (RECORD.format(status="Accepted. Supersedes [2](0002.md)."), True),
        (RECORD.format(status="Partly superseded"), True),
        (RECORD.format(status="Not deprecated"), True),
        (RECORD.format(status="Superseded by [9](missing.md)"), False),
        (RECORD.format(status="Accepted\n\nSuperceded by 9"), False),
        (RECORD.format(status="~~Accepted~~ Superseded"), False),
        (RECORD.format(status="**DEPRECATED**"), False),
        (RECORD.format(status="Rejected"), False),
        ("# Queue\n\n* **Status:** superseded\n* Date: 2020-05-01\n\nUse Beanstalk.", False),
        ("# Queue\n\n| Status | Superseded |\n|--|--|\n\nUse Beanstalk.", False),
        ("# Queue\n\n> This record has been superseded by 9.\n\nUse Beanstalk.", False),
        ("---\nStatus: superseded\n---\nUse Beanstalk.", False),
        ("---\nsuperseded-by: 9\n---\nUse Beanstalk.", False),
        ("---\ntitle: Plan: two\nstatus: superseded\n---\nUse Beanstalk.", False),
        ("# Tools\n\nUse Beanstalk.\n\n## Old API\n\nStatus: deprecated", True),
    ],
)
@ANY_LEDGER
def test_a_records_status_is_read_in_its_usual_spellings(brain, record, current):
    brain.import_path(write("0004.md", record), promote=True)
    assert len(recalled(brain, "Beanstalk")) == current
    assert len(recalled(brain, "Beanstalk", include_superseded=True)) == 1


def test_a_record_that_is_only_proposed_says_so(brain):
    brain.import_path(write("0004.md", RECORD.format(status="Proposed")))
    assert brain.candidate(1).text == "Queue (proposed) > Decision: Jobs go through Beanstalk."


def test_a_superseded_table_in_a_standing_record_is_history(brain):
    table = "\n**These ports have been superseded by 9.**\n\nWe use:\n\n|a|b|\n|-|-|\n|web|11300|\n"
    brain.import_path(write("0004.md", RECORD.format(status="Accepted") + table), promote=True)
    assert (len(recalled(brain, "Beanstalk")), recalled(brain, "11300")) == (1, [])
    assert len(recalled(brain, "11300", include_superseded=True)) == 1


def test_a_record_superseded_after_its_import_waits_for_a_person(brain):
    brain.import_path(write("0004.md", RECORD.format(status="Accepted")), promote=True)
    write("0004.md", RECORD.format(status="Superseded by 9"))

    for _ in range(2):
        assert brain.import_path("0004.md").outdated == 1
    assert [(one.passages, one.removed) for one in brain.waiting_documents()] == [((), (1,))]
    assert [item.stale for item in brain.recall("Beanstalk").items] == [True]

    assert brain.import_path("0004.md", promote=True).added == 0
    assert recalled(brain, "Beanstalk") == []


def test_importing_an_edited_file_follows_its_changes(brain):
    brain.import_path(write("CLAUDE.md", RULES), promote=True)
    edited = "Lunch is at noon.\n\n" + RULES.replace("3000", "4000").split("## Style")[0]

    report = brain.import_path(write("CLAUDE.md", edited), promote=True)

    assert (report.added, report.unchanged, report.outdated) == (2, 1, 2)
    assert ["4000" in text for text in recalled(brain, "dev server port")] == [True]
    assert recalled(brain, "short functions") == []
    assert [s.quote_or_pointer for s in brain.recall("checks").items[0].sources] == ["CLAUDE.md:14"]


def test_a_passage_that_another_file_still_has_is_not_retired(brain):
    write("docs/CLAUDE.md", "Use pnpm.\n\nLunch is at noon.")
    write("docs/AGENTS.md", "Use pnpm.")
    brain.import_path("docs", promote=True)
    write("docs/CLAUDE.md", "Lunch is at noon.")
    brain.import_path("docs", promote=True)
    assert recalled(brain, "pnpm") == ["Use pnpm."]


def test_damaged_front_matter_is_read_and_files_stay_as_they_are(brain):
    notes = {
        "colon.md": "---\ntitle: Plan: phase two\n---\nBody one.",
        "quote.md": '---\ntitle: "Unclosed\n---\nBody two.',
        "windows.md": "\ufeff---\r\ntitle: no\r\ntags: [a, b]\r\n---\r\nBody three.",
        "dated.md": "---\ntitle: 2024-05-01\n---\nBody four.",
    }
    paths = {write(f"notes/{name}", text): text.encode() for name, text in notes.items()}
    report = brain.import_path("notes")
    texts = {text for _, text in passages(brain)}
    assert {
        "Plan: phase two: Body one.",
        "Unclosed: Body two.",
        "no: Body three.",
        "2024-05-01: Body four.",
    } == texts
    assert report.notes == ()
    assert {path: path.read_bytes() for path in paths} == paths


def test_notes_with_clashing_titles_all_survive(brain):
    for number, name in enumerate(("a/Daily log.md", "a/daily-log.md", "b/Daily log.md")):
        write(f"vault/{name}", f"Met with {('Ann', 'Bo', 'Cy')[number]}.")
    brain.import_path("vault", promote=True)
    assert len(recalled(brain, "met")) == 3


def test_a_vaults_properties_are_facts_and_all_that_is_skipped_is_named(brain):
    write("vault/Kyoto.md", '---\ncountry: "[[Japan]]"\ncreated: 2023-09-12\n---\n![[Map.base]]')
    for skipped in (".obsidian/app.json", "Templates/Place.md", "photo.png", "Empty.md"):
        write(f"vault/{skipped}", "")
    write("vault/package.json", '{"name": "x"}')
    report = brain.import_path("vault")
    assert [text for _, text in passages(brain)] == ["Kyoto: country: Japan"]
    assert report.problems == ()
    assert {note.file.split("/")[1] for note in report.notes} == {
        ".obsidian",
        "Templates",
        "photo.png",
        "Empty.md",
        "package.json",
    }


def test_the_stored_source_is_masked_too(brain, home):
    text = (
        "<!-- DB_PASSWORD=made-up-one-1 -->\n\n## Password\n\nmade-up-two-2\n\n## Lunch\n\nAt noon."
    )
    brain.import_path(write("README.md", text))
    assert files_holding(home, "made-up") == []
    assert files_holding(home, "<!-- DB_PASSWORD") != []


def test_a_prohibition_is_never_split_from_what_it_forbids(brain):
    text = "Never do any of these.\n\n- Force-push to main\n- Skip the tests\n\n"
    text += "**Forbidden**\n\n- Edit generated files"
    brain.import_path(write("AGENTS.md", text))
    assert [text for _, text in passages(brain)] == [
        "Never do any of these.\n- Force-push to main\n- Skip the tests",
        "Forbidden: Edit generated files",
    ]


def test_no_words_are_lost_or_left_as_fragments(brain):
    text = "## Always use pnpm, never npm\n\n## Later\n\n"
    text += "## Events\n\nCall handlers[name](event).\n\nPrice\n\n$5"
    report = brain.import_path(write("AGENTS.md", text))
    assert [text for _, text in passages(brain)] == [
        "Always use pnpm, never npm",
        "Events: Call handlers[name](event).\nPrice\n$5",
    ]
    assert [note.line for note in report.notes] == [3]


def test_a_rejected_record_was_never_true(brain):
    brain.import_path(write("0004.md", RECORD.format(status="Rejected")), promote=True)
    assert recalled(brain, "Beanstalk", as_of="2021-01-01") == []
    assert recalled(brain, "Beanstalk", include_superseded=True)[0].startswith("Queue (rejected)")


@pytest.mark.parametrize(
    "later", [RECORD.format(status="Superseded"), "# 4. Queue\n"], ids=["superseded", "removed"]
)
@pytest.mark.parametrize("between", ["nothing", "undo", "edit", "rename"])
@DIRECTLY
def test_what_a_file_gave_up_is_retired_whatever_happened_in_between(brain, later, between):
    path = write("0004.md", RECORD.format(status="Accepted"))
    brain.import_path(path, promote=True)
    if between == "edit":
        brain.edit(1, "All jobs go through Beanstalk.")
    if between == "rename":
        path = path.rename("queue.md")
        brain.import_path(path, promote=True)
    brain.import_path(write(path, later), promote=True)
    if between == "undo":
        brain.undo()
        assert recalled(brain, "Beanstalk") != []
        brain.import_path(path, promote=True)
    assert recalled(brain, "Beanstalk") == []


def test_a_change_replaces_the_trusted_version_past_a_rejected_one(brain):
    def say(cache, **options):
        brain.import_path(write("AGENTS.md", f"Sessions are cached in {cache}."), **options)

    say("Redis", promote=True)
    say("Valkey")
    brain.reject(2)
    say("Memcached", promote=True)
    assert recalled(brain, "sessions") == ["Sessions are cached in Memcached."]
    brain.import_path(write("AGENTS.md", "Lunch is at noon."), promote=True)
    say("Memcached", promote=True)
    assert recalled(brain, "sessions") == ["Sessions are cached in Memcached."]


def test_a_new_title_brings_back_nothing_that_a_person_rejected_or_reworded(brain):
    body = "\n\n## Logs\n\nLogs go to Loki.\n\n## Lunch\n\nLunch is at noon."
    brain.import_path(write("notes.md", "# Rules" + body), promote=True)
    brain.reject(1)
    brain.edit(2, "Lunch is at one.")
    brain.import_path(write("notes.md", "# House style" + body), promote=True)
    assert [claim.text for claim in brain.claims()] == ["Lunch is at one."]


@pytest.mark.parametrize("title", ["Net", "Net" + " and more" * 30], ids=["short", "long"])
def test_the_passages_of_one_document_never_contradict_each_other(brain, title):
    manual = f"""# {title}

## `connect(host, callback)`

- `host` {{string}}
- `port` {{number}}
- `callback` {{Function}} Called once the socket has connected to the host.

## Links

- <https://example.org/guide>
- <https://example.org/faq>

## Limits

- The API timeout is 30 seconds.
- The API timeout is 60 seconds.
- {"Requests wait their turn. " * 30}
"""
    brain.import_path(write("net.md", manual), promote=True)
    assert brain.contradictions() == []
    assert len([claim for claim in brain.claims() if "timeout" in claim.text]) == 2


def test_a_value_under_the_same_heading_of_another_file_is_a_rival(brain):
    for name, port in (("AGENTS.md", 3000), ("CLAUDE.md", 4000)):
        brain.import_path(write(name, f"# Dev server\n\n## Port\n\n{port}"), promote=True)
    assert len(brain.contradictions()) == 1


def test_the_same_property_of_two_notes_is_no_contradiction(brain):
    write("notes/Thing.md", "url:: https://example.org/Thing")
    write("notes/Tutorial.md", "url:: https://example.com/ Table of Contents\n\nChapter 8: Rules")
    write("notes/Service.md", "timeout:: 30s")
    write("notes/Redis.md", "The timeout is 60s.")
    assert brain.import_path("notes", promote=True).promoted == 4
    assert brain.contradictions() == []


def test_the_items_after_one_lead_in_are_not_rivals(brain):
    options = """# Net

## Connecting

For TCP connections, available `options` are:

* `family` {number}: Version of IP stack. Must be `4`, `6`, or `0`. Default: `0`.
* `host` {string} Host the socket should connect to. Default: `'localhost'`.
* `keepAlive` {boolean} If set to `true`, it keeps an idle socket open. Default: `false`.
""" + "".join(f"* `retry{n}` {{number}} {'It waits a while. ' * 12}\n" for n in range(8))
    brain.import_path(write("net.md", options), promote=True)
    assert sum("available `options` are:\n" in one.text for one in brain.claims()) > 2
    assert brain.contradictions() == []
