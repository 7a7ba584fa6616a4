/* From a sketch's listing to a skeleton, with the ops that extraction gives the matching instructions. */
#include "sketch/sketch.h"

#include "skeleton/mbarrier.h"
#include "skeleton/xml/check.h"
#include "skeleton/xml/fields.h"
#include "sketch/listing.h"

enum { ROW_BYTES = 4 * WARP_SIZE, MOST_WARPS = 32, MOST_SHARED = 227 * 1024, GLOBAL_BASE = 1 << 24 };

/* The letters are those of a verb's signature. */
typedef enum { BUFFER = 'b', ACCUMULATOR = 'a', MBARRIER = 'm', TENSORMAP = 't' } Type;

typedef struct {
    Type type;
    uint64_t address;
    uint32_t size; /* in cells, for tensor memory */
} Item;

typedef struct {
    Arena *arena;
    Diag *diag;
    Skeleton *skeleton;
    const Entry *entry;
    VEC(Item) items; /* the library numbers them from 1 */
    VEC(Reach) reaches;
    Map sites;
    uint64_t used[SPACE_TMEM + 1];
    uint32_t site, time;
    bool has_ended, has_allocated;
} Sketch;

static Loc here(const Sketch *sketch) { return (Loc){sketch->skeleton->ptx_path, sketch->entry->line, 0}; }
#define FAIL(format, ...) diag_error(sketch->diag, here(sketch), "%s " format, sketch->entry->verb, __VA_ARGS__)

static int32_t number(const Sketch *sketch, int index) { return sketch->entry->arguments[index]; }
static const Item *item(const Sketch *sketch, int index) { return &sketch->items.at[number(sketch, index) - 1]; }
static Lanes active_lanes(const Sketch *sketch) { return (Lanes)sketch->entry->lanes; }

static bool is_within(Sketch *sketch, int index, const char *what, int32_t least, int32_t most, int32_t step) {
    int32_t value = number(sketch, index);
    if (value < least || value > most) return FAIL("takes %s from %d to %d, not %d", what, least, most, value);
    return value % step == 0 || FAIL("takes %s that is a multiple of %d, not %d", what, step, value);
}

/* ---- Ops ---- */

static void add(Sketch *sketch, Op op) {
    Warp *warp = &sketch->skeleton->ctas.at->warps[sketch->entry->warp];
    op.lanes = active_lanes(sketch), op.site = sketch->site, op.time = ++sketch->time;
    if (op.kind == OP_SIGNAL) op.arrival.landed = ++sketch->time;
    const char *complaint =
        op_complaint(sketch->skeleton, sketch->reaches.at, (uint32_t)sketch->skeleton->ctas.count - 1, warp, &op);
    if (complaint) FAIL("%s", complaint);
    VEC_PUSH(sketch->arena, warp->ops, op);
}

static void add_runs(Sketch *sketch, Op op, const Item *target, const Run *runs, size_t count) {
    op.kind = OP_ACCESS, op.address = target->address;
    op.space = target->type == BUFFER ? SPACE_SHARED : target->type == ACCUMULATOR ? SPACE_TMEM : SPACE_GLOBAL;
    op.access.shape = skeleton_shape(sketch->arena, sketch->skeleton, runs, count);
    if (op.access.shape == sketch->reaches.count) VEC_PUSH(sketch->arena, sketch->reaches, (Reach){0, target->size});
    add(sketch, op);
}

static void add_whole(Sketch *sketch, Op op, const Item *target) {
    add_runs(sketch, op, target, &(Run){0, target->size, ALL_LANES}, 1);
}

/* Each verb's function gets the op of its row in `verbs`. */

static void access_first(Sketch *sketch, Op op) { add_whole(sketch, op, item(sketch, 0)); }

static void add_at_first(Sketch *sketch, Op op) {
    op.address = item(sketch, 0)->address;
    add(sketch, op);
}

