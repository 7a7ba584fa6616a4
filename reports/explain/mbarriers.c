/* Nothing in PTX declares a ring, so rings are told from how their mbarriers are initialized and waited on. */
#include "reports/explain/mbarriers.h"

#include "reports/wording.h"
#include <glib.h>

uint32_t mbarrier_of(const Plan *plan, const PlanStep *step) {
    uint32_t object = has_object(step) ? (uint32_t)step->object : NONE;
    if (step->kind == DO_ACCESS) {
        const Traits *traits = &plan->classes.at[step->object].traits;
        if (traits->event >= EVENT_INIT && traits->event <= EVENT_INVAL) object = traits->subject;
    }
    return object != NONE && plan->objects.at[object].kind == OBJECT_MBARRIER ? object : NONE;
}

static uint64_t place_of(const Plan *plan, const PlanStep *step) {
    return place_hash(&plan->skeleton->sites.at[step->op->site]);
}

/* By object: whether it is an mbarrier of the same CTA that the same line initializes. */
static const bool *siblings_of(Arena *arena, const Plan *plan, const PlanStep *init) {
    bool *is_sibling = NEW_ARRAY(arena, bool, plan->objects.count);
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_INIT && step->op &&
            plan->objects.at[step->object].cta == plan->objects.at[init->object].cta)
            is_sibling[step->object] = place_of(plan, step) == place_of(plan, init);
    return is_sibling;
}

/* Some actor that waits on the object, or NONE. */
static uint32_t waiter_on(const Plan *plan, int32_t object) {
    uint32_t waiter = NONE;
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_WAIT && step->object == object) waiter = step->actor;
    return waiter;
}

/* A ring is the mbarriers that one line initializes and one warp waits on. One line may also set up several rings,
 * so a single line must wait on all of them, but for one that a prologue may take. -1 if it is in no ring. */
static int stage_of(Arena *scratch, const Plan *plan, const PlanStep *init) {
    const bool *is_sibling = siblings_of(scratch, plan, init);
    uint32_t waiter = waiter_on(plan, init->object);
    Map members = {0};         /* by address */
    Map members_at_line = {0}; /* by place and address */
    Map counts = {0};          /* by place */
    uint32_t most_at_a_line = 0;
    int stage = 0;
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_WAIT || step->actor != waiter || !step->op || !is_sibling[step->object]) continue;
        uint64_t address = plan->objects.at[step->object].address;
        uint64_t place = place_of(plan, step);
        if (map_add(scratch, &members, KEY(address)) && address < plan->objects.at[init->object].address) stage++;
        if (!map_add(scratch, &members_at_line, KEY(place, address))) continue;
        uint32_t count = ++*map_slot(scratch, &counts, KEY(place));
        most_at_a_line = MAX(most_at_a_line, count);
    }
    return most_at_a_line > 1 && most_at_a_line + 1 >= members.count ? stage : -1;
}

static const char *line_of(Arena *arena, const Site *site) {
    Chain chain = site_chain(arena, site);
    if (!chain.own.count) return arena_printf(arena, "PTX %d", site->ptx_line);
    /* The innermost of several is the wrapper of the instruction, which every mbarrier shares. */
    if (chain.own.count > 1 && VEC_LAST(chain.own) == site->source) chain.own.count--;
    Strings lines = {0};
    VEC_EACH (frame, chain.own) VEC_PUSH(arena, lines, frame_in_brief(arena, *frame));
    return joined(arena, lines, " > ");
}

const char *mbarrier_origin(Arena *arena, const Plan *plan, uint32_t mbarrier) {
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_INIT || (uint32_t)step->object != mbarrier || !step->op) continue;
        Arena *scratch = arena_new();
        int stage = stage_of(scratch, plan, step);
        const char *origin =
            arena_printf(arena, "set up at %s", line_of(scratch, &plan->skeleton->sites.at[step->op->site]));
        if (stage >= 0) origin = arena_printf(arena, "stage %d, %s", stage, origin);
        arena_free(scratch);
        return origin;
    }
    return NULL;
}
