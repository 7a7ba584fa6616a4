/* A deadlock as a table: who waits where, and what is missing. */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"
#include <assert.h>
#include <glib.h>

enum { MOST_WAITERS_EXAMINED = 32 };

static bool is_barrier_wait(const PlanStep *step) { return step->kind == DO_WAIT || step->kind == DO_BAR_WAIT; }

static void count_arrival(const Trail *trail, const PlanStep *arrival, int32_t phase, Progress *progress) {
    const Plan *plan = trail->plan;
    bool counts = arrival->phase == phase && has_landed(trail, arrival);
    Who who = who_takes(plan, NULL, arrival);
    if (arrival->amount && who.cta == plan->objects.at[arrival->object].cta) {
        if (counts)
            progress->present |= who.warps;
        else
            progress->others |= who.warps;
    }
    /* A drop lowers the count of every later phase [PTX ISA, mbarrier.arrive_drop]. */
    if (arrival->kind == DO_ARRIVE && arrival->flags & STEP_DROP && arrival->phase < phase)
        progress->expected -= arrival->amount;
    if (!counts) return;
    if (arrival->kind == DO_BAR_ARRIVE) {
        progress->expected = arrival->amount;
        progress->arrived++;
    } else {
        progress->arrived += arrival->amount;
        progress->bytes += arrival->bytes;
    }
}

Progress progress_of(const Trail *trail, const PlanStep *wait) {
    assert(is_barrier_wait(wait));
    Progress progress = {0};
    VEC_EACH (step, trail->plan->steps) {
        if (!has_object(step) || step->object != wait->object) continue;
        if (step->kind == DO_INIT) progress.expected = step->amount;
        if (step->kind == DO_ARRIVE || step->kind == DO_SIGNAL || step->kind == DO_BAR_ARRIVE)
            count_arrival(trail, step, wait->phase - 1, &progress);
    }
    return progress;
}

static const char *missing_at_barrier(const Explainer *explainer, const PlanStep *wait) {
    Progress progress = progress_of(explainer->trail, wait);
    bool is_mbarrier = wait->kind == DO_WAIT;
    if (!progress.expected) return is_mbarrier ? "its initialization" : "every arrival";
    g_autoptr(GString) text = g_string_new("");
    if (progress.arrived < progress.expected) {
        g_string_append_printf(text, "%ld of %ld %s", progress.expected - progress.arrived, progress.expected,
                               is_mbarrier ? "arrivals" : "warps");
        Warps likely = progress.others;
        if (!likely && !is_mbarrier) likely = all_warps(explainer->trail->plan->skeleton);
        Who absent = {.warps = likely & ~progress.present, .roles = explainer->roles};
        if (absent.warps) g_string_append_printf(text, " (none yet from %s)", who_text(explainer->arena, absent));
    }
    if (progress.bytes) {
        if (text->len) g_string_append(text, " and ");
        g_string_append_printf(text, "%ld bytes", labs(progress.bytes));
        if (progress.bytes < 0) g_string_append(text, " that nobody expects");
    }
    return arena_strdup(explainer->arena, text->str);
}

static const char *missing_in_pool(const Explainer *explainer, const PlanStep *request) {
    const Trail *trail = explainer->trail;
    const Object *pool = &trail->plan->objects.at[request->object];
    int64_t available = pool->capacity;
    VEC_EACH (step, trail->plan->steps) {
        if (step->object != request->object || !has_run(trail, step)) continue;
        if (step->kind == DO_GIVE) available += step->amount;
        if (step->kind == DO_TAKE) available -= step->amount;
    }
    const char *units = pool->kind == OBJECT_COLUMNS ? "columns" : "registers per thread";
    return arena_printf(explainer->arena, "%ld of %d %s", request->amount - available, request->amount, units);
}

static const char *what_is_missing(const Explainer *explainer, const PlanStep *blocked) {
    if (blocked->kind == DO_FLAG) return "a write of the value that ends the loop";
    if (blocked->kind == DO_TAKE) return missing_in_pool(explainer, blocked);
    return is_barrier_wait(blocked) ? missing_at_barrier(explainer, blocked) : "its initialization";
}

/* NULL if the process has ended, or stands at a step that is no instruction of the kernel. */
static const PlanStep *blocked_step(const Trail *trail, size_t process) {
    uint32_t next = trail->counterexample->at.at[process];
    if (next >= trail->plan->processes.at[process].end) return NULL;
    const PlanStep *step = step_at(trail, next);
    return step->op && is_scheduled(step) ? step : NULL;
}

static bool wait_alike(const Plan *plan, const PlanStep *a, const PlanStep *b) {
    return a->op->site == b->op->site && a->object == b->object && a->phase == b->phase &&
           cta_of_actor(plan, a->actor) == cta_of_actor(plan, b->actor);
}

