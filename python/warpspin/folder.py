"""Replaces the contents of a capture folder."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .errors import Error

CAPTURE_FILE = re.compile(
    r"(launch|other|workload)-\d+\.xml|module-[0-9a-f]+\.ptx|data-[0-9a-f]+\.bin|program\.log",
)


def earlier_capture(folder: Path) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise Error(f"{folder} is not a folder")
    files = sorted(folder.glob("*"))
    for file in files:
        if not CAPTURE_FILE.fullmatch(file.name):
            raise Error(f"{folder} holds {file.name}, which is no part of a capture; choose a new folder")
    return files


@contextlib.contextmanager
def replacing_capture(folder: Path) -> Iterator[Path]:
    """Gives a folder to write to. If that gets a launch, its files replace the earlier ones however the block ends."""
    earlier_capture(folder)
    with tempfile.TemporaryDirectory(prefix="warpspin-") as name:
        staging = Path(name)
        try:
            yield staging
        finally:
            has_launch = any(staging.glob("launch-*.xml"))
            if has_launch:
                for file in earlier_capture(folder):
                    file.unlink()
                folder.mkdir(parents=True, exist_ok=True)
                for file in staging.iterdir():
                    shutil.move(file, folder)
    if not has_launch:
        raise Error("no Triton kernel was launched: its grid is empty, or TRITON_INTERPRET is set, or none was called")
