"""What `benchmarks.everything` runs, in order, and what it skips.

A line is a command. In it, `$last` is the newest entry's id, `$source` the newest source's, and
`$dispute` the newest contradiction's. A tuple is an operation that no command calls, with its
arguments, of which a function is first called with the `Brain`.
"""

from base64 import b64encode
from collections.abc import Callable

from brainconnect import Brain

FILES = {
    "billing.py": "def charge(order):\n    return retry(order)\n\n\ndef retry(order): ...\n",
    "README.md": "# Shop\n\nThe shop sells kites, and ships them on Mondays.\n",
    "AGENTS.md": "Invoices are checked by hand before they are sent.\n",
    "facts.jsonl": '{"text": "The warehouse closes at six."}\n',
    "guide.txt": "Refunds take five days. Kites are packed in paper.\n",
    "spam.txt": "Nothing in this file is worth keeping.\n",
    "meeting.vtt": "WEBVTT\n\n00:00.000 --> 00:02.000\nWe ship on Mondays.\n",
    "lens.yml": "name: privacy\ndescription: Where personal data goes.\n",
    "log.jsonl": (
        '{"type": "user", "sessionId": "a", "uuid": "b", "timestamp": "2025-06-01T12:00:00Z", '
        '"message": {"role": "user", "content": "Why does the kite order fail?"}}\n'
    ),
}
# These end with status 1 when they find something.
CHECKS = ("lint", "health", "doctor", "verify", "pr-verify", "housekeeping")
_QUESTION = "how are database migrations rolled back?"

_READING = f"""
recall "{_QUESTION}"
answer "{_QUESTION}"
search migrations
brief
history what did we do last week
claims list
claims show 5
scope list
exposure 5
whoami
audit
receipts
health
doctor
lint
completion bash
mcp info
api status
"""
_DECIDING = """
capture "The kite server listens on port 3000."
pending
pending list
pending show $last
triage
triage list
triage next
triage advise $last --recommendation hold --reason Unsourced
gate --dry-run
promote $last
anchor $last billing.py::charge
unanchor $last billing.py::charge
capture "The kite server listens on port 4000."
promote $last
contradiction list
triage advise-contradiction $dispute --reason Newer
contradiction resolve $dispute --keep $last
rivals list
capture "Kites are red. Strings are white."
split $last "Kites are red." "Strings are white."
reject $last --reason Untrue
edit 11 "Lunch is at noon."
supersede 12 13
claims supersede 14 15
retag 16 constraint
rescope 17 project:kites
scope move project:kites project:toys
rate 18 --tier hot
feedback 19 --feedback stale
confirm 19
archive 20
undo
archive 20
unarchive 20
curate
consolidate
decay
escalation list
writeups
"""
_NOTES = """
lane start login --topic "Fix the login"
lane note login "Staging is down."
lane scratch login "Try the cookie."
lane show login
lane list
lane wrap login "Found the cause."
lane archive login
decision add "Queue jobs in Redis" --reason "We run it"
decision list
contact add "Mina Park" --context "Leads billing."
promote $last
contact list
contact show "Mina Park"
preferences add "Use tabs." --reason "My editor does."
preferences confirm $last
preferences correct $last "Use spaces."
preferences list
preferences starter
preferences starter --accept run-it
projects scan .. --promote
projects list
projects show shop
ingest-sessions log.jsonl --scope repo:acme/shop
token create ann --role agent
token list
token rotate ann
token revoke ann
"""
_CODE = """
learn
ask "where is an order retried?"
context query retry
graph concepts
graph edges
graph summary
graph neighbors billing.py::charge
graph viz
concept create --name Billing --type Service --promote
concept create --name Ledger --type Service --promote
concept list
concept get Billing
edge create --from Billing --rel CALLS --to Ledger --promote
edge list
edge get $last
edge update $last --weight 0.5 --promote
edge delete $last
concept update Billing --name Invoicing --promote
concept delete Ledger
rule create --name named --body "named[id, name] := *concepts[id, name, 'Queue', _]"
rule list
rule get named
rule query named
verify
pr-verify --base main
rule delete named
lens import lens.yml
lens create audit
lens use audit
lens list
lens show audit
lens export audit
lens stats
lens bless --type Queue --description "Holds work"
lens use default
lens delete audit --yes
prune --dry-run
prune --all
"""
_SOURCES = """
import facts.jsonl --promote
import AGENTS.md
add guide.txt
source list
source show $source
source read $source
evidence file --all
evidence index
add spam.txt
source reject $source --reason Spam
source reopen $source
transcribe meeting.vtt
drop
skill new releasing --claim 21
skill list
skill show releasing
skill edit releasing --description "Use when releasing."
skill rebuild releasing
"""


