/* ---- The search ----
 *
 * By default the warps pass a baton, and each runs until it blocks. SPIN may pick one step that could run: it is
 * stalled until all else has blocked and, if it is an access, watched. That lets exactly the steps run that do not
 * depend on it. With -DFULL, SPIN tries every interleaving instead. */

#define ALSO_ARRIVAL 2 /* in `stalls`: the stall stands for that of the next arrival, so it must outlast the watch */

hidden byte race, deadlock, schedule_matters, other_trouble;

#ifdef FULL
#define DETOURS 512
hidden int detour[DETOURS + 1], detours;
#define MIX(n) my_j = (my_j * 127 + n + 1) % 16777213

/* An early step leads elsewhere with each set of steps that its phase has had, and no stall tells those sets apart. */
inline drop_known_detour() {
    my_j = my_s; MIX(IT.phase);
    for (my_k : 0 .. model.steps - 1) {
        if
        :: listed.kind[my_k] >= DO_WAIT && listed.object[my_k] == NOW(object) && listed.turn[my_k] == IT.phase &&
           my_k < at[listed.agent[my_k]] -> MIX(my_k)
        :: else
        fi
    };
    for (my_k : 0 .. flying - 1) {
        if :: listed.object[flight[my_k]] == NOW(object) -> MIX(flight[my_k]) :: else fi
    };
    detour[detours] = my_j;
    my_k = 0;
    do :: detour[my_k] != my_j -> my_k++ :: else -> break od;
    if :: my_k < detours -> my.trouble = FINE :: else -> detours = detours + (detours < DETOURS) fi
}
#endif

/* Each trouble is told once, with how far every warp had got. */
inline report() {
    if
#ifdef FULL
    :: my.trouble == DETOUR || my.trouble == REORDERING -> drop_known_detour()
#else
    :: my.trouble == DETOUR || my.trouble == REORDERING ->
        /* Another phase, or other steps in this one, may lead elsewhere. */
        /* The stall of an access stands for that of the arrival right after it. */
        my_k = held;
        do :: my_k >= 0 && listed.is_local[my_k] -> my_k++ :: else -> break od;
        my_j = (my_k >= 0 && listed.kind[my_k] >= DO_WAIT && listed.object[my_k] == NOW(object) -> my_k + 1 + (IT.taken % 256 << 23) : 0);
        my_k = 1 << (NOW(turn) - IT.phase < 30 -> NOW(turn) - IT.phase : 30);
        my.trouble = (!(my.tripped[my_s] & my_k) || (my_j && my.tripped_by[my_s] != my_j) -> my.trouble : FINE);
        my.tripped[my_s] = my.tripped[my_s] | my_k;
        my.tripped_by[my_s] = my_j
#endif
    :: my.trouble == RACE || my.trouble == HABIT
    :: else ->
        my_k = 1 << my.trouble;
        my.trouble = (my.said[my_s] & my_k -> FINE : my.trouble);
        my.said[my_s] = my.said[my_s] | my_k
    fi;
    if
    :: my.trouble != FINE && IS_ASSERTED ->
        printf("trouble %d step %d watch %d known %d delayed %d held %d at", my.trouble, my_s, watch, my.detail, delayed, held);
        for (my_k : 0 .. AGENTS - 1) { printf(" %d", at[my_k]) };
        printf(" flying");
        for (my_k : 0 .. flying - 1) { printf(" %d", flight[my_k]) };
        printf("\n");
        race = my.trouble == RACE; deadlock = my.trouble == DEADLOCK; schedule_matters = my.trouble == DETOUR;
        other_trouble = !race && !deadlock && !schedule_matters;
        assert(!race); assert(!deadlock); assert(!schedule_matters); assert(!other_trouble)
    :: else
    fi;
    my.trouble = FINE
}

inline examine_and_report() {
    examine();
    if :: my.trouble -> report() :: else fi;
    my.early = my.early || my.status == EARLY
}

/* Leaves my.slot at a signal that is due, or negative. */
inline find_signal() {
    my.slot = flying - 1;
    do
    :: my.slot < 0 -> break
    :: else ->
        my_s = flight[my.slot];
        examine_and_report();
        if :: my.status == DUE -> break :: else -> my.slot-- fi
    od
}

inline take_step() {
    perform();
    if :: my.trouble -> report() :: else fi;
    if
    :: my.slot < 0 -> at[NOW(agent)]++
    :: else ->
        flying--;
        for (my_k : my.slot .. flying - 1) { flight[my_k] = flight[my_k + 1]; cargo[my_k] = cargo[my_k + 1] };
        flight[flying] = 0; cargo[flying] = 0
    fi
}

