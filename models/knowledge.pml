/* ---- Races ----
 *
 * One access is watched, and what is known of it spreads as happens-before does [PTX ISA, Causality Order]. A
 * conflicting access by lanes that know too little is a race. */

/* What stays the same for as long as one access is watched. */
typedef Watched {
    int class; int event; int unit; int space; int flags; int place;
    int warp_index;
    int set;
    int loose; /* the knowledge that passes with no release or acquire */
    int conflict_with[ROOM_FOR_CLASSES];
    int noted_for[ROOM_FOR_CLASSES] /* 1 + the watched class for which `conflict_with` holds */
}
hidden Watched the_watched;

typedef Knowledge {
    int known;   /* by all the members */
    int lacking; /* of what a conflict demands */
    int conflict;
    int passes; /* a mask of what gets through */
    int heard
}
hidden Knowledge the_knowledge;

#define KNOWS_COMPLETE \
    (KNOWS_HAPPENED | KNOWS_ISSUED | KNOWS_PUBLISHED | KNOWS_ORDERED | KNOWS_SCOPED | KNOWS_WAITED | KNOWS_SENT)
#define KNOWS_UNWAITED (KNOWS_COMPLETE & ~KNOWS_WAITED)
#define EVERYTHING (-1)

/* The one lane of its set whose part of the access is watched. */
#define OWN_LANE the_layout.sets
#define EACH_MEMBER for (each_member : 0 .. the_scratch.members - 1)
#define MEMBER the_scratch.member[each_member]
#define MEMBER_KNOWS the_watch.knows[MEMBER]
#define HAS_OWN_LANE (the_scratch.member[the_scratch.members - 1] == OWN_LANE)
#define CONFLICT(field) the_conflicts.field[the_knowledge.conflict]

/* The sets of lanes that take a step. */
inline find_members(step) {
    the_scratch.members = 0;
    each_warp = the_steps.warp_index[step];
    for (each_set : the_layout.first_set[each_warp] .. the_layout.first_set[each_warp + 1] - 1) {
        the_scratch.member[the_scratch.members] = each_set;
        the_scratch.members = the_scratch.members + ((the_layout.lanes_of_set[each_set] & the_steps.lanes[step]) != 0)
    };
    if
    :: each_warp == the_watched.warp_index && (the_layout.lanes_of_set[the_watched.set] & the_steps.lanes[step]) ->
        the_scratch.member[the_scratch.members] = OWN_LANE;
        the_scratch.members++
    :: else
    fi
}

inline begin_watch() {
    the_watch.step = the_step;
    the_watched.class = STEP(object);
    the_watched.event = the_classes.event[the_watched.class];
    the_watched.unit = the_classes.unit[the_watched.class];
    the_watched.space = the_classes.space[the_watched.class];
    the_watched.flags = the_classes.flags[the_watched.class];
    the_watched.place = the_classes.place[the_watched.class];
    the_watched.warp_index = STEP(warp_index);
    the_watch.is_informed[the_watched.warp_index] = true;
    the_watched.set = the_layout.first_set[the_watched.warp_index];
    do
    :: !(the_layout.lanes_of_set[the_watched.set] & STEP(lanes)) -> the_watched.set++
    :: else -> break
    od;
    /* An st.async completes as a copy does. */
    the_watched.unit = (the_watched.unit == UNIT_ST_ASYNC -> UNIT_COPY : the_watched.unit);
    /* tcgen05's fences work through relaxed synchronization too [PTX ISA, tcgen05.fence]. */
    the_watched.loose = KNOWS_HAPPENED | KNOWS_WAITED | KNOWS_FLUSHED |
        (the_watched.space == SPACE_TMEM -> KNOWS_RELEASED : 0);
    the_watch.undecided = the_classes.first_conflict[the_watched.class];
    for (each_conflict : the_watch.undecided .. the_classes.conflicts_end[the_watched.class] - 1) {
        the_watched.conflict_with[the_conflicts.later[each_conflict]] = each_conflict;
        the_watched.noted_for[the_conflicts.later[each_conflict]] = the_watched.class + 1
    }
}

