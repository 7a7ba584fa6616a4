/* ---- The plan: from ops to the steps that the search takes ----
 *
 * analysis/ does the same for `warpspin check`, and also merges and drops steps for speed. Here each set of a warp's
 * lanes is a process, and a step of several sets waits for the last step of each. The steps are made twice: first to
 * count those of each process, and then in their places. */

/* All that the accesses of a class share. `subject` is the mbarrier, the allocation or the CTA; `touched` has the lanes
 * that really take part. */
#define TRAITS(X) \
    X(actor) X(lanes) X(touched) X(event) X(unit) X(mode) X(space) X(scope) X(flags) X(likeness) X(pipe) X(commit) \
    X(subject) X(owner) X(address) X(footprint) X(identity) X(is_pending) X(is_overwritten) X(writes_flag)
#define CLASS_BUCKETS 4099
typedef Traits { TRAITS(FOR_EACH_CLASS) int next_in_bucket[ROOM_FOR_CLASSES]; int bucket[CLASS_BUCKETS] }
hidden Traits the_traits;
#define NEW_CLASS(field) the_traits.field[the_layout.classes]

/* The steps of the op at hand. The fields that one does not set are 0; with no lanes, it has the op's. */
#define MOST_DRAFTS (WARP_SIZE + 8)
#define FOR_EACH_DRAFT(field) int field[MOST_DRAFTS];
typedef Drafts { STEP_FIELDS(FOR_EACH_DRAFT) int count }
hidden Drafts the_drafts;
hidden int each_draft;
#define DRAFT(field) the_drafts.field[the_drafts.count - 1]

typedef Plan {
    byte pairs_block; /* a pair's alloc and dealloc wait for each other, as the ISA allows */
    byte is_counting;
    int warp_index;
    int placed[ROOM_FOR_PROCESSES]; /* steps so far */
    int op_of_step[ROOM_FOR_STEPS + 1];
    /* By set of the warp at hand. */
    int last_process[WARP_SIZE]; int last_place[WARP_SIZE];
    int groups[UNIT_COUNT * WARP_SIZE];
    int bulk_stores[WARP_SIZE]; /* 1 + the group of the last */
    int releases_known[WARP_SIZE];
    int releases; int latest_use; /* of a pending read, counted in releases */
    int last_store;
    int used[ROOM_FOR_OBJECTS]; /* the lanes that have used each mbarrier */
    int unwaited;               /* a bit for each named barrier at which the warp's last op was a bare arrival */
    int seen; int fewest[3]; int done[3]; /* by WARPGROUP_SORT: the most that the whole warpgroup runs; so far */
    int own_count; int peer_count;
    int process; int lanes; int whole_lanes; int stage; int phase;
    byte is_last; byte has_invals
}
hidden Plan the_plan;

#define FIRST_SET the_layout.first_set[the_plan.warp_index]
#define SET_COUNT (the_layout.first_set[the_plan.warp_index + 1] - FIRST_SET)
#define SET_LANES the_layout.lanes_of_set[FIRST_SET + each_set]
#define EACH_SET for (each_set : 0 .. SET_COUNT - 1)
#define GROUPS_OF(unit) the_plan.groups[(unit) * WARP_SIZE + each_set]
#define GROUP_UNIT(unit) (unit == UNIT_BULK_SOURCE || unit == UNIT_COPY -> UNIT_BULK_TARGET : unit)
#define IS_LIFETIME (the_plan.warp_index >= the_program.warps)
#define PLANNED_CTA the_layout.cta_of_warp[the_plan.warp_index]

/* Accesses that are complete when their own lanes say so need not be told apart by lane. */
#define ACCESS_DIVIDES (OP_HAS(IS_COLLECTIVE | IS_SCATTERED) || OP(unit) == UNIT_TENSOR_CORE)
#define OTHER_DIVIDES (OP(kind) != OP_INIT && OP(kind) != OP_INVAL && OP(kind) != OP_FAULT && OP(kind) != OP_STOP)

inline divide_lanes() {
    the_layout.lanes_of_set[the_layout.sets] = (IS_LIFETIME -> ALL_THE_LANES : LANES_OF_WARP(the_plan.warp_index));
    the_layout.sets++;
    the_op = (IS_LIFETIME || IN_LOCK_STEP -> 0 : the_program.first_op[the_plan.warp_index]);
    do
    :: the_op ->
        for (each_set :
             0 .. ((OP(kind) == OP_ACCESS -> ACCESS_DIVIDES : OTHER_DIVIDES) -> the_layout.sets - FIRST_SET - 1 : -1)) {
            if
            :: (SET_LANES & OP(lanes)) && (SET_LANES & ~OP(lanes)) ->
                the_layout.lanes_of_set[the_layout.sets] = SET_LANES & ~OP(lanes);
                SET_LANES = SET_LANES & OP(lanes);
                the_layout.sets++
            :: else
            fi
        };
        the_op = OP(next)
    :: else -> break
    od
}

