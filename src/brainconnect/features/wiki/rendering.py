"""One render: from the ledger and the last render's cache to the files."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.reports import Progress
from brainconnect.features.wiki.cache import (
    StaleCache,
    WikiCache,
    delete_cache,
    load_cache,
    save_cache,
)
from brainconnect.features.wiki.changes import is_cache_usable
from brainconnect.features.wiki.contents import WikiContents
from brainconnect.features.wiki.vault import Vault, VaultUpdate


def render_vault(
    ledger: Ledger,
    actor: Actor,
    home: Path,
    progress: Progress,
    *,
    rewrite: bool = False,
    new_digest_days: Sequence[str] = (),
) -> tuple[WikiContents, VaultUpdate]:
    """Bring the vault up to date. The caller holds the wiki's lock.

    With `rewrite`, the cache is not used, and every page is written.
    """
    with ledger.store.read() as tx:

        def render_from(cache: WikiCache) -> tuple[WikiContents, VaultUpdate]:
            vault = Vault(home)
            days = {*new_digest_days, *vault.find_digest_days()}
            contents = WikiContents(tx, actor, days, cache, progress)
            update = vault.update(contents.make_pages(), cache.stamps, rewrite=rewrite)
            cache.stamps = update.stamps
            save_cache(home, cache)
            return contents, update

        if not rewrite and is_cache_usable(tx, cache := load_cache(home)):
            with suppress(StaleCache):
                return render_from(cache)
        # It may name what has been erased, so it goes even if this render fails.
        delete_cache(home)
        return render_from(WikiCache())