/* Leaves my.next at the first agent after `last` that can move, or negative; my.busy counts those that are not done. */
inline find_agent(last) {
    my.slot = -1; my.busy = 0; my.next = last;
    do
    :: my.next = (my.next + 1 == AGENTS -> 0 : my.next + 1);
        my_s = at[my.next];
        if
        :: my_s == model.first[my.next + 1]
        :: else ->
            my.busy++;
            if
            :: IS_PLAINLY_BLOCKED
            :: else -> examine_and_report(); if :: my.status == DUE -> break :: else fi
            fi
        fi;
        if :: my.next == last -> my.next = -1; break :: else fi
    od
}

inline end_run() {
    my_s = STEPS;
    my.trouble = (crowded || (my.early && !stopped) -> INCOMPLETE : (my.busy && !stopped -> DEADLOCK : FINE));
    if :: my.trouble -> report() :: else fi;
    settled = true
}

#ifndef FULL

/* The undisturbed run is cut into stretches of so many steps. SPIN either picks within a stretch and ends there, or
 * runs through it in one move. That keeps its stack short, and lets several searches each take some stretches. */
#ifndef STRETCH
#define STRETCH 64
#endif
#ifndef PICKS
#define PICKS true /* of `stretch` */
#endif

chan baton = [0] of { byte };
int offered = -1; /* the last step that SPIN could have picked */
int stretch = -1, steps_left;
bool picking, choosing;
byte next;

/* Runs that are over all end in one state, so that SPIN need not store each. */
inline forget() {
    for (my_i : 0 .. AGENTS - 1) { at[my_i] = 0 };
    for (my_i : 0 .. flying - 1) { flight[my_i] = 0; cargo[my_i] = 0 };
    for (my_i : 0 .. OBJECTS - 1) {
        my.object = my_i;
        IT.phase = 0; IT.taken = 0; IT.expected = 0; IT.pending = 0; IT.bytes = 0; IT.live = false; IT.seen = false;
        IT.gathered[CTA] = 0; IT.gathered[CLUSTER] = 0; IT.carried[CTA] = 0; IT.carried[CLUSTER] = 0
    };
    for (my_i : 0 .. WARPS - 1) {
#if ROOM(WARPGROUPS)
        committed[my_i] = 0;
#endif
        informed[my_i] = false
    };
    for (my_i : 0 .. SETS) { knows[my_i] = 0 };
#if ROOM(FENCES)
    for (my_i : 0 .. FENCES * (3 * SETS + 3) - 1) { fenced[my_i] = 0; heard[my_i] = 0 };
#endif
    for (my_i : 0 .. 3 * FLAG_WRITES - 1) { told[my_i] = 0 };
    flying = 0; held = 0; delayed = 0; waits_held = false; stopped = false; crowded = false;
    watch = 0; begun = false; signalled = false; own_write = 0; undecided = 0;
    offered = 0; stretch = 0; steps_left = 0; picking = false; next = 0
}

/* Runs warp `next` until it blocks, or until SPIN has a choice. Where no choice is left, because a step is picked or
 * the stretch is not, the process that holds the baton takes all the other warps' steps too. */
inline run_warp() {
    choosing = false;
    do
    :: settled -> forget(); break
    :: else ->
        my.early = false;
        find_signal();
        if
        :: my.slot < 0 ->
            my_s = at[next];
            if
            :: my_s == model.first[next + 1] -> my.status = BLOCKED
            :: else -> if :: NOW(is_local) && my_s != held -> my.status = DUE :: else -> examine_and_report() fi
            fi
        :: else
        fi;
        if
        :: my.status == DUE ->
            if
            :: delayed < 0 && my.slot < 0 ->
                if
                :: !steps_left -> settled = picking; choosing = !picking
                :: steps_left && picking && offered != my_s && NOW(stalls) -> offered = my_s; choosing = true
                :: else -> steps_left--
                fi
            :: else
            fi;
            if :: choosing -> break :: settled :: else -> take_step() fi
        :: else ->
            if :: watch >= 0 && (held < 0 || listed.stalls[held] != ALSO_ARRIVAL) -> settle() :: else fi;
            find_agent(next);
            if
            :: my.next >= 0 -> next = my.next; if :: picking && delayed < 0 -> break :: else fi
            :: my.next < 0 && held >= 0 ->
                /* Only a watch, or a grant that others may have taken, has more to show after the stall. */
                settled = settled || (watch < 0 && listed.kind[held] != DO_TAKE);
                held = -1
            :: else -> end_run()
            fi
        fi
    od;
    skip
}

proctype Warp(byte me) {
    atomic {
        do
        :: baton?eval(me) ->
            do
            :: d_step { run_warp() };
                if
                :: choosing && steps_left ->
                    if
                    :: d_step {
                        held = offered; delayed = offered; my_s = offered;
                        if :: NOW(kind) == DO_ACCESS -> watch_step() :: else fi; skip
                    }
                    :: d_step {
                        listed.kind[offered] == DO_WAIT && listed.turn[offered] > 0 && !objects[listed.object[offered]].seen ->
                        held = offered; delayed = offered; waits_held = true
                    }
                    :: skip
                    fi
                :: choosing && !steps_left ->
                    stretch++; steps_left = STRETCH;
                    if :: (PICKS) -> picking = true :: skip fi;
                    if :: picking && next != me -> baton!next; break :: else fi
                :: !choosing && !settled -> if :: next != me -> baton!next; break :: else fi
                :: settled -> false
                fi
            od
        od
    }
}

