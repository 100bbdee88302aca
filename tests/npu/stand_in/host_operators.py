"""torch_npu's built-in operators, computed on the host. A pytest plugin.

A call fails unless it would run on the AI cores, by the table in torch_ascend_ops/ascend/cann.csv. So does
one that torch_npu has no kernel for, and a tensor with more dimensions than CANN's operators take.
"""

import contextlib
import ctypes
import functools
import math
import os
import re
import warnings

import numpy as np
import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from torch_ascend_ops.ascend import cann
from torch_ascend_ops.ascend.soc import find_soc

runtime = ctypes.CDLL("libascendcl.so")
runtime.aclGetRecentErrMsg.restype = ctypes.c_char_p
library = torch.library.Library("aten", "IMPL")
COMPOSITES = [
    "CompositeImplicitAutograd",
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
]
# These launch no kernel, so torch_npu's own work here.
BOOKKEEPING = re.compile(
    r"(new_)?empty|set_|resize_|copy_|_copy_from|_?to(_copy)?$|_local_scalar|record_stream|is_|_?pin_|_has_"
    r"|_efficientzerotensor|_unsafe_view|contiguous|flatten_dense"
)
# Not for the host to compute whole.
COMPOSED = {"stft", "istft", "matmul_backward"}
TAKE_CPU_TENSORS = [torch.ops.aten.copy_, torch.ops.aten._foreach_copy_]
# torch_npu has one kernel for both. The CPU's first would round the number to a half type.
ON_HOST = {torch.ops.aten.mul_.Scalar: torch.ops.aten.mul_.Tensor}
MOST_DIMS, MOST_MATMUL_DIMS = 8, 6
FRACTAL_NZ, TILE = 29, 16
LAZY_BITS = torch.DispatchKeySet(torch.DispatchKey.Conjugate).add(torch.DispatchKey.Negative)
CPU_KEYS = torch.DispatchKeySet(torch.DispatchKey.CPU)
# The table has no facts for a chip that we do not support. It gets those of an A2.
ARCH = getattr(find_soc(os.environ["STAND_IN_SOC"]), "arch", 2201)
allowed_places = [cann.AI_CORE]


class OffTheAiCores(AssertionError):
    def __init__(self, operator, place, tensors=()):
        self.operator, self.place = operator, place
        given = [(x.dtype, tuple(x.shape), x.stride()) for x in tensors]
        super().__init__(f"{operator} would not run on the AI cores ({place}), for {given}")


@contextlib.contextmanager
def allowing(*places):
    """Let calls run that torch_npu would compute in these places, such as "AI CPU"."""
    allowed_places.extend(places)
    try:
        yield
    finally:
        del allowed_places[-len(places) :]


def on_host(tensor):
    """The same memory as a CPU tensor: the stand-in's device memory is host memory."""
    if tensor.is_cpu:
        return tensor
    storage = tensor.untyped_storage()
    if tensor.numel() == 0:
        return torch.empty(tensor.shape, dtype=tensor.dtype)
    memory = torch.frombuffer(
        (ctypes.c_char * storage.nbytes()).from_address(storage.data_ptr()), dtype=torch.uint8
    )
    view = torch.empty(0, dtype=tensor.dtype)
    view.set_(memory.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def is_tiled(tensor):
    with torch._C._ExcludeDispatchKeyGuard(LAZY_BITS):  # resolving them would call a built-in operator
        return not tensor.is_cpu and torch.ops.npu.get_npu_format(tensor) == FRACTAL_NZ


def tiles_of(matrix):
    """Return a FRACTAL_NZ matrix on the host as [rows, strips, 16]. In memory each strip is contiguous."""
    assert matrix.dim() == 2 and matrix.is_contiguous() and matrix.shape[1] % TILE == 0, "not in the stand-in"
    rows, columns = matrix.shape
    pitch = -(-rows // TILE) * TILE * TILE
    return on_host(matrix).as_strided((rows, columns // TILE, TILE), (TILE, pitch, 1))


def values_on_host(tensor):
    return tiles_of(tensor).flatten(1).clone() if is_tiled(tensor) else on_host(tensor)


def written(tensor, values):
    """Return `tensor` once it holds `values`, which came from `values_on_host` and were then changed."""
    if values.shape != tensor.shape:  # the operator resized an empty output
        on_host(tensor.resize_(values.shape)).copy_(values)
    elif is_tiled(tensor):
        tiles_of(tensor).copy_(values.unflatten(1, (-1, TILE)))
    return tensor


def check_dims(operator, tensors, most):
    dims = max((tensor.dim() for tensor in tree_leaves(tensors) if torch.is_tensor(tensor)), default=0)
    assert dims <= most, f"{operator} takes at most {most} dimensions; got {dims}"


def placed(device, tensor):
    result = torch.empty(tensor.shape, dtype=tensor.dtype, device=device)
    on_host(result).copy_(tensor)
    return result


def check_devices(operator, args, kwargs):
    """Of the data, only a 0-dim tensor may be on the CPU."""
    devices = {x.device for x in cann.Operands(operator, args, kwargs).inputs if x.dim() or not x.is_cpu}
    if len(devices) > 1 and operator.overloadpacket not in TAKE_CPU_TENSORS:
        raise RuntimeError(f"Expected all tensors to be on the same device, but found {devices}")


def call_parts(operator, *args, **kwargs):
    """Compute as torch_npu does, by other operators. They are PyTorch's own, except for `clone`."""
    if operator is not torch.ops.aten.clone.default:
        return operator.redispatch(CPU_KEYS, *args, **kwargs)
    (x,) = args
    layout = torch.empty_strided(x.shape, x.stride(), device="meta")
    strides = torch.empty_like(layout, **kwargs).stride()
    return torch.empty_strided(x.shape, strides, dtype=x.dtype, device=x.device).copy_(x)


def host_kernel(operator, most_dims=MOST_DIMS):
    def kernel(*args, **kwargs):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        place = cann.place_of(ARCH, operator, args, kwargs)
        if place == cann.PARTS:
            return call_parts(operator, *args, **kwargs)
        check_devices(operator, args, kwargs)
        check_dims(operator, tensors, most_dims)
        device = kwargs.pop("device", None) or next(tensor.device for tensor in tensors if not tensor.is_cpu)
        # Asking for the stream's handle drains torch_npu's queue.
        stream = ctypes.c_void_p(torch.npu.current_stream(device).npu_stream)
        assert runtime.stand_in_catch_up(stream) == 0, runtime.aclGetRecentErrMsg()
        leaves = tree_leaves((args, kwargs))
        host_args, host_kwargs = tree_map_only(torch.Tensor, values_on_host, (args, kwargs))
        result = ON_HOST.get(operator, operator)(*host_args, **host_kwargs)
        # This comes after the call, so that wrong arguments get PyTorch's own error.
        if place not in allowed_places:
            raise OffTheAiCores(operator, place, tensors)
        check_dims(operator, result, most_dims)
        pairs = zip(tree_leaves((host_args, host_kwargs)), leaves, strict=True)
        given = {id(host): own for host, own in pairs} if operator._schema.is_mutable else {}

        def on_device(host):
            return written(given[id(host)], host) if id(host) in given else placed(device, host)

        return tree_map_only(torch.Tensor, on_device, result)

    return kernel


def matmul_backward(grad, a, b, wanted):
    """Of two matrices or batches of them. The CPU has no such operator."""
    if grad.is_complex():
        raise OffTheAiCores(torch.ops.aten.matmul_backward.default, cann.REFUSED, [grad, a, b])
    return (grad @ b.mT).sum_to_size(a.shape), (a.mT @ grad).sum_to_size(b.shape)


def attention(*args, **kwargs):
    """torch_npu's own calls a fused kernel of CANN above autograd."""
    return torch.ops.aten._scaled_dot_product_attention_math(*args, **kwargs)[0]


def refuse_to_fall_back(operator, *args, **kwargs):
    raise OffTheAiCores(operator, cann.HOST)


def pytest_configure():
    install()


def install():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        replace_kernels()


def replace_kernels():
    for name in filter(re.compile("aten::").match, torch._C._dispatch_get_all_op_names()):
        packet, _, overload = name.removeprefix("aten::").partition(".")
        if not hasattr(torch.ops.aten, packet) or BOOKKEEPING.match(packet) or packet in COMPOSED:
            continue
        operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
        has = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
        if operator.is_view or torch.Tag.inplace_view in operator.tags:
            continue
        if has("PrivateUse1"):
            most_dims = MOST_MATMUL_DIMS if packet == "matmul" else MOST_DIMS
            library.impl(name, host_kernel(operator, most_dims), "PrivateUse1")
        elif has("CPU") and not any(map(has, COMPOSITES)):
            # torch_npu only warns of these, and only once.
            library.impl(name, functools.partial(refuse_to_fall_back, operator), "PrivateUse1")

    library.impl("matmul_backward", matmul_backward, "PrivateUse1")
    library.impl("scaled_dot_product_attention", attention, "AutogradPrivateUse1")
    # Before torch 2.9, torch_npu's own copy is out of reach once it is replaced.
    real_copy = hasattr(torch.library, "get_kernel") and torch.library.get_kernel(
        "aten::copy_", "PrivateUse1"
    )
    host_copy = host_kernel(torch.ops.aten.copy_.default)
    host_transfer = host_kernel(torch.ops.aten.copy_.default, most_dims=math.inf)

    def copy(keys, to, source, non_blocking=False):
        source = source if torch.is_tensor(source) else torch.from_numpy(np.array(source))
        # Plain transfers stay with torch_npu, so that the runtime sees whether they wait.
        alike = (to.dtype, to.shape) == (source.dtype, source.shape)
        plain = all(t.is_contiguous() and not t.is_conj() and not t.is_neg() for t in (to, source))
        plain = plain and not is_tiled(to) and not is_tiled(source)
        transfer = to.is_cpu != source.is_cpu
        # On a 950, torch_npu copies only through built-in operators.
        if real_copy and alike and plain and transfer and "950" not in os.environ["STAND_IN_SOC"]:
            return real_copy.call_boxed(keys, to, source, non_blocking)
        if transfer and not non_blocking and to.numel():
            torch.npu.current_stream().synchronize()
        return (host_transfer if transfer and plain else host_copy)(to, source)

    library.impl("copy_", copy, "PrivateUse1", with_keyset=True)