/* After the warps comes the lifetime of each CTA. */
inline lay_out_processes() {
    the_layout.warps = the_program.warps + the_program.ctas;
    the_layout.flight = ROOM_FOR_FLIGHT;
    for (each_warp : 0 .. the_layout.warps - 1) {
        the_plan.warp_index = each_warp;
        the_layout.cta_of_warp[each_warp] = (IS_LIFETIME -> each_warp - the_program.warps : CTA_OF_WARP(each_warp));
        the_layout.index_in_cta[each_warp] = (IS_LIFETIME -> WARP_SIZE : INDEX_OF_WARP(each_warp));
        divide_lanes();
        the_layout.first_set[each_warp + 1] = the_layout.sets;
        EACH_SET { the_layout.warp_of_process[FIRST_SET + each_set] = each_warp }
    };
    the_layout.processes = the_layout.sets;
    for (the_op : 1 .. the_program.ops) { the_plan.has_invals = the_plan.has_invals || OP(kind) == OP_INVAL };
    skip
}

/* -- Drafts -- */

#define draft_step(its_kind) the_drafts.count++; DRAFT(kind) = its_kind
#define draft_on_object(its_kind, its_object, its_amount) \
    draft_step(its_kind); DRAFT(object) = its_object; DRAFT(amount) = its_amount
#define draft_in_phase(its_kind) \
    draft_on_object(its_kind, OP(object), OP(amount)); DRAFT(phase) = OP(phase); DRAFT(order) = OP(order); \
    DRAFT(scope) = OP(scope)

/* In a draft, an access has its event in `variant`, its unit in `order`, its COMMIT_* in `flags`, and its subject. */
inline draft_event(event, subject) {
    draft_on_object(DO_ACCESS, subject, 0);
    DRAFT(variant) = event
}

#define FAULT_CODE(kind, assumption) ((kind) + KIND_COUNT * (assumption))

inline draft_fault(its_kind, assumption) {
    draft_on_object(DO_FAULT, FAULT_CODE(its_kind, assumption), 0);
    DRAFT(flags) = (IS_REPORTED(assumption) -> 0 : STEP_EXCUSED)
}

inline draft_fault_if(condition, subject, its_kind, assumption) {
    draft_fault(its_kind, assumption);
    DRAFT(variant) = condition;
    DRAFT(amount) = subject
}

#define FIRST_COLUMN ((OP(address) + FIRST_OFFSET(OP(x))) / TMEM_LANES)
#define LAST_COLUMN ((OP(address) + the_footprints.end_offset[OP(x)] - 1) / TMEM_LANES)

inline draft_access() {
    the_allocations.found = -1;
    if
    :: OP(space) == SPACE_TMEM ->
        /* Allocations may lie side by side, so each end of the access needs one. */
        find_allocation(OP(owner), LAST_COLUMN, 1);
        if :: the_allocations.found >= 0 -> find_allocation(OP(owner), FIRST_COLUMN, 1) :: else fi;
        if
        :: the_allocations.found < 0 && !the_program.is_partial -> draft_fault(KIND_TMEM_UNALLOCATED, ASSUME_NOTHING)
        :: else
        fi
    :: OP_HAS(IS_DUPLICATE) && OP(mode) == MODE_WRITE && !IN_LOCK_STEP ->
        each_item = (OP(space) == SPACE_GLOBAL -> KIND_GLOBAL_RACE : KIND_SHARED_RACE);
        draft_fault(each_item, ASSUME_DUPLICATE_WRITES)
    :: else
    fi;
    draft_event(EVENT_DATA, the_allocations.found);
    DRAFT(order) = OP(unit);
    if
    :: OP(unused_for) > 0 ->
        DRAFT(phase) = the_plan.releases + OP(unused_for);
        the_plan.latest_use = (DRAFT(phase) > the_plan.latest_use -> DRAFT(phase) : the_plan.latest_use)
    :: OP(unit) == UNIT_BULK_TARGET ->
        the_plan.last_store = the_op;
        EACH_SET {
            the_plan.bulk_stores[each_set] = (SET_LANES & OP(lanes) ->
                                              GROUPS_OF(UNIT_BULK_TARGET) + 1 : the_plan.bulk_stores[each_set])
        }
    :: else
    fi
}

/* Lanes that are apart must not wait for each other here, so each learns of a use just before its own next step. */
inline draft_use_of_loads() {
    the_plan.seen = false;
    EACH_SET {
        if
        :: (SET_LANES & OP(lanes)) && the_plan.releases_known[each_set] < the_plan.releases ->
            the_plan.seen = the_plan.seen || the_plan.releases_known[each_set] < the_plan.latest_use;
            the_plan.releases_known[each_set] = the_plan.releases
        :: else
        fi
    };
    if
    :: the_plan.seen ->
        draft_step(DO_FINISH);
        DRAFT(phase) = the_plan.releases + 1;
        DRAFT(flags) = STEP_BY_USE
    :: else
    fi
}

#define WAITS_AS_WARPGROUP (OP(unit) == UNIT_WGMMA && !IS_REPORTED(ASSUME_WARPGROUP_COMPLETION))

/* The sets that have committed as many groups wait together. */
inline draft_group_wait(its_unit, its_flags) {
    the_plan.seen = the_drafts.count;
    EACH_SET {
        the_plan.phase = GROUPS_OF(GROUP_UNIT(its_unit)) - OP(x);
        if
        :: !(SET_LANES & OP(lanes)) || the_plan.phase <= 0
        :: the_drafts.count > the_plan.seen && DRAFT(phase) == the_plan.phase -> DRAFT(lanes) = DRAFT(lanes) | SET_LANES
        :: else ->
            draft_step(DO_FINISH);
            DRAFT(variant) = its_unit;
            DRAFT(flags) = its_flags;
            DRAFT(phase) = the_plan.phase;
            DRAFT(lanes) = SET_LANES
        fi
    }
}

