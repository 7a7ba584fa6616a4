/* Finding Op.access.likeness, which says that the order of two writes does not matter. */
#ifndef WARPSPIN_EXTRACT_MACHINE_AGREEMENT_H
#define WARPSPIN_EXTRACT_MACHINE_AGREEMENT_H
#include "extract/machine/places.h"

/* Equal for atomics and reductions that commute. */
uint32_t operation_likeness(const Step *step);
/* For a copy that several lanes issue alike. It says nothing of values, and only tells it from those of other lanes. */
uint32_t issuers_likeness(const Step *step, Lanes lanes);
/* Equal for stores that write equal values wherever both write; 0 if that is not known. */
uint32_t value_likeness(const Step *step, const Spread *spread, const Operand *values);
/* Gives a store its likeness, and marks it if its own lanes write one value to one place. */
void compare_values(Step *step, const Spread *spread, const Operand *values, Op *access);
/* Keeps what the op just emitted writes, if its values are to be compared. */
void keep_written(Step *step, const Spread *spread, const Op *op);

#endif
