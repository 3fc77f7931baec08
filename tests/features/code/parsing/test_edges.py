"""Edges between files. Each test names all the edges of a kind, so a guess fails it."""

from textwrap import dedent

from hypothesis import given, settings
from hypothesis import strategies as st

from brainconnect.core.model.anchors import make_code_id
from brainconnect.features.code.parsing import chains
from brainconnect.features.code.parsing.edges import resolve_edges
from brainconnect.features.code.parsing.outline import build_outline
from brainconnect.features.code.parsing.records import Outline, Reference, ResolvedEdge, Symbol


def resolved(files):
    outlines = [build_outline(path, dedent(source).encode(), "") for path, source in files.items()]
    assert [one.path for one in outlines if one.error_line] == []
    return resolve_edges(outlines)


def edges(files, relation):
    """For each source, its targets. A symbol is given without its path."""
    found = {}
    for edge in (one for listed in resolved(files).values() for one in listed):
        if edge.relation == relation:
            source, target = (end.rpartition("::")[2] for end in (edge.source, edge.target))
            found.setdefault(source, []).append(target)
    return {source: " ".join(sorted(targets)) for source, targets in found.items()}


def test_an_edge_is_given_once_with_its_first_line():
    files = {"a.py": "def f(): ...", "b.py": "import b\nfrom a import f\nimport a\nf()\na.f()"}
    assert resolved(files) == {
        "b.py": [
            ResolvedEdge("b.py", "DEPENDS_ON", "a.py", 2),
            ResolvedEdge("b.py", "CALLS", "a.py::f", 4),
        ]
    }


def test_python_imports():
    files = {
        "src/app/__init__.py": "from . import db",
        "src/app/db.py": "import json, redis\nfrom .web.views import index",
        "src/app/web/json.py": "",
        "src/app/web/redis.py": "",
        "src/app/web/views.py": "import json, redis\nfrom .. import db, X\nfrom ..... import x",
        "libs/kit/kit/__init__.py": "",
        "space/inner/tool.py": "def f():\n    import kit",
        "tests/fixtures/redis/__init__.py": "",
        "tests/support.py": "",
        "tests/test_db.py": "import app.db as db, support\nfrom space.inner import tool",
    }
    assert edges(files, "DEPENDS_ON") == {
        "src/app/__init__.py": "src/app/db.py",
        "src/app/db.py": "src/app/web/views.py",
        "src/app/web/views.py": "src/app/__init__.py src/app/db.py",
        "space/inner/tool.py": "libs/kit/kit/__init__.py",
        "tests/test_db.py": "space/inner/tool.py src/app/db.py tests/support.py",
    }


def test_a_python_package_can_be_learned_from_inside():
    files = {"__init__.py": "", "db.py": "", "yaml.py": "", "web.py": "import app.db, yaml"}
    files["cli.py"] = "from app.web import run\nimport app"
    assert edges(files, "DEPENDS_ON") == {"web.py": "db.py", "cli.py": "__init__.py web.py"}


def test_python_calls():
    files = {
        "kit/__init__.py": "from . import base\nfrom .base import *\nfrom .conf import conf",
        "kit/conf.py": "conf = dict()\ndef get(): ...",
        "kit/base.py": """
            __all__ = ["Base", "make"]
            class Base:
                def save(self): ...
                def load(self): ...
                @property
                def hook(self): ...
            def make() -> "Base | None": ...
            def private(): ...
        """,
        "app.py": """
            import kit, elsewhere
            from kit import Base, conf, make as build
            from kit.base import *
            class Left(Base): ...
            class Right(Base):
                def load(self): super().load()
            class Both(Left, Right):
                def __init__(self, peer: Base): self.peer = peer
                def inherited(self): self.load(); self.hook()
                def held(self): self.peer.save()
                @classmethod
                def new(cls): return cls()
            class Mixed(elsewhere.Thing, Base):
                def build(self): self.save(); build()
            def through(): kit.make(); kit.base.private()
            def typed(): made = build(); made.save()
            @build
            def decorated(): ...
            def unknown(thing): thing.save(); private(); conf.get()
            def instance(base: Base): base()
            def changed(flag):
                one = Left()
                if flag: one = flag
                one.save()
            def shadowed(build, *kit): build(); kit.make(); [Base() for Base in ()]
            def caught():
                try: ...
                except OSError as build: build()
                with open() as (kit, _): kit.make()
                for Base in (): Base()
                match 1:
                    case [make]: make()
                (lambda Left: Left())
                Right = None
                Right()
            shared = Left()
            def swap(other):
                global shared
                shared = other
            def use(): shared.save()
        """,
    }
    assert edges(files, "CALLS") == {
        "Right.load": "Base.load",
        "Both.inherited": "Right.load",
        "Both.held": "Base.save",
        "Both.new": "Both",
        "Mixed.build": "make",
        "through": "make private",
        "typed": "Base.save make",
        "decorated": "make",
        "changed": "Left",
        "app.py": "Left",
    }
    bases = {"Left": "Base", "Right": "Base", "Both": "Left Right", "Mixed": "Base"}
    assert edges(files, "IMPLEMENTS") == bases


