/* ---- Barriers, flags and pools ----
 *
 * A step runs only in the phase that it has in the undisturbed run. One that the hardware would let run in another
 * shows that the schedule matters: that is reported, and the step waits. */

#define STATUS_BLOCKED 0
#define STATUS_EARLY 1 /* it could run, but in another phase */
#define STATUS_DUE 2

typedef Barriers {
    int late_lanes; /* those whose single arrivals come after the one that completes the phase */
    int bytes_after;
    byte completes
}
hidden Barriers the_barriers;

#define IS_IN_ITS_PHASE (OBJECT(phase) == STEP(phase))
#define IS_LAST_OF_PHASE (OBJECT(taken) + 1 >= the_layout.quota[the_layout.first_phase[STEP(object)] + OBJECT(phase)])
#define IS_UNSEEN (OBJECT(phase) > 0 && !OBJECT(is_seen)) /* no wait has seen the last phase complete */
#define IS_HELD_WAIT \
    (the_run.holds_all_waits && STEP(object) == the_steps.object[the_run.held] && \
     STEP(phase) == the_steps.phase[the_run.held])

/* [PTX ISA, mbarrier.test_wait/mbarrier.try_wait] A wait knows only the parity of its phase. */
inline examine_wait() {
    if
    :: (OBJECT(phase) ^ STEP(phase)) & 1 -> the_scratch.status = STATUS_BLOCKED
    :: the_run.held >= 0 && IS_HELD_WAIT -> the_scratch.status = STATUS_BLOCKED
    :: !IS_IN_ITS_PHASE -> the_scratch.status = STATUS_EARLY
    :: else
    fi
}

/* [PTX ISA, Phase Completion of the mbarrier object] */
inline foresee_arrival() {
    the_barriers.bytes_after = OBJECT(bytes) + STEP(bytes);
    the_barriers.completes = OBJECT(pending) <= STEP(amount) && the_barriers.bytes_after == 0;
    the_barriers.late_lanes = 0;
    if
    :: STEP_HAS(STEP_BY_LANE) && the_barriers.completes && STEP(amount) - OBJECT(pending) < OBJECT(expected) ->
        the_barriers.late_lanes = STEP(amount) - OBJECT(pending)
    :: else
    fi
}

/* [PTX ISA, Contents of the mbarrier object; mbarrier.arrive] */
inline examine_arrival() {
    foresee_arrival();
    the_scratch.status = (IS_IN_ITS_PHASE && (IS_LAST_OF_PHASE || !the_barriers.completes) ->
                          STATUS_DUE : STATUS_EARLY);
    if
    :: IS_UNSEEN && the_barriers.completes -> the_scratch.violation = VIOLATION_OVERRUN
    :: STEP(amount) - the_barriers.late_lanes > OBJECT(pending) -> the_scratch.violation = VIOLATION_SURPLUS_ARRIVAL
    :: STEP(amount) == OBJECT(pending) && the_barriers.bytes_after < 0 ->
        the_scratch.violation = VIOLATION_SURPLUS_BYTES
    :: the_barriers.bytes_after > MBARRIER_LIMIT || the_barriers.bytes_after < -MBARRIER_LIMIT ->
        the_scratch.violation = VIOLATION_TOO_MANY_BYTES
    :: STEP_HAS(STEP_NO_COMPLETE) && the_barriers.completes -> the_scratch.violation = VIOLATION_COMPLETED
    :: the_scratch.status == STATUS_DUE && STEP(amount) > 0 && (IS_UNSEEN || the_barriers.late_lanes) ->
        the_scratch.violation = VIOLATION_EARLY_ARRIVAL
    :: else
    fi
}

inline examine_mbarrier() {
    if
    :: !OBJECT(is_live) ->
        the_scratch.status = STATUS_BLOCKED;
        the_scratch.violation = VIOLATION_UNINITIALIZED
    :: STEP(kind) == DO_WAIT -> examine_wait()
    :: STEP(kind) == DO_PROBE -> the_scratch.status = (IS_IN_ITS_PHASE -> STATUS_DUE : STATUS_EARLY)
    :: STEP(kind) == DO_ARRIVE || the_scratch.slot >= 0 -> examine_arrival()
    :: the_run.flying == the_layout.flight ->
        the_scratch.status = STATUS_BLOCKED;
        the_run.is_crowded = true
    :: else
    fi
}

#define OWN_WARP_BIT (1 << the_layout.index_in_cta[STEP(warp_index)] % WARP_SIZE)
#define HAS_ARRIVED_BEFORE ((OBJECT(bytes) & OWN_WARP_BIT) != 0)
/* All arrivals of a round must state the same count, and all or none a reduction. */
#define STATED_ROUND (2 * STEP(bytes) + STEP_HAS(STEP_REDUCTION))

