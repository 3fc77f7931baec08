"""What the vault says: trusted facts only, as text, with links that resolve."""

import re
import unicodedata
from datetime import timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import (
    INJECTION,
    SIXTY,
    SQLITE,
    THIRTY,
    extracted_claim,
    file_claims_from,
    sql,
    store,
    write_rows,
)

from brainconnect import Brain, InvalidRequest, StateConflict
from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.subjects import make_file_stem

REDIS = ("We cache sessions in Redis.", "Queues live in Redis too.", "Nobody flushes Redis.")
KEY = "AKIA" + "Q7RT2MZX4LPB9WNC"


def pages(home):
    root = home / "wiki"
    return {
        file.relative_to(root).as_posix().removesuffix(".md"): file.read_text(encoding="utf-8")
        for file in root.rglob("*.md")
    }


def holding(home, text):
    return {name for name, body in pages(home).items() if text in body}


def assert_linked(home):
    """Every link names a file exactly, and every page can be reached from the index."""
    links = {name: re.findall(r"\[\[([^|\]]+)", body) for name, body in pages(home).items()}
    reached, todo = set(), ["index"]
    while todo:
        if (name := todo.pop()) not in reached:
            reached.add(name)
            todo += links[name]
    assert reached == set(links)


def fill(brain):
    store(brain, REDIS[0], scopes="repo:acme/api", tags="constraint", proposed_by="codex")
    store(brain, REDIS[1], scopes="project:atlas", kind="decision")
    store(brain, "Atlas is our map service.", kind="project", key="atlas", tags="services")
    store(brain, "Mina Okafor leads the data team.", kind="contact", key="Mina Okafor")
    store(brain, "Answer first.", kind="preference", tags="communication", scopes="user:ann")
    drafted = extracted_claim(
        "Omar owns billing.", entities=[{"name": "Omar", "kind": "person"}, "billing"]
    )
    brain.promote(file_claims_from(brain, "handbook.md", drafted).claims, reviewer="lena")


def test_each_subject_has_a_page_and_each_fact_its_provenance(brain, home, clock):
    fill(brain)
    rendered, vault = brain.render(), pages(home)

    assert {re.sub("--.*", "", name) for name in vault} == {
        *("index", "ledger", "log", "preferences", "scopes/global", "sources/handbook-md"),
        *("projects/acme-api", "projects/atlas", "entities/redis", "entities/billing"),
        *("people/mina okafor", "people/omar", "people/user-ann"),
        *("concepts/constraint", "concepts/services", "concepts/communication"),
    }
    assert (rendered.facts, rendered.pages, rendered.changed) == (6, 16, 16)
    assert_linked(home)
    assert re.search(
        r"- We cache sessions in Redis.\n  - claim_1 · \[\[projects/\S+\|repo:acme/api]] · high "
        r"confidence · proposed by codex \(as \S+\) · promoted by \S+ on 2025-06-01 · "
        r"from source_1",
        vault["entities/redis"],
    )
    assert "promoted by lena" in vault["people/omar"] and "[[sources/" in vault["people/omar"]
    assert "Atlas is our map service." in vault["projects/atlas"]
    assert "[[projects/atlas|project:atlas]]: services" in vault["index"]
    assert "## Communication\n\n- Answer first." in vault["preferences"]
    assert "- 2025-06-01 [promoted] entry 6, by lena (as " in vault["log"]
    assert re.findall("^## (.*)", vault["ledger"], re.MULTILINE) == [
        *("Project facts", "Decisions", "Constraints", "Known failures"),
        *("Model/worker performance", "Superseded facts", "Pending candidates", "Sources"),
    ]
    assert f"## Decisions\n\n- {REDIS[1]}" in vault["ledger"]


def test_nothing_but_a_trusted_and_current_fact_is_quoted(brain, home, clock):
    brain.edit(store(brain, THIRTY), SIXTY)
    store(brain, "The port is 8080.")
    store(brain, "The port is 9090.")
    brain.capture("Zebras are pending.")
    brain.capture(INJECTION)
    brain.reject(brain.capture("Yaks were rejected.").candidate_id, reason="Ferrets are a note.")
    brain.archive(store(brain, "Walruses were archived."))
    store(brain, "Voles come later.", valid_from="2025-07-01")
    store(brain, "Urchins end soon.", valid_until="2025-06-10")
    brain.digest()

    assert holding(home, SIXTY) == {"ledger", "scopes/global", "digests/2025-06-01"}
    for text in ("30 seconds", "8080.", "9090.", "Zebra", "Ignore", "Yak", "Ferr", "Walr", "Vole"):
        assert holding(home, text) == set()
    ledger = pages(home)["ledger"]
    for told in ("replaced by claim_2", "claim_3 against claim_4", "candidate_5", "quarantine: 1"):
        assert told in ledger

    assert holding(home, "Urchins")
    clock.shift(timedelta(days=40))
    brain.render()
    assert holding(home, "Voles") and not holding(home, "Urchins")


