#include "promela/model_ops.h"

#include "models/messages.h"
#include "promela/packing.h"
#include "skeleton/warps.h"
#include <assert.h>
#include <glib.h>

typedef VEC(const PlanStep *) StepList;

typedef struct {
    Arena *arena;
    const Plan *plan;
    ModelOps model;
    Map steps_index; /* by an op's time: 1 + its place in `steps` */
    VEC(StepList) steps;
    int32_t *writes_before; /* by step of a flag that ran */
    bool *is_contested;     /* by object: a flag that several warps write, in an order that a read can tell */
    Map likenesses, pipes, is_named;
    Map lanes_alike; /* by likeness: how many lanes make such an access */
} Converter;

static int by_time(const void *a, const void *b) {
    return COMPARE((*(const PlanStep *const *)a)->time, (*(const PlanStep *const *)b)->time);
}

static void find_contested_flags(Converter *converter, StepList flags) {
    size_t count = converter->plan->objects.count;
    const PlanStep **writers = NEW_ARRAY(converter->arena, const PlanStep *, count);
    bool *is_read = NEW_ARRAY(converter->arena, bool, count);
    converter->is_contested = NEW_ARRAY(converter->arena, bool, count);
    VEC_EACH (flag, flags) is_read[(*flag)->object] |= (*flag)->flags & STEP_READS && !((*flag)->flags & STEP_AT_LEAST);
    VEC_EACH (flag, flags) {
        int32_t object = (*flag)->object;
        if (!((*flag)->flags & STEP_WRITES)) continue;
        converter->is_contested[object] |=
            is_read[object] && writers[object] && writers[object]->actor != (*flag)->actor;
        writers[object] = *flag;
    }
}

/* The plan has cut flags into cells, counted their writes, and found the answers of probes. */
static void index_steps(Converter *converter) {
    const Plan *plan = converter->plan;
    Arena *arena = converter->arena;
    StepList flags = {0};
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_FLAG && step->kind != DO_PROBE) continue;
        uint32_t *slot = map_slot(arena, &converter->steps_index, KEY(step->op->time));
        if (!*slot) {
            VEC_PUSH(arena, converter->steps, (StepList){0});
            *slot = (uint32_t)converter->steps.count;
        }
        VEC_PUSH(arena, converter->steps.at[*slot - 1], step);
        if (step->kind == DO_FLAG) VEC_PUSH(arena, flags, step);
    }
    VEC_SORT(flags, by_time);
    int32_t *writes = NEW_ARRAY(arena, int32_t, plan->objects.count);
    converter->writes_before = NEW_ARRAY(arena, int32_t, plan->steps.count);
    VEC_EACH (flag, flags) {
        converter->writes_before[*flag - plan->steps.at] = writes[(*flag)->object];
        if ((*flag)->time && (*flag)->flags & STEP_WRITES) writes[(*flag)->object]++;
    }
    find_contested_flags(converter, flags);
    /* One that never ran waits for a write that never comes. */
    VEC_EACH (flag, flags)
        if (!(*flag)->time) converter->writes_before[*flag - plan->steps.at] = writes[(*flag)->object] + 1;
}

static StepList steps_of(const Converter *converter, const Op *op) {
    uint32_t place = map_get(&converter->steps_index, KEY(op->time));
    assert(place <= converter->steps.count && (!place || converter->steps.at));
    return place ? converter->steps.at[place - 1] : (StepList){0};
}

/* Numbers the keys from 1, in the order in which they come. */
static uint32_t small_number(Arena *arena, Map *numbers, uint32_t key) {
    uint32_t *slot = map_slot(arena, numbers, KEY(key));
    if (!*slot) *slot = (uint32_t)numbers->count;
    return *slot;
}

static int32_t releases_before_use(const Warp *warp, const Op *read) {
    const Op *end = MIN(read + 1 + read->access.unused_for, warp->ops.at + warp->ops.count);
    int32_t releases = 0;
    for (const Op *op = read + 1; op < end; op++) releases += IS_RELEASE(op->kind);
    return MAX(releases, 1);
}

