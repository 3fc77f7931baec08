"""Writes the files that follow from the declared operations and tools: python -m devtools.generate

`brain.py`, `async_brain.py` and `exports.py` are plain tables that editors and type checkers read,
and `mcp/openings.json` lets `mcp serve` answer early. A test fails when one is stale.
"""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import get_args, get_type_hints

from brainconnect.core.model import errors
from brainconnect.core.model.agent_tool import AgentTool
from brainconnect.core.model.serialization import to_json
from brainconnect.core.operations.declaration import OPERATIONS, Operation
from brainconnect.mcp.openings import RECORDING
from devtools.openings import render_openings

PACKAGE = Path(__file__).parent.parent / "src" / "brainconnect"
_RUFF_SETTINGS = PACKAGE.parents[1] / "pyproject.toml"
# Public, though no operation's signature names them.
_ALWAYS_EXPORTED = (
    AgentTool,
    errors.BackendError,
    errors.BrainError,
    errors.Forbidden,
    errors.InvalidRequest,
    errors.NotFound,
    errors.RateLimited,
    errors.SafetyRefused,
    errors.StateConflict,
    to_json,
)


def find_operations() -> dict[str, list[Operation]]:
    """Import each module that declares operations, and return them by the module's name."""
    found = {}
    for file in sorted(PACKAGE.rglob("*.py")):
        if "\n@operation(" in file.read_text(encoding="utf-8"):
            module = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
            import_module(module)
            found[module] = [op for op in OPERATIONS.values() if op.function.__module__ == module]
    return found


def render_brain(operations: dict[str, list[Operation]]) -> str:
    """Return brain.py."""
    imports, table = [], []
    for module, declared in operations.items():
        package, _, name = module.rpartition(".")
        alias = _alias(module)
        imports.append(f"from {package} import {name} as {alias}")
        table += ["", *(f"    {op.name} = {alias}.{op.name}" for op in declared)]
    lines = [
        '"""`Brain`: a session with each operation as a method. `make generate` writes it."""',
        *imports,
        "from brainconnect.core.model.agent_tool import AgentTool",
        "from brainconnect.core.operations.session import Session",
        "class Brain(Session):",
        *_read_written_by_hand(PACKAGE / "brain.py"),
        *table,
    ]
    return _format("\n".join(lines))


def render_async_brain(operations: dict[str, list[Operation]]) -> str:
    """Return async_brain.py."""
    table = []
    for declared in operations.values():
        table += ["", *(f"    {op.name} = awaitable(Brain.{op.name})" for op in declared)]
    lines = [
        '"""`AsyncBrain`: each operation as an `async` method. `make generate` writes it."""',
        "from brainconnect.async_session import AsyncSession, awaitable",
        "from brainconnect.brain import Brain",
        "class AsyncBrain(AsyncSession):",
        *_read_written_by_hand(PACKAGE / "async_brain.py"),
        *table,
    ]
    return _format("\n".join(lines))


def _read_written_by_hand(file: Path) -> list[str]:
    """Return the docstring and the `def` methods of a generated file's class, which are kept."""
    source = file.read_text(encoding="utf-8")
    [table] = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)]
    kept = [node for node in table.body if not isinstance(node, ast.Assign)]
    return [f"    {ast.get_source_segment(source, node)}" for node in kept]


def _alias(module: str) -> str:
    """Name a module of operations after its place, as in `core_review` or `lanes_operations`."""
    *_, grandparent, parent, name = module.split(".")
    return f"{grandparent}_{name}" if parent == "operations" else f"{parent}_{name}"


def render_exports(operations: dict[str, list[Operation]]) -> str:
    """Return exports.py: `Brain`, the errors, and each record that an operation takes or gives."""
    exported = set(_ALWAYS_EXPORTED)
    for declared in operations.values():
        for op in declared:
            for hint in op.hints.values():
                exported |= _records_in(hint)
    modules = {"Brain": "brainconnect.brain"}
    for one in exported:
        if modules.setdefault(one.__name__, one.__module__) != one.__module__:
            sys.exit(f"Two public records are named {one.__name__}; rename the new one.")
    lines = [
        '"""The names that `brainconnect` exports. `make generate` writes this file."""',
        *(f"from {module} import {name}" for name, module in modules.items()),
        "from typing import TYPE_CHECKING",
        "# It is slow to import, so `brainconnect` loads it only when it is asked for.",
        "if TYPE_CHECKING: from brainconnect.async_brain import AsyncBrain",
        f"__all__ = {sorted([*modules, 'AsyncBrain'])}",
    ]
    return _format("\n".join(lines))


def _records_in(hint: object) -> set[type]:
    """Return our own classes in a type, and those in their fields."""
    is_ours = isinstance(hint, type) and hint.__module__.startswith("brainconnect")
    found = {hint} if is_ours else set()
    for part in get_type_hints(hint).values() if is_ours else get_args(hint):
        found |= _records_in(part)
    return found


def _format(source: str) -> str:
    """Sort the imports and format the code, as the linter wants them."""
    for arguments in (["check", "--quiet", "--fix-only", "--select=I,RUF022"], ["format"]):
        command = [sys.executable, "-m", "ruff", *arguments, f"--config={_RUFF_SETTINGS}", "-"]
        source = subprocess.check_output(command, input=source, encoding="utf-8")
    return source


def render_files() -> dict[Path, str]:
    """Return what each generated file should hold."""
    operations = find_operations()
    return {
        PACKAGE / "brain.py": render_brain(operations),
        PACKAGE / "async_brain.py": render_async_brain(operations),
        PACKAGE / "exports.py": render_exports(operations),
        RECORDING: render_openings(),
    }


if __name__ == "__main__":
    for path, text in render_files().items():
        path.write_text(text, encoding="utf-8")
