// A miniature of the protocol of CUTLASS's Blackwell SSD kernel (example 112), and of its tensor-memory bug.
//
//   warp 0        loads each chunk into a ring in shared memory
//   warp 1        allocates tensor memory (TMEM), and multiplies each chunk into two rings of accumulators there
//   warps 4-7     PreInter: read one ring of accumulators
//   warps 8-11    PreIntra: read the other, and free TMEM at the end
//
// The variants differ only in that end:
//   -DFOUR_FREES  all four PreIntra warps free the allocation, and none waits for PreInter
//   -DEARLY_FREE  warp 8 alone frees it, but PreInter may still be reading
//   -DFIXED       warp 8 frees it after PreInter has said that it is done
//
//   warpspin check examples/ssd/early_free.ptx --block 384 --arg 2=3
#include <cstdint>

#if defined(FOUR_FREES) + defined(EARLY_FREE) + defined(FIXED) != 1
#error "define one of FOUR_FREES, EARLY_FREE and FIXED"
#endif

#define INLINE __device__ __forceinline__

constexpr int STAGES = 2, M = 128, N = 16, K = 16, TMEM_COLUMNS = 512;
constexpr int LOAD_WARP = 0, MMA_WARP = 1, FIRST_INTER_WARP = 4, FIRST_INTRA_WARP = 8, READERS = 128;
enum NamedBarrier { ALLOCATION_BARRIER = 1, INTRA_BARRIER = 2 };
enum Role { INTER, INTRA, ROLES };

// Half-precision operands, in the tensor core's unswizzled layout.
struct Chunk {
    uint16_t a[M * K];
    uint16_t b[ROLES][N * K];
};

// Item i goes through stage i % STAGES, whose two mbarriers each complete one phase per lap.
struct Ring {
    uint64_t full[STAGES], empty[STAGES];
};

struct alignas(128) Shared {
    Chunk chunks[STAGES];
    Ring loads, accumulators[ROLES];
    uint32_t tmem;
};

// ---- Instructions ----

INLINE uint32_t shared_address(const void *pointer) {
    uint64_t address;
    asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
    return uint32_t(address);
}

INLINE void barrier_sync(int id, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory"); }

INLINE void barrier_arrive(int id, int threads) {
    asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

INLINE void mbarrier_init(uint64_t &barrier, int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&barrier)), "r"(arrivals) : "memory");
}

INLINE void mbarrier_arrive(uint64_t &barrier) {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(&barrier)) : "memory");
}

INLINE void mbarrier_wait(uint64_t &barrier, int phase) {
    asm volatile("{\n\t.reg .pred done;\n"
                 "again:\n\tmbarrier.try_wait.parity.shared.b64 done, [%0], %1;\n\t@!done bra again;\n\t}" ::"r"(
                     shared_address(&barrier)),
                 "r"(phase & 1)
                 : "memory");
}

// `full` completes its phase when the bytes have landed.
INLINE void load_chunk(Chunk &to, const Chunk *from, uint64_t &full) {
    uint32_t barrier = shared_address(&full), bytes = sizeof(Chunk);
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     shared_address(&to)),
                 "l"(from), "r"(bytes), "r"(barrier)
                 : "memory");
}

INLINE void tmem_allocate(uint32_t &address) {
    asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(shared_address(&address)),
                 "n"(TMEM_COLUMNS)
                 : "memory");
    asm volatile("tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;");
}

INLINE void tmem_free(uint32_t address) {
    asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(address), "n"(TMEM_COLUMNS) : "memory");
}