/* The same bytes in a form that more accesses share: one run for all lanes, or in tensor memory runs from offset 0. */
static void simplify_shape(Converter *converter, Op *op) {
    Skeleton *skeleton = converter->model.skeleton;
    Shape shape = skeleton->shapes.at[op->access.shape];
    bool is_one_run = shape.count == 1 && !(op->lanes & ~shape.runs->lanes);
    if (!is_one_run && op->space != SPACE_TMEM) return;
    g_autofree Run *runs = g_memdup2(shape.runs, shape.count * sizeof *runs);
    for (size_t index = 0; index < shape.count; index++) runs[index].offset -= shape.runs->offset;
    if (is_one_run) runs->lanes = ALL_LANES;
    op->address += (uint64_t)shape.runs->offset;
    op->access.shape = skeleton_shape(converter->arena, skeleton, runs, shape.count);
}

/* Its likeness says nothing, and would be wrong once an edit gave it more lanes. */
static bool is_lone_store(const Converter *converter, const Op *op) {
    return op->mode == MODE_WRITE && map_get(&converter->lanes_alike, KEY(op->access.likeness)) == 1;
}

static void convert_access(Converter *converter, const Warp *warp, const Op *original, Op *op) {
    Arena *arena = converter->arena;
    simplify_shape(converter, op);
    if (is_lone_store(converter, op)) op->access.likeness = 0;
    if (op->access.likeness) op->access.likeness = small_number(arena, &converter->likenesses, op->access.likeness);
    if (op->access.pipe >= PIPE_FIRST_ACCUMULATOR)
        op->access.pipe = PIPE_FIRST_ACCUMULATOR - 1 + small_number(arena, &converter->pipes, op->access.pipe);
    op->access.unused_for = op_is_pending_read(original) ? releases_before_use(warp, original) : 0;
    if (map_get(&converter->is_named, KEY(op->time))) small_number(arena, &converter->model.identities, op->time);
}

static Op cell_of(const Converter *converter, Op flag, StepList cells, size_t index) {
    const Plan *plan = converter->plan;
    const PlanStep *step = cells.at[index];
    uint64_t end = flag.address + (uint64_t)flag.flag.bytes;
    if (index + 1 < cells.count) end = plan->objects.at[cells.at[index + 1]->object].address;
    flag.address = plan->objects.at[step->object].address;
    flag.flag.bytes = (int16_t)(end - flag.address);
    bool is_in_order = step->flags & STEP_READS || converter->is_contested[step->object];
    flag.flag.age = (uint32_t)(is_in_order ? converter->writes_before[step - plan->steps.at] : AFTER_ANY_WRITES);
    flag.flag.awaited = 0;
    if (step->flags & STEP_BLOCKS) flag.flags |= IS_BLOCKING;
    if (step->flags & STEP_AT_LEAST) {
        flag.flags |= IS_AT_LEAST;
        flag.flag.age = (uint32_t)(step->bytes - step->amount);
    }
    return flag;
}

/* An edit may make a read meet the writes to other bytes of its buffer. */
static bool is_in_written_buffer(const Plan *plan, const Op *read) {
    /* A buffer's size may be unknown, so it is taken to reach to the next. */
    Interval buffer = {0, UINT64_MAX};
    VEC_EACH (region, plan->skeleton->regions) {
        if (region->space != SPACE_GLOBAL) continue;
        if (region->address <= read->address)
            buffer.start = MAX(buffer.start, region->address);
        else
            buffer.end = MIN(buffer.end, region->address);
    }
    return survey_is_written(plan->survey, buffer);
}

static bool is_left_out(const Plan *plan, const Op *op) {
    if (op->kind == OP_INVAL) return op->flags & IS_DROP;
    if (op->kind != OP_ACCESS) return false;
    if (!plan->skeleton->shapes.at[op->access.shape].count) return true;
    return !survey_may_be_written(plan->survey, op) && !is_in_written_buffer(plan, op);
}

