"""Every private name of PyTorch that the package relies on."""

import contextlib
import ctypes
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import torch
from torch._C._functorch import (
    get_single_level_autograd_function_allowed,
    set_single_level_autograd_function_allowed,
)
from torch.utils._python_dispatch import TorchDispatchMode

if TYPE_CHECKING:
    from torch.distributed import ProcessGroup

Overload = torch._ops.OpOverload
SingleLevelFunction = torch.autograd.function._SingleLevelFunction
without_autocast = torch._C._DisableAutocast
without_torch_function = torch._C.DisableTorchFunction
without_view_tracking = torch._C._AutoDispatchBelowADInplaceOrView
InductorBackend: Any = torch._TorchCompileInductorWrapper
any_requires_grad: Callable[..., bool] = getattr(
    torch._C, "_any_requires_grad", None
) or (  # not in torch 2.6
    lambda *args: any(isinstance(arg, torch.Tensor) and arg.requires_grad for arg in args)
)
# What Inductor allocates with: torch.empty_strided without the dispatcher.
empty_strided_cpu: Callable[..., torch.Tensor] = torch._C._dynamo.guards._empty_strided_cpu  # type: ignore[attr-defined]
third_party_device = torch._C._get_privateuse1_backend_name

Function = TypeVar("Function", bound=Callable[..., Any])

_BREAKS_HAVE_REASONS = torch.__version__ >= "2.7"
_EAGER_TENSORS = (torch.Tensor, torch.nn.Parameter)


class thread_state:
    """Thread-local objects that follow a backward pass onto autograd's threads."""

    @staticmethod
    def put(key: str, value: object) -> None:
        if thread_state.get(key) is value:
            return
        references = sys.getrefcount(value)
        torch._C._stash_obj_in_tls(key, value)
        if sys.getrefcount(value) == references:  # older releases later drop a reference that they never took
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))

    @staticmethod
    def get(key: str) -> Any:
        return torch._C._get_obj_in_tls(key) if torch._C._is_key_in_tls(key) else None

    @staticmethod
    def drop(key: str) -> None:
        """A thread that ends with an object here needs the GIL to free it, which may deadlock."""
        if hasattr(torch._C, "_remove_obj_from_tls"):
            torch._C._remove_obj_from_tls(key)


class DispatchMode(TorchDispatchMode):
    """A mode that sees each operator below autograd. Enter it with `dispatching_to`."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or its first call would import Dynamo, which takes seconds


@contextlib.contextmanager
def dispatching_to(mode: DispatchMode) -> Iterator[None]:
    """Enter `mode` in this thread alone. A mode's own `with` also sets flags that all threads share."""
    torch._C._push_on_torch_dispatch_stack(mode)
    try:
        yield
    finally:
        torch._C._pop_torch_dispatch_stack(None)


def is_eager(tensor: torch.Tensor) -> bool:
    """Return whether `tensor` is an ordinary one, and no subclass that stands for something else."""
    return type(tensor) in _EAGER_TENSORS


def is_inferring_shapes() -> bool:
    """Whether meta tensors are a fake tensor's or a compiler's, and not the program's own."""
    return torch._C._meta_in_tls_dispatch_include() or torch._guards.TracingContext.try_get() is not None


def keys_of(bits: int) -> torch.DispatchKeySet:
    """The inverse of `raw_repr`, which torch 2.6 lacks."""
    keys = torch.DispatchKeySet(torch.DispatchKey.Undefined)
    for key in map(torch.DispatchKey, range(torch.DispatchKey.Autograd.value)):  # the aliases start there
        if not torch.DispatchKeySet(key).raw_repr() & ~bits:
            keys = keys.add(key)
    return keys


def redispatcher(operator: Overload) -> Callable[..., Any]:
    """`operator.redispatch` without its Python frame."""
    return operator._handle.redispatch_boxed


def entry_of(operator: Overload) -> Callable[..., Any]:
    """`operator` without its Python frame. Dynamo cannot trace it."""
    return operator._op


def choose_overloads(packet: Any, choose: Callable[..., Overload | None]) -> None:
    """A packet tries each overload in turn, and each that does not fit costs a C++ exception, of 9 µs."""

    class Packet(torch._ops.OpOverloadPacket):
        def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
            return (choose(*args) or self)._op(*args, **kwargs)

    packet.__class__ = Packet


def schema_of(operator: Overload) -> torch.FunctionSchema:
    return operator._schema


def has_kernel(operator: Overload, key: str) -> bool:
    return torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), key)


def unregister(library: torch.library.Library) -> None:
    library._destroy()


def forget_dispatches(operators: Iterable[Overload]) -> None:
    """The Python dispatcher, which compilers use, remembers which keys had a kernel."""
    for operator in operators:
        operator._dispatch_cache.clear()


def saves_through_hooks() -> bool:
    """Whether saved_tensors_hooks are in force, as under a checkpoint."""
    try:
        with torch.autograd.graph.disable_saved_tensors_hooks("only asking"):
            return False
    except RuntimeError:
        return True


def apply_at_this_level(function: Any, operator: Overload, args: tuple[Any, ...], kwargs: Any) -> Any:
    """Record one call at the Autograd key, as a built-in operator does, so that torch.func sees it too.

    `function.forward` receives the arguments, then a callable that computes the result from them.
    """
    if not may_be_differentiated(args):
        with torch._C._AutoDispatchBelowAutograd():
            return operator(*args, **kwargs)
    grad, forward_grad = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()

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


def may_be_differentiated(args: tuple[Any, ...]) -> bool:
    grad = torch.is_grad_enabled()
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
def primals(ctx: Any) -> Iterator[list[torch.Tensor | None]]:
    """The saved tensors without this level's tangents, while those of outer levels keep flowing."""
    with torch.autograd.forward_ad._set_fwd_grad_enabled(True):
        yield [None if tensor is None else torch._unpack_dual(tensor, 0)[0] for tensor in ctx.saved_tensors]


def is_readable(tensor: torch.Tensor) -> bool:
    """Whether Python may branch on the values: that must neither wait for a device nor break a trace."""
    return (
        not torch.compiler.is_compiling()
        and tensor.is_cpu
        and type(tensor) in _EAGER_TENSORS
        and not torch._C._are_functorch_transforms_active()
    )


def never_compiled(function: Function) -> Function:
    """At a graph break Dynamo would take a Python kernel, and all that it calls, for the user's code."""
    frames: Any = torch._C._dynamo.eval_frame
    if hasattr(frames, "set_code_exec_strategy"):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
    else:
        frames.skip_code(function.__code__)
    return function


def break_graph(reason: str) -> None:
    """Under torch.compile, end the graph here. With fullgraph=True, `reason` is the error."""
    if torch.compiler.is_dynamo_compiling():
        torch._dynamo.graph_break(**({"msg": reason} if _BREAKS_HAVE_REASONS else {}))


@never_compiled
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
