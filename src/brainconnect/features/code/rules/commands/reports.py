"""Prints what `verify` and `pr-verify` found, and formats it as a comment on a pull request."""

import re
from collections.abc import Sequence

from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.scope import PERSONAL_PREFIX
from brainconnect.core.terminal.output import (
    format_remark,
    join_parts,
    pluralize,
    say,
    show_doubts,
    warn,
)
from brainconnect.features.code.rules.records import (
    ChangeReport,
    Changes,
    RuleResult,
    TouchedFact,
    Verification,
    Violation,
)

_MAX_LISTED = 50
# Five lists of this size stay under GitHub's 65,536 characters for a comment.
_SECTION_BYTES = 12_000


def show_verification(verification: Verification, max_violations: int | None = None) -> None:
    """Print each rule's verdict and violations, and then the totals."""
    for rule in verification.rules:
        heading = join_parts(rule.name, rule.scope, _describe_counts(rule))
        if rule.passed:
            say(f"pass  {heading}", fg="green")
        else:
            say(f"FAIL  {heading}", fg="red")
        if rule.count or not rule.passed:
            for line in filter(None, (rule.description, rule.error)):
                say(line, indent=6)
            show_violations(rule.violations[:max_violations], rule.count, indent=6)
    say(_summarize(verification), bold=True)
    warn(verification.warnings)


def show_violations(violations: Sequence[Violation], total: int, indent: int = 2) -> None:
    """Print a line for each violation, and say how many of the `total` are left out."""
    for violation in violations:
        parts = (_format_location(violation), _describe_violation(violation))
        line = "  ".join(to_one_line(part, 2_000) for part in parts if part)
        if age := _describe_age(violation):
            line += f"  ({age})"
        say(line, indent=indent)
    if total > len(violations):
        say(f"And {total - len(violations):,} more; --json lists up to 1,000.", indent=indent)


def show_change_report(report: ChangeReport) -> None:
    """Print the changed files, the rules' verdicts, and the facts that the change touches."""
    files = _list_files(report.changes)
    base = _describe_base(report.changes)
    say(f"{pluralize(len(files), 'file')} changed against {base}.", bold=True)
    for change, paths in files[:_MAX_LISTED]:
        say(f"{change:8}  {to_one_line(' -> '.join(paths), 2_000)}", indent=2)
    _note_unlisted(len(files))
    if report.verification is None:
        say("Dry run: nothing was learned or checked.")
    else:
        say()
        show_verification(report.verification, _MAX_LISTED)
        say()
        _show_facts(report.facts)
    warn([*map(format_remark, report.remarks), *report.warnings])


def format_markdown(report: ChangeReport) -> str:
    """Return a report as a comment for a pull request. Personal facts are left out.

    Whatever other people wrote is put in a code span, where no mention, link or tag has effect.
    """
    verdict = "passed" if report.passed else "failed"
    if report.dry_run:
        verdict = "dry run"
    files = _list_files(report.changes)
    base = _code_span(_describe_base(report.changes))
    lines = [f"## BrainConnect: {verdict}", ""]
    lines.append(f"{pluralize(len(files), 'file')} changed against {base}.")
    warnings = [*report.warnings, *map(format_remark, report.remarks)]
    if verification := report.verification:
        lines += ["", _summarize(verification), *_format_rule_sections(verification)]
        warnings = [*verification.warnings, *warnings]

    shared_facts = [fact for fact in report.facts if not fact.scope.startswith(PERSONAL_PREFIX)]
    fact_items = [_format_fact(fact) for fact in shared_facts]
    lines += _format_section("Trusted facts that this change touches", fact_items)
    file_items = [f"- {change} {' → '.join(map(_code_span, paths))}" for change, paths in files]
    lines += _format_section("Changed files", file_items[:_MAX_LISTED], total=len(files))
    lines += _format_section("Warnings", [f"- {_code_span(warning)}" for warning in warnings])
    return "\n".join(lines)


def _show_facts(facts: Sequence[TouchedFact]) -> None:
    say(f"The change touches {pluralize(len(facts), 'trusted fact')}.", bold=True)
    for fact in facts[:_MAX_LISTED]:
        reason, detail = _explain_touch(fact)
        heading = join_parts(fact.id, fact.scope, f"{reason} {detail}")
        say(heading, indent=2, fg="yellow" if fact.stale else None)
        say(to_one_line(fact.text, 300), indent=4)
        show_doubts(_list_other_doubts(fact), indent=4)
    _note_unlisted(len(facts))


def _note_unlisted(total: int) -> None:
    if total > _MAX_LISTED:
        say(f"And {total - _MAX_LISTED:,} more; --json lists them.", indent=2)


