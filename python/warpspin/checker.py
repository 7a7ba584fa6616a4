"""Runs `warpspin check`."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .errors import Error

VERDICTS = {0: "passed", 1: "violation", 3: "inconclusive"}


@dataclass(frozen=True)
class Result:
    verdict: str  # "passed" (verified, or accepted by a baseline), "violation" or "inconclusive"
    report: str  # text, unless the flags choose another format

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    def __bool__(self) -> bool:
        """Otherwise `assert warpspin.check(...)` could never fail."""
        return self.passed


def find_program() -> str:
    """Installed, this file is in PREFIX/share/warpspin/python/warpspin."""
    installed_beside = Path(__file__).resolve().parent / "../../../../bin/warpspin"
    program = os.environ.get("WARPSPIN") or shutil.which(installed_beside) or shutil.which("warpspin")
    if not program:
        raise Error("the program warpspin is not on PATH; install it, or put its path in WARPSPIN")
    return program


def check_folder(folder: str | os.PathLike[str], *flags: str) -> Result:
    """Checks a folder that `capture` wrote. Raises Error if warpspin refuses the folder or the flags."""
    command = [find_program(), "check", os.path.abspath(folder), *flags]
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode not in VERDICTS:
        raise Error(done.stderr.strip() or f"{command[0]} ended with status {done.returncode}")
    return Result(VERDICTS[done.returncode], done.stdout)
