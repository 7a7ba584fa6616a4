/* ---- The undisturbed run ----
 *
 * Each warp's process takes its statements until one blocks, as it would on the hardware, and then the next has its
 * turn. The run records the phase that each op meets. Nothing is checked here: the search does that. */

#define OBJECT_MBARRIER 1
#define OBJECT_BARRIER 2
#define OBJECT_FLAG 3
#define OBJECT_REGISTERS 4
#define OBJECT_COLUMNS 5
#define OBJECT_TENSOR_MAP 6
#define OBJECT_BUILT_IN 7 /* drafts.pml makes these */

#define GRID_BARRIER (CLUSTER_BARRIER + 1)
#define BARRIER_IDS (GRID_BARRIER + 1)

typedef Named {
    int kind[ROOM_FOR_OBJECTS];
    int space[ROOM_FOR_OBJECTS];
    int address[ROOM_FOR_OBJECTS];
    int phase[ROOM_FOR_OBJECTS]; /* a flag: the writes so far */
    int expected[ROOM_FOR_OBJECTS];
    int pending[ROOM_FOR_OBJECTS]; /* a named barrier: the arrivals so far. A pool: what is free. */
    int bytes[ROOM_FOR_OBJECTS];
    int last_op[ROOM_FOR_OBJECTS]; /* the latest arrival of a named barrier's round; the latest write of a flag */
    byte is_live[ROOM_FOR_OBJECTS];
    byte has_ended[ROOM_FOR_OBJECTS]; /* an mbarrier: the same bytes now name another */
    byte is_awaited[ROOM_FOR_OBJECTS]
}
hidden Named the_named;
hidden int the_object;
#define NAMED(field) the_named.field[the_object]

/* What may run when nothing less will. */
#define EAGERNESS_PLAIN 0
#define EAGERNESS_FLAG_WRITES 1 /* they are held back, so that reads see the values that the model says */
#define EAGERNESS_OVERTAKING 2  /* lanes run on past blocked ones */

typedef Undisturbed {
    int clock;
    int op_at[ROOM_FOR_OPS]; /* by time */
    int done[ROOM_FOR_WARPS]; /* the op up to which all have run, or 0 */
    int arrival[BARRIER_IDS * ROOM_FOR_WARPS]; /* each warp's latest at each named barrier */
    int running; int idle; int eagerness;
    int blocked_lanes;
    int exited_ctas;
    int warps_exited[ROOM_FOR_WARPS]; /* by CTA */
    byte has_exited[ROOM_FOR_WARPS];
    byte can_run; byte is_complete; byte is_over;
    int absent
}
hidden Undisturbed the_undisturbed;

typedef Allocations {
    int count;
    int op[ROOM_FOR_OBJECTS];
    int freed_at[ROOM_FOR_OBJECTS]; /* the time of its first free, or 0 */
    int number[ROOM_FOR_OBJECTS];   /* among its CTA's */
    int found
}
hidden Allocations the_allocations;
#define ALLOCATED(field, allocation) the_ops.field[the_allocations.op[allocation]]
#define CTA_OF_ALLOCATION(allocation) CTA_OF_WARP(ALLOCATED(warp_index, allocation))

typedef Wanted { int kind; int space; int cta; int address }
hidden Wanted the_wanted;

/* Leaves `the_object` at the one that is wanted, which is made if there is none. */
inline find_object() {
    the_object = 0;
    do
    :: the_object == the_layout.objects ->
        the_layout.objects++;
        NAMED(kind) = the_wanted.kind;
        NAMED(space) = the_wanted.space;
        NAMED(address) = the_wanted.address;
        the_layout.cta_of_object[the_object] = the_wanted.cta;
        the_layout.capacity[the_object] = (the_wanted.kind == OBJECT_COLUMNS -> TMEM_COLUMNS : 0);
        NAMED(pending) = the_layout.capacity[the_object];
        break
    :: NAMED(address) == the_wanted.address && NAMED(kind) == the_wanted.kind && NAMED(space) == the_wanted.space &&
       the_layout.cta_of_object[the_object] == the_wanted.cta && !NAMED(has_ended) -> break
    :: else -> the_object++
    od
}

