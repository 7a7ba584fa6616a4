/* ---- The statements of a protocol of one CTA ---- */

#ifndef WARPSPIN_LISTS
/* Their names, for schedules. */
mtype = {
    sync_warp, bar_sync, bar_arrive, read, write, fence_proxy_async, mbarrier_init, mbarrier_arrive,
    mbarrier_arrive_expect,
    mbarrier_wait, bulk_load, tensor_load, bulk_store, bulk_commit, bulk_wait, bulk_wait_read, tensormap_publish,
    tensormap_acquire, tcgen05_alloc, tcgen05_dealloc, tcgen05_mma, tcgen05_commit, tcgen05_ld, tcgen05_wait_ld,
    tcgen05_fence_before, tcgen05_fence_after
}
#endif

#define ALL (-1)
#define LANE(n) (1 << (n))

/* -- Declarations -- */

int sketch_index, sketch_shared, sketch_columns, sketch_global;

/* Declares `name[count]`, the addresses of so many items. `used` counts the space that the items so far take. */
#define WARPSPIN_ITEMS(name, count, item, size, base, used, scale) \
    int name[count]; \
    for (sketch_index : 0 .. (count) - 1) { \
        name[sketch_index] = base + used * scale; \
        used = used + (size); \
        WARPSPIN_DECLARATION(name, SAY_ITEM, item, sketch_index, name[sketch_index], size) \
    }

#define shared_buffers(name, count, bytes) \
    WARPSPIN_ITEMS(name, count, ITEM_BUFFER, bytes, SHARED_BASE, sketch_shared, 1)
#define mbarriers(name, count) WARPSPIN_ITEMS(name, count, ITEM_MBARRIER, MBARRIER_SIZE, SHARED_BASE, sketch_shared, 1)
#define tmem_buffers(name, count, columns) \
    WARPSPIN_ITEMS(name, count, ITEM_ACCUMULATOR, columns, TMEM_BASE, sketch_columns, TMEM_LANES)
#define tensormaps(name, count) \
    WARPSPIN_ITEMS(name, count, ITEM_TENSORMAP, TENSOR_MAP_SIZE, GLOBAL_BASE, sketch_global, 1)

/* What stands between these two is run once for each `warp`. It may take the warp's steps, or start a process that
 * does. `arch` is 90 for sm_90. */
#define begin_kernel(arch, warps) \
    int warp; \
    WARPSPIN_DECLARATION(begin_kernel, SAY_KERNEL, arch, warps, 1, 1); \
    for (warp : 0 .. (warps) - 1) { \
        skip
#define end_kernel() \
        WARPSPIN_AWAIT_WARP \
        WARPSPIN_DECLARATION(end_kernel, SAY_END_OF_WARP, _nr_pr, 0, 0, 0) \
    }; \
    WARPSPIN_DECLARATION(end_kernel, SAY_END_OF_KERNEL, 0, 0, 0, 0)

/* The lanes that take the warp's steps from here on. */
#define lanes(mask) WARPSPIN_DECLARATION(lanes, SAY_LANES, mask, 0, 0, 0)

/* -- The forms that statements are made of -- */

#define WARPSPIN_CODE(kind, unit, takers) OP_CODE(kind, unit, 0, 0, 0, takers, 0)
#define WARPSPIN_ACCESS(unit, mode, takers, item) OP_CODE(OP_ACCESS, unit, mode, 0, 0, takers, item)
#define WARPSPIN_ON_MBARRIER(kind, unit, order, scope, takers) \
    OP_CODE(kind, unit, 0, order, scope, takers, ITEM_MBARRIER)
#define WARPSPIN_ARRIVAL WARPSPIN_ON_MBARRIER(OP_ARRIVE, 0, ORDER_RELEASE, SCOPE_CTA, FOR_ANY_LANES)
#define WARPSPIN_TEST(kind) WARPSPIN_ON_MBARRIER(kind, 0, ORDER_ACQUIRE, SCOPE_CTA, FOR_ANY_LANES)
#define WARPSPIN_BAR_ARRIVAL(takers) OP_CODE(OP_BAR_ARRIVE, 0, 0, ORDER_RELEASE, 0, takers, 0)
#define WARPSPIN_BARE(name, kind, unit, takers, x) \
    WARPSPIN_STATEMENT(name, WARPSPIN_CODE(kind, unit, takers), 0, 0, x, 0)
#define WARPSPIN_FENCE(name, fence) WARPSPIN_BARE(name, OP_FENCE, 0, FOR_ANY_LANES, fence)
#define WARPSPIN_WHOLE PLAIN_FOOTPRINT(FORM_WHOLE, 0)

