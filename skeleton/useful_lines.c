/* A function is a wrapper if all the ops within it come from one of its lines. */
#include "skeleton/useful_lines.h"

#include "skeleton/inlining.h"
#include "skeleton/warps.h"
#include <string.h>

#define SEVERAL_LINES UINT32_MAX

/* By mangled name: the one line of the function that has ops, or SEVERAL_LINES. */
static Map lines_with_ops(Arena *arena, const Skeleton *skeleton) {
    bool *has_ops = NEW_ARRAY(arena, bool, skeleton->sites.count);
    /* The use of a result is mere arithmetic in the source. */
    EACH_OP (op, cta, skeleton) has_ops[op->site] |= op->kind != OP_USE;
    Map lines = {0};
    for (size_t site = 0; site < skeleton->sites.count; site++) {
        if (!has_ops[site]) continue;
        for (const SourceLine *frame = skeleton->sites.at[site].source; frame; frame = frame->caller) {
            if (!frame->function || frame->line < 1) continue;
            uint32_t *line = map_slot(arena, &lines, frame->function, strlen(frame->function));
            bool is_another = *line && *line != (uint32_t)frame->line;
            *line = is_another ? SEVERAL_LINES : (uint32_t)frame->line;
        }
    }
    return lines;
}

static bool is_in_wrapper(const Map *lines, const SourceLine *frame) {
    return frame->function && map_get(lines, frame->function, strlen(frame->function)) != SEVERAL_LINES;
}

const SourceLine **useful_lines(Arena *arena, const Skeleton *skeleton) {
    const SourceLine **useful = NEW_ARRAY(arena, const SourceLine *, skeleton->sites.count);
    Arena *scratch = arena_new();
    Map lines = lines_with_ops(scratch, skeleton);
    for (size_t site = 0; site < skeleton->sites.count; site++) {
        Frames own = site_chain(scratch, &skeleton->sites.at[site]).own;
        while (own.count > 1 && is_in_wrapper(&lines, VEC_LAST(own))) own.count--;
        if (own.count) useful[site] = VEC_LAST(own);
    }
    arena_free(scratch);
    return useful;
}
