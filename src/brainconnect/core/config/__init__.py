"""Settings, read from `config.toml` in the home folder and from the environment.

To add a setting, declare it as a field in `settings.py`. Loading, its error messages, the file that
`init` writes and the reference all follow from that one declaration.

The working directory's `config.toml` is never read, so a cloned repository cannot redirect us.
"""

import os
from typing import TYPE_CHECKING

from brainconnect.core.config.declarations import read_fields
from brainconnect.core.config.locations import PathLike as PathLike
from brainconnect.core.config.locations import find_server_url, locate_ledger
from brainconnect.core.config.locations import is_server_url as is_server_url
from brainconnect.core.model.errors import BackendError, InvalidRequest

# The statusline needs only `locations`, so the rest is imported in the functions that use it.
if TYPE_CHECKING:
    from brainconnect.core.config.settings import RemoteSettings, Settings


def load(home: PathLike | None, db: PathLike | None) -> "Settings":
    """Read and check every setting. `home` and `db` win over the environment and the file."""
    from brainconnect.core.config.settings import Settings

    folder, file, database = locate_ledger(home, db)
    values = read_fields(Settings, file)
    return Settings(home=folder, database=database, unknown_keys=file.unread_keys(), **values)


def load_remote(
    db: PathLike | None, url: str | None, token: str | None, allow_http: bool
) -> "RemoteSettings | None":
    """Return the server to call, if any. A `db` given here wins over the environment's URL."""
    from brainconnect.core.config.settings import RemoteSettings

    if db and url:
        raise InvalidRequest("Give a database or a server's URL, but not both.")
    if db or not (url := find_server_url(url)):
        return None
    if token is None:
        token = os.environ.get("BRAINCONNECT_TOKEN", "")
    opted_in = os.environ.get("BRAINCONNECT_ALLOW_HTTP", "").lower() in ("1", "true", "yes")
    return RemoteSettings(url=url, token=token.strip(), allow_http=allow_http or opted_in)


def write_template(settings: "Settings") -> None:
    """Create the home folder and a `config.toml` of commented-out defaults, unless one exists."""
    from brainconnect.core.config.template import render_template

    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not settings.config_file.exists():
            settings.config_file.touch(mode=0o600)
            settings.config_file.write_text(render_template(), encoding="utf-8")
    except OSError as error:
        raise BackendError(
            f"{settings.config_file} cannot be written ({error.strerror}); make its folder "
            "writable, or set BRAINCONNECT_HOME to another place."
        ) from error
