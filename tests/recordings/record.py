"""Records what an sm_90 GPU does, for tests/recorded_*_test.c. Needs CuPy and cuda-bindings.

Usage: record.py integers|boxes|columns|matrices|sparse|sizes FOLDER

Writes FOLDER/NAME.txt, which holds digests, and FOLDER/NAME.npz, which holds the values behind each line.
"""

import ctypes
import hashlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cupy
import numpy as np
from cuda.bindings import driver
from forms import all_forms

from kernels import PROBED_BYTES, TILE_BYTES, box_kernel, matrix_kernel, sizes_kernel

Rows = Iterator[tuple[list[object], np.ndarray]]
SPAN = 65536
UNTOUCHED = 1
TYPES = {"u8": (0, 1), "u16": (1, 2), "u32": (2, 4), "u64": (4, 8)}
SWIZZLES = {"none": 0, "32B": 1, "64B": 2, "128B": 3}
DESCRIPTOR_SWIZZLES = {"none": 0, "128B": 1, "64B": 2, "32B": 3}


def launch(ptx: str, name: str, grid: int, block: int, *arguments: object, shared: int = 0) -> None:
    module = cupy.cuda.function.Module()
    module.load(ptx.encode() + b"\0")
    module.get_function(name)((grid,), (block,), arguments, shared_mem=shared)
    cupy.cuda.runtime.deviceSynchronize()


def digest(values: np.ndarray) -> str:
    return hashlib.sha256(values.tobytes()).hexdigest()[:12]


def byte_set(offsets: np.ndarray) -> np.ndarray:
    members = np.zeros(SPAN, np.uint8)
    members[offsets] = 1
    return members


def footprint(members: np.ndarray) -> str:
    return f"{members.sum()}:{digest(members)}"


def integers() -> Rows:
    template = Path(__file__).with_name("integers.ptx").read_text()
    template = template.replace("// RESULT", "mad.lo.u64 %t64, %thread, 8, %results; st.global.u64 [%t64], %d64;")
    for form in all_forms():
        results = cupy.zeros(1024, np.uint64)
        launch(template.replace("// UNDER TEST", form), "integers", 1, 1024, results)
        yield [form, digest(results.get())], results.get()


@dataclass
class Box:
    element: str
    swizzle: str
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    box: tuple[int, ...]
    steps: tuple[int, ...]
    corner: tuple[int, ...]
    start: int = 0
    offsets: tuple[int, ...] = ()

    def attributes(self) -> str:
        lists = {"sizes": self.sizes, "strides": self.strides, "box": self.box, "element-strides": self.steps}
        text = " ".join(f'{name}="{",".join(map(str, values))}"' for name, values in lists.items() if values)
        return f'type="{self.element}" swizzle="{self.swizzle}" {text}'

    def encode(self, tensor: cupy.ndarray) -> cupy.ndarray:
        status, encoded = driver.cuTensorMapEncodeTiled(
            driver.CUtensorMapDataType(TYPES[self.element][0]),
            len(self.sizes),
            tensor.data.ptr,
            [driver.cuuint64_t(size) for size in self.sizes],
            [driver.cuuint64_t(stride) for stride in self.strides or (16,)],
            [driver.cuuint32_t(side) for side in self.box],
            [driver.cuuint32_t(step) for step in self.steps],
            driver.CUtensorMapInterleave(0),
            driver.CUtensorMapSwizzle(SWIZZLES[self.swizzle]),
            driver.CUtensorMapL2promotion(0),
            driver.CUtensorMapFloatOOBfill(0),
        )
        if status != driver.CUresult.CUDA_SUCCESS:
            raise ValueError(f"{self}: {status}")
        return cupy.asarray(np.frombuffer(ctypes.string_at(encoded.getPtr(), 128), np.uint8))


