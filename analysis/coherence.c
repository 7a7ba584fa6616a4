/* Each access to a flag is moved back in its coherence order, one write at a time [PTX ISA, Coherence Order]. A place
 * is kept if the axioms still hold of the run up to that access, and if the search would not get there by itself. */
#include "analysis/coherence.h"

#include "analysis/causality.h"
#include <assert.h>
#include <glib.h>
#include <xxhash.h>

/* The run up to and including the access whose place is in question. */
typedef struct {
    const Plan *plan;
    const Event *events;
    size_t count, sets;
    int64_t *places; /* by event: its place in its flag's coherence order */
} Prefix;

static bool is_write(const Event *event) { return event->step->kind == DO_FLAG && event->step->flags & STEP_WRITES; }

static bool share_flag(const Event *a, const Event *b) {
    return a->step->kind == DO_FLAG && b->step->kind == DO_FLAG && a->step->object == b->step->object;
}

/* Each write has three places: one for a write that is moved before it, its own, and one for its readers. */
enum { LATE_WRITE, OWN_WRITE, READERS, PLACES_PER_WRITE };

static int64_t place_at(int64_t write, int slot) { return PLACES_PER_WRITE * write + slot; }

/* The `bytes` of a write is its number, and that of a read the number of the first write that it does not see. */
static int64_t place_of(const Event *event) {
    return is_write(event) ? place_at(event->step->bytes, OWN_WRITE) : place_at(event->step->bytes - 1, READERS);
}

static int64_t place_before(const Event *access, const PlanStep *write) {
    return is_write(access) ? place_at(write->bytes, LATE_WRITE) : place_at(write->bytes - 1, READERS);
}

/* The writes of one phase have an order only in this run, and none in the scenario that it stands for. */
static bool comes_before(const Prefix *prefix, size_t first, size_t second) {
    const Event *a = &prefix->events[first];
    const Event *b = &prefix->events[second];
    bool commute = is_write(a) && is_write(b) && a->step->phase == b->step->phase;
    return share_flag(a, b) && prefix->places[first] < prefix->places[second] && !commute;
}

typedef uint32_t *Clock;

