"""Plans for one axis: the method, how many signals go through it at once, and the launches."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ....ascend.arithmetic import divide_up, round_up
from ....ascend.cube import FLOAT_BYTES, FRACTAL, even_tile
from ....ascend.soc import MIB, Soc
from .cost import estimated_seconds
from .methods import Bluestein, CooleyTukey, LongBluestein, Signals, Staged, Transform, WholeDft
from .steps import MAX_TERMS, Memory, PlannedStep, Step

_MAX_COMPLEX_RADIX = MAX_TERMS // 2
MAX_WHOLE_TERMS = 3 * MAX_TERMS  # a longer DFT is slower than stages, and its table is large

_MAX_TABLE_BYTES = 32 * MIB
_MAX_PITCH = 65535  # floats between the rows of one copy to L1
_BLUESTEIN_MIDDLE_RADICES = (1, 8, 16, 32, 64, 128)
_BLUESTEIN_LAST_RADICES = (16, 32, 64, 128)

Method = WholeDft | Staged


class FftPlan(NamedTuple):
    """A plan whose launches take `groups` x `rows` signals at a time, through two workspaces."""

    method: Method
    groups: int
    rows: int
    even_floats: int
    odd_floats: int


def _factorisations(n: int, parts: int) -> Iterator[tuple[int, int, int]]:
    radices = [radix for radix in range(2, MAX_TERMS + 1) if n % radix == 0]
    for n1 in radices:
        for r in radices:
            n2, rest = divmod(n, n1 * r)
            if rest == 0 and max(n2, r * parts) <= _MAX_COMPLEX_RADIX:
                yield n1, n2, r


def _convolution_sizes(points: int) -> Iterator[tuple[int, int, int]]:
    for n2 in _BLUESTEIN_MIDDLE_RADICES:
        for r in _BLUESTEIN_LAST_RADICES:
            n1 = divide_up(points, n2 * r)
            if 2 <= n1 <= _MAX_COMPLEX_RADIX:
                yield n1, n2, r


def _long_convolution(points: int) -> LongBluestein:
    n2 = _BLUESTEIN_MIDDLE_RADICES[-1]
    r = n2 if points <= _MAX_COMPLEX_RADIX * n2 * n2 else 2 * n2
    return LongBluestein(round_up(divide_up(points, n2 * r), FRACTAL), n2, r, folded=False)


def _is_practical(method: Staged, transform: Transform) -> bool:
    width = method.last_outputs(transform)
    middle_floats = method.k1_count * (2 * method.n2) ** 2
    folded_floats = method.k1_count * method.span * 2 * width if method.folded else 0
    pitch = max(method.span, method.grid(1, max(width, 2 * method.row)).signal if method.folded else 0)
    return max(middle_floats, folded_floats) * FLOAT_BYTES <= _MAX_TABLE_BYTES and pitch <= _MAX_PITCH


def methods_for(transform: Transform) -> list[Method]:
    """Return every method for the transform that is within the limits of the kernels and the table cache."""
    n, parts, points = transform.n, transform.parts, transform.n + transform.bin_count - 1
    staged: list[Staged] = []
    for folded in (True, False):
        staged += [CooleyTukey(*radices, folded, parts) for radices in _factorisations(n, parts)]
        staged += [Bluestein(*radices, folded) for radices in _convolution_sizes(points)]
    whole = [WholeDft()] if n * parts <= MAX_WHOLE_TERMS else []
    practical = [method for method in staged if _is_practical(method, transform)]
    return [*whole, *(practical or [_long_convolution(points)])]


@functools.lru_cache(maxsize=1024)
def _fastest_method(n: int, signals: int, windowed: bool, two_sided: bool, parts: int, soc: Soc) -> Method:
    transform = Transform(n, Signals(1, signals, n, 0, n * parts), 1.0, False, windowed, two_sided, parts)
    return min(methods_for(transform), key=lambda method: estimated_seconds(method.steps(transform), soc))


def plan_transform(transform: Transform, soc: Soc) -> FftPlan:
    """Choose the method and the passes.

    The workspace fits L2, and is at most three times the output plus 15 MiB, unless a single signal needs
    more.
    """
    floats, count = transform.n * (1 + transform.two_sided), transform.given.total
    budget = min(3 * count * floats + 15 * MIB // FLOAT_BYTES, soc.l2_bytes // FLOAT_BYTES)
    # The count is rounded, so that changing batch sizes share a search and its tables.
    signals = 2 ** round(math.log2(min(count, budget // (2 * floats))))
    method: Method = WholeDft()
    if transform.sample_stride == 1:
        method = _fastest_method(
            transform.n, signals, transform.windowed, transform.two_sided, transform.parts, soc
        )
    return plan_passes(method, transform, budget)


@functools.lru_cache(maxsize=1024)
def _workspace_of_one(method: Method, one: Transform) -> tuple[int, int]:
    written = [step.target_floats for step in method.steps(one)[:-1]]
    return max(written[0::2], default=0), max(written[1::2], default=0)


def plan_passes(method: Method, transform: Transform, budget: int) -> FftPlan:
    """Plan the fewest passes, of nearly equal size, that `budget` floats of workspace allow."""
    given = transform.given
    even, odd = _workspace_of_one(method, transform._replace(given=Signals(1, 1, given.length, 0, 0)))
    if isinstance(method, WholeDft):
        return FftPlan(method, given.groups, given.rows, even, odd)
    signals = 1 if isinstance(method, LongBluestein) else max(budget // (even + odd), 1)
    rows = even_tile(given.rows, signals, 1)
    groups = even_tile(given.groups, signals // rows, 1) if rows == given.rows else 1
    return FftPlan(method, groups, rows, groups * rows * even, groups * rows * odd)


@functools.lru_cache(maxsize=256)
def plan_launches(method: Method, transform: Transform, soc: Soc) -> tuple[PlannedStep, ...]:
    """Return the launches for the signals of one pass."""
    return launches_of(method.steps(transform), soc, isinstance(method, WholeDft) and transform.windowed)


def launches_of(steps: list[Step], soc: Soc, windows_the_table: bool = False) -> tuple[PlannedStep, ...]:
    """Return launches that lead from the input to the output, through the two workspaces in turn."""
    between = [(Memory.EVEN, Memory.ODD)[index % 2] for index in range(len(steps) - 1)]
    sources = [Memory.WINDOW, Memory.INPUT] if windows_the_table else [Memory.INPUT, *between]
    places = zip(steps, sources, [*between, Memory.OUTPUT], strict=True)
    return tuple(step.launch(source, target, soc) for step, source, target in places)