inline draft_fence() {
    draft_on_object(DO_FENCE, (NAMES_MAP -> OP(object) + 1 : OP(y)), 0);
    DRAFT(variant) = OP(x);
    DRAFT(order) = OP(order);
    DRAFT(scope) = (OP(scope) == SCOPE_WEAK -> SCOPE_CTA : OP(scope));
    DRAFT(flags) = (OP_HAS(IS_SEQUENTIAL) -> STEP_SEQUENTIAL : 0) | (OP_HAS(IS_OWN_CTA) -> STEP_OWN_CTA : 0)
}

#define OWN_BARRIER_BIT (1 << OP(address))
#define IS_HALF_OF_SYNC (the_ops.kind[OP(next)] == OP_BAR_WAIT && the_ops.address[OP(next)] == OP(address))

inline draft_barrier_op() {
    the_object = OP(object);
    if
    :: NAMED(address) < CLUSTER_BARRIER && !NAMED(is_awaited) && !the_program.is_partial ->
        draft_fault(KIND_BARRIER_MISMATCH, ASSUME_UNWAITED_BARRIER)
    :: else
    fi;
    draft_in_phase((ARRIVES_AT_BARRIER -> DO_BAR_ARRIVE : DO_BAR_WAIT));
    DRAFT(scope) = (NAMED(address) < CLUSTER_BARRIER -> SCOPE_CTA : SCOPE_CLUSTER);
    if
    :: IS_GRID_BARRIER_OP -> DRAFT(order) = ORDER_RELEASE
    :: OP(kind) == OP_BAR_ARRIVE && OP(address) < CLUSTER_BARRIER ->
        DRAFT(bytes) = (OP(x) -> OP(x) : the_program.warps_per_cta * WARP_SIZE);
        DRAFT(flags) = (OP_HAS(IS_REDUCTION) -> STEP_REDUCTION : 0);
        DRAFT(flags) = DRAFT(flags) | (IS_HALF_OF_SYNC && (the_plan.unwaited & OWN_BARRIER_BIT) -> STEP_THEN_WAITS : 0);
        the_plan.unwaited = the_plan.unwaited | OWN_BARRIER_BIT
    :: else -> the_plan.unwaited = the_plan.unwaited & ~OWN_BARRIER_BIT
    fi
}

inline draft_init() {
    if
    :: OP(amount) -> draft_fault_if(FAULT_IF_USED, OP(object), KIND_MBARRIER_UNINITIALIZED, ASSUME_NOTHING)
    :: else
    fi;
    if
    :: OP(amount) || !IS_ONE_LANE(OP(lanes)) -> draft_fault(KIND_MBARRIER_UNINITIALIZED, ASSUME_DUPLICATE_WRITES)
    :: else
    fi;
    draft_event(EVENT_INIT, OP(object));
    draft_on_object(DO_INIT, OP(object), OP(x))
}

/* Leaves `each_op` at the warp's next op that meets the condition, or 0. */
inline find_later_op(condition) {
    each_op = OP(next);
    do :: each_op && !(condition) -> each_op = the_ops.next[each_op] :: else -> break od
}
#define HAS_SAME(field) (the_ops.field[each_op] == OP(field))

/* What a lane knows only grows, so its first use stands for all against the init, and its last against the end. */
inline draft_mbarrier_op() {
    find_later_op(HAS_SAME(kind) && HAS_SAME(object) && HAS_SAME(unit) && HAS_SAME(lanes));
    the_plan.is_last = !each_op;
    if
    :: (OP(lanes) & ~the_plan.used[OP(object)]) || (the_plan.is_last && OP(kind) == OP_ARRIVE) ->
        draft_event(EVENT_USE, OP(object))
    :: else
    fi;
    the_plan.used[OP(object)] = the_plan.used[OP(object)] | OP(lanes);
    if
    :: the_plan.is_last && OP(kind) == OP_SIGNAL ->
        draft_event(EVENT_USE, OP(object));
        DRAFT(order) = UNIT_COPY;
        find_later_op(HAS_SAME(kind) && HAS_SAME(owner) && HAS_SAME(unit) && HAS_SAME(lanes));
        if :: OP(unit) == UNIT_TENSOR_CORE -> DRAFT(flags) = (each_op -> COMMIT_EARLIER : COMMIT_LAST) :: else fi
    :: else
    fi;
    if
    :: OP(kind) == OP_WAIT || OP(kind) == OP_PROBE ->
        draft_in_phase((OP(kind) == OP_WAIT -> DO_WAIT : DO_PROBE));
        DRAFT(flags) = (OP(kind) == OP_PROBE && ((OP(phase) ^ OP(x)) & 1) -> STEP_PASSED : 0);
        if :: the_plan.is_last && the_plan.has_invals -> draft_event(EVENT_USE, OP(object)) :: else fi
    :: else ->
        draft_in_phase((OP(kind) == OP_ARRIVE -> DO_ARRIVE : DO_SIGNAL));
        DRAFT(variant) = (OP(unit) == UNIT_ST_ASYNC -> UNIT_COPY : OP(unit));
        DRAFT(amount) = OP(x);
        DRAFT(bytes) = OP(y);
        DRAFT(flags) = (OP_HAS(IS_DROP) -> STEP_DROP : 0) | (OP_HAS(IS_NO_COMPLETE) -> STEP_NO_COMPLETE : 0) |
            (OP(amount) -> STEP_BY_LANE : 0)
    fi
}

