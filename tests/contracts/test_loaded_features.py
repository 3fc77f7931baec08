"""A command loads only its own feature, and those that it calls."""

import re

import pytest
from support import SQLITE, THIRTY, store

_FEATURE = re.compile(r"\| +brainconnect\.features\.(\w+)")


def loaded_features(cli, line):
    """Run a command in a new interpreter, and return the features that it imported."""
    result = cli.run(*line.split(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == 0, result.stderr
    assert "brainconnect.core" in result.stderr
    return set(_FEATURE.findall(result.stderr))


@SQLITE
@pytest.mark.parametrize(
    ("line", "features"),
    [
        ("capture Builds use make.", set()),
        ("recall timeout", set()),
        ("brief", set()),
        ("promote 2", set()),
        ("pending list", {"documents", "code"}),
        ("pending", {"sources"}),
        ("gate", {"sources"}),
        ("lane list", {"lanes"}),
        ("whoami", {"access"}),
    ],
)
def test_a_command_loads_only_the_features_that_it_uses(brain, cli, line, features):
    store(brain, THIRTY)
    brain.capture("We release on Tuesdays.")
    assert loaded_features(cli, line) == features


@SQLITE
def test_recall_loads_the_code_feature_once_a_lens_is_chosen(brain, cli):
    brain.create_lens("legal")
    cli("lens", "use", "legal")
    assert loaded_features(cli, "recall timeout") == {"code"}
