"""The few built-in NPU operators that our layer calls, computed on the host. All others fail loudly.

A pytest plugin.
"""

import ctypes
import os

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

library = torch.library.Library("aten", "IMPL")
NPU_KEY = torch._C.DispatchKey.PrivateUse1

# Around the kernels.
MOVES = ["clone", "fill_.Scalar", "zero_", "flip", "constant_pad_nd"]
MOVES += ["reflection_pad1d", "reflection_pad1d_backward"]
# In derivatives, stft and istft. These refuse complex tensors, as many of torch_npu's do.
ARITHMETIC = """
    abs add.Tensor addcmul_ arange bitwise_and.Scalar bitwise_and.Tensor bmm cat div.Tensor div.Tensor_mode
    eq.Scalar eq.Tensor floor_divide
    ge.Scalar gt.Tensor lt.Scalar lt.Tensor masked_fill_.Scalar mm mul.Tensor mul_.Tensor neg reciprocal
    remainder.Scalar roll round rsub.Scalar sigmoid sigmoid_backward stack sub.Tensor sum.dim_IntList
    tril triu where.self
""".split()  # noqa: SIM905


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


def host_kernel(operator, takes_complex=True):
    def kernel(*args, **kwargs):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        assert takes_complex or not any(map(torch.is_complex, tensors)), f"{operator} got a complex tensor"
        device = kwargs.pop("device", None) or next(tensor.device for tensor in tensors if not tensor.is_cpu)
        host_args, host_kwargs = tree_map_only(torch.Tensor, on_host, (args, kwargs))
        result = operator(*host_args, **host_kwargs)
        if operator._schema.is_mutable:
            return args[0]
        placed = torch.empty(result.shape, dtype=result.dtype, device=device)
        on_host(placed).copy_(result)
        return placed

    return kernel


def pytest_configure():
    for name in MOVES + ARITHMETIC:
        packet, _, overload = name.partition(".")
        operator = getattr(getattr(torch.ops.aten, packet), overload or "default")
        assert operator.has_kernel_for_dispatch_key(NPU_KEY), f"torch_npu would run {name} on the CPU"
        library.impl(name, host_kernel(operator, takes_complex=name in MOVES), "PrivateUse1")

    real_copy = torch.library.get_kernel("aten::copy_", "PrivateUse1")
    host_copy = host_kernel(torch.ops.aten.copy_.default)

    def copy(keys, to, source, non_blocking=False):
        # Plain transfers stay with torch_npu, so that the runtime sees whether they wait.
        alike = (to.dtype, to.shape) == (source.dtype, source.shape)
        plain = all(t.is_contiguous() and not t.is_conj() and not t.is_neg() for t in (to, source))
        transfer = to.is_cpu != source.is_cpu
        # On a 950, torch_npu copies only through built-in operators.
        if alike and plain and transfer and "950" not in os.environ["STAND_IN_SOC"]:
            return real_copy.call_boxed(keys, to, source, non_blocking)
        if transfer and not non_blocking:
            torch.npu.current_stream().synchronize()
        return host_copy(to, source)

    library.impl("copy_", copy, "PrivateUse1", with_keyset=True)