/* For statements whose operands are optional. */
#define WARPSPIN_FIRST(first, ...) (first)
#define WARPSPIN_SECOND(first, second, ...) (second)
#define WARPSPIN_THIRD(first, second, third, ...) third

/* -- Barriers -- */

#define sync_warp() WARPSPIN_BARE(sync_warp, OP_WARP_SYNC, 0, FOR_ANY_LANES, 0)
#define bar_arrive(id, threads) WARPSPIN_STATEMENT(bar_arrive, WARPSPIN_BAR_ARRIVAL(FOR_WHOLE_WARP), 0, id, threads, 0)
#define bar_sync(id, threads) \
    WARPSPIN_STATEMENT(bar_sync, WARPSPIN_BAR_ARRIVAL(FOR_WHOLE_WARP), 0, id, threads, 0) \
    WARPSPIN_AND(WARPSPIN_CODE(OP_BAR_WAIT, 0, FOR_ANY_LANES), 0, id, 0, 0)

#define mbarrier_init(barrier, arrivals) \
    WARPSPIN_STATEMENT(mbarrier_init, WARPSPIN_ON_MBARRIER(OP_INIT, 0, 0, 0, FOR_ONE_LANE), 0, barrier, arrivals, 0)
#define mbarrier_arrive(barrier) WARPSPIN_STATEMENT(mbarrier_arrive, WARPSPIN_ARRIVAL, 0, barrier, FROM_EACH_LANE, 0)
#define mbarrier_arrive_expect(barrier, bytes) \
    WARPSPIN_STATEMENT(mbarrier_arrive_expect, WARPSPIN_ARRIVAL, 0, barrier, FROM_EACH_LANE, bytes)
#define mbarrier_wait(barrier, parity) WARPSPIN_STATEMENT(mbarrier_wait, WARPSPIN_TEST(OP_WAIT), 0, barrier, parity, 0)

/* -- Shared memory and bulk copies -- */

#define read(buffer) \
    WARPSPIN_STATEMENT(read, WARPSPIN_ACCESS(UNIT_THREAD, MODE_READ, FOR_ANY_LANES, ITEM_BUFFER), 0, buffer, \
                       WARPSPIN_WHOLE, 0)
#define write(buffer) \
    WARPSPIN_STATEMENT(write, WARPSPIN_ACCESS(UNIT_THREAD, MODE_WRITE, FOR_ANY_LANES, ITEM_BUFFER), 0, buffer, \
                       PLAIN_FOOTPRINT(FORM_SHARES, 0), 0)
#define fence_proxy_async(...) \
    WARPSPIN_STATEMENT(fence_proxy_async, WARPSPIN_CODE(OP_FENCE, 0, FOR_ANY_LANES), 0, 0, FENCE_PROXY_ASYNC, \
                       __VA_ARGS__ - 0)

#define WARPSPIN_FILL WARPSPIN_ACCESS(UNIT_COPY, MODE_WRITE, FOR_ONE_LANE, ITEM_BUFFER)
#define WARPSPIN_COMPLETE(barrier) \
    WARPSPIN_AND(WARPSPIN_ON_MBARRIER(OP_SIGNAL, UNIT_COPY, 0, 0, FOR_ANY_LANES), 0, barrier, BYTES_WRITTEN, 0)
#define bulk_load(buffer, barrier) \
    WARPSPIN_STATEMENT(bulk_load, WARPSPIN_FILL, 0, buffer, WARPSPIN_WHOLE, 0) WARPSPIN_COMPLETE(barrier)
#define tensor_load(buffer, barrier, map) \
    WARPSPIN_STATEMENT(tensor_load, WARPSPIN_ACCESS(UNIT_COPY, MODE_READ, FOR_ONE_LANE, ITEM_TENSORMAP), IS_MAP_READ, \
                       map, WARPSPIN_WHOLE, 0) \
    WARPSPIN_AND(WARPSPIN_FILL, 0, buffer, WARPSPIN_WHOLE, 0) \
    WARPSPIN_COMPLETE(barrier)
#define bulk_store(buffer) \
    WARPSPIN_STATEMENT(bulk_store, WARPSPIN_ACCESS(UNIT_BULK_SOURCE, MODE_READ, FOR_ONE_LANE, ITEM_BUFFER), 0, buffer, \
                       WARPSPIN_WHOLE, 0)
#define bulk_commit() WARPSPIN_BARE(bulk_commit, OP_GROUP_COMMIT, UNIT_BULK_TARGET, FOR_ANY_LANES, 0)
#define bulk_wait(pending) WARPSPIN_BARE(bulk_wait, OP_GROUP_WAIT, UNIT_BULK_TARGET, FOR_ANY_LANES, pending)
#define bulk_wait_read(pending) WARPSPIN_BARE(bulk_wait_read, OP_GROUP_WAIT, UNIT_BULK_SOURCE, FOR_ANY_LANES, pending)

