"""Build an AscendC program against the simulator, with the host's C++ compiler."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..core import libraries
from .rewrite import BuildError, Compilation, has_device_code, kernel_names, rewritten, usual_cores

# With these flags, a return address leads to the user's line.
_FOR_LOCATIONS = ("-g1", "-fno-pie", "-fno-optimize-sibling-calls")
# GCC needs these flags to accept what CANN's compiler accepts. The program's own warnings are not shown.
_LANGUAGE = ("-std=gnu++20", "-w", "-fpermissive", "-fno-strict-aliasing", "-ffp-contract=off")
# Our runtime replaces the sanitizer's, so that it sees accesses through plain pointers and divisions by zero.
_CHECKS = ("-fsanitize=thread,float-divide-by-zero,integer-divide-by-zero",)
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


def _run_tool(*command: str | Path) -> bytes:
    try:
        ran = subprocess.run(command, capture_output=True, env={**os.environ, "LC_ALL": "C"})
    except OSError as error:
        raise BuildError(f"the build tool {command[0]} does not run: {error.strerror}") from None
    if ran.returncode:
        raise BuildError(_summarise_errors(ran.stderr.decode(errors="replace")))
    return ran.stdout


def _compile(*arguments: str | Path) -> bytes:
    return _run_tool(*shlex.split(os.environ.get("CXX", "c++")), *arguments)


def _summarise_errors(diagnostics: str) -> str:
    """Return the compiler's errors, followed by the missing names that they mention."""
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


def _macros(arch: int, unit: str) -> list[str]:
    """Return what CANN's compiler defines when it compiles for `unit`: "HOST", "CUBE" or "VEC"."""
    if unit == "HOST":
        return ["__CCE__", "__NPU_HOST__"]
    core = {2201: 220, 3510: 310}[arch]
    on_device = ["__CCE__", "__NPU_DEVICE__", "__CCE_IS_AICORE__", f"__CCE_AICORE__={core}"]
    return [*on_device, f"__DAV_{unit}__", f"__DAV_C{core}_{unit}__", *["__DAV_C310__"] * (core == 310)]


def _preprocessed(file: Path, options: Sequence[str], arch: int, macros: Sequence[str]) -> str:
    definitions = ("SIMULATOR_COMMAND", f"ASCEND_ARCH={arch}", f"__NPU_ARCH__={arch}", *macros)
    # CANN's compiler knows the built-ins of an .asc file with no header.
    built_ins = ("-include", "kernel_operator.h") if file.suffix == ".asc" else ()
    flags = (*(f"-D{each}" for each in definitions), *options, f"-I{include_directory()}", *built_ins)
    return _compile("-E", *_LANGUAGE, *flags, "-x", "c++", file).decode("latin-1")


def _compile_object(text: str, path: Path) -> Path:
    source = path.with_suffix(".ii")
    source.write_text(text, "latin-1")
    # objcopy cannot make a unique symbol local.
    _compile("-c", "-O1", "-fno-gnu-unique", *_LANGUAGE, *_FOR_LOCATIONS, *_CHECKS, source, "-o", path)
    return path


def _link_without_exports(objects: Sequence[Path], path: Path) -> Path:
    """Join objects into one that exports nothing, since another compilation has the same names."""
    _compile("-r", "-nostdlib", "-Wl,--force-group-allocation", *objects, "-o", path)
    _run_tool("objcopy", "--wildcard", "--localize-symbol=*", path)
    return path


def build(files: Sequence[Path], options: Sequence[str], arch: int, folder: Path) -> Path:
    """Build the program in `folder`, and return its path. `options` are for the preprocessor.

    As with CANN, device code is compiled for the host, the cube cores and the vector cores, each with its own
    macros. Units whose macros make no difference share one compilation.
    """
    texts: dict[str, dict[int, str]] = {"HOST": {}, "CUBE": {}, "VEC": {}}
    host_only = {}
    for number, file in enumerate(files):
        if file.suffix != ".asc" and not has_device_code(text := _preprocessed(file, options, arch, ())):
            host_only[number] = text
            continue
        for unit, by_file in texts.items():
            by_file[number] = _preprocessed(file, options, arch, _macros(arch, unit))
    kernels = {name for by_file in texts.values() for text in by_file.values() for name in kernel_names(text)}
    cores = {number: usual_cores(text, texts["VEC"][number]) for number, text in texts["CUBE"].items()}

    objects = [_compile_object(text, folder / f"{number}.o") for number, text in host_only.items()]
    for unit, by_file in texts.items():
        served = [other for other in texts if texts[other] == by_file]
        if unit != served[0]:
            continue
        own = []
        for number, text in by_file.items():
            compilation = Compilation(number, "CUBE" in served, "VEC" in served, cores[number])
            own.append(_compile_object(rewritten(text, kernels, compilation), folder / f"{unit}{number}.o"))
        objects += own if unit == "HOST" else [_link_without_exports(own, folder / f"{unit}.o")]
    program, runtime = folder / "program", libraries.DIRECTORY
    linking = (f"-L{runtime}", "-Xlinker", f"-rpath={runtime}", "-lsimulator_runtime")
    _compile("-no-pie", "-pthread", *objects, *linking, "-o", program)
    return program
