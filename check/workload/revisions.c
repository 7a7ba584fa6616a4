/* A launch file can lack a buffer, or give bytes that the launch will not find. */
#include "check/workload/state.h"

#include "launch/contents.h"
#include <glib.h>

static void forget_bytes(const Review *review, const Item *item, Launch *launch, const Intervals *forgotten) {
    Arena *arena = review->arena;
    /* A buffer replaces the variable's initializer. */
    VEC_EACH (home, launch->homes) {
        const PtxVariable *variable = home->variable;
        if (!intervals_touch(forgotten, interval_at(home->address, variable->size))) continue;
        if (launch_find_buffer(launch, variable->name)) continue;
        VEC_PUSH(arena, launch->buffers, (Buffer){variable->name, variable->name, .size = variable->size});
        if (variable->initial && !variable->relocations.count)
            contents_set(arena, &VEC_LAST(launch->buffers).contents, 0, variable->size, variable->initial);
    }
    VEC_EACH (buffer, launch->buffers) {
        Interval whole = interval_at(address_in(review, item, launch, buffer), buffer->size);
        VEC_EACH (bytes, *forgotten) {
            Interval both = interval_common(whole, *bytes);
            if (!whole.start || both.start >= both.end) continue;
            contents_forget(arena, &buffer->contents, both.start - whole.start, both.end - both.start);
            buffer->is_untouched = false;
        }
    }
}

static Job *revised_job(const Review *review, const Item *item, const Job *old, const Revision *revision) {
    Arena *arena = review->arena;
    Job *job =
        job_with_key(review->driver, KEY((uintptr_t)old, (uintptr_t)revised_job, digest_of_bytes(&revision->added),
                                         digest_of_bytes(&revision->forgotten)));
    if (job->subject.launch) return job;
    Launch *launch = copy_of_launch(arena, old->subject.launch);
    forget_bytes(review, item, launch, &revision->forgotten);
    VEC_EACH (bytes, revision->forgotten) VEC_PUSH(arena, launch->uncomputed, (Uncomputed){*bytes, revision->kernel});
    VEC_EACH (bytes, revision->added) {
        const char *name = arena_printf(arena, "the buffer at 0x%lx", bytes->start);
        VEC_PUSH(arena, launch->buffers, (Buffer){name, .address = bytes->start, .size = bytes->end - bytes->start});
        VEC_PUSH(arena, launch->uncomputed, (Uncomputed){*bytes, revision->kernel});
    }
    job->subject = old->subject;
    job->subject.launch = launch;
    job->purpose = old->purpose;
    job->request = old->request;
    if (old->is_done) queue_job(review->driver, job);
    return job;
}

void revise_item(Review *review, Item *item, const Revision *revision) {
    item->first = revised_job(review, item, item->first, revision);
    item->alone = item->first;
    if (item->first_preferred) item->first_preferred = revised_job(review, item, item->first_preferred, revision);
    item->preferred = item->first_preferred;
    item->needs_earlier_stores = false;
    if (!revision->added.count) return;
    item->reach = reach_of(review->arena, item->first->subject.launch, &item->constants);
    review->has_new_reach = true;
}

void forget_overtaken(Review *review, Overtaken more) {
    Arena *arena = review->arena;
    Overtaken *all = &review->overtaken;
    all->first = all->bytes.count ? MIN(all->first, more.first) : more.first;
    all->writer = more.writer;
    intervals_unite(arena, &all->bytes, &more.bytes);
    /* A copy has passed on what capture took them to hold. */
    for (const Item *item = review->items + all->first; item < review->items + review->count; item++)
        if (intervals_meet(&item->plain.all.read, &all->bytes))
            intervals_unite(arena, &all->bytes, &item->plain.all.written);
    for (Item *item = review->items + all->first; item < review->items + review->count; item++) {
        if (!item->first) continue;
        Revision revision = {.forgotten = intervals_common(arena, &item->reach, &all->bytes), .kernel = all->writer};
        if (revision.forgotten.count) revise_item(review, item, &revision);
    }
}
