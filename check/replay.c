/* A counterexample is believed only once the interpreter, which knows nothing of plans and models, has run it too. */
#include "check/run.h"

typedef struct {
    const Scene *scene;
    Extraction run;
} Replay;

static size_t visits(const Warp *warp, const Op *like, Lanes lane, uint32_t until) {
    size_t count = 0;
    VEC_EACH (op, warp->ops)
        count += op->site == like->site && op->kind == like->kind && op->lanes & lane && op->time <= until;
    return count;
}

/* Whether the step's lanes came to its instruction as often as in the skeleton. They may still stand before it. */
static bool has_reached(const Replay *replay, const PlanStep *step) {
    if (!step->op) return true;
    const Plan *plan = replay->scene->plan;
    const Actor *actor = &plan->actors.at[step->actor];
    uint32_t cta = plan->ctas.at[actor->cta];
    Lanes lanes = step->op->lanes & step->lanes ?: step->op->lanes, lane = lanes & -lanes;
    VEC_EACH (stand, replay->run.stands)
        if (stand->cta == cta && stand->warp == actor->index && stand->lanes & lanes && stand->site == step->op->site)
            return true;
    return visits(&replay->run.skeleton->ctas.at[cta].warps[actor->index], step->op, lane, UINT32_MAX) >=
           visits(actor->warp, step->op, lane, step->op->time);
}

static bool hangs(const Replay *replay) {
    const Skeleton *skeleton = replay->run.skeleton;
    VEC_EACH (cta, replay->scene->plan->ctas)
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++)
            VEC_EACH (op, skeleton->ctas.at[*cta].warps[warp].ops)
                if (op->flags & IS_STUCK) return true;
    return false;
}

static const char *mismatch_in(const Replay *replay) {
    const Scene *scene = replay->scene;
    const Counterexample *counterexample = scene->counterexample;
    if (replay->run.strayed) return "the kernel cannot take its steps in that order";
    /* The interpreter never makes a pair wait for each other, so there it can only follow the way to the hang. */
    if (counterexample->kind == VIOLATION_DEADLOCK)
        return scene->plan->pairs_block || hangs(replay) ? NULL : "the kernel does not hang";
    bool is_race = counterexample->kind == VIOLATION_RACE;
    return has_reached(replay, step_at(scene, counterexample->step)) &&
                   (!is_race || has_reached(replay, step_at(scene, counterexample->watched)))
               ? NULL
               : "the kernel does not get to the failing step";
}

const char *replay(const Round *round, const Indexes *clusters, const Scene *scene) {
    Check *check = round->check;
    Choices choices = {.conditions = round->extraction.conditions,
                       .turns = schedule_turns(scene, false),
                       .scripted = *clusters,
                       .ends_with_turns = scene->counterexample->kind != VIOLATION_DEADLOCK};
    Arena *arena = arena_new();
    Replay replay = {.scene = scene};
    const char *obstacle = NULL, *mismatch;
    if (!extractor_run(check->extractor, arena, check->diag, &choices, &replay.run))
        obstacle = "a counterexample could not be replayed";
    else if (replay.run.cut_short)
        obstacle = arena_printf(check->arena, "a counterexample could not be replayed: %s", replay.run.cut_short);
    else if ((mismatch = mismatch_in(&replay)))
        obstacle = arena_printf(
            check->arena, "internal error: SPIN found a counterexample here, but in its replay %s; please report this",
            mismatch);
    arena_free(arena);
    return obstacle;
}