/* With all the warps that wait alike. */
static Who who_waits(const Explainer *explainer, const PlanStep *blocked) {
    const Plan *plan = explainer->trail->plan;
    Who who = who_takes(plan, explainer->roles, blocked);
    for (size_t process = 0; process < plan->processes.count; process++) {
        const PlanStep *other = blocked_step(explainer->trail, process);
        if (other && wait_alike(plan, blocked, other)) who.warps |= who_takes(plan, NULL, other).warps;
    }
    return who;
}

static void add_waiter(const Explainer *explainer, const PlanStep *blocked, Finding *finding) {
    Arena *arena = explainer->arena;
    const Plan *plan = explainer->trail->plan;
    Waiter waiter = {.site = site_of(plan->skeleton, blocked->op),
                     .who = who_text(arena, who_waits(explainer, blocked)),
                     .barrier = object_words(explainer, blocked->object),
                     .phase = is_barrier_wait(blocked) ? blocked->phase - 1 : -1,
                     .missing = what_is_missing(explainer, blocked)};
    VEC_PUSH(arena, finding->waiters, waiter);
}

/* Those at named barriers, or all the others. Of the steps that wait alike, the first stands for all in `rows`. */
static void add_blocked_steps(const Explainer *explainer, bool at_named_barriers, PendingFinding *pending,
                              StepList *rows) {
    const Plan *plan = explainer->trail->plan;
    for (size_t process = 0; process < plan->processes.count; process++) {
        const PlanStep *step = blocked_step(explainer->trail, process);
        if (!step || (step->kind == DO_BAR_WAIT) != at_named_barriers) continue;
        blame_step(explainer, step, step->op, pending);
        bool has_row = false;
        VEC_EACH (row, *rows) has_row |= wait_alike(plan, *row, step);
        if (has_row) continue;
        VEC_PUSH(plan->arena, *rows, step);
        introduce_mbarrier(explainer, step, &pending->finding);
        add_waiter(explainer, step, &pending->finding);
    }
}

/* The steps that should have let `cause` pass: those of other kinds on its object, in its phase or near it. */
static void blame_releasers(const Explainer *explainer, const PlanStep *cause, PendingFinding *pending) {
    VEC_EACH (step, explainer->trail->plan->steps) {
        if (!step->op || !has_object(step) || step->object != cause->object) continue;
        if (step->kind == cause->kind || step->kind == DO_PEEK) continue;
        if (has_phase(step) && step->phase < cause->phase - 2) continue;
        if (pending->finding.sites.count < MOST_SITES) blame_step(explainer, step, step->op, pending);
    }
}

static void note_unstarted_ctas(Arena *arena, const Skeleton *skeleton, Finding *finding) {
    size_t unstarted = 0;
    VEC_EACH (cta, skeleton->ctas) unstarted += !cta->started;
    if (!unstarted) return;
    const char *note =
        arena_printf(arena, "%zu of the %zu CTAs cannot start: an SM holds %u, and the device %u at once", unstarted,
                     skeleton->ctas.count, skeleton->ctas_per_sm, skeleton->resident_clusters * skeleton->cluster_size);
    VEC_PUSH(arena, finding->notes, note);
}

PendingFinding explain_deadlock(const Explainer *explainer) {
    PendingFinding pending = {.finding = {.kind = KIND_DEADLOCK}};
    Finding *finding = &pending.finding;
    /* Warps at a named barrier mostly wait for one that is stuck elsewhere, so they come last. */
    StepList rows = {0};
    add_blocked_steps(explainer, false, &pending, &rows);
    add_blocked_steps(explainer, true, &pending, &rows);
    if (!rows.count) {
        finding->message = "the warps of a warpgroup do not commit the same wgmma groups";
        finding->help = "have all four warps of the warpgroup run every wgmma.commit_group";
        add_schedule(explainer, NULL, NULL, finding);
        return pending;
    }
    blame_releasers(explainer, rows.at[0], &pending);
    if (rows.at[0]->kind == DO_FLAG) note_unstarted_ctas(explainer->arena, explainer->trail->plan->skeleton, finding);
    /* Each test of a cause reads the whole plan. */
    rows.count = MIN(rows.count, MOST_WAITERS_EXAMINED);
    const PlanStep *root = add_cause_of_hang(explainer, rows, &pending);
    if (!root) root = rows.at[0];
    finding->message =
        arena_printf(explainer->arena, "%s can wait for ever on %s",
                     who_text(explainer->arena, who_waits(explainer, root)), object_words(explainer, root->object));
    add_schedule(explainer, root, NULL, finding);
    return pending;
}
