"""Checking a branch's changes, and the comment that reports them."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from support import DIRECTLY, HERE_AND_REMOTE, SQLITE, store, write
from support.repositories import commit_all, git
from support.servers import ServerThread

from brainconnect import InvalidRequest, NotFound, StateConflict
from brainconnect.cli.main import brainconnect
from brainconnect.core.model import limits
from brainconnect.features.code.rules.commands.reports import format_markdown
from brainconnect.features.code.rules.impact import ChangedNames
from brainconnect.features.code.rules.records import Renamed, TouchedFact, Violation

LAYERS = (
    "layers[a, b] := *edges[_, a, b, 'DEPENDS_ON', _], "
    "starts_with(a, 'domain/'), starts_with(b, 'cli/')"
)
PRICES = (
    "def total_of(items):\n    return sum(items)\n\n\ndef tax_on(price):\n    return price / 5\n"
)
SCOPE = "repo:acme/shop"


@pytest.fixture(autouse=True)
def checkout(home, monkeypatch):
    for name in ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"):
        monkeypatch.delenv(name, raising=False)
    git(".", "init", "-q", "-b", "main", "shop")
    monkeypatch.chdir("shop")
    git(".", "config", "brainconnect.scope", SCOPE)
    write("cli/show.py", "def show_all():\n    print('all')\n")
    write("domain/prices.py", PRICES)
    write("domain/legacy.py", "class OldCart:\n    size = 3\n")
    write("README.md", "A shop.\n")
    commit_all()
    git(".", "checkout", "-qb", "work")


def break_the_layers():
    write("domain/prices.py", "import cli.show\n" + PRICES.replace("/ 5", "/ 4"))


@DIRECTLY
def test_a_change_is_learned_before_it_is_judged(brain):
    brain.create_rule("layers", LAYERS)
    stale = store(brain, "The levy is a fifth.", anchors="domain/prices.py::tax_on")
    holds = store(brain, "Sums ignore discounts.", anchors="domain/prices.py::total_of")
    named = store(brain, "Accounting audits tax_on yearly.")
    gone = store(brain, "Nobody extends OldCart any more.")
    store(brain, "Reports print with show_all, after total_of.")
    brain.capture("Perhaps tax_on should round.")
    write("domain/z_old.py", "import cli.show\n")
    commit_all()
    git(".", "branch", "-f", "main")
    break_the_layers()
    Path("domain/legacy.py").unlink()

    report = brain.pr_verify()
    assert (report.passed, report.changes.base, report.scope) == (False, "main", SCOPE)
    assert [(v.path, v.line, v.touched) for v in report.verification.rules[2].violations] == [
        ("domain/prices.py", 1, True),
        ("domain/z_old.py", 1, False),
    ]
    assert {one.id: (one.stale, one.mentions) for one in report.facts} == {
        stale: (True, ()),
        holds: (False, ()),
        named: (False, ("tax_on",)),
        gone: (True, ("OldCart",)),
    }
    assert brain.pr_verify() == report


def merge_into_main():
    commit_all()
    git(".", "branch", "-f", "main")


def brought(report):
    rules = report.verification.rules
    found = [(one.name, v.id) for one in rules for v in one.violations if not v.preexisting]
    assert report.passed == (not found)
    return found


@HERE_AND_REMOTE
def test_older_violations_are_listed_and_fail_nothing(brain):
    brain.create_rule("layers", LAYERS)
    break_the_layers()
    write("cli/show.py", "import domain.prices\n")
    merge_into_main()
    write("README.md", "A fine shop.\n")
    for form in ("text", "markdown"):
        result = CliRunner().invoke(brainconnect, f"pr-verify --format {form}")
        assert (result.exit_code, "3 violations from before" in result.stdout) == (0, True)
        assert "cli/show.py -> domain/prices.py -> cli/show.py" in result.stdout
    assert not brain.verify().passed

    Path("domain/prices.py").rename("domain/costs.py")
    write("cli/show.py", "# Shows things.\nimport domain.costs\n")
    report = brain.pr_verify()
    assert (brought(report), report.verification.summary.preexisting) == ([], 3)
    write("domain/legacy.py", "import cli.show\n")
    assert brought(brain.pr_verify()) == [("layers", "domain/legacy.py")]


@SQLITE
def test_a_violation_is_the_changes_wherever_it_shows(brain):
    brain.create_rule("layers", LAYERS)
    brain.create_rule(
        "unused",
        "?[id, name] := *concepts[id, name, 'Class', _], not *edges[_, _, id, 'CALLS', _]",
    )
    write("cli/cart.py", "import cli.show\nfrom domain.legacy import OldCart\nOldCart()\n")
    write("cli/report.py", "import cli.show\n")
    merge_into_main()
    Path("cli/cart.py").unlink()
    Path("cli/report.py").rename("domain/report.py")
    assert brought(brain.pr_verify()) == [
        ("layers", "domain/report.py"),
        ("unused", "domain/legacy.py::OldCart"),
    ]


@SQLITE
def test_joining_two_older_cycles_is_a_new_one(brain):
    for name, imports in {"a": "b", "b": "a, c", "c": "d", "d": "c"}.items():
        write(f"{name}.py", f"import {imports}\n")
    merge_into_main()
    write("d.py", "import c, a\n")
    report = brain.pr_verify()
    assert brought(report) == [("cycles", "d.py")]
    assert report.verification.rules[0].violations[0].cycle == tuple(f"{n}.py" for n in "dabcd")


@SQLITE
def test_changes_are_all_since_the_merge_base(brain, monkeypatch):
    git(".", "checkout", "-q", "main")
    write("later_on_main.py", "")
    commit_all()
    git(".", "checkout", "-q", "work")
    write("committed.py", "x = 1\n")
    write(".gitignore", "*.log\n")
    commit_all()
    write("run.log", "")
    write('domain/é "odd"\tname.txt', "odd\n")
    write("empty.py", "")
    Path("cli/show.py").rename("cli/print.py")
    Path("README.md").unlink()
    os.utime("domain/legacy.py", (1, 1))
    break_the_layers()
    index = Path(".git/index").read_bytes()
    monkeypatch.chdir("domain")

    report = brain.pr_verify(dry_run=True)
    changes = report.changes
    assert changes.new == (".gitignore", "committed.py", 'domain/é "odd"\tname.txt', "empty.py")
    assert (changes.modified, changes.deleted) == (("domain/prices.py",), ("README.md",))
    assert changes.renamed == (Renamed(old="cli/show.py", new="cli/print.py"),)
    assert (report.passed, report.verification, brain.learned_files()) == (True, None, {})
    assert Path("../.git/index").read_bytes() == index
    assert brain.pr_verify("../cli", dry_run=True).changes.paths == ("cli/show.py", "cli/print.py")


@SQLITE
def test_a_base_that_cannot_be_used_is_explained(brain, monkeypatch):
    for base, words in {"--output=x": "begins with -", "nope": "no commit", "": "empty"}.items():
        with pytest.raises(InvalidRequest, match=words):
            brain.pr_verify(base=base)
    write("new.py", "")
    commit_all()
    git(".", "clone", "-q", "--depth=1", Path.cwd().as_uri(), "../shallow")
    git("../shallow", "update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD")
    for base in (None, "origin/main"):
        with pytest.raises(InvalidRequest, match=r"shallow clone.*fetch-depth: 0"):
            brain.pr_verify("../shallow", base=base)
    with pytest.raises(InvalidRequest, match="no git checkout"):
        brain.pr_verify("../home")
    git(".", "update-ref", "refs/remotes/origin/release", "HEAD")
    assert brain.pr_verify(base="release", dry_run=True).changes.base == "origin/release"
    monkeypatch.setenv("GITHUB_BASE_REF", "release")
    assert brain.pr_verify(dry_run=True).changes.base == "origin/release"


@SQLITE
def test_a_lens_named_alone_lies_over_the_repository(brain):
    brain.create_lens("strict", config="concepts: [OldCart]")
    brain.create_rule("layers", LAYERS, scope="lens:strict")
    break_the_layers()
    Path("domain/legacy.py").unlink()
    report = brain.pr_verify(scopes="lens:strict")
    assert (report.passed, report.facts) == (False, ())
    assert brain.query_rule("layers", scopes="lens:strict").count == 1
    brain.create_rule("ours", LAYERS.replace("layers", "?"))
    with pytest.raises(NotFound, match=f"give --scope {SCOPE}"):
        brain.delete_rule("ours", scope="lens:strict")


@SQLITE
def test_before_the_first_commit_everything_is_new(brain):
    git("..", "init", "-q", "fresh")
    write("../fresh/a.py", "def first(:\n")
    write("../fresh/b.py", "")
    write("../fresh/.brainconnectignore", "b.py\n")
    report = brain.pr_verify("../fresh")
    assert (report.passed, report.changes.merge_base, len(report.changes.new)) == (True, None, 3)
    assert "only uncommitted work" in report.warnings[0]
    assert [one.file for one in report.remarks] == ["a.py", ".brainconnectignore", "b.py"]


@SQLITE
def test_nothing_that_the_repository_configures_is_run(brain, tmp_path):
    program = write(".git/hooks/post-index-change", f"#!/bin/sh\ntouch '{tmp_path}/ran'\ncat\n")
    program.chmod(0o755)
    write(".gitattributes", "*.py filter=a=b diff=own\n")
    for name in ("filter.a=b.clean", "core.fsmonitor", "diff.external", "diff.own.textconv"):
        git(".", "config", name, program.resolve())
    git(".", "config", "filter.a=b.required", "true")
    os.utime("domain/legacy.py", (1, 1))
    break_the_layers()
    assert brain.pr_verify().changes.modified == ("domain/prices.py",)
    assert not (tmp_path / "ran").exists()


@SQLITE
def test_an_agents_token_is_judged_on_its_own_checkout(brain):
    brain.create_rule("layers", LAYERS)
    fact = store(brain, "The levy is a fifth.", anchors="domain/prices.py::tax_on")
    git(".", "worktree", "add", "-q", "../clean", "main")
    break_the_layers()
    token = brain.create_token("ci", "agent", scopes=SCOPE).token
    with ServerThread(rate_limit=0) as served, served.brain(token) as ci:
        report = ci.pr_verify()
        assert (report.passed, [(one.id, one.stale) for one in report.facts]) == (
            False,
            [(fact, True)],
        )
        brain.learn("../clean")
        assert ci.pr_verify() == report
    assert brain.verify().passed


@SQLITE
def test_a_verdict_on_files_that_have_changed_since_is_not_given(brain):
    with pytest.raises(StateConflict, match="run it again"):
        brain.pr_verify(progress=lambda *_: break_the_layers())


@SQLITE
def test_the_comment_has_nothing_of_a_persons_own_scope(brain):
    own = f"user:{brain.whoami().name}"
    brain.create_rule("layers", LAYERS)
    brain.create_rule("private", LAYERS.replace("layers", "?"), scope=own)
    store(brain, "I privately dislike tax_on.", scopes=own)
    store(brain, "Accounting audits tax_on yearly.")
    break_the_layers()
    done = CliRunner().invoke(brainconnect, "pr-verify --format markdown", catch_exceptions=False)
    assert (done.exit_code, "private" in done.stdout) == (1, False)
    assert "`layers` at `domain/prices.py:1`" in done.stdout
    assert "Accounting audits" in done.stdout
    assert "I privately dislike tax_on." in [one.text for one in brain.pr_verify().facts]


@SQLITE
def test_the_comment_is_inert_and_fits(brain):
    report = brain.pr_verify(rules="cycles")
    for text in (
        "`@all <img src=x>\n\n# [a](https://example.com) | #12 ``` \\",
        "😀" * 400,
        "`" * 999,
    ):
        violations = (Violation(id=text, name=text, path=text, line=1),) * 4
        rule = replace(report.verification.rules[0], name=text, description=text, passed=False)
        rules = (replace(rule, violations=violations, count=4),) * 25
        comment = format_markdown(
            replace(
                report,
                changes=replace(report.changes, base=text, new=(text,) * 60),
                verification=replace(report.verification, rules=rules, warnings=(text,) * 60),
                facts=(TouchedFact(id="claim_1", text=text, scope=SCOPE, anchors=(text,)),) * 60,
            )
        )
        assert len(comment.encode()) < 65_536
        inline = [one for block in MarkdownIt().parse(comment) for one in block.children or ()]
        assert {one.type for one in inline} <= {
            "text",
            "code_inline",
            "strong_open",
            "strong_close",
        }
        assert not set("@<[|#`😀") & set("".join(o.content for o in inline if o.type == "text"))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("See ./cli/main.py, or cli\\main.py.", ["cli/main.py"]),
        ("Every package has a main.py.", []),
        ("Only prices.py rounds.", ["domain/prices.py"]),
        ("Store what you read. Store it twice.", []),
        ("The Store is shared; call read() or `Store.read`.", ["Store.read", "Store", "read"]),
        ("Use old_prices.py and reread().", []),
    ],
)
def test_a_fact_names_a_change_only_where_it_means_code(text, named):
    files = ["cli/main.py", "domain/prices.py"]
    assert (
        ChangedNames(files, ["Store", "Store.read"], [*files, "web/main.py"]).named_in(text)
        == named
    )


@SQLITE
def test_a_change_too_large_to_send_is_judged_with_the_older_violations(brain, monkeypatch):
    write("a.py", "import b\n" + "".join(f"def f{n}(): pass\n" for n in range(500)))
    write("b.py", "import a\n")
    merge_into_main()
    write("a.py", "import b\n")
    token = brain.create_token("ci", "agent").token
    with ServerThread(rate_limit=0) as served, served.brain(token) as ci:
        assert ci.pr_verify().passed
        monkeypatch.setattr(limits, "REQUEST_BYTES", 10_000)
        report = ci.pr_verify()
    assert (report.passed, "older violations count too" in report.warnings[0]) == (False, True)
