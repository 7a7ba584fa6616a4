/* Most clusters of a large grid do the same to different tiles. An outline runs every cluster, but only as far as it
 * can differ from another (extract/program/outline.c). If no two clusters share bytes that one writes, the first of
 * each kind stands for the rest. Where that cannot be shown the outline fails, and all clusters run in full. */
#include "extract/outline.h"

#include "extract/machine/grid.h"
#include "extract/machine/memory.h"
#include "extract/omissions.h"
#include "extract/recall.h"
#include "extract/setup.h"
#include "skeleton/shortcuts.h"

#include <assert.h>
#include <xxhash.h>

enum { MOST_RUNS = 8, TIME_DIVISOR = 2, REGION_BITS = 34, BYTES_PER_SPAN = 64, BYTES_PER_OP = 256 };

/* What may overlap within each of these does no harm. */
typedef enum { SPAN_READ, SPAN_UPDATE, SPAN_BULK_UPDATE, SPAN_WRITE } SpanKind;

typedef struct {
    Interval bytes;
    uint32_t cluster;
    SpanKind kind;
    uint32_t operation; /* of an update */
} Span;

/* Two hashes of what a cluster did. */
typedef struct {
    uint64_t conduct;   /* all that it did, less global addresses */
    uint64_t addresses; /* those, relative to its first in each region */
    bool overlaps_itself;
} Summary;

typedef struct {
    uint8_t *uses; /* by area; kept from one run to the next */
    Summary *clusters;
    Map origins; /* by cluster and region: 1 + the index in `firsts` */
    VEC(uint64_t) firsts;
    VEC(Span) spans;
    VEC(Span) inputs; /* of a blind outline: the unknowns that each cluster reads at addresses of its own */
    Recall recall;
    Op last;
    bool is_blind;
    bool failed;
} Outline;

static Outline *outline_of(const Machine *machine) { return machine->hook_state; }

static void outline_fail(Machine *machine) {
    outline_of(machine)->failed = true;
    machine->progress.halted = true;
}

static uint8_t *use_of(const Machine *machine, uint64_t address) {
    return &outline_of(machine)->uses[area_number(machine->extractor, address)];
}

/* Warps do not wait for each other here, so only memory that none of them writes has a value. */
static void outline_value_read(Machine *machine, uint64_t key) {
    outline_of(machine)->recall.is_spoiled |= is_local_key(key);
    if (is_local_key(key) && outline_of(machine)->is_blind) return outline_fail(machine);
    if (is_local_key(key) || key < GLOBAL_START) return;
    if (key >= GLOBAL_END) return outline_fail(machine);
    uint8_t *use = use_of(machine, key);
    *use |= GIVES_VALUES;
    if (*use & IS_WRITTEN) outline_fail(machine);
}

static bool outline_skips_read(Machine *machine, uint64_t address) {
    uint8_t *use = use_of(machine, address);
    if (!(*use & IS_WRITTEN)) *use |= IS_READ_UNSEEN;
    return !(*use & IS_WRITTEN);
}

static void note_write(Machine *machine, uint64_t address) {
    uint8_t *use = use_of(machine, address);
    if (*use & GIVES_VALUES) outline_fail(machine);
    if (*use & IS_READ_UNSEEN) restart_run(machine);
    *use = (*use & ~IS_READ_UNSEEN) | IS_WRITTEN;
}

static uint32_t cluster_of(const Step *step) { return step->warp->cta->index / step->machine->skeleton->cluster_size; }

static void add_conduct(const Step *step, const void *bytes, size_t size) {
    Outline *outline = outline_of(step->machine);
    uint64_t *conduct = &outline->clusters[cluster_of(step)].conduct;
    if (outline->recall.loop && !outline->recall.is_spoiled) conduct = &outline->recall.showings[step->pc].conduct;
    uint64_t place = (uint64_t)step->pc << 32 | step->warp->cta->rank << 8 | step->warp->index;
    *conduct = XXH3_64bits(KEY(*conduct, place, step->lanes, XXH3_64bits(bytes, size)));
}

