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
    ToolTable,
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

TOOLS = ToolTable()


@TOOLS.add("capture")
def remember(
    caller: Caller, observation: str, context: str = "", outcome: str = "", tags: Names = None
) -> str:
    """Keep one thing that happened or that you learned. It is untrusted until it is promoted."""
    episode = handlers.remember(_open_view(caller), observation, context, outcome, tags)
    tag_list = ", ".join(episode["tags"]) or "none"
    return f"Remembered as {episode['id']}. Tags: {tag_list}. {episode['message']}"


@TOOLS.add("entries")
def recall(
    caller: Caller, query: str, limit: int = 5, tag: str = "", after: _When = "", before: _When = ""
) -> str:
    """Find your own episodes, and the trusted facts of this repository, by meaning and by words."""
    if not query.strip():
        raise InvalidRequest("The query is empty; give at least one word.")
    listing = handlers.list_episodes(
        _open_view(caller), query, limit, tag, after, before, kinds=None
    )
    if not listing.entries:
        return "\n".join(["Nothing is remembered about that.", *listing.warnings])
    lines = [RECORDS_NOTE]
    if listing.weak:
        lines.append("Even the best match is weak; the memory may not know this.")
    return "\n".join([*lines, *listing.warnings, *map(_format_entry, listing.entries)])


@TOOLS.add("retract")
def forget(caller: Caller, id: Id) -> str:
    """Take back an episode of your own. For a trusted entry, this proposes it to a reviewer."""
    return caller.brain.retract(id, origin=get_client_name(caller)).message


@TOOLS.add("learn")
def learn(caller: Caller, path: str = ".", dry_run: bool = False) -> Json:
    """Parse this project's changed source files into concepts and edges."""
    return handlers.learn(_open_view(caller), path, dry_run)


@TOOLS.add("ask")
def ask(caller: Caller, query: str, limit: int = 5, after: _When = "", before: _When = "") -> str:
    """Find the concepts that a question is about, with their places, edges and trusted facts."""
    answer = caller.brain.ask(query, limit=limit, **_open_view(caller).read_options)
    warnings = list(answer.warnings)
    if after or before:
        warnings.append("Concepts have no dates here, so after and before were not used.")
    return "\n".join([RECORDS_NOTE, *warnings, *map(_format_match, answer.matches)])


@TOOLS.add("graph_summary", "neighbors")
def reflect(
    caller: Caller, format: Annotated[str, describe_choices(_FORMATS)] = "summary", limit: int = 50
) -> str:
    """Count the graph's concepts and edges, or draw the best connected ones."""
    format = parse_choice(format, "format", _FORMATS)
    if format != "summary":
        graph = caller.brain.neighbors(limit=limit, **_open_view(caller).read_options)
        drawing = diagrams.draw_mermaid(graph) if format == "mermaid" else diagrams.draw_text(graph)
        return drawing or "The graph is empty; call learn."
    summary = handlers.summarize_graph(_open_view(caller))
    lines = []
    for part, breakdown in (("concepts", "by_type"), ("edges", "by_relation")):
        lines.append(f"{part.capitalize()}: {summary[part]['total']:,}")
        lines += (
            f"  {to_one_line(name)}: {count:,}" for name, count in summary[part][breakdown].items()
        )
    return "\n".join([*lines, "Your own proposals are counted too.", *summary["warnings"]])


@TOOLS.add("add_edge")
def relate(
    caller: Caller, source: _ConceptId, target: _ConceptId, relation: str, weight: float = 1.0
) -> Json:
    """Propose an edge between two concepts, such as DEPENDS_ON."""
    return handlers.relate(_open_view(caller), source, target, relation, weight)


@TOOLS.add("ask")
def search(caller: Caller, query: str, limit: int = 10, agent_id: _AgentId = "") -> Json:
    """Find concepts by name and meaning, with their ids."""
    return handlers.search(_open_view(caller, agent_id), query, limit)


@TOOLS.add("ingest_sessions")
def ingest_sessions(
    caller: Caller,
    path: Annotated[str, Field(description="A log or a folder. Default: this project's.")] = "",
    limit: int = 10,
    dry_run: bool = False,
) -> Json:
    """Read new turns of coding agents' logs as episodes, and propose what is durable."""
    return handlers.ingest_sessions(_open_view(caller), path, limit, dry_run)


@TOOLS.add("consolidate")
def consolidate(
    caller: Caller, threshold: float = 0.85, min_size: int = 2, agent_id: _AgentId = ""
) -> Json:
    """Preview one fact for each group of your episodes that say the same thing."""
    return handlers.consolidate(_open_view(caller, agent_id), threshold, min_size)


@TOOLS.add("decay")
def decay(
    caller: Caller,
    mode: str = "soft",
    min_score: float = 0.1,
    max_episodes: int = 1_000,
    recency_half_life_days: float = 30,
    agent_id: _AgentId = "",
) -> Json:
    """Preview which of your episodes would be cooled or archived for lack of use."""
    view = _open_view(caller, agent_id)
    return handlers.decay(view, mode, min_score, max_episodes, recency_half_life_days)


@TOOLS.add("verify")
def verify(caller: Caller, rules: Names = None) -> Json:
    """Check the parsed and the trusted graph against the named rules, or against all."""
    return handlers.verify(_open_view(caller), rules)


def _open_view(caller: Caller, agent_id: str = "") -> ClientView:
    """Return the caller's view, or that of the client whom `agent_id` names."""
    # Read here only to check it: an invalid limit must refuse a write before the write is made.
    replies.read_size_limit()
    return ClientView.open(
        caller.brain, agent_id or get_client_name(caller), in_own_lens=caller.is_local
    )


def _format_entry(entry: Listed) -> str:
    parts = [f"score {entry.score:.3f}", entry.at, entry.kind, ", ".join(entry.tags)]
    details = " · ".join(part for part in parts if part)
    heading = f"#{refs.parse_entry_id(entry.id)} [{describe_trust(entry)}] {details}"
    return f"{heading}\n{indent_entry_text(entry.text)}"


def _format_match(match: Match) -> str:
    """Return a concept as prose: a heading, and then its documentation, edges and facts."""
    concept = match.concept
    parts = (
        diagrams.format_types(concept),
        diagrams.describe_trust(concept),
        diagrams.format_location(concept),
    )
    details = ", ".join(part for part in parts if part)
    lines = [to_one_line(f"{concept.id} [{details}] score {match.score}", 500)]
    if concept.doc:
        lines.append(indent_entry_text(concept.doc))
    for edge in match.edges:
        statement = f"[{diagrams.describe_trust(edge)}] {edge.source} {edge.relation} {edge.target}"
        lines.append(f"  {to_one_line(statement, 500)}")
    for fact in match.facts:
        trust = "; ".join(("trusted" if fact.trusted else "untrusted", *fact.doubts))
        lines.append(f"  #{refs.parse_entry_id(fact.id)} [{trust}]")
        lines.append(indent_entry_text(fact.text))
    return "\n".join(lines)


TOOLSET = ToolsetDefinition(
    instructions="A memory that people review. Call recall before a task, and remember what a "
    f"later session will need. {RECORDS_NOTE}",
    tools=TOOLS,
    answer=lambda _tool, payload: replies.fit_to_limit(payload),
    refusal=lambda _tool, error: replies.wrap_refusal(error),
    prompts=PROMPTS,
)
