"""brane's tools. The memory tools answer in prose, and the others in its envelope."""

from typing import Annotated

from pydantic import Field

from brainconnect.compat.brane import handlers, replies
from brainconnect.compat.brane.handlers import ClientView
from brainconnect.compat.brane.prompts import PROMPTS
from brainconnect.compat.toolset import (
    RECORDS_NOTE,
    Id,
    Names,
    ToolsetDefinition,
    describe_trust,
    get_client_name,
    indent_entry_text,
)
from brainconnect.core.model import refs
from brainconnect.core.model.display import to_one_line
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.listing import Listed
from brainconnect.core.model.text import parse_choice
from brainconnect.features.code.graph import diagrams
from brainconnect.features.code.graph.records import Match
from brainconnect.mcp.arguments import describe_choices
from brainconnect.mcp.caller import Caller, Json

_FORMATS = ("summary", "mermaid", "ascii")
_ConceptId = Annotated[Id, Field(description="As search shows it, or a new concept's name.")]
_AgentId = Annotated[str, Field(description="Another client's name, to look through its lens.")]
_When = Annotated[str, Field(description="A date or a time.")]

TOOLSET = ToolsetDefinition(
    instructions="A memory that people review. Call recall before a task, and remember what a "
    f"later session will need. {RECORDS_NOTE}",
    answer=lambda _tool, payload: replies.fit_to_limit(payload),
    refusal=lambda _tool, error: replies.wrap_refusal(error),
    prompts=PROMPTS,
)


@TOOLSET.tool("capture")
def remember(
    me: Caller, observation: str, context: str = "", outcome: str = "", tags: Names = None
) -> str:
    """Keep one thing that happened or that you learned. It is untrusted until it is promoted."""
    made = handlers.remember(_open_view(me), observation, context, outcome, tags)
    return (
        f"Remembered as {made['id']}. Tags: {', '.join(made['tags']) or 'none'}. {made['message']}"
    )


@TOOLSET.tool("entries")
def recall(
    me: Caller, query: str, limit: int = 5, tag: str = "", after: _When = "", before: _When = ""
) -> str:
    """Find your own episodes, and the trusted facts of this repository, by meaning and by words."""
    if not query.strip():
        raise InvalidRequest("The query is empty; give at least one word.")
    found = handlers.list_episodes(_open_view(me), query, limit, tag, after, before, kinds=None)
    if not found.entries:
        return "\n".join(["Nothing is remembered about that.", *found.warnings])
    weak = ["Even the best match is weak; the memory may not know this."] * found.weak
    return "\n".join([RECORDS_NOTE, *weak, *found.warnings, *map(_format_entry, found.entries)])


@TOOLSET.tool("retract")
def forget(me: Caller, id: Id) -> str:
    """Take back an episode of your own. For a trusted entry, this proposes it to a reviewer."""
    return me.brain.retract(id, origin=get_client_name(me)).message


@TOOLSET.tool("learn")
def learn(me: Caller, path: str = ".", dry_run: bool = False) -> Json:
    """Parse this project's changed source files into concepts and edges."""
    return handlers.learn(_open_view(me), path, dry_run)


@TOOLSET.tool("ask")
def ask(me: Caller, query: str, limit: int = 5, after: _When = "", before: _When = "") -> str:
    """Find the concepts that a question is about, with their places, edges and trusted facts."""
    asked = me.brain.ask(query, limit=limit, **_open_view(me).reading)
    undated = ["Concepts have no dates here, so after and before were not used."]
    warnings = [*asked.warnings, *undated * bool(after or before)]
    return "\n".join([RECORDS_NOTE, *warnings, *map(_format_match, asked.matches)])


