import os

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_each_target_holds_for_its_seeds(name, home):
    target, make_seeds = TARGETS[name]
    seeds = make_seeds()
    assert len(seeds) > 5
    for seed in seeds[:: len(seeds) // 300 + 1]:
        target(os.fsencode(seed))
