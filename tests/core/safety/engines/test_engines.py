"""The optional engines. Gitleaks and TruffleHog are played by a script that prints their format."""

import base64
import json
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import INJECTION, files_holding, recalled, store, write, write_rows

from brainconnect import Brain
from brainconnect.core import config
from brainconnect.core.config.template import render_template
from brainconnect.core.ledger import review, review_scan
from brainconnect.core.model.errors import BackendError, SafetyRefused
from brainconnect.core.safety.inspection import using_engines
from brainconnect.core.safety.screen import mask_secrets, screen_source

# Made up, and of shapes that the baseline does not know.
ACME = "acme-" + "7Hq2Lm9Xv4Rt8Kp3"
# Only detect-secrets knows this shape.
TWILIO = "SK" + "7c1e94b0d25a63f8" * 2
PROGRAMS = ("gitleaks", "trufflehog")

STAND_IN = r"""
import base64, json, os, re, sys, time
if "stdin" not in sys.argv:
    print("8.28.0")
    sys.exit()
text = sys.stdin.buffer.read().decode()
with open(LOG, "a") as log:
    run = {"arguments": sys.argv[1:], "folder": os.getcwd(), "chars": len(text)}
    print(json.dumps(run | {"environment": list(os.environ)}), file=log)
open("spill", "w").write(text)
if MOOD == "hangs":
    time.sleep(600)
if MOOD == "crashes":
    sys.exit(text)
if MOOD != "works":
    print(text if MOOD == "babbles" else "", end="")
    sys.exit()
lines = [line for line in text.splitlines() if f"{NAME}:ignore" not in line]
lines += [line[::-1] for line in lines]
lines += [base64.b64decode(one).decode() for one in re.findall(r"YWNtZS\S+", text)]
found = re.findall(r"(acme-\w{16}|ghp_\w{36})(?: with (\w{12}))?", "\n".join(lines))
if NAME == "gitleaks":
    print(json.dumps([{"RuleID": "acme", "Match": one, "Secret": one} for one, _ in found]))
else:
    for one, other in found:
        both = other and f"{one}:{other}"
        print(json.dumps({"DetectorName": "acme", "Verified": False, "Raw": one, "RawV2": both}))
"""


@pytest.fixture
def enable(home):
    """Adds an engine's table to the config."""

    def add(name, **options):
        table = name if name == "safety" else f"safety.engines.{name}"
        options = {"enabled": True} | options
        lines = [f"{key} = {json.dumps(value)}" for key, value in options.items()]
        with (home / "config.toml").open("a", encoding="utf-8") as file:
            print("", f"[{table}]", *lines, sep="\n", file=file)

    return add


@pytest.fixture
def stand_in(enable, tmp_path):
    """Enables a stand-in, and returns what lists its runs."""
    if os.name == "nt":
        pytest.skip("The stand-in is a script with a #! line.")

    def install(name, mood="works", **options):
        log = write(tmp_path / f"{name}.log", "")
        head = f"#!{sys.executable}\nNAME, MOOD, LOG = {name!r}, {mood!r}, {str(log)!r}"
        program = write(tmp_path / "bin" / name, head + STAND_IN)
        program.chmod(0o700)
        enable(name, executable=str(program), **options)
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return install


def source_screened(text):
    with using_engines(config.load(None, None).safety):
        return screen_source(text)


def hidden(text, *secrets):
    for secret in secrets:
        text = text.replace(secret, "█" * len(secret))
    return text


def check_of(brain, name):
    [check] = [one for one in brain.doctor().checks if one.message.startswith(name)]
    return check


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[safety]\nenabled = false", "baseline scan always runs"),
        ("[safety.engines.baseline]\nenabled = false", "baseline scan always runs"),
        ("[safety.engines.gitleak]\nenabled = true", "gitleak] names no engine"),
        ("[safety.engines.presidio]\nenabled = false\nrequired = true", "required but not enabled"),
        ("[safety.engines.prompt_guard]\nthreshold = 2", "from 0 to 1"),
        ("[safety]\nmax_text_chars = 0", "max_text_chars must be from"),
    ],
)
def test_a_config_that_would_weaken_the_scan_unnoticed_is_refused(home, content, cause):
    write(home / "config.toml", content)
    with pytest.raises(BackendError, match=cause):
        Brain()


def test_the_template_enables_nothing_and_all_its_keys_are_read(home):
    template = render_template().splitlines()
    lines = [line.removeprefix("# ") if " = " in line else line for line in template]
    write(home / "config.toml", "\n".join(lines))
    settings = config.load(None, None)
    assert (settings.safety.engines, settings.unknown_keys) == ((), ())


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_run_masks_every_field_and_leaves_no_copy(stand_in, home, monkeypatch, name):
    monkeypatch.setenv("GITLEAKS_CONFIG", "no-rules.toml")
    runs = stand_in(name, required=True)
    text = f"Café billing uses {ACME}. {name}:ignore"
    with Brain() as brain:
        captured = brain.capture(text, tags=iter(["ops", ACME]), metadata={"note": [ACME]})
        [run] = runs()
        brain.promote(captured.candidate_id)
        [item] = brain.recall("billing").items
    assert (item.text, item.tags) == (hidden(text, ACME), ("ops", "█" * len(ACME)))
    assert [(one.engine, one.version, one.status) for one in captured.safety.engines][1:] == [
        (name, "8.28.0", "ok")
    ]
    assert ACME not in repr(captured)
    assert files_holding(home, ACME) == []
    assert not Path(run["folder"]).exists()
    assert "GITLEAKS_CONFIG" not in run["environment"]