#define want_object(its_kind, its_space, its_cta, its_address) \
    the_wanted.kind = its_kind; the_wanted.space = its_space; the_wanted.cta = its_cta; the_wanted.address = its_address

#define IS_GRID_BARRIER_OP (OP(kind) == OP_FLAG && OP_HAS(IS_GRID_BARRIER))
#define ARRIVES_AT_BARRIER (OP(kind) == OP_BAR_ARRIVE || (IS_GRID_BARRIER_OP && OP(mode) != MODE_READ))
#define WAITS_AT_BARRIER (OP(kind) == OP_BAR_WAIT || (IS_GRID_BARRIER_OP && OP(mode) == MODE_READ))
#define SHARES_SM (the_program.ctas_per_sm > 1)

inline find_object_of_op() {
    the_wanted.kind = 0;
    if
    :: IS_ON_MBARRIER(OP(kind)) -> want_object(OBJECT_MBARRIER, SPACE_SHARED, OP(owner), OP(address))
    :: IS_GRID_BARRIER_OP -> want_object(OBJECT_BARRIER, 0, 0, GRID_BARRIER)
    :: OP(kind) == OP_BAR_ARRIVE || OP(kind) == OP_BAR_WAIT ->
        want_object(OBJECT_BARRIER, 0, (OP(address) == CLUSTER_BARRIER -> FIRST_OF_CLUSTER(OWN_CTA) : OWN_CTA),
                    OP(address))
    :: OP(kind) == OP_FLAG -> want_object(OBJECT_FLAG, OP(space), OP(owner), OP(address))
    :: OP(kind) == OP_REGISTERS -> want_object(OBJECT_REGISTERS, 0, OWN_CTA, 0)
    :: OP(kind) == OP_TMEM_ALLOC || OP(kind) == OP_TMEM_FREE ->
        want_object(OBJECT_COLUMNS, 0, (SHARES_SM -> 0 : OWN_CTA), (SHARES_SM -> the_program.sm[OWN_CTA] : 0))
    :: NAMES_MAP || (OP(kind) == OP_ACCESS && OP_HAS(IS_MAP_READ) && OP(space) == SPACE_GLOBAL) ->
        want_object(OBJECT_TENSOR_MAP, 0, 0, OP(address))
    :: else
    fi;
    if
    :: the_wanted.kind ->
        find_object();
        OP(object) = the_object;
        NAMED(is_awaited) = NAMED(is_awaited) || WAITS_AT_BARRIER
    :: else
    fi
}

#define LATEST_ARRIVAL(warp_index) the_undisturbed.arrival[BARRIER_IDS * (warp_index) + NAMED(address)]
#define AWAITED_ROUND the_ops.phase[LATEST_ARRIVAL(OP(warp_index))]
#define READS_FLAG (OP(mode) != MODE_WRITE && !OP_HAS(IS_COMMUTING))
#define PARITY_HAS_PASSED ((NAMED(phase) ^ OP(x)) & 1)

inline test_op() {
    find_object_of_op();
    if
    :: OP(kind) == OP_STOP -> the_undisturbed.can_run = false
    :: OP(kind) == OP_WAIT || (OP(kind) == OP_PROBE && OP(y)) ->
        the_undisturbed.can_run = NAMED(is_live) && PARITY_HAS_PASSED
    :: OP(kind) == OP_ARRIVE || OP(kind) == OP_SIGNAL || OP(kind) == OP_PROBE ->
        the_undisturbed.can_run = NAMED(is_live)
    :: WAITS_AT_BARRIER -> the_undisturbed.can_run = NAMED(phase) > AWAITED_ROUND
    :: OP(kind) == OP_FLAG && !IS_GRID_BARRIER_OP ->
        the_undisturbed.can_run = (NAMED(phase) >= OP(y) ||
            (!READS_FLAG && the_undisturbed.eagerness == EAGERNESS_OVERTAKING)) && !OP_HAS(IS_STUCK) &&
                                  (OP(mode) == MODE_READ || the_undisturbed.eagerness >= EAGERNESS_FLAG_WRITES)
    :: OP(kind) == OP_TMEM_ALLOC || OP(kind) == OP_REGISTERS -> the_undisturbed.can_run = NAMED(pending) >= OP(x)
    :: else -> the_undisturbed.can_run = true
    fi
}

