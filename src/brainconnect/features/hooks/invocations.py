"""Finds where a shell script runs `brainconnect`, as opposed to where it mentions it."""

import re
from collections.abc import Iterator

from brainconnect.features.hooks.shell import Script

NAME = "brainconnect"

_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_LOOKED_UP = re.compile(r"(?:\$\(|`)(?:which|command -v|type -[pP]) +(\S+?) *[)`]")
_PYTHON = re.compile(r"python[\d.]*w?|py|pypy[\d.]*|\$.*")
_NUMBER = re.compile(r"[\d.]+[smhd]?")
_RUNS_TEXT = re.compile(r"(?i)-[a-z]{0,3}c|--command|-command|/c")
_SHELLS = set("sh bash zsh dash ksh fish pwsh powershell cmd su script".split())
_KEYWORDS = set("if then elif else while until do ! { export local readonly declare".split())
# Programs that run another, with the number of their own operands that come before it.
_RUNNERS = dict.fromkeys(
    "env sudo doas runuser command builtin exec time timeout nice ionice nohup setsid stdbuf "
    "xargs parallel watch uvx caffeinate unbuffer wsl".split(),
    0,
) | {"ssh": 1, "flock": 1}
# Those that do so after their word `run` or `exec`.
_MANAGERS = dict.fromkeys("uv pipx poetry pdm hatch pipenv pixi conda mamba micromamba".split(), 0)
_MANAGERS |= dict.fromkeys("docker docker-compose podman kubectl direnv".split(), 1)
_OPTIONS_WITH_NAMES = set("-u --user -g --group --from --with --spec --package --project".split())
_TEXT_TOOLS = set("grep egrep rg echo printf sed awk ls cat rm cp mv git pytest ruff mypy".split())


def find_invocations(text: str) -> Iterator[list[str]]:
    """The arguments of each run."""
    script = Script(text)
    variables: dict[str, str] = {}
    for command in script.commands:
        words = [part for word in command for part in _expanded(word, variables)]
        start = 0
        for word in words:
            if assigned := _ASSIGNMENT.fullmatch(word):
                variables[assigned[1]] = assigned[2]
            elif word not in _KEYWORDS:
                break
            start += 1
        if words := words[start:]:
            yield from _runs(words, script)


def _expanded(word: str, variables: dict[str, str]) -> list[str]:
    if (named := _VARIABLE.fullmatch(word)) and named[1] in variables:
        value = variables[named[1]]
        return [value] if _LOOKED_UP.fullmatch(value) else value.split()
    return [word]


def _runs(words: list[str], script: Script) -> Iterator[list[str]]:
    program, arguments = _program(words[0]), words[1:]
    if program in (NAME, f"{NAME}-ledger"):
        yield arguments
    elif _PYTHON.fullmatch(program):
        yield from _as_module(arguments, script)
    elif program == "eval":
        yield from find_invocations(" ".join(arguments))
    elif program in _SHELLS:
        yield from _in_shell(arguments, script)
    elif program in _RUNNERS:
        if not (program == "command" and arguments[:1] in (["-v"], ["-V"])):
            yield from _behind(arguments, _RUNNERS[program], script)
    elif program in _MANAGERS or program == "find":
        marks = ("-exec", "-execdir", "-ok") if program == "find" else ("run", "exec")
        if after := next((n + 1 for n, word in enumerate(arguments) if word in marks), 0):
            yield from _behind(arguments[after:], _MANAGERS.get(program, 0), script)


def _program(word: str) -> str:
    if looked_up := _LOOKED_UP.fullmatch(word):
        word = looked_up[1]
    return re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe").partition("@")[0]


def _as_module(arguments: list[str], script: Script) -> Iterator[list[str]]:
    for number, word in enumerate(arguments):
        module = word.removeprefix("-m")
        if module in (NAME, f"{NAME}.__main__") or word.endswith(f"{NAME}/__main__.py"):
            yield arguments[number + 1 :]
            return
        if not word.startswith("-") and arguments[number - 1] not in ("-X", "-W"):
            yield from _runs(arguments[number:], script)
            return


def _in_shell(arguments: list[str], script: Script) -> Iterator[list[str]]:
    for number, word in enumerate(arguments[:-1]):
        if _RUNS_TEXT.fullmatch(word):
            yield from find_invocations(" ".join(arguments[number + 1 :]))
            return
    if all(word.startswith("-") for word in arguments):
        # It reads its script from a here-document, or from what an earlier command prints.
        printed = [" ".join(c[1:]) for c in script.commands if c[:1] in (["echo"], ["printf"])]
        for text in script.inputs + printed:
            yield from find_invocations(text.replace("\\n", "\n"))


def _behind(arguments: list[str], operands: int, script: Script) -> Iterator[list[str]]:
    """Passes over a runner's own arguments. A word after an option may be its value, or not."""
    for number, word in enumerate(arguments):
        before = arguments[number - 1] if number else ""
        is_its_own = word.startswith("-") or _ASSIGNMENT.match(word) or _NUMBER.fullmatch(word)
        if is_its_own or before in _OPTIONS_WITH_NAMES:
            continue
        may_be_value = before.startswith("-") and before != "--" and "=" not in before
        if operands:
            operands -= 1
            continue
        yield from _runs(arguments[number:], script)
        if " " in word:
            yield from find_invocations(" ".join(arguments[number:]))
        took_an_operand = number > 1 and arguments[number - 2].startswith("-")
        if word in _TEXT_TOOLS or _program(word) == NAME or not (may_be_value or took_an_operand):
            return