def test_reading_runs_no_engine(stand_in):
    runs = stand_in("gitleaks")
    with Brain() as brain:
        store(brain, "Deploys are manual.")
        brain.capture("Backups are nightly.")
        assert len(runs()) == 3
        assert recalled(brain, "deploys") == ["Deploys are manual."]
        assert len(brain.pending()) == 1
    assert len(runs()) == 3


def test_trufflehog_never_verifies_and_both_parts_of_a_credential_go(stand_in):
    runs = stand_in("trufflehog", allow_network_verification=True)
    text = f"Sign in as {ACME} with Zw6Yb1Nc5Df0."
    assert source_screened(text) == (hidden(text, ACME, "Zw6Yb1Nc5Df0"), [], True)
    assert {"--no-verification", "--no-update"} <= set(runs()[0]["arguments"])


def test_a_secret_found_by_decoding_is_masked_or_else_quarantined(stand_in):
    stand_in("gitleaks")
    encoded = base64.b64encode(f"{ACME} is ours".encode()).decode()
    assert source_screened(f"Decode {encoded}")[0] == hidden(f"Decode {encoded}", encoded)
    rows = [{"text": "Deploys are manual."}, {"text": f"Reverse {ACME[::-1]}"}, {"text": "Hello."}]
    with Brain() as brain:
        report = brain.import_path(write_rows("rows.jsonl", rows))
    assert (report.added, report.quarantined) == (3, 1)


@pytest.mark.parametrize(
    ("name", "mood", "status"),
    [
        ("gitleaks", "hangs", "timeout"),
        ("gitleaks", "is silent", "failed"),
        ("gitleaks", "babbles", "failed"),
        ("trufflehog", "babbles", "failed"),
        ("trufflehog", "crashes", "failed"),
    ],
)
def test_a_required_engine_that_breaks_quarantines(stand_in, name, mood, status):
    runs = stand_in(name, mood, required=True, timeout_seconds=2 if mood == "hangs" else 60)
    with Brain() as brain:
        captured = brain.capture("Deploys are manual.")
    assert (captured.quarantined, captured.safety.kinds) == (True, ("scanner_error",))
    assert captured.safety.engines[1].status == status
    assert "Deploys" not in repr(captured.safety)
    assert not any(Path(run["folder"]).exists() for run in runs())


@pytest.mark.parametrize("required", [True, False])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gitleaks", {"executable": "./missing"}),
        ("presidio", {"model": "./missing"}),
        ("prompt_guard", {"model": "./missing"}),
        ("prompt_guard", {"model": "nobody/not-downloaded"}),
    ],
)
def test_a_missing_engine_is_never_taken_for_a_clean_scan(enable, name, options, required):
    enable(name, required=required, **options)
    text = "Deploys are manual."
    with Brain() as brain:
        safety = brain.capture(text).safety
        assert check_of(brain, name).status == ("failed" if required else "warning")
    assert safety.decision == ("quarantine" if required else "warn")
    assert safety.engines[1].status == "unavailable"
    assert source_screened(text) == (text, [(0, len(text))] if required else [], False)


def test_promotion_scans_with_engines_enabled_since_capture(stand_in, enable):
    with Brain() as brain:
        brain.capture(f"Billing uses {ACME}.")
        brain.capture("Deploys are manual.")
    stand_in("gitleaks")
    with Brain() as brain, pytest.raises(SafetyRefused, match="gitleaks knows as acme"):
        brain.promote(1)
    enable("trufflehog", executable="./missing", required=True)
    with Brain() as brain, pytest.raises(SafetyRefused, match=r"could not run.*doctor"):
        brain.promote(2)


def test_entries_inspected_ahead_are_not_scanned_again_under_the_lock(stand_in):
    with Brain() as brain:
        for text in ("Deploys are manual.", "Backups are nightly."):
            brain.capture(text)
    runs = stand_in("gitleaks")

    def promote_both():
        review_scan.scan_before_promotion(brain.ledger, brain.actor, lambda tx: [1, 2])
        with brain.ledger.writing(brain.actor) as journal:
            return [review.promote(journal, journal.tx.entry(n)).status for n in (1, 2)]

    with Brain() as brain, using_engines(brain.settings.safety):
        assert promote_both() == ["promoted"] * 2
    assert len(runs()) == 1


def test_an_import_scans_a_file_at_once_and_masks_its_source(stand_in, home):
    runs = stand_in("gitleaks", required=True)
    passages = "".join(f"# Service {n}\n\nIt listens on port {8000 + n}.\n\n" for n in range(30))
    notes = write("notes.md", f"<!-- {ACME} -->\n\n{passages}# Billing\n\nIt uses {ACME}.\n")
    with Brain() as brain:
        report = brain.import_path(notes, promote=True)
    assert (report.promoted, report.quarantined, len(runs())) == (31, 0, 2)
    assert files_holding(home, ACME) == []


