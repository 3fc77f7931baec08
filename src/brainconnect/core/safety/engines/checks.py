"""Tries each enabled engine on a sample, for `doctor`."""

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.model.reports import Check
from brainconnect.core.safety.engines.interface import CouldNotRun
from brainconnect.core.safety.engines.loading import running


def check(settings: EngineSettings) -> Check:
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
