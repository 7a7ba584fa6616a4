"""Launches, as the files of a capture folder. docs/launches.md describes their XML."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .errors import Error
from .parameters import Parameter, Pointer, Scalar
from .storage import Place, place_of, pointers_in

MOST_DATA_MIB = 16
TENSOR_MAP_BYTES = 128
CAPTURE_FILE = re.compile(r"launch-\d+\.xml|module-[0-9a-f]+\.ptx|data-[0-9a-f]+\.bin|program\.log")


@dataclass(frozen=True)
class Launch:
    kernel: str
    ptx: str
    grid: tuple[int, int, int]  # in CTAs
    block: int
    cluster: int
    shared: int
    cooperative: bool
    parameters: Sequence[Parameter]
    overlaps: bool = False  # a programmatic dependent launch


@dataclass(frozen=True)
class Scratch:
    """Stands for a tensor of this many unknown bytes."""

    size: int


def add(parent: Element, tag: str, text: object = None, **attributes: object) -> Element:
    element = SubElement(parent, tag, {name: str(value) for name, value in attributes.items() if value is not None})
    element.text = None if text is None else str(text)
    return element


class Recording:
    def __init__(self, folder: Path, arch: int, sms: int | None = None, assume_unchanged: bool = False) -> None:
        self.folder, self.arch, self.assume_unchanged = folder.absolute(), arch, assume_unchanged
        self.sms = sms if sms is not None else 148 if arch >= 100 else 132 if arch == 90 else 108
        self.files: dict[str, bytes] = {}
        self.launches: list[bytes] = []
        # By a storage's key: the last kernel that would have had the chance to write it.
        self.reached: dict[int, tuple[str, Place]] = {}
        self._earlier_capture()

    def _earlier_capture(self) -> list[Path]:
        if self.folder.exists() and not self.folder.is_dir():
            raise Error(f"{self.folder} is not a folder")
        files = sorted(self.folder.glob("*"))
        for file in files:
            if not CAPTURE_FILE.fullmatch(file.name):
                raise Error(f"{self.folder} holds {file.name}, which is no part of a capture; choose a new folder")
        return files

    def store(self, pattern: str, contents: bytes) -> str:
        name = pattern.format(hashlib.sha256(contents).hexdigest()[:16])
        self.files[name] = contents
        return name

    def add(self, launch: Launch, *, alternative: bool = False) -> None:
        """An alternative, such as a configuration that the autotuner tries, has no effect on later launches."""
        document = Document(self, launch)
        text = document.text()
        if text not in self.launches:
            self.launches.append(text)
        if not alternative:
            self.reached |= {key: (launch.kernel, buffer.place) for key, buffer in document.buffers.items()}

    def save(self) -> None:
        if not self.launches:
            raise Error(
                "no Triton kernel was launched: its grid is empty, or TRITON_INTERPRET is set, or none was called"
            )
        files = self.files | {f"launch-{number}.xml": text for number, text in enumerate(self.launches, 1)}
        earlier = self._earlier_capture()
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, contents in files.items():
            (self.folder / name).write_bytes(contents)
        for file in earlier:
            if file.name not in files:
                file.unlink()


@dataclass
class Buffer:
    element: Element
    place: Place
    described: bool = False


class Document:
    """The XML of one launch."""

    def __init__(self, recording: Recording, launch: Launch) -> None:
        self.recording = recording
        self.buffers: dict[int, Buffer] = {}
        self.recorded: list[str] = []
        self.root = root = Element("launch", version="1")
        add(root, "kernel", ptx=recording.store("module-{}.ptx", launch.ptx.encode()), name=launch.kernel)
        add(root, "device", arch=f"sm_{recording.arch}", sms=recording.sms)
        shape = add(root, "shape", grid=",".join(map(str, launch.grid)), block=launch.block, shared=launch.shared)
        shape.attrib |= {"cluster": str(launch.cluster), "cooperative": str(launch.cooperative).lower()}
        if launch.overlaps:
            note = "This launch may overlap another (programmatic dependent launch); "
            add(root, "note", note + "order between launches is outside the verdict.")
        for index, parameter in enumerate(launch.parameters):
            self._add_argument(index, parameter)
        if self.recorded:
            add(root, "note", f"Holds for the integers that {', '.join(self.recorded)} had at the call.")
            if recording.reached:
                add(root, "note", "They may come from results of earlier kernels, which did not run.")

    def text(self) -> bytes:
        indent(self.root)
        return tostring(self.root, encoding="unicode").encode() + b"\n"

    def _add_argument(self, index: int, parameter: Parameter) -> None:
        if isinstance(parameter, Scalar):
            add(add(self.root, "argument", index=index, size=parameter.size), f"u{8 * parameter.size}", parameter.bits)
        elif isinstance(parameter, Pointer):
            add(add(self.root, "argument", index=index, size=8), "pointer", **self._address(parameter))
        else:
            argument = add(self.root, "argument", index=index, size=TENSOR_MAP_BYTES)
            add(argument, "tensor-map", **self._address(parameter.base), **parameter.attributes)

    def _address(self, pointer: Pointer) -> dict[str, Any]:
        tensor = pointer.tensor
        place = Place(id(tensor), size=tensor.size, storage=tensor) if isinstance(tensor, Scratch) else place_of(tensor)
        if place.key not in self.buffers:
            self.buffers[place.key] = Buffer(add(self.root, "buffer", name=pointer.name, size=place.size), place)
        buffer = self.buffers[place.key]
        if place.integer_bytes and not buffer.described:
            buffer.described = True
            self._add_contents(buffer.element, place, type(tensor))
        return {"buffer": buffer.element.get("name"), "offset": place.offset}

    def _add_contents(self, buffer: Element, place: Place, tensor_type: type) -> None:
        name = buffer.attrib["name"]
        if (place.size or 0) > MOST_DATA_MIB << 20:
            add(self.root, "note", f"The integers of {name} count as unknown: they are over {MOST_DATA_MIB} MiB.")
            return
        contents = place.contents()
        known = self._is_unchanged(name, place)
        if known:
            self.recorded.append(name)
            add(buffer, "file", path=self.recording.store("data-{}.bin", contents), size=len(contents))
        # The tensors of a table of pointers are within the kernel's reach even if the table counts as unknown.
        pointers = pointers_in(contents, tensor_type) if place.integer_bytes == 8 else {}
        for at, (tensor, offset) in pointers.items():
            address = self._address(Pointer(f"{name}.at{at}", tensor)) | {"offset": offset}
            if known:
                add(buffer, "pointer", at=at, **address)

    def _is_unchanged(self, name: str, place: Place) -> bool:
        if place.key not in self.recording.reached:
            return True
        kernel, _ = self.recording.reached[place.key]
        if self.recording.assume_unchanged:
            note = f"Assumes that {name} is unchanged by the earlier kernel {kernel}, which could reach it."
        else:
            note = f"{name} counts as unknown because the earlier kernel {kernel} could reach it; "
            note += "assume_unchanged=True keeps it."
        add(self.root, "note", note)
        return self.recording.assume_unchanged
