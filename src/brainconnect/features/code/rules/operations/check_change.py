"""Operations that check a branch.

`pr_verify` runs git and the parser where the files are. It then calls `check_change`, which runs
the rules at the ledger, and so perhaps on a server.
"""

import copy
from dataclasses import replace
from functools import partial
from pathlib import Path

from brainconnect.core import config
from brainconnect.core.ledger.doubts import mark_stale
from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, StateConflict, TooLarge
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.scope import Scope, is_personal
from brainconnect.core.operations import workspace
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import find_stale_reasons
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.features.code.datalog import sandbox, stored_rules
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.operations.learn import (
    learn,
    learned_files,
    require_existing_path,
)
from brainconnect.features.code.parsing.records import Outline
from brainconnect.features.code.rules import impact
from brainconnect.features.code.rules.baseline import Baseline
from brainconnect.features.code.rules.evaluation import run_rules
from brainconnect.features.code.rules.records import ChangeCheck, ChangeReport, Renamed, TouchedFact
from brainconnect.features.code.rules.tables import load_rule_graph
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
    tree, start = _open_working_tree(session, path)
    changes, warnings = tree.find_changes(base, start)
    report = ChangeReport(
        passed=True,
        scope=session.repositories.scopes_at(tree.root)[0],
        changes=impact.screen_changes(changes),
        verification=None,
        facts=(),
        warnings=tuple(warnings),
        dry_run=dry_run,
    )
    if dry_run:
        return report
    from brainconnect.features.code.rules import changed_code  # Slow to load: tree-sitter.

    # The whole checkout is learned, because a rule's verdict on one folder depends on the others.
    learned = learn(session, tree.root, progress=progress)
    learned_paths = learned_files(session, scope=learned.scope)
    run_check = partial(
        check_change,
        session,
        [file for file in changes.paths if file.isprintable()],
        symbols=changed_code.find_changed_symbols(tree, changes),
        rules=as_list(rules),
        scope=learned.scope,
        scopes=as_list(scopes),
    )
    before = list(changed_code.outline_base_files(tree, changes, learned_paths))
    renamed = [move for move in changes.renamed if (move.old + move.new).isprintable()]
    try:
        check = run_check(before=before, renamed=renamed)
    except TooLarge:
        check = run_check()
        warnings.append(_TOO_LARGE_TO_COMPARE)
    _require_still_learned(session, tree.root)
    return replace(
        report,
        passed=check.verification.passed,
        verification=check.verification,
        facts=_mark_stale_facts(session, tree.root, check.facts),
        remarks=impact.find_blind_spots(changes, learned.remarks, learned_paths),
        warnings=(*warnings, *check.warnings),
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
    paths = _check_names(files, "changed file")
    symbol_names = _check_names(symbols, "changed symbol")
    [target] = parse_given_scopes(session, scope or session.default_scope)
    named_scopes = (target, *parse_given_scopes(session, scopes))
    for_facts = make_selection(session.actor, named_scopes, SEARCH_PROFILE)
    shared_scopes = (
        other for other in for_facts.scopes or () if other != target and not is_personal(other)
    )
    for_rules = replace(for_facts, scopes=(target, *shared_scopes))
    own_map = parsed_code.map_written_by(session.actor, target)
    with sandbox.verification_slot():
        with session.ledger.store.read() as tx:
            chosen = stored_rules.find_rules_in_force(tx, for_rules, as_list(rules))
            graph = load_rule_graph(tx, session.actor, for_rules, own_map)
            all_paths = parsed_code.read_file_hashes(tx, own_map)
            changed = impact.ChangedNames(paths, symbol_names, all_paths)
            facts, warnings = impact.find_touched_facts(
                tx, session.actor, for_facts, target, changed
            )
            baseline = None
            if before is not None:
                outlines = parsed_code.read_outlines_before(
                    tx, own_map, set(paths), as_list(before)
                )
                baseline = Baseline(graph, own_map, outlines, as_list(renamed))
        verification = run_rules(graph, chosen, limits.RESULTS, paths, baseline)
    log = make_recall_logger(session, "pr-verify")
    log(fact.id for fact in facts)
    return ChangeCheck(verification=verification, facts=facts, warnings=tuple(warnings))


def _open_working_tree(session: Session, path: config.PathLike | None) -> tuple[WorkingTree, Path]:
    """Return the checkout that a path is in, and the part of it to look for changes in."""
    start = require_existing_path(session, "." if path is None else path)
    root = workspace.repository_root(start if start.is_dir() else start.parent)
    if root is None or not start.is_relative_to(root):
        raise InvalidRequest(
            "This is no git checkout, or git is not installed, so there is no change to check; "
            "run it in one, or use `brainconnect learn` and `brainconnect verify`."
        )
    return WorkingTree(root), (root if path is None else start)


def _require_still_learned(session: Session, root: Path) -> None:
    """Refuse a verdict that may be about other code than this checkout now has."""
    difference = learn(session, root, dry_run=True)
    if difference.new or difference.modified or difference.deleted:
        raise StateConflict(
            "Files changed during the check, or another checkout was learned into the scope; "
            "run it again, and give each job that runs at the same time a token of its own."
        )


def _mark_stale_facts(
    session: Session, root: Path, facts: tuple[TouchedFact, ...]
) -> tuple[TouchedFact, ...]:
    """Mark the facts whose code has changed in the checkout at `root`, and put those first."""
    in_checkout = copy.copy(session)
    in_checkout.working_folder = root
    anchored_ids = (parse_entry_id(fact.id) for fact in facts if fact.anchors)
    reasons = find_stale_reasons(in_checkout, anchored_ids)
    stale = []
    others = []
    for fact in facts:
        if reason := reasons.get(parse_entry_id(fact.id)):
            stale.append(mark_stale(fact, reason))
        else:
            others.append(fact)
    return (*stale, *others)


def _check_names(names: Many[str] | None, what: str) -> list[str]:
    """Check the number and the length of the names that a caller sent, and return them as sent."""
    listed: list[str] = as_list(names)
    if listed:
        require_count(len(listed), f"number of {what}s", limits.CHANGED_NAMES)
    for name in listed:
        text.clean_text(name, f"{what}'s name", limits.NOTE_BYTES)
    return listed
