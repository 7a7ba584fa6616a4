/* ---- Conflicts ----
 *
 * Which classes touch the same bytes or the same lifetime as the one that is about to be watched, and what the rules
 * demand of each. That says nothing of their order: the search finds that. */

#define ONE_TRAIT(field) int field;
typedef Access { TRAITS(ONE_TRAIT) int cta }
hidden Access the_earlier, the_later;

typedef Pair {
    byte are_related; byte lanes_differ;
    int shift; /* from the later's offsets to the earlier's */
    int from;  /* the first of the later's runs that may still overlap */
    int run_lanes;
    int count;
    int fact; /* what the solver found of the two: a verb, or 0 */
    /* By conflict, for its finding: the kind, and the knowledge whose lack is instead a missing proxy fence. */
    int kind[ROOM_FOR_CONFLICTS];
    int fence_knowledge[ROOM_FOR_CONFLICTS];
    byte can_collide[ROOM_FOR_CONFLICTS] /* though data decides where they are */
}
hidden Pair the_pair;
hidden int each_rival_run;

#define LATER(field) the_traits.field[each_class]
#define LOAD_EARLIER(field) the_earlier.field = the_traits.field[each_class];
#define LOAD_LATER(field) the_later.field = the_traits.field[each_class];

#define RIVAL_RUN(field) the_footprints.field[each_rival_run]
#define RIVAL_START (RIVAL_RUN(offset) + the_pair.shift)
#define IS_DECIDED (the_pair.are_related && the_pair.lanes_differ)

/* Compares the two footprints run by run, and lane by lane. */
inline compare_footprints() {
    the_pair.from = the_footprints.first_run[LATER(footprint)];
    the_pair.lanes_differ = LATER(actor) != the_earlier.actor;
    each_run = the_footprints.first_run[the_earlier.footprint];
    do
    :: each_run == END_OF_RUNS(the_earlier.footprint) || IS_DECIDED -> break
    :: !(RUN(lanes) & the_earlier.touched) -> each_run++
    :: else ->
        each_rival_run = the_pair.from;
        do
        :: each_rival_run == END_OF_RUNS(LATER(footprint)) || RIVAL_START >= RUN(offset) + RUN(length) -> break
        :: RIVAL_START + RIVAL_RUN(length) <= RUN(offset) ->
            the_pair.from = the_pair.from + (the_pair.from == each_rival_run);
            each_rival_run++
        :: RIVAL_RUN(lanes) & LATER(touched) ->
            the_pair.are_related = true;
            the_pair.run_lanes = (RUN(lanes) & the_earlier.touched) | (RIVAL_RUN(lanes) & LATER(touched));
            the_pair.lanes_differ = the_pair.lanes_differ || !IS_ONE_LANE(the_pair.run_lanes);
            each_rival_run++
        :: else -> each_rival_run++
        od;
        each_run++
    od
}

/* Leaves `each_item` at what the model says of the accesses with these two identities: a verb, or 0. */
inline find_fact(first, second) {
    each_item = 0;
    for (each_slot : 0 .. (first && second -> the_program.facts - 1 : -1)) {
        if
        :: (the_program.fact_first[each_slot] == first && the_program.fact_second[each_slot] == second) ||
           (the_program.fact_first[each_slot] == second && the_program.fact_second[each_slot] == first) ->
            each_item = the_program.fact_verb[each_slot]
        :: else
        fi
    }
}

#define TOUCHES_BYTES(event, flags) \
    (event == EVENT_DATA || event == EVENT_INIT || (event == EVENT_INVAL && !(flags & IS_DROP)))
#define MAY_SHARE_BYTES \
    (LATER(space) == the_earlier.space && LATER(owner) == the_earlier.owner && \
     (LATER(mode) != MODE_READ || the_earlier.mode != MODE_READ) && \
     OVERLAP(FIRST_OFFSET(the_earlier.footprint), the_footprints.end_offset[the_earlier.footprint], \
             FIRST_OFFSET(LATER(footprint)) + the_pair.shift, \
             the_footprints.end_offset[LATER(footprint)] + the_pair.shift))

