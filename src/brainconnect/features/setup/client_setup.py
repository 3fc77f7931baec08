"""Connects a client or disconnects it: plans the changes, writes them, and tries the result."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainconnect.core import config
from brainconnect.core.config.settings import RemoteSettings
from brainconnect.core.model.actor import ROLES
from brainconnect.core.model.errors import BackendError, InvalidRequest
from brainconnect.core.operations import workspace
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.session import Session
from brainconnect.features.hooks.clients import load_client
from brainconnect.features.hooks.clients.description import ConfigScope
from brainconnect.features.setup import entries
from brainconnect.features.setup.client_file import ClientFile, Table, write_client_file
from brainconnect.features.setup.clients import find_layout, open_file
from brainconnect.features.setup.command_line import join_command
from brainconnect.features.setup.launch import (
    DATABASE,
    LEDGER_VARIABLES,
    PROGRAM_NAME,
    Launch,
    make_pinned_launch,
    make_portable_launch,
)
from brainconnect.features.setup.plugin_file import PluginFile
from brainconnect.features.setup.records import FileChange, RoundTrip, SetUp


class ClientSetup:
    """One client in one scope. Every file is read and checked before any is written."""

    def __init__(self, client: str, scope: ConfigScope, home: str | None = None) -> None:
        self._client = client
        self._description = load_client(client)
        self._scope = scope
        # What `--home` gave, if anything.
        self._named_home = home
        self._project = workspace.repository_root(Path()) or Path.cwd()
        layout = find_layout(client, scope, self._project)
        self._layout = layout
        if scope == "project" and self._project == Path.home().resolve():
            raise InvalidRequest("Your home folder is no project; go to one, or use --scope user.")
        self._home = config.load(home, None).home
        self._servers_file = self._open(layout.servers)
        self._hooks_file = self._open(layout.hooks) if layout.hooks else None
        if layout.hooks == layout.servers:
            self._hooks_file = self._servers_file
        # Claude Code's settings in the scopes around this one. They are only read.
        self._wider_settings = [self._open(path) for path in layout.settings[:-1]]
        self._notes: list[str] = []

    def choose_server(self, url: str | None) -> RemoteSettings | None:
        """Return the server to use, if any. Its address and token default to those of last time."""
        earlier = self._read_earlier_variables()
        earlier_url = earlier.get("BRAINCONNECT_URL")
        remote = config.load_remote(None, url, None, False)
        if not remote:
            allow_http = "BRAINCONNECT_ALLOW_HTTP" in earlier
            remote = config.load_remote(None, earlier_url, None, allow_http)
        if not remote:
            self._refuse_another_ledger(earlier)
            return None
        address = remote.url.rstrip("/").removesuffix("/mcp")
        if not config.is_server_url(address) or "/mcp/" in address:
            raise InvalidRequest(
                "The URL must be just the server's address, such as https://brain.example.com; "
                "the token goes in BRAINCONNECT_TOKEN."
            )
        if not remote.token and earlier_url == address and self._secret_file.exists():
            remote = replace(remote, token=self._secret_file.read_text("utf-8").strip())
        return replace(remote, url=address)

    def add(self, remote: RemoteSettings | None, *, dry_run: bool = False) -> SetUp:
        """Put our server, hooks and statusline in the client's files."""
        if self._scope == "project":
            launch = make_portable_launch(self._named_home, remote)
        else:
            launch = make_pinned_launch(self._named_home, remote, self._secret_file)
        uses_plugin = self._has_plugin()
        if uses_plugin:
            # The plugin brings its own, and both would run.
            self._remove_server_and_hooks()
        else:
            self._put_server_and_hooks(launch)
        self._put_statusline(launch)
        self._note_pitfalls(launch, uses_plugin)
        self._check_files()
        if dry_run:
            return self._save_files(dry_run=True)
        if remote:
            self._check_token(remote)
        if launch.secret_file and launch.secrets:
            [secret] = launch.secrets.values()
            write_client_file(self._make_private_folder() / launch.secret_file.name, secret, 0o600)
        report = self._save_files()
        if not launch.secrets:
            self._secret_file.unlink(missing_ok=True)
        return replace(report, next_step=self._layout.next_step)

    def try_server(self, remote: RemoteSettings | None) -> RoundTrip:
        """Start the server from the entry now on disk, or as the plugin does, and call a tool."""
        # Slow to load: the MCP SDK.
        from brainconnect.features.setup.round_trip import run_round_trip

        launch = make_portable_launch(self._named_home, remote)
        entry = self._read_server(self._open(self._layout.servers))
        if entry is None:
            plugins_launch = replace(launch, program=(PROGRAM_NAME,))
            entry = entries.make_server_entry(self._description.server, plugins_launch)
        try:
            return run_round_trip(entry, self._project, launch.secrets)
        except BackendError as failure:
            raise BackendError(
                f"{self._client} is configured, but the server does not work yet. {failure}"
            ) from None

    def remove(self, *, dry_run: bool = False) -> SetUp:
        """Take out of the client's files all that `add` put in, and delete the stored secret."""
        self._remove_server_and_hooks()
        if self._hooks_file and entries.is_our_command(self._hooks_file.get("statusLine")):
            self._hooks_file.remove("statusLine")
        if self._servers_file.get(*self._layout.servers_keys, PROGRAM_NAME):
            self._notes.append(
                f"The server named {PROGRAM_NAME} is not one that setup writes, so it stays."
            )
        if self._has_plugin():
            self._notes.append(
                f"The plugin stays; `claude plugin uninstall {PROGRAM_NAME}` removes it."
            )
        self._check_files()
        report = self._save_files(dry_run=dry_run)
        if not dry_run:
            self._secret_file.unlink(missing_ok=True)
        return replace(report, removed=True)

    @property
    def _files(self) -> list[ClientFile]:
        """The files that may be changed."""
        return [file for file in dict.fromkeys((self._servers_file, self._hooks_file)) if file]

    @property
    def _settings_files(self) -> list[ClientFile]:
        """The files that may hold settings for this scope, widest first."""
        return [file for file in (*self._wider_settings, self._hooks_file) if file]

    @property
    def _secret_file(self) -> Path:
        """Where the token or the database's URL is kept. Each server entry has its own."""
        entry_location = repr((self._layout.servers, self._layout.servers_keys)).encode()
        name = f"{self._client}-{hashlib.sha256(entry_location).hexdigest()[:8]}.secret"
        return self._home / "clients" / name

    def _open(self, path: Path) -> ClientFile:
        return open_file(path, self._layout)

    def _read_server(self, file: ClientFile) -> Table | None:
        return entries.read_server(file, self._layout, self._description.server)

    def _get_setting(self, *keys: str) -> Any:
        """Return one of Claude Code's settings, from the narrowest file that has it."""
        for file in reversed(self._settings_files):
            value = file.get(*keys)
            if value is not None:
                return value
        return None

    def _has_plugin(self) -> bool:
        """Return whether our Claude Code plugin is enabled, from any marketplace."""
        names = {name for file in self._settings_files for name in entries.list_plugins(file)}
        return any(self._get_setting("enabledPlugins", name) for name in names)

    def _read_earlier_variables(self) -> dict[str, str]:
        """Return the variables by which an earlier setup named its ledger."""
        if entry := self._read_server(self._servers_file):
            in_secret_file = {DATABASE: ""} if "--db-file" in entry["args"] else {}
            return in_secret_file | dict(entry.get("env") or {})
        # With the plugin there is no entry, and only our statusline tells.
        statusline: Any = self._hooks_file.get("statusLine") if self._hooks_file else None
        if not entries.is_our_command(statusline):
            return {}
        match = re.search(r" --url (\S+)", statusline["command"])
        return {"BRAINCONNECT_URL": re.sub("['\"]", "", match[1])} if match else {}

    def _refuse_another_ledger(self, earlier: dict[str, str]) -> None:
        """Refuse if this shell lacks a variable that named the ledger last time.

        Going on would quietly move the agent to an empty memory.
        """
        launch = make_portable_launch(self._named_home, None)
        for name in ("BRAINCONNECT_HOME", DATABASE):
            if name in earlier and name not in {*launch.environment, *launch.secrets}:
                raise InvalidRequest(
                    f"{self._client} was set up with {name}, which is not set now; set it, or to "
                    "move to the default ledger, run this with --remove first."
                )

    def _put_server_and_hooks(self, launch: Launch) -> None:
        entries.put_server(self._servers_file, self._layout, self._description.server, launch)
        if isinstance(self._hooks_file, PluginFile):
            self._hooks_file.put(launch.hook_words("hook", "--client", self._client))
        elif self._hooks_file:
            entries.put_hooks(self._hooks_file, self._layout, self._description, launch)

    def _remove_server_and_hooks(self) -> None:
        """Take out ours. Another server or plugin that has our name stays."""
        if self._read_server(self._servers_file):
            self._servers_file.remove(*self._layout.servers_keys, PROGRAM_NAME)
        if isinstance(self._hooks_file, PluginFile) and self._hooks_file.command:
            self._hooks_file.data.clear()
        elif self._hooks_file:
            entries.remove_hooks(self._hooks_file, self._description.hooks)

    def _put_statusline(self, launch: Launch) -> None:
        """Set Claude Code's statusline, unless the person has one of their own."""
        if not (self._hooks_file and self._layout.settings):
            return
        statusline = self._get_setting("statusLine")
        if statusline is None or entries.is_our_command(statusline):
            ours = {"type": "command", "command": join_command(launch.hook_words("statusline"))}
            self._hooks_file.ensure_table("statusLine").update(ours)
        else:
            self._notes.append(f"Your statusline stays; `{PROGRAM_NAME} statusline` prints ours.")

    def _note_pitfalls(self, launch: Launch, uses_plugin: bool) -> None:
        """Add a note for each thing that may keep this setup from working as expected."""
        notes = self._notes
        if uses_plugin:
            notes.append(
                "The plugin is enabled and brings the server and the hooks, so only the statusline "
                "is set here. That and this check use the ledger that setup was given (see --url); "
                "the plugin uses the `url` and `token` that you set with /plugin configure."
            )
        elif any(entries.find_our_hooks(file) for file in self._wider_settings):
            notes.append(
                "The hooks are in a wider scope too, and both sets will run; take one out with "
                "--remove."
            )
        if self._get_setting("disableAllHooks"):
            notes.append("`disableAllHooks` is set, so no hook will run.")
        if self._scope == "project":
            if launch.secrets:
                notes.append(
                    f"A project's files hold no secret, so export {' and '.join(launch.secrets)} "
                    "where the client starts."
                )
            values = [launch.program[0], *launch.environment.values()]
            if any(Path(value).is_absolute() for value in values):
                notes.append(
                    "These files name paths of this machine; check them before you commit."
                )
        elif self._hooks_file:
            names = [*launch.environment, *launch.secrets]
            if ledger_names := [name for name in names if name in LEDGER_VARIABLES]:
                notes.append(
                    "The agent's own shell commands use this ledger only if you export "
                    f"{' and '.join(ledger_names)} where the client starts."
                )

    def _check_token(self, remote: RemoteSettings) -> None:
        """Refuse a token that cannot recall, and add a note for one that can promote."""
        with Session(
            self._home, url=remote.url, token=remote.token, allow_http=remote.allow_http
        ) as session:
            role = whoami(session).role
        advice = f"`{PROGRAM_NAME} token create NAME --role agent` makes one for an agent"
        if "read" not in ROLES[role]:
            raise InvalidRequest(f"A {role}'s token cannot recall; {advice}.")
        if "review" in ROLES[role]:
            self._notes.append(f"This token can promote, and an agent could read it; {advice}.")

    def _check_files(self) -> None:
        """Refuse now if any changed file cannot be edited or written, so that none is half done."""
        for file in self._files:
            if file.is_changed:
                file.make_text()
                file.require_writable()

    def _save_files(self, *, dry_run: bool = False) -> SetUp:
        """Save the changed files, unless it is a dry run, and return the report."""
        return SetUp(
            client=self._client,
            scope=self._scope,
            dry_run=dry_run,
            removed=False,
            files=tuple(self._save_file(file, dry_run) for file in self._files),
            round_trip=None,
            notes=tuple(self._notes),
            next_step=None,
        )

    def _save_file(self, file: ClientFile, dry_run: bool) -> FileChange:
        change = FileChange(
            path=str(file.path), action="unchanged", entries=self._list_ours(file), backup=None
        )
        if not file.is_changed:
            return change
        if file.is_emptied():
            change = replace(change, action="deleted")
        else:
            change = replace(change, action="updated" if file.exists else "created")
        if dry_run:
            return change
        backup_folder = file.path.parent
        # A backup in a working tree could be committed.
        if file.exists and self._scope != "user" and file.path.is_relative_to(self._project):
            backup_folder = self._make_private_folder()
        backup = file.save(backup_folder, 0o644 if self._scope == "project" else 0o600)
        return replace(change, backup=str(backup) if backup else None)

    def _list_ours(self, file: ClientFile) -> Table:
        """Return the commands of ours that a file has, for the report."""
        ours: Table = {}
        if file is self._servers_file and (server := self._read_server(file)):
            ours["server"] = [server["command"], *server["args"]]
        if isinstance(file, PluginFile) and file.command:
            ours["plugin"] = file.command
        if hooks := entries.find_our_hooks(file):
            ours["hooks"] = hooks
        statusline = file.get("statusLine")
        if entries.is_our_command(statusline):
            ours["statusline"] = statusline["command"]
        return ours

    def _make_private_folder(self) -> Path:
        """Make and return the folder in the home for secrets, and for backups of project files."""
        for folder in (self._home, self._secret_file.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._secret_file.parent
