/* The tensor-memory protocol of CUTLASS's Blackwell SSD kernel (example 112). Warp 0 loads chunks; warp 1 allocates
 * tensor memory and multiplies each chunk into two rings of accumulators; warps 4-7 (PreInter) read one ring and
 * warps 8-11 (PreIntra) the other. ENDING chooses who frees the memory, and when.
 *
 *   warpspin check models/examples/ssd.pml --define ENDING=EARLY_FREE */
#include "sketch.pml"

#define FOUR_FREES 1   /* all four PreIntra warps free it, and none waits for PreInter */
#define EARLY_FREE 2   /* warp 8 alone frees it, but PreInter may still be reading */
#define PR_3803 3      /* warp 8 frees it after PreInter has said that it is done */
#define WARP_1_FREES 4 /* warp 1 frees it after both rings have drained */
#ifndef ENDING
#define ENDING PR_3803
#endif

#define STAGES 2
#define CHUNKS 3
#define CHUNK_BYTES 4096
#define ALLOCATION_BARRIER 1
#define INTRA_BARRIER 2

/* Rings 0 and 1 hold accumulators, and ring 2 holds chunks. */
#define LOADS 2
#define SLOT(ring, item) ((ring) * STAGES + (item) % STAGES)
#define wait_until_filled(ring, item) mbarrier_wait(filled[SLOT(ring, item)], (item) / STAGES % 2)
#define wait_for_room(ring, item) mbarrier_wait(released[SLOT(ring, item)], ((item) / STAGES + 1) % 2)
#define drain(ring) for (chunk : CHUNKS .. CHUNKS + STAGES - 1) { wait_for_room(ring, chunk) }

inline load_chunks() {
    lanes(LANE(0));
    for (chunk : 0 .. CHUNKS - 1) {
        wait_for_room(LOADS, chunk);
        mbarrier_arrive_expect(filled[SLOT(LOADS, chunk)], CHUNK_BYTES);
        bulk_load(chunks[chunk % STAGES], filled[SLOT(LOADS, chunk)])
    };
    drain(LOADS) /* the CTA must outlive the last commits */
}

inline multiply_chunks() {
    tcgen05_alloc();
    tcgen05_fence_before();
    bar_sync(ALLOCATION_BARRIER, 288);
    lanes(LANE(0));
    for (chunk : 0 .. CHUNKS - 1) {
        wait_until_filled(LOADS, chunk);
        for (role : 0 .. 1) {
            wait_for_room(role, chunk);
            tcgen05_fence_after();
            tcgen05_mma(accumulators[SLOT(role, chunk)], chunks[chunk % STAGES]);
            tcgen05_commit(filled[SLOT(role, chunk)])
        };
        tcgen05_commit(released[SLOT(LOADS, chunk)])
    };
    lanes(ALL)
}

inline read_chunks(ring) {
    bar_sync(ALLOCATION_BARRIER, 288);
    for (chunk : 0 .. CHUNKS - 1) {
        wait_until_filled(ring, chunk);
        tcgen05_fence_after();
        tcgen05_ld(accumulators[SLOT(ring, chunk)]);
        tcgen05_wait_ld();
        tcgen05_fence_before();
        mbarrier_arrive(released[SLOT(ring, chunk)])
    }
}

inline free_if(condition) {
    if
    :: condition -> tcgen05_fence_after(); tcgen05_dealloc()
    :: else
    fi
}

inline finish() {
#if ENDING == FOUR_FREES || ENDING == EARLY_FREE
    if
    :: warp >= 8 -> bar_sync(INTRA_BARRIER, 128); free_if(warp == 8 || ENDING == FOUR_FREES)
    :: else
    fi
#elif ENDING == PR_3803
    if
    :: warp >= 8 -> bar_sync(ALLOCATION_BARRIER, 256); free_if(warp == 8)
    :: warp / 4 == 1 -> bar_arrive(ALLOCATION_BARRIER, 256)
    :: else
    fi
#elif ENDING == WARP_1_FREES
    if
    :: warp == 1 -> sync_warp(); drain(0); drain(1); free_if(true)
    :: else
    fi
#else
#error "ENDING is one of FOUR_FREES, EARLY_FREE, PR_3803 and WARP_1_FREES"
#endif
}

init {
    int slot, chunk, role;
    shared_buffers(chunks, STAGES, CHUNK_BYTES);
    tmem_buffers(accumulators, 2 * STAGES, 16);
    mbarriers(filled, 3 * STAGES);
    mbarriers(released, 3 * STAGES);

    begin_kernel(100, 12);
    if
    :: warp == 0 ->
        lanes(LANE(0));
        for (slot : 0 .. 3 * STAGES - 1) {
            mbarrier_init(filled[slot], 1);
            mbarrier_init(released[slot], (slot / STAGES == LOADS -> 1 : 128))
        };
        lanes(ALL)
    :: else
    fi;
    bar_sync(0, 384);
    if
    :: warp == 0 -> load_chunks()
    :: warp == 1 -> multiply_chunks()
    :: warp >= 4 -> read_chunks(warp / 4 - 1)
    :: else
    fi;
    finish();
    end_kernel()
}
