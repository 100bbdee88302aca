import torch

from examples.demo import hashing, pca, rotary, smoothing, spectrogram

print(f"Times are measured on this CPU with {torch.get_num_threads()} thread(s), unless called modelled.")
for example in (pca, spectrogram, smoothing, hashing, rotary):
    example.run()
