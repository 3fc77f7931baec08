"""Loading, the errors and the template all follow from each setting's declaration."""

import re

import pytest

from brainconnect import BackendError
from brainconnect.core import config
from brainconnect.core.config.settings import SOURCES_TABLE
from brainconnect.core.config.template import list_documented_settings, render_template


def load(home, content):
    (home / "config.toml").write_text(content, encoding="utf-8")
    return config.load(home, None)


def test_the_template_shows_the_defaults(tmp_path):
    uncommented = re.sub(r"(?m)^# (?=\w+ = )", "", render_template())
    assert "\nrecall_k = 8\n" in uncommented
    assert load(tmp_path, uncommented) == load(tmp_path, "")


def test_every_setting_refuses_a_value_of_another_type(tmp_path):
    for setting in list_documented_settings():
        header, table = f"[{setting.table}]", setting.table
        if table == SOURCES_TABLE:
            header, table = f"[{header}]", f"{table}.1"
        with pytest.raises(BackendError, match=re.escape(f"[{table}] {setting.key} must be")):
            load(tmp_path, f"{header}\n{setting.key} = 2024-01-01")


def test_a_number_out_of_range_is_refused(tmp_path):
    with pytest.raises(BackendError, match=r"\[sync\] delay must be from 0 to 86400"):
        load(tmp_path, "[sync]\ndelay = -1")


def test_an_undeclared_key_is_listed(tmp_path):
    assert load(tmp_path, "[sync]\ndelay = 1\npause = 2").unknown_keys == ("[sync] pause",)
