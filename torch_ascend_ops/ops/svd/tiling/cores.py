"""The number of cores for a short launch."""

import math

from ....ascend.soc import Soc


def useful_cores(cycles: float, most: int, soc: Soc) -> int:
    """Return how many cores end `cycles` of work soonest. Cores wake in turn, so more may be slower."""
    waking = soc.cost("WAKE_SECONDS") * soc.megahertz * 1e6
    return min(math.ceil(math.sqrt(cycles / waking)), most)