/* Such a read is over, for its whole warpgroup, when the wgmma that takes it is. */
#define WATCHES_OPERAND ((the_watched.flags & IS_WGMMA_OPERAND) != 0)
#define CONFLICTS_WITH_WATCH (the_watched.noted_for[STEP(object)] == the_watched.class + 1)

/* The members learn of the watched access at first hand. */
inline learn_directly(bits) {
    if
    :: the_watched.flags & IS_COLLECTIVE -> EACH_MEMBER { MEMBER_KNOWS = MEMBER_KNOWS | bits }
    :: HAS_OWN_LANE -> the_watch.knows[OWN_LANE] = the_watch.knows[OWN_LANE] | bits
    :: else
    fi
}

/* Members that know `from` come to know `to`. */
inline upgrade_knowledge(from, to) {
    EACH_MEMBER { MEMBER_KNOWS = MEMBER_KNOWS | (MEMBER_KNOWS & from -> to : 0) }
}

/* The members pool what they know. */
inline share_knowledge(bits) {
    the_knowledge.known = 0;
    EACH_MEMBER { the_knowledge.known = the_knowledge.known | MEMBER_KNOWS };
    EACH_MEMBER { MEMBER_KNOWS = MEMBER_KNOWS | (the_knowledge.known & bits) }
}

/* What the members lack under the conflict at hand, less what has been reported of it. */
inline find_lack() {
    if
    :: the_classes.flags[CONFLICT(later)] & IS_ONE_ACTION ->
        the_knowledge.known = 0;
        EACH_MEMBER { the_knowledge.known = the_knowledge.known | MEMBER_KNOWS }
    :: else ->
        the_knowledge.known = ~KNOWS_NEVER;
        EACH_MEMBER {
            if
            :: MEMBER == the_watched.set && CONFLICT(same_lane)
            :: else -> the_knowledge.known = the_knowledge.known & MEMBER_KNOWS
            fi
        }
    fi;
    the_knowledge.lacking = (CONFLICT(required) | CONFLICT(wanted)) &
        ~(the_knowledge.known | CONFLICT(reported) | ONLY_IF_HAPPENED)
}

inline check_conflict() {
    find_lack();
    if
    :: !the_knowledge.lacking
    :: (CONFLICT(required) & ONLY_IF_HAPPENED) && !(the_knowledge.known & KNOWS_HAPPENED)
    :: else ->
        CONFLICT(reported) = CONFLICT(reported) | the_knowledge.lacking;
        the_scratch.known_at_race = the_knowledge.known & ~ONLY_IF_HAPPENED;
        the_scratch.violation = (CONFLICT(required) & ~the_knowledge.known -> VIOLATION_RACE : VIOLATION_EXCUSED_RACE)
    fi
}

#ifdef GRAPH
#define IS_LIKE_WATCHED (the_classes.kin[STEP(object)] == the_classes.kin[the_watched.class])
#else
#define IS_LIKE_WATCHED (STEP(object) == the_watched.class)
#endif

inline take_access() {
    if
    :: the_step == the_watch.step ->
        the_watch.has_begun = true;
        if
        :: the_watched.unit != UNIT_THREAD -> learn_directly(KNOWS_ISSUED)
        :: STEP(phase) && !WATCHES_OPERAND -> learn_directly(KNOWS_UNWAITED) /* a read whose result is used only later */
        :: else -> learn_directly(KNOWS_COMPLETE)
        fi
    /* Whoever knows of a later access like it knows of this one, and that has a watch of its own. */
    :: the_watch.has_begun && IS_LIKE_WATCHED ->
        the_run.is_over = the_watched.unit != UNIT_COPY || (the_watch.knows[OWN_LANE] & KNOWS_ORDERED) != 0
    :: else
    fi;
    the_knowledge.conflict = the_watched.conflict_with[STEP(object)];
    if
    :: CONFLICTS_WITH_WATCH && (the_step != the_watch.step || CONFLICT(within)) -> check_conflict()
    :: else
    fi
}

