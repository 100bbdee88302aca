import itertools

import pytest
import torch
from torch.func import grad, vmap

import torch_ascend_ops as ours

from .cases import CASES, assert_near, real

# PyTorch warns when it loops for want of a rule.
pytestmark = pytest.mark.filterwarnings("error:.*batching rule")


@pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())
def test_every_choice_of_mapped_arguments(backend, case):
    batches = case.inputs(torch.float32, batch=(3,))
    for dims in itertools.product([None, 1], repeat=len(batches)):
        if 1 not in dims:
            continue
        pairs = list(zip(batches, dims, strict=True))
        arguments = [x[0] if dim is None else x.movedim(0, dim) for x, dim in pairs]
        examples = [[x[0 if dim is None else i].double() for x, dim in pairs] for i in range(3)]
        expected = torch.stack([real(case.oracle)(*example) for example in examples])
        assert_near(backend.run(vmap(real(case.function), dims), *arguments), expected)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())
def test_per_example_gradients_under_two_maps(case):
    def gradient(function):
        return grad(lambda *x: real(function)(*x).sin().sum())

    batches = case.inputs(batch=(2, 2))
    expected = [gradient(case.oracle)(*(x[i, j] for x in batches)) for i in range(2) for j in range(2)]
    assert_near(vmap(vmap(gradient(case.function)))(*batches).flatten(0, 1), torch.stack(expected), 1e-10)


@pytest.mark.parametrize("name", ["tsqr wide", "rfft even", "irfft even", "ssbmv upper", "floor_mod", "stft"])
def test_a_map_launches_no_more_kernels_than_one_example(name):
    case = CASES[name]
    with ours.simulate() as one:
        case.function(*case.inputs(torch.float32))
    with ours.simulate() as many:
        vmap(case.function)(*case.inputs(torch.float32, batch=(16,)))
    assert 0 < len(many.launches) <= len(one.launches) + 2


def test_mode_r():
    a = torch.randn(4, 7, 3)
    q, r = vmap(lambda a: ours.tsqr(a, mode="r"))(a)
    assert q.shape == (4, 0)
    assert_near(r, ours.tsqr(a).R)


def test_a_0_dim_example_promotes_as_it_does_alone():
    a, b = torch.randn(5), torch.rand(3, dtype=torch.float64) + 1
    torch.testing.assert_close(vmap(lambda b: ours.floor_mod(a, b))(b), torch.stack([a % one for one in b]))


@pytest.mark.parametrize(
    "function, error",
    [
        (ours.tsqr, ValueError),
        (lambda x: ours.rfft(x, dim=-2), IndexError),
        (lambda x: ours.irfft(x, dim=1), IndexError),
        (lambda x: ours.ssbmv(x, x), ValueError),
    ],
)
def test_the_mapped_dimension_cannot_stand_in_for_a_missing_one(function, error):
    with pytest.raises(error, match=r"\(4,\)"):
        vmap(function)(torch.randn(4, 4))