def test_javascript_imports():
    files = {
        "tsconfig.base.json": """{ // Shared.
            "compilerOptions": { "baseUrl": "web", "paths": { "@/*": ["lib/*"], }, /**/ } }""",
        "web/tsconfig.json": '{"extends": "../tsconfig.base"}',
        "web/main.ts": """
            import "./a.js"; import type { B } from "./b"; export * from "@/c"; import "lib/d";
            import "@acme/kit"; import "@acme/kit/extra"; import "react"; import "./style.css";
            const later = () => import("./my page");
        """,
        "web/old.cjs": 'require("./b/"); require("../kit"); require("a")',
        "kit/package.json": """{"name": "@acme/kit", "imports": {"#x": "./src/extra.ts"},
            "exports": {".": {"import": "./dist/start.js"}, "./*": "./dist/*.js"}}""",
        "kit/src/start.ts": 'import "#x"; import "lib/d"',
    }
    empty = ["a.ts", "b/index.tsx", "lib/c.ts", "lib/d.js", "my page.jsx"]
    files |= dict.fromkeys(["kit/src/extra.ts", *(f"web/{name}" for name in empty)], "")
    assert edges(files, "DEPENDS_ON") == {
        "web/main.ts": "kit/src/extra.ts kit/src/start.ts " + " ".join(f"web/{x}" for x in empty),
        "web/old.cjs": "kit/src/start.ts web/a.ts web/b/index.tsx",
        "kit/src/start.ts": "kit/src/extra.ts",
    }


def test_javascript_calls():
    files = {
        "base.ts": """
            export interface Saves { save(): void }
            export default class Base { load() {} static of(): Base { return null! } }
            export const make = async (): Promise<Base> => null!;
            export function View() {}
        """,
        "index.ts": """export * from "./base"; export { default as Root } from "./base";
            function make() {}""",
        "whole.js": "module.exports = function whole() {}",
        "parts.js": "function one() {} module.exports = { one, two() {} }",
        "old.js": """
            const whole = require("./whole"), { one: first } = require("./parts");
            function old() { whole(); first(); require("./parts").two() }
        """,
        "app.tsx": """
            import { Root, Saves, make, View } from "./index"; import * as all from "./index";
            class Store extends Root implements Saves {
              constructor(private peer: Saves | null) { super(); this.save = this.save.bind(this) }
              save() { [].map(() => this.load()); this.peer?.save() }
              lost() { [].map(function () { this.load() }) }
              again() { this.save() }
              lent(this: Saves) { this.save() }
            }
            async function typed() { (await make()).load(); all.Root.of() }
            const Page = () => <div><View /></div>;
            function unknown(thing) { thing.load(); make.load() }
            function changed(other) { let one = new Store(); one = other; one.save() }
            function shadowed({ make }, [View] = []) { make(); View(); { var all } all.make() }
            function blocks() { try {} catch (make) { make() } for (const View of []) View() }
            function generic<Root>(one: Root) { one.load() }
        """,
    }
    assert edges(files, "CALLS") == {
        "old": "default.two one whole",
        "Store.constructor": "Base",
        "Store.save": "Base.load Saves.save",
        "Store.again": "Store.save",
        "typed": "Base.load Base.of make",
        "Page": "View",
        "changed": "Store",
    }
    assert (
        ResolvedEdge("app.tsx::typed", "CALLS", "base.ts::make", 10) in resolved(files)["app.tsx"]
    )
    assert edges(files, "IMPLEMENTS") == {"Store": "Base Saves"}