#define START baton!0

#else

/* Takes a step that other warps can notice, and with it those before it that they cannot. */
proctype Warp(byte me) {
    do
    :: d_step {
        !settled ->
        my.early = false; my.slot = -1; my.running = true;
        do
        :: my_s = at[me];
            my.status = BLOCKED;
            if :: my_s < model.first[me + 1] && !settled -> examine_and_report() :: else fi;
            if :: my.status != DUE -> break :: else fi;
            my.running = false;
            take_step();
            if :: NOW(kind) >= DO_INIT || (watch < 0 && listed.kind[at[me]] == DO_ACCESS) -> break :: else fi
        od;
        if
        :: my.running ->
            find_signal();
            if :: my.slot < 0 -> find_agent(me); if :: my.next < 0 -> end_run() :: else fi :: else fi
        :: else -> if :: watch >= 0 -> settle() :: else fi
        fi;
        skip
    }
    :: d_step {
        !settled && watch < 0 && at[me] < model.first[me + 1] && listed.kind[at[me]] == DO_ACCESS ->
        my_s = at[me];
        watch_step();
        skip
    }
    od
}

proctype Signals() {
    byte slot;
    do
    :: atomic {
        !settled && flying ->
        do :: slot + 1 < flying -> slot++ :: break od;
        d_step {
            my.slot = slot; my_s = flight[slot]; slot = 0;
            examine_and_report();
            if :: my.status == DUE -> take_step() :: else fi;
            skip
        }
    }
    od
}

#define START run Signals()

#endif

#define SHARES_WARP(n) ((n > 0 && model.warp[n - 1] == model.warp[n]) || (n + 1 < AGENTS && model.warp[n + 1] == model.warp[n]))

/* Called once all programs are listed. */
inline start() {
    d_step {
        model.first[AGENTS] = model.steps;
        model.first_set[WARPS] = model.sets;
        for (my_i : 0 .. CLASSES) { classes.rivals_end[my_i] = classes.rivals[my_i + (my_i < CLASSES)] };
        for (my_i : 0 .. AGENTS - 1) {
            at[my_i] = model.first[my_i];
            my_j = 0; /* 1 + the access whose stall holds up the next step too */
            for (my_s : model.first[my_i] .. model.first[my_i + 1] - 1) {
                NOW(agent) = my_i;
                NOW(kind) = NOW(code) & 31; NOW(ordering) = NOW(code) >> 5 & 3; NOW(reach) = NOW(code) >> 7 & 3;
                NOW(variant) = NOW(code) >> 9 & 15; NOW(more) = NOW(code) >> 13;
                NOW(warp) = model.warp[my_i];
                NOW(is_local) = NOW(kind) < DO_AFTER && !(NOW(kind) == DO_FINISH && (NOW(more) & WARPGROUP));
                NOW(stalls) = (NOW(kind) == DO_ACCESS -> classes.rivals[NOW(object)] < classes.rivals_end[NOW(object)] :
                              (NOW(kind) == DO_TAKE || NOW(kind) == DO_BAR_ARRIVE -> !(NOW(more) & (BUILT_IN | STEADY)) :
                               NOW(kind) >= DO_WAIT && NOW(kind) != DO_BAR_WAIT));
                /* Stalling an access has already stalled the arrival right after it, unless others wait for a step between. */
                my_k = NOW(stalls) && my_j && NOW(kind) == DO_ARRIVE;
                if :: my_k -> listed.stalls[my_j - 1] = ALSO_ARRIVAL :: else fi;
                my_j = (!NOW(is_local) || NOW(kind) == DO_COMMIT || SHARES_WARP(my_i) -> 0 : (NOW(stalls) -> my_s + 1 : my_j));
                NOW(stalls) = NOW(stalls) && !my_k;
                if
                :: NOW(kind) == DO_ACCESS -> classes.last_use[NOW(object)] = my_s
                :: NOW(kind) >= DO_WAIT && !(NOW(kind) == DO_FLAG && (NOW(more) & AT_LEAST)) -> model.quota[model.first_turn[NOW(object)] + NOW(turn)]++
                :: else
                fi;
                if :: NOW(kind) == DO_FLAG && (NOW(more) & WRITES) -> model.writer[NOW(tx)] = CTA_OF(my_s) :: else fi
            }
        };
        skip
    };
    atomic {
        do :: _nr_pr <= AGENTS -> run Warp(_nr_pr - 1) :: else -> break od;
        START
    }
}
