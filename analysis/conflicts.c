/* Which classes touch the same bytes or the same lifetime. It says nothing of their order: SPIN decides that. */
#include "analysis/plan.h"

#include "analysis/footprint.h"
#include <glib.h>

/* Consecutive bytes that some lanes of a class touch. */
typedef struct {
    uint64_t memory; /* the space and its owner */
    Interval bytes;
    uint32_t class;
    Lanes lanes;
} Stripe;
typedef VEC(Stripe) Stripes;

static int by_place(const void *first, const void *second) {
    const Stripe *a = first;
    const Stripe *b = second;
    if (a->memory != b->memory) return COMPARE(a->memory, b->memory);
    if (a->bytes.start != b->bytes.start) return COMPARE(a->bytes.start, b->bytes.start);
    if (a->class != b->class) return COMPARE(a->class, b->class);
    return COMPARE(a->bytes.end, b->bytes.end);
}

static bool is_one_lane(Lanes lanes) { return !(lanes & (lanes - 1)); }

static uint32_t intern_rule(Plan *plan, const Rule *rule) {
    uint32_t *slot = map_slot(plan->arena, &plan->rule_index, rule, sizeof *rule);
    if (!*slot) {
        VEC_PUSH(plan->arena, plan->rules, *rule);
        *slot = (uint32_t)plan->rules.count;
    }
    return *slot - 1;
}

/* For the case that class `first` runs before class `second`. */
static void add_conflict(Plan *plan, uint32_t first, uint32_t second, bool lanes_differ) {
    const Traits *earlier = &plan->classes.at[first].traits;
    const Traits *later = &plan->classes.at[second].traits;
    /* In a graph the use may be of the next life. Extraction has seen that none comes between two. */
    if (plan->graph && earlier->event == EVENT_INVAL && later->event == EVENT_USE) return;
    Rule rule = rule_between(plan, earlier, later, lanes_differ);
    if (!rule.demands[0].knowledge) return;
    /* A cluster that an excerpt leaves out might have passed on the news. */
    for (Demand *demand = rule.demands; plan->options.whole && demand->knowledge; demand++)
        demand->knowledge &= ~ONLY_IF_HAPPENED;
    Conflict conflict = {.earlier = first, .later = second, .rule = intern_rule(plan, &rule)};
    if (!(earlier->flags & IS_COLLECTIVE)) {
        conflict.same_lane = earlier->actor == later->actor && (!lanes_differ || is_one_lane(earlier->lanes));
        conflict.within = first == second && !conflict.same_lane;
    }
    /* A class meets itself only within one step, or from one use to the next. */
    if (first == second && !conflict.within && plan->classes.at[first].uses < 2) return;
    uint32_t *slot = map_slot(plan->arena, &plan->conflict_index, KEY(first, second));
    if (!*slot) {
        VEC_PUSH(plan->arena, plan->conflicts, conflict);
        *slot = (uint32_t)plan->conflicts.count;
    } else if (lanes_differ) {
        /* Different lanes lack program order, so theirs is the stricter rule. */
        plan->conflicts.at[*slot - 1] = conflict;
    }
}

static void relate(Plan *plan, uint32_t first, uint32_t second, bool lanes_differ) {
    add_conflict(plan, first, second, lanes_differ);
    if (first != second) add_conflict(plan, second, first, lanes_differ);
}

/* To initialize or invalidate an mbarrier writes its bytes, unless the inval is only implied by a store there. */
static bool has_bytes(const Traits *traits) {
    if (traits->event == EVENT_INVAL) return !(traits->flags & IS_DROP);
    return traits->event == EVENT_DATA || traits->event == EVENT_INIT;
}

static Stripes sorted_stripes(const Plan *plan, Arena *arena) {
    static const Run mbarrier_run = {0, MBARRIER_SIZE, ALL_LANES};
    static const Shape mbarrier_shape = {&mbarrier_run, 1};
    Stripes stripes = {0};
    for (uint32_t index = 0; index < plan->classes.count; index++) {
        const Class *class = &plan->classes.at[index];
        if (!has_bytes(&class->traits)) continue;
        VEC_EACH (touch, class->touches) {
            const Shape *shape = touch->shape == NONE ? &mbarrier_shape : &plan->skeleton->shapes.at[touch->shape];
            uint64_t memory = class->traits.space | (uint64_t)touch->cta << 8;
            EACH_RUN (run, shape) {
                Lanes lanes = run->lanes & touch->lanes;
                if (lanes && run->length)
                    VEC_PUSH(arena, stripes, (Stripe){memory, run_bytes(touch->address, run), index, lanes});
            }
        }
    }
    VEC_SORT(stripes, by_place);
    return stripes;
}

