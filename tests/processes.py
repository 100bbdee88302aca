"""Running a test's body in an interpreter of its own."""

import subprocess
import sys
from pathlib import Path


def in_own_process(function, *arguments):
    code = f"from {function.__module__} import *; {function.__name__}(*{arguments})"
    ran = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert ran.returncode == 0, ran.stderr