/* The single arrivals of several lanes, which may fall on both sides of the end of a phase. */
inline find_whether_by_lane() {
    the_footprints.takers = 0;
    if :: OP(x) > 1 && !OP(y) && !OP_HAS(IS_DROP) -> count_lanes(OP(lanes)) :: else fi;
    OP(amount) = OP(x) > 1 && OP(x) == the_footprints.takers
}

/* Surplus arrivals are dropped: the search reports them. A signal lands at once. */
inline arrive_at_mbarrier() {
    find_whether_by_lane();
    each_item = (OP(amount) -> OP(x) - NAMED(pending) : 0);
    NAMED(expected) = NAMED(expected) - (OP_HAS(IS_DROP) -> OP(x) : 0);
    NAMED(bytes) = NAMED(bytes) + OP(y);
    NAMED(pending) = (OP(x) < NAMED(pending) -> NAMED(pending) - OP(x) : 0);
    if
    :: !NAMED(pending) && !NAMED(bytes) ->
        NAMED(phase)++;
        NAMED(pending) = NAMED(expected) - (each_item > 0 && each_item < NAMED(expected) -> each_item : 0)
    :: else
    fi
}

#define FIRST_WARP_AT_BARRIER (the_layout.cta_of_object[the_object] * the_program.warps_per_cta)
#define WARPS_AT_BARRIER \
    (the_program.warps_per_cta * (NAMED(address) == CLUSTER_BARRIER -> the_layout.cluster_size : 1))
#define HAS_JOINED_ROUND(warp_index) \
    (LATEST_ARRIVAL(warp_index) && the_ops.phase[LATEST_ARRIVAL(warp_index)] == NAMED(phase))

/* With no count given, a round needs every warp that has not exited [PTX ISA, bar, barrier]. */
inline try_to_end_round() {
    the_undisturbed.absent = 0;
    the_undisturbed.is_complete = NAMED(pending) >= NAMED(expected);
    for (each_warp : FIRST_WARP_AT_BARRIER .. (NAMED(expected) -> -1 : FIRST_WARP_AT_BARRIER + WARPS_AT_BARRIER - 1)) {
        if
        :: HAS_JOINED_ROUND(each_warp)
        :: the_undisturbed.has_exited[each_warp] ->
            the_undisturbed.absent = the_undisturbed.absent | 1 << INDEX_OF_WARP(each_warp)
        :: else -> the_undisturbed.is_complete = false
        fi
    };
    if
    :: the_undisturbed.is_complete ->
        /* Until now, `bytes` linked the round's arrivals. */
        do
        :: NAMED(last_op) ->
            each_op = NAMED(last_op);
            NAMED(last_op) = the_ops.bytes[each_op];
            the_ops.amount[each_op] = NAMED(pending);
            the_ops.bytes[each_op] = (NAMED(address) < CLUSTER_BARRIER -> the_undisturbed.absent : 0)
        :: else -> break
        od;
        NAMED(pending) = 0;
        NAMED(phase)++
    :: else
    fi
}

inline arrive_at_barrier() {
    if
    :: !NAMED(pending) -> NAMED(expected) = (IS_GRID_BARRIER_OP -> the_program.ctas : OP(x) / WARP_SIZE)
    :: else
    fi;
    OP(amount) = ROOM_FOR_OPS; /* if the round never ends */
    OP(bytes) = NAMED(last_op);
    NAMED(last_op) = the_op;
    NAMED(pending)++;
    LATEST_ARRIVAL(OP(warp_index)) = the_op;
    try_to_end_round()
}

