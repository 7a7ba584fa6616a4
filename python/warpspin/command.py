"""The `warpspin` command that this process runs under. capture/protocol.h describes how the two talk."""

import os
import sys
from typing import NoReturn

REGISTERED, OTHER_KERNEL, PROBLEM, FULL, WORKLOAD, UNLAUNCHED, LAUNCHED = "RKPFWUL"

told: set[str] = set()


def setting(name: str) -> str | None:
    return os.environ.get(f"WARPSPIN_CAPTURE_{name}")


def number_setting(name: str) -> int:
    return int(setting(name) or 0)


def tell(kind: str, text: str = "") -> None:
    """Tells each distinct event once, if there is a command to tell."""
    line = kind + text.replace("\n", " ") + "\n"
    path = setting("EVENTS")
    if path and line not in told:
        told.add(line)
        with open(path, "a", encoding="utf-8") as events:
            events.write(line)


def stop() -> NoReturn:
    """Ends the program, whose remaining work would be of no use."""
    sys.stdout.flush()
    os._exit(0)