def test_go():
    files = {
        "go.mod": "module example.com/app\n",
        "app.go": "package app\nfunc Version() {}\n",
        "go-db/types.go": """package db
            type Saver interface { Save() }
            type Both interface { Saver }
            type Base struct{}
            type Store struct { *Base; Peer Saver }
            func Open() (*Store, error) { helper(); return nil, nil }
        """,
        "go-db/methods.go": """package db
            func (b *Base) Close() {}
            func (s Store) Flush() { s.Close(); s.Peer.Save(); twin() }
            func helper() {}
        """,
        "go-db/a_linux.go": "package db\nfunc twin() {}\n",
        "go-db/a_windows.go": "package db\nfunc twin() {}\n",
        "cmd/main.go": """package main
            import ("fmt"; root "example.com/app"; "example.com/app/go-db")
            func main() { db, _ := db.Open(); db.Flush(); root.Version(); fmt.Open() }
            func literal() { one := &db.Base{}; one.Close() }
            func shadowed(main func(), all []int) {
                main()
                for _, root := range all { root.Version() }
                switch db := any(1).(type) { default: db.Open() }
            }
        """,
    }
    assert edges(files, "DEPENDS_ON") == {"cmd/main.go": "./ go-db/"}
    assert edges(files, "CALLS") == {
        "Open": "helper",
        "Store.Flush": "Base.Close Saver.Save",
        "main": "Open Store.Flush Version",
        "literal": "Base.Close",
    }
    assert edges(files, "IMPLEMENTS") == {"Both": "Saver"}


def test_rust():
    files = {
        "kit/Cargo.toml": '[package]\nname = "my-kit"',
        "kit/src/lib.rs": """
            mod parse; pub mod db; pub use parse::parse; pub use db::*;
            pub trait Saves { fn save(&self) {} }
        """,
        "kit/src/parse.rs": "pub fn parse() {}",
        "kit/src/db.rs": """
            mod more;
            pub struct Log; impl Log { fn len(&self) {} }
            pub struct Store { len: Log }
            impl Store {
                pub fn open() -> Result<Self, ()> { Self::check(); todo!() }
                fn len(&self) { self.len.len() }
                fn pinned(self: Pin<&mut Self>) { self.len() }
            }
            mod tests { use super::*; fn works() { Store::check() } }
        """,
        "kit/src/db/more.rs": """
            use super::Store;
            impl Store { fn check() { crate::parse() } }
            impl crate::Saves for Store {}
        """,
        "app/src/main.rs": """
            use my_kit::{self as kit, parse, Store as Db};
            fn main() { let parse = parse(); let db = Db::open()?; db.save(); }
            fn aliased(one: &dyn kit::Saves) { one.save() }
            fn shadowed<Db>(main: fn(), db: Db) {
                main(); db.save(); |parse| parse(); if let Some(aliased) = None { aliased() }
            }
        """,
    }
    assert edges(files, "DEPENDS_ON") == {
        "kit/src/lib.rs": "kit/src/db.rs kit/src/parse.rs",
        "kit/src/db.rs": "kit/src/db/more.rs",
        "kit/src/db/more.rs": "kit/src/db.rs kit/src/lib.rs kit/src/parse.rs",
        "app/src/main.rs": "kit/src/db.rs kit/src/lib.rs kit/src/parse.rs",
    }
    assert edges(files, "CALLS") == {
        "Store.open": "Store.check",
        "Store.len": "Log.len",
        "tests.works": "Store.check",
        "Store.check": "parse",
        "main": "Saves.save Store.open parse",
        "aliased": "Saves.save",
    }
    implemented = ResolvedEdge("kit/src/db.rs::Store", "IMPLEMENTS", "kit/src/lib.rs::Saves", 4)
    assert implemented in resolved(files)["kit/src/db/more.rs"]


