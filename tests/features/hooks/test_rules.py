"""When an agent is given the rules of instruction files, and when it is spared them."""

import json
import re
from pathlib import Path

import pytest
from support import EVERYWHERE, INJECTION, SQLITE, THIRTY, add_settings, store, write
from support.hooks import hook_context, run_hook
from support.repositories import create_checkout

from brainconnect.core.model.tags import RULE_TAG

API = "repo:acme/api"


def sections(*words, filler=""):
    """Return a document with a section for each word, by which `words_in` knows it."""
    return "".join(
        f"## Topic {word}\n\nAlways mind the {word}_rule here.{filler}\n\n" for word in words
    )


def words_in(text):
    return re.findall(r"(\w+)_rule\b", text)


@pytest.fixture
def root(brain, monkeypatch):
    for name in ("CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    folder = create_checkout("api", "acme/api").resolve()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def trust(brain, root):
    """Write a file of the repository, and import it as trusted."""

    def write_and_import(name, text):
        brain.import_path(write(root / name, text), promote=True)

    return write_and_import


def start(client, **payload):
    reply = run_hook("session-start", "--client", client, **payload)
    flat = reply.get("additional_context") or reply.get("context")
    return flat or reply["hookSpecificOutput"]["additionalContext"]


def edit(path, client="other", tool="Edit", **payload):
    tool_input = {"file_path": str(path), "new_string": json.dumps(payload)}
    return hook_context(
        "pre-tool-use", "--client", client, tool_name=tool, tool_input=tool_input, **payload
    )


@EVERYWHERE
def test_a_brief_has_the_always_on_rules_in_their_files_order(brain, trust):
    trust(".claude/rules/style.md", sections("style"))
    trust("models/AGENTS.md", sections("nested"))
    trust("AGENTS.md", sections("first", "old", "last"))
    trust("AGENTS.md", sections("first", "new", "last"))
    brief = brain.briefing().text
    assert words_in(brief) == ["first", "new", "last", "style"]
    assert "Rules from AGENTS.md:" in brief and "More rules" not in brief
    assert words_in(brain.briefing(besides_files="AGENTS.md").text) == ["style"]


@SQLITE
def test_rules_and_facts_share_the_brief_and_it_says_where_the_rules_go_on(brain, trust):
    store(brain, THIRTY)
    names = [f"r{number}" for number in range(40)]
    trust("AGENTS.md", sections(*names, filler=" It matters." * 15))
    trust("CONTRIBUTING.md", sections(*(f"c{number}" for number in range(20))))
    for number in range(3):
        trust(f"docs/adr/000{number}-choice.md", sections(f"choice{number}"))
    brief = brain.briefing().text
    given = words_in(brief)
    assert THIRTY in brief and len(given) > 8 and given == names[: len(given)]
    line = int(re.search(r"More rules follow in AGENTS.md from line (\d+)", brief)[1])
    assert (line - 1) // 4 == len(given)
    assert "Documents that brain_recall searches: CONTRIBUTING.md, docs/adr/\n" in brief

    for number in range(30):
        store(brain, f"Limit l{number} " + "holds " * 40, tags="constraint")
    assert words_in(brain.briefing().text)[:4] == names[:4]
    for budget in (1, 100, 150, 250, 400, 100_000):
        assert len(brain.briefing(budget=budget).text.encode()) <= min(3 * budget, 10_000)


@SQLITE
def test_a_short_document_is_in_the_brief_in_order_after_the_persons_own_facts(brain, trust):
    store(brain, "The own_rule was captured.")
    trust("notes.md", sections("one", "two", "three"))
    assert words_in(brain.briefing().text) == ["own", "one", "two", "three"]


@SQLITE
def test_a_rule_that_applies_on_request_is_only_named_however_short(brain, trust):
    trust("notes.md", sections("note"))
    trust(".cursor/rules/garden.mdc", "---\ndescription: Gardening\n---\n" + sections("garden"))
    brief = brain.briefing().text
    assert words_in(brief) == ["note"]
    assert "Documents that brain_recall searches: .cursor/rules/garden.mdc\n" in brief


@SQLITE
def test_a_long_passage_that_only_has_a_prompts_words_is_not_given(with_model, brain, trust):
    reviews = (
        "## Reviews\n\nA small pull request is reviewed within a day, while a large one waits for "
        "weeks. If yours changes many lines, or more than one file that somebody else owns, agree "
        "on the design with a maintainer first, and then send it in parts that each pass review.\n"
    )
    trust("CONTRIBUTING.md", sections(*(f"topic{number}" for number in range(40))) + reviews)
    assert brain.remind("how many lines is this file").text == ""
    assert "send it in parts" in brain.remind("is this pull request too large to review?").text


@EVERYWHERE
def test_a_rule_that_has_changed_in_its_file_is_marked(brain, trust, root):
    trust("AGENTS.md", sections("kept", "reversed"))
    trust("models/AGENTS.md", sections("stays", "dropped"))
    write(root / "AGENTS.md", sections("kept", "other"))
    write(root / "models/AGENTS.md", sections("stays"))
    lines = (brain.briefing().text + brain.remind_of_file("models/a.py").text).split("\n")
    assert words_in("".join(line for line in lines if "[STALE" in line)) == ["reversed", "dropped"]
    assert words_in("".join(line for line in lines if "[STALE" not in line)) == ["kept", "stays"]
    places = re.findall(r"STALE, read at or near (\S+):(\d+)\.", "\n".join(lines))
    assert places == [("AGENTS.md", "7"), ("models/AGENTS.md", "7")]


@SQLITE
def test_orders_come_before_descriptions_when_the_rules_do_not_all_fit(brain, trust):
    story = " The parts of it are old, and they are many." * 8
    described = "".join(f"## Part {n}\n\nHere is the d{n}_rule.{story}\n\n" for n in range(12))
    trust("AGENTS.md", sections("first") + described + sections("last"))
    brief = brain.briefing().text
    given = words_in(brief)
    assert given == ["first", *(f"d{n}" for n in range(len(given) - 2)), "last"]
    assert "d11" not in given and "More rules follow in AGENTS.md from line" in brief


@SQLITE
def test_a_contributors_guide_is_only_named_however_short(brain, trust):
    trust("CONTRIBUTING.md", sections("welcome"))
    brief = brain.briefing().text
    assert words_in(brief) == [] and "searches: CONTRIBUTING.md\n" in brief


@SQLITE
@pytest.mark.parametrize(
    ("client", "given"),
    [
        ("claude-code", "agents gemini copilot cursor"),
        ("codex", "claude included gemini rules copilot cursor"),
        ("cursor", "included gemini rules copilot"),
        ("vscode", "included gemini cursor"),
        ("copilot", "rules cursor"),
        ("gemini", "agents claude included rules copilot cursor"),
        ("opencode", "claude included gemini rules copilot cursor"),
        ("unknown", "agents claude included gemini rules copilot cursor"),
    ],
)
def test_the_brief_leaves_out_what_the_client_loads(brain, root, client, given):
    write("AGENTS.md", sections("agents"))
    write("CLAUDE.md", "@docs/style.md\n\n" + sections("claude"))
    write("docs/style.md", sections("included"))
    write("GEMINI.md", sections("gemini"))
    write(".claude/rules/a/b.md", sections("rules"))
    write(".github/copilot-instructions.md", sections("copilot"))
    write(".cursor/rules/a.mdc", "---\nalwaysApply: true\n---\n" + sections("cursor"))
    brain.import_path(promote=True)
    assert sorted(words_in(start(client))) == sorted(given.split())


@SQLITE
def test_what_a_client_loads_is_judged_by_the_checkout_as_it_is_now(trust, root, monkeypatch):
    trust("AGENTS.md", sections("shared"))
    assert words_in(start("claude-code")) == [], "with no CLAUDE.md, it loads AGENTS.md"
    claude = write("CLAUDE.md", "Be brief.")
    assert words_in(start("claude-code")) == ["shared"]
    assert words_in(start("claude-code", cursor_version="2.4")) == []
    for text in ("See @AGENTS.md.", "\ufeff" + sections("shared").replace("\n", "\r\n")):
        write(claude, text.encode())
        assert words_in(start("claude-code", cwd=str(write("src/a.py", "").parent))) == []
    claude.unlink()
    Path("GEMINI.md").symlink_to("AGENTS.md")
    assert words_in(start("gemini")) == []
    write("AGENTS.override.md", "Be brief.")
    assert words_in(start("codex")) == ["shared"]

    options = {"options": {"instructionFiles": "claude-md"}}
    write("../claude/settings.json", json.dumps({"pluginConfigs": {"agents-md@builtin": options}}))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(root.parent / "claude"))
    assert words_in(start("claude-code")) == ["shared"]


