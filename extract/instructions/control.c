/* Instructions that end a warp, only let time pass or concern other launches, and those that are not modelled. */
#include "extract/instructions/handlers.h"
#include "extract/machine/divergence.h"
#include "extract/machine/faults.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/unknown.h"
#include "extract/program/handles.h"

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

/* In a kernel that polls, an assert may be a watchdog, which only a wait of no realistic length trips. */
static bool may_depend_on_timing(const Machine *machine) {
    const bool *has = machine->program->has;
    return has[I_MBAR_TEST] || has[I_MBAR_TRY] || machine->extractor->flags.count ||
           extraction_has_draws(machine->extraction);
}

/* An assert limits the values that unknown data and ranges stand for (A39). */
static bool has_chosen_values(const Machine *machine) {
    const Extractor *extractor = machine->extractor;
    bool has_conditions = machine->extraction->conditions.count > extractor->premises.count;
    return has_conditions || extractor->has_pins || !machine->hooks->is_full_run;
}

void run_trap(Step *step) {
    if (!require_certainty(step)) return;
    if (step->insn->is_assert && !may_depend_on_timing(step->machine) && !has_chosen_values(step->machine))
        fault(step, KIND_FAILED_ASSERT, "an assert fails under this launch");
    stop(step, "the kernel traps or fails an assert under this launch");
}

/* Whether a pointer names this function. Data may pick among functions, but a pointer that is itself unknown could name
 * one that it never does. */
void run_is_callee(Step *step) {
    Terms *t = step->terms;
    EACH_LANE (lane, step->lanes) {
        Value pointer = read_operand(step, 1, lane);
        bool is_some_handle = interval_holds(FUNCTION_HANDLES, lowest(t, pointer)) &&
                              interval_holds(FUNCTION_HANDLES, highest(t, pointer));
        if (pointer.term && !is_some_handle) {
            if (is_usable(step, pointer, "the function to call"))
                stop(step, "this call goes through a pointer that is not known");
            return;
        }
        write_arg(step, item(step->insn, 0, 0), LANE_BIT(lane), apply(t, T_EQ, pointer, read_operand(step, 2, lane)));
    }
    settle_results(step);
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
