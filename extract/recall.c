#include "extract/recall.h"

#include "extract/machine/registers.h"

#include <xxhash.h>

/* Where nothing repeats, the memory is bounded. */
enum { MOST_RECALLED = 1 << 20 };

Recall recall_new(Arena *arena, const Program *program) {
    return (Recall){.loops = NEW_ARRAY(arena, const ReadingLoop *, program->blocks.count),
                    .is_looked_at = NEW_ARRAY(arena, bool, program->blocks.count),
                    .showings = NEW_ARRAY(arena, Showing, program->insns.count)};
}

/* The order among the instructions follows from the branches, whose witnesses are among them. */
static void end_loop(Recall *recall, Arena *arena) {
    VEC_EACH (reading, recall->loop->readings) {
        const Showing *showing = &recall->showings[reading->pc];
        *recall->total = XXH3_64bits(KEY(*recall->total, showing->conduct));
        if (recall->is_spoiled || recall->conducts.count == MOST_RECALLED) continue;
        uint32_t *place = map_slot(arena, &recall->index, KEY(showing->key));
        if (*place) continue;
        VEC_PUSH(arena, recall->conducts, showing->conduct);
        *place = (uint32_t)recall->conducts.count;
    }
    recall->loop = NULL;
}

static uint64_t hash_of_register(const Register *reg, Lanes lanes) {
    if (!reg->spread) return XXH3_64bits(KEY(reg->all.bits, reg->all.term));
    uint64_t words[2 * WARP_SIZE];
    size_t count = 0;
    EACH_LANE (lane, lanes) {
        Value value = lane_value(reg, lane);
        words[count++] = value.bits;
        words[count++] = value.term;
    }
    return XXH3_64bits(words, count * sizeof *words);
}

/* Returns whether every instruction is recalled. If not, each starts with nothing shown. */
static bool begin_loop(Recall *recall, Lanes lanes) {
    const ReadingLoop *loop = recall->loop;
    const RunningWarp *warp = recall->warp;
    g_autofree uint64_t *inputs = g_new(uint64_t, loop->inputs.count + 1);
    for (size_t place = 0; place < loop->inputs.count; place++)
        inputs[place] = hash_of_register(&warp->registers[loop->inputs.at[place]], lanes);
    bool recalls_all = true;
    VEC_EACH (reading, loop->readings) {
        uint64_t key = XXH3_64bits(KEY(loop->first_order, reading->pc, lanes, warp->index, warp->cta->rank,
                                       reading->reads_index ? warp->cta->index : 0));
        VEC_EACH (place, reading->inputs) key = XXH3_64bits(KEY(key, inputs[*place]));
        uint32_t place = map_get(&recall->index, KEY(key));
        recall->showings[reading->pc] = (Showing){key, place ? recall->conducts.at[place - 1] : 0};
        recalls_all &= place != 0;
    }
    if (recalls_all) return true;
    VEC_EACH (reading, loop->readings) recall->showings[reading->pc].conduct = 0;
    return false;
}

/* The lanes that are furthest behind run first, so none leaves a loop before the others are through with it. */
uint32_t recall_loop(Recall *recall, Machine *machine, const RunningWarp *warp, const Path *path, uint64_t *total) {
    const Program *program = machine->program;
    const Block *block = block_at(program, path->pc);
    if (recall->loop) {
        if (warp == recall->warp && is_in_reading_loop(recall->loop, block)) return NO_PC;
        recall->is_spoiled |= warp != recall->warp;
        end_loop(recall, machine->arena);
    }
    uint32_t header = program->insns.at[path->pc].block;
    /* Lanes that have gone round a loop have an odd rank. */
    if (block->loop != header || path->pc != block->first || path->rank % 2) return NO_PC;
    if (!recall->is_looked_at[header]) recall->loops[header] = find_reading_loop(program, machine->arena, header);
    recall->is_looked_at[header] = true;
    const ReadingLoop *loop = recall->loop = recall->loops[header];
    if (!loop) return NO_PC;
    recall->warp = warp;
    recall->total = total;
    recall->is_spoiled = false;
    if (!begin_loop(recall, path->lanes)) return NO_PC;
    end_loop(recall, machine->arena);
    return loop->exit;
}
