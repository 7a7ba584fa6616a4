/* ---- Barriers, flags and pools ----
 *
 * A step runs only in the phase that it was listed with. One that the hardware would let run in another phase shows
 * that the schedule matters: that is reported, as a DETOUR, and the step waits. */

typedef Object {
    int phase; int taken;     /* steps in this phase so far */
    int expected; int pending; /* a pool has `pending` units free */
    int bytes;                /* a named barrier: the warps that have arrived */
    short gathered[2];        /* what arrivals from its own CTA, and from others, knew of the watched access */
    short carried[2];         /* the same, of completed phases */
    bool live; bool seen      /* a wait has seen the last phase complete */
}
Object objects[ROOM(OBJECTS)];
#if ROOM(WARPGROUPS)
int committed[ROOM(WARPS)];
#endif

#define BLOCKED 0
#define EARLY 1
#define DUE 2

#define IT objects[my.object]
#define IS_LAST (IT.taken + 1 >= model.quota[model.first_turn[NOW(object)] + IT.phase])
#define COMPLETES (IT.pending <= NOW(amount) && IT.bytes + NOW(tx) == 0)
/* The lanes whose single arrivals come after the one that completes the phase. */
#define LATE_LANES ((NOW(more) & BY_LANE) && COMPLETES && NOW(amount) - IT.pending < IT.expected -> NOW(amount) - IT.pending : 0)
#define IS_UNSEEN (IT.phase > 0 && !IT.seen) /* no wait has seen the last phase complete */
#define OWN_BIT (1 << model.index[WARP_OF(my_s)])
#define BAR_SORT (NOW(tx) | (NOW(more) & REDUCTION) << 20)
#define SIBLING_HAS_COMMITTED(n) (my_k + n >= WARPS || model.index[my_k + n] != model.index[my_k] + n || committed[my_k + n] >= NOW(turn))

/* A quick test that spares most calls of examine(). */
#define IS_PLAINLY_BLOCKED (NOW(kind) == DO_BAR_WAIT -> objects[NOW(object)].phase != NOW(turn) : \
                            NOW(kind) == DO_WAIT && objects[NOW(object)].live && (objects[NOW(object)].phase ^ NOW(turn)) & 1)

