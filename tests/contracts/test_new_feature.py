"""The contributor's page is right: its feature works, and the files that it names exist."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, SQLITE, forking, write
from support.manual import read_page, run_blocks

PAGE = read_page(ROOT / "docs" / "contributing.md")


def add_lines(file, diff):
    """Put a diff's added lines after its one line of context."""
    context, *added = (line[1:] for line in diff.splitlines(keepends=True))
    before = file.read_text(encoding="utf-8")
    assert before.count(context) == 1
    file.write_text(before.replace(context, context + "".join(added)), encoding="utf-8")
    return len(added)


def run_in(project, *arguments):
    ran = subprocess.run([sys.executable, *arguments], cwd=project, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@SQLITE
@pytest.mark.skipif(sys.platform == "win32", reason="The examples are for a POSIX shell.")
@pytest.mark.slow
def test_the_feature_takes_one_folder_and_two_lines(database, tmp_path, monkeypatch):
    project = tmp_path / "project"
    for folder in ("src", "devtools", "tests/support"):
        shutil.copytree(ROOT / folder, project / folder)
    contracts = ["tests/contracts/test_permissions.py", "tests/contracts/test_confinement.py"]
    for file in ("pyproject.toml", "tests/conftest.py", *contracts):
        write(project / file, (ROOT / file).read_bytes())
    monkeypatch.setenv("PYTHONPATH", str(project / "src"))
    # A forked command has the code that an earlier test imported, and not this copy's.
    monkeypatch.setattr(forking, "IS_POSSIBLE", False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    lines_elsewhere = 0
    for block in PAGE.blocks:
        if block.language == "diff":
            lines_elsewhere += add_lines(project / block.file, block.text)
        elif block.file:
            assert "/features/longest/" in block.file
            write(project / block.file, block.text)
    assert lines_elsewhere == 2

    run_in(project, "-m", "devtools.generate")
    run_in(project, "-m", "ruff", "check", "src/brainconnect/features/longest")
    chosen = "longest or own_operations and readonly or no_read_shows and keywords-repo"
    tests = ["tests/features/longest", *contracts, "-k", f"sqlite and ({chosen})"]
    assert "3 passed" in run_in(project, "-m", "pytest", f"--basetemp={tmp_path / 'inner'}", *tests)
    run_blocks([block for block in PAGE.blocks if block.language == "console"], monkeypatch)


def test_the_paths_that_it_names_exist():
    paths = [span for span in PAGE.spans if re.fullmatch(r"\w[\w./]*/[\w.]*", span)]
    folders = [ROOT, ROOT / "src/brainconnect", ROOT / "src/brainconnect/core"]
    missing = [path for path in paths if not any((folder / path).exists() for folder in folders)]
    assert len(paths) > 20
    assert missing == ["src/brainconnect/features/longest/"]
