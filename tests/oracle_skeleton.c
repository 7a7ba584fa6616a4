/* A thread here is a set of lanes that take part in the same ops. Each access ends at a tick of some stream, and a
 * clock says how far each stream is known to have got. A schedule always runs the first warp of a random order that
 * can move, so the last ones are delayed as long as possible. */
#include "tests/oracle_skeleton.h"

#include <glib.h>
#include <string.h>

enum { STREAMS = 768, PAGE = 4096, MOST_THREADS = 8, UNFINISHED = INT32_MAX };

typedef struct {
    int over[STREAMS], proxied[STREAMS];
} Clock;

typedef struct {
    int stream, tick;
    const Op *op;
} Access;

typedef struct Readers {
    const Access *access;
    const struct Readers *rest;
} Readers;

typedef struct {
    const Access *writer;
    const Readers *readers;
} Cell;

typedef struct {
    Lanes lanes;
    Clock clock;
    int groups[UNIT_COUNT];
    VEC(Access *) copies; /* that wait for their signal */
} Thread;

typedef struct {
    Clock gathered, completed;
    int expected, pending, bytes, phase;
    bool live;
} Barrier;

typedef struct {
    const Warp *ops;
    uint32_t cta, index;
    size_t next;
    Thread *threads;
    int thread_count;
} Runner;

typedef struct {
    const Op *op;
    Clock news;
    Access **copies;
    size_t copy_count;
} Signal;

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    VEC(Runner) runners;
    VEC(Signal *) flying;
    Map streams, places;
    VEC(void *) things;
    const char *flaw;
} World;

#define EACH_THREAD(thread, runner, op)                                                                                \
    for (Thread *thread = (runner)->threads; thread < (runner)->threads + (runner)->thread_count; thread++)            \
        if (thread->lanes & (op)->lanes)

static void flaw(World *world, const char *what) { world->flaw = world->flaw ?: what; }

static void join(Clock *into, const Clock *from) {
    for (int stream = 0; stream < STREAMS; stream++) {
        into->over[stream] = MAX(into->over[stream], from->over[stream]);
        into->proxied[stream] = MAX(into->proxied[stream], from->proxied[stream]);
    }
}

static int stream_named(World *world, const void *owner, uint64_t unit) {
    uint32_t *slot = map_slot(world->arena, &world->streams, KEY((uintptr_t)owner, unit));
    if (!*slot) *slot = (uint32_t)world->streams.count;
    if (*slot >= STREAMS) flaw(world, "too many streams for the oracle");
    return (int)(*slot % STREAMS);
}

static void *thing_at(World *world, uint64_t sort, uint32_t cta, uint64_t address, size_t size) {
    uint32_t *slot = map_slot(world->arena, &world->places, KEY(sort, cta, address));
    if (!*slot) {
        VEC_PUSH(world->arena, world->things, arena_alloc(world->arena, size));
        *slot = (uint32_t)world->things.count;
    }
    return world->things.at[*slot - 1];
}

static Barrier *mbarrier_of(World *world, const Op *op) {
    return thing_at(world, 'm', op->cta, op->address, sizeof(Barrier));
}

static bool is_async_proxy(Unit unit) { return unit != UNIT_THREAD && unit != UNIT_CP_ASYNC && unit != UNIT_ST_ASYNC; }
static bool is_of_warp(Unit unit) { return unit == UNIT_WGMMA || unit >= UNIT_TMEM_LOAD; }

static void compare(World *world, const Clock *clock, const Access *earlier, const Access *later) {
    const Op *a = earlier->op, *b = later->op;
    bool is_pipelined = a->unit == UNIT_TENSOR_CORE && earlier->stream == later->stream;
    if (a == b || is_pipelined || (a->scope && b->scope)) return;
    if (clock->over[earlier->stream] < earlier->tick) flaw(world, "race");
    if (a->unit == UNIT_THREAD && a->mode != MODE_READ && a->space != SPACE_TMEM && is_async_proxy(b->unit) &&
        clock->proxied[earlier->stream] < earlier->tick)
        flaw(world, "missing proxy fence");
}

static const Readers *with_reader(World *world, const Readers *readers, const Access *access) {
    Readers *list = arena_copy(world->arena, &(Readers){access, NULL}, sizeof *list), *last = list;
    for (; readers; readers = readers->rest)
        if (readers->access->stream != access->stream || access->tick == UNFINISHED)
            last->rest = arena_copy(world->arena, &(Readers){readers->access, NULL}, sizeof *list),
            last = (Readers *)last->rest;
    return list;
}

