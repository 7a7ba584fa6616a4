// A3, cp-async-feeds-mma, and A8, warpgroup-completion. A holds one small number throughout and B holds ones, so every
// sum is known exactly.
#include "trial.cuh"

constexpr int WARPGROUP = 128, TILES = 8;
constexpr int STEPS = 4, STEP_WORDS = 512, WORDS = STEPS * STEP_WORDS; // a step is a 64 x 16 f16 operand

// No swizzle: each 8 rows of 32 bytes are packed into 256 bytes.
DEVICE uint64_t descriptor(const void *p) { return (shared_address(p) & 0x3FFFF) >> 4 | 8ull << 16 | 16ull << 32; }

DEVICE void wgmma(float (&d)[4], const int *a, const int *b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;"
                 : FOUR_SUMS(d, 0)
                 : "l"(descriptor(a)), "l"(descriptor(b))
                 : "memory");
}
DEVICE void wgmma(float (&d)[32], const int *a, const int *b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
        "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, %32, %33, 1, 1, 1, 0, 0;"
        : FOUR_SUMS(d, 0), FOUR_SUMS(d, 4), FOUR_SUMS(d, 8), FOUR_SUMS(d, 12), FOUR_SUMS(d, 16), FOUR_SUMS(d, 20),
          FOUR_SUMS(d, 24), FOUR_SUMS(d, 28)
        : "l"(descriptor(a)), "l"(descriptor(b))
        : "memory");
}
// Keeps the compiler from moving uses of the sums across the statement before or after.
template <int Sums> DEVICE void pin(float (&d)[Sums]) {
#pragma unroll
    for (int k = 0; k < Sums; k++) asm volatile("" : "+f"(d[k])::"memory");
}
DEVICE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
DEVICE void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); }
template <int Sums> DEVICE bool any_differs(float (&d)[Sums], float right) {
    bool differs = false;
    pin(d);
#pragma unroll
    for (int k = 0; k < Sums; k++) differs |= d[k] != right;
    return differs;
}

// A3. One warpgroup fills A and another multiplies it as soon as it hears. ZERO_FILL copies no bytes in odd rounds, so
// that the zeros need no trip to memory.
enum Fill { COPY_CG, COPY_CA, ZERO_FILL, PLAIN_STORE };
enum Signal { ASYNC_ARRIVE, WAIT_THEN_ARRIVE, WAIT_THEN_BAR_SYNC, ARRIVE_UNWAITED };

template <Fill fill> DEVICE void fill_chunk(int *to, const int *from, int round) {
    uint32_t address = shared_address(to);
    if (fill == COPY_CG) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
    if (fill == COPY_CA) asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
    if (fill == ZERO_FILL)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(round & 1 ? 0 : 16)
                     : "memory");
    if (fill == PLAIN_STORE)
        asm volatile("st.shared.v4.b32 [%0], {%1,%1,%1,%1};" ::"r"(address), "r"(as_halves(round % TILES)) : "memory");
}

template <Fill fill, Signal signal, bool fenced> __global__ void feed_wgmma(const int *tiles, int rounds) {
    __shared__ alignas(1024) int a[WORDS], b[STEP_WORDS], scratch[CONFLICT_WORDS], done;
    __shared__ uint64_t full, empty;
    for (int i = threadIdx.x; i < STEP_WORDS; i += blockDim.x) b[i] = HALF_ONES;
    if (!threadIdx.x) done = 0, mbar_init(&full, WARPGROUP), mbar_init(&empty, WARPGROUP);
    fence_proxy_async();
    __syncthreads();
    int group = __shfl_sync(~0u, threadIdx.x / WARPGROUP, 0), thread = threadIdx.x % WARPGROUP;
    if (group == 2) return keep_shared_busy(scratch, &done);
    if (group == 1) {
        for (int round = 0; round < rounds; round++) {
            mbar_wait(&empty, ~round & 1);
            __syncwarp();
            // The lanes share four banks, which makes the writes slow. The step that is read first is written last.
#pragma unroll
            for (int k = STEPS - 1; k >= 0; k--) {
                int at = k * STEP_WORDS + thread % 16 * 32 + thread / 16 * 4;
                fill_chunk<fill>(a + at, tiles + round % TILES * WORDS + at, round);
            }
            if (signal == ASYNC_ARRIVE) {
                asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(&full))
                             : "memory");
                continue;
            }
            if (signal != ARRIVE_UNWAITED) asm volatile("cp.async.wait_all;" ::: "memory");
            if (fenced) fence_proxy_async();
            if (signal == WAIT_THEN_BAR_SYNC)
                bar_sync(1, 2 * WARPGROUP);
            else
                mbar_arrive(&full);
        }
        asm volatile("cp.async.wait_all;" ::: "memory");
        return;
    }
    unsigned wrong = 0;
    for (int round = 0; round < rounds; round++) {
        float d[4] = {};
        pin(d);
        if (signal == WAIT_THEN_BAR_SYNC)
            bar_sync(1, 2 * WARPGROUP);
        else
            mbar_wait(&full, round & 1);
        if (fenced && signal == ASYNC_ARRIVE) fence_proxy_async();
        __syncwarp();
        wgmma_fence();
#pragma unroll
        for (int k = 0; k < STEPS; k++) wgmma(d, a + k * STEP_WORDS, b);
        wgmma_commit();
        wgmma_wait();
        wrong += any_differs(d, fill == ZERO_FILL && round & 1 ? 0 : 16 * STEPS * (round % TILES));
        mbar_arrive(&empty);
    }
    tally(wrong, rounds);
    *(volatile int *)&done = 1;
}