inline draft_peek() {
    find_later_op(the_ops.kind[each_op] == OP_WAIT && HAS_SAME(object));
    draft_on_object(DO_PEEK, OP(object), 0);
    DRAFT(phase) = the_ops.phase[each_op]
}

#define WRITES_THIS_FLAG (the_ops.kind[each_op] == OP_FLAG && HAS_SAME(object) && the_ops.mode[each_op] != MODE_READ)

inline draft_flag() {
    each_op = (OP_HAS(IS_SPINNING) && OP(mode) == MODE_READ && !the_program.is_cooperative -> the_program.ops : 0);
    do :: each_op && !WRITES_THIS_FLAG -> each_op-- :: else -> break od;
    if
    :: each_op && !IN_ONE_CLUSTER(CTA_OF_WARP(the_ops.warp_index[each_op]), OWN_CTA) ->
        draft_fault(KIND_DEADLOCK, ASSUME_CTA_LAUNCH_ORDER)
    :: else
    fi;
    draft_in_phase(DO_FLAG);
    DRAFT(bytes) = OP(bytes);
    DRAFT(flags) = (READS_FLAG -> STEP_READS : 0) | (OP(mode) != MODE_READ -> STEP_WRITES : 0);
    if
    :: !OP(time) -> DRAFT(flags) = STEP_STUCK
    :: OP(time) && OP_HAS(IS_AT_LEAST | IS_BLOCKING) ->
        DRAFT(flags) = DRAFT(flags) | (OP_HAS(IS_AT_LEAST) -> STEP_AT_LEAST : STEP_BLOCKS)
    :: else
    fi
}

#define PEER_CTA (FIRST_OF_CLUSTER(OWN_CTA) + ((OWN_CTA % the_layout.cluster_size) ^ 1))
#define IS_LIKE_MANAGEMENT (HAS_SAME(kind) && HAS_SAME(x) && (the_ops.flags[each_op] & IS_PAIR))

/* Both CTAs of a pair must manage tensor memory alike [PTX ISA, tcgen05.alloc]. */
inline draft_meeting_with_peer() {
    if :: OP(kind) == OP_TMEM_ALLOC -> draft_event(EVENT_PAIRING, PEER_CTA) :: else fi;
    the_plan.own_count = 0;
    the_plan.peer_count = 0;
    the_plan.seen = 0; /* those of its CTA that ran before it */
    for (each_op : 1 .. the_program.ops) {
        each_cta = (IS_LIKE_MANAGEMENT -> CTA_OF_WARP(the_ops.warp_index[each_op]) : -1);
        the_plan.own_count = the_plan.own_count + (each_cta == OWN_CTA);
        the_plan.peer_count = the_plan.peer_count + (each_cta == PEER_CTA);
        the_plan.seen = the_plan.seen +
            (HAS_SAME(kind) && CTA_OF_WARP(the_ops.warp_index[each_op]) == OWN_CTA && the_ops.time[each_op] < OP(time))
    };
    each_item = false; /* the peer is cut short */
    for (each_warp : PEER_CTA * the_program.warps_per_cta .. (PEER_CTA + 1) * the_program.warps_per_cta - 1) {
        each_item = each_item || the_program.is_cut_short[each_warp]
    };
    if
    :: the_plan.own_count > the_plan.peer_count && !each_item -> draft_fault(KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING)
    :: the_plan.own_count == the_plan.peer_count && the_plan.pairs_block ->
        want_object(OBJECT_BUILT_IN, 0, (OWN_CTA < PEER_CTA -> OWN_CTA : PEER_CTA), OP(kind));
        find_object();
        draft_on_object(DO_BAR_ARRIVE, the_object, 2);
        DRAFT(phase) = the_plan.seen;
        DRAFT(scope) = SCOPE_CLUSTER;
        DRAFT(flags) = STEP_BUILT_IN;
        draft_on_object(DO_BAR_WAIT, the_object, 0);
        DRAFT(phase) = the_plan.seen + 1;
        DRAFT(scope) = SCOPE_CLUSTER
    :: else
    fi
}

#define IS_WHOLE_ALLOCATION \
    (ALLOCATED(address, the_allocations.found) == OP(address) && ALLOCATED(x, the_allocations.found) == OP(x))

inline draft_management() {
    if
    :: OP_HAS(IS_PAIR) -> draft_meeting_with_peer()
    :: the_program.has_pairs -> draft_fault(KIND_TMEM_PAIR_MISMATCH, ASSUME_NOTHING)
    :: else
    fi;
    find_allocation(OWN_CTA, OP(address), OP(x));
    if
    :: OP(kind) == OP_RELINQUISH -> draft_event(EVENT_RELINQUISH, -1)
    :: OP(kind) == OP_TMEM_ALLOC ->
        draft_on_object(DO_TAKE, OP(object), OP(x));
        if
        :: OP(time) && !OP_HAS(IS_STUCK) ->
            draft_event(EVENT_ALLOC, the_allocations.found);
            draft_fault_if(FAULT_IF_LEAKED, the_allocations.found, KIND_TMEM_LEAK, ASSUME_NOTHING)
        :: else
        fi
    :: else ->
        if
        :: the_allocations.found >= 0 && IS_WHOLE_ALLOCATION -> draft_event(EVENT_FREE, the_allocations.found)
        :: !the_program.is_partial -> draft_fault(KIND_TMEM_UNALLOCATED, ASSUME_NOTHING)
        :: else
        fi;
        if
        :: the_allocations.found >= 0 && the_allocations.freed_at[the_allocations.found] == OP(time) ->
            draft_on_object(DO_GIVE, OP(object), OP(x));
            DRAFT(bytes) = the_allocations.found + 1
        :: else
        fi
    fi
}

