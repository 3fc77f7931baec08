"""Plans a client's set-up or its removal, carries it out, and tries the result."""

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
from brainconnect.features.setup import clients, launch
from brainconnect.features.setup.client_file import ClientFile, Table, write_client_file
from brainconnect.features.setup.clients import Reach
from brainconnect.features.setup.entries import (
    is_our_command,
    is_our_server,
    our_hooks,
    put_hooks,
    put_server,
    remove_hooks,
    remove_server,
    server_entry,
)
from brainconnect.features.setup.launch import NAME, Launch
from brainconnect.features.setup.records import FileChange, RoundTrip, SetUp


class ClientSetup:
    """One client in one scope. Every file is read and checked before any is written."""

    def __init__(self, client: str, reach: Reach, home: str | None = None) -> None:
        self._client, self._reach, self._named_home = client, reach, home
        self._project = workspace.repository_root(Path()) or Path.cwd()
        self._layout = layout = clients.find_layout(client, reach, self._project)
        if reach == "project" and self._project == Path.home().resolve():
            raise InvalidRequest("Your home folder is no project; go to one, or use --scope user.")
        self._home = config.load(home, None).home
        self._servers = self._open(layout.servers)
        self._hooks = self._open(layout.hooks) if layout.hooks else None
        self._wider_settings = [self._open(path) for path in layout.settings[:-1]]
        self._notes: list[str] = []

    def remote(self, url: str | None) -> RemoteSettings | None:
        """The server to use, if any. Its address and token default to those of the last time."""
        earlier = self._earlier()
        was_url = earlier.get("BRAINCONNECT_URL")
        if not (remote := config.load_remote(None, url, None, False)):
            allow_http = "BRAINCONNECT_ALLOW_HTTP" in earlier
            if not (remote := config.load_remote(None, was_url, None, allow_http)):
                self._refuse_another_ledger(earlier)
                return None
        address = remote.url.rstrip("/").removesuffix("/mcp")
        if not config.is_server_url(address) or "/mcp/" in address:
            raise InvalidRequest(
                "The URL must be just the server's address, such as https://brain.example.com; "
                "the token goes in BRAINCONNECT_TOKEN."
            )
        if not remote.token and was_url == address and self._secret_file.exists():
            remote = replace(remote, token=self._secret_file.read_text("utf-8").strip())
        return replace(remote, url=address)

    def _earlier(self) -> dict[str, str]:
        """The variables by which our entry, or with the plugin our statusline, names its ledger."""
        entry = self._servers.get(*self._layout.servers_keys, NAME)
        if is_our_server(entry):
            in_file = {launch.DATABASE: ""} if "--db-file" in entry["args"] else {}
            return in_file | dict(entry.get("env") or {})
        line: Any = self._hooks and self._hooks.get("statusLine")
        named = re.search(r" --url (\S+)", line["command"] if is_our_command(line) else "")
        return {"BRAINCONNECT_URL": named[1].strip("'")} if named else {}

    def _refuse_another_ledger(self, earlier: dict[str, str]) -> None:
        """A shell that lacks a variable must not quietly move an agent to an empty memory."""
        now = launch.make_portable_launch(self._named_home, None)
        for name in ("BRAINCONNECT_HOME", launch.DATABASE):
            if name in earlier and name not in {*now.environment, *now.secrets}:
                raise InvalidRequest(
                    f"{self._client} was set up with {name}, which is not set now; set it, or to "
                    "move to the default ledger, run this with --remove first."
                )

    def add(self, remote: RemoteSettings | None, *, dry_run: bool = False) -> SetUp:
        if self._reach == "project":
            started = launch.make_portable_launch(self._named_home, remote)
        else:
            started = launch.make_pinned_launch(self._named_home, remote, self._secret_file)
        uses_plugin = self._has_plugin()
        if uses_plugin:
            self._take_out()
        else:
            self._put_in(started)
        self._put_statusline(started)
        self._note_pitfalls(started, uses_plugin)
        self._check_files()
        if dry_run:
            return self._carry_out(dry_run=True)
        if remote:
            self._check_token(remote)
        if started.secret_file and started.secrets:
            [secret] = started.secrets.values()
            write_client_file(self._own_folder() / started.secret_file.name, secret, 0o600)
        report = self._carry_out()
        if not started.secrets:
            self._secret_file.unlink(missing_ok=True)
        return replace(report, next_step=self._layout.next_step)

    def round_trip(self, remote: RemoteSettings | None) -> RoundTrip:
        """Start the server from the entry that is now on disk, or as the plugin does."""
        from brainconnect.features.setup.round_trip import round_trip

        started = launch.make_portable_launch(self._named_home, remote)
        if self._has_plugin():
            entry = server_entry(self._layout, replace(started, program=(NAME,)))
        else:
            entry = self._open(self._layout.servers).get(*self._layout.servers_keys, NAME)
        try:
            return round_trip(entry, self._project, started.secrets)
        except BackendError as failure:
            raise BackendError(
                f"{self._client} is configured, but the server does not work yet. {failure}"
            ) from None

    def remove(self, *, dry_run: bool = False) -> SetUp:
        self._take_out()
        if self._hooks and is_our_command(self._hooks.get("statusLine")):
            self._hooks.remove("statusLine")
        if self._servers.get(*self._layout.servers_keys, NAME):
            self._notes.append(
                f"The server named {NAME} is not one that setup writes, so it stays."
            )
        if self._has_plugin():
            self._notes.append(f"The plugin stays; `claude plugin uninstall {NAME}` removes it.")
        self._check_files()
        report = self._carry_out(dry_run=dry_run)
        if not dry_run:
            self._secret_file.unlink(missing_ok=True)
        return replace(report, removed=True)

    def _put_in(self, started: Launch) -> None:
        put_server(self._servers, self._layout, server_entry(self._layout, started))
        if self._hooks:
            put_hooks(self._hooks, self._layout, started, self._client)

    def _take_out(self) -> None:
        remove_server(self._servers, self._layout)
        if self._hooks:
            remove_hooks(self._hooks, self._layout)

    def _put_statusline(self, started: Launch) -> None:
        if not (self._hooks and self._layout.settings):
            return
        line = self._setting("statusLine")
        if line is None or is_our_command(line):
            ours = {"type": "command", "command": started.shell_command("statusline")}
            self._hooks.table("statusLine").update(ours)
        else:
            self._notes.append(f"Your statusline stays; `{NAME} statusline` prints ours.")

    def _setting(self, *keys: str) -> Any:
        """One of Claude Code's settings, from the narrowest file that has it."""
        narrowest_first = [*filter(None, [self._hooks]), *reversed(self._wider_settings)]
        return next((v for one in narrowest_first if (v := one.get(*keys)) is not None), None)

    def _has_plugin(self) -> bool:
        listed = [one.get("enabledPlugins") for one in [*self._wider_settings, self._hooks] if one]
        names = {name for plugins in listed if isinstance(plugins, dict) for name in plugins}
        ours = (name for name in names if name.startswith(f"{NAME}@"))
        return any(self._setting("enabledPlugins", name) for name in ours)

    def _note_pitfalls(self, started: Launch, uses_plugin: bool) -> None:
        is_shared, named = self._reach == "project", [*started.environment, *started.secrets]
        ledger = " and ".join(name for name in named if name in launch.LEDGER_VARIABLES)
        paths = [started.program[0], *started.environment.values()]
        pitfalls = {
            "The plugin is enabled and brings the server and the hooks, so only the statusline is "
            "set here. That and this check use the ledger that setup was given (see --url); the "
            "plugin uses the `url` and `token` that you set with /plugin configure.": uses_plugin,
            "The hooks are in a wider scope too, and both sets will run; take one out with "
            "--remove.": not uses_plugin and any(map(our_hooks, self._wider_settings)),
            "`disableAllHooks` is set, so no hook will run.": self._setting("disableAllHooks"),
            f"A project's files hold no secret, so export {' and '.join(started.secrets)} where "
            "the client starts.": is_shared and started.secrets,
            "These files name paths of this machine; check them before you commit.": is_shared
            and any(Path(one).is_absolute() for one in paths),
            "The agent's own shell commands use this ledger only if you export "
            f"{ledger} where the client starts.": ledger and self._hooks and not is_shared,
        }
        self._notes += [note for note, applies in pitfalls.items() if applies]

    def _check_token(self, remote: RemoteSettings) -> None:
        with Session(
            self._home, url=remote.url, token=remote.token, allow_http=remote.allow_http
        ) as session:
            role = whoami(session).role
        advice = f"`{NAME} token create NAME --role agent` makes one for an agent"
        if "read" not in ROLES[role]:
            raise InvalidRequest(f"A {role}'s token cannot recall; {advice}.")
        if "review" in ROLES[role]:
            self._notes.append(f"This token can promote, and an agent could read it; {advice}.")

    def _check_files(self) -> None:
        for file in self._files:
            if file.is_changed:
                file.new_text()
                file.require_writable()

    def _carry_out(self, *, dry_run: bool = False) -> SetUp:
        """Saves the files, unless it is a dry run."""
        return SetUp(
            client=self._client,
            scope=self._reach,
            dry_run=dry_run,
            removed=False,
            files=tuple(self._saved(file, dry_run) for file in self._files),
            round_trip=None,
            notes=tuple(self._notes),
            next_step=None,
        )

    def _saved(self, file: ClientFile, dry_run: bool) -> FileChange:
        change = FileChange(
            path=str(file.path), action="unchanged", entries=self._ours_in(file), backup=None
        )
        if not file.is_changed:
            return change
        change = replace(change, action="updated" if file.exists else "created")
        if file.is_emptied():
            change = replace(change, action="deleted")
        if dry_run:
            return change
        # A backup in a working tree could be committed.
        is_in_project = self._reach != "user" and file.path.is_relative_to(self._project)
        backups = self._own_folder() if is_in_project and file.exists else file.path.parent
        backup = file.save(backups, 0o644 if self._reach == "project" else 0o600)
        return replace(change, backup=str(backup) if backup else None)

    def _ours_in(self, file: ClientFile) -> Table:
        server: Any = file.get(*self._layout.servers_keys, NAME) if file is self._servers else None
        line = file.get("statusLine")
        entries = {
            "server": is_our_server(server) and [server["command"], *server["args"]],
            "hooks": our_hooks(file),
            "statusline": is_our_command(line) and line["command"],
        }
        return {name: value for name, value in entries.items() if value}

    def _open(self, path: Path) -> ClientFile:
        return ClientFile(path, has_comments=self._layout.has_comments)

    def _own_folder(self) -> Path:
        for folder in (self._home, self._secret_file.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self._secret_file.parent

    @property
    def _files(self) -> list[ClientFile]:
        return [file for file in (self._servers, self._hooks) if file]

    @property
    def _secret_file(self) -> Path:
        entry = repr((self._layout.servers, self._layout.servers_keys)).encode()
        name = f"{self._client}-{hashlib.sha256(entry).hexdigest()[:8]}.secret"
        return self._home / "clients" / name