__global__ void fill_tiles(int *tiles) {
    for (int i = threadIdx.x; i < WORDS; i += blockDim.x) tiles[blockIdx.x * WORDS + i] = as_halves(blockIdx.x);
}
int *tiles;

// Each trial runs alone and with busy neighbours, and the counts are added.
template <Fill fill, Signal signal, bool fenced> void feed_trial(Role role, const std::string &form) {
    for (int groups : {2, 3}) feed_wgmma<fill, signal, fenced><<<4 * SMS, groups * WARPGROUP>>>(tiles, 1000);
    report(role, "A3 " + form);
}
template <Fill fill> void feed_trials(const std::string &name) {
    feed_trial<fill, ASYNC_ARRIVE, true>(LAWFUL, name + ": cp.async.mbarrier.arrive, fence");
    feed_trial<fill, WAIT_THEN_ARRIVE, true>(LAWFUL, name + ": wait, fence, arrive");
    feed_trial<fill, ASYNC_ARRIVE, false>(HABIT, name + ": cp.async.mbarrier.arrive");
    feed_trial<fill, WAIT_THEN_ARRIVE, false>(HABIT, name + ": wait, arrive");
    feed_trial<fill, WAIT_THEN_BAR_SYNC, false>(HABIT, name + ": wait, bar.sync");
    feed_trial<fill, ARRIVE_UNWAITED, false>(FAULTY, name + ": arrive with no wait");
}

// A8. After its own wait one warp wipes operands that the other three use, while one of those is held back. Each pair
// of a wiping and a slow warp takes its turn. A store by the same warp is sooner than any release could make it.
enum Cover { OWN_WAIT, GROUP_SYNCED, NO_WAIT };
enum Wipe { BY_STORES, BY_COPY };
enum Handicap {
    LATE_START,       // the slow warp sleeps before its first wgmma
    LATE_LAST_STEP,   // or before its last
    BUSY_TENSOR_CORE, // warps on one of the SM's four tensor cores run mma.sync without pause
};

DEVICE void sleep_if(bool sleeps) {
    asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p nanosleep.u32 1000;}" ::"r"((int)sleeps) : "memory");
}
DEVICE void keep_tensor_core_busy(const volatile int *done) {
    float d[4][4] = {};
    for (long long start = clock64(); __all_sync(~0u, !*done && clock64() - start < 20 * PATIENCE);) {
#pragma unroll
        for (int k = 0; k < 64; k++) mma_row_sums(d[k % 4], k % 4, 0, 0, 0);
    }
    if (d[0][0] + d[1][0] + d[2][0] + d[3][0] < 0) always_zero = 0; // keeps the products alive
}

