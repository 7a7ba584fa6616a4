// A2, read-then-async-write. Readers load from a stage and release it to a bulk copy with no proxy fence.
// An arrival can overtake its own warp's queued loads; these trials ask what, short of the fence, holds it back.
#include "trial.cuh"

// What the PTX does with the loaded values before the release.
enum Use {
    UNUSED,
    INTEGER_SUM, // this and the next three are stored after the release
    GUARDED_SUM, // an integer sum whose store is under a condition, which invites ptxas to sink the additions
    FLOAT_SUM,
    MMA,
    BRANCH,       // on an integer sum
    STORED_SUM,   // a plain global store of an integer sum
    SHARED_STORE, // volatile stores of the values themselves
    GLOBAL_STORE,
};
enum Release {
    ALL_ARRIVE,
    LANE_ARRIVES,    // bar.warp.sync, then one lane of each warp
    SYNC_ALL_ARRIVE, // bar.sync of the readers first
    SYNC_ONE_ARRIVES,
    SYNC_ONE_COPIES,   // a reader issues the next copy itself
    SYNC_FENCE_COPIES, // the same, with fence.proxy.async in that reader alone
    COPIER_FENCES,     // all arrive, and the copier runs fence.proxy.async after its wait
    SYNC_WITH_COPIER,  // no mbarrier: readers and copier meet at bar.sync
    BAR_ARRIVE,        // no mbarrier: the readers run bar.arrive, the copier bar.sync
    MEMORY_FENCE,      // fence.acq_rel.cta, then all arrive
    PROXY_FENCE,       // fence.proxy.async, then all arrive
};
// Two ways to make loads slow: 32 of them with bank conflicts, or a single one while other warps keep the queue full.
enum Pressure { CONFLICTS, NEIGHBOURS };

constexpr int READERS = 256, COPIER = READERS, BUSY = 128, TILES = 8, GRID = 4 * SMS;

// Every word of a tile holds the tile's number, in the type that the use needs.
DEVICE int word_of(Use use, int tile) {
    return use == FLOAT_SUM ? __float_as_int(tile) : use == MMA ? as_halves(tile) : tile;
}
__global__ void fill_tiles(int *tiles, Use use) {
    for (int i = threadIdx.x; i < CONFLICT_WORDS; i += blockDim.x)
        tiles[blockIdx.x * CONFLICT_WORDS + i] = word_of(use, blockIdx.x);
}

// The statements are volatile, so they stay above the release in the PTX. ptxas is free to move them.
template <Use use, int Loads> DEVICE int add_up(const int (&v)[Loads], int start) {
    float d[4] = {(float)start};
#pragma unroll
    for (int k = 0; k < Loads; k++) {
        if (use == INTEGER_SUM || use == GUARDED_SUM || use == BRANCH || use == STORED_SUM)
            asm volatile("add.s32 %0, %0, %1;" : "+r"(start) : "r"(v[k]) : "memory");
        if (use == FLOAT_SUM) asm volatile("add.f32 %0, %0, %1;" : "+f"(d[0]) : "f"(__int_as_float(v[k])) : "memory");
        if (use == MMA && k % 4 == 0) mma_row_sums(d, v[k], v[(k + 1) % Loads], v[(k + 2) % Loads], v[(k + 3) % Loads]);
    }
    return use == FLOAT_SUM || use == MMA ? __float_as_int(d[0]) : start;
}
template <Use use, int Loads> DEVICE int right_sum(int tile, int start) {
    int sum = start + tile * (use == MMA ? (Loads + 3) / 4 * 16 : Loads);
    return use == FLOAT_SUM || use == MMA ? __float_as_int(sum) : sum;
}

