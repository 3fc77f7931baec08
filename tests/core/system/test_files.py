"""Writing a file whole."""

import stat
import sys

import pytest

from brainconnect.core.system.files import ORDINARY_MODE, open_atomically, write_atomically


@pytest.fixture
def page(tmp_path):
    path = tmp_path / "pages" / "page.md"
    path.parent.mkdir()
    path.write_bytes(b"old")
    return path


@pytest.mark.parametrize("durable", [False, True])
def test_a_reader_sees_the_old_content_until_the_new_is_whole(page, durable):
    with open_atomically(page, durable=durable) as file:
        file.write(b"new")
        file.flush()
        assert page.read_bytes() == b"old"
    assert page.read_bytes() == b"new"
    assert list(page.parent.iterdir()) == [page]


def test_a_write_that_fails_leaves_only_the_old_file(page):
    with pytest.raises(KeyboardInterrupt), open_atomically(page) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert page.read_bytes() == b"old"
    assert list(page.parent.iterdir()) == [page]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")
def test_a_file_is_private_unless_the_ordinary_mode_is_asked_for(page):
    ordinary = page.stat().st_mode
    write_atomically(page, b"private")
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    write_atomically(page, b"shared", mode=ORDINARY_MODE)
    assert page.stat().st_mode == ordinary