/* Finds the allocation that the op at hand means by these columns of a CTA, or -1. */
inline find_allocation(its_cta, first_column, columns) {
    the_allocations.found = -1;
    for (each_item : 0 .. the_allocations.count - 1) {
        if
        :: CTA_OF_ALLOCATION(each_item) == its_cta && ALLOCATED(address, each_item) <= first_column &&
           first_column + columns <= ALLOCATED(address, each_item) + ALLOCATED(x, each_item) &&
           (the_allocations.found < 0 || !OP(time) || ALLOCATED(time, each_item) <= OP(time)) ->
               the_allocations.found = each_item
        :: else
        fi
    }
}

inline allocate_columns() {
    NAMED(pending) = NAMED(pending) - OP(x);
    the_allocations.op[the_allocations.count] = the_op;
    for (each_item : 0 .. the_allocations.count - 1) {
        the_allocations.number[the_allocations.count] = the_allocations.number[the_allocations.count] +
            (CTA_OF_ALLOCATION(each_item) == OWN_CTA)
    };
    the_allocations.count++
}

inline free_columns() {
    find_allocation(OWN_CTA, OP(address), OP(x));
    if
    :: the_allocations.found >= 0 && !the_allocations.freed_at[the_allocations.found] ->
        the_allocations.freed_at[the_allocations.found] = OP(time);
        NAMED(pending) = NAMED(pending) + OP(x)
    :: else
    fi
}

#define OVERLAP(first_start, first_end, second_start, second_end) \
    ((first_start) < (second_end) && (second_start) < (first_end))
#define COVERS_MBARRIER(start, end) \
    OVERLAP(OP(address) + start, OP(address) + end, NAMED(address), NAMED(address) + MBARRIER_SIZE)

/* Data in its bytes ends an mbarrier, as an inval after the access would. */
inline end_covered_mbarriers() {
    for (the_object : 0 .. the_layout.objects - 1) {
        if
        :: NAMED(is_live) && COVERS_MBARRIER(FIRST_OFFSET(OP(x)), the_footprints.end_offset[OP(x)]) &&
           the_layout.cta_of_object[the_object] == OP(owner) ->
            each_run = the_footprints.first_run[OP(x)];
            do
            :: each_run == END_OF_RUNS(OP(x)) -> break
            :: (RUN(lanes) & OP(lanes)) && COVERS_MBARRIER(RUN(offset), RUN(offset) + RUN(length)) ->
                each_warp = OP(warp_index);
                insert_op(each_warp, the_op);
#define COPY_FROM_ACCESS(field) OP(field) = the_ops.field[each_op]
                COPY_FROM_ACCESS(name); COPY_FROM_ACCESS(line); COPY_FROM_ACCESS(ptx_line); COPY_FROM_ACCESS(statement);
                COPY_FROM_ACCESS(space); COPY_FROM_ACCESS(owner);
                OP(kind) = OP_INVAL;
                OP(flags) = IS_DROP;
                OP(lanes) = RUN(lanes) & the_ops.lanes[each_op];
                OP(address) = NAMED(address);
                the_op = each_op;
                break
            :: else -> each_run++
            od
        :: else
        fi
    }
}

/* The op has got another answer than the model says, so nothing is known of what its lanes do next. */
inline note_other_answer() {
    OP(flags) = OP(flags) | IS_STUCK;
    the_program.is_partial = true;
    the_program.is_cut_short[OP(warp_index)] = true
}

