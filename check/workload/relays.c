/* The search decides whether a group orders two accesses. The group is run again with a stand-in for each of the two
 * that is no member, and orders them if that shows no race. */
#include "check/workload/relays.h"

#include "check/workload/stand_ins.h"
#include "reports/explain/work.h"
#include "skeleton/inlining.h"
#include <glib.h>
#include <string.h>
#include <xxhash.h>

enum {
    MOST_TRIALS = 64,
    MOST_PLACINGS = 1 << 26, /* items times members */
};

typedef VEC(const Item *) Group;
typedef VEC(const Group *) Groups;

struct Relays {
    const Review *review;
    const Ordering *usual;
    const Ordering *weakest; /* on which a proof rests; NULL if none is tried */
    VEC(Group) groups;
    Map trials; /* by job */
    Overtaken overtaken;
};

Relays *relays_of(const Review *review) {
    Arena *arena = review->arena;
    Relays *relays = NEW(arena, Relays);
    relays->review = review;
    Map numbers = {0}; /* by group: 1 + an index */
    uint64_t members = 0;
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (!item->group) continue;
        uint32_t *number = map_slot(arena, &numbers, KEY(item->group));
        if (!*number) {
            VEC_PUSH(arena, relays->groups, (Group){0});
            *number = (uint32_t)relays->groups.count;
        }
        VEC_PUSH(arena, relays->groups.at[*number - 1], item);
        members++;
    }
    if (members) relays->usual = order_items(review, AS_ON_HARDWARE);
    if (!relays->usual) return NULL;
    if (members * review->count <= MOST_PLACINGS) relays->weakest = order_items(review, AT_WEAKEST);
    return relays;
}

/* ORDER_NONE also if `second` is not the later one. */
static WorkOrder order_of(const Relays *relays, const Ordering *ordering, const Item *first, const Item *second) {
    if (first >= second) return ORDER_NONE;
    return order_between(ordering, index_of(relays->review, first), index_of(relays->review, second));
}

uint64_t relays_place(const Relays *relays, const Item *item) {
    if (!relays->weakest) return 0;
    uint64_t digest = 0;
    VEC_EACH (group, relays->groups)
        VEC_EACH (member, *group) {
            WorkOrder before = order_of(relays, relays->weakest, item, *member);
            WorkOrder after = order_of(relays, relays->weakest, *member, item);
            digest = XXH3_64bits(KEY(digest, before, after));
        }
    return digest;
}

static bool is_or_precedes(const Relays *relays, const Item *first, const Item *second) {
    return first == second || order_of(relays, relays->usual, first, second) != ORDER_NONE;
}

/* One that has ended before `from`, or that starts after `to`, cannot. */
static bool may_lie_between(const Relays *relays, const Group *group, const Item *from, const Item *to) {
    bool is_over = true;
    bool is_to_come = true;
    VEC_EACH (member, *group) {
        is_over &= order_of(relays, relays->usual, *member, from) == ORDER_FULL;
        is_to_come &= order_of(relays, relays->usual, to, *member) == ORDER_FULL;
    }
    return !is_over && !is_to_come;
}

/* The groups that `from` may lead to, directly or through others. None if they do not lead on to `to`. */
static Groups route(Arena *arena, const Relays *relays, const Item *from, const Item *to) {
    Groups candidates = {0};
    VEC_EACH (group, relays->groups)
        if (may_lie_between(relays, group, from, to)) VEC_PUSH(arena, candidates, group);
    Groups reached = {0};
    Group informed = {0};
    Map seen = {0}; /* groups and items */
    bool arrives = false;
    VEC_PUSH(arena, informed, from);
    for (size_t next = 0; next < informed.count; next++)
        VEC_EACH (group, candidates) {
            const Item *source = informed.at[next];
            /* Within a group, whoever can be informed was so at once. */
            if (next && source->group == (*group)->at[0]->group) continue;
            Group senders = {0};
            VEC_EACH (member, **group)
                if (senders.count < 2 && is_or_precedes(relays, source, *member)) VEC_PUSH(arena, senders, *member);
            if (!senders.count) continue;
            if (map_add(arena, &seen, KEY((uintptr_t)*group))) VEC_PUSH(arena, reached, *group);
            VEC_EACH (receiver, **group) {
                if (senders.count == 1 && senders.at[0] == *receiver) continue;
                if (!map_add(arena, &seen, KEY((uintptr_t)*receiver))) continue;
                VEC_PUSH(arena, informed, *receiver);
                arrives |= is_or_precedes(relays, *receiver, to);
            }
        }
    return arrives ? reached : (Groups){0};
}

bool may_lead(const Relays *relays, const Item *from, const Item *to) {
    Arena *scratch = arena_new();
    bool leads = route(scratch, relays, from, to).count != 0;
    arena_free(scratch);
    return leads;
}

static StandIn stand_in_for(const Relays *relays, const Ordering *ordering, const Group *group, Side side) {
    StandIn stand_in = {.device = side.item->work->device, .writes = side.access->mode != MODE_READ};
    for (size_t place = 0; place < group->count; place++) {
        WorkOrder before = order_of(relays, ordering, side.item, group->at[place]);
        WorkOrder after = order_of(relays, ordering, group->at[place], side.item);
        if (before == ORDER_FULL) stand_in.precedes_start |= 1U << place;
        if (before == ORDER_AT_WAIT) stand_in.precedes_wait |= 1U << place;
        if (after == ORDER_FULL || (after == ORDER_AT_WAIT && !side.access->is_early)) stand_in.follows |= 1U << place;
    }
    return stand_in;
}

