import re
import runpy
from typing import get_args, get_type_hints

import pytest
from support import ROOT, THIRTY

import brainconnect
from brainconnect.api.operation import OPERATIONS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    generated = runpy.run_path(ROOT / "docs" / "generate.py")["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == generated, "run `make docs`"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_example_runs(page, capsys):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert THIRTY in capsys.readouterr().out.splitlines()[-1]


def test_every_record_that_an_operation_takes_or_gives_is_public():
    def classes(hint):
        own = isinstance(hint, type) and hint.__module__.startswith("brainconnect")
        parts = get_type_hints(hint).values() if own else get_args(hint)
        return {one for part in parts for one in classes(part)} | ({hint} if own else set())

    hints = {hint for one in OPERATIONS.values() for hint in one.hints.values()}
    used = {one for hint in hints for one in classes(hint)}
    assert brainconnect.Item in used
    assert used <= {getattr(brainconnect, name) for name in brainconnect.__all__}


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []
