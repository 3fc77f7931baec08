"""The judge, with the real model."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

from brainconnect.core.config.settings import EmbedSettings, JudgeSettings
from brainconnect.core.judge import VERSION, Judge, Verdict, files, layer
from brainconnect.core.model.errors import ModelUnavailable

POETRY = "Dependencies are managed with Poetry, so run `poetry install` after cloning."
UV = "All dependencies are managed by uv; `uv sync` sets up a fresh clone."
RULES = [
    "Write commit messages in the imperative.",
    "The dev server listens on port 3000.",
    "Screenshots belong in the docs folder.",
]


@pytest.fixture(scope="module")
def judge():
    shared = Judge(JudgeSettings(), EmbedSettings())
    shared.download()
    return shared


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    return tmp_path / "hub"


def as_list(items):
    return "\n".join(f"- {item}" for item in items)


def test_a_replaced_tool_outdates_a_note_that_it_never_mentions(judge):
    assert judge.judge(POETRY, UV).outdates


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We use Docker.", "We use Poetry for packaging."),
        ("Staging keeps logs for 7 days.", "Production keeps logs for 90 days."),
        ("Sessions expire after an hour.", "A session lasts 60 minutes."),
        (POETRY, POETRY),
        (POETRY, " "),
        ("", ""),
    ],
)
def test_notes_that_both_hold_are_not_flagged(judge, old, new):
    assert judge.judge(old, new)[1:] == (False, "")


def test_the_reason_is_the_clause_that_differs(judge):
    old = "The worker reads jobs from Redis. It retries a failed job three times, and logs to Loki."
    verdict = judge.judge(old, "The worker gives a failed job ten retries.")
    assert verdict.clause == "It retries a failed job three times"


def test_a_list_is_judged_by_the_bullet_that_changed(judge):
    changed = [rule.replace("3000", "4000") for rule in RULES]
    assert judge.judge(as_list(RULES), as_list(changed)).clause == RULES[1]
    assert not judge.judge(as_list(RULES), as_list(reversed(RULES))).outdates


def test_a_sentence_far_past_the_models_window_is_read(judge):
    filler = " ".join(f"Chapter {number} describes a widget." for number in range(500))
    verdict = judge.judge(f"{filler} {RULES[1]}", "The dev server listens on port 4000.")
    assert verdict.clause == RULES[1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Der Server läuft auf Port 8080.", "Wir nutzen Docker für alle Dienste."),
        ("Testy uruchamiamy przed każdym wdrożeniem.", "Kopie zapasowe robimy co noc."),
        ("Сервер слушает порт 8080.", "The server listens on port 9090."),
        ("服务器使用 8080 端口。", "我们使用 Docker。"),
    ],
)
def test_what_is_not_english_is_not_judged(judge, old, new):
    assert judge.judge(old, new) == Verdict(0, outdates=False)


def test_a_folder_stands_in_for_the_cache(judge, tmp_path):
    for name in (files.WEIGHTS, files.TOKENIZER):
        (tmp_path / name).symlink_to(files.locate(JudgeSettings()) / name)
    from_folder = Judge(JudgeSettings(folder=tmp_path), EmbedSettings())
    assert from_folder.judge(POETRY, UV) == judge.judge(POETRY, UV)


def test_other_weights_are_refused(tmp_path):
    for name in (files.WEIGHTS, files.TOKENIZER):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ModelUnavailable, match="damaged, or are not revision"):
        Judge(JudgeSettings(folder=tmp_path), EmbedSettings()).judge(POETRY, UV)


@pytest.mark.parametrize(
    ("settings", "embed", "message"),
    [
        (JudgeSettings(enabled=False), EmbedSettings(), "set enabled = true"),
        (JudgeSettings(), EmbedSettings(download=False), "downloading is switched off"),
        (JudgeSettings(), EmbedSettings(folder=Path("mine")), "downloading is switched off"),
        (JudgeSettings(folder=Path("mine")), EmbedSettings(), r"correct \[judge\] folder"),
    ],
)
def test_nothing_is_downloaded_against_the_settings(empty_cache, settings, embed, message):
    judge = Judge(settings, embed)
    judge.download()
    assert (judge.is_present(), empty_cache.exists()) == (False, False)
    with pytest.raises(ModelUnavailable, match=message):
        judge.judge(POETRY, UV)


def test_judging_never_downloads(empty_cache):
    with pytest.raises(ModelUnavailable, match="run `brainconnect init`"):
        Judge(JudgeSettings(), EmbedSettings()).judge(POETRY, UV)


def test_the_version_names_the_layer_that_ships():
    content = Path(layer.__file__).with_suffix(".onnx").read_bytes()
    assert hashlib.sha256(content).hexdigest()[:12] in VERSION
    assert len(content) < 2_000_000


def test_importing_the_judge_loads_no_numeric_library():
    script = "import sys, brainconnect.core.judge; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "onnxruntime", "tokenizers"} & {*loaded}
