"""Compiles one kernel of triton_kernels.py, with no GPU. Runs in an environment that has Triton.

Writes kernel.ptx, and in `flags` the part of the launch that the compiler decides.
"""

import argparse
from pathlib import Path

import triton
from triton.backends.compiler import GPUTarget

import triton_kernels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", choices=["matmul", "attention"])
    parser.add_argument("arch", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--specialize", action="store_true")
    options = parser.parse_args()

    kernel = getattr(triton_kernels, options.kernel)
    *names, switch = kernel.arg_names
    pointers = 3 if options.kernel == "matmul" else 4
    signature = {name: "*fp16" if index < pointers else "i32" for index, name in enumerate(names)}
    # What Triton assumes of a call whose pointers and sizes are multiples of 16.
    alignment = {(index,): [["tt.divisibility", 16]] for index in range(len(names))}
    source = triton.compiler.ASTSource(
        kernel, signature | {switch: "constexpr"}, {switch: options.specialize}, alignment
    )
    compiled = triton.compile(source, GPUTarget("cuda", options.arch, 32), {"num_warps": 4, "num_stages": 3})

    ptx: str = compiled.asm["ptx"]
    # Triton silently leaves a loop alone when it cannot specialize it.
    if options.specialize and compiled.metadata.num_warps == 4:
        raise RuntimeError("Triton did not specialize the warps")
    (options.folder / "kernel.ptx").write_text(ptx)
    (options.folder / "flags").write_text(
        f"--block {32 * compiled.metadata.num_warps} --shared {compiled.metadata.shared}\n"
    )


if __name__ == "__main__":
    main()
