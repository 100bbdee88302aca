"""Plans for rfft and irfft: the method, how many signals go through it at once, and the launches."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .arithmetic import divide_up
from .cube import FLOAT_BYTES, even_tile
from .rfft_cost import estimated_seconds
from .rfft_methods import Bluestein, CooleyTukey, Signals, Transform, WholeDft
from .rfft_steps import Launch, Memory, Step, Table, adjoint
from .soc import MIB, Soc

# The cube sums in order, so these also bound the rounding error of a constant signal.
MAX_WHOLE_LENGTH = 512
MAX_COMPLEX_RADIX = 256

MAX_TABLE_BYTES = 32 * MIB
MAX_WORKSPACE_BYTES = 256 * MIB
_MAX_PITCH = 65535  # floats between the rows of one copy to L1
_BLUESTEIN_MIDDLE_RADICES = (1, 8, 16, 32, 64, 128)
_BLUESTEIN_LAST_RADICES = (16, 32, 64, 128)

Method = WholeDft | CooleyTukey | Bluestein


@dataclass(frozen=True)
class FftPlan:
    """The launches take `groups` x `rows` signals at a time, through two workspaces."""

    method: Method
    groups: int
    rows: int
    even_floats: int
    odd_floats: int


def _factorisations(n: int) -> Iterator[tuple[int, int, int]]:
    radices = [radix for radix in range(2, MAX_WHOLE_LENGTH + 1) if n % radix == 0]
    for n1 in radices:
        for r in radices:
            n2, rest = divmod(n, n1 * r)
            if rest == 0 and max(n2, r) <= MAX_COMPLEX_RADIX:
                yield n1, n2, r


def _convolution_sizes(n: int) -> Iterator[tuple[int, int, int]]:
    for n2 in _BLUESTEIN_MIDDLE_RADICES:
        for r in _BLUESTEIN_LAST_RADICES:
            n1 = divide_up(n + n // 2, n2 * r)
            if 2 <= n1 <= MAX_COMPLEX_RADIX:
                yield n1, n2, r


def _is_practical(method: CooleyTukey | Bluestein) -> bool:
    middle_floats = method.k1_count * (2 * method.n2) ** 2
    width = 4 * divide_up(method.r, 2)
    folded_floats = method.k1_count * method.span * 2 * width if method.folded else 0
    pitch = method.grid(1, width).signal if method.folded else 0
    return (
        max(middle_floats, folded_floats) * FLOAT_BYTES <= MAX_TABLE_BYTES
        and max(pitch, method.span) <= _MAX_PITCH
    )


def staged_methods(n: int) -> list[CooleyTukey | Bluestein]:
    """Every way to transform n > MAX_WHOLE_LENGTH points that the kernels and the table cache can take."""
    methods: list[CooleyTukey | Bluestein] = []
    for folded in (True, False):
        methods += [CooleyTukey(*radices, folded) for radices in _factorisations(n)]
        methods += [Bluestein(*radices, folded) for radices in _convolution_sizes(n)]
    return list(filter(_is_practical, methods))


@functools.lru_cache(maxsize=1024)
def _fastest_method(n: int, signals: int, soc: Soc) -> CooleyTukey | Bluestein:
    transform = Transform(n, Signals(1, signals, n, 0, n), 1.0, inverse=False, windowed=False)
    return min(staged_methods(n), key=lambda method: estimated_seconds(method.steps(transform), soc))


def _steps(method: CooleyTukey | Bluestein, transform: Transform) -> list[Step]:
    steps = method.steps(transform)
    return adjoint(steps) if transform.inverse else steps


@functools.lru_cache(maxsize=256)
def plan_transform(transform: Transform, soc: Soc) -> FftPlan:
    """Workspace stays within three times the output plus 8 MiB, or is what a single signal needs."""
    n, given = transform.n, transform.given
    if n <= MAX_WHOLE_LENGTH:
        table_floats = 2 * (n // 2 + 1) * n if transform.windowed else 0
        return FftPlan(WholeDft(), given.groups, given.rows, table_floats, 0)
    budget = min(3 * given.count * n + 8 * MIB // FLOAT_BYTES, MAX_WORKSPACE_BYTES // FLOAT_BYTES)
    # Rounded, so that changing batch sizes share a search and its tables.
    method = _fastest_method(n, 2 ** round(math.log2(min(given.count, budget // (2 * n)))), soc)
    return plan_passes(method, transform, budget)


def plan_passes(method: CooleyTukey | Bluestein, transform: Transform, budget: int) -> FftPlan:
    """As few passes, of even size, as `budget` floats of workspace allow."""
    given = transform.given
    one = replace(transform, given=replace(given, groups=1, rows=1))
    written = [step.target_floats for step in _steps(method, one)[:-1]]
    even, odd = max(written[0::2]), max(written[1::2])
    signals = max(budget // (even + odd), 1)
    rows = even_tile(given.rows, signals, 1)
    groups = even_tile(given.groups, signals // rows, 1) if rows == given.rows else 1
    return FftPlan(method, groups, rows, groups * rows * even, groups * rows * odd)


@functools.lru_cache(maxsize=256)
def plan_launches(method: Method, transform: Transform, soc: Soc) -> tuple[Launch, ...]:
    """For signals that fit the workspace at once."""
    if isinstance(method, WholeDft):
        product = method.product(transform)
        if not transform.windowed:
            return (product.launch(Memory.INPUT, Memory.OUTPUT, soc),)
        assert isinstance(product.table, Table)
        return (
            method.windowing(product).launch(product.table, Memory.EVEN, soc),
            replace(product, table=Memory.EVEN).launch(Memory.INPUT, Memory.OUTPUT, soc),
        )
    steps = _steps(method, transform)
    between = [(Memory.EVEN, Memory.ODD)[index % 2] for index in range(len(steps) - 1)]
    places = zip(steps, [Memory.INPUT, *between], [*between, Memory.OUTPUT], strict=True)
    return tuple(step.launch(source, target, soc) for step, source, target in places)
