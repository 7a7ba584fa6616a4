/* Most tickets are compared at once, and then forgotten. Two values that leave the same in every register that is still
 * needed after that arithmetic lead to the same future. */
#include "extract/machine/ticket_reach.h"

#include "extract/machine/lookahead.h"
#include "extract/machine/memory.h"
#include "extract/machine/registers.h"
#include "extract/program/stretch.h"

/* A model has fewer processes than the first, and a CTA no more threads than the second. */
enum { FURTHEST_REACH = 256, FURTHEST_SHARED_REACH = 1024 };

/* The arithmetic that follows an atomic, and what it leaves behind. */
typedef struct {
    const Step *atomic;
    unsigned lane;
    uint32_t end;
    Lookahead own; /* with the value that this run gives */
    bool is_live[MOST_FORESEEN];
} Window;

/* Goes on from the atomic, up to `end` at most. Returns where it stops. */
static uint32_t look_ahead(const Window *window, uint64_t value, uint32_t end, Lookahead *ahead) {
    const Step *step = window->atomic;
    const Insn *insns = step->machine->program->insns.at;
    *ahead = (Lookahead){.step = step, .lane = window->lane};
    Type type = step->form->types[0];
    VEC_EACH (result, step->insn->defs)
        lookahead_write(ahead, *result, truncated(step->terms, known(value), type.bits));
    uint32_t pc = step->pc + 1;
    for (; pc < end; pc++) {
        bool leaves_registers = !insns[pc].sliced || insns[pc].form->opcode == I_FENCE;
        if (!leaves_registers && !lookahead_compute(ahead, &insns[pc])) break;
    }
    return pc;
}

static Window window_after(const Step *step, unsigned lane, uint64_t value) {
    const Program *program = step->machine->program;
    Window window = {.atomic = step, .lane = lane};
    /* The last of a block may be a branch, and liveness is asked for at an instruction. */
    uint32_t last = block_at(program, step->pc)->end - 1;
    window.end = look_ahead(&window, value, last, &window.own);
    for (size_t place = 0; place < window.own.count; place++)
        window.is_live[place] = register_is_live(program, window.end, window.own.registers[place]);
    return window;
}

static bool leaves_the_same(const Window *window, uint64_t value) {
    Lookahead other;
    look_ahead(window, value, window->end, &other);
    for (size_t place = 0; place < window->own.count; place++)
        if (window->is_live[place] && !same_value(window->own.values[place], other.values[place])) return false;
    return true;
}

static uint16_t count_alike(const Window *window, uint64_t value, uint64_t stride, uint64_t most) {
    uint16_t count = 0;
    while (count < most && leaves_the_same(window, value += stride)) count++;
    return count;
}

void find_ticket_reach(const Step *step, uint64_t key, Op *op) {
    const Form *form = step->form;
    bool wraps = has(form, W_inc);
    bool is_integer = form->types[0].class <= TYPE_SIGNED && op->flag.bytes * 8 == form->types[0].bits;
    if (!(wraps || has(form, W_add)) || !is_integer || lane_count(op->lanes) != 1) return;
    unsigned lane = first_lane(op->lanes);
    Value value = memory_load(step->machine, key, (unsigned)op->flag.bytes);
    Value given = read_operand(step, form->has_result + 1, lane);
    given = truncated(step->terms, given, form->types[0].bits);
    if (value.term || given.term) return;
    /* Below its limit, an increment adds 1 [PTX ISA, atom]. */
    if (wraps && value.bits >= given.bits) return;
    uint64_t addend = wraps ? 1 : given.bits;
    if (!addend || addend > UINT32_MAX) return;

    Window window = window_after(step, lane, value.bits);
    op->flag.addend = (uint32_t)addend;
    uint64_t most = op->space == SPACE_SHARED ? FURTHEST_SHARED_REACH : FURTHEST_REACH;
    uint64_t stride = op->space != SPACE_SHARED ? addend : (int32_t)addend < 0 && op->flag.bytes == 4 ? UINT64_MAX : 1;
    op->flag.reach.earlier = count_alike(&window, value.bits, -stride, wraps ? MIN(value.bits, most) : most);
    op->flag.reach.later =
        count_alike(&window, value.bits, stride, wraps ? MIN(given.bits - 1 - value.bits, most) : most);
}
