"""PowerSGD in bfloat16, where torch.linalg.qr does not run: `python examples/power_sgd.py`."""

import torch
from sklearn.datasets import load_digits

import torch_ascend_ops


class Compressor:
    """A compressor that keeps a low-rank part of each gradient, and adds the rest to the next gradient."""

    def __init__(self, weight, rank):
        self.right = torch.randn(weight.shape[1], rank, dtype=weight.dtype)
        self.lost = torch.zeros_like(weight)

    def __call__(self, gradient):
        target = gradient + self.lost
        # In a cluster, only these two thin products would be all-reduced.
        left = torch_ascend_ops.tsqr(target @ self.right).Q
        self.right = target.T @ left
        kept = left @ self.right.T
        self.lost = target - kept
        return kept


def train(rank, steps=150):
    """Train, and return the accuracy on held-out digits. A rank of None turns compression off."""
    torch.manual_seed(0)
    pixels, labels = map(torch.from_numpy, load_digits(return_X_y=True))
    pixels = (pixels / 8 - 1).bfloat16()
    hidden, output = torch.nn.Linear(64, 128), torch.nn.Linear(128, 10)
    model = torch.nn.Sequential(hidden, torch.nn.ReLU(), output).bfloat16()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.5)
    compressors = {layer.weight: Compressor(layer.weight, rank) for layer in (hidden, output) if rank}
    for batch in torch.randint(1500, (steps, 64)):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(pixels[batch]), labels[batch]).backward()
        for weight, compress in compressors.items():
            weight.grad = compress(weight.grad)
        optimiser.step()
    return (model(pixels[1500:]).argmax(1) == labels[1500:]).float().mean().item()


if __name__ == "__main__":
    print(f"accuracy: {train(None):.1%} with whole gradients, {train(4):.1%} with rank 4")
