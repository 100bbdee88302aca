"""Which names of chips are accepted."""

import pytest

from torch_ascend_ops.ascend.soc import SOCS, find_soc


def test_every_listed_chip_is_found():
    assert {name: find_soc(name) for name in SOCS} == SOCS


@pytest.mark.parametrize(
    "name, arch", [("Ascend910B2C", 2201), ("Ascend910_9361", 2201), ("Ascend950PR_950z", 3510)]
)
def test_an_unlisted_chip_gets_the_architecture_of_its_family(name, arch):
    assert find_soc(name).arch == arch


@pytest.mark.parametrize("name", ["910B", "910A", "910ProB", "910PremiumA", "310P3", "310B1", "910_9599"])
def test_other_generations_are_refused(name):
    assert find_soc(f"Ascend{name}") is None
