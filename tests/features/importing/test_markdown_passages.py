"""What becomes a passage of a Markdown file: whole thoughts and decisions, but no filler."""

import pytest

from brainconnect.features.importing import files
from brainconnect.features.importing.documents import File

TOPICS = "queue cache mailer router parser ledger sitemap billing search upload".split()
RULES = [
    f"Wrap each call to the {topic} in a retry, with a pause that doubles and a limit of five."
    for topic in TOPICS
]
LONG_LIST = "".join(f"- {rule}\n" for rule in RULES)
LONG_PROSE = "".join(f"{rule}\n\n" for rule in RULES)
MADR = """\
---
parent: Decisions
nav_order: 4
---
# Store Thumbnails

## Context and Problem Statement

Thumbnails fill the web servers' disks.

## Considered Options

* [Object storage](https://example.org/objects)
* [A network share](https://example.org/share)

## Decision Outcome

Chosen option: "Object storage", because

* it needs no mount, and
* it is billed by use.

## Pros and Cons of the Options

### A network share

#### Pros

* The code stays as it is.

#### Cons

* One more server to patch.

### Blobs in the database
"""


def parse(content, name="index.md"):
    document = files.read_file(File(name=name, text=content), "", None)
    assert document.problems == ()
    return document.passages


def texts(content, name="index.md"):
    return [passage.text for passage in parse(content, name)]


def holding(words, content):
    [text] = [text for text in texts(content) if words in text]
    return text


def test_a_short_section_stays_whole():
    section = "## Builds\n\nUse make.\n\n- Caches are in /tmp.\n- Logs are kept.\n\nAsk in chat."
    assert texts(section) == [
        "Builds: Use make.\n- Caches are in /tmp.\n- Logs are kept.\nAsk in chat."
    ]


@pytest.mark.parametrize(("body", "step"), [(LONG_LIST, 1), (LONG_PROSE, 2)], ids=["list", "prose"])
def test_a_long_section_is_cut_between_its_rules(body, step):
    assert [(one.line, one.heading, one.text) for one in parse(f"## Calls\n\n{body}")] == [
        (3 + step * number, "Calls", f"Calls: {rule}") for number, rule in enumerate(RULES)
    ]


@pytest.mark.parametrize(
    "support",
    [
        "**Why:** the replica lags.",
        "_Reason:_ the replica lags.",
        "This is because the replica lags.",
        "Unless the replica lags.",
        "For example:\n\n```\nreplica.read()\n```",
        "```\nreplica.read()\n```",
        "> Note: the replica lags.",
        "**Bad**\n\n```\nreplica.read()\n```",
        "### Rationale\n\nThe replica lags.",
    ],
)
def test_a_rule_keeps_its_reason_and_its_example(support):
    text = holding("replica", f"## Calls\n\n{LONG_PROSE}Read from the primary.\n\n{support}")
    assert text.startswith("Calls: Read from the primary.\n")


@pytest.mark.parametrize(
    "support",
    ["  - The replica lags.", "- Exception: the replica may serve reports.", "```\nreplica\n```"],
)
def test_an_item_keeps_its_reason_and_its_example(support):
    text = holding("replica", f"{LONG_LIST}- Read from the primary.\n{support}")
    assert text.startswith("Read from the primary.\n")


@pytest.mark.parametrize(
    "between", ["", "<!-- reviewed -->\n", "```\nretry()\n```\n"], ids=["plain", "comment", "code"]
)
def test_each_item_of_a_long_list_keeps_its_condition(between):
    found = texts(f"When the network is involved:\n\n{LONG_LIST}{between}- Log the last attempt.")
    assert len(found) == len(RULES) + 1
    assert all(text.startswith("When the network is involved:\n") for text in found)


def test_the_children_of_a_long_item_keep_its_words():
    children = LONG_LIST.replace("- ", "  - ") * 2
    assert set(texts(f"- Only in production\n{children}")) == {
        f"Only in production\n{rule}" for rule in RULES
    }


@pytest.mark.parametrize("heading", ["### {}", "**{}**"])
def test_subsections_keep_the_condition_that_announces_them(heading):
    first, second = heading.format("Rebase"), heading.format("Amend")
    content = (
        f"## Git\n\nOn shared branches, never do these:\n\n{first}\n\nRun git rebase.\n\n"
        f"{second}\n\nRun git commit --amend.\n\n## Tags\n\nSign them."
    )
    assert texts(content)[-3:] == [
        "Git > Rebase: On shared branches, never do these:\nRun git rebase.",
        "Git > Amend: On shared branches, never do these:\nRun git commit --amend.",
        "Tags: Sign them.",
    ]


