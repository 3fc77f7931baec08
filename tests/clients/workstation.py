"""A user's home folder and repository, in which a real client runs."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

INSTALLED = Path(__file__).parents[2] / ".tools/clients/node_modules/.bin"
_TIMEOUT_SECONDS = 300


class Workstation:
    """Runs commands with none of this machine's settings, and with the model as their proxy."""

    def __init__(self, folder, program, model):
        self.program = program
        self.model = model
        self.home = folder / "user"
        self.repository = folder / "shop"
        search_path = [INSTALLED, Path(sys.executable).parent, os.environ["PATH"]]
        self.environment = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, search_path)),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "HTTP_PROXY": model.url,
            "HTTPS_PROXY": model.url,
            "NO_PROXY": "127.0.0.1",
        } | {name: self._fill_in(value) for name, value in program.environment.items()}
        for path, text in program.files.items():
            self.write(path, text)
        # Some clients use a login shell, which would otherwise reset the search path.
        self.write(".profile", f"PATH={shlex.quote(self.environment['PATH'])}\n")
        self.repository.mkdir(parents=True)
        self.run("git", "init", "--quiet")
        self.run("git", "remote", "add", "origin", "https://example.com/acme/shop.git")

    def write(self, path, text):
        """Write a file in the home folder."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(self._fill_in(text), encoding="utf-8")

    def run(self, *command):
        """Run a command in the repository, and return its output."""
        result = subprocess.run(
            command,
            cwd=self.repository,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def brainconnect(self, *arguments):
        """Run one of our commands as the person, and return its result."""
        return json.loads(self.run("brainconnect", *arguments, "--json"))

    def converse(self, prompt, steps, command=None):
        """Give the client a prompt, which the model answers with these steps.

        Return the requests that the model got: one before each step.
        """
        self.model.steps, self.model.requests = list(steps), []
        output = self.run(*shlex.split(command or self.program.command), prompt)
        assert len(self.model.requests) == len(steps), output
        return self.model.requests

    def _fill_in(self, text):
        return text.replace("MODEL_URL", self.model.url)