template <Use use, Release release, Pressure pressure>
__global__ void read_then_release(const int *tiles, int *out, int rounds) {
    constexpr int LOADS = pressure == CONFLICTS ? 32 : 1, WORDS = pressure == CONFLICTS ? CONFLICT_WORDS : READERS;
    constexpr bool BY_BARRIER = release == SYNC_WITH_COPIER || release == BAR_ARRIVE;
    constexpr bool READER_COPIES = release == SYNC_ONE_COPIES || release == SYNC_FENCE_COPIES;
    constexpr bool STORES = use == SHARED_STORE || use == GLOBAL_STORE;
    __shared__ alignas(128) int stage[WORDS], scratch[CONFLICT_WORDS], kept[READERS], done;
    __shared__ uint64_t full, empty;
    int thread = threadIdx.x;
    auto load_tile = [&](int round) {
        expect_and_load(stage, tiles + round % TILES * CONFLICT_WORDS, sizeof stage, &full);
    };
    if (!thread) {
        done = 0;
        mbar_init(&full, 1);
        mbar_init(&empty, release == SYNC_ONE_ARRIVES ? 1 : release == LANE_ARRIVES ? READERS / 32 : READERS);
        fence_proxy_async();
        load_tile(0);
    }
    __syncthreads();

    if (thread >= COPIER + 32) return keep_shared_busy(scratch, &done);
    if (thread >= COPIER) {
        for (int round = 0; round < rounds && !READER_COPIES; round++) {
            if (BY_BARRIER)
                bar_sync(1, READERS + 32);
            else
                mbar_wait(&empty, round & 1);
            __syncwarp();
            if (release == COPIER_FENCES) fence_proxy_async();
            if (thread == COPIER && round + 1 < rounds) load_tile(round + 1);
        }
        return;
    }

    unsigned wrong = 0;
    volatile int *mine = use == SHARED_STORE ? &kept[thread] : &out[blockIdx.x * READERS + thread];
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        mbar_wait(&full, round & 1);
        __syncwarp();
        int v[LOADS];
#pragma unroll
        for (int k = 0; k < LOADS; k++) v[k] = load_shared(&stage[pressure == CONFLICTS ? conflicting(k) : thread]);
        int sum = add_up<use>(v, round);
        if (STORES) {
#pragma unroll
            for (int k = 0; k < LOADS; k++) *mine = v[k];
        }
        if (use == STORED_SUM) *(int *)mine = sum;
        if (use == BRANCH && sum < 0) __nanosleep(1);

        if (release == MEMORY_FENCE) asm volatile("fence.acq_rel.cta;" ::: "memory");
        if (release == PROXY_FENCE) fence_proxy_async();
        if (release == SYNC_ALL_ARRIVE || release == SYNC_ONE_ARRIVES || READER_COPIES) bar_sync(1, READERS);
        switch (release) {
        case LANE_ARRIVES:
            __syncwarp();
            if (thread % 32 == 0) mbar_arrive(&empty);
            break;
        case SYNC_ONE_ARRIVES:
            if (!thread) mbar_arrive(&empty);
            break;
        case SYNC_ONE_COPIES:
        case SYNC_FENCE_COPIES:
            if (!thread && release == SYNC_FENCE_COPIES) fence_proxy_async();
            if (!thread && round + 1 < rounds) load_tile(round + 1);
            break;
        case SYNC_WITH_COPIER: bar_sync(1, READERS + 32); break;
        case BAR_ARRIVE: bar_arrive(1, READERS + 32); break;
        default: mbar_arrive(&empty);
        }

        int tile = known_late(round % TILES), differences = 0;
        if (use == UNUSED || STORES) {
#pragma unroll
            for (int k = 0; k < LOADS; k++) differences |= v[k] ^ tile;
        } else if (use != GUARDED_SUM || tile >= 0) {
            if (use != STORED_SUM) *mine = sum;
            differences = sum ^ right_sum<use, LOADS>(tile, round);
        }
        wrong += differences != 0;
    }
    tally(wrong, rounds);
    *(volatile int *)&done = 1;
}

template <Use use, Release release> void trial(Role role, const std::string &form) {
    static int *tiles = device_zeros<int>(TILES * CONFLICT_WORDS), *out = device_zeros<int>(GRID * READERS);
    fill_tiles<<<TILES, 256>>>(tiles, use);
    read_then_release<use, release, CONFLICTS><<<GRID, READERS + 32>>>(tiles, out, 1000);
    report(role, "A2 32 loads: " + form);
    read_then_release<use, release, NEIGHBOURS><<<GRID, READERS + 32 + BUSY>>>(tiles, out, 1000);
    report(role, "A2 one load: " + form);
}

