"""Reads a rule's text into clauses. What else CozoScript has is refused by name."""

import math
import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.features.code.datalog.program import Atom, Clause, Place, Term

_GRAMMAR = r"""
start: clause+
clause: head ":=" condition ("," condition)* ";"?
head: (NAME | QUERY) "[" terms "]"
condition: (NOT | BANG)? (stored | derived | test | compare | member)
stored: STORED "[" terms "]"
derived: NAME "[" terms "]"
test: NAME "(" terms ")"
compare: _term OPERATOR _term
member: _term NOT? "in" "[" terms "]"
terms: (_term ("," _term)* ","?)?
_term: NAME | STRING | NUMBER

QUERY: "?"
NOT: "not"
BANG: /!(?!=)/
NAME: /[^\W\d]\w*/
STORED: /\*[^\W\d]\w*/
OPERATOR: /[=!<>]=|[=<>]/
STRING: /'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"/
NUMBER: /-?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?(?![\w.])/
%ignore /\s+|#[^\n]*/
"""
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = dict(zip("'\"\\/bfnrt", "'\"\\/\b\f\n\r\t", strict=True))
_LONGEST_NUMBER = 30

# What stands where the parser stopped, and what to say about it. The first that fits is used.
_EXPLANATIONS = {
    r"[‘’‚“”„]": "that is a curly quote; type a straight one, ' or \"",
    r"`": "a backtick is no quote; use ' or \", and leave out any Markdown fence",
    r"""(?<=_)\"""": "raw strings are not supported; use an ordinary string",
    r"""'(?!(?:[^'\\\n]|\\.)*')|"(?!(?:[^"\\\n]|\\.)*")""": "this string is not closed on its "
    "line; add the closing quote, a straight one",
    r"(?:or\b|\|\|)": "`or` is not supported; repeat the head, with one clause for each case",
    r"(?:and\b|&&)": "`and` is not supported; put a comma between conditions",
    r"<-": "constant rules (<-) are not supported; write `name[x] := x in ['a', 'b']`",
    r"<~": "fixed rules (<~) are not supported; write clauses with :=",
    r":-": "that is Prolog's sign; write :=",
    r"::\w|%[a-z]": "system operations and scripts are not supported; write only clauses",
    r":[a-z]": "query options such as :limit and :order are not supported; remove it",
    r"\{": "named columns, objects and chained queries ({…}) are not supported; "
    "list the columns in order, in square brackets",
    r"\$": "parameters ($name) are not supported; write the value itself",
    r"@": "time travel (@) is not supported; remove it",
    r"~": "index searches and ~ are not supported; use str_includes(text, 'part')",
    r"/[*/]": "only # comments are supported; begin each line of the comment with #",
    r"-?0[xob]|-?[0-9]+_": "only plain decimal numbers are supported; write it as 1000 or 0.5",
    r"[-+/%^]|\*(?![^\W\d])": "arithmetic and ++ are not supported; compare values as they are",
    r"(?<=\w)\(": "aggregates and nested function calls are not supported; "
    "use a variable or a value",
    r"\(": "grouping with ( ) is not supported; give the group a sub-rule of its own",
    r"\.(?!\w)": "a clause has no closing full stop; remove it",
}
_IN_WORDS = {
    "COLONEQUAL": ":=",
    "COMMA": "a comma",
    "LSQB": "[",
    "RSQB": "]",
    "RPAR": ")",
    "STORED": "a relation such as *concepts",
    "NAME": "a name",
    "STRING": "a value",
    "OPERATOR": "a comparison",
}