// These two carry the order of TMEM operations across a barrier.
INLINE void tmem_fence_before_sync() { asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory"); }
INLINE void tmem_fence_after_sync() { asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory"); }

// Blocks of 8 rows by 16 bytes, 128 bytes apart along K and 256 along the rows.
INLINE uint64_t matrix_descriptor(const uint16_t *matrix) {
    return (shared_address(matrix) & 0x3FFFF) >> 4 | uint64_t(128 >> 4) << 16 | uint64_t(256 >> 4) << 32 | 1ULL << 46;
}

INLINE void multiply(uint32_t accumulator, const uint16_t *a, const uint16_t *b) {
    constexpr uint32_t F32_RESULT = 1 << 4, SHAPE = N >> 3 << 17 | M >> 4 << 24;
    asm volatile("{\n\t.reg .pred add;\n\tsetp.ne.b32 add, 0, 0;\n"
                 "\ttcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, add;\n\t}" ::"r"(accumulator),
                 "l"(matrix_descriptor(a)), "l"(matrix_descriptor(b)), "r"(F32_RESULT | SHAPE)
                 : "memory");
}

// Arrives once all of this thread's earlier multiplications are complete.
INLINE void commit(uint64_t &barrier) {
    asm volatile(
        "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(shared_address(&barrier))
        : "memory");
}

// The sum of the first two columns of this thread's row.
INLINE float read_accumulator(uint32_t address) {
    float first, second;
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x2.b32 {%0, %1}, [%2];\n\ttcgen05.wait::ld.sync.aligned;"
                 : "=f"(first), "=f"(second)
                 : "r"(address)
                 : "memory");
    return first + second;
}

// ---- Roles ----

INLINE void wait_until_full(Ring &ring, int item) { mbarrier_wait(ring.full[item % STAGES], item / STAGES); }

// Waits for the readers of the item that had this stage a lap ago.
INLINE void wait_for_room(Ring &ring, int item) {
    if (item >= STAGES) mbarrier_wait(ring.empty[item % STAGES], item / STAGES - 1);
}

INLINE uint32_t accumulator_of(uint32_t tmem, int role, int chunk) {
    return tmem + (role * STAGES + chunk % STAGES) * N;
}

INLINE void load_chunks(Shared &shared, const Chunk *input, int chunks) {
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; chunk++) {
        wait_for_room(shared.loads, chunk);
        load_chunk(shared.chunks[chunk % STAGES], input + chunk, shared.loads.full[chunk % STAGES]);
    }
    // The CTA must outlive the last commits, which arrive in its shared memory.
    for (int stage = 0; stage < STAGES; stage++) wait_for_room(shared.loads, chunks + stage);
}

INLINE void multiply_chunks(Shared &shared, int chunks) {
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; chunk++) {
        const Chunk &operands = shared.chunks[chunk % STAGES];
        wait_until_full(shared.loads, chunk);
        for (int role = 0; role < ROLES; role++) {
            wait_for_room(shared.accumulators[role], chunk);
            tmem_fence_after_sync();
            multiply(accumulator_of(shared.tmem, role, chunk), operands.a, operands.b[role]);
            commit(shared.accumulators[role].full[chunk % STAGES]);
        }
        commit(shared.loads.empty[chunk % STAGES]);
    }
}

INLINE void read_chunks(Shared &shared, Role role, float *output, int chunks) {
    barrier_sync(ALLOCATION_BARRIER, 32 + ROLES * READERS);
    int row = threadIdx.x % READERS;
    uint32_t tmem = shared.tmem + (row / 32 * 32 << 16); // each warp reaches its own 32 lanes only
    float state = 0;
#pragma unroll 1
    for (int chunk = 0; chunk < chunks; chunk++) {
        wait_until_full(shared.accumulators[role], chunk);
        tmem_fence_after_sync();
        state += read_accumulator(accumulator_of(tmem, role, chunk));
        tmem_fence_before_sync();
        mbarrier_arrive(shared.accumulators[role].empty[chunk % STAGES]);
    }
    output[role * READERS + row] = state;
}

INLINE void initialize(Shared &shared) {
    for (int stage = 0; stage < STAGES; stage++) {
        mbarrier_init(shared.loads.full[stage], 1);
        mbarrier_init(shared.loads.empty[stage], 1);
        for (Ring &ring : shared.accumulators) {
            mbarrier_init(ring.full[stage], 1);
            mbarrier_init(ring.empty[stage], READERS);
        }
    }
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

extern "C" __global__ void __launch_bounds__(384) ssd(const Chunk *input, float *output, int chunks) {
    __shared__ Shared shared;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    input += blockIdx.x * chunks;
    output += blockIdx.x * ROLES * READERS;
    if (threadIdx.x == 0) initialize(shared);
    __syncthreads();

    if (warp == LOAD_WARP) {
        if (lane == 0) load_chunks(shared, input, chunks);
    } else if (warp == MMA_WARP) {
        tmem_allocate(shared.tmem);
        tmem_fence_before_sync();
        barrier_sync(ALLOCATION_BARRIER, 32 + ROLES * READERS);
        if (lane == 0) multiply_chunks(shared, chunks);
    } else if (warp >= FIRST_INTRA_WARP) {
        read_chunks(shared, INTRA, output, chunks);
#ifdef FIXED
        barrier_sync(ALLOCATION_BARRIER, ROLES * READERS); // both groups of readers are done
#else
        barrier_sync(INTRA_BARRIER, READERS); // PreIntra is done; PreInter usually is too
#endif
        tmem_fence_after_sync();
#ifdef FOUR_FREES
        tmem_free(shared.tmem);
#else
        if (warp == FIRST_INTRA_WARP) tmem_free(shared.tmem);
#endif
    } else if (warp >= FIRST_INTER_WARP) {
        read_chunks(shared, INTER, output, chunks);
#ifdef FIXED
        barrier_arrive(ALLOCATION_BARRIER, ROLES * READERS);
#endif
    }
}
