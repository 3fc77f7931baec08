"""Reads and writes a lens's YAML file.

It reads YAML's nodes rather than its values, so that each error has a line, and each value is the
text that was typed: `1.10` does not become 1.1. YAML's anchors work, but its `<<` key does not.
"""

import io
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.scalarstring import LiteralScalarString

from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.graph_statements import normalize_relation
from brainconnect.core.model.serialization import to_json
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.system import yaml_text
from brainconnect.features.code.lenses.records import (
    ConceptType,
    LensFile,
    RelationType,
    RuleText,
    Vocabulary,
    require_no_alias_circle,
)

T = TypeVar("T")

_TOP_KEYS = ("name", "version", "description", "concepts", "relations", "consolidation", "rules")
_TERM = re.compile(r"\w[\w .:/+#-]{0,99}")
_TRUE_WORDS = ("true", "yes", "on", "y", "1")
_FALSE_WORDS = ("false", "no", "off", "n", "0", "")
_NULL_WORDS = ("", "~", "null", "Null", "NULL")


def parse_lens_file(content: str) -> LensFile:
    """Parse a lens file, or raise `InvalidRequest` with the line of its first mistake."""
    text.clean_text(content, "lens file", limits.ENTRY_BYTES)
    content = re.sub(r"\r\n?", "\n", content.removeprefix("\ufeff")).replace("\xa0", " ")
    # YAML refuses a tab even at the end of a line, where nobody can see it.
    content = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", content)
    try:
        root = yaml_text.load_nodes(content)
    except yaml_text.NotYaml as error:
        raise _explain_yaml_error(content, error) from None
    if root is None:
        raise InvalidRequest("The lens file is empty; give it a name, concepts or relations.")
    return _LensReader().read_lens(root)


def format_lens_file(lens: LensFile) -> str:
    """Return a lens as YAML, without its empty fields."""
    fields = {"name": lens.name, **to_json(lens.vocabulary)}
    fields["rules"] = [
        {"name": rule.name, "description": rule.description, "body": LiteralScalarString(rule.body)}
        for rule in lens.rules
    ]
    for key in ("concepts", "relations", "rules"):
        fields[key] = list(map(_without_empty_fields, fields[key]))
    writer = YAML(pure=True)
    writer.width = limits.ENTRY_BYTES
    writer.indent(sequence=4, offset=2)
    output = io.StringIO()
    writer.dump(_without_empty_fields(fields), output)
    return output.getvalue()