inline run_op() {
    the_undisturbed.clock++;
    the_undisturbed.op_at[the_undisturbed.clock] = the_op;
    OP(time) = the_undisturbed.clock;
    OP(phase) = NAMED(phase);
    if
    :: OP(kind) == OP_ACCESS && OP(space) == SPACE_SHARED && !OP_HAS(IS_UNCERTAIN) -> end_covered_mbarriers()
    :: OP(kind) == OP_INIT ->
        OP(amount) = NAMED(is_live); /* it is not the first */
        if
        :: !NAMED(phase) ->
            NAMED(is_live) = true;
            NAMED(expected) = OP(x);
            NAMED(pending) = OP(x);
            NAMED(bytes) = 0
        :: else
        fi
    :: OP(kind) == OP_INVAL ->
        NAMED(is_live) = false;
        NAMED(has_ended) = true
    :: OP(kind) == OP_ARRIVE || OP(kind) == OP_SIGNAL -> arrive_at_mbarrier()
    :: OP(kind) == OP_PROBE && !OP(y) && PARITY_HAS_PASSED -> note_other_answer()
    :: ARRIVES_AT_BARRIER -> arrive_at_barrier()
    :: WAITS_AT_BARRIER ->
        OP(phase) = AWAITED_ROUND + 1;
        OP(amount) = the_ops.bytes[LATEST_ARRIVAL(OP(warp_index))]
    :: OP(kind) == OP_FLAG ->
        if
        :: READS_FLAG && OP(y) != AFTER_ANY_WRITES && OP(y) != NAMED(phase) && !OP_HAS(IS_AT_LEAST) ->
            note_other_answer()
        :: else
        fi;
        NAMED(phase) = NAMED(phase) + (OP(mode) != MODE_READ)
    :: OP(kind) == OP_TMEM_ALLOC && !OP_HAS(IS_STUCK) -> allocate_columns()
    :: OP(kind) == OP_TMEM_FREE -> free_columns()
    :: OP(kind) == OP_REGISTERS -> NAMED(pending) = NAMED(pending) - OP(x)
    :: else
    fi
}

#define RUNNING the_undisturbed.running
#define NEXT_OP(warp_index) \
    (the_undisturbed.done[warp_index] -> \
     the_ops.next[the_undisturbed.done[warp_index]] : the_program.first_op[warp_index])

/* Two ops of a warp are ordered only through the lanes that they share. Leaves `the_op` at one that can run, or 0. */
inline find_op_to_run() {
    the_op = NEXT_OP(RUNNING);
    the_undisturbed.blocked_lanes = 0;
    do
    :: !the_op -> break
    :: OP(time) -> the_op = OP(next)
    :: else ->
        the_undisturbed.can_run = false;
        if :: !(OP(lanes) & the_undisturbed.blocked_lanes) -> test_op() :: else fi;
        if :: the_undisturbed.can_run -> break :: else fi;
        the_undisturbed.blocked_lanes = the_undisturbed.blocked_lanes | OP(lanes);
        the_op = (the_undisturbed.eagerness == EAGERNESS_OVERTAKING &&
                  the_undisturbed.blocked_lanes != LANES_OF_WARP(RUNNING) -> OP(next) : 0)
    od
}

inline exit_warp() {
    the_undisturbed.has_exited[RUNNING] = true;
    the_undisturbed.warps_exited[CTA_OF_WARP(RUNNING)]++;
    the_undisturbed.exited_ctas = the_undisturbed.exited_ctas +
        (the_undisturbed.warps_exited[CTA_OF_WARP(RUNNING)] == the_program.warps_per_cta);
    for (the_object : 0 .. the_layout.objects - 1) {
        if :: NAMED(kind) == OBJECT_BARRIER && NAMED(pending) -> try_to_end_round() :: else fi
    }
}

/* Clusters start in index order, as room becomes free. */
#define HAS_ROOM(warp_index) \
    (CTA_OF_WARP(warp_index) / the_layout.cluster_size < the_program.resident_clusters + \
     the_undisturbed.exited_ctas / the_layout.cluster_size)
#define NEEDS_STATEMENT \
    (the_program.process_id[RUNNING] && (!NEXT_OP(RUNNING) || the_undisturbed.eagerness == EAGERNESS_OVERTAKING))

