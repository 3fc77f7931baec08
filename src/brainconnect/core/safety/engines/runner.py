"""Runs all the enabled engines over many texts at once."""

import threading
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import accumulate

from brainconnect.core.config.safety import ENGINE_NAMES, EngineSettings, SafetySettings
from brainconnect.core.model.findings import EngineRun, Finding, FindingKind, Inspection, Severity
from brainconnect.core.model.reports import Check
from brainconnect.core.safety.credentials import MASK
from brainconnect.core.safety.engines.interface import CouldNotRun, Engine, Hit, pieces

_BETWEEN = "\n\n"
_REMEMBERED_TEXTS = 100_000
_REMEMBERED_CHARS = 20_000_000
_MEANING: dict[FindingKind, tuple[Severity, str]] = {
    "secret": ("high", "A secret that {engine} knows as {rule}"),
    "pii": ("medium", "Personal data that {engine} knows as {rule}"),
    "prompt_injection": ("high", "An order to an agent, in the judgement of {engine}"),
    "scanner_error": ("high", "A secret that {engine} knows as {rule} could not be masked"),
}
_opened: dict[EngineSettings, Engine] = {}
_opening = {name: threading.Lock() for name in ENGINE_NAMES}


class Panel:
    """The engines for the length of one operation, in which none reads the same text twice."""

    def __init__(self, settings: SafetySettings) -> None:
        self._members = [_Member(engine, settings.max_text_chars) for engine in settings.engines]

    def inspect(self, texts: Collection[str], for_secrets: Collection[str]) -> Inspection:
        found: dict[str, tuple[Finding, ...]] = {}
        for member in self._members:
            for text, findings in member.read(texts, for_secrets):
                found[text] = (*found.get(text, ()), *findings)
        return Inspection(
            found=found,
            failures=tuple(member.failure for member in self._members if member.failure),
            runs=tuple(member.run for member in self._members),
        )


class _Member:
    def __init__(self, settings: EngineSettings, piece_chars: int) -> None:
        self._settings = settings
        self._piece_chars = piece_chars
        self._version = ""
        self._known: dict[str, list[Finding]] = {}
        self._known_chars = 0
        # One failure stands for the operation, or an import would wait out a timeout per file.
        self._trouble: CouldNotRun | None = None

    def read(
        self, texts: Collection[str], for_secrets: Collection[str]
    ) -> list[tuple[str, list[Finding]]]:
        if self._trouble:
            return []
        try:
            with running(self._settings) as engine:
                self._version = engine.version
                given = filter(_is_prose, texts) if engine.reads_prose else (*texts, *for_secrets)
                wanted = dict.fromkeys(text for text in given if text)
                self._learn(engine, wanted)
        except CouldNotRun as error:
            self._trouble = error
            return []
        return [(text, self._known[text]) for text in wanted if self._known[text]]

    @property
    def run(self) -> EngineRun:
        return EngineRun(
            engine=self._settings.name,
            version=self._version,
            status=self._trouble.status if self._trouble else "ok",
            required=self._settings.required,
            findings=0,
            error=str(self._trouble) if self._trouble else None,
        )

    @property
    def failure(self) -> Finding | None:
        if not self._trouble:
            return None
        name, required = self._settings.name, self._settings.required
        return Finding(
            engine=name,
            engine_version=self._version,
            kind="scanner_error",
            rule=self._trouble.status,
            severity="high" if required else "low",
            confidence=1.0,
            message=f"The {'required ' * required}engine {name} could not run: {self._trouble}",
        )

    def _learn(self, engine: Engine, texts: Collection[str]) -> None:
        new = [text for text in texts if text not in self._known]
        if new and (len(self._known) > _REMEMBERED_TEXTS or self._known_chars > _REMEMBERED_CHARS):
            self._known = {text: self._known[text] for text in texts if text in self._known}
            self._known_chars = sum(map(len, self._known))
        self._known |= {text: [] for text in new}
        self._known_chars += sum(map(len, new))
        for batch in [[text] for text in new] if engine.reads_prose else [new]:
            for text, hit in self._scan_together(engine, batch):
                # At promotion, what was masked on the way in still stands where a secret would.
                if hit.kind != "secret" or text[slice(*hit.span)].strip(f"{MASK}\r\n"):
                    self._known[text].append(self._finding(hit))

    def _scan_together(self, engine: Engine, texts: list[str]) -> Iterator[tuple[str, Hit]]:
        hits = self._scan(engine, _BETWEEN.join(texts))
        if len(texts) > 1 and any(hit.kind == "scanner_error" for hit in hits):
            # A find with no place would count against all the texts, so narrow it down.
            yield from self._scan_together(engine, texts[: len(texts) // 2])
            yield from self._scan_together(engine, texts[len(texts) // 2 :])
        else:
            yield from _shared_out(texts, hits)

    def _scan(self, engine: Engine, text: str) -> Collection[Hit]:
        return dict.fromkeys(
            hit._replace(span=(offset + hit.span[0], offset + hit.span[1]))
            for offset, piece in pieces(text, self._piece_chars)
            if piece.strip()
            for hit in engine.scan(piece)
        )

    def _finding(self, hit: Hit) -> Finding:
        severity, message = _MEANING[hit.kind]
        return Finding(
            engine=self._settings.name,
            engine_version=self._version,
            kind=hit.kind,
            rule=hit.rule,
            severity=severity,
            confidence=round(hit.confidence, 3),
            message=message.format(engine=self._settings.name, rule=hit.rule),
            span=hit.span,
        )


def _shared_out(texts: list[str], hits: Iterable[Hit]) -> Iterator[tuple[str, Hit]]:
    """Give each of the texts that were joined its part of each hit."""
    starts = [0, *accumulate(len(text) + len(_BETWEEN) for text in texts)]
    for hit in hits:
        start, end = hit.span
        for number in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            text, offset = texts[number], starts[number]
            span = max(start - offset, 0), min(end - offset, len(text))
            if span[0] < span[1]:
                yield text, hit._replace(span=span)


def _is_prose(text: str) -> bool:
    """A model's guess about a tag or a file name is noise. Not every script has spaces, though."""
    return len(text) > 60 or not text.isascii() or len(text.split()) > 2


@contextmanager
def running(settings: EngineSettings) -> Iterator[Engine]:
    try:
        with _opening[settings.name]:
            if settings not in _opened:
                module = import_module(f"{__package__}.{settings.name}")
                _opened[settings] = module.Scanner(settings)
        yield _opened[settings]
    except CouldNotRun:
        raise
    # The edge of other people's code, whose messages may quote the text.
    except Exception as error:  # noqa: BLE001
        reason = f"it raised {type(error).__name__}; check its installation and its settings"
        raise CouldNotRun("failed", reason) from None


def check_engine(settings: EngineSettings) -> Check:
    name = settings.name
    try:
        with running(settings) as engine:
            hits = list(engine.scan(engine.sample))
    except CouldNotRun as error:
        if settings.required:
            effect = "Until then, all that is proposed is quarantined."
            return Check(
                "safety", "failed", f"{name} is required and cannot run: {error}. {effect}"
            )
        return Check("safety", "warning", f"{name} cannot run: {error}.")
    if not hits:
        advice = "check its installation and its settings"
        return Check("safety", "warning", f"{name} ({engine.version}) missed a sample; {advice}.")
    return Check("safety", "ok", f"{name} ({engine.version}) works.")
