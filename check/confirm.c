/* What a finding must pass to be reported: an error must replay in the interpreter, and have an input. */
#include "check/part.h"

#include "check/replay.h"
#include "skeleton/inlining.h"
#include "skeleton/shortcuts.h"
#include <xxhash.h>

static PossibleError *possible_error_for(Check *check, const Finding *finding) {
    uint64_t identity = finding->kind;
    VEC_EACH (site, finding->sites) identity += XXH3_64bits(KEY(place_hash(&site->site)));
    VEC_EACH (error, check->possible_errors)
        if (error->identity == identity) return error;
    const char *message = arena_printf(check->arena,
                                       "there is an error (%s) here if float arithmetic, an mma or memory that is not "
                                       "followed can give certain values, and no "
                                       "input was found that does; pin the data to decide",
                                       kind_name(finding->kind));
    PossibleError error = {.identity = identity, .inputs = known(0), .obstacle = {message, *finding_site(finding)}};
    VEC_PUSH(check->arena, check->possible_errors, error);
    return &VEC_LAST(check->possible_errors);
}

/* As extractor_inputs_of, for the order in which the atomics ran. */
static Value real_inputs(const PartCheck *part, Value condition, Value others) {
    Extractor *extractor = part->check->extractor;
    const Extraction *extraction = &part->scenario->extraction;
    return extractor_in_run_order(extractor, extraction, extractor_inputs_of(extractor, extraction, condition, others));
}

/* Gives an error its input. One that shows whichever way an arbitrary value goes has a witness once all ways are in. */
static bool find_witness(PartCheck *part, Finding *finding, Value condition) {
    Check *check = part->check;
    Value inputs = real_inputs(part, condition, known(0));
    if (!extractor_needs_witness(check->extractor, inputs))
        return extractor_witness(check->extractor, check->arena, inputs, &finding->inputs);
    PossibleError *error = possible_error_for(check, finding);
    part->is_settled = false;
    if (error->is_witnessed) return false;
    error->inputs = real_inputs(part, condition, error->inputs);
    bool is_decided = check->errors && !check->options->exhaustive;
    if (!is_decided || !extractor_needs_long_proof(check->extractor, error->inputs))
        error->is_witnessed = extractor_witness(check->extractor, check->arena, error->inputs, &finding->inputs);
    check->has_tried_in_vain |= check->errors && !error->is_witnessed;
    return error->is_witnessed;
}

static bool replays(PartCheck *part, const Trail *trail, const PendingFinding *pending) {
    Check *check = part->check;
    /* A replay is a whole run, so it is spent only on the schedules that the report shows. */
    if (!would_lead(&check->findings, pending)) return true;
    const char *mismatch = replay(check->arena, check->diag, check->extractor, part->scenario->extraction.conditions,
                                  *part->clusters, trail);
    if (mismatch) part->unconfirmed = (Obstacle){mismatch, *finding_site(&pending->finding)};
    return !mismatch;
}

bool rests_on_disorder(const Trail *trail) {
    VEC_EACH (step, trail->plan->steps)
        if (step->kind == DO_FLAG && step->op->flag.age) return true;
    return trail->counterexample->kind == VIOLATION_RACE;
}

/* The order that is lacking may be one that a ticket gives. If so, the check starts again with each in its place. */
static bool restarts_for_tickets(PartCheck *part, const Trail *trail) {
    Check *check = part->check;
    if (!check->has_blind_tickets || !rests_on_disorder(trail)) return false;
    if (part->scenario->choices->holds_tickets) check->suspect = *part->scenario->choices;
    check->without |= SHORTCUT_COUNTS;
    check->must_restart = true;
    return true;
}

bool confirm_finding(PartCheck *part, const Trail *trail, PendingFinding pending, Value condition) {
    Check *check = part->check;
    if (is_only_suspected(part, trail, &pending.finding)) return false;
    bool is_error = pending.finding.severity == SEVERITY_ERROR;
    pending.is_late = check->is_past_errors || trail->plan->survey->lines;
    if (check->extractor && is_error) {
        if (restarts_for_tickets(part, trail)) return false;
        if (!survives_draws(part, trail, &pending.finding, condition)) return false;
        if (!replays(part, trail, &pending) || !find_witness(part, &pending.finding, condition)) return false;
    } else if (check->extractor && condition.term && would_lead(&check->findings, &pending)) {
        /* A warning stands with or without an input. */
        Value inputs = real_inputs(part, condition, known(0));
        extractor_witness(check->extractor, check->arena, inputs, &pending.finding.inputs);
    }
    check->errors += is_error;
    part->has_errors |= is_error;
    merge_finding(check->arena, &check->findings, &pending);
    return true;
}

bool take_on_trust(PartCheck *part, const Plan *plan, Assumption assumption) {
    Policy policy = plan_policy(plan, assumption);
    if (policy != POLICY_REPORT) part->check->report->relied_on[assumption] = true;
    return policy == POLICY_ASSUME;
}
