"""A skill and its facts, for the tests of skills."""

from support import store

TUESDAYS, FRIDAYS = "We release on Tuesdays.", "We release on Fridays."
SIGNED = "Every tag is signed."
OURS, THEIRS = "repo:ours", "repo:zanzibar"
KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def approve(brain, name="releasing", **options):
    """Approve a skill as it now reads."""
    return brain.approve_skill(name, brain.skill(name).seal, **options)


def create_release_skill(brain, **options):
    """An approved skill that rests on entries 1 and 2."""
    for text in (TUESDAYS, SIGNED):
        store(brain, text, tags=["release"], **options)
    brain.new_skill("releasing", claims=[1, 2])
    approve(brain)
