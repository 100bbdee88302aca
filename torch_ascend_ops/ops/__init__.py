"""One folder for each family of operators, and `common`. Importing a family registers its records.

A family has `functions` (the public ones), `operators` (each schema with its check), `rules`, `reference`,
`cpu`, `ascend` with its `tiling`, `samples` and `routes`. `composed` holds private operators that are made of
PyTorch's.
"""
