"""Unmodified scripts and tests of Triton, CuPy and Numba under `warpspin check`: `make test-triton`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from warpspin.checker import find_program

SCRIPTS = Path(__file__).with_name("scripts")


def run(*command, status, **settings):
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def check(script, *arguments, status, flags=()):
    return run(find_program(), "check", *flags, "--", sys.executable, SCRIPTS / script, *arguments, status=status)


@pytest.mark.parametrize(("script", "line"), [("with_cupy.py", "default_program:4"), ("with_numba.py", "numba.py:1")])
def test_a_kernel_of_a_jit_library_needs_its_barrier(script, line):
    report = check(script, "race", status=1)
    assert "[shared_race]" in report and line in report
    assert "results that were never computed" in " ".join(check(script, "fixed", status=0).split())


@pytest.mark.parametrize("script", ["with_cupy.py", "with_numba.py", "with_triton.py"])
def test_a_kernel_after_the_failed_assertion_is_named(script):
    assert "later" in check(script, "early", status=3)


def test_a_triton_script_sees_the_device():
    report = check("with_triton.py", "fixed", status=0, flags=["--arch", "sm_80", "--sms", "3"])
    assert "grid 3, block 128, " in report and "sm_80 with 3 SMs" in report


def test_the_plugin_checks_launches_after_a_comparison():
    command = [sys.executable, "-m", "pytest", "-p", "warpspin.pytest_plugin", "--warpspin", "-rA"]
    output = run(*command, SCRIPTS / "suite.py", status=1)
    assert "[out_of_bounds]" in output
    assert "1 failed, 1 passed" in output
