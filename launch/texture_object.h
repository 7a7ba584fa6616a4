/* Texture and surface objects. A GPU keeps their descriptions where no kernel can see them. In a launch, the handle of
 * one is the address of a buffer that holds this, so that the memory behind it is found like any behind a pointer. */
#ifndef WARPSPIN_LAUNCH_TEXTURE_OBJECT_H
#define WARPSPIN_LAUNCH_TEXTURE_OBJECT_H
#include "launch/launch.h"
#include "launch/workload.h"

#define TEXTURE_OBJECT_MAGIC UINT64_C(0x7478657470726177) /* "warptext" */
enum { MOST_MIPMAP_LEVELS = 18 };

/* One that was destroyed describes nothing. */
typedef enum { DESCRIBES_NOTHING, DESCRIBES_TEXTURE, DESCRIBES_SURFACE } DescriptionKind;

/* Launch files hold these bytes, up to the last level. */
typedef struct {
    uint64_t magic;
    uint32_t kind, level_count;
    /* Of a surface, whose rows and slices follow each other with no gap. A layer or a face is a slice. */
    uint32_t row_bytes, rows, slices, unused;
    ByteRange levels[MOST_MIPMAP_LEVELS]; /* the memory behind it */
} TextureObject;

static inline size_t texture_object_size(const TextureObject *object) {
    return offsetof(TextureObject, levels) + object->level_count * sizeof(ByteRange);
}

/* False if the buffer holds none. */
bool texture_object_read(const Buffer *buffer, TextureObject *object);

#endif
