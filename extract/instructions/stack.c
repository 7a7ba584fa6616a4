/* alloca hands out the end of a thread's frame [PTX ISA, Stack Manipulation Instructions]. An access that
 * strays from one block to another is not noticed. */
#include "extract/instructions/handlers.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/terms/span.h"

enum { DEFAULT_ALIGNMENT = 8 };

static uint64_t stack_base(const Step *step) { return step->machine->program->stack_start; }

void run_alloca(Step *step) {
    uint64_t alignment = MAX(item(step->insn, 2, 0)->value, DEFAULT_ALIGNMENT);
    EACH_LANE (lane, step->lanes) {
        /* An unknown size takes the most that it can be. */
        Value size = read_operand(step, 1, lane);
        Span sizes = span_of(step->terms, size, lane_value(&step->warp->guard, lane));
        uint64_t next = stack_base(step) + step->warp->stack_used[lane];
        uint64_t padding = (alignment - next % alignment) % alignment;
        uint64_t room = STACK_BYTES - step->warp->stack_used[lane];
        if (padding > room || !span_is_within(sizes, 0, room - padding)) {
            if (!size.term) return stop(step, "alloca takes more than the %d bytes that are followed", STACK_BYTES);
            if (is_usable(step, size, "the size of an alloca")) stop_unbounded(step, size, "the size of an alloca");
            return;
        }
        step->warp->stack_used[lane] += (uint32_t)(padding + sizes.first + sizes.width);
        write_arg(step, item(step->insn, 0, 0), LANE_BIT(lane), known(next + padding));
    }
    settle_results(step);
}

void run_stack_save(Step *step) {
    EACH_LANE (lane, step->lanes)
        write_arg(step, item(step->insn, 0, 0), LANE_BIT(lane), known(stack_base(step) + step->warp->stack_used[lane]));
    settle_results(step);
}

/* Where unknown data may skip this, the blocks stay taken, which costs only room. */
void run_stack_restore(Step *step) {
    EACH_LANE (lane, is_guarded(step) ? 0 : step->lanes) {
        Value saved = read_operand(step, 0, lane);
        uint64_t used = saved.bits - stack_base(step);
        if (!saved.term && used <= step->warp->stack_used[lane]) step->warp->stack_used[lane] = (uint32_t)used;
    }
}
