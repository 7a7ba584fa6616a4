/* A fault under an unknown condition is real only for the inputs that get there, so reporting it may split the
 * scenario. */
#include "extract/machine/faults.h"

#include "extract/machine/record.h"
#include "extract/machine/unknown.h"

void fault(Step *step, FindingKind kind, const char *format, ...) {
    if (is_guarded(step)) {
        Value anywhere = known(0);
        EACH_LANE (lane, step->lanes)
            anywhere = apply(step->terms, T_OR, anywhere, lane_value(&step->warp->guard, lane));
        if (!decide(step, anywhere)) return;
    }
    if (has_ended(step)) return;
    va_list arguments;
    va_start(arguments, format);
    emit_fault(step, OP_FAULT,
               (Fault){.kind = kind, .message = arena_vprintf(step->machine->arena, format, arguments)});
    va_end(arguments);
}
