/* A check finds out that a spin rejects a value by extracting again. A model or a skeleton's file must be told. */
#include "extract/machine/awaits.h"

#include "extract/machine/memory.h"
#include "extract/machine/polls.h"
#include "extract/machine/script.h"
#include "skeleton/warps.h"

enum { MOST_TRIED_SUMS = 1024 };

/* The latest write of a flag, or its latest run of commuting additions. */
typedef struct FlagChange {
    uint64_t key;
    unsigned size;
    Value before;
    bool commutes;
    uint32_t addend; /* 0 unless all add the same: otherwise the sums on the way depend on the order */
    uint32_t writes;
} FlagChange;

/* NULL unless it was of just these bytes. */
static FlagChange *latest_change(const FlagState *flags, uint64_t key, unsigned size) {
    uint32_t place = map_get(&flags->latest, KEY(key));
    for (unsigned byte = 1; byte < size; byte++)
        if (map_get(&flags->latest, KEY(key + byte)) != place) return NULL;
    FlagChange *change = place ? &flags->changes.at[place - 1] : NULL;
    return change && change->key == key && change->size == size ? change : NULL;
}

static void note_write(Machine *machine, uint64_t key, const Op *op) {
    FlagState *flags = &machine->flags;
    unsigned size = (unsigned)op->flag.bytes;
    bool commutes = op->flags & IS_COMMUTING;
    FlagChange *latest = latest_change(flags, key, size);
    if (latest && latest->commutes && commutes) {
        if (latest->addend != op->flag.addend) latest->addend = 0;
        latest->writes++;
        return;
    }
    FlagChange change = {.key = key, .size = size, .commutes = commutes, .addend = op->flag.addend, .writes = 1};
    if (size <= sizeof(uint64_t)) change.before = memory_load(machine, key, size);
    VEC_PUSH(machine->arena, flags->changes, change);
    for (unsigned byte = 0; byte < size; byte++)
        *map_slot(machine->arena, &flags->latest, KEY(key + byte)) = (uint32_t)flags->changes.count;
}

static bool awaits_change(const Step *step, unsigned lane, const FlagChange *change) {
    Value now = memory_load(step->machine, change->key, change->size);
    if (now.term || change->before.term || spin_rejects(step, lane, now.bits)) return false;
    for (uint64_t done = 0; done < change->writes; done++) {
        uint64_t value = change->before.bits + done * change->addend;
        if (!spin_rejects(step, lane, value)) return false;
    }
    return true;
}

static bool awaits_latest_change(const Step *step, uint64_t key, const Op *op) {
    bool is_strong_spin = op->flags == IS_SPINNING && op->scope && step->form->opcode == I_LD;
    if (!is_strong_spin || op->lanes != step->lanes || (size_t)op->flag.bytes > sizeof(uint64_t)) return false;
    const FlagChange *change = latest_change(&step->machine->flags, key, (unsigned)op->flag.bytes);
    if (!change || change->writes > MOST_TRIED_SUMS || (change->writes > 1 && !change->addend)) return false;
    EACH_LANE (lane, op->lanes)
        if (!awaits_change(step, lane, change)) return false;
    return true;
}

void note_flag_op(const Step *step, uint64_t key, Op *op) {
    Machine *machine = step->machine;
    /* Under turns, the latest write to run need not be the latest in coherence order. */
    if (!machine->extractor->finds_awaited_writes || machine->script.turns.count) return;
    if (op->mode == MODE_READ)
        op->flag.awaited = awaits_latest_change(step, key, op);
    else
        note_write(machine, key, op);
}

static int by_time(const void *a, const void *b) { return COMPARE((*(Op *const *)a)->time, (*(Op *const *)b)->time); }

void count_awaited_writes(const Extractor *extractor, Skeleton *skeleton) {
    if (!extractor->finds_awaited_writes) return;
    Arena *scratch = arena_new();
    VEC(Op *) flags = {0};
    EACH_OP (op, cta, skeleton)
        if (op->kind == OP_FLAG) VEC_PUSH(scratch, flags, op);
    VEC_SORT(flags, by_time);
    Map writes = {0}; /* so far, by byte */
    VEC_EACH (entry, flags) {
        Op *op = *entry;
        uint32_t before = map_get(&writes, KEY(op->space, op->cta, op->address));
        if (op->flag.awaited) op->flag.awaited = before <= UINT16_MAX ? (uint16_t)before : 0;
        for (uint64_t byte = 0; op->mode != MODE_READ && byte < (uint64_t)op->flag.bytes; byte++)
            ++*map_slot(scratch, &writes, KEY(op->space, op->cta, op->address + byte));
    }
    arena_free(scratch);
}