def _format_rule_sections(verification: Verification) -> list[str]:
    """Return the sections for rules and violations. The rules share the room for violations."""
    failed_first = sorted(verification.rules, key=lambda rule: rule.passed)
    rules_with_violations = sum(rule.count > 0 for rule in failed_first)
    per_rule = max(3, _MAX_LISTED // max(1, rules_with_violations))
    violations = [
        (violation, rule.name) for rule in failed_first for violation in rule.violations[:per_rule]
    ]
    violations.sort(key=lambda pair: (pair[0].preexisting, not pair[0].touched))
    violation_items = [_format_violation(violation, name) for violation, name in violations]
    return [
        *_format_section("Rules", [_format_verdict(rule) for rule in failed_first]),
        *_format_section(
            "Violations", violation_items, total=verification.summary.total_violations
        ),
    ]


def _format_verdict(rule: RuleResult) -> str:
    item = f"- {_code_span(rule.name)} {'passed' if rule.passed else '**failed**'}"
    if rule.count:
        item += f", {_describe_counts(rule)}"
    if rule.error:
        item += f": {_code_span(rule.error)}"
    elif rule.description and not rule.passed:
        item += f": {_code_span(rule.description)}"
    return item


def _format_violation(violation: Violation, rule_name: str) -> str:
    item = f"- {_code_span(rule_name)}"
    if violation.path:
        item += f" at {_code_span(_format_location(violation))}"
    item += f": {_code_span(_describe_violation(violation))}"
    if age := _describe_age(violation):
        item += f" {age}" if violation.preexisting else f" **{age}**"
    return item


def _format_fact(fact: TouchedFact) -> str:
    reason, detail = _explain_touch(fact)
    if fact.stale:
        reason = f"**{reason}**"
    doubts = "".join(f" ({_code_span(doubt)})" for doubt in _list_other_doubts(fact))
    return f"- {fact.id}, {reason} {_code_span(detail)}: {_code_span(fact.text)}{doubts}"


def _list_other_doubts(fact: TouchedFact) -> tuple[str, ...]:
    """Return a fact's doubts without the first if that is its staleness, which is told anyway."""
    return fact.doubts[1:] if fact.stale else fact.doubts


def _format_section(title: str, items: Sequence[str], total: int = 0) -> list[str]:
    """Return a heading and the items that fit, out of `total`. An empty section has no lines."""
    lines = []
    size = 0
    for item in items:
        size += len(item.encode()) + 1
        if size > _SECTION_BYTES:
            break
        lines.append(item)
    if left_out := (total or len(items)) - len(lines):
        lines.append(f"- and {left_out:,} more; see `--format json`")
    return ["", f"### {title}", "", *lines] if lines else []


def _code_span(text: str) -> str:
    """Put text in a Markdown code span that no backtick inside it can close."""
    # Markdown parsers give up on very long runs of backticks.
    text = re.sub("`{4,}", "```", to_one_line(text, 300))
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    padding = " " if longest_run or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _summarize(verification: Verification) -> str:
    summary = verification.summary
    if verification.passed:
        sentence = f"{pluralize(summary.rules_passed, 'rule')} passed."
    else:
        sentence = (
            f"{summary.rules_failed:,} of {pluralize(len(verification.rules), 'rule')} failed, "
            f"with {pluralize(summary.total_violations - summary.preexisting, 'violation')}."
        )
    if summary.preexisting:
        older = pluralize(summary.preexisting, "violation")
        sentence += f" Not counted: {older} from before this change."
    return sentence


def _describe_counts(rule: RuleResult) -> str:
    """Count a rule's new and older violations in words. It is empty if there are none."""
    parts = []
    if new := rule.count - rule.preexisting:
        parts.append(pluralize(new, "violation"))
    if rule.preexisting:
        parts.append(f"{rule.preexisting:,} from before")
    return ", ".join(parts)


def _describe_age(violation: Violation) -> str:
    """Say how a violation relates to the change that is checked, if there is one."""
    if violation.preexisting:
        return "from before"
    return "in this change" if violation.touched else ""


def _describe_violation(violation: Violation) -> str:
    """Say what is at fault. The id is left out where the location and the name say the same."""
    if violation.cycle:
        return " -> ".join(violation.cycle)
    if violation.id in (violation.name, f"{violation.path}::{violation.name}"):
        return violation.name
    return f"{violation.id}: {violation.name}"


def _format_location(violation: Violation) -> str:
    return ":".join(str(part) for part in (violation.path, violation.line) if part)


def _explain_touch(fact: TouchedFact) -> tuple[str, str]:
    """Return why a change touches a fact: our own words, and the detail that follows them."""
    if fact.stale:
        return "stale because", fact.stale_reason or ""
    if fact.anchors:
        return "anchored to", ", ".join(fact.anchors)
    return "names", ", ".join(fact.mentions)


def _list_files(changes: Changes) -> list[tuple[str, list[str]]]:
    """Return each changed file: the kind of change, and its path, or both of its paths."""
    return [
        *(("new", [path]) for path in changes.new),
        *(("modified", [path]) for path in changes.modified),
        *(("deleted", [path]) for path in changes.deleted),
        *(("renamed", [move.old, move.new]) for move in changes.renamed),
    ]


def _describe_base(changes: Changes) -> str:
    commit = changes.merge_base[:8] if changes.merge_base else "no commit yet"
    return f"{changes.base} ({commit})"
