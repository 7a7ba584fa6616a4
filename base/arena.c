#include "base/arena.h"

#include "base/supervisor.h"
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From LARGE bytes on, an allocation has a block to itself, so that a growing array can move without waste. */
enum { LARGE = 16 * 1024 };
/* Shared blocks double, as most arenas are small and short-lived, and each block must be cleared. */
enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 128 * 1024 };

/* AddressSanitizer sees an overrun only at the end of a block. */
#ifdef ARENA_SEPARATE_BLOCKS
enum { FEWEST_BYTES_ALONE = 1 };
#else
enum { FEWEST_BYTES_ALONE = LARGE };
#endif

typedef struct Block {
    alignas(max_align_t) struct Block *previous;
    struct Block *next;
} Block;

struct Arena {
    Block ring;
    char *unused;
    size_t room;
    size_t block_size; /* of the last shared one */
    Arena *parent, *children, *sibling;
};

static void *or_exit(void *memory) {
    if (!memory) worker_out_of_memory();
    return memory;
}

static void *add_block(Arena *arena, size_t size) {
    Block *block = or_exit(calloc(1, sizeof *block + size));
    *block = (Block){.previous = &arena->ring, .next = arena->ring.next};
    block->next->previous = block->previous->next = block;
    return block + 1;
}

Arena *arena_new(void) {
    Arena *arena = or_exit(calloc(1, sizeof *arena));
    arena->ring.previous = arena->ring.next = &arena->ring;
    return arena;
}

Arena *arena_within(Arena *parent) {
    Arena *arena = arena_new();
    arena->parent = parent;
    arena->sibling = parent->children;
    return parent->children = arena;
}

void arena_free(Arena *arena) {
    if (!arena) return;
    for (Arena *child = arena->children, *next; child; child = next) {
        next = child->sibling;
        child->parent = NULL;
        arena_free(child);
    }
    for (Arena **link = arena->parent ? &arena->parent->children : NULL; link && *link; link = &(*link)->sibling)
        if (*link == arena) {
            *link = arena->sibling;
            break;
        }
    for (Block *block = arena->ring.next, *next; block != &arena->ring; block = next) {
        next = block->next;
        free(block);
    }
    free(arena);
}

void *arena_alloc(Arena *arena, size_t size) {
    if (size >= FEWEST_BYTES_ALONE) return add_block(arena, size);
    size = size ? (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1) : alignof(max_align_t);
    if (size > arena->room) {
        arena->block_size = arena->block_size ? 2 * arena->block_size : FIRST_BLOCK;
        while (arena->block_size < size) arena->block_size *= 2;
        if (arena->block_size > LARGEST_BLOCK) arena->block_size = LARGEST_BLOCK;
        arena->unused = add_block(arena, arena->block_size);
        arena->room = arena->block_size;
    }
    void *memory = arena->unused;
    arena->unused += size;
    arena->room -= size;
    return memory;
}

void *arena_grow(Arena *arena, void *old, size_t old_size, size_t size) {
    if (old_size < LARGE) {
        void *memory = arena_alloc(arena, size);
        return old ? memcpy(memory, old, old_size) : memory;
    }
    Block *block = or_exit(realloc((Block *)old - 1, sizeof *block + size));
    block->next->previous = block->previous->next = block;
    return block + 1;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *memory = arena_alloc(arena, size);
    return size ? memcpy(memory, bytes, size) : memory;
}

char *arena_strdup(Arena *arena, const char *text) { return arena_strndup(arena, text, strlen(text)); }

char *arena_strndup(Arena *arena, const char *text, size_t length) {
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    char *made = NULL;
    if (vasprintf(&made, format, arguments) < 0) made = NULL;
    char *text = arena_strdup(arena, or_exit(made));
    free(made);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}
