"""The variables and files of the products that we replace. No other module names them."""

from brainconnect.core.model.errors import BackendError
from brainconnect.core.system.invocation import get_environment

# brainconnect-ai
DATABASE = "WIKIBRAIN_DB"

# Open Brain
EMBED_BASE_URL = "EMBEDDING_BASE_URL"
EMBED_MODEL = "EMBEDDING_MODEL"
EMBED_API_KEY = "EMBEDDING_API_KEY"
NATS_URL = "OPENBRAIN_NATS_URL"
NATS_ENV = "OPENBRAIN_NATS_ENV"
TOKEN_PREFIX = "AUTH_TOKEN_"

# brane
CALLS_PER_MINUTE = "BRANE_LLM_RATE_LIMIT"
CALLS_PER_RUN = "BRANE_LLM_SESSION_LIMIT"
MAX_FILES_PER_LEARN = "BRANE_MAX_FILES_PER_LEARN"
MAX_RESPONSE_BYTES = "BRANE_MCP_MAX_RESPONSE"
IGNORE_FILE = ".braneignore"


def read_limit(variable: str) -> int | None:
    """Return the positive whole number in an environment variable, or None if it is not set."""
    value = get_environment().get(variable, "").strip()
    if not value:
        return None
    is_number = value.isascii() and value.isdigit() and len(value) < 10
    if not is_number or int(value) == 0:
        raise BackendError(f"{variable} must be a whole number, 1 or more; correct it or unset it.")
    return int(value)


def read_embedding_endpoint() -> tuple[str, str, str] | None:
    """Return an embedding endpoint's URL, its model, and the name of the variable with its key.

    Both the URL and the model must be set, because unrelated programs set one of them alone.
    """
    base_url = get_environment().get(EMBED_BASE_URL, "").strip()
    model = get_environment().get(EMBED_MODEL, "").strip()
    if not (model and base_url.startswith(("http://", "https://"))):
        return None
    has_key = bool(get_environment().get(EMBED_API_KEY, "").strip())
    return base_url, model, EMBED_API_KEY if has_key else ""
