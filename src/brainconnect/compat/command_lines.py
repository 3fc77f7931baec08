"""Rewrites another product's command line into ours, before it is parsed.

Each product has a table of `Spelling`s. A line that is already ours matches none of them, or comes
out as it went in.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from itertools import takewhile
from typing import NamedTuple

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.terminal.output import warn

# The options that are the `api` command's own, and so no field of its request.
_API_OPTIONS = ("--home", "--json", "--help", "-h")


class Refused(NamedTuple):
    """In place of a command or an option that we lack. The advice names what to use."""

    advice: str


class Noted(NamedTuple):
    """Our spelling, with a note on how the result differs from the other product's."""

    ours: str
    note: str


Replacement = str | Noted | Refused


class Spelling(NamedTuple):
    """One command of another product, and ours for it.

    Both are written as in a usage line, where a word in capitals stands for a value. A line must
    have every part of `theirs`, and may have any of `options`. What else it has is passed on. If
    `ours` starts with a path, it calls `api`, and the options become the request's fields.
    """

    theirs: str
    ours: Replacement
    options: Mapping[str, Replacement] = {}
    # For a line that can also be ours: returns whether the words after the name make it theirs.
    only_if: Callable[[list[str]], bool] = lambda _words: True


class OurCommand(NamedTuple):
    """What a rewrite must know of one of our commands. Both are empty if there is no such."""

    # The options that take no value.
    flags: Sequence[str] = ()
    subcommands: Sequence[str] = ()


DescribeCommand = Callable[[list[str]], OurCommand]


class _Line(NamedTuple):
    """What follows a command's name. An option that takes no value has None."""

    arguments: list[str]
    options: list[tuple[str, str | None]]


def rewrite(
    words: list[str], spellings: Sequence[Spelling], describe: DescribeCommand
) -> list[str]:
    """Return a command line in our spelling, or refuse it. The first spelling that fits is used."""
    for spelling in spellings:
        name = _read_name(spelling.theirs)
        rest = words[len(name) :]
        if words[: len(name)] != name or not spelling.only_if(rest):
            continue
        # The next word is one of our subcommands, or a slip of the finger for one.
        if rest and get_close_matches(rest[0], describe(name).subcommands, cutoff=0.8):
            continue
        line = _split(rest, _list_flags(spelling, describe))
        if line is None:
            continue
        values = _take_required(spelling.theirs, line)
        if values is not None:
            return _translate(spelling, values, line)
    return words


def _read_name(usage: str) -> list[str]:
    """Return the words at the start of a usage line that name the command."""
    return list(takewhile(lambda word: word.islower() and word[0] != "-", usage.split()))


def _read_usage(usage: str) -> _Line:
    """Return the arguments and options of a usage line. Its arguments come first."""
    line = _Line([], [])
    for word in usage.split()[len(_read_name(usage)) :]:
        if word.startswith("-") and word != "-":
            line.options.append((word, None))
        elif line.options:
            line.options[-1] = (line.options[-1][0], word)
        else:
            line.arguments.append(word)
    return line


def _list_flags(spelling: Spelling, describe: DescribeCommand) -> set[str]:
    """Return the options that take no value, theirs and ours."""
    flags = {"--json", "--help", "-h"}
    for usage in (spelling.theirs, *spelling.options):
        flags.update(name for name, value in _read_usage(usage).options if value is None)
    ours = spelling.ours.ours if isinstance(spelling.ours, Noted) else spelling.ours
    if isinstance(ours, str):
        flags.update(describe(_read_name(ours)).flags)
    return flags


def _split(words: list[str], flags: set[str]) -> _Line | None:
    """Separate the options from the arguments. Return None if a flag is given a value."""
    line = _Line([], [])
    remaining = iter(words)
    for word in remaining:
        name, equals, value = word.partition("=")
        if word == "--":
            line.arguments.extend(remaining)
        elif word == "-" or not word.startswith("-"):
            line.arguments.append(word)
        elif name not in flags:
            line.options.append((name, value if equals else next(remaining, None)))
        elif equals:
            return None
        else:
            line.options.append((name, None))
    return line


def _take_required(usage: str, line: _Line) -> dict[str, str] | None:
    """Remove a usage line's parts from a line, and return their values. None if one is missing."""
    required = _read_usage(usage)
    if len(line.arguments) < len(required.arguments):
        return None
    values = {placeholder: line.arguments.pop(0) for placeholder in required.arguments}
    given = dict(line.options)
    for name, placeholder in required.options:
        if name not in given or (placeholder is None) != (given[name] is None):
            return None
        line.options.remove((name, given[name]))
        values[placeholder or name] = given[name] or ""
    return values


def _translate(spelling: Spelling, values: dict[str, str], rest: _Line) -> list[str]:
    """Return our words for a line, of which `values` and `rest` are the two parts."""
    notes: list[str] = []

    def fill_in(replacement: Replacement, values: Mapping[str, str]) -> tuple[list[str], _Line]:
        if isinstance(replacement, Refused):
            raise InvalidRequest(replacement.advice)
        if isinstance(replacement, Noted):
            notes.append(replacement.note)
            replacement = replacement.ours
        usage = _read_usage(replacement)
        arguments = [values[placeholder] for placeholder in usage.arguments]
        options = [(name, value and values.get(value, value)) for name, value in usage.options]
        return _read_name(replacement), _Line(arguments, options)

    command, line = fill_in(spelling.ours, values)
    line.arguments.extend(rest.arguments)
    usages = {usage.split()[0]: usage for usage in spelling.options}
    for name, value in rest.options:
        usage = usages.get(name, "")
        placeholder = usage.partition(" ")[2]
        if not usage or (placeholder and value is None):
            line.options.append((name, value))
        else:
            _, renamed = fill_in(spelling.options[usage], {placeholder: value or ""})
            line.options.extend(renamed.options)
    warn(dict.fromkeys(notes), "note")
    if command[0].startswith("/"):
        return ["api", *command, *_join(_to_request(line))]
    return [*command, *_join(line)]


def _to_request(line: _Line) -> _Line:
    """Turn a line's options into the JSON argument of `api`."""
    fields = {
        name.lstrip("-"): int(value) if name == "--limit" and value and value.isdecimal() else value
        for name, value in line.options
        if name not in _API_OPTIONS
    }
    options = [option for option in line.options if option[0] in _API_OPTIONS]
    return _Line([json.dumps(fields), *line.arguments], options)


def _join(line: _Line) -> list[str]:
    options = [word for option in line.options for word in option if word is not None]
    if any(argument.startswith("-") for argument in line.arguments):
        return [*options, "--", *line.arguments]
    return [*line.arguments, *options]
