"""Notices a ledger whose text the embedding model cannot read."""

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.search.readability import measure_unreadable_share
from brainconnect.core.store.transaction import NO_LIMIT

_SAMPLE_SIZE = 500
# The start of a text is enough to tell its language.
_CHARACTERS = 300
# The multilingual model is worse at English, so a few foreign entries are no reason to change.
_LEAST_SHARE = 0.2
_LEAST_COUNT = 3


def suggest_multilingual(ledger: Ledger) -> str | None:
    """Return advice if the model cannot read many of the newest entries. It must be loadable."""
    encoder = ledger.searcher.model.wait_briefly()
    with ledger.store.read() as tx:
        rows = tx.rows("newest_texts_until", last=NO_LIMIT, limit=_SAMPLE_SIZE)
    count = sum(measure_unreadable_share(text[:_CHARACTERS], encoder) >= 0.5 for _, text in rows)
    if count < max(_LEAST_COUNT, _LEAST_SHARE * len(rows)):
        return None
    return (
        f"{count} of the newest {len(rows)} entries are not in English, so only their words find "
        'them. To search them by meaning, set model = "multilingual" under [embed] in config.toml.'
    )
