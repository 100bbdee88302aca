"""Whole programs, whoever makes the calls: models, hooks, checkpoints, compilers and exporters."""

import io

import numpy as np
import pytest
import torch
from torch.distributed._composable import checkpoint as composable_checkpoint
from torch.utils.checkpoint import checkpoint

import torch_ascend_ops as ours
from tests.models.cases import assert_near

from .differential import compare, table, taken

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")


def module(function):
    return type("Model", (torch.nn.Module,), {"forward": lambda _, x: function(x)})()


def unmodified(x, ids, window):
    spectrum = torch.stft(x, 8, window=window, return_complex=True)
    wrapped = x.clone()
    wrapped %= 0.5
    return (
        *torch.linalg.qr(x.mT),
        torch.fft.irfft(torch.fft.rfft(x, norm="ortho"), n=x.shape[-1]),
        torch.istft(torch.complex(spectrum.real, imag=spectrum.imag), 8, window=window),
        *(
            x % 0.5,
            torch.remainder(x, window[4]),
            wrapped,
            ids % 7,
            torch.remainder(3.0, window.detach() + 1),
        ),
    )


TAKEN = {f"torch.{name}": 1 for name in ["linalg.qr", "fft.rfft", "fft.irfft", "stft", "istft", "complex"]}
TAKEN["torch.remainder"] = 5


def arguments(samples=20):
    return torch.randn(3, samples), torch.randint(-99, 99, (samples,)), torch.hann_window(8)


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_unmodified_code_runs_on_our_operators(simulated, mode):
    with mode():
        assert taken(compare(lambda: unmodified(*arguments()))) == TAKEN


def test_gradients_in_every_mode(simulated):
    x, ids, window = arguments()

    def loss(x, window):
        return sum(result.sin().sum() for result in unmodified(x, ids, window))

    def transformed():
        leaves = x.clone().requires_grad_(), window.clone().requires_grad_()
        return (
            torch.autograd.grad(loss(*leaves), leaves),
            torch.func.grad(loss)(x, window),
            torch.func.jvp(lambda x: (torch.linalg.qr(x), torch.fft.rfft(x), x % 0.5), (x,), (x.cos(),)),
            torch.vmap(lambda x: (torch.fft.rfft(x), x % 0.5, torch.linalg.qr(x[:, None])))(x),
        )

    transformed()  # forward mode loads its formulas, and warns as it does
    assert taken(compare(transformed)).keys() == {*TAKEN, "torch.fft.ifft"}


@pytest.mark.parametrize("nested", [False, True])
def test_a_transformer_encoder_keeps_its_fast_path(simulated, nested):
    layer = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    encoder, x = torch.nn.TransformerEncoder(layer, 2).eval(), torch.randn(2, 5, 8)
    padding = torch.arange(5) >= torch.tensor([[5], [3]])

    @torch.no_grad()
    def encode():
        mixed = torch.fft.irfft(torch.fft.rfft(x))
        if nested:
            return encoder(torch.nested.nested_tensor([mixed[0], mixed[1, :3]])).to_padded_tensor(0)
        encoded = encoder(mixed, src_key_padding_mask=padding)
        assert not encoded[padding].any()
        return encoded

    assert len(taken(compare(encode))) == 2


class Recomputed(torch.autograd.Function):
    @staticmethod
    def forward(ctx, function, x):
        ctx.function, ctx.x = function, x.detach().requires_grad_()
        return function(x)

    @staticmethod
    def backward(ctx, grad):
        with torch.enable_grad():
            return None, *torch.autograd.grad(ctx.function(ctx.x), ctx.x, grad)


CHECKPOINTS = {
    "reentrant": lambda f, x: checkpoint(f, x, use_reentrant=True),
    "by hooks": lambda f, x: checkpoint(f, x, use_reentrant=False),
    "composable": lambda f, x: composable_checkpoint(module(f))(x),
    "by hand": Recomputed.apply,
    "compiled": lambda f, x: checkpoint(torch.compile(f, backend="aot_eager"), x, use_reentrant=False),
}


def network(a):
    q = torch.linalg.qr(a).Q
    return q * torch.stft(q.flatten(), 8, window=torch.ones(8), return_complex=True).abs().mean()


@pytest.mark.parametrize("checkpointed", CHECKPOINTS.values(), ids=CHECKPOINTS.keys())
@pytest.mark.parametrize("backward_inside", [False, True])
def test_checkpoints_give_pytorchs_gradient(simulated, checkpointed, backward_inside):
    for a, weights in torch.randn(4, 2, 9, 4):
        expected = torch.autograd.grad(network(a.requires_grad_()), a, weights)
        with ours.accelerate() as calls:
            result = checkpointed(network, a)
            if backward_inside:
                result.backward(weights)
        if not backward_inside:
            result.backward(weights)
        assert_near(a.grad, expected, 1e-4)
        assert taken(calls)["torch.linalg.qr"] == 1 + backward_inside