#define WARPSPIN_MAP_FENCE(item) OP_CODE(OP_FENCE, 0, 0, 0, SCOPE_GPU, FOR_ANY_LANES, item)
#define tensormap_publish(map) \
    WARPSPIN_STATEMENT(tensormap_publish, WARPSPIN_ACCESS(UNIT_THREAD, MODE_WRITE, FOR_WHOLE_WARP, ITEM_TENSORMAP), \
                       IS_COLLECTIVE | IS_ONE_ACTION, map, WARPSPIN_WHOLE, 0) \
    WARPSPIN_AND(WARPSPIN_MAP_FENCE(0), 0, 0, FENCE_TENSORMAP_RELEASE, 0)
#define tensormap_acquire(map) \
    WARPSPIN_STATEMENT(tensormap_acquire, WARPSPIN_MAP_FENCE(ITEM_TENSORMAP), 0, map, FENCE_TENSORMAP_ACQUIRE, 0)

/* -- Tensor memory -- */

/* Each takes the first column and the number of columns, or nothing for all of them. */
#define WARPSPIN_COLUMNS(name, kind, ...) \
    WARPSPIN_STATEMENT(name, WARPSPIN_CODE(kind, 0, FOR_WHOLE_WARP), 0, WARPSPIN_FIRST(__VA_ARGS__ - 0, 0), \
                       WARPSPIN_SECOND(__VA_ARGS__, TMEM_COLUMNS, 0), 0)
#define tcgen05_alloc(...) WARPSPIN_COLUMNS(tcgen05_alloc, OP_TMEM_ALLOC, __VA_ARGS__)
#define tcgen05_dealloc(...) WARPSPIN_COLUMNS(tcgen05_dealloc, OP_TMEM_FREE, __VA_ARGS__)

/* It takes an accumulator and a buffer of operands; or nothing, and then clauses that say what it touches. */
#define tcgen05_mma(...) WARPSPIN_THIRD(__VA_ARGS__, WARPSPIN_MULTIPLY, WARPSPIN_MMA_HEAD, 0)(__VA_ARGS__)
#define WARPSPIN_MMA_HEAD() WARPSPIN_BARE(tcgen05_mma, OP_NONE, UNIT_TENSOR_CORE, FOR_ANY_LANES, 0)
#define WARPSPIN_MULTIPLY(accumulator, operands) \
    WARPSPIN_STATEMENT(tcgen05_mma, WARPSPIN_ACCESS(UNIT_TENSOR_CORE, MODE_WRITE, FOR_ONE_LANE, ITEM_ACCUMULATOR), 0, \
                       accumulator, WARPSPIN_WHOLE, PIPE_FIRST_ACCUMULATOR + OFFSET_IN(accumulator)) \
    WARPSPIN_AND(WARPSPIN_ACCESS(UNIT_TENSOR_CORE, MODE_READ, FOR_ANY_LANES, ITEM_BUFFER), 0, operands, \
                 WARPSPIN_WHOLE, 0)
#define tcgen05_commit(barrier) \
    WARPSPIN_STATEMENT(tcgen05_commit, WARPSPIN_ON_MBARRIER(OP_SIGNAL, UNIT_TENSOR_CORE, 0, 0, FOR_ONE_LANE), 0, \
                       barrier, FROM_EACH_LANE, 0)

/* It takes an accumulator, or an address and a footprint. */
#define tcgen05_ld(...) \
    WARPSPIN_STATEMENT(tcgen05_ld, WARPSPIN_ACCESS(UNIT_TMEM_LOAD, MODE_READ, FOR_WHOLE_WARP, ITEM_ACCUMULATOR), \
                       IS_COLLECTIVE, WARPSPIN_FIRST(__VA_ARGS__, 0), \
                       WARPSPIN_SECOND(__VA_ARGS__, PLAIN_FOOTPRINT(FORM_QUARTER, 0), 0), 0)
#define tcgen05_wait_ld() WARPSPIN_BARE(tcgen05_wait_ld, OP_GROUP_WAIT, UNIT_TMEM_LOAD, FOR_WHOLE_WARP, 0)
#define tcgen05_fence_before() WARPSPIN_FENCE(tcgen05_fence_before, FENCE_TCGEN05_BEFORE)
#define tcgen05_fence_after() WARPSPIN_FENCE(tcgen05_fence_after, FENCE_TCGEN05_AFTER)
