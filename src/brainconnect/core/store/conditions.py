"""SQL that looks for a piece of text in an entry's text or tags, in any case."""

import json
from functools import cache

# No later character has a case.
_LAST_CASED = 0x1E943


def holding_sql(name: str, sought: str) -> tuple[str, dict[str, str]]:
    """Return a condition on `entries e`, and its parameters, whose names start with `name`.

    It admits the entries whose text or tags hold `sought` once both are case-folded. Tags are
    stored as JSON, in which "é" is an escape, so they are searched in that spelling.
    """
    sought = sought.casefold()
    in_text, values = _contains_sql("e.text || '\n' || e.tags", f"{name}_text", sought)
    in_tags, tag_values = _contains_sql("e.tags", f"{name}_tags", sought)
    escaped = {parameter: json.dumps(value)[1:-1] for parameter, value in tag_values.items()}
    return f"({in_text} OR {in_tags})", values | escaped


def _contains_sql(column: str, name: str, sought: str) -> tuple[str, dict[str, str]]:
    """SQL's `lower` may know only ASCII, so the other letters that matter are folded one by one."""
    values = {name: sought}
    for letter in _letters_folding_into(sought):
        parameter = f"{name}_{ord(letter)}"
        column = f"replace({column}, :{parameter}, :{parameter}_folded)"
        values |= {parameter: letter, f"{parameter}_folded": letter.casefold()}
    return f"replace(lower({column}), :{name}, '') <> lower({column})", values


def _letters_folding_into(sought: str) -> list[str]:
    if sought.isascii():
        return ["ß"] if "ss" in sought else []
    return [letter for letter, folded in _foldings().items() if folded in sought]


@cache
def _foldings() -> dict[str, str]:
    letters = map(chr, range(0x80, _LAST_CASED))
    return {letter: folded for letter in letters if (folded := letter.casefold()) != letter}
