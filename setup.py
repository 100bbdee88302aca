"""Drives CMake. The libraries have a plain C ABI, so neither torch nor Python's headers are needed."""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent.resolve()


class BuildWithCMake(build_ext):
    def run(self) -> None:
        package = (ROOT if self.inplace else Path(self.build_lib).resolve()) / "torch_ascend_ops"
        shutil.rmtree(package / "lib", ignore_errors=True)  # an earlier build may have had other chips
        configure = ["cmake", "-S", ROOT, "-B", self.build_temp, "-G", "Ninja", "--fresh"]
        subprocess.run([*configure, f"-DLIBRARY_DIRECTORY={package / 'lib'}"], check=True)
        subprocess.run(["cmake", "--build", self.build_temp, "-j", str(os.cpu_count())], check=True)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    ext_modules=[Extension("torch_ascend_ops.lib", sources=[])],
    cmdclass={"build_ext": BuildWithCMake, "bdist_wheel": WheelForAnyPython},
)
