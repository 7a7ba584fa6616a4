/* Running a grid. Clusters start in index order, and only when those that are running cannot move, so that a grid
 * whose clusters never wait for each other holds one in memory at a time. */
#include "extract/machine/grid.h"

#include "extract/machine/paths.h"
#include "extract/machine/script.h"
#include "extract/machine/signals.h"

typedef struct {
    RunningCta *ctas;
    uint32_t slot; /* its place on the device */
} RunningCluster;

typedef struct {
    Machine *machine;
    VEC(RunningCluster) running;
    bool *taken; /* by slot */
} Grid;

void cluster_position(const Launch *launch, uint32_t cluster, uint32_t rank, uint32_t ctaid[3]) {
    for (int axis = 0; axis < 3; axis++) {
        uint32_t clusters = launch->grid[axis] / launch->cluster[axis];
        ctaid[axis] = cluster % clusters * launch->cluster[axis] + rank % launch->cluster[axis];
        cluster /= clusters;
        rank /= launch->cluster[axis];
    }
}

static uint32_t sm_count(const Machine *machine) { return MAX(machine->launch->sms, machine->skeleton->cluster_size); }

static void start_cta(Machine *machine, RunningCta *cta) {
    const Skeleton *skeleton = machine->skeleton;
    size_t registers = machine->program->register_bits.count;
    cta->warps = NEW_ARRAY(cta->arena, RunningWarp, skeleton->warps_per_cta);
    cta->warps_alive = skeleton->warps_per_cta;
    cta->record->started = true;
    for (uint32_t index = 0; index < skeleton->warps_per_cta; index++) {
        RunningWarp *warp = &cta->warps[index];
        Warp *record = &cta->record->warps[index];
        *warp = (RunningWarp){.cta = cta,
                              .record = record,
                              .index = index,
                              .alive = record->lanes,
                              .paths = {{.lanes = record->lanes}},
                              .path_count = 1,
                              .registers = NEW_ARRAY(cta->arena, Register, registers),
                              .holds = NEW_ARRAY(cta->arena, Hold, registers),
                              .guard = {.all = known(1)},
                              .guard_pc = NO_PC,
                              .register_count = machine->extractor->launch_registers};
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) warp->polls[lane].pc = NO_PC;
    }
}

static bool start_cluster(Grid *grid) {
    Machine *machine = grid->machine;
    Skeleton *skeleton = machine->skeleton;
    uint32_t size = skeleton->cluster_size;
    while (machine->grid.next_cluster < machine->grid.cluster_count &&
           skeleton->ctas.at[(size_t)machine->grid.next_cluster * size].started)
        machine->grid.next_cluster++;
    if (machine->grid.next_cluster == machine->grid.cluster_count || grid->running.count == skeleton->resident_clusters)
        return false;
    if (machine->extraction->shortfall && !grid->running.count && !is_replaying(machine)) return false;
    uint32_t index = machine->grid.next_cluster++;
    uint32_t slot = index % skeleton->resident_clusters;
    while (grid->taken[slot]) slot = (slot + 1) % skeleton->resident_clusters;
    grid->taken[slot] = true;
    Arena *arena = arena_new();
    RunningCta *ctas = NEW_ARRAY(arena, RunningCta, size);
    for (uint32_t rank = 0; rank < size; rank++) {
        ctas[rank] = (RunningCta){.index = index * size + rank,
                                  .rank = rank,
                                  .cluster = ctas,
                                  .arena = arena,
                                  .record = &skeleton->ctas.at[index * size + rank]};
        ctas[rank].record->sm = (slot * size + rank) % sm_count(machine);
        VEC_EACH (scripted, machine->script.choices->scripted) ctas[rank].is_scripted |= *scripted == index;
        start_cta(machine, &ctas[rank]);
    }
    VEC_PUSH(machine->arena, grid->running, (RunningCluster){ctas, slot});
    return true;
}

