"""A sync that is stopped anywhere changes no fact, and loses no edit of a person's."""

import os
import random
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import DIRECTLY, IS_THOROUGH, SIXTY, SQLITE, THIRTY, sql, store
from support.mirrors import Clone, create_remote, fact_files
from support.repositories import git

from brainconnect import BackendError, Brain
from brainconnect.core.model.errors import Busy
from brainconnect.features.mirror import checkout, recovery

pytestmark = SQLITE
pytest.importorskip("resource", reason="It needs fork and resource limits.")
from support import interrupted_syncs  # noqa: E402

SEED = int(os.environ.get("SEED", "0"))
LUNCH, DOOR, QUEUE = "Lunch is at noon.", "The door is green.", "The queue is Beanstalk."
PARKING, BACKUPS = "Parking is behind the depot.", "Backups run nightly."
WIKI, COFFEE = "The wiki lives on the intranet.", "Coffee comes from Porto."
NEW_QUEUE, STANDUP = "The queue is RabbitMQ.", "Standup happens in the kitchen."


def long_fact(name):
    return " ".join(f"Step {n} of the {name} runbook checks valve {n}." for n in range(220))


def standing():
    return sorted(sql("SELECT text, status FROM entries"))


def trusted():
    return {text for text, status in standing() if status == "promoted"}


def reword(path, old, new):
    path.write_text(path.read_text().replace(f"\n{old}\n", f"\n{new}\n"))


def find(text):
    return fact_files("home/mirror/curated").get(text)


@contextmanager
def saved_state():
    """Gives a function that puts the home and the remote back as they are now."""
    names = ("home", "remote.git")
    for name in names:
        shutil.copytree(name, f"saved/{name}")

    def put_back():
        for name in names:
            shutil.rmtree(name)
            shutil.copytree(f"saved/{name}", name)

    yield put_back
    shutil.rmtree("saved")


