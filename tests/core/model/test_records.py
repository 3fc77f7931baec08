"""Records share their methods, and still behave as frozen dataclasses."""

import copy
from dataclasses import FrozenInstanceError, asdict, field, replace

import pytest

from brainconnect.core.model.serialization import positional_record, record


@record
class Note:
    text: str
    stars: int = 0
    data: dict = field(default_factory=dict)


@positional_record
class Point:
    x: int
    y: int = 0


def test_fields_keep_their_declared_order_and_their_defaults():
    note = Note(stars=2, text="a")
    assert repr(note) == "Note(text='a', stars=2, data={})"
    assert asdict(replace(note, stars=3)) == {"text": "a", "stars": 3, "data": {}}
    assert note.data is not Note(text="b").data


def test_equal_records_hash_alike_and_survive_copying():
    point = Point(1, y=2)
    assert {point, Point(y=2, x=1), copy.deepcopy(point)} == {Point(1, 2)}
    assert point != Point(1)


def test_a_record_cannot_be_changed():
    note = Note(text="a")
    with pytest.raises(FrozenInstanceError):
        note.text = "b"
    with pytest.raises(FrozenInstanceError):
        del note.text


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (lambda: Note(stars=1), "needs a value for text"),
        (lambda: Note(text="a", star=1), "no field named star"),
        (lambda: Note("a"), "too many values by position"),
        (lambda: Point(1, 2, 3), "too many values by position"),
        (lambda: Point(1, x=1), "multiple values"),
    ],
)
def test_a_wrong_call_is_refused(build, complaint):
    with pytest.raises(TypeError, match=complaint):
        build()