/* [PTX ISA, bar, barrier] */
inline examine_bar_arrival() {
    if
    :: !IS_IN_ITS_PHASE -> the_scratch.status = STATUS_EARLY
    :: OBJECT(pending) + 1 >= STEP(amount) && !IS_LAST_OF_PHASE -> the_scratch.status = STATUS_BLOCKED
    :: else
    fi;
    if
    :: !OBJECT(pending) || STEP(scope) != SCOPE_CTA || STEP_HAS(STEP_BUILT_IN)
    :: HAS_ARRIVED_BEFORE && !STEP_HAS(STEP_THEN_WAITS) -> the_scratch.violation = VIOLATION_ARRIVED_TWICE
    :: OBJECT(expected) != STATED_ROUND -> the_scratch.violation = VIOLATION_MISMATCH
    :: HAS_ARRIVED_BEFORE && the_scratch.status != STATUS_EARLY -> the_scratch.violation = VIOLATION_ARRIVED_THEN_WAITS
    :: else
    fi
}

#define IS_ABSENT(warp_index) (the_layout.cta_of_warp[warp_index] == CTA_OF_STEP(the_step) && \
                               the_layout.index_in_cta[warp_index] < WARP_SIZE && \
                               (STEP(amount) >> the_layout.index_in_cta[warp_index] & 1))

/* A round for all warps also waits for the exits of those that never come, which order no memory [PTX ISA, exit]. */
inline examine_bar_wait() {
    the_scratch.status = (IS_IN_ITS_PHASE -> STATUS_DUE : STATUS_BLOCKED);
    for (each_process : 0 .. (STEP(amount) -> the_layout.processes - 1 : -1)) {
        each_warp = the_layout.warp_of_process[each_process];
        the_scratch.status = (IS_ABSENT(each_warp) && !HAS_ENDED(each_process) -> STATUS_BLOCKED : the_scratch.status)
    }
}

inline examine_flag() {
    if
    :: STEP_HAS(STEP_AT_LEAST) -> the_scratch.status = (OBJECT(phase) >= STEP(phase) -> STATUS_DUE : STATUS_BLOCKED)
    :: IS_IN_ITS_PHASE
    :: STEP_HAS(STEP_STUCK) && OBJECT(phase) + 1 == STEP(phase) -> the_scratch.status = STATUS_BLOCKED
    :: else -> the_scratch.status = STATUS_EARLY
    fi
}

#define FIRST_SIBLING WARPGROUP_OF(STEP(warp_index))
#define IS_SIBLING \
    (each_warp < the_layout.warps && \
     the_layout.index_in_cta[each_warp] == the_layout.index_in_cta[FIRST_SIBLING] + each_warp - FIRST_SIBLING)

/* A wgmma is complete only once all four warps have issued it [PTX ISA, wgmma.mma_async]. */
inline examine_warpgroup_wait() {
    for (each_warp : FIRST_SIBLING .. FIRST_SIBLING + 3) {
        the_scratch.status = (IS_SIBLING && the_run.committed[each_warp] < STEP(phase) ->
                              STATUS_BLOCKED : the_scratch.status)
    }
}

#define FAULT_VIOLATION (STEP_HAS(STEP_EXCUSED) -> VIOLATION_EXCUSED_FAULT : VIOLATION_FAULT)
#define WAITS_FOR_STORE(step) (the_steps.kind[step] == DO_FINISH && the_steps.variant[step] == UNIT_BULK_TARGET && \
                               the_steps.phase[step] > STEP(phase) && \
                               (the_steps.lanes[step] & STEP(lanes)) == STEP(lanes))

inline examine_fault() {
    if
    :: STEP(variant) == FAULT_ALWAYS -> the_scratch.violation = FAULT_VIOLATION
    /* [PTX ISA, mbarrier.inval] */
    :: STEP(variant) == FAULT_IF_USED && (the_objects.phase[STEP(amount)] || the_objects.taken[STEP(amount)]) ->
        the_scratch.violation = FAULT_VIOLATION
    /* [PTX ISA, cp.async.bulk.wait_group] */
    :: STEP(variant) == FAULT_IF_IN_FLIGHT ->
        each_process = STEP(process);
        do
        :: each_process + 1 < the_layout.processes &&
           the_layout.warp_of_process[each_process + 1] == STEP(warp_index) -> each_process++
        :: else -> break
        od;
        each_step = END_OF_PROCESS(each_process) - 1;
        do
        :: each_step < 0 || the_steps.warp_index[each_step] != STEP(warp_index) ->
            the_scratch.violation = FAULT_VIOLATION;
            break
        :: WAITS_FOR_STORE(each_step) -> break
        :: else -> each_step--
        od
    :: else
    fi
}