static void touch(World *world, const Clock *clock, const Access *access, uint64_t start, uint64_t length) {
    const Op *op = access->op;
    Cell *page = NULL, before = {0}, after = {0};
    for (uint64_t at = start; at < start + length; at++) {
        if (!page || at % PAGE == 0) page = thing_at(world, op->space, op->cta, at / PAGE, PAGE * sizeof(Cell));
        Cell *cell = &page[at % PAGE];
        if (at == start || cell->writer != before.writer || cell->readers != before.readers) {
            before = *cell;
            if (before.writer) compare(world, clock, before.writer, access);
            for (const Readers *reader = before.readers; reader && op->mode != MODE_READ; reader = reader->rest)
                compare(world, clock, reader->access, access);
            after = op->mode == MODE_READ ? (Cell){before.writer, with_reader(world, before.readers, access)}
                                          : (Cell){access, NULL};
        }
        *cell = after;
    }
}

static void take_access(World *world, Runner *runner, const Op *op) {
    const Shape *shape = &world->skeleton->shapes.at[op->access.shape];
    bool is_collective = op->flags & IS_COLLECTIVE;
    Unit unit = op->unit, counted = unit == UNIT_BULK_SOURCE ? UNIT_BULK_TARGET : unit;
    EACH_THREAD(thread, runner, op) {
        Access *access = NEW(world->arena, Access);
        *access = (Access){stream_named(world, is_collective ? (void *)runner : thread, unit),
                           thread->groups[counted] + 1, op};
        if (unit == UNIT_THREAD) access->tick = (int)runner->next + 1;
        if (unit == UNIT_COPY || unit == UNIT_ST_ASYNC) {
            access->tick = UNFINISHED;
            VEC_PUSH(world->arena, thread->copies, access);
        }
        for (const Run *run = shape->runs; run < shape->runs + shape->count; run++)
            if (run->lanes & thread->lanes)
                touch(world, &thread->clock, access, op->address + (uint64_t)run->offset, run->length);
        if (unit == UNIT_THREAD) thread->clock.over[access->stream] = access->tick;
        thread->groups[unit] += unit >= UNIT_TMEM_LOAD;
    }
}

static void finish(World *world, Thread *thread, const void *owner, Unit unit, int groups) {
    int *over = &thread->clock.over[stream_named(world, owner, unit)];
    *over = MAX(*over, groups);
}

static Runner *warpgroup_of(Runner *runner) { return runner - runner->index % 4; }

static void wait_for_groups(World *world, Runner *runner, const Op *op) {
    Unit unit = op->kind == OP_USE ? UNIT_TMEM_LOAD : op->unit;
    EACH_THREAD(thread, runner, op) {
        int done = thread->groups[unit == UNIT_BULK_SOURCE ? UNIT_BULK_TARGET : unit] - op->group.pending;
        finish(world, thread, is_of_warp(unit) ? (void *)runner : thread, unit, done);
        if (unit == UNIT_BULK_TARGET) finish(world, thread, thread, UNIT_BULK_SOURCE, done);
        for (int sibling = 0; unit == UNIT_WGMMA && sibling < 4; sibling++)
            finish(world, thread, warpgroup_of(runner) + sibling, unit, done);
    }
}

static Clock known_by(const Runner *runner, const Op *op) {
    Clock clock = {0};
    EACH_THREAD(thread, runner, op) join(&clock, &thread->clock);
    return clock;
}

static void tell(Runner *runner, const Op *op, const Clock *news) {
    EACH_THREAD(thread, runner, op) join(&thread->clock, news);
}

static void arrive(World *world, const Op *op, const Clock *news) {
    Barrier *barrier = mbarrier_of(world, op);
    if (!barrier->live) flaw(world, "use before init");
    join(&barrier->gathered, news);
    barrier->pending -= op->arrival.count, barrier->bytes += op->arrival.bytes;
    if (barrier->pending < 0) flaw(world, "overflow");
    if (barrier->pending || barrier->bytes) return;
    barrier->gathered.over[stream_named(world, barrier, 0)] = ++barrier->phase;
    barrier->completed = barrier->gathered;
    barrier->pending = barrier->expected;
}

