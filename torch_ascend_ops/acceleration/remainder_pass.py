"""The Inductor pass that keeps remainders out of its fused loops, whose float formula is not exact."""

import functools
import hashlib
from pathlib import Path
from typing import Any

import torch

from .._torch.dispatch import permanent_library
from ..backends.selection import current, is_usable
from .report import open_blocks

aten = torch.ops.aten

_REMAINDERS = (aten.remainder.Tensor, aten.remainder.Scalar, aten.remainder.Scalar_Tensor)
# The subgraphs of these operators become part of one kernel, which cannot call anything.
_FUSING = ("flex_attention", "flex_attention_backward", "associative_scan")


@functools.cache
def _unfused_remainders() -> Any:
    """Return remainder operators that Inductor cannot fuse.

    The graph then calls PyTorch's own remainder, which follows the block. These operators appear only in
    Inductor's caches, never in an exported program.
    """
    library = permanent_library("ascend_inductor", "FRAGMENT")
    operands = "Tensor self, Tensor other", "Tensor self, Scalar other", "Scalar self, Tensor other"
    for builtin, pair in zip(_REMAINDERS, operands, strict=True):
        name = builtin.__name__
        library.define(f"{name}({pair}) -> Tensor", tags=(torch.Tag.pt2_compliant_tag,))
        library.impl(name, builtin, "CompositeExplicitAutograd")
        torch.library.register_fake(f"ascend_inductor::{name}", builtin, lib=library)
    return torch.ops.ascend_inductor.remainder


def choose_pass() -> "RemainderPass | None":
    blocks = open_blocks()
    return RemainderPass() if blocks and "remainder" not in blocks[-1].skip else None


class RemainderPass:
    def __init__(self) -> None:
        _unfused_remainders()  # a graph from Inductor's cache names these without running the pass
        self._simulated = current().backend.is_ascend
        self.identity = hashlib.sha256(Path(__file__).read_bytes()).hexdigest(), self._simulated

    def __call__(self, graph: torch.fx.Graph) -> None:
        for node in graph.nodes:
            if node.target in _REMAINDERS and self._should_unfuse(node.meta["val"]):
                _retarget(node, _unfused_remainders())
            elif getattr(node.target, "__name__", None) in _FUSING:
                _restore_subgraphs(node)

    def _should_unfuse(self, result: torch.Tensor) -> bool:
        """Return whether to keep a remainder out of fused loops.

        A fused integer remainder on the CPU is exact already, and faster than any call.
        """
        if result.is_cpu:
            return result.is_floating_point() or self._simulated
        return is_usable(result.device)


def _retarget(node: torch.fx.Node, overloads: Any) -> None:
    a, b = (isinstance(x, torch.fx.Node) and isinstance(x.meta["val"], torch.Tensor) for x in node.args)
    node.target = overloads.Tensor if a and b else overloads.Scalar if a else overloads.Scalar_Tensor


def _restore_subgraphs(node: torch.fx.Node) -> None:
    """Undo the pass in a node's subgraphs.

    Inductor runs the pass on them first, without saying what they are for.
    """
    for source in node.all_input_nodes:
        held = (
            getattr(node.graph.owning_module, str(source.target), None) if source.op == "get_attr" else None
        )
        if isinstance(held, torch.fx.GraphModule):
            for inner in held.graph.nodes:
                if getattr(inner.target, "overloadpacket", None) is _unfused_remainders():
                    _retarget(inner, aten.remainder)
            held.recompile()
