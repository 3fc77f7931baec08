"""The one-time links with which a person logs in at `brainconnect ui`."""

import sys
from pathlib import Path

import pexpect
import pytest
from support import COMMAND, EVERYWHERE, INJECTION, SQLITE, THIRTY, write
from support.logins import Visitor, run_ui_command
from support.servers import eventually

from brainconnect import Forbidden
from brainconnect.auth.local_auth import LocalAuth


@EVERYWHERE
def test_ui_opens_a_link_that_works_once_and_without_it_nothing_can_be_done(brain, tmp_path):
    brain.capture(THIRTY)
    brain.capture(INJECTION)
    opener = write("open.py", "import sys; open('opened', 'w').write(sys.argv[1])")
    with run_ui_command(BROWSER=f"{sys.executable} {opener} %s") as started:
        opened = tmp_path / "opened"
        argument = eventually(lambda: opened.exists() and opened.read_text())
        link = started["login_url"].partition("#login=")[2]
        redirect = Path(argument.removeprefix("file://"))
        assert (link in argument, started["login_url"] in redirect.read_text()) == (False, True)
        assert (redirect.stat().st_mode | redirect.parent.stat().st_mode) & 0o077 == 0
        owner, stranger = Visitor(started["url"]), Visitor(started["url"])
        assert stranger.log_in("guess").status_code == 401
        assert owner.log_in(link).status_code == 200

        assert "has been used" in stranger.log_in(link).text
        for path, status in (("v1/inbox", 401), ("v1/recall", 401), ("../v1/promote", 404)):
            assert stranger.post(path).status_code == status
        assert stranger.post("../mcp").status_code == 404

        cards = owner.post("v1/cards", refs=[1, 2]).json()
        decisions = [
            {"ref": c["entry"]["id"], "seal": c["seal"], "action": "promote"} for c in cards
        ]
        assert owner.post("v1/decide", decisions=decisions).status_code == 200
        assert [claim.promoted_by for claim in brain.claims()] == [brain.whoami().name]
        owner.post("logout")
        assert not owner.is_in
    assert not redirect.parent.exists()


@SQLITE
def test_a_link_is_good_for_ten_minutes_and_its_login_for_a_week(database, clock):
    desk = LocalAuth(None)
    early, late = desk.new_link(), desk.new_link()
    clock.shift(599)
    desk.log_in(early, "first")
    clock.shift(2)
    with pytest.raises(Forbidden, match="minutes old"):
        desk.log_in(late, "second")
    assert desk.logged_in("first").role == "reviewer"
    clock.shift(7 * 86_400)
    with pytest.raises(Forbidden, match="no longer"):
        desk.logged_in("first")
    desk.close()


@SQLITE
def test_enter_prints_another_link(database):
    terminal = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "ui", "--no-open"], timeout=60)
    try:
        for _ in range(2):
            terminal.expect(r"(http://\S+/ui/)#login=(\w{64})")
            url, link = (part.decode() for part in terminal.match.groups())
            assert Visitor(url).log_in(link).status_code == 200
            terminal.sendline()
        terminal.sendintr()
        terminal.expect(pexpect.EOF)
        assert (terminal.wait(), b"Traceback" in terminal.before) == (0, False)
    finally:
        terminal.close(force=True)
