"""Open Brain's facts about one place in a repository, pinned to a commit.

Their fields are stored as labelled lines of the entry's text. The importer and the compatible tools
both use this module.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from brainconnect.core.model import text_fields, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import parse_choice

TAG = "repo-fact"
FACT_TYPES = tuple(
    "ownership gotcha api_contract workflow dependency migration validation source_pointer".split()
)
POLICIES = (
    "stable_fact_verify_source",
    "commit_pinned",
    "refresh_required",
    "volatile_pointer_only",
)
_LABELS = {
    "repo": "Repository",
    "path": "Path",
    "collection": "Collection",
    "subject": "Subject",
    "fact_type": "Type",
    "source_commit": "Commit",
    "verified_at": "Verified",
    "staleness_policy": "Staleness",
    "refresh_hint": "Refresh",
}
_MOST_CHARACTERS = 2_000
_MOST_LINES = 6
_COMMIT = re.compile(r"(?i)[0-9a-f]{7,64}")
_ON_GITHUB = re.compile(r"https://(?:github|raw\.githubusercontent)\.com/([^/]+/[^/]+)/([^?#]*)")


def check_fact(metadata: Mapping[str, Any]) -> dict[str, Any]:
    """Return a fact's checked fields. Its URL must agree with its repository, commit and path."""
    if not (metadata.get("symbol") or metadata.get("subject")):
        raise InvalidRequest("Say what in the file it is about: give a symbol or a subject.")
    if empty := [name for name in ("repo", "collection", "path") if not metadata[name].strip()]:
        raise InvalidRequest(f"The {empty[0]} is empty; give it.")
    fact = metadata["fact"].strip()
    if not 0 < len(fact) <= _MOST_CHARACTERS or fact.count("\n") >= _MOST_LINES or "```" in fact:
        raise InvalidRequest(
            f"The fact must be prose of at most {_MOST_CHARACTERS:,} characters and {_MOST_LINES} "
            "lines; point to code, and do not copy it."
        )
    commit = metadata["source_commit"]
    if not _COMMIT.fullmatch(commit):
        raise InvalidRequest("The source_commit must be 7 to 64 hexadecimal digits; give its hash.")
    verified = times.parse(metadata["verified_at"], "verified_at")
    if not verified or verified > times.now():
        raise InvalidRequest("The verified_at must be a time that has come; give when you looked.")
    address = _ON_GITHUB.match(metadata["source_url"])
    if not (
        address
        and _is_same_repository(address[1], metadata["repo"])
        and commit.lower() in address[2].lower()
        and unquote(address[2]).endswith(f"/{metadata['path'].lstrip('/')}")
    ):
        raise InvalidRequest(
            "The source_url must agree with the repo, commit and path; write it as "
            "https://github.com/OWNER/REPO/blob/COMMIT/PATH."
        )
    return {
        **metadata,
        "verified_at": verified,
        "fact_type": parse_choice(metadata["fact_type"], "fact_type", FACT_TYPES),
        "staleness_policy": parse_choice(
            metadata["staleness_policy"], "staleness_policy", POLICIES
        ),
    }


def make_scope(metadata: Mapping[str, Any]) -> str | None:
    """Return the scope of a fact's repository, by its URL or else by its `repo`."""
    address = _ON_GITHUB.match(str(metadata.get("source_url") or ""))
    name = address[1] if address else metadata.get("repo")
    return f"repo:{name}" if name else None


def make_key(metadata: Mapping[str, Any]) -> str:
    """Return a fact's key. It leaves out the commit, so verifying again makes a new version."""
    subject = metadata.get("symbol") or metadata.get("subject")
    parts = [metadata.get("collection"), metadata.get("path"), subject, metadata.get("fact_type")]
    return f"{TAG}:{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]}"


def format_fact(metadata: Mapping[str, Any]) -> str:
    """Return an entry's text for a fact: the fact, and a line for each field."""
    metadata = {**metadata, "subject": metadata.get("symbol") or metadata.get("subject")}
    metadata["repo"] = (make_scope(metadata) or "").removeprefix("repo:")
    fields = {label: str(metadata.get(name) or "").strip() for name, label in _LABELS.items()}
    return text_fields.format_fields(str(metadata["fact"]).strip(), fields)


def parse_fact(text: str) -> dict[str, str | None]:
    """Return the fields of a text that `format_fact` made."""
    fact, fields = text_fields.parse_fields(text, _LABELS.values())
    metadata = {name: fields[label] or None for name, label in _LABELS.items()}
    return {"fact": fact, "symbol": metadata["subject"], **metadata}


def list_search_terms(
    repo: str = "", collection: str = "", path: str = "", fact_type: str = "", subject: str = ""
) -> list[str]:
    """Return what the text of a fact with these fields contains. `repo` may lack its owner."""
    fields = {"collection": collection, "path": path, "fact_type": fact_type, "subject": subject}
    terms = [f"\n{_LABELS[name]}: {value}\n" for name, value in fields.items() if value]
    if repo:
        # The path's line follows the repository's.
        opening = f"\n{_LABELS['repo']}: " if "/" in repo else "/"
        terms.append(f"{opening}{repo}\n{_LABELS['path']}: ")
    return terms


def _is_same_repository(repository: str, name: str) -> bool:
    """Return whether a name, with or without its owner, means the repository `OWNER/NAME`."""
    return f"/{repository.lower()}".endswith(f"/{name.lower()}")
