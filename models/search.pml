/* ---- Schedules ----
 *
 * In the undisturbed run each process goes on until it blocks. SPIN picks one step that could run: it is stalled until
 * all else has blocked and, if it is an access, watched. That lets exactly the steps run that do not depend on it.
 * With -DFULL, SPIN tries every interleaving instead.
 *
 * The file that includes this one defines report_violation(), and offer_step(), which may set `is_paused` before a step
 * of the undisturbed run. */

typedef Search {
    int next_process; /* that can move, or -1 */
    int unfinished;   /* processes */
    int access;       /* whose stall holds up the step at hand too, or -1 */
    int phases[ROOM_FOR_OBJECTS];
    int waiter[ROOM_FOR_OBJECTS];            /* 1 + a step that waits at it */
    byte has_other_waiter[ROOM_FOR_OBJECTS]; /* other lanes do too */
    byte is_paused;
    byte has_moved;
    byte is_leaked
}
hidden Search the_search;

#define HAS_PHASE (STEP(kind) >= DO_WAIT)
#define SHARES_WARP(process) \
    ((process > 0 && the_layout.warp_of_process[process - 1] == the_layout.warp_of_process[process]) || \
    (process + 1 < the_layout.processes && \
     the_layout.warp_of_process[process + 1] == the_layout.warp_of_process[process]))

inline choose_stall() {
    if
    :: STEP(kind) == DO_ACCESS -> STEP(stall) = MAY_CONFLICT(STEP(object))
    :: STEP(kind) == DO_TAKE || STEP(kind) == DO_BAR_ARRIVE -> STEP(stall) = !STEP_HAS(STEP_BUILT_IN | STEP_STEADY)
    :: STEP(kind) == DO_ARRIVE && the_search.access >= 0 ->
        the_steps.stall[the_search.access] = STALL_WITH_ARRIVAL;
        STEP(stall) = STALL_NEVER
    :: else -> STEP(stall) = HAS_PHASE && STEP(kind) != DO_BAR_WAIT
    fi;
    STEP(stall) = (STEP_HAS(STEP_UNSTALLED) -> STALL_NEVER : STEP(stall));
    /* Stalling an access has already stalled the arrival right after it, unless others wait for a step between. */
    if
    :: !STEP(is_local) || STEP(kind) == DO_COMMIT || SHARES_WARP(each_process) -> the_search.access = -1
    :: STEP(stall) -> the_search.access = the_step
    :: else
    fi
}

inline note_waiter() {
    each_step = the_search.waiter[STEP(object)] - 1;
    if
    :: each_step >= 0 &&
       (the_steps.warp_index[each_step] != STEP(warp_index) || the_steps.lanes[each_step] != STEP(lanes)) ->
        the_search.has_other_waiter[STEP(object)] = true
    :: else -> the_search.waiter[STEP(object)] = the_step + 1
    fi
}

inline prepare_step() {
    STEP(process) = each_process;
    STEP(warp_index) = the_layout.warp_of_process[each_process];
    STEP(is_local) = STEP(kind) < DO_AFTER && !(STEP(kind) == DO_FINISH && STEP_HAS(STEP_WARPGROUP));
    choose_stall();
    if
    :: STEP(kind) == DO_ACCESS -> the_classes.last_step[STEP(object)] = the_step
    :: STEP(kind) == DO_FENCE && STEP(variant) <= FENCE_MBARRIER_INIT -> the_layout.has_fences = true
    :: STEP(kind) == DO_WAIT -> note_waiter()
    :: STEP(kind) == DO_BAR_WAIT -> STEP(order) = ORDER_ACQUIRE
    :: STEP(kind) == DO_SIGNAL ->
        /* [PTX ISA, cp.async.bulk; tcgen05.commit] */
        STEP(order) = ORDER_RELEASE;
        STEP(scope) = SCOPE_CLUSTER
    :: STEP(kind) == DO_FLAG && STEP_HAS(STEP_WRITES) -> the_layout.cta_of_write[OWN_WRITE] = CTA_OF_STEP(the_step)
    :: else
    fi;
    /* One phase more, as the last step may complete its own. */
    if
    :: HAS_PHASE && the_search.phases[STEP(object)] < STEP(phase) + 2 ->
        the_search.phases[STEP(object)] = STEP(phase) + 2
    :: else
    fi
}

