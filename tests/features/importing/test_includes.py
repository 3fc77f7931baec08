import pytest

from brainconnect.features.importing.includes import find_includes, resolve_include


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("@AGENTS.md", ["AGENTS.md"]),
        ("\ufeff@AGENTS.md\r\n@AGENTS.md\r\n", ["AGENTS.md"]),
        ("See @README, and **@./docs/git.md#commits**.", ["README", "./docs/git.md"]),
        ("- style (@../style.md)\n- @My\\ Notes.md", ["../style.md", "My Notes.md"]),
        ("Read [@docs/a.md](docs/a.md).", ["docs/a.md"]),
        ("Write to ann@example.com, or see https://example.com/@ann.", []),
        ("Use `@a.md` or ``x ` @b.md``. <!-- @c.md\n@d.md -->", []),
        ("````md\n```\n@a.md\n```\n````\n@b.md\n  ~~~\n  @c.md", ["b.md"]),
        ("```make``` builds it; see @a.md", ["a.md"]),
    ],
)
def test_paths_are_found_in_prose_only(text, paths):
    assert find_includes(text) == paths


def test_an_include_is_relative_to_its_file_and_stays_in_the_repository():
    assert resolve_include("CLAUDE.md", "./docs/a.md") == "docs/a.md"
    assert resolve_include("web/CLAUDE.md", "../AGENTS.md") == "AGENTS.md"
    for outside in ("../../a.md", "~/a.md", "/etc/a.md", ".."):
        assert resolve_include("web/CLAUDE.md", outside) is None
