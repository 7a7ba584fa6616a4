/* What went wrong, for races and for misused barriers. */
#include "reports/explain/findings.h"

#include <glib.h>

enum { MOST_COLLISIONS = 4096, KIB = 1024 };

const Conflict *conflict_of(const Scene *scene) {
    const Class *class = &scene->plan->classes.at[step_at(scene, scene->counterexample->watched)->object];
    const Conflict *conflict = &scene->plan->conflicts.at[class->first_conflict];
    while (conflict->later != (uint32_t)step_at(scene, scene->counterexample->step)->object) conflict++;
    return conflict;
}

static bool belongs(const Plan *plan, const Op *op, const PlanStep *step, const Traits *traits) {
    if (op && plan->survey->lines && plan->survey->lines[op->site] != traits->line) return false;
    return traits->event != EVENT_DATA ||
           (op && op->kind == OP_ACCESS && op->lanes & step->lanes && op->unit == traits->unit &&
            op->mode == traits->mode && op->space == traits->space &&
            (op->scope == traits->scope || op->flags & IS_VOLATILE) && op->access.likeness == traits->likeness &&
            op->access.pipe == traits->pipe && (op->flags | IS_COLLECTIVE) == (traits->flags | IS_COLLECTIVE) &&
            op_is_pending_read(op) == traits->is_pending && (!traits->alone || traits->alone == op->time));
}

bool has_program_order(const Scene *scene) {
    const Traits *first = &scene->plan->classes.at[step_at(scene, scene->counterexample->watched)->object].traits;
    const Traits *second = &scene->plan->classes.at[step_at(scene, scene->counterexample->step)->object].traits;
    return first->actor == second->actor && first->unit == UNIT_THREAD && !uses_async_proxy(second->unit) &&
           !(second->flags & IS_NONCOHERENT);
}

Collisions find_collisions(const Scene *scene, Arena *arena) {
    const Plan *plan = scene->plan;
    const PlanStep *watched = step_at(scene, scene->counterexample->watched),
                   *rival = step_at(scene, scene->counterexample->step);
    const Traits *first = &plan->classes.at[watched->object].traits, *second = &plan->classes.at[rival->object].traits;
    bool by_different_lanes = has_program_order(scene);
    Collisions collisions = {0};
    for (uint32_t i = 0; i < MAX(watched->op_count, 1); i++) {
        const Op *a = watched->op ? watched->op + i : NULL;
        for (uint32_t j = 0; j < MAX(rival->op_count, 1) && belongs(plan, a, watched, first); j++) {
            const Op *b = rival->op ? rival->op + j : NULL;
            const Op *data = first->event == EVENT_DATA ? a : second->event == EVENT_DATA ? b : NULL;
            const Traits *event = first->event == EVENT_DATA ? second : first;
            bool collide =
                first->event == EVENT_DATA && second->event == EVENT_DATA
                    ? belongs(plan, b, rival, second) && ops_overlap(plan->skeleton, a, b, by_different_lanes)
                    : belongs(plan, b, rival, second) &&
                          (!data || event->event < EVENT_START || data->cta == event->subject);
            if (collide && (collisions.count < MOST_COLLISIONS || (a && b && (a->flags | b->flags) & IS_UNCERTAIN)))
                VEC_PUSH(arena, collisions, (Collision){a, b});
        }
    }
    if (!collisions.count) VEC_PUSH(arena, collisions, (Collision){watched->op, rival->op});
    return collisions;
}

