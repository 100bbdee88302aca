"""The operators under GE, torchair's graph mode: as calls back into Python, or not at all.

Left to itself, torchair gives an operator to any of CANN's that has its name, such as the inexact FloorMod.
Its callbacks also pass every argument by position. So each operator is converted as a twin that has a name of
its own and no keyword-only arguments.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import torch

from .dispatch import Overload, permanent_library
from .names import PrivateNames

_PRE_SCAN = "torchair._ge_concrete_graph.custom_op_pre_scan"
# These appear only inside GE's graphs, never in an exported program.
_library = permanent_library("ascend_ge", "FRAGMENT")
_private = PrivateNames("GE graph mode", schema="torch:ops.aten.add.Tensor._schema")


def convert_by_callback(operator: Overload) -> None:
    """torchair looks for this attribute first, so it need not be imported."""

    def converter(*args: Any, **kwargs: Any) -> Any:
        return _callback_converter(operator)(*args, **kwargs)

    vars(converter)["require_meta"] = True
    vars(operator)["_ge_converter"] = converter


@functools.cache
def _twin(operator: Overload) -> Overload:
    _private.check()
    schema = operator._schema
    name = "ascend_" + operator.name().removeprefix("ascend::").replace(".", "_")
    _library.define(name + "(" + str(schema).partition("(")[2].replace("*, ", ""))

    def call(*args: Any) -> Any:
        return operator(
            **{parameter.name: arg for parameter, arg in zip(schema.arguments, args, strict=False)}
        )

    _library.impl(name, call, "PrivateUse1")
    torch.library.register_fake(f"ascend_ge::{name}", call, lib=_library)
    twin: Overload = getattr(torch.ops.ascend_ge, name).default
    return twin


@functools.cache
def _callback_converter(operator: Overload) -> Callable[..., Any]:
    refusal = RuntimeError(
        f"{operator.name()} cannot run in GE graph mode here: that needs torch_npu 2.13 or later, and a CANN "
        "whose `ge.custom_op` can call Python back. Compile with the back end npugraph_ex, or call it "
        "outside the graph"
    )
    try:
        pre_scan = importlib.import_module(_PRE_SCAN)
    except ModuleNotFoundError as missing:
        raise refusal from missing
    twin, graph = _twin(operator), torch.fx.Graph()
    graph.call_function(twin)
    pre_scan.prescan_and_compile_custom_ops(graph, twin.__name__.partition(".")[0])
    converter: Callable[..., Any] | None = vars(twin).get("_ge_converter")
    if converter is None:
        raise refusal
    return converter