/* Of what all four warps of a warpgroup must run, setmaxnreg is number 0, wgmma number 1 and its commit number 2. */
#define IS_FOR_WARPGROUP \
    (OP(kind) == OP_REGISTERS || ((OP(kind) == OP_ACCESS || OP(kind) == OP_GROUP_COMMIT) && OP(unit) == UNIT_WGMMA))
#define WARPGROUP_SORT ((OP(kind) == OP_ACCESS) + 2 * (OP(kind) == OP_GROUP_COMMIT))
#define FIRST_OF_WARPGROUP (the_plan.warp_index - INDEX_OF_WARP(the_plan.warp_index) % 4)

inline count_warpgroup_ops() {
    the_plan.fewest[0] = ROOM_FOR_OPS;
    the_plan.fewest[1] = ROOM_FOR_OPS;
    the_plan.fewest[2] = ROOM_FOR_OPS;
    for (each_warp : FIRST_OF_WARPGROUP .. FIRST_OF_WARPGROUP + 3) {
        if
        :: CTA_OF_WARP(each_warp) != PLANNED_CTA -> the_plan.fewest[1] = 0
        :: the_program.is_cut_short[each_warp]
        :: else ->
            the_op = the_program.first_op[each_warp];
            do
            :: the_op ->
                the_plan.done[WARPGROUP_SORT] = the_plan.done[WARPGROUP_SORT] + IS_FOR_WARPGROUP;
                the_op = OP(next)
            :: else -> break
            od;
            for (each_item : 0 .. 2) {
                the_plan.fewest[each_item] = (the_plan.done[each_item] < the_plan.fewest[each_item] ->
                                              the_plan.done[each_item] : the_plan.fewest[each_item]);
                the_plan.done[each_item] = 0
            }
        fi
    }
}

inline draft_op() {
    if :: OP(misuse) -> draft_fault(OP(misuse) - 1, ASSUME_NOTHING) :: else fi;
    if
    :: IS_FOR_WARPGROUP ->
        if
        :: the_plan.done[WARPGROUP_SORT] == the_plan.fewest[WARPGROUP_SORT] ->
            draft_fault(KIND_BARRIER_MISMATCH, ASSUME_NOTHING)
        :: else
        fi;
        the_plan.done[WARPGROUP_SORT]++
    :: else
    fi;
    if :: the_plan.latest_use && !(OP(kind) == OP_ACCESS && OP(unit) == UNIT_THREAD) -> draft_use_of_loads() :: else fi;
    the_plan.releases = the_plan.releases + IS_RELEASE(OP(kind));
    if
    :: OP(kind) == OP_ACCESS -> draft_access()
    :: OP(kind) == OP_WARP_SYNC -> draft_step(DO_SYNC_WARP)
    :: OP(kind) == OP_CONVERGE -> draft_step(DO_CONVERGE)
    :: OP(kind) == OP_FENCE -> draft_fence()
    :: OP(kind) == OP_GROUP_COMMIT && WAITS_AS_WARPGROUP -> draft_step(DO_COMMIT)
    :: OP(kind) == OP_GROUP_WAIT && WAITS_AS_WARPGROUP -> draft_group_wait(UNIT_WGMMA, STEP_WARPGROUP)
    :: OP(kind) == OP_GROUP_WAIT -> draft_group_wait(OP(unit), 0)
    :: OP(kind) == OP_USE && OP(unit) != UNIT_WGMMA -> draft_group_wait(UNIT_TMEM_LOAD, STEP_BY_USE)
    :: ARRIVES_AT_BARRIER || WAITS_AT_BARRIER -> draft_barrier_op()
    :: OP(kind) == OP_INIT -> draft_init()
    :: OP(kind) == OP_INVAL ->
        if
        :: OP_HAS(IS_DROP) -> draft_fault_if(FAULT_IF_USED, OP(object), KIND_SHARED_RACE, ASSUME_REUSE_WITHOUT_INVAL)
        :: else
        fi;
        draft_event(EVENT_INVAL, OP(object))
    :: OP(kind) == OP_PEEK -> draft_peek()
    :: IS_ON_MBARRIER(OP(kind)) -> draft_mbarrier_op()
    :: OP(kind) == OP_FLAG -> draft_flag()
    :: OP(kind) >= OP_TMEM_ALLOC && OP(kind) <= OP_RELINQUISH -> draft_management()
    :: OP(kind) == OP_REGISTERS ->
        draft_on_object((OP(x) > 0 -> DO_TAKE : DO_GIVE), OP(object), (OP(x) > 0 -> OP(x) : -OP(x)))
    :: OP(kind) == OP_FAULT -> draft_fault(OP(x), OP(y))
    :: else
    fi;
    /* Nothing is known of what follows, should another schedule or an edit get these lanes past it. */
    if :: OP(kind) == OP_STOP || OP_HAS(IS_STUCK) -> draft_step(DO_STOP) :: else fi
}