static bool has_owner(const Op *op) {
    if (op->kind == OP_ACCESS || op->kind == OP_FLAG) return op->space != SPACE_GLOBAL;
    return op->kind >= OP_INIT && op->kind <= OP_PEEK;
}

static void append_op(Converter *converter, const Warp *from, const Op *original, Warp *to, Op op) {
    VEC_PUSH(converter->arena, to->ops, op);
    if (from->positions.count) VEC_PUSH(converter->arena, to->positions, from->positions.at[original - from->ops.at]);
}

static Warp convert_warp(Converter *converter, const Warp *from) {
    Warp to = {.lanes = from->lanes};
    VEC_EACH (original, from->ops) {
        if (is_left_out(converter->plan, original)) continue;
        Op op = *original;
        StepList steps = steps_of(converter, original);
        op.cta = has_owner(&op) ? local_cta(converter->plan, op.cta) : 0;
        if (op.kind == OP_ACCESS) convert_access(converter, from, original, &op);
        if (op.kind == OP_PROBE && steps.count && steps.at[0]->flags & STEP_PASSED) op.flags |= IS_AT_LEAST;
        if (op.kind == OP_FLAG) op.flag.age = (uint32_t)AFTER_ANY_WRITES;
        if (op.kind != OP_FLAG || op.flags & IS_GRID_BARRIER)
            append_op(converter, from, original, &to, op);
        else
            for (size_t cell = 0; cell < steps.count; cell++)
                append_op(converter, from, original, &to, cell_of(converter, op, steps, cell));
    }
    return to;
}

static void note_named_accesses(Converter *converter) {
    const Skeleton *skeleton = converter->plan->skeleton;
    VEC_EACH (pair, skeleton->apart) {
        map_add(converter->arena, &converter->is_named, KEY(pair->first));
        map_add(converter->arena, &converter->is_named, KEY(pair->second));
    }
    VEC_EACH (pair, skeleton->solved) {
        map_add(converter->arena, &converter->is_named, KEY(pair->first));
        map_add(converter->arena, &converter->is_named, KEY(pair->second));
    }
}

static void count_alike_lanes(Converter *converter) {
    EACH_OP (op, cta, converter->plan->skeleton)
        if (op->kind == OP_ACCESS && op->access.likeness)
            *map_slot(converter->arena, &converter->lanes_alike, KEY(op->access.likeness)) +=
                (uint32_t)__builtin_popcount(op->lanes);
}

ModelOps model_ops(Arena *arena, const Plan *plan) {
    const Skeleton *whole = plan->skeleton;
    Skeleton *part = arena_copy(arena, whole, sizeof *whole);
    Converter converter = {arena, plan, .model.skeleton = part};
    part->ctas = (__typeof__(part->ctas)){0};
    part->regions = (__typeof__(part->regions)){0};
    part->shapes = (__typeof__(part->shapes)){0};
    part->shape_index = (Map){0};
    VEC_EACH (region, whole->regions) VEC_PUSH(arena, part->regions, *region);
    VEC_EACH (shape, whole->shapes) skeleton_shape(arena, part, shape->runs, shape->count);
    assert(part->shapes.count == whole->shapes.count);
    index_steps(&converter);
    note_named_accesses(&converter);
    count_alike_lanes(&converter);
    VEC_EACH (index, plan->ctas) {
        Cta cta = whole->ctas.at[*index];
        const Warp *warps = cta.warps;
        cta.warps = NEW_ARRAY(arena, Warp, whole->warps_per_cta);
        for (uint32_t warp = 0; warp < whole->warps_per_cta; warp++)
            cta.warps[warp] = convert_warp(&converter, &warps[warp]);
        VEC_PUSH(arena, part->ctas, cta);
    }
    pack_global_memory(arena, part);
    return converter.model;
}