@dataclass
class Column(Box):
    """An im2col copy. Its box is the channels and the pixels."""

    lower: tuple[int, ...] = ()
    upper: tuple[int, ...] = ()

    def attributes(self) -> str:
        lists = {"sizes": self.sizes, "strides": self.strides, "element-strides": self.steps}
        lists |= {
            "channels": self.box[:1],
            "pixels": self.box[1:],
            "lower-corner": self.lower,
            "upper-corner": self.upper,
        }
        text = " ".join(f'{name}="{",".join(map(str, values))}"' for name, values in lists.items())
        return f'type="{self.element}" swizzle="{self.swizzle}" im2col="true" {text}'

    def encode(self, tensor: cupy.ndarray) -> cupy.ndarray:
        status, encoded = driver.cuTensorMapEncodeIm2col(
            driver.CUtensorMapDataType(TYPES[self.element][0]),
            len(self.sizes),
            tensor.data.ptr,
            [driver.cuuint64_t(size) for size in self.sizes],
            [driver.cuuint64_t(stride) for stride in self.strides],
            list(self.lower),
            list(self.upper),
            *self.box,
            [driver.cuuint32_t(step) for step in self.steps],
            driver.CUtensorMapInterleave(0),
            driver.CUtensorMapSwizzle(SWIZZLES[self.swizzle]),
            driver.CUtensorMapL2promotion(0),
            driver.CUtensorMapFloatOOBfill(0),
        )
        if status != driver.CUresult.CUDA_SUCCESS:
            raise ValueError(f"{self}: {status}")
        return cupy.asarray(np.frombuffer(ctypes.string_at(encoded.getPtr(), 128), np.uint8))


def all_columns() -> Iterator[Column]:
    image = (40, 7, 5, 4), (128, 1024, 8192)
    # Corners, a first pixel between them, and the offsets of a filter's tap.
    filters = (
        ((0, 0), (0, 0), (0, 0, 0), (0, 0)),
        ((0, 0), (0, 0), (5, 3, 3), (0, 0)),
        ((1, 0), (-2, -1), (2, 1, 1), (1, 1)),
        ((-1, -1), (-1, -1), (-1, -1, 0), (0, 0)),
        ((-1, -1), (-1, -1), (3, 2, 1), (2, 1)),
        ((-2, -1), (1, 2), (6, 5, 2), (1, 0)),
    )
    for (lower, upper, pixel, offsets), steps in product(
        filters, ((1, 1, 1, 1), (1, 2, 1, 1), (1, 3, 2, 1), (1, 1, 1, 2))
    ):
        for channel, pixels in ((8, 13), (32, 64)):
            yield Column("u16", "none", *image, (16, pixels), steps, (channel, *pixel), 0, offsets, lower, upper)
    for swizzle, channels in (("32B", 16), ("64B", 16), ("64B", 32), ("128B", 16), ("128B", 64)):
        yield Column("u16", swizzle, *image, (channels, 21), (1,) * 4, (0, 2, 1, 0), 128, (1, 1), (0, 0), (-1, -1))
    for lower, upper in ((0, 0), (-3, 2)):
        yield Column("u32", "none", (11, 20, 6), (64, 2048), (8, 50), (1, 2, 1), (8, 4, 1), 0, (2,), (lower,), (upper,))
        volume = (16, 3, 4, 3, 3), (32, 128, 1024, 4096)
        corners = (0, lower, 0), (upper, 0, -1)
        yield Column("u8", "none", *volume, (16, 40), (1, 1, 2, 1, 1), (0, 1, 1, 1, 0), 0, (1, 0, 1), *corners)
    yield Column("u16", "none", *image, (16, 5), (2, 1, 1, 1), (8, 0, 0, 0), 0, (0, 0), (0, 0), (0, 0))


