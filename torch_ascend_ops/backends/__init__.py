"""The ways to compute an operator.

Each back end has one function an operator. Its arguments are already checked and its outputs are never
empty, but tensors come with any strides and any admitted dtype. It returns new, contiguous tensors.
"""

from ..core import threads as threads
