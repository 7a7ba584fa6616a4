/* Instructions that end a warp, or only let time pass, and those that are not modelled. */
#include "extract/instructions/handlers.h"
#include "extract/machine/divergence.h"
#include "extract/machine/record.h"
#include "extract/machine/unknown.h"

void run_unknown(Step *step) {
    if (step->form->opcode == I_CALL)
        stop(step, "this call is indirect or recurses too deeply, or its function has no body here");
    else
        stop(step, "'%s' is not modelled", step->form->text);
}

void run_trap(Step *step) {
    if (require_certainty(step)) stop(step, "the kernel traps or fails an assert under this launch");
}

void run_nothing(Step *step) { (void)step; }

void run_sleep(Step *step) { scatter(step); }
