import inspect

import pytest

from brainconnect import Brain, Forbidden
from brainconnect.api.operation import OPERATIONS

ALLOWED = {"readonly": {"recall", "search", "answer", "brief"}}
ALLOWED["agent"] = ALLOWED["readonly"] | {"capture", "feedback"}


def test_every_public_method_is_a_declared_operation():
    methods = {name for name, _ in inspect.getmembers(Brain, inspect.isfunction) if name[0] != "_"}
    assert methods - set(OPERATIONS) == {"close", "warm_up"}


@pytest.mark.parametrize("role", ALLOWED)
def test_a_role_is_refused_every_operation_that_is_not_its_own(role):
    with Brain(role=role) as brain:
        for name in set(OPERATIONS) - ALLOWED[role]:
            with pytest.raises(Forbidden, match=f"{role} role may not call {name}"):
                getattr(brain, name)("candidate_1")
        assert brain.recall("anything").items == ()