/* Whether the trial has a race that the group alone lacks, or leans on a further assumption. */
static bool shows_more(const Report *trial, const Report *alone) {
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++) {
        /* The gates that order the stand-ins bring this one. */
        if (assumption == ASSUME_CONVERGED_LANES) continue;
        if (trial->relied_on[assumption] && !alone->relied_on[assumption]) return true;
    }
    VEC_EACH (finding, trial->findings)
        if (finding->kind == KIND_GLOBAL_RACE && !has_finding_like(alone, finding)) return true;
    return false;
}

/* `site` is that of the member which must take part, or NULL. */
static bool shows_race(const Report *trial, const Site *site) {
    VEC_EACH (finding, trial->findings) {
        if (finding->kind != KIND_GLOBAL_RACE || finding->severity != SEVERITY_ERROR || finding->assumption) continue;
        VEC_EACH (own, finding->sites)
            if (!site || is_same_place(&own->site, site)) return true;
    }
    return false;
}

/* The start and end of a kernel may act as fences, and a trial gives them none. So its race may be none if a flag has
 * no order of its own. */
static bool has_unordered_flags(const Group *group) {
    const Effects *effects = &group->at[0]->joint->effects;
    VEC_EACH (reader, effects->footprints)
        VEC_EACH (footprint, effects->footprints)
            VEC_EACH (access, footprint->accesses) {
                const char *opcode = access->site.opcode;
                bool has_order = strstr(opcode, ".acquire") || strstr(opcode, ".release") || strstr(opcode, ".acq_rel");
                if (!has_order && intervals_meet(&access->possible, &reader->all.flags)) return true;
            }
    return false;
}

static bool is_certain(const Access *access) {
    return intervals_size(&access->certain) == intervals_size(&access->possible);
}

static Relay try_group(Relays *relays, const Group *group, Side earlier, Side later) {
    const Review *review = relays->review;
    Job *joint = group->at[0]->joint;
    if (!relays->weakest || !joint || !is_whole_and_verified(joint)) return RELAY_UNSURE;
    Trial trial = {0};
    const Site *site = NULL;
    bool is_exact = !has_unordered_flags(group);
    const Side sides[] = {earlier, later};
    for (size_t index = 0; index < LENGTH(sides); index++) {
        Side side = sides[index];
        if (side.item->group == group->at[0]->group) {
            site = &side.access->site;
            trial.bytes = intervals_common(review->arena, &earlier.access->possible, &later.access->possible);
            is_exact &= is_certain(sides[1 - index].access);
            continue;
        }
        StandIn weakest = stand_in_for(relays, relays->weakest, group, side);
        StandIn usual = stand_in_for(relays, relays->usual, group, side);
        is_exact &= stand_in_place(weakest) == stand_in_place(usual);
        trial.stand_ins[trial.count++] = weakest;
    }
    Job *job = job_with_stand_ins(review, joint, &trial);
    if (!job || (relays->trials.count == MOST_TRIALS && !job->is_done)) return RELAY_UNSURE;
    if (!job->is_done) map_add(review->arena, &relays->trials, KEY(job->id));
    queue_job(review->driver, job);
    if (!run_queued_jobs(review->driver)) return RELAY_UNSURE;
    if (is_whole_and_verified(job) && !shows_more(&job->report, &joint->report)) return RELAY_ORDERS;
    return is_exact && shows_race(&job->report, site) ? RELAY_NONE : RELAY_UNSURE;
}

/* The two are ordered, and the one that was issued later may come first. */
static Relay judge_overtaking(Relays *relays, Side earlier, Side later) {
    const Review *review = relays->review;
    /* That order would be a use of memory that does not exist. */
    if (earlier.item->work->kind == WORK_ALLOCATE || later.item->work->kind == WORK_FREE) return RELAY_UNSURE;
    Intervals bytes = intervals_common(review->arena, &earlier.access->possible, &later.access->possible);
    uint32_t first = index_of(review, earlier.item);
    bool is_forgotten = first >= review->overtaken.first;
    VEC_EACH (interval, bytes) is_forgotten &= intervals_cover(&review->overtaken.bytes, *interval);
    if (is_forgotten) return RELAY_ORDERS;
    Overtaken *overtaken = &relays->overtaken;
    const WorkItem *writer = (later.access->mode == MODE_READ ? earlier : later).item->work;
    overtaken->first = overtaken->bytes.count ? MIN(overtaken->first, first) : first;
    overtaken->writer = writer->kernel ? writer->kernel : work_name(review->arena, writer);
    intervals_unite(review->arena, &overtaken->bytes, &bytes);
    return RELAY_UNSURE;
}

Relay relay_between(Relays *relays, Side earlier, Side later) {
    Arena *scratch = arena_new();
    Groups groups = route(scratch, relays, earlier.item, later.item);
    Groups back = route(scratch, relays, later.item, earlier.item);
    VEC_EACH (group, back)
        if (!groups.count || *group != groups.at[0]) VEC_PUSH(scratch, groups, *group);
    Relay relay = RELAY_NONE;
    for (size_t index = 0; index < groups.count && relay != RELAY_ORDERS; index++)
        relay = try_group(relays, groups.at[index], earlier, later);
    arena_free(scratch);
    if (relay == RELAY_ORDERS) return back.count ? judge_overtaking(relays, earlier, later) : relay;
    /* Several groups may order together what none does alone. */
    return groups.count > 1 ? RELAY_UNSURE : relay;
}

Overtaken relays_overtaken(const Relays *relays) { return relays->overtaken; }
