#include "base/map.h"

#include <string.h>
#define XXH_INLINE_ALL /* most keys are a few words */
#include <xxhash.h>

struct MapEntry {
    const void *key;
    uint64_t hash;
    uint32_t size, value;
};

static MapEntry *probe(const Map *map, uint64_t hash, const void *key, size_t size) {
    for (size_t index = hash;; index++) {
        MapEntry *entry = &map->entries[index & (map->capacity - 1)];
        if (!entry->key) return entry;
        if (entry->hash == hash && entry->size == size && (!size || memcmp(entry->key, key, size) == 0)) return entry;
    }
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? 4 * old.capacity : 16;
    map->entries = NEW_ARRAY(arena, MapEntry, map->capacity);
    for (size_t index = 0; index < old.capacity; index++) {
        const MapEntry *entry = &old.entries[index];
        if (entry->key) *probe(map, entry->hash, entry->key, entry->size) = *entry;
    }
}

uint32_t *map_slot(Arena *arena, Map *map, const void *key, size_t size) {
    if (3 * map->count >= 2 * map->capacity) grow(arena, map);
    uint64_t hash = XXH3_64bits(key, size);
    MapEntry *entry = probe(map, hash, key, size);
    if (!entry->key) {
        *entry = (MapEntry){.key = arena_copy(arena, key, size), .hash = hash, .size = (uint32_t)size};
        map->count++;
    }
    return &entry->value;
}

uint32_t map_get(const Map *map, const void *key, size_t size) {
    return map->count ? probe(map, XXH3_64bits(key, size), key, size)->value : 0;
}