/* Sets my.status for step my_s. my.slot is not negative if that is a signal in flight. */
inline examine() {
    my.status = DUE;
    my.object = (NOW(kind) >= DO_INIT -> NOW(object) : 0);
    if
    :: my_s == held && (NOW(kind) != DO_SIGNAL || my.slot >= 0) -> my.status = BLOCKED
    :: else ->
        if
        :: NOW(kind) == DO_BAR_WAIT ->
            my.status = (IT.phase == NOW(turn) -> DUE : BLOCKED);
            for (my_k : 0 .. (NOW(amount) -> AGENTS - 1 : -1)) {
                my_j = model.warp[my_k];
                my.status = (my_j - model.index[my_j] == WARP_OF(my_s) - model.index[WARP_OF(my_s)] &&
                             (NOW(amount) >> model.index[my_j] & 1) && at[my_k] < model.first[my_k + 1] -> BLOCKED : my.status)
            }
        :: NOW(kind) >= DO_WAIT && NOW(kind) <= DO_SIGNAL && !IT.live -> my.status = BLOCKED; my.trouble = UNINITIALIZED
        :: NOW(kind) == DO_WAIT && IT.live ->
            my.status = ((IT.phase ^ NOW(turn)) & 1 || (waits_held && NOW(object) == listed.object[held] && NOW(turn) == listed.turn[held])
                         -> BLOCKED : (IT.phase == NOW(turn) -> DUE : EARLY))
        :: NOW(kind) == DO_PROBE && IT.live -> my.status = (IT.phase == NOW(turn) -> DUE : EARLY)
        :: NOW(kind) == DO_SIGNAL && IT.live && my.slot < 0 -> my.status = (flying < FLIGHT -> DUE : BLOCKED); crowded = crowded || flying == FLIGHT
        :: IT.live && (NOW(kind) == DO_ARRIVE || (NOW(kind) == DO_SIGNAL && my.slot >= 0)) ->
            my.status = (IT.phase == NOW(turn) && (IS_LAST || !COMPLETES) -> DUE : EARLY);
            my.trouble = (IS_UNSEEN && COMPLETES -> OVERRUN :
                          (NOW(amount) - LATE_LANES > IT.pending -> SURPLUS_ARRIVAL :
                           (NOW(amount) == IT.pending && IT.bytes + NOW(tx) < 0 -> SURPLUS_BYTES :
                            (IT.bytes + NOW(tx) >= 1048576 || IT.bytes + NOW(tx) <= -1048576 -> TOO_MANY_BYTES :
                             ((NOW(more) & NO_COMPLETE) && COMPLETES -> COMPLETED : FINE)))));
            my.trouble = (my.trouble == FINE && my.status == DUE && NOW(amount) > 0 && (IS_UNSEEN || LATE_LANES) -> EARLY_ARRIVAL : my.trouble)
        :: NOW(kind) == DO_BAR_ARRIVE ->
            my.status = (IT.phase != NOW(turn) -> EARLY : (IT.pending + 1 < NOW(amount) || IS_LAST -> DUE : BLOCKED));
            my.trouble = (!IT.pending || NOW(reach) != CTA || (NOW(more) & BUILT_IN) -> FINE :
                          ((IT.bytes & OWN_BIT) && !(NOW(more) & THEN_WAITS) -> ARRIVED_TWICE :
                           (IT.expected != BAR_SORT -> MISMATCH :
                            ((IT.bytes & OWN_BIT) && my.status != EARLY -> ARRIVED_THEN_WAITS : FINE))))
        :: NOW(kind) == DO_FLAG && (NOW(more) & AT_LEAST) -> my.status = (IT.phase >= NOW(turn) -> DUE : BLOCKED)
        :: NOW(kind) == DO_FLAG && !(NOW(more) & AT_LEAST) ->
            my.status = (IT.phase == NOW(turn) -> DUE : ((NOW(more) & STUCK) && IT.phase + 1 == NOW(turn) -> BLOCKED : EARLY))
        :: NOW(kind) == DO_PEEK -> my.trouble = (IT.phase + 1 < NOW(turn) -> STALE_PEEK : FINE)
        :: NOW(kind) == DO_TAKE -> my.status = (IT.pending >= NOW(amount) -> DUE : BLOCKED)
        :: NOW(kind) == DO_AFTER ->
            my_k = NOW(agent) + NOW(object);
            my.status = (at[my_k] - model.first[my_k] >= NOW(turn) -> DUE : BLOCKED)
#if ROOM(WARPGROUPS)
        :: WARPGROUPS && NOW(kind) == DO_FINISH && (NOW(more) & WARPGROUP) ->
            my_k = WARP_OF(my_s) - model.index[WARP_OF(my_s)] % 4;
            my.status = (SIBLING_HAS_COMMITTED(0) && SIBLING_HAS_COMMITTED(1) && SIBLING_HAS_COMMITTED(2) && SIBLING_HAS_COMMITTED(3) -> DUE : BLOCKED)
#endif
        :: NOW(kind) == DO_FAULT -> my.trouble = (NOW(more) & EXCUSED -> EXCUSED_FAULT : FAULT)
        :: NOW(kind) == DO_STOP -> my.status = BLOCKED; my.trouble = UNKNOWN; stopped = true
        :: else
        fi
    fi;
    if
    :: my.status == EARLY && my.trouble == FINE -> my.trouble = (NOW(kind) == DO_FLAG -> REORDERING : DETOUR)
    :: else
    fi
}

inline next_phase(keeps) {
    IT.phase++;
    IT.taken = 0;
    IT.seen = false;
    IT.carried[CTA] = IT.gathered[CTA]; IT.carried[CLUSTER] = IT.gathered[CLUSTER];
    IT.gathered[CTA] = IT.gathered[CTA] * keeps; IT.gathered[CLUSTER] = IT.gathered[CLUSTER] * keeps
}

/* An arrival at an mbarrier, which brings my.news from my_far away. */
inline land() {
    my_j = LATE_LANES;
    /* Any lane may be late, so what one alone knows may count only for the next phase. */
    IT.gathered[my_far] = IT.gathered[my_far] | (my_j && (my.news & ORDERED) -> 0 : my.news);
    IT.expected = IT.expected - (NOW(more) & DROP -> NOW(amount) : 0);
    IT.taken++;
    if
    :: COMPLETES -> IT.pending = IT.expected - my_j; IT.bytes = 0; next_phase(1); IT.gathered[my_far] = IT.gathered[my_far] | my.news
    :: else -> IT.pending = (IT.pending > NOW(amount) -> IT.pending - NOW(amount) : 0); IT.bytes = IT.bytes + NOW(tx)
    fi
}

