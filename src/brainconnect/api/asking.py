"""Reading the graph of concepts, and proposing additions to it."""

from brainconnect.api.asserting import Asserting
from brainconnect.api.operation import operation
from brainconnect.domain.reports import Progress
from brainconnect.domain.scope import Scope


class Asking(Asserting):
    @operation("propose", "upkeep")
    def embed_concepts(
        self, *, scope: str | Scope | None = None, progress: Progress | None = None
    ) -> list[str]:
        """Give vectors to the parsed concepts that lack them. Returns warnings."""
        return []
