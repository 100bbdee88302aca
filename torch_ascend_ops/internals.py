"""Every private name of PyTorch that the package relies on."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import torch
from torch._C._functorch import (
    get_single_level_autograd_function_allowed,
    set_single_level_autograd_function_allowed,
)
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup

Operator = torch._ops.OpOverload
SingleLevelFunction = torch.autograd.function._SingleLevelFunction
without_autocast = torch._C._DisableAutocast

# What a plain tensor looks like, run or traced. Other subclasses bring operators of their own.
_EAGER_TENSORS = (torch.Tensor, torch.nn.Parameter)
PLAIN_TENSORS = (*_EAGER_TENSORS, FakeTensor, FunctionalTensor)


def never_compile_alone(function: Callable[..., Any]) -> None:
    """Dynamo may still inline `function` into a caller, but does not compile it as a frame of its own."""
    frames: Any = torch._C._dynamo.eval_frame
    if hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    else:  # torch 2.6
        frames.skip_code(function.__code__)


def apply_at_this_level(function: Any, operator: Operator, args: tuple[Any, ...], kwargs: Any) -> Any:
    """Record one call at the Autograd key, as a built-in operator does, so that torch.func sees it too.

    `function.forward` receives the arguments, then a callable that computes the result from them.
    """
    grad = torch.is_grad_enabled()
    if not _may_be_differentiated(args, grad):
        with torch._C._AutoDispatchBelowAutograd():
            return operator(*args, **kwargs)
    forward_grad = torch._C._is_fwd_grad_enabled()

    def below() -> Any:
        # `apply` turns both modes off and restores them, but an outer torch.func level needs them now.
        torch._C._set_grad_enabled(grad)
        torch._C._set_fwd_grad_enabled(forward_grad)
        with torch._C._AutoDispatchBelowAutograd():
            result = operator(*args, **kwargs)
        torch._C._set_grad_enabled(False)
        torch._C._set_fwd_grad_enabled(False)
        return result

    allowed = get_single_level_autograd_function_allowed()
    set_single_level_autograd_function_allowed(True)
    try:
        return function.apply(*args, (below, kwargs))
    finally:
        set_single_level_autograd_function_allowed(allowed)


def _may_be_differentiated(args: tuple[Any, ...], grad: bool) -> bool:
    # The tensors are asked for tangents, since a compiled graph opens a dual level without telling Python.
    for arg in args:
        if isinstance(arg, torch.Tensor) and (
            (grad and arg.requires_grad)
            or type(arg) not in _EAGER_TENSORS
            or torch._unpack_dual(arg, 0)[1] is not None
        ):
            return True
    return False


@contextlib.contextmanager
def primals(ctx: Any) -> Iterator[list[torch.Tensor]]:
    """The saved tensors without this level's tangents, while those of outer levels keep flowing."""
    with torch.autograd.forward_ad._set_fwd_grad_enabled(True):
        yield [torch._unpack_dual(tensor, 0)[0] for tensor in ctx.saved_tensors]


def is_readable(tensor: torch.Tensor) -> bool:
    """Whether Python may branch on the values: that must neither wait for a device nor break a trace."""
    return (
        not torch.compiler.is_compiling()
        and tensor.is_cpu
        and type(tensor) in _EAGER_TENSORS
        and not torch._C._are_functorch_transforms_active()
    )


def break_graph(reason: str) -> None:
    """Under torch.compile, end the graph here. With fullgraph=True, `reason` is the error."""
    if torch.compiler.is_dynamo_compiling():
        torch._dynamo.graph_break(msg=reason)


def is_recording_a_program() -> bool:
    """Whether torch.export or torch.jit.trace is running this thread's Python code."""
    exporting = torch._C._dispatch_tls_is_dispatch_key_included(torch._C.DispatchKey.PreDispatch)
    return exporting or torch._C._is_tracing()


# The functional collectives can be traced. Their Python wrappers change names between releases.
_collectives = torch.ops._c10d_functional


def all_gather(tensor: torch.Tensor, group: "ProcessGroup") -> torch.Tensor:
    """Every rank's tensor, along a new first dimension."""
    gathered = _collectives.all_gather_into_tensor(tensor.reshape(-1), group.size(), group.group_name)
    return _collectives.wait_tensor(gathered).view(group.size(), *tensor.shape)


def all_reduce(tensor: torch.Tensor, group: "ProcessGroup") -> torch.Tensor:
    return _collectives.wait_tensor(_collectives.all_reduce(tensor.contiguous(), "sum", group.group_name))


def broadcast_from_first(tensor: torch.Tensor, group: "ProcessGroup") -> torch.Tensor:
    return _collectives.wait_tensor(_collectives.broadcast(tensor, 0, group.group_name))
