"""Groups of gloo ranks on loopback that stay up for a whole test session."""

import datetime
import multiprocessing
import os
import traceback

import torch
import torch.distributed as dist
from torch.utils._python_dispatch import TorchDispatchMode

TIMEOUT_SECONDS = 180
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}


class Ranks:
    def __init__(self, size, store):
        # Ranks are forked from one clean process that has already imported everything.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__, "torch_ascend_ops.distributed"])
        pipes = [context.Pipe() for _ in range(size)]
        self.pipes = [near for near, _ in pipes]
        self.processes = [
            context.Process(target=_serve, args=(rank, size, store, far), daemon=True)
            for rank, (_, far) in enumerate(pipes)
        ]
        for process, (_, far) in zip(self.processes, pipes, strict=True):
            process.start()
            far.close()

    def run(self, function, *args):
        """Call `function(*args)` on every rank. A failure or a hang on any of them fails the test."""
        for pipe in self.pipes:
            pipe.send((function, args))
        failures = [pipe.recv() if pipe.poll(2 * TIMEOUT_SECONDS) else "hung" for pipe in self.pipes]
        assert not any(failures), "\n".join(
            f"rank {rank}: {text}" for rank, text in enumerate(failures) if text
        )

    def close(self):
        for process in self.processes:
            process.terminate()
            process.join()


def _serve(rank, size, store, pipe):
    os.environ.update(LOOPBACK)
    torch.set_num_threads(1)
    timeout = datetime.timedelta(seconds=TIMEOUT_SECONDS)
    dist.init_process_group("gloo", init_method=store.as_uri(), rank=rank, world_size=size, timeout=timeout)
    while True:
        function, args = pipe.recv()
        torch.manual_seed(0)  # so every rank draws the same whole matrix
        try:
            function(*args)
        except BaseException:
            pipe.send(traceback.format_exc())
        else:
            pipe.send(None)


class Collectives(TorchDispatchMode):
    """Records (name, elements sent) for every collective, those inside DTensor's operators too."""

    def __init__(self):
        super().__init__()
        self.sent = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if any(kind.__name__ == "DTensor" for kind in types):
            return NotImplemented
        if "c10d" in operator.namespace and not any(word in operator.name() for word in ("wait", "wrap")):
            self.sent.append((operator.name().partition("::")[2], args[0].numel()))
        return operator(*args, **(kwargs or {}))