/* Works out the rest of the tables from the steps. */
inline prepare_search() {
    for (each_object : 0 .. the_layout.objects - 1) {
        the_search.phases[each_object] = 0;
        the_search.waiter[each_object] = 0;
        the_search.has_other_waiter[each_object] = false
    };
    for (each_process : 0 .. the_layout.processes - 1) {
        the_search.access = -1;
        for (the_step : the_layout.first_step[each_process] .. END_OF_PROCESS(each_process) - 1) { prepare_step() }
    };
    each_slot = 0;
    for (each_object : 0 .. the_layout.objects - 1) {
        the_layout.first_phase[each_object] = each_slot;
        each_slot = each_slot + the_search.phases[each_object]
    };
    do
    :: each_slot > 0 -> each_slot--; the_layout.quota[each_slot] = 0
    :: else -> break
    od;
    for (the_step : 0 .. the_layout.steps - 1) {
        if
        :: HAS_PHASE && !(STEP(kind) == DO_FLAG && STEP_HAS(STEP_AT_LEAST)) ->
            the_layout.quota[the_layout.first_phase[STEP(object)] + STEP(phase)]++
        :: else
        fi
    }
}

inline reset_watch() {
    for (each_warp : 0 .. the_layout.warps - 1) { the_watch.is_informed[each_warp] = false };
    for (each_set : 0 .. OWN_LANE) { the_watch.knows[each_set] = 0 };
    for (each_slot : 0 .. (the_layout.has_fences -> DISTANCES * (OWN_LANE + 1) - 1 : -1)) {
        the_watch.fenced[each_slot] = 0;
        the_watch.heard[each_slot] = 0
    };
    for (each_slot : 0 .. DISTANCES * the_layout.flag_writes - 1) { the_watch.told[each_slot] = 0 };
    the_watch.step = -1;
    the_watch.flag_write = -1;
    the_watch.undecided = 0;
    the_watch.has_begun = false;
    the_watch.has_signalled = false
}

/* The state in which the kernel starts. */
inline reset_run() {
    for (each_process : 0 .. the_layout.processes - 1) {
        the_run.next_step[each_process] = the_layout.first_step[each_process]
    };
    for (each_warp : 0 .. the_layout.warps - 1) { the_run.committed[each_warp] = 0 };
    for (each_slot : 0 .. the_run.flying - 1) {
        the_run.flight[each_slot] = 0;
        the_run.cargo[each_slot] = 0
    };
    for (each_object : 0 .. the_layout.objects - 1) {
        the_scratch.object = each_object;
        OBJECT(phase) = 0;
        OBJECT(taken) = 0;
        OBJECT(expected) = 0;
        OBJECT(pending) = the_layout.capacity[each_object];
        OBJECT(bytes) = 0;
        OBJECT(gathered_near) = 0;
        OBJECT(gathered_far) = 0;
        OBJECT(carried_near) = 0;
        OBJECT(carried_far) = 0;
        OBJECT(is_live) = false;
        OBJECT(is_seen) = false
    };
    reset_watch();
    the_run.running = 0;
    the_run.flying = 0;
    the_run.held = -1;
    the_run.delayed = -1;
    the_run.holds_all_waits = false;
    the_run.is_over = false;
    the_run.has_stopped = false;
    the_run.is_crowded = false
}

inline report_any_violation() {
    if
    :: the_scratch.violation != VIOLATION_NONE ->
        report_violation();
        the_scratch.violation = VIOLATION_NONE
    :: else
    fi
}

inline examine_and_report() {
    examine_step();
    report_any_violation();
    the_scratch.saw_early_step = the_scratch.saw_early_step || the_scratch.status == STATUS_EARLY
}

/* Makes a signal that is due the step at hand, or leaves the slot negative. */
inline find_signal() {
    the_scratch.slot = the_run.flying - 1;
    do
    :: the_scratch.slot < 0 -> break
    :: else ->
        the_step = the_run.flight[the_scratch.slot];
        examine_and_report();
        if :: the_scratch.status == STATUS_DUE -> break :: else -> the_scratch.slot-- fi
    od
}