/* Tensor memory that was freed and allocated again is other memory. */
static bool are_of_one_life(const Plan *plan, const Traits *a, const Traits *b) {
    if (a->space != SPACE_TMEM || a->subject == NONE || b->subject == NONE) return true;
    const Allocation *first = &plan->allocations.at[MIN(a->subject, b->subject)];
    const Allocation *second = &plan->allocations.at[MAX(a->subject, b->subject)];
    return !first->freed_at || first->freed_at > second->time;
}

/* The two stripes of a class that reach furthest and differ in their lanes. They meet all that its others do. */
typedef struct {
    const Stripe *first, *second;
} Leaders;

/* The last two stripes of a class that differ in their lanes. It has met all that began before both and go on. */
typedef struct {
    const Stripe *last, *earlier;
} Scouts;

typedef VEC(const Stripe *) ActiveStripes;

typedef struct {
    Plan *plan;
    Arena *arena;
    Leaders *leaders; /* by class, like the next */
    Scouts *scouts;
    Map apart; /* the accesses that no input makes collide */
    Map met;   /* the pairs of classes that have been looked at */
} Sweep;

/* With lanes of 0, for all lanes. */
static bool are_set_apart(const Sweep *sweep, uint32_t first, Lanes first_lanes, uint32_t second, Lanes second_lanes) {
    return map_get(&sweep->apart, KEY(first, second, first_lanes, second_lanes)) ||
           map_get(&sweep->apart, KEY(second, first, second_lanes, first_lanes));
}

static void meet(Sweep *sweep, const Stripe *a, const Stripe *b) {
    const Traits *first = &sweep->plan->classes.at[a->class].traits;
    const Traits *second = &sweep->plan->classes.at[b->class].traits;
    bool lanes_differ = first->actor != second->actor || !is_one_lane(a->lanes | b->lanes);
    /* That its lanes write the same bytes is a fault of its own step. */
    if (first == second && first->flags & IS_DUPLICATE) lanes_differ = false;
    if (!map_add(sweep->arena, &sweep->met, KEY((uint64_t)a->class << 32 | b->class << 1 | lanes_differ))) return;
    if (are_set_apart(sweep, first->alone, 0, second->alone, 0)) return;
    if (are_set_apart(sweep, first->alone, first->lanes, second->alone, second->lanes)) return;
    if (are_of_one_life(sweep->plan, first, second)) relate(sweep->plan, a->class, b->class, lanes_differ);
}

/* Stripes come in order, so one that this stripe does not meet will meet no later one, and is dropped. */
static void meet_all(Sweep *sweep, ActiveStripes *active, const Stripe *stripe) {
    const Stripe *scout = sweep->scouts[stripe->class].earlier;
    size_t kept = scout ? active->count : 0;
    while (kept && active->at[kept - 1] >= scout) kept--;
    for (size_t index = kept; index < active->count; index++) {
        const Stripe *other = active->at[index];
        const Leaders *leaders = &sweep->leaders[other->class];
        if (other != leaders->first && other != leaders->second) continue;
        if (other->memory != stripe->memory || !intervals_overlap(other->bytes, stripe->bytes)) continue;
        meet(sweep, other, stripe);
        active->at[kept++] = other;
    }
    active->count = kept;
}

static void update_leaders(Leaders *leaders, const Stripe *stripe) {
    const Stripe *first = leaders->first;
    if (!first || first->memory != stripe->memory)
        *leaders = (Leaders){.first = stripe};
    else if (stripe->bytes.end > first->bytes.end)
        *leaders = (Leaders){stripe, stripe->lanes == first->lanes ? leaders->second : first};
    else if (stripe->lanes != first->lanes && (!leaders->second || stripe->bytes.end > leaders->second->bytes.end))
        leaders->second = stripe;
}

static void update_scouts(Scouts *scouts, const Stripe *stripe) {
    if (scouts->last && scouts->last->lanes != stripe->lanes) scouts->earlier = scouts->last;
    scouts->last = stripe;
}

/* Two accesses conflict if they overlap and one writes [PTX ISA, Conflict and Data-races]. */
static void find_overlaps(Plan *plan) {
    Sweep sweep = {.plan = plan, .arena = arena_new()};
    sweep.leaders = NEW_ARRAY(sweep.arena, Leaders, plan->classes.count);
    sweep.scouts = NEW_ARRAY(sweep.arena, Scouts, plan->classes.count);
    VEC_EACH (apart, plan->apart)
        map_add(sweep.arena, &sweep.apart, KEY(apart->first, apart->second, apart->first_lanes, apart->second_lanes));
    Stripes stripes = sorted_stripes(plan, sweep.arena);
    ActiveStripes reads = {0};
    ActiveStripes writes = {0};
    VEC_EACH (stripe, stripes) {
        bool is_read = plan->classes.at[stripe->class].traits.mode == MODE_READ;
        meet_all(&sweep, &writes, stripe);
        if (!is_read) {
            /* A write meets itself: its lanes may race, and so may its uses. */
            meet(&sweep, stripe, stripe);
            meet_all(&sweep, &reads, stripe);
        }
        ActiveStripes *own = is_read ? &reads : &writes;
        VEC_PUSH(sweep.arena, *own, stripe);
        update_leaders(&sweep.leaders[stripe->class], stripe);
        update_scouts(&sweep.scouts[stripe->class], stripe);
    }
    arena_free(sweep.arena);
}

/* The CTAs of a pair have ranks that differ only in the last bit [PTX ISA, CTA Pair]. */
static bool are_peers(const Skeleton *skeleton, uint32_t first, uint32_t second) {
    uint32_t size = skeleton->cluster_size;
    return first / size == second / size && (first % size ^ 1) == second % size;
}

/* A pair's dealloc frees the columns of both its CTAs. */
static bool frees(const Plan *plan, const Class *free, uint32_t allocation) {
    if (allocation == NONE) return false;
    if (free->traits.subject == allocation) return true;
    if (!(free->example->flags & IS_PAIR)) return false;
    const Allocation *own = &plan->allocations.at[free->traits.subject];
    const Allocation *other = &plan->allocations.at[allocation];
    return own->number == other->number && are_peers(plan->skeleton, own->cta, other->cta);
}

/* Whether `other` needs what `event` begins or ends. */
static bool concerns(const Plan *plan, const Class *event, const Class *other) {
    const Traits *traits = &other->traits;
    bool uses_columns = traits->space == SPACE_TMEM && (traits->event == EVENT_DATA || traits->event == EVENT_FREE);
    switch (event->traits.event) {
    case EVENT_INIT:
    case EVENT_INVAL: return traits->event == EVENT_USE && traits->subject == event->traits.subject;
    case EVENT_ALLOC:
        return traits->event == EVENT_RELINQUISH || (uses_columns && traits->subject == event->traits.subject);
    case EVENT_FREE: return uses_columns && frees(plan, event, traits->subject);
    case EVENT_START:
    case EVENT_EXIT:
        VEC_EACH (touch, other->touches)
            if (traits->space == SPACE_SHARED && touch->cta == event->traits.subject) return true;
        return false;
    default: return false;
    }
}

static bool never_happens(const Plan *plan, const Class *class) {
    if (!class->traits.alone) return false;
    VEC_EACH (apart, plan->apart)
        if (apart->first == class->traits.alone && !apart->second) return true;
    return false;
}

static void find_lifetimes(Plan *plan) {
    for (uint32_t first = 0; first < plan->classes.count; first++) {
        AccessEvent event = plan->classes.at[first].traits.event;
        if (event == EVENT_DATA || event == EVENT_USE) continue;
        for (uint32_t second = 0; second < plan->classes.count; second++) {
            const Class *other = &plan->classes.at[second];
            if (concerns(plan, &plan->classes.at[first], other) && !never_happens(plan, other))
                relate(plan, first, second, true);
        }
    }
}

