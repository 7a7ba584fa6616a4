/* What can be wrong with a kernel. The names are part of the contract. */
#ifndef WARPSPIN_MODELS_KINDS_H
#define WARPSPIN_MODELS_KINDS_H

#define KIND_DEADLOCK 0
#define KIND_BARRIER_MISMATCH 1
#define KIND_MBARRIER_UNINITIALIZED 2
#define KIND_MBARRIER_OVERFLOW 3
#define KIND_MBARRIER_PHASE_OVERRUN 4
#define KIND_SHARED_RACE 5
#define KIND_GLOBAL_RACE 6
#define KIND_TMEM_RACE 7
#define KIND_TENSORMAP_RACE 8
#define KIND_REGISTER_RACE 9
#define KIND_MISSING_PROXY_FENCE 10
#define KIND_TMEM_MULTIPLE_DEALLOC 11
#define KIND_TMEM_USE_AFTER_DEALLOC 12
#define KIND_TMEM_UNALLOCATED 13
#define KIND_TMEM_LEAK 14
#define KIND_TMEM_PAIR_MISMATCH 15
#define KIND_EARLY_EXIT 16
#define KIND_OUT_OF_BOUNDS 17
#define KIND_LAUNCH_TOO_SMALL 18
#define KIND_UNINITIALIZED_READ 19
#define KIND_FAILED_ASSERT 20
#define KIND_COUNT 21

#define FINDING_KINDS(X)                                                                                               \
    X(DEADLOCK, "deadlock", "Some warps wait for ever.")                                                               \
    X(BARRIER_MISMATCH, "barrier_mismatch", "Threads disagree about a barrier or a collective instruction.")           \
    X(MBARRIER_UNINITIALIZED, "mbarrier_uninitialized", "An mbarrier is used outside its lifetime.")                   \
    X(MBARRIER_OVERFLOW, "mbarrier_overflow", "An mbarrier gets more arrivals or bytes than it expects.")              \
    X(MBARRIER_PHASE_OVERRUN, "mbarrier_phase_overrun", "An mbarrier moves on before a wait has seen its phase.")      \
    X(SHARED_RACE, "shared_race", "Nothing orders two conflicting accesses to shared memory.")                         \
    X(GLOBAL_RACE, "global_race", "Nothing orders two conflicting accesses to global memory.")                         \
    X(TMEM_RACE, "tmem_race", "Nothing orders two conflicting accesses to tensor memory.")                             \
    X(TENSORMAP_RACE, "tensormap_race", "A tensor map changes while a copy may read it.")                              \
    X(REGISTER_RACE, "register_race", "A register is touched while a wgmma uses it.")                                  \
    X(MISSING_PROXY_FENCE, "missing_proxy_fence", "Two ordered accesses through different proxies lack a fence.")      \
    X(TMEM_MULTIPLE_DEALLOC, "tmem_multiple_dealloc", "One tensor memory allocation is freed more than once.")         \
    X(TMEM_USE_AFTER_DEALLOC, "tmem_use_after_dealloc", "Tensor memory is freed while it may still be in use.")        \
    X(TMEM_UNALLOCATED, "tmem_unallocated", "Tensor memory is used, freed or requested without a right to it.")        \
    X(TMEM_LEAK, "tmem_leak", "A CTA exits with tensor memory allocated.")                                             \
    X(TMEM_PAIR_MISMATCH, "tmem_pair_mismatch", "The two CTAs of a pair do not manage tensor memory alike.")           \
    X(EARLY_EXIT, "early_exit", "A CTA's shared memory may be touched after its exit or before its start.")            \
    X(OUT_OF_BOUNDS, "out_of_bounds", "An access lies outside its memory, or is misaligned.")                          \
    X(LAUNCH_TOO_SMALL, "launch_too_small", "The launch does not exercise the whole protocol.")                        \
    X(UNINITIALIZED_READ, "uninitialized_read", "Shared memory is read that nothing has written.")                     \
    X(FAILED_ASSERT, "failed_assert", "An assert fails under this launch.")

#endif
