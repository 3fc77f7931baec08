"""What a working tree has changed since it left a branch. Nothing that it configures is run."""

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
_DEEPEN = (
    'run `git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"`, '
    "or in CI check out with fetch-depth: 0"
)


class WorkingTree:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._environment = offline_environment() | {"LC_ALL": "C", "GIT_LITERAL_PATHSPECS": "1"}
        self._configure(_SETTINGS)
        listed = _fields(self._required("config", "--list", "--show-scope", "--name-only", "-z"))
        # Comparing a working file runs its filter. Those that the user set up, as for LFS, may run.
        self._configure(
            {
                name: ""
                for level, name in zip(listed[::2], listed[1::2], strict=True)
                if level in ("local", "worktree") and name.startswith("filter.")
            }
        )

    def changes(self, base: str | None, under: Path) -> tuple[Changes, list[str]]:
        """With warnings."""
        warnings = []
        if base is not None:
            base = text.require_text(base, "base", limits.LABEL_BYTES)
            if base.startswith("-"):
                raise InvalidRequest(
                    "The base begins with -, as no ref does; name a branch or commit."
                )
            # A checkout in CI has the other branches only as the remote's.
            if not self._commit(base) and base != "HEAD" and self._commit(f"origin/{base}"):
                base = f"origin/{base}"
        elif (base := self._usual_base()) is None:
            if self._is_shallow():
                raise InvalidRequest(f"This shallow clone has no base branch; {_DEEPEN}.")
            base = "HEAD"
            warnings.append(
                "There is no main or master branch, so only uncommitted work counts as changed; "
                "give --base."
            )
        since = None if base == "HEAD" and not self._commit(base) else self._merge_base(base)
        found: dict[str, list[str]] = {"A": [], "M": [], "D": []}
        renamed, fields = [], iter(self._differences(since, under))
        for status in fields:
            if status.startswith("R"):
                renamed.append(Renamed(old=next(fields), new=next(fields)))
            else:
                found.get(status, found["M"]).append(next(fields))
        new, modified, deleted = (tuple(sorted(set(paths))) for paths in found.values())
        changes = Changes(
            base=base,
            merge_base=since,
            new=new,
            modified=modified,
            deleted=deleted,
            renamed=tuple(sorted(renamed, key=lambda one: one.new)),
        )
        if len(changes.paths) > limits.CHANGED_NAMES:
            raise InvalidRequest(
                f"Over {limits.CHANGED_NAMES:,} files have changed, which is the limit; "
                "give a nearer --base or a --path, or ignore what is generated."
            )
        return changes, warnings

    def contents(self, commit: str, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        """Those of the files that are at hand and small enough to parse."""
        asked = "".join(f"{commit}:{path}\n" for path in paths)
        described = self._git("cat-file", "--batch-check=%(objecttype) %(objectsize)", given=asked)
        sizes = {
            path: int(line[5:])
            for path, line in zip(paths, described.stdout.splitlines(), strict=False)
            if line.startswith(b"blob ") and int(line[5:]) <= limits.CODE_FILE_BYTES
        }
        asked = "".join(f"{commit}:{path}\n" for path in sizes)
        blobs, end = self._required("cat-file", "--batch=", given=asked), 0
        for path, size in sizes.items():
            # Each stands between two line ends.
            yield path, blobs[end + 1 : end + 1 + size]
            end += size + 2

    def _usual_base(self) -> str | None:
        if target := next(filter(None, map(os.environ.get, _TARGET_VARIABLES)), None):
            return f"origin/{target}"
        found = next(filter(self._commit, _USUAL_BASES), None)
        return found and (self._line("rev-parse", "--abbrev-ref", found) or found)

    def _merge_base(self, base: str) -> str:
        commit = self._commit(base)
        if commit and (found := self._line("merge-base", commit, "HEAD")):
            return found
        if self._is_shallow():
            raise InvalidRequest(
                f"This shallow clone lacks {base!r} or the history back to it; {_DEEPEN}."
            )
        if commit:
            raise InvalidRequest(f"HEAD shares no commit with {base!r}; give another --base.")
        raise InvalidRequest(
            f"Git knows no commit {base!r}; fetch it, or give --base a name from `git branch -a`."
        )

    def _differences(self, since: str | None, under: Path) -> list[str]:
        """A copy of the index takes the untracked files, so a move is seen before it is staged."""
        index = self.root / self._line("rev-parse", "--git-path", "index")
        empty_file = self._line("hash-object", "--stdin")
        since = since or self._line("hash-object", "-t", "tree", "--stdin")
        folder = ("--", under.relative_to(self.root).as_posix())
        untracked = _fields(self._required("ls-files", "-z", "-o", "--exclude-standard", *folder))
        # One that ends in a slash is another repository.
        added = "".join(f"100644 {empty_file}\t{one}\0" for one in untracked if one[-1] != "/")
        with TemporaryDirectory(prefix="brainconnect-") as scratch:
            copy = Path(scratch, "index")
            if index.exists():
                shutil.copy2(index, copy)
            self._required("update-index", "--add", "-z", "--index-info", given=added, index=copy)
            plainly = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
            listing = ("diff", "-z", "--name-status", "--find-renames", *plainly, since, *folder)
            return _fields(self._required(*listing, index=copy))

    def _commit(self, ref: str) -> str:
        return self._line("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")

    def _is_shallow(self) -> bool:
        return self._line("rev-parse", "--is-shallow-repository") == "true"

    def _configure(self, settings: Mapping[str, str]) -> None:
        """Not with -c, which cannot spell a name that holds an equals sign."""
        for name, value in settings.items():
            number = int(self._environment.get("GIT_CONFIG_COUNT") or 0)
            self._environment |= {
                f"GIT_CONFIG_KEY_{number}": name,
                f"GIT_CONFIG_VALUE_{number}": value,
                "GIT_CONFIG_COUNT": str(number + 1),
            }

    def _line(self, *arguments: str) -> str:
        done = self._git(*arguments)
        return "" if done.returncode else os.fsdecode(done.stdout).strip()

    def _required(self, *arguments: str, given: str = "", index: Path | None = None) -> bytes:
        done = self._git(*arguments, given=given, index=index)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InvalidRequest(
                f"Git could not list the changes ({said[:200]}); fix what `git status` reports, "
                "or if this is a partial clone, make a full one."
            )
        return done.stdout

    def _git(self, *arguments: str, given: str = "", index: Path | None = None) -> GitResult:
        try:
            return run_git(
                self.root,
                *arguments,
                environment=self._environment,
                stdin=os.fsencode(given),
                index_file=index,
                timeout=_GIT_SECONDS,
            )
        except GitTimeout:
            raise InvalidRequest(
                f"Git did not answer in {_GIT_SECONDS} seconds; see what holds up `git status`."
            ) from None


def _fields(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