/* The watch is over when each rival has learnt enough or has run for the last time. */
inline settle_watch() {
    do
    :: the_watch.undecided == the_classes.conflicts_end[the_watched.class] ->
        the_run.is_over = true;
        break
    :: else ->
        the_knowledge.conflict = the_watch.undecided;
        each_step = the_classes.last_step[CONFLICT(later)];
        if
        :: HAS_RUN(each_step)
        :: else ->
            find_members(each_step);
            find_lack();
            if :: the_knowledge.lacking -> break :: else fi
        fi;
        the_watch.undecided++
    od
}

#define WARPGROUP_OF(warp_index) ((warp_index) - the_layout.index_in_cta[warp_index] % 4)
#define WAITS_FOR_BULK_GROUP (STEP(variant) == UNIT_BULK_SOURCE || STEP(variant) == UNIT_BULK_TARGET)

/* [PTX ISA, Completion Mechanisms for Asynchronous Copy Operations; wgmma.wait_group; tcgen05.wait] */
inline take_finish() {
    if
    :: !the_watch.has_begun || STEP(phase) <= the_steps.phase[the_watch.step]
    :: WATCHES_OPERAND ->
        if
        :: STEP_HAS(STEP_WARPGROUP) && WARPGROUP_OF(STEP(warp_index)) == WARPGROUP_OF(the_watched.warp_index) ->
            EACH_MEMBER { MEMBER_KNOWS = MEMBER_KNOWS | KNOWS_COMPLETE }
        :: else
        fi
    :: STEP(warp_index) != the_watched.warp_index ->
        if
        :: the_watched.unit == UNIT_WGMMA && STEP_HAS(STEP_WARPGROUP) &&
           WARPGROUP_OF(STEP(warp_index)) == WARPGROUP_OF(the_watched.warp_index) -> learn_directly(KNOWS_COMPLETE)
        :: else
        fi
    /* A warp waits for a load as a whole, whichever lanes use the result. */
    :: the_watched.unit == UNIT_THREAD && STEP(variant) == UNIT_THREAD -> upgrade_knowledge(KNOWS_ORDERED, KNOWS_WAITED)
    :: STEP(variant) == the_watched.unit && STEP_HAS(STEP_BY_USE) -> learn_directly(KNOWS_UNWAITED)
    :: STEP(variant) == the_watched.unit || (the_watched.unit == UNIT_BULK_SOURCE && WAITS_FOR_BULK_GROUP) ->
        learn_directly(KNOWS_COMPLETE)
    :: the_watched.unit == UNIT_COPY && (the_watched.flags & IS_MAP_READ) && WAITS_FOR_BULK_GROUP ->
        learn_directly(KNOWS_UNWAITED)
    :: else
    fi
}

/* A barrier lets a scope that is too narrow do, and leaves that on record. A flag does not. */
#define LENIENTLY true
#define STRICTLY false

/* Leaves in `news` what the step tells a thread at `distance` [PTX ISA, Release and Acquire Patterns]. */
inline release_knowledge(is_lenient) {
    if
    :: STEP(scope) >= the_scratch.distance -> the_knowledge.passes = EVERYTHING
    :: is_lenient && STEP(scope) != SCOPE_WEAK -> the_knowledge.passes = ~(KNOWS_SCOPED | KNOWS_SENT)
    :: else -> the_knowledge.passes = 0
    fi;
    the_scratch.news = 0;
    EACH_MEMBER {
        the_scratch.news = the_scratch.news | (MEMBER_KNOWS & the_watched.loose);
        the_scratch.news = the_scratch.news | (STEP(order) & ORDER_RELEASE -> MEMBER_KNOWS & the_knowledge.passes : 0);
        the_scratch.news = the_scratch.news |
            (the_watch.fenced[AT_DISTANCE(MEMBER, the_scratch.distance)] & the_knowledge.passes)
    };
    /* An acquire of a tensor map holds only within its CTA [PTX ISA, fence.proxy.tensormap]. */
    the_scratch.news = the_scratch.news & (the_scratch.distance == SCOPE_CTA -> EVERYTHING : ~KNOWS_ACQUIRED)
}