static void write_shares(Sketch *sketch, Op op) {
    const Item *buffer = item(sketch, 0);
    Run runs[WARP_SIZE];
    uint32_t count = 0, writers = (uint32_t)__builtin_popcount(active_lanes(sketch));
    EACH_LANE (lane, active_lanes(sketch)) {
        uint32_t start = buffer->size * count / writers, end = buffer->size * (count + 1) / writers;
        runs[count++] = (Run){start, end - start, LANE_BIT(lane)};
    }
    add_runs(sketch, op, buffer, runs, count);
}

static void arrive_at_bar(Sketch *sketch, Op op) {
    if (!is_within(sketch, 0, "an id", 0, CLUSTER_BARRIER - 1, 1) ||
        !is_within(sketch, 1, "a thread count", WARP_SIZE, MOST_WARPS * WARP_SIZE, WARP_SIZE))
        return;
    op.address = (uint64_t)number(sketch, 0);
    add(sketch,
        (Op){.kind = OP_BAR_ARRIVE, .order = ORDER_RELEASE, .address = op.address, .bar.threads = number(sketch, 1)});
    if (op.kind == OP_BAR_WAIT) add(sketch, op);
}

static void init_mbarrier(Sketch *sketch, Op op) {
    op.init.arrivals = number(sketch, 1);
    if (is_within(sketch, 1, "arrivals", 1, MBARRIER_LIMIT, 1)) add_at_first(sketch, op);
}

static void arrive(Sketch *sketch, Op op) {
    if (!is_within(sketch, 1, "bytes", 0, MBARRIER_LIMIT, 1)) return;
    op.order = ORDER_RELEASE, op.scope = SCOPE_CTA;
    op.arrival.count = __builtin_popcount(active_lanes(sketch));
    op.arrival.bytes = op.arrival.count * number(sketch, 1);
    add_at_first(sketch, op);
}

static void wait_for_parity(Sketch *sketch, Op op) {
    op.order = ORDER_ACQUIRE, op.scope = SCOPE_CTA, op.wait.parity = number(sketch, 1);
    if (is_within(sketch, 1, "a parity", 0, 1, 1)) add_at_first(sketch, op);
}

static void wait_for_groups(Sketch *sketch, Op op) {
    op.group.pending = number(sketch, 0);
    if (is_within(sketch, 0, "pending groups", 0, INT32_MAX, 1)) add(sketch, op);
}

static void load_bulk(Sketch *sketch, Op op) {
    if (op.flags & IS_MAP_READ) add_whole(sketch, op, item(sketch, 2));
    add_whole(sketch, (Op){.unit = UNIT_COPY, .mode = MODE_WRITE}, item(sketch, 0));
    add(sketch, (Op){OP_SIGNAL, UNIT_COPY, .address = item(sketch, 1)->address,
                     .arrival.bytes = -(int32_t)item(sketch, 0)->size});
}

static void publish_map(Sketch *sketch, Op op) {
    access_first(sketch, op);
    add(sketch, (Op){OP_FENCE, .fence.kind = FENCE_TENSORMAP_RELEASE, .scope = SCOPE_GPU});
}

static void allocate(Sketch *sketch, Op op) {
    if (sketch->has_allocated) FAIL("runs a second time, but a sketch has %s allocation", "one");
    sketch->has_allocated = true;
    add(sketch, op);
}

static void multiply(Sketch *sketch, Op op) {
    op.access.pipe = PIPE_FIRST_ACCUMULATOR + (uint32_t)number(sketch, 0);
    access_first(sketch, op);
    add_whole(sketch, (Op){.unit = UNIT_TENSOR_CORE, .mode = MODE_READ}, item(sketch, 1));
}

/* A warp reaches its own quarter of each column. */
static void load_accumulator(Sketch *sketch, Op op) {
    const Item *accumulator = item(sketch, 0);
    Run runs[TMEM_COLUMNS];
    size_t columns = accumulator->size / TMEM_LANES;
    for (size_t column = 0; column < columns; column++)
        runs[column] = (Run){(int64_t)column * TMEM_LANES + sketch->entry->warp % 4 * WARP_SIZE, WARP_SIZE, ALL_LANES};
    add_runs(sketch, op, accumulator, runs, columns);
}

typedef enum { ANY_LANES, ONE_LANE, WHOLE_WARP } Takers;