class _LensReader:
    """Reads one file's nodes, collecting warnings and counting how much text it has read."""

    def __init__(self) -> None:
        self._warnings: list[str] = []
        # Anchors can make a small file unfold into a huge one.
        self._characters_left = limits.ENTRY_BYTES

    def read_lens(self, root: Node) -> LensFile:
        fields = self._read_fields(root, _TOP_KEYS)
        if not fields:
            raise _error_at(root, f"This is no lens file; its keys are {', '.join(_TOP_KEYS)}.")
        concepts = self._read_concepts(fields.get("concepts"))
        relations = self._read_relations(fields.get("relations"))
        rules = self._read_rules(fields.get("rules"))
        vocabulary = Vocabulary(
            version=self._read_line(fields.get("version")),
            description=self._read_line(fields.get("description")),
            concepts=concepts,
            relations=relations,
            consolidation=self._read_aliases(fields.get("consolidation")),
        )
        name = self._read_text(fields.get("name"))
        return LensFile(name, vocabulary, rules, tuple(dict.fromkeys(self._warnings)))

    def _read_concepts(self, node: Node | None) -> tuple[ConceptType, ...]:
        concepts: dict[str, ConceptType] = {}
        for item, fields in self._read_items(node, "type", "description"):
            concept = ConceptType(
                type=self._read_term(fields["type"]),
                description=self._read_line(fields.get("description")),
            )
            _add_once(concepts, concept.type.casefold(), concept, item)
        return tuple(concepts.values())

    def _read_relations(self, node: Node | None) -> tuple[RelationType, ...]:
        relations: dict[str, RelationType] = {}
        for item, fields in self._read_items(node, "rel", "description", "symmetric"):
            relation = RelationType(
                rel=normalize_relation(self._read_term(fields["rel"])),
                description=self._read_line(fields.get("description")),
                symmetric=self._read_symmetric(fields.get("symmetric")),
            )
            _add_once(relations, relation.rel, relation, item)
        return tuple(relations.values())

    def _read_rules(self, node: Node | None) -> tuple[RuleText, ...]:
        rules: dict[str, RuleText] = {}
        for item, fields in self._read_items(node, "name", "description", "body"):
            rule = RuleText(
                name=self._read_text(fields["name"]),
                body=self._read_text(fields.get("body")),
                description=self._read_line(fields.get("description")),
                line=_line_of(item),
            )
            _add_once(rules, rule.name, rule, item)
        return tuple(rules.values())

    def _read_aliases(self, node: Node | None) -> dict[str, str]:
        if node is None or _is_null(node):
            return {}
        aliases = {
            self._read_term(alias): self._read_term(target)
            for _, alias, target in self._read_pairs(node)
        }
        try:
            require_no_alias_circle(aliases)
        except InvalidRequest as error:
            raise _error_at(node, str(error)) from None
        return aliases

    def _read_items(self, node: Node | None, *keys: str) -> Iterator[tuple[Node, dict[str, Node]]]:
        """Yield each item of a list with its fields. A bare word is the value of the first key."""
        if node is None or _is_null(node):
            return
        main_key = keys[0]
        if not isinstance(node, SequenceNode):
            raise _error_at(node, f"A list is needed here; begin each item with `- {main_key}: `.")
        for item in node.value:
            if _is_null(item):
                continue
            is_word = isinstance(item, ScalarNode)
            fields = {main_key: item} if is_word else self._read_fields(item, keys)
            if main_key not in fields:
                raise _error_at(item, f"This item has no `{main_key}:`; add it.")
            yield item, fields

    def _read_fields(self, node: Node, known_keys: tuple[str, ...]) -> dict[str, Node]:
        """Return a mapping's values by key, and warn of each key that is not known."""
        fields = {}
        for name, key, value in self._read_pairs(node):
            if name in known_keys:
                fields[name] = value
            else:
                self._warnings.append(
                    f"Line {_line_of(key)}: The key {text.quote_start(name)} was left out; "
                    f"here go {', '.join(known_keys)}."
                )
        return fields

    def _read_pairs(self, node: Node) -> Iterator[tuple[str, Node, Node]]:
        """Yield each key of a mapping in lower case, with its node and its value's node."""
        if not isinstance(node, MappingNode):
            raise _error_at(
                node, "Lines of `key: value` are needed here, a space after each colon."
            )
        lines: dict[str, int] = {}
        for key, value in node.value:
            name = self._read_text(key).casefold()
            if name == "<<":
                raise _error_at(key, "`<<` is not supported; write the keys out.")
            if name in lines:
                raise _error_at(
                    key, f"{text.quote_start(name)} is on line {lines[name]} too; keep one."
                )
            lines[name] = _line_of(key)
            yield name, key, value

    def _read_term(self, node: Node) -> str:
        """Read the name of a type or a relation."""
        # A type may well be called Null.
        typed = normalize_unicode("NFKC", self._read_text(node, null_words=()))
        term = " ".join(typed.rstrip(".").split())
        # YAML reads `type:Service`, which lacks its space, as one word.
        is_run_together = re.match(r"(?i)type:|rel:", term)
        if not _TERM.fullmatch(term) or not normalize_relation(term) or is_run_together:
            raise _error_at(
                node,
                f"{text.quote_start(term)} cannot be a type or a relation; use up to 100 letters, "
                "digits, spaces and _-.:/+#, and put a space after a key's colon.",
            )
        return term

    def _read_symmetric(self, node: Node | None) -> bool:
        if node is None:
            return False
        word = self._read_text(node).lower()
        if word not in (*_TRUE_WORDS, *_FALSE_WORDS):
            raise _error_at(node, f"`symmetric` is {text.quote_start(word)}; write true or false.")
        return word in _TRUE_WORDS

    def _read_line(self, node: Node | None) -> str:
        """Read text, with each run of white space made one space."""
        return " ".join(self._read_text(node).split())

    def _read_text(self, node: Node | None, null_words: tuple[str, ...] = _NULL_WORDS) -> str:
        if node is None or _is_null(node, null_words):
            return ""
        if not isinstance(node, ScalarNode):
            raise _error_at(node, "Text is needed here, not a list or a table; put it in quotes.")
        self._characters_left -= len(node.value)
        if self._characters_left < 0:
            limit = limits.format_size(limits.ENTRY_BYTES)
            raise _error_at(node, f"With its anchors unfolded, the file is over {limit}; trim it.")
        try:
            return text.clean_text(node.value, "value", limits.ENTRY_BYTES)
        except InvalidRequest as error:
            raise _error_at(node, str(error)) from None


def _add_once(items: dict[str, T], name: str, item: T, node: Node) -> None:
    """Add an item by its name. An exact repeat is ignored, and a different one is refused."""
    if items.setdefault(name, item) != item:
        raise _error_at(node, f"{text.quote_start(name)} is described twice; keep one.")


def _is_null(node: Node, null_words: tuple[str, ...] = _NULL_WORDS) -> bool:
    """Return whether a node is one of YAML's spellings of null, without quotes."""
    return isinstance(node, ScalarNode) and node.style is None and node.value in null_words


def _without_empty_fields(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _line_of(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _error_at(node: Node, message: str) -> InvalidRequest:
    return InvalidRequest(f"Line {_line_of(node)}: {message}")


def _explain_yaml_error(content: str, error: yaml_text.NotYaml) -> InvalidRequest:
    if error.at is None:
        return InvalidRequest("The lens file is nested too deeply, or is not YAML; check it.")
    number = content.count("\n", 0, error.at) + 1
    line = content.split("\n")[number - 1]
    if line.startswith("```"):
        return InvalidRequest(f"Line {number}: A Markdown fence is no YAML; remove it.")
    if "\t" in line:
        return InvalidRequest(f"Line {number}: YAML takes no tabs; use spaces.")
    context = ""
    if error.opened_at is not None:
        opening_line = content.count("\n", 0, error.opened_at) + 1
        context = f" (in what begins on line {opening_line})"
    return InvalidRequest(
        f"Line {number}: This is not one valid YAML document{context}; check the indentation and "
        "the quotes, and quote any value that has a colon or begins with a sign."
    )
