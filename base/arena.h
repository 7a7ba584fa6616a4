/* Memory that is freed by lifetime: an arena hands out zeroed blocks and releases them all at once. */
#ifndef WARPSPIN_BASE_ARENA_H
#define WARPSPIN_BASE_ARENA_H
#include <stdarg.h>
#include <stddef.h>

typedef struct Arena Arena;

Arena *arena_new(void);
/* One that may be freed early, and otherwise goes with its parent. */
Arena *arena_within(Arena *parent);
void arena_free(Arena *arena);

/* None of these returns NULL: with no memory left the check ends as inconclusive. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
/* `old` came from this arena with `old_size` bytes, or is NULL. The added bytes are not zeroed. */
void *arena_grow(Arena *arena, void *old, size_t old_size, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_strdup(Arena *arena, const char *text);
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_printf(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vprintf(Arena *arena, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))

#endif