/* Goes on until the running warp's process must say its next statement, or nothing can move. */
inline continue_undisturbed_run() {
    do
    :: NEEDS_STATEMENT -> break
    :: else ->
        the_op = 0;
        if :: HAS_ROOM(RUNNING) -> find_op_to_run() :: else fi;
        if
        :: the_op ->
            run_op();
            do
            :: the_ops.time[NEXT_OP(RUNNING)] -> the_undisturbed.done[RUNNING] = NEXT_OP(RUNNING)
            :: else -> break
            od;
            the_undisturbed.idle = 0;
            the_undisturbed.eagerness = EAGERNESS_PLAIN
        :: !NEXT_OP(RUNNING) && HAS_ROOM(RUNNING) && !the_undisturbed.has_exited[RUNNING] &&
           !the_program.is_cut_short[RUNNING] ->
            exit_warp();
            the_undisturbed.idle = 0;
            the_undisturbed.eagerness = EAGERNESS_PLAIN
        :: the_undisturbed.idle < the_program.warps ->
            the_undisturbed.idle++;
            RUNNING = (RUNNING + 1) % the_program.warps
        :: the_undisturbed.eagerness < EAGERNESS_OVERTAKING ->
            the_undisturbed.eagerness++;
            the_undisturbed.idle = 0
        :: else ->
            the_undisturbed.is_over = true;
            break
        fi
    od;
    skip
}

/* ---- What follows from the whole run ---- */

typedef FlagHistory {
    int first_write; int writes; int oldest; int phase; int previous;
    byte is_counter;
    int phase_after[ROOM_FOR_FLAG_WRITES + 1] /* so many writes of a counter */
}
hidden FlagHistory the_history;

#define IS_OF_THIS_FLAG (OP(kind) == OP_FLAG && OP(object) == the_object)
#define EACH_OP_IN_ORDER for (each_op : 1 .. the_undisturbed.clock)

/* A phase ends with each addition that lets some spin pass. The spin waits for that phase and, as later values can only
 * tell it more, learns from the additions up to there. */
inline number_counter_phases() {
    for (each_write : 1 .. NAMED(phase)) {
        the_history.phase_after[each_write] = the_history.phase_after[each_write - 1] +
            (the_history.phase_after[each_write] || each_write == NAMED(phase))
    };
    EACH_OP_IN_ORDER {
        the_op = the_undisturbed.op_at[each_op];
        if
        :: IS_OF_THIS_FLAG ->
            each_write = (OP(mode) == MODE_READ -> OP(y) : OP(phase));
            OP(amount) = the_history.first_write;
            OP(bytes) = the_history.first_write + each_write;
            OP(phase) = the_history.phase_after[each_write]
        :: else
        fi
    };
    NAMED(phase) = the_history.phase_after[NAMED(phase)]
}

#define PREVIOUS(field) the_ops.field[the_history.previous]
#define COMMUTES_WITH_PREVIOUS \
    (the_history.previous && \
     ((PREVIOUS(flags) & OP(flags) & IS_COMMUTING) || (PREVIOUS(mode) == MODE_READ && OP(mode) == MODE_READ)))

/* Reads commute with reads, and additions that nobody reads with each other. A plain store ends what earlier writes
 * released; an atomic passes it on [PTX ISA, Observation Order]. */
inline number_flag_phases() {
    the_history.phase = -1;
    the_history.previous = 0;
    the_history.oldest = the_history.first_write;
    EACH_OP_IN_ORDER {
        the_op = the_undisturbed.op_at[each_op];
        if
        :: IS_OF_THIS_FLAG ->
            OP(flags) = OP(flags) & ~(OP(mode) == MODE_READ && OP(y) == OP(phase) -> 0 : IS_BLOCKING);
            OP(bytes) = the_history.first_write + OP(phase);
            the_history.oldest = (OP(mode) == MODE_WRITE -> OP(bytes) : the_history.oldest);
            OP(amount) = the_history.oldest;
            the_history.phase = the_history.phase + !COMMUTES_WITH_PREVIOUS;
            OP(phase) = the_history.phase;
            OP(flags) = OP(flags) & ~IS_AT_LEAST;
            the_history.previous = the_op
        :: else
        fi
    };
    NAMED(phase) = the_history.phase + 1
}

