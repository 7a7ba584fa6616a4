/* A new member of a skeleton's struct needs a row here and an attribute in skeleton.xsd. */
#include "skeleton/xml_fields.h"

#define NAMES(function, ...)                                                                                           \
    static const char *function(unsigned value) {                                                                      \
        static const char *const names[] = {__VA_ARGS__};                                                              \
        return value < LENGTH(names) ? names[value] : NULL;                                                            \
    }
NAMES(truth_name, "false", "true")
NAMES(space_name, "any", "shared", "global", "tmem")
NAMES(scope_name, "weak", "cta", "cluster", "gpu")
NAMES(order_name, "relaxed", "acquire", "release", "acq_rel")
NAMES(mode_name, "none", "read", "write", "update")
NAMES(unit_name, "thread", "cp_async", "bulk_source", "bulk_target", "copy", "st_async", "wgmma", "tensor_core",
      "tmem_load", "tmem_store")
NAMES(fence_name, "memory", "mbarrier_init", "proxy_async", "tensormap_release", "tensormap_acquire", "tcgen05_before",
      "tcgen05_after")
NAMES(flag_name, "collective", "map_read", "past_l1", "uncertain", "duplicate", "reduction", "drop", "no_complete",
      "commuting", "spinning", "stuck", "pair", "volatile", "one_action", "grid_barrier", "data", "poll", "sequential",
      "noncoherent", "own_cta", "compared", "scattered", "payload", "signal")

static const char *finding_name(unsigned value) { return value < KIND_COUNT ? kind_name(value) : NULL; }

static const char *assumption_name(unsigned value) {
    if (value == ASSUME_NOTHING) return "none";
    return value < ASSUMPTION_END ? assumption_info(value)->name : NULL;
}

#define MEMBER(Type, member) offsetof(Type, member), sizeof(((Type *)0)->member)
#define NUMBER(least, most) FIELD_NUMBER, .low = (least), .high = (most)
#define ONE_OF(names) FIELD_NAME, .name_of = (names)
#define SOME_OF(names) FIELD_SET, .name_of = (names)

enum { MOST_SHARED_BYTES = 1 << 24, MOST_COUNT = (1 << 20) - 1, MOST_THREADS = 1024, MOST_CLUSTER_SIZE = 16 };
#define MOST_OFFSET (INT64_C(1) << 60)

const Field skeleton_fields[] = {
    {"kernel", MEMBER(Skeleton, kernel), .type = FIELD_TEXT, .required = true},
    {"ptx", MEMBER(Skeleton, ptx_path), .type = FIELD_TEXT},
    {"launch", MEMBER(Skeleton, launch), .type = FIELD_TEXT},
    {"arch", MEMBER(Skeleton, arch), NUMBER(10, 999), .required = true},
    {"warps_per_cta", MEMBER(Skeleton, warps_per_cta), NUMBER(1, MOST_THREADS / WARP_SIZE), .required = true},
    {"cluster_size", MEMBER(Skeleton, cluster_size), NUMBER(1, MOST_CLUSTER_SIZE)},
    {"resident_clusters", MEMBER(Skeleton, resident_clusters), NUMBER(1, UINT32_MAX)},
    {"ctas_per_sm", MEMBER(Skeleton, ctas_per_sm), NUMBER(1, 64)},
    {"shared_bytes", MEMBER(Skeleton, shared_bytes), NUMBER(0, MOST_SHARED_BYTES)},
    {"shared_for_neighbour", MEMBER(Skeleton, shared_for_neighbour), NUMBER(-1, MOST_SHARED_BYTES)},
    {"cooperative", MEMBER(Skeleton, cooperative), ONE_OF(truth_name)},
    {"relied_on", MEMBER(Skeleton, relied_on), SOME_OF(assumption_name)},
    {0}};

const Field site_fields[] = {{"ptx_line", MEMBER(Site, ptx_line), NUMBER(0, INT32_MAX)},
                             {"opcode", MEMBER(Site, opcode), .type = FIELD_TEXT},
                             {0}};

const Field source_fields[] = {{"line", MEMBER(SourceLine, line), NUMBER(0, INT32_MAX), .required = true}, {0}};

