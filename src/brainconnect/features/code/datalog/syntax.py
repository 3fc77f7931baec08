"""Parses a rule's text into clauses.

The language is a subset of CozoScript. A feature outside the subset gets an error that names it.
"""

import math
import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.text import quote_start
from brainconnect.features.code.datalog.program import Atom, Clause, Position, Term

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

# A pattern for the text at which the parser stopped, and the advice for it. The first match wins.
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
# How an error message names each token that the parser would have accepted.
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


def parse_clauses(body: str) -> tuple[Clause, ...]:
    """Parse a rule's text, or raise `InvalidRequest` with the position of the syntax error."""
    text = re.sub(r"\r\n?", "\n", body.removeprefix("\ufeff"))
    # The interactive parser lets us keep the tokens, which an error message needs.
    parser: Any = _build_parser().parse_interactive(text)
    tokens: list[Token] = []
    try:
        for token in parser.iter_parse():
            tokens.append(token)
        tree = parser.feed_eof(tokens[-1] if tokens else None)
    except UnexpectedInput as error:
        raise _explain_error(text, error, tokens, parser.accepts()) from None
    clauses = []
    for clause in tree.children:
        head, *conditions = clause.children
        clauses.append(Clause(_to_atom(head, "derived"), tuple(map(_to_condition, conditions))))
    return tuple(clauses)


@cache
def _build_parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def _to_condition(tree: Tree[Token]) -> Atom:
    *negation, condition = tree.children
    assert isinstance(condition, Tree)
    tokens = [child for child in condition.children if isinstance(child, Token)]
    if condition.data == "compare":
        left, operator, right = tokens
        atom = Atom("compare", str(operator), (_to_term(left), _to_term(right)), _locate(left))
    elif condition.data == "member":
        item, *not_keyword = tokens
        terms = (_to_term(item), *_to_terms(condition))
        atom = Atom("in", "in", terms, _locate(item), is_negated=bool(not_keyword))
    else:
        atom = _to_atom(condition, str(condition.data))
    if negation:
        return atom._replace(is_negated=not atom.is_negated)
    return atom


def _to_atom(tree: Tree[Token], kind: str) -> Atom:
    name = tree.children[0]
    assert isinstance(name, Token)
    return Atom(kind, name.removeprefix("*"), _to_terms(tree), _locate(name))


def _to_terms(tree: Tree[Token]) -> tuple[Term, ...]:
    terms = tree.children[-1]
    assert isinstance(terms, Tree)
    return tuple(_to_term(token) for token in terms.children if isinstance(token, Token))


def _to_term(token: Token) -> Term:
    position = _locate(token)
    text = str(token)
    if token.type == "STRING":
        return Term(None, _unescape(text[1:-1], position), position)
    if token.type == "NUMBER":
        if len(text) > _LONGEST_NUMBER or math.isinf(float(text)):
            raise position.error("that number is too large or too long; use a shorter one")
        return Term(None, int(text) if text.lstrip("-").isdigit() else float(text), position)
    if text == "null":
        return Term(None, None, position)
    if text in ("true", "false"):
        raise position.error("true and false are not supported, as no column holds one; use `not`")
    # A type whose quotes were forgotten would be read as a variable, and match everything.
    if text[0].isupper():
        raise position.error(
            f"a variable begins in lower case; for a value, write {quote_start(text)}"
        )
    return Term(text, None, position)


def _unescape(text: str, position: Position) -> str:
    """Return the value of a string literal, given the text between its quotes."""

    def decode_escape(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        if escape[1] not in _ESCAPED:
            at_escape = position._replace(column=position.column + 1 + escape.start())
            raise at_escape.error(f"{escape[0]} is no escape; write \\\\ for a backslash")
        return _ESCAPED[escape[1]]

    try:
        # The round trip through UTF-16 joins each surrogate pair into one character.
        return _ESCAPE.sub(decode_escape, text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise position.error("a \\u escape is half of a pair; type the character itself") from None


def _locate(token: Token) -> Position:
    return Position(token.line or 1, token.column or 1)


def _explain_error(
    text: str, error: UnexpectedInput, tokens: list[Token], accepted: set[str]
) -> InvalidRequest:
    """Turn the parser's error into advice, given the tokens so far and those that could follow."""
    expected = " or ".join(words for name, words in _IN_WORDS.items() if name in accepted)
    # There is no token if the lexer met a character that it does not know.
    token = error.token if isinstance(error, UnexpectedToken) else None
    if token is not None and not tokens:
        return Position(1, 1).error("there is no clause; write `NAME[id, name] := CONDITIONS`")
    if token is not None and token.type == "$END":
        end = Position(tokens[-1].end_line or 1, tokens[-1].end_column or 1)
        if "COLONEQUAL" not in accepted:
            return end.error(f"the rule stops short; continue with {expected}")
        return end.error("expected :=, or a comma before this condition")
    # The parser takes `or` and `and` for the next clause's head, and so stops one token late.
    if token is not None and len(tokens) > 1 and str(tokens[-2]) in ("or", "and"):
        token = tokens[-2]

    offset = (error.pos_in_stream if token is None else token.start_pos) or 0
    position = Position(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
    for pattern, explanation in _EXPLANATIONS.items():
        if re.compile(pattern).match(text, offset):
            return position.error(explanation)
    if token is not None and token == "[" and "STRING" in accepted:
        return position.error("lists are supported only after `in`; write `x in ['a', 'b']`")
    if "COLONEQUAL" in accepted:
        expected += ", or a comma before the previous condition"
    unexpected = quote_start(text[offset] if token is None else str(token))
    return position.error(f"{unexpected} does not belong here; expected {expected}")
