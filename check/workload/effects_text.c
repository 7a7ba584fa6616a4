/* Effects as base64. Both ends are one program, so structures go as they are, each followed by what it points at. The
 * same functions write and read. */
#include "check/workload/effects.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

typedef struct {
    Arena *arena;
    GByteArray *out; /* NULL when reading */
    const uint8_t *in, *end;
} Archive;

/* Returns where the bytes are now. */
static void *pass(Archive *archive, const void *bytes, size_t size) {
    if (!size) return NULL;
    if (archive->out) {
        g_byte_array_append(archive->out, bytes, (guint)size);
        return (void *)bytes;
    }
    assert(size <= (size_t)(archive->end - archive->in));
    archive->in += size;
    return arena_copy(archive->arena, archive->in - size, size);
}

#define PASS_VEC(archive, vec)                                                                                         \
    do {                                                                                                               \
        (vec).at = pass(archive, (vec).at, (vec).count * sizeof *(vec).at);                                            \
        (vec).capacity = (vec).count;                                                                                  \
    } while (0)

static void pass_text(Archive *archive, const char **text) {
    if (!*text) return;
    *text = pass(archive, *text, strlen(archive->out ? *text : (const char *)archive->in) + 1);
}

static void pass_site(Archive *archive, Site *site) {
    pass_text(archive, &site->opcode);
    for (const SourceLine **link = &site->source; *link;) {
        SourceLine *frame = pass(archive, *link, sizeof **link);
        pass_text(archive, &frame->file);
        pass_text(archive, &frame->function);
        *link = frame;
        link = &frame->caller;
    }
}

static void pass_bytes(Archive *archive, Bytes *bytes) {
    PASS_VEC(archive, bytes->read);
    PASS_VEC(archive, bytes->written);
    PASS_VEC(archive, bytes->flags);
}

static void pass_footprint(Archive *archive, Footprint *footprint) {
    pass_bytes(archive, &footprint->all);
    pass_bytes(archive, &footprint->early);
    PASS_VEC(archive, footprint->accesses);
    VEC_EACH (access, footprint->accesses) {
        pass_site(archive, &access->site);
        PASS_VEC(archive, access->possible);
        PASS_VEC(archive, access->witnessed);
        PASS_VEC(archive, access->certain);
    }
}

static Effects *pass_effects(Archive *archive, const Effects *given) {
    Effects *effects = pass(archive, given, sizeof *given);
    PASS_VEC(archive, effects->footprints);
    VEC_EACH (footprint, effects->footprints) pass_footprint(archive, footprint);
    PASS_VEC(archive, effects->written_buffers);
    PASS_VEC(archive, effects->unknown_reads);
    PASS_VEC(archive, effects->stuck_flags);
    PASS_VEC(archive, effects->spun_flags);
    PASS_VEC(archive, effects->maps);
    PASS_VEC(archive, effects->unacquired_maps);
    PASS_VEC(archive, effects->allocated);
    PASS_VEC(archive, effects->freed);
    pass_site(archive, &effects->spin_site);
    pass_site(archive, &effects->unacquired_site);
    PASS_VEC(archive, effects->stores);
    VEC_EACH (store, effects->stores) store->bytes = pass(archive, store->bytes, store->size);
    return effects;
}

const char *effects_to_text(Arena *arena, const Effects *effects) {
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    pass_effects(&(Archive){.arena = arena, .out = bytes}, effects);
    g_autofree char *text = g_base64_encode(bytes->data, bytes->len);
    return arena_strdup(arena, text);
}

Effects effects_from_text(Arena *arena, const char *text) {
    size_t size;
    g_autofree uint8_t *bytes = g_base64_decode(text, &size);
    return *pass_effects(&(Archive){.arena = arena, .in = bytes, .end = bytes + size}, NULL);
}
