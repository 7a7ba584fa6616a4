"""Checks Triton kernels with warpspin, with no GPU.

    warpspin.assert_verified(lambda: kernel[grid](x, y, n), arch=90)

Kernels are compiled and recorded, and never run. docs/triton.md is the manual.
"""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .checker import Result, check_folder
from .errors import Error
from .recording import Recording

__all__ = ["Error", "Result", "assert_verified", "capture", "check", "check_folder"]


@contextlib.contextmanager
def capture(
    folder: str | os.PathLike[str], *, arch: int = 90, sms: int | None = None, assume_unchanged: bool = False
) -> Iterator[None]:
    """Records the block's Triton launches in a folder for `warpspin check`."""
    # Importing Triton takes seconds, and the rest of the module works without it.
    from .driver import recording_driver

    recording = Recording(Path(folder), arch, sms, assume_unchanged)
    with recording_driver(recording):
        yield
    recording.save()


def check(
    launch: Callable[[], object], *flags: str, arch: int = 90, sms: int | None = None, assume_unchanged: bool = False
) -> Result:
    """Checks every launch that `launch()` makes. The flags are those of `warpspin check`."""
    with tempfile.TemporaryDirectory(prefix="warpspin-") as folder:
        with capture(folder, arch=arch, sms=sms, assume_unchanged=assume_unchanged):
            launch()
        return check_folder(folder, *flags)


def assert_verified(
    launch: Callable[[], object], *flags: str, arch: int = 90, sms: int | None = None, assume_unchanged: bool = False
) -> None:
    """Fails with the report if `check` finds a violation or is inconclusive."""
    __tracebackhide__ = True  # pytest then shows the caller's line
    result = check(launch, *flags, arch=arch, sms=sms, assume_unchanged=assume_unchanged)
    if not result.passed:
        raise AssertionError(f"warpspin: {result.verdict}\n{result.report}")
