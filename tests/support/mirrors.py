"""A remote, a person's clone of it, and a second machine."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from brainconnect import Brain
from support import configure_embedding
from support.repositories import AUTHOR, git


def create_remote(name="remote.git", branch="main"):
    """Make an empty bare repository, and return its path."""
    git(".", "init", "-q", "--bare", "-b", branch, name)
    return Path(name).resolve()


def open_other_ledger(name):
    """Open a ledger with a home of its own, as on a second machine."""
    configure_embedding(Path(name), enabled=False)
    return Brain(name, db=Path(name, "ledger.db"))


def read_fact_file(path):
    """A fact file's front matter and text, read with no code of the product's."""
    _, front, body = path.read_text("utf-8").split("---\n", 2)
    return YAML(typ="safe").load(front), body.rsplit("<!-- brainconnect: links", 1)[0].strip()


def fact_files(folder):
    """Return the path of each fact file in a folder, by its text."""
    return {
        read_fact_file(path)[1]: path
        for path in Path(folder).glob("*.md")
        if path.name != "index.md"
    }


def broken_links(folder):
    """Return the file and the target of each Markdown link that leads nowhere."""
    return [
        (path.name, target)
        for path in Path(folder).rglob("*.md")
        for target in re.findall(r"(?<!\\)\]\(([^)]+)\)", path.read_text("utf-8"))
        if not (path.parent / target.replace("%20", " ")).exists()
    ]


class Clone:
    """A person's clone of the remote, in which they edit by hand."""

    def __init__(self, remote, name="clone", who=AUTHOR):
        git(".", "clone", "-q", remote, name)
        self.folder, self.who = Path(name), who

    def pull(self):
        """Merge the remote's changes, and return this clone."""
        git(self.folder, "pull", "-q", "--no-rebase", "--no-edit", who=self.who)
        return self

    def facts(self, folder="curated"):
        """Return the path of each fact file in a folder, by its text."""
        return fact_files(self.folder / folder)

    def text(self):
        """Return the names and contents of all tracked files as one text."""
        files = git(self.folder, "ls-files").split("\n")
        return "\n".join([*files, *((self.folder / name).read_text("utf-8") for name in files)])

    def change(self, text, old, new, folder="curated"):
        """Replace `old` with `new` in the file of the fact `text`, and return its path."""
        path = self.facts(folder)[text]
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        return path

    def write(self, name, content):
        """Write a file, and return its path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def push(self, *options):
        """Commit everything and push it."""
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "--allow-empty", "-m", "By hand", who=self.who)
        git(self.folder, "push", "-q", *options, "origin", "HEAD")
