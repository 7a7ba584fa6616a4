/* The model knows only classes of accesses, so the ops behind two steps are compared again, pair by pair. */
#include "analysis/collisions.h"

#include "analysis/footprint.h"
#include <glib.h>

enum { MOST_COLLISIONS = 4096 };

const Rule *broken_rule(const Trail *race) {
    const Plan *plan = race->plan;
    const Class *watched = &plan->classes.at[watched_step(race)->object];
    const Conflict *conflict = &plan->conflicts.at[watched->first_conflict];
    while (conflict->later != (uint32_t)failing_step(race)->object) conflict++;
    assert(conflict < plan->conflicts.at + watched->conflicts_end);
    return &plan->rules.at[conflict->rule];
}

/* Program order does not reach into the async proxy [PTX ISA, Async Proxy], nor into the read-only cache, which the
 * memory model leaves out [PTX ISA, Scope and applicability]. */
bool has_program_order(const Trail *race) {
    const Traits *first = traits_of(race->plan, watched_step(race));
    const Traits *second = traits_of(race->plan, failing_step(race));
    if (first->actor != second->actor || first->unit != UNIT_THREAD) return false;
    return !uses_async_proxy(second->unit) && !(second->flags & IS_NONCOHERENT);
}

bool is_uncertain(const Collision *collision) {
    if (collision->watched && collision->watched->flags & IS_UNCERTAIN) return true;
    return collision->rival && collision->rival->flags & IS_UNCERTAIN;
}

/* Among the ops of a step lie those of other steps, whose accesses have other traits. */
static bool belongs_to(const Plan *plan, const Op *op, const PlanStep *step) {
    const Traits *traits = traits_of(plan, step);
    const uint32_t *lines = plan->survey->lines;
    if (op && lines && lines[op->site] != traits->line) return false;
    if (traits->event != EVENT_DATA) return true;
    if (!op || op->kind != OP_ACCESS || !(op->lanes & step->lanes)) return false;
    if (op->unit != traits->unit || op->mode != traits->mode || op->space != traits->space) return false;
    if (op->scope != traits->scope && !(op->flags & IS_VOLATILE)) return false;
    if (op->access.likeness != traits->likeness || op->access.pipe != traits->pipe) return false;
    if ((op->flags ^ traits->flags) & ~IS_COLLECTIVE) return false;
    if (op_is_pending_read(op) != traits->is_pending) return false;
    return !traits->alone || traits->alone == op->time;
}

static bool accesses_overlap(const Skeleton *skeleton, const Op *first, const Op *second, bool by_different_lanes) {
    if (first->space != second->space) return false;
    if (first->space != SPACE_GLOBAL && first->cta != second->cta) return false;
    const Shape *a = shape_of(skeleton, first);
    const Shape *b = shape_of(skeleton, second);
    const Run *end_of_b = b->runs + b->count;
    /* Both shapes are sorted, so the runs of `b` that end before one run of `a` end before the next too. */
    const Run *from = b->runs;
    EACH_RUN (mine, a) {
        Interval my_bytes = run_bytes(first->address, mine);
        while (from < end_of_b && run_bytes(second->address, from).end <= my_bytes.start) from++;
        for (const Run *theirs = from; theirs < end_of_b; theirs++) {
            Interval their_bytes = run_bytes(second->address, theirs);
            if (their_bytes.start >= my_bytes.end) break;
            Lanes own = mine->lanes & first->lanes;
            Lanes other = theirs->lanes & second->lanes;
            if (!own || !other || !intervals_overlap(my_bytes, their_bytes)) continue;
            if (!by_different_lanes || __builtin_popcount(own | other) > 1) return true;
        }
    }
    return false;
}

/* The start or exit of a CTA concerns only its own memory. Other lifetimes concern every op of a class. */
static bool lifetime_concerns(const Traits *lifetime, const Op *access) {
    assert(access);
    return lifetime->event < EVENT_START || access->cta == lifetime->subject;
}

static bool collides(const Trail *race, Collision pair, bool by_different_lanes) {
    const Traits *first = traits_of(race->plan, watched_step(race));
    const Traits *second = traits_of(race->plan, failing_step(race));
    if (first->event == EVENT_DATA && second->event == EVENT_DATA)
        return accesses_overlap(race->plan->skeleton, pair.watched, pair.rival, by_different_lanes);
    if (first->event == EVENT_DATA) return lifetime_concerns(second, pair.watched);
    if (second->event == EVENT_DATA) return lifetime_concerns(first, pair.rival);
    return true;
}

static const Op *nth_op(const PlanStep *step, uint32_t index) { return step->op ? step->op + index : NULL; }

Collisions find_collisions(Arena *arena, const Trail *race) {
    const PlanStep *watched = watched_step(race);
    const PlanStep *rival = failing_step(race);
    bool by_different_lanes = has_program_order(race);
    Collisions collisions = {0};
    for (uint32_t i = 0; i < MAX(watched->op_count, 1); i++) {
        if (!belongs_to(race->plan, nth_op(watched, i), watched)) continue;
        for (uint32_t j = 0; j < MAX(rival->op_count, 1); j++) {
            Collision pair = {nth_op(watched, i), nth_op(rival, j)};
            if (!belongs_to(race->plan, pair.rival, rival) || !collides(race, pair, by_different_lanes)) continue;
            /* The solver must see every uncertain pair before it can rule the race out. */
            bool is_needed = pair.watched && pair.rival && is_uncertain(&pair);
            if (collisions.count < MOST_COLLISIONS || is_needed) VEC_PUSH(arena, collisions, pair);
        }
    }
    if (!collisions.count) VEC_PUSH(arena, collisions, (Collision){watched->op, rival->op});
    return collisions;
}