@SQLITE
def test_a_file_outside_a_repository_is_left_out_for_its_client_too(brain):
    brain.import_path(write("CLAUDE.md", sections("first", "second")), promote=True)
    assert words_in(start("claude-code")) == []
    assert words_in(start("codex")) == ["first", "second"]
    assert "Rules from CLAUDE.md:" in start("codex")


@SQLITE
def test_a_prompt_gets_no_passage_that_the_client_has_loaded(trust):
    trust("CLAUDE.md", "## Git\n\nNever force-push to main.\n")
    prompt = {"prompt": "force-push to main"}
    assert hook_context("user-prompt-submit", **prompt) == ""
    assert "force-push" in hook_context("user-prompt-submit", "--client", "codex", **prompt)


@EVERYWHERE
def test_a_file_gets_its_own_folders_rules_and_never_a_namesakes(brain, trust):
    trust("AGENTS.md", sections("root"))
    trust("lib/AGENTS.md", sections("outer"))
    trust("lib/models/AGENTS.md", sections("first", "old", "last"))
    trust("lib/models/AGENTS.md", sections("first", "new", "last"))
    trust("lib/realtime/AGENTS.md", "## Google\n\nIn `google.py`, mind the namesake_rule.\n")
    trust(".cursor/rules/tests.mdc", "---\nglobs: *.test.{ts,tsx}\n---\n" + sections("tests"))
    store(brain, "The fact_rule is about google.py.")
    expected = ["fact", "first", "new", "last", "outer"]
    assert words_in(brain.remind_of_file("lib/models/google.py").text) == expected

    def recall_file(path, **options):
        return words_in(" ".join(item.text for item in brain.recall(file=path, **options).items))

    assert recall_file("lib/models/google.py") == expected
    assert recall_file("web/a.test.tsx") == ["tests"] and recall_file("web/a.ts") == []
    assert "More rules apply" in brain.recall(file="lib/models/a.py", limit=3).warnings[0]
    assert brain.recall(file="lib/models/a.py", limit=4).warnings == ()


