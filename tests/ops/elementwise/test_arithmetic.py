"""Complex arithmetic against NumPy in complex128, and against the rules of C99's Annex G."""

import contextlib
import itertools
import math

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops
from tests.conftest import CHIPS
from tests.ops.values import BROADCASTS, LAYOUTS, SEVERAL_TILES_A_CORE, random_bits, special_values
from torch_ascend_ops.core.errors import Refusal
from torch_ascend_ops.ops.elementwise import arithmetic
from torch_ascend_ops.simulator.device import Numerics, use_numerics


def joined(real, imag):
    return np.stack((real, imag), -1).view(complex)[..., 0]


def by_parts(function, z, x):
    return joined(function(z.real, x), function(z.imag, x))


# For each kernel: our function, which operands are complex, and the answer.
CASES = {
    "abs": (arithmetic.abs, [True], np.abs),
    "angle": (arithmetic.angle, [True], np.angle),
    "exp": (arithmetic.exp, [True], np.exp),
    "sgn": (arithmetic.sgn, [True], np.sign),
    "polar": (arithmetic.polar, [False, False], lambda r, t: joined(r * np.cos(t), r * np.sin(t))),
    "reciprocal": (arithmetic.reciprocal, [True], lambda z: 1 / z),
    "mul": (arithmetic.mul, [True, True], np.multiply),
    "mul by real": (arithmetic.mul, [True, False], lambda z, x: by_parts(np.multiply, z, x)),
    "mul of real": (arithmetic.mul, [False, True], lambda x, z: by_parts(np.multiply, z, x)),
    "div": (arithmetic.div, [True, True], np.divide),
    "div by real": (arithmetic.div, [True, False], lambda z, x: by_parts(np.divide, z, x)),
    "div of real": (arithmetic.div, [False, True], np.divide),
}
EVERYWHERE = list(CASES)[:5]


def names_on(backend, names=CASES):
    return [name for name in names if backend.name != "native" or name in EVERYWHERE]


def operands_of(name, make, shapes=((4099,), (4099,))):
    return [
        torch.complex(make(shape), make(shape)) if is_complex else make(shape)
        for is_complex, shape in zip(CASES[name][1], shapes, strict=False)
    ]


def wide(tensor):
    return tensor.to(torch.cdouble if tensor.is_complex() else torch.double).numpy(force=True)


def parts(values):
    return np.stack((values.real, values.imag))


def results(backend, name, operands):
    function, _, answer = CASES[name]
    with np.errstate(all="ignore"):
        return backend.run(function, *operands), np.asarray(answer(*map(wide, operands)))


def assert_within_bound(result, exact, where=True, context=None):
    """An error of 4 ε of the modulus. A part may be infinite only if that error could make it overflow."""
    assert result.shape == exact.shape
    limits, got, want = torch.finfo(result.dtype), parts(wide(result)), parts(exact)
    with np.errstate(all="ignore"):
        allowed = 4 * limits.eps * np.maximum(np.abs(exact), limits.tiny / 2)
        error = np.where(np.isinf(got), np.maximum(limits.max - np.sign(got) * want, 0), got - want)
        wrong = ~(np.hypot(*error) <= allowed) & np.isfinite(exact) & where
    assert not wrong.any(), (context, np.argwhere(wrong)[:3], wide(result)[wrong][:3], exact[wrong][:3])


def check(backend, name, operands):
    result, exact = results(backend, name, operands)
    assert_within_bound(result, exact, context=name)
    return result


def finite_bits(shape):
    return random_bits(shape, torch.float32).nan_to_num(1.0)


def spread(low, high):
    return lambda shape: torch.randn(shape).clamp(-2, 2) * 2 ** torch.empty(shape).uniform_(low, high)


VALUES = {
    "ordinary": torch.randn,
    "any bits": finite_bits,
    "large exponents": lambda shape: torch.empty(shape).uniform_(-110, 110),
    "many turns": spread(10, 31),
    "squares near overflow": spread(60, 66),
    "squares near underflow": spread(-78, -60),
    "near overflow": spread(124, 126.9),
    "subnormal": spread(-149, -120),
    "quarter turns": lambda shape: (torch.randint(-(2**20), 2**20, shape).double() * math.pi / 4).float(),
}


@pytest.mark.parametrize("values", VALUES)
def test_the_error_is_bounded_at_every_scale(backend, values):
    for name in names_on(backend):
        check(backend, name, operands_of(name, VALUES[values]))


