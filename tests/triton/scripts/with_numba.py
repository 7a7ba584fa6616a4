import sys

import numpy
from numba import cuda, int32


@cuda.jit
def mirror(row, synchronized):
    tile = cuda.shared.array(64, int32)
    tile[cuda.threadIdx.x] = row[cuda.threadIdx.x]
    if synchronized:
        cuda.syncthreads()
    row[cuda.threadIdx.x] = tile[63 - cuda.threadIdx.x]


if sys.argv[1] == "early":

    @cuda.jit
    def later(row):
        row[0] = 0


row = numpy.arange(64, dtype=numpy.int32)
mirror[1, 64](row, sys.argv[1] != "race")
assert row[0] == 63
