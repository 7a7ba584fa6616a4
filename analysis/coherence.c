#include "analysis/coherence.h"

#include "analysis/causality.h"
#include <glib.h>
#include <xxhash.h>

/* The run up to and including the access whose place is in question. */
typedef struct {
    const Plan *plan;
    const Event *events;
    size_t count, sets;
    /* By event: its place in its flag's coherence order. Write number n is at 4n + 2, and its readers at 4n + 3. That
     * leaves room for the last access before any write. */
    int64_t *places;
} Prefix;

static bool is_write(const Event *event) { return event->step->kind == DO_FLAG && event->step->flags & STEP_WRITES; }

static bool share_flag(const Event *a, const Event *b) {
    return a->step->kind == DO_FLAG && b->step->kind == DO_FLAG && a->step->object == b->step->object;
}

static int64_t place_of(const Event *event) { return 4 * (int64_t)event->step->bytes + (is_write(event) ? 2 : -1); }

/* Additions that nobody reads have an order only in this run, and none in the scenario that it stands for. */
static bool comes_before(const Prefix *prefix, size_t first, size_t second) {
    const Event *a = &prefix->events[first], *b = &prefix->events[second];
    bool commute = a->step->op->flags & b->step->op->flags & IS_COMMUTING && a->step->phase == b->step->phase;
    return share_flag(a, b) && prefix->places[first] < prefix->places[second] && !commute;
}

typedef uint32_t *Clock;

static bool are_within_scope(const Prefix *prefix, size_t first, size_t second) {
    const PlanStep *a = prefix->events[first].step, *b = prefix->events[second].step;
    const Plan *plan = prefix->plan;
    return are_morally_strong(plan->skeleton, a->scope, cta_of_actor(plan, a->actor), b->scope,
                              cta_of_actor(plan, b->actor));
}

/* Fences that are morally strong synchronize in some total order [PTX ISA, Fence-SC Order]. If `first` happens before
 * an access that precedes another in coherence order, and that one happens before `second`, the order is forced. */
static bool is_forced(const Prefix *prefix, const Clock *causes, size_t first, size_t second) {
    const Event *events = prefix->events;
    if (!are_within_scope(prefix, first, second)) return false;
    for (size_t later = 0; later < prefix->count; later++) {
        if (events[later].step->kind != DO_FLAG || !clock_includes(causes[second], &events[later])) continue;
        for (size_t earlier = 0; earlier < prefix->count; earlier++)
            if (comes_before(prefix, earlier, later) && clock_includes(causes[earlier], &events[first])) return true;
    }
    return false;
}

static void add_order(const Prefix *prefix, Clock *causes, size_t first, size_t second) {
    for (size_t index = 0; index < prefix->count; index++)
        if (clock_includes(causes[index], &prefix->events[second]))
            clock_join(causes[index], causes[first], prefix->sets);
}

/* The access itself if it has this order; otherwise the nearest fence of its lanes that has, going by `direction`. */
static size_t ordered_by(const Prefix *prefix, size_t access, Order order, int direction) {
    const PlanStep *own = prefix->events[access].step;
    for (size_t index = access; index < prefix->count; index += (size_t)direction) {
        const PlanStep *step = prefix->events[index].step;
        bool is_own_fence = step->kind == DO_FENCE && step->actor == own->actor && step->lanes & own->lanes;
        if ((index == access || is_own_fence) && step->order & order) return index;
    }
    return SIZE_MAX;
}

/* The atomics that follow a late write now read from it, and may acquire what it releases. Returns whether any does. */
static bool add_late_release(const Prefix *prefix, Clock *causes) {
    size_t own = prefix->count - 1, release = ordered_by(prefix, own, ORDER_RELEASE, -1);
    if (!is_write(&prefix->events[own]) || release == SIZE_MAX) return false;
    int64_t end = INT64_MAX;
    for (size_t index = 0; index < own; index++)
        if (comes_before(prefix, own, index) && prefix->events[index].step->op->mode == MODE_WRITE)
            end = MIN(end, prefix->places[index]);
    bool has_added = false;
    for (size_t index = 0; index < own; index++) {
        if (!comes_before(prefix, own, index) || prefix->places[index] >= end) continue;
        size_t acquire = ordered_by(prefix, index, ORDER_ACQUIRE, 1);
        if (acquire != SIZE_MAX && are_within_scope(prefix, release, acquire))
            add_order(prefix, causes, release, acquire), has_added = true;
    }
    return has_added;
}

/* Returns whether it added any. */
static bool add_forced_orders(const Prefix *prefix, const Indexes *fences, Clock *causes) {
    bool has_added = false;
    VEC_EACH (first, *fences)
        VEC_EACH (second, *fences) {
            if (clock_includes(causes[*second], &prefix->events[*first]) || !is_forced(prefix, causes, *first, *second))
                continue;
            add_order(prefix, causes, *first, *second);
            has_added = true;
        }
    return has_added;
}

