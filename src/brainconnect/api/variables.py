"""The environment variables of Open Brain and brane. `config.toml` wins over them."""

import os

from brainconnect.domain.errors import BackendError


def brane_limit(name: str) -> int | None:
    if not (given := os.environ.get(name, "").strip()):
        return None
    if not (given.isascii() and given.isdigit() and len(given) < 10 and int(given)):
        raise BackendError(f"{name} must be a whole number, 1 or more; correct it or unset it.")
    return int(given)


def embedding_endpoint() -> tuple[str, str, str] | None:
    """Its address, its model and the variable with its key. Other programs set one name alone."""
    base_url, model, key = (
        os.environ.get(f"EMBEDDING_{name}", "").strip() for name in ("BASE_URL", "MODEL", "API_KEY")
    )
    if not (model and base_url.startswith(("http://", "https://"))):
        return None
    return base_url, model, "EMBEDDING_API_KEY" if key else ""