static void outline_witness(const Step *step) {
    VEC_EACH (reg, step->insn->witnesses) {
        const Register *witness = &step->warp->registers[*reg];
        uint64_t words[2 * WARP_SIZE];
        size_t count = 0;
        EACH_LANE (lane, witness->spread ? step->lanes : 1) {
            Value value = lane_value(witness, lane);
            words[count++] = value.bits;
            words[count++] = value.term;
        }
        add_conduct(step, words, count * sizeof *words);
    }
}

static SpanKind span_kind(const Op *op) {
    if (op->mode == MODE_READ) return SPAN_READ;
    if (op->mode == MODE_WRITE || op->scope != SCOPE_GPU || !op->access.likeness) return SPAN_WRITE;
    return op->unit == UNIT_THREAD ? SPAN_UPDATE : SPAN_BULK_UPDATE;
}

static bool are_alike(const Span *a, const Span *b) { return a->kind == b->kind && a->operation == b->operation; }

/* From the cluster's first address in that region. */
static uint64_t relative_address(const Step *step, uint64_t address) {
    Machine *machine = step->machine;
    Outline *outline = outline_of(machine);
    outline->recall.is_spoiled = true;
    uint32_t *origin = map_slot(machine->arena, &outline->origins, KEY(cluster_of(step), address >> REGION_BITS));
    if (!*origin) {
        VEC_PUSH(machine->arena, outline->firsts, address);
        *origin = (uint32_t)outline->firsts.count;
    }
    return address - outline->firsts.at[*origin - 1];
}

static void add_input(const Step *step, const Op *read) {
    Outline *outline = outline_of(step->machine);
    Span span = {access_hull(step->machine->skeleton, read), cluster_of(step), SPAN_READ, 0};
    Span *last = outline->inputs.count ? &VEC_LAST(outline->inputs) : NULL;
    if (last && last->cluster == span.cluster && last->bytes.end == span.bytes.start)
        last->bytes.end = span.bytes.end;
    else
        VEC_PUSH(step->machine->arena, outline->inputs, span);
}

/* Clusters have the same unknowns but for their names if they read at the same distances, and cut elements alike.
 * One that reads its own writes overlaps itself, and what it stores there is a witness. */
static void see_input(const Step *step, const Op *read) {
    Machine *machine = step->machine;
    const Area *area = area_at(machine->extractor, read->address);
    if (!area || !area_is_free(area)) {
        if (reads_only_free(step->insn)) outline_fail(machine);
        return;
    }
    *use_of(machine, read->address) |= GIVES_INPUTS;
    if (outline_of(machine)->is_blind && step->insn->has_own_address) add_input(step, read);
    add_conduct(step, KEY(area->address, relative_address(step, read->address), read->address % sizeof(uint64_t),
                          read->access.shape));
}

static void add_footprint(const Step *step, const Op *op) {
    assert(op->kind == OP_ACCESS && op->space == SPACE_GLOBAL);
    Machine *machine = step->machine;
    Outline *outline = outline_of(machine);
    uint32_t cluster = cluster_of(step);
    Summary *summary = &outline->clusters[cluster];
    summary->addresses = XXH3_64bits(
        KEY(summary->addresses, op->address >> REGION_BITS, relative_address(step, op->address), op->access.shape));
    const Shape *shape = &machine->skeleton->shapes.at[op->access.shape];
    bool lanes_meet = false;
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        Span span = {interval_at(op->address + (uint64_t)run->offset, run->length), cluster, span_kind(op),
                     op->mode == MODE_UPDATE ? op->access.likeness : 0};
        Span *last = outline->spans.count ? &VEC_LAST(outline->spans) : NULL;
        lanes_meet |= span.kind == SPAN_WRITE && lane_count(run->lanes & op->lanes) > 1;
        if (last && last->bytes.end == span.bytes.start && last->cluster == cluster && are_alike(last, &span))
            last->bytes.end = span.bytes.end;
        else
            VEC_PUSH(machine->arena, outline->spans, span);
    }
    if (lanes_meet) add_conduct(step, KEY(op->access.shape));
    if (outline->spans.count * BYTES_PER_SPAN > machine->extractor->limits.most_ops * BYTES_PER_OP)
        outline_fail(machine);
}

