"""A skill's file on disk: installing it, editing it, and leaving other files alone."""

import sys

import pytest
from support import EVERYWHERE, SQLITE, read_text, write
from support.skills import approve, create_release_skill

from brainconnect import Brain, InvalidRequest, StateConflict


@EVERYWHERE
def test_a_file_changed_on_disk_is_neither_installed_nor_overwritten(brain, own, installed):
    create_release_skill(brain)
    first = read_text(own)
    write(own, f"{first}\nMy own words.\n")

    assert "changed by hand" in brain.install_skill("releasing").warnings[0]
    assert read_text(installed) == first
    brain.edit_skill("releasing", description="Another.")
    with pytest.raises(StateConflict, match="--file"):
        approve(brain)
    assert (len(brain.skill("releasing").versions), "My own" in read_text(own)) == (1, True)

    assert "My own" in brain.edit_skill_from("releasing", own).body
    assert read_text(own) == first
    approve(brain)
    write(installed, "Mine.")
    with pytest.raises(StateConflict, match="changed by hand"):
        brain.install_skill("releasing")
    assert "delete it yourself" in brain.archive_skill("releasing").warnings[0]
    assert (read_text(installed), own.parent.exists()) == ("Mine.", False)


@SQLITE
@pytest.mark.parametrize("theirs", ["file", "folder", "link", "old marker", "another ledger"])
def test_install_leaves_what_is_not_ours(brain, installed, tmp_path, theirs):
    create_release_skill(brain)
    if theirs == "another ledger":
        with Brain(db="other.db", home=tmp_path / "other") as other:
            create_release_skill(other)
            other.install_skill("releasing")
    elif theirs == "link":
        installed.parent.parent.mkdir(parents=True)
        installed.parent.symlink_to(write(tmp_path / "dotfiles" / "SKILL.md", "Mine.").parent)
    else:
        write(installed.parent if theirs == "file" else installed, "Mine.")
        if theirs == "old marker":
            write(installed.with_name(".generated"), "generated\n")
    kept = installed.parent if theirs == "file" else installed
    before = read_text(kept)

    with pytest.raises(StateConflict, match=r"not one that we wrote|another ledger"):
        brain.install_skill("releasing")
    brain.archive_skill("releasing")
    assert (read_text(kept), brain.list_skills()[0].installed) == (before, False)


@SQLITE
def test_install_follows_claude_config_dir_and_archiving_takes_it_away(brain, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "elsewhere")
    create_release_skill(brain)
    brain.install_skill("releasing")
    notes = write("elsewhere/skills/releasing/notes.txt", "Mine.")
    assert len(brain.archive_skill("releasing").removed) == 2
    assert list(notes.parent.iterdir()) == [notes]

    brain.edit_skill("releasing", description="Another.")
    with pytest.raises(StateConflict, match="archived"):
        brain.install_skill("releasing")
    assert approve(brain).version == 2


@SQLITE
def test_the_editor_takes_a_change_and_keeps_one_that_is_refused(brain, cli, tmp_path):
    create_release_skill(brain)

    def editor(old, new):
        script = "import sys, pathlib; p = pathlib.Path(sys.argv[1])\n"
        write("editor.py", f"{script}p.write_text(p.read_text().replace({old!r}, {new!r}))")
        return {"VISUAL": f"{sys.executable} editor.py", "TMPDIR": str(tmp_path)}

    cli("skill", "edit", "releasing", env=editor("# Releasing", "# Shipping"))
    assert brain.skill("releasing").body.startswith("# Shipping")
    refused = cli.run("skill", "edit", "releasing", env=editor("name:", "hooks: x\nname:"))
    assert (refused.returncode, "remove 'hooks'" in refused.stderr) == (1, True)
    assert "hooks: x" in read_text(next(tmp_path.glob("releasing-*.md")))


@SQLITE
@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"---\nname: other\ndescription: x\n---\nBody", "another skill"),
        (b"---\ndescription: a: b\n---\nBody", "front matter"),
        (b"---\ndescription: x\nBody", "front matter"),
        (b"---\ndescription: [x]\n---\nBody", "must be text"),
        (b"---\ndescription: x\nallowed-tools: [[a]]\n---\nBody", "must be text"),
        (b"---\ndescription: x\n---\n", "needs a body"),
        (b"\x81\x8d", "UTF-8"),
        (b"x" * 300_000, "limit"),
    ],
    ids=range(8),
)
def test_a_bad_file_changes_nothing(brain, content, words):
    create_release_skill(brain)
    with pytest.raises(InvalidRequest, match=words):
        brain.edit_skill_from("releasing", write("SKILL.md", content))
    assert brain.skill("releasing").status == "approved"
