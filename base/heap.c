#include "base/heap.h"

#include <assert.h>

void heap_push(Arena *arena, Heap *heap, uint64_t number) {
    size_t place = heap->count;
    VEC_PUSH(arena, *heap, number);
    while (place && heap->at[(place - 1) / 2] > number) {
        heap->at[place] = heap->at[(place - 1) / 2];
        place = (place - 1) / 2;
    }
    heap->at[place] = number;
}

void heap_pop(Heap *heap) {
    assert(heap->count);
    uint64_t last = heap->at[--heap->count];
    size_t place = 0;
    for (size_t child = 1; child < heap->count; child = 2 * place + 1) {
        if (child + 1 < heap->count && heap->at[child + 1] < heap->at[child]) child++;
        if (last <= heap->at[child]) break;
        heap->at[place] = heap->at[child];
        place = child;
    }
    heap->at[place] = last;
}