def test_items_do_not_repeat_a_sentence_that_only_refers_elsewhere():
    reference = "See `docs/retries.txt` for worked examples."
    assert texts(f"{reference}\n\n{LONG_LIST}") == [reference, *RULES]


def test_code_that_opens_a_section_comes_with_its_explanation():
    content = f"## Setup\n\n```\n./bootstrap\n```\n\nOne script installs all.\n\n{LONG_PROSE}"
    assert texts(content)[0] == "Setup: ```\n./bootstrap\n```\nOne script installs all."


@pytest.mark.parametrize(
    ("source", "read"),
    [
        ("Press <kbd>Esc</kbd> to <strong>stop</strong>.</br>", "Press Esc to stop."),
        ("Log in as app.&lt;id&gt;&nbsp;&mdash; not root.", "Log in as app.<id> — not root."),
        ("<p>Write &lt;div&gt; and &amp;lt; so.</p>", "Write <div> and &lt; so."),
        ("Raise [`Retry`][app.Retry], says [the guide][1].", "Raise `Retry`, says the guide."),
        ("- #+BEGIN_WARNING\n  It is slow.\n  #+END_WARNING", "Warning: It is slow."),
        ("- Open tasks are due.\n  {{query (todo now)}}", "Open tasks are due."),
        ("Titles start with [fix][api], and `&lt;` or ?a&region; stay.", None),
    ],
)
def test_markup_is_reduced_to_what_a_reader_sees(source, read):
    assert texts(source) == [read or source]


def test_numbered_steps_stay_together_where_bullets_would_not():
    steps = "".join(f"{number}. {rule}\n" for number, rule in enumerate(RULES, start=1))
    assert texts(steps) == [steps.strip()]


def test_a_long_tables_rows_keep_its_header_and_lose_their_padding():
    rows = "".join(
        f"| `{topic}|x`     | {rule} |\n" for topic, rule in zip(TOPICS, RULES, strict=True)
    )
    [first, *_] = parse(f"| Part      | Rule |\n|---|---|\n{rows}")
    assert (first.line, first.text) == (3, f"| Part | Rule |\n| `queue|x` | {RULES[0]} |")


@pytest.mark.parametrize(
    "write_rule",
    ["- {}\n", "{}\n\n", "{}\n\n**Why:** it fails now and then.\n\n", "1. {0} {0}\n"],
    ids=["bullets", "paragraphs", "reasons", "numbers"],
)
@pytest.mark.parametrize("at", [0, 4, 9])
def test_changing_one_rule_changes_no_other_passage(write_rule, at):
    def split(rules):
        return set(texts("## Calls\n\n" + "".join(map(write_rule.format, rules))))

    before = split(RULES)
    new = "Give up at once on a refusal. " * 5
    edited = split([*RULES[:at], new, *RULES[at + 1 :]])
    added = split([*RULES[:at], new, *RULES[at:]])
    removed = split([*RULES[:at], *RULES[at + 1 :]])
    changes = [(len(before - after), len(after - before)) for after in (edited, added, removed)]
    assert changes == [(1, 1), (0, 1), (1, 0)]


def test_a_guides_title_is_left_out_unless_it_names_a_subject():
    content = "# {}\n\n## Tests\n\nUse the fake clock."
    assert texts(content.format("Acme Guidelines"), "AGENTS.md") == ["Tests: Use the fake clock."]
    assert parse(content.format("Billing"), "AGENTS.md")[0].heading == "Billing > Tests"
    assert (
        parse(content.format("Billing guide"), "billing.md")[0].heading == "Billing guide > Tests"
    )


@pytest.mark.parametrize("status", ["", "status: accepted\n"])
def test_the_outcome_is_the_decision_and_each_option_comes_after_it(status):
    passages = parse(MADR.replace("nav_order: 4\n", status or "nav_order: 4\n"))
    weighed = 'Chosen option: "Object storage".\nConsidered, not necessarily chosen:'
    assert [
        (one.line, one.kind, one.text.removeprefix("Store Thumbnails > ")) for one in passages
    ] == [
        (9, None, "Context and Problem Statement: Thumbnails fill the web servers' disks."),
        (
            13,
            None,
            f"Considered Options: {weighed}\n- Object storage (https://example.org/objects)\n"
            "- A network share (https://example.org/share)",
        ),
        (
            18,
            "decision",
            'Decision Outcome: Chosen option: "Object storage", because\n'
            "- it needs no mount, and\n- it is billed by use.",
        ),
        (
            27,
            None,
            f"Pros and Cons of the Options: {weighed} A network share\n"
            "Pros:\n- The code stays as it is.\nCons:\n- One more server to patch.",
        ),
        (35, None, f"Pros and Cons of the Options: {weighed} Blobs in the database"),
    ]


