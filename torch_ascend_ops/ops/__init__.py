"""One folder for each family of operators. Importing one registers its records.

Each has `schemas` (the typed functions and the checks), `rules`, `reference`, `cpu`, `ascend` with its
`tiling`, and `samples`. `composed` holds private operators that are made of PyTorch's.
"""
