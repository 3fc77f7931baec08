"""The home's own git repository, which holds the files made from the ledger and nothing else."""

import os
import re
from pathlib import Path

from brainconnect.core.config.settings import Settings
from brainconnect.core.model.errors import BackendError, StateConflict
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.system.files import path_to_text
from brainconnect.core.system.git import GitResult, isolated_environment, run_git
from brainconnect.features.wiki.records import Committed, FileProblem
from brainconnect.features.wiki.vault import (
    WIKI_FOLDER,
    describe_first_secret,
    detect_owner,
    lock_wiki,
    read_note,
)

# A list of what goes in, so that whatever else the home comes to hold stays out.
_COMMITTED_FOLDERS = (WIKI_FOLDER, "raw", "skills", ".claude/skills")
# What stays out even there: settings, databases, backups, locks, and Obsidian's trash, workspace
# and plugins.
_PRIVATE_PATH = re.compile(
    r"(?i)(?:^|/)(?:config\.toml|\.trash/.*|\.obsidian/(?:plugins/.*|workspace[^/]*))$"
    r"|\.(?:(?:db|sqlite3?)(?:-wal|-shm|-journal)?|bak|lock|partial)$"
)
_SQLITE_HEADER = b"SQLite format 3\0"
_GIT_EXCLUDE = "\n".join(
    [
        "# Written by `brainconnect commit`, so that `git add` by hand takes no database either.",
        "/*",
        *(f"!/{folder.partition('/')[0]}" for folder in _COMMITTED_FOLDERS),
        "",
    ]
)


def commit_home(settings: Settings, message: str, user: str) -> Committed:
    """Commit the changed files that may go in, making the repository if there is none.

    It refuses during a merge, or if any other file is staged.
    """
    home = settings.home
    with lock_wiki(home):
        _prepare_repository(home)
        accepted = []
        left_out = []
        for path in _list_candidates(settings):
            if reason := _explain_left_out(home, path):
                left_out.append(FileProblem(path=_display_path(path), reason=reason))
            else:
                accepted.append(path)
        _stage_only(home, accepted)
        file_count = len(_list_staged(home))
        head = None
        if file_count:
            options = ("--quiet", "--cleanup=whitespace", "--file=-")
            _git(
                home,
                *_make_identity_options(home, user),
                "commit",
                *options,
                stdin=message.encode(),
            )
            head = _git(home, "rev-parse", "HEAD").decode().strip()
    return Committed(commit=head, files=file_count, repository=str(home), left_out=tuple(left_out))


def find_git_histories(home: Path) -> list[Path]:
    """Return the repositories with a commit of our files: the home's, and any around the vault."""
    repositories = []
    for folder, paths in ((home, _COMMITTED_FOLDERS), (home / WIKI_FOLDER, (".",))):
        try:
            if _git(folder, "rev-list", "-1", "--all", "--", *paths).strip():
                repositories.append(_find_repository_root(folder))
        except BackendError:
            # A repository that git cannot read may hold anything.
            if (folder / ".git").exists():
                repositories.append(folder)
    return list(dict.fromkeys(repositories))


