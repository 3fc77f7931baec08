"""A fact about one place in a repository, pinned to a commit. Its fields are lines of its text."""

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
_MOST_CHARACTERS, _MOST_LINES = 2_000, 6
_COMMIT = re.compile(r"(?i)[0-9a-f]{7,64}")
_ON_GITHUB = re.compile(r"https://(?:github|raw\.githubusercontent)\.com/([^/]+/[^/]+)/([^?#]*)")


def check_fact(about: Mapping[str, Any]) -> dict[str, Any]:
    """Refuses a fact whose address does not bear out its repository, commit and path."""
    if not (about.get("symbol") or about.get("subject")):
        raise InvalidRequest("Say what in the file it is about: give a symbol or a subject.")
    if empty := [name for name in ("repo", "collection", "path") if not about[name].strip()]:
        raise InvalidRequest(f"The {empty[0]} is empty; give it.")
    fact = about["fact"].strip()
    if not 0 < len(fact) <= _MOST_CHARACTERS or fact.count("\n") >= _MOST_LINES or "```" in fact:
        raise InvalidRequest(
            f"The fact must be prose of at most {_MOST_CHARACTERS:,} characters and {_MOST_LINES} "
            "lines; point to code, and do not copy it."
        )
    if not _COMMIT.fullmatch(commit := about["source_commit"]):
        raise InvalidRequest("The source_commit must be 7 to 64 hexadecimal digits; give its hash.")
    verified = times.parse(about["verified_at"], "verified_at")
    if not verified or verified > times.now():
        raise InvalidRequest("The verified_at must be a time that has come; give when you looked.")
    address = _ON_GITHUB.match(about["source_url"])
    if not (
        address
        and _is_same_repository(address[1], about["repo"])
        and commit.lower() in address[2].lower()
        and unquote(address[2]).endswith(f"/{about['path'].lstrip('/')}")
    ):
        raise InvalidRequest(
            "The source_url must agree with the repo, commit and path; write it as "
            "https://github.com/OWNER/REPO/blob/COMMIT/PATH."
        )
    return {
        **about,
        "verified_at": verified,
        "fact_type": parse_choice(about["fact_type"], "fact_type", FACT_TYPES),
        "staleness_policy": parse_choice(about["staleness_policy"], "staleness_policy", POLICIES),
    }


def _is_same_repository(repository: str, name: str) -> bool:
    """Whether `OWNER/NAME` is what a name, with or without the owner, means."""
    return f"/{repository.lower()}".endswith(f"/{name.lower()}")


def make_scope(about: Mapping[str, Any]) -> str | None:
    address = _ON_GITHUB.match(str(about.get("source_url") or ""))
    name = address[1] if address else about.get("repo")
    return f"repo:{name}" if name else None


def make_key(about: Mapping[str, Any]) -> str:
    """The commit is no part of it, so verifying a fact again makes its next version."""
    subject = about.get("symbol") or about.get("subject")
    parts = [about.get("collection"), about.get("path"), subject, about.get("fact_type")]
    return f"{TAG}:{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]}"


def format_fact(about: Mapping[str, Any]) -> str:
    about = {**about, "subject": about.get("symbol") or about.get("subject")}
    about["repo"] = (make_scope(about) or "").removeprefix("repo:")
    fields = {label: str(about.get(name) or "").strip() for name, label in _LABELS.items()}
    return text_fields.format_fields(str(about["fact"]).strip(), fields)


def parse_fact(text: str) -> dict[str, str | None]:
    fact, fields = text_fields.parse_fields(text, _LABELS.values())
    about = {name: fields[label] or None for name, label in _LABELS.items()}
    return {"fact": fact, "symbol": about["subject"], **about}


def list_search_terms(
    repo: str = "", collection: str = "", path: str = "", fact_type: str = "", subject: str = ""
) -> list[str]:
    """What the text of a fact with these fields holds. A repository may lack its owner."""
    given = {"collection": collection, "path": path, "fact_type": fact_type, "subject": subject}
    parts = [f"\n{_LABELS[name]}: {value}\n" for name, value in given.items() if value]
    # The path's line follows the repository's.
    opening = f"\n{_LABELS['repo']}: " if "/" in repo else "/"
    return parts + [f"{opening}{repo}\n{_LABELS['path']}: "] * bool(repo)
