"""The application that `serve` runs: our server, with other products' routes and toolsets."""

from collections.abc import Sequence

from starlette.applications import Starlette

from brainconnect.compat.brainconnect_ai.routes import ROUTES
from brainconnect.compat.open_brain import rest
from brainconnect.compat.registry import ALL_TOOLSETS, SESSION_ID_TOOLSETS
from brainconnect.core.config.settings import Settings
from brainconnect.core.model.access import LaunchToken
from brainconnect.server.app import build_app
from brainconnect.server.launch import start_worker


def create_app(settings: Settings, bound_to: str, tokens: Sequence[LaunchToken]) -> Starlette:
    """Return the HTTP application. Only `cli` may import both `server` and `compat`."""
    return build_app(
        settings,
        bound_to,
        tokens,
        extra_routes=ROUTES,
        foreign_routes=rest.ROUTES,
        toolsets=ALL_TOOLSETS,
        session_id_toolsets=SESSION_ID_TOOLSETS,
    )


def start_worker_app() -> Starlette:
    """Set this process up as one of the server's workers, and return its application."""
    options = start_worker()
    return create_app(options.load_settings(), options.host, options.tokens)