const Field stripe_fields[] = {{"offset", MEMBER(Stripe, first.offset), NUMBER(-MOST_OFFSET, MOST_OFFSET)},
                               {"length", MEMBER(Stripe, first.length), NUMBER(1, UINT32_MAX), .required = true},
                               {"lanes", MEMBER(Stripe, first.lanes), .type = FIELD_LANES},
                               {"count", MEMBER(Stripe, count), NUMBER(1, UINT32_MAX)},
                               {"stride", MEMBER(Stripe, stride), NUMBER(0, MOST_OFFSET)},
                               {"lane_stride", MEMBER(Stripe, lane_stride), NUMBER(1 - WARP_SIZE, WARP_SIZE - 1)},
                               {0}};

const Field fault_fields[] = {{"kind", MEMBER(Fault, kind), ONE_OF(finding_name), .required = true},
                              {"assumption", MEMBER(Fault, assumption), ONE_OF(assumption_name)},
                              {"message", MEMBER(Fault, message), .type = FIELD_TEXT, .required = true},
                              {0}};

const Field region_fields[] = {{"name", MEMBER(Region, name), .type = FIELD_TEXT, .required = true},
                               {"space", MEMBER(Region, space), ONE_OF(space_name), .required = true},
                               {"address", MEMBER(Region, address), .type = FIELD_ADDRESS, .required = true},
                               {"size", MEMBER(Region, size), .type = FIELD_ADDRESS, .required = true},
                               {0}};

const Field role_fields[] = {{"name", MEMBER(NamedRole, name), .type = FIELD_TEXT, .required = true},
                             {"warps", MEMBER(NamedRole, warps), .type = FIELD_LANES, .required = true},
                             {0}};

const Field apart_fields[] = {{"first", MEMBER(Apart, first), NUMBER(0, UINT32_MAX), .required = true},
                              {"second", MEMBER(Apart, second), NUMBER(0, UINT32_MAX), .required = true},
                              {0}};

const Field cta_fields[] = {{"x", MEMBER(Cta, index[0]), NUMBER(0, UINT32_MAX), .required = true},
                            {"y", MEMBER(Cta, index[1]), NUMBER(0, UINT32_MAX)},
                            {"z", MEMBER(Cta, index[2]), NUMBER(0, UINT32_MAX)},
                            {"sm", MEMBER(Cta, sm), NUMBER(0, UINT16_MAX)},
                            {"started", MEMBER(Cta, started), ONE_OF(truth_name)},
                            {0}};

const Field warp_fields[] = {{"lanes", MEMBER(Warp, lanes), .type = FIELD_LANES}, {0}};

/* `address` and `count` come first, because a form renames them. */
static const Field plain_op_fields[] = {{"address", MEMBER(Op, address), .type = FIELD_ADDRESS},
                                        {"count", MEMBER(FlatOp, count), NUMBER(INT32_MIN, INT32_MAX)},
                                        {"bytes", MEMBER(FlatOp, bytes), NUMBER(-INT32_MAX, INT32_MAX)},
                                        {"cta", MEMBER(Op, cta), NUMBER(0, UINT32_MAX)},
                                        {"unit", MEMBER(Op, unit), ONE_OF(unit_name)},
                                        {"fence", MEMBER(FlatOp, fence), ONE_OF(fence_name)},
                                        {"mode", MEMBER(Op, mode), ONE_OF(mode_name)},
                                        {"space", MEMBER(Op, space), ONE_OF(space_name)},
                                        {"order", MEMBER(Op, order), ONE_OF(order_name)},
                                        {"scope", MEMBER(Op, scope), ONE_OF(scope_name)},
                                        {"flags", MEMBER(Op, flags), SOME_OF(flag_name)},
                                        {"lanes", MEMBER(Op, lanes), .type = FIELD_LANES},
                                        {"time", MEMBER(Op, time), NUMBER(0, UINT32_MAX)}};
static const Field tag_field = {"tag", MEMBER(FlatOp, tag), NUMBER(0, UINT32_MAX)};
static const Field landed_field = {"landed", MEMBER(Op, arrival.landed), NUMBER(0, UINT32_MAX)};
_Static_assert(LENGTH(plain_op_fields) + 3 <= MOST_OP_FIELDS, "the two above and the end must fit");