#define AWAITED_PROCESS (STEP(process) + STEP(object))

/* Sets the status of the step at hand, and any violation that taking it would be. */
inline examine_step() {
    the_scratch.status = STATUS_DUE;
    the_scratch.object = (STEP(kind) >= DO_INIT -> STEP(object) : 0);
    if
    :: the_step == the_run.held && (STEP(kind) != DO_SIGNAL || the_scratch.slot >= 0) ->
        the_scratch.status = STATUS_BLOCKED
    :: STEP(kind) >= DO_WAIT && STEP(kind) <= DO_SIGNAL -> examine_mbarrier()
    :: STEP(kind) == DO_BAR_WAIT -> examine_bar_wait()
    :: STEP(kind) == DO_BAR_ARRIVE -> examine_bar_arrival()
    :: STEP(kind) == DO_FLAG -> examine_flag()
    :: STEP(kind) == DO_PEEK && OBJECT(phase) + 1 < STEP(phase) -> the_scratch.violation = VIOLATION_STALE_PEEK
    :: STEP(kind) == DO_TAKE && OBJECT(pending) < STEP(amount) -> the_scratch.status = STATUS_BLOCKED
    :: STEP(kind) == DO_AFTER &&
       the_run.next_step[AWAITED_PROCESS] - the_layout.first_step[AWAITED_PROCESS] < STEP(phase) ->
        the_scratch.status = STATUS_BLOCKED
    :: STEP(kind) == DO_FINISH && STEP_HAS(STEP_WARPGROUP) -> examine_warpgroup_wait()
    :: STEP(kind) == DO_FAULT -> examine_fault()
    :: STEP(kind) == DO_STOP ->
        the_scratch.status = STATUS_BLOCKED;
        the_scratch.violation = VIOLATION_UNKNOWN;
        the_run.has_stopped = true
    :: else
    fi;
    if
    :: the_scratch.status == STATUS_EARLY && the_scratch.violation == VIOLATION_NONE ->
        the_scratch.violation = (STEP(kind) == DO_FLAG -> VIOLATION_REORDERING : VIOLATION_OTHER_PHASE)
    :: else
    fi
}

inline gather_news(bits) {
    if
    :: the_scratch.distance == SCOPE_CTA -> OBJECT(gathered_near) = OBJECT(gathered_near) | bits
    :: else -> OBJECT(gathered_far) = OBJECT(gathered_far) | bits
    fi
}

inline complete_phase() {
    OBJECT(phase)++;
    OBJECT(taken) = 0;
    OBJECT(bytes) = 0;
    OBJECT(is_seen) = false;
    OBJECT(carried_near) = OBJECT(gathered_near);
    OBJECT(carried_far) = OBJECT(gathered_far)
}

inline land_arrival() {
    foresee_arrival();
    /* Any lane may be late, so what one alone knows may count only for the next phase. */
    if
    :: the_barriers.late_lanes && (the_scratch.news & KNOWS_ORDERED)
    :: else -> gather_news(the_scratch.news)
    fi;
    OBJECT(expected) = OBJECT(expected) - (STEP_HAS(STEP_DROP) -> STEP(amount) : 0);
    OBJECT(taken)++;
    if
    :: the_barriers.completes ->
        OBJECT(pending) = OBJECT(expected) - the_barriers.late_lanes;
        complete_phase();
        gather_news(the_scratch.news)
    :: else ->
        OBJECT(pending) = (OBJECT(pending) > STEP(amount) -> OBJECT(pending) - STEP(amount) : 0);
        OBJECT(bytes) = the_barriers.bytes_after
    fi
}

inline land_bar_arrival() {
    gather_news(the_scratch.news);
    OBJECT(expected) = STATED_ROUND;
    OBJECT(bytes) = OBJECT(bytes) | OWN_WARP_BIT;
    OBJECT(pending)++;
    OBJECT(taken)++;
    if
    :: OBJECT(pending) >= STEP(amount) ->
        complete_phase();
        /* Unlike an mbarrier, it orders only the warps of one round. */
        OBJECT(expected) = 0;
        OBJECT(pending) = 0;
        OBJECT(gathered_near) = 0;
        OBJECT(gathered_far) = 0
    :: else
    fi
}

