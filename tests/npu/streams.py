"""The stand-in's streams, as the owner of a stream outside torch_npu would use them."""

import ctypes

import pytest
import torch
import torch_npu  # noqa: F401

has_external_streams = pytest.mark.skipif(
    not hasattr(torch.npu, "ExternalStream"), reason="an older torch_npu"
)
runtime = ctypes.CDLL("libascendcl.so")


def launches(stream):
    return runtime.stand_in_launches(ctypes.c_void_p(stream.npu_stream))


def external_stream():
    torch.npu.set_device(0)
    handle = ctypes.c_void_p()
    assert runtime.aclrtCreateStream(ctypes.byref(handle)) == 0
    return handle, torch.npu.ExternalStream(handle.value)
