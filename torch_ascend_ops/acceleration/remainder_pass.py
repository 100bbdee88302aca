"""The Inductor pass that keeps remainders out of its fused loops, whose float formula is not exact."""

from typing import Any

import torch
from torch._inductor import config
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files

from .._torch.dispatch import schema_of
from ..backends.selection import current, is_usable

aten = torch.ops.aten

# On the joint graph, so that a backward pass which recomputes a remainder gets the same one.
_SETTING = "joint_custom_pre_pass"
_REMAINDERS = (aten.remainder.Tensor, aten.remainder.Scalar, aten.remainder.Scalar_Tensor)
# Their subgraphs become part of one kernel, which cannot call anything.
_FUSING = ("flex_attention", "flex_attention_backward", "associative_scan")

# Inductor has no loop of its own for these, so the graph calls PyTorch's operator and follows the block.
# They appear only in its caches, never in an exported program.
_library = torch.library.Library("ascend_inductor", "DEF")
for _builtin in _REMAINDERS:
    _name = _builtin.__name__
    _library.define(str(schema_of(_builtin)).removeprefix("aten::"), tags=(torch.Tag.pt2_compliant_tag,))
    _library.impl(_name, _builtin, "CompositeExplicitAutograd")
    torch.library.register_fake(f"ascend_inductor::{_name}", _builtin, lib=_library)
_called = torch.ops.ascend_inductor.remainder


def with_remainder_pass(settings: dict[str, Any]) -> dict[str, Any]:
    others = settings.get(_SETTING, getattr(config, _SETTING)) or ()
    return settings | {_SETTING: _RemainderPass(others if isinstance(others, list | tuple) else [others])}


class _RemainderPass(CustomGraphPass):
    def __init__(self, others: Any) -> None:
        self._others = tuple(others)
        self._simulated = current().backend.is_ascend

    def __call__(self, graph: torch.fx.Graph) -> None:
        for other in self._others:
            other(graph)
        for node in graph.nodes:
            if node.target in _REMAINDERS and self._wants(node.meta["val"]):
                _retarget(node, _called)
            elif getattr(node.target, "__name__", None) in _FUSING:
                _restore_subgraphs(node)

    def _wants(self, result: torch.Tensor) -> bool:
        """A fused integer remainder on the CPU is exact already, and quicker than any call."""
        if result.is_cpu:
            return result.is_floating_point() or self._simulated
        return is_usable(result.device)

    def uuid(self) -> Any:
        others = [other.uuid() if isinstance(other, CustomGraphPass) else None for other in self._others]
        return None if None in others else (get_hash_for_files((__file__,)), self._simulated, *others)


def _retarget(node: torch.fx.Node, overloads: Any) -> None:
    a, b = (isinstance(x, torch.fx.Node) and isinstance(x.meta["val"], torch.Tensor) for x in node.args)
    node.target = overloads.Tensor if a and b else overloads.Scalar if a else overloads.Scalar_Tensor


def _restore_subgraphs(node: torch.fx.Node) -> None:
    """Inductor runs the pass on subgraphs first, with no word of what they are for."""
    for source in node.all_input_nodes:
        held = (
            getattr(node.graph.owning_module, str(source.target), None) if source.op == "get_attr" else None
        )
        if isinstance(held, torch.fx.GraphModule):
            for inner in held.graph.nodes:
                if getattr(inner.target, "overloadpacket", None) is _called:
                    _retarget(inner, aten.remainder)
            held.recompile()
