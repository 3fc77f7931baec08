"""Asks git what a working tree has changed since it left a branch.

The checkout may be a stranger's, so no hook, filter or other program that it configures is run.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.git import GitResult, GitTimeout, offline_environment, run_git
from brainconnect.features.code.rules.records import Changes, Renamed

_GIT_SECONDS = 120
_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",
    # Otherwise a file that was only touched counts as modified.
    "diff.autoRefreshIndex": "true",
}
# GitHub's and GitLab's names for the branch that a pull request is to be merged into.
_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
_USUAL_BASES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
# A shallow clone follows one branch, so --unshallow alone would not bring the base.
_UNSHALLOW_ADVICE = (
    'run `git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"`, '
    "or in CI check out with fetch-depth: 0"
)


class WorkingTree:
    """A git checkout, which is only read."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._environment = offline_environment() | {"LC_ALL": "C", "GIT_LITERAL_PATHSPECS": "1"}
        self._override_settings(_SETTINGS)
        # Comparing a working file runs its filter. Only the user's own, as for LFS, may run.
        self._override_settings(dict.fromkeys(self._list_repository_filters(), ""))

    def find_changes(self, base: str | None, under: Path) -> tuple[Changes, list[str]]:
        """Return the changes under a path since the merge base with `base`, and any warnings."""
        base, warnings = self._choose_base(base)
        has_no_commits = base == "HEAD" and not self._resolve_commit(base)
        merge_base = None if has_no_commits else self._find_merge_base(base)
        changes = _parse_diff(self._diff_names(merge_base, under), base, merge_base)
        if len(changes.paths) > limits.CHANGED_NAMES:
            raise InvalidRequest(
                f"Over {limits.CHANGED_NAMES:,} files have changed, which is the limit; "
                "give a nearer --base or a --path, or ignore what is generated."
            )
        return changes, warnings

    def read_committed(self, commit: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        """Yield each path with its content in a commit, unless it is missing or too large."""
        request = "".join(f"{commit}:{path}\n" for path in paths)
        listing = self._run("cat-file", "--batch-check=%(objecttype) %(objectsize)", stdin=request)
        sizes = {}
        for path, line in zip(paths, listing.stdout.splitlines(), strict=False):
            kind, _, digits = line.partition(b" ")
            if kind == b"blob" and int(digits) <= limits.CODE_FILE_BYTES:
                sizes[path] = int(digits)
        request = "".join(f"{commit}:{path}\n" for path in sizes)
        # With an empty header format, git prints each blob between two line ends.
        output = self._require_output("cat-file", "--batch=", stdin=request)
        offset = 0
        for path, size in sizes.items():
            yield path, output[offset + 1 : offset + 1 + size]
            offset += size + 2

    def _choose_base(self, base: str | None) -> tuple[str, list[str]]:
        """Return the ref to compare with, and a warning if there is no branch to take."""
        if base is not None:
            return self._check_given_base(base), []
        if usual_base := self._find_usual_base():
            return usual_base, []
        if self._is_shallow():
            raise InvalidRequest(f"This shallow clone has no base branch; {_UNSHALLOW_ADVICE}.")
        warning = (
            "There is no main or master branch, so only uncommitted work counts as changed; "
            "give --base."
        )
        return "HEAD", [warning]

    def _check_given_base(self, base: str) -> str:
        base = text.require_text(base, "base", limits.LABEL_BYTES)
        if base.startswith("-"):
            raise InvalidRequest("The base begins with -, as no ref does; name a branch or commit.")
        # A checkout in CI has the other branches only as the remote's.
        remote_base = f"origin/{base}"
        if not self._resolve_commit(base) and base != "HEAD" and self._resolve_commit(remote_base):
            return remote_base
        return base

    def _find_usual_base(self) -> str | None:
        for variable in _TARGET_VARIABLES:
            if target := os.environ.get(variable):
                return f"origin/{target}"
        for ref in _USUAL_BASES:
            if self._resolve_commit(ref):
                return self._read_line("rev-parse", "--abbrev-ref", ref) or ref
        return None

    def _find_merge_base(self, base: str) -> str:
        commit = self._resolve_commit(base)
        if commit and (merge_base := self._read_line("merge-base", commit, "HEAD")):
            return merge_base
        if self._is_shallow():
            raise InvalidRequest(
                f"This shallow clone lacks {base!r} or the history back to it; {_UNSHALLOW_ADVICE}."
            )
        if commit:
            raise InvalidRequest(f"HEAD shares no commit with {base!r}; give another --base.")
        raise InvalidRequest(
            f"Git knows no commit {base!r}; fetch it, or give --base a name from `git branch -a`."
        )

    def _diff_names(self, since: str | None, under: Path) -> list[str]:
        """Return the fields of `git diff --name-status`, with untracked files included.

        They are added to a copy of the index, so that a move is seen even before it is staged.
        """
        index = self.root / self._read_line("rev-parse", "--git-path", "index")
        empty_blob = self._read_line("hash-object", "--stdin")
        if not since:
            since = self._read_line("hash-object", "-t", "tree", "--stdin")  # The empty tree.
        pathspec = ("--", under.relative_to(self.root).as_posix())
        untracked = self._read_fields("ls-files", "-z", "-o", "--exclude-standard", *pathspec)
        # A path that ends in a slash is another repository.
        additions = "".join(
            f"100644 {empty_blob}\t{path}\0" for path in untracked if not path.endswith("/")
        )
        with TemporaryDirectory(prefix="brainconnect-") as scratch:
            copy = Path(scratch, "index")
            if index.exists():
                shutil.copy2(index, copy)
            self._require_output(
                "update-index", "--add", "-z", "--index-info", stdin=additions, index=copy
            )
            no_programs = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
            diff = ("diff", "-z", "--name-status", "--find-renames", *no_programs, since, *pathspec)
            return self._read_fields(*diff, index=copy)

    def _resolve_commit(self, ref: str) -> str:
        """Return a ref's commit, or "" if there is none."""
        return self._read_line("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")

    def _is_shallow(self) -> bool:
        return self._read_line("rev-parse", "--is-shallow-repository") == "true"

    def _list_repository_filters(self) -> list[str]:
        """Return the names of the `filter.*` settings that the repository itself makes."""
        fields = self._read_fields("config", "--list", "--show-scope", "--name-only", "-z")
        return [
            name
            for level, name in zip(fields[::2], fields[1::2], strict=True)
            if level in ("local", "worktree") and name.startswith("filter.")
        ]

    def _override_settings(self, settings: Mapping[str, str]) -> None:
        """Set options by the environment, because -c cannot take a name with an equals sign."""
        for name, value in settings.items():
            number = int(self._environment.get("GIT_CONFIG_COUNT") or 0)
            self._environment |= {
                f"GIT_CONFIG_KEY_{number}": name,
                f"GIT_CONFIG_VALUE_{number}": value,
                "GIT_CONFIG_COUNT": str(number + 1),
            }

    def _read_line(self, *arguments: str) -> str:
        """Return a command's one line of output, or "" if it fails."""
        result = self._run(*arguments)
        return "" if result.returncode else os.fsdecode(result.stdout).strip()

    def _read_fields(self, *arguments: str, index: Path | None = None) -> list[str]:
        """Return the fields that a command prints with -z."""
        return os.fsdecode(self._require_output(*arguments, index=index)).split("\0")[:-1]

    def _require_output(self, *arguments: str, stdin: str = "", index: Path | None = None) -> bytes:
        result = self._run(*arguments, stdin=stdin, index=index)
        if result.returncode:
            last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InvalidRequest(
                f"Git could not list the changes ({last_line[:200]}); fix what `git status` "
                "reports, or if this is a partial clone, make a full one."
            )
        return result.stdout

    def _run(self, *arguments: str, stdin: str = "", index: Path | None = None) -> GitResult:
        try:
            return run_git(
                self.root,
                *arguments,
                environment=self._environment,
                stdin=os.fsencode(stdin),
                index_file=index,
                timeout=_GIT_SECONDS,
            )
        except GitTimeout:
            raise InvalidRequest(
                f"Git did not answer in {_GIT_SECONDS} seconds; see what holds up `git status`."
            ) from None


def _parse_diff(fields: list[str], base: str, merge_base: str | None) -> Changes:
    """Read `--name-status` fields. Each status is followed by a path, or for a rename by two."""
    new, modified, deleted = set(), set(), set()
    renamed = []
    remaining = iter(fields)
    for status in remaining:
        path = next(remaining)
        if status.startswith("R"):
            renamed.append(Renamed(old=path, new=next(remaining)))
        elif status == "A":
            new.add(path)
        elif status == "D":
            deleted.add(path)
        else:
            modified.add(path)
    return Changes(
        base=base,
        merge_base=merge_base,
        new=tuple(sorted(new)),
        modified=tuple(sorted(modified)),
        deleted=tuple(sorted(deleted)),
        renamed=tuple(sorted(renamed, key=lambda move: move.new)),
    )
