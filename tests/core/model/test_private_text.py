import pytest

from brainconnect.core.model.private_text import strip_private


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Ask <private>Mina</private> first.", "Ask [private] first."),
        ("a <PRIVATE>one\n\ntwo</Private > b <private>three</private>", "a [private] b [private]"),
        ("Go on. <private>never\nclosed", "Go on. [private]"),
        ("<private>a <private>b</private> c</private> d", "[private] d"),
        ('<private why="pay">90k</private>.', "[private]."),
        ("A stray </private> stays.", "A stray </private> stays."),
        ("#include <private/qt.h> <private-key>", "#include <private/qt.h> <private-key>"),
    ],
)
def test_private_spans_are_replaced(typed, kept):
    assert strip_private(typed) == kept
