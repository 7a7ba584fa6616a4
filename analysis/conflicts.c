/* Which classes touch the same bytes or the same lifetime. It says nothing of their order: SPIN decides that. */
#include "analysis/plan.h"

#include <glib.h>

typedef struct {
    uint64_t memory; /* the space, its owner and the allocation */
    uint64_t start, end;
    uint32_t class;
    Lanes lanes;
} Stripe;
typedef VEC(Stripe) Stripes;

static int by_place(const void *first, const void *second) {
    const Stripe *a = first, *b = second;
    if (a->memory != b->memory) return COMPARE(a->memory, b->memory);
    return a->start != b->start   ? COMPARE(a->start, b->start)
           : a->class != b->class ? COMPARE(a->class, b->class)
                                  : COMPARE(a->end, b->end);
}

static bool is_one_lane(Lanes lanes) { return !(lanes & (lanes - 1)); }

static void add_conflict(Plan *plan, uint32_t first, uint32_t second, bool lanes_differ) {
    const Traits *earlier = &plan->classes.at[first].traits, *later = &plan->classes.at[second].traits;
    Rule rule = rule_between(plan, earlier, later, lanes_differ);
    if (!rule.demands[0].knowledge) return;
    uint32_t *slot = map_slot(plan->arena, &plan->rule_index, &rule, sizeof rule);
    if (!*slot) {
        VEC_PUSH(plan->arena, plan->rules, rule);
        *slot = (uint32_t)plan->rules.count;
    }
    bool is_collective = earlier->flags & IS_COLLECTIVE,
         same_lane = !is_collective && earlier->actor == later->actor && (!lanes_differ || is_one_lane(earlier->lanes));
    Conflict conflict = {first, second, *slot - 1, same_lane, first == second && !same_lane && !is_collective};
    if (first == second && !conflict.within && plan->classes.at[first].uses < 2) return;
    slot = map_slot(plan->arena, &plan->conflict_index, KEY(first, second));
    if (!*slot) {
        VEC_PUSH(plan->arena, plan->conflicts, conflict);
        *slot = (uint32_t)plan->conflicts.count;
    } else if (lanes_differ) {
        plan->conflicts.at[*slot - 1] = conflict;
    }
}

static void relate(Plan *plan, uint32_t first, uint32_t second, bool lanes_differ) {
    add_conflict(plan, first, second, lanes_differ);
    if (first != second) add_conflict(plan, second, first, lanes_differ);
}

static Stripes stripes_of(const Plan *plan, Arena *arena) {
    static const Run barrier_run = {0, MBARRIER_SIZE, ALL_LANES};
    Stripes stripes = {0};
    for (uint32_t index = 0; index < plan->classes.count; index++) {
        const Class *class = &plan->classes.at[index];
        const Traits *traits = &class->traits;
        if (traits->event != EVENT_DATA && traits->event != EVENT_INIT &&
            (traits->event != EVENT_INVAL || traits->flags & IS_DROP))
            continue;
        VEC_EACH (touch, class->touches) {
            Shape shape = touch->shape == NONE ? (Shape){&barrier_run, 1} : plan->skeleton->shapes.at[touch->shape];
            uint64_t memory = traits->space | (uint64_t)touch->cta << 8;
            for (const Run *run = shape.runs; run < shape.runs + shape.count; run++) {
                uint64_t start = touch->address + (uint64_t)run->offset;
                if (run->lanes & touch->lanes)
                    VEC_PUSH(arena, stripes,
                             (Stripe){memory, start, start + run->length, index, run->lanes & touch->lanes});
            }
        }
    }
    VEC_SORT(stripes, by_place);
    return stripes;
}

/* Tensor memory that was freed and allocated again is other memory. */
static bool are_of_one_life(const Plan *plan, const Traits *a, const Traits *b) {
    if (a->space != SPACE_TMEM || a->subject == NONE || b->subject == NONE) return true;
    const Allocation *first = &plan->allocations.at[MIN(a->subject, b->subject)],
                     *second = &plan->allocations.at[MAX(a->subject, b->subject)];
    return !first->freed_at || first->freed_at > second->time;
}

typedef struct {
    Plan *plan;
    Arena *arena;
    Map apart, met;
} Sweep;

static void meet(Sweep *sweep, const Stripe *a, const Stripe *b) {
    const Traits *first = &sweep->plan->classes.at[a->class].traits,
                 *second = &sweep->plan->classes.at[b->class].traits;
    bool lanes_differ = first->actor != second->actor || !is_one_lane(a->lanes | b->lanes);
    /* That its lanes write the same bytes is a fault of its own step. */
    if (first == second && first->flags & IS_DUPLICATE) lanes_differ = false;
    if ((*map_slot(sweep->arena, &sweep->met, KEY((uint64_t)a->class << 32 | b->class << 1 | lanes_differ)))++) return;
    if (map_get(&sweep->apart, KEY(MIN(first->alone, second->alone), MAX(first->alone, second->alone)))) return;
    if (are_of_one_life(sweep->plan, first, second)) relate(sweep->plan, a->class, b->class, lanes_differ);
}

