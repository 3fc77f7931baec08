"""The `brainconnect` command."""

import io
import os
import sys
from importlib import import_module

import click

from brainconnect import __version__
from brainconnect.cli.command import home_option
from brainconnect.cli.groups import Group
from brainconnect.domain.errors import BrainError
from brainconnect.domain.text import visible

# Each command is named with its module, which is imported only when the command is used.
SECTIONS = {
    "Every day": {
        "setup": "setup.setup_command",
        "capture": "proposing.capture_command",
        "review": "review.review_command",
        "ui": "ui.ui_command",
        "recall": "reading.recall_command",
    },
    "Look": {
        "pending": "pending.pending_group",
        "claims": "claims.claims_group",
        "search": "reading.search_command",
        "answer": "reading.answer_command",
        "brief": "reading.brief_command",
        "lint": "health.lint_command",
        "health": "health.health_command",
    },
    "Decide": {
        "promote": "promoting.promote_command",
        "reject": "deciding.reject_command",
        "supersede": "claims.supersede_command",
        "contradiction": "contradictions.contradiction",
        "edit": "deciding.edit_command",
        "retag": "deciding.retag_command",
        "rescope": "deciding.rescope_command",
        "scope": "scopes.scope",
        "rate": "deciding.rate_command",
        "feedback": "proposing.feedback_command",
        "confirm": "deciding.confirm_command",
        "archive": "deciding.archive_command",
        "undo": "deciding.undo_command",
        "erase": "deciding.erase_command",
    },
    "Work with agents": {
        "lane": "lanes.lane_group",
        "decision": "noting.decision",
        "contact": "noting.contact_group",
        "preferences": "preferences.preferences_group",
        "projects": "projects.projects_group",
        "receipts": "receipts.receipts_command",
        "ingest-sessions": "transcripts.ingest_sessions_command",
        "mcp": "connecting.mcp",
        "api": "scripting.api",
        "hook": "hooks.hook_command",
        "statusline": "hooks.statusline_command",
    },
    "Code": {
        "learn": "learning.learn_command",
        "ask": "asking.ask_command",
        "context": "asking.context",
        "graph": "graph.graph_group",
        "concept": "concepts.concept_group",
        "edge": "concepts.edge",
        "rule": "rules.rule_group",
        "verify": "rules.verify_command",
        "pr-verify": "rules.pr_verify_command",
        "lens": "lenses.lens_group",
        "anchor": "deciding.anchor_command",
        "unanchor": "deciding.unanchor_command",
        "prune": "learning.prune_command",
    },
    "Bring in": {
        "import": "importing.import_path_command",
        "add": "gathering.add_command",
        "drop": "gathering.drop_command",
        "bookmarks": "gathering.bookmarks",
        "transcribe": "gathering.transcribe_command",
        "websearch": "gathering.websearch_command",
        "source": "sources.source_group",
        "file-claims": "sources.file_claims",
        "evidence": "sources.evidence",
        "triage": "advice.triage_group",
        "escalation": "advice.escalation",
        "writeups": "advice.writeups_command",
        "gate": "advice.gate_command",
    },
    "Tidy": {
        "curate": "curating.curate_command",
        "consolidate": "curating.consolidate_command",
        "decay": "curating.decay_command",
        "housekeeping": "housekeeping.housekeeping_command",
    },
    "Keep as files": {
        "render": "wiki.render",
        "project": "wiki.project_group",
        "digest": "wiki.digest_command",
        "commit": "wiki.commit_command",
        "sync": "mirror.sync_group",
        "skill": "skills.skill_group",
        "export": "exporting.export_command",
        "backup": "backups.backup_command",
        "restore": "backups.restore_command",
    },
    "Serve a team": {
        "serve": "serving.serve_command",
        "serve-nats": "serving.serve_nats_command",
        "token": "access.token",
        "whoami": "access.whoami_command",
        "audit": "access.audit_command",
        "exposure": "access.exposure_command",
        "transfer": "serving.transfer_command",
    },
    "Maintain": {
        "init": "upkeep.init_command",
        "doctor": "upkeep.doctor_command",
        "reindex": "upkeep.reindex_command",
        "completion": "connecting.completion_command",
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
