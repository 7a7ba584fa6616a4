/* Shapes, and recording an access that has one. */
#ifndef WARPSPIN_EXTRACT_MACHINE_FOOTPRINTS_H
#define WARPSPIN_EXTRACT_MACHINE_FOOTPRINTS_H
#include "extract/machine/places.h"

typedef VEC(Run) Runs;

/* Sorts the runs, merges those that touch and have the same lanes, and returns their shape. */
uint32_t shape_of(Machine *machine, Run *runs, size_t count);
/* The same for runs in lane order, which recur often enough to be looked up. */
uint32_t shape_of_lanes(Machine *machine, Run *runs, size_t count);
/* One run, of all lanes. */
uint32_t solid_shape(Machine *machine, uint64_t size);
/* For layouts that are costly to work out. A key's first word tells one kind of layout from another. */
bool find_cached_shape(const Machine *machine, const uint64_t *key, size_t key_size, uint32_t *shape);
uint32_t cache_shape(Machine *machine, const uint64_t *key, size_t key_size, Runs *runs);

/* Emits `access` with its shape at the place, and forgets the values that a write replaces unless `keeps_values`. */
void record_access(Step *step, Op access, const Place *place, bool keeps_values);
/* The step has stored values that were not computed. */
void skip_store(Step *step, uint64_t key, uint64_t size);

#endif
