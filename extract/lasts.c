#include "extract/lasts.h"

#include "extract/full_run.h"
#include "extract/machine/grid.h"
#include "extract/setup.h"
#include "skeleton/warps.h"

enum { MOST_REPEATS = 4 };

/* A run in which all the clusters of a counter get the same ticket. */
typedef struct {
    const TicketCounters *counters;
    Map by_cluster; /* 1 + the index of its counter */
    bool gives_last;
    bool must_repeat;
    unsigned repeats;
} Rigging;

static Value rig_ticket(Step *step, uint64_t address, Value drawn) {
    const Rigging *rigging = step->machine->hook_state;
    uint32_t cluster = step->warp->cta->index / step->machine->skeleton->cluster_size;
    uint32_t number = map_get(&rigging->by_cluster, KEY(cluster));
    if (!number) return drawn;
    const TicketCounter *counter = &rigging->counters->at[number - 1];
    if (address != counter->address) return drawn;
    return known(rigging->gives_last ? counter->last_value : counter->first_value);
}

/* NULL if the run does not end, or if it makes a choice. */
static Skeleton *run_rigged(Extractor *extractor, Arena *arena, Rigging *rigging, bool gives_last) {
    rigging->gives_last = gives_last;
    Hooks hooks = full_run_hooks;
    hooks.give_result = rig_ticket;
    Extraction extraction = {0};
    Choices choices = {0};
    Diag *diag = NEW(arena, Diag);
    Machine machine = new_machine(extractor, arena, diag, &choices, &hooks, &extraction);
    machine.hook_state = rigging;
    run_grid(&machine);
    rigging->must_repeat = machine.progress.must_repeat;
    if (diag->failed || machine.progress.halted || machine.progress.must_repeat) return NULL;
    return extraction.alternatives.count || extraction.shortfall ? NULL : extraction.skeleton;
}

/* Drops the rounds of polls that were taken back, and all that tells one ticket's place from another's. */
static void tidy_up(Skeleton *skeleton, bool has_last) {
    EACH_WARP (cta, warp, skeleton) {
        size_t kept = 0;
        VEC_EACH (op, warp->ops) {
            if (op->kind == OP_FLAG && op->space == SPACE_GLOBAL && op->mode == MODE_UPDATE) {
                op->flag.addend = op->flag.reach.earlier = op->flag.reach.later = 0;
                if (!has_last) op->flags |= IS_COMMUTING;
            }
            if (op->lanes) warp->ops.at[kept++] = *op;
        }
        warp->ops.count = kept;
    }
}

/* Gives the ops of `added` numbers that mean the same in `both`. None of its writes is then like one of the others. */
static void append_grid(Arena *arena, Skeleton *both, Skeleton *added) {
    uint32_t ctas = (uint32_t)both->ctas.count;
    uint32_t last_time = 0;
    uint32_t last_likeness = 0;
    EACH_OP (op, cta, both) {
        last_time = MAX(last_time, op->time);
        if (op->kind == OP_ACCESS) last_likeness = MAX(last_likeness, op->access.likeness);
    }
    uint32_t *shapes = NEW_ARRAY(arena, uint32_t, added->shapes.count);
    for (size_t index = 0; index < added->shapes.count; index++)
        shapes[index] = skeleton_shape(arena, both, added->shapes.at[index].runs, added->shapes.at[index].count);
    EACH_OP (op, cta, added) {
        op->time += last_time;
        if (op->space != SPACE_GLOBAL) op->cta += ctas;
        if (op->kind == OP_SIGNAL) op->arrival.landed += last_time;
        if (op->kind == OP_FAULT || op->kind == OP_STOP)
            op->fault.index = skeleton_fault(arena, both, added->faults.at[op->fault.index]);
        if (op->kind != OP_ACCESS) continue;
        op->access.shape = shapes[op->access.shape];
        if (op->access.likeness) op->access.likeness += last_likeness;
    }
    VEC_EACH (cta, added->ctas) VEC_PUSH(arena, both->ctas, *cta);
}

Skeleton *extract_both_ways(Extractor *extractor, Arena *arena, const TicketCounters *counters) {
    Rigging rigging = {.counters = counters};
    VEC_EACH (counter, *counters)
        VEC_EACH (cluster, counter->clusters)
            *map_slot(arena, &rigging.by_cluster, KEY(*cluster)) = (uint32_t)(counter - counters->at) + 1;
    Skeleton *others, *lasts;
    /* One last may now draw after another has reset the counter, so that store may have to join the slice. */
    do {
        rigging.must_repeat = false;
        lasts = run_rigged(extractor, arena, &rigging, true);
        others = lasts ? run_rigged(extractor, arena, &rigging, false) : NULL;
    } while (rigging.must_repeat && ++rigging.repeats < MOST_REPEATS);
    if (!others) return NULL;
    tidy_up(others, false);
    tidy_up(lasts, true);
    append_grid(arena, others, lasts);
    return others;
}

bool extractor_needs_result(const Extractor *extractor, uint32_t site) {
    const Program *program = extractor->program;
    VEC_EACH (reg, program->insns.at[site].defs)
        if (program->needed[*reg]) return true;
    return false;
}
