"""Launches, as the files of a capture folder. docs/launches.md describes their XML."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from . import unlaunched
from .errors import Error
from .memory import Block, Memory
from .parameters import Parameter, Pointer, Scalar
from .storage import Place, place_of, pointers_in
from .workload import DEFAULT_STREAM, Workload, add, create_numbered

DEFAULT_ARCH = 90
MOST_DATA_MIB = 16
TENSOR_MAP_BYTES = 128
# Where a device differs from sm_90.
CTA_SHARED_KIB = {70: 96, 72: 96, 75: 64, 80: 163, 86: 99, 87: 163, 88: 99, 89: 99, 120: 99, 121: 99}
SM_THREADS = {75: 1024, 86: 1536, 87: 1536, 88: 1536, 89: 1536, 110: 1536, 120: 1536, 121: 1536}


def default_sms(arch: int) -> int:
    if arch >= 100:
        return 148
    return 132 if arch == 90 else 108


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
    stream: int = DEFAULT_STREAM
    registers: int | None = None  # of a thread


@dataclass(frozen=True)
class Scratch:
    """Stands for a tensor of this many unknown bytes."""

    size: int


class Recording:
    """Writes each launch as it is made, since the program may end at any time."""

    def __init__(
        self,
        folder: Path,
        arch: int,
        sms: int | None = None,
        assume_unchanged: bool = False,
        *,
        ordered: bool = False,
        label: str | None = None,
    ) -> None:
        """Order can be recorded only where we see torch's streams and operations."""
        self.folder, self.arch, self.assume_unchanged, self.label = folder, arch, assume_unchanged, label
        self.sms = default_sms(arch) if sms is None else sms
        self.cta_shared = CTA_SHARED_KIB.get(arch, 227) << 10
        self.sm_threads = SM_THREADS.get(arch, 2048)
        self.workload = Workload(folder, label) if ordered else None
        self.memory = Memory()
        self.files: dict[bytes, str] = {}  # of the launches, by their text
        self.stored = 0  # of those, the chosen ones
        self.launched: set[str] = set()
        self.results_read = False

    def is_chosen(self, kernel: str) -> bool:
        return True

    def refuse(self, why: str) -> Error:
        return Error(why)

    def store(self, pattern: str, contents: bytes) -> str:
        path = self.folder / pattern.format(hashlib.sha256(contents).hexdigest()[:16])
        if not path.exists():
            path.write_bytes(contents)
        return path.name

    def add(self, launch: Launch, *, alternative: bool = False) -> None:
        """An alternative, such as a configuration that the autotuner tries, leaves known integers known."""
        document = Document(self, launch)
        text = document.text()
        chosen = self.is_chosen(launch.kernel)
        if text not in self.files:
            pattern, first = ("launch-{}.xml", self.stored + 1) if chosen else ("other-{}.xml", 1)
            self.files[text] = create_numbered(self.folder, pattern, text, first).name
            self.stored += chosen
        self.launched.add(launch.kernel)
        if self.workload:
            # In the stream it would come between the chosen configuration and the launch that this one overlaps.
            workload = Workload(self.folder, self.label) if alternative and launch.overlaps else self.workload
            workload.launch(
                launch.stream, launch.kernel, self.files[text], overlaps=launch.overlaps, left_out=not chosen
            )
        if not alternative:
            for buffer in document.buffers.values():
                buffer.block.writer = launch.kernel

    def note_results_read(self, call: str) -> None:
        if self.workload and not self.results_read:
            self.workload.gap("results-read", call)
        self.results_read = True

    def note_failure(self, error: BaseException) -> None:
        if not self.workload:
            return
        self.workload.gap("failed", f"raised {type(error).__name__}")
        for kernel in unlaunched.named_in(error.__traceback__):
            if kernel not in self.launched:
                self.workload.gap("unlaunched", kernel)


# `warpspin.capture` may be used in a script that runs under `warpspin capture`. The innermost counts.
stack: list[Recording] = []


def current() -> Recording:
    return stack[-1]


@dataclass
class Buffer:
    element: Element
    place: Place
    block: Block
    described: bool = False


class Document:
    """The XML of one launch."""

    def __init__(self, recording: Recording, launch: Launch) -> None:
        self.recording, self.stream = recording, launch.stream
        self.buffers: dict[int, Buffer] = {}
        self.recorded: list[str] = []
        self.root = root = Element("launch", version="1")
        if recording.label:
            root.set("label", recording.label)
        add(root, "kernel", ptx=recording.store("module-{}.ptx", launch.ptx.encode()), name=launch.kernel)
        add(root, "device", arch=f"sm_{recording.arch}", sms=recording.sms)
        shape = add(root, "shape", grid=",".join(map(str, launch.grid)), block=launch.block, shared=launch.shared)
        shape.attrib |= {"cluster": str(launch.cluster), "cooperative": str(launch.cooperative).lower()}
        if launch.registers:
            shape.set("registers", str(launch.registers))
        if launch.overlaps and not recording.workload:
            note = "This launch may overlap another (programmatic dependent launch); "
            add(root, "note", note + "order between launches is outside the verdict.")
        for index, parameter in enumerate(launch.parameters):
            self._add_argument(index, parameter)
        if self.recorded:
            add(root, "note", f"Holds for the integers that {', '.join(self.recorded)} had at the call.")
            if recording.results_read if recording.workload else recording.launched:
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
            block = self.recording.memory.block_of(place, self.stream)
            address = hex(block.address) if self.recording.workload else None
            element = add(self.root, "buffer", name=pointer.name, size=place.size, address=address)
            self.buffers[place.key] = Buffer(element, place, block)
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
        kernel = self.buffers[place.key].block.writer
        if not kernel:
            return True
        if self.recording.assume_unchanged:
            note = f"Assumes that {name} is unchanged by the earlier kernel {kernel}, which could reach it."
        else:
            note = f"{name} counts as unknown because the earlier kernel {kernel} could reach it; "
            note += "assume_unchanged=True, or --assume-unchanged, keeps it."
        add(self.root, "note", note)
        return self.recording.assume_unchanged