#define UNACQUIRED (the_watched.loose | KNOWS_PUBLISHED | KNOWS_SENT)

/* The members hear a message from a thread at `distance` [PTX ISA, Release and Acquire Patterns]. */
inline acquire_knowledge(message, is_lenient) {
    if
    :: STEP(scope) == SCOPE_WEAK -> the_knowledge.heard = message & the_watched.loose
    :: STEP(scope) >= the_scratch.distance -> the_knowledge.heard = message
    :: else -> the_knowledge.heard = message & (is_lenient -> ~KNOWS_SCOPED : UNACQUIRED)
    fi;
    EACH_MEMBER {
        if
        :: the_layout.has_fences ->
            each_slot = AT_DISTANCE(MEMBER, the_scratch.distance);
            the_watch.heard[each_slot] = the_watch.heard[each_slot] | the_knowledge.heard
        :: else
        fi;
        MEMBER_KNOWS = MEMBER_KNOWS | (the_knowledge.heard & (STEP(order) & ORDER_ACQUIRE -> EVERYTHING : UNACQUIRED))
    }
}

/* A commit releases what its thread knows [PTX ISA, tcgen05.commit]; the signal of a copy vouches for that copy alone
 * [PTX ISA, cp.async.bulk]. */
inline release_by_signal() {
    release_knowledge(STRICTLY);
    the_scratch.news = the_scratch.news & (STEP(variant) == UNIT_TENSOR_CORE -> EVERYTHING : the_watched.loose);
    if
    :: the_watch.has_begun && HAS_OWN_LANE &&
       (the_watched.unit == UNIT_COPY -> !the_watch.has_signalled : the_watched.unit == STEP(variant)) ->
        the_scratch.news = the_scratch.news | KNOWS_COMPLETE;
        the_watch.has_signalled = true
    :: else
    fi;
    if
    :: the_watched.space == SPACE_TMEM && (the_scratch.news & KNOWS_ORDERED) ->
        the_scratch.news = the_scratch.news | KNOWS_RELEASED
    :: else
    fi
}

/* A fence acquires what relaxed reads have heard, and lets later relaxed writes release [PTX ISA, membar/fence]. */
inline take_memory_fence() {
    EACH_MEMBER {
        for (each_scope : SCOPE_CTA .. STEP(scope)) {
            MEMBER_KNOWS = MEMBER_KNOWS |
                (STEP(order) & ORDER_ACQUIRE -> the_watch.heard[AT_DISTANCE(MEMBER, each_scope)] : 0)
        };
        for (each_scope : SCOPE_CTA .. STEP(scope)) {
            each_slot = AT_DISTANCE(MEMBER, each_scope);
            the_watch.fenced[each_slot] = the_watch.fenced[each_slot] |
                (STEP(order) & ORDER_RELEASE -> MEMBER_KNOWS : 0)
        }
    };
    /* Two fence.sc with a chain of signals between them are ordered, whichever threads signal
     * [PTX ISA, Fence-SC Order]. */
    if
    :: STEP_HAS(STEP_SEQUENTIAL) && STEP(scope) == SCOPE_GPU && the_watched.space == SPACE_GLOBAL ->
        upgrade_knowledge((KNOWS_ORDERED | KNOWS_FLUSHED), (KNOWS_FLUSHED | KNOWS_FLUSHED_NEAR | KNOWS_UNWAITED))
    :: else
    fi
}