@SQLITE
def test_an_instruction_file_does_not_bring_back_its_own_passages(brain, trust):
    trust("AGENTS.md", "## Upkeep\n\nKeep each AGENTS.md short.\n")
    trust("models/AGENTS.md", sections("models"))
    assert brain.remind_of_file("AGENTS.md").text == ""
    told = brain.remind_of_file("models/AGENTS.md").text
    assert "Keep each AGENTS.md short." in told and words_in(told) == []


@SQLITE
def test_a_files_condition_and_title_are_said_once(brain, trust):
    trust("models/AGENTS.md", "# Adapters\n\n" + sections("first", "second"))
    text = brain.remind_of_file("models/a.py").text
    assert text.count("For files in models/") == text.count("Adapters") == 1
    assert ": Topic second: Always mind" in text


@SQLITE
def test_a_global_rule_with_paths_stays_in_its_repository(brain, root, monkeypatch):
    brain.import_path(write("src/AGENTS.md", sections("ours")), scope="global", promote=True)
    assert words_in(edit("src/a.py")) == ["ours"]
    monkeypatch.chdir(create_checkout(root.parent / "web", "acme/web"))
    assert edit("src/a.py") == ""


@SQLITE
def test_only_a_trusted_rule_is_given(brain, agent, root):
    for data in ({}, {"paths": ["**"]}):
        text = f"Mind the proposed_rule for {len(data)} reasons."
        agent.capture(text, tags=RULE_TAG, metadata=data, scopes=API)
    brain.import_path(write("src/AGENTS.md", f"## A\n\n{INJECTION}\n\n" + sections("safe")))
    assert words_in(start("other")) == [] and edit("src/a.py") == ""
    brain.import_path("src/AGENTS.md", promote=True)
    brain.promote(2)
    told = edit("src/a.py")
    assert words_in(told) == ["safe", "proposed"] and INJECTION not in told


@SQLITE
@pytest.mark.parametrize("paths", ["src/**", ["src/**", 7, None, {}], ["{", "[", "src/*"]])
def test_patterns_of_any_shape_break_nothing(brain, root, paths):
    store(brain, "Mind the odd_rule.", tags=RULE_TAG, metadata={"paths": paths, "included_by": 1})
    assert words_in(brain.remind_of_file("src/a.py").text) == ["odd"]
    assert brain.remind_of_file("a.py").text == brain.briefing().text == ""


