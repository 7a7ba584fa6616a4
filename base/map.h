/* A hash table from byte strings to numbers, for interning. It lives in an arena, and a zeroed one is empty. */
#ifndef WARPSPIN_BASE_MAP_H
#define WARPSPIN_BASE_MAP_H
#include "base/arena.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct MapEntry MapEntry;

typedef struct {
    MapEntry *entries;
    size_t count, capacity;
} Map;

/* The key's value, which starts at 0. The key is copied; the pointer lasts until the next call. */
uint32_t *map_slot(Arena *arena, Map *map, const void *key, size_t size);
/* The key's value, or 0. */
uint32_t map_get(const Map *map, const void *key, size_t size);
/* For a map that serves as a set. Returns whether the key is new. */
static inline bool map_add(Arena *arena, Map *map, const void *key, size_t size) {
    uint32_t *slot = map_slot(arena, map, key, size);
    bool is_new = !*slot;
    *slot = 1;
    return is_new;
}

/* The last two arguments of these, for a key made of numbers. */
#define KEY(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

#endif