#define COVERS_OWNER (!STEP_HAS(STEP_OWN_CTA) || !the_watched.place || the_watched.place == CTA_OF_STEP(the_step) + 1)
#define COVERS_SPACE (STEP(object) == SPACE_ANY || (STEP(object) == the_watched.space && COVERS_OWNER))
#define COVERS_MAP (!the_watched.place || the_watched.place == STEP(object))

/* [PTX ISA, Proxies; tcgen05.fence] */
inline take_fence() {
    if
    :: (STEP(variant) == FENCE_MEMORY && COVERS_SPACE) ||
       (STEP(variant) == FENCE_MBARRIER_INIT && the_watched.event == EVENT_INIT) ->
        take_memory_fence()
    :: STEP(variant) == FENCE_PROXY_ASYNC && COVERS_SPACE ->
        upgrade_knowledge(KNOWS_ORDERED, KNOWS_PROXIED);
        /* It also waits for the thread's pending loads. */
        if :: the_watched.unit == UNIT_THREAD -> upgrade_knowledge(KNOWS_ORDERED, KNOWS_WAITED) :: else fi
    :: STEP(variant) == FENCE_TENSORMAP_RELEASE && the_watched.space == SPACE_GLOBAL ->
        upgrade_knowledge(KNOWS_ORDERED, KNOWS_RELEASED)
    :: STEP(variant) == FENCE_TENSORMAP_ACQUIRE && the_watched.space == SPACE_GLOBAL && COVERS_MAP ->
        upgrade_knowledge(KNOWS_RELEASED, KNOWS_ACQUIRED)
    :: STEP(variant) == FENCE_TCGEN05_BEFORE && the_watched.space == SPACE_TMEM ->
        upgrade_knowledge(KNOWS_ORDERED, KNOWS_RELEASED)
    :: STEP(variant) == FENCE_TCGEN05_AFTER && the_watched.space == SPACE_TMEM ->
        upgrade_knowledge(KNOWS_RELEASED, (KNOWS_UNWAITED | KNOWS_ACQUIRED))
    :: else
    fi
}

#define FIRST_WRITE_READ STEP(amount)
#define OWN_WRITE STEP(bytes)
#define REACHES(step) (the_steps.scope[step] >= the_scratch.distance)

inline read_flag() {
    for (each_write : FIRST_WRITE_READ .. OWN_WRITE - 1) {
        the_scratch.distance = DISTANCE(CTA_OF_STEP(the_step), the_layout.cta_of_write[each_write]);
        acquire_knowledge(the_watch.told[AT_DISTANCE(each_write, the_scratch.distance)], STRICTLY);
        /* Whoever observes a write comes after it, if each is within the other's scope [PTX ISA, Observation Order]. */
        if
        :: the_watch.flag_write >= 0 && the_steps.bytes[the_watch.flag_write] == each_write &&
           REACHES(the_step) && REACHES(the_watch.flag_write) ->
            EACH_MEMBER { MEMBER_KNOWS = MEMBER_KNOWS | KNOWS_COMPLETE }
        :: else
        fi
    }
}

inline write_flag() {
    if
    :: the_watch.has_begun && the_watch.flag_write < 0 && the_classes.writes_flag[the_watched.class] && HAS_OWN_LANE ->
        the_watch.flag_write = the_step
    :: else
    fi;
    for (each_scope : SCOPE_CTA .. SCOPE_GPU) {
        the_scratch.distance = each_scope;
        release_knowledge(STRICTLY);
        /* One thread's fence.sc and, after a barrier, another's write make a release. */
        EACH_MEMBER {
            the_scratch.news = the_scratch.news |
                ((MEMBER_KNOWS & KNOWS_FLUSHED_NEAR) && REACHES(the_step) -> KNOWS_UNWAITED : 0)
        };
        the_watch.told[AT_DISTANCE(OWN_WRITE, each_scope)] = the_scratch.news &
            (each_scope == SCOPE_CTA -> EVERYTHING : ~KNOWS_FLUSHED_NEAR)
    }
}
