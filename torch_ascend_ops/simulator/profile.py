"""The profile of a `simulate` block. Bytes are counted; times are modelled."""

import ctypes
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..ascend import costs
from ..ascend.soc import Soc
from .runtime import PIPES, Report, Span

TRACE_BYTES = 32 << 20  # past this, a launch is one bar in the trace, without its cores and pipes


@dataclass(frozen=True, slots=True)
class LaunchRecord:
    kernel: str
    unit: str  # "vector" or "cube"; "torch" for one of PyTorch's operators around the kernels
    cores: int
    bytes_read: int
    bytes_written: int
    modelled_seconds: float
    roofline_seconds: float  # the longer of its memory traffic and its arithmetic, at the whole chip's peak
    busiest_pipe: str = "-"
    busiest_pipe_seconds: float = 0.0
    ub_bytes: int = 0  # the most that a core allocated
    pipe_seconds: dict[str, float] = field(default_factory=dict, hash=False)  # each on its busiest core

    @classmethod
    def of(cls, kernel: str, cores: int, report: Report) -> "LaunchRecord":
        busy_seconds, pipe = max(zip(report.busy_seconds, PIPES, strict=True))
        return cls(
            kernel=kernel,
            unit="cube" if report.cube else "vector",
            cores=cores,
            bytes_read=report.bytes_read,
            bytes_written=report.bytes_written,
            modelled_seconds=report.seconds,
            roofline_seconds=report.roofline_seconds,
            busiest_pipe=pipe,
            busiest_pipe_seconds=busy_seconds,
            ub_bytes=report.ub_bytes,
            pipe_seconds=dict(zip(PIPES, report.busy_seconds, strict=True)),
        )

    @property
    def gm_bytes(self) -> int:
        return self.bytes_read + self.bytes_written


class Profile:
    def __init__(self, soc: Soc) -> None:
        self.soc = soc
        self.launches: list[LaunchRecord] = []
        self.workspace_bytes = 0
        self._spans: list[bytes] = []  # for each launch, an array of Span
        self._span_bytes = 0

    @property
    def gm_bytes(self) -> int:
        """The bytes of global memory (GM) that were read and written."""
        return sum(launch.gm_bytes for launch in self.launches)

    @property
    def modelled_seconds(self) -> float:
        """The cost model's estimate for the launches, one after another. It is not a measurement."""
        return sum(launch.modelled_seconds for launch in self.launches)

    @property
    def has_room_for_trace(self) -> bool:
        return self._span_bytes < TRACE_BYTES

    def record(self, launch: LaunchRecord, spans: bytes) -> None:
        self.launches.append(launch)
        self._spans.append(spans if self.has_room_for_trace else b"")
        self._span_bytes += len(self._spans[-1])

    def record_step(self, operator: str, bytes_read: int, bytes_written: int) -> None:
        """Record one of PyTorch's operators. It is charged as a launch that only moves these bytes."""
        cores, floor = self.soc.vector_cores, (bytes_read + bytes_written) / self.soc.memory_bytes_per_second
        seconds = self.soc.launch_seconds(cores) + floor / costs.TORCH_STEP_SHARE
        self.record(
            LaunchRecord(f"torch.{operator}", "torch", cores, bytes_read, bytes_written, seconds, floor), b""
        )

    def __str__(self) -> str:
        by_kernel: dict[str, list[LaunchRecord]] = {}
        for launch in self.launches:
            by_kernel.setdefault(launch.kernel, []).append(launch)
        rows = [("kernel", "launches", "cores", "GM bytes", "modelled µs", "busiest pipe", "of roofline")]
        rows += [_row(kernel, launches) for kernel, launches in by_kernel.items()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) for name, *cells in rows
        ]
        total = (
            f"{self.soc.name}: {1e6 * self.modelled_seconds:,.1f} µs modelled, "
            f"{self.gm_bytes:,} bytes moved, {self.workspace_bytes:,} bytes of workspace"
        )
        return "\n".join([*lines, total])

    def export_chrome_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the modelled timeline, a row for each core and pipe, for Perfetto or chrome://tracing."""
        Path(path).write_text(json.dumps({"traceEvents": list(self._events()), "displayTimeUnit": "ns"}))

    def _events(self) -> Iterator[dict[str, object]]:
        cores: dict[str, int] = {}
        rows: set[tuple[int, int]] = set()
        clock = 0.0
        yield _label("process_name", 0, 0, f"{self.soc.name} launches (modelled)")
        for launch, packed in zip(self.launches, self._spans, strict=True):
            details = {"cores": launch.cores, "gm_bytes": launch.gm_bytes}
            yield _bar(launch.kernel, 0, 0, clock, launch.modelled_seconds, details)
            for span in (Span * (len(packed) // ctypes.sizeof(Span))).from_buffer_copy(packed):
                core = cores.setdefault(f"{launch.unit} core {span.core:02}", len(cores) + 1)
                rows.add((core, span.pipe))
                name = span.name.decode() if span.name else "several"
                work = {"instructions": span.instructions, "busy_us": 1e6 * span.busy}
                yield _bar(name, core, span.pipe, clock + span.start, span.end - span.start, work)
            clock += launch.modelled_seconds
        yield from (_label("process_name", core, 0, name) for name, core in cores.items())
        yield from (_label("thread_name", core, pipe, PIPES[pipe]) for core, pipe in sorted(rows))


def _row(kernel: str, launches: Sequence[LaunchRecord]) -> tuple[str, str, str, str, str, str, str]:
    """Return a kernel's row of the table. The cores and the busiest pipe are those of its longest launch."""
    seconds = sum(launch.modelled_seconds for launch in launches)
    longest = max(launches, key=lambda launch: launch.modelled_seconds)
    busy = (
        f" {longest.busiest_pipe_seconds / longest.modelled_seconds:4.0%}" if longest.unit != "torch" else ""
    )
    return (
        kernel,
        str(len(launches)),
        f"{longest.cores} {longest.unit}",
        f"{sum(launch.gm_bytes for launch in launches):,}",
        f"{1e6 * seconds:,.1f}",
        longest.busiest_pipe + busy,
        f"{sum(launch.roofline_seconds for launch in launches) / seconds:.0%}",
    )


def _bar(
    name: str, process: int, thread: int, start: float, seconds: float, args: object
) -> dict[str, object]:
    times = {"ts": 1e6 * start, "dur": 1e6 * seconds}
    return {"ph": "X", "name": name, "pid": process, "tid": thread, **times, "args": args}


def _label(kind: str, process: int, thread: int, name: str) -> dict[str, object]:
    return {"ph": "M", "name": kind, "pid": process, "tid": thread, "args": {"name": name}}