/* -- The start and the exit of a CTA -- */

#define BUILT_IN_START (OP_KIND_COUNT + 0)
#define BUILT_IN_EXIT (OP_KIND_COUNT + 1)
#define BUILT_IN_ROOM (OP_KIND_COUNT + 2)
#define WAITS_FOR_ROOM (the_program.ctas > the_program.resident_clusters * the_layout.cluster_size)

inline draft_built_in(its_kind, which, its_amount) {
    want_object(OBJECT_BUILT_IN, 0, (which == BUILT_IN_ROOM -> 0 : PLANNED_CTA), which);
    find_object();
    draft_on_object(its_kind, the_object, its_amount);
    DRAFT(phase) = its_kind == DO_BAR_WAIT;
    DRAFT(order) = ORDER_RELEASE;
    DRAFT(scope) = SCOPE_CTA;
    DRAFT(flags) = STEP_BUILT_IN
}

inline draft_cta_lifetime() {
    if
    :: WAITS_FOR_ROOM ->
        /* CTAs are given room in index order: each waits for the first two steps of the one before. */
        draft_on_object(DO_AFTER, (PLANNED_CTA -> -1 : 0), 0);
        DRAFT(phase) = (PLANNED_CTA -> 2 : 0);
        draft_built_in(DO_TAKE, BUILT_IN_ROOM, 0);
        DRAFT(amount) = (PLANNED_CTA % the_layout.cluster_size -> 0 : the_layout.cluster_size);
        the_layout.capacity[the_object] = the_program.resident_clusters * the_layout.cluster_size
    :: else
    fi;
    draft_event(EVENT_START, PLANNED_CTA);
    draft_built_in(DO_BAR_ARRIVE, BUILT_IN_START, 1);
    draft_built_in(DO_BAR_WAIT, BUILT_IN_EXIT, 0);
    draft_event(EVENT_EXIT, PLANNED_CTA);
    if :: WAITS_FOR_ROOM -> draft_built_in(DO_GIVE, BUILT_IN_ROOM, 1) :: else fi
}

inline draft_exit() {
    EACH_SET {
        if
        :: the_plan.bulk_stores[each_set] ->
            draft_fault_if(FAULT_IF_IN_FLIGHT, the_plan.last_store, KIND_EARLY_EXIT, ASSUME_EXIT_CLEANUP);
            DRAFT(phase) = the_plan.bulk_stores[each_set] - 1;
            DRAFT(lanes) = SET_LANES
        :: else
        fi
    };
    draft_built_in(DO_BAR_ARRIVE, BUILT_IN_EXIT, the_program.warps_per_cta)
}

/* -- From drafts to steps -- */

#define DRAFTED(field) the_drafts.field[each_draft]
#define CLEAR_TRAIT(field) NEW_CLASS(field) = 0;
#define SAME_TRAIT(field) the_traits.field[each_class] == NEW_CLASS(field) &&
#define IS_STATEMENTS_FLAG(op) (the_ops.kind[op] == OP_FLAG && the_ops.statement[op] == OP(statement))

inline describe_data() {
    NEW_CLASS(mode) = OP(mode);
    NEW_CLASS(flags) = OP(flags);
    NEW_CLASS(likeness) = OP(likeness);
    NEW_CLASS(pipe) = OP(y);
    NEW_CLASS(footprint) = OP(x);
    NEW_CLASS(identity) = OP(identity);
    NEW_CLASS(is_pending) = OP(unused_for) > 0;
    NEW_CLASS(is_overwritten) = OP(is_overwritten);
    /* Code for lock-step warps marks plain data volatile, from before that made an access strong. */
    if
    :: IN_LOCK_STEP && OP_HAS(IS_VOLATILE) && !IS_STATEMENTS_FLAG(OP(next)) && !IS_STATEMENTS_FLAG(OP(statement))
    :: else -> NEW_CLASS(scope) = OP(scope)
    fi;
    the_plan.seen = 0; /* the lanes whose next step is its value side */
    each_op = OP(next);
    do
    :: the_ops.kind[each_op] == OP_FLAG && the_ops.ptx_line[each_op] == OP(ptx_line) &&
       !(the_ops.flags[each_op] & IS_GRID_BARRIER) &&
       !(IN_LOCK_STEP && the_plan.seen) ->
        the_plan.seen = the_plan.seen | the_ops.lanes[each_op];
        each_op = the_ops.next[each_op]
    :: else -> break
    od;
    NEW_CLASS(writes_flag) = OP(mode) != MODE_READ && !(OP(lanes) & ~the_plan.seen)
}