/* No access may come before, in coherence order, one that happens before it [PTX ISA, Coherence and Causality]. */
static bool is_coherent(const Prefix *prefix, size_t access, const uint32_t *causes) {
    for (size_t other = 0; other < prefix->count; other++)
        if (comes_before(prefix, access, other) && clock_includes(causes, &prefix->events[other])) return false;
    return true;
}

/* Whether the whole run stays coherent with the orders that the last access's new place brings about. */
static bool stays_coherent(const Prefix *prefix) {
    Arena *arena = arena_new();
    Indexes fences = {0};
    Clock *causes = NEW_ARRAY(arena, Clock, prefix->count);
    for (uint32_t index = 0; index < prefix->count; index++) {
        causes[index] = arena_copy(arena, prefix->events[index].causes, prefix->sets * sizeof(uint32_t));
        const PlanStep *step = prefix->events[index].step;
        if (step->kind == DO_FENCE && step->flags & STEP_SEQUENTIAL) VEC_PUSH(arena, fences, index);
    }
    bool allows = true, has_grown = add_late_release(prefix, causes);
    while (allows && (has_grown || add_forced_orders(prefix, &fences, causes))) {
        for (size_t index = 0; allows && index < prefix->count; index++)
            allows = is_coherent(prefix, index, causes[index]);
        has_grown = false;
    }
    arena_free(arena);
    return allows;
}

static uint64_t access_hash(const Plan *plan, const PlanStep *step, uint32_t age) {
    return XXH3_64bits(KEY(cta_of_actor(plan, step->actor), plan->actors.at[step->actor].index, step->op->site,
                           step->op->lanes, step->op->address, (uint64_t)step->phase, age));
}

/* A spin sees the newest write in the end, so one old value in a row stands for any number. */
static bool follows_old_value(const Prefix *prefix) {
    const Event *last = &prefix->events[prefix->count - 1];
    for (const Event *event = last; event-- > prefix->events;)
        if (share_flag(event, last) && event->step->actor == last->step->actor &&
            event->step->lanes & last->step->lanes)
            return event->step->op->flag.age && event->step->op->site == last->step->op->site;
    return false;
}

static bool spans_cells(const Plan *plan, const PlanStep *step) {
    bool has_next = step + 1 < plan->steps.at + plan->steps.count && step[1].kind == DO_FLAG && step[1].op == step->op;
    return has_next || plan->objects.at[step->object].address != step->op->address;
}

static int by_number(const void *a, const void *b) {
    return COMPARE((*(const Event *const *)a)->step->bytes, (*(const Event *const *)b)->step->bytes);
}

static void add_late_places(Arena *arena, Prefix *prefix, uint64_t hash, LateAccesses *found) {
    size_t own = prefix->count - 1;
    const Event *access = &prefix->events[own];
    const PlanStep *step = access->step;
    VEC(const Event *) writes = {0};
    for (const Event *event = prefix->events; event < access; event++)
        if (share_flag(event, access) && is_write(event)) VEC_PUSH(arena, writes, event);
    VEC_SORT(writes, by_number);
    /* Unless it has to wait for one of the writes that it passes, it can just as well run before them. */
    bool is_weak = false;
    for (uint32_t age = 1; age <= writes.count; age++) {
        const PlanStep *next = writes.at[writes.count - age]->step;
        prefix->places[own] = 4 * (int64_t)next->bytes + (is_write(access) ? 1 : -1);
        if (!is_coherent(prefix, own, access->causes)) break;
        bool commutes = step->op->flags & next->op->flags & IS_COMMUTING;
        is_weak |= !commutes && access->awaits[next->process] >= next->time;
        bool splits_update = step->op->mode == MODE_WRITE && next->flags & STEP_READS;
        if (!is_weak || splits_update || age == step->op->flag.age) continue;
        if (!stays_coherent(prefix)) continue;
        VEC_PUSH(arena, *found,
                 (LateAccess){(uint32_t)(step - prefix->plan->steps.at), age,
                              hash + access_hash(prefix->plan, step, age), spans_cells(prefix->plan, step)});
    }
    prefix->places[own] = place_of(access);
}

LateAccesses late_accesses(Arena *arena, const Plan *plan, size_t most) {
    LateAccesses found = {0};
    if (!plan->flag_writes) return found;
    Causality causality = trace_causality(arena, plan);
    Prefix prefix = {plan, causality.events.at, 0, causality.sets, NEW_ARRAY(arena, int64_t, causality.events.count)};
    uint64_t hash = 0;
    VEC_EACH (event, causality.events) {
        prefix.places[prefix.count++] = place_of(event);
        /* A spin on a counter is already taken to see the least that lets it pass. */
        bool has_place = event->step->kind == DO_FLAG && !(event->step->flags & STEP_AT_LEAST);
        if (has_place && found.count < most && !follows_old_value(&prefix))
            add_late_places(arena, &prefix, hash, &found);
        if (event->step->kind == DO_FLAG) hash += access_hash(plan, event->step, event->step->op->flag.age);
    }
    return found;
}
