"""The operations that read history.

Each imports the rest of this package when it is called, because that compiles many patterns, which
most users of `Brain` never need.
"""

import re
from dataclasses import replace
from typing import cast, get_args

from brainconnect.core.ledger.visibility import read_visible
from brainconnect.core.model import limits, refs, text, times
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import Arguments, CallNext, operation
from brainconnect.core.operations.session import Session, parse_given_scopes, scopes_to_read
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.history.error_lines import find_error_lines
from brainconnect.features.history.records import (
    EarlierError,
    History,
    HistoryItem,
    HistoryKind,
    HistoryTurns,
)
from brainconnect.features.history.turn_format import is_conversation

DEFAULT_LIMIT = 10
_MOST_ITEMS = 200
_LOOSE_MATCH = "No conversation has all of those words in one turn; these have some."


def _add_commits(session: Session, arguments: Arguments, call_next: CallNext) -> History:
    """Read the question in the caller's time zone, and add the commits of their checkout."""
    from brainconnect.features.code.anchors.checkout import get_working_folder
    from brainconnect.features.history.commits import CommitSearch
    from brainconnect.features.history.question import parse_question

    question = parse_question(
        arguments.get("query", ""), arguments.get("since"), arguments.get("until")
    )
    kinds = _parse_kinds(arguments.get("kinds"))
    limit = require_count(arguments.get("limit", DEFAULT_LIMIT), "limit", _MOST_ITEMS)
    scopes = parse_given_scopes(session, arguments.get("scopes"))
    arguments |= {"query": question.text, "kinds": kinds, "scopes": scopes or None}
    arguments |= question.range._asdict()
    folder = get_working_folder(session)
    root = session.repositories.root_at(folder)
    if root is None or (scopes and session.repositories.scopes_at(folder)[0] not in scopes):
        return cast(History, call_next(arguments))

    search = CommitSearch(root, folder, question)
    # Even if no commit is wanted, the search finds the files that the question names.
    commits = search.find(limit + 1)
    arguments["files"] = [*as_list(arguments.get("files")), *search.files]
    found: History = call_next(arguments)
    if "commit" not in kinds:
        return found
    # Commits are many, and must not crowd the conversations out.
    room = max(limit // 2, limit - len(found.items))
    return replace(
        found,
        items=_sort_by_time([*found.items, *commits[:room][::-1]]),
        more=(*found.more, "commit") if len(commits) > room else found.more,
        warnings=(*found.warnings, *dict.fromkeys(search.warnings)),
    )


@operation("read", "reads", at_client=_add_commits)
def history(
    session: Session,
    query: str = "",
    *,
    since: times.When | None = None,
    until: times.When | None = None,
    files: Many[str] | None = None,
    kinds: Many[str] | None = None,
    scopes: Scopes = None,
    exact_scopes: bool = False,
    limit: int = DEFAULT_LIMIT,
    offset: int = 0,
) -> History:
    """What happened: your own conversations and hand-offs, and your checkout's commits.

    The query may name a time, a file, a symbol or an error. `files` adds the conversations that
    edited these, by their paths from the repository's root. `limit` is for conversations and
    hand-offs; commits fill it up, or add half as many. A server has no commits to give.
    With `exact_scopes`, it reads only the `scopes` that you name, or else all, and gives each
    item's. `offset` skips so many of the newest conversations and hand-offs, or of the best.
    """
    from brainconnect.features.history.lookup import Lookup, add_scopes, select_own
    from brainconnect.features.history.question import parse_question

    question = parse_question(query, since, until)
    wanted = _parse_kinds(kinds)
    limit = require_count(limit, "limit", _MOST_ITEMS)
    end = limit + (require_count(offset, "offset") if offset else 0)
    paths = [text.clean_text(path, "file", limits.LABEL_BYTES) for path in as_list(files)]
    is_search = bool(question.words or question.errors or paths)
    read = _choose_scopes(session, scopes, is_exact=exact_scopes, is_search=is_search)
    selection = select_own(session.actor, read, question.range)
    warnings = []
    with session.ledger.store.read() as tx:
        lookup = Lookup(tx, session.ledger.store.index, selection)
        if is_search:
            items = lookup.search(question, paths[: limits.LABELS], wanted, end + 1)
        else:
            items = lookup.list_newest(wanted, end + 1)
        if not (items or paths) and len(question.words) > 1:
            items = lookup.search_loosely(question, wanted, end + 1)
            warnings = [_LOOSE_MATCH] if items else []
        found = History(
            items=_sort_by_time(items[offset:end][::-1]),
            since=question.range.since,
            until=question.range.until,
            more=tuple(dict.fromkeys(item.kind for item in items[end:])),
            warnings=tuple(warnings),
        )
        return add_scopes(tx, session.actor, found) if exact_scopes else found


@operation("read", "reads")
def history_turns(
    session: Session, ref: refs.Ref, *, around: int = 3, whole: bool = False
) -> HistoryTurns:
    """Open one of your own conversations at a turn, with some on each side; or a hand-off.

    Long turns are cut, unless you ask for them `whole`.
    """
    from brainconnect.features.history.conversations import StoredConversation, make_turn
    from brainconnect.features.history.lookup import select_own
    from brainconnect.features.history.time_range import TimeRange

    if re.fullmatch(r"[0-9a-f]{7,64}", str(ref)) and not str(ref).isdigit():
        raise InvalidRequest(f"That is a commit; read it with `git show {ref}`.")
    entry_id = refs.parse_entry_id(ref)
    around = require_count(around, "number of turns", _MOST_ITEMS)
    selection = select_own(session.actor, session.actor.visible_scopes, TimeRange())
    with session.ledger.store.read() as tx:
        for found in read_visible(tx, [entry_id], selection):
            entry = found.entry
            if entry.thread and is_conversation(entry.thread):
                conversation = StoredConversation(tx, selection, entry.thread)
                return conversation.open_at(entry, around, whole=whole)
            return HistoryTurns(turns=(make_turn(entry, whole=whole),))
    raise NotFound(
        f"Entry {entry_id} is no conversation or hand-off of yours; take an id from `history`."
    )


def _send_only_errors(session: Session, arguments: Arguments, call_next: CallNext) -> object:
    """Keep the rest of a command's output, and any secret, on the caller's machine."""
    lines = find_error_lines(str(arguments["output"]), is_failure=True)
    return call_next(arguments | {"output": mask_secrets("\n".join(lines))})


@operation("read", "reads", at_client=_send_only_errors)
def earlier_error(
    session: Session, output: str, *, besides: str = "", scopes: Scopes = None
) -> EarlierError | None:
    """What came of a failed command's error, when one of your own conversations met it.

    `besides` is the session id of a conversation to leave out.
    """
    from brainconnect.features.history.lookup import Lookup, select_own
    from brainconnect.features.history.time_range import TimeRange

    output = text.clean_text(output, "output", limits.ENTRY_BYTES)
    errors = [mask_secrets(line) for line in find_error_lines(output, is_failure=True)]
    selection = select_own(session.actor, scopes_to_read(session, scopes), TimeRange())
    with session.ledger.store.read() as tx:
        return Lookup(tx, session.ledger.store.index, selection).find_outcome(errors, besides)


def _choose_scopes(
    session: Session, scopes: Scopes, *, is_exact: bool, is_search: bool
) -> tuple[str, ...] | None:
    if is_exact:
        return parse_given_scopes(session, scopes) or session.actor.visible_scopes
    read = scopes_to_read(session, scopes)
    # A repository's timeline is not the place for chats that were held elsewhere.
    if is_search or GLOBAL in read:
        return (*read, GLOBAL, session.actor.own_scope)
    return read


def _sort_by_time(items: list[HistoryItem]) -> tuple[HistoryItem, ...]:
    return tuple(sorted(items, key=lambda item: item.at))


def _parse_kinds(kinds: Many[str] | None) -> tuple[HistoryKind, ...]:
    known: tuple[HistoryKind, ...] = get_args(HistoryKind)
    return tuple(text.parse_choice(kind, "kind", known) for kind in as_list(kinds)) or known
