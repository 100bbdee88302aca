"""The cycles that the functions of csrc/ascend/band/lane_rows.h take, for the estimates of solveh_banded."""

from ....ascend import costs
from ....ascend.arithmetic import BLOCK_BYTES, REPEAT_BYTES, divide_up
from ....ascend.soc import Soc

BLOCK_FLOATS = BLOCK_BYTES // 4
REPEAT_FLOATS = REPEAT_BYTES // 4
LONGEST_REPEAT_STRIDE = 255 * BLOCK_FLOATS


def plain_cycles(floats: int, soc: Soc, instructions: int = 1) -> float:
    """Return the cycles of simple instructions that share `floats` results among them."""
    return instructions * soc.cost("VECTOR_START_UP") + divide_up(floats, REPEAT_FLOATS)


def inverse_cycles(lanes: int, soc: Soc) -> float:
    return 2 * plain_cycles(lanes, soc) + lanes / soc.cost("SLOW_ELEMENTS")


def one_row_cycles(rows: int, lanes: int, adds: bool, soc: Soc, adjacent: bool = False) -> float:
    """Return the cycles of WithOneRow."""
    instructions, repeats = 1, rows * divide_up(lanes, REPEAT_FLOATS)
    if adjacent and lanes == BLOCK_FLOATS:
        whole, rest = divmod(rows, BLOCK_FLOATS)
        instructions, repeats = (whole > 0) + (rest > 0), divide_up(rows, BLOCK_FLOATS)
    elif lanes > REPEAT_FLOATS:
        instructions = rows
    return instructions * soc.cost("VECTOR_START_UP") + repeats * (
        soc.cost("MULTIPLY_ADD_REPEAT") if adds else 1
    )


def copy_cycles(rows: int, floats: int, soc: Soc) -> float:
    """Return the cycles of one copy of `rows` rows between UB and L2."""
    return max(soc.cost("SMALL_COPY"), rows * max(4 * floats, costs.SMALLEST_PIECE) / costs.VECTOR_COPY_BYTES)


def launch_seconds(cores: int, cycles: float, soc: Soc) -> float:
    """Return the time of a launch whose busiest core computes for `cycles`, between a load and a store."""
    return soc.launch_seconds(cores) + (cycles + 2 * soc.cost("COPY_LATENCY")) / (soc.megahertz * 1e6)
