/* The kernel is run again with each ticket but the last as an unknown of its own, which may be any of them. If that run
 * has the same ops and no more choices, then no order of those tickets changes what any warp does. */
#include "extract/tickets.h"

#include "extract/full_run.h"
#include "extract/machine/grid.h"
#include "extract/machine/memory.h"
#include "extract/setup.h"
#include "skeleton/warps.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

enum { FEWEST_TICKETS = 3 };

typedef struct {
    Op *op;
    uint32_t cluster;
    const Ticket *ticket; /* NULL for any other access */
} FlagOp;
typedef VEC(FlagOp) FlagOps;

/* The first tickets of a flag, as long as all are of one sort, with nothing between them but spins for some count. */
typedef struct {
    FlagOps draws;
    bool is_over;
    bool is_busy;             /* the flag has had other accesses */
    bool is_late;             /* other accesses of the flag, or of its clusters, come before a ticket */
    uint64_t lowest, highest; /* of all but the last */
} Series;
typedef VEC(Series) AllSeries;

static int by_time(const void *a, const void *b) {
    return COMPARE(((const FlagOp *)a)->op->time, ((const FlagOp *)b)->op->time);
}

static FlagOps global_flag_ops(Arena *arena, const Extraction *extraction) {
    const Skeleton *skeleton = extraction->skeleton;
    FlagOps ops = {0};
    EACH_OP (op, cta, skeleton)
        if (op->kind == OP_FLAG && op->space == SPACE_GLOBAL)
            VEC_PUSH(arena, ops, (FlagOp){.op = op, .cluster = cta / skeleton->cluster_size});
    VEC_SORT(ops, by_time);
    size_t next = 0;
    VEC_EACH (flag, ops) {
        while (next < extraction->tickets.count && extraction->tickets.at[next].time < flag->op->time) next++;
        if (next < extraction->tickets.count && extraction->tickets.at[next].time == flag->op->time)
            flag->ticket = &extraction->tickets.at[next];
    }
    return ops;
}

static bool continues(const Series *series, const FlagOp *flag) {
    if (series->is_over || !flag->ticket) return false;
    if (!series->draws.count) return true;
    const FlagOp *first = series->draws.at;
    return first->op->address == flag->op->address && first->ticket->operation == flag->ticket->operation;
}

static Series *series_of(Arena *arena, AllSeries *all, Map *by_byte, const Op *op) {
    uint32_t own = map_get(by_byte, KEY(op->address));
    if (!own) {
        VEC_PUSH(arena, *all, (Series){0});
        own = (uint32_t)all->count;
    }
    g_assert(all->at);
    Series *series = &all->at[own - 1];
    for (uint64_t byte = op->address; byte < op->address + (uint64_t)op->flag.bytes; byte++) {
        uint32_t *owner = map_slot(arena, by_byte, KEY(byte));
        if (*owner && *owner != own) series->is_over = all->at[*owner - 1].is_over = true;
        *owner = own;
    }
    return series;
}

/* Only a cluster's first ticket counts. */
static AllSeries find_series(Arena *arena, const Extraction *extraction) {
    AllSeries all = {0};
    Map by_byte = {0}; /* 1 + the index of a series */
    Map has_signalled = {0};
    Map has_drawn = {0};
    FlagOps ops = global_flag_ops(arena, extraction);
    VEC_EACH (flag, ops) {
        const Op *op = flag->op;
        Series *series = series_of(arena, &all, &by_byte, op);
        bool is_first = map_add(arena, &has_signalled, KEY(flag->cluster));
        bool draws = op->mode == MODE_UPDATE && !op->flags;
        if (draws && map_add(arena, &has_drawn, KEY(flag->cluster)) && continues(series, flag)) {
            VEC_PUSH(arena, series->draws, *flag);
            series->is_late |= !is_first || series->is_busy;
        } else if (!draws && (!series->draws.count || op_is_counted_spin(op))) {
            series->is_busy = true;
        } else {
            series->is_over = true;
        }
    }
    return all;
}

static AllSeries long_series(Arena *arena, const Extraction *extraction) {
    AllSeries all = find_series(arena, extraction);
    AllSeries kept = {0};
    VEC_EACH (series, all) {
        if (series->draws.count < FEWEST_TICKETS) continue;
        series->lowest = UINT64_MAX;
        for (const FlagOp *draw = series->draws.at; draw < &VEC_LAST(series->draws); draw++) {
            series->lowest = MIN(series->lowest, draw->ticket->value);
            series->highest = MAX(series->highest, draw->ticket->value);
        }
        VEC_PUSH(arena, kept, *series);
    }
    return kept;
}

/* An op does not show what the solver is told of an uncertain address or of a compared value, so no ticket may reach
 * those. And whether a payload needs a release depends on which tickets came before. */