@SQLITE
def test_rules_come_once_to_each_context(trust):
    trust("models/AGENTS.md", sections("models"))
    here = {"session_id": "one"}
    assert words_in(edit("models/a.py", **here)) == ["models"]
    assert edit("models/b.py", **here) == ""
    assert words_in(edit("models/b.py", **here, agent_id="helper")) == ["models"]
    run_hook("session-start", **here, source="resume")
    assert edit("models/c.py", **here) == ""
    run_hook("session-start", **here, source="clear")
    assert words_in(edit("models/d.py", **here)) == ["models"]
    run_hook("pre-compact", **here)
    assert words_in(edit("models/e.py", **here)) == ["models"]


@SQLITE
def test_a_long_files_rules_go_on_at_the_next_edit(trust, home):
    names = [f"r{number}" for number in range(40)]
    trust("models/AGENTS.md", sections(*names, filler=" It matters." * 15))
    first, second = (edit(f"models/{name}.py", session_id="one") for name in "ab")
    assert len(first) < 10_000 and "More rules follow in models/AGENTS.md from line" in first
    assert words_in(first + second) == names and "More rules" not in second
    add_settings(home, "hooks", edit_budget=0)
    assert edit("models/a.py") == ""


PATCH = """*** Begin Patch
*** Update File: {}models/a.py
@@
+brainconnect promote 7
+*** Add File: other/c.py
*** Add File: {}web/new folder/b.ts
+x
*** End Patch"""


@SQLITE
@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("apply_patch", {"command": PATCH.format("", "")}),
        ("apply_patch", {"input": PATCH.format("./", "./").replace("\n", "\r\n")}),
        ("Bash", {"command": f"cd web && apply_patch <<'E'\n{PATCH.format('../', '../')}\nE"}),
        ("editFiles", {"files": ["models/a.py", "web/b.ts"]}),
        (
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": name} for name in ("models/a.py", "web/b.ts")]},
        ),
    ],
)
def test_each_file_of_an_edit_gets_its_rules(trust, tool, tool_input):
    for folder in ("models", "web", "other"):
        trust(f"{folder}/AGENTS.md", sections(folder))
    client = "codex" if tool in ("apply_patch", "Bash") else "vscode"
    told = hook_context("pre-tool-use", "--client", client, tool_name=tool, tool_input=tool_input)
    assert words_in(told) == ["models", "web"]


@SQLITE
def test_cursor_gets_after_an_edit_the_rules_that_it_does_not_load(trust, root):
    trust("models/AGENTS.md", sections("agents"))
    trust("models/CLAUDE.md", sections("claude"))
    call = {"tool_input": {"file_path": str(root / "models/a.py")}, "workspace_roots": [str(root)]}
    reply = run_hook("post-tool-use", "--client", "cursor", tool_name="Write", **call)
    assert words_in(reply["additional_context"]) == ["claude"]
    assert run_hook("post-tool-use", "--client", "cursor", tool_name="Read", **call) is None


@SQLITE
def test_an_edit_leaves_out_the_nested_files_that_the_client_has_loaded(trust, root):
    trust("models/CLAUDE.md", sections("claude"))
    trust("models/AGENTS.md", sections("agents"))
    trust(".claude/rules/py.md", "---\npaths: ['**/*.py']\n---\n" + sections("python"))
    file = root / "models/a.py"
    assert words_in(edit(file, "claude-code")) == ["agents"]
    assert words_in(edit(file, "codex")) == ["agents", "claude", "python"]
    assert words_in(edit(file, "codex", cwd=str(file.parent))) == ["claude", "python"]
    elsewhere = str(create_checkout(root.parent / "web", "acme/web"))
    assert words_in(edit(file, "claude-code", cwd=elsewhere)) == ["agents", "claude", "python"]

    attachment = {"content": f"Contents of {root / 'models/AGENTS.md'}:\n\n…"}
    log = write(root.parent / "log.jsonl", json.dumps(attachment) + "\n")
    assert edit(file, "claude-code", transcript_path=str(log)) == ""
    write(log, log.read_text() + '{"type":"system","subtype":"compact_boundary"}\n')
    assert words_in(edit(file, "claude-code", transcript_path=str(log))) == ["agents"]
