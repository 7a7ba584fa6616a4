/* The library of warpspin's models. docs/models.md says how to read and edit one. */
#include "kinds.h"
#include "assumptions.h"
#include "sketch.pml"

/* ---- The rest of the language: grids, addresses, clauses, and a statement for every op ---- */

#ifndef WARPSPIN_LISTS
mtype = {
    ld, st, atom, ldmatrix, stmatrix, tensormap_cp_fenceproxy, cp_async, cp_async_bulk, cp_async_bulk_store, st_async,
    clusterlaunchcontrol_try_cancel, wgmma_mma_async, tcgen05_cp, tcgen05_shift, tcgen05_st, converge, fence,
    fence_mbarrier_init, fence_proxy_tensormap_release, cp_async_commit_group, cp_async_wait_group, wgmma_commit_group,
    wgmma_wait_group, tcgen05_wait_st, tcgen05_use, wgmma_use, group_commit, group_wait, bar_wait, barrier_cluster_arrive,
    barrier_cluster_wait, mbarrier_inval, mbarrier_arrive_count, mbarrier_test_wait, mbarrier_peek,
    cp_async_mbarrier_arrive, tcgen05_relinquish_alloc_permit, setmaxnreg, fails, not_followed
}
#endif

/* -- Declarations -- */

/* As begin_kernel, for several CTAs. Each `cluster_size` of them in a row are a cluster. */
#define begin_grid(arch, warps, ctas, cluster_size) \
    int cta, warp; \
    WARPSPIN_DECLARATION(begin_grid, SAY_KERNEL, arch, warps, ctas, cluster_size); \
    for (sketch_index : 0 .. (ctas) * (warps) - 1) { \
        cta = sketch_index / (warps); \
        warp = sketch_index % (warps)

#define last_warp_lanes(mask) WARPSPIN_DECLARATION(last_warp_lanes, SAY_LAST_LANES, mask, 0, 0, 0)
#define residency(clusters, ctas_per_sm) WARPSPIN_DECLARATION(residency, SAY_RESIDENCY, clusters, ctas_per_sm, 0, 0)
#define cta_on_sm(cta, sm) WARPSPIN_DECLARATION(cta_on_sm, SAY_PLACEMENT, cta, sm, 0, 0)
#define cooperative_launch() WARPSPIN_DECLARATION(cooperative_launch, SAY_COOPERATIVE, 0, 0, 0, 0)
#define set_policy(assumption, policy) WARPSPIN_DECLARATION(set_policy, SAY_POLICY, assumption, policy, 0, 0)
#define relies_on(assumption) WARPSPIN_DECLARATION(relies_on, SAY_RELIANCE, assumption, 0, 0, 0)

/* What the solver found of two accesses, by the numbers that known_as gives them. */
#define never_collide(first, second) WARPSPIN_DECLARATION(never_collide, SAY_APART, first, second, 0, 0)
#define can_collide(first, second) WARPSPIN_DECLARATION(can_collide, SAY_MEETING, first, second, 0, 0)
#define write_alike(first, second) WARPSPIN_DECLARATION(write_alike, SAY_AGREEMENT, first, second, 0, 0)

/* The model may show an error, but cannot verify the kernel. */
#define incomplete(reason) WARPSPIN_DECLARATION(incomplete, SAY_INCOMPLETE, 0, 0, 0, 0)

/* Names for the reports of `warpspin check`. */
#define made_from(kernel, ptx_file, launch, exit_line) WARPSPIN_DECLARATION(made_from, SAY_ORIGIN, exit_line, 0, 0, 0)
#define source_file(path) WARPSPIN_DECLARATION(source_file, SAY_SOURCE_FILE, 0, 0, 0, 0)
#define shared_memory(bytes, most_for_two_ctas) \
    WARPSPIN_DECLARATION(shared_memory, SAY_SHARED_MEMORY, bytes, most_for_two_ctas, 0, 0)
#define region(name, address) WARPSPIN_DECLARATION(region, SAY_REGION, address, 0, 0, 0)

/* The stripes that follow are the bytes of FOOTPRINT(number), by ascending offset. A stripe is `count` runs of `length`
 * bytes, each `stride` bytes and `lane_stride` lanes after the one before. */
#define footprint(number) WARPSPIN_DECLARATION(footprint, SAY_FOOTPRINT, number, 0, 0, 0)
#define stripe(offset, length, lanes, count, stride, lane_stride) \
    WARPSPIN_STRIPE(offset, length, lanes, count, stride, lane_stride)
#define span(offset, length, lanes) WARPSPIN_STRIPE(offset, length, lanes, 1, 0, 0)

/* -- Operands -- */

#define SHARED(offset) (SHARED_BASE + (offset))
#define GLOBAL(offset) (GLOBAL_BASE + (offset))
#define TMEM(column, lane) (TMEM_BASE + (column) * TMEM_LANES + (lane))
/* The same place in the CTA of that rank. */
#define mapa(address, rank) ((address) + (((rank) + 1) << RANK_SHIFT))

#define BYTES(size) PLAIN_FOOTPRINT(FORM_WHOLE, size)
#define PER_LANE(size) PLAIN_FOOTPRINT(FORM_PER_LANE, size)
#define COLUMNS(count) BYTES((count) * TMEM_LANES)
#define FOOTPRINT(number) (number)

#define LANES(first, last) ((ALL << (first)) & ~(ALL << (last) << 1))
#define ALL_THREADS 0

/* -- Clauses about a whole statement -- */

#define by(mask) WARPSPIN_CLAUSE(SAY_BY, mask)
#define at(ptx_line) WARPSPIN_CLAUSE(SAY_AT, ptx_line)

/* -- Clauses that add an op -- */

#define WARPSPIN_TOUCH(mode, flags, address, footprint) \
    WARPSPIN_AND(WARPSPIN_ACCESS(UNIT_OF_STATEMENT, mode, FOR_ANY_LANES, 0), flags, address, footprint, 0)
#define reads(address, footprint) WARPSPIN_TOUCH(MODE_READ, 0, address, footprint)
#define writes(address, footprint) WARPSPIN_TOUCH(MODE_WRITE, 0, address, footprint)
#define updates(address, footprint) WARPSPIN_TOUCH(MODE_UPDATE, 0, address, footprint)
#define reads_map(address) WARPSPIN_TOUCH(MODE_READ, IS_MAP_READ, address, BYTES(TENSOR_MAP_SIZE))
#define signals(barrier, arrivals, bytes) \
    WARPSPIN_AND(WARPSPIN_ON_MBARRIER(OP_SIGNAL, UNIT_OF_STATEMENT, 0, 0, FOR_ANY_LANES), 0, barrier, arrivals, bytes)
/* With no count, the bytes are those of the access before it. */
#define complete_tx(...) WARPSPIN_THIRD(__VA_ARGS__, WARPSPIN_COMPLETE_SOME, WARPSPIN_COMPLETE_ALL, 0)(__VA_ARGS__)
#define WARPSPIN_COMPLETE_SOME(barrier, bytes) signals(barrier, 0, -(bytes))
#define WARPSPIN_COMPLETE_ALL(barrier) signals(barrier, BYTES_WRITTEN, 0)

/* A flag is a word whose value steers a warp. A model knows the value by the number of writes that made it. */
#define WARPSPIN_FLAG(mode, flags, address, bytes, count) \
    WARPSPIN_AND(OP_CODE(OP_FLAG, 0, mode, 0, 0, 0, 0), flags, address, bytes, count)
#define sets(address, bytes) WARPSPIN_FLAG(MODE_WRITE, 0, address, bytes, AFTER_ANY_WRITES)
#define adds_to(address, bytes) WARPSPIN_FLAG(MODE_UPDATE, IS_COMMUTING, address, bytes, AFTER_ANY_WRITES)
#define sees(address, bytes, count) WARPSPIN_FLAG(MODE_READ, 0, address, bytes, count)
#define exchanges(address, bytes, count) WARPSPIN_FLAG(MODE_UPDATE, 0, address, bytes, count)
#define polls(address, bytes, count) WARPSPIN_FLAG(MODE_READ, IS_SPINNING, address, bytes, count)
#define awaits(address, bytes, count) polls(address, bytes, count) with(IS_BLOCKING)
#define awaits_at_least(address, bytes, count) awaits(address, bytes, count) with(IS_AT_LEAST)

/* -- Clauses about the last op -- */

#define with(flags) WARPSPIN_CLAUSE(SAY_WITH, flags)
#define without(flags) WARPSPIN_CLAUSE(SAY_WITHOUT, flags)
#define against(ptx_line) WARPSPIN_CLAUSE(SAY_AGAINST, ptx_line)
#define relaxed(scope) WARPSPIN_CLAUSE(SAY_ORDERING, OP_CODE(0, 0, 0, ORDER_RELAXED, scope, 0, 0))
#define acquire(scope) WARPSPIN_CLAUSE(SAY_ORDERING, OP_CODE(0, 0, 0, ORDER_ACQUIRE, scope, 0, 0))
#define release(scope) WARPSPIN_CLAUSE(SAY_ORDERING, OP_CODE(0, 0, 0, ORDER_RELEASE, scope, 0, 0))
#define acq_rel(scope) WARPSPIN_CLAUSE(SAY_ORDERING, OP_CODE(0, 0, 0, ORDER_ACQ_REL, scope, 0, 0))
#define after_writes(count) WARPSPIN_CLAUSE(SAY_AFTER, count)
#define alike(number) WARPSPIN_CLAUSE(SAY_LIKENESS, number)
#define in_pipe(number) WARPSPIN_CLAUSE(SAY_PIPE, number)
#define unused_for(releases) WARPSPIN_CLAUSE(SAY_UNUSED_FOR, releases)
#define known_as(number) WARPSPIN_CLAUSE(SAY_IDENTITY, number)

/* -- Memory -- */

/* These take an address and a footprint; or nothing, and then clauses. */
#define WARPSPIN_HEAD(name, unit, flags) \
    WARPSPIN_STATEMENT(name, WARPSPIN_CODE(OP_NONE, unit, FOR_ANY_LANES), flags, 0, 0, 0)
#define WARPSPIN_ONE_ACCESS(name, unit, mode, flags, address, footprint) \
    WARPSPIN_STATEMENT(name, WARPSPIN_ACCESS(unit, mode, FOR_ANY_LANES, 0), flags, address, footprint, 0)
#define WARPSPIN_NO_ACCESS(name, unit, mode, flags, nothing) WARPSPIN_HEAD(name, unit, flags)
#define WARPSPIN_MEMORY(name, unit, mode, flags, ...) \
    WARPSPIN_THIRD(__VA_ARGS__, WARPSPIN_ONE_ACCESS, WARPSPIN_NO_ACCESS, 0)(name, unit, mode, flags, __VA_ARGS__)

#define ld(...) WARPSPIN_MEMORY(ld, UNIT_THREAD, MODE_READ, 0, __VA_ARGS__)
#define st(...) WARPSPIN_MEMORY(st, UNIT_THREAD, MODE_WRITE, 0, __VA_ARGS__)
#define atom(...) WARPSPIN_MEMORY(atom, UNIT_THREAD, MODE_UPDATE, 0, __VA_ARGS__)
#define ldmatrix(...) WARPSPIN_MEMORY(ldmatrix, UNIT_THREAD, MODE_READ, IS_COLLECTIVE, __VA_ARGS__)
#define stmatrix(...) WARPSPIN_MEMORY(stmatrix, UNIT_THREAD, MODE_WRITE, IS_COLLECTIVE, __VA_ARGS__)
#define tcgen05_st(...) WARPSPIN_MEMORY(tcgen05_st, UNIT_TMEM_STORE, MODE_WRITE, IS_COLLECTIVE, __VA_ARGS__)

/* These take clauses. */
#define tensormap_cp_fenceproxy() WARPSPIN_HEAD(tensormap_cp_fenceproxy, UNIT_THREAD, IS_COLLECTIVE | IS_ONE_ACTION)
#define cp_async() WARPSPIN_HEAD(cp_async, UNIT_CP_ASYNC, 0)
#define cp_async_bulk() WARPSPIN_HEAD(cp_async_bulk, UNIT_COPY, 0)
#define cp_async_bulk_store() WARPSPIN_HEAD(cp_async_bulk_store, UNIT_BULK_SOURCE, 0)
#define st_async() WARPSPIN_HEAD(st_async, UNIT_ST_ASYNC, 0)
#define clusterlaunchcontrol_try_cancel() WARPSPIN_HEAD(clusterlaunchcontrol_try_cancel, UNIT_COPY, 0)
#define wgmma_mma_async() WARPSPIN_HEAD(wgmma_mma_async, UNIT_WGMMA, IS_COLLECTIVE)
#define tcgen05_cp() WARPSPIN_HEAD(tcgen05_cp, UNIT_TENSOR_CORE, 0)
#define tcgen05_shift() WARPSPIN_HEAD(tcgen05_shift, UNIT_TENSOR_CORE, 0)

/* -- Fences and groups -- */

/* The lanes meet, as at a shuffle, with no order of memory. */
#define converge() WARPSPIN_BARE(converge, OP_CONVERGE, 0, FOR_ANY_LANES, 0)

/* It may take the one space that it covers. */
#define fence(...) \
    WARPSPIN_STATEMENT(fence, OP_CODE(OP_FENCE, 0, 0, ORDER_ACQ_REL, SCOPE_GPU, 0, 0), 0, 0, FENCE_MEMORY, \
                       __VA_ARGS__ - 0)
#define fence_mbarrier_init() \
    WARPSPIN_STATEMENT(fence_mbarrier_init, OP_CODE(OP_FENCE, 0, 0, ORDER_RELEASE, SCOPE_CLUSTER, 0, 0), 0, 0, \
                       FENCE_MBARRIER_INIT, 0)
#define fence_proxy_tensormap_release() \
    WARPSPIN_STATEMENT(fence_proxy_tensormap_release, WARPSPIN_MAP_FENCE(0), 0, 0, FENCE_TENSORMAP_RELEASE, 0)

#define cp_async_commit_group() WARPSPIN_BARE(cp_async_commit_group, OP_GROUP_COMMIT, UNIT_CP_ASYNC, FOR_ANY_LANES, 0)
#define cp_async_wait_group(pending) \
    WARPSPIN_BARE(cp_async_wait_group, OP_GROUP_WAIT, UNIT_CP_ASYNC, FOR_ANY_LANES, pending)
#define wgmma_commit_group() WARPSPIN_BARE(wgmma_commit_group, OP_GROUP_COMMIT, UNIT_WGMMA, FOR_ANY_LANES, 0)
#define wgmma_wait_group(pending) WARPSPIN_BARE(wgmma_wait_group, OP_GROUP_WAIT, UNIT_WGMMA, FOR_ANY_LANES, pending)
#define tcgen05_wait_st() WARPSPIN_BARE(tcgen05_wait_st, OP_GROUP_WAIT, UNIT_TMEM_STORE, FOR_ANY_LANES, 0)
/* The result of a tcgen05.ld is used, with so many loads issued since. */
#define tcgen05_use(pending) WARPSPIN_BARE(tcgen05_use, OP_USE, 0, FOR_ANY_LANES, pending)
/* The registers of a wgmma are touched, with so many groups begun since its own. */
#define wgmma_use(pending) WARPSPIN_BARE(wgmma_use, OP_USE, UNIT_WGMMA, FOR_ANY_LANES, pending)
/* For any UNIT_*, which an edited skeleton may have. */
#define group_commit(unit) WARPSPIN_BARE(group_commit, OP_GROUP_COMMIT, unit, FOR_ANY_LANES, 0)
#define group_wait(unit, pending) WARPSPIN_BARE(group_wait, OP_GROUP_WAIT, unit, FOR_ANY_LANES, pending)

/* -- Barriers -- */

/* The second half of a bar.sync. */
#define bar_wait(id) WARPSPIN_STATEMENT(bar_wait, WARPSPIN_CODE(OP_BAR_WAIT, 0, FOR_ANY_LANES), 0, id, 0, 0)
#define barrier_cluster_arrive() \
    WARPSPIN_STATEMENT(barrier_cluster_arrive, WARPSPIN_BAR_ARRIVAL(FOR_CLUSTER), 0, CLUSTER_BARRIER, ALL_THREADS, 0)
#define barrier_cluster_wait() \
    WARPSPIN_STATEMENT(barrier_cluster_wait, WARPSPIN_CODE(OP_BAR_WAIT, 0, FOR_CLUSTER), 0, CLUSTER_BARRIER, 0, 0)

#define mbarrier_inval(barrier) \
    WARPSPIN_STATEMENT(mbarrier_inval, WARPSPIN_ON_MBARRIER(OP_INVAL, 0, 0, 0, FOR_ANY_LANES), 0, barrier, 0, 0)
/* The arrivals and the bytes of all its lanes together. Bytes that are complete are negative. */
#define mbarrier_arrive_count(barrier, arrivals, bytes) \
    WARPSPIN_STATEMENT(mbarrier_arrive_count, WARPSPIN_ARRIVAL, 0, barrier, arrivals, bytes)
/* A test that does not block, and the answer for which the model goes on as it does. */
#define mbarrier_test_wait(barrier, parity, answer) \
    WARPSPIN_STATEMENT(mbarrier_test_wait, WARPSPIN_TEST(OP_PROBE), 0, barrier, parity, answer)
/* A test whose success only skips the next wait. */
#define mbarrier_peek(barrier, parity) WARPSPIN_STATEMENT(mbarrier_peek, WARPSPIN_TEST(OP_PEEK), 0, barrier, parity, 0)
#define cp_async_mbarrier_arrive(barrier) \
    WARPSPIN_STATEMENT(cp_async_mbarrier_arrive, WARPSPIN_ON_MBARRIER(OP_SIGNAL, UNIT_CP_ASYNC, 0, 0, FOR_ANY_LANES), \
                       0, barrier, FROM_EACH_LANE, 0)

/* -- Resources -- */

#define tcgen05_relinquish_alloc_permit() \
    WARPSPIN_BARE(tcgen05_relinquish_alloc_permit, OP_RELINQUISH, 0, FOR_ANY_LANES, 0)
/* The registers for each thread that it takes from the CTA's pool, or gives back if negative. */
#define setmaxnreg(taken) WARPSPIN_BARE(setmaxnreg, OP_REGISTERS, 0, FOR_ANY_LANES, taken)

/* -- What extraction found -- */

/* Wrong whenever it is reached, unless the assumption excuses it. */
#define fails(kind, assumption, message) \
    WARPSPIN_STATEMENT(fails, WARPSPIN_CODE(OP_FAULT, 0, FOR_ANY_LANES), 0, 0, kind, assumption)
/* The end of what is known of these lanes. */
#define not_followed(reason) WARPSPIN_BARE(not_followed, OP_STOP, 0, FOR_ANY_LANES, 0)