@pytest.mark.parametrize("fused, flush, ulps", [(False, True, 1), (True, False, -1)])
def test_the_bound_holds_however_a_chip_rounds(fused, flush, ulps):
    with ops.simulate(CHIPS[0]), use_numerics(Numerics(fused, flush, ulps)):
        for name, make in itertools.product(CASES, VALUES.values()):
            function, _, answer = CASES[name]
            operands = operands_of(name, make, [(1500,)] * 2)
            with np.errstate(all="ignore"):
                assert_within_bound(function(*operands), answer(*map(wide, operands)), context=name)


@pytest.mark.long
@pytest.mark.parametrize("values", VALUES)
def test_a_million_values(backend, values):
    for name in names_on(backend):
        check(backend, name, operands_of(name, VALUES[values], [(2**20,)] * 2))


def specials(name):
    """Return every combination of special parts."""
    count = sum(1 + is_complex for is_complex in CASES[name][1])
    few = torch.tensor([0, -0.0, 1e-45, -1.5, 3e38, math.inf, -math.inf, math.nan])
    columns = iter(torch.cartesian_prod(*[few if count == 4 else special_values(torch.float32)] * count).T)
    return [torch.complex(next(columns), next(columns)) if kind else next(columns) for kind in CASES[name][1]]


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 1 defines the sign of a complex number differently")
def test_special_values_are_numpys_part_by_part(backend):
    for name in names_on(backend, [*EVERYWHERE, "mul by real", "div by real"]):
        operands = specials(name)
        result, exact = results(backend, name, operands)
        assert_within_bound(result, exact, context=name)
        got, want = parts(wide(result)), parts(exact)
        with np.errstate(all="ignore"):
            special = ~np.isfinite(want) | (want == 0)
            if name == "exp":  # Annex G leaves these signs open
                has_angle = np.isfinite(wide(operands[0]).imag)
                got, want = (np.where(has_angle, x, np.abs(x)) for x in (got, want))
            np.testing.assert_array_equal(got[special], want[special], err_msg=name)
        if name != "sgn":
            np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]), name)


@pytest.mark.parametrize("name", ["mul", "div", "div of real", "reciprocal"])
def test_infinities_of_products_and_quotients_follow_annex_g(backend, name):
    if backend.name == "native":
        with pytest.raises(Refusal, match="no native kernel"):
            results(backend, name, specials(name))
        return
    operands = specials(name)
    result, exact = results(backend, name, operands)
    assert_within_bound(result, exact)
    got, (a, b) = wide(result), np.broadcast_arrays(*[1, *map(wide, operands)][-2:])
    is_number = [(np.isfinite(x) & (x != 0)) | np.isinf(x) for x in (a, b)]
    if name == "mul":
        infinite, zero = (np.isinf(a) | np.isinf(b)) & is_number[0] & is_number[1], np.zeros(b.shape, bool)
    else:
        infinite, zero = (
            (np.isinf(a) & np.isfinite(b)) | (is_number[0] & (b == 0)),
            np.isfinite(a) & np.isinf(b),
        )
    assert infinite.any() and np.isinf(got[infinite]).all() and (got[zero] == 0).all()
    others = ~infinite & ~zero & ~np.isfinite(exact)
    assert np.isnan(got[others]).all()


def test_reported_values(ascend_backend):
    z = torch.tensor([complex(math.inf, math.nan), 3e38 + 3e38j, 1e-44 - 3e-45j])
    assert ascend_backend.run(arithmetic.abs, z)[0] == math.inf
    assert ascend_backend.run(arithmetic.div, z[1:], z[1:]).tolist() == [1, 1]


def test_exact_cases_are_exact(backend):
    x = finite_bits((3000,))
    for z in (torch.complex(x, 0 * x), torch.complex(0 * x, x)):
        assert torch.equal(backend.run(arithmetic.abs, z), x.abs())
        assert torch.equal(backend.run(arithmetic.sgn, z).abs(), x.sign().abs())
    assert backend.run(arithmetic.exp, torch.zeros(1, dtype=torch.cfloat)).tolist() == [1]
    if backend.is_ascend:
        z = torch.randn(3000, dtype=torch.cfloat)
        assert not backend.run(arithmetic.mul, z, z.conj()).imag.any()
        assert torch.equal(backend.run(arithmetic.mul, z, -1), -z)


