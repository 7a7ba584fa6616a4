/* Indexes that are made from floats. */
#ifndef WARPSPIN_EXTRACT_MACHINE_FLOAT_RANGES_H
#define WARPSPIN_EXTRACT_MACHINE_FLOAT_RANGES_H
#include "extract/machine/machine.h"

/* The `result` of a conversion to an integer, with the bounds that clamps and tests of its `source` give it. For every
 * input that gets here it has the same value. */
Value bound_conversion(const Step *step, Value source, Value result);
/* Whether a call converts a float that tests or clamps have limited on both sides, though it may be NaN. */
bool converts_limited_float(const Extractor *extractor, uint32_t call, Value guard);
/* The condition that each integer in `value` which is made from a float lies within `limit` of 0, and within the bounds
 * that the guard gives it. Unlike bound_conversion, this also knows a bound on one side. */
Value conversions_keep_ranges(Extractor *extractor, Arena *arena, Value value, Value guard, double limit);

#endif