/* Tensor memory that was freed and allocated again is other memory. */
#define IS_FREED_BEFORE(first, second) \
    (the_allocations.freed_at[first] && the_allocations.freed_at[first] < ALLOCATED(time, second))
#define ARE_OF_TWO_LIVES (the_earlier.space == SPACE_TMEM && the_earlier.subject >= 0 && LATER(subject) >= 0 && \
                          (IS_FREED_BEFORE(the_earlier.subject, LATER(subject)) || \
                           IS_FREED_BEFORE(LATER(subject), the_earlier.subject)))

inline relate_by_bytes(class) {
    the_pair.shift = LATER(address) - the_earlier.address;
    if
    :: MAY_SHARE_BYTES && !ARE_OF_TWO_LIVES ->
        compare_footprints();
        /* That its lanes write the same bytes is a fault of its own step. */
        the_pair.lanes_differ = the_pair.lanes_differ && !(each_class == class && (the_earlier.flags & IS_DUPLICATE));
        find_fact(the_earlier.identity, LATER(identity));
        the_pair.are_related = the_pair.are_related && each_item != SAY_APART;
        the_pair.fact = each_item
    :: else
    fi
}

#define TRAIT(class, field) the_traits.field[class]
#define USES_COLUMNS(class) \
    (TRAIT(class, space) == SPACE_TMEM && (TRAIT(class, event) == EVENT_DATA || TRAIT(class, event) == EVENT_FREE) && \
     TRAIT(class, subject) >= 0)
#define SAME_SUBJECT(a, b) (TRAIT(a, subject) == TRAIT(b, subject))
#define CTA_OF_SUBJECT(class) CTA_OF_ALLOCATION(TRAIT(class, subject))
/* A pair's dealloc frees the columns of both its CTAs. */
#define IS_PEERS_ALLOCATION(free, other) \
    ((TRAIT(free, flags) & IS_PAIR) && \
     the_allocations.number[TRAIT(free, subject)] == the_allocations.number[TRAIT(other, subject)] && \
     IN_ONE_CLUSTER(CTA_OF_SUBJECT(free), CTA_OF_SUBJECT(other)) && \
     (CTA_OF_SUBJECT(free) % the_layout.cluster_size ^ 1) == CTA_OF_SUBJECT(other) % the_layout.cluster_size)

/* Whether `other` concerns the lifetime that `bound` begins or ends. */
inline relate_by_lifetime(bound, other) {
    if
    :: (TRAIT(bound, event) == EVENT_INIT || TRAIT(bound, event) == EVENT_INVAL) && TRAIT(other, event) == EVENT_USE &&
       SAME_SUBJECT(bound, other) ||
       TRAIT(bound, event) == EVENT_ALLOC &&
       (TRAIT(other, event) == EVENT_RELINQUISH || USES_COLUMNS(other) && SAME_SUBJECT(bound, other)) ||
       TRAIT(bound, event) == EVENT_FREE && USES_COLUMNS(other) &&
       (SAME_SUBJECT(bound, other) || IS_PEERS_ALLOCATION(bound, other)) ||
       TRAIT(bound, event) >= EVENT_START && TRAIT(other, space) == SPACE_SHARED &&
       TRAIT(other, owner) == TRAIT(bound, subject) ->
        the_pair.are_related = true;
        the_pair.lanes_differ = true
    :: else
    fi
}

#define NEW_CONFLICT(field) the_conflicts.field[the_pair.count]

#ifdef WARNINGS
#define IS_WANTED(assumption) IS_WARNED_OF(assumption)
#else
#define IS_WANTED(assumption) false
#endif

hidden int the_knowledge_demanded, the_kind_demanded, the_assumption_demanded;

/* The rules excuse two stores that are alike. The solver can also find that of a store and an atomic. */
#define AGREE_ACROSS_MODES (the_pair.fact == SAY_AGREEMENT && the_earlier.mode != the_later.mode)

