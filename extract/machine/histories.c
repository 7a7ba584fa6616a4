/* A spin that would have rejected a flag's earlier values does the same whether it starts early or late, and tickets
 * are drawn in the same sequence whoever draws them. Both spare scenarios. */
#include "extract/machine/histories.h"

#include "extract/machine/memory.h"
#include "extract/machine/polls.h"
#include "extract/machine/registers.h"
#include "extract/program/purpose.h"

#include <xxhash.h>

enum { MOST_TRIED_VALUES = 1 << 12 };

/* One write of a flag. */
typedef struct PastWrite {
    Value before;
    uint32_t time;
    uint32_t previous; /* 1 + the index of the flag's write before it, or 0 */
} PastWrite;

static void note_write(Machine *machine, uint64_t key, const Op *op, Value before) {
    FlagState *flags = &machine->flags;
    uint32_t *newest = map_slot(machine->arena, &flags->newest_write, KEY(key, (uint64_t)op->flag.bytes));
    VEC_PUSH(machine->arena, flags->past_writes, (PastWrite){before, op->time, *newest});
    *newest = (uint32_t)flags->past_writes.count;
}

static bool all_reject(const Step *step, Lanes lanes, Value value) {
    if (value.term) return false;
    EACH_LANE (lane, lanes)
        if (!spin_rejects(step, lane, value.bits)) return false;
    return true;
}

static void note_spin(const Step *step, uint64_t key, const Op *op, Value now) {
    Machine *machine = step->machine;
    /* Most rounds fail, and are forgotten. */
    if (now.term || spin_rejects(step, first_lane(op->lanes), now.bits)) return;
    uint32_t since = 0;
    uint32_t next = map_get(&machine->flags.newest_write, KEY(key, (uint64_t)op->flag.bytes));
    for (unsigned tried = 0; next && tried < MOST_TRIED_VALUES; tried++) {
        const PastWrite *write = &machine->flags.past_writes.at[next - 1];
        if (!all_reject(step, op->lanes, write->before)) break;
        since = write->time;
        next = write->previous;
    }
    if (since) *map_slot(machine->arena, &machine->extraction->rejections, KEY(op->time)) = since;
}

static void note_ticket(const Step *step, const Op *op, Value drawn) {
    const Form *form = step->form;
    bool counts = has(form, W_add) || has(form, W_inc) || has(form, W_dec);
    if (!counts || form->types[0].class > TYPE_SIGNED || op->space != SPACE_GLOBAL || drawn.term) return;
    if (op->lanes & (op->lanes - 1) || purpose_of(step->machine->program, step->pc) & PURPOSE_INDEXES) return;
    Value operand = read_operand(step, form->has_result + 1, first_lane(op->lanes));
    if (operand.term) return;
    uint64_t operation = XXH3_64bits(KEY(has(form, W_inc), has(form, W_dec), (uint64_t)op->flag.bytes, operand.bits));
    VEC_PUSH(step->machine->arena, step->machine->extraction->tickets, (Ticket){op->time, drawn.bits, operation});
}

void note_history(const Step *step, uint64_t key, const Op *op) {
    Machine *machine = step->machine;
    /* With ages, the order of the run is not the order of the values. */
    if (machine->script.has_ages || (size_t)op->flag.bytes > sizeof(uint64_t)) return;
    if (op->flags & (IS_GRID_BARRIER | IS_STUCK)) return;
    Value now = memory_load(machine, key, (unsigned)op->flag.bytes);
    if (op->mode != MODE_READ) note_write(machine, key, op, now);
    if (op->mode == MODE_UPDATE && !op->flags) note_ticket(step, op, now);
    if (op->mode == MODE_READ && op->flags == IS_SPINNING && op->scope) note_spin(step, key, op, now);
}
