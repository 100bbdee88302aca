"""Fit a least-squares model whose rows are spread over several ranks.

torchrun --standalone --nproc-per-node 2 examples/distributed_fit.py
"""

import torch
import torch.distributed as dist

import torch_ascend_ops

COEFFICIENTS = torch.linspace(-1, 1, 16)
NOISE = 0.1


def my_rows(rank):
    """Make up this rank's part of a data set. The parts need not be of equal size."""
    torch.manual_seed(rank)
    features = torch.randn(50_000 * (rank + 1), len(COEFFICIENTS))
    return features, (features @ COEFFICIENTS + NOISE * torch.randn(len(features)))[:, None]


if __name__ == "__main__":
    dist.init_process_group("gloo")
    fitted = torch_ascend_ops.distributed.lstsq(*my_rows(dist.get_rank())).solution[:, 0]
    if dist.get_rank() == 0:
        print(f"largest error in a coefficient: {(fitted - COEFFICIENTS).abs().max():.1e}")
    dist.barrier()  # torch 2.6 can hang if the group ends while gloo still frees a collective's tensors
    dist.destroy_process_group()
