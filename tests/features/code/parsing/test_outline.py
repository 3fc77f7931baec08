"""What is found in one file."""

import subprocess
import sys

import pytest

from brainconnect.features.code.parsing.definitions import find_definitions, parse_syntax_tree
from brainconnect.features.code.parsing.languages import detect_language, is_manifest
from brainconnect.features.code.parsing.outline import build_outline

SAMPLES = {
    "a.py": '''"""The café.

More."""
# Seconds.
TIMEOUT = 30
app = object()
class Reader(typing.Protocol):
    """Reads
    things."""
    @property
    def size(self): ...
    @size.setter
    def size(self, value): ...
type Key = str
async def main():
    def inner(): ...
    inner()
''',
    "a.ts": """/** The café. */

/** Seconds. */
export const TIMEOUT = 30;
/**
 * Reads
 * things.
 * @public
 */
export interface Reader { size(): number }
export type Key = string;
export enum Mode { On }
export const main = async () => { function inner() {} inner() };
export default class { #hide() {} click = () => 1 }
namespace Old { export function f() {} }
""",
    "a.cjs": """// Copyright nobody.

/** @fileoverview The café. */

const fs = require("fs");
/** Reads things. */
function Reader() {}
Reader.prototype.size = function () {};
exports.main = () => new Reader().size();
const api = { get() {}, limit: 3 };
api.send = function () {};
""",
    "a.go": """//go:build linux

// The café.
package a

const TIMEOUT = 30 // Not about Reader.
// Reads
// things.
type Reader interface{ Size() int }
type (
	Key  string
	File[T any] struct{}
)
func (f *File[T]) Size() int { return main() }
func main() int { return 0 }
""",
    "a.rs": """//! The café.

const TIMEOUT: u8 = 30;
/// Reads
/// things.
#[must_use]
pub trait Reader { fn size(&self) -> u8; }
type Key = String;
struct File<T>(T);
impl<T> Reader for File<T> { fn size(&self) -> u8 { main() } }
#[cfg(unix)]
fn main() -> u8 { 0 }
#[cfg(windows)]
fn main() -> u8 { 1 }
mod tests { fn works() {} }
""",
    "A.java": """/** The café. */
package a;

/** Reads
 * things. */
@Deprecated
interface Reader { int TIMEOUT = 30; int size(); }
record File(int n) { File() { this(0); } void read() { read(1); } void read(int n) {} enum Mode {} }
""",
}
SYMBOLS = {
    "a.py": "Constant:TIMEOUT Interface:Reader Method:Reader.size Type:Key Function:main "
    "Function:main.inner",
    "a.ts": "Constant:TIMEOUT Interface:Reader Method:Reader.size Type:Key Class:Mode "
    "Function:main Function:main.inner Class:default Method:default.#hide Method:default.click "
    "Module:Old Function:Old.f",
    "a.cjs": "Function:Reader Method:Reader.size Function:main Constant:api Method:api.get "
    "Method:api.send",
    "a.go": "Constant:TIMEOUT Interface:Reader Method:Reader.Size Type:Key Class:File "
    "Method:File.Size Function:main",
    "a.rs": "Constant:TIMEOUT Interface:Reader Method:Reader.size Type:Key Class:File "
    "Method:File.size Function:main Module:tests Function:tests.works",
    "A.java": "Interface:Reader Constant:Reader.TIMEOUT Method:Reader.size Class:File "
    "Method:File.File Method:File.read Class:File.Mode",
}


def read(path, source):
    return build_outline(path, source if isinstance(source, bytes) else source.encode(), "")


def code_of(path, name):
    found = find_definitions(path, parse_syntax_tree(path, SAMPLES[path].encode()))
    [nodes] = [one.nodes for one in found if one.symbol.name == name]
    return [node.text.decode() for node in nodes]


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_gives_its_symbols_and_their_docs(path):
    found = read(path, SAMPLES[path])
    assert " ".join(f"{one.type}:{one.name}" for one in found.symbols) == SYMBOLS[path]
    assert (found.doc, found.lines, found.error_line) == ("The café.", SAMPLES[path].count("\n"), 0)
    assert [one.doc for one in found.symbols if one.name == "Reader"] == ["Reads things."]


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_reads_the_same_however_it_was_saved(path):
    source = SAMPLES[path]
    assert read(path, source.replace("\n", "\r\n").encode("utf-8-sig")) == read(path, source)
    assert read(path, source.encode("latin-1")) == read(path, source.replace("é", "\ufffd"))
    assert read(path.upper(), source).symbols == read(path, source).symbols
    assert (read(path, b"").symbols, read(path, b"").lines) == ((), 0)


