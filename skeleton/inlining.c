#include "skeleton/inlining.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>
#include <xxhash.h>

/* The first match decides. */
static const struct {
    const char *pattern;
    Origin origin;
} origins[] = {
    {"*include/cute/*", ORIGIN_PRIMITIVE},
    {"*include/cutlass/arch/*", ORIGIN_PRIMITIVE},
    {"*include/cutlass/pipeline/*", ORIGIN_PRIMITIVE},
    {"*include/cutlass/device_kernel.h", ORIGIN_PRIMITIVE},
    {"*include/cutlass/*", ORIGIN_LIBRARY},
    {"*include/cub/*", ORIGIN_LIBRARY},
    {"*include/thrust/*", ORIGIN_LIBRARY},
    {"*include/cccl/cub/*", ORIGIN_LIBRARY},
    {"*include/cccl/thrust/*", ORIGIN_LIBRARY},
    {"*include/cccl/*", ORIGIN_PRIMITIVE},
    {"*include/cuda/*", ORIGIN_PRIMITIVE},
    {"*include/cooperative_groups*", ORIGIN_PRIMITIVE},
    {"*include/crt/*", ORIGIN_PRIMITIVE},
    {"*include/sm_??_*.h*", ORIGIN_PRIMITIVE},
    {"*include/c++/*", ORIGIN_PRIMITIVE},
    {"*/targets/*-linux/include/*", ORIGIN_PRIMITIVE},
    {"/usr/local/cuda*/include/*", ORIGIN_PRIMITIVE},
    {"/usr/include/*", ORIGIN_PRIMITIVE},
    {"*/triton/language/*", ORIGIN_PRIMITIVE},
};

Origin file_origin(const char *file) {
    for (size_t i = 0; i < LENGTH(origins); i++)
        if (fnmatch(origins[i].pattern, file, 0) == 0) return origins[i].origin;
    return ORIGIN_USER;
}

Chain site_chain(Arena *arena, const Site *site) {
    Frames frames = {0};
    Origin nearest = ORIGIN_PRIMITIVE;
    for (const SourceLine *frame = site->source; frame; frame = frame->caller) {
        /* Line 0 marks code that the compiler could not attribute. */
        if (!frame->file || frame->line < 1) continue;
        VEC_PUSH(arena, frames, frame);
        Origin origin = file_origin(frame->file);
        if (origin < nearest) nearest = origin;
    }
    Chain chain = {0};
    for (size_t i = frames.count; i--;) {
        Frames *part = file_origin(frames.at[i]->file) == nearest ? &chain.own : &chain.library;
        VEC_PUSH(arena, *part, frames.at[i]);
    }
    return chain;
}

const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

uint64_t place_hash(const Site *site) {
    uint64_t hash = site->source ? 0 : (uint64_t)site->ptx_line;
    for (const SourceLine *frame = site->source; frame; frame = frame->caller)
        hash = XXH3_64bits_withSeed(frame->file, strlen(frame->file), hash + (uint64_t)compiled_line(frame));
    return hash;
}

bool is_same_place(const Site *a, const Site *b) { return place_hash(a) == place_hash(b); }

bool site_has_ptx(const Site *site) {
    return site->ptx_line > 0 && !(site->source && site->source->file && g_str_has_suffix(site->source->file, ".pml"));
}
