import pytest
from support import SQLITE, recalled, write

from brainconnect.core.model.tags import RULE_TAG
from brainconnect.features.importing.documents import File
from brainconnect.features.importing.files import read_file

RULE = "Never mock the database in a test."


def read(path, text=RULE, **options):
    file = File(name=path, text=text, path=path, repository="repo:acme/api", **options)
    document = read_file(file, path, None)
    assert not document.problems
    assert document.content == text
    return document.passages


def with_settings(settings):
    return f"---\n{settings}\n---\n\n{RULE}\n"


@pytest.mark.parametrize(
    "path",
    "CLAUDE.md .claude/CLAUDE.md CLAUDE.local.md .claude/rules/db/tests.md AGENTS.md agents.md "
    "AGENTS.override.md GEMINI.md .cursorrules .github/copilot-instructions.md".split(),
)
def test_an_instruction_file_at_the_root_always_applies(path):
    [passage] = read(path)
    assert (passage.tags, passage.data) == ((RULE_TAG,), None)
    assert passage.text.endswith(RULE)


@pytest.mark.parametrize("path", ["docs/agents.md", "MY-CLAUDE.md", ".claude/commands/test.md"])
def test_another_markdown_file_holds_no_rules(path):
    [passage] = read(path)
    assert passage.tags == ()


@pytest.mark.parametrize("name", ["AGENTS.md", ".claude/CLAUDE.md", ".cursorrules"])
def test_a_nested_file_is_for_its_folder_and_says_so(name):
    [passage] = read(f"src/models/{name}")
    assert passage.data == {"paths": ["src/models/**"]}
    assert passage.text == f"For files in src/models/: {RULE}"


@pytest.mark.parametrize(
    ("settings", "paths"),
    [
        ("globs: *.test.ts\nalwaysApply: false", ["**/*.test.ts"]),
        ("description: Tests: how\nglobs: *.ts,*.tsx", ["**/*.ts", "**/*.tsx"]),
        ("globs: *.ts *.tsx # the front end", ["**/*.ts", "**/*.tsx"]),
        ("globs: [\"src/**/*.{ts, tsx}\", 'lib/*.js']", ["src/**/*.{ts,tsx}", "lib/*.js"]),
        ("globs: [\n  a/*.py,\n  b/*.py,\n]", ["a/*.py", "b/*.py"]),
        ('paths:\n  - "app/[id]/**"\n  # old\n\t- ./lib/', ["app/[id]/**", "lib/**"]),
        ("paths:\n- src/api\n- /Makefile.am", ["src/api", "src/api/**", "Makefile.am"]),
        ('applyTo: "**.cs, src\\\\*.csproj"', ["**/*.cs", "src/*.csproj"]),
        ("applyTo: >-\n  my docs/*.md", ["my docs/*.md"]),
        ("applyTo: '**'", None),
        ("globs: *", None),
        ("globs: *.ts\nalwaysApply: true", None),
        ("globs: []\nalwaysApply: True # always", None),
    ],
)
def test_patterns_are_read_as_people_write_them(settings, paths):
    [passage] = read(".cursor/rules/db.mdc", with_settings(settings))
    assert passage.tags == (RULE_TAG,)
    assert passage.data == (paths and {"paths": paths})
    assert passage.text == f"{passage.heading}: {RULE}"
    assert passage.line == settings.count("\n") + 5


def test_a_rule_starts_with_its_condition_and_its_exceptions():
    [passage] = read(".claude/rules/db.md", with_settings("paths: *.test.ts, !e2e/**"))
    assert passage.text.startswith("For files matching *.test.ts, except e2e/** > ")
    assert passage.data == {"paths": ["**/*.test.ts"]}


def test_a_nested_rules_patterns_start_at_its_folder():
    [passage] = read("web/.cursor/rules/db.mdc", with_settings("globs: *.ts, web/lib/*.js"))
    assert passage.data == {"paths": ["web/**/*.ts", "web/lib/*.js"]}


@pytest.mark.parametrize("path", [".cursor/rules/a.mdc", ".github/instructions/a.instructions.md"])
def test_a_rule_that_is_given_on_request_is_ordinary_knowledge(path):
    [passage] = read(path, with_settings("description: When testing.\nglobs:\nalwaysApply: false"))
    assert (passage.tags, passage.data) == ((), None)
    assert passage.text.startswith("When testing > ")


def test_an_included_file_shares_the_condition_of_the_file_that_pulls_it_in():
    [passage] = read("docs/testing.md", included_by="api/CLAUDE.md")
    assert passage.tags == (RULE_TAG,)
    assert passage.data == {"paths": ["api/**"], "included_by": "api/CLAUDE.md"}


@pytest.mark.parametrize(
    "text", ["See @AGENTS.md", "@AGENTS.md\n@docs/a.md", "Read [AGENTS.md](AGENTS.md) first."]
)
def test_a_pointer_is_no_rule(text):
    assert read("CLAUDE.md", text) == ()


def test_a_rule_that_names_a_file_is_kept():
    assert len(read("CLAUDE.md", "Never edit CHANGELOG.md by hand.")) == 1


def test_text_between_two_horizontal_rules_is_not_taken_for_settings():
    texts = [passage.text for passage in read("CLAUDE.md", f"---\n\n{RULE}\n\n---\n")]
    assert any(RULE in text for text in texts)


@SQLITE
def test_the_same_sentence_in_two_folders_stays_two_entries(brain):
    for folder in ("models", "realtime"):
        write(f"app/{folder}/AGENTS.md", RULE)
    brain.import_path("app", promote=True)
    assert sorted(recalled(brain, "mock the database")) == [
        f"For files in models/: {RULE}",
        f"For files in realtime/: {RULE}",
    ]


@SQLITE
def test_cursorrules_is_read_when_named_however_it_was_saved(brain):
    brain.import_path(write(".cursorrules", f"\ufeff{RULE}\r\n"), promote=True)
    assert recalled(brain, "mock the database") == [RULE]
