"""The cost model beside the published times. `python -m tests.simulator.published` prints the comparison."""

import csv
import functools
import itertools
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.simulator.build import build
from torch_ascend_ops.simulator.profile import Profile
from torch_ascend_ops.simulator.program import run

HERE = Path(__file__).parent
ROWS = list(
    csv.DictReader(line for line in (HERE / "published.csv").read_text().splitlines() if line[0] != "#")
)


class Comparison(NamedTuple):
    row: dict
    published: float
    modelled: float

    @property
    def error(self):
        return abs(self.modelled / self.published - 1)

    @property
    def factor(self):
        return max(self.modelled / self.published, self.published / self.modelled)


def compare(rows, threads=1):
    def launch(chip, words):
        profile = Profile(SOCS[chip])
        assert run(programs[profile.soc.arch], words.split(), profile) == (0, [])
        return profile.launches[0]

    runs = list(dict.fromkeys((row["chip"], row["run"]) for row in rows))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(threads) as pool:
        make = functools.partial(tempfile.mkdtemp, dir=folder)
        archs = {SOCS[chip].arch for chip, _ in runs}
        programs = {arch: build([HERE / "programs/published.asc"], [], arch, Path(make())) for arch in archs}
        launches = dict(zip(runs, pool.map(launch, *zip(*runs, strict=True)), strict=True))
    for row in rows:
        record = launches[row["chip"], row["run"]]
        seconds = record.modelled_seconds if row["part"] == "task" else record.pipe_seconds[row["part"]]
        yield Comparison(row, float(row["microseconds"]), 1e6 * seconds)


def misordered(comparisons):
    """Variants of one kernel that differ by over 20% on the chip, and that the model ranks otherwise."""
    return [
        (fast.row["name"], slow.row["name"])
        for fast, slow in itertools.permutations(comparisons, 2)
        if all(fast.row[column] == slow.row[column] for column in ("chip", "part", "family"))
        and slow.published > 1.2 * fast.published
        and slow.modelled <= fast.modelled
    ]


def main(prefixes):
    comparisons = list(
        compare([row for row in ROWS if row["name"].startswith(tuple(prefixes) or "")], threads=2)
    )
    print(f"{'':32}{'published, µs':>14}{'modelled, µs':>14}")
    for row, published, modelled in comparisons:
        error = modelled / published - 1
        print(f"{row['name']:22}{row['use']:10}{published:14.1f}{modelled:14.1f}{error:+7.0%}")
    for use in sorted({each.row["use"] for each in comparisons}):
        used = [each for each in comparisons if each.row["use"] == use]
        median, worst = statistics.median(each.error for each in used), max(each.factor for each in used)
        print(f"{use}: {len(used)} times, median error {median:.1%}, worst {worst:.2f}×")
    print("in the wrong order:", misordered(comparisons) or "none")


if __name__ == "__main__":
    main(sys.argv[1:])
