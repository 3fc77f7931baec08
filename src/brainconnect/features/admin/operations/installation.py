"""The operations that set an installation up, count what it holds and repair its indexes."""

from brainconnect.core import config
from brainconnect.core.ledger.counts import read_health
from brainconnect.core.ledger.indexes import describe_keyword_only, rebuild_indexes
from brainconnect.core.model.errors import ModelChanging, ModelUnavailable
from brainconnect.core.model.reports import Health, Progress, Reindexed
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.operations.identity import whoami
from brainconnect.core.operations.judge_process import make_judge
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.admin.languages import suggest_multilingual
from brainconnect.features.admin.records import Initialised


@operation("administer", "local")
def init(session: Session) -> Initialised:
    """Write a commented configuration file if there is none, and fetch the two models."""
    config.write_template(session.settings)
    warnings = []
    if session.remote:
        # The server has the model, so only check that it answers to this token.
        whoami(session)
    else:
        try:
            session.ledger.searcher.model.wait_until_loaded(download=True)
            session.ledger.searcher.check_model()
            if advice := suggest_multilingual(session.ledger):
                warnings.append(advice)
        except ModelChanging as error:
            warnings.append(str(error))
        except ModelUnavailable as error:
            warnings.append(describe_keyword_only(error))
        try:
            make_judge(session.settings).download()
        except ModelUnavailable as error:
            warnings.append(str(error))
    return Initialised(
        home=str(session.settings.home),
        config=str(session.settings.config_file),
        database=session.location,
        warnings=tuple(warnings),
    )


@operation("review", "reads")
def health(session: Session) -> Health:
    """Count what is in the ledger and what waits for a person."""
    return read_health(session.ledger, session.actor, session.settings.stale_days)


@operation("administer", "upkeep")
def reindex(session: Session, *, progress: Progress | None = None) -> Reindexed:
    """Rebuild the keyword index and embed every entry again, with the model now configured."""
    return rebuild_indexes(session.ledger, progress or ignore_progress)
