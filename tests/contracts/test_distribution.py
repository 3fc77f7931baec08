"""The demo, and the package as users install it."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, SIXTY, THIRTY, require
from support.repositories import commit_all, git

PAGE = "server/static"
UV = os.environ.get("UV") or shutil.which("uv")
# Taken at import, before each test's own home hides uv's cache and settings.
USER_ENVIRONMENT = dict(os.environ)


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
def test_the_demo_runs_the_loop_and_leaves_the_users_ledger_alone(downloaded_model, home):
    shown = run(sys.executable, ROOT / "examples" / "demo.py")
    before, after = shown.split("The person decides")
    assert "conflicts with claim_7" in before
    assert "QUARANTINED" in before
    _, recalled = after.split("Recall answers")
    assert (SIXTY in recalled, THIRTY in recalled) == (True, False)
    assert after.index("0003-queue") < after.index("0002-queue")
    assert not (home / "ledger.db").exists()


@pytest.mark.skipif(not UV or os.name != "posix", reason="needs uv and POSIX paths")
@pytest.mark.parametrize("way", ["wheel", "git URL"])
@pytest.mark.slow
def test_it_installs_and_runs_outside_the_checkout(with_model, tmp_path, way):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    if way == "wheel":
        run(UV, "build", "--wheel", source, env=USER_ENVIRONMENT)
        [wheel] = (source / "dist").glob("*.whl")
        requirement = f"{wheel}[all]"
    else:
        git(source, "init")
        commit_all(source)
        requirement = f"brainconnect-ledger[all] @ git+{source.as_uri()}"
    run(UV, "venv", "--python", sys.executable, "venv", env=USER_ENVIRONMENT)
    run(UV, "pip", "install", "--python", "venv/bin/python", requirement, env=USER_ENVIRONMENT)
    shutil.rmtree(source)

    run("venv/bin/brainconnect", "import", ROOT / "examples" / "decisions", "--promote")
    pack = json.loads(run("venv/bin/brainconnect", "recall", "where are pictures kept", "--json"))
    assert "photos" in pack["items"][0]["text"]
    run("venv/bin/brainconnect", "mcp", "serve", stdin=subprocess.DEVNULL)
    [installed] = tmp_path.glob("venv/lib/*/site-packages/brainconnect")
    assert (installed / "py.typed").exists()
    assert files_in(installed / PAGE) == files_in(ROOT / "src" / "brainconnect" / PAGE)


def test_the_pages_libraries_are_the_locked_ones(tmp_path):
    require((ROOT / "node_modules").exists(), "needs the npm packages: run `make node_modules`")
    run("node", "web/vendor.js", tmp_path / "vendor", cwd=ROOT)
    shipped = files_in(ROOT / "src" / "brainconnect" / PAGE / "vendor")
    assert files_in(tmp_path / "vendor") == shipped, "run `make vendor`"


def files_in(folder):
    files = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    assert files
    return files
