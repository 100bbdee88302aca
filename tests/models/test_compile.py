"""torch.compile, torch.export and opcheck. Inductor is slow to start, so each graph holds every operator."""

import io
import math

import pytest
import torch
from torch.autograd import forward_ad

import torch_ascend_ops as ours
from torch_ascend_ops.ops.common.operator import OPERATORS

from .cases import CASES, assert_near, real

ascend = torch.ops.ascend
COMPUTED_ON = pytest.mark.parametrize("name", ["native", "simulator"])


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


def test_schemas_are_pinned():
    """Saved programs name these, the private ones included. They may only gain arguments with defaults."""
    schemas = {
        str(schema) for schema in torch._C._jit_get_all_schemas() if schema.name.startswith("ascend::")
    }
    assert {schema.removeprefix("ascend::") for schema in schemas} == {
        'tsqr(Tensor a, *, str mode="reduced", int? block_size=None) -> (Tensor Q, Tensor R)',
        *(
            name + arguments
            for name in ("fft", "ifft", "rfft", "irfft")
            for arguments in (
                "(Tensor x, SymInt? n=None, int dim=-1, str? norm=None) -> Tensor",
                "n(Tensor x, SymInt[]? s=None, int[]? dim=None, str? norm=None) -> Tensor",
            )
        ),
        "ssbmv(Tensor a, Tensor x, Tensor? y=None, *, float alpha=1., float beta=1., bool upper=True)"
        " -> Tensor",
        "floor_mod(Tensor a, Tensor b) -> Tensor",
        "floor_mod.Scalar(Tensor a, Scalar b) -> Tensor",
        "floor_mod.Scalar_Tensor(Scalar a, Tensor b) -> Tensor",
        "complex(Tensor real, Tensor imag) -> Tensor",
        "_stft(Tensor signal, Tensor window, SymInt hop, str? norm) -> Tensor",
        "_overlap_add(Tensor frames, Tensor window, SymInt hop, SymInt length) -> Tensor",
        "_band_outer(Tensor x, Tensor z, SymInt[] shape, bool upper) -> Tensor",
        "_right_inverse(Tensor r) -> Tensor",
        "lstsq(Tensor a, Tensor b, *, float ridge=0.) -> (Tensor solution, Tensor residuals)",
        "solveh_banded(Tensor a, Tensor b, *, bool upper=True) -> Tensor",
        "svd(Tensor a, *, bool compute_uv=True) -> (Tensor U, Tensor S, Tensor Vh)",
        "eigh(Tensor a, *, bool upper=False, bool compute_v=True)"
        " -> (Tensor eigenvalues, Tensor eigenvectors)",
        "_joint_r(Tensor a, Tensor b) -> Tensor",
        "_gram_solve(Tensor a, Tensor g, float ridge, Tensor? scales=None) -> Tensor",
        "_count_call(str function, str outcome) -> ()",
    }


def leaf(*shape, dtype=torch.float32):
    """Transposed, so that a fake kernel which copied its input's strides would be caught."""
    return torch.randn(shape[::-1], dtype=dtype).permute(*reversed(range(len(shape)))).requires_grad_()


SAMPLES = {
    "tsqr": lambda: (ascend.tsqr.default, (leaf(2, 7, 3),), {}),
    "tsqr wide": lambda: (ascend.tsqr.default, (leaf(3, 5),), {"block_size": 8}),
    "tsqr r": lambda: (ascend.tsqr.default, (leaf(7, 3).detach(),), {"mode": "r"}),
    "lstsq": lambda: (ascend.lstsq.default, (leaf(7, 3), leaf(2, 7, 2)), {"ridge": 0.5}),
    "solveh_banded": lambda: (
        ascend.solveh_banded.default,
        ((leaf(2, 6) + torch.tensor([[0], [9]])).detach().requires_grad_(), leaf(3, 6)),
        {},
    ),
    "svd": lambda: (ascend.svd.default, (leaf(2, 4, 3),), {}),
    "eigh": lambda: (ascend.eigh.default, (leaf(2, 3, 3),), {"upper": True, "compute_v": False}),
    "_joint_r": lambda: (ascend._joint_r.default, (leaf(7, 3).detach(), leaf(2, 7, 1).detach()), {}),
    "_gram_solve": lambda: (ascend._gram_solve.default, (leaf(7, 3), leaf(2, 3, 2), 0.5), {}),
    "rfft": lambda: (ascend.rfft.default, (leaf(5, 3), 8, 0, "ortho"), {}),
    "irfft": lambda: (ascend.irfft.default, (leaf(3, 5, dtype=torch.complex64), 7), {}),
    "fft": lambda: (ascend.fft.default, (leaf(5, 3), 4, 0), {}),
    "ifft": lambda: (ascend.ifft.default, (leaf(3, 5, dtype=torch.complex64),), {}),
    "fftn": lambda: (ascend.fftn.default, (leaf(3, 5, dtype=torch.complex64),), {}),
    "ifftn": lambda: (ascend.ifftn.default, (leaf(2, 3, 5), [4, 2]), {}),
    "rfftn": lambda: (ascend.rfftn.default, (leaf(2, 3, 5), None, [2, 0], "ortho"), {}),
    "irfftn": lambda: (ascend.irfftn.default, (leaf(3, 5, dtype=torch.complex64), [4, 7]), {}),
    "ssbmv": lambda: (
        ascend.ssbmv.default,
        (leaf(3, 6), leaf(2, 6), leaf(6)),
        {"alpha": 2.0, "upper": False},
    ),
    "floor_mod": lambda: (ascend.floor_mod.default, (leaf(3, 4), leaf(4)), {}),
    "floor_mod.Scalar": lambda: (ascend.floor_mod.Scalar, (leaf(3, 4), 0.3), {}),
    "floor_mod.Scalar_Tensor": lambda: (ascend.floor_mod.Scalar_Tensor, (7, leaf(3, 4)), {}),
    "complex": lambda: (ascend.complex.default, (leaf(3, 4), leaf(3, 1)), {}),
    "_stft": lambda: (ascend._stft.default, (leaf(2, 21), leaf(8), 3, None), {}),
    "_overlap_add": lambda: (ascend._overlap_add.default, (leaf(2, 4, 8), leaf(8), 3, 19), {}),
    "_band_outer": lambda: (ascend._band_outer.default, (leaf(2, 6), leaf(2, 6), (3, 6), True), {}),
    "_right_inverse": lambda: (ascend._right_inverse.default, (leaf(2, 3, 5),), {}),
}


