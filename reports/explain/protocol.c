/* The picture of a protocol: each line of synchronization once for each group of warps that run the same lines, in the
 * order in which the undisturbed run first gets there. */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"
#include "reports/wording.h"
#include "skeleton/inlining.h"
#include <glib.h>

typedef struct {
    const Explainer *explainer;
    const Plan *plan;
    uint64_t *places; /* by site; 0 until it is needed */
    Map rows;         /* by actor and line: 1 + the index of its row */
    Map last_arrival; /* by object and phase: likewise */
    Warps *groups;    /* by actor: the warps that it stands for, or none if another stands for it */
    Map introduced;   /* the rings that a row has told of */
} Picture;

/* A bar.sync is drawn as its wait. */
static bool is_first_half_of_sync(const Plan *plan, const PlanStep *step) {
    if (step->kind != DO_BAR_ARRIVE) return false;
    const Warp *warp = plan->actors.at[step->actor].warp;
    return step->op < &VEC_LAST(warp->ops) && step->op[1].kind == OP_BAR_WAIT && step->op[1].site == step->op->site;
}

static bool is_drawn(const Plan *plan, const PlanStep *step) {
    if (!step->op || !step->time) return false;
    if (step->kind == DO_ACCESS)
        return traits_of(plan, step)->event == EVENT_ALLOC || traits_of(plan, step)->event == EVENT_FREE;
    return has_phase(step) && !is_first_half_of_sync(plan, step);
}

/* One line may serve several rings, and each has a row. */
static uint64_t line_key(Picture *picture, const PlanStep *step) {
    uint64_t *place = &picture->places[step->op->site];
    if (!*place) *place = place_hash(&picture->plan->skeleton->sites.at[step->op->site]);
    bool is_on_mbarrier = has_object(step) && picture->plan->objects.at[step->object].kind == OBJECT_MBARRIER;
    const Rings *rings = picture->explainer->rings;
    const RingPart *part = is_on_mbarrier ? ring_part_at(rings, step->op->address) : NULL;
    return *place + 31 * (step->kind + 32 * (uint64_t)(part ? part - rings->parts.at + 1 : 0));
}

/* The first warp to run some set of lines stands for all that do, in any CTA. */
static void form_groups(Picture *picture, StepList steps) {
    const Plan *plan = picture->plan;
    uint64_t *signatures = NEW_ARRAY(plan->arena, uint64_t, plan->actors.count);
    Map seen = {0};
    VEC_EACH (step, steps) {
        uint64_t line = line_key(picture, *step);
        if (map_add(plan->arena, &seen, KEY((*step)->actor, line))) signatures[(*step)->actor] += line * line;
    }
    Map leaders = {0};
    for (uint32_t actor = 0; actor < plan->actors.count; actor++) {
        if (!signatures[actor]) continue;
        uint32_t *leader = map_slot(plan->arena, &leaders, KEY(signatures[actor]));
        if (!*leader) *leader = actor + 1;
        if (plan->actors.at[*leader - 1].cta == plan->actors.at[actor].cta)
            picture->groups[*leader - 1] |= LANE_BIT(plan->actors.at[actor].index);
    }
}

/* A picture has no notes, so the first row to name a ring says which it is. */
static const char *row_words(Picture *picture, const PlanStep *step) {
    const Explainer *explainer = picture->explainer;
    const char *words = step_words(explainer, step, step->op);
    if (!has_object(step) || picture->plan->objects.at[step->object].kind != OBJECT_MBARRIER) return words;
    const RingPart *part = ring_part_at(explainer->rings, step->op->address);
    if (!part || !part->ring || !map_add(picture->plan->arena, &picture->introduced, KEY(part->ring))) return words;
    return arena_printf(explainer->arena, "%s (%s)", words, ring_note(explainer, part));
}

static ScheduleStep new_row(Picture *picture, const PlanStep *step) {
    const Explainer *explainer = picture->explainer;
    Who who = who_takes(picture->plan, explainer->roles, step);
    who.warps = picture->groups[step->actor];
    who.lanes = 0;
    ScheduleStep row = {.site = site_of(picture->plan->skeleton, step->op), .who = who_text(explainer->arena, who)};
    row.what = agreeing(explainer->arena, row.who, row_words(picture, step));
    row.unit = unit_words(step);
    row.released_by = -1;
    return row;
}

static void draw_step(Picture *picture, const PlanStep *step, Report *report) {
    Arena *scratch = picture->plan->arena;
    uint32_t *slot = map_slot(scratch, &picture->rows, KEY(step->actor, line_key(picture, step)));
    if (!*slot) {
        VEC_PUSH(picture->explainer->arena, report->protocol, new_row(picture, step));
        *slot = (uint32_t)report->protocol.count;
    }
    uint32_t number = *slot;
    ScheduleStep *row = &report->protocol.at[number - 1];
    /* Lanes that have diverged each have a step. */
    row->runs += !row->runs || step->lanes & step->op->lanes & -step->op->lanes;
    if (is_wait(step) && row->released_by < 0)
        row->released_by =
            (int)map_get(&picture->last_arrival, KEY((uint32_t)step->object, (uint32_t)step->phase - 1)) - 1;
    if (is_arrival(step))
        *map_slot(scratch, &picture->last_arrival, KEY((uint32_t)step->object, (uint32_t)step->phase)) = number;
}

void explain_protocol(const Explainer *explainer, Report *report) {
    Explainer folded = *explainer;
    folded.is_folded = true;
    const Plan *plan = explainer->trail->plan;
    Picture picture = {&folded, plan, NEW_ARRAY(plan->arena, uint64_t, plan->skeleton->sites.count),
                       .groups = NEW_ARRAY(plan->arena, Warps, plan->actors.count)};
    StepList steps = {0};
    VEC_EACH (step, plan->steps)
        if (is_drawn(plan, step)) VEC_PUSH(plan->arena, steps, step);
    form_groups(&picture, steps);
    size_t kept = 0;
    VEC_EACH (step, steps)
        if (picture.groups[(*step)->actor]) steps.at[kept++] = *step;
    steps.count = kept;
    VEC_SORT(steps, by_moment);
    VEC_EACH (step, steps) draw_step(&picture, *step, report);
}