typedef struct {
    const char *name, *opcode;
    const char *signature; /* the Type of each leading argument */
    Takers takers;
    void (*add)(Sketch *sketch, Op op);
    Op op;
} Verb;

static const Verb verbs[] = {
    {"sync_warp", "bar.warp.sync", "", ANY_LANES, add, {.kind = OP_WARP_SYNC}},
    {"bar_sync", "bar.sync", "", WHOLE_WARP, arrive_at_bar, {.kind = OP_BAR_WAIT}},
    {"bar_arrive", "bar.arrive", "", WHOLE_WARP, arrive_at_bar, {.kind = OP_BAR_ARRIVE}},
    {"read", "ld.shared", "b", ANY_LANES, access_first, {.mode = MODE_READ}},
    {"write", "st.shared", "b", ANY_LANES, write_shares, {.mode = MODE_WRITE}},
    {"fence_proxy_async", "fence.proxy.async", "", ANY_LANES, add, {OP_FENCE, .fence.kind = FENCE_PROXY_ASYNC}},
    {"mbarrier_init", "mbarrier.init", "m", ONE_LANE, init_mbarrier, {.kind = OP_INIT}},
    {"mbarrier_arrive", "mbarrier.arrive", "m", ANY_LANES, arrive, {.kind = OP_ARRIVE}},
    {"mbarrier_arrive_expect", "mbarrier.arrive.expect_tx", "m", ANY_LANES, arrive, {.kind = OP_ARRIVE}},
    {"mbarrier_wait", "mbarrier.try_wait.parity", "m", ANY_LANES, wait_for_parity, {.kind = OP_WAIT}},
    {"bulk_load", "cp.async.bulk", "bm", ONE_LANE, load_bulk, {0}},
    {"tensor_load",
     "cp.async.bulk.tensor",
     "bmt",
     ONE_LANE,
     load_bulk,
     {.unit = UNIT_COPY, MODE_READ, .flags = IS_MAP_READ}},
    {"bulk_store", "cp.async.bulk", "b", ONE_LANE, access_first, {.unit = UNIT_BULK_SOURCE, MODE_READ}},
    {"bulk_commit", "cp.async.bulk.commit_group", "", ANY_LANES, add, {OP_GROUP_COMMIT, .unit = UNIT_BULK_TARGET}},
    {"bulk_wait",
     "cp.async.bulk.wait_group",
     "",
     ANY_LANES,
     wait_for_groups,
     {OP_GROUP_WAIT, .unit = UNIT_BULK_TARGET}},
    {"bulk_wait_read",
     "cp.async.bulk.wait_group.read",
     "",
     ANY_LANES,
     wait_for_groups,
     {OP_GROUP_WAIT, .unit = UNIT_BULK_SOURCE}},
    {"tensormap_publish",
     "tensormap.cp_fenceproxy",
     "t",
     WHOLE_WARP,
     publish_map,
     {.mode = MODE_WRITE, .flags = IS_COLLECTIVE | IS_ONE_ACTION}},
    {"tensormap_acquire",
     "fence.proxy.tensormap",
     "t",
     ANY_LANES,
     add_at_first,
     {OP_FENCE, .fence.kind = FENCE_TENSORMAP_ACQUIRE, .scope = SCOPE_GPU}},
    {"tcgen05_alloc", "tcgen05.alloc", "", WHOLE_WARP, allocate, {OP_TMEM_ALLOC, .tmem.columns = TMEM_COLUMNS}},
    {"tcgen05_dealloc", "tcgen05.dealloc", "", WHOLE_WARP, add, {OP_TMEM_FREE, .tmem.columns = TMEM_COLUMNS}},
    {"tcgen05_mma", "tcgen05.mma", "ab", ONE_LANE, multiply, {.unit = UNIT_TENSOR_CORE, MODE_WRITE}},
    {"tcgen05_commit",
     "tcgen05.commit",
     "m",
     ONE_LANE,
     add_at_first,
     {OP_SIGNAL, UNIT_TENSOR_CORE, .arrival.count = 1}},
    {"tcgen05_ld",
     "tcgen05.ld",
     "a",
     WHOLE_WARP,
     load_accumulator,
     {.unit = UNIT_TMEM_LOAD, MODE_READ, .flags = IS_COLLECTIVE}},
    {"tcgen05_wait_ld", "tcgen05.wait::ld", "", WHOLE_WARP, add, {OP_GROUP_WAIT, .unit = UNIT_TMEM_LOAD}},
    {"tcgen05_fence_before",
     "tcgen05.fence::before_thread_sync",
     "",
     ANY_LANES,
     add,
     {OP_FENCE, .fence.kind = FENCE_TCGEN05_BEFORE}},
    {"tcgen05_fence_after",
     "tcgen05.fence::after_thread_sync",
     "",
     ANY_LANES,
     add,
     {OP_FENCE, .fence.kind = FENCE_TCGEN05_AFTER}},
};

