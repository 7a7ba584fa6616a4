/* Launches that may run at once and of which one writes a flag that steers another are a group. A group is checked as
 * one launch whose grid has the CTAs of them all, so the search covers their schedules as it does a single grid's. */
#include "check/workload/state.h"

#include "launch/contents.h"
#include "launch/usage.h"
#include "reports/explain/work.h"
#include "reports/wording.h"
#include <glib.h>

typedef VEC(Item *) Members;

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

static uint32_t volume_of(const uint32_t sides[3]) { return sides[0] * sides[1] * sides[2]; }
static const Launch *launch_of(const Item *item) { return item->alone->subject.launch; }

/* With the most registers that ptxas could give it. */
static uint64_t sms_needed(Arena *arena, const Item *item) {
    const Subject *subject = &item->alone->subject;
    KernelUsage usage = kernel_usage(arena, subject->kernel);
    CtaNeeds needs = launch_needs(subject->launch, &usage);
    if (!needs.registers) needs.registers = kernel_register_cap(subject->kernel);
    unsigned per_sm = MAX(occupancy_ctas(&needs), 1);
    return (launch_ctas(subject->launch) + per_sm - 1) / per_sm;
}

static bool share_a_variable(const Launch *a, const Launch *b) {
    VEC_EACH (one, a->homes)
        VEC_EACH (other, b->homes)
            if (g_str_equal(one->variable->name, other->variable->name) && one->address != other->address &&
                one->variable->name[0] != '$' && !g_str_has_prefix(one->variable->name, "__unnamed"))
                return true;
    return false;
}

static bool have_other_constants(const Launch *a, const Launch *b) {
    VEC_EACH (one, a->buffers) {
        const Buffer *other = launch_find_buffer(b, one->name);
        if (!one->symbol || buffer_address(a, one) || !other) continue;
        Launch first = {.buffers = {(Buffer *)one, 1, 1}};
        Launch second = {.buffers = {(Buffer *)other, 1, 1}};
        Arena *arena = arena_new();
        bool differ = !g_str_equal(launch_digest(arena, &first), launch_digest(arena, &second));
        arena_free(arena);
        if (differ) return true;
    }
    return false;
}

static uint32_t index_of(const Review *review, const Item *item) { return (uint32_t)(item - review->items); }

static const char *why_not_joinable(const Review *review, const Ordering *ordering, const Members *members) {
    if (members->count > MOST_MEMBERS) return arena_printf(review->arena, "they are more than %d", MOST_MEMBERS);
    const Launch *first = launch_of(members->at[0]);
    VEC_EACH (member, *members) {
        const Launch *launch = launch_of(*member);
        if (launch->cooperative) return "one is cooperative";
        if (volume_of(launch->cluster) != volume_of(first->cluster)) return "their clusters differ in size";
        uint64_t sms = sms_needed(review->arena, *member);
        for (Item **other = members->at; other < member; other++) {
            if (share_a_variable(launch, launch_of(*other)) || have_other_constants(launch, launch_of(*other)))
                return "each has its own copy of a module's variable";
            bool overlap = order_between(ordering, index_of(review, *other), index_of(review, *member)) != ORDER_FULL;
            if (overlap && (*other)->work->device == (*member)->work->device) sms += sms_needed(review->arena, *other);
        }
        if (sms > launch->sms) return "they may not fit on their device at once";
    }
    return NULL;
}

/* What an item outside the group may write. */
static const Intervals *written_by(const Item *item) {
    const Footprint *footprint = footprint_of(item);
    bool is_known = footprint && (!is_launch(item) || job_of(item)->effects.is_complete);
    return is_known ? &footprint->all.written : &item->reach;
}

/* The joint launch has one memory. Bytes that other work changes between two members hold no one value there. */
static void forget_changes(const Review *review, Launch *joint, Buffer *buffer, const Item *from, const Item *to) {
    Interval whole = interval_at(buffer_address(joint, buffer), buffer->size);
    for (const Item *item = from; item < to; item++) {
        if (item->group == from->group) continue;
        VEC_EACH (written, *written_by(item)) {
            Interval bytes = interval_common(*written, whole);
            if (bytes.start >= bytes.end) continue;
            contents_forget(review->arena, &buffer->contents, bytes.start - whole.start, bytes.end - bytes.start);
            const char *writer = is_launch(item) ? item->work->kernel : work_name(review->arena, item->work);
            VEC_PUSH(review->arena, joint->uncomputed, (Uncomputed){bytes, writer});
        }
    }
}

static bool has_buffer(const Launch *joint, const Buffer *buffer) {
    VEC_EACH (known, joint->buffers)
        if (buffer->symbol ? g_strcmp0(known->symbol, buffer->symbol) == 0 : known->address == buffer->address)
            return true;
    return false;
}

/* A buffer starts as the first member that reaches it finds it. */
static void add_memory(const Review *review, Launch *joint, const Members *members, size_t member) {
    Arena *arena = review->arena;
    const Item *item = members->at[member];
    const Launch *launch = copy_of_launch(arena, launch_of(item));
    Intervals earlier = {0};
    for (size_t other = 0; other < member; other++) intervals_unite(arena, &earlier, &members->at[other]->reach);
    VEC_EACH (home, launch->homes) VEC_PUSH(arena, joint->homes, *home);
    VEC_EACH (uncomputed, launch->uncomputed)
        if (!intervals_touch(&earlier, uncomputed->bytes)) VEC_PUSH(arena, joint->uncomputed, *uncomputed);
    VEC_EACH (buffer, launch->buffers) {
        bool is_reached = intervals_touch(&earlier, interval_at(buffer_address(launch, buffer), buffer->size));
        if (is_reached || has_buffer(joint, buffer)) continue;
        if (launch_find_buffer(joint, buffer->name) && !buffer->symbol)
            buffer->name = arena_printf(arena, "%s of launch %zu", buffer->name, member + 1);
        forget_changes(review, joint, buffer, item, VEC_LAST(*members));
        VEC_PUSH(arena, joint->buffers, *buffer);
    }
}

static void add_member(const Review *review, const Ordering *ordering, Launch *joint, const Members *members) {
    size_t place = joint->members.count;
    const Item *item = members->at[place];
    const Launch *launch = launch_of(item);
    LaunchMember member = {item->alone->subject.kernel, launch, item->work->device, .first_cta = joint->grid[0]};
    for (size_t other = 0; other < place; other++) {
        WorkOrder order = order_between(ordering, index_of(review, members->at[other]), index_of(review, item));
        if (order == ORDER_FULL) member.starts_after |= 1U << other;
        if (order == ORDER_AT_WAIT) member.waits_for |= 1U << other;
    }
    VEC_PUSH(review->arena, joint->members, member);
    joint->grid[0] += launch_ctas(launch);
    joint->block[0] = MAX(joint->block[0], volume_of(launch->block));
    joint->shared = MAX(joint->shared, launch->shared);
    VEC_EACH (argument, launch->arguments) VEC_PUSH(review->arena, joint->arguments, *argument);
    add_memory(review, joint, members, place);
}

static const Launch *joint_launch(const Review *review, const Ordering *ordering, const Members *members) {
    const Launch *first = launch_of(members->at[0]);
    Launch *joint = NEW(review->arena, Launch);
    *joint = (Launch){.kernel = first->kernel,
                      .grid = {0, 1, 1},
                      .block = {0, 1, 1},
                      .cluster = {volume_of(first->cluster), 1, 1},
                      .arch = first->arch,
                      .sms = first->sms,
                      .carveout = -1};
    Buffer gates = {.name = "the end of a launch", .address = LAUNCH_GATES, .size = MOST_MEMBERS * sizeof(uint32_t)};
    contents_set(review->arena, &gates.contents, 0, gates.size, NULL);
    VEC_PUSH(review->arena, joint->buffers, gates);
    while (joint->members.count < members->count) add_member(review, ordering, joint, members);
    return joint;
}

/* Groups that repeat with the same memory and order share a job. */
static Job *joint_job(const Review *review, const Ordering *ordering, const Members *members) {
    const Launch *joint = joint_launch(review, ordering, members);
    VEC(uint64_t) key = {0};
    VEC_PUSH(review->arena, key, (uintptr_t)joint_job);
    VEC_EACH (member, joint->members) {
        VEC_PUSH(review->arena, key, (uintptr_t)member->launch);
        VEC_PUSH(review->arena, key,
                 (uint64_t)member->device << 32 | member->starts_after << MOST_MEMBERS | member->waits_for);
    }
    VEC_EACH (uncomputed, joint->uncomputed) {
        VEC_PUSH(review->arena, key, uncomputed->bytes.start);
        VEC_PUSH(review->arena, key, uncomputed->bytes.end);
    }
    Job *job = job_with_key(review->driver, key.at, key.count * sizeof *key.at);
    if (job->subject.launch) return job;
    job->subject = members->at[0]->alone->subject;
    job->subject.launch = joint;
    job->request.wants_footprints = true;
    return job;
}

static void join_group(const Review *review, const Ordering *ordering, const Members *members) {
    const char *refusal = why_not_joinable(review, ordering, members);
    Job *job = refusal ? NULL : joint_job(review, ordering, members);
    VEC_EACH (member, *members) {
        (*member)->refusal = refusal;
        (*member)->joint = job;
        (*member)->member = (uint32_t)(member - members->at);
    }
}

void rejoin_groups(Review *review) {
    const Ordering *ordering = NULL;
    Members *groups = NEW_ARRAY(review->arena, Members, review->count);
    for (Item *item = review->items; item < review->items + review->count; item++)
        if (item->group) VEC_PUSH(review->arena, groups[item->group - 1], item);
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

/* Each member fits on its device, so the order in which CTAs start does not matter. */
static void drop_launch_order(Report *report) {
    size_t kept = 0;
    VEC_EACH (finding, report->findings)
        if (finding->assumption != ASSUME_CTA_LAUNCH_ORDER) report->findings.at[kept++] = *finding;
    report->findings.count = kept;
    report->relied_on[ASSUME_CTA_LAUNCH_ORDER] = false;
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
                 arena_printf(arena, "CTAs %u-%u are %s on device %u", cta, cta + launch_ctas(launch_of(item)) - 1,
                              work_name(arena, item->work), item->work->device));
    }
    return arena_printf(arena, "launches that signal each other were checked as one grid: %s",
                        joined(arena, parts, ", "));
}

/* The joint run has left out the work between its members, which is sound only if that leaves their protocol alone. */
static bool is_disturbed(const Review *review, const Item *member) {
    const Footprint *footprint = footprint_of(member);
    const Item *last = member;
    for (const Item *item = member; item < review->items + review->count; item++)
        if (item->group == member->group) last = item;
    for (const Item *item = member; footprint && item < last; item++) {
        if (item->group == member->group) continue;
        if (intervals_meet(written_by(item), &footprint->all.flags) ||
            intervals_meet(written_by(item), &footprint->all.written))
            return true;
    }
    return false;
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
    if (is_disturbed(review, item))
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
