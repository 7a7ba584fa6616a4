/* ---- Loops of any length ----
 *
 * The steps lie on the edges of a graph, each edge's in the order of an undisturbed run, and SPIN takes every walk
 * through it. At any step it may begin one watch or one stall, which then lasts for as many edges as it needs.
 *
 * Nothing here counts from the start of the run, so that the states are finite. A stall is a pass over the same order
 * that leaves out the stalled step and all that depend on it. A barrier whose phase has ended without it, in the
 * undisturbed run, lags; and the phase of a step is that of its barrier, plus the lag. */

#define UNDISTURBED 0
#define WATCHING 1
#define STALLING 2

#define FARTHEST_LAG 2 /* a wait that finds it may pass too early */
#define GROUPS_AHEAD 16 /* in groups, of a warp over the others of its warpgroup */
#define STEPS_BETWEEN_CHECKS 16

typedef Edges {
    int count;
    int oldest_group;                  /* no wait leaves so many groups pending */
    int first_of_node[ROOM_FOR_STEPS]; /* of its edges */
    int first_step[ROOM_FOR_STEPS];
    int target[ROOM_FOR_STEPS];
    int first_step_ahead[ROOM_FOR_STEPS]; /* no earlier step can follow it */
    byte ways_in[ROOM_FOR_STEPS];         /* by node: how many edges lead to it, up to 2 */
    byte marks[ROOM_FOR_STEPS];           /* by step: MARK_* */
    int last_use[ROOM_FOR_OBJECTS * ROOM_FOR_SETS]; /* 1 + the last step of a set of lanes at a barrier */
    int picked                            /* the step that is watched or stalled */
}
hidden Edges the_edges;

typedef Walk {
    int node; int edge; int position;
    byte mode;

    int class;  /* of the watched access */
    int use;    /* a read: when its result is used, as in the phase of its step */
    short age;  /* any other: the groups of its unit that its lanes have committed since */

    int barrier;       /* of the stalled step */
    byte holds_waits;  /* all waits at it are stalled */
    int blocked[ROOM_FOR_WARPS]; /* lanes */
    byte lag[ROOM_FOR_OBJECTS];
    byte is_short[ROOM_FOR_OBJECTS] /* some step of its phase has been left out */
}
Walk the_walk;

/* The watched step may come round again, as another access. So its place in the watch is taken by a copy. */
#define WATCHED_COPY the_layout.steps
#define IS_MARKED(mark) ((the_edges.marks[the_step] & (mark)) != 0)
#define WARP_OF_STEP STEP(warp_index)
#define LAG the_walk.lag[STEP(object)]

#define GROUP_OF(unit) ((unit) == UNIT_BULK_SOURCE || (unit) == UNIT_COPY -> UNIT_BULK_TARGET : (unit))
#define WATCHED_GROUP (WATCHES_OPERAND -> UNIT_WGMMA : GROUP_OF(the_watched.unit))
#define IS_WATCHED_SET (WARP_OF_STEP == the_watched.warp_index && (STEP(lanes) & the_layout.lanes_of_set[the_watched.set]))

inline take_commit() {
    if :: STEP(variant) == UNIT_WGMMA -> the_run.committed[WARP_OF_STEP]++ :: else fi;
    if
    :: the_walk.mode == WATCHING && IS_WATCHED_SET && STEP(variant) == WATCHED_GROUP &&
       the_walk.age < the_edges.oldest_group + (STEP(variant) == UNIT_WGMMA -> GROUPS_AHEAD : 0) -> the_walk.age++
    :: else
    fi
}

