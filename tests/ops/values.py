"""Shapes, layouts and bitwise comparison, for the operators that broadcast."""

import math

import torch
from hypothesis import strategies as st

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64]
BITS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

# Around a block, a vector, one core's least share and one tile.
LENGTHS = [
    1,
    2,
    7,
    8,
    9,
    15,
    16,
    17,
    63,
    64,
    65,
    127,
    129,
    255,
    256,
    257,
    1000,
    1023,
    1025,
    2047,
    2049,
    4097,
    9001,
]
SEVERAL_TILES_A_CORE = 700_001

BROADCASTS = [
    ((), ()),
    ((), (5000,)),
    ((1,), (3, 70)),
    ((64, 1), (1, 64)),
    ((37, 1), (1, 4099)),  # a row longer than a tile
    ((3, 1), (3, 20011)),
    ((5, 9001), (9001,)),
    ((7001, 1), (1, 3)),  # rows shorter than a vector
    ((7001, 3), (3,)),
    ((7001, 2), (7001, 1)),
    ((8, 513, 1), (8,)),
    ((301, 1, 5), (301, 7, 1)),
    ((3, 1, 50, 1, 11), (1, 9, 1, 13, 11)),
    ((2, 1) * 7, (1, 2) * 7),
    ((4, 1, 1, 600), (1, 5, 3, 600)),
    ((0, 3), (1, 3)),
    ((4, 1), (0,)),
]


def _surrounded(tensor, shape, select):
    """A view, equal to `tensor`, of a larger tensor of other values."""
    filler = math.nan if tensor.is_floating_point() else 77
    return select(tensor.new_full(shape, filler)).copy_(tensor)


def _transposed(tensor):
    backward = tuple(reversed(range(tensor.dim())))
    return tensor.permute(backward).contiguous().permute(backward)


def _odd_offset(tensor):
    return _surrounded(tensor, (tensor.numel() + 3,), lambda flat: flat[3:].view(tensor.shape))


def _stepped(step):
    return lambda tensor: _surrounded(tensor, (*tensor.shape, step), lambda wide: wide[..., step - 1])


def _padded_rows(padding):
    def layout(tensor):
        if tensor.dim() == 0:
            return tensor
        shape = (*tensor.shape[:-1], tensor.size(-1) + padding)
        return _surrounded(tensor, shape, lambda wide: wide[..., padding:])

    return layout


def _negative_bit(tensor):
    return tensor.neg()._neg_view() if tensor.is_floating_point() else tensor


# Each gives a tensor of the same values, laid out differently.
LAYOUTS = {
    "contiguous": lambda tensor: tensor,
    "transposed": _transposed,
    "odd_offset": _odd_offset,
    "every_second": _stepped(2),
    "every_seventh": _stepped(7),
    "padded_rows": _padded_rows(3),
    "distant_rows": _padded_rows(301),
    "negative_bit": _negative_bit,
}


def random_bits(shape, dtype, generator=None):
    """Every bit pattern equally likely: all exponents, subnormals and NaNs of any payload."""
    count = math.prod(shape) * dtype.itemsize
    return (
        torch.randint(256, (count + 8,), dtype=torch.uint8, generator=generator)[:count]
        .view(dtype)
        .view(shape)
    )


def special_values(dtype):
    if not dtype.is_floating_point:
        low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
        near = {
            2**power + step for power in (0, 1, 7, 15, 16, 24, 30, 31, 32, 47, 48, 62) for step in (-1, 0, 1)
        }
        values = {sign * value for value in near | {high, high - 1, high // 3} for sign in (1, -1)} | {low}
        return torch.tensor(sorted(value for value in values if low <= value <= high), dtype=dtype)
    info = torch.finfo(dtype)
    least = info.tiny * info.eps
    values = [0, least, 3 * least, info.tiny - least, info.tiny, info.tiny * (1 + info.eps), 3 / 1024, 0.1]
    values += [0.5, 1 - info.eps / 2, 1, 1 + info.eps, 3, 1 / info.eps, info.max / 1.5, info.max, math.inf]
    return torch.tensor([math.nan, *values, *(-float(value) for value in values)], dtype=torch.float64).to(
        dtype
    )


def assert_same_bits(actual, expected, any_nan=True):
    """With `any_nan`, one NaN is as good as another."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.is_contiguous()
    bits = BITS[actual.dtype.itemsize]
    wrong = actual.view(bits) != expected.view(bits)
    if any_nan:
        wrong &= ~(actual.isnan() & expected.isnan())
    assert not wrong.any(), (
        f"at {wrong.nonzero()[:4].tolist()}: {actual[wrong][:4]}, not {expected[wrong][:4]}"
    )


@st.composite
def shapes(draw, most_elements=30_000):
    shape = []
    for size in draw(st.lists(st.sampled_from([1, 2, 3, 5, 8, 17, 64, 100, 513, 4100]), max_size=5)):
        if math.prod(shape) * size <= most_elements:
            shape.append(size)
    return tuple(shape)


@st.composite
def operands(draw, shape, dtypes):
    """A tensor that broadcasts to `shape`, of any layout, with special values among the others."""
    dtype = draw(st.sampled_from(dtypes))
    shape = shape[draw(st.sampled_from([0, 0, 0, 1, len(shape)])) :]
    stored = tuple(draw(st.sampled_from([size, size, 1])) for size in shape)
    generator = torch.Generator().manual_seed(draw(st.integers(0, 1000)))
    if draw(st.booleans()):
        tensor = random_bits(stored, dtype, generator)
    else:
        tensor = (torch.rand(stored, generator=generator) * 200 - 100 * dtype.is_signed).to(dtype)
    if draw(st.booleans()):
        special = special_values(dtype)
        chosen = special[torch.randint(len(special), stored, generator=generator)]
        tensor = torch.where(torch.rand(stored, generator=generator) < 0.2, chosen, tensor)
    tensor = LAYOUTS[draw(st.sampled_from(list(LAYOUTS)))](tensor)
    return tensor.expand(shape) if draw(st.booleans()) else tensor


def supported(backend, dtypes):
    return [dtype for dtype in dtypes if not (backend.is_ascend and dtype == torch.float64)]
