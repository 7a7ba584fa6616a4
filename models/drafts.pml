/* ---- Drafts: the steps that each op stands for, before plan.pml gives them their classes and places ---- */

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
