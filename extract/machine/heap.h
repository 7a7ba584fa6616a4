/* The blocks that malloc gives a kernel. Each is an area of its own, which no other block ever takes over. */
#ifndef WARPSPIN_EXTRACT_MACHINE_HEAP_H
#define WARPSPIN_EXTRACT_MACHINE_HEAP_H
#include "extract/machine/machine.h"

/* A block that no earlier run had has this one repeated. */
uint64_t heap_allocate(Step *step, unsigned lane, uint64_t size);
/* Whether this launch, or another of its family, has any block. */
bool heap_has_blocks(const Extractor *extractor);
void heap_free(Machine *machine, const Area *block);
/* Reports an access to an object of global memory, if that is a block which has been freed. */
void heap_check_access(Step *step, uint64_t object_address);

#endif
