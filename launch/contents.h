/* Setting the bytes of an argument or a buffer from numbers as people write them. */
#ifndef WARPSPIN_LAUNCH_CONTENTS_H
#define WARPSPIN_LAUNCH_CONTENTS_H
#include "launch/launch.h"

typedef struct {
    char kind; /* 'u', 's', 'b' or 'f', as in PTX */
    unsigned size;
} ScalarType;

/* From "u8" to "u64", likewise with s and b, "f32" and "f64". The size is 0 for any other name. */
ScalarType scalar_type(const char *name);
/* Decimal, or hexadecimal after 0x, with nothing around it. */
bool parse_unsigned(const char *text, uint64_t most, uint64_t *value);

/* Each of these overrides all that was said of the bytes before. `bytes` is NULL for zeros, and is not copied. */
void contents_set(Arena *arena, Contents *contents, uint64_t offset, uint64_t size, const uint8_t *bytes);
void contents_set_pointer(Arena *arena, Contents *contents, uint64_t offset, uint64_t address);
void contents_forget(Arena *arena, Contents *contents, uint64_t offset, uint64_t size);

/* These two return NULL, or what is wrong with the text. `values` are separated by commas or white space. */
const char *contents_set_values(Arena *arena, Contents *contents, uint64_t offset, ScalarType type, const char *values);
const char *contents_bound(Arena *arena, Contents *contents, uint64_t offset, ScalarType type, uint64_t count,
                           const char *low, const char *high);

/* One that may be changed without changing this. */
Contents contents_copy(Arena *arena, const Contents *contents);
/* False unless all these bytes are known. */
bool contents_read(const Contents *contents, uint64_t offset, size_t size, void *bytes);

/* The offset after the last byte that is known or bounded. */
uint64_t contents_end(const Contents *contents);
/* The bounds that cover a byte, or NULL. */
const Bounds *contents_bounds_at(const Contents *contents, uint64_t offset);

#endif