def _find_repository_root(folder: Path) -> Path:
    return Path(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel")).rstrip("\n"))


def _prepare_repository(home: Path) -> None:
    """Give the home a repository, even inside another one, and check that it can take a commit."""
    if not (home / ".git").exists():
        _git(home, "-c", "init.defaultBranch=main", "init", "--quiet")
        (home / ".git" / "info").mkdir(exist_ok=True)
        (home / ".git" / "info" / "exclude").write_text(_GIT_EXCLUDE, encoding="utf-8")
    if not home.samefile(_find_repository_root(home)):
        raise BackendError(f"{home / '.git'} is not a whole repository; repair it or move it away.")
    if _try_git(home, "rev-parse", "--quiet", "--verify", "MERGE_HEAD").returncode == 0:
        raise StateConflict(f"A merge is under way in {home}; finish it with git first.")


def _list_candidates(settings: Settings) -> list[str]:
    """Return the changed and staged paths that are not private.

    A committed folder that is a symbolic link stands for all that is in it.
    """
    home = settings.home
    options = ("-z", "--others", "--modified", "--exclude-standard")
    changed = _split_paths(_git(home, "ls-files", *options, "--", *_COMMITTED_FOLDERS))
    links = [folder for folder in _COMMITTED_FOLDERS if (home / folder).is_symlink()]
    behind_links = tuple(f"{link}/" for link in links)
    return [
        path
        for path in sorted({*changed, *_list_staged(home), *links})
        if not (_is_private(settings, path) or path.startswith(behind_links))
    ]


def _stage_only(home: Path, paths: list[str]) -> None:
    """Stage these paths, or refuse if anything else, other than a deletion, is staged already."""
    if others := sorted(_list_staged(home, "--diff-filter=d").difference(paths)):
        raise StateConflict(
            f"{_display_path(others[0])} is staged in {home}, and is not for this command to "
            "commit; commit it yourself, or run `git reset` there."
        )
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    _git(home, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names)


def _is_private(settings: Settings, path: str) -> bool:
    """Return whether a path stays out with no report, wherever the settings put our own files."""
    is_listed = any(f"{path}/".startswith(f"{folder}/") for folder in _COMMITTED_FOLDERS)
    if _PRIVATE_PATH.search(path) or not is_listed:
        return True
    file = settings.home / path
    database = settings.database
    # The database's log and its backups are named after it.
    is_database = (
        isinstance(database, Path)
        and file.name.startswith(database.name)
        and file.parent.resolve() == database.parent.resolve()
    )
    drop_folder = settings.intake.folders[0].path
    is_dropped = file.is_relative_to(drop_folder) and not settings.home.is_relative_to(drop_folder)
    return is_database or is_dropped


def _explain_left_out(home: Path, path: str) -> str | None:
    """Return why a file must not be committed, or None if it may be."""
    file = home / path
    if file.is_symlink():
        advice = "It is a link, which git does not follow; keep a repository where it leads."
        return advice if path in _COMMITTED_FOLDERS else None
    if path.endswith("/"):
        return "It is a git repository of its own; commit there."
    try:
        content = read_note(file)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        # The file has been deleted, and that is what will be committed.
        return None
    except OSError as error:
        return f"It cannot be read ({error.strerror}); check its permissions."
    if content.startswith(_SQLITE_HEADER):
        return "It is a database; move it out of this folder."
    if detect_owner(path.removeprefix(f"{WIKI_FOLDER}/"), content) == "ours":
        return None
    return describe_first_secret(content)


def _make_identity_options(home: Path, user: str) -> list[str]:
    """Return options that give git a name and an address, for those that it does not have."""
    options = []
    for key, default in (("user.name", user), ("user.email", "brainconnect@localhost")):
        if not _try_git(home, "config", key).stdout.strip():
            options += ["-c", f"{key}={default}"]
    return options


def _list_staged(home: Path, *options: str) -> set[str]:
    return _split_paths(
        _git(home, "diff", "--cached", "--name-only", "--no-renames", "-z", *options)
    )


def _split_paths(output: bytes) -> set[str]:
    return set(os.fsdecode(output).split("\0")) - {""}


def _display_path(path: str) -> str:
    return mask_secrets(path_to_text(Path(path)))


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run git and return its output, or raise `BackendError` if it fails."""
    try:
        result = _try_git(folder, *arguments, stdin=stdin)
    except OSError as error:
        raise BackendError(f"Git cannot be run ({error.strerror}); install it.") from None
    if result.returncode:
        output = (result.stderr or result.stdout).decode(errors="replace")
        reason = " ".join(output.split())[:400] or "-"
        raise BackendError(f"Git failed in {folder}; see `git status` there. It said: {reason}")
    return result.stdout


def _try_git(folder: Path, *arguments: str, stdin: bytes = b"") -> GitResult:
    return run_git(
        folder,
        *arguments,
        environment=isolated_environment(),
        # Left in the background, git's own clean-up would outlive a scheduled job.
        settings=["gc.autoDetach=false"],
        stdin=stdin,
    )