#define ACCESS(name, by, how, where)                                                                                   \
    { name, {OP_ACCESS, UNIT_##by, MODE_##how, .space = SPACE_##where}, "address", .has_cta = true }
#define FENCE(name, which)                                                                                             \
    {                                                                                                                  \
        name, .preset = { OP_FENCE, .fence.kind = FENCE_##which }                                                      \
    }
#define COMMIT(name, by)                                                                                               \
    {                                                                                                                  \
        name, .preset = { OP_GROUP_COMMIT, .unit = UNIT_##by }                                                         \
    }
#define GROUP_WAIT(name, by)                                                                                           \
    { name, {OP_GROUP_WAIT, .unit = UNIT_##by}, NULL, "pending", 0, .most = INT32_MAX }
#define MBARRIER(name, count, least, most, ...)                                                                        \
    { name, {__VA_ARGS__}, "address", count, least, most, true }
#define SIGNAL(name, by) MBARRIER(name, "arrivals", 0, INT32_MAX, OP_SIGNAL, .unit = UNIT_##by)
#define WAIT(name, kind) MBARRIER(name, "parity", 0, 1, kind, .order = ORDER_ACQUIRE, .scope = SCOPE_CTA)

/* Presets follow PTX's own defaults. */
const OpForm op_forms[] = {
    ACCESS("ld", THREAD, READ, SHARED),
    ACCESS("st", THREAD, WRITE, SHARED),
    ACCESS("atom", THREAD, UPDATE, SHARED),
    ACCESS("cp.async", CP_ASYNC, WRITE, SHARED),
    ACCESS("cp.async.bulk", COPY, WRITE, SHARED),
    ACCESS("cp.async.bulk.source", BULK_SOURCE, READ, SHARED),
    ACCESS("cp.async.bulk.target", BULK_TARGET, WRITE, GLOBAL),
    ACCESS("st.async", ST_ASYNC, WRITE, SHARED),
    ACCESS("wgmma.mma_async", WGMMA, READ, SHARED),
    ACCESS("tcgen05.mma", TENSOR_CORE, READ, SHARED),
    ACCESS("tcgen05.ld", TMEM_LOAD, READ, TMEM),
    ACCESS("tcgen05.st", TMEM_STORE, WRITE, TMEM),
    {"bar.warp.sync", .preset = {.kind = OP_WARP_SYNC}},
    {"converge", .preset = {.kind = OP_CONVERGE}},
    FENCE("fence", MEMORY),
    FENCE("fence.mbarrier_init", MBARRIER_INIT),
    FENCE("fence.proxy.async", PROXY_ASYNC),
    FENCE("fence.proxy.tensormap.release", TENSORMAP_RELEASE),
    FENCE("fence.proxy.tensormap.acquire", TENSORMAP_ACQUIRE),
    FENCE("tcgen05.fence.before_thread_sync", TCGEN05_BEFORE),
    FENCE("tcgen05.fence.after_thread_sync", TCGEN05_AFTER),
    COMMIT("cp.async.commit_group", CP_ASYNC),
    COMMIT("cp.async.bulk.commit_group", BULK_TARGET),
    COMMIT("wgmma.commit_group", WGMMA),
    COMMIT("tcgen05.commit_group.ld", TMEM_LOAD),
    COMMIT("tcgen05.commit_group.st", TMEM_STORE),
    GROUP_WAIT("cp.async.wait_group", CP_ASYNC),
    GROUP_WAIT("cp.async.bulk.wait_group", BULK_TARGET),
    GROUP_WAIT("cp.async.bulk.wait_group.read", BULK_SOURCE),
    GROUP_WAIT("wgmma.wait_group", WGMMA),
    GROUP_WAIT("tcgen05.wait.ld", TMEM_LOAD),
    GROUP_WAIT("tcgen05.wait.st", TMEM_STORE),
    {"tcgen05.use", {.kind = OP_TMEM_USE}, NULL, "pending", 0, .most = INT32_MAX},
    {"bar.arrive",
     {OP_BAR_ARRIVE, .order = ORDER_RELEASE},
     "id",
     "threads",
     0,
     .most = MOST_THREADS * MOST_CLUSTER_SIZE},
    {"bar.wait", {.kind = OP_BAR_WAIT}, .address = "id"},
    MBARRIER("mbarrier.init", "arrivals", 1, MOST_COUNT, .kind = OP_INIT),
    MBARRIER("mbarrier.inval", NULL, 0, 0, .kind = OP_INVAL),
    MBARRIER("mbarrier.arrive", "arrivals", 0, INT32_MAX, OP_ARRIVE, .order = ORDER_RELEASE, .scope = SCOPE_CTA),
    SIGNAL("mbarrier.complete_tx", COPY),
    SIGNAL("cp.async.mbarrier.arrive", CP_ASYNC),
    SIGNAL("tcgen05.commit", TENSOR_CORE),
    WAIT("mbarrier.wait", OP_WAIT),
    WAIT("mbarrier.test_wait", OP_PROBE),
    WAIT("mbarrier.peek", OP_PEEK),
    {"flag", {OP_FLAG, .mode = MODE_READ, .space = SPACE_GLOBAL}, "address", .has_cta = true},
    {"tcgen05.alloc", {.kind = OP_TMEM_ALLOC}, "column", "columns", 1, .most = TMEM_COLUMNS},
    {"tcgen05.dealloc", {.kind = OP_TMEM_FREE}, "column", "columns", 1, .most = TMEM_COLUMNS},
    {"tcgen05.relinquish_alloc_permit", .preset = {.kind = OP_RELINQUISH}},
    {"setmaxnreg", {.kind = OP_REGISTERS}, NULL, "take", -256, .most = 256},
    {"trap", .preset = {.kind = OP_FAULT}},
    {"stop", .preset = {.kind = OP_STOP}},
    {0}};

/* Any form of the right kind would do, since attributes override its preset. This picks the one that says most. */
const OpForm *op_form(const Op *op) {
    const OpForm *best = NULL;
    int best_score = -1;
    for (const OpForm *form = op_forms; form->name; form++) {
        const Op *preset = &form->preset;
        bool is_same_fence = op->kind == OP_FENCE && preset->kind == OP_FENCE && preset->fence.kind == op->fence.kind;
        int score = 4 * (preset->unit == op->unit) + 2 * is_same_fence + (preset->mode == op->mode);
        if (preset->kind != op->kind || score <= best_score) continue;
        best = form;
        best_score = score;
    }
    g_assert(best);
    return best;
}

void op_fields(const OpForm *form, Field fields[MOST_OP_FIELDS]) {
    memcpy(fields, plain_op_fields, sizeof plain_op_fields);
    if (form->address) {
        fields[0].name = form->address;
        fields[0].required = true;
    }
    if (form->count)
        fields[1] = (Field){form->count, MEMBER(FlatOp, count), NUMBER(form->least, form->most), .required = true};
    Field *next = fields + LENGTH(plain_op_fields);
    if (form->preset.kind != OP_FAULT && form->preset.kind != OP_STOP) *next++ = tag_field;
    if (form->preset.kind == OP_SIGNAL) *next++ = landed_field;
    *next = (Field){0};
}

FlatOp op_flatten(const Op *op) {
    FlatOp flat = {.op = *op};
    if (op_count(&flat.op)) flat.count = *op_count(&flat.op);
    if (op->kind == OP_FENCE) flat.fence = op->fence.kind;
    if (op->kind == OP_ARRIVE || op->kind == OP_SIGNAL) flat.bytes = op->arrival.bytes;
    if (op->kind == OP_ACCESS) {
        flat.count = op->access.unused_for;
        flat.tag = op->unit == UNIT_TENSOR_CORE ? op->access.pipe : op->access.likeness;
    }
    if (op->kind == OP_FLAG) {
        flat.count = (int32_t)op->flag.age;
        flat.bytes = op->flag.bytes;
        flat.tag = op->flags & IS_COMMUTING ? op->flag.addend : op->flag.excess;
    }
    return flat;
}

Op op_unflatten(const FlatOp *flat) {
    Op op = flat->op;
    if (op_count(&op)) *op_count(&op) = flat->count;
    if (op.kind == OP_FENCE) op.fence.kind = flat->fence;
    if (op.kind == OP_ARRIVE || op.kind == OP_SIGNAL) op.arrival.bytes = flat->bytes;
    if (op.kind == OP_ACCESS) {
        op.access.unused_for = flat->count;
        *(op.unit == UNIT_TENSOR_CORE ? &op.access.pipe : &op.access.likeness) = flat->tag;
    }
    if (op.kind == OP_FLAG) {
        op.flag.age = (uint32_t)MAX(flat->count, 0);
        op.flag.bytes = flat->bytes;
        *(op.flags & IS_COMMUTING ? &op.flag.addend : &op.flag.excess) = flat->tag;
    }
    return op;
}

Op op_defaults(const OpForm *form, uint32_t cta, const Warp *warp, const Op *previous) {
    Op op = form->preset;
    op.lanes = warp->lanes;
    if (form->has_cta) op.cta = cta;
    if (previous) op.time = previous->time;
    return op;
}

Lanes lanes_shifted(Lanes lanes, int32_t by) { return by < 0 ? lanes >> -by : lanes << by; }
