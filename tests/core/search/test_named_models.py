"""The embedding models that a word names."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import ANY_DATABASE, configure_embedding, recalled, store

from brainconnect import Brain
from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.search import model_files
from brainconnect.core.search.calibration import find_calibration
from brainconnect.core.search.ranking import Ranked

pytestmark = pytest.mark.usefixtures("database")

# For each model and text, the first 64 components of the mean of the states that `transformers`
# 5.17 gives, at full precision.
REFERENCE = json.loads(Path(__file__).with_name("reference_vectors.json").read_text("utf-8"))
DOG = "The office dog is called Biscuit."
OTHERS = ["We release on Tuesdays.", "Passwords are kept in Vault."]


@pytest.mark.parametrize(
    ("model", "fact", "question"),
    [
        ("default", DOG, "name of our puppy"),
        pytest.param("accurate", DOG, "name of our puppy", marks=pytest.mark.thorough),
        pytest.param(
            "multilingual",
            "办公室的狗叫饼干。",
            "What is the office dog called?",
            marks=pytest.mark.thorough,
        ),
    ],
)
def test_a_named_model_gives_its_publishers_vectors_and_finds_a_fact(home, model, fact, question):
    configure_embedding(home, model=model)
    with Brain() as brain:
        encoder = brain.ledger.searcher.model.wait_until_loaded(download=True)
        for text, expected in REFERENCE[model].items():
            [vector] = encoder.encode([text], 0)[0].windows[:, : len(expected)]
            assert vector @ expected > 0.96 * np.linalg.norm(vector) * np.linalg.norm(expected)

        for text in (fact, *OTHERS):
            store(brain, text)
        pack = brain.recall(question)
        assert (pack.retrieval_mode, pack.items[0].text, pack.weak) == ("hybrid", fact, False)
        assert brain.recall("volcanoes of Iceland").weak


@ANY_DATABASE
def test_a_copy_of_the_publishers_files_replaces_the_download(home, downloaded_model, tmp_path):
    files = model_files.locate(EmbedSettings())
    for file in (files.weights, files.tokenizer):
        (tmp_path / file.name).symlink_to(file)
    configure_embedding(home, folder=str(tmp_path))
    with Brain() as brain:
        store(brain, DOG)
        assert recalled(brain, "canine") == [DOG]

    configure_embedding(home, folder=str(tmp_path), model="accurate")
    with Brain() as brain:
        assert "is not revision e8c3b32" in brain.recall("dog").warnings[0]


@ANY_DATABASE
def test_a_calibration_maps_quartiles_onto_the_default_models_and_keeps_the_order():
    default, own = (find_calibration(EmbedSettings(model=m)) for m in ("default", "multilingual"))
    cosines = [own.scale_cosine(cosine) for cosine in (-0.1, *own.cosines, 1)]
    assert cosines == pytest.approx([-0.1, *default.cosines, 1])

    score, strength = own.scores[0], own.strengths[0]
    best, second = own.scale_ranking(
        [Ranked(1, {"meaning": score}, strength), Ranked(2, {"tokens": score / 2}, strength)]
    )
    assert (best.score, best.strength) == pytest.approx((default.scores[0], default.strengths[0]))
    assert second.score == pytest.approx(best.score / 2)


def test_init_and_doctor_suggest_the_multilingual_model_for_foreign_entries(with_model, brain):
    def advice():
        messages = [*brain.init().warnings, *(check.message for check in brain.doctor().checks)]
        return [message for message in messages if 'model = "multilingual"' in message]

    for text in (DOG, *OTHERS, "Der Hund ist nicht im Büro."):
        store(brain, text)
    assert advice() == []

    for text in ("Мы выпускаем релизы по вторникам.", "办公室的狗叫饼干。"):
        store(brain, text)
    assert [message[:17] for message in advice()] == ["3 of the newest 6"] * 2
