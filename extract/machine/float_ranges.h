/* Indexes that are made from floats. */
#ifndef WARPSPIN_EXTRACT_MACHINE_FLOAT_RANGES_H
#define WARPSPIN_EXTRACT_MACHINE_FLOAT_RANGES_H
#include "extract/machine/machine.h"

/* The `result` of a conversion to an integer, with the bounds that clamps and tests of its `source` give it. For every
 * input that gets here it has the same value. */
Value bound_conversion(const Step *step, Value source, Value result);

#endif