/* Both halves of the cluster barrier make a warp's lanes meet again. */
inline meet_at_cluster_barrier() {
    if :: (NOW(kind) == DO_BAR_ARRIVE || NOW(kind) == DO_BAR_WAIT) && NOW(reach) == CLUSTER -> share(my.loose) :: else fi
}

inline hear_from_barrier() {
    meet_at_cluster_barrier();
    my_far = CTA; hear(IT.carried[CTA], true);
    my_far = CLUSTER; hear(IT.carried[CLUSTER], true)
}

/* What step my_s does to what is known of the watched access. It leaves in my.news what an arrival brings. */
inline spread_knowledge() {
    find_members(my_s);
    if
    :: NOW(kind) == DO_ACCESS -> take_access()
    :: NOW(kind) == DO_WAIT || NOW(kind) == DO_BAR_WAIT || (NOW(kind) == DO_PROBE && NOW(more)) -> hear_from_barrier()
    :: NOW(kind) == DO_ARRIVE || NOW(kind) == DO_BAR_ARRIVE -> meet_at_cluster_barrier(); tell(true)
    :: NOW(kind) == DO_SIGNAL -> tell_by_signal()
    :: NOW(kind) == DO_FINISH -> take_finish()
    :: NOW(kind) == DO_SYNC_WARP -> share(-1)
    :: NOW(kind) == DO_CONVERGE -> share(my.loose)
    :: NOW(kind) == DO_FENCE -> take_fence()
    :: NOW(kind) == DO_FLAG -> pass_through_flag()
    :: else
    fi
}

/* A warp that knows nothing has nothing to pass on, so only steps that may teach it or catch it out need following. */
#define MAY_INFORM (NOW(kind) == DO_ACCESS -> my.watched_with[NOW(object)] == my.class + 1 : \
                    (NOW(kind) == DO_WAIT || NOW(kind) == DO_BAR_WAIT -> IT.carried[CTA] || IT.carried[CLUSTER] : \
                     NOW(kind) == DO_PROBE || NOW(kind) == DO_FLAG || (NOW(kind) == DO_FINISH && my.unit == WGMMA)))

inline perform() {
    my.news = 0;
    my_far = (NOW(kind) == DO_BAR_ARRIVE -> NOW(reach) : NOW(kind) >= DO_ARRIVE && model.home[NOW(object)] != CTA_OF(my_s));
    if
    :: my.slot >= 0 -> my.news = cargo[my.slot]
    :: my.slot < 0 && watch >= 0 && (informed[NOW(warp)] || MAY_INFORM) -> informed[NOW(warp)] = true; spread_knowledge()
    :: else
    fi;
    if
    :: NOW(kind) < DO_INIT && NOW(kind) != DO_COMMIT
    :: NOW(kind) == DO_WAIT || NOW(kind) == DO_PROBE || NOW(kind) == DO_BAR_WAIT ->
        IT.taken++;
        IT.seen = IT.seen || NOW(kind) == DO_WAIT || NOW(more)
    :: NOW(kind) == DO_ARRIVE || my.slot >= 0 -> land()
    :: NOW(kind) == DO_SIGNAL && my.slot < 0 -> flight[flying] = my_s; cargo[flying] = my.news; flying++
    :: NOW(kind) == DO_BAR_ARRIVE ->
        IT.gathered[my_far] = IT.gathered[my_far] | my.news;
        IT.expected = BAR_SORT; IT.bytes = IT.bytes | OWN_BIT; IT.pending++; IT.taken++;
        if
        :: IT.pending >= NOW(amount) -> IT.expected = 0; IT.bytes = 0; IT.pending = 0; next_phase(0)
        :: else
        fi
    :: NOW(kind) == DO_FLAG && !(NOW(more) & AT_LEAST) -> if :: IS_LAST -> IT.phase++; IT.taken = 0 :: else -> IT.taken++ fi
    :: NOW(kind) == DO_INIT && !IT.phase && !IT.taken -> IT.live = true; IT.expected = NOW(amount); IT.pending = NOW(amount)
    :: NOW(kind) == DO_TAKE -> IT.pending = IT.pending - NOW(amount)
    :: NOW(kind) == DO_GIVE -> IT.pending = IT.pending + NOW(amount)
#if ROOM(WARPGROUPS)
    :: NOW(kind) == DO_COMMIT -> committed[WARP_OF(my_s)]++
#endif
    :: else
    fi
}