static const char *race_message(Arena *arena, const Demand *demand, const Traits *first, const Traits *second) {
    static const char *const nouns[] = {"", "read", "write", "update"};
    static const char *const memories[] = {"", "shared memory", "global memory", "tensor memory"};
    const char *earlier = nouns[first->mode], *later = nouns[second->mode];
    if (demand->assumption == ASSUME_PENDING_READ_THEN_ASYNC_WRITE)
        return "bytes are released to an asynchronous write while a load of them is still unused, with no "
               "fence.proxy.async; the load can return the new data";
    if (demand->assumption && demand->assumption != ASSUME_LOCK_STEP_WARPS)
        return arena_printf(arena, "this is right only if %s", assumption_info(demand->assumption)->meaning);
    switch ((FindingKind)demand->kind) {
    case KIND_TMEM_MULTIPLE_DEALLOC: return "one tensor memory allocation is freed more than once";
    case KIND_TMEM_USE_AFTER_DEALLOC:
        return arena_printf(arena, "tensor memory can be freed before a %s of it has finished",
                            first->event == EVENT_DATA ? earlier : later);
    case KIND_TMEM_UNALLOCATED:
        return first->event == EVENT_RELINQUISH || second->event == EVENT_RELINQUISH
                   ? "tensor memory can be requested after the CTA has given up the right to"
                   : "tensor memory can be used before it is allocated";
    case KIND_MBARRIER_UNINITIALIZED:
        return first->event == EVENT_INIT ? "an mbarrier can be used before its initialization is visible"
                                          : "an mbarrier can be used after it is invalidated";
    case KIND_EARLY_EXIT:
        if (first->event == EVENT_PAIRING || second->event == EVENT_PAIRING)
            return "a pair can allocate tensor memory before the peer CTA has started";
        return first->event == EVENT_START || second->event == EVENT_START
                   ? "a CTA's shared memory can be accessed before that CTA has started"
                   : "a CTA can exit while its shared memory is still being accessed";
    case KIND_MISSING_PROXY_FENCE:
        return second->flags & IS_MAP_READ
                   ? "a copy reads a changed tensor map with no tensormap release and acquire between"
                   : arena_printf(
                         arena,
                         "no fence.proxy.async lies between a thread's %s and an asynchronous %s of the same bytes",
                         earlier, later);
    case KIND_TENSORMAP_RACE: return "a tensor map can change while a copy still reads it";
    default:
        if (second->flags & IS_NONCOHERENT)
            return "the read-only cache, which is not coherent, reads bytes that this launch may have written";
        if (demand->knowledge & ONLY_IF_HAPPENED)
            return "a flag tells of this write but does not release it, so the read can see the old value";
        if (demand->knowledge & (KNOWS_SCOPED | KNOWS_SENT))
            return first->mode == MODE_READ
                       ? "bytes are released to another CTA at CTA scope while a load of them is still unused"
                       : "a write is published to another CTA by an arrival or a wait of CTA scope";
        return arena_printf(arena, "nothing orders %s %s of %s and %s %s of the same bytes%s",
                            first->unit == UNIT_THREAD ? "one" : "an asynchronous", earlier, memories[first->space],
                            second->unit == UNIT_THREAD ? "another" : "an asynchronous", later,
                            first->actor == second->actor ? " within one warp" : "");
    }
}

/* Freed columns do harm at once only if another CTA on the SM can take them. */
static void tell_of_neighbour(const Scene *scene, Finding *finding) {
    const Skeleton *skeleton = scene->plan->skeleton;
    Arena *arena = scene->arena;
    if (skeleton->ctas_per_sm > 1) {
        VEC_PUSH(arena, finding->notes,
                 arena_printf(arena, "live: an SM holds %u of these CTAs, so a neighbour can take the freed columns",
                              skeleton->ctas_per_sm));
        VEC_EACH (allocation, scene->plan->allocations) {
            VEC_PUSH(arena, finding->schedule,
                     (ScheduleStep){site_of(skeleton, allocation->op), "a neighbouring CTA",
                                    "can now allocate the same columns", STEP_RUNS, -1, NULL});
            break;
        }
    } else if (skeleton->shared_for_neighbour >= 0) {
        VEC_PUSH(
            arena, finding->notes,
            arena_printf(
                arena,
                "latent today, live below %ld bytes if registers allow: the %u KiB of shared memory keep a second CTA, "
                "which could take the freed columns, off the SM",
                skeleton->shared_for_neighbour + 1, skeleton->shared_bytes / KIB));
    } else {
        VEC_PUSH(arena, finding->notes,
                 "latent today: registers or warps keep a second CTA, which could take the freed columns, off the SM");
    }
}

static Severity severity_of(const Plan *plan, Assumption assumption) {
    return plan_policy(plan, assumption) == POLICY_REPORT ? SEVERITY_ERROR : SEVERITY_WARNING;
}

Draft explain_race(const Scene *scene, const Demand *demand, const Collisions *collisions) {
    const Plan *plan = scene->plan;
    const PlanStep *watched = step_at(scene, scene->counterexample->watched),
                   *rival = step_at(scene, scene->counterexample->step);
    const Traits *first = &plan->classes.at[watched->object].traits, *second = &plan->classes.at[rival->object].traits;
    Draft draft = {.finding = {.kind = demand->kind,
                               .severity = severity_of(plan, demand->assumption),
                               .assumption = demand->assumption,
                               .message = race_message(scene->arena, demand, first, second)},
                   .clarity = 4 * (first->event == EVENT_DATA) + 2 * scene->counterexample->still_held +
                              (first->mode == MODE_READ)};
    /* The last of a step's accesses is the likeliest to be caught, and a write is what a reader of the report looks
     * for. */
    for (size_t index = collisions->count; index--;) {
        const Collision *collision = &collisions->at[index];
        bool write_first = demand->kind == KIND_TENSORMAP_RACE && second->mode != MODE_READ;
        if (write_first) add_site(scene, &draft, rival, collision->rival);
        if (collision->watched) add_site(scene, &draft, watched, collision->watched);
        add_site(scene, &draft, rival, collision->rival);
        if (draft.finding.sites.count >= MOST_SITES / 3) break;
    }
    tell_schedule(scene, rival, &VEC_LAST(*collisions), &draft.finding);
    if (!demand->assumption &&
        (demand->kind == KIND_TMEM_USE_AFTER_DEALLOC || demand->kind == KIND_TMEM_MULTIPLE_DEALLOC))
        tell_of_neighbour(scene, &draft.finding);
    return draft;
}

