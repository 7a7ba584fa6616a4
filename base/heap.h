/* A binary heap of numbers, with the least on top. It lives in an arena, and a zeroed one is empty. */
#ifndef WARPSPIN_BASE_HEAP_H
#define WARPSPIN_BASE_HEAP_H
#include "base/vec.h"

typedef VEC(uint64_t) Heap;

void heap_push(Arena *arena, Heap *heap, uint64_t number);
/* Removes the least, which is `at[0]`. */
void heap_pop(Heap *heap);

#endif
