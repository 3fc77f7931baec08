"""The overview's charts and counts."""

from support import EVERYWHERE, SIXTY, THIRTY, store

DAY = 86_400


def test_the_chart_has_what_was_trusted_at_the_end_of_each_day(brain, clock):
    steps = [
        lambda: [store(brain, text) for text in (THIRTY, "Lunch is at noon.", "The port is 80.")],
        lambda: store(brain, SIXTY),
        lambda: store(brain, "The API timeout is 5 seconds."),
        lambda: brain.undo(),
        lambda: brain.resolve(1, keep=4),
        lambda: brain.undo(),
        lambda: brain.resolve(1, keep_both=True),
        lambda: brain.edit(2, "Lunch is at one.", reviewer='"status":"promoted"'),
        lambda: (brain.retag(3, "promoted"), brain.confirm(3), brain.rescope(3, "repo:a")),
        lambda: brain.archive("claim_3"),
        lambda: brain.erase(1),
        lambda: brain.reject("claim_4"),
        lambda: None,
    ]
    truth = []
    for step in steps:
        clock.shift(DAY)
        step()
        truth.append(sum(claim.trusted for claim in brain.claims()))

    series = brain.overview(days=len(steps) + 1).trusted
    assert [day.trusted for day in series] == [0, *truth]
    assert len(set(truth)) > 3
    assert series[-1].day == "2025-06-14"
    assert brain.overview(days=4).trusted == series[-4:]


def test_the_queue_is_counted_by_age(brain, clock):
    for number, days in enumerate((40, 5, 5, 2, 0)):
        brain.capture(f"Room r{number} is free.")
        clock.shift(days * DAY)
    brain.capture("Said in passing.", kind="episode")
    overview = brain.overview()
    assert (overview.pending, overview.oldest_pending_at) == (5, "2025-06-01T12:00:00Z")
    assert [(band.days, band.proposals) for band in overview.waiting] == [
        (1, 1),
        (7, 1),
        (30, 2),
        (None, 1),
    ]


@EVERYWHERE
def test_use_and_each_agents_record(brain):
    for text in (THIRTY, "Lunch is at noon.", "The port is 80."):
        store(brain, text, origin="codex")
    brain.reject(brain.capture("Thanks.", origin="codex").candidate_id)
    brain.edit(brain.capture("keys rotat", origin="cursor").candidate_id, "Keys rotate.")
    brain.capture("Waiting.", origin="scraper")
    brain.capture("Said.", origin="hook", kind="episode")
    for query in ("port", "timeout", "port"):
        brain.recall(query)

    overview = brain.overview()
    assert [(use.id, use.recalls) for use in overview.most_recalled] == [
        ("claim_3", 2),
        ("claim_1", 1),
    ]
    assert [use.id for use in overview.never_recalled] == ["claim_2"]
    assert overview.never_recalled_count == 1
    assert {
        one.proposed_by: (one.promoted, one.reworded, one.rejected, one.pending, one.acceptance)
        for one in overview.proposers
    } == {"codex": (3, 0, 1, 0, 0.75), "cursor": (0, 1, 0, 0, 0), "scraper": (0, 0, 0, 1, None)}