/* A quick test that spares most calls of examine_step(). */
#define AWAITS_ROUND (STEP(kind) == DO_BAR_WAIT && the_objects.phase[STEP(object)] != STEP(phase))
#define AWAITS_PARITY \
    (STEP(kind) == DO_WAIT && the_objects.is_live[STEP(object)] && \
     ((the_objects.phase[STEP(object)] ^ STEP(phase)) & 1))

/* Finds the first process after `last` that can move, and counts those on the way that have not ended. */
inline find_process(last) {
    the_scratch.slot = -1;
    the_search.unfinished = 0;
    the_search.next_process = last;
    do
    :: the_search.next_process = (the_search.next_process + 1 == the_layout.processes ->
                                  0 : the_search.next_process + 1);
        the_step = the_run.next_step[the_search.next_process];
        if
        :: HAS_ENDED(the_search.next_process)
        :: AWAITS_ROUND || AWAITS_PARITY -> the_search.unfinished++
        :: else ->
            the_search.unfinished++;
            examine_and_report();
            if :: the_scratch.status == STATUS_DUE -> break :: else fi
        fi;
        if :: the_search.next_process == last -> the_search.next_process = -1; break :: else fi
    od
}

inline take_step() {
    perform_step();
    report_any_violation();
    if
    :: the_scratch.slot < 0 -> the_run.next_step[STEP(process)]++
    :: else ->
        the_run.flying--;
        for (each_slot : the_scratch.slot .. the_run.flying - 1) {
            the_run.flight[each_slot] = the_run.flight[each_slot + 1];
            the_run.cargo[each_slot] = the_run.cargo[each_slot + 1]
        };
        the_run.flight[the_run.flying] = 0;
        the_run.cargo[the_run.flying] = 0
    fi
}

#define IS_OF_SAME_CTA(process) (the_layout.cta_of_warp[the_layout.warp_of_process[process]] == CTA_OF_STEP(the_step))
#define ENDS_ALLOCATION(step) \
    (the_steps.kind[step] == DO_GIVE && the_steps.bytes[step] == STEP(amount) + 1 && HAS_RUN(step))

/* All tensor memory must be freed before its CTA exits [PTX ISA, Tensor Memory Allocation]. */
inline find_leak() {
    the_search.is_leaked = HAS_RUN(the_step);
    for (each_process : 0 .. the_layout.processes - 1) {
        the_search.is_leaked = the_search.is_leaked && (HAS_ENDED(each_process) || !IS_OF_SAME_CTA(each_process))
    };
    for (each_step : 0 .. the_layout.steps - 1) {
        the_search.is_leaked = the_search.is_leaked && !ENDS_ALLOCATION(each_step)
    };
    the_scratch.violation = (the_search.is_leaked -> FAULT_VIOLATION : VIOLATION_NONE)
}

/* Nothing can move. The violations of a whole run name the end of the steps. */
inline end_run() {
    /* A stall changes only the order of the steps, and so no leak. */
    for (the_step : (the_run.delayed < 0 -> 0 : the_layout.steps) .. the_layout.steps) {
        if
        :: the_step < the_layout.steps ->
            if :: STEP(kind) == DO_FAULT && STEP(variant) == FAULT_IF_LEAKED -> find_leak() :: else fi
        :: the_run.is_crowded || (the_scratch.saw_early_step && !the_run.has_stopped) ->
            the_scratch.violation = VIOLATION_INCOMPLETE
        :: the_search.unfinished && !the_run.has_stopped -> the_scratch.violation = VIOLATION_DEADLOCK
        :: else
        fi;
        report_any_violation()
    };
    the_run.is_over = true
}

/* The running process cannot go on. Another does, or the stalled step is released, or the run ends. */
inline pass_on_control() {
    if
    :: the_watch.step >= 0 && (the_run.held < 0 || the_steps.stall[the_run.held] != STALL_WITH_ARRIVAL) ->
        settle_watch()
    :: else
    fi;
    find_process(the_run.running);
    if
    :: the_search.next_process >= 0 -> the_run.running = the_search.next_process
    :: the_run.held >= 0 ->
        /* Only a watch, or a grant that others may have taken, has more to show after the stall. */
        the_run.is_over = the_run.is_over || (the_watch.step < 0 && the_steps.kind[the_run.held] != DO_TAKE);
        the_run.held = -1
    :: else -> end_run()
    fi
}

