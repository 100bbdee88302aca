"""What only the native complex has. It shares its tiling with floor_mod, and shows a misplaced element."""

import itertools

import pytest
import torch

import torch_ascend_ops
from tests.ops.values import BITS, random_bits
from tests.threads import with_threads

DTYPES = [torch.float16, torch.float32, torch.float64]


def check(real, imag, threads=1):
    bits = BITS[real.dtype.itemsize]
    expected = torch.stack(torch.broadcast_tensors(real.view(bits), imag.view(bits)), dim=-1)
    result = with_threads(threads, torch_ascend_ops.complex, real, imag)
    assert torch.equal(torch.view_as_real(result).view(bits), expected)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_row_length_around_a_vector_and_a_short_row(dtype):
    for columns in [*range(1, 70), 127, 128, 129, 255, 256, 257]:
        rows = 4096 // columns + 3
        dense = random_bits((rows, columns + 1), dtype)[:, 1:]
        check(dense[0], dense[1])
        check(dense, dense[0])
        check(dense[:, :1], dense.contiguous())
        check(dense[:, ::2], dense[:1, :1])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_transposed_tiles_of_every_height(dtype):
    for rows, columns in itertools.product([*range(2, 20), 31, 32, 33, 65], [3, 17, 64, 129, 2100]):
        check(random_bits((columns, rows), dtype).T, random_bits((rows, columns), dtype))


@pytest.mark.parametrize("shape", [(3, 70, 2, 131), (5, 2, 3, 2), (130, 3, 4, 40)], ids=str)
def test_every_order_of_axes(shape):
    for order in itertools.permutations(range(4)):
        real = random_bits(shape, torch.float32).permute(order)
        check(real, real.contiguous().flip(0)[:, :1])


@pytest.mark.parametrize("threads", [2, 3, 7])
def test_threads_share_every_kind_of_tile(threads):
    matrix = random_bits((601, 601), torch.float32)
    check(matrix, matrix.T, threads)
    check(matrix.view(-1), matrix[0, 0], threads)
    check(matrix.view(-1, 1), matrix[0, :3], threads)
    check(matrix[:, None, :2], matrix[0, :150].view(-1, 1), threads)


@pytest.mark.long
def test_more_than_2_to_the_31_elements():
    real, imag = random_bits((2**15 + 1, 1), torch.float16), random_bits((2**16 + 1,), torch.float16)
    parts = torch.view_as_real(torch_ascend_ops.complex(real, imag)).view(torch.int16)
    assert torch.equal(parts[..., 0], real.view(torch.int16).expand(-1, len(imag)))
    assert torch.equal(parts[..., 1], imag.view(torch.int16).expand(len(real), -1))
