/* A deadlock as a table: who waits where, and what is missing. */
#include "reports/explain/findings.h"

#include <glib.h>

typedef struct {
    int64_t expected, arrived, bytes;
    Lanes now, before; /* the warps of the barrier's CTA that arrived in this phase, and in any other */
} Tally;

static Tally tally(const Scene *scene, const PlanStep *wait) {
    const Plan *plan = scene->plan;
    Tally tally = {0};
    VEC_EACH (step, plan->steps) {
        if (step->kind < DO_INIT || step->object != wait->object) continue;
        bool arrives = step->kind == DO_ARRIVE || step->kind == DO_SIGNAL || step->kind == DO_BAR_ARRIVE,
             is_now = step->phase == wait->phase - 1 && has_landed(scene, step);
        Who who = who_takes(scene->arena, plan, step);
        if (step->kind == DO_INIT || (step->kind == DO_BAR_ARRIVE && is_now))
            tally.expected += step->amount - tally.expected;
        if (step->kind == DO_ARRIVE && step->more & MORE_DROP && step->phase < wait->phase - 1)
            tally.expected -= step->amount;
        if (arrives && step->amount && who.cta == plan->objects.at[wait->object].cta)
            *(is_now ? &tally.now : &tally.before) |= who.warps;
        if (arrives && is_now)
            tally.arrived += step->kind == DO_BAR_ARRIVE ? 1 : step->amount,
                tally.bytes += step->kind == DO_BAR_ARRIVE ? 0 : step->tx;
    }
    return tally;
}

static const char *what_is_missing(const Scene *scene, const PlanStep *step) {
    const Plan *plan = scene->plan;
    Arena *arena = scene->arena;
    if (step->kind == DO_FLAG) return "a write of the value that ends the loop";
    if (step->kind == DO_TAKE) {
        int64_t free = plan->objects.at[step->object].capacity;
        VEC_EACH (other, plan->steps)
            if ((other->kind == DO_TAKE || other->kind == DO_GIVE) && other->object == step->object &&
                has_run(scene, other))
                free += other->kind == DO_GIVE ? other->amount : -other->amount;
        return arena_printf(arena, "%ld of %d %s", step->amount - free, step->amount,
                            plan->objects.at[step->object].kind == OBJECT_COLUMNS ? "columns" : "registers per thread");
    }
    if (step->kind != DO_WAIT && step->kind != DO_BAR_WAIT) return "its initialization";
    Tally count = tally(scene, step);
    if (!count.expected) return step->kind == DO_WAIT ? "its initialization" : "every arrival";
    g_autoptr(GString) text = g_string_new("");
    Lanes absent =
        (step->kind == DO_BAR_WAIT && !count.before ? (Lanes)((UINT64_C(1) << plan->skeleton->warps_per_cta) - 1)
                                                    : count.before) &
        ~count.now;
    if (count.arrived < count.expected)
        g_string_append_printf(text, "%ld of %ld %s", count.expected - count.arrived, count.expected,
                               step->kind == DO_WAIT ? "arrivals" : "warps");
    if (count.arrived < count.expected && absent)
        g_string_append_printf(text, " (none yet from %s)",
                               who_text(arena, (Who){.warps = absent, .roles = who_takes(arena, plan, step).roles}));
    if (count.bytes)
        g_string_append_printf(text, "%s%ld bytes%s", text->len ? " and " : "", labs(count.bytes),
                               count.bytes < 0 ? " that nobody expects" : "");
    return arena_strdup(arena, text->str);
}

static const PlanStep *blocked_step(const Scene *scene, size_t process) {
    uint32_t at = scene->counterexample->at.at[process];
    const PlanStep *step = at < scene->plan->processes.at[process].end ? step_at(scene, at) : NULL;
    return step && step->op && step->kind >= DO_TAKE ? step : NULL;
}

static bool wait_alike(const Plan *plan, const PlanStep *a, const PlanStep *b) {
    return b && a->op->site == b->op->site && a->object == b->object && a->phase == b->phase &&
           cta_of_actor(plan, a->actor) == cta_of_actor(plan, b->actor);
}

Draft explain_deadlock(const Scene *scene) {
    const Plan *plan = scene->plan;
    const Skeleton *skeleton = plan->skeleton;
    Arena *arena = scene->arena;
    Draft draft = {.finding = {.kind = KIND_DEADLOCK}};
    Finding *finding = &draft.finding;
    const PlanStep *cause = NULL;
    /* Warps at a named barrier mostly wait for one that is stuck elsewhere, so they come last. */
    for (int at_barrier = 0; at_barrier < 2; at_barrier++)
        for (size_t process = 0; process < plan->processes.count; process++) {
            const PlanStep *step = blocked_step(scene, process);
            if (!step || (step->kind == DO_BAR_WAIT) != at_barrier) continue;
            Who who = who_takes(arena, plan, step);
            size_t other = 0;
            for (; other < plan->processes.count; other++) {
                if (!wait_alike(plan, step, blocked_step(scene, other))) continue;
                if (other < process) break;
                who.warps |= who_takes(arena, plan, blocked_step(scene, other)).warps;
            }
            add_site(scene, &draft, step, step->op);
            introduce_mbarrier(scene, step, finding);
            cause = cause ? cause : step;
            if (other == plan->processes.count)
                VEC_PUSH(arena, finding->waiters,
                         (Waiter){site_of(skeleton, step->op), who_text(arena, who),
                                  object_name(arena, plan, (uint32_t)step->object),
                                  step->kind == DO_WAIT || step->kind == DO_BAR_WAIT ? step->phase - 1 : -1,
                                  what_is_missing(scene, step)});
        }
    finding->message = cause ? arena_printf(arena, "%s can wait for ever on %s", finding->waiters.at[0].who,
                                            finding->waiters.at[0].barrier)
                             : "the warps of a warpgroup do not commit the same wgmma groups";
    VEC_EACH (step, plan->steps) {
        bool feeds = cause && step->op && step->object == cause->object && step->kind >= DO_INIT &&
                     step->kind != cause->kind && step->kind != DO_PEEK;
        if (feeds && finding->sites.count < MOST_SITES && (!has_phase(step) || step->phase >= cause->phase - 2))
            add_site(scene, &draft, step, step->op);
    }
    size_t unstarted = 0;
    VEC_EACH (cta, skeleton->ctas) unstarted += !cta->started;
    if (unstarted && cause && cause->kind == DO_FLAG)
        VEC_PUSH(arena, finding->notes,
                 arena_printf(arena, "%zu of the %zu CTAs cannot start: an SM holds %u, and the device %u at once",
                              unstarted, skeleton->ctas.count, skeleton->ctas_per_sm,
                              skeleton->resident_clusters * skeleton->cluster_size));
    tell_schedule(scene, cause, NULL, finding);
    return draft;
}
