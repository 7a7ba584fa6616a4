#include "launch/texture_object.h"

#include "launch/contents.h"

_Static_assert(offsetof(TextureObject, levels) == 32 && sizeof(ByteRange) == 32, "launch files hold this layout");

static bool is_in_memory(ByteRange level) {
    uint64_t pitches = level.rows ? level.rows - 1 : 0;
    return level.address < GLOBAL_RESERVED && level.size < GLOBAL_RESERVED &&
           (!pitches || level.pitch < GLOBAL_RESERVED / pitches);
}

bool texture_object_read(const Buffer *buffer, TextureObject *object) {
    const Contents *contents = &buffer->contents;
    if (buffer->size > sizeof *object || !contents_read(contents, 0, offsetof(TextureObject, levels), object))
        return false;
    if (object->magic != TEXTURE_OBJECT_MAGIC || object->kind > DESCRIBES_SURFACE) return false;
    if (object->level_count > MOST_MIPMAP_LEVELS || !contents_read(contents, 0, texture_object_size(object), object))
        return false;
    for (uint32_t level = 0; level < object->level_count; level++)
        if (!is_in_memory(object->levels[level])) return false;
    return true;
}
