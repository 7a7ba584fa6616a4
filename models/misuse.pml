/* ---- Misuse: what is wrong with a warp's ops in any schedule ----
 *
 * Extraction finds these in PTX, but an edit can bring them in afresh. sketch/misuse.c has the same rules. */

#define FEWEST_COLUMNS 32
#define BULK_ALIGNMENT 16

/* What each warp has done so far. */
typedef Conduct {
    int absent[ROOM_FOR_WARPS]; /* the lanes that skipped an instruction which all live lanes must take */
    byte has_arrived_at_cluster[ROOM_FOR_WARPS];
    int last_columns[ROOM_FOR_WARPS];
    int wgmma_groups[ROOM_FOR_WARPS]; /* with one that is still open */
    int wgmma_committed[ROOM_FOR_WARPS];
    int wgmma_done[ROOM_FOR_WARPS]
}
hidden Conduct the_conduct;
#define CONDUCT(field) the_conduct.field[OP(warp_index)]
#define misuse_if(condition, its_kind) if :: condition -> OP(misuse) = 1 + its_kind :: else fi

inline judge_lanes() {
    misuse_if(OP(lanes) & CONDUCT(absent), KIND_BARRIER_MISMATCH);
    CONDUCT(absent) = CONDUCT(absent) & ~OP(lanes);
    misuse_if(NEEDS_ALL_LANES(OP(kind), OP(unit)) && OP(lanes) != ALL_THE_LANES, KIND_BARRIER_MISMATCH);
    /* Before sm_70 any lane arrives for its warp [PTX ISA, bar, barrier]. */
    if
    :: NEEDS_LIVE_LANES(OP(kind), OP(unit)) && the_program.arch >= 70 ->
        CONDUCT(absent) = CONDUCT(absent) | LANES_OF_WARP(OP(warp_index)) & ~OP(lanes)
    :: else
    fi
}

inline judge_columns() {
    misuse_if(OP(x) < FEWEST_COLUMNS || (OP(x) & (OP(x) - 1)), KIND_TMEM_UNALLOCATED);
    if
    :: OP(kind) == OP_TMEM_ALLOC ->
        misuse_if(CONDUCT(last_columns) && OP(x) > CONDUCT(last_columns), KIND_TMEM_UNALLOCATED);
        CONDUCT(last_columns) = OP(x)
    :: else
    fi
}

#define FIRST_BYTE (OP(address) + FIRST_OFFSET(OP(x)))
#define END_BYTE (OP(address) + the_footprints.end_offset[OP(x)])

inline judge_bytes() {
    misuse_if(IS_OWN_QUARTER_UNIT(OP(unit)) && FIRST_BYTE % TMEM_LANES / WARP_SIZE != INDEX_OF_WARP(OP(warp_index)) % 4,
              KIND_OUT_OF_BOUNDS);
    misuse_if(IS_BULK_UNIT(OP(unit)) && OP(space) == SPACE_SHARED && (FIRST_BYTE | END_BYTE) % BULK_ALIGNMENT,
              KIND_OUT_OF_BOUNDS)
}

inline judge_wgmma() {
    if
    :: OP(kind) == OP_ACCESS -> CONDUCT(wgmma_groups) = CONDUCT(wgmma_committed) + 1
    :: OP(kind) == OP_GROUP_COMMIT ->
        CONDUCT(wgmma_committed)++;
        CONDUCT(wgmma_groups) = CONDUCT(wgmma_committed)
    :: OP(kind) == OP_GROUP_WAIT && CONDUCT(wgmma_committed) - OP(x) > CONDUCT(wgmma_done) ->
        CONDUCT(wgmma_done) = CONDUCT(wgmma_committed) - OP(x)
    :: OP(kind) == OP_USE -> misuse_if(CONDUCT(wgmma_groups) - OP(x) > CONDUCT(wgmma_done), KIND_REGISTER_RACE)
    :: else
    fi
}

inline judge_op() {
    if
    :: (OP(kind) == OP_BAR_ARRIVE || OP(kind) == OP_BAR_WAIT) && OP(address) == CLUSTER_BARRIER ->
        misuse_if((OP(kind) == OP_BAR_ARRIVE) == CONDUCT(has_arrived_at_cluster), KIND_BARRIER_MISMATCH);
        CONDUCT(has_arrived_at_cluster) = OP(kind) == OP_BAR_ARRIVE
    :: OP(kind) == OP_TMEM_ALLOC || OP(kind) == OP_TMEM_FREE -> judge_columns()
    :: OP(unit) == UNIT_WGMMA -> judge_wgmma()
    :: OP(kind) == OP_ACCESS && !OP_HAS(IS_UNCERTAIN) -> judge_bytes()
    :: else
    fi;
    judge_lanes()
}
