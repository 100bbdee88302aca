"""Properties of the plans of svd and eigh, on every chip and at sizes far too large to run."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from torch_ascend_ops.ascend.device import DeviceProgram
from torch_ascend_ops.ascend.soc import SOCS
from torch_ascend_ops.ascend.structs import pack
from torch_ascend_ops.ops.svd import ascend
from torch_ascend_ops.ops.svd.operators import check_eigh, check_svd
from torch_ascend_ops.ops.svd.tiling.blocks import RECORD_WORDS, plan_blocks
from torch_ascend_ops.ops.svd.tiling.lanes import fits_lanes, lane_tables, plan_lanes

CHIPS = st.sampled_from(list(SOCS.values()))
ENTRIES = st.integers(0, 30).flatmap(lambda bit: st.integers(2**bit // 2 + 1, 2**bit))
quick = settings(max_examples=60)


def test_every_small_square_fits_the_lanes():
    assert all(fits_lanes(size, size, soc) == (size <= 32) for soc in SOCS.values() for size in range(1, 40))


@quick
@given(ENTRIES, st.integers(1, 32), st.integers(0, 100), CHIPS)
def test_lanes_keep_to_the_limits_of_the_chip(entries, columns, more_rows, soc):
    rows = columns + more_rows if fits_lanes(columns + more_rows, columns, soc) else columns
    tiling, cores, ub_bytes = plan_lanes(entries, rows, columns, True, True, soc)
    layout = tiling.layout
    assert pack(tiling) and ub_bytes <= soc.ub_bytes
    assert 1 <= cores <= soc.vector_cores and (cores - 1) * layout.lanes < entries
    assert layout.lanes % 8 == layout.odd_start % 8 == layout.pitch % 8 == 0
    assert layout.pitch <= 255 * 8 and 1 + rows + columns <= 255

    # Each element of the input and of the outputs has a place of its own.
    elements = layout.lanes * rows * columns
    inbound, outbound = (lane_tables(layout, False, False) // 4).tensor_split([rows * layout.pitch])
    assert torch.equal(inbound.unique(), torch.arange(elements, dtype=torch.int32))
    assert len(outbound.unique()) == elements + layout.lanes * columns * (1 + columns)
    assert outbound.max() < (1 + rows + columns) * layout.pitch


@quick
@given(ENTRIES, st.integers(33, 1024), CHIPS)
def test_blocks_cover_the_matrix_and_keep_to_the_limits_of_the_chip(entries, size, soc):
    plan = plan_blocks(entries, size, True, False, True, soc)
    assert plan.block <= 32 and plan.block % 4 == 0
    assert 0 <= 2 * plan.pairs * plan.block - size < 8 * plan.pairs
    assert 16 + plan.sweeps < RECORD_WORDS
    for step in (plan.scale, plan.start, plan.solve, plan.values, plan.sort):
        assert pack(step.tiling) and 1 <= step.cores <= soc.vector_cores and step.ub_bytes <= soc.ub_bytes


@pytest.mark.parametrize("shape", [(1024, 1024), (1000, 65, 65), (1 << 22, 64), (100, 1 << 20)], ids=str)
def test_the_workspace_is_a_few_copies_of_the_input(shape):
    a = torch.empty(shape, device="meta")
    rows, columns = shape[-2:]
    calls = [(ascend.svd, check_svd(a))] + [(ascend.eigh, check_eigh(a)) for _ in range(rows == columns)]
    for launch, call in calls:
        program = DeviceProgram(call, SOCS["Ascend910B3"])
        launch(program, *program.operands, *program.outputs, *call.options)
        assert program.workspace_floats <= (10 if rows == columns else 4) * a.numel()