static void send(World *world, Runner *runner, const Op *op) {
    Signal *signal = NEW(world->arena, Signal);
    signal->op = op;
    if (op->unit == UNIT_TENSOR_CORE) signal->news = known_by(runner, op);
    EACH_THREAD(thread, runner, op) {
        if (op->unit == UNIT_TENSOR_CORE || op->unit == UNIT_CP_ASYNC) {
            signal->news.over[stream_named(world, thread, op->unit)] = thread->groups[op->unit] + 1;
            thread->groups[op->unit] += op->unit == UNIT_TENSOR_CORE;
        } else {
            signal->copies = thread->copies.at, signal->copy_count = thread->copies.count;
            thread->copies = (__typeof__(thread->copies)){0};
        }
    }
    VEC_PUSH(world->arena, world->flying, signal);
}

static void land(World *world, size_t index) {
    const Signal *signal = world->flying.at[index];
    memmove(world->flying.at + index, world->flying.at + index + 1, (--world->flying.count - index) * sizeof(Signal *));
    const Barrier *barrier = mbarrier_of(world, signal->op);
    for (size_t copy = 0; copy < signal->copy_count; copy++)
        *signal->copies[copy] = (Access){stream_named(world, barrier, 0), barrier->phase + 1, signal->copies[copy]->op};
    arrive(world, signal->op, &signal->news);
}

static Barrier *named_barrier(World *world, const Runner *runner, const Op *op) {
    return thing_at(world, 'b', op->address == CLUSTER_BARRIER ? 0 : runner->cta, op->address, sizeof(Barrier));
}

static bool will_arrive(const Runner *runner, uint64_t id) {
    for (size_t index = runner->next; index < runner->ops->ops.count; index++)
        if (runner->ops->ops.at[index].kind == OP_BAR_ARRIVE && runner->ops->ops.at[index].address == id) return true;
    return false;
}

/* Each round has a record of its own, as a warp may sleep through the next. */
static void arrive_at_named(World *world, Runner *runner, const Op *op) {
    Barrier *barrier = named_barrier(world, runner, op);
    Barrier *round = thing_at(world, (uintptr_t)barrier, 0, (uint64_t)barrier->phase, sizeof(Barrier));
    int needed = op->bar.threads / WARP_SIZE;
    VEC_EACH (other, world->runners)
        needed += !op->bar.threads && !round->pending &&
                  (op->address == CLUSTER_BARRIER || other->cta == runner->cta) && will_arrive(other, op->address);
    if (round->pending && op->bar.threads && needed != round->expected) flaw(world, "counts differ");
    if (!round->pending++) round->expected = needed;
    Clock news = known_by(runner, op);
    if (op->order & ORDER_RELEASE) join(&round->gathered, &news);
    *(Barrier **)thing_at(world, (uintptr_t)runner, 0, op->address, sizeof(Barrier *)) = round;
    barrier->phase += round->live = round->pending == round->expected;
}

static Barrier *round_joined(World *world, const Runner *runner, const Op *op) {
    return *(Barrier **)thing_at(world, (uintptr_t)runner, 0, op->address, sizeof(Barrier *));
}

static bool can_take(World *world, Runner *runner, const Op *op) {
    if (op->kind == OP_BAR_WAIT) return round_joined(world, runner, op) && round_joined(world, runner, op)->live;
    if (op->kind == OP_WAIT)
        return !mbarrier_of(world, op)->live || mbarrier_of(world, op)->phase % 2 != op->wait.parity;
    for (int sibling = 0; op->kind == OP_GROUP_WAIT && op->unit == UNIT_WGMMA && sibling < 4; sibling++)
        if (warpgroup_of(runner)[sibling].threads->groups[UNIT_WGMMA] <
            runner->threads->groups[UNIT_WGMMA] - op->group.pending)
            return false;
    return true;
}

static void free_columns(World *world, Runner *runner, const Op *op) {
    Op *write =
        arena_copy(world->arena, &(Op){.mode = MODE_WRITE, .space = SPACE_TMEM, .cta = runner->cta}, sizeof *write);
    Access *access = arena_copy(world->arena, &(Access){0, UNFINISHED, write}, sizeof *access);
    Clock known = known_by(runner, op);
    touch(world, &known, access, op->address * TMEM_LANES, (uint64_t)op->tmem.columns * TMEM_LANES);
}

