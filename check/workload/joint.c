#include "check/workload/joint.h"

#include "launch/contents.h"
#include "launch/usage.h"
#include "reports/explain/work.h"
#include <glib.h>

static uint32_t volume_of(const uint32_t sides[3]) { return sides[0] * sides[1] * sides[2]; }
static const Launch *launch_of(const Member *member) { return member->job->subject.launch; }

/* With the most registers that ptxas could give it. */
static uint64_t sms_needed(Arena *arena, const Member *member) {
    const Subject *subject = &member->job->subject;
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

static WorkOrder order_of(const Review *review, const Ordering *ordering, const Member *earlier, const Member *later) {
    return order_between(ordering, index_of(review, earlier->item), index_of(review, later->item));
}

const char *why_not_joinable(const Review *review, const Ordering *ordering, const Members *members) {
    if (members->count > MOST_MEMBERS) return arena_printf(review->arena, "they are more than %d", MOST_MEMBERS);
    const Launch *first = launch_of(members->at);
    VEC_EACH (member, *members) {
        const Launch *launch = launch_of(member);
        if (launch->cooperative) return "one is cooperative";
        if (volume_of(launch->cluster) != volume_of(first->cluster)) return "their clusters differ in size";
        uint64_t sms = sms_needed(review->arena, member);
        for (const Member *other = members->at; other < member; other++) {
            if (share_a_variable(launch, launch_of(other)) || have_other_constants(launch, launch_of(other)))
                return "each has its own copy of a module's variable";
            bool overlap = order_of(review, ordering, other, member) != ORDER_FULL;
            if (overlap && other->item->work->device == member->item->work->device)
                sms += sms_needed(review->arena, other);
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
    const Item *item = members->at[member].item;
    const Launch *launch = copy_of_launch(arena, launch_of(&members->at[member]));
    Intervals earlier = {0};
    for (size_t other = 0; other < member; other++) intervals_unite(arena, &earlier, &members->at[other].item->reach);
    VEC_EACH (home, launch->homes) VEC_PUSH(arena, joint->homes, *home);
    VEC_EACH (uncomputed, launch->uncomputed)
        if (!intervals_touch(&earlier, uncomputed->bytes)) VEC_PUSH(arena, joint->uncomputed, *uncomputed);
    VEC_EACH (buffer, launch->buffers) {
        bool is_reached = intervals_touch(&earlier, interval_at(buffer_address(launch, buffer), buffer->size));
        if (is_reached || has_buffer(joint, buffer)) continue;
        if (launch_find_buffer(joint, buffer->name) && !buffer->symbol)
            buffer->name = arena_printf(arena, "%s of launch %zu", buffer->name, member + 1);
        forget_changes(review, joint, buffer, item, VEC_LAST(*members).item);
        VEC_PUSH(arena, joint->buffers, *buffer);
    }
}

void joint_append(Arena *arena, Launch *joint, LaunchMember member) {
    const Launch *launch = member.launch;
    member.first_cta = joint->grid[0];
    VEC_PUSH(arena, joint->members, member);
    joint->grid[0] += launch_ctas(launch);
    joint->block[0] = MAX(joint->block[0], volume_of(launch->block));
    joint->shared = MAX(joint->shared, launch->shared);
    VEC_EACH (argument, launch->arguments) VEC_PUSH(arena, joint->arguments, *argument);
}

static void add_member(const Review *review, const Ordering *ordering, Launch *joint, const Members *members) {
    size_t place = joint->members.count;
    const Member *own = &members->at[place];
    LaunchMember member = {own->job->subject.kernel, launch_of(own), .device = own->item->work->device};
    for (size_t other = 0; other < place; other++) {
        WorkOrder order = order_of(review, ordering, &members->at[other], own);
        if (order == ORDER_FULL) member.starts_after |= 1U << other;
        if (order == ORDER_AT_WAIT) member.waits_for |= 1U << other;
    }
    joint_append(review->arena, joint, member);
    add_memory(review, joint, members, place);
}

static const Launch *joint_launch(const Review *review, const Ordering *ordering, const Members *members) {
    const Launch *first = launch_of(members->at);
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

Job *joint_job(const Review *review, const Ordering *ordering, const Members *members, const Intervals *kept) {
    const Launch *joint = joint_launch(review, ordering, members);
    VEC(uint64_t) key = {0};
    VEC_PUSH(review->arena, key, (uintptr_t)joint_job);
    VEC_PUSH(review->arena, key, kept ? digest_of_bytes(kept) : 0);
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
    job->subject = members->at->job->subject;
    job->subject.launch = joint;
    job->request.wants_footprints = true;
    job->purpose = kept ? JOB_HELPS : JOB_CHECKS;
    if (kept) intervals_unite(review->arena, &job->request.kept, kept);
    return job;
}

bool is_disturbed(const Review *review, const Item *member, const Footprint *footprint) {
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
