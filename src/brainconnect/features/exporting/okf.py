"""An OKF export: the mirror's `curated/`, as a folder of its own."""

from collections import Counter
from pathlib import Path

from brainconnect.core.model import times
from brainconnect.core.safety.screen import readable
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.export_entries import Packer
from brainconnect.features.exchange.records import Dossier
from brainconnect.features.mirror import layout, pages
from brainconnect.features.mirror.catalog import CURATED, INDEX, Choice, Item


def write(tx: Transaction, scopes: tuple[str, ...], folder: Path) -> Counter[str]:
    choice, now = Choice(scopes=scopes).with_every_option(), times.now()
    packer = Packer(tx, choice.admits, is_private=False)
    dossiers: list[Dossier] = []
    items: dict[str, Item] = {}
    taken: set[str] = set()
    counts: Counter[str] = Counter()
    for page in tx.entry_pages():
        promoted = [entry for entry in page if entry.status == "promoted"]
        counts["personal"] += sum(not scopes and not choice.covers(one.scope) for one in promoted)
        for dossier in packer.pack(list(filter(choice.admits, promoted))):
            entry = dossier.entry
            is_disputed = any(one.status == "open" for one in dossier.contradictions)
            if readable(entry) is None:
                counts["withheld"] += 1
            elif layout.folder_of(entry, contradicted=is_disputed, now=now) == CURATED:
                items[dossier.uid] = item = Item(id=entry.id)
                layout.describe(item, dossier.uid, entry, CURATED, taken)
                taken.add(item.path)
                dossiers.append(dossier)
    related = layout.related(items)
    for dossier in dossiers:
        item = items[dossier.uid]
        content = pages.fact(dossier, item, related.get(dossier.uid, ()))
        (folder / item.path.removeprefix(CURATED)).write_bytes(content)
    (folder / INDEX.removeprefix(CURATED)).write_bytes(pages.index(items.values()))
    return +counts + Counter(entry=len(dossiers))
