"""A remote, a person's clone of it, and a second machine."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from brainconnect import Brain
from support import configure
from support.repositories import AUTHOR, git


def bare(name="remote.git", branch="main"):
    git(".", "init", "-q", "--bare", "-b", branch, name)
    return Path(name).resolve()


def machine(name):
    configure(Path(name), enabled=False)
    return Brain(name, db=Path(name, "ledger.db"))


def parts(path):
    """A fact file's front matter and text, read with no code of the product's."""
    _, front, body = path.read_text("utf-8").split("---\n", 2)
    return YAML(typ="safe").load(front), body.rsplit("<!-- brainconnect: links", 1)[0].strip()


def facts(folder):
    return {parts(path)[1]: path for path in Path(folder).glob("*.md") if path.name != "index.md"}


def broken_links(folder):
    return [
        (path.name, target)
        for path in Path(folder).rglob("*.md")
        for target in re.findall(r"(?<!\\)\]\(([^)]+)\)", path.read_text("utf-8"))
        if not (path.parent / target.replace("%20", " ")).exists()
    ]


class Clone:
    def __init__(self, remote, name="clone", who=AUTHOR):
        git(".", "clone", "-q", remote, name)
        self.folder, self.who = Path(name), who

    def pull(self):
        git(self.folder, "pull", "-q", "--no-rebase", "--no-edit", who=self.who)
        return self

    def facts(self, folder="curated"):
        return facts(self.folder / folder)

    def text(self):
        files = git(self.folder, "ls-files").split("\n")
        return "\n".join([*files, *((self.folder / name).read_text("utf-8") for name in files)])

    def change(self, text, old, new, folder="curated"):
        path = self.facts(folder)[text]
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
        return path

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def push(self, *options):
        git(self.folder, "add", "-A")
        git(self.folder, "commit", "-q", "--allow-empty", "-m", "By hand", who=self.who)
        git(self.folder, "push", "-q", *options, "origin", "HEAD")