/* The other steps on the same barrier that the misuse is about. */
static bool is_party(const Scene *scene, const PlanStep *step, const PlanStep *other) {
    if (other->kind < DO_INIT || other->object != step->object || other == step) return false;
    switch (scene->counterexample->kind) {
    case VIOLATION_UNINITIALIZED: return other->kind == DO_INIT;
    case VIOLATION_EARLY_ARRIVAL:
    case VIOLATION_OVERRUN: return other->kind == DO_WAIT && !has_run(scene, other) && other->phase <= step->phase + 1;
    case VIOLATION_ARRIVED_THEN_WAITS:
    case VIOLATION_ARRIVED_TWICE:
    case VIOLATION_MISMATCH:
        return other->kind == DO_BAR_ARRIVE && has_run(scene, other) && other->phase >= step->phase - 1;
    default:
        return other->kind == DO_INIT ||
               ((other->kind == DO_ARRIVE || other->kind == DO_SIGNAL) && abs(other->phase - step->phase) <= 1);
    }
}

Assumption excuse_for_misuse(const Scene *scene) {
    switch (scene->counterexample->kind) {
    case VIOLATION_EARLY_ARRIVAL: return ASSUME_EARLY_ARRIVAL;
    case VIOLATION_ARRIVED_THEN_WAITS: return ASSUME_ARRIVE_THEN_SYNC;
    case VIOLATION_FAULT:
    case VIOLATION_EXCUSED_FAULT:
        return scene->plan->faults.at[step_at(scene, scene->counterexample->step)->object].assumption;
    default: return ASSUME_NOTHING;
    }
}

Draft explain_misuse(const Scene *scene) {
    static const struct {
        FindingKind kind;
        const char *message;
    } misuses[] = {
        [VIOLATION_UNINITIALIZED] = {KIND_MBARRIER_UNINITIALIZED, "can be used when it is not initialized"},
        [VIOLATION_OVERRUN] = {KIND_MBARRIER_PHASE_OVERRUN,
                               "can complete a new phase before any wait has seen the last one complete"},
        [VIOLATION_EARLY_ARRIVAL] =
            {KIND_MBARRIER_PHASE_OVERRUN,
             "can get an arrival in a new phase before any wait has seen the last one complete"},
        [VIOLATION_ARRIVED_THEN_WAITS] =
            {KIND_BARRIER_MISMATCH, "can count a warp twice in one round, for its bar.arrive and then its bar.sync"},
        [VIOLATION_SURPLUS_ARRIVAL] = {KIND_MBARRIER_OVERFLOW, "can get more arrivals than are pending"},
        [VIOLATION_SURPLUS_BYTES] =
            {KIND_MBARRIER_OVERFLOW,
             "can get more bytes than are expected, with no arrival left to hold its phase open"},
        [VIOLATION_TOO_MANY_BYTES] = {KIND_MBARRIER_OVERFLOW, "can have 2^20 bytes or more outstanding"},
        [VIOLATION_COMPLETED] = {KIND_MBARRIER_OVERFLOW, "can have its phase completed by a .noComplete arrival"},
        [VIOLATION_ARRIVED_TWICE] = {KIND_BARRIER_MISMATCH,
                                     "can be used again by a warp whose last arrival there is still pending"},
        [VIOLATION_MISMATCH] =
            {KIND_BARRIER_MISMATCH,
             "can be used with different thread counts, or with and without a reduction, in one round"},
    };
    const Plan *plan = scene->plan;
    const PlanStep *step = step_at(scene, scene->counterexample->step);
    Draft draft = {0};
    add_site(scene, &draft, step, step->op);
    if (step->kind == DO_FAULT) {
        const Fault *fault = &plan->faults.at[step->object];
        draft.finding.kind = fault->kind, draft.finding.assumption = fault->assumption,
        draft.finding.message = arena_strdup(scene->arena, fault->message);
        if (fault->other_site) {
            add_site(scene, &draft, step, &(Op){.site = fault->other_site - 1});
            if (draft.finding.sites.count > 1)
                VEC_LAST(draft.finding.sites).what = "ran the conflicting instruction earlier";
        }
    } else {
        draft.finding.kind = misuses[scene->counterexample->kind].kind;
        draft.finding.assumption = excuse_for_misuse(scene);
        draft.finding.message =
            arena_printf(scene->arena, "%s %s", object_name(scene->arena, plan, (uint32_t)step->object),
                         misuses[scene->counterexample->kind].message);
        VEC_EACH (other, plan->steps)
            if (other->op && draft.finding.sites.count < MOST_SITES / 2 && is_party(scene, step, other))
                add_site(scene, &draft, other, other->op);
    }
    draft.finding.severity = severity_of(plan, draft.finding.assumption);
    if (!draft.finding.assumption) tell_schedule(scene, step, NULL, &draft.finding);
    return draft;
}