static void retire_clusters(Grid *grid, bool all) {
    Machine *machine = grid->machine;
    size_t kept = 0;
    VEC_EACH (cluster, grid->running) {
        bool is_busy = false;
        for (uint32_t rank = 0; rank < machine->skeleton->cluster_size; rank++)
            is_busy |= cluster->ctas[rank].warps_alive != 0;
        is_busy |= awaits_signal(machine, cluster->ctas);
        if (is_busy && !all) {
            grid->running.at[kept++] = *cluster;
            continue;
        }
        for (RunningCta *cta = cluster->ctas; cta < cluster->ctas + machine->skeleton->cluster_size; cta++)
            machine->grid.sm_columns[cta->record->sm] &= ~cta->columns;
        grid->taken[cluster->slot] = false;
        machine->progress.moved = true;
        arena_free(cluster->ctas->arena);
    }
    grid->running.count = kept;
}

typedef enum { IN_ORDER, PAST_BLOCKED_FOR_TURN, PAST_BLOCKED } Pass;

/* True if something moved. `polling` says whether a warp is going round a loop that may wait for a later cluster. */
static bool run_pass(Grid *grid, Pass pass, bool *polling) {
    Machine *machine = grid->machine;
    machine->progress.moved = false;
    VEC_EACH (cluster, grid->running)
        for (RunningCta *cta = cluster->ctas; cta < cluster->ctas + machine->skeleton->cluster_size; cta++)
            for (RunningWarp *warp = cta->warps; warp < cta->warps + machine->skeleton->warps_per_cta; warp++) {
                const Turn *turn = next_turn(machine);
                if (pass == PAST_BLOCKED_FOR_TURN && !(turn && is_turn_of(turn, warp))) continue;
                if (pass != IN_ORDER && warp->path_count < 2 && !machine->progress.ending) continue;
                run_warp(machine, warp, pass != IN_ORDER);
                *polling |= warp->yielded;
                if (machine->in_flight.count) machine->progress.moved |= land_signals(machine);
            }
    retire_clusters(grid, false);
    return machine->progress.moved;
}

static void note_stands(Grid *grid) {
    Machine *machine = grid->machine;
    VEC_EACH (cluster, grid->running)
        for (RunningCta *cta = cluster->ctas; cta < cluster->ctas + machine->skeleton->cluster_size; cta++)
            for (RunningWarp *warp = cta->warps; warp < cta->warps + machine->skeleton->warps_per_cta; warp++)
                for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
                    VEC_PUSH(machine->arena, machine->extraction->stands,
                             (Stand){cta->index, warp->index, path->lanes, path->pc});
}

/* All turns are taken but for the last, which is nobody's, and the clusters that they were for have started. */
static bool is_at_last_turn(const Machine *machine) {
    if (!machine->script.choices->ends_with_turns || !is_last_turn(machine)) return false;
    VEC_EACH (cluster, machine->script.choices->scripted)
        if (*cluster >= machine->grid.next_cluster) return false;
    return true;
}

void run_grid(Machine *machine) {
    Grid grid = {.machine = machine, .taken = NEW_ARRAY(machine->arena, bool, machine->skeleton->resident_clusters)};
    machine->grid.sm_columns = NEW_ARRAY(machine->arena, uint32_t, sm_count(machine));
    enum { PATIENCE = 64 };
    bool polling = false;
    for (unsigned polls = 0; !machine->progress.halted; polling = false) {
        if (run_pass(&grid, IN_ORDER, &polling)) {
            if (polling && ++polls % PATIENCE == 0 && !start_cluster(&grid)) run_pass(&grid, PAST_BLOCKED, &polling);
            continue;
        }
        /* A run that is to be repeated has learnt enough once its first clusters are through. */
        if (machine->progress.must_repeat) break;
        if (run_pass(&grid, PAST_BLOCKED_FOR_TURN, &polling) || (!is_at_last_turn(machine) && start_cluster(&grid)) ||
            run_pass(&grid, PAST_BLOCKED, &polling))
            continue;
        if (!is_replaying(machine)) break;
        if (machine->script.choices->ends_with_turns && is_last_turn(machine)) {
            note_stands(&grid);
            return retire_clusters(&grid, true);
        }
        drop_turns(machine);
        machine->extraction->strayed = true;
    }
    drop_turns(machine);
    land_signals(machine);
    machine->progress.ending = true;
    if (!machine->progress.must_repeat) run_pass(&grid, PAST_BLOCKED, &polling);
    retire_clusters(&grid, true);
}
