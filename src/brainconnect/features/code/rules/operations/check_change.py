"""Checking a change: git and the parser run where the files are, and the rules at the ledger."""

import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from brainconnect.core import config
from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import Scope, is_personal
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import find_stale_reasons
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.features.code.graph.operations.learn import learn, learned_files, reachable_path
from brainconnect.features.code.parsing.records import Outline
from brainconnect.features.code.rules.records import ChangeCheck, ChangeReport, Renamed, TouchedFact

if TYPE_CHECKING:
    from brainconnect.features.code.rules.working_tree import WorkingTree

_TOO_LARGE_TO_COMPARE = (
    "The changed code is too much for one request to the server, so older violations count too; "
    "check a folder at a time with --path."
)


@operation("propose", "local")
def pr_verify(
    session: Session,
    path: config.PathLike | None = None,
    *,
    base: str | None = None,
    rules: Many[str] | None = None,
    scopes: Scopes = None,
    dry_run: bool = False,
    progress: Progress | None = None,
) -> ChangeReport:
    """Learn a checkout, check it against the rules, and find the facts that its change touches.

    The change is all since the merge base with `base`, committed or not; `path` narrows it to
    a folder. Only a violation that the change brought fails it. The rules and facts of `scopes`
    apply besides the repository's own.
    """
    from brainconnect.core.operations.wire import TooLarge
    from brainconnect.features.code.rules import baseline, impact

    repository, start = _repository(session, path)
    changes, warnings = repository.changes(base, start)
    report = ChangeReport(
        passed=True,
        scope=session.repositories.scopes_at(repository.root)[0],
        changes=impact.screened(changes),
        verification=None,
        facts=(),
        warnings=tuple(warnings),
        dry_run=dry_run,
    )
    if dry_run:
        return report
    files = [one for one in changes.paths if one.isprintable()]
    # All of it: a rule's verdict on one folder depends on the others.
    learned = learn(session, repository.root, progress=progress)
    parsed = learned_files(session, scope=learned.scope)
    check = partial(
        check_change,
        session,
        files,
        symbols=impact.changed_symbols(repository, changes),
        rules=as_list(rules),
        scope=learned.scope,
        scopes=as_list(scopes),
    )
    before = list(baseline.outline_base_files(repository, changes, parsed))
    renamed = [one for one in changes.renamed if (one.old + one.new).isprintable()]
    try:
        checked = check(before=before, renamed=renamed)
    except TooLarge:
        checked = check()
        warnings.append(_TOO_LARGE_TO_COMPARE)
    again = learn(session, repository.root, dry_run=True)
    if again.new or again.modified or again.deleted:
        raise StateConflict(
            "Files changed during the check, or another checkout was learned into the scope; "
            "run it again, and give each job that runs at the same time a token of its own."
        )
    return replace(
        report,
        passed=checked.verification.passed,
        verification=checked.verification,
        facts=_judged_at(session, repository.root, checked.facts),
        remarks=impact.remarks_on(changes, learned.remarks, parsed),
        warnings=(*warnings, *checked.warnings),
    )


@operation("read", "reads")
def check_change(
    session: Session,
    files: Many[str],
    *,
    symbols: Many[str] | None = None,
    before: Many[Outline] | None = None,
    renamed: Many[Renamed] | None = None,
    rules: Many[str] | None = None,
    scope: str | Scope | None = None,
    scopes: Scopes = None,
) -> ChangeCheck:
    """Check what you last learned into `scope`, given what changed, as `pr_verify` does.

    `before` has the outlines that the `files` had before the change, if they existed. With it,
    a violation that was there already fails no rule.
    Your own `user:` scope has no say in the verdict, which is therefore the same for everyone.
    """
    from brainconnect.features.code.datalog import sandbox, stored_rules
    from brainconnect.features.code.graph import parsed_code
    from brainconnect.features.code.rules import evaluation, impact
    from brainconnect.features.code.rules.baseline import Baseline

    paths, names = _texts(files, "changed file"), _texts(symbols, "changed symbol")
    [target] = parse_given_scopes(session, scope or session.default_scope)
    selection = make_selection(
        session.actor, (target, *parse_given_scopes(session, scopes)), SEARCH_PROFILE
    )
    others = [one for one in selection.scopes or () if one != target]
    shared = replace(selection, scopes=(target, *(s for s in others if not is_personal(s))))
    own = parsed_code.map_written_by(session.actor, target)
    with sandbox.verification_slot():
        with session.ledger.store.read() as tx:
            chosen = stored_rules.in_force(tx, shared, as_list(rules))
            graph = evaluation.load(tx, session.actor, shared, own)
            change = impact.ChangedNames(paths, names, parsed_code.read_file_hashes(tx, own))
            facts, warnings = impact.facts(tx, session.actor, selection, target, change)
            baseline = None
            if before is not None:
                outlines = parsed_code.read_outlines_before(tx, own, set(paths), as_list(before))
                baseline = Baseline(graph, own, outlines, as_list(renamed))
        verification = evaluation.verify(graph, chosen, limits.RESULTS, paths, baseline)
    make_recall_logger(session, "pr-verify")(one.id for one in facts)
    return ChangeCheck(verification=verification, facts=facts, warnings=tuple(warnings))


def _repository(session: Session, path: config.PathLike | None) -> tuple["WorkingTree", Path]:
    from brainconnect.features.code.rules.working_tree import WorkingTree

    start = reachable_path(session, "." if path is None else path)
    root = workspace.repository_root(start if start.is_dir() else start.parent)
    if root is None or not start.is_relative_to(root):
        raise InvalidRequest(
            "This is no git checkout, or git is not installed, so there is no change to check; "
            "run it in one, or use `brainconnect learn` and `brainconnect verify`."
        )
    return WorkingTree(root), root if path is None else start


def _judged_at(
    session: Session, root: Path, facts: tuple[TouchedFact, ...]
) -> tuple[TouchedFact, ...]:
    there = copy.copy(session)
    there.working_folder = root
    stale = find_stale_reasons(there, (parse_entry_id(one.id) for one in facts if one.anchors))
    judged = (
        replace(one, stale=True, stale_reason=why)
        if (why := stale.get(parse_entry_id(one.id)))
        else one
        for one in facts
    )
    return tuple(sorted(judged, key=lambda one: not one.stale))


def _texts(given: Many[str] | None, what: str) -> list[str]:
    listed: list[str] = as_list(given)
    require_count(len(listed) or 1, f"number of {what}s", limits.CHANGED_NAMES)
    for one in listed:
        text.clean_text(one, f"{what}'s name", limits.NOTE_BYTES)
    return listed
