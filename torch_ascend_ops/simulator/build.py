"""Builds an AscendC program against the simulator, with the host's C++ compiler."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..core import libraries
from .rewrite import BuildError, kernels_of, rewritten

# With these, a return address leads to the user's line.
_FOR_LOCATIONS = ("-g1", "-fno-pie", "-fno-optimize-sibling-calls")
# CANN's compiler takes what GCC only does with these, and the program's warnings are not our business.
_LANGUAGE = ("-std=gnu++20", "-w", "-fpermissive", "-fno-strict-aliasing", "-ffp-contract=off")
_MISSING = re.compile(
    r"error: '([\w:]+)' (?:is not a member of '([\w:]+)'|in namespace '([\w:]+)' does not name"
    r"|was not declared|has not been declared|does not name a type)"
    r"|error: '(?:\w+ )*(AscendC::\w+)[^']*'[^']*(?:'[^']*'\})? has no member named '(\w+)'"
    r"|no matching function for call to '(?:AscendC::\w+(?:<[^(]*>)?::)?([A-Z]\w+)"
    r"|fatal error: (\S+): No such file"
)
_LEFT_OUT = {
    "the Matmul library and the other high-level APIs": r"[Mm]atmul|^lib/|^adv_api/|TCubeTiling|^tiling/",
    "the Reg API": r"\b(Reg|MicroAPI)\b|__simd_vf__|RegTensor|GetVecLen",
    "the C API": r"^c_api/|^asc_(?!shfl|atomic)|^vector_",
    "operator projects": r"^(register|graph|aclnn|torch|pybind11)|TILING_DATA|REGISTER_TILING",
}


def include_directory() -> Path:
    return libraries.DIRECTORY / "include"


def _compile(*arguments: str | Path) -> bytes:
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    try:
        ran = subprocess.run([*compiler, *arguments], capture_output=True, env={**os.environ, "LC_ALL": "C"})
    except OSError as error:
        raise BuildError(f"the C++ compiler {compiler[0]} does not run: {error.strerror}") from None
    if ran.returncode:
        raise BuildError(_explained(ran.stderr.decode(errors="replace")))
    return ran.stdout


def _explained(diagnostics: str) -> str:
    """The compiler's errors, and then the names among them that the program needs."""
    errors = [line for line in diagnostics.splitlines() if re.search("error|undefined reference", line)]
    names: dict[str, None] = {}
    for line in errors:
        if found := _MISSING.search(line):
            name, scope, namespace, owner, member, overloaded, header = found.groups()
            lacking = "::".join(filter(None, (scope or namespace or owner, name or member)))
            names[lacking or header or f"{overloaded} with these arguments"] = None
    lines = [line[:300] for line in errors[:10]] or [diagnostics.strip()]
    if names:
        lines.append(f"the simulator lacks, or the program does not declare: {', '.join(list(names)[:12])}")
    for part, pattern in _LEFT_OUT.items():
        if any(re.search(pattern, name) for name in names):
            lines.append(f"the simulator leaves out {part}")
    return "\n".join(lines)


def build(files: Sequence[Path], options: Sequence[str], arch: int, folder: Path) -> Path:
    """`options` are for the preprocessor. Returns the program, which is made in `folder`."""
    definitions = ("-DSIMULATOR_COMMAND", f"-DASCEND_ARCH={arch}", f"-D__NPU_ARCH__={arch}")
    texts = []
    for file in files:
        # CANN's compiler knows the built-ins of an .asc file with no header.
        built_ins = ("-include", "kernel_operator.h") if file.suffix == ".asc" else ()
        expanded = _compile(
            "-E",
            *_LANGUAGE,
            *definitions,
            *options,
            f"-I{include_directory()}",
            *built_ins,
            "-x",
            "c++",
            file,
        )
        texts.append(expanded.decode("latin-1"))
    kernels = {name: cores for text in texts for name, cores in kernels_of(text).items()}
    objects = []
    for number, text in enumerate(texts):
        source = folder / f"{number}.ii"
        source.write_text(rewritten(text, kernels, number), "latin-1")
        objects.append(source.with_suffix(".o"))
        # The runtime stands in for the sanitizer's, to see accesses through plain pointers.
        _compile("-c", "-O1", *_LANGUAGE, *_FOR_LOCATIONS, "-fsanitize=thread", source, "-o", objects[-1])
    program, runtime = folder / "program", libraries.DIRECTORY
    _compile(
        "-no-pie",
        "-pthread",
        *objects,
        f"-L{runtime}",
        "-Xlinker",
        f"-rpath={runtime}",
        "-lsimulator_runtime",
        "-o",
        program,
    )
    return program