template <int N, Cover cover, Wipe wipe, Handicap handicap>
__global__ __launch_bounds__(512) void wipe_operands(const int *zeros, int rounds) {
    __shared__ alignas(1024) int a[WORDS], b[WORDS], done;
    __shared__ uint64_t wiped;
    if (!threadIdx.x) done = 0, mbar_init(&wiped, 2);
    __syncthreads();
    int warp = __shfl_sync(~0u, threadIdx.x / 32, 0), lane = threadIdx.x % 32;
    if (warp >= 4) {
        if (warp % 4 == blockIdx.x % 4) keep_tensor_core_busy(&done);
        return;
    }
    int *last_a = a + WORDS - STEP_WORDS, *last_b = b + WORDS - STEP_WORDS;
    unsigned wrong = 0;
    for (int round = 0; round < rounds; round++) {
        int wiper = round % 4, slow = (wiper + 1 + round / 4 % 3) % 4;
        auto wipe_last_step = [&] {
            if (wipe == BY_STORES) {
#pragma unroll
                for (int k = 0; k < 4; k++)
                    ((int4 *)last_a)[(slow + k) % 4 * 32 + lane] = ((int4 *)last_b)[k * 32 + lane] = {};
            } else if (!lane) {
                expect_and_load(last_a, zeros, 4 * STEP_WORDS, &wiped);
                expect_and_load(last_b, zeros, 4 * STEP_WORDS, &wiped);
            }
            __syncwarp();
        };
        for (int i = threadIdx.x; i < WORDS; i += WARPGROUP) a[i] = b[i] = HALF_ONES;
        fence_proxy_async();
        bar_sync(1, WARPGROUP);
        float d[N / 2] = {};
        pin(d);
        if (handicap == LATE_START) sleep_if(warp == slow);
        wgmma_fence();
#pragma unroll
        for (int k = 0; k < STEPS; k++) {
            if (handicap == LATE_LAST_STEP && k == STEPS - 1) sleep_if(warp == slow);
            wgmma(d, a + k * STEP_WORDS, b + k * STEP_WORDS);
        }
        wgmma_commit();
        if (cover == NO_WAIT && warp == wiper) wipe_last_step();
        wgmma_wait();
        if (cover == GROUP_SYNCED) bar_sync(1, WARPGROUP);
        if (cover != NO_WAIT && warp == wiper) wipe_last_step();
        wrong += any_differs(d, 16 * STEPS);
        if (wipe == BY_COPY) mbar_wait(&wiped, round & 1);
        __syncwarp();
        bar_sync(1, WARPGROUP);
    }
    tally(wrong, rounds);
    *(volatile int *)&done = 1;
}

template <Cover cover, Wipe wipe, Handicap handicap> void wipe_trial(Role role, const std::string &form) {
    constexpr int THREADS = handicap == BUSY_TENSOR_CORE ? 4 * WARPGROUP : WARPGROUP;
    wipe_operands<8, cover, wipe, handicap><<<4 * SMS, THREADS>>>(tiles, 1200); // tile 0 holds zeros
    report(role, "A8 n8, " + form);
    wipe_operands<64, cover, wipe, handicap><<<4 * SMS, THREADS>>>(tiles, 1200);
    report(role, "A8 n64, " + form);
}
template <Handicap handicap> void wipe_trials(const std::string &name) {
    wipe_trial<GROUP_SYNCED, BY_STORES, handicap>(LAWFUL, name + ": wait, bar.sync, stores");
    wipe_trial<OWN_WAIT, BY_STORES, handicap>(HABIT, name + ": own wait, stores");
    wipe_trial<OWN_WAIT, BY_COPY, handicap>(HABIT, name + ": own wait, bulk copy");
    wipe_trial<NO_WAIT, BY_STORES, handicap>(FAULTY, name + ": no wait, stores");
}

int main() {
    tiles = device_zeros<int>(TILES * WORDS);
    fill_tiles<<<TILES, 256>>>(tiles);
    feed_trials<COPY_CG>("cp.async.cg");
    feed_trials<COPY_CA>("cp.async.ca");
    feed_trials<ZERO_FILL>("cp.async with zero fill");
    feed_trial<PLAIN_STORE, WAIT_THEN_ARRIVE, true>(LAWFUL, "st.shared: fence, arrive");
    feed_trial<PLAIN_STORE, ARRIVE_UNWAITED, false>(FAULTY, "st.shared: arrive with no fence");
    wipe_trials<LATE_START>("a warp starts late");
    wipe_trials<LATE_LAST_STEP>("a warp is late for the last wgmma");
    wipe_trials<BUSY_TENSOR_CORE>("one tensor core is busy");
    return exit_status;
}