def test_what_got_past_older_rules_is_screened_on_the_way_out(brain, home):
    for text in ("One is fine.", "Two is fine too."):
        store(brain, text)
    sql(f"UPDATE entries SET text = 'The Deploy key is {KEY}.' WHERE id = 1")
    sql(f"UPDATE entries SET text = '{INJECTION}' WHERE id = 2")
    assert brain.render().facts == 1
    assert holding(home, "The Deploy key is █") and not holding(home, KEY) | holding(home, "Ignore")
    assert "Withheld by the safety scan: 1." in pages(home)["ledger"]


def test_a_source_that_an_agent_adds_after_the_review_is_not_shown(brain, agent, home):
    store(brain, THIRTY)
    brain.render()
    agent.capture(THIRTY, origin="other", source_ref="see evil.example")
    assert brain.render().changed == 0


def test_a_draft_is_marked_and_loses_its_text_with_one_of_its_facts(brain, home):
    claims = [store(brain, text) for text in REDIS]
    brain.save_writeup("page", "Redis", claims, "It holds much.\n\n# Truth\n![[x]]", model="small")
    [path] = brain.render().fresh
    draft = (home / path).read_text(encoding="utf-8")
    assert "> [!warning] Draft: a model's prose" in draft and "> It holds much." in draft
    assert "> \\# Truth" in draft and len(holding(home, "It holds much.")) == 1
    assert "[[syntheses/redis" in pages(home)["entities/redis"]
    assert_linked(home)

    brain.archive(claims[0])
    rendered = brain.render()
    assert (rendered.fresh, rendered.needs_synthesis_review) == ((), (path,))
    assert holding(home, "out of date") and not holding(home, "It holds much.")
    assert brain.lint().counts == {"synthesis_unreviewed": 1}


@pytest.mark.parametrize(
    "text",
    [
        "Use snake_case names, C# or C++ (not Go); it costs $5, or 10% more. See issue #12!",
        r"Logs are in C:\Users\ann and ~/logs; a < b, 2 * 3 = 6, R&D's https://x.example/a_b#c",
        "Run `make test` or `pytest --lf` on std::vector, at 10:30 -> done.",
        "Set `make VERSION=$1` for `web.<env>`, then use `localhost:8080` or `govuk::app`.",
        "می‌خواهم 我们用Redis做缓存 Đà Nẵng",
    ],
)
def test_ordinary_prose_is_left_as_it_is(text):
    assert markdown.escape_paragraph(text, "  ") == text


PIECES = [
    *"[[ ]] ![[ ![a](b) [a]: <img> <% <!-- %% == ~~ ``` ` `a` `=x` $ $$ $= ^a #a # --- ===".split(),
    *"> - + * ** _ __ | :-: 1. 2) \\ &amp; &#35; :: a b 1 <a@b.c> . é".split(),
    *"`<b>` `$a` `a[ ]` `<a\xa0b>` ~~~".split(" "),
    *(" ", "    ", "\t", "\n", "\n\n"),
]