def test_hooks_custom_backwards_branches_and_torchscript_are_taken(simulated):
    @torch.jit.script
    def scripted(x):
        return torch.fft.rfft(x % 3)

    def program():
        x = torch.randn(8, requires_grad=True)
        x.register_hook(lambda grad: grad % 0.3)
        Recomputed.apply(lambda x: torch.linalg.qr(x[:, None]).R, x).backward()
        branch = torch.cond(x.sum() > 99, torch.sin, lambda x: torch.fft.irfft(x, 8), (x.detach(),))
        return x.grad, branch, scripted(x.detach())

    program()  # torch.cond compiles, and warns as it does
    counts = {"torch.remainder": 2, "torch.linalg.qr": 2, "torch.fft.irfft": 1, "torch.fft.rfft": 1}
    assert taken(compare(program)) == counts


def test_a_graph_break_in_a_loop_leaves_arithmetic_alone(simulated):
    @torch.compile(backend="eager")
    def arithmetic(x, y):
        for _ in range(2):
            if x.sum() > 0:
                results = x + y, x - y, x * y, x % y
        return results

    with ours.accelerate() as calls:
        assert [t.item() for t in arithmetic(torch.tensor([5.0]), torch.tensor([2.0]))] == [7, 3, 10, 1]
    assert taken(calls) == {"torch.remainder": 2}


@pytest.mark.skipif(torch.__version__ < "2.7", reason="it cannot compile a transform with dynamic sizes")
@pytest.mark.parametrize("compiler", ["aot_eager", pytest.param("inductor", marks=pytest.mark.long)])
def test_a_graph_that_was_compiled_in_the_block_is_taken_on_every_call(simulated, compiler):
    compiled = torch.compile(unmodified, backend=compiler, fullgraph=True, dynamic=True)
    for stance, samples in [("default", 20), ("fail_on_recompile", 32)]:
        inputs = arguments(samples)
        with ours.accelerate() as calls, torch.compiler.set_stance(stance):
            got = compiled(*inputs)
        assert_near(got, unmodified(*inputs), 1e-4)
        # A graph holds stft and istft as their parts.
        assert taken(calls) == {"torch.fft.rfft": 2, "torch.fft.irfft": 2} | {
            name: TAKEN[name] for name in ["torch.linalg.qr", "torch.complex", "torch.remainder"]
        }


def test_compiled_remainders_are_exact_whatever_the_caches_hold():
    def function(a, ids):
        return (a % (3 / 1024)).square(), ids % 7

    a, ids = torch.full((64,), 2.0**127, requires_grad=True), torch.arange(64)
    assert torch.compile(function)(a, ids)[0][0] != 0.001953125**2
    torch.compiler.reset()
    seen = []
    with ours.accelerate() as calls:
        options = {"joint_custom_pre_pass": seen.append}
        assert torch.compile(function, options=options)(a, ids)[0][0] == 0.001953125**2
        assert seen or torch.__version__ < "2.7"  # which drops this option
        squares, hashes = torch.compile(function)(a, ids)
        squares.sum().backward()
    assert (squares[0], a.grad[0]) == (0.001953125**2, 2 * 0.001953125) and torch.equal(hashes, ids % 7)
    assert taken(calls) == {"torch.remainder": 2}


@pytest.mark.long
def test_a_remainder_inside_flex_attention_stays_in_its_kernel():
    from torch.nn.attention.flex_attention import flex_attention

    def attend(x):
        return flex_attention(x, x, x, lambda score, batch, head, row, column: score + (row - column) % 2.5)

    x = torch.randn(1, 1, 16, 16)
    with torch.no_grad(), ours.accelerate():
        got = torch.compile(attend)(x)
    bias = (torch.arange(16)[:, None] - torch.arange(16)) % 2.5
    assert_near(got, (x @ x.mT / 4 + bias).softmax(-1) @ x)


def test_a_compiled_function_follows_the_blocks_that_it_is_called_in():
    def spectra(x):
        return sum(torch.fft.rfft(x, n).abs().sum() for n in (8, 16, 32))

    compiled, x = torch.compile(spectra, backend="aot_eager"), torch.randn(8, requires_grad=True)
    compiled(x)
    with ours.simulate(), ours.accelerate() as calls, torch.compiler.set_stance("fail_on_recompile"):
        assert_near(compiled(x), spectra(x.detach()).requires_grad_())
    assert taken(calls) == {"torch.fft.rfft": 3 + 3, "torch.abs": 3 + 3}
    with ours.accelerate():
        expected = compiled(x.double())
        with ours.simulate(), ours.accelerate() as calls:
            assert_near(compiled(x.double()), expected)
    assert [(count, "no float64" in where) for (_, where), count in table(calls).items()] == [(3, True)] * 2