static bool ops_show_all(Arena *arena, const Skeleton *skeleton, const AllSeries *all) {
    Map drawn_at = {0}; /* by cluster: the time of a ticket that is not the last */
    VEC_EACH (series, *all)
        for (const FlagOp *draw = series->draws.at; draw < &VEC_LAST(series->draws); draw++)
            *map_slot(arena, &drawn_at, KEY(draw->cluster)) = draw->op->time;
    bool may_leak = false;
    bool has_hidden_operands = false;
    EACH_OP (op, cta, skeleton) {
        if (op->kind != OP_ACCESS) continue;
        if (op->space == SPACE_GLOBAL && op->flags & IS_PAYLOAD) return false;
        bool is_hidden = op->flags & (IS_UNCERTAIN | IS_COMPARED);
        bool writes_globally = op->space == SPACE_GLOBAL && op->mode != MODE_READ;
        if (!is_hidden && !writes_globally) continue;
        uint32_t drawn = map_get(&drawn_at, KEY(cta / skeleton->cluster_size));
        bool follows_ticket = drawn && op->time > drawn;
        if (follows_ticket && is_hidden) return false;
        may_leak |= follows_ticket;
        has_hidden_operands |= is_hidden;
    }
    return !may_leak || !has_hidden_operands;
}

/* The run with unknown tickets. */
typedef struct {
    const Extraction *original;
    const AllSeries *series;
    Map by_cluster; /* and site: 1 + the index of the series in which that is a ticket, but not the last */
    Map drawn;      /* the clusters that have had theirs */
} Blur;

static Value blur_ticket(Step *step, uint64_t address, Value drawn) {
    Machine *machine = step->machine;
    Blur *blur = machine->hook_state;
    uint32_t cluster = step->warp->cta->index / machine->skeleton->cluster_size;
    uint32_t number = map_get(&blur->by_cluster, KEY(cluster, step->pc));
    if (!number) return drawn;
    const Series *series = &blur->series->at[number - 1];
    const Op *example = series->draws.at->op;
    if (address != example->address || !map_add(machine->arena, &blur->drawn, KEY(cluster))) return drawn;
    uint64_t key = TICKET_KEY | XXH3_64bits(KEY(cluster, series->lowest, series->highest)) >> 4;
    Value ticket = term_leaf(step->terms, T_OPAQUE, key, (unsigned)example->flag.bytes, TAINT_OPAQUE);
    /* The solver is not told of the bounds, which can only make it find more choices. */
    term_bound(step->terms, ticket, series->lowest, series->highest);
    return ticket;
}

/* Unknown tickets can make a run very slow, so it ends at the first sign that they matter. */
static Op *record_unless_told_apart(Step *step, Op op) {
    Machine *machine = step->machine;
    const Blur *blur = machine->hook_state;
    bool has_more_choices = machine->extraction->alternatives.count > blur->original->alternatives.count;
    uint32_t cluster = step->warp->cta->index / machine->skeleton->cluster_size;
    bool is_steered = op.kind == OP_ACCESS && op.flags & IS_UNCERTAIN && map_get(&blur->drawn, KEY(cluster));
    if (has_more_choices || is_steered) machine->progress.halted = true;
    return full_run_hooks.record(step, op);
}

/* But for which writes store equal values. */
static OpOperands operands_of(Op op) {
    if (op.kind == OP_ACCESS) op.access.likeness = 0;
    return op_operands(&op);
}

static bool is_same_op(const Op *a, const Op *b) {
    OpOperands first = operands_of(*a);
    OpOperands second = operands_of(*b);
    bool are_of_a_kind = a->kind == b->kind && a->site == b->site && a->flags == b->flags && a->mode == b->mode;
    bool are_at_one_place = a->space == b->space && a->cta == b->cta && a->address == b->address;
    return are_of_a_kind && are_at_one_place && a->lanes == b->lanes && memcmp(&first, &second, sizeof first) == 0;
}

/* `again` still has the rounds of polls that were taken back, which have no lanes. */
static bool has_same_ops(const Warp *original, const Warp *again) {
    size_t matched = 0;
    VEC_EACH (op, again->ops) {
        if (!op->lanes) continue;
        if (matched == original->ops.count || !is_same_op(&original->ops.at[matched], op)) return false;
        matched++;
    }
    return matched == original->ops.count;
}

/* Ops name their shapes by number. */
static bool has_same_shapes(const Skeleton *original, const Skeleton *again) {
    if (original->shapes.count != again->shapes.count) return false;
    for (size_t index = 0; index < original->shapes.count; index++) {
        const Shape *a = &original->shapes.at[index];
        const Shape *b = &again->shapes.at[index];
        if (a->count != b->count || (a->count && memcmp(a->runs, b->runs, a->count * sizeof *a->runs) != 0))
            return false;
    }
    return true;
}

static bool has_same_stores(const Stores *original, const Stores *again) {
    if (original->count != again->count) return false;
    for (size_t index = 0; index < original->count; index++)
        if (original->at[index].offset != again->at[index].offset || original->at[index].size != again->at[index].size)
            return false;
    return true;
}