/* Gives the step at hand the numbers that barriers.pml examines. */
inline number_step() {
    if
    :: STEP(kind) == DO_FINISH && STEP(variant) != UNIT_THREAD ->
        STEP(phase) = the_run.committed[WARP_OF_STEP] - STEP(amount)
    :: STEP(kind) == DO_PEEK -> STEP(phase) = the_objects.phase[STEP(object)] + LAG + !IS_MARKED(MARK_PASSES)
    :: HAS_PHASE ->
        STEP(phase) = the_objects.phase[STEP(object)] + LAG;
        the_layout.quota[the_objects.phase[STEP(object)]] =
            (IS_MARKED(MARK_COMPLETES) && !the_walk.is_short[STEP(object)] -> 0 : 2);
        if
        :: STEP(kind) == DO_BAR_ARRIVE ->
            STEP(amount) = the_objects.pending[STEP(object)] + 1 + the_layout.quota[the_objects.phase[STEP(object)]]
        :: else
        fi
    :: else
    fi
}

/* And those that knowledge.pml compares: the watched access is in group 0. */
inline number_finish() {
    the_steps.phase[WATCHED_COPY] = the_walk.use;
    if
    :: STEP(variant) == UNIT_THREAD
    :: WARP_OF_STEP == the_watched.warp_index -> STEP(phase) = the_walk.age - STEP(amount)
    :: else -> STEP(phase) = STEP(phase) - the_run.committed[the_watched.warp_index] + the_walk.age
    fi
}

/* Whatever arrives at a barrier that lags is early, so its counters no longer matter. */
inline fall_behind() {
    the_scratch.object = STEP(object);
    LAG = (LAG < FARTHEST_LAG -> LAG + 1 : LAG);
    the_walk.is_short[STEP(object)] = false;
    OBJECT(phase) = 1;
    OBJECT(pending) = 0;
    OBJECT(bytes) = 0;
    OBJECT(is_seen) = false
}

inline leave_out_step() {
    if
    :: HAS_PHASE && IS_MARKED(MARK_COMPLETES) -> fall_behind()
    :: HAS_PHASE && STEP(kind) != DO_BAR_WAIT && !LAG -> the_walk.is_short[STEP(object)] = true
    :: else
    fi
}

/* The use of a load's result is a point in the warp's program, and makes no lanes meet. */
inline block_lanes() {
    if
    :: STEP(kind) == DO_FINISH && STEP(variant) == UNIT_THREAD
    :: else -> the_walk.blocked[WARP_OF_STEP] = the_walk.blocked[WARP_OF_STEP] | STEP(lanes)
    fi;
    leave_out_step()
}

inline report_in_graph() {
    the_run.delayed = the_edges.picked;
    report_any_violation();
    the_run.delayed = -1
}

/* A signal is examined and performed twice: as it is sent, and as it lands. */
inline take_numbered_step() {
    the_scratch.slot = -1;
    do
    :: the_scratch.status = STATUS_DUE;
        the_scratch.object = (STEP(kind) >= DO_INIT -> STEP(object) : 0);
        if :: the_walk.mode != WATCHING && STEP(kind) != DO_ACCESS -> examine_step() :: else fi;
        if
        :: the_scratch.status == STATUS_DUE ->
            if :: STEP(kind) == DO_FINISH && the_walk.mode == WATCHING -> number_finish() :: else fi;
            perform_step()
        :: the_walk.mode == UNDISTURBED && the_scratch.violation == VIOLATION_NONE ->
            the_scratch.violation = VIOLATION_INCOMPLETE
        :: else
        fi;
        report_in_graph();
        if
        :: the_scratch.status == STATUS_DUE && STEP(kind) == DO_SIGNAL && the_scratch.slot < 0 -> the_scratch.slot = 0
        :: else -> break
        fi
    od;
    the_run.flying = 0;
    the_run.flight[0] = 0;
    the_run.cargo[0] = 0;
    if
    :: the_scratch.status != STATUS_DUE && the_scratch.slot < 0 -> block_lanes()
    :: the_scratch.status != STATUS_DUE -> leave_out_step()
    :: HAS_PHASE && IS_MARKED(MARK_COMPLETES) && OBJECT(phase) == STEP(phase) -> fall_behind()
    :: else
    fi;
    if
    :: HAS_PHASE ->
        OBJECT(phase) = OBJECT(phase) > 0;
        OBJECT(taken) = 0
    :: else
    fi
}

