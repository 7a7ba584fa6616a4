/* The control flow graph: blocks, the order in which diverged lanes run, loops, joins and control dependence. */
#include "extract/program/program.h"

static void link_blocks(Program *program, uint32_t from, uint32_t to) {
    VEC_PUSH(program->arena, program->blocks.at[from].successors, to);
    VEC_PUSH(program->arena, program->blocks.at[to].predecessors, from);
}

static bool ends_block(const Insn *insn) {
    return insn->form->effect == EFFECT_BRANCH || insn->form->effect == EFFECT_TRAP;
}

static void find_blocks(Program *program) {
    uint32_t count = (uint32_t)program->insns.count;
    bool *leads = NEW_ARRAY(program->arena, bool, count + 1);
    leads[0] = leads[count - 1] = true;
    for (uint32_t pc = 0; pc < count; pc++) {
        leads[pc + 1] |= ends_block(&program->insns.at[pc]);
        VEC_EACH (target, program->insns.at[pc].targets) leads[*target] = true;
    }
    for (uint32_t pc = 0; pc < count; pc++) {
        if (leads[pc]) VEC_PUSH(program->arena, program->blocks, (Block){.first = pc, .loop = NO_PC, .join = NO_PC});
        VEC_LAST(program->blocks).end = pc + 1;
        program->insns.at[pc].block = (uint32_t)program->blocks.count - 1;
    }
    for (uint32_t index = 0; index + 1 < program->blocks.count; index++) {
        const Insn *last = &program->insns.at[program->blocks.at[index].end - 1];
        if (!ends_block(last) || last->guard.kind) link_blocks(program, index, index + 1);
        VEC_EACH (target, last->targets) link_blocks(program, index, program->insns.at[*target].block);
    }
}

static void mark_doomed(Program *program) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t index = program->blocks.count - 1; index--;) {
            Block *block = &program->blocks.at[index];
            bool doomed = true;
            VEC_EACH (successor, block->successors) doomed &= program->blocks.at[*successor].doomed;
            changed |= doomed != block->doomed;
            block->doomed = doomed;
        }
    }
}

/* Appends in postorder the blocks that `start` reaches within `inside`, clearing their marks. */
static void walk(Program *program, uint32_t start, bool forwards, bool *inside, Indexes *postorder) {
    typedef struct {
        uint32_t block, edge;
    } Visit;
    if (!inside[start]) return;
    inside[start] = false;
    VEC(Visit) stack = {0};
    VEC_PUSH(program->arena, stack, (Visit){start, 0});
    while (stack.count) {
        Visit *visit = &VEC_LAST(stack);
        const Block *block = &program->blocks.at[visit->block];
        const Indexes *edges = forwards ? &block->successors : &block->predecessors;
        if (visit->edge == edges->count) {
            VEC_PUSH(program->arena, *postorder, visit->block);
            stack.count--;
            continue;
        }
        uint32_t next = edges->at[edges->count - ++visit->edge];
        if (inside[next]) VEC_PUSH(program->arena, stack, (Visit){next, 0});
        inside[next] = false;
    }
}

/* Numbers the strongly connected parts of `members` in topological order, each loop's header first and the rest of
 * the loop likewise. The last member is where control enters. */
static bool order_blocks(Program *program, const Indexes *members, bool *inside, uint32_t *next_order, unsigned depth) {
    if (depth > DEEPEST_LOOP) return false;
    Indexes postorder = {0};
    VEC_EACH (member, *members) inside[*member] = true;
    for (size_t index = members->count; index--;) walk(program, members->at[index], true, inside, &postorder);
    VEC(Indexes) parts = {0};
    VEC_EACH (member, postorder) inside[*member] = true;
    for (size_t index = postorder.count; index--;) {
        Indexes part = {0};
        walk(program, postorder.at[index], false, inside, &part);
        if (part.count) VEC_PUSH(program->arena, parts, part);
    }
    VEC_EACH (part, parts) {
        uint32_t header = part->at[--part->count];
        Block *block = &program->blocks.at[header];
        block->order = (*next_order)++;
        VEC_EACH (successor, block->successors)
            if (part->count || *successor == header) block->loop = header;
        VEC_EACH (member, *part) program->blocks.at[*member].loop = header;
        if (part->count && !order_blocks(program, part, inside, next_order, depth + 1)) return false;
        block->loop_end = *next_order - 1;
    }
    return true;
}

static uint32_t common_join(const Block *blocks, const uint32_t *depth, uint32_t a, uint32_t b) {
    while (a != b) {
        if (depth[a] < depth[b])
            a = blocks[a].join;
        else
            b = blocks[b].join;
    }
    return a;
}

/* Immediate post-dominators. Paths into a trap do not count, or every assert would keep lanes from meeting. */
static void find_joins(Program *program, bool *inside) {
    Block *blocks = program->blocks.at;
    uint32_t end = (uint32_t)program->blocks.count - 1;
    Indexes postorder = {0};
    for (uint32_t index = 0; index <= end; index++) inside[index] = true;
    walk(program, end, false, inside, &postorder);
    uint32_t *depth = NEW_ARRAY(program->arena, uint32_t, end + 1);
    for (uint32_t index = 0; index < postorder.count; index++) depth[postorder.at[index]] = index;
    blocks[end].join = end;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t index = postorder.count - 1; index--;) {
            Block *block = &blocks[postorder.at[index]];
            uint32_t join = NO_PC;
            VEC_EACH (successor, block->successors)
                if (blocks[*successor].join != NO_PC)
                    join = join == NO_PC ? *successor : common_join(blocks, depth, join, *successor);
            changed |= join != block->join;
            block->join = join;
        }
    }
    for (uint32_t index = 0; index < end; index++) {
        if (inside[index]) blocks[index].join = end;
        /* `inside` is left on those that never reach the exit; the way into them always matters. */
        VEC_EACH (successor, blocks[index].successors) {
            if (blocks[*successor].doomed && !blocks[index].doomed) continue;
            if (inside[*successor])
                VEC_PUSH(program->arena, blocks[*successor].controllers, index);
            else
                for (uint32_t runner = *successor; runner != blocks[index].join; runner = blocks[runner].join)
                    VEC_PUSH(program->arena, blocks[runner].controllers, index);
        }
        blocks[index].relevant = inside[index] && !blocks[index].doomed;
    }
}

bool program_trace_flow(Program *program) {
    find_blocks(program);
    mark_doomed(program);
    bool *inside = NEW_ARRAY(program->arena, bool, program->blocks.count);
    Indexes all = {0};
    for (size_t index = program->blocks.count; index--;) VEC_PUSH(program->arena, all, (uint32_t)index);
    uint32_t next_order = 0;
    if (!order_blocks(program, &all, inside, &next_order, 0)) return false;
    find_joins(program, inside);
    return true;
}