static void take(World *world, Runner *runner, const Op *op) {
    Clock news = {0};
    switch (op->kind) {
    case OP_ACCESS: return take_access(world, runner, op);
    case OP_WARP_SYNC: return news = known_by(runner, op), tell(runner, op, &news);
    case OP_FENCE:
        EACH_THREAD(thread, runner, op) {
            if (op->fence.kind == FENCE_PROXY_ASYNC)
                memcpy(thread->clock.proxied, thread->clock.over, sizeof news.over);
        }
        return;
    case OP_GROUP_COMMIT: EACH_THREAD(thread, runner, op) thread->groups[op->unit]++; return;
    case OP_GROUP_WAIT:
    case OP_USE: return wait_for_groups(world, runner, op);
    case OP_BAR_ARRIVE: return arrive_at_named(world, runner, op);
    case OP_BAR_WAIT: return tell(runner, op, &round_joined(world, runner, op)->gathered);
    case OP_INIT:
        *mbarrier_of(world, op) = (Barrier){.expected = op->init.arrivals, .pending = op->init.arrivals, .live = true};
        return;
    case OP_ARRIVE:
        if (op->order & ORDER_RELEASE) news = known_by(runner, op);
        return arrive(world, op, &news);
    case OP_SIGNAL: return send(world, runner, op);
    case OP_WAIT:
        if (!mbarrier_of(world, op)->live) flaw(world, "use before init");
        return tell(runner, op, &mbarrier_of(world, op)->completed);
    case OP_TMEM_FREE: return free_columns(world, runner, op);
    case OP_FLAG:
    case OP_PROBE:
    case OP_STOP: return flaw(world, "an op that the oracle does not know");
    default: return;
    }
}

static void add_runner(World *world, uint32_t cta, uint32_t index) {
    Runner runner = {&world->skeleton->ctas.at[cta].warps[index], cta, index,
                     .threads = NEW_ARRAY(world->arena, Thread, MOST_THREADS), .thread_count = 1};
    runner.threads->lanes = runner.ops->lanes;
    VEC_EACH (op, runner.ops->ops)
        for (int thread = 0; thread < runner.thread_count && runner.thread_count < MOST_THREADS; thread++) {
            Lanes *lanes = &runner.threads[thread].lanes;
            if (op->kind == OP_ACCESS || !(*lanes & op->lanes) || !(*lanes & ~op->lanes)) continue;
            runner.threads[runner.thread_count++].lanes = *lanes & ~op->lanes;
            *lanes &= op->lanes;
        }
    VEC_PUSH(world->arena, world->runners, runner);
}

/* `order` also holds one number past the runners, which is the turn of the signals. */
static bool move(World *world, const size_t *order, GRand *random) {
    for (size_t place = 0; place <= world->runners.count; place++) {
        if (order[place] == world->runners.count) {
            if (!world->flying.count) continue;
            return land(world, (size_t)g_rand_int_range(random, 0, (int32_t)world->flying.count)), true;
        }
        Runner *runner = &world->runners.at[order[place]];
        if (runner->next == runner->ops->ops.count || !can_take(world, runner, &runner->ops->ops.at[runner->next]))
            continue;
        take(world, runner, &runner->ops->ops.at[runner->next]);
        runner->next++;
        return true;
    }
    return false;
}

static const char *run_cluster(const Skeleton *skeleton, uint32_t first_cta, GRand *random) {
    World world = {.arena = arena_new(), .skeleton = skeleton};
    for (uint32_t cta = first_cta; cta < first_cta + skeleton->cluster_size; cta++)
        for (uint32_t index = 0; index < skeleton->warps_per_cta; index++) add_runner(&world, cta, index);
    size_t *order = NEW_ARRAY(world.arena, size_t, world.runners.count + 1);
    for (size_t place = 0; place <= world.runners.count; place++) {
        size_t other = (size_t)g_rand_int_range(random, 0, (int32_t)place + 1);
        order[place] = order[other], order[other] = place;
    }
    while (!world.flaw && move(&world, order, random)) continue;
    VEC_EACH (runner, world.runners)
        if (runner->next < runner->ops->ops.count) flaw(&world, "deadlock");
    arena_free(world.arena);
    return world.flaw;
}

const char *oracle_judge_skeleton(const Skeleton *skeleton, unsigned schedules) {
    GRand *random = g_rand_new_with_seed(1);
    const char *found = NULL;
    for (uint32_t cta = 0; cta < skeleton->ctas.count; cta += skeleton->cluster_size)
        for (unsigned schedule = 0; schedule < schedules && !found; schedule++)
            found = run_cluster(skeleton, cta, random);
    g_rand_free(random);
    return found;
}