def test_what_compiles_whole_without_the_block_does_so_in_it(simulated):
    def function(ids, k, half):
        return ids % k.item(), ids.unflatten(0, (2, 2)), torch.fft.rfft(half)

    inputs = torch.arange(4), torch.tensor(3), torch.randn(8).bfloat16()
    with ours.accelerate() as calls, torch._dynamo.config.patch(capture_scalar_outputs=True):
        got = torch.compile(function, backend="aot_eager", fullgraph=True)(*inputs)
    assert_near(got, function(*inputs[:2], inputs[2].float()))
    assert taken(calls) == {"torch.remainder": 1, "torch.fft.rfft": 1}


def test_a_trace_records_pytorchs_operators_and_follows_its_input(simulated):
    def function(x):
        spectrum = torch.stft(x, 4, window=torch.ones(4), return_complex=True)
        return torch.fft.rfft(x % 3, 2 * x.size(0)), spectrum.istft(4, window=torch.ones(4))

    with ours.accelerate():
        traced = torch.jit.trace(function, torch.randn(6), check_trace=False)
    longer = torch.randn(7)
    assert "ascend" not in "".join(node.kind() for node in traced.graph.nodes())
    assert_near(traced(longer), function(longer))
    with ours.accelerate() as calls:
        assert len(traced(longer)[0]) == 8
    assert len(taken(calls)) == 4


@pytest.mark.skipif(torch.__version__ < "2.7", reason="its own istft cannot be exported with dynamic sizes")
@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.sampled
def test_an_export_records_what_it_would_without_the_block(simulated, strict):
    def vocoder(spectrum):
        signal = torch.istft(spectrum, 8, window=torch.ones(8))
        return torch.fft.rfft(signal % 3), torch.linalg.qr(signal.mT[:4]).R

    def export():
        # From 2.14, PyTorch itself cannot export istft with a named size.
        named = torch.export.Dim("frames", min=4, max=99)
        frames = {"x": {2: named if torch.__version__ < "2.14" else torch.export.Dim.AUTO}}
        example = (torch.randn(2, 5, 6, dtype=torch.cfloat),)
        return torch.export.export(module(vocoder), example, dynamic_shapes=frames, strict=strict)

    def targets(program):
        return [
            str(node.target) for each in (program, program.run_decompositions()) for node in each.graph.nodes
        ]

    with ours.accelerate() as calls:
        program = export()
        inside = targets(program)
    assert inside == targets(export()) and table(calls) == {}
    saved, spectrum = io.BytesIO(), torch.randn(2, 5, 9, dtype=torch.cfloat)
    torch.export.save(program, saved)
    loaded = torch.export.load(saved).module()
    assert len(taken(compare(lambda: loaded(spectrum)))) == 4


@pytest.mark.long
def test_onnx_export():
    model = module(lambda x: torch.view_as_real(torch.fft.rfft(x % 3))).eval()

    def operators():
        return [node.op_type for node in torch.onnx.export(model, (torch.randn(8),), dynamo=True).model.graph]

    with ours.accelerate():
        inside = operators()
    assert inside == operators() and "DFT" in inside


@pytest.mark.long
def test_aot_inductor(simulated, tmp_path):
    model, ids = module(lambda ids: (ids % ids.shape[0], ids % 2.5)), torch.arange(20, 29)
    with ours.accelerate():
        program = torch.export.export(model, (ids[:5],), dynamic_shapes=[{0: torch.export.Dim("n")}])
        path = torch._inductor.aoti_compile_and_package(program, package_path=str(tmp_path / "model.pt2"))
    assert b"ascend_inductor" not in (tmp_path / "model.pt2").read_bytes()
    assert_near(torch._inductor.aoti_load_package(path)(ids), model(ids), 0)


def test_whisper_feature_extractor(backend):
    from transformers import WhisperFeatureExtractor

    extract = WhisperFeatureExtractor(chunk_length=2)
    speech = np.sin(np.arange(20000) ** 2 * 3e-5) + 0.1 * torch.randn(20000).numpy()
    calls = compare(lambda: extract(speech, sampling_rate=16000, return_tensors="pt").input_features, 1e-4)
    assert taken(calls) == {"torch.stft": 1, "torch.abs": 1}
