/* Where shipped kernels lean on more than the ISA promises, and what a check does about each by default. */
#ifndef WARPSPIN_MODELS_ASSUMPTIONS_H
#define WARPSPIN_MODELS_ASSUMPTIONS_H

#define POLICY_ASSUME 0 /* silent, but listed in the report when relied on */
#define POLICY_WARN 1
#define POLICY_REPORT 2  /* an error, or inconclusive where the alternatives cannot be explored */
#define POLICY_BY_ARCH 3 /* assumed below sm_70; from there reported, or warned of between volatile accesses */

/* The numbers are those of the manual: A1 is 1. */
#define ASSUME_NOTHING 0
#define ASSUME_REMOTE_ARRIVE_SCOPE 1
#define ASSUME_READ_THEN_ASYNC_WRITE 2
#define ASSUME_CP_ASYNC_FEEDS_MMA 3
#define ASSUME_TCGEN05_FENCES 4
#define ASSUME_TENSOR_PIPE_IN_ORDER 5
#define ASSUME_TMEM_LOAD_BY_USE 6
#define ASSUME_TMEM_STORE_UNWAITED 7
#define ASSUME_WARPGROUP_COMPLETION 8
#define ASSUME_ALIGNED_PER_WARP 9
#define ASSUME_ELECT_LOWEST_LANE 10
#define ASSUME_FRESH_PARITY 11
#define ASSUME_EARLY_BYTES 12
#define ASSUME_INIT_UNFENCED 13
#define ASSUME_EXIT_CLEANUP 14
#define ASSUME_CTA_LAUNCH_ORDER 15
#define ASSUME_RELAXED_FLAG_ACQUIRE 16
#define ASSUME_GROUP_COVERS_MAP_READ 17
#define ASSUME_DUPLICATE_WRITES 18
#define ASSUME_LOCK_STEP_WARPS 19
#define ASSUME_SETMAXNREG_UNCHANGED 20
#define ASSUME_COMMIT_AT_EXIT 21
#define ASSUME_STORE_AT_EXIT 22
#define ASSUME_REUSE_WITHOUT_INVAL 23
#define ASSUME_UNWAITED_BARRIER 24
#define ASSUME_FLAGS_IN_ONE_ORDER 25
#define ASSUME_CONVERGED_LANES 26
#define ASSUME_ALLOC_THEN_ASYNC_WRITE 27
#define ASSUME_PENDING_READ_THEN_ASYNC_WRITE 28
#define ASSUME_SYNCTHREADS_BY_COUNT 29
#define ASSUME_ABSENT_LANE_UNUSED 30
#define ASSUME_ACTIVEMASK_IS_WHOLE 31
#define ASSUME_WARPID_IS_INDEX 32
#define ASSUME_UNWRITTEN_IS_UNUSED 33
#define ASSUME_INPUTS_IN_RANGE 34
#define ASSUME_ARRIVE_THEN_SYNC 35
#define ASSUME_EARLY_ARRIVAL 36
#define ASSUME_COMMIT_AT_PEER_EXIT 37
#define ASSUME_PLAIN_READ_SEEDS_CAS 38
#define ASSUME_ASSERTS_HOLD 39
#define ASSUME_LOOPS_END 40
#define ASSUME_CANCELS_IN_ORDER 41
#define ASSUME_HOST_MAP_VISIBLE 42
#define ASSUME_LAUNCH_RUNS_ALONE 43
#define ASSUME_TEXTURES_UNWRITTEN 44
#define ASSUME_LANES_REJOIN 45
#define ASSUME_STREAMS_OVERLAP 46
#define ASSUME_LAUNCHES_END_IN_ORDER 47
#define ASSUME_RUNTIME_CALLS_SUCCEED 48
#define ASSUME_SHORT_VECTORS_ARE_WHOLE 49
#define ASSUMPTION_END 50

