"""Once a block has ended, a program sees what it saw before the hooks were installed."""

import itertools
import warnings

import pytest
import torch
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ours
from tests.acceleration.differential import observe
from tests.processes import in_own_process

DTYPES = [
    torch.bool,
    torch.uint8,
    torch.uint16,
    torch.int8,
    torch.int32,
    torch.int64,
    torch.half,
    torch.bfloat16,
]
DTYPES += [torch.float32, torch.float64, torch.complex64]
NUMBERS = [
    True,
    0,
    3,
    -7,
    300,
    2**40 + 1,
    2**63 + 5,
    0.0,
    -0.0,
    0.1,
    1e10,
    1e40,
    float("inf"),
    float("nan"),
    2j,
]
if torch.__version__ < "2.8":  # it cannot hand so large a number to any Python kernel
    NUMBERS.remove(2**63 + 5)


def values(*shape, dtype=torch.float32):
    return (9 * torch.randn(shape)).to(dtype)


def with_numbers(forms, dtypes=DTYPES, numbers=NUMBERS):
    for dtype, number, form, shape in itertools.product(dtypes, numbers, forms, [(), (2, 1, 3)]):
        yield lambda d=dtype, n=number, f=form, s=shape: f(
            values(*s, dtype=d).permute(*range(len(s))[::-1]), n
        )


def products():
    forms = [
        lambda x, n: x * n,
        lambda x, n: torch.div(n, x),
        lambda x, n: x.div_(n),
        lambda x, n: torch.div(x, n, out=torch.empty(0, dtype=x.dtype)),
        lambda x, n: x.conj() / n,
    ]
    dtypes = [torch.uint8, torch.half, torch.float32, torch.complex64]
    return with_numbers(forms, dtypes, [True, 300, 2**40 + 1, 0.1, 1e5, 1e40, 2j])


def remainders():
    forms = [
        lambda x, n: x % n,
        lambda x, n: torch.remainder(n, x),
        lambda x, n: x.remainder_(n),
        lambda x, n: torch.remainder(x, n, out=torch.empty(0)),
        lambda x, n: torch.remainder(x, n, out=torch.empty(1, dtype=x.dtype)),
    ]
    return with_numbers(forms)


def with_gradient(function, x):
    result = tree_leaves(function(x.requires_grad_()))[0]
    return result, result.grad_fn.name(), torch.autograd.grad(result.abs().sum(), x)


def functions():
    calls = [
        *(
            torch.fft.rfft,
            torch.fft.ifft,
            torch.fft.irfft2,
            torch.fft.hfftn,
            torch.fft.ihfft,
            torch.linalg.qr,
        ),
        lambda x: torch.fft.fft(x, n=0),
        lambda x: torch.fft.rfft(x, out=torch.empty(3, dtype=torch.cfloat)),
        lambda x: torch.linalg.qr(x, "thin"),
        lambda x: torch.linalg.lstsq(x, x, driver="gels"),
        lambda x: torch.linalg.lstsq(x * 0 + torch.eye(6, 4).tril(-1), x, driver="gels"),
        lambda x: torch.stft(x, 2, 1, return_complex=False),
        lambda x: torch.istft(x + 0j, 10, 2, length=99),
        lambda x: torch.complex(x, x[0]),
        lambda x: torch.nn.functional.pad(x[None], (1, 1), "reflect"),
        lambda x: torch.polar(x.abs(), x.exp()).sgn().angle(),
        lambda x: x % x[0],
        lambda x: x % 0.3,
        lambda x: torch.remainder(0.3, x),
        lambda x: torch.linalg.svdvals(x),
        lambda x: torch.linalg.eigh(x[:4]),
    ]
    wrappers = [
        lambda f, x: f(x),
        lambda f, x: f(x.mT.contiguous().mT),
        lambda f, x: f(x.half()),
        lambda f, x: f(x[:0]),
        lambda f, x: f(x.to_sparse()),
        lambda f, x: f(x.to_sparse_csr()),
        lambda f, x: f(torch.nested.nested_tensor([x, x[:3]])),
        lambda f, x: f(x.to("meta")),
        lambda f, x: f((x * 1j).conj()),
        lambda f, x: torch.inference_mode()(f)(x),
        lambda f, x: torch.autocast("cpu")(f)(x),
        lambda f, x: torch.vmap(f)(torch.stack((x, 2 * x))),
        with_gradient,
    ]
    for call, wrapper in itertools.product(calls, wrappers):
        yield lambda f=call, w=wrapper: w(f, values(6, 4))


def opinfo_samples():
    from tests.acceleration.test_opinfo import DTYPES, opinfo, program, samples

    for name, dtypes in DTYPES.items():
        for sample in samples(name, dtypes[0]):
            yield program(opinfo(name).op, sample)


def described(leaf):
    if not isinstance(leaf, torch.Tensor):
        return leaf
    if leaf.is_nested:
        return [*map(described, leaf.unbind())]
    if leaf.is_meta or leaf.layout != torch.strided:
        return leaf.dtype, leaf.shape, leaf.layout
    return leaf.dtype, leaf.shape, leaf.stride(), leaf.is_conj(), leaf.requires_grad, repr(leaf.tolist())


def seen(program):
    outcome = observe(program)
    # Further lines of an error may list the dispatcher's kernels.
    error = type(outcome.error), str(outcome.error).partition("\n")[0].partition("only available for")[0]
    return [*map(described, tree_leaves(outcome.results))], error, outcome.warnings


def compare_before_and_after(*families):
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    programs = [program for family in families for program in globals()[family]()]
    before = [*map(seen, programs)]
    with ours.accelerate(), ours.simulate():
        pass
    differences = [
        (p.__defaults__, a, b) for p, a in zip(programs, before, strict=True) if a != (b := seen(p))
    ]
    assert not differences, (len(differences), differences[:: len(differences) // 6 + 1])


def test_values_strides_errors_and_warnings_are_the_same():
    in_own_process(compare_before_and_after, "remainders", "products", "functions")


@pytest.mark.long
def test_pytorchs_own_samples_are_the_same():
    in_own_process(compare_before_and_after, "opinfo_samples")
