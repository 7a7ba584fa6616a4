// The source that the reports in tests/sample_reports.c point at. It is never compiled.
__device__ void drain(Ring &ring, float *sum) {
    ring.full.wait(ring.phase);
    copy(tmem_load, ring.accumulator, sum);
}

__global__ void pipeline(Params params) {
    if (role == Producer) load(ring, params.tile);
    if (role == Reader) drain(ring, sum);
    if (role == Owner && tile < tiles) allocator.free(base, 512);
    __syncthreads();
}