static bool is_same_run(const Extraction *original, const Extraction *again) {
    if (original->alternatives.count != again->alternatives.count) return false;
    if (original->conditions.count != again->conditions.count) return false;
    if (!has_same_stores(&original->stores, &again->stores)) return false;
    const Skeleton *skeleton = original->skeleton;
    for (size_t cta = 0; cta < skeleton->ctas.count; cta++)
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++)
            if (!has_same_ops(&skeleton->ctas.at[cta].warps[warp], &again->skeleton->ctas.at[cta].warps[warp]))
                return false;
    return has_same_shapes(skeleton, again->skeleton);
}

/* A ticket may be stored, and equal another value in one order only. */
static void adopt_likenesses(Skeleton *skeleton, const Skeleton *again) {
    for (size_t cta = 0; cta < skeleton->ctas.count; cta++)
        for (uint32_t warp = 0; warp < skeleton->warps_per_cta; warp++) {
            Op *own = skeleton->ctas.at[cta].warps[warp].ops.at;
            VEC_EACH (op, again->ctas.at[cta].warps[warp].ops) {
                if (!op->lanes) continue;
                if (op->kind == OP_ACCESS) own->access.likeness = op->access.likeness;
                own++;
            }
        }
}

/* If so, the skeleton is left with only the likenesses that hold in all orders. */
static bool run_alike(Extractor *extractor, Arena *arena, const Choices *choices, Extraction *extraction,
                      const AllSeries *all) {
    Blur blur = {.original = extraction, .series = all};
    VEC_EACH (series, *all)
        for (const FlagOp *draw = series->draws.at; draw < &VEC_LAST(series->draws); draw++)
            *map_slot(arena, &blur.by_cluster, KEY(draw->cluster, draw->op->site)) = (uint32_t)(series - all->at) + 1;
    Hooks hooks = full_run_hooks;
    hooks.record = record_unless_told_apart;
    hooks.give_result = blur_ticket;
    Extraction again = {0};
    Diag *diag = NEW(arena, Diag);
    Machine machine = new_machine(extractor, arena, diag, choices, &hooks, &again);
    machine.hook_state = &blur;
    run_grid(&machine);
    if (diag->failed || machine.progress.halted) return false;
    memory_find_stores(&machine);
    if (machine.progress.must_repeat || !is_same_run(extraction, &again)) return false;
    adopt_likenesses(extraction->skeleton, again.skeleton);
    return true;
}

/* With nothing before them that could hold a cluster back, every order is possible, and no ticket but the last is sure
 * to acquire anything. */
static void make_commute(Op *ticket) {
    ticket->flags |= IS_COMMUTING;
    ticket->flag.reach.earlier = ticket->flag.reach.later = 0;
    /* Each moves the counter one place along the same sequence, also where that wraps. */
    ticket->flag.addend = MAX(ticket->flag.addend, 1);
}

/* The search must still notice a late ticket that overtakes what came before its series. */
static void reach_over_series(Op *ticket, size_t earlier, size_t later) {
    ticket->flag.reach.earlier = (uint16_t)MIN(earlier, UINT16_MAX);
    ticket->flag.reach.later = (uint16_t)MIN(later, UINT16_MAX);
}

static TicketCounter merge_series(Arena *arena, const Series *series) {
    const FlagOp *first = series->draws.at;
    const FlagOp *last = &VEC_LAST(series->draws);
    TicketCounter counter = {.address = last->op->address,
                             .last_time = last->op->time,
                             .first_value = first->ticket->value,
                             .last_value = last->ticket->value,
                             .is_late = series->is_late};
    VEC_EACH (draw, series->draws) {
        VEC_PUSH(arena, counter.clusters, draw->cluster);
        if (draw == last) continue;
        if (series->is_late)
            reach_over_series(draw->op, (size_t)(draw - first), (size_t)(last - draw) - 1);
        else
            make_commute(draw->op);
    }
    return counter;
}

TicketCounters merge_ticket_orders(Extractor *extractor, Arena *arena, const Choices *choices, Extraction *extraction) {
    TicketCounters counters = {0};
    const Skeleton *skeleton = extraction->skeleton;
    /* With less room, a cluster's place in the grid would fix its place among the tickets. */
    if (extraction->tickets.count < FEWEST_TICKETS || skeleton->resident_clusters < FEWEST_TICKETS) return counters;
    if (extraction->shortfall || extraction->strayed) return counters;
    assert(!extractor->chosen);
    Arena *scratch = arena_new();
    AllSeries all = long_series(scratch, extraction);
    if (all.count && ops_show_all(scratch, skeleton, &all) && run_alike(extractor, scratch, choices, extraction, &all))
        VEC_EACH (series, all) VEC_PUSH(arena, counters, merge_series(arena, series));
    arena_free(scratch);
    return counters;
}
