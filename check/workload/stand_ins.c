#include "check/workload/stand_ins.h"

#include "check/workload/joint.h"
#include <assert.h>
#include <glib.h>
#include <string.h>

enum { MOST_BYTES = 1 << 20, MOST_INTERVALS = 256, WORD = 4 };
#define OWN_WORD (LAUNCH_GATES + (1 << 20))

static_assert(MOST_MEMBERS <= 16, "a StandIn has a bit for each member");

/* A write stores what was there, so the members find what they did without it. */
static void append_loop(GString *text, size_t number, Interval bytes, bool writes) {
    unsigned size = (bytes.start | bytes.end) % WORD ? 1 : WORD;
    g_string_append_printf(text, "mad.wide.u32 %%at, %%lane, %u, %lu; ", size, bytes.start);
    g_string_append_printf(text, "LOOP%zu: setp.ge.u64 %%p, %%at, %lu; @%%p bra END%zu; ", number, bytes.end, number);
    g_string_append_printf(text, "ld.global.u%u %%value, [%%at]; ", 8 * size);
    if (writes) g_string_append_printf(text, "st.global.u%u [%%at], %%value; ", 8 * size);
    g_string_append_printf(text, "add.u64 %%at, %%at, %u; bra LOOP%zu; END%zu: ", size * WARP_SIZE, number, number);
}

/* It is all on line 1, where no other kernel has an instruction. Of its cluster, only the first CTA acts. */
static const PtxFunction *kernel_for(Arena *arena, const Intervals *bytes, bool writes) {
    g_autoptr(GString) text = g_string_new(".version 8.0 .target sm_70 .address_size 64 .entry stand_in() { "
                                           ".reg .u32 %lane, %value; .reg .u64 %at; .reg .pred %p; "
                                           "mov.u32 %lane, %ctaid.x; setp.ne.u32 %p, %lane, 0; @%p ret; "
                                           "mov.u32 %lane, %tid.x; ");
    for (size_t index = 0; index < bytes->count; index++) append_loop(text, index, bytes->at[index], writes);
    g_string_append(text, "ret; }\n");
    const PtxModule *module = ptx_parse(arena, &(Diag){0}, "stand-in", arena_strdup(arena, text->str), text->len);
    assert(module);
    return module->functions.at[0];
}

static void add_stand_in(Arena *arena, Launch *joint, StandIn stand_in, const Intervals *bytes) {
    for (size_t place = 0; place < joint->members.count; place++) {
        uint32_t bit = 1U << joint->members.count;
        if (stand_in.precedes_start >> place & 1) joint->members.at[place].starts_after |= bit;
        if (stand_in.precedes_wait >> place & 1) joint->members.at[place].waits_for |= bit;
    }
    Launch *launch = NEW(arena, Launch);
    *launch = (Launch){.grid = {joint->cluster[0], 1, 1},
                       .block = {WARP_SIZE, 1, 1},
                       .cluster = {joint->cluster[0], 1, 1},
                       .arch = joint->arch,
                       .sms = joint->sms};
    const PtxFunction *kernel = kernel_for(arena, bytes, stand_in.writes);
    joint_append(arena, joint, (LaunchMember){kernel, launch, stand_in.device, .starts_after = stand_in.follows});
}

static uint64_t key_of(StandIn stand_in) {
    return (stand_in_place(stand_in) << 8 | stand_in.device) << 1 | stand_in.writes;
}

Job *job_with_stand_ins(const Review *review, const Job *joint, const Trial *trial) {
    Arena *arena = review->arena;
    if (joint->subject.launch->members.count + trial->count > MOST_MEMBERS) return NULL;
    if (trial->bytes.count > MOST_INTERVALS || intervals_size(&trial->bytes) > MOST_BYTES) return NULL;
    Job *job = job_with_key(review->driver, KEY((uintptr_t)joint, digest_of_bytes(&trial->bytes), trial->count,
                                                key_of(trial->stand_ins[0]), key_of(trial->stand_ins[1])));
    if (job->subject.launch) return job;
    Launch *launch = copy_of_launch(arena, joint->subject.launch);
    Intervals bytes = trial->bytes;
    if (!bytes.count) {
        VEC_PUSH(arena, launch->buffers, (Buffer){"a stand-in's word", .address = OWN_WORD, .size = WORD});
        intervals_add(arena, &bytes, interval_at(OWN_WORD, WORD));
    }
    for (size_t index = 0; index < trial->count; index++) add_stand_in(arena, launch, trial->stand_ins[index], &bytes);
    job->subject = joint->subject;
    job->subject.launch = launch;
    return job;
}