inline number_flag() {
    the_history.first_write = the_layout.flag_writes;
    the_layout.flag_writes = the_layout.flag_writes + NAMED(phase);
    the_history.is_counter = true;
    for (each_write : 0 .. NAMED(phase)) { the_history.phase_after[each_write] = 0 };
    EACH_OP_IN_ORDER {
        the_op = the_undisturbed.op_at[each_op];
        if
        :: IS_OF_THIS_FLAG && OP_HAS(IS_AT_LEAST) -> the_history.phase_after[OP(y)] = OP(y) > 0
        :: IS_OF_THIS_FLAG && !OP_HAS(IS_COMMUTING) -> the_history.is_counter = false
        :: else
        fi
    };
    if :: the_history.is_counter -> number_counter_phases() :: else -> number_flag_phases() fi
}

/* By byte of shared memory: the store that wrote it last, or 0. */
#define MOST_SHARED_BYTES 262144
hidden int the_last_store[MOST_SHARED_BYTES], each_byte;

#define IS_IN_THIS_CTA (OP(kind) == OP_ACCESS && OP(space) == SPACE_SHARED && OP(owner) == each_cta)
#define IS_MMA_READ (OP(unit) == UNIT_WGMMA || OP(unit) == UNIT_TENSOR_CORE)
#define IS_STORE (OP(unit) == UNIT_THREAD && OP(mode) != MODE_READ)

/* Stores whose bytes an mma reads only after other writes have taken their place. That those writes are ordered after
 * the store, and before the mma, is for the search to show; so the run's own order tells which write is the last. */
inline find_overwritten_stores() {
    EACH_OP_IN_ORDER {
        the_op = the_undisturbed.op_at[each_op];
        if
        /* A write that may not happen takes no other's place. */
        :: IS_IN_THIS_CTA && (IS_MMA_READ || ((IS_STORE || OP(unit) == UNIT_CP_ASYNC) && !OP_HAS(IS_UNCERTAIN))) ->
            OP(is_overwritten) = IS_STORE;
            for (each_run : the_footprints.first_run[OP(x)] .. END_OF_RUNS(OP(x)) - 1) {
                for (each_byte : OP(address) + RUN(offset) ..
                     (RUN(lanes) & OP(lanes) -> OP(address) + RUN(offset) + RUN(length) - 1 : -1)) {
                    if
                    :: IS_MMA_READ -> the_ops.is_overwritten[the_last_store[each_byte]] = false
                    :: else -> the_last_store[each_byte] = (IS_STORE -> the_op : 0)
                    fi
                }
            }
        :: else
        fi
    };
    for (each_byte : 0 .. (each_cta + 1 < the_program.ctas -> MOST_SHARED_BYTES - 1 : -1)) {
        the_last_store[each_byte] = 0
    }
}

inline end_undisturbed_run() {
    for (the_object : 0 .. the_layout.objects - 1) {
        if :: NAMED(kind) == OBJECT_FLAG -> number_flag() :: else fi
    };
    /* An op that never ran waits for a phase that never comes. */
    each_slot = 0; /* a bit for each unit that touches shared memory */
    for (the_op : 1 .. the_program.ops) {
        if
        :: !OP(time) ->
            find_object_of_op();
            OP(phase) = NAMED(phase) + 1
        :: else
        fi;
        each_slot = each_slot | (OP(kind) == OP_ACCESS && OP(space) == SPACE_SHARED) << OP(unit)
    };
    if
    :: (each_slot & 1 << UNIT_CP_ASYNC) && (each_slot & (1 << UNIT_WGMMA | 1 << UNIT_TENSOR_CORE)) ->
        for (each_cta : 0 .. the_program.ctas - 1) { find_overwritten_stores() }
    :: else
    fi;
    skip
}
