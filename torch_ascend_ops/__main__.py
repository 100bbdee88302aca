"""Print what was built and found, and check every operator on every device."""

import argparse
import sys
from collections.abc import Sequence

from .self_check import arithmetic, results, targets, times


def main(arguments: Sequence[str] = ()) -> int:
    parser = argparse.ArgumentParser("python -m torch_ascend_ops", description=__doc__)
    parser.add_argument("--bench", action="store_true", help="also time the first NPU, for a bug report")
    bench, npus = parser.parse_args(arguments).bench, targets.npus()
    if bench and not npus:
        parser.error("--bench needs an NPU, and none was found")
    for name, value in targets.findings().items():
        print(f"{name:<20} {value}")
    print("\nChecks against the reference:")
    failed = []
    for target in (*targets.on_host(), *npus):
        faults, count = list(results.faults(target)), len(list(results.checks(target)))
        print(
            f"  {target.name:<33} {count} checks, {'FAILED' if faults else 'ok'}",
            *faults,
            sep="\n    ",
            flush=True,
        )
        failed += [target] * bool(faults)
    for npu in [npu for npu in npus if npu not in failed][:1]:
        chip = targets.nearest_listed(targets.chip_of(npu))
        print(f"\nThe arithmetic of {npu.name}:", *arithmetic.observations(npu, chip), sep="\n  ", flush=True)
        if bench:
            print("", *times.table(npu, chip), sep="\n")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
