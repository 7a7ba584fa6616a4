/* Plans each distinct part, and reads the answer from the plan's undisturbed run. */
#include "analysis/edited_run.h"

#include "analysis/plan.h"

static int by_op_time(const void *a, const void *b) {
    return COMPARE(((const PlanStep *)a)->op->time, ((const PlanStep *)b)->op->time);
}

/* A skeleton holds no values: a poll is known to end only behind the writes that it followed in the run. */
static bool flags_keep_order(const Plan *plan) {
    PlanSteps accesses = {0};
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_FLAG && step->time) VEC_PUSH(plan->arena, accesses, *step);
    VEC_SORT(accesses, by_op_time);
    int32_t *phases = NEW_ARRAY(plan->arena, int32_t, plan->objects.count);
    VEC_EACH (step, accesses) {
        if (step->phase < phases[step->object]) return false;
        phases[step->object] = step->phase;
    }
    return true;
}

static bool hangs(const Plan *plan) {
    VEC_EACH (step, plan->steps)
        if (!step->time) return true;
    return false;
}

static EditedRun judge(const Plan *plan, bool allows_hangs) {
    if (!allows_hangs && hangs(plan)) return EDITED_RUN_HANGS;
    return flags_keep_order(plan) ? EDITED_RUN_IS_FAITHFUL : EDITED_RUN_REORDERS_FLAGS;
}

EditedRun try_edited_run(const Skeleton *skeleton, const Policies *policies, bool allows_hangs) {
    Arena *arena = arena_new();
    Survey survey = survey_grid(arena, skeleton, policies);
    Map seen = {0};
    EditedRun result = EDITED_RUN_IS_FAITHFUL;
    VEC_EACH (part, survey.parts) {
        if (!map_add(arena, &seen, KEY(survey_fingerprint(&survey, part)))) continue;
        const Plan *plan = plan_part(arena, &survey, part, false);
        if (plan->processes.count > MOST_PROCESSES)
            plan = plan_with(arena, &survey, part, false,
                             (PlanOptions){.most_processes = SIZE_MAX, .focus = &(Indexes){0}});
        result = judge(plan, allows_hangs);
        if (result != EDITED_RUN_IS_FAITHFUL) break;
    }
    arena_free(arena);
    return result;
}