/* Fills in the class after the last, for the drafted access, but for its lanes. */
inline describe_access() {
    TRAITS(CLEAR_TRAIT)
    NEW_CLASS(actor) = the_plan.warp_index;
    NEW_CLASS(event) = DRAFTED(variant);
    NEW_CLASS(unit) = DRAFTED(order);
    NEW_CLASS(subject) = DRAFTED(object);
    NEW_CLASS(commit) = DRAFTED(flags);
    NEW_CLASS(mode) = MODE_WRITE;
    NEW_CLASS(space) = OP(space);
    NEW_CLASS(owner) = OP(owner);
    NEW_CLASS(address) = OP(address);
    if
    :: NEW_CLASS(event) == EVENT_DATA -> describe_data()
    :: NEW_CLASS(event) <= EVENT_INVAL ->
        NEW_CLASS(footprint) = MBARRIER_FOOTPRINT;
        NEW_CLASS(likeness) = (NEW_CLASS(event) == EVENT_INIT -> OP(x) : 0);
        NEW_CLASS(flags) = (NEW_CLASS(event) == EVENT_INVAL -> OP(flags) & IS_DROP : 0)
    :: NEW_CLASS(event) <= EVENT_PAIRING ->
        NEW_CLASS(flags) = IS_COLLECTIVE | IS_ONE_ACTION | (OP(flags) & IS_PAIR);
        NEW_CLASS(space) = (NEW_CLASS(event) == EVENT_PAIRING -> SPACE_SHARED : SPACE_TMEM);
        NEW_CLASS(owner) = (NEW_CLASS(event) == EVENT_PAIRING -> NEW_CLASS(subject) : PLANNED_CTA)
    :: else -> NEW_CLASS(flags) = IS_COLLECTIVE
    fi;
    NEW_CLASS(flags) = NEW_CLASS(flags) | (IN_LOCK_STEP -> IS_COLLECTIVE : 0)
}

/* What a fence may single out: the tensor map that the class writes, or the CTA whose shared memory it is. */
inline find_place() {
    the_classes.place[each_class] = 0;
    if
    :: NEW_CLASS(event) == EVENT_DATA && NEW_CLASS(space) == SPACE_SHARED && the_layout.cluster_size > 1 &&
       !USES_ASYNC_PROXY(NEW_CLASS(unit)) ->
        the_classes.place[each_class] = NEW_CLASS(owner) + 1
    :: NEW_CLASS(space) == SPACE_GLOBAL ->
        for (the_object : 0 .. the_layout.objects - 1) {
            if
            :: NAMED(kind) == OBJECT_TENSOR_MAP && NEW_CLASS(address) >= NAMED(address) &&
               NEW_CLASS(address) < NAMED(address) + TENSOR_MAP_SIZE ->
                the_classes.place[each_class] = the_object + 1
            :: else
            fi
        }
    :: else
    fi
}

#define CLASS_BUCKET \
    the_traits.bucket[(NEW_CLASS(address) % CLASS_BUCKETS * 31 + NEW_CLASS(actor) * 131 + \
                       NEW_CLASS(event)) % CLASS_BUCKETS]

/* Leaves `each_class` at the class that is described, which becomes one if it is new. */
inline find_class() {
    each_class = CLASS_BUCKET - 1;
    do
    :: each_class < 0 ->
        each_class = the_layout.classes;
        NEW_CLASS(next_in_bucket) = CLASS_BUCKET;
        CLASS_BUCKET = each_class + 1;
        the_classes.event[each_class] = NEW_CLASS(event);
        the_classes.unit[each_class] = NEW_CLASS(unit);
        the_classes.space[each_class] = NEW_CLASS(space);
        the_classes.flags[each_class] = NEW_CLASS(flags);
        the_classes.writes_flag[each_class] = NEW_CLASS(writes_flag);
        find_place();
        the_layout.classes++;
        break
    :: TRAITS(SAME_TRAIT) true -> break
    :: else -> each_class = the_traits.next_in_bucket[each_class] - 1
    od
}

#define CLEAR_STEP(field) STEP(field) = 0;
#define COPY_DRAFT(field) STEP(field) = DRAFTED(field);
#define CLEAR_DRAFT(field) DRAFTED(field) = 0;

/* While counting, every step is written to the same spare place. */
inline next_step_of_process() {
    the_step = (the_plan.is_counting ->
                ROOM_FOR_STEPS : the_layout.first_step[the_plan.process] + the_plan.placed[the_plan.process]);
    the_plan.placed[the_plan.process]++;
    STEP_FIELDS(CLEAR_STEP)
    the_plan.op_of_step[the_step] = the_op
}

/* Gives the draft to the process of the first set among `the_plan.lanes`, after the last steps of the other sets. */
inline place_step() {
    the_plan.process = -1;
    EACH_SET {
        if
        :: SET_LANES & the_plan.lanes ->
            the_plan.process = (the_plan.process < 0 -> FIRST_SET + each_set : the_plan.process);
            if
            :: the_plan.last_place[each_set] && the_plan.last_process[each_set] != the_plan.process ->
                next_step_of_process();
                STEP(kind) = DO_AFTER;
                STEP(lanes) = the_plan.lanes;
                STEP(object) = the_plan.last_process[each_set] - the_plan.process;
                STEP(phase) = the_plan.last_place[each_set]
            :: else
            fi
        :: else
        fi
    };
    next_step_of_process();
    STEP_FIELDS(COPY_DRAFT)
    STEP(lanes) = the_plan.lanes;
    OP(step) = the_step + 1;
    EACH_SET {
        if
        :: SET_LANES & the_plan.lanes ->
            the_plan.last_process[each_set] = the_plan.process;
            the_plan.last_place[each_set] = the_plan.placed[the_plan.process]
        :: else
        fi
    }
}

