/* The memory that passes from one grid of a family to the next. */
#ifndef WARPSPIN_CHECK_FAMILY_LEGACY_H
#define WARPSPIN_CHECK_FAMILY_LEGACY_H
#include "check/workload/effects.h"

typedef struct {
    Arena *arena;
    Launch launch;     /* the device, the buffers and their uncomputed bytes; no shape and no arguments */
    Intervals written; /* by any grid so far */
    Intervals freed;
} Legacy;

/* With the memory that the parent found. If that has `conditions`, no unknown byte is a free input to its children. */
Legacy legacy_new(Arena *arena, const Launch *parent, const Buffers *memory, bool has_conditions);
/* `stores` has the values of some bytes of `written`. */
void legacy_write(Legacy *legacy, const char *kernel, const Intervals *written, const Stores *stores);
/* Those that it does not have yet. */
void legacy_add_blocks(Legacy *legacy, const Intervals *blocks);
/* The written bytes whose values are known. */
Stores legacy_stores(const Legacy *legacy);

#endif
