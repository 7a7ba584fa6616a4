/* Tells the skeleton the order of the instructions and the loops that flow.c found. */
#include "extract/program/record_flow.h"

#include <assert.h>

/* The branch that is the last to go back to the header. */
static uint32_t back_edge(const Program *program, const Block *header) {
    const Block *latch = header;
    VEC_EACH (predecessor, header->predecessors) {
        const Block *block = &program->blocks.at[*predecessor];
        if (block->order > latch->order && block->order <= header->loop_end) latch = block;
    }
    return latch->end - 1;
}

Flow program_record_flow(Arena *arena, const Program *program) {
    size_t count = program->insns.count;
    Flow flow = {.positions = {NEW_ARRAY(arena, FlowPosition, count), count, count}};
    VEC_PUSH(arena, flow.loops, (FlowLoop){0});
    uint32_t *by_order = NEW_ARRAY(arena, uint32_t, program->blocks.count);
    for (uint32_t index = 0; index < program->blocks.count; index++) by_order[program->blocks.at[index].order] = index;

    uint32_t last_orders[DEEPEST_LOOP + 2] = {UINT32_MAX}; /* of the open loops */
    unsigned depth = 0;
    uint32_t loop = WHOLE_PROGRAM;
    uint32_t rank = 0;
    for (uint32_t order = 0; order < program->blocks.count; order++) {
        const Block *block = &program->blocks.at[by_order[order]];
        for (; order > last_orders[depth]; depth--) loop = flow.loops.at[loop].parent;
        if (block->loop == by_order[order]) {
            assert(depth <= DEEPEST_LOOP);
            last_orders[++depth] = block->loop_end;
            VEC_PUSH(arena, flow.loops, (FlowLoop){loop, rank, back_edge(program, block)});
            loop = (uint32_t)flow.loops.count - 1;
        }
        for (uint32_t pc = block->first; pc < block->end; pc++) flow.positions.at[pc] = (FlowPosition){rank++, loop};
    }
    return flow;
}
