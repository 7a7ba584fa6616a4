// A1, remote-arrive-scope, and A13, init-unfenced, in clusters of two CTAs.
#include "trial.cuh"

constexpr int THREADS = 256, BUSY = 128, TILES = 8, WORDS = CONFLICT_WORDS, GRID = 2 * SMS;

DEVICE uint32_t address_in(int rank, const void *p) {
    uint32_t address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(p)), "r"(rank));
    return address;
}
DEVICE void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
DEVICE void fence_all_proxy_async() { asm volatile("fence.proxy.async;" ::: "memory"); }

template <bool cluster_scope> DEVICE void arrive_at(int rank, uint64_t *bar) {
    if (cluster_scope)
        asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(address_in(rank, bar))
                     : "memory");
    else
        asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_in(rank, bar)) : "memory");
}
template <bool cluster_scope> DEVICE void wait_for(uint64_t *bar, int parity) {
    spin_until([=] { return cluster_scope ? mbar_try_cluster(bar, parity) : mbar_try(bar, parity); });
}

// A1. One CTA writes a buffer and the other reads it, in turns. Every proxy fence that the ISA asks for is there, so
// only the scope of one of the two mbarriers is on trial.
enum Channel {
    STORE_TO_READER, // st.shared::cluster, then ld.shared
    STORE_AT_WRITER, // st.shared, then ld.shared::cluster
    STORE_TO_GLOBAL, // st.global, then ld.global
    COPY_TO_READER,  // a multicast bulk load, then ld.shared
    COPY_AT_WRITER,  // a bulk load that the writer waits for, then ld.shared::cluster
    COPY_TO_GLOBAL,  // a bulk store that the writer waits for, then ld.global
    COPY_PAST_L1,    // the same, then ld.global.cg
    GLOBAL_TO_COPY,  // st.global and a proxy fence, then a bulk load by the reader
    REMOTE_TO_COPY,  // st.shared::cluster, then a proxy fence and a bulk copy by the reader
};
enum Weakness {
    NONE,
    FREE_AT_CTA_SCOPE, // with the loaded values not used yet
    FREE_AFTER_USE,    // at CTA scope too, after a branch on the values
    PUBLISH_AT_CTA_SCOPE,
    FREE_BEFORE_READING,
};
constexpr int WRITER = 0, READER = 1;

struct Buffers {
    int *stage, *inbox, *global;
    const int *tiles;
    uint64_t *copied; // for a copy that its own CTA waits for
};

template <Channel channel> DEVICE void write_buffer(const Buffers &b, uint64_t *full, int round) {
    constexpr bool BULK_STORES = channel == COPY_TO_GLOBAL || channel == COPY_PAST_L1;
    int tile = round % TILES;
    int *remote = channel == REMOTE_TO_COPY ? b.inbox : b.stage;
    // From the top down, since the reader comes to the last words last.
    for (int i = WORDS - 1 - threadIdx.x; i >= 0; i -= THREADS) {
        if (channel == STORE_TO_READER || channel == REMOTE_TO_COPY)
            asm volatile("st.shared::cluster.b32 [%0], %1;" ::"r"(address_in(READER, remote + i)), "r"(tile)
                         : "memory");
        if (channel == STORE_AT_WRITER || BULK_STORES) b.stage[i] = tile;
        if (channel == STORE_TO_GLOBAL || channel == GLOBAL_TO_COPY) b.global[i] = tile;
    }
    if (channel == GLOBAL_TO_COPY) fence_all_proxy_async();
    if (channel == COPY_TO_READER && !threadIdx.x)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], "
                     "%2, [%3], %4;" ::"r"(shared_address(b.stage)),
                     "l"(b.tiles + tile * WORDS), "r"(4 * WORDS), "r"(shared_address(full)),
                     "h"((uint16_t)(1 << READER))
                     : "memory");
    if (channel == COPY_AT_WRITER) {
        if (!threadIdx.x) expect_and_load(b.stage, b.tiles + tile * WORDS, 4 * WORDS, b.copied);
        mbar_wait(b.copied, round & 1);
    }
    if (BULK_STORES) {
        fence_proxy_async();
        bar_sync(1, THREADS);
        if (!threadIdx.x)
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group; "
                         "cp.async.bulk.wait_group 0;" ::"l"(b.global),
                         "r"(shared_address(b.stage)), "r"(4 * WORDS)
                         : "memory");
    }
}

DEVICE void copy_inbox_to_stage(const Buffers &b) {
    fence_proxy_async();
    mbar_arrive_expect(b.copied, 4 * WORDS);
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     address_in(READER, b.stage)),
                 "r"(shared_address(b.inbox)), "r"(4 * WORDS), "r"(address_in(READER, b.copied))
                 : "memory");
}

