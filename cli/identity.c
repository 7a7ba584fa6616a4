#include "cli/identity.h"

#include "capture/preload/readable.h"
#include "launch/contents.h"
#include "skeleton/xml.h"
#include <glib.h>

static const char *digest(Arena *arena, const void *bytes, size_t size) {
    g_autofree char *text = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
    return arena_strdup(arena, text);
}

const char *text_identity(Arena *arena, const char *text) { return digest(arena, text, strlen(text)); }

const uint8_t *const *readable_masks(Arena *arena, const PtxFunction *kernel) {
    const uint8_t **masks = NEW_ARRAY(arena, const uint8_t *, kernel->parameters.count);
    for (size_t i = 0; i < kernel->parameters.count; i++)
        masks[i] = readable_bytes(arena, kernel, kernel->parameters.at[i]);
    return masks;
}

/* One extent of the values, then one that says which of them are known, however the file divided them. */
static void flatten(Arena *arena, Argument *argument, const uint8_t *mask) {
    uint8_t *values = arena_alloc(arena, 2 * argument->size), *known = values + argument->size;
    VEC_EACH (extent, argument->contents.extents)
        for (uint64_t i = 0, at = extent->offset; i < extent->size && at < argument->size; i++, at++)
            values[at] = (extent->bytes ? extent->bytes[i] : 0) & mask[at], known[at] = mask[at];
    argument->contents.extents = (__typeof__(argument->contents.extents)){0};
    VEC_PUSH(arena, argument->contents.extents, (Extent){0, 2 * argument->size, values});
    argument->type = NULL;
}

const char *launch_identity(Arena *arena, const Launch *launch, const uint8_t *const *masks) {
    Arena *scratch = arena_new();
    Launch bare = *launch;
    bare.ptx_path = NULL;
    bare.arguments.at = arena_copy(scratch, bare.arguments.at, bare.arguments.count * sizeof(Argument));
    for (size_t i = 0; i < bare.arguments.count; i++) flatten(scratch, &bare.arguments.at[i], masks[i]);
    const char *identity = arena_strdup(arena, launch_digest(scratch, &bare));
    arena_free(scratch);
    return identity;
}

const char *skeleton_identity(Arena *arena, const Skeleton *skeleton) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    g_assert(stream);
    skeleton_write(stream, skeleton);
    fclose(stream);
    const char *identity = digest(arena, text, size);
    free(text);
    return identity;
}

const char *file_identity(Arena *arena, Diag *diag, const char *path) {
    g_autofree char *text = NULL;
    size_t size;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, &size, NULL))
        return digest(arena, text, size);
    diag_error(diag, (Loc){.file = path}, "--shard needs a regular file, to show that all shards read the same");
    return NULL;
}
