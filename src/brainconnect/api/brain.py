"""`Brain`: a ledger opened by one caller."""

from dataclasses import replace

from brainconnect import config
from brainconnect.api.administering import Administering
from brainconnect.api.advising import Advising
from brainconnect.api.asking import Asking
from brainconnect.api.backing_up import BackingUp
from brainconnect.api.briefing import Briefing
from brainconnect.api.curating import Curating
from brainconnect.api.deciding import Deciding
from brainconnect.api.erasing import Erasing
from brainconnect.api.exporting import Exporting
from brainconnect.api.gathering import Gathering
from brainconnect.api.importing import Importing
from brainconnect.api.lanes import Lanes
from brainconnect.api.learning import Learning
from brainconnect.api.lenses import Lenses
from brainconnect.api.listing import Listings
from brainconnect.api.maintaining import Maintaining
from brainconnect.api.noting import Noting
from brainconnect.api.opening import Opened
from brainconnect.api.preferences import Preferences
from brainconnect.api.projects import Projects
from brainconnect.api.publishing import Publishing
from brainconnect.api.receipts import Receipts
from brainconnect.api.revising import Revising
from brainconnect.api.scope_admin import ScopeAdmin
from brainconnect.api.skills import Skills
from brainconnect.api.transcripts import Transcripts
from brainconnect.api.verifying import Verifying
from brainconnect.domain.actor import Role


class Brain(
    Opened,
    Learning,
    Asking,
    Verifying,
    Lenses,
    Briefing,
    Lanes,
    Noting,
    Preferences,
    Projects,
    Receipts,
    Transcripts,
    Revising,
    Listings,
    Advising,
    Gathering,
    Deciding,
    Curating,
    ScopeAdmin,
    Importing,
    Exporting,
    Publishing,
    Skills,
    BackingUp,
    Erasing,
    Maintaining,
    Administering,
):
    """Opens the ledger, creating it on first use, and acts as the operating system's user.

    With `url`, or BRAINCONNECT_URL and no `db`, it calls a server and acts as its token.
    Hand an agent's code a `Brain(role="agent")`: it can propose and recall, and nothing else.
    `scope` replaces the current git repository as the default scope. With `user:NAME` it acts as
    that user alone, so an application can serve many users from one ledger. One `Brain` can be
    shared between threads, and any number of processes can open the same ledger.
    """


def at_console(home: config.PathLike | None) -> Brain:
    """The command line's own `Brain`: the only one that may override a safety finding."""
    brain = Brain(home)
    brain._actor = replace(brain._actor, at_console=True, via="cli")
    return brain


def as_librarian(home: config.PathLike | None) -> Brain:
    brain = Brain(home, role="librarian")
    brain._actor = replace(brain._actor, via="librarian")
    return brain


def behind_stdio(home: config.PathLike, role: Role) -> Brain:
    brain = Brain(home, role=role)
    brain._actor = replace(brain._actor, via="mcp")
    return brain
