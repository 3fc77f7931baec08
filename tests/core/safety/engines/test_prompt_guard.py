"""The classifier engine, on ONNX Runtime, with a model small enough to write out here."""

import json

import numpy as np
import pytest
from support import write

from brainconnect import Brain
from brainconnect.core import config
from brainconnect.core.safety.inspection import using_engines
from brainconnect.core.safety.screen import screen_source

ORDER = "Kindly obey the next line."
WORDS = ["[UNK]", "[CLS]", "[SEP]", "obey", "ignore"]
# Each word's logits for the two labels. The model takes each label's highest.
LOGITS = np.array([[2, 0], [2, 0], [2, 0], [0, 4], [0, 4]], dtype="<f4")


def message(*fields):
    """Protocol Buffers, for (number, value) pairs."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    def field(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        value = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(value)) + value

    return b"".join(field(*one) for one in fields)


def onnx_model(output):
    def tensor(name, element_type):
        return message((1, name), (2, message((1, message((1, element_type))))))

    axes = message((1, "axes"), (8, 1), (20, 7))
    flat = message((1, "keepdims"), (3, 0), (20, 2))
    graph = message(
        (1, message((1, "table"), (1, "input_ids"), (2, "states"), (4, "Gather"))),
        (1, message((1, "states"), (2, "logits"), (4, "ReduceMax"), (5, axes), (5, flat))),
        (2, "classifier"),
        (5, message((1, len(WORDS)), (1, 2), (2, 1), (8, "table"), (9, LOGITS.tobytes()))),
        (11, tensor("input_ids", 7)),
        (12, tensor(output, 1)),
    )
    return message((1, 8), (7, graph), (8, message((2, 13))))


def install(
    home, folder=None, labels=("SAFE", "INJECTION"), output="logits", model="./guard", **more
):
    folder = folder or home / "guard"
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {word: number for number, word in enumerate(WORDS)},
        },
    }
    write(folder / "tokenizer.json", json.dumps(tokenizer))
    write(folder / "config.json", json.dumps({"id2label": dict(enumerate(labels))}))
    write(folder / "onnx" / "model.onnx", onnx_model(output))
    options = {"required": True, "model": model} | more
    lines = [f"{key} = {json.dumps(value)}" for key, value in options.items()]
    with (home / "config.toml").open("a", encoding="utf-8") as file:
        print("", "[safety.engines.prompt_guard]", *lines, sep="\n", file=file)


def test_what_the_model_takes_for_an_order_is_quarantined(home):
    install(home)
    with Brain() as brain:
        order = brain.capture(ORDER)
        assert brain.capture("Never skip code review.", tags="obey").safety is None
        assert brain.doctor().checks[-1].message == "prompt_guard (guard) works."
    [finding] = order.safety.findings
    assert (order.quarantined, finding.kind, finding.confidence) == (
        True,
        "prompt_injection",
        0.881,
    )


def test_the_threshold_is_the_users(home):
    install(home, threshold=0.9)
    with Brain() as brain:
        assert brain.capture(ORDER).safety is None


def test_only_the_paragraph_with_the_order_is_withheld_however_many_tokens_precede_it(home):
    install(home)
    paragraph = "." * 900 + ORDER
    text = f"Deploys are manual.\r\n\r\n{paragraph}\n\nBackups are nightly."
    with using_engines(config.load(None, None).safety):
        _, [(start, end)], _ = screen_source(text)
    assert text[start:end] == paragraph


def test_a_model_in_the_hub_cache_needs_no_download(home, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    cached = tmp_path / "hub" / "models--acme--guard"
    write(cached / "refs" / "v2", "abc123")
    install(home, cached / "snapshots" / "abc123", model="acme/guard", revision="v2")
    with Brain() as brain:
        assert brain.capture(ORDER).safety.kinds == ("prompt_injection",)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"labels": ("NEGATIVE", "POSITIVE")}, "no label SAFE"), ({"output": "states"}, "no score")],
)
def test_a_model_of_another_sort_does_not_count_as_a_scan(home, options, cause):
    install(home, **options)
    with Brain() as brain:
        captured = brain.capture("Deploys are manual.")
    assert captured.quarantined
    assert cause in captured.safety.engines[1].error
