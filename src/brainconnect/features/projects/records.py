"""The records of a scan and of the index of projects. Their field names are public."""

from typing import Literal

from brainconnect.core.model.serialization import record

# The proposer's name on what a scan stores, and the origin of its sources.
SCANNER = "projects-scan"
MAX_PROJECTS_PER_CALL = 100

Outcome = Literal["added", "changed", "unchanged", "rejected", "archived", "gone", "skipped"]


@record
class Repository:
    """What a scan read in one folder."""

    name: str
    scope: str
    path: str
    summary: str = ""
    category: str = ""
    status: str = ""
    # The file that gave the summary.
    read_from: str = ""


@record
class Scanned:
    """What a scan did about one folder."""

    name: str
    path: str
    outcome: Outcome
    scope: str | None = None
    id: str | None = None
    # Whether that entry waits for review, and whether this scan promoted it.
    pending: bool = False
    promoted: bool = False
    summary: str = ""
    # Other clones and worktrees of the same repository.
    copies: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


@record
class ScanReport:
    """What a scan did about each repository under a folder."""

    directory: str
    projects: tuple[Scanned, ...]
    warnings: tuple[str, ...] = ()


@record
class Project:
    """A `project` entry. `status` is the project's own, such as beta."""

    id: str
    name: str
    scope: str
    summary: str
    path: str | None
    category: str | None
    status: str | None
    trusted: bool
    pending: bool
    doubts: tuple[str, ...] = ()


@record
class ProjectIndex:
    """The projects that the caller may see."""

    # How many projects are promoted and current, however many of them are listed.
    count: int
    # Proposals of further projects, and of new versions of those that are counted.
    waiting: int
    updates_waiting: int
    projects: tuple[Project, ...]
    warnings: tuple[str, ...] = ()


@record
class ProjectDetail:
    """One project, with any update that waits and the files that it was read from."""

    project: Project
    # A newer version that waits for review.
    update: Project | None
    # How many other promoted, current entries its scope holds.
    facts: int
    read_from: tuple[str, ...]
