"""Run unmodified Whisper with its spectrogram on our operators: `python examples/transcribe.py speech.wav`.

Needs `transformers`, and downloads openai/whisper-tiny.
TORCH_ASCEND_OPS_BACKEND=simulator runs the AscendC kernels.
"""

import argparse

import numpy as np
import scipy.io.wavfile
import scipy.signal
from transformers import WhisperForConditionalGeneration, WhisperProcessor

import torch_ascend_ops

MODEL = "openai/whisper-tiny"
RATE = 16000


def read_speech(path):
    """Read a WAV file as one channel at Whisper's sampling rate, with a peak of 1."""
    rate, samples = scipy.io.wavfile.read(path)
    mono = samples.reshape(len(samples), -1).mean(axis=1)
    speech = scipy.signal.resample_poly(mono - mono.mean(), RATE, rate)
    return speech / (np.abs(speech).max() or 1)


def transcribe(speech):
    """Return the words of the first 30 seconds."""
    processor = WhisperProcessor.from_pretrained(MODEL)
    features = processor(speech, sampling_rate=RATE, return_tensors="pt").input_features
    tokens = WhisperForConditionalGeneration.from_pretrained(MODEL).generate(features)
    return processor.batch_decode(tokens, skip_special_tokens=True)[0].strip()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wav")
    speech = read_speech(parser.parse_args().wav)
    print("PyTorch:    ", transcribe(speech))
    with torch_ascend_ops.accelerate() as calls:
        print("accelerated:", transcribe(speech))
    print(calls)