def test_a_definition_has_all_of_its_code():
    assert [code.split()[0] for code in code_of("a.py", "Reader.size")] == [
        "@property",
        "@size.setter",
    ]
    assert code_of("a.py", "app") == ["app = object()"]
    assert code_of("a.ts", "TIMEOUT") == ["export const TIMEOUT = 30;"]
    assert code_of("a.go", "Key") == ["Key  string"]
    assert code_of("a.rs", "main")[::2] == ["#[cfg(unix)]", "#[cfg(windows)]"]
    assert [code[:4] for code in code_of("a.rs", "File")] == ["stru", "impl"]
    assert len(code_of("A.java", "File.read")) == 2


@pytest.mark.parametrize("path", SAMPLES)
def test_what_is_around_a_syntax_error_is_still_read(path):
    source = SAMPLES[path]
    broken = read(path, source + ")) ? ((\n")
    assert broken.error_line == source.count("\n") + 1
    assert {one.name for one in broken.symbols} == {one.name for one in read(path, source).symbols}


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_that_is_cut_anywhere_gives_plain_names(path):
    source = SAMPLES[path].encode()
    for cut in range(0, len(source), 3):
        for part in (source[:cut], source[cut:], source[:cut] + source[cut + 5 :]):
            assert all(one.name and " " not in one.name for one in read(path, part).symbols)


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("a.py", "def f():\n  x = %s"),
        ("a.ts", "function f() { x = %s }"),
        ("a.go", "package a\nfunc f() { x := %s }"),
        ("a.rs", "fn f() { let x = %s; }"),
        ("A.java", "class f { Object x = %s; }"),
    ],
)
def test_deep_nesting_is_survived(path, shape):
    for deep in ("(" * 1500 + "g()" + ")" * 1500, "g(" * 1100 + ")" * 1100, "g" + ".h()" * 1100):
        assert read(path, shape % deep).symbols[0].name == "f"


def test_a_name_over_the_limit_is_left_out():
    nested = read("a.js", "function f() {" * 1200 + "}" * 1200)
    assert max(len(one.name) for one in nested.symbols) == 999


def test_references_hold_no_other_text():
    sources = {
        "a.js": """import a from "https://example.com/a.js?key=hunter2"; a("hunter2");
            import { "hunter2 x" as b } from "./b"; b(); a["hunter2"](); require(`hunter2${a}`);
            module.exports = { "hunter2": a }; class C { "hunter2" = a }""",
        "a.py": "from a import f\ndef g(x: 'hunter2 x', y: Literal['hunter2']): f('hunter2').h()",
        "package.json": '{"name": "a", "token": "hunter2", "main": "https://example.com/hunter2"}',
        "Cargo.toml": '[package]\nname = "a"\n[dependencies]\nb = { git = "hunter2" }',
    }
    for path, source in sources.items():
        references = read(path, source).references
        assert references
        assert "hunter2" not in repr(references)


@pytest.mark.parametrize(
    ("path", "source", "line"),
    [
        ("package.json", '{\n"name": }', 2),
        ("package.json", '{"name": 3, "exports": [[null]], "imports": 1}', 0),
        ("tsconfig.json", "[]", 0),
        ("tsconfig.json", "", 0),
        ("Cargo.toml", "a = 1\n[package", 1),
        ("Cargo.toml", "package = 1", 0),
        ("go.mod", "", 0),
    ],
)
def test_an_odd_manifest_says_nothing(path, source, line):
    found = read(path, source)
    assert is_manifest(f"web/{path}") and not detect_language(path)
    assert (found.language, found.references, found.error_line) == ("", (), line)


def test_one_language_loads_one_grammar():
    script = (
        "import sys; from brainconnect.features.code.parsing import edges, outline;"
        "outline.build_outline('a.js', b'', '');"
        "print(*(name for name in sys.modules if name[:12] == 'tree_sitter_' and '.' not in name))"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout.split() == ["tree_sitter_javascript"]
