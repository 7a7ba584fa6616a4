/* A skeleton holds no values, so only the times say which write a flag's read found. The other ops follow from what
 * they wait for, if the run was undisturbed. The writer does not take that on trust: it tries what the reader will do.
 */
#include "skeleton/xml/times.h"

#include "skeleton/order.h"
#include "skeleton/warps.h"
#include <assert.h>

/* The flags that can run, by time. */
typedef struct {
    Indexes times;
    size_t next;
} FlagOrder;

static int by_number(const void *a, const void *b) { return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b); }

static bool is_due(void *data, const Op *op) {
    const FlagOrder *flags = data;
    return op->kind != OP_FLAG || op->time == flags->times.at[flags->next];
}

static void count_flag(void *data, const Op *op) {
    FlagOrder *flags = data;
    flags->next += op->kind == OP_FLAG;
}

/* Of the ops in program order, each followed by its landing if it has one. */
static Indexes all_times(Arena *arena, const Skeleton *skeleton) {
    Indexes times = {0};
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) {
            VEC_PUSH(arena, times, op->time);
            if (op->kind == OP_SIGNAL) VEC_PUSH(arena, times, op->arrival.landed);
        }
    return times;
}

static void set_times(Skeleton *skeleton, const uint32_t *times) {
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) {
            op->time = *times++;
            if (op->kind == OP_SIGNAL) op->arrival.landed = *times++;
        }
}

void recover_times(Skeleton *skeleton) {
    Arena *scratch = arena_new();
    FlagOrder flags = {0};
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops)
            if (op->kind == OP_FLAG && !(op->flags & IS_STUCK)) VEC_PUSH(scratch, flags.times, op->time);
    VEC_SORT(flags.times, by_number);
    Indexes given = flags.times.count ? all_times(scratch, skeleton) : (Indexes){0};
    skeleton_order(skeleton, (OrderHooks){is_due, count_flag, &flags});
    if (given.count && flags.next < flags.times.count) set_times(skeleton, given.at);
    arena_free(scratch);
}

static Skeleton *copy_with_own_ops(Arena *arena, const Skeleton *skeleton) {
    Skeleton *copy = arena_copy(arena, skeleton, sizeof *skeleton);
    copy->ctas.at = arena_copy(arena, copy->ctas.at, copy->ctas.count * sizeof(Cta));
    VEC_EACH (cta, copy->ctas) cta->warps = arena_copy(arena, cta->warps, copy->warps_per_cta * sizeof(Warp));
    EACH_WARP (cta, warp, copy)
        if (warp->ops.count) warp->ops.at = arena_copy(arena, warp->ops.at, warp->ops.count * sizeof(Op));
    return copy;
}

static int by_time(const void *a, const void *b) { return COMPARE((*(Op *const *)a)->time, (*(Op *const *)b)->time); }

static void keep_only_order_of_flags(Arena *arena, Skeleton *skeleton) {
    VEC(Op *) flags = {0};
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops) {
            if (op->kind == OP_FLAG)
                VEC_PUSH(arena, flags, op);
            else
                op->time = 0;
            if (op->kind == OP_SIGNAL) op->arrival.landed = 0;
        }
    VEC_SORT(flags, by_time);
    for (uint32_t index = 0; index < flags.count; index++) flags.at[index]->time = index + 1;
}

/* Whether `recovered` counts from 1, and sorts as `original` does. */
static bool is_same_order(Arena *arena, Indexes original, Indexes recovered) {
    assert(original.count == recovered.count);
    uint32_t *sorted = NEW_ARRAY(arena, uint32_t, original.count + 1);
    for (size_t index = 0; index < original.count; index++) {
        if (!recovered.at[index]) return false;
        sorted[recovered.at[index]] = original.at[index];
    }
    for (size_t time = 1; time <= original.count; time++)
        if (sorted[time] <= sorted[time - 1]) return false;
    return true;
}

/* What a probe answered follows from the times alone, and an edit must not change it unseen. And an op with no time
 * starts with that of the op before it, which must not be later than a flag after it. */
static bool needs_all_times(const Skeleton *skeleton) {
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops)
            if (op->kind == OP_PROBE || (op > warp->ops.at && op->time < op[-1].time)) return true;
    return skeleton->apart.count;
}

const Skeleton *without_times(Arena *arena, const Skeleton *skeleton) {
    if (needs_all_times(skeleton)) return NULL;
    Skeleton *copy = copy_with_own_ops(arena, skeleton);
    Arena *scratch = arena_new();
    keep_only_order_of_flags(scratch, copy);
    Indexes written = all_times(scratch, copy);
    recover_times(copy);
    bool is_recovered = is_same_order(scratch, all_times(scratch, skeleton), all_times(scratch, copy));
    if (written.count) set_times(copy, written.at);
    arena_free(scratch);
    return is_recovered ? copy : NULL;
}