inline add_demand() {
    if :: AGREE_ACROSS_MODES && !the_assumption_demanded -> the_assumption_demanded = ASSUME_DUPLICATE_WRITES :: else fi;
    if
    :: IS_REPORTED(the_assumption_demanded) -> NEW_CONFLICT(required) = NEW_CONFLICT(required) | the_knowledge_demanded
    :: IS_WANTED(the_assumption_demanded) -> NEW_CONFLICT(wanted) = NEW_CONFLICT(wanted) | the_knowledge_demanded
    :: else
    fi;
    if
    :: the_kind_demanded == KIND_MISSING_PROXY_FENCE ->
        the_pair.fence_knowledge[the_pair.count] = the_pair.fence_knowledge[the_pair.count] | the_knowledge_demanded
    :: else -> the_pair.kind[the_pair.count] = the_kind_demanded
    fi
}

#define demand(condition, knowledge, kind, assumption) \
    if \
    :: condition -> \
        the_knowledge_demanded = knowledge; the_kind_demanded = kind; the_assumption_demanded = assumption; \
        add_demand() \
    :: else \
    fi
#define EITHER(condition, if_so, if_not) (condition -> if_so : if_not)

inline apply_rules() {
    int distance = DISTANCE(the_earlier.cta, the_later.cta);
    bool lanes_differ = the_pair.lanes_differ;
    bool is_remote = the_earlier.space == SPACE_SHARED && the_earlier.owner != the_earlier.cta;
    bool in_lock_step = IN_LOCK_STEP;
    bool has_clusters = the_layout.cluster_size > 1;
#define earlier the_earlier
#define later the_later
#include "rules.inc"
#undef earlier
#undef later
#undef demand
}

#define CLEAR_CONFLICT(field) NEW_CONFLICT(field) = 0;

inline add_conflict(class) {
    TRAITS(LOAD_LATER)
    the_later.cta = the_layout.cta_of_warp[the_later.actor];
    CONFLICT_FIELDS(CLEAR_CONFLICT)
    NEW_CONFLICT(reported) = 0;
    the_pair.fence_knowledge[the_pair.count] = 0;
    the_pair.can_collide[the_pair.count] = the_pair.fact != 0;
    /* Writes that the solver found to agree are as alike as those with one number. */
    the_earlier.likeness = (the_pair.fact == SAY_AGREEMENT -> -1 : TRAIT(class, likeness));
    the_later.likeness = (the_pair.fact == SAY_AGREEMENT -> -1 : the_later.likeness);
    apply_rules();
    NEW_CONFLICT(later) = each_class;
    NEW_CONFLICT(same_lane) = !(the_earlier.flags & IS_COLLECTIVE) && the_earlier.actor == the_later.actor &&
                              (!the_pair.lanes_differ || IS_ONE_LANE(the_earlier.lanes));
    NEW_CONFLICT(within) = each_class == class && !NEW_CONFLICT(same_lane) && !(the_earlier.flags & IS_COLLECTIVE);
    the_pair.count = the_pair.count + (NEW_CONFLICT(required) || NEW_CONFLICT(wanted))
}

/* Only one access is watched at a time, so the table holds the conflicts of one class. */
inline find_conflicts(class) {
    each_class = class;
    TRAITS(LOAD_EARLIER)
    the_earlier.cta = the_layout.cta_of_warp[the_earlier.actor];
    the_pair.count = 0;
    for (each_class : 0 .. the_layout.classes - 1) {
        the_pair.are_related = false;
        the_pair.fact = 0;
        if
        :: TOUCHES_BYTES(the_earlier.event, the_earlier.flags) && TOUCHES_BYTES(LATER(event), LATER(flags)) ->
            relate_by_bytes(class)
        :: else
        fi;
        if :: the_earlier.event != EVENT_DATA -> relate_by_lifetime(class, each_class) :: else fi;
        if :: LATER(event) != EVENT_DATA -> relate_by_lifetime(each_class, class) :: else fi;
        if :: the_pair.are_related -> add_conflict(class) :: else fi
    };
    the_classes.first_conflict[class] = 0;
    the_classes.conflicts_end[class] = the_pair.count
}

#define MAY_CONFLICT(class) true
