// A miniature of how CUTLASS's grouped GEMMs (example 75) reuse a tensor map, and of the fault in that.
//
// Warp 0 loads the tiles of each group's matrix into a ring; warp 1 sums them. Between groups, warp 0 patches a draft
// of the tensor map in shared memory and copies it over the map in global memory. Loads of the group before may still
// be reading that map. The variants differ in what prevents this:
//   -DGROUP_WAIT  a bulk-group wait, which may not cover loads that complete on an mbarrier (group-covers-map-read)
//   -DDRAIN       waiting until every stage is empty
//   -DTWO_MAPS    alternating between two maps
//
//   warpspin check examples/grouped_gemm/group_wait.ptx --launch examples/grouped_gemm/launch.xml
#include <cstdint>
#include <cuda.h>

#if defined(GROUP_WAIT) + defined(DRAIN) + defined(TWO_MAPS) != 1
#error "define one of GROUP_WAIT, DRAIN and TWO_MAPS"
#endif

#define INLINE __device__ __forceinline__

constexpr int STAGES = 2, GROUPS = 3, TILES_PER_GROUP = 3, TILE_ROWS = 4, COLUMNS = 32;

struct alignas(128) Shared {
    float tiles[STAGES][TILE_ROWS][COLUMNS];
    uint32_t draft[32]; // a tensor map
    uint64_t full[STAGES], empty[STAGES];
};

// ---- Instructions ----

INLINE uint32_t shared_address(const void *pointer) {
    uint64_t address;
    asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
    return uint32_t(address);
}

INLINE void warp_sync() { asm volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }

INLINE void mbarrier_init(uint64_t &barrier, int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&barrier)), "r"(arrivals) : "memory");
}

INLINE void mbarrier_wait(uint64_t &barrier, int phase) {
    asm volatile("{\n\t.reg .pred done;\n"
                 "again:\n\tmbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n\t@!done bra again;\n\t}" ::"r"(
                     shared_address(&barrier)),
                 "r"(phase & 1)
                 : "memory");
}

// The fence orders this thread's reads of the stage before the next bulk copy into it.
INLINE void release_stage(uint64_t &empty) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&empty)) : "memory");
}

// Reads `map` at some time before `full` completes its phase.
INLINE void load_tile(void *to, const CUtensorMap *map, int row, uint64_t &full) {
    uint32_t barrier = shared_address(&full), bytes = TILE_ROWS * COLUMNS * sizeof(float);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
            shared_address(to)),
        "l"(map), "r"(0), "r"(row), "r"(barrier)
        : "memory");
}

INLINE void patch_address(uint32_t *draft, const float *matrix) {
    asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;" ::"r"(shared_address(draft)),
                 "l"(matrix)
                 : "memory");
}

// By the whole warp.
INLINE void publish(CUtensorMap *map, const uint32_t *draft) {
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::"l"(
            map),
        "r"(shared_address(draft))
        : "memory");
    warp_sync();
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

// ---- Roles ----

// Waits for the readers of the tile that had this stage a lap ago.
INLINE void wait_for_room(Shared &shared, int tile) {
    if (tile >= STAGES) mbarrier_wait(shared.empty[tile % STAGES], tile / STAGES - 1);
}

// Meant to end every read of the map that the group starting at `first_tile` is about to overwrite.
INLINE void retire_map(Shared &shared, int first_tile) {
#if defined(GROUP_WAIT)
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
#elif defined(DRAIN)
    for (int stage = 0; stage < STAGES; stage++) wait_for_room(shared, first_tile + stage);
#else
    // That map served the group before last, whose tiles all had to leave the ring to make room for the last group's.
    static_assert(TILES_PER_GROUP >= STAGES, "a shorter group needs a drain as well");
#endif
}

INLINE void load_groups(Shared &shared, CUtensorMap *maps, const float *const *matrices, int groups, int lane) {
#pragma unroll 1
    for (int group = 0; group < groups; group++) {
#ifdef TWO_MAPS
        CUtensorMap *map = &maps[group % 2];
#else
        CUtensorMap *map = &maps[0];
#endif
        int first_tile = group * TILES_PER_GROUP;
        if (lane == 0) {
            patch_address(shared.draft, matrices[group]);
            retire_map(shared, first_tile);
        }
        warp_sync();
        publish(map, shared.draft);
#pragma unroll 1
        for (int tile = first_tile; lane == 0 && tile < first_tile + TILES_PER_GROUP; tile++) {
            wait_for_room(shared, tile);
            load_tile(shared.tiles[tile % STAGES], map, (tile - first_tile) * TILE_ROWS, shared.full[tile % STAGES]);
        }
        warp_sync();
    }
}

INLINE float sum_column(Shared &shared, int tiles, int column) {
    float sum = 0;
#pragma unroll 1
    for (int tile = 0; tile < tiles; tile++) {
        mbarrier_wait(shared.full[tile % STAGES], tile / STAGES);
        for (int row = 0; row < TILE_ROWS; row++) sum += shared.tiles[tile % STAGES][row][column];
        release_stage(shared.empty[tile % STAGES]);
    }
    return sum;
}

// One CTA of 64 threads. `pattern` describes a matrix, all but its address; `maps` has room for two.
extern "C" __global__ void grouped_gemm(const __grid_constant__ CUtensorMap pattern, CUtensorMap *maps,
                                        const float *const *matrices, float *sums, int groups) {
    __shared__ Shared shared;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    if (warp == 0) shared.draft[lane] = reinterpret_cast<const uint32_t *>(&pattern)[lane];
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < STAGES; stage++) {
            mbarrier_init(shared.full[stage], 1);
            mbarrier_init(shared.empty[stage], 32);
        }
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncthreads();

    if (warp == 0)
        load_groups(shared, maps, matrices, groups, lane);
    else
        sums[lane] = sum_column(shared, groups * TILES_PER_GROUP, lane);
}

// The launch that launch.xml records.
int main() {
    constexpr int ROWS = TILES_PER_GROUP * TILE_ROWS;
    float *matrices[GROUPS], **device_matrices, *sums;
    CUtensorMap pattern, *maps;
    for (float *&matrix : matrices) cudaMalloc(&matrix, ROWS * COLUMNS * sizeof(float));
    cudaMalloc(&device_matrices, sizeof matrices);
    cudaMemcpy(device_matrices, matrices, sizeof matrices, cudaMemcpyHostToDevice);
    cudaMalloc(&maps, 2 * sizeof(CUtensorMap));
    cudaMalloc(&sums, COLUMNS * sizeof(float));

    const cuuint64_t extents[] = {COLUMNS, ROWS}, row_bytes[] = {COLUMNS * sizeof(float)};
    const cuuint32_t box[] = {COLUMNS, TILE_ROWS}, steps[] = {1, 1};
    if (cuTensorMapEncodeTiled(&pattern, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, matrices[0], extents, row_bytes, box,
                               steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
        return 1;
    grouped_gemm<<<1, 64>>>(pattern, maps, device_matrices, sums, GROUPS);
    return cudaDeviceSynchronize() != cudaSuccess;
}
