import sys

import cupy

SOURCE = """extern "C" __global__ void NAME(int *row, int synchronized) {
    __shared__ int tile[64];
    tile[threadIdx.x] = row[threadIdx.x]; if (synchronized) __syncthreads();
    row[threadIdx.x] = tile[63 - threadIdx.x];
}"""
mirror = cupy.RawKernel(SOURCE.replace("NAME", "mirror"), "mirror")
if sys.argv[1] == "early":
    later = cupy.RawKernel(SOURCE.replace("NAME", "later"), "later")

row = cupy.arange(64, dtype=cupy.int32)
mirror((1,), (64,), (row, cupy.int32(sys.argv[1] != "race")))
assert row.get()[0] == 63