@pytest.mark.parametrize(
    "record",
    [
        "# Cache\n\n## Decision\n\nWe use Valkey.\n\n## Alternatives\n\n- Memcached",
        "# Cache\n\n## Rejected ideas\n\n### Memcached\n\nNo lists.\n\n## Decision\n\nValkey.",
        "# Cache\n\n## 2. Decision\n\n### Valkey\n\nLists.\n\n### Why not Memcached\n\nSlow.",
        "# Cache\n\n# Context\n\nSlow.\n\n# Options\n\n- Memcached\n\n# Resolution\n\nValkey.",
        "# Cache\n\n## Context\n\nOne option B is Memcached.\n\n## Decision\n\nWe use Valkey.",
        "# Cache\n\n## Options considered\n\n### Memcached\n\nFast.\n\n### Valkey (chosen)",
        "# Cache\n\n**Decision**\n\nValkey.\n\n**Alternatives**\n\n|Tool|\n|-|\n|Memcached|",
        f"# Cache\n\n**Decision:** Valkey.\n\n{LONG_PROSE}**Rejected:** Memcached.",
        f"# Cache\n\n## Decision\n\nValkey.\n\n## Options\n\n{LONG_LIST * 2}- Memcached is fast.",
    ],
)
def test_an_option_that_lost_comes_after_the_decision_however_the_record_is_laid_out(record):
    assert "Valkey" in holding("Memcached", record).partition("Memcached")[0]


@pytest.mark.parametrize(
    "entry",
    [
        "## {0}\n\n**Decision:** {1}.\n\n**Alternatives:**\n\n- {2}\n\n",
        "## {0}\n\n### Decision\n\n{1}.\n\n### Alternatives\n\n- {2}\n\n",
        "## Decision 7: {1}\n\nFor the {0}.\n\n### Alternatives considered\n\n- {2}\n\n",
    ],
)
def test_in_a_log_an_option_comes_with_its_own_decision(entry):
    log = "# Log\n\n" + entry.format("Mail", "Postfix", "Exim")
    text = holding("Memcached", log + entry.format("Cache", "Valkey", "Memcached"))
    assert ("Valkey" in text, "Postfix" in text) == (True, False)


def test_options_with_no_decision_say_that_they_were_only_considered():
    assert texts("## Alternatives considered\n\n- Memcached") == [
        "Alternatives considered: Considered, not necessarily chosen:\nMemcached"
    ]


def test_a_commands_options_are_not_ones_that_lost():
    usage = "## Usage\n\n### Options\n\n`--force` overwrites."
    for content in (usage, f"## Context\n\nSlow.\n\n## Decision\n\nA tool.\n\n{usage}"):
        assert holding("--force", content) == "Usage > Options: `--force` overwrites."


@pytest.mark.parametrize(
    "filler",
    [
        "---\ntype: note\nid: 20240101\nsidebar_position: 2\n---",
        "---\ndescription: Tests: how\nglobs: *.test.ts\nalwaysApply: false\n---",
        "[![CI](https://example.org/ci.svg)](https://example.org/ci) [![Docs][badge]][docs]",
        '<p align="center">\n  <a href="https://example.org"><img src="ci.svg" alt="CI"></a>\n</p>',
        "![The logo](logo.png)",
        "<!-- A note\n\nto self -->",
        "<style>\nh1 { color: red }\n</style>",
        "import Tabs from '@theme/Tabs';",
        "title:: Builds\nid:: 64f1c2aa-1111-4222-8333-123456789abc",
        "[TOC]",
        "Contents:\n\n1. [Builds](#builds)\n   - [Caches](#caches)",
        "- [Guide](docs/guide.md)\n- <https://example.org/faq>",
        "[Home](https://example.org) | [Chat](https://example.org/chat)",
        "The layout:\n\n```\nsrc/\n├── api/\n│   └── routes.py\n└── main.py\n```",
        "See @AGENTS.md",
        "@AGENTS.md\n@docs/style.md",
        "Please read [the guide](docs/guide.md) for more details.",
        "This file provides guidance to an agent working in this repository.",
    ],
)
def test_what_states_nothing_is_left_out(filler):
    [passage] = parse(f"{filler}\n\nBuilds use make.")
    assert (passage.line, passage.text) == (filler.count("\n") + 3, "Builds use make.")


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        ("```\nsrc/\n├── api/  # The routes\n└── main.py\n```", "api/  # The routes"),
        ("Each plugin must look like this:\n\n```\nx/\n├── a.py\n└── b.py\n```", "b.py"),
        ("Never edit:\n\n- CHANGELOG.md\n- NOTICE.md", "NOTICE.md"),
        ("Install these first:\n\n- [Docker](https://example.org/docker)", "Docker"),
        ("## Prerequisites\n\n- [Docker](https://example.org/docker)", "Docker"),
        ("- [Runbook](runbook.md): what to do when the queue is stuck", "stuck"),
        ("Read RELEASE.md before you tag a version.", "RELEASE.md"),
        ('<important if="you edit SQL">\nName each column.\n</important>', "you edit SQL"),
        ("<details><summary>On Windows</summary>\nUse WSL.\n</details>", "On Windows\nUse WSL."),
        ("Prefer <button> to <div>, and `std::move` to a copy.", "<div>, and `std::move`"),
        ("".join(f"{'  ' * depth}- level {depth}\n" for depth in range(30)), "level 29"),
    ],
)
def test_what_only_looks_like_filler_is_kept(content, kept):
    assert any(kept in text for text in texts(content))


