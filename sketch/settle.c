/* A model holds nothing that a run decides. This runs its ops once, as models/run.pml does under stock SPIN, and adds
 * what extraction would have recorded: times, what spins and probes find, and the mbarriers that data overwrites. */
#include "sketch/reader.h"

#include "base/interval.h"
#include "skeleton/mbarrier.h"
#include "skeleton/order.h"
#include "skeleton/warps.h"
#include <glib.h>

/* Times are spread out, so that an op can go before or after another. */
enum { TIME_STEP = 4 };

typedef struct {
    uint32_t cta;
    uint64_t address;
    Mbarrier counters;
} LiveMbarrier;

typedef struct {
    Reader *reader;
    Map writes;  /* so far, by flag */
    Map readers; /* by flag and number of writes: the reads that have yet to see just those */
    VEC(LiveMbarrier) mbarriers;
    Map covered; /* by the time of an access, and an index from 0: 1 + the address of an mbarrier that it ends */
    Map strayed; /* the times of ops that get another answer than the model says */
} Settler;

#define FLAG_KEY(op) KEY((op)->space, (op)->cta, (op)->address)
#define READER_KEY(op, writes) KEY((op)->space, (op)->cta, (op)->address, writes)

static bool is_plain_flag(const Op *op) { return op->kind == OP_FLAG && !(op->flags & IS_GRID_BARRIER); }
static bool sees_one_value(const Op *op) {
    return is_plain_flag(op) && op->mode != MODE_WRITE && op->flag.age != (uint32_t)AFTER_ANY_WRITES &&
           !(op->flags & (IS_AT_LEAST | IS_STUCK | IS_COMMUTING));
}

/* ---- The order ---- */

/* A write waits for the reads of the value that it replaces. */
static bool may_run(void *data, const Op *op) {
    const Settler *settler = data;
    if (!is_plain_flag(op)) return true;
    uint32_t writes = map_get(&settler->writes, FLAG_KEY(op));
    if ((int32_t)op->flag.age > (int32_t)writes) return false;
    return op->mode == MODE_READ || map_get(&settler->readers, READER_KEY(op, writes)) <= sees_one_value(op);
}

static void did_run(void *data, const Op *op) {
    Settler *settler = data;
    Arena *arena = settler->reader->arena;
    if (sees_one_value(op)) --*map_slot(arena, &settler->readers, READER_KEY(op, op->flag.age));
    if (is_plain_flag(op) && op->mode != MODE_READ) ++*map_slot(arena, &settler->writes, FLAG_KEY(op));
}

/* For this, a probe whose answer is yes is a wait. */
static void order_ops(Settler *settler) {
    Skeleton *skeleton = settler->reader->skeleton;
    EACH_OP (op, cta, skeleton) {
        if (sees_one_value(op)) ++*map_slot(settler->reader->arena, &settler->readers, READER_KEY(op, op->flag.age));
        if (op->kind == OP_PROBE && op->flags & IS_AT_LEAST) op->kind = OP_WAIT;
    }
    skeleton_order(skeleton, (OrderHooks){may_run, did_run, settler});
    EACH_OP (op, cta, skeleton) {
        if (op->kind == OP_WAIT && op->flags & IS_AT_LEAST) op->kind = OP_PROBE;
        op->time *= TIME_STEP;
        if (op->kind == OP_SIGNAL) op->arrival.landed *= TIME_STEP;
    }
}

/* ---- What the ops find ---- */

static void settle_flag(Settler *settler, Op *op, uint32_t all_writes) {
    uint32_t *writes = map_slot(settler->reader->arena, &settler->writes, FLAG_KEY(op));
    uint32_t wanted = op->flag.age;
    bool is_hopeless = wanted != (uint32_t)AFTER_ANY_WRITES && wanted > all_writes && op->flags & IS_SPINNING;
    bool is_content = op->flags & IS_AT_LEAST ? *writes >= wanted : !sees_one_value(op) || *writes == wanted;
    if (is_hopeless)
        op->flags |= IS_STUCK;
    else if (!is_content)
        map_add(settler->reader->arena, &settler->strayed, KEY(op->time));
    op->flag.addend = op->flags & IS_COMMUTING ? 1 : 0;
    op->flag.excess = op->flags & IS_AT_LEAST && is_content ? 1 + *writes - wanted : 0;
    bool blocks = op->flags & IS_BLOCKING && op->mode == MODE_READ && *writes == wanted;
    op->flag.awaited = blocks && wanted <= UINT16_MAX ? (uint16_t)wanted : 0;
    *writes += op->mode != MODE_READ;
}

static LiveMbarrier *mbarrier_of(Settler *settler, const Op *op) {
    VEC_EACH (barrier, settler->mbarriers)
        if (barrier->cta == op->cta && barrier->address == op->address) return barrier;
    return NULL;
}

static void end_life(Settler *settler, LiveMbarrier *barrier) {
    *barrier = settler->mbarriers.at[--settler->mbarriers.count];
}

static bool covers(const Skeleton *skeleton, const Op *access, uint64_t address) {
    const Shape *shape = &skeleton->shapes.at[access->access.shape];
    for (const Run *run = shape->runs; run < shape->runs + shape->count; run++) {
        Interval touched = interval_at(access->address + (uint64_t)run->offset, run->length);
        if (run->lanes & access->lanes && intervals_overlap(touched, interval_at(address, MBARRIER_SIZE))) return true;
    }
    return false;
}

