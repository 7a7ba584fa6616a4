"""Gives storages their addresses on the pretended device."""

import itertools
import math
import weakref
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from .storage import Place
from .workload import Bytes

FIRST_ADDRESS = 1 << 46  # above the capture library's first allocations
# Blocks lie this far apart, so that an access out of bounds is not taken for one of the next block.
GAP = 1 << 28
UNBOUNDED_SIZE = 1 << 38
MOST_RANGES = 4096


@dataclass
class Block:
    address: int
    size: int | None
    stream: int | None  # the one whose next tensor of this size may take the address, once it is free
    writer: str | None = None  # the last kernel that would have had the chance to write it
    holders: set[int] = field(default_factory=set)  # the storages that it belongs to


class Memory:
    """Like torch's allocator, it hands a freed block out again on the same stream, so launches in a loop repeat."""

    def __init__(self) -> None:
        self.blocks: dict[int, Block] = {}  # by a storage's key
        self.free: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
        self.end = FIRST_ADDRESS

    def block_of(self, place: Place, stream: int) -> Block:
        block = self.blocks.get(place.key)
        if not block or block.size != place.size:
            block = self.blocks[place.key] = Block(self._allocate(place.size, stream), place.size, stream)
        if id(place.storage) not in block.holders:
            block.holders.add(id(place.storage))
            weakref.finalize(place.storage, self._release, place.key, block, id(place.storage))
        return block

    def _allocate(self, size: int | None, stream: int) -> int:
        if self.free[size, stream]:
            return self.free[size, stream].pop()
        address = self.end
        self.end += (UNBOUNDED_SIZE if size is None else size) // GAP * GAP + 2 * GAP
        return address

    def _release(self, key: int, block: Block, holder: int) -> None:
        block.holders.remove(holder)
        if not block.holders and self.blocks.get(key) is block:
            del self.blocks[key]
            self.free[block.size, block.stream].append(block.address)


def bytes_of(tensor: Any, address: int) -> list[Bytes]:
    """The elements of a tensor that starts at the address. If they lie in too many pieces, all that they span."""
    element = tensor.element_size()
    axes = [(stride * element, count) for stride, count in zip(tensor.stride(), tensor.shape, strict=True)]
    axes = sorted((pitch, count) for pitch, count in axes if pitch and count > 1)
    size = element
    while axes and axes[0][0] <= size:
        pitch, count = axes.pop(0)
        size += pitch * (count - 1)
    if not axes or math.prod(count for _, count in axes[1:]) > MOST_RANGES:
        return [Bytes(address, size + sum(pitch * (count - 1) for pitch, count in axes))]
    (pitch, rows), *outer = axes
    starts = itertools.product(*(range(0, step * count, step) for step, count in outer))
    return [Bytes(address + sum(start), size, rows, pitch) for start in starts]
