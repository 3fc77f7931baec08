"""The home's own git repository, which holds the files made from the ledger and nothing else."""

import os
import re
from pathlib import Path

from brainconnect.core.config.settings import Settings
from brainconnect.core.model.errors import BackendError, StateConflict
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.core.system.git import GitResult, isolated_environment, run_git
from brainconnect.features.wiki import vault
from brainconnect.features.wiki.records import Committed, FileProblem
from brainconnect.features.wiki.vault import first_secret

# A list of what goes in, so that whatever else the home comes to hold stays out.
FOLDERS = (vault.FOLDER, "raw", "skills", ".claude/skills")
_PRIVATE = re.compile(
    r"(?i)(?:^|/)(?:config\.toml|\.trash/.*|\.obsidian/(?:plugins/.*|workspace[^/]*))$"
    r"|\.(?:(?:db|sqlite3?)(?:-wal|-shm|-journal)?|bak|lock|partial)$"
)
_SQLITE = b"SQLite format 3\0"
_EXCLUDED = "\n".join(
    [
        "# Written by `brainconnect commit`, so that `git add` by hand takes no database either.",
        "/*",
        *(f"!/{folder.partition('/')[0]}" for folder in FOLDERS),
        "",
    ]
)


def commit(settings: Settings, message: str, user: str) -> Committed:
    home = settings.home
    with vault.locked(home):
        _prepare(home)
        listed = ("ls-files", "-z", "--others", "--modified", "--exclude-standard", "--", *FOLDERS)
        changed, staged = _paths(_git(home, *listed)), _staged(home)
        links = [folder for folder in FOLDERS if (home / folder).is_symlink()]
        beyond = tuple(f"{link}/" for link in links)
        offered = [
            path
            for path in sorted({*changed, *staged, *links})
            if not (_is_private(settings, path) or path.startswith(beyond))
        ]
        refused = {path: why for path in offered if (why := _objection(home, path))}
        taken = [path for path in offered if path not in refused]
        if unwanted := sorted(_staged(home, "--diff-filter=d").difference(taken)):
            raise StateConflict(
                f"{_shown(unwanted[0])} is staged in {home}, and is not for this command to "
                "commit; commit it yourself, or run `git reset` there."
            )
        names = b"".join(os.fsencode(path) + b"\0" for path in taken)
        _git(home, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=names)
        files, head = len(_staged(home)), None
        if files:
            options = ("--quiet", "--cleanup=whitespace", "--file=-")
            _git(home, *_identity(home, user), "commit", *options, given=message.encode())
            head = _git(home, "rev-parse", "HEAD").decode().strip()
    left_out = tuple(FileProblem(path=_shown(path), reason=why) for path, why in refused.items())
    return Committed(commit=head, files=files, repository=str(home), left_out=left_out)


def histories(home: Path) -> list[Path]:
    """The repositories with a commit of these files: the home's, and any that the vault is in."""
    found = []
    for folder, paths in ((home, FOLDERS), (home / vault.FOLDER, (".",))):
        try:
            if _git(folder, "rev-list", "-1", "--all", "--", *paths).strip():
                found.append(_top(folder))
        except BackendError:
            # A repository that git cannot read may hold anything.
            if (folder / ".git").exists():
                found.append(folder)
    return list(dict.fromkeys(found))


def _top(folder: Path) -> Path:
    return Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).rstrip("\n"))


def _prepare(home: Path) -> None:
    """A home inside another repository still gets its own."""
    if not (home / ".git").exists():
        _git(home, "-c", "init.defaultBranch=main", "init", "--quiet")
        (home / ".git" / "info").mkdir(exist_ok=True)
        (home / ".git" / "info" / "exclude").write_text(_EXCLUDED, encoding="utf-8")
    if not home.samefile(_top(home)):
        raise BackendError(f"{home / '.git'} is not a whole repository; repair it or move it away.")
    if _run(home, "rev-parse", "--quiet", "--verify", "MERGE_HEAD").returncode == 0:
        raise StateConflict(f"A merge is under way in {home}; finish it with git first.")


def _is_private(settings: Settings, path: str) -> bool:
    if _PRIVATE.search(path) or not any(f"{path}/".startswith(f"{one}/") for one in FOLDERS):
        return True
    file, database = settings.home / path, settings.database
    # The database's log and its backups are named after it.
    is_database = (
        isinstance(database, Path)
        and file.name.startswith(database.name)
        and file.parent.resolve() == database.parent.resolve()
    )
    drop = settings.intake.folders[0].path
    is_dropped = file.is_relative_to(drop) and not settings.home.is_relative_to(drop)
    return is_database or is_dropped


def _objection(home: Path, path: str) -> str | None:
    file = home / path
    if file.is_symlink():
        advice = "It is a link, which git does not follow; keep a repository where it leads."
        return advice if path in FOLDERS else None
    if path.endswith("/"):
        return "It is a git repository of its own; commit there."
    try:
        content = vault.read(file)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        return f"It cannot be read ({error.strerror}); check its permissions."
    if content.startswith(_SQLITE):
        return "It is a database; move it out of this folder."
    if vault.owner(path.removeprefix(f"{vault.FOLDER}/"), content) == "ours":
        return None
    return first_secret(content)


def _identity(home: Path, user: str) -> list[str]:
    """The person's own name and address where git has them, else the system's user."""
    defaults = {"user.name": user, "user.email": "brainconnect@localhost"}
    missing = [key for key in defaults if not _run(home, "config", key).stdout.strip()]
    return [word for key in missing for word in ("-c", f"{key}={defaults[key]}")]


def _staged(home: Path, *options: str) -> set[str]:
    return _paths(_git(home, "diff", "--cached", "--name-only", "--no-renames", "-z", *options))


def _paths(listed: bytes) -> set[str]:
    return set(os.fsdecode(listed).split("\0")) - {""}


def _shown(path: str) -> str:
    return mask_secrets(path_to_text(Path(path)))


def _git(home: Path, *arguments: str, given: bytes = b"") -> bytes:
    try:
        result = _run(home, *arguments, given=given)
    except OSError as error:
        raise BackendError(f"Git cannot be run ({error.strerror}); install it.") from None
    if result.returncode:
        said = " ".join((result.stderr or result.stdout).decode(errors="replace").split())[:400]
        raise BackendError(f"Git failed in {home}; see `git status` there. It said: {said or '-'}")
    return result.stdout


def _run(folder: Path, *arguments: str, given: bytes = b"") -> GitResult:
    return run_git(
        folder,
        *arguments,
        environment=isolated_environment(),
        # Left in the background, git's own clean-up would outlive a scheduled job.
        settings=["gc.autoDetach=false"],
        stdin=given,
    )
