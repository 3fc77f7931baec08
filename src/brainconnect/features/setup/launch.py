"""How a client, with its own PATH and environment, starts this program on the same ledger."""

import os
import shutil
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path

import brainconnect
from brainconnect.core import config
from brainconnect.core.config.locations import find_database_in_environment
from brainconnect.core.config.settings import RemoteSettings
from brainconnect.features.hooks.events import FILE_OPTIONS, VALUE_OPTIONS

PROGRAM_NAME = "brainconnect"
# How a hook finds us on the PATH. Another package installs a `brainconnect` too, and a client would
# take its usage error for an order to drop the prompt.
HOOK_PROGRAM_NAME = "brainconnect-ledger"
# The two variables that may hold a secret.
TOKEN = "BRAINCONNECT_TOKEN"
DATABASE = "BRAINCONNECT_DB"
# The option that reads each secret from a file.
_SECRET_OPTIONS = {variable: option for option, variable in FILE_OPTIONS.items()}
# The variables for which a hook has an option of their own.
_HOOK_OPTIONS = {variable: option for option, variable in VALUE_OPTIONS.items()}
# Every variable that says which ledger to use.
LEDGER_VARIABLES = (*_HOOK_OPTIONS, *_SECRET_OPTIONS, "BRAINCONNECT_ALLOW_HTTP")


@dataclass(frozen=True)
class Launch:
    """The command and the variables with which a client starts this program."""

    program: tuple[str, ...]
    environment: dict[str, str]
    # Variables whose values no client's file may hold. There is one at most.
    secrets: dict[str, str] = field(repr=False)
    # Where that value is kept. With none, it is left to the client's environment.
    secret_file: Path | None = None

    def server_arguments(self) -> list[str]:
        """Return the arguments, after the executable, that start the MCP server."""
        return [*self.program[1:], "mcp", "serve", *self._secret_arguments()]

    def hook_words(self, *arguments: str) -> list[str]:
        """Return the program and the arguments that run a hook or the statusline."""
        program = HOOK_PROGRAM_NAME if self.program[0] == PROGRAM_NAME else self.program[0]
        words = [Path(program).as_posix(), *self.program[1:], *arguments]
        for name, value in self.environment.items():
            if name == "PYTHONPATH":
                # Python needs it before our code runs.
                words = ["env", f"{name}={value}", *words]
            elif name in _HOOK_OPTIONS:
                words += [_HOOK_OPTIONS[name], value]
            else:
                words += ["--env", f"{name}={value}"]
        return words + self._secret_arguments()

    def _secret_arguments(self) -> list[str]:
        if not self.secret_file:
            return []
        return [
            word for name in self.secrets for word in (_SECRET_OPTIONS[name], str(self.secret_file))
        ]


def make_portable_launch(home: str | None, remote: RemoteSettings | None) -> Launch:
    """Return a launch for a file that others share. It leaves their PATH to find the program."""
    settings = config.load(home, None)
    environment = {}
    secrets = {}
    if home or os.environ.get("BRAINCONNECT_HOME"):
        environment["BRAINCONNECT_HOME"] = str(settings.home)
    if remote:
        environment["BRAINCONNECT_URL"] = remote.url
        if remote.token:
            secrets[TOKEN] = remote.token
        if remote.allow_http:
            environment["BRAINCONNECT_ALLOW_HTTP"] = "1"
    elif find_database_in_environment():
        if isinstance(settings.database, Path):
            environment[DATABASE] = str(settings.database)
        else:
            # A PostgreSQL URL may hold a password.
            secrets[DATABASE] = str(settings.database)
    program = (PROGRAM_NAME,) if shutil.which(PROGRAM_NAME) else _find_this_program()
    return Launch(program, environment, secrets)


def make_pinned_launch(
    home: str | None, remote: RemoteSettings | None, secret_file: Path
) -> Launch:
    """Return a launch for this machine alone, which needs nothing from the shell's environment."""
    portable = make_portable_launch(home, remote)
    environment = dict(portable.environment)
    # Where the server's certificate is, or else where the models are.
    needed = ["SSL_CERT_FILE"] if remote else ["HF_HOME", "HF_HUB_CACHE"]
    environment |= {name: os.environ[name] for name in needed if os.environ.get(name)}
    # This program may be running from a source folder, without being installed.
    source_folder = Path(brainconnect.__file__).resolve().parent.parent
    python_path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if any(Path(folder).resolve() == source_folder for folder in python_path if folder):
        environment["PYTHONPATH"] = str(source_folder)
    return Launch(_find_this_program(), environment, portable.secrets, secret_file)


def _find_this_program() -> tuple[str, ...]:
    """Return the command, with an absolute path, that runs this installation."""
    if script := shutil.which(PROGRAM_NAME, path=sysconfig.get_path("scripts")):
        return (script,)
    # Without -P, a repository with a folder of this name would be run in our place.
    return (sys.executable, "-P", "-m", PROGRAM_NAME)
