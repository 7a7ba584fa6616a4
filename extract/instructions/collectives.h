/* What collectives over fixed lanes have in common with those among peers. */
#ifndef WARPSPIN_EXTRACT_INSTRUCTIONS_COLLECTIVES_H
#define WARPSPIN_EXTRACT_INSTRUCTIONS_COLLECTIVES_H
#include "extract/machine/machine.h"

/* The selects that the two sides of a branch leave around a value. */
enum { MERGE_DEPTH = 2 };

/* The lane that a shuffle reads for `lane`, and whether that lies within its segment [PTX ISA, shfl.sync]. */
Value source_lane(const Step *own, unsigned lane, Value *in_range);
void read_sources(const Step *step, Lanes members, Value *values);
void write_lanes_result(const Step *step, unsigned element, Lanes lanes, Value value);
/* The condition under which a value is `wanted`, as far as its selects show. */
Value selects_value(Terms *t, Value value, Value wanted, unsigned depth);
Value value_of_source(Terms *t, Value source, Lanes candidates, const Value *values, Value otherwise);
Value result_of_vote(const Step *step, Value ballot, Value all, Value any);
/* The result for one lane, which takes part with those in `mask`. */
Value reduced_for_lane(const Step *step, Lanes members, const Value *values, unsigned lane, Value mask);

/* among_peers.c. False if the collective is not one of each group of peers by itself. */
bool run_among_peers(Step *step);

#endif