def chosen_stops(steps, count):
    """Every step under THOROUGH. Otherwise a seeded few, half of them among the renames."""
    if IS_THOROUGH:
        return range(len(steps))
    renames = [n for n, step in enumerate(steps) if step.startswith("os.rename")]
    picker = random.Random(SEED)
    return picker.sample(renames, count // 2) + picker.sample(range(len(steps)), count // 2)


def kill_sync(stop, steps, remote):
    status = interrupted_syncs.kill_at(stop, Brain.sync, remote=remote)
    # New entries get random uids. Where two share a record file, the sync has fewer steps.
    assert status == -signal.SIGKILL or (status == 0 and stop >= len(steps) - 9)


def sync_and_check(remote, where=""):
    """One plain sync succeeds; then the folder and the remote hold just the trusted facts."""
    with Brain() as brain:
        synced = brain.sync()
    assert synced.ok, (where, synced)
    assert git("home/mirror", "status", "--short") == "", where
    assert git("home/mirror", "rev-parse", "HEAD") == git(remote, "rev-parse", "main"), where
    assert set(fact_files("home/mirror/curated")) == trusted(), where
    return synced


@pytest.fixture
def busy_remote(database):
    """A mirror with changes waiting in the ledger, on the remote and in its own folder."""
    with Brain() as brain:
        for text in (THIRTY, LUNCH, DOOR, QUEUE, PARKING, BACKUPS, WIKI):
            store(brain, text)
        brain.sync_init(remote := create_remote())
        brain.edit(4, NEW_QUEUE), brain.archive("claim_5"), brain.retag(6, ["ops"])
        store(brain, long_fact("boiler"))
    clone = Clone(remote)
    clone.change(THIRTY, "is 30", "is 60"), clone.push()
    reword(find(LUNCH), LUNCH, "Lunch is at one.")
    find(WIKI).unlink()
    Path("home/mirror/curated/coffee.md").write_text(f"---\nowner: lena\n---\n{COFFEE}\n")
    return remote


@pytest.mark.slow
def test_a_sync_killed_at_any_step_ends_as_if_it_had_not_been(busy_remote):
    with saved_state() as put_back:
        steps = interrupted_syncs.list_steps(Brain.sync)
        expected = standing()
        assert trusted() == {
            *(SIXTY, "Lunch is at one.", DOOR, NEW_QUEUE, BACKUPS, COFFEE, long_fact("boiler"))
        }
        for stop in chosen_stops(steps, 4):
            put_back()
            kill_sync(stop, steps, busy_remote)
            sync_and_check(busy_remote, where := (stop, steps[stop]))
            assert standing() == expected, where
            assert "owner: lena" in Path("home/mirror/curated/coffee.md").read_text(), where


@pytest.mark.slow
def test_what_a_person_changes_after_the_kill_is_taken_in(busy_remote):
    with saved_state() as put_back:
        steps = interrupted_syncs.list_steps(Brain.sync)
        for stop in chosen_stops(steps, 4):
            put_back()
            kill_sync(stop, steps, busy_remote)
            # A file that the sync leaves alone, one that it rewrites, and two edits of edits.
            reword(find(DOOR), DOOR, "The door is red.")
            reword(find(BACKUPS), BACKUPS, "Backups run hourly.")
            [lunch] = Path("home/mirror/curated").glob("lunch-*")
            reword(lunch, "Lunch is at one.", "Lunch is at two.")
            reword(Path("home/mirror/curated/coffee.md"), COFFEE, "Coffee comes from Lyon.")
            Path("home/mirror/curated/standup.md").write_text(STANDUP)
            expected = {SIXTY, NEW_QUEUE, STANDUP, "The door is red.", "Backups run hourly."}
            expected |= {"Lunch is at two.", "Coffee comes from Lyon."}
            # A file that is new with this sync can be deleted once it is there.
            if boiler := next(Path("home/mirror/curated").glob("step-0-*"), None):
                boiler.unlink()
            else:
                expected.add(long_fact("boiler"))
            sync_and_check(busy_remote, where := (stop, steps[stop]))
            assert trusted() == expected, where


def test_an_edit_to_a_file_that_the_stopped_sync_was_to_remove_is_kept(busy_remote):
    assert interrupted_syncs.kill_at("git reset", Brain.sync, remote=busy_remote) == -signal.SIGKILL
    reword(find(QUEUE), QUEUE, "The queue is Kafka.")
    with Brain() as brain:
        assert [edit.outcome for edit in brain.sync().edits] == ["conflict"]
    disputed = Clone(busy_remote, "after").facts("contradictions/facts")
    assert set(disputed) == {NEW_QUEUE, "The queue is Kafka."}


@pytest.mark.parametrize("tidying", ["commit -qam Tidy", "reset -q --hard", "checkout -q ."])
@pytest.mark.slow
def test_tidying_a_half_updated_folder_with_git_decides_nothing(database, tidying):
    with Brain() as brain:
        store(brain, QUEUE), store(brain, LUNCH), store(brain, DOOR)
        brain.sync_init(remote := create_remote())
        brain.edit(1, NEW_QUEUE), brain.archive("claim_2"), store(brain, PARKING)
    expected = standing()
    with saved_state() as put_back:
        steps = interrupted_syncs.list_steps(Brain.sync)
        first = next(n for n, step in enumerate(steps) if step.startswith("os.rename lunch"))
        last = steps.index("os.rename catalog.json")
        for stop in range(first, last) if IS_THOROUGH else [first + 1]:
            put_back()
            interrupted_syncs.kill_at(stop, Brain.sync, remote=Path("nowhere"))
            for lock in Path("home/mirror/.git").rglob("*.lock"):
                lock.unlink()
            git("home/mirror", *tidying.split(), check=False)
            sync_and_check(remote, stop)
            assert standing() == expected, stop


@pytest.mark.parametrize("is_restore", [False, True])
@pytest.mark.slow
def test_a_killed_sync_init_is_finished_by_a_plain_sync(database, home, is_restore):
    remote = create_remote()
    with Brain() as brain:
        (
            store(brain, THIRTY),
            store(brain, long_fact("boiler")),
            store(brain, LUNCH, scopes="repo:b"),
        )
        if is_restore:
            brain.sync_init(remote)
    if is_restore:
        shutil.rmtree(home / "mirror")
        for file in home.glob("ledger.db*"):
            file.unlink()
        Brain().close()

    def init(brain):
        return brain.sync_init(remote, scopes=None if is_restore else "global")

    with saved_state() as put_back:
        steps = interrupted_syncs.list_steps(init)
        expected, mirrored = standing(), set(fact_files("home/mirror/curated"))
        assert len(expected) == 3 and len(mirrored) == 2 + is_restore
        for stop in chosen_stops(steps, 2):
            put_back()
            assert interrupted_syncs.kill_at(stop, init, remote=remote) == -signal.SIGKILL
            with Brain() as brain:
                # Until it has saved its arguments, it has not begun.
                has_begun = stop >= steps.index("git init")
                assert (brain.sync() if has_begun else init(brain)).ok, (stop, steps[stop])
            assert (standing(), set(fact_files("home/mirror/curated"))) == (expected, mirrored), (
                stop
            )
            assert git("home/mirror", "rev-parse", "HEAD") == git(remote, "rev-parse", "main")


@pytest.fixture
def small_disk(home):
    (folder := home / "mirror").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mounting, capture_output=True).returncode:
        pytest.skip("A small file system cannot be mounted here.")
    yield folder
    subprocess.run(["umount", folder], check=True)


