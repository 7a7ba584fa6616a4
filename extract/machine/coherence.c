/* Flag accesses that take an earlier place in coherence order than in the run: a read that sees an old write, and a
 * write that is overwritten by one which ran before it [PTX ISA, Memory Consistency Model]. A scenario's turns say
 * which do. */
#include "extract/machine/coherence.h"

#include "extract/machine/flags.h"
#include "extract/machine/memory.h"
#include "extract/machine/places.h"

#include <assert.h>
#include <string.h>

/* One write of a flag, with what it replaced. */
typedef struct FlagWrite {
    uint64_t key;
    unsigned size;
    bool is_update, commutes;
    bool was_read; /* some read has seen what it wrote */
    Value old[WIDEST_FLAG];
} FlagWrite;

static bool overlaps(const FlagWrite *write, uint64_t key, unsigned size) {
    return intervals_overlap(interval_at(write->key, write->size), interval_at(key, size));
}

/* The index of the `age`th write of these bytes from the end; for an age of 0, the end itself. */
static size_t write_of_age(const Machine *machine, uint64_t key, unsigned size, uint32_t age) {
    size_t index = machine->coherence.writes.count;
    while (age && index) age -= overlaps(&machine->coherence.writes.at[--index], key, size);
    return age ? SIZE_MAX : index;
}

static void load_bytes(Machine *machine, uint64_t key, unsigned size, Value *bytes) {
    for (unsigned index = 0; index < size; index++) bytes[index] = memory_load(machine, key + index, 1);
}

static void store_bytes(Machine *machine, uint64_t key, unsigned size, const Value *bytes) {
    for (unsigned index = 0; index < size; index++) memory_store(machine, key + index, 1, bytes[index]);
}

static void insert_write(Machine *machine, size_t index, FlagWrite write) {
    VEC_PUSH(machine->arena, machine->coherence.writes, write);
    FlagWrite *place = &machine->coherence.writes.at[index];
    memmove(place + 1, place, (machine->coherence.writes.count - 1 - index) * sizeof *place);
    *place = write;
}

static void rewind_flag(Step *step, uint64_t key, unsigned size, const Op *access, FlagAccess flagged) {
    assert(size <= WIDEST_FLAG);
    Machine *machine = step->machine;
    size_t next = write_of_age(machine, key, size, flagged.age);
    if (next == SIZE_MAX) {
        machine->extraction->strayed = machine->progress.halted = true;
        return;
    }
    size_t source = write_of_age(machine, key, size, flagged.age + 1);
    if (source != SIZE_MAX && access->mode != MODE_WRITE && !(flagged.flags & IS_COMMUTING))
        machine->coherence.writes.at[source].was_read = true;
    if (flagged.age) {
        const FlagWrite *later = &machine->coherence.writes.at[next];
        load_bytes(machine, key, size, machine->coherence.newest);
        store_bytes(machine, key, size, later->old + (key - later->key));
    }
    if (access->mode == MODE_READ) return;
    FlagWrite write = {
        .key = key, .size = size, .is_update = access->mode == MODE_UPDATE, .commutes = flagged.flags & IS_COMMUTING};
    load_bytes(machine, key, size, write.old);
    insert_write(machine, next, write);
}

void rewind_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged) {
    /* Only a turn has an age, and then all its lanes are at one flag. */
    if (!flagged.lanes || !step->machine->script.has_ages) return;
    for (Lanes left = flagged.lanes; left;) {
        uint64_t key = spread->places[first_lane(left)].key;
        rewind_flag(step, key, spread->size, access, flagged);
        EACH_LANE (lane, left)
            if (spread->places[lane].key == key) left &= ~LANE_BIT(lane);
    }
}

static Value word_of(Terms *terms, const Value *bytes, unsigned size) {
    Value word = known(0);
    for (unsigned index = 0; index < size; index++)
        word = apply(terms, T_OR, word, apply_to(terms, T_SHL, bytes[index], 8UL * index));
    return word;
}

static void add_to_bytes(Terms *terms, Value *bytes, unsigned size, Value addend) {
    Value sum = apply(terms, T_ADD, word_of(terms, bytes, size), addend);
    for (unsigned index = 0; index < size; index++) bytes[index] = bit_field(terms, sum, 8 * index, 8);
}

/* The updates that follow a late write build on it. That may change no value that was seen: false if it would. */
static bool pass_on(Machine *machine, const FlagWrite *late) {
    Terms *terms = machine->terms;
    Value now[WIDEST_FLAG];
    load_bytes(machine, late->key, late->size, now);
    bool changes = false;
    for (unsigned index = 0; index < late->size; index++) changes |= !same_value(now[index], late->old[index]);
    if (!changes) return true;
    unsigned word_size = MIN(late->size, sizeof(uint64_t));
    Value addend = apply(terms, T_SUB, word_of(terms, now, word_size), word_of(terms, late->old, word_size));
    bool is_first = true;
    for (FlagWrite *next = (FlagWrite *)late + 1; next <= &VEC_LAST(machine->coherence.writes); next++) {
        if (!overlaps(next, late->key, late->size)) continue;
        Value *old = next->old + (late->key - next->key);
        if (is_first)
            memcpy(old, now, late->size * sizeof *now);
        else
            add_to_bytes(terms, old, word_size, addend);
        if (!next->is_update) return true;
        if (!next->commutes || next->was_read || next->size != late->size) return false;
        is_first = false;
    }
    add_to_bytes(terms, machine->coherence.newest, word_size, addend);
    return true;
}

void restore_flags(Step *step, const Spread *spread, const Op *access, FlagAccess flagged) {
    Machine *machine = step->machine;
    if (!flagged.lanes || !flagged.age || machine->progress.halted) return;
    uint64_t key = spread->places[first_lane(flagged.lanes)].key;
    if (access->mode != MODE_READ &&
        !pass_on(machine, &machine->coherence.writes.at[write_of_age(machine, key, spread->size, flagged.age + 1)]))
        machine->extraction->is_void = machine->progress.halted = true;
    store_bytes(machine, key, spread->size, machine->coherence.newest);
}