/* ---- Entries ---- */

typedef struct {
    const char *name;
    Type type;
    Space space;
    int32_t grain, scale, room; /* a size is a multiple of `grain`, and takes `scale` addresses for each unit */
} Declaration;

static const Declaration declarations[] = {
    {"shared_buffers", BUFFER, SPACE_SHARED, ROW_BYTES, 1, MOST_SHARED},
    {"mbarriers", MBARRIER, SPACE_SHARED, 8, 1, MOST_SHARED},
    {"tmem_buffers", ACCUMULATOR, SPACE_TMEM, 1, TMEM_LANES, TMEM_COLUMNS},
    {"tensormaps", TENSORMAP, SPACE_GLOBAL, ROW_BYTES, 1, GLOBAL_BASE},
};

static bool declare(Sketch *sketch, const Declaration *declaration) {
    if (sketch->skeleton->ctas.count) return FAIL("belongs before %s", "begin_kernel");
    if (!is_within(sketch, 1, "a size", declaration->grain, declaration->room, declaration->grain)) return false;
    Space space = declaration->space;
    Item added = {declaration->type,
                  sketch->used[space] * (uint64_t)declaration->scale + (space == SPACE_GLOBAL ? GLOBAL_BASE : 0),
                  (uint32_t)(number(sketch, 1) * declaration->scale)};
    sketch->used[space] += (uint64_t)number(sketch, 1);
    if (sketch->used[space] > (uint64_t)declaration->room)
        return FAIL("goes past the %d %s that there are", declaration->room, space == SPACE_TMEM ? "columns" : "bytes");
    VEC_PUSH(sketch->arena, sketch->items, added);
    const char *name = arena_printf(sketch->arena, "%s[%d]", sketch->entry->name, number(sketch, 0));
    if (space != SPACE_TMEM)
        VEC_PUSH(sketch->arena, sketch->skeleton->regions, (Region){name, space, added.address, added.size});
    return true;
}

static bool begin_kernel(Sketch *sketch) {
    Skeleton *skeleton = sketch->skeleton;
    if (skeleton->ctas.count) return FAIL("runs a second time, but a sketch has %s kernel", "one");
    if (!is_within(sketch, 0, "an architecture", 70, 999, 1) || !is_within(sketch, 1, "warps", 1, MOST_WARPS, 1))
        return false;
    skeleton->arch = (unsigned)number(sketch, 0);
    skeleton->warps_per_cta = (uint32_t)number(sketch, 1);
    skeleton->shared_bytes = (uint32_t)sketch->used[SPACE_SHARED];
    Cta cta = DEFAULT_CTA;
    cta.warps = NEW_ARRAY(sketch->arena, Warp, skeleton->warps_per_cta);
    for (uint32_t index = 0; index < skeleton->warps_per_cta; index++) cta.warps[index] = DEFAULT_WARP;
    VEC_PUSH(sketch->arena, skeleton->ctas, cta);
    return true;
}

static bool has_arguments(Sketch *sketch, const Verb *verb) {
    for (int index = 0; verb->signature[index]; index++) {
        const Declaration *wanted = declarations;
        while (wanted->type != (Type)verb->signature[index]) wanted++;
        int32_t handle = number(sketch, index);
        if (handle < 1 || (size_t)handle > sketch->items.count || item(sketch, index)->type != wanted->type)
            return FAIL("takes one of the %s as argument %d", wanted->name, index + 1);
    }
    return true;
}