def test_a_logseq_page_is_prose_without_its_properties():
    page = (
        "tags:: ops\n\n\t- We ship on Tuesdays.\n\t  id:: 64f1c2aa-1111-4222-8333-123456789abc\n"
        "\t\t- [[Ann]] is there. ((64f1c2aa-1111-4222-8333-123456789abd))\n"
        "## Rollback\ncollapsed:: true\n\t- Revert the tag.\n-\n"
    )
    assert texts(page) == ["We ship on Tuesdays.\n  - Ann is there.", "Rollback: Revert the tag."]


@pytest.mark.parametrize(
    "opening", ["type:: [[Tool]]\ndescription:: {}", "---\ndescription: {}\n---"]
)
def test_a_description_is_imported_only_from_a_note_that_says_nothing_else(opening):
    opening = opening.format("Rubs out a shape")
    assert texts(f"{opening}\n\n- ![A demo](demo.gif)", "Eraser.md") == ["Eraser: Rubs out a shape"]
    assert texts(f"{opening}\n\n- Press E.", "Eraser.md") == ["Eraser: Press E."]


@pytest.mark.parametrize(
    "filing",
    [
        "- Status: accepted\n- Date: 2020-09-27\n- Source: <https://example.org/adr6.md>",
        "- Status: accepted\n- Issue: [Slow pages](https://example.org/7)\n- Reviewers: Ops",
        f"- Status: accepted\n- Deciders: {'the cache team, ' * 13}\n- Ticket: OPS-7",
        "| Field | Value |\n|---|---|\n| Status | Accepted |\n| Ticket | OPS-7 |",
        "## Status\n\nAccepted\n\nAmends [5. Help comments](0005-help.md)",
        "## Links\n\n- Supersedes [20200926-use-memcached](20200926-use-memcached.md)",
    ],
)
def test_what_only_files_a_record_is_left_out(filing):
    record = f"# Cache\n\n{filing}\n\n## Context\n\nSlow.\n\n## Decision\n\nValkey."
    assert texts(record) == ["Cache > Context: Slow.", "Cache > Decision: Valkey."]


@pytest.mark.parametrize(
    ("opening", "kept"),
    [
        ("- Status: accepted\n- Scope: only the shop", "Cache: Scope: only the shop"),
        ("- Status: accepted\n- Issue: pages take 9 s", "Cache: Issue: pages take 9 s"),
        ("## Status\n\nAccepted\n\nAmended by [9](9.md)", "Cache > Status: Amended by 9"),
        ("## Links\n\nAmends 5, so keys expire.", "Cache > Links: Amends 5, so keys expire."),
    ],
)
def test_what_a_record_says_beside_its_filing_is_kept(opening, kept):
    record = f"# Cache\n\n{opening}\n\n## Context\n\nSlow.\n\n## Decision\n\nValkey."
    assert texts(record)[:-2] == [kept]


def test_a_long_diagram_does_not_cut_up_the_steps_above_it():
    steps, diagram = "1. Merge to main\n2. Build the image", "```\n" + "a --> b\n" * 200 + "```"
    assert texts(f"{steps}\n\n{diagram}") == [f"{steps}\n{diagram}"]