def test_java():
    files = {
        "kit/Base.java": """package kit;
            public class Base { protected Log log; void put(int a) {} void add(String a) {} }""",
        "kit/Log.java": "package kit; public interface Log { void write(); }",
        "kit/Unused.java": "package kit; class Unused {}",
        "util/Text.java": "package util; public class Text { static Text trim() {} void pad() {} }",
        "app/Peer.java": "package app; class Peer { static void ping() {} }",
        "app/Store.java": """package app;
            import kit.*;
            import static util.Text.trim;
            class Store extends Base implements Log {
                Store() { super(); }
                public void write() { log.write(); Peer.ping(); new Peer(); }
                void put() { put(1); }
                void add(int a) { add(""); }
                void chained() { var text = trim(); text.pad(); }
                void full() { util.Text.trim(); }
                void shadowed(Object log) { log.write(); each(Peer -> Peer.ping()); }
                void anonymous() { new Thread() { public void run() { write(); } }; }
                class Inner { void outer() { write(); toString(); } }
                class Foreign extends Thread { void unsure() { write(); } }
                public String toString() {}
            }""",
    }
    assert edges(files, "DEPENDS_ON") == {
        "kit/Base.java": "kit/Log.java",
        "app/Store.java": "app/Peer.java kit/Base.java kit/Log.java util/Text.java",
    }
    assert edges(files, "CALLS") == {
        "Store.Store": "Base",
        "Store.write": "Log.write Peer Peer.ping",
        "Store.put": "Base.put",
        "Store.chained": "Text.pad Text.trim",
        "Store.full": "Text.trim",
        "Store.Inner.outer": "Store.write",
    }
    assert edges(files, "IMPLEMENTS") == {"Store": "Base Log"}


def test_cycles_and_long_lines_of_inheritance_end():
    heirs = "".join(f"class C{n}(C{n + 1}):\n  def f(self): self.g()\n" for n in range(600))
    files = {
        "a.py": "from b import f, B\nclass A(B):\n  def m(self): self.n(); f()",
        "b.py": "from a import f, A\nclass B(A):\n  def n(self): self.o()",
        "c.py": heirs,
        "a.js": 'export * from "./b"; import { f } from "./b"; f()',
        "b.js": 'export * from "./a"',
    }
    assert edges(files, "CALLS") == {"A.m": "B.n"}


NAMES = st.sampled_from(["", "a", "b", "a.b", "a(0", "*", "()", "=", ".", "baseUrl"])
STARTS = st.sampled_from([":", ":a", ":a.b", "?", "?a", "@", "@a", "@./a", "@..", "@#a", "", "/"])
STEPS = NAMES | st.sampled_from(["!", "^", "(?)", "a:", "super:", "crate:"]) | st.text(max_size=2)
KINDS = "import call bind star public extends implements embeds attach takes package alias odd"
REFERENCES = st.builds(
    Reference,
    st.sampled_from(KINDS.split()),
    NAMES,
    NAMES,
    st.builds(lambda start, steps: chains.format_chain((start, *steps)), STARTS, st.lists(STEPS))
    | NAMES,
    st.integers(),
)
TYPES = st.sampled_from(["Class", "Interface", "Function", "Method", "Module", ""])
SYMBOL_LISTS = st.lists(st.builds(Symbol, NAMES, TYPES, st.just(1), st.just(1), st.just("")))
PATHS = {
    "python": ["a.py", "__init__.py", "a/__init__.py"],
    "typescript": ["a.ts", "index.ts", "a/b.ts"],
    "go": ["a.go", "a/a.go", "a/b.go"],
    "rust": ["a.rs", "lib.rs", "a/b.rs"],
    "java": ["a.java", "b.java", "a/a.java"],
    "": ["go.mod", "package.json", "tsconfig.json", "Cargo.toml"],
}


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(SYMBOL_LISTS, st.lists(REFERENCES, min_size=8)), min_size=1, max_size=3))
def test_any_outlines_give_edges_between_ids_that_exist(contents):
    outlines = [
        Outline(path=path, hash="", language=language, symbols=symbols, references=references)
        for language, paths in PATHS.items()
        for path, (symbols, references) in zip(paths, contents * 4, strict=False)
    ]
    code = [one for one in outlines if one.language]
    ids = {"./", "a/"} | {one.path for one in code}
    ids |= {make_code_id(one.path, symbol.name) for one in code for symbol in one.symbols}
    found = resolve_edges(outlines)
    assert {end for listed in found.values() for one in listed for end in one[:3:2]} <= ids
    assert resolve_edges(outlines[::-1]) == found
