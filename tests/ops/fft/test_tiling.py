"""Properties of the plans alone, on every chip and at sizes far too large to run."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from torch_ascend_ops.ascend.cube import plan_cube_tiles
from torch_ascend_ops.ascend.soc import DEFAULT_SOC, SOCS
from torch_ascend_ops.ascend.structs import pack
from torch_ascend_ops.ops.fft.tiling.methods import (
    Bluestein,
    CooleyTukey,
    LongBluestein,
    Signals,
    Transform,
    WholeDft,
)
from torch_ascend_ops.ops.fft.tiling.plan import methods_for, plan_launches, plan_transform
from torch_ascend_ops.ops.fft.tiling.steps import Memory, MultiplyTiling, NumberFormat, ProductTiling
from torch_ascend_ops.ops.fft.tiling.transposes import plan_transpose

socs = st.sampled_from(list(SOCS.values()))
smooth_lengths = st.builds(lambda *radices: radices[0] * radices[1] * radices[2], *[st.integers(1, 101)] * 3)
lengths = (
    st.integers(1, 600) | st.integers(1, 2**22) | smooth_lengths | st.integers(0, 22).map(lambda e: 2**e)
)
counts = st.integers(1, 50) | st.integers(0, 20).flatmap(lambda e: st.integers(2**e, 2 ** (e + 1)))


@st.composite
def transforms(draw):
    n, inverse = draw(lengths), draw(st.booleans())
    full = n // 2 + 1 if inverse else n
    length = draw(st.just(full) | st.integers(1, full))
    strides = st.integers(0, 2 * n) | st.integers(0, 2**36)
    signals = Signals(draw(counts), draw(counts), length, draw(strides), draw(strides))
    if not inverse and draw(st.booleans()):
        return Transform(n, signals, 1.0, False, False, True, draw(st.integers(1, 2)))
    return Transform(n, signals, 1.0, inverse, not inverse and length == n and draw(st.booleans()))


def dense(n, signals, inverse=False, windowed=False):
    floats = 2 * (n // 2 + 1) if inverse else n
    return Transform(n, Signals(1, signals, floats // (1 + inverse), 0, floats), 1.0, inverse, windowed)


def matrix_axes(tiling, strides, size):
    return [
        (tiling.outer, strides.outer),
        (tiling.inner, strides.inner),
        (tiling.vectors, strides.row),
        (size, strides.column),
    ]


def row_axes(groups, rows, layout, columns):
    parts = {
        NumberFormat.REAL: [],
        NumberFormat.PLANAR: [(2, layout.plane)],
        NumberFormat.INTERLEAVED: [(2, 1)],
    }
    step = 2 if layout.format == NumberFormat.INTERLEAVED else 1
    return [(groups, layout.group), (rows, layout.row), (columns, step), *parts[layout.format]]


def accesses(launch):
    """(size, stride) of each axis of what a launch reads from its source, and of what it writes."""
    t = launch.tiling
    if isinstance(t, ProductTiling):
        inputs = t.inputs - 6 if t.skips_column_one else t.inputs
        return matrix_axes(t, t.source, inputs), matrix_axes(t, t.target, t.outputs)
    if isinstance(t, MultiplyTiling):
        read = min(t.source.columns, t.target.columns)
        return row_axes(t.groups, t.rows, t.source, read), row_axes(
            t.groups, t.rows, t.target, t.target.columns
        )
    stage = [
        (t.signals, t.stage_signal),
        (t.first_radix // 2 + 1, t.stage_k1),
        (t.middle_radix, t.stage_k2),
        (4 * t.last_half, 1),
    ]
    bins = [
        (t.signals // t.signals_in_group, t.bins_group),
        (t.signals_in_group, t.bins_signal),
        (2 * t.bins, 1),
    ]
    return (bins, stage) if launch.kernel == "irfft_reorder" else (stage, bins)


def extent(axes):
    return 1 + sum((size - 1) * stride for size, stride in axes)


def covered_once(axes):
    """The count of floats, after checking that the axes reach each of them exactly once."""
    count = 1
    for stride, size in sorted((stride, size) for size, stride in axes if size > 1):
        assert stride == count
        count *= size
    return count


def assert_cube_tiles_fit(tiles, soc):
    assert all(size > 0 and size % 16 == 0 for size in (tiles.m, tiles.n, tiles.k, tiles.step))
    assert {tiles.a_slots, tiles.b_slots} <= {1, 2}
    assert 4 * tiles.k * (tiles.a_slots * tiles.m + tiles.b_slots * tiles.n) <= soc.l1_bytes
    assert 2 * 4 * tiles.m * tiles.step <= soc.l0a_bytes
    assert 2 * 4 * tiles.n * tiles.step <= soc.l0b_bytes
    assert 2 * 4 * tiles.m * tiles.n <= soc.l0c_bytes


def assert_buffers_fit(launch, soc):
    t = launch.tiling
    assert 1 <= launch.cores <= (soc.cube_cores if isinstance(t, ProductTiling) else soc.vector_cores)
    if isinstance(t, ProductTiling):
        assert_cube_tiles_fit(t.tiles, soc)
        assert t.tiles.k <= 512 or (t.skips_column_one and t.tiles.k == 528)
        assert t.pack == 1 or (t.table.inner == 0 and t.pack * -(-t.vectors // 16) * 16 <= t.tiles.n)
        assert 0 < (t.target.column if t.table_first else t.target.row) < 2**32
    elif isinstance(t, MultiplyTiling):
        assert t.tile_columns % 8 == 0
        assert 1 <= t.tile_rows <= 4095
    else:
        assert min(t.pack, t.chunk) >= 1
    assert launch.ub_bytes <= soc.ub_bytes


@settings(max_examples=120)
@given(transforms(), socs)
def test_launches_fit_the_chip_and_write_each_element_once(transform, soc):
    plan = plan_transform(transform, soc)
    assert 1 <= plan.groups <= transform.given.groups
    assert 1 <= plan.rows <= transform.given.rows
    assert plan.groups == 1 or plan.rows == transform.given.rows
    signals = transform.given._replace(groups=plan.groups, rows=plan.rows)
    n, floats = transform.n, signals.length * (transform.parts + transform.inverse)
    held = {
        Memory.INPUT: extent(
            [(plan.groups, signals.group_stride), (plan.rows, signals.row_stride), (floats, 1)]
        )
    }
    held[Memory.WINDOW] = n
    room = {Memory.EVEN: plan.even_floats, Memory.ODD: plan.odd_floats}
    for launch in plan_launches(plan.method, transform._replace(given=signals), soc):
        assert pack(launch.tiling)
        assert_buffers_fit(launch, soc)
        read, written = accesses(launch)
        assert launch.writes not in launch.reads
        assert extent(read) <= held[launch.reads[0]]
        held[launch.writes] = covered_once(written)
        assert launch.writes == Memory.OUTPUT or held[launch.writes] <= room[launch.writes]
    assert held[Memory.OUTPUT] == signals.total * (n if transform.inverse else 2 * transform.bin_count)


@given(transforms(), socs)
def test_workspace_is_bounded_by_the_output_at_any_length(transform, soc):
    plan = plan_transform(transform, soc)
    output_bytes = 4 * transform.given.total * transform.n * (1 + transform.two_sided)
    workspace_bytes = 4 * (plan.even_floats + plan.odd_floats)
    if isinstance(plan.method, LongBluestein):
        assert workspace_bytes <= (4 if transform.two_sided else 6) * output_bytes + 16_000_000
    else:
        assert workspace_bytes <= min(4 * output_bytes + 16_000_000, soc.l2_bytes)


@given(st.integers(1537, 2**22) | st.sampled_from([2**20 - 3, 2**22 - 3]), st.booleans())
def test_every_length_has_a_method_of_the_right_size(n, is_complex):
    transform = dense(n, 1)._replace(two_sided=is_complex, parts=1 + is_complex)
    methods = methods_for(transform)
    assert methods
    for method in methods:
        assert max(method.n1 * (1 + isinstance(method, Bluestein)), 2 * method.n2, 2 * method.row) <= 512
        points = method.n1 * method.n2 * method.r
        assert points == n if isinstance(method, CooleyTukey) else points >= n + transform.bin_count - 1


@given(st.integers(1, 2**31), st.integers(1, 4096), st.integers(1, 4096), socs)
def test_cube_tiles_fit_any_product(m, n, k, soc):
    assert_cube_tiles_fit(plan_cube_tiles(m, n, k, soc), soc)


@pytest.mark.parametrize("inverse", [False, True])
@pytest.mark.parametrize(
    ("n", "signals", "method", "launches"),
    [
        (1, 1, WholeDft, 1),
        (400, 3001, WholeDft, 1),
        (512, 1, WholeDft, 1),
        (521, 2048, WholeDft, 1),
        (1009, 1024, WholeDft, 1),
        (4096, 1, CooleyTukey, 3),
        (4096, 4096, CooleyTukey, 3),
        (65536, 256, CooleyTukey, 5),
        (2**20, 1, CooleyTukey, 5),
        (2**22, 1, CooleyTukey, 5),
        (2003, 1, Bluestein, 5),
        (2**22 - 3, 1, LongBluestein, 15),
    ],
)
def test_methods_and_launch_counts(n, signals, method, launches, inverse):
    soc, transform = SOCS[DEFAULT_SOC], dense(n, signals, inverse)
    plan = plan_transform(transform, soc)
    assert isinstance(plan.method, method)
    assert len(plan_launches(plan.method, transform, soc)) == launches


def test_a_small_input_takes_one_core_and_a_large_one_takes_all():
    for soc in SOCS.values():
        (small,), (large,) = (plan_launches(WholeDft(), dense(16, signals), soc) for signals in (4, 60001))
        assert (small.cores, large.cores) == (1, soc.cube_cores)


@given(counts, lengths, lengths, st.integers(1, 2), st.integers(0, 3), socs)
def test_transpositions_fit_the_chip(matrices, rows, columns, parts, gap, soc):
    pitch = columns * parts + gap
    launch = plan_transpose((matrices, rows, columns, parts), (rows * pitch, pitch), soc)
    t = launch.tiling
    assert launch.ub_bytes <= soc.ub_bytes and 1 <= launch.cores <= soc.vector_cores
    assert t.tile_columns * parts <= t.pitch and t.tile_rows * t.pitch <= t.tile_floats
    assert t.pitch == t.row_stride or (t.pitch % 8 == 0 and t.tile_rows <= 4095)
    assert t.tile_rows == rows or (t.tile_rows % 8 == 0 and t.tile_columns <= 4095)
