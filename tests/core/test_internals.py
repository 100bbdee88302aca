import functools

import pytest
import torch
from torch import DispatchKey as Key

from torch_ascend_ops._torch.dispatch import keys_of


@pytest.mark.parametrize(
    "members",
    [
        (Key.CPU,),
        (Key.PrivateUse1, Key.AutogradCPU, Key.BackendSelect),
        (Key.SparseCPU, Key.Python, Key.PythonDispatcher),
    ],
)
def test_dispatch_keys_come_back_from_their_bits(members):
    bits = functools.reduce(torch.DispatchKeySet.add, members, torch.DispatchKeySet(Key.Undefined)).raw_repr()
    assert keys_of(bits).raw_repr() == bits
