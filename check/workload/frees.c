/* Work that is issued after the free of memory that it uses. If it is not ordered after the free either, that is also a
 * race, which conflicts.c finds. */
#include "check/workload/relays.h"

#include "reports/explain/work.h"

typedef struct {
    const Item *release, *user;
} LateUse;
typedef VEC(LateUse) LateUses;

/* Each item that can reach bytes which are freed, and not allocated again, when it is issued. */
static LateUses late_uses(const Review *review) {
    LateUses uses = {0};
    VEC(const Item *) releases = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        const WorkItem *work = item->work;
        if (work->kind == WORK_FREE) {
            if (work->stream_kind != STREAM_HOST) VEC_PUSH(review->arena, releases, item);
        } else if (work->kind == WORK_ALLOCATE) {
            Intervals allocated = bytes_of_ranges(review->arena, &work->writes);
            size_t kept = 0;
            VEC_EACH (release, releases)
                if (!intervals_meet(&(*release)->reach, &allocated)) releases.at[kept++] = *release;
            releases.count = kept;
        } else {
            VEC_EACH (release, releases)
                if (intervals_meet(&(*release)->reach, &item->reach))
                    VEC_PUSH(review->arena, uses, (LateUse){*release, item});
        }
    }
    return uses;
}

void demand_footprints_after_frees(const Review *review) {
    LateUses uses = late_uses(review);
    VEC_EACH (use, uses)
        if (use->user->alone && use->user->entry->is_wanted) demand_footprints(review->driver, use->user->alone);
}

/* `relays` may be NULL. */
static void judge_user(const Review *review, const Relays *relays, const Item *release, const Item *user) {
    Arena *arena = review->arena;
    const Footprint *footprint = footprint_of(user);
    Report *report = remarks_on(review, user, NULL);
    if (!footprint || !report) return;
    const char *name = work_name(arena, user->work);
    const char *freer = work_name(arena, release->work);
    VEC_EACH (access, footprint->accesses) {
        if (!intervals_meet(&access->possible, &release->reach)) continue;
        if (!access_surely_touches(access, &release->reach).end) {
            remark_obstacle(arena, report,
                            arena_printf(arena, "unknown data decides whether %s uses memory after %s", name, freer),
                            access->site);
            continue;
        }
        if (relays && may_lead(relays, user, release)) {
            const char *message = arena_printf(
                arena, "%s uses memory after %s, unless launches that signal each other put it first", name, freer);
            return remark_obstacle(arena, report, message, access->site);
        }
        /* A loop would repeat it, and one is enough for the verdict. */
        if (report_verdict(report) == VERDICT_VIOLATION && !review->driver->agenda->options->exhaustive) return;
        Finding finding = {.kind = KIND_OUT_OF_BOUNDS,
                           .message = arena_printf(arena, "%s uses memory that %s has released", name, freer),
                           .help = "release the memory only after its last use"};
        if (is_launch(user))
            VEC_PUSH(arena, finding.sites, (FindingSite){.site = access->site, .who = name, .what = "uses the memory"});
        add_host_site(arena, &finding, release->work);
        add_host_site(arena, &finding, user->work);
        VEC_PUSH(arena, report->findings, finding);
    }
}

static bool gives_an_address_twice(const Review *review) {
    Map freed = {0};
    VEC_EACH (work, review->workload->items) {
        if (!work->writes.count) continue;
        uint64_t address = work->writes.at->address;
        /* A graph's memory keeps its address on a GPU too. */
        if (work->kind == WORK_FREE && !work->graph) map_add(review->arena, &freed, KEY(address));
        if (work->kind == WORK_ALLOCATE && !work->graph && map_get(&freed, KEY(address))) return true;
    }
    return false;
}

void find_uses_after_free(const Review *review) {
    LateUses uses = late_uses(review);
    const Relays *relays = uses.count ? relays_of(review) : NULL;
    VEC_EACH (use, uses) judge_user(review, relays, use->release, use->user);
    if (gives_an_address_twice(review))
        remark_note(review->arena, remarks_on_workload(review),
                    "an address was freed and given out again; its use through the old pointer is outside the verdict");
}