@pytest.mark.parametrize("length", [1, 7, 17, 63, 257, 2049])
def test_lengths(backend, length):
    for name, make in itertools.product(names_on(backend), (torch.randn, finite_bits)):
        check(backend, name, operands_of(name, make, [(length,)] * 2))


def test_a_special_value_in_one_of_many_tiles_changes_no_other_result(backend):
    for name in names_on(backend, ["exp", "div"]):
        operands = operands_of(name, torch.randn, [(SEVERAL_TILES_A_CORE // 4,)] * 2)
        expected = check(backend, name, operands)
        operands[-1][99_999] = complex(1, math.inf)
        changed = backend.run(CASES[name][0], *operands) != expected
        assert changed.nonzero().tolist() == [[99_999]]


@pytest.mark.parametrize("shapes", BROADCASTS, ids=str)
def test_broadcasts(backend, shapes):
    if math.prod(torch.broadcast_shapes(*shapes)) > 60_000:
        shapes = [tuple(min(size, 4500) if size > 50 else min(size, 3) for size in shape) for shape in shapes]
    for name in names_on(backend, ["polar", "mul", "div by real"]):
        check(backend, name, operands_of(name, torch.randn, shapes))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_pytorchs_strides(backend, layout):
    for name in names_on(backend, ["abs", "angle", "polar", "mul of real", "div"]):
        if name == "angle" and backend.name == "npu":
            continue  # there it has the strides of the meta kernel
        *others, last = operands_of(name, torch.randn, [(5, 13, 37)] * 2)
        for operands in ([*others, LAYOUTS[layout](last)], [LAYOUTS[layout](x) for x in (*others, last)]):
            assert (
                check(backend, name, operands).stride() == getattr(torch, name.split()[0])(*operands).stride()
            )


def test_expanded_operands(backend):
    for name, shape in itertools.product(names_on(backend, ["abs", "exp"]), [(), (300, 1), (70,)]):
        check(backend, name, [torch.randn(shape, dtype=torch.cfloat).expand(300, 70)])


def launches(backend):
    return ops.simulate() if backend.name in CHIPS else contextlib.nullcontext()


def test_conjugates_numbers_and_half_types_take_one_launch(ascend_backend):
    z, w = torch.randn(2, 999, dtype=torch.cfloat)
    chalf = torch.view_as_complex(torch.randn(999, 2).half())
    others = [w.conj(), w.real.half(), w.real.bfloat16(), w.imag, chalf, chalf.conj(), w[0], 3, 0.1, 2 - 1j]
    for name, first, other in itertools.product(["mul", "div"], [z.conj(), chalf], others):
        for a, b in ((first, other), (other, first)):
            with launches(ascend_backend) as profile:
                result = ascend_backend.run(CASES[name][0], a, b)
            assert result.dtype == torch.result_type(a, b)
            assert profile is None or len(profile.launches) == 1
            assert_within_bound(
                result, CASES[name][2](*(wide(x) if torch.is_tensor(x) else x for x in (a, b)))
            )


@pytest.mark.parametrize(
    "view",
    [
        lambda z: z[..., ::3],
        lambda z: z[..., 5:13],
        lambda z: z[..., 3:10],
        lambda z: z[:, :12, :12],
        lambda z: z[::2, 1:9],
        lambda z: z[:7].flatten(1).T,
    ],
)
def test_slices_are_read_in_place(ascend_backend, view):
    z = view(torch.randn(301, 40, 33, dtype=torch.cfloat))
    with launches(ascend_backend) as profile:
        check(ascend_backend, "mul of real", [torch.randn(z.shape), z])
    assert profile is None or len(profile.launches) == 1


def test_half_precision_is_rounded_once(ascend_backend):
    for name in CASES:
        operands = operands_of(name, lambda shape: (3 * torch.randn(shape)).half())
        result = check(ascend_backend, name, operands)
        assert result.dtype == (torch.float16 if name in ("abs", "angle") else torch.complex32)


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int64])
def test_integer_factors(ascend_backend, dtype):
    check(ascend_backend, "mul by real", [torch.randn(7, 50, dtype=torch.cfloat), torch.arange(50).to(dtype)])


def test_double_precision_is_refused(backend):
    for name in CASES:
        with pytest.raises(Refusal, match="complex128"):
            results(backend, name, operands_of(name, lambda shape: torch.randn(shape, dtype=torch.double)))
