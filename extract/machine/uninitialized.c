/* Reads of shared memory that nothing has written. A write that comes later in the run is either ordered after the
 * read, or races with it. */
#include "extract/machine/uninitialized.h"

#include "extract/machine/record.h"

#include <string.h>

enum { WORD = 4 };

static bool *written_bytes(const Machine *machine, RunningCta *cta) {
    if (cta->written) return cta->written;
    cta->written =
        NEW_ARRAY(cta->arena, bool, (size_t)machine->program->dynamic_shared_start + machine->launch->shared);
    memset(cta->written + RESERVED_SHARED_START, true, RESERVED_SHARED_SIZE);
    return cta->written;
}

void note_shared_access(Step *step, RunningCta *owner, const Op *access) {
    const Machine *machine = step->machine;
    bool writes = access->mode != MODE_READ;
    /* What a copy or an mma reads may be padding. */
    bool reads = access->mode != MODE_WRITE && access->unit == UNIT_THREAD;
    if (!reads && !writes) return;
    bool *written = written_bytes(machine, owner);
    bool is_uncertain = access->flags & IS_UNCERTAIN;
    Lanes found = 0;
    Lanes missed = 0;
    uint64_t end = (uint64_t)machine->program->dynamic_shared_start + machine->launch->shared;
    const Shape *shape = &machine->skeleton->shapes.at[access->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        uint64_t start = access->address + (uint64_t)run->offset;
        if (!(run->lanes & access->lanes) || start >= end) continue;
        size_t length = MIN(run->length, end - start);
        /* An uncertain read takes any part of its runs, and a word may hold padding. */
        size_t piece = is_uncertain ? length : WORD;
        for (size_t at = 0; reads && at < length; at += piece)
            *(memchr(written + start + at, true, MIN(piece, length - at)) ? &found : &missed) |=
                run->lanes & access->lanes;
        if (writes) memset(written + start, true, length);
    }
    if (!(is_uncertain ? missed & ~found : missed)) return;
    /* The writer may yet come, before the barrier at which this warp did not wait. */
    if (step->warp->has_skipped_barrier)
        rely_on(step->machine, ASSUME_UNWRITTEN_IS_UNUSED);
    else
        warn(step, (Fault){KIND_UNINITIALIZED_READ, ASSUME_UNWRITTEN_IS_UNUSED,
                           "this reads shared memory that nothing has written", 0});
}