/* What the step at hand does to what is known of the watched access. It leaves in `news` what an arrival brings. */
inline spread_knowledge() {
    find_members(the_step);
    /* Both halves of the cluster barrier make a warp's lanes meet again [PTX ISA, barrier.cluster]. */
    if
    :: (STEP(kind) == DO_BAR_ARRIVE || STEP(kind) == DO_BAR_WAIT) && STEP(scope) == SCOPE_CLUSTER ->
        share_knowledge(the_watched.loose)
    :: else
    fi;
    if
    :: STEP(kind) == DO_ACCESS -> take_access()
    :: STEP(kind) == DO_WAIT || STEP(kind) == DO_BAR_WAIT || (STEP(kind) == DO_PROBE && STEP_HAS(STEP_PASSED)) ->
        the_scratch.distance = SCOPE_CTA;
        acquire_knowledge(OBJECT(carried_near), LENIENTLY);
        the_scratch.distance = SCOPE_CLUSTER;
        acquire_knowledge(OBJECT(carried_far), LENIENTLY)
    :: STEP(kind) == DO_ARRIVE || STEP(kind) == DO_BAR_ARRIVE -> release_knowledge(LENIENTLY)
    :: STEP(kind) == DO_SIGNAL -> release_by_signal()
    :: STEP(kind) == DO_FINISH -> take_finish()
    :: STEP(kind) == DO_SYNC_WARP -> share_knowledge(EVERYTHING) /* [PTX ISA, bar.warp.sync] */
    :: STEP(kind) == DO_CONVERGE -> share_knowledge(the_watched.loose)
    :: STEP(kind) == DO_FENCE -> take_fence()
    :: STEP(kind) == DO_FLAG ->
        if :: STEP_HAS(STEP_READS) -> read_flag() :: else fi;
        if :: STEP_HAS(STEP_WRITES) -> write_flag() :: else fi
    :: else
    fi
}

/* A warp that knows nothing has nothing to pass on, so only steps that may teach it or catch it out need following. */
#define MAY_BE_CAUGHT (STEP(kind) == DO_ACCESS && CONFLICTS_WITH_WATCH)
#define MAY_HEAR ((STEP(kind) == DO_WAIT || STEP(kind) == DO_BAR_WAIT) && (OBJECT(carried_near) || OBJECT(carried_far)))
#define MAY_OBSERVE \
    (STEP(kind) == DO_PROBE || STEP(kind) == DO_FLAG || \
     (STEP(kind) == DO_FINISH && (the_watched.unit == UNIT_WGMMA || WATCHES_OPERAND)))

inline perform_step() {
    the_scratch.news = 0;
    if
    :: STEP(kind) == DO_BAR_ARRIVE -> the_scratch.distance = STEP(scope)
    :: STEP(kind) >= DO_ARRIVE && the_layout.cta_of_object[STEP(object)] != CTA_OF_STEP(the_step) ->
        the_scratch.distance = SCOPE_CLUSTER
    :: else -> the_scratch.distance = SCOPE_CTA
    fi;
    if
    :: the_scratch.slot >= 0 -> the_scratch.news = the_run.cargo[the_scratch.slot]
    :: the_watch.step >= 0 && (the_watch.is_informed[STEP(warp_index)] || MAY_BE_CAUGHT || MAY_HEAR || MAY_OBSERVE) ->
        the_watch.is_informed[STEP(warp_index)] = true;
        spread_knowledge()
    :: else
    fi;
    if
    :: STEP(kind) == DO_COMMIT -> the_run.committed[STEP(warp_index)]++
    :: STEP(kind) < DO_INIT
    :: STEP(kind) == DO_WAIT || STEP(kind) == DO_PROBE || STEP(kind) == DO_BAR_WAIT ->
        OBJECT(taken)++;
        OBJECT(is_seen) = OBJECT(is_seen) || STEP(kind) == DO_WAIT || STEP_HAS(STEP_PASSED)
    :: STEP(kind) == DO_ARRIVE || the_scratch.slot >= 0 -> land_arrival()
    :: STEP(kind) == DO_SIGNAL ->
        the_run.flight[the_run.flying] = the_step;
        the_run.cargo[the_run.flying] = the_scratch.news;
        the_run.flying++
    :: STEP(kind) == DO_BAR_ARRIVE -> land_bar_arrival()
    :: STEP(kind) == DO_FLAG && !STEP_HAS(STEP_AT_LEAST) ->
        if
        :: IS_LAST_OF_PHASE ->
            OBJECT(phase)++;
            OBJECT(taken) = 0
        :: else -> OBJECT(taken)++
        fi
    :: STEP(kind) == DO_INIT && !OBJECT(phase) && !OBJECT(taken) ->
        OBJECT(is_live) = true;
        OBJECT(expected) = STEP(amount);
        OBJECT(pending) = STEP(amount)
    :: STEP(kind) == DO_TAKE -> OBJECT(pending) = OBJECT(pending) - STEP(amount)
    :: STEP(kind) == DO_GIVE -> OBJECT(pending) = OBJECT(pending) + STEP(amount)
    :: else
    fi
}