static void choose_site(Sketch *sketch, const Verb *verb) {
    Skeleton *skeleton = sketch->skeleton;
    int line = sketch->entry->line;
    uint32_t *slot = map_slot(sketch->arena, &sketch->sites, KEY((uint64_t)line, (uint64_t)(verb - verbs)));
    if (!*slot) {
        SourceLine *source = NEW(sketch->arena, SourceLine);
        *source = (SourceLine){.file = skeleton->ptx_path, .line = line};
        VEC_PUSH(sketch->arena, skeleton->sites, (Site){line, verb->opcode, source});
        *slot = (uint32_t)skeleton->sites.count;
        if (verb->op.kind != OP_ACCESS) VEC_PUSH(sketch->arena, skeleton->sync_sites, *slot - 1);
    }
    sketch->site = *slot - 1;
}

static bool take_step(Sketch *sketch, const Verb *verb) {
    int lanes = __builtin_popcount(active_lanes(sketch));
    if (sketch->has_ended || (uint32_t)sketch->entry->warp >= sketch->skeleton->warps_per_cta)
        return FAIL("belongs between begin_kernel and %s", "end_kernel");
    if (!lanes) return FAIL("has %s lanes", "no");
    if (verb->takers == ONE_LANE && lanes != 1)
        return FAIL("is for one lane, not %d; put lanes(LANE(0)) before it", lanes);
    if (verb->takers == WHOLE_WARP && lanes != WARP_SIZE)
        return FAIL("is for a whole warp, not %d of its lanes; put lanes(ALL) before it", lanes);
    if (!has_arguments(sketch, verb)) return false;
    choose_site(sketch, verb);
    verb->add(sketch, verb->op);
    return !sketch->diag->failed;
}

static bool take_entry(Sketch *sketch) {
    const char *name = sketch->entry->verb;
    if (g_str_equal(name, "begin_kernel")) return begin_kernel(sketch);
    if (g_str_equal(name, "end_kernel")) {
        sketch->has_ended = true;
        return (uint32_t)sketch->entry->warp == sketch->skeleton->warps_per_cta ||
               FAIL("is reached before every warp is listed; a %s must not leave the kernel", "break or goto");
    }
    for (size_t index = 0; index < LENGTH(declarations); index++)
        if (g_str_equal(name, declarations[index].name)) return declare(sketch, &declarations[index]);
    for (size_t index = 0; index < LENGTH(verbs); index++)
        if (g_str_equal(name, verbs[index].name)) return take_step(sketch, &verbs[index]);
    return diag_error(sketch->diag, here(sketch), "only the library may print a line that starts with '@'");
}

const Skeleton *sketch_read(Arena *arena, Diag *diag, const char *path, Strings defines, unsigned timeout_seconds) {
    Listing listing = {0};
    if (!sketch_list(arena, diag, path, defines, timeout_seconds, &listing)) return NULL;
    g_autofree char *name = g_path_get_basename(path);
    Skeleton *skeleton = NEW(arena, Skeleton);
    *skeleton = DEFAULT_SKELETON;
    skeleton->kernel = arena_strdup(arena, name);
    skeleton->ptx_path = arena_strdup(arena, path);
    Sketch sketch = {arena, diag, .skeleton = skeleton};
    VEC_EACH (entry, listing) {
        sketch.entry = entry;
        if (!take_entry(&sketch)) return NULL;
    }
    if (!sketch.has_ended || !sketch.time) {
        diag_error(diag, (Loc){.file = path}, "a sketch needs begin_kernel, at least one step, and end_kernel");
        return NULL;
    }
    skeleton->launch =
        arena_printf(arena, "a sketch, block %u, sm_%u", skeleton->warps_per_cta * WARP_SIZE, skeleton->arch);
    VEC_EACH (define, defines) skeleton->launch = arena_printf(arena, "%s, %s", skeleton->launch, *define);
    return skeleton;
}
