"""Hashed embeddings: floor_mod maps 63-bit ids to rows of eight tables of prime sizes."""

import hashlib

import numpy as np
import torch
from statsmodels.datasets import randhie

from .report import report

TABLE_SIZES = [99991, 100003, 100019, 100043, 100049, 100057, 100069, 100103]


def run() -> None:
    records = randhie.load().data.to_numpy()  # the RAND Health Insurance Experiment
    digests = (hashlib.blake2b(record.tobytes(), digest_size=8).digest() for record in records)
    ids = [int.from_bytes(digest, "little") >> 1 for digest in digests]
    answer = np.array([[one % size for size in TABLE_SIZES] for one in ids])
    column, sizes = torch.tensor(ids)[:, None], torch.tensor(TABLE_SIZES)
    rows = report(
        f"floor_mod: the 63-bit ids of {len(ids)} health records, into {len(TABLE_SIZES)} tables",
        lambda: column % sizes,
        lambda got: float(np.mean(got.numpy() != answer)),
        "Python's integers (share of wrong elements)",
        0,
    )
    distinct, by_one, by_all = len(set(ids)), len(rows[:, 0].unique()), len(rows.unique(dim=0))
    print(f"  result     of {distinct} distinct ids, one table tells {by_one} apart, and eight {by_all}")


if __name__ == "__main__":
    run()
