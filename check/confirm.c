/* What a draft must pass to be a finding: an error must replay, and have an input. */
#include "check/part.h"

static Candidate *candidate_for(Check *check, const Finding *finding) {
    uint64_t identity = finding->kind;
    VEC_EACH (site, finding->sites) identity += place_hash(&site->site);
    VEC_EACH (candidate, check->candidates)
        if (candidate->identity == identity) return candidate;
    const char *message = arena_printf(
        check->arena,
        "there is a %s here if float arithmetic, an mma or memory that is not followed can give certain values, and no "
        "input was found that does; pin the data to decide",
        kind_name(finding->kind));
    VEC_PUSH(check->arena, check->candidates,
             (Candidate){identity, known(0), {message, *finding_site(finding)}, false});
    return &VEC_LAST(check->candidates);
}

/* Gives an error its input. One that shows whichever way an arbitrary value goes has a witness once all ways are in. */
static bool find_witness(Part *part, Finding *finding, Value condition) {
    Check *check = part->check;
    const Extraction *extraction = &part->round->extraction;
    Value inputs = extractor_inputs_of(check->extractor, extraction, condition, known(0));
    if (!extractor_needs_witness(check->extractor, inputs))
        return extractor_witness(check->extractor, check->arena, inputs, &finding->inputs);
    Candidate *candidate = candidate_for(check, finding);
    part->is_settled = false;
    if (candidate->is_witnessed) return false;
    candidate->inputs = extractor_inputs_of(check->extractor, extraction, condition, candidate->inputs);
    return candidate->is_witnessed =
               extractor_witness(check->extractor, check->arena, candidate->inputs, &finding->inputs);
}

void keep_if(Part *part, const Scene *scene, Draft draft, Value condition) {
    Check *check = part->check;
    bool is_error = draft.finding.severity == SEVERITY_ERROR;
    draft.is_late = check->is_past_errors || scene->plan->survey->lines;
    if (is_error && check->extractor) {
        const char *mismatch = would_lead(&check->drafts, &draft) ? replay(part->round, part->clusters, scene) : NULL;
        if (mismatch) {
            part->unconfirmed = (Obstacle){mismatch, *finding_site(&draft.finding)};
            return;
        }
        if (!find_witness(part, &draft.finding, condition)) return;
    } else if (check->extractor && condition.term) {
        extractor_witness(check->extractor, check->arena,
                          extractor_inputs_of(check->extractor, &part->round->extraction, condition, known(0)),
                          &draft.finding.inputs);
    }
    check->errors += is_error;
    part->has_errors |= is_error;
    add_draft(check->arena, &check->drafts, &draft);
}

void keep(Part *part, const Scene *scene, Draft draft) { keep_if(part, scene, draft, known(1)); }

bool is_assumed(Part *part, const Plan *plan, Assumption assumption) {
    Policy policy = plan_policy(plan, assumption);
    if (policy != POLICY_REPORT) part->check->report->relied_on[assumption] = true;
    return policy == POLICY_ASSUME;
}
