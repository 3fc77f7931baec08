"""Picks the lines of a failed command's output that identify its error, and compares errors.

The failure hook runs this after commands, so it imports little.
"""

import re

from brainconnect.core.model.private_text import strip_private

_MOST_LINES = 3
_LINE_CHARACTERS = 300
# Only the ends of a long output are read.
_END_LINES = 300
# An output of so few lines is about the failure, and nothing else.
_SHORT_OUTPUT_LINES = 4
_SIGNATURE_WORDS = 20

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]{0,30}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")
_ERROR = re.compile(
    r"(?:Error|Exception)(?: \[\w{1,40}\])?: "
    r"|\b(?i:error|fatal|panic)(?:\[\w{1,20}\]| \w{1,4}\d{3,5})?:"
    r"|^FAILED |\b(?:ERROR|FATAL)\b|^npm (?:ERR!|error) "
    r"|\bE(?:ACCES|ADDRINUSE|CONN[A-Z]{4,9}|NOENT)\b"
    r"|(?i:command not found|no such file or directory|permission denied|connection refused"
    r"|undefined reference to|no rule to make target)|: not found$|\.go:\d{1,6}:\d{1,4}: "
)
_COMPLAINT = re.compile(
    r"(?i)\b(?:not|no|cannot|\w{2,6}n't|unable|missing|invalid|unknown|denied|refused|must|failed"
    r"|expired|required|unsupported|unrecognized|error|out of date)\b"
)
# Lines that any failure of a tool has: a bare assertion, a count, a pointer to a log, source code.
_BOILERPLATE = re.compile(
    r"(?i)^(?:E\s+)?(?:AssertionError: )?(?:assert\b|expect\(|Error: expect\()"
    r"|^(?:>|\d{1,6} ?\||(?:raise|throw|except|catch|return|at|File)\b)|^\W{0,3}warn"
    r"|could not compile|aborting due to|complete log of this run|\*\*\* \[|non-zero exit status"
    r"|command failed|failed to push some refs|subprocess-exited-with-error|test failed, to rerun"
    r"|^npm (?:ERR!|error) (?:code|path|errno|syscall|command|lifecycle|workspace|location)\b"
)
# What differs between two runs that meet one error: folders, places in a file, times and ids.
_INCIDENTAL = re.compile(
    r"(?<![\w.@~-])(?:[a-z]:|~|\.\.?)?(?:[/\\][\w.@+-]{1,80}){1,30}[/\\]"
    r"|(?<=[a-z])(?::\d{1,6}:\d{1,4}|:\d{1,6}(?=:)|\(\d{1,6},\d{1,4}\))"
    r"|\b(?:line|column|pid|process|position) \d{1,9}"
    r"|\b\d{4}-\d\d-\d\d(?:t[\d:.]{5,18}z?)?|\b\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
    r"|\b\d{1,9}(?:\.\d{1,9})? ?m?s\b"
    r"|\b(?:0x[0-9a-f]{4,16}|[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{12,64})\b"
)
# What a shell or a test runner puts before a message.
_PREFIX = re.compile(r"^(?:e\s+|\S{0,30}sh: (?:line \d{1,6}: |\d{1,6}: )?)")
# A line that has only these words and numbers could come from any failure.
_COMMON_WORDS = frozenset(
    """a an and are argument assertion assertionerror at attributeerror be build by callable can
    cannot check code command connection could defined denied did directory division e equal err
    error errors exception exit exited expected fail failed failure false fatal file files for found
    from function got has id in index indexerror internal invalid is iterable keyerror length list
    map no none nonetype not npm null object occurred of on one or out panic passed permission
    process properties range read reading received recipe refused returned run runtime runtimeerror
    s server something status subscriptable such syntax syntaxerror t test tests the time timed
    timeout to true typeerror undefined unexpected unknown valueerror was went with wrong zero
    zerodivisionerror""".split()
)


def find_error_lines(output: str, *, is_failure: bool) -> list[str]:
    """Return the few lines that tell this error from others. A generic failure has none.

    `is_failure` says that the command is known to have failed, so a vaguer line will do.
    """
    lines = strip_private(output).splitlines()
    if len(lines) > 2 * _END_LINES:
        lines = lines[:_END_LINES] + lines[-_END_LINES:]
    cleaned = (_ESCAPE_SEQUENCE.sub("", line[: 2 * _LINE_CHARACTERS]).strip() for line in lines)
    lines = [line for line in cleaned if line]
    errors = list(filter(_ERROR.search, lines))
    if not errors and is_failure and len(lines) <= _SHORT_OUTPUT_LINES:
        errors = list(filter(_COMPLAINT.search, lines))
    by_signature: dict[str, str] = {}
    for line in errors:
        if not _BOILERPLATE.search(line) and list_telling_words(line):
            by_signature.setdefault(make_signature(line), _cut(line))
    found = list(by_signature.values())
    # A compiler's first error is the cause, and a traceback's last.
    return found if len(found) <= _MOST_LINES else [*found[: _MOST_LINES - 1], found[-1]]


def make_signature(line: str) -> str:
    """Return the words of an error's line that are the same whenever it is met."""
    return " ".join(_split_lasting_words(line)[:_SIGNATURE_WORDS])


def list_telling_words(line: str) -> list[str]:
    """Return the words of a line's signature that not every failure has."""
    words = make_signature(line).split()
    return [word for word in words if word not in _COMMON_WORDS and not word.isdigit()]


def mentions_error(text: str, line: str) -> bool:
    """Return whether a text has this error's line, from any run."""
    return f" {make_signature(line)} " in f" {' '.join(_split_lasting_words(text))} "


def _split_lasting_words(text: str) -> list[str]:
    return re.findall(r"\w+", _INCIDENTAL.sub(" ", _PREFIX.sub("", text.lower())))


def _cut(line: str) -> str:
    """Cut a long line between words, since half a secret would not be masked."""
    if len(line) <= _LINE_CHARACTERS:
        return line
    return line[:_LINE_CHARACTERS].rpartition(" ")[0]