/* A loop may begin another life of an mbarrier. A watch sees to it that all of the last one comes first. */
inline renew_barrier() {
    the_scratch.object = STEP(object);
    LAG = 0;
    the_walk.is_short[STEP(object)] = false;
    OBJECT(phase) = 0;
    OBJECT(bytes) = 0;
    OBJECT(is_seen) = false
}

#define IS_HELD (the_walk.holds_waits && STEP(kind) == DO_WAIT && STEP(object) == the_walk.barrier)

/* Most steps are nothing to a watch. */
#define IS_BYSTANDER \
    (STEP(kind) == DO_ACCESS -> !CONFLICTS_WITH_WATCH && !IS_LIKE_WATCHED : \
     STEP(kind) <= DO_FENCE && STEP(kind) != DO_COMMIT && !the_watch.is_informed[WARP_OF_STEP] && !MAY_OBSERVE)

inline take_step_of_walk() {
    if
    :: the_walk.mode == WATCHING && IS_BYSTANDER
    :: (the_walk.blocked[WARP_OF_STEP] & STEP(lanes)) || IS_HELD ->
        block_lanes()
    :: STEP(kind) == DO_COMMIT -> take_commit()
    :: STEP(kind) == DO_ACCESS && the_walk.mode != WATCHING
    :: else ->
        if :: STEP(kind) == DO_INIT -> renew_barrier() :: else fi;
        number_step();
        take_numbered_step()
    fi
}

#define FIRST_STEP_AHEAD the_edges.first_step_ahead[the_walk.edge]

/* The watch is over when each rival has learnt enough, or cannot run again. */
inline settle_watch_of_walk() {
    do
    :: the_watch.undecided == the_classes.conflicts_end[the_watched.class] ->
        the_run.is_over = true;
        break
    :: else ->
        the_knowledge.conflict = the_watch.undecided;
        each_step = the_classes.last_step[CONFLICT(later)];
        if
        :: each_step < FIRST_STEP_AHEAD
        :: else ->
            find_members(each_step);
            find_lack();
            if :: the_knowledge.lacking -> break :: else fi
        fi;
        the_watch.undecided++
    od
}

#define LAST_USE(barrier, set) the_edges.last_use[(barrier) * ROOM_FOR_SETS + (set)]

/* The stall is over when all lanes are blocked that could still use its barrier. What it does to another barrier shows
 * in the stall of the first step that is left out there. */
inline settle_stall() {
    the_search.unfinished = 0;
    for (each_warp : 0 .. the_layout.warps - 1) {
        for (each_set : the_layout.first_set[each_warp] .. the_layout.first_set[each_warp + 1] - 1) {
            the_search.unfinished = the_search.unfinished +
                (LAST_USE(the_walk.barrier, each_set) > FIRST_STEP_AHEAD &&
                 !(the_walk.blocked[each_warp] & the_layout.lanes_of_set[each_set]))
        }
    };
    the_run.is_over = !the_search.unfinished
}

/* Only the differences between the groups of a warpgroup's warps matter, and those only up to a point. */
inline forget_groups() {
    for (each_warp : 0 .. the_layout.warps - 1) {
        if
        :: WARPGROUP_OF(each_warp) == each_warp ->
            the_search.access = 0;
            each_slot = each_warp;
            do
            :: each_slot < the_layout.warps && WARPGROUP_OF(each_slot) == each_warp ->
                the_search.access = (the_run.committed[each_slot] > the_search.access ->
                                     the_run.committed[each_slot] : the_search.access);
                each_slot++
            :: else -> break
            od
        :: else
        fi;
        the_run.committed[each_warp] = the_run.committed[each_warp] - the_search.access;
        if
        :: the_walk.blocked[each_warp] && the_run.committed[each_warp] < -the_edges.oldest_group ->
            the_run.committed[each_warp] = -the_edges.oldest_group
        :: else
        fi
    }
}

