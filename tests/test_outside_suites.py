"""Other libraries' test inputs, taken from their installed packages."""

import numpy as np
import pytest
import torch

import torch_ascend_ops as ops
from tests.ops.svd.oracle import check_eigh, check_svd
from tests.sampling import some

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
DOUBLES = (torch.float64, torch.complex128)


def inputs(name, dtypes, backend):
    """PyTorch's OpInfo inputs, in the usual layout and scattered in memory."""
    from torch.testing._internal.common_methods_invocations import op_db

    info = next(info for info in op_db if info.name == name and not info.variant_test_name)
    # `info.reference_inputs` would spend most of the time on inspecting the stack.
    make, count = info.reference_inputs_func or info.sample_inputs_func, 0
    for dtype in dtypes:
        if backend.is_ascend and dtype in DOUBLES:
            continue
        for given in some(make(info, "cpu", dtype, False), (name, dtype, backend.name)):
            for laid_out in (given, given.noncontiguous()):
                count += 1
                yield (laid_out.input, *laid_out.args), laid_out.kwargs
    assert count > 0


def widened(argument):
    if not isinstance(argument, torch.Tensor):
        return argument
    return argument.to(torch.complex128 if argument.is_complex() else torch.float64)


def assert_near(got, expected, single_bound):
    assert got.shape == expected.shape
    bound = 1e-13 if got.dtype in DOUBLES else single_bound
    assert (widened(got) - expected).norm() <= bound * expected.norm()


def test_opinfo_remainder(backend):
    for (a, b), _ in inputs("remainder", FLOATS + INTEGERS, backend):
        dtype = torch.result_type(a, b)
        if backend.is_ascend and dtype in DOUBLES:
            continue
        wide = torch.float64 if dtype.is_floating_point else torch.int64
        x, y = (
            torch.as_tensor(v, dtype=None if torch.is_tensor(v) else wide).to(dtype).to(wide) for v in (a, b)
        )
        with np.errstate(all="ignore"):
            expected = torch.as_tensor(np.remainder(x.numpy(), y.numpy())).to(dtype)
        got = backend.run(ops.floor_mod, a, b)
        torch.testing.assert_close(got, expected, rtol=0, atol=0, equal_nan=True)
        assert torch.equal(got.signbit() | got.isnan(), expected.signbit() | expected.isnan())


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_opinfo_complex(backend):
    for parts, _ in inputs("complex", [torch.float16, torch.float32, torch.float64], backend):
        got, expected = (
            torch.view_as_real(z) for z in (backend.run(ops.complex, *parts), torch.complex(*parts))
        )
        torch.testing.assert_close(got, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.filterwarnings(
    "ignore:ComplexHalf", "ignore:A window was not", "ignore:stft with return_complex"
)
@pytest.mark.parametrize(
    "name, theirs, dtypes",
    [
        ("fft.rfft", torch.fft.rfft, [*FLOATS, *INTEGERS, torch.bool]),
        ("fft.irfft", torch.fft.irfft, [torch.float32, torch.int32, torch.complex64, torch.complex128]),
        *(
            (
                f"fft.{name}",
                getattr(torch.fft, name),
                [torch.float32, torch.float64 if name[0] == "r" else torch.complex64],
            )
            for name in (
                "fft",
                "ifft",
                "fftn",
                "ifftn",
                "rfftn",
                "irfftn",
                "fft2",
                "ifft2",
                "rfft2",
                "irfft2",
            )
        ),
        ("stft", torch.stft, [torch.float32, torch.float64, torch.complex64, torch.complex128]),
        ("istft", torch.istft, [torch.complex64, torch.complex128]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_opinfo_transforms(backend, name, theirs, dtypes):
    ours = getattr(ops, name.removeprefix("fft."))
    for args, kwargs in inputs(name, dtypes, backend):
        expected = theirs(*map(widened, args), **{key: widened(value) for key, value in kwargs.items()})
        assert_near(backend.run(ours, *args, **kwargs), expected, 1e-5)


def test_opinfo_qr(backend):
    for (a,), _ in inputs("linalg.qr", [torch.float32, torch.float64], backend):
        q, r = backend.run(ops.tsqr, a)
        assert (q.shape, r.shape) == tuple(factor.shape for factor in torch.linalg.qr(a))
        q, r, bound = widened(q), widened(r), 5e-6 if a.dtype == torch.float32 else 1e-13
        assert ((q.mT @ q - torch.eye(q.shape[-1])).abs() <= bound).all()
        assert (q @ r - a).norm() <= bound * a.norm()
        assert torch.equal(r, r.triu())
        assert (r.diagonal(dim1=-2, dim2=-1) >= 0).all()


def test_opinfo_svd_and_eigh(backend):
    for (a,), _ in inputs("linalg.svdvals", [torch.float32, torch.float64], backend):
        check_svd(a, *backend.run(ops.svd, a))
    for (a,), options in inputs("linalg.eigh", [torch.float32, torch.float64], backend):
        upper = options["UPLO"] == "U"
        check_eigh(a, *backend.run(ops.eigh, a, upper=upper), upper)


@pytest.mark.parametrize("name", ["native", "reference"])
def test_longley_regression_to_ten_digits(name):
    from statsmodels.datasets import longley
    from statsmodels.regression.tests.results.results_regression import Longley

    data = longley.load()
    design = torch.tensor(np.column_stack([data.exog, np.ones(len(data.exog))]))
    employed = torch.tensor(np.array(data.endog))
    with ops.use_backend(name):
        q, r = ops.tsqr(design)
        directly = ops.lstsq(design, employed[:, None]).solution
    for fitted in (directly, torch.linalg.solve_triangular(r, q.T @ employed[:, None], upper=True)):
        np.testing.assert_allclose(fitted[:, 0].numpy(), Longley().params, rtol=1e-10, atol=0)