@DIRECTLY
@pytest.mark.slow
def test_a_disk_that_fills_during_a_sync_changes_no_fact(brain, small_disk):
    store(brain, LUNCH), store(brain, DOOR), store(brain, long_fact("boiler"))
    brain.sync_init(remote := create_remote())
    filler, failures = small_disk / ".git" / "filler", 0
    for number, free_kb in enumerate(range(0, 200, 4 if IS_THOROUGH else 68)):
        brain.retag(3, [f"round-{number}"]), store(brain, f"Locker {number} " + "is big. " * 1200)
        expected = standing()
        filler.write_bytes(bytes(max(0, shutil.disk_usage(small_disk).free - 1024 * free_kb)))
        try:
            brain.sync()
        except BackendError as error:
            assert "nothing is lost" in str(error)
            failures += 1
        filler.unlink()
        assert brain.sync().edits == () and standing() == expected, free_kb
        assert git(small_disk, "status", "--short") == ""
        assert git(small_disk, "rev-parse", "HEAD") == git(remote, "rev-parse", "main")
        brain.archive(f"claim_{4 + number}"), brain.sync()
        git(small_disk, "gc", "-q", "--prune=now")
    assert failures >= 2


@pytest.mark.parametrize("limit", range(0, 12_000, 500) if IS_THOROUGH else [4_096])
def test_a_limit_on_the_size_of_files_cuts_no_fact(database, limit):
    with Brain() as brain:
        store(brain, LUNCH), store(brain, long_fact("boiler"))
        brain.sync_init(remote := create_remote())
        brain.retag(2, ["plant"])
    reword(find(LUNCH), LUNCH, "Lunch is at one.")
    assert interrupted_syncs.with_file_size_limit(limit, Brain.sync) == 1
    sync_and_check(remote)
    assert trusted() == {"Lunch is at one.", long_fact("boiler")} and len(standing()) == 3


def test_a_folder_that_gits_own_checkout_left_half_written_is_repaired(brain, home):
    texts = [long_fact(name) for name in ("boiler", "chiller", "pump")]
    for text in (*texts, LUNCH, DOOR, PARKING):
        store(brain, text)
    brain.sync_init(remote := create_remote())
    shutil.copytree(mirror := home / "mirror", "before")
    for number in (1, 2, 3):
        brain.retag(number, ["plant"])
    brain.archive("claim_6"), store(brain, long_fact("fan")), store(brain, BACKUPS)
    brain.sync_init(None)
    # The new commit's files are written in part, and the branch and the catalog are still the old.
    git("before", "fetch", "-q", mirror, f"main:{checkout.INTERRUPTED_CHECKOUT}")
    shutil.rmtree(mirror / ".git"), shutil.copytree("before/.git", mirror / ".git")
    files = fact_files(mirror / "curated")
    at_a_sentence = files[texts[0]].read_text().index("valve 70.") + len("valve 70.")
    os.truncate(files[texts[0]], at_a_sentence), os.truncate(files[texts[1]], 0)
    os.truncate(files[long_fact("fan")], 4_096), files[texts[2]].unlink()
    os.truncate(next(mirror.glob(".brainconnect/records/*")), 100)
    (mirror / ".git/index.lock").touch()
    reword(files[DOOR], DOOR, "The door is red.")
    reword(files[BACKUPS], BACKUPS, "Backups run hourly.")

    assert [edit.outcome for edit in sync_and_check(remote).edits] == ["superseded"] * 2
    assert trusted() == {*texts, long_fact("fan"), LUNCH, "The door is red.", "Backups run hourly."}
    assert git(mirror, "for-each-ref", "refs/brainconnect") == ""


@pytest.mark.parametrize("size", [0, 40, 3_333, 4_096, -10])
@pytest.mark.slow
def test_a_file_that_was_cut_short_is_written_again(brain, size):
    store(brain, text := long_fact("boiler"))
    brain.sync_init(remote := create_remote())
    path = find(text)
    path.write_bytes(path.read_bytes()[:size])
    Path("home/mirror/.git/index").write_bytes(b"")
    assert "cut short" in sync_and_check(remote).warnings[0]
    assert standing() == [(text, "promoted")]


def test_a_fact_that_a_person_shortened_is_not_taken_for_a_cut_file(brain):
    store(brain, text := f"{LUNCH}\n\n{DOOR}")
    brain.sync_init(remote := create_remote())
    path = find(text)
    path.write_text(path.read_text().partition(f"\n{DOOR}")[0])
    sync_and_check(remote)
    assert trusted() == {LUNCH}


@pytest.mark.skipif(not Path("/proc/self").exists(), reason="Processes cannot be listed here.")
def test_the_lock_of_a_git_that_is_still_running_is_left_alone(brain, home, monkeypatch):
    monkeypatch.setattr(recovery, "_WAIT_SECONDS", 0.1)
    brain.sync_init(None)
    command = ["git", "update-ref", "--stdin"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=home / "mirror", **pipes) as person:
        person.stdin.write(b"start\nupdate refs/heads/mine HEAD\nprepare\n"), person.stdin.flush()
        assert [person.stdout.readline() for _ in range(2)][-1] == b"prepare: ok\n"
        with pytest.raises(Busy, match=f"process {person.pid}"):
            brain.sync()
        person.kill()
    assert (home / "mirror/.git/refs/heads/mine.lock").exists() and brain.sync().ok
