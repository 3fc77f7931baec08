import re
import runpy

import pytest
from support import ROOT, THIRTY

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_current():
    generated = runpy.run_path(ROOT / "docs" / "generate.py")["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == generated, "run `make docs`"


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_example_runs(page, capsys):
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert THIRTY in capsys.readouterr().out.splitlines()[-1]


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []
