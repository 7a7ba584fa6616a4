"""Checks Triton kernels with warpspin, with no GPU.

    warpspin.assert_verified(lambda: kernel[grid](x, y, n), arch=90)

Kernels are compiled and recorded, and never run. docs/python.md is the manual.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import recording
from .checker import Result, check_folder
from .errors import Error
from .folder import replacing_capture

__all__ = ["Error", "Result", "assert_verified", "capture", "check", "check_folder"]


def pretend_cuda(stack: contextlib.ExitStack) -> bool:
    """False if there is no torch, or it has a real GPU."""
    if "torch" not in sys.modules:
        return False
    from .torch_cuda import is_pretended, pretended_cuda

    if not sys.modules["torch"].cuda.is_available():
        stack.enter_context(pretended_cuda())
    return is_pretended()


@contextlib.contextmanager
def capture(
    folder: str | os.PathLike[str], *, arch: int = 90, sms: int | None = None, assume_unchanged: bool = False
) -> Iterator[None]:
    """Records the block's Triton launches in a folder for `warpspin check`, also if the block then fails."""
    # Importing Triton takes seconds, and the rest of the module works without it.
    from .driver import recording_driver

    with contextlib.ExitStack() as stack:
        staging = stack.enter_context(replacing_capture(Path(folder).absolute()))
        ordered = pretend_cuda(stack)
        recording.stack.append(recording.Recording(staging, arch, sms, assume_unchanged, ordered=ordered))
        stack.callback(recording.stack.pop)
        stack.enter_context(recording_driver(torch_device="cpu"))
        try:
            yield
        except Exception as error:
            recording.current().note_failure(error)
            raise


def check(
    launch: Callable[[], object], *flags: str, arch: int = 90, sms: int | None = None, assume_unchanged: bool = False
) -> Result:
    """Checks every launch that `launch()` makes. The flags are those of `warpspin check`."""
    with tempfile.TemporaryDirectory(prefix="warpspin-") as folder:
        try:
            with capture(folder, arch=arch, sms=sms, assume_unchanged=assume_unchanged):
                launch()
        except AssertionError:
            # No kernel ran, so a comparison of results must fail. The report tells of it.
            if not any('"results-read"' in path.read_text() for path in Path(folder).glob("workload-*.xml")):
                raise
        return check_folder(folder, *flags)


def assert_verified(
    launch: Callable[[], object], *flags: str, arch: int = 90, sms: int | None = None, assume_unchanged: bool = False
) -> None:
    """Fails with the report if `check` finds a violation or is inconclusive."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    result = check(launch, *flags, arch=arch, sms=sms, assume_unchanged=assume_unchanged)
    if not result.passed:
        raise AssertionError(f"warpspin: {result.verdict}\n{result.report}")
