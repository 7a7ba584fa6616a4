/* Growing arrays that live in an arena. A zeroed one is empty. */
#ifndef WARPSPIN_BASE_VEC_H
#define WARPSPIN_BASE_VEC_H
#include "base/arena.h"
#include <stdint.h>
#include <stdlib.h>

#define VEC(Type)                                                                                                      \
    struct {                                                                                                           \
        Type *at;                                                                                                      \
        size_t count, capacity;                                                                                        \
    }

typedef VEC(uint32_t) Indexes;
typedef VEC(const char *) Strings;

static inline __attribute__((returns_nonnull)) void *vec_with_room(Arena *arena, void *items, size_t count,
                                                                   size_t *capacity, size_t item_size) {
    if (items && count < *capacity) return items;
    size_t old_size = *capacity * item_size;
    *capacity = *capacity ? 2 * *capacity : 4;
    return arena_grow(arena, items, old_size, *capacity * item_size);
}

/* Appends a value, which may itself use the array. Pointers into the array do not survive it. */
#define VEC_PUSH(arena, vec, ...)                                                                                      \
    do {                                                                                                               \
        __typeof__(*(vec).at) pushed_ = (__VA_ARGS__);                                                                 \
        (vec).at = vec_with_room(arena, (vec).at, (vec).count, &(vec).capacity, sizeof(__typeof__(pushed_)));          \
        (vec).at[(vec).count++] = pushed_;                                                                             \
    } while (0)

#define VEC_LAST(vec) ((vec).at[(vec).count - 1])
/* `item` points at each element in turn. The array must not grow meanwhile. */
#define VEC_EACH(item, vec) for (__typeof__(*(vec).at) *item = (vec).at; item && item < (vec).at + (vec).count; item++)
#define VEC_SORT(vec, compare) ((vec).count ? qsort((vec).at, (vec).count, sizeof *(vec).at, compare) : (void)0)

#define LENGTH(array) (sizeof(array) / sizeof *(array))
/* The result of a comparison function, for numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
