"""The commands and options of brainconnect-ai that are spelt otherwise here, or that we lack."""

from pathlib import Path

from brainconnect.compat.command_lines import Noted, Refused, Spelling

_ALWAYS_BACKED_UP = "The ledger is always backed up first, to backups/ in the home."
_ONLY_TRUSTED = "A bundle holds only the trusted facts; `export FILE.jsonl` writes everything."
_EXPORT_OPTIONS = {"--include-superseded": Refused(_ONLY_TRUSTED)}
_CHECK_A_BUNDLE = "`import DIR --dry-run` reads a bundle, and reports its contents and its faults."
_NO_RESEARCH_QUEUE = Refused(
    "There is no research queue; find pages with `websearch QUERY`, and keep one with `add URL`."
)
_NO_ROUTING = Refused(
    "BrainConnect does not route work to models. Keep what you know of one with `capture TEXT "
    "--scope model:NAME --tag model-performance`, and read it with `recall QUERY --scope "
    "model:NAME --profile model_performance`."
)
_SET_ITS_FACTS = Refused(
    "Name all the facts that it should rest on: `skill edit NAME --claim 3,7`."
)
_CHECK_SKILLS = Refused("`skill list` marks each skill that has drifted, and `lint` reports it.")
_MIGRATION_CHECK = Refused("A ledger is migrated when it is opened; `doctor` checks it.")
_MCP_OPTIONS = {"--contribute-only": "--write-only", "--auto-migrate": ""}

SPELLINGS = (
    # The ledger
    Spelling("pending sources", "pending"),
    Spelling("triage summary", "triage"),
    Spelling(
        "ledger-health",
        "health",
        {"--json": Refused("Use `health --json`; a server's GET /health has the old fields.")},
    ),
    Spelling("embed", "reindex", {"--all": ""}),
    Spelling("graph ENTITY --promoted-only", "graph neighbors ENTITY", {"--hops N": "--depth N"}),
    Spelling("graph ENTITY", "graph neighbors ENTITY --include-pending", {"--hops N": "--depth N"}),
    Spelling(
        "contradiction propose",
        Refused("Give advice with `triage advise-contradiction ID --keep REF --reason TEXT`."),
    ),
    Spelling(
        "escalation propose",
        Refused("The librarian advises on escalations: run `brainconnect-librarian adjudicate`."),
    ),
    Spelling(
        "promote-summary",
        Refused("A source's summary is never trusted; `capture TEXT --source REF` proposes one."),
    ),
    Spelling(
        "synthesis",
        Refused("The librarian drafts a page's prose; `writeups NAME` shows it."),
    ),
    # Servers
    Spelling("serve --auto-migrate", "serve"),
    Spelling("mcp serve", "mcp serve", _MCP_OPTIONS),
    Spelling("mcp info", "mcp info", _MCP_OPTIONS),
    # The database
    Spelling("backup --out FILE", "backup FILE"),
    Spelling(
        "restore --from FILE",
        "restore FILE --yes",
        {
            "--no-pre-restore": Noted("", _ALWAYS_BACKED_UP),
            "--pre-restore-out FILE": Refused(
                f"{_ALWAYS_BACKED_UP} For a copy elsewhere, first run `backup FILE`."
            ),
        },
    ),
    Spelling(
        "migrate",
        "init",
        {
            "--check": _MIGRATION_CHECK,
            "--check-schema": _MIGRATION_CHECK,
            "--no-backup": Noted("", _ALWAYS_BACKED_UP),
            "--backup-out FILE": Refused(f"{_ALWAYS_BACKED_UP} Run `init` without the option."),
        },
    ),
    Spelling("dump", Refused("There is no SQL dump; use `export FILE.jsonl` or `backup`.")),
    # Open Knowledge Format
    Spelling("export okf --output DIR --trusted-only", "export DIR --format okf", _EXPORT_OPTIONS),
    Spelling(
        "export okf --output DIR", Noted("export DIR --format okf", _ONLY_TRUSTED), _EXPORT_OPTIONS
    ),
    Spelling(
        "import okf DIR",
        Refused(
            "Run `import DIR`, without `okf` or --by. Its --scope is only for the facts that name "
            "none; give the others theirs when you review them, with `promote REF --scope SCOPE`."
        ),
        only_if=lambda _words: not Path("okf").exists(),
    ),
    Spelling(
        "okf roundtrip", Refused(f"Write one with `export DIR --format okf`. {_CHECK_A_BUNDLE}")
    ),
    Spelling("okf", Refused(_CHECK_A_BUNDLE)),
    # Skills
    Spelling("skill new", "skill new", {"--claims REFS": "--claim REFS"}),
    Spelling("skill get", Refused("`skill show NAME --plain` prints it, with its front matter.")),
    Spelling("skill versions NAME", "skill show NAME"),
    Spelling("skill set NAME TEXT", "skill edit NAME --body TEXT"),
    Spelling("skill set NAME", "skill edit NAME --body -"),
    Spelling("skill describe NAME TEXT", "skill edit NAME --description TEXT"),
    Spelling("skill tools", Refused("Name each tool: `skill edit NAME --allow-tool Read`.")),
    Spelling("skill attach", _SET_ITS_FACTS),
    Spelling("skill detach", _SET_ITS_FACTS),
    Spelling(
        "skill merge",
        Refused(
            "Give one the facts of both with `skill edit NEW --claim 3,7`; `skill archive OLD`."
        ),
    ),
    Spelling("skill diff", Refused("Compare what `skill show NAME --version N --plain` prints.")),
    Spelling(
        "skill revert",
        Refused("Save `skill show NAME --version N --plain`, and `skill edit NAME --file FILE`."),
    ),
    Spelling("skill check", _CHECK_SKILLS),
    Spelling("skill audit", _CHECK_SKILLS),
    Spelling("skill lint", _CHECK_SKILLS),
    Spelling("skill render", Refused("`skill install NAME` writes an approved skill's file.")),
    Spelling(
        "skill suggest",
        Refused("`brainconnect-librarian synthesize` drafts skills, and `writeups` lists them."),
    ),
    # Research and routing
    Spelling("websearch --for ID", _NO_RESEARCH_QUEUE),
    *(Spelling(name, _NO_RESEARCH_QUEUE) for name in ("queue", "fetch", "gather-prep")),
    *(Spelling(name, _NO_ROUTING) for name in ("registry", "delegate", "roles", "perfcapture")),
)
