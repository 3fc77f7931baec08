"""What `pr-verify` found, for a terminal and for a comment on a pull request."""

import re
from collections.abc import Sequence

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.scope import PERSONAL_PREFIX
from brainconnect.core.terminal.output import format_remark, join_parts, pluralize, say, warn
from brainconnect.features.code.rules.records import (
    ChangeReport,
    Changes,
    RuleResult,
    TouchedFact,
    Verification,
    Violation,
)

_LISTED = 50
# Five lists of this size stay under GitHub's 65,536 characters for a comment.
_LIST_BYTES = 12_000


def show(report: ChangeReport) -> None:
    files = _files(report.changes)
    say(f"{pluralize(len(files), 'file')} changed against {_base(report.changes)}.", bold=True)
    for what, paths in files[:_LISTED]:
        say(f"{what:8}  {to_one_line(' -> '.join(paths), 2_000)}", indent=2)
    _more(len(files))
    if report.verification is None:
        say("Dry run: nothing was learned or checked.")
    else:
        say()
        show_verification(report.verification, _LISTED)
        say()
        say(f"The change touches {pluralize(len(report.facts), 'trusted fact')}.", bold=True)
        for fact in report.facts[:_LISTED]:
            state, about = _why(fact)
            heading = join_parts(fact.id, fact.scope, f"{state} {about}")
            say(heading, indent=2, fg="yellow" if fact.stale else None)
            say(to_one_line(fact.text, 300), indent=4)
        _more(len(report.facts))
    warn([*map(format_remark, report.remarks), *report.warnings])


def format_markdown(report: ChangeReport) -> str:
    """Whatever others wrote stands in a code span, where no mention, link or tag has effect."""
    verification = report.verification
    verdict = "dry run" if report.dry_run else "passed" if report.passed else "failed"
    files = _files(report.changes)
    changed = f"{pluralize(len(files), 'file')} changed against {_code(_base(report.changes))}."
    lines = [f"## BrainConnect: {verdict}", "", changed]
    if verification:
        lines += ["", summary(verification), *_rule_sections(verification)]
    facts = [
        f"- {one.id}, {_bold(state, one.stale)} {_code(about)}: {_code(one.text)}"
        for one in report.facts
        if not one.scope.startswith(PERSONAL_PREFIX)
        for state, about in [_why(one)]
    ]
    lines += _section("Trusted facts that this change touches", facts)
    listed = [f"- {what} {' → '.join(map(_code, paths))}" for what, paths in files]
    lines += _section("Changed files", listed[:_LISTED], len(listed))
    notes = [
        *(verification.warnings if verification else ()),
        *report.warnings,
        *map(format_remark, report.remarks),
    ]
    return "\n".join(lines + _section("Warnings", [f"- {_code(one)}" for one in notes]))


