"""Keeps our Python code out of Dynamo's graphs and out of exported programs."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch

from .names import PrivateNames

Function = TypeVar("Function", bound=Callable[..., Any])

_FRAMES = "torch:_C._dynamo.eval_frame"
_IS_2_6 = torch.__version__ < "2.7"
if _IS_2_6:
    _frames = PrivateNames("the package", skip_code=f"{_FRAMES}.skip_code")
else:
    _frames = PrivateNames(
        "the package",
        set_strategy=f"{_FRAMES}.set_code_exec_strategy",
        Strategy=f"{_FRAMES}._FrameExecStrategy",
        skip=f"{_FRAMES}._FrameAction.SKIP",
    )
_export = PrivateNames(
    "the choice of a back end", is_included="torch:_C._dispatch_tls_is_dispatch_key_included"
)


def never_compiled(function: Function) -> Function:
    """Hide `function` from Dynamo. At a graph break it would compile a Python kernel as the user's code."""
    if _IS_2_6:
        _frames.skip_code(function.__code__)
    else:
        _frames.set_strategy(function.__code__, _frames.Strategy(_frames.skip, _frames.skip))
    return function


def break_graph(block: str) -> None:
    """End torch.compile's graph before a block. With fullgraph=True, say why that is an error."""
    # Dynamo traces this, so it cannot use PrivateNames. Without the name, it breaks at the block's own code.
    if torch.compiler.is_dynamo_compiling() and hasattr(torch._dynamo, "graph_break"):
        if _IS_2_6:  # which takes no message, but prints this line
            torch._dynamo.graph_break()  # a block acts when a graph runs: enter it around the call
        else:
            reason = f"{block}() acts when a graph runs: enter it around the call of the compiled function"
            torch._dynamo.graph_break(msg=reason)


@never_compiled
def is_recording_a_program() -> bool:
    """Return whether torch.export or torch.jit.trace is running this thread's Python code."""
    return bool(_export.is_included(torch.DispatchKey.PreDispatch) or torch.jit.is_tracing())  # type: ignore[attr-defined]
