/* A finding names steps. Each becomes a site or a cause, and each ring among them gets a note that says which it is. */
#include "reports/explain/parts.h"

#include "analysis/names.h"
#include "reports/explain/words.h"
#include "reports/wording.h"
#include <glib.h>

void blame_step(const Explainer *explainer, const PlanStep *step, const Op *op, PendingFinding *pending) {
    const Plan *plan = explainer->trail->plan;
    FindingSite site = {.site = site_of(plan->skeleton, op), .what = step_words(explainer, step, op)};
    if (add_finding_site(explainer->arena, pending, site, who_takes(plan, explainer->roles, step)))
        introduce_mbarrier(explainer, step, &pending->finding);
}

void add_cause(const Explainer *explainer, const PlanStep *step, Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    FindingSite cause = {site_of(explainer->trail->plan->skeleton, step->op), warp_words(explainer, step),
                         arena_vprintf(explainer->arena, format, arguments)};
    va_end(arguments);
    VEC_PUSH(explainer->arena, finding->causes, cause);
    introduce_mbarrier(explainer, step, finding);
}

void set_help(const Explainer *explainer, Finding *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    finding->help = arena_vprintf(explainer->arena, format, arguments);
    va_end(arguments);
}

const char *line_of(const Explainer *explainer, const Op *op) {
    Site site = site_of(explainer->trail->plan->skeleton, op);
    return line_words(explainer, &site);
}

/* The object that a step's words name, if that is an mbarrier; otherwise NULL. */
static const Object *mbarrier_of(const Plan *plan, const PlanStep *step) {
    uint32_t object = has_object(step) ? (uint32_t)step->object : NONE;
    if (step->kind == DO_ACCESS) {
        const Traits *traits = traits_of(plan, step);
        if (traits->event >= EVENT_INIT && traits->event <= EVENT_INVAL) object = traits->subject;
    }
    return object != NONE && plan->objects.at[object].kind == OBJECT_MBARRIER ? &plan->objects.at[object] : NULL;
}

/* Every line that leads to the init, since a wrapper may set up all the rings of a kernel. */
static const char *origin_of(const Explainer *explainer, const RingPart *part) {
    Arena *arena = explainer->trail->plan->arena;
    const SourceLine *line = useful_line(arena, explainer->wrappers, &part->init);
    if (!line) return site_in_brief(arena, &part->init);
    Chain chain = site_chain(arena, &(Site){.source = line});
    const char *inner = frame_in_brief(arena, line);
    if (chain.own.count < 2) return inner;
    const SourceLine *caller = chain.own.at[chain.own.count - 2];
    if (g_str_equal(caller->file, line->file))
        return arena_printf(arena, "%s > %d", frame_in_brief(arena, caller), line->line);
    return arena_printf(arena, "%s > %s", frame_in_brief(arena, caller), inner);
}

const char *ring_note(const Explainer *explainer, const RingPart *part) {
    const Plan *plan = explainer->trail->plan;
    if (part->partner && part->partner < part) part = part->partner;
    const char *place = place_name(plan->arena, plan->skeleton, SPACE_SHARED, part->address);
    const char *stages = counted(plan->arena, part->stages, "stage");
    const char *origin = origin_of(explainer, part);
    if (part->ring)
        return arena_printf(explainer->arena, "ring %u: %s from %s, set up at %s", part->ring, stages, place, origin);
    if (part->stages == 1) return arena_printf(explainer->arena, "mbarrier %s: set up at %s", place, origin);
    return arena_printf(explainer->arena, "mbarrier %s: the first of %s, %lu bytes apart, set up at %s", place, stages,
                        part->stride, origin);
}

void introduce_mbarrier(const Explainer *explainer, const PlanStep *step, Finding *finding) {
    const Object *mbarrier = explainer->is_brief ? NULL : mbarrier_of(explainer->trail->plan, step);
    const RingPart *part = mbarrier ? ring_part_at(explainer->rings, mbarrier->address) : NULL;
    /* The name of a variable needs no explaining. */
    if (!part || (part->name && !part->ring)) return;
    const char *note = ring_note(explainer, part);
    VEC_EACH (known, finding->notes)
        if (g_str_equal(*known, note)) return;
    VEC_PUSH(explainer->arena, finding->notes, note);
}

Severity severity_under(const Plan *plan, Assumption assumption) {
    return plan_policy(plan, assumption) == POLICY_REPORT ? SEVERITY_ERROR : SEVERITY_WARNING;
}