def _rule_sections(verification: Verification) -> list[str]:
    verdicts = []
    violations: list[tuple[str, Violation]] = []
    share = max(3, _LISTED // max(1, sum(bool(one.count) for one in verification.rules)))
    for rule in sorted(verification.rules, key=lambda one: one.passed):
        state = _bold("passed" if rule.passed else "failed", not rule.passed)
        if rule.count:
            state += f", {tally(rule)}"
        told = rule.error or ("" if rule.passed else rule.description)
        verdicts.append(f"- {_code(rule.name)} {state}{f': {_code(told)}' if told else ''}")
        violations += ((rule.name, one) for one in rule.violations[:share])
    lines = [
        f"- {_code(name)}{f' at {_code(place(one))}' if one.path else ''}: {_code(finding(one))}"
        + (f" {_bold(standing(one), not one.preexisting)}" if standing(one) else "")
        for name, one in sorted(violations, key=lambda it: (it[1].preexisting, not it[1].touched))
    ]
    total = verification.summary.total_violations
    return _section("Rules", verdicts) + _section("Violations", lines, total)


def _section(title: str, lines: Sequence[str], total: int = 0) -> list[str]:
    kept, room = [], _LIST_BYTES
    for line in lines:
        if (room := room - len(line.encode()) - 1) < 0:
            break
        kept.append(line)
    if left := (total or len(lines)) - len(kept):
        kept.append(f"- and {left:,} more; see `--format json`")
    return ["", f"### {title}", "", *kept] if kept else []


def _code(text: str) -> str:
    flat = to_one_line(text, 300)
    # Markdown parsers give up on very long runs of backticks.
    flat = re.sub("`{4,}", "```", flat)
    fence = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    margin = " " * ("`" in flat or not flat)
    return f"{fence}{margin}{flat}{margin}{fence}"


def _bold(text: str, is_bold: bool) -> str:
    return f"**{text}**" if is_bold else text


def _why(fact: TouchedFact) -> tuple[str, str]:
    if fact.stale:
        return "stale because", fact.stale_reason or ""
    if fact.anchors:
        return "anchored to", ", ".join(fact.anchors)
    return "names", ", ".join(fact.mentions)


def _files(changes: Changes) -> list[tuple[str, tuple[str, ...]]]:
    plain = {"new": changes.new, "modified": changes.modified, "deleted": changes.deleted}
    moved = (("renamed", (one.old, one.new)) for one in changes.renamed)
    return [*((what, (path,)) for what, paths in plain.items() for path in paths), *moved]


def _base(changes: Changes) -> str:
    return f"{changes.base} ({changes.merge_base[:8] if changes.merge_base else 'no commit yet'})"


def _more(count: int) -> None:
    if count > _LISTED:
        say(f"And {count - _LISTED:,} more; --json lists them.", indent=2)


def show_verification(verification: Verification, most: int | None = None) -> None:
    for one in verification.rules:
        word, colour = ("pass", "green") if one.passed else ("FAIL", "red")
        say(f"{word}  {join_parts(one.name, one.scope, tally(one))}", fg=colour)
        if one.count or not one.passed:
            for line in filter(None, (one.description, one.error)):
                say(line, indent=6)
            show_violations(one.violations[:most], one.count, indent=6)
    say(summary(verification), bold=True)
    warn(verification.warnings)


def show_violations(violations: Sequence[Violation], count: int, indent: int = 2) -> None:
    for one in violations:
        mark = f"  ({told})" if (told := standing(one)) else ""
        line = "  ".join(to_one_line(part, 2_000) for part in (place(one), finding(one)) if part)
        say(line + mark, indent=indent)
    if count > len(violations):
        say(f"And {count - len(violations):,} more; --json lists up to 1,000.", indent=indent)


def summary(verification: Verification) -> str:
    told = verification.summary
    older = ""
    if told.preexisting:
        older = f" Not counted: {pluralize(told.preexisting, 'violation')} from before this change."
    if verification.passed:
        return f"{pluralize(told.rules_passed, 'rule')} passed.{older}"
    return (
        f"{told.rules_failed:,} of {pluralize(len(verification.rules), 'rule')} failed, "
        f"with {pluralize(told.total_violations - told.preexisting, 'violation')}.{older}"
    )


def tally(rule: RuleResult) -> str:
    """Count a rule's violations in words, the older ones apart. Empty if it has none."""
    new, older = rule.count - rule.preexisting, rule.preexisting
    parts = (new and pluralize(new, "violation"), older and f"{older:,} from before")
    return ", ".join(part for part in parts if part)


def standing(violation: Violation) -> str:
    """How a violation stands to the change that is checked, if there is one."""
    if violation.preexisting:
        return "from before"
    return "in this change" if violation.touched else ""


def place(violation: Violation) -> str:
    return ":".join(str(part) for part in (violation.path, violation.line) if part)


def finding(violation: Violation) -> str:
    """What is at fault. Its id is left out where its place and name say the same."""
    if violation.cycle:
        return " -> ".join(violation.cycle)
    if violation.id in (violation.name, f"{violation.path}::{violation.name}"):
        return violation.name
    return f"{violation.id}: {violation.name}"
