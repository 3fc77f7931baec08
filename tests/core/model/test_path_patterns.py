"""The glob patterns of a rule."""

import pytest

from brainconnect.core.model.path_patterns import matches_path


@pytest.mark.parametrize(
    ("pattern", "matched", "not_matched"),
    [
        ("models/**", "models/a/b.py", "realtime/models/b.py"),
        ("models/**", "models/.env", "models2/b.py"),
        ("**/*.test.ts", "a.test.ts", "a.test.tsx"),
        ("**/*.test.ts", "a/b/c.test.ts", "a.test.ts/b"),
        ("**/db.py", "a/db.py", "a/mydb.py"),
        ("src/*.py", "src/a.py", "src/b/a.py"),
        ("src/**/*.py", "src/a.py", "srca.py"),
        ("**/*.{ts,tsx}", "a/b.tsx", "a/b.t"),
        ("{src,lib/{a,b}}/*.js", "lib/b/x.js", "lib/x.js"),
        ("a{,.d}.ts", "a.ts", "a..ts"),
        ("v?/*.[ch]", "v1/a.h", "v//a.h"),
        ("*.[!c]", "a.h", "a.c"),
        ("app/[slug]/*.tsx", "app/[slug]/page.tsx", "app/other/page.tsx"),
        ("{{project}}/**", "{{project}}/a.py", "other/a.py"),
        ("a+(b),c.py", "a+(b),c.py", "aab,c.py"),
    ],
)
def test_a_pattern_matches_only_what_it_describes(pattern, matched, not_matched):
    assert matches_path(pattern, matched) and not matches_path(pattern, not_matched)


@pytest.mark.parametrize("piece", ["*a", "**/", "{a,aa}", "{", "[a"])
def test_a_pattern_that_would_make_a_regular_expression_hang_is_answered(piece):
    assert not matches_path(piece * 200 + "b", "a" * 300 + "/a" * 100)
