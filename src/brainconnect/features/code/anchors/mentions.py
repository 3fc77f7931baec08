"""Finds the words of a fact that may be the names of files and symbols."""

import re
from collections.abc import Callable

_PATH = re.compile(r"(?<![\w./@-])[\w./@-]*\w")
# A name such as `Store.read`, with any backtick before it and any bracket after it.
_NAME = re.compile(r"(`?)\b([^\W\d]\w*(?:(?:\.|::|#)[^\W\d]\w*)*)(\(?)")
# An underscore, a dotted name, or camel case.
_LOOKS_LIKE_CODE = re.compile(r"_|\w[.:#]+\w|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_MAX_NAMES = 8


def split_off_paths(text: str, list_paths: Callable[[], list[str]]) -> tuple[list[str], str]:
    """Return the files that a text names, and the text without them.

    They are taken out so that `client.py` is not also read as a symbol's name. `list_paths` gives
    the repository's files, and is called only if some word could be one.
    """
    text = text.replace("\\", "/")
    paths_by_mention = {}
    for mention in dict.fromkeys(_PATH.findall(text)):
        # A word with no dot or slash is a file only if it is like `Makefile`.
        may_be_file = "." in mention or "/" in mention or mention.endswith("file")
        if may_be_file and (path := _match_file(mention, list_paths())):
            paths_by_mention[mention] = path
    rest = _PATH.sub(lambda match: "/" if match[0] in paths_by_mention else match[0], text)
    return list(dict.fromkeys(paths_by_mention.values())), rest


def find_code_names(text: str, *, proper_nouns: bool) -> list[str]:
    """Return the first few words that may name a symbol, with dots between their parts.

    A plain word counts only if it is marked as code, or, with `proper_nouns`, if it has a capital
    inside a sentence.
    """
    names = []
    for match in _NAME.finditer(text):
        backtick, name, bracket = match.groups()
        before = text[: match.start()].rstrip()
        starts_sentence = not before or before[-1] in ".!?:"
        is_proper_noun = proper_nouns and name[0].isupper() and not starts_sentence
        is_marked = backtick or bracket or before.endswith("::")
        if is_marked or is_proper_noun or _LOOKS_LIKE_CODE.search(name):
            names.append(re.sub("::|#", ".", name))
    return list(dict.fromkeys(names))[:_MAX_NAMES]


def _match_file(mention: str, paths: list[str]) -> str | None:
    """Return the path that a word is, or else the only path that ends in it."""
    name = mention.removeprefix("./")
    if name in paths:
        return name
    ending = f"/{name}"
    matches = [path for path in paths if path.endswith(ending)]
    return matches[0] if len(matches) == 1 else None
