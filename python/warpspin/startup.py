"""Prepares a Python process that runs under `warpspin capture`.

CuPy and Numba reach the capture library as any program does. Triton and torch are served here instead, so that
tensors can live on the CPU, where torch really computes them.
"""

import atexit
import contextlib
import functools
import os
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

from . import command, recording, unlaunched
from .errors import Error
from .imports import after_import
from .recording import DEFAULT_ARCH, Recording

for_ever = contextlib.ExitStack()


class CommandRecording(Recording):
    """Goes straight to the command's folder, and obeys its flags."""

    def is_chosen(self, kernel: str) -> bool:
        wanted = command.setting("KERNEL")
        if not wanted or wanted == kernel or (wanted in kernel and not unlaunched.exists(wanted)):
            return True
        command.tell(command.OTHER_KERNEL, kernel)
        return False

    def add(self, launch: recording.Launch, *, alternative: bool = False) -> None:
        super().add(launch, alternative=alternative)
        assert self.workload
        command.tell(command.WORKLOAD, str(self.workload.path))
        command.tell(command.LAUNCHED, launch.kernel)
        if self.stored == command.number_setting("LAUNCHES") > 0:
            command.tell(command.FULL)
            command.stop()

    def refuse(self, why: str) -> Error:
        command.tell(command.PROBLEM, why)
        return Error(why)


@functools.cache
def scratch_folder() -> str:
    return for_ever.enter_context(tempfile.TemporaryDirectory(prefix="warpspin-"))


@functools.cache
def begin_recording() -> None:
    recording.stack.insert(
        0,
        CommandRecording(
            Path(command.setting("FOLDER") or scratch_folder()),
            command.number_setting("ARCH") or DEFAULT_ARCH,
            command.number_setting("SMS") or None,
            bool(command.setting("ASSUME_UNCHANGED")),
            ordered=True,
            label=command.setting("LABEL"),
        ),
    )


def serve_torch(_torch: ModuleType) -> None:
    from .torch_cuda import pretended_cuda

    begin_recording()
    for_ever.enter_context(pretended_cuda())


def serve_triton(_triton: ModuleType) -> None:
    from .driver import recording_driver

    begin_recording()
    command.tell(command.REGISTERED)
    for_ever.enter_context(recording_driver(torch_device="cuda:0"))


def serve_cupy(_backends: ModuleType) -> None:
    """The capture library would take the device from the newest PTX that CuPy was built with."""
    if not command.number_setting("ARCH"):
        os.environ["WARPSPIN_CAPTURE_ARCH"] = str(DEFAULT_ARCH)


def serve_numba(decorators: Any) -> None:
    """Reports need source lines, and Numba's cache holds only machine code."""
    jit = decorators.jit

    @functools.wraps(jit)
    def jit_with_lines(*arguments: Any, **options: Any) -> Any:
        return jit(*arguments, **options | {"lineinfo": not options.get("debug"), "cache": False})

    decorators.jit = jit_with_lines


def tell_unlaunched() -> None:
    """The check heeds this only if the program has read results."""
    for kernel in unlaunched.named_by(vars(sys.modules["__main__"]).values()):
        command.tell(command.UNLAUNCHED, kernel)


@functools.cache
def serve_torch_and_triton() -> None:
    after_import("torch", serve_torch)
    after_import("triton", serve_triton)


def start() -> None:
    serve_torch_and_triton()
    after_import("cupy_backends", serve_cupy)
    after_import("numba.cuda.decorators", serve_numba)
    atexit.register(tell_unlaunched)
    # A cubin that CuPy cached in an ordinary run has no PTX, and nor have the reductions that it was built with.
    os.environ["CUPY_CACHE_IN_MEMORY"] = "1"
    os.environ["CUPY_ACCELERATORS"] = ""