int main() {
    trial<UNUSED, PROXY_FENCE>(LAWFUL, "unused, fence.proxy.async, all arrive");
    trial<INTEGER_SUM, PROXY_FENCE>(LAWFUL, "integer sum, fence.proxy.async, all arrive");
    trial<FLOAT_SUM, PROXY_FENCE>(LAWFUL, "float sum, fence.proxy.async, all arrive");
    trial<MMA, PROXY_FENCE>(LAWFUL, "mma.sync, fence.proxy.async, all arrive");
    trial<UNUSED, ALL_ARRIVE>(FAULTY, "unused, all arrive");
    trial<UNUSED, LANE_ARRIVES>(FAULTY, "unused, one lane of each warp arrives");
    trial<INTEGER_SUM, ALL_ARRIVE>(HABIT, "integer sum, all arrive");
    trial<INTEGER_SUM, LANE_ARRIVES>(HABIT, "integer sum, one lane of each warp arrives");
    trial<GUARDED_SUM, LANE_ARRIVES>(HABIT, "guarded sum, one lane of each warp arrives");
    trial<FLOAT_SUM, ALL_ARRIVE>(HABIT, "float sum, all arrive");
    trial<FLOAT_SUM, LANE_ARRIVES>(HABIT, "float sum, one lane of each warp arrives");
    trial<MMA, ALL_ARRIVE>(HABIT, "mma.sync, all arrive");
    trial<MMA, LANE_ARRIVES>(HABIT, "mma.sync, one lane of each warp arrives");
    trial<BRANCH, ALL_ARRIVE>(HABIT, "a branch on the sum, all arrive");
    trial<STORED_SUM, ALL_ARRIVE>(HABIT, "the sum stored, all arrive");
    trial<SHARED_STORE, ALL_ARRIVE>(HABIT, "stored to shared memory, all arrive");
    trial<GLOBAL_STORE, ALL_ARRIVE>(HABIT, "stored to global memory, all arrive");
    trial<UNUSED, SYNC_ALL_ARRIVE>(HABIT, "unused, bar.sync, all arrive");
    trial<UNUSED, SYNC_ONE_ARRIVES>(HABIT, "unused, bar.sync, one thread arrives");
    trial<UNUSED, SYNC_ONE_COPIES>(HABIT, "unused, bar.sync, one reader issues the copy");
    trial<INTEGER_SUM, SYNC_ONE_COPIES>(HABIT, "integer sum, bar.sync, one reader issues the copy");
    trial<FLOAT_SUM, SYNC_ONE_COPIES>(HABIT, "float sum, bar.sync, one reader issues the copy");
    trial<MMA, SYNC_ONE_COPIES>(HABIT, "mma.sync, bar.sync, one reader issues the copy");
    trial<UNUSED, SYNC_FENCE_COPIES>(LAWFUL, "unused, bar.sync, one reader fences and issues the copy");
    trial<UNUSED, COPIER_FENCES>(LAWFUL, "unused, all arrive, the copier fences");
    trial<UNUSED, SYNC_WITH_COPIER>(HABIT, "unused, bar.sync with the copying warp");
    trial<INTEGER_SUM, SYNC_WITH_COPIER>(HABIT, "integer sum, bar.sync with the copying warp");
    trial<FLOAT_SUM, SYNC_WITH_COPIER>(HABIT, "float sum, bar.sync with the copying warp");
    trial<MMA, SYNC_WITH_COPIER>(HABIT, "mma.sync, bar.sync with the copying warp");
    trial<MMA, SYNC_ONE_ARRIVES>(HABIT, "mma.sync, bar.sync, one thread arrives");
    trial<INTEGER_SUM, BAR_ARRIVE>(HABIT, "integer sum, bar.arrive");
    trial<MMA, BAR_ARRIVE>(HABIT, "mma.sync, bar.arrive");
    trial<UNUSED, BAR_ARRIVE>(HABIT, "unused, bar.arrive");
    trial<UNUSED, MEMORY_FENCE>(HABIT, "unused, fence.acq_rel.cta, all arrive");
    return exit_status;
}
