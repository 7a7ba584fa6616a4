"""The order of a process's work, as a workload file. docs/capture.md describes its XML."""

import inspect
import itertools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from .unlaunched import is_of_program

DEFAULT_STREAM = 0  # the others are non-blocking, as torch's are
END = b"</workload>\n"


class Bytes(NamedTuple):
    """`rows` runs of `size` bytes, `pitch` apart."""

    address: int
    size: int
    rows: int | None = None
    pitch: int | None = None


def add(parent: Element, tag: str, text: object = None, **attributes: object) -> Element:
    element = SubElement(parent, tag, {name: str(value) for name, value in attributes.items() if value is not None})
    element.text = None if text is None else str(text)
    return element


def create_numbered(folder: Path, pattern: str, contents: bytes, first: int = 1) -> Path:
    """Takes the first free number. Other processes, and the capture library, may write to the same folder."""
    for number in itertools.count(first):
        path = folder / pattern.format(number)
        try:
            with open(path, "xb") as file:
                file.write(contents)
            return path
        except FileExistsError:
            continue
    raise AssertionError


def calling_line() -> dict[str, str]:
    frame = inspect.currentframe()
    while frame and not is_of_program(frame.f_globals.get("__name__")):
        frame = frame.f_back
    return {"source": frame.f_code.co_filename, "line": str(frame.f_lineno)} if frame else {}


class Workload:
    """The file appears with the first launch, and is from then on a whole document at all times."""

    def __init__(self, folder: Path, label: str | None = None) -> None:
        self.folder = folder
        self.path: Path | None = None
        root = Element("workload", {"version": "1"} | ({"label": label} if label else {}))
        self.unwritten = [tostring(root, short_empty_elements=False).replace(END.strip(), b"\n")]
        self.items = 0
        self.last: dict[int, int] = {}  # by stream
        self.last_of_host = 0
        self.launches: set[int] = set()
        self.gaps: set[tuple[str, str]] = set()
        self.pending: dict[int, list[int]] = {}  # the items that the host has not waited for, with those they follow

    def is_done(self, item: int) -> bool:
        return item not in self.pending

    def _add_item(self, item: Element) -> None:
        self.pending[self.items] = [int(edge.attrib["item"]) for edge in item.findall("after")]
        ended = [self.items] if self.last_of_host == self.items else []
        while ended:
            ended += self.pending.pop(ended.pop(), [])
        self._write(item)

    def _write(self, element: Element) -> None:
        self.unwritten.append(b"  " + tostring(element) + b"\n")
        if not self.launches:
            return
        self.path = self.path or create_numbered(self.folder, "workload-{}.xml", END)
        with open(self.path, "r+b") as file:
            file.seek(-len(END), os.SEEK_END)
            file.write(b"".join([*self.unwritten, END]))
        self.unwritten.clear()

    def _new_item(self, tag: str, call: str, stream: int | None, *, overlaps: bool = False) -> Element:
        """With no stream it is the host's."""
        self.items += 1
        item = Element(tag, {"id": str(self.items), "on": "host", "call": call} | calling_line())
        if self.last_of_host:
            add(item, "after", item=self.last_of_host, by="host")
        if stream is None:
            self.last_of_host = self.items
            return item
        item.attrib |= {"on": "default"} if stream == DEFAULT_STREAM else {"on": "non-blocking", "stream": str(stream)}
        if stream in self.last:
            is_programmatic = overlaps and self.last[stream] in self.launches
            add(item, "after", item=self.last[stream], kind="programmatic" if is_programmatic else None)
        self.last[stream] = self.items
        return item

    def launch(self, stream: int, kernel: str, file: str, *, overlaps: bool = False, left_out: bool = False) -> None:
        item = self._new_item("launch", "triton", stream, overlaps=overlaps)
        item.attrib |= {"kernel": kernel, "file": file} | ({"left-out": "true"} if left_out else {})
        self.launches.add(self.items)
        self._add_item(item)

    def compute(self, stream: int, call: str, reads: Iterable[Bytes], writes: Iterable[Bytes]) -> None:
        """An operation of torch, which the host does in the stream's place."""
        item = self._new_item("host", call, stream)
        for tag, ranges in [("reads", reads), ("writes", writes)]:
            for each in ranges:
                add(item, tag, **each._asdict())
        self._add_item(item)

    def wait(self, stream: int | None, call: str, items: Iterable[int]) -> None:
        """Makes a stream, or else the host, wait for the items. Item 0 is none."""
        awaited = [each for each in items if each]
        if not awaited:
            return
        item = self._new_item("join", call, stream)
        for each in awaited:
            add(item, "after", item=each, by="host" if stream is None else "event")
        self._add_item(item)

    def gap(self, kind: str, text: str) -> None:
        if (kind, text) not in self.gaps:
            self.gaps.add((kind, text))
            gap = Element("gap", kind=kind)
            gap.text = text
            self._write(gap)
