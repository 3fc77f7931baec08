"""The `brainconnect` command."""

import io
import os
import sys
from importlib import import_module

import click

from brainconnect import BrainError, __version__
from brainconnect.cli.command import home_option
from brainconnect.cli.groups import Group
from brainconnect.domain.text import visible

# Each command is named with its module, which is imported only when the command is used.
SECTIONS = {
    "Every day": {
        "setup": "setup.setup",
        "capture": "proposing.capture",
        "review": "review.review",
        "ui": "ui.ui",
        "recall": "reading.recall",
    },
    "Look": {
        "pending": "pending.pending",
        "claims": "claims.claims",
        "search": "reading.search",
        "answer": "reading.answer",
        "brief": "reading.brief",
        "lint": "health.lint",
        "health": "health.health",
    },
    "Decide": {
        "promote": "promoting.promote",
        "reject": "deciding.reject",
        "supersede": "claims.supersede",
        "contradiction": "contradictions.contradiction",
        "edit": "deciding.edit",
        "retag": "deciding.retag",
        "rescope": "deciding.rescope",
        "scope": "scopes.scope",
        "rate": "deciding.rate",
        "feedback": "proposing.feedback",
        "confirm": "deciding.confirm",
        "archive": "deciding.archive",
        "undo": "deciding.undo",
        "erase": "deciding.erase",
    },
    "Work with agents": {
        "lane": "lanes.lane",
        "decision": "noting.decision",
        "contact": "noting.contact",
        "preferences": "preferences.preferences",
        "projects": "projects.projects",
        "receipts": "receipts.receipts",
        "ingest-sessions": "transcripts.ingest_sessions",
        "mcp": "connecting.mcp",
        "api": "scripting.api",
        "hook": "hooks.hook",
        "statusline": "hooks.statusline",
    },
    "Code": {
        "learn": "learning.learn",
        "ask": "asking.ask",
        "context": "asking.context",
        "graph": "graph.graph",
        "concept": "concepts.concept",
        "edge": "concepts.edge",
        "rule": "rules.rule",
        "verify": "rules.verify",
        "pr-verify": "rules.pr_verify",
        "lens": "lenses.lens",
        "anchor": "deciding.anchor",
        "unanchor": "deciding.unanchor",
        "prune": "learning.prune",
    },
    "Bring in": {
        "import": "importing.import_path",
        "add": "gathering.add",
        "drop": "gathering.drop",
        "bookmarks": "gathering.bookmarks",
        "transcribe": "gathering.transcribe",
        "websearch": "gathering.websearch",
        "source": "sources.source",
        "file-claims": "sources.file_claims",
        "evidence": "sources.evidence",
        "triage": "advice.triage",
        "escalation": "advice.escalation",
        "writeups": "advice.writeups",
        "gate": "advice.gate",
    },
    "Tidy": {
        "curate": "curating.curate",
        "consolidate": "curating.consolidate",
        "decay": "curating.decay",
        "housekeeping": "housekeeping.housekeeping",
    },
    "Keep as files": {
        "render": "wiki.render",
        "project": "wiki.project",
        "digest": "wiki.digest",
        "commit": "wiki.commit",
        "sync": "mirror.sync",
        "skill": "skills.skill",
        "export": "exporting.export",
        "backup": "backups.backup",
        "restore": "backups.restore",
    },
    "Serve a team": {
        "serve": "serving.serve",
        "serve-nats": "serving.serve_nats",
        "token": "access.token",
        "whoami": "access.whoami",
        "audit": "access.audit",
        "exposure": "access.exposure",
        "transfer": "serving.transfer",
    },
    "Maintain": {
        "init": "upkeep.init",
        "doctor": "upkeep.doctor",
        "reindex": "upkeep.reindex",
        "completion": "connecting.completion",
    },
}
_COMMANDS = {name: path for section in SECTIONS.values() for name, path in section.items()}
_ALL = "brainconnect.help_all"
_ALIASES = {"ingest": "learn"}


class _Root(Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        name = _ALIASES.get(name, name)
        return _load(name) if name in _COMMANDS else None

    def resolve_command(
        self, context: click.Context, arguments: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # As in brane, a first argument that is a path calls it.
        is_path = arguments[0].startswith("/")
        return super().resolve_command(context, ["api"] * is_path + arguments)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        first, *others = SECTIONS
        with formatter.section(first):
            formatter.write_dl(_described(first))
        if context.meta.get(_ALL):
            for title in others:
                with formatter.section(title):
                    formatter.write_dl(_described(title))
            return
        with formatter.section("More commands; --help-all describes each"):
            formatter.write_dl([(title, "  ".join(SECTIONS[title])) for title in others])


def _described(title: str) -> list[tuple[str, str]]:
    return [(name, _load(name).get_short_help_str(90)) for name in SECTIONS[title]]


def _help_all(context: click.Context, _option: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        context.meta[_ALL] = True
        click.echo(context.get_help())
        context.exit()


def _load(name: str) -> click.Command:
    module, _, attribute = _COMMANDS[name].partition(".")
    loaded: click.Command = getattr(import_module(f"brainconnect.cli.{module}"), attribute)
    return loaded


@click.group(
    cls=_Root,
    params=[home_option()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n"
    "  brainconnect setup claude-code\n"
    '  brainconnect capture "We release on Tuesdays."\n'
    "  brainconnect review\n"
    '  brainconnect recall "when do we ship?"',
)
@click.version_option(__version__, prog_name="brainconnect")
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_help_all,
    help="Describe every command, and exit.",
)
def brainconnect() -> None:
    """A memory for AI agents. Agents propose, people decide, everyone recalls."""


def run(root: click.Group, name: str) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        root(prog_name=name, windows_expand_args=False)
    except BrainError as refusal:
        _fail(str(refusal))
    except Exception as error:
        if os.environ.get("BRAINCONNECT_DEBUG"):
            raise
        # Its own message is left out, since it may quote a secret.
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        _fail(
            f"The command failed ({cause}); set BRAINCONNECT_DEBUG=1 and run it again to see why."
        )


def _fail(message: str) -> None:
    click.echo(f"error: {visible(message)}", err=True)
    sys.exit(1)