template <Channel channel> DEVICE int read_word(const Buffers &b, int i) {
    int value;
    if (channel == STORE_AT_WRITER || channel == COPY_AT_WRITER)
        asm volatile("ld.shared::cluster.b32 %0, [%1];"
                     : "=r"(value)
                     : "r"(address_in(WRITER, b.stage) + 4 * i)
                     : "memory");
    else if (channel == STORE_TO_GLOBAL || channel == COPY_TO_GLOBAL)
        asm volatile("ld.global.b32 %0, [%1];" : "=r"(value) : "l"(b.global + i) : "memory");
    else if (channel == COPY_PAST_L1)
        asm volatile("ld.global.cg.b32 %0, [%1];" : "=r"(value) : "l"(b.global + i) : "memory");
    else
        value = load_shared(b.stage + i);
    return value;
}

template <Channel channel, Weakness weakness>
__global__ __cluster_dims__(2) void hand_over(const int *tiles, int *global, int rounds) {
    constexpr bool STRONG_FULL = weakness != PUBLISH_AT_CTA_SCOPE,
                   STRONG_EMPTY = weakness != FREE_AT_CTA_SCOPE && weakness != FREE_AFTER_USE;
    constexpr bool READER_COPIES = channel == GLOBAL_TO_COPY || channel == REMOTE_TO_COPY;
    __shared__ alignas(128) int stage[WORDS], inbox[WORDS], scratch[CONFLICT_WORDS], done;
    __shared__ uint64_t full, empty, copied;
    Buffers buffers = {stage, inbox, global + blockIdx.x / 2 * WORDS, tiles, &copied};
    if (!threadIdx.x) {
        done = 0;
        mbar_init(&full, channel == COPY_TO_READER ? 1 : THREADS);
        mbar_init(&empty, THREADS);
        mbar_init(&copied, 1);
        fence_proxy_async();
    }
    cluster_sync();
    if (threadIdx.x >= THREADS) {
        keep_shared_busy(scratch, &done);
    } else if (blockIdx.x % 2 == WRITER) {
        // Only the thread that starts a multicast takes part, as nothing would hold the others in step.
        for (int round = 0; round < rounds && (channel != COPY_TO_READER || !threadIdx.x); round++) {
            wait_for<STRONG_EMPTY>(&empty, ~round & 1);
            write_buffer<channel>(buffers, &full, round);
            if (channel != COPY_TO_READER) arrive_at<STRONG_FULL>(READER, &full);
        }
    } else {
        unsigned wrong = 0;
#pragma unroll 1
        for (int round = 0; round < rounds; round++) {
            if (channel == COPY_TO_READER && !threadIdx.x) mbar_arrive_expect(&full, sizeof stage);
            wait_for<STRONG_FULL>(&full, round & 1);
            if (READER_COPIES) {
                if (!threadIdx.x && channel == REMOTE_TO_COPY) copy_inbox_to_stage(buffers);
                if (!threadIdx.x && channel == GLOBAL_TO_COPY)
                    expect_and_load(stage, buffers.global, sizeof stage, &copied);
                mbar_wait(&copied, round & 1);
            }
            __syncwarp();
            if (weakness == FREE_BEFORE_READING) arrive_at<true>(WRITER, &empty);
            int v[32];
#pragma unroll
            for (int k = 0; k < 32; k++) v[k] = read_word<channel>(buffers, conflicting(k));
            if (weakness == FREE_AFTER_USE) {
                int sum = 0;
#pragma unroll
                for (int k = 0; k < 32; k++) sum += v[k];
                if (sum < 0) __nanosleep(1);
            }
            if (channel == COPY_TO_READER || READER_COPIES) fence_proxy_async();
            if (channel == COPY_AT_WRITER || channel == COPY_TO_GLOBAL || channel == COPY_PAST_L1)
                fence_all_proxy_async();
            if (weakness != FREE_BEFORE_READING) arrive_at<STRONG_EMPTY>(WRITER, &empty);
            int tile = known_late(round % TILES), differences = 0;
#pragma unroll
            for (int k = 0; k < 32; k++) differences |= v[k] ^ tile;
            wrong += differences != 0;
        }
        tally(wrong, rounds);
    }
    if (!threadIdx.x) *(volatile int *)&done = 1;
    cluster_sync();
}

__global__ void fill_tiles(int *tiles) {
    for (int i = threadIdx.x; i < WORDS; i += blockDim.x) tiles[blockIdx.x * WORDS + i] = blockIdx.x;
}

