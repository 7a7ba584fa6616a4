#include "reports/explain/mbarriers.h"

#include "reports/explain/words.h"
#include "reports/wording.h"
#include <glib.h>

uint32_t mbarrier_of(const Plan *plan, const PlanStep *step) {
    uint32_t object = step->kind >= DO_INIT ? (uint32_t)step->object : NONE;
    if (step->kind == DO_ACCESS) {
        const Traits *traits = &plan->classes.at[step->object].traits;
        if (traits->event >= EVENT_INIT && traits->event <= EVENT_INVAL) object = traits->subject;
    }
    return object != NONE && plan->objects.at[object].kind == OBJECT_MBARRIER ? object : NONE;
}

static uint64_t place_of(const Plan *plan, const PlanStep *step) {
    return place_hash(&plan->skeleton->sites.at[step->op->site]);
}

/* A ring is the mbarriers that one line initializes and one warp waits on. One line may also set up several rings,
 * so a single line must wait on all of them, but for one that a prologue may take. -1 if it is in no ring. */
static int stage_of(Arena *scratch, const Plan *plan, const PlanStep *init) {
    const Object *own = &plan->objects.at[init->object];
    bool *is_sibling = NEW_ARRAY(scratch, bool, plan->objects.count);
    uint32_t waiter = NONE, members = 0, most_at_a_line = 0;
    VEC_EACH (step, plan->steps) {
        if (step->kind == DO_WAIT && step->object == init->object) waiter = step->actor;
        if (step->kind == DO_INIT && step->op && plan->objects.at[step->object].cta == own->cta)
            is_sibling[step->object] = place_of(plan, step) == place_of(plan, init);
    }
    Map seen = {0}, seen_at = {0}, totals = {0};
    int stage = 0;
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_WAIT || step->actor != waiter || !step->op || !is_sibling[step->object]) continue;
        uint64_t address = plan->objects.at[step->object].address, place = place_of(plan, step);
        if (!(*map_slot(scratch, &seen, KEY(address)))++) members++, stage += address < own->address;
        if ((*map_slot(scratch, &seen_at, KEY(place, address)))++) continue;
        uint32_t total = ++*map_slot(scratch, &totals, KEY(place));
        most_at_a_line = MAX(most_at_a_line, total);
    }
    return most_at_a_line > 1 && most_at_a_line + 1 >= members ? stage : -1;
}

static const char *line_of(Arena *arena, const Site *site) {
    Chain chain = site_chain(arena, site);
    if (!chain.own.count) return arena_printf(arena, "PTX %d", site->ptx_line);
    /* The innermost of several is the wrapper of the instruction, which every mbarrier shares. */
    if (chain.own.count > 1 && VEC_LAST(chain.own) == site->source) chain.own.count--;
    Strings lines = {0};
    VEC_EACH (frame, chain.own)
        VEC_PUSH(arena, lines, arena_printf(arena, "%s:%d", file_name((*frame)->file), (*frame)->line));
    return joined(arena, lines, " > ");
}

const char *mbarrier_origin(Arena *arena, const Plan *plan, uint32_t mbarrier) {
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_INIT || (uint32_t)step->object != mbarrier || !step->op) continue;
        Arena *scratch = arena_new();
        int stage = stage_of(scratch, plan, step);
        const char *origin =
            arena_printf(arena, "%sset up at %s", stage < 0 ? "" : arena_printf(scratch, "stage %d, ", stage),
                         line_of(scratch, &plan->skeleton->sites.at[step->op->site]));
        arena_free(scratch);
        return origin;
    }
    return NULL;
}
