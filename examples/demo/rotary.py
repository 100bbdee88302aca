"""Build the table of a rotary position embedding with `complex`."""

import numpy as np
import torch

from .report import relative_error, report

POSITIONS = 8192
HEAD_SIZE = 128
BASE = 500_000.0


def run() -> None:
    frequencies = BASE ** -(torch.arange(0, HEAD_SIZE, 2, dtype=torch.float64) / HEAD_SIZE)
    angles = torch.arange(POSITIONS)[:, None] * frequencies
    cos, sin = angles.cos().float(), angles.sin().float()
    table = report(
        f"complex: a rotary embedding for {POSITIONS} positions and heads of {HEAD_SIZE}",
        lambda: torch.complex(cos, sin),
        relative_error(np.exp(1j * angles.numpy())),
        "NumPy's exp(iθ) in float64",
        2.0**-24,
    )
    print(f"  result     a {table.dtype} table of shape {tuple(table.shape)}")


if __name__ == "__main__":
    run()
