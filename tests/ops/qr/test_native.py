"""What only the native tsqr has: threads, the boundaries of its methods, and scratch memory."""

import json
import os
import subprocess
import sys

import pytest
import torch

from tests.ops.qr.oracle import check_qr, degenerate_matrices, noise, scaled_matrices
from torch_ascend_ops import tsqr

DTYPES = [torch.float32, torch.float64, torch.bfloat16]


def same_bits(first, second):
    return torch.equal(first.view(torch.uint8), second.view(torch.uint8))


SHARED_BY = {
    "lanes": (3001, 5, 4),
    "matrices": (30, 400, 12),
    "subtrees": (40000, 9),
    "subtrees that outgrow the caches": (130000, 9),
    "matrices, then subtrees": (4, 9000, 12),
    "columns": (530, 430),
    "subtrees, then columns": (4500, 150),
    "strips": (2, 40, 5000),
}


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("shape", SHARED_BY.values(), ids=SHARED_BY)
def test_thread_count_changes_no_bit(shape, dtype):
    a = noise(*shape, dtype=dtype)
    torch.set_num_threads(1)
    q, r = tsqr(a)
    check_qr(a, q, r)
    for threads in (2, 3, 7):
        torch.set_num_threads(threads)
        assert all(map(same_bits, tsqr(a), (q, r)))
        assert same_bits(tsqr(a, mode="r").R, r)


# Blocks hold 128, 256 or 512 rows, by dtype and instruction set. They hold more of up to 11 columns, and half
# as many of a large, short matrix.
BOUNDARIES = {
    "panels and groups": [(203, columns) for columns in range(1, 39)],
    "vectors": [(rows, 14) for rows in range(10, 50)],
    "blocks": [(rows + step, 13) for rows in (128, 256, 512, 1024) for step in (-1, 0, 1, 33)],
    "tall blocks": [
        (rows, columns) for columns in range(1, 12) for rows in (512 * -(-12 // columns), 3 + 6144 // columns)
    ],
    "pivots in several blocks": [(257, 257), (530, 520), (515, 570), (519, 1100)],
    "leaves": [(rows, 16) for rows in (2048, 2049, 4096, 4097, 8199)],
    "lanes or blocks": [(count, rows, 6) for count in (1, 2, 7, 17) for rows in (8, 9, 17, 56, 57, 128, 129)],
    "deep lanes": [(count, 3, 3) for count in (127, 128, 129, 200)]
    + [(150, 8, 8), (150, 13, 5), (150, 2, 7)],
    "wide": [(rows, 2 * rows + 64 + step) for rows in (1, 3, 8, 33) for step in (-1, 0, 1)],
    "strips": [(2, 17, columns) for columns in (208, 209, 210, 402)] + [(1, 3072), (1, 3074)],
}


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("shapes", BOUNDARIES.values(), ids=BOUNDARIES)
def test_boundaries(shapes, dtype):
    for shape in shapes:
        a = noise(*shape, dtype=dtype)
        q, r = tsqr(a)
        check_qr(a, q, r)
        assert all(map(same_bits, tsqr(a.mT.contiguous().mT), (q, r)))


@pytest.mark.parametrize(
    "shape", [(1024, 9), (1133, 24), (2048, 16), (6144, 1), (128, 6), (60, 300)], ids=str
)
def test_constant_matrices_of_many_values(shape):
    """Whether the rounding errors of a constant add up depends on its digits."""
    a = (1 + torch.rand(64, 1, 1)).expand(64, *shape)
    check_qr(a, *tsqr(a))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("family", [degenerate_matrices, scaled_matrices])
def test_hard_wide_matrices(family, dtype):
    for a in family(9, 150, dtype).values():
        check_qr(a, *tsqr(a), by_column=family is scaled_matrices)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("shape", [(3, 3), (9, 4), (4, 7), (20, 12)], ids=str)
def test_hard_matrices_among_ordinary_ones_in_lanes(shape, dtype):
    hard = [*scaled_matrices(*shape, dtype).values(), *degenerate_matrices(*shape, dtype).values()]
    a = noise(37 * len(hard), *shape, dtype=dtype)
    a[::37] = torch.stack(hard)
    check_qr(a, *tsqr(a), by_column=True)


@pytest.mark.parametrize("inner", [3, 21, 100])
def test_batches_with_gaps_in_lanes(inner):
    a = noise(50, inner + 2, 4, 3)[:, :inner]
    assert all(map(same_bits, tsqr(a), tsqr(a.contiguous())))


@pytest.mark.parametrize("exponents", [(-36, 33), (33, -36)])
def test_scale_that_changes_from_block_to_block(exponents):
    a = noise(20000, 7) * torch.logspace(*exponents, 20000)[:, None]
    check_qr(a, *tsqr(a), by_column=True)


@pytest.mark.parametrize("shape", [(20, 5, 5), (3000, 5), (5, 300)], ids=str)
def test_subnormal_entries_count(shape):
    a = noise(*shape).sign() * 2.0**-127
    a.diagonal(dim1=-2, dim2=-1).fill_(2.0**-122)
    q, r = tsqr(a)
    assert (q.double() @ r.double() - a).abs().max() <= 1e-4 * 2.0**-127
    assert torch.tensor(2.0**-126) / 2 > 0, "the floating-point mode was not restored"


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("shape", [(50, 4, 3), (3000, 13), (7, 300), (150001, 9), (2, 9000, 121)], ids=str)
def test_half_types_round_the_float32_result(shape, dtype):
    """The last two are too large for their reflectors to be kept, which are made a second time."""
    a = noise(*shape, dtype=dtype)
    for half, single in zip(tsqr(a), tsqr(a.float()), strict=True):
        assert same_bits(half, single.to(dtype))


MEASURE_PEAKS = """
import json, re, sys, torch, torch_ascend_ops

def resident(field):
    return 1024 * int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

torch.set_num_threads(4)
torch_ascend_ops.tsqr(torch.ones(20000, 40))
for rows, columns, dtype, options in json.loads(sys.argv[1]):
    a = torch.rand(1, columns).to(getattr(torch, dtype)).expand(rows, columns)
    with open("/proc/self/clear_refs", "w") as peak:
        peak.write("5")
    before = resident("VmRSS")
    q, r = torch_ascend_ops.tsqr(a, **options)
    print(resident("VmHWM") - before - q.nbytes - r.nbytes)
    del q, r
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_scratch_memory():
    cases = [
        (1000000, 16, "float32", {}),
        (1000000, 16, "bfloat16", {}),
        (8000000, 1, "float32", {"block_size": 1}),
        (100000, 100, "float16", {"block_size": 1}),
        (12000, 400, "float32", {}),
        (4000000, 8, "float32", {"mode": "r"}),
        (100000, 100, "float32", {"mode": "r", "block_size": 1}),
    ]
    # A fixed threshold makes glibc give memory back, so that each case starts afresh.
    environment = {**os.environ, "MALLOC_MMAP_THRESHOLD_": "65536", "TORCH_ASCEND_OPS_BACKEND": "native"}
    command = [sys.executable, "-c", MEASURE_PEAKS, json.dumps(cases)]
    peaks = subprocess.run(
        command, env=environment, capture_output=True, check=True, text=True
    ).stdout.split()
    for (rows, columns, _, options), peak in zip(cases, peaks, strict=True):
        quarter_of_q = 0 if options.get("mode") == "r" else rows * columns
        assert int(peak) <= quarter_of_q + 8e6, (rows, columns, options)
