"""Finds the secrets in a table's column whose heading announces them."""

import re
from collections.abc import Iterator

from brainconnect.core.safety.rule import Span
from brainconnect.core.safety.secrets.grades import Grade
from brainconnect.core.safety.secrets.names import KEYWORD, NameKind, classify_name
from brainconnect.core.safety.secrets.passwords import is_chosen_word
from brainconnect.core.safety.secrets.values import read_value

# A cell of Markdown or of a database's output, of TSV, of CSV, and of aligned columns.
_CELLS = {
    "|": r"(?:^ *\||^|\|)((?:\\\||[^|])*)",
    "\t": r"(?:^|\t)([^\t]*)",
    ",": r'(?:^|,)( *"[^"]*"|[^,]*)',
    ";": r'(?:^|;)( *"[^"]*"|[^;]*)',
    "  ": r"(\S+(?: \S+)*)",
}
_HEADING = r"[\w .()/-]{0,40}"
_NEEDED_GRADE = {
    NameKind.PASSWORD: Grade.WEAK,
    NameKind.KEY: Grade.STRONG,
    NameKind.MAYBE: Grade.RANDOM,
}
_INSERT = (
    r"(?i)insert into \S{1,80} ?\((?P<names>[^()]{1,400})\)"
    r"\s{0,20}values\s{0,20}\((?P<values>(?:'[^'\n]{0,300}'|[^'()]){1,600})"
)


def find_in_tables(text: str) -> Iterator[Span]:
    """Yield the cells under a heading such as "Password"."""
    if "\n" not in text:
        return
    columns: dict[int, NameKind] = {}
    separator = ""
    start = 0
    for line in text.split("\n"):
        if columns and separator in line:
            for column, cell in enumerate(re.finditer(_CELLS[separator], line)):
                if column in columns:
                    yield from _find_in_cell(cell[1], start + cell.start(1), columns[column])
        elif not re.fullmatch(r"[-+=| ]+\r?", line):
            separator, columns = _read_heading(line)
        start += len(line) + 1


def find_in_inserts(text: str) -> Iterator[Span]:
    """Yield the values that an SQL `INSERT` puts in a column such as `password`."""
    for match in re.finditer(_INSERT, text):
        cells = re.compile(r"'[^']*'|[^,\s][^,]*").finditer(text, *match.span("values"))
        for name, cell in zip(match["names"].split(","), cells, strict=False):
            if kind := classify_name(name.strip(' "`\n')):
                yield from _find_in_cell(cell[0], cell.start(), kind)


def _read_heading(line: str) -> tuple[str, dict[int, NameKind]]:
    """Return a heading row's separator and its secret columns. Other lines have none."""
    separator = next((mark for mark in _CELLS if mark in line.strip()), "")
    if (
        not separator
        or len(line) > 500
        or line.endswith(".")
        or not re.search(KEYWORD, line.lower())
    ):
        return "", {}
    if separator == "|":
        # An imported row has its section's title before the heading row.
        line = re.sub(r"^[^|]*: (?=\|)", "", line)
    cells = [cell.strip(' "*`\r') for cell in re.findall(_CELLS[separator], line)]
    are_headings = all(re.fullmatch(_HEADING, cell) and cell.count(" ") < 4 for cell in cells)
    if not are_headings or len([cell for cell in cells if cell]) < 2:
        return "", {}
    kinds = {column: classify_name(cell.partition(" (")[0]) for column, cell in enumerate(cells)}
    return separator, {column: kind for column, kind in kinds.items() if kind}


def _find_in_cell(cell: str, start: int, kind: NameKind) -> Iterator[Span]:
    """Yield the secret in a cell that begins at `start`, in a column of this kind."""
    value = read_value(cell, len(cell) - len(cell.lstrip()))
    if value is None:
        return
    if value.grade < _NEEDED_GRADE[kind] and not (
        kind == NameKind.PASSWORD and value.text.islower() and is_chosen_word(value.text)
    ):
        return
    is_whole_cell = len(cell.strip()) - len(value.text) <= 4
    if re.fullmatch(r"[A-Z]+\d\d?(?:-\w+)?|\d{1,5}", value.text):
        return
    is_id = kind == NameKind.MAYBE and re.search(r"^[\da-f]{8}-|[a-z]{3}[/:]", value.text)
    if (is_whole_cell or value.grade >= Grade.STRONG) and not is_id:
        yield start + value.span[0], start + value.span[1]
