/* Typed numbers, as flags and XML give them, become the bytes or the bounds of some contents. */
#include "launch/contents.h"

#include <assert.h>
#include <glib.h>
#include <math.h>
#include <string.h>

ScalarType scalar_type(const char *name) {
    static const char *const names[] = {"u8", "u16", "u32", "u64", "s8",  "s16", "s32", "s64",
                                        "b8", "b16", "b32", "b64", "f32", "f64", NULL};
    if (!g_strv_contains(names, name)) return (ScalarType){0};
    return (ScalarType){name[0], (unsigned)strtoul(name + 1, NULL, 10) / 8};
}

bool parse_unsigned(const char *text, uint64_t most, uint64_t *value) {
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, most, value, NULL);
}

/* PTX declares a C `int` as .u32, so every integer type takes both signs. */
static bool parse_integer(const char *text, unsigned size, uint64_t *bits) {
    uint64_t most = UINT64_MAX >> (64 - 8 * size);
    if (text[0] != '-') return parse_unsigned(text, most, bits);
    if (!parse_unsigned(text + 1, most / 2 + 1, bits)) return false;
    *bits = -*bits;
    return true;
}

static bool parse_float(const char *text, unsigned size, uint64_t *bits) {
    char *end;
    double wide = g_ascii_strtod(text, &end);
    float narrow = (float)wide;
    bool overflows = (size == 4 ? isinf(narrow) : isinf(wide)) && !strpbrk(text, "iI");
    memcpy(bits, size == 4 ? (void *)&narrow : (void *)&wide, size);
    bool has_suffix = g_ascii_strcasecmp(end, "f") == 0;
    return end != text && (!*end || has_suffix) && !overflows;
}

static bool parse_scalar(const char *text, ScalarType type, uint64_t *bits) {
    /* Some compilers declare a float parameter as .b32. */
    bool is_float = type.kind == 'f' || (type.kind == 'b' && type.size >= 4 && strchr(text, '.'));
    return (is_float ? parse_float : parse_integer)(text, type.size, bits);
}

/* An integer loses its bounds if any of its bytes is named. */
static void drop_bounds(Arena *arena, Contents *contents, uint64_t offset, uint64_t size) {
    size_t kept = 0;
    Bounds after = {0}; /* bounds never overlap, so only one can reach past the end */
    VEC_EACH (bounds, contents->bounds) {
        Bounds before = *bounds;
        if (bounds->offset < offset + size && offset < bounds->offset + bounds_bytes(bounds)) {
            uint64_t passed = (offset + size - bounds->offset + bounds->size - 1) / bounds->size;
            if (passed < bounds->count) {
                after = *bounds;
                after.offset += passed * bounds->size;
                after.count -= passed;
            }
            before.count = (offset - MIN(offset, bounds->offset)) / bounds->size;
        }
        if (before.count) contents->bounds.at[kept++] = before;
    }
    contents->bounds.count = kept;
    if (after.count) VEC_PUSH(arena, contents->bounds, after);
}

void contents_set(Arena *arena, Contents *contents, uint64_t offset, uint64_t size, const uint8_t *bytes) {
    drop_bounds(arena, contents, offset, size);
    if (size) VEC_PUSH(arena, contents->extents, (Extent){offset, size, bytes});
}

void contents_set_pointer(Arena *arena, Contents *contents, uint64_t offset, uint64_t address) {
    contents_set(arena, contents, offset, sizeof address, arena_copy(arena, &address, sizeof address));
}

void contents_forget(Arena *arena, Contents *contents, uint64_t offset, uint64_t size) {
    drop_bounds(arena, contents, offset, size);
    size_t count = contents->extents.count;
    g_autofree Extent *old = g_memdup2(contents->extents.at, count * sizeof *old);
    contents->extents.count = 0;
    for (size_t index = 0; index < count; index++) {
        const Extent *extent = &old[index];
        uint64_t end = extent->offset + extent->size;
        uint64_t resume = MAX(extent->offset, offset + size);
        if (extent->offset < offset)
            VEC_PUSH(arena, contents->extents,
                     (Extent){extent->offset, MIN(end, offset) - extent->offset, extent->bytes});
        if (resume < end)
            VEC_PUSH(arena, contents->extents,
                     (Extent){resume, end - resume, extent->bytes ? extent->bytes + (resume - extent->offset) : NULL});
    }
}

