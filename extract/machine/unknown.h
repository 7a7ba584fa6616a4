/* Asking about values that may be unknown. `what` names the value in messages, as in "an address". */
#ifndef WARPSPIN_EXTRACT_MACHINE_UNKNOWN_H
#define WARPSPIN_EXTRACT_MACHINE_UNKNOWN_H
#include "extract/machine/machine.h"

/* The truth of a condition in this scenario. If both outcomes can occur, the other becomes a scenario of its own. */
bool decide(Step *step, Value condition);
/* Likewise, but the fault comes first: the run that avoids it can be long, and every later question must avoid it too.
 */
bool decide_on_fault(Step *step, Value happens);
/* Likewise for a number. False if the warp's run has ended instead. */
bool concrete(Step *step, Value value, const char *what, uint64_t *bits);
bool concrete_operand(Step *step, unsigned index, unsigned lane, const char *what, uint64_t *bits);
/* Whether an unknown value may steer the kernel. If not, the warp's run has ended. */
bool is_usable(Step *step, Value value, const char *what);
/* Whether some input of this scenario meets the condition. */
bool is_possible(Step *step, Value condition);
/* False, with the run set to repeat, if the lanes may not be here at all. */
bool require_certainty(Step *step);
/* For a value with too many outcomes. The message says which input to pin. */
void stop_unbounded(Step *step, Value value, const char *what);
const char *describe_unbounded(const Extractor *extractor, Arena *arena, Value value, const char *what);

#endif
