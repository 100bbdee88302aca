"""Hides each private name of PyTorch in turn, in a forked child. Prints what using the package then gives.

The name is hidden only from the package. PyTorch's own code would have been renamed along with it.
"""

import builtins
import importlib
import importlib.util
import json
import os
import re
import sys
import traceback
import types
from pathlib import Path

import torch
import torch._inductor.custom_graph_pass  # once, for all children
import torch.distributed.tensor

FOLDER = Path(importlib.util.find_spec("torch_ascend_ops").origin).parent / "_torch"


def used_paths():
    source = "".join(path.read_text() for path in sorted(FOLDER.glob("*.py")))
    paths = re.findall(r'"(torch[\w.]*:[\w.]+)"', source)
    return sorted({path for path in paths if lookup(path) is not None})


def lookup(path):
    module, _, names = path.partition(":")
    found = importlib.import_module(module)
    for name in names.split("."):
        found = getattr(found, name, None)
    return found


def hide(path):
    """Make the name missing for the code in `_torch`."""
    wanted = re.split("[.:]", path)[-1]

    def hiding_getattr(owner, name, *default):
        if name == wanted and Path(sys._getframe(1).f_code.co_filename).parent == FOLDER:
            owner = types.SimpleNamespace()
        return real_getattr(owner, name, *default)

    real_getattr, builtins.getattr = getattr, hiding_getattr


def use_everything():
    import torch_ascend_ops as ours
    import torch_ascend_ops.distributed
    from torch_ascend_ops._torch import graph_engine, inductor

    x = torch.arange(8.0, requires_grad=True)
    assert torch.autograd.grad(ours.rfft(x)[0].real, x)[0].tolist() == [1] * 8
    with ours.simulate() as profile:
        ours.stft(x.detach(), 4, window=torch.ones(4), return_complex=True)
    assert profile.launches
    with ours.accelerate():
        assert (torch.full((64,), 2.0**127) % (3 / 1024))[0] == 2**-9
    # The first steps of compiling, whose whole would take seconds in each child.
    inductor._after_others({}, None)
    graph_engine._twin(torch.ops.ascend.rfft.default)


def plain_pytorch_works():
    x = torch.arange(8.0, requires_grad=True)
    (torch.fft.rfft(x)[0].real + (x % 3).sum() + torch.linalg.qr(x[:, None]).R.sum() * 0).backward()
    return x.grad.tolist() == [2] * 8


def outcome_without(path):
    hide(path)
    try:
        use_everything()
        outcome = "works"
    except RuntimeError as error:
        outcome = str(error)
    assert plain_pytorch_works()
    return outcome


def main():
    torch.set_num_threads(1)
    for path in ["nothing", *used_paths()]:
        if (child := os.fork()) == 0:
            try:
                print(json.dumps([path.replace(":", "."), outcome_without(path)]), flush=True)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0, path


if __name__ == "__main__":
    main()
