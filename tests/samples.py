"""One ordinary call of each operator with the reference's answer, for tests about something else."""

from dataclasses import dataclass
from typing import Any

import torch

import torch_ascend_ops as ops
from torch_ascend_ops.ops.common.operator import OPERATORS as RECORDS
from torch_ascend_ops.self_check.targets import on_cpu, samples
from torch_ascend_ops.self_check.targets import seeded_noise as noise

SAMPLES = samples()
OPERATORS = list(SAMPLES)


def on_one_tensor(name):
    """Return the operator as a function of x[..., M, N], whose first row serves as each vector."""
    record = RECORDS[name]
    ranks = record.sharding.core_ranks[:2]
    return lambda x, **options: record.samples.function(
        *[x[..., 0, :] if r == 1 else x for r in ranks], **options
    )


@dataclass(frozen=True)
class Sample:
    operator: Any
    arguments: tuple
    expected: list[torch.Tensor]
    bound: float

    def check(self, result):
        # In NumPy, because PyTorch's own threads would hang in a forked child.
        for output, reference in zip(on_cpu(result), self.expected, strict=True):
            got, expected = output.numpy(), reference.numpy()
            assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
            assert (abs(got - expected) ** 2).sum() <= self.bound**2 * (abs(expected) ** 2).sum()

    def run(self):
        self.check(self.operator(*self.arguments))


def sample(name, size=100, seed=0):
    function, bound, ordinary, *_ = SAMPLES[name]
    arguments = ordinary(noise(seed), size)
    with ops.use_backend("reference"):
        return Sample(function, arguments, on_cpu(function(*arguments)), bound)
