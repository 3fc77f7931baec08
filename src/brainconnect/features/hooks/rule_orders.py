"""Tells the passages of an instruction file that give orders from those that describe.

It knows English only. In another language all passages are alike, and so keep their order.
"""

import re

_CODE_BLOCK = re.compile(r"(?s)```.*?(?:```|\Z)")
_FIRM_ORDER = re.compile(
    r"(?i)\b(?:must|never|always|do not|don['’]t|avoid|required|forbidden|important)\b"
)
_ORDER = re.compile(
    r"(?im)\b(?:should|make sure|needs? to|have to|instead of|rather than)\b"
    r"|(?:^|[.:;,] )[-*\d. ]{0,8}(?:then |please |only )?"
    r"(?:use|run|prefer|keep|add|write|read|check|ensure|follow|put|update|fix|let|call|ask|verify"
    r"|include|remove|create|make|leave|place|treat|set|open|commit|install|wrap|raise|return) "
)
# A passage is mostly orders if it has one for every so many characters. A firm one counts twice.
_CHARACTERS_PER_ORDER = 150


def rank_by_orders(text: str) -> int:
    """Return 0 for a passage that is mostly orders, 1 for one with some, and 2 for the others."""
    prose = _CODE_BLOCK.sub("", text)
    orders = 2 * len(_FIRM_ORDER.findall(prose)) + len(_ORDER.findall(prose))
    if not orders:
        return 2
    return 0 if orders * _CHARACTERS_PER_ORDER >= len(text) else 1