@settings(max_examples=1_500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
@example("`$1.[[`")
@pytest.mark.slow
def test_any_text_stays_one_paragraph_of_that_text(text):
    written = markdown.escape_paragraph(text, "  ")
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(f"- {written}\n")
    assert [one.tag for one in tokens] == ["ul", "li", "p", "", "p", "li", "ul"]
    parts = tokens[3].children
    assert {one.type for one in parts} <= {"text", "hardbreak", "code_inline"}
    shown = "".join(f"`{p.content}`" if p.type == "code_inline" else p.content for p in parts)
    assert shown.split() and "".join(shown.split()) == "".join(text.split())
    # What Obsidian and its plugins add to Markdown.
    bare = re.sub(r"\\.|`[^`]*`", "x", written)
    assert not re.search(r"\[\[|%%|<%", re.sub(r"\\.", "x", written))
    assert not any(p.type == "code_inline" and re.match(r"\$?=", p.content) for p in parts)
    assert not re.search(r"\[\[|%%|==|<%|\S\$|(?<!\S)[#^]a|::\s", bare)


@pytest.mark.parametrize(
    "code", ["=this.x", "$=dv.x", "dice: 1d6", "INPUT[text:a]", "a [[b]]", "a <% b", "<img src=x>"]
)
def test_code_that_a_plugin_could_run_is_text_and_the_next_span_is_still_code(code):
    [inline] = MarkdownIt().parseInline(markdown.escape_paragraph(f"`{code}` and `b`", "  "))
    assert [one.content for one in inline.children] == [f"`{code}` and ", "b"]


@SQLITE
def test_fenced_code_keeps_its_layout_and_loses_its_language(brain, home):
    code = 'if [ -n "$1" ]; then\n\n    rm dist/*_<name>\nfi\n'
    store(brain, f"Run:\n\n```dataviewjs\n{code}```\n# Not this:\n```\n<% run %> [[x]]\n```")
    brain.render()
    page = pages(home)["scopes/global"]
    [fence] = [one for one in MarkdownIt().parse(page) if one.type == "fence"]
    assert (fence.info, fence.content) == ("", code)
    assert "\\# Not this" in page and "<%" not in page and "\n  - claim_1 · " in page
    assert_linked(home)


@SQLITE
def test_a_project_entry_finds_its_scope_however_its_key_is_spelled(brain, home):
    store(brain, "Atlas Web draws maps.", kind="project", key="Atlas Web", tags="services")
    store(brain, "Tiles are cached.", scopes="project:atlas-web")
    brain.render()
    vault = pages(home)
    assert [name for name in vault if name.startswith("projects/")] == ["projects/atlas-web"]
    assert re.findall(r"claim_\d", vault["projects/atlas-web"]) == ["claim_1", "claim_2"]
    assert "project:atlas-web]]: services" in vault["index"]


@SQLITE
def test_the_log_gives_a_run_of_entries_as_a_range(brain, home):
    ids = [brain.capture(f"Room r{number} is free.").candidate_id for number in range(6)]
    brain.promote(ids[:3] + ids[4:])
    brain.render()
    assert "[promoted] entries 1 to 3, 5, 6, by " in pages(home)["log"]


def test_markup_in_a_scope_a_tag_or_a_name_makes_no_link_of_its_own(brain, home):
    odd = "x]] [[y|<b>#z"
    store(brain, "See [[Secret]] and ![[Secret]].", scopes=f"project:{odd}", tags=odd)
    store(brain, f"Call `{odd}` now.", kind="contact", key=odd, proposed_by=f"{odd} · promoted by")
    brain.render()
    assert_linked(home)
    assert not holding(home, "<b>") and not holding(home, "· promoted by (as")


def test_file_names_are_safe_on_every_disk_and_never_shared():
    keys = [
        *("daily log", "Daily log", "daily-log", "daily log.", "daily log ", "daily/log"),
        *("con", "CON", "nul.txt", "com1", "com¹", "..", ".", "a:b", "a\\b", "claude", "index"),
        *("é", "e\u0301", "e", "ß", "ss", "İ", "ǰ", "한국", "한글", "東京", "🙂", "ｆ", "f"),
        *("x" * 300, "x" * 301, "語" * 300),
    ]
    stems = [make_file_stem(key) for key in keys]
    assert len({one.casefold() for one in stems}) == len(keys)
    for one in stems:
        assert re.fullmatch(r"\w[\w -]*", one) and len(one.encode()) < 200 and one[-1] != " "
        assert unicodedata.normalize("NFD", one) == one
        assert one not in ("con", "com1", "claude", "index")
    assert make_file_stem("redis") == "redis"


@pytest.mark.parametrize(
    ("name", "slug"),
    [("Zoë Müller", "zoe-muller"), ("김민수", "gimminsu"), ("प्रिया शर्मा", "प्रिया-शर्मा")],
)
def test_a_file_name_can_be_read_in_any_script(name, slug):
    assert make_file_stem(name).partition("--")[0] == slug


def test_scopes_that_differ_only_in_case_keep_their_own_pages(brain, home):
    scopes = ["project:atlas", "project:Atlas", "repo:atlas", "project:global", "global"]
    for number, scope in enumerate(scopes):
        store(brain, f"Room r{number} is free.", scopes=scope)
    brain.render()
    own = [holding(home, f"Room r{number} ") - {"ledger"} for number in range(len(scopes))]
    assert len({name.casefold() for [name] in own}) == len(scopes)


def test_a_name_that_turns_out_to_be_a_person_keeps_its_old_page_as_a_pointer(brain, home):
    store(brain, "Ask Mina about keys.")
    store(brain, "Lunch is with Mina.")
    brain.render()
    store(brain, "She leads the data team.", kind="contact", key="Mina")
    assert brain.render().removed == ()
    assert "[[people/mina|Mina]]" in pages(home)["entities/mina"]
    assert "Ask Mina" in pages(home)["people/mina"] and "She leads" in pages(home)["people/mina"]


def test_both_databases_give_the_same_bytes_at_any_time(home, tmp_path, empty_postgres, clock):
    with Brain() as brain:
        fill(brain)
        brain.render()
        brain.transfer(empty_postgres)
    clock.shift(timedelta(days=3))
    with Brain(tmp_path / "other", db=empty_postgres) as other:
        other.render()
    assert pages(tmp_path / "other") == pages(home)


@SQLITE
@pytest.mark.slow
def test_long_lists_are_split_and_one_change_rewrites_only_its_parts(brain, home):
    texts = [f"Both svc{n // 2} and the Gateway log to file f{n}.txt daily." for n in range(1_000)]
    rows = [{"text": text, "kind": "decision" if n % 7 else "fact"} for n, text in enumerate(texts)]
    brain.import_path(write_rows("rows.jsonl", rows), promote=True)
    first = brain.render()
    assert_linked(home)
    assert max(len(body.encode()) for body in pages(home).values()) < 70_000
    assert first.facts > 900 and any(name.startswith("index/") for name in pages(home))
    before = {file: file.stat().st_mtime_ns for file in home.glob("wiki/**/*.md")}
    [target] = brain.recall("f701.txt", limit=1).items
    own = holding(home, f"- {target.id} ·")

    brain.rate(target.id, confidence="verified")
    changed = brain.render().rendered
    assert {path.removeprefix("wiki/").removesuffix(".md") for path in changed} == {*own, "log"}
    touched = {file for file, at in before.items() if file.stat().st_mtime_ns != at}
    assert touched == {home / path for path in changed} and len(own) == 5

    store(brain, "Nobody restarts the Gateway.")
    later = brain.render()
    assert (later.removed, later.changed <= 7) == ((), True)
    assert brain.render().rendered == ()
    again = brain.render(rewrite=True)
    assert (len(again.rendered), again.changed) == (again.pages, 0)


def test_a_digest_has_its_days_facts_and_follows_the_ledger(brain, home, clock):
    first = store(brain, THIRTY)
    clock.shift(timedelta(days=31))
    store(brain, REDIS[0])
    digested = brain.digest("2025-06-01")
    assert (digested.path, digested.facts) == ("wiki/digests/2025-06-01.md", 1)
    page = pages(home)["digests/2025-06-01"]
    assert THIRTY in page and "Entries proposed: 1." in page and REDIS[0] not in page
    assert "log/2025-06" in pages(home)
    assert_linked(home)

    brain.edit(first, SIXTY)
    brain.render()
    assert THIRTY not in pages(home)["digests/2025-06-01"]
    (home / digested.path).write_text("Mine.")
    with pytest.raises(StateConflict, match="not ours"):
        brain.digest("2025-06-01")


@SQLITE
@pytest.mark.parametrize("day", ["", "../x", "2025-02-30", "20250601", "2999-01-01"])
def test_a_bad_day_is_refused_before_anything_is_written(brain, home, day):
    with pytest.raises(InvalidRequest, match=r"\d{4}-\d\d-\d\d"):
        brain.digest(day)
    assert not (home / "wiki").exists()


@SQLITE
@pytest.mark.slow
def test_the_commands_give_the_documented_shapes(brain, cli):
    store(brain, THIRTY)
    rendered = cli.json("render")
    assert {"rendered", "changed", "needs_synthesis_review", "fresh"} <= set(rendered)
    assert "wiki/ledger.md" in rendered["rendered"]
    assert cli.json("project", "obsidian")["rendered"] == []
    assert cli.json("project", "obsidian", "--all")["rendered"] == rendered["rendered"]
    assert "has 1 fact" in cli("digest")
    assert "is not a day" in cli.refusal("digest", "--day", "soon")


@pytest.mark.ledgers("server")
def test_with_a_server_the_local_commands_say_where_to_run_them(cli, home):
    for words in (["render"], ["digest"], ["commit", "x"]):
        assert "on the server's host" in cli.refusal(*words)
    assert not (home / "wiki").exists()
