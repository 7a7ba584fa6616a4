/* A race in words. The start and end of a lifetime are accesses too, so a use after a free is explained here as well.
 * `first` is the access that was watched, and `second` the one that was not ordered after it. */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"
#include "reports/help.h"
#include <assert.h>

enum { MOST_RACING_SITES = MOST_SITES / 3, KIB = 1024 };

static const char *noun_for(const Traits *access) {
    static const char *const nouns[] = {"", "read", "write", "update"};
    return nouns[access->mode];
}

/* "a read", "an asynchronous write" */
static const char *described(Arena *arena, const Traits *access) {
    if (access->unit != UNIT_THREAD) return arena_printf(arena, "an asynchronous %s", noun_for(access));
    return arena_printf(arena, "%s %s", access->mode == MODE_UPDATE ? "an" : "a", noun_for(access));
}

static bool either_is(const Traits *first, const Traits *second, AccessEvent event) {
    return first->event == event || second->event == event;
}

static const char *data_race_message(Arena *arena, const Demand *demand, const Traits *first, const Traits *second) {
    static const char *const memories[] = {"", "shared memory", "global memory", "tensor memory"};
    if (second->flags & IS_NONCOHERENT)
        return "the read-only cache, which is not coherent, reads bytes that this launch may have written";
    if (demand->knowledge & ONLY_IF_HAPPENED)
        return "a flag tells of this write but does not release it, so the read can see the old value";
    if (demand->knowledge & (KNOWS_SCOPED | KNOWS_SENT)) {
        if (first->mode == MODE_READ)
            return "bytes are released to another CTA at CTA scope while a load of them is still unused";
        return "a write is published to another CTA by an arrival or a wait of CTA scope";
    }
    const char *where = first->actor == second->actor ? " within one warp" : "";
    if (first->mode == second->mode && first->unit == UNIT_THREAD && second->unit == UNIT_THREAD)
        return arena_printf(arena, "nothing orders two %ss of the same %s%s", noun_for(first), memories[first->space],
                            where);
    return arena_printf(arena, "nothing orders %s and %s of the same %s%s", described(arena, first),
                        described(arena, second), memories[first->space], where);
}

static const char *race_message(Arena *arena, const Demand *demand, unsigned known, const Traits *first,
                                const Traits *second) {
    if (demand->assumption && demand->assumption != ASSUME_LOCK_STEP_WARPS)
        return assumption_hazard(arena, demand->assumption);
    switch ((FindingKind)demand->kind) {
    case KIND_TMEM_MULTIPLE_DEALLOC: return "one tensor memory allocation is freed more than once";
    case KIND_TMEM_USE_AFTER_DEALLOC:
        if (known & KNOWS_HAPPENED && first->event == EVENT_DATA)
            return arena_printf(arena, "a %s of tensor memory is over before its free, but is not released to it",
                                noun_for(first));
        return arena_printf(arena, "tensor memory can be freed before a %s of it has finished",
                            noun_for(first->event == EVENT_DATA ? first : second));
    case KIND_TMEM_UNALLOCATED:
        if (either_is(first, second, EVENT_RELINQUISH))
            return "tensor memory can be requested after the CTA has given up the right to";
        return "tensor memory can be used before it is allocated";
    case KIND_MBARRIER_UNINITIALIZED:
        if (first->event == EVENT_INIT) return "an mbarrier can be used before its initialization is visible";
        return "an mbarrier can be used after it is invalidated";
    case KIND_EARLY_EXIT:
        if (either_is(first, second, EVENT_PAIRING))
            return "a pair can allocate tensor memory before the peer CTA has started";
        if (either_is(first, second, EVENT_START))
            return "a CTA's shared memory can be accessed before that CTA has started";
        return "a CTA can exit while its shared memory is still being accessed";
    case KIND_MISSING_PROXY_FENCE:
        if (second->flags & IS_MAP_READ)
            return "a copy reads a changed tensor map with no tensormap release and acquire between";
        return arena_printf(arena,
                            "no fence.proxy.async lies between a thread's %s and an asynchronous %s of the same bytes",
                            noun_for(first), noun_for(second));
    case KIND_TENSORMAP_RACE: return "a tensor map can change while a copy still reads it";
    default: return data_race_message(arena, demand, first, second);
    }
}

