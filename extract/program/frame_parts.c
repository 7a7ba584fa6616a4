#include "extract/program/frame_parts.h"

#include <glib.h>

/* The gaps take at most half of the window. Further variables share the last part. */
enum { GAP = 4096, MOST_PARTS = WINDOW_SIZE / 2 / GAP };

uint64_t frame_extend(Program *program, uint64_t size, uint64_t alignment, bool is_parameter) {
    uint64_t *used = &program->window_used[PTX_LOCAL];
    uint64_t offset = (*used + alignment - 1) / alignment * alignment;
    *used = offset + MIN(size, WINDOW_SIZE);
    size_t count = program->frame_parts.count;
    bool joins_last = count == MOST_PARTS || (is_parameter && count && VEC_LAST(program->frame_parts).has_parameters);
    if (!joins_last)
        VEC_PUSH(program->arena, program->frame_parts,
                 (FramePart){LOCAL_WINDOW + count * GAP + offset, .offset = offset, .has_parameters = is_parameter});
    FramePart *part = &VEC_LAST(program->frame_parts);
    part->size = *used - part->offset;
    return part->address + (offset - part->offset);
}

const FramePart *frame_part_near(const Program *program, uint64_t address) {
    if (address - LOCAL_WINDOW >= WINDOW_SIZE) return NULL;
    size_t low = 0;
    for (size_t high = program->frame_parts.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (program->frame_parts.at[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &program->frame_parts.at[low - 1] : NULL;
}
