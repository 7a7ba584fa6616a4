"""Captures one kernel of triton_kernels.py. Runs in an environment that has Triton, and needs no torch."""

import argparse

import triton
import triton.language as tl

import triton_kernels
import warpspin

PROGRAMS = 2
WARPS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernel", choices=["matmul", "attention"])
    parser.add_argument("arch", type=int)
    parser.add_argument("folder")
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--specialize", action="store_true")
    options = parser.parse_args()

    kernel = getattr(triton_kernels, options.kernel)
    tensors = [triton.MockTensor(tl.float16) for _ in kernel.arg_names[len(options.sizes) + 1 :]]
    with warpspin.capture(options.folder, arch=options.arch):
        compiled = kernel[(PROGRAMS,)](*tensors, *options.sizes, options.specialize, num_warps=WARPS, num_stages=3)
    # Triton silently leaves a loop alone when it cannot specialize it.
    if options.specialize and compiled.metadata.num_warps == WARPS:
        raise RuntimeError("Triton did not specialize the warps")


if __name__ == "__main__":
    main()