/* The result of a read is used within its edge, unless it is marked as never used. */
inline leave_edge() {
    if
    :: the_walk.mode == WATCHING && the_watched.unit == UNIT_THREAD && the_walk.use && the_walk.use != NEVER_USED ->
        the_steps.lanes[WATCHED_COPY] = ALL_THE_LANES;
        each_step = WATCHED_COPY;
        find_members(each_step);
        upgrade_knowledge(KNOWS_ORDERED, KNOWS_WAITED);
        the_walk.use = NEVER_USED
    :: else
    fi;
    forget_groups();
    the_walk.node = the_edges.target[the_walk.edge];
    the_run.is_over = the_run.is_over || is_picking || the_walk.edge + 1 == the_edges.count;
    the_walk.edge = -1;
    the_walk.position = 0;
    steps_left = 0
}

#define IS_AT_END_OF_EDGE (the_walk.position == the_edges.first_step[the_walk.edge + 1])

/* Takes steps until the walk is over, is at a node, or is paused for a choice. */
inline continue_walk() {
    the_search.is_paused = false;
    do
    :: the_run.is_over || the_search.is_paused -> break
    :: else ->
        the_step = the_walk.position;
        if
        :: IS_AT_END_OF_EDGE || the_step % STEPS_BETWEEN_CHECKS == 0 ->
            if
            :: the_walk.mode == WATCHING -> settle_watch_of_walk()
            :: the_walk.mode == STALLING -> settle_stall()
            :: else
            fi
        :: else
        fi;
        if
        :: IS_AT_END_OF_EDGE ->
            leave_edge();
            break
        :: the_walk.mode == UNDISTURBED -> offer_step()
        :: else
        fi;
        if
        :: the_search.is_paused || the_run.is_over
        :: else ->
            take_step_of_walk();
            the_walk.position++
        fi
    od;
    skip
}

inline stop_picking(new_mode) {
    the_step = offered;
    the_edges.picked = the_step;
    the_walk.mode = new_mode;
    is_picking = false;
    offered = -1;
    steps_left = 0
}

inline watch_offered_step() {
    stop_picking(WATCHING);
    the_scratch.slot = -1;
    begin_watch();
    perform_step();
    report_in_graph();
    the_walk.class = the_watched.class;
    the_walk.use = (the_watched.unit == UNIT_THREAD -> STEP(phase) : 0);
    the_steps.warp_index[WATCHED_COPY] = WARP_OF_STEP;
    the_watch.step = WATCHED_COPY;
    the_walk.position++
}

/* A signal is stalled on its way, and its lanes go on. */
inline stall_offered_step() {
    stop_picking(STALLING);
    the_walk.barrier = STEP(object);
    if :: STEP(kind) == DO_SIGNAL -> leave_out_step() :: else -> block_lanes() fi;
    the_walk.position++
}

inline stall_offered_waits() {
    stop_picking(STALLING);
    the_walk.barrier = STEP(object);
    the_walk.holds_waits = true
}

inline reset_walk() {
    reset_run();
    for (each_warp : 0 .. the_layout.warps - 1) { the_walk.blocked[each_warp] = 0 };
    for (each_object : 0 .. the_layout.objects - 1) {
        the_walk.lag[each_object] = 0;
        the_walk.is_short[each_object] = false
    };
    the_walk.node = 0;
    the_walk.edge = -1;
    the_walk.position = 0;
    the_walk.mode = UNDISTURBED;
    the_walk.class = 0;
    the_walk.use = 0;
    the_walk.age = 0;
    the_walk.barrier = 0;
    the_walk.holds_waits = false;
    steps_left = 0;
    offered = -1;
    is_picking = false
}

