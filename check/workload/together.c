/* Launches that may run at once and of which one writes a flag that steers another are a group. A group is checked as
 * one joint launch. */
#include "check/workload/joint.h"

#include "reports/explain/work.h"
#include "reports/wording.h"
#include <glib.h>

typedef struct {
    Review *review;
    uint32_t *parents; /* a union-find over items; a root is the first of its group */
} Grouping;

static uint32_t root_of(const Grouping *grouping, uint32_t index) {
    while (grouping->parents[index] != index) {
        grouping->parents[index] = grouping->parents[grouping->parents[index]];
        index = grouping->parents[index];
    }
    return index;
}

/* Whether `writer` may write these flags. One that hung or was called off has not shown all that it writes. */
static bool may_signal(const Item *writer, const Bytes *bytes, const Intervals *flags) {
    const Effects *effects = &job_of(writer)->effects;
    bool is_partial = (effects->stuck_flags.count || effects->is_called_off) && bytes == &footprint_of(writer)->all;
    return intervals_meet(is_partial ? &writer->reach : &bytes->written, flags);
}

static void unite_if_signalling(void *data, uint32_t earlier, uint32_t later, WorkOrder order) {
    Grouping *grouping = data;
    const Item *a = &grouping->review->items[earlier];
    const Item *b = &grouping->review->items[later];
    const Bytes *first = &footprint_of(a)->all;
    const Bytes *second = order == ORDER_AT_WAIT ? &footprint_of(b)->early : &footprint_of(b)->all;
    if (!may_signal(a, first, &second->flags) && !may_signal(b, second, &first->flags)) return;
    uint32_t one = root_of(grouping, earlier);
    uint32_t other = root_of(grouping, later);
    grouping->parents[MAX(one, other)] = MIN(one, other);
}

/* Each launch that can reach a flag is a class of its own. NULL if there is no flag. */
static const uint32_t *signalling_classes(const Review *review) {
    Intervals flags = {0};
    Map seen = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        const Footprint *footprint = footprint_of(item);
        if (footprint && map_add(review->arena, &seen, KEY((uintptr_t)footprint)))
            VEC_EACH (flag, footprint->all.flags) intervals_add(review->arena, &flags, *flag);
    }
    if (!flags.count) return NULL;
    intervals_tidy(&flags);
    uint32_t *classes = NEW_ARRAY(review->arena, uint32_t, review->count);
    for (uint32_t index = 0; index < review->count; index++) {
        const Item *item = &review->items[index];
        if (item->alone && footprint_of(item) && intervals_meet(&item->reach, &flags)) classes[index] = index + 1;
    }
    return classes;
}

static void join_group(const Review *review, const Ordering *ordering, const Members *members) {
    const char *refusal = why_not_joinable(review, ordering, members);
    Job *job = refusal ? NULL : joint_job(review, ordering, members, NULL);
    VEC_EACH (member, *members) {
        Item *item = &review->items[index_of(review, member->item)];
        item->refusal = refusal;
        item->joint = job;
        item->member = (uint32_t)(member - members->at);
    }
}

void rejoin_groups(Review *review) {
    const Ordering *ordering = NULL;
    Members *groups = NEW_ARRAY(review->arena, Members, review->count);
    for (Item *item = review->items; item < review->items + review->count; item++)
        if (item->group) VEC_PUSH(review->arena, groups[item->group - 1], (Member){item, item->alone});
    for (uint32_t root = 0; root < review->count; root++) {
        if (!groups[root].count) continue;
        if (!ordering) ordering = order_items(review, AS_ON_HARDWARE);
        if (ordering) join_group(review, ordering, &groups[root]);
    }
}

