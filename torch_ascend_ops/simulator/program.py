"""Run a program that has been built, and read what it records. This mirrors csrc/simulator/host."""

import ctypes
import functools
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .build import include_directory
from .device import USUAL_NUMERICS
from .profile import LaunchRecord, Profile
from .runtime import Report, Span

_PR_SET_PDEATHSIG = 1


class Fault(NamedTuple):
    kind: str
    message: str
    file: str | None
    line: int | None

    @property
    def is_warning(self) -> bool:
        """Return whether this is only a warning, which a correct program may get."""
        return self.kind in ("truncation", "padding")

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        return f"{place}{self.kind} {'warning' if self.is_warning else 'fault'}: {self.message}"


@functools.cache
def _interned(name: str) -> bytes | None:
    """Return `name` as bytes that stay alive, because a packed span holds only a pointer to its name."""
    return name.encode() or None


def _source_line(program: Path, addresses: Iterable[str]) -> tuple[str | None, int | None]:
    """Return the innermost line of the user's program that these return addresses lead to."""
    calls = [hex(int(address, 16) - 1) for address in addresses]
    lines = subprocess.run(
        ["addr2line", "-i", "-e", program, *calls], capture_output=True, text=True, check=True
    ).stdout
    for file, line in re.findall(r"^([^?].*):([1-9]\d*)", lines, re.MULTILINE):
        if not file.startswith((str(include_directory()), "/usr/include/", "/usr/lib/")):
            return file, int(line)
    return None, None


def _launch(kernel: str, *fields: str) -> LaunchRecord:
    cube, cores, read, written, ub_bytes = map(int, fields[:5])
    seconds, roofline, *busy = map(float.fromhex, fields[5:])
    report = Report(read, written, ub_bytes, seconds, roofline, tuple(busy), cube=cube)
    return LaunchRecord.of(kernel, cores, report)


def _read_records(lines: Iterable[str], program: Path, profile: Profile) -> list[Fault]:
    """Add the launches to `profile`, and return the first fault of each kind at each line."""
    faults: dict[object, Fault] = {}
    spans = bytearray()
    for line in lines:
        if not line.endswith("\n"):  # the program was killed as it wrote
            break
        what, *fields = line[:-1].split("\t", 3 if line.startswith("fault") else -1)
        if what == "span":
            spans += Span(*map(float.fromhex, fields[:3]), _interned(fields[3]), *map(int, fields[4:]))
        elif what == "launch":
            profile.record(_launch(*fields), bytes(spans))
            spans.clear()
        else:
            kind, addresses, message = fields
            fault = Fault(kind, message, *_source_line(program, addresses.split()))
            faults.setdefault((kind, fault.file, fault.line or message), fault)
    return list(faults.values())


def run(
    program: Path, arguments: Sequence[str], profile: Profile, traced: bool = False
) -> tuple[int, list[Fault]]:
    """Run a program on the profile's chip.

    Return its exit status, negative after a signal, and its faults.
    """
    soc, prctl = profile.soc, ctypes.CDLL(None).prctl
    numerics = USUAL_NUMERICS[soc.arch]
    chip = (
        soc.name,
        soc.vector_cores,
        soc.cube_cores,
        soc.megahertz * 1e6,
        soc.memory_bytes_per_second,
        soc.l2_bytes,
    )
    with tempfile.TemporaryFile("w+", errors="replace") as records:
        settings = records.fileno(), int(traced), *chip, int(numerics.fused), int(numerics.flush)
        status = subprocess.run(
            [program, *arguments],
            env={**os.environ, "TORCH_ASCEND_OPS_SIMULATED_CHIP": " ".join(map(str, settings))},
            pass_fds=[records.fileno()],
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),  # it must not outlive us
        ).returncode
        records.seek(0)
        return status, _read_records(records, program, profile)