@TOOLSET.tool("graph_summary", "neighbors")
def reflect(
    me: Caller, format: Annotated[str, describe_choices(_FORMATS)] = "summary", limit: int = 50
) -> str:
    """Count the graph's concepts and edges, or draw the best connected ones."""
    if (format := parse_choice(format, "format", _FORMATS)) != "summary":
        found = me.brain.neighbors(limit=limit, **_open_view(me).reading)
        drawn = diagrams.draw_mermaid(found) if format == "mermaid" else diagrams.draw_text(found)
        return drawn or "The graph is empty; call learn."
    counted = handlers.summarize_graph(_open_view(me))
    lines = []
    for part, by in (("concepts", "by_type"), ("edges", "by_relation")):
        lines.append(f"{part.capitalize()}: {counted[part]['total']:,}")
        lines += (f"  {to_one_line(name)}: {n:,}" for name, n in counted[part][by].items())
    return "\n".join([*lines, "Your own proposals are counted too.", *counted["warnings"]])


@TOOLSET.tool("add_edge")
def relate(
    me: Caller, source: _ConceptId, target: _ConceptId, relation: str, weight: float = 1.0
) -> Json:
    """Propose an edge between two concepts, such as DEPENDS_ON."""
    return handlers.relate(_open_view(me), source, target, relation, weight)


@TOOLSET.tool("ask")
def search(me: Caller, query: str, limit: int = 10, agent_id: _AgentId = "") -> Json:
    """Find concepts by name and meaning, with their ids."""
    return handlers.search(_open_view(me, agent_id), query, limit)


@TOOLSET.tool("ingest_sessions")
def ingest_sessions(
    me: Caller,
    path: Annotated[str, Field(description="A log or a folder. Default: this project's.")] = "",
    limit: int = 10,
    dry_run: bool = False,
) -> Json:
    """Read new turns of Claude Code and Codex logs as episodes, and propose what is durable."""
    return handlers.ingest_sessions(_open_view(me), path, limit, dry_run)


@TOOLSET.tool("consolidate")
def consolidate(
    me: Caller, threshold: float = 0.85, min_size: int = 2, agent_id: _AgentId = ""
) -> Json:
    """Preview one fact for each group of your episodes that say the same thing."""
    return handlers.consolidate(_open_view(me, agent_id), threshold, min_size)


@TOOLSET.tool("decay")
def decay(
    me: Caller,
    mode: str = "soft",
    min_score: float = 0.1,
    max_episodes: int = 1_000,
    recency_half_life_days: float = 30,
    agent_id: _AgentId = "",
) -> Json:
    """Preview which of your episodes would be cooled or archived for lack of use."""
    mind = _open_view(me, agent_id)
    return handlers.decay(mind, mode, min_score, max_episodes, recency_half_life_days)


@TOOLSET.tool("verify")
def verify(me: Caller, rules: Names = None) -> Json:
    """Check the parsed and the trusted graph against the named rules, or against all."""
    return handlers.verify(_open_view(me), rules)


def _open_view(me: Caller, agent_id: str = "") -> ClientView:
    # A wrong limit must refuse a write before it is made.
    replies.read_size_limit()
    return ClientView.of(me.brain, agent_id or get_client_name(me), in_own_lens=me.is_local)


def _format_entry(one: Listed) -> str:
    about = [f"score {one.score:.3f}", one.at, one.kind, ", ".join(one.tags)]
    heading = (
        f"#{refs.parse_entry_id(one.id)} [{describe_trust(one)}] {' · '.join(filter(None, about))}"
    )
    return f"{heading}\n{indent_entry_text(one.text)}"


def _format_match(match: Match) -> str:
    concept = match.concept
    about = (
        diagrams.format_types(concept),
        diagrams.describe_trust(concept),
        diagrams.format_location(concept),
    )
    lines = [
        to_one_line(f"{concept.id} [{', '.join(filter(None, about))}] score {match.score}", 500),
        *filter(None, [indent_entry_text(concept.doc)]),
        *(
            "  "
            + to_one_line(f"[{diagrams.describe_trust(e)}] {e.source} {e.relation} {e.target}", 500)
            for e in match.edges
        ),
    ]
    for fact in match.facts:
        marks = ["trusted" if fact.trusted else "untrusted", *filter(None, [fact.stale_reason])]
        lines += [
            f"  #{refs.parse_entry_id(fact.id)} [{'; stale: '.join(marks)}]",
            indent_entry_text(fact.text),
        ]
    return "\n".join(lines)
