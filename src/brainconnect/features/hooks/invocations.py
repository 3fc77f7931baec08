"""Finds where a shell script runs `brainconnect`, as opposed to where it only mentions it.

It sees through variables, `python -m`, nested shells, and programs such as `sudo` and `uv run`.
"""

import re
from collections.abc import Iterator

from brainconnect.features.hooks.shell import ShellScript

PROGRAM = "brainconnect"

_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
# As in `$(which brainconnect)`.
_PATH_LOOKUP = re.compile(r"(?:\$\(|`)(?:which|command -v|type -[pP]) +(\S+?) *[)`]")
# An unknown variable, such as `$PYTHON`, may be an interpreter too.
_PYTHON = re.compile(r"python[\d.]*w?|py|pypy[\d.]*|\$.*")
_NUMBER = re.compile(r"[\d.]+[smhd]?")
# A shell's option that is followed by a script, as in `bash -lc`.
_SCRIPT_OPTION = re.compile(r"(?i)-[a-z]{0,3}c|--command|-command|/c")
_SHELLS = set("sh bash zsh dash ksh fish pwsh powershell cmd su script".split())
_KEYWORDS = set("if then elif else while until do ! { export local readonly declare".split())
# Programs that run another, with the number of their own operands that come before it.
_RUNNERS = dict.fromkeys(
    "env sudo doas runuser command builtin exec time timeout nice ionice nohup setsid stdbuf "
    "xargs parallel watch uvx caffeinate unbuffer wsl".split(),
    0,
) | {"ssh": 1, "flock": 1}
# Programs that run another after their word `run` or `exec`, with the same number.
_MANAGERS = dict.fromkeys("uv pipx poetry pdm hatch pipenv pixi conda mamba micromamba".split(), 0)
_MANAGERS |= dict.fromkeys("docker docker-compose podman kubectl direnv".split(), 1)
# Options of those programs whose value may be the word `brainconnect`.
_OPTIONS_WITH_NAMES = set("-u --user -g --group --from --with --spec --package --project".split())
# Programs whose arguments may mention a command without running it.
_TEXT_TOOLS = set("grep egrep rg echo printf sed awk ls cat rm cp mv git pytest ruff mypy".split())


def find_invocations(text: str) -> Iterator[list[str]]:
    """Yield the arguments of each run of `brainconnect` in a script."""
    script = ShellScript(text)
    variables: dict[str, str] = {}
    for command in script.commands:
        words = [part for word in command for part in _expand_variable(word, variables)]
        # The program comes after any assignments and keywords.
        for position, word in enumerate(words):
            if assignment := _ASSIGNMENT.fullmatch(word):
                variables[assignment[1]] = assignment[2]
            elif word not in _KEYWORDS:
                yield from _find_in_command(words[position:], script)
                break


def _expand_variable(word: str, variables: dict[str, str]) -> list[str]:
    """Return the words of a variable that the script has set, or else the word itself."""
    match = _VARIABLE.fullmatch(word)
    if not match or match[1] not in variables:
        return [word]
    value = variables[match[1]]
    return [value] if _PATH_LOOKUP.fullmatch(value) else value.split()


def _find_in_command(words: list[str], script: ShellScript) -> Iterator[list[str]]:
    """Yield the invocations that one command makes, itself or through another program."""
    program = _parse_program_name(words[0])
    arguments = words[1:]
    if program in (PROGRAM, f"{PROGRAM}-ledger"):
        yield arguments
    elif _PYTHON.fullmatch(program):
        yield from _find_in_python(arguments, script)
    elif program == "eval":
        yield from find_invocations(" ".join(arguments))
    elif program in _SHELLS:
        yield from _find_in_shell(arguments, script)
    elif program in _RUNNERS:
        only_looks_up = program == "command" and arguments[:1] in (["-v"], ["-V"])
        if not only_looks_up:
            yield from _find_in_runner(arguments, _RUNNERS[program], script)
    elif program in _MANAGERS or program == "find":
        markers = ("-exec", "-execdir", "-ok") if program == "find" else ("run", "exec")
        for position, word in enumerate(arguments):
            if word in markers:
                operands = _MANAGERS.get(program, 0)
                yield from _find_in_runner(arguments[position + 1 :], operands, script)
                break


def _parse_program_name(word: str) -> str:
    """Return a program's name in lower case, without its folder, `.exe` or `@version`."""
    if lookup := _PATH_LOOKUP.fullmatch(word):
        word = lookup[1]
    file_name = re.split(r"[/\\]", word)[-1]
    return file_name.lower().removesuffix(".exe").partition("@")[0]


def _find_in_python(arguments: list[str], script: ShellScript) -> Iterator[list[str]]:
    """Yield the invocation in an interpreter's arguments: `-m brainconnect`, or a script's path."""
    for position, word in enumerate(arguments):
        module = word.removeprefix("-m")
        if module in (PROGRAM, f"{PROGRAM}.__main__") or word.endswith(f"{PROGRAM}/__main__.py"):
            yield arguments[position + 1 :]
            return
        if not word.startswith("-") and arguments[position - 1] not in ("-X", "-W"):
            yield from _find_in_command(arguments[position:], script)
            return


def _find_in_shell(arguments: list[str], script: ShellScript) -> Iterator[list[str]]:
    """Yield the invocations in the script that a nested shell is given."""
    for position, word in enumerate(arguments[:-1]):
        if _SCRIPT_OPTION.fullmatch(word):
            yield from find_invocations(" ".join(arguments[position + 1 :]))
            return
    if all(word.startswith("-") for word in arguments):
        # It reads its script from a here-document, or from what another command prints.
        printed = [
            " ".join(command[1:])
            for command in script.commands
            if command and command[0] in ("echo", "printf")
        ]
        for text in script.here_documents + printed:
            yield from find_invocations(text.replace("\\n", "\n"))


def _find_in_runner(
    arguments: list[str], operands: int, script: ShellScript
) -> Iterator[list[str]]:
    """Skip a runner's own options and operands, and yield the invocations in what it runs.

    We do not know which options take a value. So a word after an option is tried as the program,
    and then the search goes on in case it was only a value.
    """
    for position, word in enumerate(arguments):
        previous = arguments[position - 1] if position else ""
        is_runners_own = word.startswith("-") or _ASSIGNMENT.match(word) or _NUMBER.fullmatch(word)
        if is_runners_own or previous in _OPTIONS_WITH_NAMES:
            continue
        if operands:
            operands -= 1
            continue
        yield from _find_in_command(arguments[position:], script)
        # The command may be one quoted word, as in `ssh host "brainconnect promote 7"`.
        if " " in word:
            yield from find_invocations(" ".join(arguments[position:]))

        if word in _TEXT_TOOLS or _parse_program_name(word) == PROGRAM:
            return
        may_be_value = previous.startswith("-") and previous != "--" and "=" not in previous
        # In `ssh -i key host`, the value `key` was counted as the operand that `host` really is.
        may_be_operand = position > 1 and arguments[position - 2].startswith("-")
        if not may_be_value and not may_be_operand:
            return
