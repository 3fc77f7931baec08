"""Recognises the parts of a Markdown file that state nothing: settings, pointers and bare lists."""

import re

from brainconnect.features.importing.markdown_inline import strip_markup

# Properties that file, publish or decorate a note, and say nothing about its subject.
_SETTING_NAME = re.compile(
    r"(?i)title|name|description|type|kind|tags?|alias(?:es)?|keywords|date|created|updated"
    r"|modified|last_?(?:mod|updated?|modified|reviewed)|cssclass(?:es)?|cover|image|icon|banner"
    r"|layout|template|permalink|slug|publish|public|draft|hidden|lang|weight|order|parent|menu"
    r"|grand_parent|has_children|toc|outline|navigation|metadata|globs|paths|always_?apply|apply_?to"
    r"|trusted|promoted|u?u?id|collapsed|heading|filters|background_color|review_in"
    r"|allowed_tools|argument_hint|disable_model_invocation"
    r"|\w*_(?:id|at|on|title)|(?:nav|sidebar|hide|toc|pagination|redirect|custom_edit|og|logseq"
    r"|query|card|hl|ls)_\w*"
)
# Logseq's and Dataview's `name:: value`.
_PROPERTY_LINE = re.compile(r"(?m)^[ \t]*(?P<name>[A-Za-z][\w.-]{0,60})::(?P<value>[ \t].*|)$")
# Logseq's time log and macros, the imports of MDX and of agents, and what site generators expand.
_DIRECTIVE_LINE = re.compile(
    r"""(?m)^[ \t]*(?::LOGBOOK:|CLOCK: \[.*|:END:|\[+_?(?:TOC|toc)_?\]+|\{:toc\}|:::+"""
    r"""|#\+(?:END_\w+|BEGIN_(?:SRC|EXPORT).*|BEGIN_(?:QUOTE|EXAMPLE|CENTER|VERSE))"""
    r"""|\{\{(?:query|embed|renderer|video|youtube|tweet) .*\}\}"""
    r"""|@\S+\.md|import [\w{}, *]{1,200} from ['"][^'"\n]+['"];?)$"""
)
_ADMONITION = re.compile(r"(?m)^[ \t]*#\+BEGIN_(NOTE|TIP|IMPORTANT|CAUTION|WARNING|PINNED)$")
# Claude Code's /init starts every file with it.
_BOILERPLATE = re.compile(r"This file provides guidance to .{1,80} in this repository\.")

_LONGEST_POINTER = 400
_LINK = re.compile(r"\[[^\[\]]{0,300}\]\((?P<target>[^)\s]{0,500})[^()]{0,100}\)|<?https?://\S+")
_DOCUMENT_NAME = re.compile(r"(?i)(?!\W*https?:)\S*\.(?:md[cx]?|markdown|rst)\b")
_POINTING_WORDS = frozenset("check follow import load read refer see".split())
# With only these around a file's name, a line says no more than "read that file".
_WORDS_OF_A_POINTER = _POINTING_WORDS | frozenset(
    "a additional agent agents ai all also and are at canonical claude code coding conventions "
    "details file first for from full further guidance guide guidelines here important in "
    "information instructions is its live main more must of please project repo repository root "
    "rules shared source the this to truth use you".split()
)
_NAVIGATION = re.compile(
    r"(?i)\b(?:contents|toc|index|links?|see|references?|resources|related|reading|more)\b"
)
# Under these headings, a link's name is itself the fact.
_NAMES_THINGS = re.compile(
    r"(?i)requi[rs]|dependenc|install|option|alternative|decision|tool|stack|built|maintainer|owner"
)

_BRANCH = re.compile(r"[├└]|[|`+\\]--")
_TREE_DRAWING = re.compile(r"[\s│├└─┬|`+\\-]*")
# A lead-in with one of these makes a tree the example of a rule.
_PRESCRIBES = re.compile(
    r"(?i)\b(?:must|should|shall|will|follows?|always|never|each|every|put|place|create|example)\b"
)


def is_setting(name: str) -> bool:
    """Return whether a property is about the file, and not about its subject."""
    return _SETTING_NAME.fullmatch(re.sub(r"[ .-]", "_", name)) is not None


def drop_settings(paragraph: str) -> str:
    """Remove the lines of a paragraph's source that are meant for a program."""
    paragraph = _ADMONITION.sub(lambda line: f"{line[1].capitalize()}:", paragraph)
    return _PROPERTY_LINE.sub(_replace_property, _DIRECTIVE_LINE.sub("", paragraph))


def _replace_property(line: re.Match[str]) -> str:
    is_fact = line["value"].strip() and not is_setting(line["name"])
    return f"{line['name']}:{line['value']}" if is_fact else ""


def is_pointer(source: str, *, is_listed: bool) -> bool:
    """Return whether a paragraph does no more than send its reader to other documents.

    A name alone does so too, unless it `is_listed`: the list may be of files never to edit.
    """
    if len(source) > _LONGEST_POINTER:
        return False
    source = " ".join(source.split())
    if _BOILERPLATE.fullmatch(source):
        return True
    words = _LINK.sub(lambda link: f" {link['target'] or link[0]} ", source).split()
    names = [word for word in words if _DOCUMENT_NAME.match(word)]
    others = set(re.findall(r"[^\W_]+", " ".join(w for w in words if w not in names).lower()))
    points = not is_listed or others & _POINTING_WORDS or any("@" in name for name in names)
    return bool(names and points) and others <= _WORDS_OF_A_POINTER


def only_points(text: str) -> bool:
    """Return whether every line of a text does no more than send its reader to other documents."""
    lines = (line for line in text.splitlines() if line.strip())
    return all(is_pointer(line, is_listed=False) for line in lines)


def is_only_links(source: str) -> bool:
    """Return whether Markdown has links, and no word outside them."""
    rest, count = _LINK.subn("", source)
    return count > 0 and not re.search(r"[^\W\d]", strip_markup(rest))


def is_bare_link_list(source: str, heading: str, lead_in: str) -> bool:
    """Return whether a list is a table of contents, or links of which nothing is said."""
    if not is_only_links(source):
        return False
    if all((link["target"] or "").startswith("#") for link in _LINK.finditer(source)):
        return True
    if lead_in:
        return _NAVIGATION.search(lead_in) is not None
    return _NAMES_THINGS.search(heading) is None


def is_bare_tree(code: str, lead_in: str) -> bool:
    """Return whether code is a directory tree that explains no name, and illustrates no rule."""
    lines = [line for line in code.split("\n") if line.strip()]
    if 2 * sum(_BRANCH.search(line) is not None for line in lines) < len(lines):
        return False
    names = (_TREE_DRAWING.sub("", line, count=1) for line in lines)
    return all(len(name.split()) <= 1 for name in names) and not _PRESCRIBES.search(lead_in)
