"""Reading the graph of concepts, and proposing additions to it."""

from brainconnect.api.operation import Session, operation
from brainconnect.domain.reports import Progress
from brainconnect.domain.scope import Scope


class Asking(Session):
    @operation("propose", "upkeep")
    def embed_concepts(
        self, *, scope: str | Scope | None = None, progress: Progress | None = None
    ) -> list[str]:
        """Give vectors to the parsed concepts that lack them. Returns warnings."""
        return []