def test_every_operator_has_a_sample():
    assert set(OPERATORS) <= set(SAMPLES)


@COMPUTED_ON
@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES.keys())
@pytest.mark.sampled
def test_opcheck(name, sample):
    with ours.use_backend(name):
        assert set(torch.library.opcheck(*sample()).values()) == {"SUCCESS"}


class EveryOperator(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("window", torch.hann_window(8))

    def forward(self, x):
        q, r = ours.tsqr(x)
        signal = x[..., 0]
        spectrum = ours.rfft(x, dim=1, norm="ortho")
        swapped = ours.complex(*torch.view_as_real(spectrum).unbind(-1)[::-1])
        frames = ours.stft(signal, 8, window=self.window, return_complex=True)
        return (
            q,
            r,
            ours.irfft(swapped, x.shape[1], dim=1),
            ours.ssbmv(x[0].mT, signal, x[..., 1], alpha=0.5, beta=2.0),
            *ours.lstsq(x[..., :3], x[..., 3:]),
            ours.svdvals(x),
            ours.solveh_banded(x[0, :, :1].mT.exp(), signal),
            ours.floor_mod(x, x[0].exp()) + ours.floor_mod(x, 0.3) + ours.floor_mod(2.0, x.exp()),
            ours.istft(frames, 8, window=self.window, length=signal.shape[-1]),
        )


def with_gradient(model, x):
    x = x.clone().requires_grad_()
    results = model(x)
    return results, torch.autograd.grad(sum(result.sin().sum() for result in results), x)


SHAPES = [(3, 20, 4), (5, 31, 4), (9, 57, 4)]


@pytest.mark.parametrize("compiler", ["aot_eager", pytest.param("inductor", marks=pytest.mark.long)])
def test_one_graph_serves_every_size_forward_and_backward(compiler):
    model = EveryOperator()
    compiled = torch.compile(model, backend=compiler, fullgraph=True, dynamic=True)
    for name in ["native", "simulator"]:
        for shape in SHAPES:
            x = torch.randn(shape)
            stance = "default" if shape == SHAPES[0] else "fail_on_recompile"
            with ours.use_backend(name), torch.compiler.set_stance(stance):
                assert_near(with_gradient(compiled, x), with_gradient(model, x), 1e-4)


def reported_faults():
    """(function, arguments), each right in eager mode by the operator's own tests."""
    t = torch.tensor
    noise = torch.randn(100003)
    band, vector = t([[math.nan, 1, 2], [4, 5, 6]]), t([1.0, 2, 3])
    elementwise = [
        (lambda a: ours.floor_mod(a, 7), t([3e9])),
        (lambda a: ours.floor_mod(a, 3 / 1024), t([2.0**127])),
        (lambda a: ours.floor_mod(a, math.inf), t([2.5])),
        (ours.floor_mod, t([-6.0, 6]), t([3.0, -3])),
        (lambda a: ours.floor_mod(a, -1), t([-(2**31)], dtype=torch.int32)),
        (ours.floor_mod, t([-(2**63)]), t([-1])),
        (lambda a: ours.floor_mod(a, 1000003), t([2**62 + 12345, -(2**62 + 12345)])),
        (lambda a: ours.floor_mod(a, -1500000000), t([1000000000], dtype=torch.int32)),
        (lambda a: ours.floor_mod(a, 2.5), t([7])),
        (lambda a: ours.floor_mod(a, 1.1), t([-1.1], dtype=torch.bfloat16)),
        (ours.complex, t([2, -0.0]), t([math.inf, math.nan])),
    ]
    repeated = [(f, *(x.repeat(times) for x in args)) for f, *args in elementwise for times in (1, 64, 1000)]
    with_inf = torch.randn(2, 8, 3)
    with_inf[0, 2, 1] = math.inf
    matrices = [t([[3e30], [4e30]]), t([[3e-30], [4e-30]]), with_inf, torch.zeros(8, 3), t([[3.0], [4.0]])]
    matrices += [torch.randn(64, 2).repeat(1, 2), *map(torch.randn, [(2, 5), (0, 3), (8, 0), (0, 8, 3)])]
    return [
        *repeated,
        *((ours.tsqr, a) for a in matrices),
        (ours.rfft, torch.zeros(0, 400)),
        (ours.rfft, t([1, 2, 3, 4], dtype=torch.bfloat16)),
        (lambda x: ours.rfft(x, 4), t([1.0, 2, 3, 4, 9, 9])),
        (ours.rfft, noise),
        (lambda x: ours.rfft(x.transpose(0, 2), dim=0), torch.randn(3, 6, 10)),
        (lambda a, x, y: ours.ssbmv(a, x, y, beta=0.0), band, vector, vector * math.nan),
        (
            lambda a, x: ours.blas.ssbmv("U", 3, 1, 1.0, a, 2, x, -1, 0.0, torch.zeros(3), 1),
            *(band.mT.flatten(), vector),
        ),
    ]


def test_reported_faults_give_the_same_bits_when_compiled():
    def run(calls):
        return [function(*args) for function, *args in calls]

    calls, compiled = reported_faults(), torch.compile(run, fullgraph=True)
    for name in ["native", "simulator"]:
        with ours.use_backend(name):
            actual, expected = compiled(calls), run(calls)
        torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True, check_stride=True)
        assert actual[9].signbit().tolist() == [False, True]


