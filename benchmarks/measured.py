"""Time our operators against their fastest peer: `python -m benchmarks.measured [operator ...]`."""

import argparse
import dataclasses
import itertools
import json
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks import peers

from .timing import best_seconds
from .workloads import WORKLOADS, Job

# A peer's result is checked only to show that it does the same job.
PEER_BOUND = 1e-2


@dataclasses.dataclass(frozen=True)
class Row:
    operator: str
    shape: str
    threads: int
    seconds: float
    peer: str
    peer_seconds: float
    limit_seconds: float

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.seconds

    def __str__(self) -> str:
        ours, theirs = f"{1e3 * self.seconds:.3f}", f"{1e3 * self.peer_seconds:.3f} {self.peer}"
        share = self.limit_seconds / self.seconds
        return f"| {self.shape:<38} | {ours:>9} | {theirs:>18} | {self.ratio:6.2f}× | {share:8.0%} |"


HEADER = (
    f"| {'shape':<38} | ours (ms) |  fastest peer (ms) |   ratio | of limit |\n"
    f"|{'-' * 40}|{'-' * 10}:|{'-' * 19}:|{'-' * 8}:|{'-' * 9}:|"
)


def measure(operator: str, job: Job, device: str, rounds: int) -> Row:
    contenders = {"ours": job.ours, **job.peers}
    for name, call in contenders.items():
        error = job.error(call())
        if not error <= (job.bound if name == "ours" else PEER_BOUND):
            sys.exit(f"{operator} {job.label}: the result of {name} is off by {error:.2e}")
    wait = getattr(torch, device).synchronize
    half = torch.ones(job.moved_bytes // 8, device=device)
    seconds = best_seconds({**contenders, "copy": half.clone}, rounds, wait)
    limit = seconds["copy"]
    if job.flops:
        square = torch.randn(1024, 1024, device=device)
        sgemm = best_seconds({"sgemm": lambda: square @ square}, 2, wait)["sgemm"]
        limit = max(limit, job.flops * sgemm / (2 * 1024**3))
    peer = min(job.peers, key=seconds.__getitem__)
    return Row(operator, job.label, torch.get_num_threads(), seconds["ours"], peer, seconds[peer], limit)


def _against(value: float, target: float) -> str:
    return f"{value:.2f}× (target {target}×: {'met' if value >= target else 'MISSED'})"


def measure_all(options: argparse.Namespace) -> Iterator[Row]:
    for count in options.threads:
        with peers.threads(count), torch.inference_mode():
            for operator in options.operators or WORKLOADS:
                workload = WORKLOADS[operator]
                for shape in getattr(workload, options.shapes):
                    torch.manual_seed(0)
                    yield measure(
                        operator, workload.job(options.device, *shape), options.device, options.rounds
                    )


def least_favourable() -> list[Row]:
    """Measure in one process for each way to run MKL, and keep each shape's lower ratio."""
    runs = []
    with peers.mkl_environments() as environments:
        for environment in environments:
            command = [sys.executable, "-m", __spec__.name, *sys.argv[1:], "--one-way"]
            printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
            runs.append([Row(**fields) for fields in json.loads(printed)])
    return [min(rows, key=lambda row: row.ratio) for rows in zip(*runs, strict=True)]


def report(rows: list[Row]) -> None:
    for (operator, threads), group in itertools.groupby(rows, lambda row: (row.operator, row.threads)):
        own, workload = list(group), WORKLOADS[operator]
        ratios = [row.ratio for row in own]
        print(f"\n{operator}, {threads} thread(s)\n\n{HEADER}", *own, sep="\n")
        median = _against(statistics.median(ratios), workload.median_target)
        print(f"\nmedian {median}, worst {_against(min(ratios), workload.worst_target)}")


def machine(device: str) -> dict[str, str]:
    processor = re.search(r"(?:model name|CPU part)\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "processor": torch.npu.get_device_name()
        if device == "npu"
        else processor[1]
        if processor
        else "unknown",
        "instruction set": torch.backends.cpu.get_cpu_capability(),
        **peers.versions(),
    }


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*", metavar="operator", help=f"any of {', '.join(WORKLOADS)}")
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, cores}))
    parser.add_argument("--device", choices=["cpu", "npu"], default="cpu")
    for name, shapes in {
        "neighbours": "awkward sizes near the usual ones",
        "smooth": "the transforms at each length from 8 to 512 with the factors 2, 3 and 5",
    }.items():
        parser.add_argument(
            f"--{name}",
            dest="shapes",
            action="store_const",
            const=name,
            default="shapes",
            help=f"measure {shapes}",
        )
    parser.add_argument("--rounds", type=int, default=10, help="turns that each contender gets")
    parser.add_argument("--json", type=Path, help="write the figures here")
    parser.add_argument("--chart", type=Path, help="draw the ratios into this image")
    parser.add_argument("--one-way", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.operators) - set(WORKLOADS):
        parser.error(f"no such operator: {', '.join(unknown)}")
    if options.device == "npu":
        import torch_npu  # noqa: F401

        options.threads = [1]

    if options.one_way:
        print(json.dumps([dataclasses.asdict(row) for row in measure_all(options)]))
        return
    rows = least_favourable() if options.device == "cpu" else list(measure_all(options))
    report(rows)
    described = machine(options.device)
    print("\n" + "; ".join(f"{name} {value}" for name, value in described.items()))
    figures = [dataclasses.asdict(row) | {"ratio": row.ratio} for row in rows]
    if options.json:
        options.json.write_text(json.dumps({"machine": described, "rows": figures}, indent=1))
    if options.chart:
        from .chart import draw

        draw(figures, f"{described['processor']}, {described['instruction set']}", options.chart)


if __name__ == "__main__":
    main()