static Op *outline_op(Step *step, Op op) {
    Machine *machine = step->machine;
    bool is_global = op.kind == OP_ACCESS && op.space == SPACE_GLOBAL;
    Op *last = &outline_of(machine)->last;
    *last = op;
    outline_of(machine)->recall.is_spoiled |= op.kind == OP_FAULT;
    if (op.kind == OP_FLAG || op.kind == OP_STOP || (op.kind == OP_ACCESS && op.flags & IS_UNCERTAIN))
        outline_fail(machine);
    if (is_global && op.mode == MODE_READ && step->insn->shows_input) see_input(step, &op);
    if (is_global && op.mode == MODE_READ && outline_skips_read(machine, op.address)) return last;
    if (is_global && op.mode != MODE_READ) note_write(machine, op.address);
    if (is_global) add_footprint(step, &op);
    bool has_owner = !is_global && (op.kind == OP_ACCESS || op.kind == OP_SIGNAL);
    int32_t bytes = op.kind == OP_ARRIVE || op.kind == OP_SIGNAL ? op.arrival.bytes : 0;
    uint32_t shape = op.kind == OP_ACCESS && !is_global ? op.access.shape : 0;
    add_conduct(step, KEY(op.kind | op.unit << 8 | op.mode << 16 | (uint64_t)op.flags << 24, op.lanes, (uint32_t)bytes,
                          has_owner ? op.cta % machine->skeleton->cluster_size : 0, has_owner ? op.address : 0, shape));
    return last;
}

/* A frame's words leave no op, yet which one a store changes may tell clusters apart. */
static void outline_frame_write(Step *step, Op write) { outline_op(step, write); }

/* Of the memory that is written, only frames have values here. */
static void outline_skipped_store(Machine *machine, uint64_t key, uint64_t size, uint32_t pc) {
    if (is_local_key(key)) memory_skip(machine, key, size, pc);
}

static uint32_t outline_redirect(Machine *machine, const RunningWarp *warp, const Path *path) {
    if (machine->extractor->without & SHORTCUT_RECALL || outline_of(machine)->is_blind) return NO_PC;
    Outline *outline = outline_of(machine);
    Summary *summary = &outline->clusters[warp->cta->index / machine->skeleton->cluster_size];
    return recall_loop(&outline->recall, machine, warp, path, &summary->conduct);
}

static const Hooks outline_hooks = {
    .redirect = outline_redirect,
    .record = outline_op,
    .see_frame_write = outline_frame_write,
    .see_value_read = outline_value_read,
    .see_witnesses = outline_witness,
    .see_skipped_store = outline_skipped_store,
    .skips_read = outline_skips_read,
    .give_up = outline_fail,
};

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Span *)a)->bytes.start, ((const Span *)b)->bytes.start);
}

/* Looks at each run of spans that hang together. False if one may hold a conflict between clusters. */
static bool clusters_keep_apart(Outline *outline) {
    VEC_SORT(outline->spans, by_start);
    for (size_t first = 0, end; first < outline->spans.count; first = end) {
        const Span *spans = outline->spans.at;
        const Span *head = &spans[first];
        bool is_harmless = true;
        bool is_one_cluster = true;
        Interval reach = head->bytes;
        for (end = first + 1; end < outline->spans.count && interval_holds(reach, spans[end].bytes.start); end++) {
            reach.end = MAX(reach.end, spans[end].bytes.end);
            is_harmless &= are_alike(&spans[end], head) && head->kind != SPAN_WRITE;
            is_one_cluster &= spans[end].cluster == head->cluster;
        }
        if (!is_harmless && !is_one_cluster) return false;
        outline->clusters[head->cluster].overlaps_itself |= !is_harmless;
    }
    return true;
}

static bool inputs_keep_apart(Outline *outline) {
    VEC_SORT(outline->inputs, by_start);
    const Span *furthest = outline->inputs.at;
    VEC_EACH (span, outline->inputs) {
        if (span->bytes.start < furthest->bytes.end && span->cluster != furthest->cluster) return false;
        if (span->bytes.end > furthest->bytes.end) furthest = span;
    }
    return true;
}

