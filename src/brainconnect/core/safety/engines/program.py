"""Runs a scanner that is a program of its own, and finds where the values that it reports are."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety import obfuscation
from brainconnect.core.safety.engines.interface import CouldNotRun, EngineHit


class ScannerProgram:
    """An installed scanner, which is run once for each text, in an empty folder."""

    def __init__(self, settings: EngineSettings) -> None:
        executable = shutil.which(settings.executable)
        if executable is None:
            raise CouldNotRun(
                "unavailable", "its program was not found; install it, or correct `executable`"
            )
        self._path = Path(executable).absolute()
        self._timeout = settings.timeout_seconds

    def version(self, *arguments: str) -> str:
        """Return the version number that the program prints with these arguments."""
        number = re.search(rb"\d+\.\d+\.\d+", b" ".join(self.run("", *arguments)))
        return number[0].decode() if number else "unknown"

    def run(self, text: str, *arguments: str) -> tuple[bytes, bytes]:
        """Pipe the text through the program, and return its output and its error output."""
        # In an empty folder, no repository's config can switch rules off, and nothing that the
        # program writes outlives the run.
        with TemporaryDirectory(prefix="brainconnect-") as folder:
            inherited = {
                name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ
            }
            with subprocess.Popen(
                [self._path, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=inherited | dict.fromkeys(("HOME", "TMPDIR", "TMP", "TEMP"), folder),
                start_new_session=True,
            ) as process:
                try:
                    outputs = process.communicate(text.encode(errors="replace"), self._timeout)
                except subprocess.TimeoutExpired:
                    reason = f"it took over {self._timeout:g} s; raise `timeout_seconds`"
                    raise CouldNotRun("timeout", reason) from None
                finally:
                    if process.returncode is None:
                        _kill(process)
        if process.returncode:
            reason = f"it exited with status {process.returncode}; install a current release"
            raise CouldNotRun("failed", reason)
        return outputs


def locate_secret(text: str, rule: str, value: str) -> list[EngineHit]:
    """Return a hit for every place that holds a reported value, in plain or encoded form."""
    hits = [EngineHit("secret", rule, span) for span in find_spans(text, value)]
    if not hits:
        # A secret that cannot be found cannot be masked, so the whole text must be held back.
        return [EngineHit("scanner_error", rule, (0, len(text)))]
    return hits


def find_spans(text: str, value: str) -> Iterator[tuple[int, int]]:
    """Yield each span of a value in a text, or else each encoded stretch that holds it."""
    value = value.strip()
    if not value:
        return
    if value in text:
        yield from (match.span() for match in re.finditer(re.escape(value), text))
    else:
        yield from (span for span, decoded in obfuscation.decode_payloads(text) if value in decoded)


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        # TruffleHog does its work in a child process.
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
