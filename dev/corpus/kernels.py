"""The corpus: each kernel at a size where its rings wrap and, if it is persistent, its CTAs take a second tile."""

from dataclasses import dataclass

import mutants
from mutants import Mutation


@dataclass(frozen=True)
class Program:
    """cuda/NAME.cu, captured with these arguments on a device of `sms` SMs."""

    name: str
    arch: str
    arguments: str
    sms: int
    mutation: Mutation
    capture_flags: str = ""
    real_errors: frozenset[str] = frozenset()


@dataclass(frozen=True)
class TritonKernel:
    """A function of triton_kernels.py, launched as two programs with these integer arguments."""

    function: str
    arch: int
    specialize: bool
    sizes: str
    mutation: Mutation
    real_errors: frozenset[str]

    @property
    def name(self) -> str:
        return f"triton_{self.function}_sm{self.arch}{'_specialized' if self.specialize else ''}"


Kernel = Program | TritonKernel

MATMUL = "256 256 256"
ATTENTION = "256 320"

KERNELS: list[Kernel] = [
    Program("sm80_multistage", "80", "256 128 160", 2, mutants.COPY_WAIT),
    Program("sm80_split_k", "80", "128 128 384 3", 4, mutants.COPY_WAIT),
    Program("sm90_cooperative", "90a", "256 256 256", 2, mutants.WGMMA_OPERAND_WAIT),
    Program("sm90_pingpong", "90a", "512 256 448", 2, mutants.WGMMA_OPERAND_WAIT),
    Program("sm90_cluster", "90a", "256 256 256", 2, mutants.WGMMA_OPERAND_WAIT),
    Program("sm100_one_cta", "100a", "384 128 256", 1, mutants.TCGEN05_OPERAND_WAIT),
    Program("sm100_pair", "100a", "1280 128 256", 2, mutants.TCGEN05_OPERAND_WAIT),
    Program("cub_scan", "80", "10000", 4, mutants.TRANSPOSE_BARRIER, "--assume-unchanged"),
    Program("cub_reduce", "80", "20000", 4, mutants.REDUCTION_BARRIER),
    *(
        TritonKernel(function, arch, specialize, sizes, mutation, frozenset(real_errors))
        for function, sizes in [("matmul", MATMUL), ("attention", ATTENTION)]
        for arch, specialize, mutation, real_errors in [
            (90, False, mutants.WGMMA_OPERAND_WAIT, []),
            (90, True, mutants.WGMMA_OPERAND_WAIT, []),
            (100, False, mutants.TCGEN05_OPERAND_WAIT, []),
            # Copies reuse the bytes in which threads built the tensor maps; see docs/kernels.md.
            (100, True, mutants.TMEM_RESULT_WAIT, ["missing_proxy_fence"]),
        ]
    ),
]