/* See Class.place. */
static uint32_t place_of(const Plan *plan, const Class *class) {
    const Traits *traits = &class->traits;
    if (traits->event == EVENT_DATA && traits->space == SPACE_SHARED)
        return traits->subject ? 1 + local_cta(plan, traits->subject - 1) : 0;
    if (traits->space != SPACE_GLOBAL) return 0;
    uint32_t found = 0;
    for (uint32_t map = 1; map <= plan->maps.count; map++)
        VEC_EACH (touch, class->touches) {
            if (!interval_holds(interval_at(plan->maps.at[map - 1], TENSOR_MAP_SIZE), touch->address)) continue;
            if (found && found != map) return 0;
            found = map;
        }
    return found;
}

static int by_classes(const void *first, const void *second) {
    const Conflict *a = first;
    const Conflict *b = second;
    return a->earlier != b->earlier ? COMPARE(a->earlier, b->earlier) : COMPARE(a->later, b->later);
}

typedef struct {
    const Class *old;
    bool *conflicts;   /* by old index */
    uint32_t *numbers; /* by old index: 1 + the new one, or 0 */
} Renumbering;

/* Those of an actor that initialize mbarriers, or all its others. */
static void number_classes(Plan *plan, Renumbering *renumbering, const Actor *actor, bool inits) {
    VEC_EACH (step, actor->steps) {
        if (step->kind != DO_ACCESS || !renumbering->conflicts[step->object] || renumbering->numbers[step->object])
            continue;
        Class class = renumbering->old[step->object];
        if ((class.traits.event == EVENT_INIT) != inits) continue;
        class.place = place_of(plan, &class);
        VEC_PUSH(plan->arena, plan->classes, class);
        renumbering->numbers[step->object] = (uint32_t)plan->classes.count;
    }
}

/* An access that conflicts with nothing needs no step. */
static void renumber_steps(const Renumbering *renumbering, Actor *actor) {
    size_t kept = 0;
    VEC_EACH (step, actor->steps) {
        if (step->kind == DO_ACCESS) {
            if (!renumbering->numbers[step->object]) continue;
            step->object = (int32_t)renumbering->numbers[step->object] - 1;
        }
        actor->steps.at[kept++] = *step;
    }
    actor->steps.count = kept;
}

/* Keeps the classes that conflict, numbered by actor in the order of their first use, so that like warps read alike. */
static void renumber(Plan *plan) {
    Renumbering renumbering = {.old = plan->classes.at,
                               .conflicts = NEW_ARRAY(plan->arena, bool, plan->classes.count),
                               .numbers = NEW_ARRAY(plan->arena, uint32_t, plan->classes.count)};
    VEC_EACH (conflict, plan->conflicts) {
        renumbering.conflicts[conflict->earlier] = true;
        renumbering.conflicts[conflict->later] = true;
    }
    plan->classes = (__typeof__(plan->classes)){0};
    VEC_EACH (actor, plan->actors) {
        actor->first_class = (uint32_t)plan->classes.count;
        number_classes(plan, &renumbering, actor, false);
        number_classes(plan, &renumbering, actor, true);
        renumber_steps(&renumbering, actor);
    }
    VEC_EACH (conflict, plan->conflicts) {
        assert(renumbering.numbers[conflict->earlier] && renumbering.numbers[conflict->later]);
        conflict->earlier = renumbering.numbers[conflict->earlier] - 1;
        conflict->later = renumbering.numbers[conflict->later] - 1;
    }
}

/* Gives each class the range of the conflicts in which it is the earlier. */
static void index_conflicts(Plan *plan) {
    VEC_SORT(plan->conflicts, by_classes);
    uint32_t next = 0;
    for (uint32_t index = 0; index < plan->classes.count; index++) {
        plan->classes.at[index].first_conflict = next;
        while (next < plan->conflicts.count && plan->conflicts.at[next].earlier == index) next++;
        plan->classes.at[index].conflicts_end = next;
    }
    assert(next == plan->conflicts.count);
}

void plan_conflicts(Plan *plan) {
    find_overlaps(plan);
    find_lifetimes(plan);
    renumber(plan);
    index_conflicts(plan);
}
