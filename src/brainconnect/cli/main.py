"""The `brainconnect` command: the table of its subcommands, its help, and how errors end it."""

import io
import os
import sys
from importlib import import_module

import click

from brainconnect import __version__
from brainconnect.cli.other_spellings import to_our_spelling
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.errors import BrainError
from brainconnect.core.terminal.command import Group, command, home_option
from brainconnect.core.terminal.output import print_result

# Each command is named with its module, which is imported only when the command is used.
SECTIONS = {
    "Every day": {
        "setup": "features.setup.commands.setup_command",
        "capture": "cli.capture.capture_command",
        "review": "cli.review.command.review_command",
        "ui": "cli.ui.ui_command",
        "recall": "cli.recall.recall_command",
    },
    "Look": {
        "pending": "cli.pending.pending_group",
        "claims": "cli.claims.claims_group",
        "search": "cli.search.search_command",
        "answer": "cli.recall.answer_command",
        "brief": "cli.recall.brief_command",
        "history": "features.history.commands.history_command",
        "lint": "features.admin.commands.lint.lint_command",
        "health": "features.admin.commands.installation.health_command",
    },
    "Decide": {
        "promote": "cli.promote.promote_command",
        "reject": "cli.decide.reject_command",
        "supersede": "cli.claims.supersede_command",
        "contradiction": "cli.contradictions.contradiction_group",
        "rivals": "cli.rivals.rivals_group",
        "edit": "cli.decide.edit_command",
        "split": "cli.decide.split_command",
        "retag": "cli.decide.retag_command",
        "rescope": "cli.decide.rescope_command",
        "scope": "features.scopes.commands.scope",
        "rate": "cli.decide.rate_command",
        "feedback": "cli.capture.feedback_command",
        "confirm": "cli.decide.confirm_command",
        "archive": "cli.decide.archive_command",
        "unarchive": "features.browsing.commands.unarchive_command",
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
        "mcp": "cli.mcp.mcp_group",
        "api": "cli.api.api_command",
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
        "gate": "features.sources.commands.sources.gate_command",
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
        "token": "features.access.commands.tokens.token",
        "whoami": "features.access.commands.callers.whoami_command",
        "audit": "cli.api.audit_command",
        "exposure": "features.access.commands.callers.exposure_command",
        "transfer": "features.backups.commands.transfer_command",
    },
    "Maintain": {
        "init": "features.admin.commands.installation.init_command",
        "doctor": "features.admin.commands.doctor.doctor_command",
        "reindex": "features.admin.commands.installation.reindex_command",
        "completion": "cli.main.completion_command",
    },
}
_COMMANDS = {name: path for section in SECTIONS.values() for name, path in section.items()}
_HELP_ALL_KEY = "brainconnect.help_all"
_ALIASES = {"ingest": "learn"}
_SHELLS = ("bash", "zsh", "fish", "powershell")


class _LazyGroup(Group):
    """The root group. It imports a command's module only when that command is needed."""

    def list_commands(self, context: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        name = _ALIASES.get(name, name)
        return _load_command(name) if name in _COMMANDS else None

    def resolve_command(
        self, context: click.Context, arguments: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # `brainconnect /PATH` is short for `brainconnect api /PATH`.
        if arguments[0].startswith("/"):
            arguments = ["api", *arguments]
        if not context.resilient_parsing:  # It is not tab completion.
            arguments = to_our_spelling(self, arguments)
        return super().resolve_command(context, arguments)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        """Describe the first section's commands, and only name the rest without `--help-all`."""
        first, *others = SECTIONS
        with formatter.section(first):
            formatter.write_dl(_describe_section(first))
        if context.meta.get(_HELP_ALL_KEY):
            for title in others:
                with formatter.section(title):
                    formatter.write_dl(_describe_section(title))
            return
        with formatter.section("More commands; --help-all describes each"):
            formatter.write_dl([(title, "  ".join(SECTIONS[title])) for title in others])


def _show_all_help(context: click.Context, _option: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        context.meta[_HELP_ALL_KEY] = True
        click.echo(context.get_help())
        context.exit()


@click.group(
    cls=_LazyGroup,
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
    callback=_show_all_help,
    help="Describe every command, and exit.",
)
def brainconnect() -> None:
    """A memory for AI agents. Agents propose, people decide, everyone recalls."""


@command(
    "completion", 'eval "$(brainconnect completion bash)"\nbrainconnect completion fish | source'
)
@click.argument("shell", type=click.Choice(_SHELLS))
def completion_command(shell: str, as_json: bool) -> None:
    """Print the script that gives a shell tab completion."""
    from click.shell_completion import get_completion_class  # No other command needs it.

    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(brainconnect, {}, "brainconnect", "_BRAINCONNECT_COMPLETE").source()
    print_result({"shell": shell, "script": script}, as_json, lambda _: click.echo(script))


def run_program(root: click.Group, name: str) -> None:
    """Run a program's root group with UTF-8 output, and turn any error into one line."""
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


def _describe_section(title: str) -> list[tuple[str, str]]:
    """Return the name and the one-line help of each command in a section."""
    return [(name, _load_command(name).get_short_help_str(90)) for name in SECTIONS[title]]


def _load_command(name: str) -> click.Command:
    module, _, attribute = _COMMANDS[name].rpartition(".")
    loaded: click.Command = getattr(import_module(f"brainconnect.{module}"), attribute)
    return loaded
