/* A hash table from byte strings to numbers, for interning. It lives in an arena, and a zeroed one is empty. */
#ifndef WARPSPIN_BASE_MAP_H
#define WARPSPIN_BASE_MAP_H
#include "base/arena.h"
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

/* The last two arguments of both, for a key made of numbers. */
#define KEY(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

#endif
