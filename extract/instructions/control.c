/* Instructions that end a warp, only let time pass or concern other launches, and those that are not modelled. */
#include "extract/instructions/handlers.h"
#include "extract/machine/divergence.h"
#include "extract/machine/record.h"
#include "extract/machine/unknown.h"

void run_unknown(Step *step) {
    if (step->insn->obstacle)
        stop(step, "%s", step->insn->obstacle);
    else
        stop(step, "'%s' is not modelled", step->form->text);
}

/* With a multicast buffer in the launch, the decoder has replaced it by plain accesses. */
void run_multimem(Step *step) {
    stop(step, "'%s' needs multicast buffers in the launch, each with as many members", step->form->text);
}

/* Likewise where the launch has surface objects. */
void run_surface(Step *step) {
    stop(step, "'%s' needs the surface objects of a captured launch, with rows that are a multiple of its size",
         step->form->text);
}

void run_trap(Step *step) {
    if (require_certainty(step)) stop(step, "the kernel traps or fails an assert under this launch");
}

void run_nothing(Step *step) { (void)step; }

/* The first trigger of any thread counts for its CTA [PTX ISA, griddepcontrol]. */
void run_grid_control(Step *step) {
    RunningWarp *warp = step->warp;
    Dependency *dependency = &step->machine->extraction->dependency;
    if (!require_certainty(step)) return;
    if (form_says(step->form, "wait")) {
        warp->informed |= step->lanes;
        warp->cta->has_waited = true;
        dependency->waits = true;
    } else {
        warp->cta->has_triggered_early |= (step->lanes & ~warp->informed) != 0;
        dependency->triggers = true;
    }
}

void run_sleep(Step *step) { scatter(step); }
