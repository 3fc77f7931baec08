"""A lens as YAML. Every value is read as the text that was typed: `1.10` is not 1.1."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.scalarstring import LiteralScalarString

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.graph_statements import normalize_relation
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.system import yaml_text
from brainconnect.features.code.lenses.records import ConceptType, RelationType, Vocabulary

T = TypeVar("T")

_TOP = ("name", "version", "description", "concepts", "relations", "consolidation", "rules")
_TERM = re.compile(r"\w[\w .:/+#-]{0,99}")
_TRUTHS = dict.fromkeys(("true", "yes", "on", "y", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "off", "n", "0", ""), False)
_NOTHING = ("", "~", "null", "Null", "NULL")


class RuleText(NamedTuple):
    name: str
    description: str
    body: str
    line: int = 0


class LensFile(NamedTuple):
    name: str
    vocabulary: Vocabulary
    rules: tuple[RuleText, ...] = ()
    warnings: tuple[str, ...] = ()


def parse_lens_file(content: str) -> LensFile:
    text.clean_text(content, "lens file", limits.ENTRY_BYTES)
    content = re.sub(r"\r\n?", "\n", content.removeprefix("\ufeff")).replace("\xa0", " ")
    # YAML refuses a tab even at the end of a line, where nobody can see it.
    content = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", content)
    try:
        root = yaml_text.load_nodes(content)
    except yaml_text.NotYaml as error:
        raise _not_yaml(content, error) from None
    if root is None:
        raise InvalidRequest("The lens file is empty; give it a name, concepts or relations.")
    return _Reader().lens(root)


def format_lens_file(lens: LensFile) -> str:
    fields = {"name": lens.name, **to_json(lens.vocabulary)}
    fields["rules"] = [
        {"name": one.name, "description": one.description, "body": LiteralScalarString(one.body)}
        for one in lens.rules
    ]
    for listed in ("concepts", "relations", "rules"):
        fields[listed] = list(map(_filled, fields[listed]))
    writer, written = YAML(pure=True), io.StringIO()
    writer.width = limits.ENTRY_BYTES
    writer.indent(sequence=4, offset=2)
    writer.dump(_filled(fields), written)
    return written.getvalue()


def require_no_circle(aliases: Mapping[str, str]) -> None:
    leads = {a.casefold(): b.casefold() for a, b in aliases.items() if a.casefold() != b.casefold()}
    for alias in aliases:
        left, at = dict(leads), alias.casefold()
        while at in left:
            at = left.pop(at)
        if at in leads:
            raise InvalidRequest(f"The alias {alias} leads in a circle; point it at a type.")


class _Reader:
    def __init__(self) -> None:
        self._warnings: dict[str, None] = {}
        self._room = limits.ENTRY_BYTES

    def lens(self, root: Node) -> LensFile:
        top = self._fields(root, _TOP)
        if not top:
            raise _mistake(root, f"This is no lens file; its keys are {', '.join(_TOP)}.")
        concepts: dict[str, ConceptType] = {}
        for node, one in self._items(top.get("concepts"), "type", "description"):
            kind = ConceptType(type=self._term(one["type"]), description=self._about(one))
            _put(concepts, kind.type.casefold(), kind, node)
        relations: dict[str, RelationType] = {}
        for node, one in self._items(top.get("relations"), "rel", "description", "symmetric"):
            relation = RelationType(
                rel=normalize_relation(self._term(one["rel"])),
                description=self._about(one),
                symmetric=self._truth(one.get("symmetric")),
            )
            _put(relations, relation.rel, relation, node)
        rules: dict[str, RuleText] = {}
        for node, one in self._items(top.get("rules"), "name", "description", "body"):
            name, body = self._text(one["name"]), self._text(one.get("body"))
            _put(rules, name, RuleText(name, self._about(one), body, _line(node)), node)
        vocabulary = Vocabulary(
            version=" ".join(self._text(top.get("version")).split()),
            description=self._about(top),
            concepts=tuple(concepts.values()),
            relations=tuple(relations.values()),
            consolidation=self._aliases(top.get("consolidation")),
        )
        name = self._text(top.get("name"))
        return LensFile(name, vocabulary, tuple(rules.values()), tuple(self._warnings))

    def _aliases(self, node: Node | None) -> dict[str, str]:
        if node is None or _is_blank(node):
            return {}
        aliases = {self._term(alias): self._term(meant) for _, alias, meant in self._pairs(node)}
        try:
            require_no_circle(aliases)
        except InvalidRequest as error:
            raise _mistake(node, str(error)) from None
        return aliases

    def _items(self, node: Node | None, *keys: str) -> Iterator[tuple[Node, dict[str, Node]]]:
        """An item that is one word stands for the first key."""
        if node is None or _is_blank(node):
            return
        if not isinstance(node, SequenceNode):
            raise _mistake(node, f"A list is needed here; begin each item with `- {keys[0]}: `.")
        for item in node.value:
            if _is_blank(item):
                continue
            is_word = isinstance(item, ScalarNode)
            fields = {keys[0]: item} if is_word else self._fields(item, keys)
            if keys[0] not in fields:
                raise _mistake(item, f"This item has no `{keys[0]}:`; add it.")
            yield item, fields

    def _fields(self, node: Node, known: tuple[str, ...]) -> dict[str, Node]:
        fields = {}
        for name, key, value in self._pairs(node):
            if name in known:
                fields[name] = value
            else:
                told = f"The key {text.quote_start(name)} was left out; here go {', '.join(known)}."
                self._warnings[f"Line {_line(key)}: {told}"] = None
        return fields

    def _pairs(self, node: Node) -> Iterator[tuple[str, Node, Node]]:
        if not isinstance(node, MappingNode):
            raise _mistake(node, "Lines of `key: value` are needed here, a space after each colon.")
        lines: dict[str, int] = {}
        for key, value in node.value:
            if (name := self._text(key).casefold()) == "<<":
                raise _mistake(key, "`<<` is not supported; write the keys out.")
            if name in lines:
                raise _mistake(
                    key, f"{text.quote_start(name)} is on line {lines[name]} too; keep one."
                )
            lines[name] = _line(key)
            yield name, key, value

    def _about(self, fields: dict[str, Node]) -> str:
        return " ".join(self._text(fields.get("description")).split())

    def _term(self, node: Node) -> str:
        # A type may well be called Null.
        typed = normalize_unicode("NFKC", self._text(node, nothing=()))
        term = " ".join(typed.rstrip(".").split())
        if (
            not _TERM.fullmatch(term)
            or not normalize_relation(term)
            or re.match(r"(?i)type:|rel:", term)
        ):
            raise _mistake(
                node,
                f"{text.quote_start(term)} cannot be a type or a relation; use up to 100 letters, "
                "digits, spaces and _-.:/+#, and put a space after a key's colon.",
            )
        return term

    def _truth(self, node: Node | None) -> bool:
        if (word := self._text(node).lower()) not in _TRUTHS and node:
            raise _mistake(node, f"`symmetric` is {text.quote_start(word)}; write true or false.")
        return _TRUTHS[word]

    def _text(self, node: Node | None, nothing: tuple[str, ...] = _NOTHING) -> str:
        if node is None or _is_blank(node, nothing):
            return ""
        if not isinstance(node, ScalarNode):
            raise _mistake(node, "Text is needed here, not a list or a table; put it in quotes.")
        self._room -= len(node.value)
        if self._room < 0:
            limit = limits.format_size(limits.ENTRY_BYTES)
            raise _mistake(node, f"With its anchors unfolded, the file is over {limit}; trim it.")
        try:
            return text.clean_text(node.value, "value", limits.ENTRY_BYTES)
        except InvalidRequest as error:
            raise _mistake(node, str(error)) from None


def _put(found: dict[str, T], name: str, value: T, node: Node) -> None:
    if found.setdefault(name, value) != value:
        raise _mistake(node, f"{text.quote_start(name)} is described twice; keep one.")


def _is_blank(node: Node, nothing: tuple[str, ...] = _NOTHING) -> bool:
    return isinstance(node, ScalarNode) and node.style is None and node.value in nothing


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _mistake(node: Node, message: str) -> InvalidRequest:
    return InvalidRequest(f"Line {_line(node)}: {message}")


def _not_yaml(content: str, error: yaml_text.NotYaml) -> InvalidRequest:
    if error.at is None:
        return InvalidRequest("The lens file is nested too deeply, or is not YAML; check it.")
    line = content.count("\n", 0, error.at) + 1
    typed = content.split("\n")[line - 1]
    if typed.startswith("```"):
        return InvalidRequest(f"Line {line}: A Markdown fence is no YAML; remove it.")
    if "\t" in typed:
        return InvalidRequest(f"Line {line}: YAML takes no tabs; use spaces.")
    opening = content.count("\n", 0, error.opened_at) + 1
    begun = "" if error.opened_at is None else f" (in what begins on line {opening})"
    return InvalidRequest(
        f"Line {line}: This is not one valid YAML document{begun}; check the indentation and the "
        "quotes, and quote any value that has a colon or begins with a sign."
    )
