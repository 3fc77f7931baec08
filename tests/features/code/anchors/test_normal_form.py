"""What counts as a change of anchored code, in each language."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from brainconnect.features.code.anchors.checkout import Checkout
from brainconnect.features.code.anchors.file_version import FileVersion

CHECKOUT = Checkout(Path(), "repo:acme/api")
CHECKOUT.commit = ""


def anchored(suffix, code, symbol=""):
    content = code if isinstance(code, bytes) else code.encode()
    return FileVersion(CHECKOUT, f"a.{suffix}", content).make_anchor(symbol)


def hashed(suffix, code, symbol=""):
    return anchored(suffix, code, symbol).hash


@pytest.mark.parametrize(
    ("suffix", "one", "other"),
    [
        ("py", "x = f(a, b)  # why\n", "\ufeffx = f(\r\n\ta,\r\n\tb,\r\n)\r\n"),
        ("py", "if a:\n  b; c\n", "if (a):\n\n    b\n    c\n"),
        ("py", "x = 'it\\'s' 'so'", 'x = (\n  "it\'s"\n  "so"\n)'),
        ("py", "x = f'{a+1}' '{b}'", 'x = F"{a + 1}{{b}}"'),
        ("py", "x = a + \\\n  b * c", "x = (a + (b * c))"),
        ("py", "for (a, b) in c: return (a, b,)", "for a, b in c:\n    return a, b"),
        ("py", "x = 0XFF, .5, 1E3, 2.", "x = 0xff, 0.5, 1e3, 2.0"),
        ("py", "class A():\n  '''Says\n  so. '''", 'class A:\n    """Says\n    so."""'),
        ("py", "with a as b, c as d: pass", "with (\n  a as b,\n  c as d,\n): pass"),
        ("py", "from a import b, c", "from a import (b, c,)"),
        ("py", "x: a[b] | c[d] | None", "x: (\n a[b]\n | c[d]\n | None\n)"),
        ("py", "x = a,", "x = (a,)"),
        ("py", "x = a[1, 2]", "x = a[\n1,\n2,\n]"),
        ("js", "let f = x => ({'a': 1.50})", "let f = (x) => ({ a: 1.5, }); // why"),
        ("js", "new A\nf('\"')", 'new A();\nf("\\"");'),
        ("js", "x = a || (b && (c && d))", "x = a || (b && c && d);"),
        ("js", "if (a) b\nfor (;;) c", "if (a) b;\nfor (;;) c;"),
        (
            "jsx",
            "x = <p a='1'>so <b/> on it</p>",
            'x = (<p a="1">\n so{" "}\n<b /> on\n it\n</p>);',
        ),
        ("ts", "type A = {a: 1, b: 2} | B", "type A =\n  | { a: 1; b: 2; }\n  | (B);"),
        ("ts", "type A = [B]", "type A = [B,];"),
        ("ts", "f<A, B>(x => x)", "f<A, B,>((x) => x,);"),
        ("go", "package a\nfunc f() { g(1); h() }", "package a\nfunc f() {\n\tg(\n1,\n)\n\th()\n}"),
        (
            "rs",
            "fn f() { match a { A => b(), B => c } }",
            "fn f() { match a { A => { b() } B => c, } }",
        ),
        ("rs", "fn f() { g(|a| a); return 1 }", "/// Why.\nfn f() { g(|a| { a },); return 1; }"),
        ("java", "class A { int[] a = {1}; }", "/** Why. */ class A {\n int[] a = { (1), };\n}"),
        ("json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}\n'),
        ("toml", "a='b' # why", 'a = "b"'),
        ("md", "One two\nthree.\n", "One\r\ntwo three."),
        ("yaml", "a: é\n", "\ufeffa: é  \r\n\r\n"),
    ],
)
def test_reformatting_is_no_change(suffix, one, other):
    assert hashed(suffix, one) == hashed(suffix, other)


@pytest.mark.parametrize(
    ("suffix", "one", "other"),
    [
        ("py", "if a:\n  b\n  c", "if a:\n  b\nc"),
        ("py", "if a:\n if b: c\n else: d", "if a:\n if b: c\nelse: d"),
        ("py", "(a + b) * c", "a + b * c"),
        ("py", "x = (a,)", "x = (a)"),
        ("py", "x = a[1,]", "x = a[1]"),
        ("py", "x = ()", "x = []"),
        ("py", "f((a, b))", "f(a, b)"),
        ("py", "f(())", "f()"),
        ("py", "x = 1", "x = 1.0"),
        ("py", "x = 'a b'", "x = 'a  b'"),
        ("py", "x = '# a'", "x = '# b'"),
        ("py", "x = r'\\n'", "x = '\\n'"),
        ("py", b"x = '\xe9'", b"x = '\xe8'"),
        ("py", "x = b'a'", "x = 'a'"),
        ("py", "x = f'{a}'", "x = '{a}'"),
        ("py", "x = f'{a:>3}'", "x = f'{a:>4}'"),
        ("py", "x = 'a'", "x = a"),
        ("py", "x = ['a' 'b']", "x = ['a', 'b']"),
        ("py", "@a\ndef f(): ...", "def f(): ..."),
        ("py", "def f(): ) 1", "def f(): ) 2"),
        ("js", "function f() { return a }", "function f() { return\na }"),
        ("js", "x = a && (b || c)", "x = a && b || c"),
        ("js", "x = a - (b - c)", "x = a - b - c"),
        ("js", "x = [a,,]", "x = [a,]"),
        ("js", "for (a;;) b", "for (;a;) b"),
        ("js", "if (a); b", "if (a) b"),
        ("js", "x = `a ${b}`", "x = `a  ${b}`"),
        ("js", "x = (a?.b).c", "x = a?.b.c"),
        ("js", "x = /1.0/", "x = /1.00/"),
        ("go", "package a\nvar x = 1.0", "package a\nvar x = 1"),
        ("rs", "fn f() -> A { a }", "fn f() -> A { a; }"),
        ("rs", "type A = (B,);", "type A = (B);"),
        ("rs", "fn f() { vec![a; 2] }", "fn f() { vec![a, 2] }"),
        ("java", 'class A { String a = "b c"; }', 'class A { String a = "b  c"; }'),
        ("yaml", "a:\n  b: 1", "a:\nb: 1"),
    ],
)
def test_any_other_edit_is_one(suffix, one, other):
    assert hashed(suffix, one) != hashed(suffix, other)


def test_overloads_and_impl_blocks_may_change_places_but_attributes_may_not():
    one, other = "void m() {}", "void m(int a) {}"
    assert hashed("java", f"class A {{ {one} {other} }}", "A.m") == hashed(
        "java", f"class A {{ {other} {one} }}", "A.m"
    )
    rust = hashed("rs", "struct S; #[a] impl A for S {} impl B for S {}", "S")
    assert rust == hashed("rs", "impl B for S {} struct S; #[a] impl A for S {}", "S")
    assert rust != hashed("rs", "struct S; impl A for S {} #[a] impl B for S {}", "S")


def test_a_go_constant_changes_with_the_value_that_its_group_gives_it():
    def last(*constants):
        return anchored("go", "package a\nconst (\n" + "\n".join(constants) + "\n)", "Z")

    assert last("A = iota", "Z").hash == last("Renamed = iota", "Z", "After").hash
    assert last("A = iota", "Z").hash != last("A = iota + 1", "Z").hash
    assert last("A = iota", "Z").hash != last("A = iota", "B", "Z").hash
    assert last("A = 1", "Z = iota").hash != last("Z = iota").hash
    assert last("A = 1", "Z = 2").hash == last("Z = 2").hash
    assert last("A = iota", "B", "Z").code == "A = iota\nB\nZ"


def test_a_real_formatter_in_another_style_changes_no_hash():
    style = ["--isolated", "--line-length=40", "--config=format.quote-style='single'"]
    style += ["--config=format.indent-style='tab'", "--config=format.line-ending='cr-lf'"]
    for name in ("core/ledger/review.py", "core/safety/credentials.py"):
        code = (ROOT / "src/brainconnect" / name).read_bytes()
        command = [sys.executable, "-m", "ruff", "format", *style, "-"]
        formatted = subprocess.run(command, input=code, capture_output=True, check=True).stdout
        assert formatted != code
        assert hashed("py", formatted) == hashed("py", code)


def test_stored_hashes_keep_their_meaning():
    """If an upgrade changes this one, raise HASH_VERSION."""
    assert (
        hashed("py", "def f(a):\n    return a * (1 + 2)\n") == "1:ec63c15bd251f356d55943e9f21a76a9"
    )


def test_a_very_long_expression_is_hashed():
    assert hashed("py", "x = " + "1 + " * 1_500 + "1") != hashed("py", "x = 1")