static void end_covered_mbarriers(Settler *settler, const Op *access) {
    Reader *reader = settler->reader;
    Reach reach = reader->reaches.at[access->access.shape];
    Interval hull = {access->address + (uint64_t)reach.low, access->address + (uint64_t)reach.high};
    uint64_t count = 0;
    for (size_t index = settler->mbarriers.count; index--;) {
        LiveMbarrier *barrier = &settler->mbarriers.at[index];
        if (barrier->cta != access->cta || !intervals_overlap(hull, interval_at(barrier->address, MBARRIER_SIZE)))
            continue;
        if (!covers(reader->skeleton, access, barrier->address)) continue;
        *map_slot(reader->arena, &settler->covered, KEY(access->time, count)) = (uint32_t)barrier->address + 1;
        count++;
        end_life(settler, barrier);
    }
}

/* skeleton_order lands a signal at once. */
static void settle_mbarrier_op(Settler *settler, const Op *op) {
    Arena *arena = settler->reader->arena;
    LiveMbarrier *barrier = mbarrier_of(settler, op);
    if (op->kind == OP_INIT && !barrier)
        VEC_PUSH(arena, settler->mbarriers, (LiveMbarrier){op->cta, op->address, mbarrier_new(op->init.arrivals)});
    if (!barrier) return;
    if (op->kind == OP_INVAL) end_life(settler, barrier);
    if (op->kind == OP_ARRIVE || op->kind == OP_SIGNAL) mbarrier_arrive_with(&barrier->counters, op);
    if (op->kind == OP_PROBE && mbarrier_passes(&barrier->counters, op->wait.parity) != !!(op->flags & IS_AT_LEAST))
        map_add(arena, &settler->strayed, KEY(op->time));
}

static int by_time(const void *a, const void *b) { return COMPARE((*(Op *const *)a)->time, (*(Op *const *)b)->time); }

static void settle_in_order(Settler *settler) {
    Reader *reader = settler->reader;
    VEC(Op *) ops = {0};
    Map all_writes = {0};
    EACH_OP (op, cta, reader->skeleton) {
        VEC_PUSH(reader->arena, ops, op);
        if (is_plain_flag(op) && op->mode != MODE_READ) ++*map_slot(reader->arena, &all_writes, FLAG_KEY(op));
    }
    VEC_SORT(ops, by_time);
    settler->writes = (Map){0};
    VEC_EACH (entry, ops) {
        Op *op = *entry;
        if (is_plain_flag(op)) settle_flag(settler, op, map_get(&all_writes, FLAG_KEY(op)));
        if (op->kind >= OP_INIT && op->kind <= OP_PEEK) settle_mbarrier_op(settler, op);
        if (op->kind == OP_ACCESS && op->space == SPACE_SHARED && !(op->flags & IS_UNCERTAIN))
            end_covered_mbarriers(settler, op);
        if (op->kind == OP_FLAG) op->flag.age = 0;
        op->flags &= ~(IS_AT_LEAST | IS_BLOCKING);
    }
}

/* ---- Ops that follow from those ---- */

static Op stop_at(Reader *reader, const Op *op, uint32_t time, const char *reason) {
    uint32_t fault = skeleton_fault(reader->arena, reader->skeleton, (Fault){.message = reason});
    return (Op){OP_STOP, .lanes = op->lanes, .site = op->site, .time = time, .fault.index = fault};
}

static void add_implied_ops(Settler *settler, Warp *warp) {
    Reader *reader = settler->reader;
    Warp old = *warp;
    warp->ops = (__typeof__(warp->ops)){0};
    VEC_EACH (op, old.ops) {
        if (map_get(&settler->strayed, KEY(op->time)))
            VEC_PUSH(reader->arena, warp->ops,
                     stop_at(reader, op, op->time - 1,
                             "this finds another value than the model says, and only the PTX can tell what follows"));
        VEC_PUSH(reader->arena, warp->ops, *op);
        uint32_t address;
        for (uint64_t index = 0; (address = map_get(&settler->covered, KEY(op->time, index))); index++)
            VEC_PUSH(reader->arena, warp->ops,
                     (Op){OP_INVAL, .flags = IS_DROP, .lanes = op->lanes, .site = op->site, .time = op->time + 1,
                          .cta = op->cta, .address = address - 1});
    }
}

/* From releases to ops. */
static void place_uses(Warp *warp) {
    VEC_EACH (read, warp->ops) {
        if (!op_is_pending_read(read)) continue;
        const Op *last = read;
        for (int32_t left = read->access.unused_for; left && last < &VEC_LAST(warp->ops);) {
            last++;
            left -= IS_RELEASE(last->kind);
        }
        read->access.unused_for = (int32_t)(last - read);
    }
}

static void state_facts(Reader *reader) {
    Skeleton *skeleton = reader->skeleton;
    Map times = {0};
    VEC_EACH (known, reader->known)
        *map_slot(reader->arena, &times, KEY(known->identity)) =
            skeleton->ctas.at[known->cta].warps[known->warp].ops.at[known->index].time;
    VEC_EACH (fact, reader->facts) {
        uint32_t first = map_get(&times, KEY(fact->first));
        uint32_t second = map_get(&times, KEY(fact->second));
        if (!first || !second) continue;
        if (fact->verb == SAY_APART)
            VEC_PUSH(reader->arena, skeleton->apart, (Apart){.first = first, .second = second});
        else
            VEC_PUSH(reader->arena, skeleton->solved, (SolvedPair){first, second, fact->verb == SAY_AGREEMENT});
    }
}

void settle_ops(Reader *reader) {
    Settler settler = {.reader = reader};
    order_ops(&settler);
    settle_in_order(&settler);
    state_facts(reader);
    EACH_WARP (cta, warp, reader->skeleton) {
        add_misuses(reader, warp, (uint32_t)(warp - cta->warps));
        add_implied_ops(&settler, warp);
        place_uses(warp);
    }
}
