"""The plan of ssbmv for a narrow band on the 950: one SIMT thread for each row."""

from typing import NamedTuple

from ....ascend.arithmetic import BLOCK_BYTES, BUFFERS, divide_up, round_up
from ....ascend.boxes import Axis, Footprint, TileLoops, balanced_tile, tile_loops
from ....ascend.soc import Soc
from ....ascend.structs import F32, I64, U32
from .problem import LEAST_TERMS, OUT, A, BandShape, Problem, SsbmvPlan, X, Y

WARP = 32
MOST_THREADS = 512
MOST_ROWS = 8192
MOST_DIAGONALS = 64
MOST_STAGED_BYTES = 64 << 10  # the rest of UB is the threads' cache


class SimtOperand(NamedTuple):
    footprint: Footprint
    entry_stride: I64
    row_stride: I64


class SimtTiling(NamedTuple):
    loops: TileLoops
    band: BandShape
    a: SimtOperand
    x: SimtOperand
    y: SimtOperand
    out: SimtOperand
    all_entries: I64
    entries: U32
    rows: U32
    threads: U32
    staged_elements: U32
    ub_bytes: U32
    alpha: F32 = 1.0
    beta: F32 = 0.0


def suits_simt(problem: Problem) -> bool:
    """Return whether the band is narrow enough for SIMT.

    A wider one overflows the threads' cache, and its rows are too long for one running sum.
    """
    return problem.diagonals <= MOST_DIAGONALS


def plan_simt(problem: Problem, soc: Soc) -> SsbmvPlan:
    n = problem.n
    least = round_up(divide_up(LEAST_TERMS, problem.diagonals), WARP)
    target = balanced_tile(problem.entries * n, soc.vector_cores, least, MOST_ROWS)
    rows = min(n, round_up(divide_up(n, divide_up(n, target)), WARP))
    *others, longest = sorted(problem.batch_axes, key=lambda axis: axis.size)
    entries = divide_up(longest.size, divide_up(longest.size, divide_up(target, n)))
    loops = [
        Axis(divide_up(n, rows), (0, 0, 0, 0)),
        Axis(divide_up(longest.size, entries), tuple(entries * stride for stride in longest.strides)),
        *others,
    ]
    row_strides = (*(strides[-1] for strides in problem.strides), 1)
    a, x, y, out = (
        SimtOperand(
            Footprint(tuple(loop.strides[i] for loop in loops), 0, 0), longest.strides[i], row_strides[i]
        )
        for i in (A, X, Y, OUT)
    )
    staged = _staged_elements(problem, x, entries, rows)
    ub_bytes = BUFFERS * round_up(staged * problem.element.size, BLOCK_BYTES)
    tiling = SimtTiling(
        loops=tile_loops("ssbmv", [loop.size for loop in loops], ragged=0),
        band=problem.band,
        a=a,
        x=x,
        y=y,
        out=out,
        all_entries=longest.size,
        entries=entries,
        rows=rows,
        threads=min(MOST_THREADS, round_up(entries * rows, WARP)),
        staged_elements=staged,
        ub_bytes=ub_bytes,
    )
    return SsbmvPlan(
        "ssbmv_simt", min(soc.vector_cores, tiling.loops.tiles), ub_bytes, problem.packed, tiling
    )


def _staged_elements(problem: Problem, x: SimtOperand, entries: int, rows: int) -> int:
    """Return how many elements of x a tile copies to UB.

    That is its whole window if the window fits and the threads make more reads than it has elements, and
    otherwise 0.
    """
    used = min(problem.n, rows + 2 * (problem.diagonals - 1))
    window = 1 + (entries - 1) * x.entry_stride + (used - 1) * x.row_stride
    reads = entries * rows * (2 * problem.diagonals - 1)
    return window if window < reads and window * problem.element.size <= MOST_STAGED_BYTES else 0
