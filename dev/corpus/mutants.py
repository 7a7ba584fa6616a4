"""Deleting a needed wait from PTX. Line numbers stay as they were."""

import re
from dataclasses import dataclass

# A try_wait that its own loop repeats; one that is not repeated is only a probe.
MBARRIER_WAIT = r"mbarrier\.try_wait\S*\s+(?P<done>\w+),[^;\n]*;(?=\s*@!?(?P=done)\s+bra)"


@dataclass(frozen=True)
class Mutation:
    """Deletes the last `wait` above the first `guarded` instruction or, without that, every copy of the wait."""

    wait: str
    guarded: str | None = None

    def apply(self, ptx: str) -> str:
        end = len(ptx)
        if self.guarded:
            guarded = re.search(self.guarded, ptx)
            if not guarded:
                raise LookupError(f"the PTX has no {self.guarded}")
            end = guarded.start()
        waits = list(re.finditer(self.wait, ptx[:end]))
        if not waits:
            raise LookupError(f"the PTX has no {self.wait} to delete")
        for wait in reversed(waits[-1:] if self.guarded else waits):
            done = wait.groupdict().get("done")
            passes = f"setp.eq.u32 {done}, 0, 0; " if done else ""
            ptx = f"{ptx[: wait.start()]}{passes}/* deleted wait */{ptx[wait.end() :]}"
        return ptx


COPY_WAIT = Mutation(r"cp\.async\.wait_group \d+;", r"ldmatrix\.")
WGMMA_OPERAND_WAIT = Mutation(MBARRIER_WAIT, r"wgmma\.mma_async")
TMEM_RESULT_WAIT = Mutation(MBARRIER_WAIT, r"tcgen05\.ld\.")
TCGEN05_OPERAND_WAIT = Mutation(MBARRIER_WAIT, r"tcgen05\.mma\.")
TRANSPOSE_BARRIER = Mutation(r"bar\.warp\.sync\s[^;]*;", r"ld\.shared\.")
# CUB's reduction has one __syncthreads, which is compiled once for each alignment and fullness of a tile.
REDUCTION_BARRIER = Mutation(r"bar\.sync\s[^;]*;")
