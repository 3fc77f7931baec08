"""How a client, with its own PATH and environment, starts this program on the same ledger."""

import os
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

import brainconnect
from brainconnect.core import config
from brainconnect.core.config.locations import find_database_in_environment
from brainconnect.core.config.settings import RemoteSettings

NAME = "brainconnect"
TOKEN, DATABASE = "BRAINCONNECT_TOKEN", "BRAINCONNECT_DB"
# The option of `mcp serve` that reads each secret from a file.
SECRET_OPTIONS = {TOKEN: "--token-file", DATABASE: "--db-file"}
_HOOK_OPTIONS = {"BRAINCONNECT_HOME": "--home", "BRAINCONNECT_URL": "--url"}
LEDGER_VARIABLES = (*_HOOK_OPTIONS, *SECRET_OPTIONS, "BRAINCONNECT_ALLOW_HTTP")


@dataclass(frozen=True)
class Launch:
    program: tuple[str, ...]
    environment: dict[str, str]
    # Variables whose values no client's file may hold. There is one at most.
    secrets: dict[str, str] = field(repr=False)
    # Where that value is kept. With none, it is left to the client's environment.
    secret_file: Path | None = None

    def server_arguments(self) -> list[str]:
        arguments = [*self.program[1:], "mcp", "serve"]
        for name in self.secrets if self.secret_file else ():
            arguments += [SECRET_OPTIONS[name], str(self.secret_file)]
        return arguments

    def shell_command(self, *arguments: str) -> str:
        """A hook's or the statusline's command."""
        words, assignments = [Path(self.program[0]).as_posix(), *self.program[1:], *arguments], []
        for name, value in self.environment.items():
            if name in _HOOK_OPTIONS:
                words += [_HOOK_OPTIONS[name], value]
            else:
                assignments.append(f"{name}={shlex.quote(value)}")
        if self.secret_file:
            read = f'"$(cat {shlex.quote(str(self.secret_file))})"'
            assignments += [f"{name}={read}" for name in self.secrets]
        return " ".join([*assignments, shlex.join(words)])


def make_portable_launch(home: str | None, remote: RemoteSettings | None) -> Launch:
    """For a file that others share: it names the command as their PATH would find it."""
    settings = config.load(home, None)
    environment, secrets = {}, {}
    if home or os.environ.get("BRAINCONNECT_HOME"):
        environment["BRAINCONNECT_HOME"] = str(settings.home)
    if remote:
        environment["BRAINCONNECT_URL"] = remote.url
        if remote.token:
            secrets[TOKEN] = remote.token
        if remote.allow_http:
            environment["BRAINCONNECT_ALLOW_HTTP"] = "1"
    elif find_database_in_environment():
        is_file = isinstance(settings.database, Path)
        (environment if is_file else secrets)[DATABASE] = str(settings.database)
    return Launch((NAME,) if shutil.which(NAME) else _this_program(), environment, secrets)


def make_pinned_launch(
    home: str | None, remote: RemoteSettings | None, secret_file: Path
) -> Launch:
    """For this machine alone: it works with nothing from the shell's environment."""
    shared = make_portable_launch(home, remote)
    needed = ["SSL_CERT_FILE"] if remote else ["HF_HOME", "HF_HUB_CACHE"]
    carried = {name: os.environ[name] for name in needed if os.environ.get(name)}
    source = Path(brainconnect.__file__).resolve().parent.parent
    searched = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    if source in (Path(folder).resolve() for folder in searched):
        carried["PYTHONPATH"] = str(source)
    return Launch(_this_program(), shared.environment | carried, shared.secrets, secret_file)


def _this_program() -> tuple[str, ...]:
    if script := shutil.which(NAME, path=sysconfig.get_path("scripts")):
        return (script,)
    # Without -P, a repository with a folder of this name would be run in our place.
    return (sys.executable, "-P", "-m", NAME)