static const char *not_a_value(Arena *arena, const char *text, ScalarType type) {
    return arena_printf(arena, "'%s' is not a value of type %c%u", text, type.kind, 8 * type.size);
}

const char *contents_set_values(Arena *arena, Contents *contents, uint64_t offset, ScalarType type,
                                const char *values) {
    g_auto(GStrv) words = g_strsplit_set(values, ", \t\r\n", -1);
    uint8_t *bytes = arena_alloc(arena, (size_t)g_strv_length(words) * type.size);
    uint64_t size = 0;
    for (char **word = words; *word; word++) {
        uint64_t bits = 0;
        if (!**word) continue;
        if (!parse_scalar(*word, type, &bits)) return not_a_value(arena, *word, type);
        memcpy(bytes + size, &bits, type.size);
        size += type.size;
    }
    contents_set(arena, contents, offset, size, bytes);
    return size ? NULL : "the value is missing";
}

const char *contents_bound(Arena *arena, Contents *contents, uint64_t offset, ScalarType type, uint64_t count,
                           const char *low, const char *high) {
    assert(count);
    if (type.kind == 'f') return "only an integer can have a range";
    uint64_t first, last;
    if (!parse_integer(low, type.size, &first)) return not_a_value(arena, low, type);
    if (!parse_integer(high, type.size, &last)) return not_a_value(arena, high, type);
    Bounds bounds = {offset, type.size, (int64_t)first, (int64_t)last, count};
    int64_t most = bounds.low < 0 ? INT64_MAX >> (64 - 8 * type.size) : INT64_MAX;
    if ((low[0] != '-' && bounds.low < 0) || (high[0] != '-' && last > (uint64_t)most))
        return arena_printf(arena, "this range can go no higher than %" G_GINT64_FORMAT, most);
    if (bounds.low > bounds.high) return arena_printf(arena, "the range %s..%s is empty", low, high);
    contents_forget(arena, contents, offset, bounds_bytes(&bounds));
    VEC_PUSH(arena, contents->bounds, bounds);
    return NULL;
}

uint64_t contents_end(const Contents *contents) {
    uint64_t end = 0;
    VEC_EACH (extent, contents->extents) end = MAX(end, extent->offset + extent->size);
    VEC_EACH (bounds, contents->bounds) end = MAX(end, bounds->offset + bounds_bytes(bounds));
    return end;
}

const Bounds *contents_bounds_at(const Contents *contents, uint64_t offset) {
    VEC_EACH (bounds, contents->bounds)
        if (offset - bounds->offset < bounds_bytes(bounds)) return bounds;
    return NULL;
}

Contents contents_copy(Arena *arena, const Contents *contents) {
    Contents copy = *contents;
    copy.extents = (__typeof__(copy.extents)){0};
    copy.bounds = (__typeof__(copy.bounds)){0};
    VEC_EACH (extent, contents->extents) VEC_PUSH(arena, copy.extents, *extent);
    VEC_EACH (bounds, contents->bounds) VEC_PUSH(arena, copy.bounds, *bounds);
    return copy;
}

static bool read_byte(const Contents *contents, uint64_t offset, uint8_t *byte) {
    if (contents_bounds_at(contents, offset)) return false;
    for (size_t index = contents->extents.count; index--;) {
        const Extent *extent = &contents->extents.at[index];
        if (offset - extent->offset >= extent->size) continue;
        *byte = extent->bytes ? extent->bytes[offset - extent->offset] : 0;
        return true;
    }
    return false;
}

bool contents_read(const Contents *contents, uint64_t offset, size_t size, void *bytes) {
    for (size_t index = 0; index < size; index++)
        if (!read_byte(contents, offset + index, (uint8_t *)bytes + index)) return false;
    return true;
}