/* Searches share out the steps by class and by barrier, so that no two follow one watch. */
inline prepare_step_of_graph() {
    STEP(stall) = (STEP(kind) == DO_ACCESS -> MAY_CONFLICT(STEP(object)) : HAS_PHASE && STEP(kind) != DO_BAR_WAIT);
    STEP(stall) = STEP(stall) && STEP(object) % the_share.ways == the_share.way &&
        !(STEP(kind) == DO_BAR_ARRIVE && STEP_HAS(STEP_BUILT_IN));
    if
    :: STEP(kind) == DO_ACCESS -> the_classes.last_step[STEP(object)] = the_step
    :: STEP(kind) == DO_FENCE && STEP(variant) <= FENCE_MBARRIER_INIT -> the_layout.has_fences = true
    :: STEP(kind) == DO_FINISH && STEP(amount) >= the_edges.oldest_group -> the_edges.oldest_group = STEP(amount) + 1
    :: STEP(kind) == DO_WAIT -> note_waiter()
    :: STEP(kind) == DO_BAR_WAIT -> STEP(order) = ORDER_ACQUIRE
    :: STEP(kind) == DO_SIGNAL ->
        STEP(order) = ORDER_RELEASE;
        STEP(scope) = SCOPE_CLUSTER
    :: else
    fi;
    for (each_set : the_layout.first_set[WARP_OF_STEP] .. the_layout.first_set[WARP_OF_STEP + 1] - 1) {
        if
        :: STEP(kind) >= DO_INIT && !IS_MARKED(MARK_BUILT_IN) && (STEP(lanes) & the_layout.lanes_of_set[each_set]) ->
            LAST_USE(STEP(object), each_set) = the_step + 1
        :: else
        fi
    }
}

#define IS_JUNCTION(node) (the_edges.ways_in[node] > 1)

/* What follows the listing of the plan. */
inline read_graph() {
    for (the_step : 0 .. the_layout.steps - 1) {
        READ(STEP(warp_index)) READ(the_edges.marks[the_step])
        prepare_step_of_graph()
    };
    for (each_item : 0 .. the_layout.classes - 1) { READ(the_classes.kin[each_item]) };
    READ(the_edges.count)
    for (each_item : 0 .. the_edges.count - 1) {
        READ(each_other) READ(the_edges.target[each_item])
        READ(the_edges.first_step[each_item + 1]) READ(the_edges.first_step_ahead[each_item])
        the_edges.first_of_node[each_other + 1] = each_item + 1;
        each_other = the_edges.target[each_item];
        the_edges.ways_in[each_other] = the_edges.ways_in[each_other] + !IS_JUNCTION(each_other)
    }
}

inline take_edge() {
    the_walk.edge = the_edges.first_of_node[the_walk.node];
    do
    :: the_walk.edge + 1 < the_edges.first_of_node[the_walk.node + 1] -> the_walk.edge++
    :: break
    od;
    the_walk.position = the_edges.first_step[the_walk.edge];
    do
    :: d_step {
            if :: the_walk.mode == UNDISTURBED -> the_edges.picked = -1 :: else fi;
            continue_walk();
            /* Walks that are over all end in one state, so that SPIN need not store each. */
            if :: the_run.is_over -> reset_walk(); the_run.is_over = true :: else fi;
            skip
        };
        if
        :: the_walk.edge < 0 -> break
        :: the_walk.edge >= 0 && steps_left ->
            if
            :: d_step { the_steps.kind[offered] == DO_ACCESS -> watch_offered_step() }
            :: d_step { the_steps.kind[offered] != DO_ACCESS -> stall_offered_step() }
            :: d_step { HAS_FELLOW_WAITS(offered) -> stall_offered_waits() }
            :: skip
            fi
        :: the_walk.edge >= 0 && !steps_left ->
            steps_left = the_share.segment_steps;
            if :: is_picking = true :: skip fi
        fi
    od
}

/* SPIN stores a state where walks meet, as they do in every loop, and no others. */
inline walk_graph() {
    d_step {
        read_graph();
        reset_walk()
    };
    do
    :: atomic {
            !the_run.is_over ->
            do
            :: take_edge();
                if :: the_run.is_over || IS_JUNCTION(the_walk.node) -> break :: else fi
            od;
            skip
        }
    od
}
