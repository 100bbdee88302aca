"""Other people's packages, unmodified, with and without accelerate(), on one thread.

Models have random weights, which take as long as trained ones, so nothing is downloaded.
"""

import argparse
import statistics
from collections.abc import Callable
from typing import NamedTuple

import torch
import transformers
from torch.utils._pytree import tree_leaves

import torch_ascend_ops

from .packages import (
    Run,
    convolution,
    fno_step,
    galore_step,
    import_alone,
    import_torchaudio,
    pissa,
    rigid_registration,
    toeplitz_solve,
)
from .timing import turn


def _generation(model: transformers.PreTrainedModel) -> Run:
    prompt = torch.arange(1, 17)[None]
    options = {"max_new_tokens": 16, "min_new_tokens": 16, "do_sample": False, "pad_token_id": 0}
    return lambda: model.eval().generate(prompt, attention_mask=torch.ones_like(prompt), **options)


def gpt2() -> Run:
    """Narrow, so that the cost of each call shows."""
    config = transformers.GPT2Config(n_layer=4, n_embd=128, n_head=4, vocab_size=1000)
    return _generation(transformers.GPT2LMHeadModel(config))


def llama4() -> Run:
    sizes = {"hidden_size": 128, "intermediate_size": 256, "intermediate_size_mlp": 256, "head_dim": 32}
    counts = {"num_hidden_layers": 4, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.Llama4TextConfig(vocab_size=1000, num_local_experts=4, **sizes, **counts)
    return _generation(transformers.Llama4ForCausalLM(config))


def lobpcg() -> Run:
    factor = torch.randn(200, 200)
    matrix, start = factor @ factor.T, torch.randn(200, 4)
    return lambda: torch.lobpcg(matrix, X=start, niter=30, tol=1e-30)[0]


def autoformer() -> Run:
    config = transformers.AutoformerConfig(prediction_length=24, context_length=48, num_time_features=1)
    model, past = transformers.AutoformerModel(config).eval(), 48 + max(config.lags_sequence)
    inputs = {
        "past_values": torch.randn(4, past),
        "past_time_features": torch.randn(4, past, 1),
        "past_observed_mask": torch.ones(4, past),
        "future_values": torch.randn(4, 24),
        "future_time_features": torch.randn(4, 24, 1),
    }
    return lambda: model(**inputs).last_hidden_state


def whisper() -> Run:
    extract, speech = transformers.WhisperFeatureExtractor(), torch.randn(30 * 16000).numpy()
    return lambda: extract(speech, sampling_rate=16000, return_tensors="pt").input_features


def demucs() -> Run:
    from demucs.spec import ispectro, spectro

    music = torch.randn(1, 2, 343980)  # one segment of Hybrid Transformer Demucs
    return lambda: ispectro(spectro(music, 4096, 1024), 1024, length=music.shape[-1])


def mfcc() -> Run:
    transform = import_torchaudio().transforms.MFCC(melkwargs={"n_mels": 80})
    speech = torch.randn(8, 10 * 16000)
    return lambda: transform(speech)


def griffin_lim() -> Run:
    """Random phases would differ from run to run."""
    transforms = import_torchaudio().transforms
    transform = transforms.GriffinLim(1024, hop_length=256, rand_init=False)
    spectrogram = transforms.Spectrogram(1024, hop_length=256)(torch.randn(5 * 22050))
    return lambda: transform(spectrogram)


def reverberation() -> Run:
    fftconvolve = import_torchaudio().functional.fftconvolve
    speech, room = torch.randn(8, 10 * 16000), torch.randn(1, 16000) / 128
    return lambda: fftconvolve(speech, room)


def kokoro() -> Run:
    """Ten seconds, with the sizes of Kokoro-82M."""
    transform, speech = import_alone("kokoro.istftnet").TorchSTFT(20, 5, 20), torch.randn(1, 10 * 24000)
    return lambda: transform(speech)


class Job(NamedTuple):
    title: str
    make: Callable[[], Run]
    target: float
    tolerance: float = 1e-3
    match_signs: bool = True


JOBS = [
    Job("GPT-2 generation", gpt2, 0.98),
    Job("Llama 4 generation", llama4, 0.98),
    Job("torch.lobpcg", lobpcg, 0.97),
    Job("Autoformer", autoformer, 0.97),
    Job("FNO step, 1-D", lambda: fno_step(16, 32, (16,), (1024,)), 1.05),
    Job("FNO step, 2-D", lambda: fno_step(8, 32, (16, 16), (64, 64)), 1.05),
    Job("FNO step, 3-D", lambda: fno_step(2, 16, (8, 8, 8), (32, 32, 40)), 1.05),
    Job("fft-conv, 1-D", lambda: convolution(4, 4, (32768,), (1025,)), 1.2),
    Job("fft-conv, 2-D", lambda: convolution(4, 4, (256, 256), (31, 31)), 1.2),
    Job("Toeplitz solve", lambda: toeplitz_solve(4096, 16), 1.2),
    Job("Whisper's log-mel", whisper, 1.2),
    Job("demucs's spectrogram and inverse", demucs, 1.8),
    Job("torchaudio's MFCC", mfcc, 1.4),
    # Its 32 rounds amplify rounding: PyTorch's own float32 and float64 differ by 0.02.
    Job("torchaudio's GriffinLim", griffin_lim, 1.7, tolerance=0.2),
    Job("torchaudio's fftconvolve", reverberation, 4.5),
    Job("Kokoro's STFT and inverse", kokoro, 1.6),
    Job("peft's PiSSA", lambda: pissa(896, 4864, 16), 2),
    Job("GaLore step", lambda: galore_step(384, 1536, 128), 1.3),
    Job("roma's rigid registration", lambda: rigid_registration(16384, 10), 4, match_signs=False),
]


@torch.no_grad()
def measure(job: Job, rounds: int) -> None:
    torch.manual_seed(0)
    run = job.make()
    expected = run()
    with torch_ascend_ops.accelerate(match_signs=job.match_signs) as calls:
        got = run()
    for ours, theirs in zip(tree_leaves(got), tree_leaves(expected), strict=True):
        torch.testing.assert_close(ours, theirs, rtol=job.tolerance, atol=job.tolerance)
    plain, accelerated = [], []
    for _ in range(rounds):
        plain.append(turn(run))
        # Each step enters the block.
        accelerated.append(turn(torch_ascend_ops.accelerate(match_signs=job.match_signs)(run)))
    # Neighbouring turns share the state of the machine, so their ratios are steadier than the best times.
    ratio = statistics.median(a / b for a, b in zip(plain, accelerated, strict=True))
    times = (f"{1e3 * statistics.median(seconds):.2f}" for seconds in (plain, accelerated))
    verdict = "" if ratio >= job.target else " (missed)"
    rows = "; ".join(" ".join(line.split()) for line in str(calls).splitlines()[1:])
    print(
        f"| {job.title} | {' | '.join(times)} | {ratio:.2f} | {job.target}{verdict} | {rows or 'none'} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of the titles of the jobs to run")
    parser.add_argument("--rounds", type=int, default=41)
    options = parser.parse_args()
    chosen = [job for job in JOBS if any(name.lower() in job.title.lower() for name in options.names or [""])]
    if not chosen:
        parser.error(f"no such job; there are: {'; '.join(job.title for job in JOBS)}")
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    print("| Job | PyTorch, ms | accelerated, ms | speed | target | calls |\n|---|--:|--:|--:|--:|---|")
    for job in chosen:
        measure(job, options.rounds)


if __name__ == "__main__":
    main()
