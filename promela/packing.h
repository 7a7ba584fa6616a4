/* Promela's numbers have 32 bits, so a model packs the global memory that its ops touch. Packing keeps the order of
 * addresses, and so which bytes overlap. It also keeps their alignment, and distances within a buffer if they fit. */
#ifndef WARPSPIN_PROMELA_PACKING_H
#define WARPSPIN_PROMELA_PACKING_H
#include "skeleton/skeleton.h"

/* Rewrites the global addresses, shapes and regions of a skeleton that shares none of those arrays with another. */
void pack_global_memory(Arena *arena, Skeleton *skeleton);

#endif
