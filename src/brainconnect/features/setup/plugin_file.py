"""Our plugin for OpenCode: a JavaScript file that is all ours, with the hook command filled in."""

import json
import re
from importlib import resources

from brainconnect.features.setup.client_file import ClientFile, Table

_COMMAND = re.compile(r"^const BRAINCONNECT_HOOK = (\[.*?\]);", re.MULTILINE | re.DOTALL)


class PluginFile(ClientFile):
    """Its `data` has the file's `code`, and is empty if there is no file."""

    @property
    def command(self) -> list[str] | None:
        """The program and the arguments that the plugin runs, or None if the file is not ours."""
        match = _COMMAND.search(self.data.get("code", ""))
        if not match:
            return None
        return [json.loads(word) for word in re.findall(r'"(?:[^"\\]|\\.)*"', match[1])]

    @property
    def is_current(self) -> bool:
        """Whether the file is this version's plugin."""
        return self.command is not None and self.data["code"] == _make_code(self.command)

    def put(self, command: list[str]) -> None:
        """Make the file the present plugin, which runs this command."""
        if self.data and self.command is None:
            raise self.make_error("there is another plugin, which has to be renamed or removed")
        self.data = {"code": _make_code(command)}

    def make_text(self) -> str:
        """Return the plugin's code."""
        return str(self.data.get("code", ""))

    def _parse(self, text: str) -> Table:
        return {"code": text.replace("\r\n", "\n")} if text.strip() else {}


def _make_code(command: list[str]) -> str:
    template = resources.files(__package__).joinpath("opencode_plugin.js").read_text("utf-8")
    return _COMMAND.sub(lambda _: f"const BRAINCONNECT_HOOK = {json.dumps(command)};", template)