def all_boxes() -> Iterator[Box]:
    for swizzle in SWIZZLES:
        widest = 256 if swizzle == "none" else int(swizzle[:-1])
        for row in (row for row in (16, 32, 48, 64, 128, 256) if row <= widest):
            for rows, start in ((1, 0), (3, 0), (3, 384), (16, 0), (13, 128)):
                yield Box("u16", swizzle, (200, 40), (512,), (row // 2, rows), (1, 1), (8, 2), start)
        for element, (_, size) in TYPES.items():
            side = 32 // size
            yield Box(element, swizzle, (100,), (), (side,), (1,), (side,))
            # The tensor's rows end within 16 bytes.
            yield Box(element, swizzle, (side + 3, 9), (512,), (side, 4), (1, 1), (side, 7))
        for step, corner in product((1, 2, 3, 8), ((0, 1), (192, 35), (-8, -4), (208, 0))):
            yield Box("u16", swizzle, (200, 40), (512,), (16, 10), (1, step), corner)
        yield Box("u32", swizzle, (20, 6, 5), (96, 1024), (4, 3, 4), (1, 2, 3), (4, 1, 1))
        yield Box("u8", swizzle, (64, 3, 3, 3), (64, 256, 1024), (32, 2, 2, 3), (1, 1, 1, 2), (16, 2, 0, 0))
        yield Box("u64", swizzle, (6, 3, 3, 3, 3), (64, 256, 1024, 4096), (2,) * 5, (1,) * 5, (2, 0, 2, 1, 2))
    for swizzle, step in product(SWIZZLES, (2, 3)):
        yield Box("u16", swizzle, (200, 40), (512,), (16, 4), (step, 1), (8, 2))


def copy_box(box: Box, stores: bool) -> tuple[np.ndarray, np.ndarray, bool]:
    """The bytes written, the bytes that they came from, and whether a load signalled as many as it wrote.

    In each pass a source byte holds seven bits of its own offset. The first only counts the bytes.
    """
    count = 0
    passes = []
    for shift in (0, 0, 7, 14):
        labels = (np.arange(SPAN) >> shift & 127 | 128).astype(np.uint8)
        blank = np.full(SPAN, UNTOUCHED, np.uint8)
        tensor, image = (cupy.asarray(side) for side in ((blank, labels) if stores else (labels, blank)))
        corner = cupy.asarray(box.corner, np.int32)
        arguments = box.encode(tensor), image, corner, np.uint32(box.start), np.uint32(count)
        launch(box_kernel(len(box.sizes), stores, box.offsets), "probe", 1, 1, *arguments)
        passes.append((tensor.get() if stores else image.get()[:TILE_BYTES]).astype(np.int64))
        written = np.flatnonzero(passes[-1] != UNTOUCHED)
        count = len(written)
    origins = passes[1] & 127 | (passes[2] & 127) << 7 | (passes[3] & 127) << 14
    completed = stores or image.get()[TILE_BYTES] == 1
    return byte_set(written), byte_set(origins[passes[1] >= 128]), completed


def can_store(box: Box) -> bool:
    """A store must not start at a negative coordinate, nor have corners outside the tensor."""
    is_inside = not isinstance(box, Column) or (min(box.lower) >= 0 and max(box.upper) <= 0)
    return min(box.corner) >= 0 and is_inside


def copies(all_copies: Iterator[Box]) -> Rows:
    for box in all_copies:
        filled, loaded, completed = copy_box(box, stores=False)
        place = " + ".join(",".join(map(str, part)) for part in (box.corner, box.offsets) if part)
        fields = [box.attributes(), place, box.start, filled.sum() if completed else "?"]
        fields += [footprint(filled), footprint(loaded)]
        sets = [filled, loaded]
        if can_store(box):
            stored, drained, _ = copy_box(box, stores=True)
            fields += [footprint(stored), footprint(drained | filled)]
            sets += [stored, drained]
        yield fields, np.array(sets)


def dense_variants() -> list[tuple[str, int, str]]:
    half, quarter = "k16.f32.f16.f16", "k32.f32.e4m3.e4m3"
    variants = [(half, 8, f"%probed, %ones, 1, 1, 1, {major}, 0") for major in (0, 1)]
    variants += [(half, n, f"%ones, %probed, 1, 1, 1, 0, {major}") for major in (0, 1) for n in (8, 24, 72, 256)]
    variants += [("k16.f32.bf16.bf16", 40, f"{{%a, %a, %a, %a}}, %probed, 1, 1, 1, {major}") for major in (0, 1)]
    variants += [("k8.f32.tf32.tf32", 8, "%probed, %ones, 1, 1, 1"), (quarter, 16, "%ones, %probed, 1, 1, 1")]
    variants += [("k32.s32.s8.s8", 32, "%ones, %probed, 1"), ("k256.s32.b1.b1.and.popc", 8, "%probed, %ones, 1")]
    return variants


def sparse_variants() -> list[tuple[str, int, str]]:
    half = "k32.f32.f16.f16"
    variants = [(half, 8, f"%probed, %ones, %meta, 0, 1, 1, 1, {major}, 0") for major in (0, 1)]
    variants += [(half, n, f"%ones, %probed, %meta, 0, 1, 1, 1, 0, {major}") for major in (0, 1) for n in (8, 72)]
    variants += [
        ("k32.f32.bf16.bf16", 40, f"{{%a, %a, %a, %a}}, %probed, %meta, 1, 1, 1, 1, {major}") for major in (0, 1)
    ]
    variants += [("k16.f32.tf32.tf32", 16, "%ones, %probed, %meta, 0, 1, 1, 1")]
    variants += [("k64.f32.e4m3.e4m3", 16, "%ones, %probed, %meta, 0, 1, 1, 1")]
    variants += [("k64.s32.s8.s8", 8, "%probed, %ones, %meta, 0, 1")]
    return variants


def all_matrices(name: str, variants: list[tuple[str, int, str]]) -> Iterator[tuple[str, int, str, int]]:
    # Start, leading offset and stride offset, in bytes.
    layouts = ((0, 2048, 1024), (32, 1024, 3072), (384, 256, 512), (112, 144, 272))
    for (types, columns, operands), swizzle, (start, leading, stride) in product(
        variants, DESCRIPTOR_SWIZZLES.values(), layouts
    ):
        if columns < 256 or stride <= 512:
            descriptor = start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | swizzle << 62
            yield f"{name}.sync.aligned.m64n{columns}{types}", columns, operands, descriptor


def matrices(name: str, variants: list[tuple[str, int, str]]) -> Rows:
    for opcode, columns, operands, descriptor in all_matrices(name, variants):
        seen = cupy.zeros(SPAN, np.uint8)
        launch(matrix_kernel(opcode, columns, operands), "probe", PROBED_BYTES // 4, 128, np.uint64(descriptor), seen)
        yield [opcode, columns, operands, f"0x{descriptor:016x}", footprint(seen.get())], seen.get()


def sizes() -> Rows:
    for static, dynamic in product((0, 4, 100, 128, 1000), (0, 1, 20, 28, 128, 5000)):
        results = cupy.zeros(2, np.uint32)
        launch(sizes_kernel(static), "probe", 1, 1, results, np.uint32(0), shared=dynamic)
        yield [static, dynamic, *results.get()], results.get()


def main() -> None:
    name, folder = sys.argv[1:]
    rows = {
        "integers": integers(),
        "boxes": copies(all_boxes()),
        "columns": copies(all_columns()),
        "matrices": matrices("wgmma.mma_async", dense_variants()),
        "sparse": matrices("wgmma.mma_async.sp", sparse_variants()),
        "sizes": sizes(),
    }[name]
    device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    values = []
    with Path(folder, f"{name}.txt").open("w") as text:
        print(f"# version 1; record.py {name}; {device}; CUDA driver {cupy.cuda.runtime.driverGetVersion()}", file=text)
        try:
            for fields, raw in rows:
                print(*fields, sep="\t", file=text)
                values.append(raw)
        finally:
            np.savez_compressed(Path(folder, f"{name}.npz"), *values)


if __name__ == "__main__":
    main()
