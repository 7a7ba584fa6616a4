/* A function is a wrapper if all the ops within it come from one of its lines, apart from those that only complete or
 * fence that one. */
#include "skeleton/useful_lines.h"

#include "skeleton/inlining.h"
#include "skeleton/warps.h"
#include <glib.h>

#define SEVERAL_LINES UINT32_MAX

static bool accompanies_another(const Op *op) {
    switch (op->kind) {
    case OP_USE:
    case OP_CONVERGE:
    case OP_WARP_SYNC:
    case OP_FENCE:
    case OP_GROUP_COMMIT:
    case OP_GROUP_WAIT:
    case OP_BAR_WAIT:
    case OP_RELINQUISH:
    case OP_PEEK: return true;
    default: return false;
    }
}

void note_wrappers(Arena *arena, Wrappers *wrappers, const Skeleton *skeleton) {
    g_autofree bool *has_ops = g_new0(bool, skeleton->sites.count + 1);
    EACH_OP (op, cta, skeleton) has_ops[op->site] |= !accompanies_another(op);
    for (size_t site = 0; site < skeleton->sites.count; site++) {
        if (!has_ops[site]) continue;
        for (const SourceLine *frame = skeleton->sites.at[site].source; frame; frame = frame->caller) {
            if (!frame->function || frame->line < 1) continue;
            uint32_t *line = map_slot(arena, &wrappers->lines, frame->function, strlen(frame->function));
            bool is_another = *line && *line != (uint32_t)frame->line;
            *line = is_another ? SEVERAL_LINES : (uint32_t)frame->line;
        }
    }
}

static bool is_in_wrapper(const Wrappers *wrappers, const SourceLine *frame) {
    return frame->function && map_get(&wrappers->lines, frame->function, strlen(frame->function)) != SEVERAL_LINES;
}

const SourceLine *useful_line(Arena *arena, const Wrappers *wrappers, const Site *site) {
    Frames own = site_chain(arena, site).own;
    /* A branch is the logic of the function in which it stands. */
    bool is_branch = site->opcode && g_str_has_prefix(site->opcode, "bra");
    while (!is_branch && own.count > 1 && is_in_wrapper(wrappers, VEC_LAST(own))) own.count--;
    return own.count ? VEC_LAST(own) : NULL;
}

/* Other sites share the frames, so those within the useful line are copied. */
void mark_wrappers(Arena *arena, const Wrappers *wrappers, Site *site) {
    const SourceLine *useful = wrappers ? useful_line(arena, wrappers, site) : NULL;
    for (const SourceLine **link = &site->source; useful && *link != useful;) {
        SourceLine *copy = arena_copy(arena, *link, sizeof **link);
        copy->is_wrapper = true;
        *link = copy;
        link = &copy->caller;
    }
}

const SourceLine **useful_lines(Arena *arena, const Skeleton *skeleton) {
    const SourceLine **useful = NEW_ARRAY(arena, const SourceLine *, skeleton->sites.count);
    Arena *scratch = arena_new();
    Wrappers wrappers = {0};
    note_wrappers(scratch, &wrappers, skeleton);
    VEC_EACH (site, skeleton->sites) useful[site - skeleton->sites.at] = useful_line(scratch, &wrappers, site);
    arena_free(scratch);
    return useful;
}
