// A16, relaxed-flag-acquire. CTAs work in pairs. One writes data and releases a flag; the other polls the flag and
// reads the data. The reader has read the same words in the round before, so its caches hold the old values.
#include "trial.cuh"

enum Poll { LD_ACQUIRE, LD_RELAXED, LD_VOLATILE, CAS_RELAXED };
enum Read { PLAIN, CACHE_GLOBAL, VOLATILE, ATOMIC };
enum Shape {
    ONE_POLLS,    // one thread polls and bar.sync follows, as in stream-K
    EACH_POLLS,   // each thread has a flag of its own
    READ_IN_LOOP, // the data is read after each poll, before the flag's value is looked at
};

// One CTA to an SM, so that both of a pair run at once and have different L1 caches. Those beyond the pairs make
// traffic.
constexpr int THREADS = 128, PAIRS = 48, GRID = SMS, ROOM = 120 * 1024;
constexpr int SPREAD = 32, WORDS = PAIRS * THREADS * SPREAD; // each word has a line to itself

template <Poll poll> DEVICE int read_flag(int *flag) {
    int value;
    if (poll == LD_ACQUIRE) asm volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    if (poll == LD_RELAXED) asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
    if (poll == LD_VOLATILE) value = *(volatile int *)flag;
    if (poll == CAS_RELAXED) value = atomicCAS(flag, -1, -1);
    return value;
}
template <Read read> DEVICE int read_data(int *data) {
    int value;
    if (read == PLAIN) asm volatile("ld.global.b32 %0, [%1];" : "=r"(value) : "l"(data) : "memory");
    if (read == CACHE_GLOBAL) asm volatile("ld.global.cg.b32 %0, [%1];" : "=r"(value) : "l"(data) : "memory");
    if (read == VOLATILE) value = *(volatile int *)data;
    if (read == ATOMIC) value = atomicAdd(data, 1);
    return value;
}
DEVICE void release_flag(int *flag, int value) {
    asm volatile("st.release.gpu.global.b32 [%0], %1;" ::"l"(flag), "r"(value) : "memory");
}

// Crowds the lines of the first flag of some pairs, so that polls take longer than reads of data. Gives up after 4 s.
DEVICE void crowd_flags(int *flags, const volatile int *pairs_done) {
    for (long long start = clock64(); *pairs_done < PAIRS && clock64() - start < 20 * PATIENCE;)
        for (int k = 0; k < 4; k++) atomicAdd(flags + (blockIdx.x + k) % PAIRS * THREADS * SPREAD + 1, threadIdx.x);
}

template <Shape shape, Poll poll, Read read>
__global__ void pass_message(int *all_data, int *flags, int *replies, int rounds) {
    int *pairs_done = replies + PAIRS * SPREAD;
    if (blockIdx.x >= 2 * PAIRS) return crowd_flags(flags, pairs_done);
    int pair = blockIdx.x / 2, own = (pair * THREADS + threadIdx.x) * SPREAD;
    int *data = all_data + own, *flag = flags + own, *reply = replies + pair * SPREAD;
    bool has_flag = shape != ONE_POLLS || !threadIdx.x;
    unsigned wrong = 0;
    for (int round = 1; round <= rounds; round++) {
        int message = 2 * round; // an atomic read adds one, which must not look like the next message
        if (blockIdx.x % 2 == 0) {
            *data = message;
            if (shape == ONE_POLLS) __syncthreads();
            if (has_flag) release_flag(flag, round);
            if (!threadIdx.x) spin_until([=] { return read_flag<LD_ACQUIRE>(reply) == round; });
            __syncthreads();
            continue;
        }
        int value;
        if (has_flag)
            spin_until([&] {
                int seen = read_flag<poll>(flag);
                if (shape == READ_IN_LOOP) value = read_data<read>(data);
                return seen == round;
            });
        if (shape == ONE_POLLS) __syncthreads();
        if (shape != READ_IN_LOOP) value = read_data<read>(data);
        wrong += value != message;
        __syncthreads();
        if (!threadIdx.x) release_flag(reply, round);
    }
    if (blockIdx.x % 2) tally(wrong, rounds);
    if (blockIdx.x % 2 && !threadIdx.x) atomicAdd(pairs_done, 1);
}

template <Shape shape, Poll poll, Read read> void trial(Role role) {
    static const char *const shapes[] = {"one thread polls", "each thread polls", "read within the loop"};
    static const char *const polls[] = {"ld.acquire", "ld.relaxed", "ld.volatile", "atom.cas"};
    static const char *const reads[] = {"plain ld", "ld.cg", "ld.volatile", "atom.add"};
    int *words = device_zeros<int>(3 * WORDS);
    auto kernel = pass_message<shape, poll, read>;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, ROOM));
    // Each trial runs alone and, more slowly, with traffic. The counts are added.
    for (int grid : {2 * PAIRS, GRID}) {
        check(cudaMemset(words, 0, 3 * WORDS * sizeof *words));
        kernel<<<grid, THREADS, ROOM>>>(words, words + WORDS, words + 2 * WORDS, grid == GRID ? 5000 : 20000);
    }
    report(role, std::string("A16 ") + shapes[shape] + ": flag by " + polls[poll] + ", data by " + reads[read]);
    check(cudaFree(words));
}
template <Shape shape, Poll poll> void reads_past_l1() {
    trial<shape, poll, CACHE_GLOBAL>(HABIT);
    trial<shape, poll, VOLATILE>(HABIT);
    trial<shape, poll, ATOMIC>(HABIT);
}
template <Shape shape> void trials() {
    trial<shape, LD_ACQUIRE, PLAIN>(LAWFUL);
    trial<shape, LD_RELAXED, PLAIN>(FAULTY);
    reads_past_l1<shape, LD_RELAXED>();
    reads_past_l1<shape, LD_VOLATILE>();
    reads_past_l1<shape, CAS_RELAXED>();
}

int main() {
    trials<ONE_POLLS>();
    trials<EACH_POLLS>();
    trial<READ_IN_LOOP, LD_ACQUIRE, VOLATILE>(LAWFUL);
    trial<READ_IN_LOOP, LD_RELAXED, CACHE_GLOBAL>(HABIT);
    trial<READ_IN_LOOP, LD_RELAXED, VOLATILE>(HABIT);
    return exit_status;
}
