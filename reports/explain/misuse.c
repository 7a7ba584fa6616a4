/* A step that breaks a rule by itself: a fault that extraction found, or a barrier used against its rules. */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"
#include <assert.h>
#include <glib.h>

enum { MOST_INVOLVED_SITES = MOST_SITES / 2 };

/* Each message follows the name of the barrier. */
static const struct {
    FindingKind kind;
    const char *message;
    const char *help; /* NULL for that of the kind */
} misuses[] = {
    /* [PTX ISA, Lifecycle of the mbarrier object] */
    [VIOLATION_UNINITIALIZED] = {KIND_MBARRIER_UNINITIALIZED, .message = "can be used when it is not initialized"},
    /* [PTX ISA, Phase of the mbarrier object] */
    [VIOLATION_OVERRUN] = {KIND_MBARRIER_PHASE_OVERRUN,
                           .message = "can complete a new phase before any wait has seen the last one complete"},
    [VIOLATION_EARLY_ARRIVAL] =
        {KIND_MBARRIER_PHASE_OVERRUN,
         .message = "can get an arrival in a new phase before any wait has seen the last one complete"},
    /* [PTX ISA, Contents of the mbarrier object] */
    [VIOLATION_SURPLUS_ARRIVAL] = {KIND_MBARRIER_OVERFLOW, .message = "can get more arrivals than are pending"},
    [VIOLATION_SURPLUS_BYTES] =
        {KIND_MBARRIER_OVERFLOW,
         .message = "can get more bytes than are expected, with no arrival left to hold its phase open"},
    [VIOLATION_TOO_MANY_BYTES] = {KIND_MBARRIER_OVERFLOW, .message = "can have 2^20 bytes or more outstanding"},
    /* [PTX ISA, mbarrier.arrive] */
    [VIOLATION_COMPLETED] = {KIND_MBARRIER_OVERFLOW,
                             .message = "can have its phase completed by a .noComplete arrival"},
    /* [PTX ISA, bar, barrier] */
    [VIOLATION_ARRIVED_THEN_WAITS] =
        {KIND_BARRIER_MISMATCH,
         .message = "can count a warp twice in one round, for its bar.arrive and then its bar.sync"},
    [VIOLATION_ARRIVED_TWICE] =
        {KIND_BARRIER_MISMATCH, "can be used again by a warp whose last arrival there is still pending",
         "wait with bar.sync in place of the bar.arrive, or give the second use an id of its own"},
    [VIOLATION_MISMATCH] = {KIND_BARRIER_MISMATCH,
                            "can be used with different thread counts, or with and without a reduction, in one round",
                            "give all warps of a round the same count and form, or give each use an id of its own"},
};

static const Fault *fault_of(const Trail *trail) {
    assert(failing_step(trail)->kind == DO_FAULT);
    return &trail->plan->faults.at[failing_step(trail)->object];
}

Assumption excuse_for_misuse(const Trail *trail) {
    switch (trail->counterexample->kind) {
    case VIOLATION_EARLY_ARRIVAL: return ASSUME_EARLY_ARRIVAL;
    case VIOLATION_ARRIVED_THEN_WAITS: return ASSUME_ARRIVE_THEN_SYNC;
    case VIOLATION_FAULT:
    case VIOLATION_EXCUSED_FAULT: return fault_of(trail)->assumption;
    default: return ASSUME_NOTHING;
    }
}

/* Whether the misuse is also about this other step on the same barrier. */
static bool is_involved(const Trail *trail, const PlanStep *other) {
    const PlanStep *step = failing_step(trail);
    if (!has_object(other) || other->object != step->object || other == step) return false;
    switch (trail->counterexample->kind) {
    case VIOLATION_UNINITIALIZED: return other->kind == DO_INIT;
    case VIOLATION_EARLY_ARRIVAL:
    case VIOLATION_OVERRUN: return other->kind == DO_WAIT && !has_run(trail, other) && other->phase <= step->phase + 1;
    case VIOLATION_ARRIVED_THEN_WAITS:
    case VIOLATION_ARRIVED_TWICE:
    case VIOLATION_MISMATCH:
        return other->kind == DO_BAR_ARRIVE && has_run(trail, other) && other->phase >= step->phase - 1;
    default:
        if (other->kind == DO_INIT) return true;
        return (other->kind == DO_ARRIVE || other->kind == DO_SIGNAL) && abs(other->phase - step->phase) <= 1;
    }
}

static void describe_fault(const Explainer *explainer, PendingFinding *pending) {
    const Fault *fault = fault_of(explainer->trail);
    Finding *finding = &pending->finding;
    finding->kind = fault->kind;
    finding->assumption = fault->assumption;
    finding->message = arena_strdup(explainer->arena, fault->message);
    if (!fault->other_site) return;
    blame_step(explainer, failing_step(explainer->trail), &(Op){.site = fault->other_site - 1}, pending);
    if (finding->sites.count > 1) VEC_LAST(finding->sites).what = "ran the conflicting instruction earlier";
}

static void add_cause_of_misuse(const Explainer *explainer, Finding *finding) {
    bool overruns = explainer->trail->counterexample->kind == VIOLATION_OVERRUN;
    if (!overruns && finding->kind != KIND_MBARRIER_OVERFLOW) return;
    const PlanStep *arrival = failing_step(explainer->trail);
    const PlanStep *wait = wait_before(explainer->trail->plan, arrival);
    if (blames_low_count(explainer, arrival, finding) || blames_few_bytes(explainer, arrival, finding)) return;
    if (!blames_parity(explainer, wait, arrival, finding)) blames_stage(explainer, wait, finding);
}

static void describe_barrier_misuse(const Explainer *explainer, PendingFinding *pending) {
    const Trail *trail = explainer->trail;
    Violation violation = trail->counterexample->kind;
    assert(violation < LENGTH(misuses) && misuses[violation].message);
    const char *barrier = object_words(explainer, failing_step(trail)->object);
    Finding *finding = &pending->finding;
    finding->kind = misuses[violation].kind;
    finding->assumption = excuse_for_misuse(trail);
    finding->message = arena_printf(explainer->arena, "%s %s", barrier, misuses[violation].message);
    finding->help = misuses[violation].help;
    add_cause_of_misuse(explainer, finding);
    VEC_EACH (other, trail->plan->steps)
        if (other->op && finding->sites.count < MOST_INVOLVED_SITES && is_involved(trail, other))
            blame_step(explainer, other, other->op, pending);
}

PendingFinding explain_misuse(const Explainer *explainer) {
    const PlanStep *step = failing_step(explainer->trail);
    PendingFinding pending = {0};
    blame_step(explainer, step, step->op, &pending);
    if (step->kind == DO_FAULT)
        describe_fault(explainer, &pending);
    else
        describe_barrier_misuse(explainer, &pending);
    pending.finding.severity = severity_under(explainer->trail->plan, pending.finding.assumption);
    if (!pending.finding.assumption) add_schedule(explainer, step, NULL, &pending.finding);
    return pending;
}

const char *explain_stop(Arena *arena, const Trail *trail, const char *message) {
    if (!g_str_has_prefix(message, "the kernel traps")) return message;
    const PlanStep *test = wait_before(trail->plan, failing_step(trail));
    if (!test || test->kind != DO_PROBE || test->flags & STEP_PASSED) return message;
    return arena_printf(arena,
                        "%s, after a test of an mbarrier that can come too early; wait in a loop until the test passes",
                        message);
}
