/* The library for sketches: hand-written protocols of one CTA, for `warpspin check FILE.pml`. See docs/sketches.md.
 *
 * A sketch lists what each warp does. These macros do not block: each prints one line, and warpspin then searches the
 * schedules of the listed steps with the same models as for a compiled kernel. */

int warp; /* whose steps are being listed */
int sketch_lanes, sketch_objects, sketch_index;

#define ALL (-1)
#define LANE(n) (1 << (n))

#define SKETCH_PRINT(text, ...) printf(#text, __VA_ARGS__)
#define SKETCH_LINE(verb, name, a, b, c) \
    SKETCH_PRINT(\n@ verb name %d %d %d %d %d %d\n, __LINE__, warp, sketch_lanes, a, b, c)
#define SKETCH_STEP(verb, a, b, c) SKETCH_LINE(verb, -, a, b, c)

/* Declares `name[count]`, whose elements stand for objects. */
#define SKETCH_DECLARE(verb, name, count, size) \
    int name[count]; \
    for (sketch_index : 0 .. (count) - 1) { \
        sketch_objects++; \
        name[sketch_index] = sketch_objects; \
        SKETCH_LINE(verb, name, sketch_index, size, 0) \
    }

/* ---- Declarations ---- */

#define shared_buffers(name, count, bytes) SKETCH_DECLARE(shared_buffers, name, count, bytes)
#define tmem_buffers(name, count, columns) SKETCH_DECLARE(tmem_buffers, name, count, columns)
#define mbarriers(name, count) SKETCH_DECLARE(mbarriers, name, count, 8)
#define tensormaps(name, count) SKETCH_DECLARE(tensormaps, name, count, 128)

/* The statements between these two are listed once for each warp. `arch` is 90 for sm_90. */
#define begin_kernel(arch, warps) \
    SKETCH_STEP(begin_kernel, arch, warps, 0); \
    for (warp : 0 .. (warps) - 1) { \
        sketch_lanes = ALL
#define end_kernel() \
    }; \
    SKETCH_STEP(end_kernel, 0, 0, 0)

/* ---- Steps ---- */

/* The lanes that take the steps from here on. */
#define lanes(mask) sketch_lanes = (mask)
#define sync_warp() SKETCH_STEP(sync_warp, 0, 0, 0)
#define bar_sync(id, threads) SKETCH_STEP(bar_sync, id, threads, 0)
#define bar_arrive(id, threads) SKETCH_STEP(bar_arrive, id, threads, 0)

#define read(buffer) SKETCH_STEP(read, buffer, 0, 0)
#define write(buffer) SKETCH_STEP(write, buffer, 0, 0)
#define fence_proxy_async() SKETCH_STEP(fence_proxy_async, 0, 0, 0)

#define mbarrier_init(barrier, arrivals) SKETCH_STEP(mbarrier_init, barrier, arrivals, 0)
#define mbarrier_arrive(barrier) SKETCH_STEP(mbarrier_arrive, barrier, 0, 0)
#define mbarrier_arrive_expect(barrier, bytes) SKETCH_STEP(mbarrier_arrive_expect, barrier, bytes, 0)
#define mbarrier_wait(barrier, parity) SKETCH_STEP(mbarrier_wait, barrier, parity, 0)

#define bulk_load(buffer, barrier) SKETCH_STEP(bulk_load, buffer, barrier, 0)
#define tensor_load(buffer, barrier, map) SKETCH_STEP(tensor_load, buffer, barrier, map)
#define bulk_store(buffer) SKETCH_STEP(bulk_store, buffer, 0, 0)
#define bulk_commit() SKETCH_STEP(bulk_commit, 0, 0, 0)
#define bulk_wait(pending) SKETCH_STEP(bulk_wait, pending, 0, 0)
#define bulk_wait_read(pending) SKETCH_STEP(bulk_wait_read, pending, 0, 0)

#define tensormap_publish(map) SKETCH_STEP(tensormap_publish, map, 0, 0)
#define tensormap_acquire(map) SKETCH_STEP(tensormap_acquire, map, 0, 0)

#define tcgen05_alloc() SKETCH_STEP(tcgen05_alloc, 0, 0, 0)
#define tcgen05_dealloc() SKETCH_STEP(tcgen05_dealloc, 0, 0, 0)
#define tcgen05_mma(accumulator, operands) SKETCH_STEP(tcgen05_mma, accumulator, operands, 0)
#define tcgen05_commit(barrier) SKETCH_STEP(tcgen05_commit, barrier, 0, 0)
#define tcgen05_ld(accumulator) SKETCH_STEP(tcgen05_ld, accumulator, 0, 0)
#define tcgen05_wait_ld() SKETCH_STEP(tcgen05_wait_ld, 0, 0, 0)
#define tcgen05_fence_before() SKETCH_STEP(tcgen05_fence_before, 0, 0, 0)
#define tcgen05_fence_after() SKETCH_STEP(tcgen05_fence_after, 0, 0, 0)
