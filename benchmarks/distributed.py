"""Time distributed tsqr on ranks of one thread each: `python -m benchmarks.distributed [ranks ...]`."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import torch
import torch.distributed as dist

import torch_ascend_ops

SHAPES = [(1_000_000, 16), (262_144, 64), (65_536, 128)]
ROUNDS = 7


def slowest_rank_seconds(call) -> float:
    """Return the best time of several rounds. A round lasts until the last rank is done."""
    seconds = torch.empty(ROUNDS, dtype=torch.float64)
    for index in range(ROUNDS):
        dist.barrier()
        start = time.perf_counter()
        call()
        seconds[index] = time.perf_counter() - start
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    return seconds.min().item()


def measure(rows: int, columns: int) -> str:
    ranks = dist.get_world_size()
    shard = torch.randn(rows // ranks, columns)
    q, r = torch_ascend_ops.distributed.tsqr(shard)
    gram = q.double().T @ q.double()
    dist.all_reduce(gram)
    if (gram - torch.eye(columns)).abs().max() > 5e-6 or (q @ r - shard).norm() > 5e-6 * shard.norm():
        raise SystemExit(f"the factors of ({rows}, {columns}) are past their bounds")
    calls = [
        lambda: torch_ascend_ops.distributed.tsqr(shard),
        lambda: torch_ascend_ops.distributed.tsqr(shard, mode="r"),
        lambda: torch_ascend_ops.tsqr(shard),
    ]
    times = " | ".join(f"{1e3 * slowest_rank_seconds(call):.1f}" for call in calls)
    return f"| ({rows}, {columns}) | {ranks} | {times} | {(ranks - 1) * r.nbytes / 1024:.0f} |"


def run_rank(rank: int, ranks: int, store: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(rank)
    dist.init_process_group("gloo", init_method=store.as_uri(), rank=rank, world_size=ranks)
    for shape in SHAPES:
        line = measure(*shape)
        if rank == 0:
            print(line, flush=True)
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=int, nargs="*", default=[1, 2])
    counts = parser.parse_args().ranks
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    print(
        "| matrix | ranks | Q and R (ms) | R (ms) | the shard's own tsqr (ms) | R received by a rank (KiB) |"
    )
    print("|---|--:|--:|--:|--:|--:|", flush=True)
    for ranks in counts:
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.spawn(run_rank, (ranks, Path(folder) / "store"), ranks)


if __name__ == "__main__":
    main()