static bool are_within_scope(const Prefix *prefix, size_t first, size_t second) {
    const PlanStep *a = prefix->events[first].step;
    const PlanStep *b = prefix->events[second].step;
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

/* Makes `first` happen before `second`, and so before all that follows it. */
static void add_order(const Prefix *prefix, Clock *causes, size_t first, size_t second) {
    for (size_t index = 0; index < prefix->count; index++)
        if (clock_includes(causes[index], &prefix->events[second]))
            clock_join(causes[index], causes[first], prefix->sets);
}

/* The access itself if it has this order; otherwise the nearest fence of its lanes that has, going by `direction`
 * [PTX ISA, Release and Acquire Patterns]. SIZE_MAX if there is none. */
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
    size_t own = prefix->count - 1;
    size_t release = ordered_by(prefix, own, ORDER_RELEASE, -1);
    if (!is_write(&prefix->events[own]) || release == SIZE_MAX) return false;
    /* A plain store ends the chain of atomics [PTX ISA, Observation Order]. */
    int64_t end = INT64_MAX;
    for (size_t index = 0; index < own; index++)
        if (comes_before(prefix, own, index) && prefix->events[index].step->op->mode == MODE_WRITE)
            end = MIN(end, prefix->places[index]);
    bool has_added = false;
    for (size_t index = 0; index < own; index++) {
        if (!comes_before(prefix, own, index) || prefix->places[index] >= end) continue;
        size_t acquire = ordered_by(prefix, index, ORDER_ACQUIRE, 1);
        if (acquire == SIZE_MAX || !are_within_scope(prefix, release, acquire)) continue;
        add_order(prefix, causes, release, acquire);
        has_added = true;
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

/* No access may come before, in coherence order, one that happens before it [PTX ISA, Coherence; Causality]. */
static bool is_coherent(const Prefix *prefix, size_t access, const uint32_t *causes) {
    for (size_t other = 0; other < prefix->count; other++)
        if (comes_before(prefix, access, other) && clock_includes(causes, &prefix->events[other])) return false;
    return true;
}

static bool are_all_coherent(const Prefix *prefix, const Clock *causes) {
    for (size_t index = 0; index < prefix->count; index++)
        if (!is_coherent(prefix, index, causes[index])) return false;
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
    bool allows = true;
    if (add_late_release(prefix, causes)) allows = are_all_coherent(prefix, causes);
    while (allows && add_forced_orders(prefix, &fences, causes)) allows = are_all_coherent(prefix, causes);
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
    for (size_t index = prefix->count - 1; index--;) {
        const Event *event = &prefix->events[index];
        bool has_same_lanes = event->step->actor == last->step->actor && event->step->lanes & last->step->lanes;
        if (share_flag(event, last) && has_same_lanes)
            return event->step->op->flag.age && event->step->op->site == last->step->op->site;
    }
    return false;
}

static int by_number(const void *a, const void *b) {
    return COMPARE((*(const Event *const *)a)->step->bytes, (*(const Event *const *)b)->step->bytes);
}

static void add_late_places(Arena *arena, Prefix *prefix, uint64_t hash, LateAccesses *found) {
    size_t own = prefix->count - 1;
    const Event *access = &prefix->events[own];
    const PlanStep *step = access->step;
    assert(step->kind == DO_FLAG);
    VEC(const Event *) writes = {0};
    for (const Event *event = prefix->events; event < access; event++)
        if (share_flag(event, access) && is_write(event)) VEC_PUSH(arena, writes, event);
    VEC_SORT(writes, by_number);
    /* Unless it has to wait for one of the writes that it passes, it can just as well run before them. */
    bool is_weak = false;
    for (uint32_t age = 1; age <= writes.count; age++) {
        const PlanStep *next = writes.at[writes.count - age]->step;
        prefix->places[own] = place_before(access, next);
        if (!is_coherent(prefix, own, access->causes)) break;
        bool commutes = step->op->flags & next->op->flags & IS_COMMUTING || step->phase == next->phase;
        is_weak |= !commutes && access->awaits[next->process] >= next->time;
        /* No store comes between an atomic and the write that it reads [PTX ISA, Atomicity]. */
        bool splits_update = step->op->mode == MODE_WRITE && next->flags & STEP_READS;
        bool is_rejected = rejects_phase(step, next->phase);
        if (!is_weak || is_rejected || splits_update || age == step->op->flag.age) continue;
        if (!stays_coherent(prefix)) continue;
        LateAccess late = {.step = (uint32_t)(step - prefix->plan->steps.at),
                           .age = age,
                           .hash = hash + access_hash(prefix->plan, step, age),
                           .is_mixed = spans_cells(prefix->plan, step)};
        VEC_PUSH(arena, *found, late);
    }
    prefix->places[own] = place_of(access);
}

LateAccesses late_accesses(Arena *arena, const Plan *plan, size_t most) {
    LateAccesses found = {0};
    if (!plan->flag_writes) return found;
    Causality causality = trace_causality(arena, plan);
    Prefix prefix = {.plan = plan,
                     .events = causality.events.at,
                     .sets = causality.sets,
                     .places = NEW_ARRAY(arena, int64_t, causality.events.count)};
    uint64_t hash = 0; /* of the accesses so far */
    VEC_EACH (event, causality.events) {
        const PlanStep *step = event->step;
        prefix.places[prefix.count++] = place_of(event);
        if (step->kind != DO_FLAG) continue;
        /* A spin on a counter is already taken to see the least that lets it pass. */
        bool may_be_late = !(step->flags & STEP_AT_LEAST) && !follows_old_value(&prefix);
        if (may_be_late && found.count < most) add_late_places(arena, &prefix, hash, &found);
        hash += access_hash(plan, step, step->op->flag.age);
    }
    return found;
}
