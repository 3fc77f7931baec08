"""How a verification reads in a terminal."""

from collections.abc import Sequence

from brainconnect.core.model.text import one_line
from brainconnect.core.terminal.output import counted, joined, say, warn
from brainconnect.features.code.rules.records import RuleResult, Verification, Violation


def show_verification(verification: Verification, most: int | None = None) -> None:
    for one in verification.rules:
        word, colour = ("pass", "green") if one.passed else ("FAIL", "red")
        say(f"{word}  {joined(one.name, one.scope, tally(one))}", fg=colour)
        if one.count or not one.passed:
            for line in filter(None, (one.description, one.error)):
                say(line, indent=6)
            show_violations(one.violations[:most], one.count, indent=6)
    say(summary(verification), bold=True)
    warn(verification.warnings)


def show_violations(violations: Sequence[Violation], count: int, indent: int = 2) -> None:
    for one in violations:
        mark = f"  ({told})" if (told := standing(one)) else ""
        line = "  ".join(one_line(part, 2_000) for part in (place(one), finding(one)) if part)
        say(line + mark, indent=indent)
    if count > len(violations):
        say(f"And {count - len(violations):,} more; --json lists up to 1,000.", indent=indent)


def summary(verification: Verification) -> str:
    told = verification.summary
    older = ""
    if told.preexisting:
        older = f" Not counted: {counted(told.preexisting, 'violation')} from before this change."
    if verification.passed:
        return f"{counted(told.rules_passed, 'rule')} passed.{older}"
    return (
        f"{told.rules_failed:,} of {counted(len(verification.rules), 'rule')} failed, "
        f"with {counted(told.total_violations - told.preexisting, 'violation')}.{older}"
    )


def tally(rule: RuleResult) -> str:
    """Count a rule's violations in words, the older ones apart. Empty if it has none."""
    new, older = rule.count - rule.preexisting, rule.preexisting
    parts = (new and counted(new, "violation"), older and f"{older:,} from before")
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