@pytest.mark.parametrize("incy, expected", [(2, [1, 9, 2, 9]), (-2, [2, 9, 1, 9]), (3, [1, 9, 9, 2])])
def test_compiled_blas_writes_only_the_elements_that_it_addresses(incy, expected):
    y, x = torch.full((4,), 9.0), torch.tensor([1.0, 2])
    compiled = torch.compile(ours.blas.ssbmv, backend="aot_eager", fullgraph=True)
    compiled("U", 2, 0, 1.0, torch.ones(2), 1, x, 1, 0.0, y, incy)
    assert y.tolist() == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize(
    "call",
    [
        lambda x: ours.rfft(x, n=x.shape[-1]),
        lambda x: ours.irfft(x, n=x.shape[-1]),
        lambda x: ours.stft(x, x.shape[-1], return_complex=True),
        lambda x: ours.istft(x + 0j, 4),
        lambda x: ours.ssbmv(x, x[0], alpha=1 / x.shape[-1]),
    ],
)
def test_tracing_refuses_to_freeze_a_size(call):
    with pytest.raises(RuntimeError, match="trace would freeze"):
        torch.jit.trace(call, torch.randn(3, 8))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
def test_a_trace_follows_the_sizes_that_it_accepts():
    def model(x):
        return ours.rfft(x), ours.stft(x, 4, return_complex=True), ours.floor_mod(9 * x, x.shape[-1])

    longer = torch.randn(2, 13)
    assert_near(torch.jit.trace(model, torch.randn(3, 8))(longer), model(longer), 0)


def test_forward_mode_and_torch_func_inside_a_compiled_function():
    functions = [real(CASES[name].function) for name in ["tsqr wide", "rfft even", "floor_mod by a number"]]

    def transformed(x):
        with forward_ad.dual_level():
            tangent = forward_ad.unpack_dual(
                ours.floor_mod(forward_ad.make_dual(x, x.cos()), x.exp())
            ).tangent
        return tangent, [
            (torch.func.jvp(f, (x,), (x.cos(),))[1], torch.func.grad(lambda x, f=f: f(x).sin().sum())(x))
            for f in functions
        ]

    x = torch.randn(3, 5)
    for compiler in ["eager", "aot_eager"]:
        assert_near(torch.compile(transformed, backend=compiler, fullgraph=True)(x), transformed(x))


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_survives_saving_and_keeps_its_gradients(strict):
    model = EveryOperator()
    sizes = {"x": {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}}
    saved = io.BytesIO()
    torch.export.save(
        torch.export.export(model, (torch.randn(SHAPES[0]),), dynamic_shapes=sizes, strict=strict), saved
    )
    saved.seek(0)
    loaded = torch.export.load(saved).module()
    for name, shape in zip(["native", "simulator"], SHAPES[1:], strict=True):
        x = torch.randn(shape)
        with ours.use_backend(name):
            assert_near(with_gradient(loaded, x), with_gradient(model, x), 0)
