"""Build an unchanged AscendC program for the host, and run it on the simulator."""

import argparse
import contextlib
import dataclasses
import json
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..ascend.soc import DEFAULT_SOC, SOCS
from .build import build
from .profile import Profile
from .program import Fault, run
from .rewrite import BuildError

FAULTED, NOT_BUILT = 1, 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m torch_ascend_ops.simulator",
        description=__doc__,
        epilog="What follows -- goes to the program.",
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    usual = os.environ.get("TORCH_ASCEND_OPS_SOC") or DEFAULT_SOC
    parser.add_argument(
        "--soc", choices=SOCS, default=usual, metavar="NAME", help=f"the chip; {usual} if not given"
    )
    parser.add_argument("-D", action="append", default=[], dest="definitions", metavar="NAME=VALUE")
    parser.add_argument("-I", action="append", default=[], dest="directories", metavar="DIR")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the launches, faults and warnings")
    parser.add_argument(
        "--trace", type=Path, metavar="FILE", help="write the modelled timeline as a Chrome trace"
    )
    return parser


def _write_reports(options: argparse.Namespace, profile: Profile, faults: Sequence[Fault]) -> None:
    if options.json:
        launches = [{**dataclasses.asdict(each), "gm_bytes": each.gm_bytes} for each in profile.launches]
        report = {"launches": launches, "faults": [], "warnings": []}
        for fault in faults:
            report["warnings" if fault.is_warning else "faults"].append(fault._asdict())
        options.json.write_text(json.dumps(report, indent=1))
    if options.trace:
        profile.export_chrome_trace(options.trace)


def _simulate(options: argparse.Namespace, arguments: Sequence[str], folder: Path) -> int:
    profile = Profile(SOCS[options.soc])
    flags = [*(f"-D{each}" for each in options.definitions), *(f"-I{each}" for each in options.directories)]
    # Write empty reports first. So a bad path is found before the run, and no report of an earlier run
    # remains.
    _write_reports(options, profile, [])
    program = build(options.files, flags, profile.soc.arch, folder)
    status, faults = run(program, arguments, profile, traced=bool(options.trace))
    for fault in faults:
        print(fault, file=sys.stderr)
    if status < 0:
        print(f"the program crashed outside its kernels: {signal.strsignal(-status)}", file=sys.stderr)
    if profile.launches:
        print(profile, file=sys.stderr)
    _write_reports(options, profile, faults)
    if not all(fault.is_warning for fault in faults):
        return FAULTED
    return status if status >= 0 else 128 - status


def main(words: list[str]) -> int:
    split = words.index("--") if "--" in words else len(words)
    parser = _parser()
    options = parser.parse_intermixed_args(words[:split])
    for file in options.files:
        if not file.is_file():
            parser.error(f"{file} is not a file")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the clean-up runs
    try:
        with tempfile.TemporaryDirectory(prefix="ascend-simulator-") as folder:
            return _simulate(options, words[split + 1 :], Path(folder))
    except BuildError as error:
        print(f"the program does not build:\n{error}", file=sys.stderr)
    except OSError as error:
        print(error, file=sys.stderr)
    return NOT_BUILT


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        sys.exit(main(sys.argv[1:]))
    sys.exit(128 + signal.SIGINT)