/* Takes steps until the run is over or paused. Signals land as soon as they can. */
inline continue_run() {
    the_search.is_paused = false;
    do
    :: the_run.is_over || the_search.is_paused -> break
    :: else ->
        the_scratch.saw_early_step = false;
        find_signal();
        if
        :: the_scratch.slot >= 0
        :: HAS_ENDED(the_run.running) -> the_scratch.status = STATUS_BLOCKED
        :: else ->
            the_step = the_run.next_step[the_run.running];
            if
            :: STEP(is_local) && the_step != the_run.held -> the_scratch.status = STATUS_DUE
            :: else -> examine_and_report()
            fi
        fi;
        if
        :: the_scratch.status == STATUS_DUE ->
            if :: the_run.delayed < 0 && the_scratch.slot < 0 -> offer_step() :: else fi;
            if :: the_search.is_paused || the_run.is_over :: else -> take_step() fi
        :: else -> pass_on_control()
        fi
    od;
    skip
}

/* A signal is stalled on its way, not at its issue. */
inline stall_step(step) {
    the_step = step;
    the_run.held = the_step;
    the_run.delayed = the_step;
    if :: STEP(kind) == DO_ACCESS -> begin_watch() :: else fi;
    skip
}

/* An overrun needs every wait for a phase to be late, so they can also be stalled together. */
#define HAS_FELLOW_WAITS(step) \
    (the_steps.kind[step] == DO_WAIT && the_search.has_other_waiter[the_steps.object[step]] && \
     !the_objects.is_seen[the_steps.object[step]])
#define MAY_STALL_ALL_WAITS(step) (HAS_FELLOW_WAITS(step) && the_steps.phase[step] > 0)

inline stall_all_waits(step) {
    the_run.held = step;
    the_run.delayed = step;
    the_run.holds_all_waits = true
}

#ifdef FULL

/* Takes a step that other processes can notice, and with it those before it that they cannot. */
inline move_process(me) {
    the_scratch.saw_early_step = false;
    the_scratch.slot = -1;
    the_search.has_moved = false;
    do
    :: the_step = the_run.next_step[me];
        the_scratch.status = STATUS_BLOCKED;
        if :: !HAS_ENDED(me) && !the_run.is_over -> examine_and_report() :: else fi;
        if :: the_scratch.status != STATUS_DUE -> break :: else fi;
        the_search.has_moved = true;
        take_step();
        if
        :: STEP(kind) >= DO_INIT -> break
        :: the_watch.step < 0 && the_steps.kind[the_run.next_step[me]] == DO_ACCESS -> break
        :: else
        fi
    od;
    if
    :: the_search.has_moved -> if :: the_watch.step >= 0 -> settle_watch() :: else fi
    :: else ->
        find_signal();
        if
        :: the_scratch.slot < 0 ->
            find_process(me);
            if :: the_search.next_process < 0 -> end_run() :: else fi
        :: else
        fi
    fi;
    skip
}

proctype InterleavedWarp(byte me) {
    do
    :: d_step { !the_run.is_over -> move_process(me) }
    :: d_step {
        !the_run.is_over && the_watch.step < 0 && !HAS_ENDED(me) &&
        the_steps.kind[the_run.next_step[me]] == DO_ACCESS ->
        the_step = the_run.next_step[me];
        find_conflicts(STEP(object));
        begin_watch();
        skip
    }
    od
}

proctype InterleavedSignals() {
    byte slot;
    do
    :: atomic {
        !the_run.is_over && the_run.flying ->
        do :: slot + 1 < the_run.flying -> slot++ :: break od;
        d_step {
            the_scratch.slot = slot;
            the_step = the_run.flight[slot];
            slot = 0;
            examine_and_report();
            if :: the_scratch.status == STATUS_DUE -> take_step() :: else fi;
            skip
        }
    }
    od
}

inline interleave_warps() {
    atomic {
        for (each_process : 0 .. the_layout.processes - 1) { run InterleavedWarp(each_process) };
        run InterleavedSignals()
    }
}

#endif
