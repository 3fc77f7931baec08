"""The application that `serve` runs: our server, with other products' routes and toolsets."""

from collections.abc import Sequence

from starlette.applications import Starlette

from brainconnect.config.settings import Settings
from brainconnect.domain.access import LaunchToken
from brainconnect.mcp.toolsets.registry import ALL_TOOLSETS
from brainconnect.server.app import create
from brainconnect.server.compat import ROUTES


def create_app(settings: Settings, bound_to: str, tokens: Sequence[LaunchToken]) -> Starlette:
    return create(settings, bound_to, tokens, extra_routes=ROUTES, toolsets=ALL_TOOLSETS)