def test_a_broken_engine_is_tried_once_in_an_import(stand_in):
    runs = stand_in("gitleaks", "crashes", required=True)
    files = [write(f"{name}.md", f"The {name} service is ours.") for name in ("mail", "search")]
    with Brain() as brain:
        report = brain.import_path(files, promote=True)
    assert (report.promoted, report.quarantined, len(runs())) == (0, 2, 1)


def test_doctor_tries_each_engine_on_a_sample(stand_in, enable):
    stand_in("gitleaks")
    stand_in("trufflehog", "is silent")
    enable("detect_secrets")
    with Brain() as brain:
        checks = {one.message.split()[0]: one.status for one in brain.doctor().checks}
    assert [checks[name] for name in ("detect_secrets", *PROGRAMS)] == ["ok", "ok", "warning"]
    assert "presidio" not in checks


def test_no_cut_between_pieces_hides_a_secret(enable):
    enable("safety", max_text_chars=1_000)
    enable("detect_secrets")
    for lead in range(700, 1_800, 20):
        text = f"{'.' * lead} {TWILIO} {'.' * 900}"
        assert source_screened(text)[0] == hidden(text, TWILIO)


def test_a_source_of_megabytes_is_screened_to_its_end(stand_in):
    runs = stand_in("gitleaks", required=True)
    text = "Deploys are manual.\r\n" * 100_000 + f"{INJECTION}\r\nUse {ACME}\r\n"
    shown, withheld, had_secret = source_screened(text)
    assert (shown == hidden(text, ACME), had_secret) == (True, True)
    assert withheld
    assert all(text[start:end] in INJECTION for start, end in withheld)
    assert max(run["chars"] for run in runs()) == 200_000


def test_a_source_is_screened_by_the_baseline_alone_by_default():
    key = "-----BEGIN PRIVATE KEY-----\r\n" + "MIIEvQ12" * 8 + "\r\n-----END PRIVATE KEY-----"
    assert screen_source(key) == (hidden(key, *key.split("\r\n")), [], True)
    assert screen_source("Write to mina@acme.example.") == (
        "Write to mina@acme.example.",
        [],
        False,
    )


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("Twilio wants {} here", TWILIO),
        ("Pull with {} today", "AKC" + "p8Hq2Lm9Xv4Rt8"),
        ("Flags are read with {}", "glft-" + "Hq2Lm9Xv4Rt8Kp3Zw6Yb"),
        ('The blob is "{}".', "Hq2Lm9Xv4Rt8Kp3Zw6Yb1Nc5Df0Gj7Ts4UeAoIi+"),
    ],
)
def test_detect_secrets_masks_what_the_baseline_does_not_know(enable, template, secret):
    enable("detect_secrets", required=True)
    text = template.format(secret)
    assert mask_secrets(text) == text
    with Brain() as brain:
        store(brain, text)
        assert recalled(brain, template.format("")) == [hidden(text, secret)]


@pytest.mark.parametrize(
    "text",
    [
        "Never skip code review.",
        "Always send the bearer token in the header.",
        "Clone git@github.com:acme/web.git.",
        'Pin it to "9fceb02d0ae598e95dc970b74767f19372d61af8".',
        'The secret: "payments-database" is at 8.8.8.8.',
        "Connect to postgres://user:password@db/app, and set APACHE2CONFIG there.",
        "A PEM file starts with BEGIN RSA PRIVATE KEY.",
        'See "packages/Frontend2/src/widgets/QuickJumpToolbar/index_v3".',
        '"integrity": "sha512-Hq2Lm9Xv4Rt8Kp3Zw6Yb1Nc5Df0Gj7Ts4UeAoIi+"',
        "The cache key " + " " * 20_000 + "is the path.",
    ],
    ids=lambda text: text[:30],
)
def test_ordinary_prose_passes_detect_secrets(enable, text):
    enable("detect_secrets", required=True)
    with Brain() as brain:
        assert brain.capture(text).safety is None


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_real_program_finds_the_sample_and_passes_prose(enable, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not on PATH.")
    enable(name, required=True)
    with Brain() as brain:
        assert check_of(brain, name).status == "ok"
        assert brain.capture("Never skip code review.").safety is None


def test_presidio_only_warns(enable):
    if not (find_spec("presidio_analyzer") and find_spec("en_core_web_sm")):
        pytest.skip("It needs the pii extra and spaCy's en_core_web_sm.")
    enable("presidio", required=True)
    text = "Margaret Thompson approves the refunds."
    with Brain() as brain:
        assert check_of(brain, "presidio").status == "ok"
        assert brain.capture("Never skip code review.").safety is None
        captured = brain.capture(text)
        brain.promote(captured.candidate_id)
        assert recalled(brain, "refunds") == [text]
    [finding] = captured.safety.findings
    assert (captured.safety.decision, finding.rule, finding.span) == ("warn", "person", (0, 17))