/* Freed columns do harm at once only if another CTA on the SM can take them. */
static const char *note_on_neighbour(Arena *arena, const Skeleton *skeleton) {
    if (skeleton->ctas_per_sm > 1)
        return arena_printf(arena, "live: an SM holds %u of these CTAs, so a neighbour can take the freed columns",
                            skeleton->ctas_per_sm);
    if (skeleton->shared_for_neighbour < 0)
        return "latent today: registers or warps keep a second CTA, which could take the freed columns, off the SM";
    return arena_printf(arena,
                        "latent today, live below %ld bytes if registers allow: the %u KiB of shared memory keep a "
                        "second CTA, which could take the freed columns, off the SM",
                        skeleton->shared_for_neighbour + 1, skeleton->shared_bytes / KIB);
}

static void add_neighbour(Arena *arena, const Plan *plan, Finding *finding) {
    VEC_PUSH(arena, finding->notes, note_on_neighbour(arena, plan->skeleton));
    if (plan->skeleton->ctas_per_sm < 2 || !plan->allocations.count) return;
    ScheduleStep step = {.site = site_of(plan->skeleton, plan->allocations.at[0].op),
                         .who = "a neighbouring CTA",
                         .what = "can now allocate the same columns",
                         .released_by = -1};
    VEC_PUSH(arena, finding->schedule, step);
}

/* The clearest schedule delays an access to data; better still if that has not run yet, and if it is a read. */
static int clarity_of(const Trail *trail, const Traits *first) {
    return 4 * (first->event == EVENT_DATA) + 2 * trail->counterexample->still_held + (first->mode == MODE_READ);
}

PendingFinding explain_race(const Explainer *explainer, const Demand *demand, const Collisions *collisions) {
    assert(collisions->count);
    const Trail *trail = explainer->trail;
    const PlanStep *watched = watched_step(trail);
    const PlanStep *rival = failing_step(trail);
    const Traits *first = traits_of(trail->plan, watched);
    const Traits *second = traits_of(trail->plan, rival);
    PendingFinding pending = {
        .finding = {.kind = demand->kind,
                    .severity = severity_under(trail->plan, demand->assumption),
                    .assumption = demand->assumption,
                    .message = race_message(explainer->arena, demand, trail->counterexample->known, first, second)},
        .clarity = clarity_of(trail, first)};
    /* For a tensor map, the write is what a reader of the report looks for. */
    bool rival_leads = demand->kind == KIND_TENSORMAP_RACE && second->mode != MODE_READ;
    /* The last of a step's accesses is the likeliest to be caught. */
    for (size_t index = collisions->count; index--;) {
        const Collision *collision = &collisions->at[index];
        if (rival_leads) blame_step(explainer, rival, collision->rival, &pending);
        if (collision->watched) blame_step(explainer, watched, collision->watched, &pending);
        blame_step(explainer, rival, collision->rival, &pending);
        if (pending.finding.sites.count >= MOST_RACING_SITES) break;
    }
    add_cause_of_race(explainer, demand, &VEC_LAST(*collisions), &pending.finding);
    add_schedule(explainer, rival, &VEC_LAST(*collisions), &pending.finding);
    bool frees_columns = demand->kind == KIND_TMEM_USE_AFTER_DEALLOC || demand->kind == KIND_TMEM_MULTIPLE_DEALLOC;
    if (frees_columns && !demand->assumption) add_neighbour(explainer->arena, trail->plan, &pending.finding);
    return pending;
}
