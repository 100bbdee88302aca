"""Keeps a fixed quarter of the grids that repeat other cases, and of the tests that are marked `sampled`.

Every test function keeps at least one case on each back end. `--whole-grids` keeps all cases.
"""

import collections
import os
import random
import zlib

REPEATING_BACKENDS = ("reference", "Ascend950PR_9579")
FOLDERS = ("tests/ops/", "tests/acceleration/", "tests/models/")
KERNEL_FOLDERS = ("tests/ops/", "tests/simulator/")  # these depend little on the release of torch
keeps_all = False  # set by --whole-grids


def left_out(config, items):
    is_other_build = config.getoption("--cpu-build") or "ATEN_CPU_CAPABILITY" in os.environ
    grids = collections.defaultdict(list)
    for item in items:
        given = getattr(getattr(item, "callspec", None), "params", {})
        backend = given.get("backend") or given.get("ascend_backend")
        repeats = item.nodeid.startswith(FOLDERS) and (is_other_build or backend in REPEATING_BACKENDS)
        repeats |= config.getoption("--other-torch") and item.nodeid.startswith(KERNEL_FOLDERS)
        if repeats or item.get_closest_marker("sampled"):
            grids[item.nodeid.partition("[")[0], backend].append(item)
    # By a hash, since every fourth case of a product would always skip the same values.
    shuffled = (sorted(grid, key=lambda item: zlib.crc32(item.nodeid.encode())) for grid in grids.values())
    return {item for grid in shuffled for item in grid[(len(grid) + 3) // 4 :]}


def some(cases, seed):
    """Return a quarter of the cases that one test loops over. Another `seed` picks another quarter."""
    cases = list(cases)
    return cases if keeps_all else random.Random(str(seed)).sample(cases, (len(cases) + 3) // 4)