static void meet_all(Sweep *sweep, Stripes *active, const Stripe *stripe) {
    size_t kept = 0;
    VEC_EACH (other, *active) {
        if (other->memory != stripe->memory || other->end <= stripe->start) continue;
        meet(sweep, other, stripe);
        active->at[kept++] = *other;
    }
    active->count = kept;
}

static void find_overlaps(Plan *plan) {
    Sweep sweep = {.plan = plan, .arena = arena_new()};
    VEC_EACH (apart, plan->skeleton->apart)
        *map_slot(sweep.arena, &sweep.apart, KEY(MIN(apart->first, apart->second), MAX(apart->first, apart->second))) =
            1;
    Stripes stripes = stripes_of(plan, sweep.arena), reads = {0}, writes = {0};
    VEC_EACH (stripe, stripes) {
        bool is_read = plan->classes.at[stripe->class].traits.mode == MODE_READ;
        VEC_PUSH(sweep.arena, *(is_read ? &reads : &writes), *stripe);
        meet_all(&sweep, &writes, stripe);
        if (!is_read) meet_all(&sweep, &reads, stripe);
    }
    arena_free(sweep.arena);
}

/* A pair's dealloc frees the columns of both its CTAs. */
static bool frees(const Plan *plan, const Class *free, uint32_t subject) {
    if (subject == NONE || free->traits.subject == subject) return subject != NONE;
    const Allocation *own = &plan->allocations.at[free->traits.subject], *other = &plan->allocations.at[subject];
    uint32_t size = plan->skeleton->cluster_size;
    return free->example->flags & IS_PAIR && own->number == other->number && own->cta / size == other->cta / size &&
           (own->cta % size ^ 1) == other->cta % size;
}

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

static void find_lifetimes(Plan *plan) {
    for (uint32_t first = 0; first < plan->classes.count; first++) {
        AccessEvent event = plan->classes.at[first].traits.event;
        for (uint32_t second = 0; event != EVENT_DATA && event != EVENT_USE && second < plan->classes.count; second++)
            if (concerns(plan, &plan->classes.at[first], &plan->classes.at[second])) relate(plan, first, second, true);
    }
}

static uint32_t place_of(const Plan *plan, const Class *class) {
    const Traits *traits = &class->traits;
    if (traits->event == EVENT_DATA && traits->space == SPACE_SHARED)
        return traits->subject ? 1 + local_cta(plan, traits->subject - 1) : 0;
    uint32_t found = 0;
    for (uint32_t map = 1; class->traits.space == SPACE_GLOBAL && map <= plan->maps.count; map++)
        VEC_EACH (touch, class->touches) {
            if (touch->address - plan->maps.at[map - 1] >= TENSOR_MAP_SIZE) continue;
            if (found && found != map) return 0;
            found = map;
        }
    return found;
}

static int by_classes(const void *first, const void *second) {
    const Conflict *a = first, *b = second;
    return a->earlier != b->earlier ? COMPARE(a->earlier, b->earlier) : COMPARE(a->later, b->later);
}

/* Keeps the classes that conflict, numbered by actor in the order of their first use, so that like warps read alike. */
static void renumber(Plan *plan) {
    uint32_t *numbers = NEW_ARRAY(plan->arena, uint32_t, plan->classes.count);
    VEC_EACH (conflict, plan->conflicts) numbers[conflict->earlier] = numbers[conflict->later] = NONE;
    Class *old = plan->classes.at;
    plan->classes.at = NULL, plan->classes.count = plan->classes.capacity = 0;
    VEC_EACH (actor, plan->actors) {
        actor->first_class = (uint32_t)plan->classes.count;
        for (int inits = 0; inits < 2; inits++)
            VEC_EACH (step, actor->steps) {
                if (step->kind != DO_ACCESS || numbers[step->object] != NONE ||
                    (old[step->object].traits.event == EVENT_INIT) != inits)
                    continue;
                VEC_PUSH(plan->arena, plan->classes, old[step->object]);
                VEC_LAST(plan->classes).place = place_of(plan, &VEC_LAST(plan->classes));
                numbers[step->object] = (uint32_t)plan->classes.count;
            }
        size_t kept = 0;
        VEC_EACH (step, actor->steps) {
            if (step->kind == DO_ACCESS && !numbers[step->object]) continue;
            if (step->kind == DO_ACCESS) step->object = (int32_t)numbers[step->object] - 1;
            actor->steps.at[kept++] = *step;
        }
        actor->steps.count = kept;
    }
    VEC_EACH (conflict, plan->conflicts)
        conflict->earlier = numbers[conflict->earlier] - 1, conflict->later = numbers[conflict->later] - 1;
    VEC_SORT(plan->conflicts, by_classes);
    for (uint32_t index = 0, next = 0; index < plan->classes.count; index++) {
        plan->classes.at[index].first_conflict = next;
        while (next < plan->conflicts.count && plan->conflicts.at[next].earlier == index) next++;
        plan->classes.at[index].conflicts_end = next;
    }
}

void plan_conflicts(Plan *plan) {
    find_overlaps(plan);
    find_lifetimes(plan);
    renumber(plan);
}
