/* The replay is another extraction, which ends with the counterexample's turns. Its ops are then compared with those of
 * the skeleton that was searched. */
#include "check/replay.h"

#include "check/alternatives.h"

static Assumption excuse_of(const Skeleton *skeleton, const Op *op) {
    return op->kind == OP_FAULT ? skeleton->faults.at[op->fault.index].assumption : ASSUME_NOTHING;
}

/* How often one lane has run an op's instruction, up to a time. The replay knows its input from the start, so it may
 * lack a warning that the same instruction gave before its error. */
static size_t count_visits(const Skeleton *skeleton, const Warp *warp, const Op *like, Assumption excuse, Lanes lane,
                           uint32_t until) {
    size_t count = 0;
    VEC_EACH (op, warp->ops)
        count += op->site == like->site && op->kind == like->kind && op->lanes & lane && op->time <= until &&
                 excuse_of(skeleton, op) == excuse;
    return count;
}

/* Whether the step's lanes came to its instruction as often as in the skeleton. They may still stand before it. */
static bool has_reached(const Extraction *run, const Plan *plan, const PlanStep *step) {
    if (!step->op) return true;
    const Actor *actor = &plan->actors.at[step->actor];
    uint32_t cta = plan->ctas.at[actor->cta];
    Lanes lanes = step->op->lanes & step->lanes;
    if (!lanes) lanes = step->op->lanes;
    VEC_EACH (stand, run->stands)
        if (stand->cta == cta && stand->warp == actor->index && stand->lanes & lanes && stand->site == step->op->site)
            return true;
    Lanes first_lane = lanes & -lanes;
    const Warp *replayed = &run->skeleton->ctas.at[cta].warps[actor->index];
    Assumption excuse = excuse_of(plan->skeleton, step->op);
    return count_visits(run->skeleton, replayed, step->op, excuse, first_lane, UINT32_MAX) >=
           count_visits(plan->skeleton, actor->warp, step->op, excuse, first_lane, step->op->time);
}

static bool hangs(const Skeleton *skeleton, const Indexes *ctas) {
    VEC_EACH (cta, *ctas)
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++)
            VEC_EACH (op, skeleton->ctas.at[*cta].warps[warp].ops)
                if (op->flags & IS_STUCK) return true;
    return false;
}

static const char *find_mismatch(const Extraction *run, const Trail *trail) {
    const Plan *plan = trail->plan;
    Violation kind = trail->counterexample->kind;
    if (run->strayed) return "the kernel cannot take its steps in that order";
    /* The interpreter never makes a pair wait for each other, so there it can only follow the way to the hang. */
    if (kind == VIOLATION_DEADLOCK)
        return plan->pairs_block || hangs(run->skeleton, &plan->ctas) ? NULL : "the kernel does not hang";
    bool gets_there = has_reached(run, plan, failing_step(trail));
    if (kind == VIOLATION_RACE) gets_there = gets_there && has_reached(run, plan, watched_step(trail));
    return gets_there ? NULL : "the kernel does not get to the failing step";
}

static const char *judge(Arena *arena, const Extraction *run, const Trail *trail) {
    if (run->cut_short) return arena_printf(arena, "a counterexample could not be replayed: %s", run->cut_short);
    const char *mismatch = find_mismatch(run, trail);
    if (!mismatch) return NULL;
    return arena_printf(
        arena, "internal error: SPIN found a counterexample here, but in its replay %s; please report this", mismatch);
}

const char *replay(Arena *arena, Diag *diag, Extractor *extractor, Values conditions, Indexes clusters,
                   const Trail *trail) {
    Arena *scratch = arena_new();
    Choices choices = {.conditions = conditions,
                       .turns = turns_before_failure(scratch, trail),
                       .scripted = clusters,
                       .ends_with_turns = trail->counterexample->kind != VIOLATION_DEADLOCK};
    Extraction run = {0};
    const char *obstacle = "a counterexample could not be replayed";
    if (extractor_run(extractor, scratch, diag, &choices, &run)) obstacle = judge(arena, &run, trail);
    arena_free(scratch);
    return obstacle;
}