static void choose_by_kind(Extractor *extractor, const Machine *machine) {
    Outline *outline = outline_of(machine);
    uint32_t count = machine->grid.cluster_count;
    bool *firsts = NEW_ARRAY(extractor->arena, bool, count);
    bool *pairs = NEW_ARRAY(extractor->arena, bool, count);
    uint32_t *left_out = NEW_ARRAY(extractor->arena, uint32_t, count);
    bool *has_second = NEW_ARRAY(machine->arena, bool, count);
    Map kinds = {0}; /* to 1 + the first cluster */
    for (uint32_t cluster = 0; cluster < count; cluster++) {
        const Summary *summary = &outline->clusters[cluster];
        /* Where a cluster's own accesses may race, their offsets decide whether they do. */
        uint64_t addresses = summary->overlaps_itself ? summary->addresses : 0;
        uint32_t *kind = map_slot(machine->arena, &kinds, KEY(summary->conduct, addresses));
        if (!*kind) *kind = cluster + 1;
        uint32_t first = *kind - 1;
        firsts[cluster] = cluster == first;
        pairs[cluster] = !has_second[first];
        has_second[first] = cluster != first;
        left_out[first] += !pairs[cluster];
    }
    extractor->chosen = firsts;
    extractor->outlined_uses = outline->uses;
    if (outline->is_blind)
        extractor->omissions =
            (Omissions){machine->program, outline->uses, inputs_keep_apart(outline) ? pairs : NULL, left_out};
}

/* Neighbours on an SM compete for its tensor memory. */
static bool has_neighbours(const Machine *machine) {
    VEC_EACH (insn, machine->extractor->program->insns)
        if (insn->form->opcode == I_TMEM_ALLOC) return machine->skeleton->ctas_per_sm > 1;
    return false;
}

static bool needs_all_clusters(const Extractor *extractor) {
    VEC_EACH (key, extractor->flag_keys)
        if (*key >= GLOBAL_START && *key < GLOBAL_END) return true;
    return extractor->draws.needs_all_clusters;
}

static void run_outline(Extractor *extractor, bool is_blind) {
    Program *program = program_outline(extractor->program, is_blind);
    uint8_t *uses = NEW_ARRAY(extractor->arena, uint8_t, extractor->areas.count + 1);
    for (int run = 0; program && run < MOST_RUNS; run++) {
        Arena *arena = arena_new();
        Diag diag = {0};
        Extraction extraction;
        Machine machine = new_machine(extractor, arena, &diag, &(Choices){0}, &outline_hooks, &extraction);
        Outline outline = {uses, .clusters = NEW_ARRAY(arena, Summary, machine.grid.cluster_count),
                           .recall = recall_new(arena, program), .is_blind = is_blind,
                           .failed = has_neighbours(&machine)};
        machine.program = program;
        machine.hook_state = &outline;
        /* A loop that only a barrier ends never ends here. */
        int64_t deadline = extractor->limits.deadline;
        int64_t now = g_get_monotonic_time();
        extractor->limits.deadline = now + (deadline - now) / TIME_DIVISOR;
        if (!outline.failed) run_grid(&machine);
        extractor->limits.deadline = deadline;
        outline.failed |= diag.failed || extraction.cut_short || needs_all_clusters(extractor) ||
                          machine.grid.next_cluster < machine.grid.cluster_count;
        if (!outline.failed && !machine.progress.must_repeat && clusters_keep_apart(&outline))
            choose_by_kind(extractor, &machine);
        arena_free(arena);
        if (!machine.progress.must_repeat) return;
    }
}

void choose_clusters(Extractor *extractor) {
    extractor->chosen = NULL;
    extractor->outlined_uses = NULL;
    extractor->omissions = (Omissions){0};
    if (needs_all_clusters(extractor)) return;
    if (!extractor->draws.has_global) run_outline(extractor, false);
    if (!extractor->chosen && !extractor->has_long_loop) run_outline(extractor, true);
}

bool is_choice_outdated(const Extractor *extractor) {
    return extractor->chosen_for != extractor->program->version || needs_all_clusters(extractor) ||
           (extractor->draws.has_global && !extractor->omissions.program);
}

bool extractor_draws_for_others(const Extractor *extractor) {
    return extractor->draws.has_global && extractor->chosen && extractor->omissions.program;
}

void extractor_draw_in_all_clusters(Extractor *extractor) { extractor->draws.needs_all_clusters = true; }