// Each trial runs alone and with busy neighbours, and the counts are added.
template <Channel channel, Weakness weakness> void scope_trial(Role role, const std::string &form) {
    static int *tiles = device_zeros<int>(TILES * WORDS), *global = device_zeros<int>(GRID / 2 * WORDS);
    fill_tiles<<<TILES, 256>>>(tiles);
    for (int busy : {0, BUSY}) hand_over<channel, weakness><<<GRID, THREADS + busy>>>(tiles, global, 2000);
    report(role, "A1 " + form);
}
template <Channel channel> void scope_trials(const std::string &name) {
    scope_trial<channel, NONE>(LAWFUL, name + ": cluster scope");
    scope_trial<channel, FREE_AT_CTA_SCOPE>(HABIT, name + ": freed at CTA scope");
    constexpr bool PLAIN = channel == STORE_TO_READER || channel == STORE_AT_WRITER || channel == STORE_TO_GLOBAL;
    if constexpr (PLAIN) scope_trial<channel, FREE_AFTER_USE>(HABIT, name + ": freed at CTA scope after a branch");
    // A1 does not excuse publishing a plain store to a plain load.
    scope_trial<channel, PUBLISH_AT_CTA_SCOPE>(PLAIN ? FAULTY : HABIT, name + ": published at CTA scope");
}

// A13. A thread initializes mbarriers, a relaxed cluster barrier follows, and another warp arrives at once. Until then
// the words hold mbarriers with a large count, so an arrival that comes too soon is lost and the phase stays open.
enum Publication { UNFENCED, INIT_FENCE, RELEASING_BARRIER, INIT_AFTER_ARRIVE };

DEVICE void mbar_renew(uint64_t *bar, int count) {
    asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(shared_address(bar)) : "memory");
    mbar_init(bar, count);
}

template <Publication publication> __global__ __cluster_dims__(2) void init_then_arrive(bool remote, int rounds) {
    constexpr int BARS = 8;
    __shared__ int scratch[CONFLICT_WORDS];
    __shared__ uint64_t bars[BARS];
    int rank = blockIdx.x % 2;
    bool initializes = rank == 0 && threadIdx.x == 0, arrives = rank == remote && threadIdx.x == 32;
    auto renew_all = [&](int count) {
        for (int k = 0; k < BARS && initializes; k++) mbar_renew(&bars[k], count);
    };
    for (int k = 0; k < BARS && initializes; k++) mbar_init(&bars[k], 1000);
    unsigned wrong = 0;
    for (int round = 0; round < rounds; round++) {
        cluster_sync();
        // Slow stores for the inits to queue behind: none, the same warp's, or those of the whole CTA.
        if (rank == 0 && round % 3 && (round % 3 == 2 || threadIdx.x < 32)) {
#pragma unroll
            for (int k = 0; k < 32; k++) ((volatile int *)scratch)[conflicting(k)] = round;
        }
        if (publication != INIT_AFTER_ARRIVE) renew_all(1);
        if (publication == INIT_FENCE) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
        __syncwarp();
        if (publication == RELEASING_BARRIER)
            asm volatile("barrier.cluster.arrive.aligned;" ::: "memory");
        else
            asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
        if (publication == INIT_AFTER_ARRIVE) {
            if (initializes) delay(round % 1024);
            renew_all(1);
            __syncwarp();
        }
        asm volatile("barrier.cluster.wait.aligned;" ::: "memory");
        if (arrives) arrive_at<false>(0, &bars[BARS - 1]);
        cluster_sync();
        if (initializes) wrong += !mbar_test(&bars[BARS - 1], 0);
        renew_all(1000);
    }
    if (initializes) tally(wrong, rounds);
}

template <Publication publication> void init_trial(Role role, const std::string &form) {
    for (bool remote : {true, false}) {
        init_then_arrive<publication><<<2 * GRID, THREADS>>>(remote, 100000);
        report(role, "A13 " + form + (remote ? ": the peer arrives" : ": another warp arrives"));
    }
}

int main() {
    scope_trials<STORE_TO_READER>("st.shared::cluster, ld.shared");
    scope_trials<STORE_AT_WRITER>("st.shared, ld.shared::cluster");
    scope_trials<STORE_TO_GLOBAL>("st.global, ld.global");
    scope_trials<COPY_TO_READER>("multicast, ld.shared");
    scope_trials<COPY_AT_WRITER>("bulk load, ld.shared::cluster");
    scope_trials<COPY_TO_GLOBAL>("bulk store, ld.global");
    scope_trials<COPY_PAST_L1>("bulk store, ld.global.cg");
    scope_trials<GLOBAL_TO_COPY>("st.global, bulk load");
    scope_trials<REMOTE_TO_COPY>("st.shared::cluster, bulk copy");
    scope_trial<STORE_TO_READER, FREE_BEFORE_READING>(FAULTY, "st.shared::cluster, ld.shared: freed before the loads");
    scope_trial<COPY_TO_READER, FREE_BEFORE_READING>(FAULTY, "multicast, ld.shared: freed before the loads");
    init_trial<RELEASING_BARRIER>(LAWFUL, "releasing barrier");
    init_trial<INIT_FENCE>(LAWFUL, "fence.mbarrier_init, relaxed barrier");
    init_trial<UNFENCED>(HABIT, "relaxed barrier");
    init_trial<INIT_AFTER_ARRIVE>(FAULTY, "init after the barrier's arrive");
    return exit_status;
}
