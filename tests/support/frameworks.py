"""Runs the examples of the manual's page on agent frameworks."""

from support import ROOT
from support.manual import read_page


def run_example(anchor, model):
    """Run the one example under a heading, with a scripted model."""
    blocks = read_page(ROOT / "docs" / "frameworks.md").blocks
    [example] = [block.text for block in blocks if block.anchor == anchor]
    exec(example, {"model": model})
