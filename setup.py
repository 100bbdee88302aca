"""Drives CMake. Building needs Python's headers, but no torch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent.resolve()


class BuildWithCMake(build_ext):
    def run(self) -> None:
        package = (ROOT if self.inplace else Path(self.build_lib).resolve()) / "torch_ascend_ops"
        shutil.rmtree(package / "lib", ignore_errors=True)  # an earlier build may have had other chips
        configure = ["cmake", "-S", ROOT, "-B", self.build_temp, "-G", "Ninja", "--fresh"]
        settings = [f"-DLIBRARY_DIRECTORY={package / 'lib'}", f"-DPython_EXECUTABLE={sys.executable}"]
        subprocess.run([*configure, *settings], check=True)
        subprocess.run(["cmake", "--build", self.build_temp, "-j", str(os.cpu_count())], check=True)


setup(
    ext_modules=[Extension("torch_ascend_ops.lib", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithCMake},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