def clauses_in(body: str) -> tuple[Clause, ...]:
    text = re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff"))
    parser: Any = _parser().parse_interactive(text)
    read: list[Token] = []
    try:
        for token in parser.iter_parse():
            read.append(token)
        tree = parser.feed_eof(read[-1] if read else None)
    except UnexpectedInput as error:
        raise _explained(text, error, read, parser.accepts()) from None
    return tuple(
        Clause(_atom(head, "derived"), tuple(map(_condition, conditions)))
        for head, *conditions in (clause.children for clause in tree.children)
    )


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _condition(tree: Tree[Token]) -> Atom:
    *negation, inner = tree.children
    assert isinstance(inner, Tree)
    tokens = [child for child in inner.children if isinstance(child, Token)]
    if inner.data == "compare":
        left, operator, right = tokens
        atom = Atom("compare", str(operator), (_term(left), _term(right)), _place(left))
    elif inner.data == "member":
        terms = (_term(tokens[0]), *_terms(inner))
        atom = Atom("in", "in", terms, _place(tokens[0]), is_negated=len(tokens) > 1)
    else:
        atom = _atom(inner, str(inner.data))
    return atom._replace(is_negated=atom.is_negated != bool(negation))


def _atom(tree: Tree[Token], kind: str) -> Atom:
    name = tree.children[0]
    assert isinstance(name, Token)
    return Atom(kind, name.removeprefix("*"), _terms(tree), _place(name))


def _terms(tree: Tree[Token]) -> tuple[Term, ...]:
    listed = tree.children[-1]
    assert isinstance(listed, Tree)
    return tuple(_term(token) for token in listed.children if isinstance(token, Token))


def _term(token: Token) -> Term:
    place, text = _place(token), str(token)
    if token.type == "STRING":
        return Term(None, _unescaped(text[1:-1], place), place)
    if token.type == "NUMBER":
        if len(text) > _LONGEST_NUMBER or math.isinf(float(text)):
            raise place.mistake("that number is too large or too long; use a shorter one")
        return Term(None, int(text) if text.lstrip("-").isdigit() else float(text), place)
    if text == "null":
        return Term(None, None, place)
    if text in ("true", "false"):
        raise place.mistake("true and false are not supported, as no column holds one; use `not`")
    # As a variable, a type without its quotes would quietly match everything.
    if text[0].isupper():
        raise place.mistake(
            f"a variable begins in lower case; for a value, write {quote_start(text)}"
        )
    return Term(text, None, place)


def _unescaped(text: str, place: Place) -> str:
    def character(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        if escape[1] not in _ESCAPED:
            at = place._replace(column=place.column + 1 + escape.start())
            raise at.mistake(f"{escape[0]} is no escape; write \\\\ for a backslash")
        return _ESCAPED[escape[1]]

    try:
        return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise place.mistake("a \\u escape is half of a pair; type the character itself") from None


def _place(token: Token) -> Place:
    return Place(token.line or 1, token.column or 1)


def _explained(
    text: str, error: UnexpectedInput, read: list[Token], accepted: set[str]
) -> InvalidRequest:
    expected = " or ".join(words for name, words in _IN_WORDS.items() if name in accepted)
    token = error.token if isinstance(error, UnexpectedToken) else None
    if not read and token is not None:
        return Place(1, 1).mistake("there is no clause; write `NAME[id, name] := CONDITIONS`")
    if token is not None and token.type == "$END":
        end = Place(read[-1].end_line or 1, read[-1].end_column or 1)
        if "COLONEQUAL" not in accepted:
            return end.mistake(f"the rule stops short; continue with {expected}")
        return end.mistake("expected :=, or a comma before this condition")
    # The parser took the word for the next clause's head, and stopped only after it.
    before = read[-2] if token is not None and len(read) > 1 else None
    if before is not None and str(before) in ("or", "and"):
        token = before
    at = (error.pos_in_stream if token is None else token.start_pos) or 0
    place = Place(text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at))
    for pattern, explanation in _EXPLANATIONS.items():
        if re.compile(pattern).match(text, at):
            return place.mistake(explanation)
    if token is not None and token == "[" and "STRING" in accepted:
        return place.mistake("lists are supported only after `in`; write `x in ['a', 'b']`")
    if "COLONEQUAL" in accepted:
        expected += ", or a comma before the previous condition"
    found = quote_start(text[at] if token is None else str(token))
    return place.mistake(f"{found} does not belong here; expected {expected}")
