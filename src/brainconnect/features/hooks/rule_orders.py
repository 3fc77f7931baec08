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
_SENTENCE_END = re.compile(r"[.!?]\s")


def rank_by_orders(text: str) -> tuple[bool, float]:
    """Return a key that sorts first the passages that open with a firm order.

    The others follow by how many orders they give for their length. A firm one counts twice.
    """
    prose = _CODE_BLOCK.sub("", text)
    opening = _SENTENCE_END.split(prose, maxsplit=1)[0]
    orders = 2 * len(_FIRM_ORDER.findall(prose)) + len(_ORDER.findall(prose))
    return not _FIRM_ORDER.search(opening), -orders / (len(text) + 1)
