"""Other people's models, unmodified, on NPU tensors inside accelerate(). Each has a process of its own."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch_npu  # noqa: F401
from torch.utils._pytree import tree_leaves

import torch_ascend_ops as ops
from benchmarks.packages import import_alone, import_torchaudio
from tests.models.cases import assert_near
from tests.npu.stand_in_only import needs_stand_in
from torch_ascend_ops.ascend.soc import find_soc

pytestmark = [pytest.mark.npu, pytest.mark.long, needs_stand_in]


# Each of these gives a model, its inputs, and a function that applies the one to the others.


def qwen_image():
    from diffusers.models.transformers.transformer_qwenimage import QwenEmbedRope, apply_rotary_emb_qwen

    def rotate(rope, image, text):
        tables = rope([(1, 4, 3)], device=image.device, max_txt_seq_len=text.shape[1])
        return [
            apply_rotary_emb_qwen(x, table, use_real=False)
            for x, table in zip((image, text), tables, strict=True)
        ]

    return (
        QwenEmbedRope(10000, [4, 6, 6], scale_rope=True),
        [torch.randn(2, n, 3, 16) for n in (12, 5)],
        rotate,
    )


def z_image():
    from diffusers.models.transformers import transformer_z_image as z

    attention = z.Attention(32, heads=2, dim_head=16, processor=z.ZSingleStreamAttnProcessor())
    positions, attention.rope = torch.randint(8, (6, 3)), z.RopeEmbedder(256.0, [4, 6, 6], [8, 8, 8])
    attention.rope(positions)  # makes its tables, in float64 and on the CPU whatever the model's device

    def attend(attention, x):
        return attention(x, freqs_cis=attention.rope(positions.to(x.device))[None])

    return attention, [torch.randn(2, 6, 32)], attend


def deepseek_v2():
    from transformers.models.deepseek_v2 import modeling_deepseek_v2 as deepseek

    def rotate(rope, q, k):
        return deepseek.apply_rotary_emb(q, k, rope(q, torch.arange(4000, 4007, device=q.device)[None]))

    rope = deepseek.DeepseekV2RotaryEmbedding(deepseek.DeepseekV2Config(qk_rope_head_dim=16))
    return rope, [torch.randn(2, heads, 7, 16) for heads in (3, 1)], rotate


def called(model, *inputs):
    return model(*inputs)


def griffin_lim():
    transforms = import_torchaudio().transforms
    # It starts from random phases, which the stand-in draws from the CPU's generator.
    return transforms.GriffinLim(64, n_iter=3), [transforms.Spectrogram(64)(torch.randn(2, 320))], called


def mfcc():
    return (
        import_torchaudio().transforms.MFCC(n_mfcc=8, melkwargs={"n_mels": 16}),
        [torch.randn(2, 2000)],
        called,
    )


def fftconvolve():
    return (
        import_torchaudio().transforms.FFTConvolve(),
        [torch.randn(2, 3, 200), torch.randn(1, 3, 31)],
        called,
    )


def vocos(padding="same"):
    import_torchaudio()
    return import_alone("vocos.heads").ISTFTHead(8, 64, 16, padding), [torch.randn(2, 9, 8)], called


def vocos_centre():
    return vocos("center")


def kokoro():
    return import_alone("kokoro.istftnet").TorchSTFT(20, 5, 20), [torch.randn(2, 200)], called


def s4d():
    return import_alone("ml4gw.nn.ssm.s4d").S4D(4, 16), [torch.randn(2, 4, 50)], called


def fno():
    from neuralop.models import FNO

    return FNO((4, 4), in_channels=1, out_channels=1, hidden_channels=4), [torch.randn(2, 1, 6, 8)], called


MODELS = [
    qwen_image,
    z_image,
    deepseek_v2,
    griffin_lim,
    mfcc,
    fftconvolve,
    vocos,
    vocos_centre,
    kokoro,
    s4d,
    fno,
]


def results_and_gradients(model, inputs, apply, device):
    torch.manual_seed(1)
    inputs = [x.to(device).requires_grad_() for x in inputs]
    results = tree_leaves(apply(model, *inputs))
    weights = [torch.randn(result.shape).to(device) for result in results]
    return *results, *torch.autograd.grad(results, [*inputs, *model.parameters()], weights)


def check(name):
    torch.manual_seed(0)
    model, inputs, apply = globals()[name]()
    twin = copy.deepcopy(model).to("npu")
    with ops.accelerate() as calls:
        got = results_and_gradients(twin, inputs, apply, "npu")
    assert ("fft" in str(calls) or "stft" in str(calls)) != (name in ("qwen_image", "z_image", "deepseek_v2"))
    with ops.audit(find_soc(os.environ["STAND_IN_SOC"]).name) as found:
        expected = results_and_gradients(model, inputs, apply, "cpu")
    print(calls, found, sep="\n")
    assert {tensor.device.type for tensor in got} == {"npu"}
    assert_near(got, expected, 1e-4)
    assert found.rows and not found.problems


@pytest.mark.parametrize("name", [model.__name__ for model in MODELS])
def test_a_model_matches_the_cpu_and_audit_finds_no_problem(name):
    ran = subprocess.run(
        [sys.executable, "-m", "tests.npu.stand_in", __file__, name],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


if __name__ == "__main__":
    check(sys.argv[1])
