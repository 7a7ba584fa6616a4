// What the trials share: counters, bounded waits, and thin wrappers over PTX.
// No wrapper hides a fence or a barrier. Every wait has a bound, so a broken protocol cannot hang the GPU.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>

#define DEVICE __device__ __forceinline__

constexpr int SMS = 132;                    // of an H100 SXM; grids are multiples of it
constexpr long long PATIENCE = 400'000'000; // cycles, about 0.2 s

struct Counts {
    unsigned long long wrong, tried, timeouts;
};
__device__ Counts counts;
__device__ int always_zero;

DEVICE void tally(unsigned wrong, unsigned tried) {
    if (wrong) atomicAdd(&counts.wrong, wrong);
    atomicAdd(&counts.tried, tried);
}

// Gives `value` by way of a volatile load. ptxas cannot move a comparison with it above an earlier release.
DEVICE int known_late(int value) { return value ^ *(volatile int *)&always_zero; }

// After one time-out every wait of the kernel gives up early, and the trial is void.
template <typename Condition> DEVICE void spin_until(Condition holds) {
    long long start = clock64();
#pragma unroll 1
    for (unsigned tries = 1; !holds(); tries++) {
        if (tries % 64) continue;
        if (*(volatile unsigned long long *)&counts.timeouts) return;
        if (clock64() - start > PATIENCE) atomicAdd(&counts.timeouts, 1);
    }
}
DEVICE void delay(int cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {
    }
}

// Shared memory and barriers.

DEVICE uint32_t shared_address(const void *p) { return (uint32_t)__cvta_generic_to_shared(p); }
DEVICE int load_shared(const int *p) {
    int value;
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(value) : "r"(shared_address(p)) : "memory");
    return value;
}
DEVICE void bar_sync(int id, int threads) { asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory"); }
DEVICE void bar_arrive(int id, int threads) { asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory"); }

// The index of a lane's k-th word, for k below 32. All lanes fall in one bank, so each access takes 32 passes.
constexpr int CONFLICT_WORDS = 2048;
DEVICE int conflicting(int k) { return threadIdx.x % 32 * 32 + k * 33; }

// Fills the SM's queue of shared accesses, so that those of other warps are slow. Gives up after about 4 s.
DEVICE void keep_shared_busy(const volatile int *scratch, const volatile int *done) {
    int sum = 0;
    for (long long start = clock64(); !*done && clock64() - start < 20 * PATIENCE;) {
#pragma unroll
        for (int k = 0; k < 32; k++) sum |= scratch[conflicting(k)];
    }
    asm volatile("" ::"r"(sum));
}

DEVICE void mbar_init(uint64_t *bar, int count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(bar)), "r"(count) : "memory");
}
DEVICE void mbar_arrive(uint64_t *bar) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(bar)) : "memory");
}
DEVICE void mbar_arrive_expect(uint64_t *bar, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(bar)), "r"(bytes)
                 : "memory");
}
#define MBAR_PROBE(name, instruction)                                                                                  \
    DEVICE bool name(uint64_t *bar, int parity) {                                                                      \
        unsigned done;                                                                                                 \
        asm volatile("{.reg .pred p; " instruction ".shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"              \
                     : "=r"(done)                                                                                      \
                     : "r"(shared_address(bar)), "r"(parity)                                                           \
                     : "memory");                                                                                      \
        return done;                                                                                                   \
    }
MBAR_PROBE(mbar_test, "mbarrier.test_wait.parity")
MBAR_PROBE(mbar_try, "mbarrier.try_wait.parity")
MBAR_PROBE(mbar_try_cluster, "mbarrier.try_wait.parity.acquire.cluster")
DEVICE void mbar_wait(uint64_t *bar, int parity) {
    spin_until([=] { return mbar_try(bar, parity); });
}

// Bulk copies and the tensor cores.

DEVICE void fence_proxy_async() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
// Announces the bytes on `bar` and starts the copy.
DEVICE void expect_and_load(void *to, const void *from, int bytes, uint64_t *bar) {
    mbar_arrive_expect(bar, bytes);
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                     shared_address(to)),
                 "l"(from), "r"(bytes), "r"(shared_address(bar))
                 : "memory");
}

// Two f16 copies of a small integer.
DEVICE int as_halves(int number) {
    int word;
    asm("cvt.rn.f16x2.f32 %0, %1, %1;" : "=r"(word) : "f"((float)number));
    return word;
}
constexpr int HALF_ONES = 0x3c003c00;

#define FOUR_SUMS(d, at) "+f"(d[at]), "+f"(d[at + 1]), "+f"(d[at + 2]), "+f"(d[at + 3])
// Adds the sum of each row of a 16 x 16 f16 matrix to d.
DEVICE void mma_row_sums(float (&d)[4], int a0, int a1, int a2, int a3) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%8}, {%0,%1,%2,%3};"
        : FOUR_SUMS(d, 0)
        : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(HALF_ONES)
        : "memory");
}

// The host's side.

inline void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(2);
}
template <typename T> T *device_zeros(size_t count) {
    void *p;
    check(cudaMalloc(&p, count * sizeof(T)));
    check(cudaMemset(p, 0, count * sizeof(T)));
    return (T *)p;
}

// A habit may give any count. A lawful form must give no wrong value, and a faulty one should give some.
enum Role { HABIT, LAWFUL, FAULTY };
inline int exit_status;

// Waits for the kernels in flight, prints their counts and clears them.
inline void report(Role role, const std::string &form) {
    static const char *const roles[] = {"habit", "lawful", "faulty"};
    Counts seen, none = {};
    check(cudaGetLastError());
    check(cudaMemcpyFromSymbol(&seen, counts, sizeof seen));
    check(cudaMemcpyToSymbol(counts, &none, sizeof none));
    const char *remark = "";
    if (role == FAULTY && !seen.wrong) remark = "  (the fault did not show)";
    if (role == LAWFUL && seen.wrong) remark = "  (THE TRIAL IS WRONG)", exit_status = 1;
    if (seen.timeouts) remark = "  (VOID: a wait timed out)", exit_status = 1;
    printf("%-6s %10llu of %10llu  %s%s\n", roles[role], seen.wrong, seen.tried, form.c_str(), remark);
    fflush(stdout);
}