/* Each one's name, default policy and meaning. */
#define ASSUMPTIONS(X)                                                                                                 \
    X(REMOTE_ARRIVE_SCOPE, "remote-arrive-scope", ASSUME,                                                              \
      "a remote arrival and its wait at CTA scope free buffers and publish asynchronous data")                         \
    X(READ_THEN_ASYNC_WRITE, "read-then-async-write", WARN,                                                            \
      "a read needs no proxy fence before an asynchronous write of the same bytes")                                    \
    X(CP_ASYNC_FEEDS_MMA, "cp-async-feeds-mma", ASSUME, "cp.async data reaches an mma with no proxy fence")            \
    X(TCGEN05_FENCES, "tcgen05-fences", ASSUME, "release and acquire order tcgen05 work with no thread_sync fence")    \
    X(TENSOR_PIPE_IN_ORDER, "tensor-pipe-in-order", ASSUME, "one thread's tcgen05.mma and tcgen05.cp run in order")    \
    X(TMEM_LOAD_BY_USE, "tmem-load-by-use", ASSUME, "a tcgen05.ld is complete once its result has been used")          \
    X(TMEM_STORE_UNWAITED, "tmem-store-unwaited", WARN,                                                                \
      "a tcgen05.st that is not waited for precedes later loads and writes")                                           \
    X(WARPGROUP_COMPLETION, "warpgroup-completion", ASSUME,                                                            \
      "one warp's wgmma wait covers the reads of its whole warpgroup")                                                 \
    X(ALIGNED_PER_WARP, "aligned-per-warp", ASSUME, "an aligned barrier needs one instruction per warp, not per CTA")  \
    X(ELECT_LOWEST_LANE, "elect-lowest-lane", ASSUME, "elect.sync picks the lowest lane of its mask")                  \
    X(FRESH_PARITY, "fresh-parity", ASSUME, "a wait for parity 1 passes on a new mbarrier")                            \
    X(EARLY_BYTES, "early-bytes", ASSUME, "bytes may land before their expect_tx within one phase")                    \
    X(INIT_UNFENCED, "init-unfenced", WARN, "a relaxed barrier publishes an mbarrier.init with no fence")              \
    X(EXIT_CLEANUP, "exit-cleanup", ASSUME, "a CTA may exit with global writes in flight and mbarriers still valid")   \
    X(CTA_LAUNCH_ORDER, "cta-launch-order", WARN, "CTAs start in index order, as many at once as fit")                 \
    X(RELAXED_FLAG_ACQUIRE, "relaxed-flag-acquire", WARN,                                                              \
      "a relaxed read of a flag acquires data that is then accessed past L1")                                          \
    X(GROUP_COVERS_MAP_READ, "group-covers-map-read", WARN,                                                            \
      "a bulk-group wait covers the tensor map reads of loads that complete on an mbarrier")                           \
    X(DUPLICATE_WRITES, "duplicate-writes", WARN, "unordered writes of one value to one place do no harm")             \
    X(LOCK_STEP_WARPS, "lock-step-warps", BY_ARCH, "the lanes of a warp run in step")                                  \
    X(SETMAXNREG_UNCHANGED, "setmaxnreg-unchanged", ASSUME, "setmaxnreg with the current count does nothing")          \
    X(COMMIT_AT_EXIT, "commit-at-exit", WARN, "an mbarrier or its CTA may end before its own tcgen05.commit arrives")  \
    X(STORE_AT_EXIT, "store-at-exit", WARN, "a CTA may exit while its own bulk store reads shared memory")             \
    X(REUSE_WITHOUT_INVAL, "reuse-without-inval", REPORT,                                                              \
      "an mbarrier that nobody uses any more needs no mbarrier.inval")                                                 \
    X(UNWAITED_BARRIER, "unwaited-barrier", WARN, "arrivals at a named barrier that nobody waits at are meant")        \
    X(FLAGS_IN_ONE_ORDER, "flags-in-one-order", ASSUME,                                                                \
      "an atomic takes its lanes in order, and no read sees a write that can only come after it")                      \
    X(CONVERGED_LANES, "converged-lanes", ASSUME,                                                                      \
      "lanes that run one mbarrier or flag instruction meet there and take it together")                               \
    X(ALLOC_THEN_ASYNC_WRITE, "alloc-then-async-write", WARN,                                                          \
      "the address that tcgen05.alloc stores needs no proxy fence before a copy reuses its bytes")                     \
    X(PENDING_READ_THEN_ASYNC_WRITE, "pending-read-then-async-write", REPORT,                                          \
      "a load whose result is still unused is over before its bytes are released to an asynchronous write")            \
    X(SYNCTHREADS_BY_COUNT, "syncthreads-by-count", WARN,                                                              \
      "__syncthreads only counts the threads that have not exited, wherever they meet it")                             \
    X(ABSENT_LANE_UNUSED, "absent-lane-unused", WARN, "what a shuffle reads from an absent lane is thrown away")       \
    X(ACTIVEMASK_IS_WHOLE, "activemask-is-whole", WARN, "activemask names every lane that will come by")               \
    X(WARPID_IS_INDEX, "warpid-is-index", WARN, "%warpid is the warp's index in its CTA")                              \
    X(UNWRITTEN_IS_UNUSED, "unwritten-is-unused", WARN,                                                                \
      "what is read from shared memory that nothing wrote is thrown away")                                             \
    X(INPUTS_IN_RANGE, "inputs-in-range", WARN,                                                                        \
      "an input that the kernel does not test keeps its accesses in bounds and aligned")                               \
    X(ARRIVE_THEN_SYNC, "arrive-then-sync", WARN,                                                                      \
      "a warp that arrives at a barrier and then waits there in the same round counts twice")                          \
    X(EARLY_ARRIVAL, "early-arrival", WARN,                                                                            \
      "an arrival may come before any wait has seen the last phase, if no phase can be missed")                        \
    X(COMMIT_AT_PEER_EXIT, "commit-at-peer-exit", WARN,                                                                \
      "a tcgen05.commit has reached a CTA once a later one of the same thread has")                                    \
    X(PLAIN_READ_SEEDS_CAS, "plain-read-seeds-cas", WARN,                                                              \
      "a plain read may race with atomics if it only seeds a compare-and-swap")                                        \
    X(ASSERTS_HOLD, "asserts-hold", ASSUME, "unknown data passes the kernel's asserts")                                \
    X(LOOPS_END, "loops-end", ASSUME, "a loop that only computes comes to an end")                                     \
    X(CANCELS_IN_ORDER, "cancels-in-order", ASSUME,                                                                    \
      "try_cancel wins the clusters in index order, and none of the first wave")                                       \
    X(HOST_MAP_VISIBLE, "host-map-visible", ASSUME,                                                                    \
      "a tensor map that the host wrote to global memory needs no acquire")                                            \
    X(LAUNCH_RUNS_ALONE, "launch-runs-alone", ASSUME,                                                                  \
      "no other launch touches this one's memory, whatever griddepcontrol lets overlap")                               \
    X(TEXTURES_UNWRITTEN, "textures-unwritten", ASSUME,                                                                \
      "the launch does not write the memory behind a texture that it reads")                                           \
    X(LANES_REJOIN, "lanes-rejoin", REPORT,                                                                            \
      "lanes that slept, spun or waited apart rejoin their warp where the branch ends")                                \
    X(STREAMS_OVERLAP, "streams-overlap", WARN, "launches that may overlap on one device really run at once")          \
    X(LAUNCHES_END_IN_ORDER, "launches-end-in-order", WARN,                                                            \
      "a dependent launch that never waits still ends after the launch before it")                                     \
    X(RUNTIME_CALLS_SUCCEED, "runtime-calls-succeed", ASSUME, "a kernel's launches and allocations find room")         \
    X(SHORT_VECTORS_ARE_WHOLE, "short-vectors-are-whole", ASSUME,                                                      \
      "a strong load of a vector of up to 8 bytes gets all its items from one store")

#endif
