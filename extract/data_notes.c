/* What a report says of the launch's data. */
#include "extract/machine/index_limits.h"

enum { MOST_NAMED = 8 };

static bool is_in_launch(const Extractor *extractor, const Area *area) {
    VEC_EACH (buffer, extractor->launch->buffers) {
        bool is_its_variable =
            area->is_variable && buffer->symbol && buffer->contents.extents.at == area->contents.extents.at;
        if (is_its_variable ? !buffer->is_untouched : buffer->address == area->address) return true;
    }
    return false;
}

/* Whoever gives values by flags knows of them. */
static const char *steering_buffers(const Extractor *extractor, Arena *arena) {
    if (!extractor->launch->path) return NULL;
    const char *names = NULL;
    size_t count = 0;
    VEC_EACH (area, extractor->areas) {
        if (!map_get(&extractor->steering_areas, KEY(area->address)) || !is_in_launch(extractor, area)) continue;
        if (++count <= MOST_NAMED) names = names ? arena_printf(arena, "%s, %s", names, area->name) : area->name;
    }
    return count > MOST_NAMED ? arena_printf(arena, "%s and %zu more", names, count - MOST_NAMED) : names;
}

void extractor_describe_data(const Extractor *extractor, Arena *arena, Strings *notes) {
    const char *names = steering_buffers(extractor, arena);
    if (names)
        VEC_PUSH(arena, *notes,
                 arena_printf(arena, "the verdict rests on the recorded values of %s; --range checks others", names));
    const char *flags = index_limit_flags(extractor, arena);
    if (flags)
        VEC_PUSH(
            arena, *notes,
            arena_printf(arena, "greater indexes overran or collided; if the caller keeps to these, add %s", flags));
}
