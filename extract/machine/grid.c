/* Running a grid. Clusters start in index order, and only when those that are running cannot move, so that a grid
 * whose clusters never wait for each other holds one in memory at a time. */
#include "extract/machine/grid.h"

#include "extract/machine/paths.h"
#include "extract/machine/script.h"
#include "extract/machine/signals.h"
#include "skeleton/warps.h"

#include <assert.h>

/* After so many passes in which warps poll, others get to run although these have not blocked. */
enum { PATIENCE = 64 };

typedef struct {
    RunningCta *ctas;
    uint32_t slot; /* its place on the device */
    bool is_idle;  /* none of its warps moved in the last pass */
    Warps *parked; /* then, by rank: those that only another of its warps can free */
} RunningCluster;

typedef struct {
    Machine *machine;
    VEC(RunningCluster) running;
    bool *taken;            /* by slot */
    bool is_polling;        /* in the last pass a warp went round a loop, which may wait for a later cluster */
    uint32_t last_to_learn; /* see learns_more */
    int64_t start_time;
    uint32_t started; /* clusters */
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

void start_cta(Machine *machine, RunningCta *cta) {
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

/* Whether most of some budget is used up, and the clusters that are left would overrun it at the rate so far. */
static bool would_overrun(const Grid *grid, double used, double budget) {
    const double most_before_search = 0.6;
    const GridState *state = &grid->machine->grid;
    return used > most_before_search * budget && used / state->next_cluster * state->cluster_count > budget;
}

/* A run that cannot get through the grid ends between two clusters, so that those which have run can be searched. */
static void heed_limits(const Grid *grid) {
    Machine *machine = grid->machine;
    const Extractor *extractor = machine->extractor;
    if (!grid->started || grid->running.count || extractor->chosen || machine->extraction->shortfall) return;
    /* Part of a replay, or of a skeleton that is to be written, is of no use. */
    if (machine->script.choices->ends_with_turns || extractor->finds_awaited_writes) return;
    double used = (double)(g_get_monotonic_time() - grid->start_time);
    bool lacks_time = would_overrun(grid, used, (double)(extractor->limits.deadline - grid->start_time));
    if (!lacks_time && !would_overrun(grid, machine->recording.time, (double)extractor->limits.most_ops)) return;
    machine->extraction->shortfall = arena_printf(
        machine->arena, "there is %s for only the first %u of %u clusters; raise %s or make the launch smaller",
        lacks_time ? "time" : "memory", grid->started, machine->grid.cluster_count,
        lacks_time ? "--timeout" : "--memory");
}

/* Whether there is a cluster to start, and room for it. It is then `next_cluster`. */
static bool can_start_cluster(const Grid *grid) {
    Machine *machine = grid->machine;
    const Skeleton *skeleton = machine->skeleton;
    GridState *state = &machine->grid;
    /* One that was cancelled, or that another stands for, counts as started. */
    while (state->next_cluster < state->cluster_count &&
           skeleton->ctas.at[(size_t)state->next_cluster * skeleton->cluster_size].started)
        state->next_cluster++;
    if (state->next_cluster == state->cluster_count || grid->running.count == skeleton->resident_clusters) return false;
    heed_limits(grid);
    bool has_seen_enough = machine->extraction->shortfall && !grid->running.count && !is_replaying(machine);
    /* Two that have stopped drawing tickets show how clusters meet. */
    has_seen_enough |= machine->extraction->shortfall && machine->extractor->has_long_loop &&
                       machine->extractor->flags.count && grid->running.count >= 2;
    return !has_seen_enough;
}

static bool start_cluster(Grid *grid) {
    if (!can_start_cluster(grid)) return false;
    Machine *machine = grid->machine;
    Skeleton *skeleton = machine->skeleton;
    uint32_t size = skeleton->cluster_size;
    uint32_t index = machine->grid.next_cluster++;
    grid->started++;
    assert(grid->running.count < skeleton->resident_clusters);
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
    VEC_PUSH(machine->arena, grid->running,
             (RunningCluster){.ctas = ctas, .slot = slot, .parked = NEW_ARRAY(arena, Warps, size)});
    return true;
}

static void retire_clusters(Grid *grid, bool all) {
    Machine *machine = grid->machine;
    size_t kept = 0;
    VEC_EACH (cluster, grid->running) {
        bool is_busy = false;
        for (uint32_t rank = 0; rank < machine->skeleton->cluster_size; rank++)
            is_busy |= cluster->ctas[rank].warps_alive != 0;
        /* At the end, signals may still name clusters that have been freed. */
        if (!all && (is_busy || awaits_signal(machine, cluster->ctas))) {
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

/* Which lanes run in one pass over all the warps. */
typedef enum {
    IN_ORDER,              /* in each warp, those that are furthest behind */
    PAST_BLOCKED_FOR_TURN, /* others too, in the warp whose turn it is */
    PAST_BLOCKED,          /* others too, in any warp */
} Pass;

static bool runs_in_pass(const Machine *machine, const RunningWarp *warp, Pass pass) {
    if (pass == IN_ORDER) return true;
    const Turn *turn = next_turn(machine);
    if (pass == PAST_BLOCKED_FOR_TURN && !(turn && is_turn_of(turn, warp))) return false;
    return warp->path_count > 1 || machine->progress.ending;
}

static bool is_parked(const Program *program, const RunningWarp *warp) {
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (program->insns.at[program->insns.at[path->pc].next].form->opcode != I_BAR) return false;
    return true;
}

static void park_warps(const Machine *machine, RunningCluster *cluster) {
    for (uint32_t rank = 0; rank < machine->skeleton->cluster_size; rank++) {
        cluster->parked[rank] = 0;
        for (uint32_t index = 0; index < machine->skeleton->warps_per_cta; index++)
            cluster->parked[rank] |= (Warps)is_parked(machine->program, &cluster->ctas[rank].warps[index]) << index;
    }
}

/* While a grid fills up, most of its warps stand at a barrier for pass after pass. Returns whether some warp moved. */
static bool run_cluster(Grid *grid, RunningCluster *cluster, Pass pass) {
    Machine *machine = grid->machine;
    /* A turn may be all that a warp waits for. */
    bool may_idle = pass == IN_ORDER && !keeps_to_turns(machine, cluster->ctas);
    bool was_idle = cluster->is_idle && may_idle;
    machine->progress.moved = false;
    for (uint32_t rank = 0; rank < machine->skeleton->cluster_size; rank++)
        for (uint32_t index = 0; index < machine->skeleton->warps_per_cta; index++) {
            if (was_idle && !machine->progress.moved && cluster->parked[rank] >> index & 1) continue;
            RunningWarp *warp = &cluster->ctas[rank].warps[index];
            if (!runs_in_pass(machine, warp, pass)) continue;
            run_warp(machine, warp, pass != IN_ORDER);
            grid->is_polling |= warp->yielded;
            if (machine->in_flight.count) machine->progress.moved |= land_signals(machine);
        }
    if (machine->progress.moved || pass == IN_ORDER) cluster->is_idle = may_idle && !machine->progress.moved;
    if (cluster->is_idle && !was_idle && may_idle) park_warps(machine, cluster);
    return machine->progress.moved;
}

/* True if something moved. */
static bool run_pass(Grid *grid, Pass pass) {
    Machine *machine = grid->machine;
    bool has_moved = false;
    grid->is_polling = false;
    VEC_EACH (cluster, grid->running) has_moved |= run_cluster(grid, cluster, pass);
    machine->progress.moved = has_moved;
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

/* No warp can move in order. True if one of the other ways to go on works. */
static bool get_unstuck(Grid *grid) {
    if (run_pass(grid, PAST_BLOCKED_FOR_TURN)) return true;
    if (!is_at_last_turn(grid->machine) && start_cluster(grid)) return true;
    return run_pass(grid, PAST_BLOCKED);
}

/* Whatever is still blocked now stays so, and gets one more pass to record what it waits for. */
static void finish_run(Grid *grid) {
    Machine *machine = grid->machine;
    drop_turns(machine);
    land_signals(machine);
    assert(!machine->in_flight.count);
    machine->progress.ending = true;
    if (!machine->progress.must_repeat) run_pass(grid, PAST_BLOCKED);
    retire_clusters(grid, true);
}

/* A run that is to be repeated goes on for as many clusters again as it had got through. Each may have a flag of its
 * own to be found, and a run for each would take quadratic time. */
static bool learns_more(Grid *grid) {
    uint32_t started = grid->machine->grid.next_cluster;
    if (!grid->last_to_learn) grid->last_to_learn = 2 * started - 1;
    return grid->machine->extractor->flags.count && started < grid->last_to_learn && start_cluster(grid);
}

void run_grid(Machine *machine) {
    Grid grid = {.machine = machine, .taken = NEW_ARRAY(machine->arena, bool, machine->skeleton->resident_clusters)};
    grid.start_time = g_get_monotonic_time();
    machine->grid.sm_columns = NEW_ARRAY(machine->arena, uint32_t, sm_count(machine));
    unsigned polling_passes = 0;
    while (!machine->progress.halted) {
        if (run_pass(&grid, IN_ORDER)) {
            bool has_waited_enough = grid.is_polling && ++polling_passes % PATIENCE == 0;
            if (has_waited_enough && !start_cluster(&grid)) run_pass(&grid, PAST_BLOCKED);
            continue;
        }
        if (machine->progress.must_repeat && !learns_more(&grid)) break;
        if (machine->progress.must_repeat) continue;
        if (get_unstuck(&grid)) continue;
        if (!is_replaying(machine)) break;
        if (machine->script.choices->ends_with_turns && is_last_turn(machine)) {
            note_stands(&grid);
            retire_clusters(&grid, true);
            return;
        }
        /* Nobody can take the next turn. */
        machine->extraction->strayed |= next_turn(machine)->cta != AFTER_ALL_OTHERS;
        drop_turns(machine);
    }
    finish_run(&grid);
}