def _propose(text: str) -> Callable[[Brain], str]:
    return lambda brain: brain.capture(text).candidate_id


_CALLS = [
    ("entries",),
    ("tally",),
    ("usage", 5),
    ("versions", 5),
    ("cards", [5]),
    ("queue",),
    ("inbox",),
    ("proposals",),
    ("overview",),
    ("browse",),
    ("browse_filters",),
    ("fact", 5),
    ("add_fact", "Kites are shipped flat."),
    ("add_document", "notes.md", b64encode(b"Returns go to the second floor.").decode()),
    ("graph",),
    ("relations", "PostgreSQL"),
    ("topics",),
    ("scopes",),
    ("scopes_in_use",),
    ("briefing",),
    ("glance",),
    ("remind", _QUESTION),
    ("remind_of_file", "billing.py"),
    ("earlier_error", "KeyError: 'order'"),
    ("propose_wish", "Always run the tests first."),
    ("put_item", ["notes"], "kite", {"text": "Kites need wind."}),
    ("get_item", ["notes"], "kite"),
    ("find_items",),
    ("item_namespaces",),
    ("delete_item", ["notes"], "kite"),
    ("wake",),
    ("rivalries",),
    ("sentinels",),
    ("check_anchors", [5]),
    ("masked_code", ".", "billing.py"),
    ("find_knowledge",),
    ("search_sources", "refunds"),
    ("propose_from_lane", "login"),
    ("save_writeup", "page", "Kites", [22], "Kites are sold here."),
    ("revise", _propose("Kites fly."), "Kites fly high."),
    ("retract", _propose("Kites sink.")),
    ("approve_skill", "releasing", lambda brain: brain.skill("releasing").seal),
]
_LAST = """
skill install releasing
skill uninstall releasing
skill archive releasing
erase 30 --yes
housekeeping --skip sync --skip render --skip commit --skip lint
"""
STEPS = [
    *filter(None, (_READING + _DECIDING + _NOTES + _CODE + _SOURCES).split("\n")),
    *_CALLS,
    *filter(None, _LAST.split("\n")),
]

# The commands, and the operations with their brackets, that are not timed, by the reason.
SKIPPED = {
    "`benchmarks.files` times them, or another that does the same work": """
        render, project obsidian, digest, commit, sync, sync init, export, backup, restore,
        transfer, render(), digest(), commit(), sync(), sync_init(), export(), backup(), restore(),
        transfer()""",
    "`benchmarks.users` times them": "add_messages(), export_user(), erase_user()",
    "They end the process or never end; the operations behind them are timed": """
        hook, statusline, serve, serve-nats, ui, mcp serve""",
    "They wait for a person at a terminal": "review, skill approve",
    "They need the network": "websearch, bookmarks sync, websearch(), sync_bookmarks()",
    "They set up clients or models, or embed every entry": """
        setup, init, reindex, init(), reindex()""",
    "They need a model's verdict or answer": """
        rivals settle, escalation close, file-claims, settle(), file_concepts(), file_claims(),
        advise_on_escalation(), close_escalation(), note_problem()""",
    "They carry out a plan, and cost what the plan holds": """
        apply_curation(), apply_consolidation(), apply_decay()""",
    "They take what a client prepares from a card, a checkout or a file, which no step builds": """
        decide(), document_card(), decide_documents(), report_document(), compare_document(),
        report_sightings(), import_files(), add_text(), note_bookmark(), follow_session(),
        add_turns(), history_turns(), edit_skill_from()""",
}
