"""The `brainconnect` command."""

import io
import os
import sys
from importlib import import_module

import click

from brainconnect import __version__
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.errors import BrainError
from brainconnect.core.terminal.command import Group, home_option

# Each command is named with its module, which is imported only when the command is used.
SECTIONS = {
    "Every day": {
        "setup": "features.setup.commands.setup_command",
        "capture": "cli.capture.capture_command",
        "review": "cli.review.review_command",
        "ui": "cli.ui.ui_command",
        "recall": "cli.recall.recall_command",
    },
    "Look": {
        "pending": "cli.pending.pending_group",
        "claims": "cli.claims.claims_group",
        "search": "cli.recall.search_command",
        "answer": "cli.recall.answer_command",
        "brief": "cli.recall.brief_command",
        "lint": "features.admin.commands.health.lint_command",
        "health": "features.admin.commands.health.health_command",
    },
    "Decide": {
        "promote": "cli.promote.promote_command",
        "reject": "cli.decide.reject_command",
        "supersede": "cli.claims.supersede_command",
        "contradiction": "cli.contradictions.contradiction",
        "edit": "cli.decide.edit_command",
        "retag": "cli.decide.retag_command",
        "rescope": "cli.decide.rescope_command",
        "scope": "features.scopes.commands.scope",
        "rate": "cli.decide.rate_command",
        "feedback": "cli.capture.feedback_command",
        "confirm": "cli.decide.confirm_command",
        "archive": "cli.decide.archive_command",
        "undo": "cli.decide.undo_command",
        "erase": "features.erasure.commands.erase_command",
    },
    "Work with agents": {
        "lane": "features.lanes.commands.lane_group",
        "decision": "features.notes.commands.decision",
        "contact": "features.notes.commands.contact_group",
        "preferences": "features.preferences.commands.preferences_group",
        "projects": "features.projects.commands.projects_group",
        "receipts": "features.receipts.commands.receipts_command",
        "ingest-sessions": "features.transcripts.commands.ingest_sessions_command",
        "mcp": "cli.mcp.mcp",
        "api": "cli.api.api",
        "hook": "features.hooks.commands.hook_command",
        "statusline": "features.hooks.commands.statusline_command",
    },
    "Code": {
        "learn": "features.code.graph.commands.learn.learn_command",
        "ask": "features.code.graph.commands.ask.ask_command",
        "context": "features.code.graph.commands.ask.context_group",
        "graph": "features.code.graph.commands.graph.graph_group",
        "concept": "features.code.graph.commands.concepts.concept_group",
        "edge": "features.code.graph.commands.concepts.edge_group",
        "rule": "features.code.rules.commands.rules.rule_group",
        "verify": "features.code.rules.commands.rules.verify_command",
        "pr-verify": "features.code.rules.commands.rules.pr_verify_command",
        "lens": "features.code.lenses.commands.lens.lens_group",
        "anchor": "features.code.anchors.commands.anchor_command",
        "unanchor": "features.code.anchors.commands.unanchor_command",
        "prune": "features.code.graph.commands.learn.prune_command",
    },
    "Bring in": {
        "import": "features.importing.commands.import_path_command",
        "add": "features.sources.commands.add.add_command",
        "drop": "features.sources.commands.add.drop_command",
        "bookmarks": "features.sources.commands.add.bookmarks",
        "transcribe": "features.sources.commands.add.transcribe_command",
        "websearch": "features.sources.commands.add.websearch_command",
        "source": "features.sources.commands.sources.source_group",
        "file-claims": "features.sources.commands.sources.file_claims",
        "evidence": "features.sources.commands.sources.evidence",
        "triage": "features.librarian.commands.advice.triage_group",
        "escalation": "features.librarian.commands.advice.escalation",
        "writeups": "features.librarian.commands.advice.writeups_command",
        "gate": "features.librarian.commands.advice.gate_command",
    },
    "Tidy": {
        "curate": "features.curation.commands.curate_command",
        "consolidate": "features.curation.commands.consolidate_command",
        "decay": "features.curation.commands.decay_command",
        "housekeeping": "features.admin.commands.housekeeping.housekeeping_command",
    },
    "Keep as files": {
        "render": "features.wiki.commands.render",
        "project": "features.wiki.commands.project_group",
        "digest": "features.wiki.commands.digest_command",
        "commit": "features.wiki.commands.commit_command",
        "sync": "features.mirror.commands.sync_group",
        "skill": "features.skills.commands.skill_group",
        "export": "features.exporting.commands.export_command",
        "backup": "features.backups.commands.backup_command",
        "restore": "features.backups.commands.restore_command",
    },
    "Serve a team": {
        "serve": "cli.serve.serve_command",
        "serve-nats": "cli.serve.serve_nats_command",
        "token": "features.access.commands.token",
        "whoami": "features.access.commands.whoami_command",
        "audit": "cli.audit.audit_command",
        "exposure": "features.access.commands.exposure_command",
        "transfer": "features.backups.commands.transfer_command",
    },
    "Maintain": {
        "init": "features.admin.commands.installation.init_command",
        "doctor": "features.admin.commands.installation.doctor_command",
        "reindex": "features.admin.commands.installation.reindex_command",
        "completion": "cli.mcp.completion_command",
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
    module, _, attribute = _COMMANDS[name].rpartition(".")
    loaded: click.Command = getattr(import_module(f"brainconnect.{module}"), attribute)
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
    click.echo(f"error: {escape_invisible(message)}", err=True)
    sys.exit(1)
