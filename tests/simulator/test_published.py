"""The cost model against times from real chips."""

import statistics

import pytest

from tests.simulator.published import ROWS, compare, misordered

HELD_OUT = [row for row in ROWS if row["use"] == "held out"]
# A variant or two of each mechanism, that run in a moment.
QUICK = ("banks", "empty", "small_gather", "a2_add_3", "a2_add_6", "a2_ub_2", "950_ub_4", "a2_l1_3")


def test_at_most_half_of_the_times_were_fitted():
    assert 2 * len(HELD_OUT) >= len(ROWS)


@pytest.mark.parametrize("prefixes", [QUICK, pytest.param("", marks=pytest.mark.long)], ids=["some", "all"])
def test_times_that_were_kept_out_of_the_fit(prefixes):
    comparisons = list(compare([row for row in ROWS if row["name"].startswith(prefixes)]))
    held_out = [each for each in comparisons if each.row in HELD_OUT]
    assert statistics.median(each.error for each in held_out) <= 0.1
    assert max(each.factor for each in held_out) <= 1.5
    assert misordered(comparisons) == []