/* Groups only grow: a joint run may show flags that its members never came to alone. */
bool join_launches(Review *review) {
    const uint32_t *classes = signalling_classes(review);
    const Ordering *ordering = classes ? order_items(review, AS_ON_HARDWARE) : NULL;
    if (!ordering) return false;
    Grouping grouping = {review, NEW_ARRAY(review->arena, uint32_t, review->count)};
    for (uint32_t index = 0; index < review->count; index++)
        grouping.parents[index] = review->items[index].group ? review->items[index].group - 1 : index;
    order_visit_pairs(ordering, classes, unite_if_signalling, &grouping);
    bool has_grown = false;
    for (uint32_t index = 0; index < review->count; index++) {
        uint32_t root = root_of(&grouping, index);
        if (root == index) continue;
        has_grown |= review->items[index].group != root + 1;
        review->items[index].group = root + 1;
        review->items[root].group = root + 1;
    }
    if (has_grown) rejoin_groups(review);
    return has_grown;
}

static bool overlap_on_one_device(const Launch *joint) {
    for (size_t later = 0; later < joint->members.count; later++)
        for (size_t earlier = 0; earlier < later; earlier++) {
            const LaunchMember *member = &joint->members.at[later];
            if (member->device == joint->members.at[earlier].device && !(member->starts_after >> earlier & 1))
                return true;
        }
    return false;
}

static const char *members_in_words(const Review *review, const Item *first) {
    Arena *arena = review->arena;
    Strings parts = {0};
    for (const Item *item = first; parts.count < first->joint->subject.launch->members.count; item++) {
        if (item->group != first->group) continue;
        uint32_t cta = item->joint->subject.launch->members.at[item->member].first_cta;
        VEC_PUSH(arena, parts,
                 arena_printf(arena, "CTAs %u-%u are %s on device %u", cta,
                              cta + launch_ctas(item->alone->subject.launch) - 1, work_name(arena, item->work),
                              item->work->device));
    }
    return arena_printf(arena, "launches that signal each other were checked as one grid: %s",
                        joined(arena, parts, ", "));
}

/* A dependent launch may not start until this one has triggered, which the joint run does not wait for. */
static bool is_steered_by_dependent(const Item *item) {
    const Job *job = item->joint;
    for (size_t later = item->member + 1; later < job->effects.footprints.count; later++) {
        bool is_dependent = job->subject.launch->members.at[later].waits_for >> item->member & 1;
        const Intervals *written = &job->effects.footprints.at[later].early.written;
        if (is_dependent && intervals_meet(written, &footprint_of(item)->all.flags)) return true;
    }
    return false;
}

static void remark_on_member(const Review *review, const Item *item) {
    Arena *arena = review->arena;
    Report *report = remarks_on(review, item, NULL);
    const Effects *effects = &item->joint->effects;
    drop_launch_order(&item->joint->report);
    remark_note(arena, report, members_in_words(review, &review->items[item->group - 1]));
    if (is_disturbed(review, item, footprint_of(item)))
        remark_obstacle(
            arena, report,
            "other work writes this launch's flags or results while its group runs, which the model leaves out",
            (Site){0});
    if (is_steered_by_dependent(item))
        remark_obstacle(arena, report,
                        "this launch reads a flag that its own dependent launch writes, and whether that has started "
                        "by then is not modelled",
                        (Site){0});
    if (!effects->spins || !overlap_on_one_device(item->joint->subject.launch)) return;
    Finding finding = {
        .kind = KIND_DEADLOCK,
        .assumption = ASSUME_STREAMS_OVERLAP,
        .message = "a launch waits for another on the same device, which ends only if the two really run at once"};
    VEC_PUSH(arena, finding.sites, (FindingSite){effects->spin_site, NULL, "spins on a flag"});
    remark_assumption(review, report, finding);
}

void remark_on_groups(const Review *review) {
    Map done = {0};
    for (const Item *item = review->items; item < review->items + review->count; item++) {
        if (item->refusal)
            remark_obstacle(
                review->arena, remarks_on(review, item, NULL),
                arena_printf(
                    review->arena,
                    "this launch and others signal each other through flags, and cannot be checked together: %s",
                    item->refusal),
                (Site){0});
        else if (item->joint && map_add(review->arena, &done, KEY(item->joint->id, item->member)))
            remark_on_member(review, item);
    }
}