#define IS_GROUPED \
    (NEW_CLASS(unit) != UNIT_THREAD && NEW_CLASS(unit) != UNIT_TENSOR_CORE && \
     (NEW_CLASS(unit) != UNIT_COPY || (NEW_CLASS(flags) & IS_MAP_READ)))

/* An access is one step for all its lanes if they act as one, and otherwise one for each set. This takes the next. */
inline split_off_access() {
    describe_access();
    the_plan.lanes = 0;
    EACH_SET {
        if
        :: (SET_LANES & the_plan.whole_lanes) && (!the_plan.lanes || (NEW_CLASS(flags) & IS_COLLECTIVE)) ->
            the_plan.phase = (IS_GROUPED -> GROUPS_OF(GROUP_UNIT(NEW_CLASS(unit))) : DRAFTED(phase));
            the_plan.phase = (NEW_CLASS(flags) & IS_WGMMA_OPERAND -> GROUPS_OF(UNIT_WGMMA) : the_plan.phase);
            the_plan.lanes = the_plan.lanes | SET_LANES
        :: else
        fi
    };
    NEW_CLASS(lanes) = the_plan.lanes;
    NEW_CLASS(touched) = the_plan.lanes & the_plan.whole_lanes;
    find_class()
}

inline place_drafts() {
    for (each_draft : 0 .. the_drafts.count - 1) {
        the_plan.whole_lanes = (DRAFTED(lanes) -> DRAFTED(lanes) : OP(lanes));
        do
        :: the_plan.whole_lanes ->
            the_plan.lanes = (IN_LOCK_STEP -> ALL_THE_LANES : the_plan.whole_lanes);
            if :: DRAFTED(kind) == DO_ACCESS -> split_off_access() :: else fi;
            place_step();
            if
            :: DRAFTED(kind) == DO_ACCESS ->
                STEP(object) = each_class;
                STEP(phase) = the_plan.phase
            :: else
            fi;
            the_plan.whole_lanes = the_plan.whole_lanes & ~the_plan.lanes
        :: else -> break
        od;
        STEP_FIELDS(CLEAR_DRAFT)
    };
    the_drafts.count = 0;
    /* Each tcgen05.ld or st is a group of its own. */
    if
    :: OP(kind) == OP_GROUP_COMMIT ||
       (OP(kind) == OP_ACCESS && (OP(unit) == UNIT_TMEM_LOAD || OP(unit) == UNIT_TMEM_STORE)) ->
        EACH_SET { GROUPS_OF(OP(unit)) = GROUPS_OF(OP(unit)) + ((SET_LANES & OP(lanes)) != 0) }
    :: else
    fi
}

inline begin_warp_plan() {
    if :: !IS_LIFETIME -> count_warpgroup_ops() :: else fi;
    for (each_set : 0 .. WARP_SIZE - 1) {
        the_plan.last_place[each_set] = 0;
        the_plan.bulk_stores[each_set] = 0;
        the_plan.releases_known[each_set] = 0
    };
    for (each_slot : 0 .. UNIT_COUNT * WARP_SIZE - 1) { the_plan.groups[each_slot] = 0 };
    for (each_object : 0 .. the_layout.objects - 1) { the_plan.used[each_object] = 0 };
    the_plan.releases = 0;
    the_plan.latest_use = 0;
    the_plan.unwaited = 0;
    the_plan.done[0] = 0;
    the_plan.done[1] = 0;
    the_plan.done[2] = 0
}

/* Op 0 is empty. It stands for a warp's start and exit, and for all of a CTA's lifetime. */
#define STAGE_START 0
#define STAGE_OPS 1
#define STAGE_EXIT 2
#define STAGE_DONE 3

inline plan_warp() {
    begin_warp_plan();
    the_plan.stage = STAGE_START;
    the_op = 0;
    OP(lanes) = (IS_LIFETIME -> ALL_THE_LANES : LANES_OF_WARP(the_plan.warp_index));
    do
    :: the_plan.stage == STAGE_DONE -> break
    :: else ->
        if
        :: IS_LIFETIME -> draft_cta_lifetime()
        :: the_plan.stage == STAGE_START -> draft_built_in(DO_BAR_WAIT, BUILT_IN_START, 0)
        :: the_plan.stage == STAGE_OPS -> draft_op()
        :: !the_program.is_cut_short[the_plan.warp_index] -> draft_exit()
        :: else
        fi;
        place_drafts();
        if
        :: IS_LIFETIME || the_plan.stage == STAGE_EXIT -> the_plan.stage = STAGE_DONE
        :: else ->
            the_op = (the_plan.stage == STAGE_START -> the_program.first_op[the_plan.warp_index] : OP(next));
            the_plan.stage = (the_op -> STAGE_OPS : STAGE_EXIT)
        fi
    od
}

hidden int each_round, each_planned_warp;

inline make_plan() {
    for (each_round : 0 .. 1) {
        the_plan.is_counting = each_round == 0;
        for (each_process : 0 .. the_layout.processes - 1) {
            the_layout.first_step[each_process + 1] = the_layout.first_step[each_process] +
                the_plan.placed[each_process];
            the_plan.placed[each_process] = 0
        };
        the_layout.steps = the_layout.first_step[the_layout.processes];
        for (each_planned_warp : 0 .. the_layout.warps - 1) {
            the_plan.warp_index = each_planned_warp;
            plan_warp()
        }
    };
    skip
}
