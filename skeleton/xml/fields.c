/* A new member of a skeleton's struct needs a row here and an attribute in skeleton.xsd. */
#include "skeleton/xml/fields.h"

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
      "noncoherent", "own_cta", "compared", "scattered", "payload", "signal", "wgmma_operand")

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

const Field role_fields[] = {{"name", MEMBER(NamedRole, name), .type = FIELD_TEXT},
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

const char *const variable_names[MOST_VARIABLES] = {"cta", "warp", "i", "j", "k", "l", "m", "n"};

/* ---- Ops ---- */

#define ANY_COUNT NUMBER(0, UINT32_MAX)
#define NEEDED(least, most) NUMBER(least, most), .required = true

static const Field shared_op_fields[] = {{"cta", MEMBER(Op, cta), ANY_COUNT},
                                         {"unit", MEMBER(Op, unit), ONE_OF(unit_name)},
                                         {"mode", MEMBER(Op, mode), ONE_OF(mode_name)},
                                         {"space", MEMBER(Op, space), ONE_OF(space_name)},
                                         {"order", MEMBER(Op, order), ONE_OF(order_name)},
                                         {"scope", MEMBER(Op, scope), ONE_OF(scope_name)},
                                         {"flags", MEMBER(Op, flags), SOME_OF(flag_name)},
                                         {"lanes", MEMBER(Op, lanes), .type = FIELD_LANES},
                                         {"time", MEMBER(Op, time), ANY_COUNT},
                                         {0}};

#define KIND(name) (1U << OP_##name)
#define OPERAND(part, member) #member, MEMBER(Op, part.member)

/* The members of the union, under their own names. */
static const struct {
    unsigned kinds;
    Field field;
} operands[] = {
    {KIND(ACCESS), {OPERAND(access, likeness), ANY_COUNT}},
    {KIND(ACCESS), {OPERAND(access, pipe), ANY_COUNT}},
    {KIND(ACCESS), {OPERAND(access, unused_for), NUMBER(INT32_MIN, INT32_MAX)}},
    {KIND(FENCE), {OPERAND(fence, kind), ONE_OF(fence_name)}},
    {KIND(GROUP_WAIT) | KIND(USE), {OPERAND(group, pending), NEEDED(0, INT32_MAX)}},
    {KIND(BAR_ARRIVE), {OPERAND(bar, threads), NEEDED(0, INT16_MAX)}},
    {KIND(INIT), {OPERAND(init, arrivals), NEEDED(1, MOST_COUNT)}},
    {KIND(ARRIVE) | KIND(SIGNAL), {OPERAND(arrival, count), NEEDED(-WARP_SIZE, INT32_MAX)}},
    {KIND(ARRIVE) | KIND(SIGNAL), {OPERAND(arrival, bytes), NUMBER(-INT32_MAX, INT32_MAX)}},
    {KIND(SIGNAL), {OPERAND(arrival, landed), ANY_COUNT}},
    {KIND(WAIT) | KIND(PROBE) | KIND(PEEK), {OPERAND(wait, parity), NEEDED(0, 1)}},
    {KIND(FLAG), {OPERAND(flag, bytes), NEEDED(1, WIDEST_FLAG)}},
    {KIND(FLAG), {OPERAND(flag, age), NUMBER(0, INT32_MAX)}},
    {KIND(FLAG), {OPERAND(flag, addend), ANY_COUNT}},
    {KIND(FLAG), {OPERAND(flag, excess), ANY_COUNT}},
    {KIND(FLAG), {OPERAND(flag, awaited), NUMBER(0, UINT16_MAX)}},
    {KIND(TMEM_ALLOC) | KIND(TMEM_FREE), {OPERAND(tmem, columns), NEEDED(1, TMEM_COLUMNS)}},
    {KIND(REGISTERS), {OPERAND(registers, taken), NEEDED(-256, 256)}},
};

const Field mask_field = {"mask", MEMBER(Op, lanes), ANY_COUNT};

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
    {                                                                                                                  \
        name, .preset = { OP_GROUP_WAIT, .unit = UNIT_##by }                                                           \
    }
#define MBARRIER(name, ...)                                                                                            \
    { name, {__VA_ARGS__}, "address", .has_cta = true }
#define SIGNAL(name, by) MBARRIER(name, OP_SIGNAL, .unit = UNIT_##by)
#define WAIT(name, kind) MBARRIER(name, kind, .order = ORDER_ACQUIRE, .scope = SCOPE_CTA)

/* Presets follow PTX's own defaults. */
const OpForm op_forms[] = {ACCESS("ld", THREAD, READ, SHARED),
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
                           {"tcgen05.use", .preset = {.kind = OP_USE}},
                           {"bar.arrive", {OP_BAR_ARRIVE, .order = ORDER_RELEASE}, .address = "id"},
                           {"bar.wait", {.kind = OP_BAR_WAIT}, .address = "id"},
                           MBARRIER("mbarrier.init", .kind = OP_INIT),
                           MBARRIER("mbarrier.inval", .kind = OP_INVAL),
                           MBARRIER("mbarrier.arrive", OP_ARRIVE, .order = ORDER_RELEASE, .scope = SCOPE_CTA),
                           SIGNAL("mbarrier.complete_tx", COPY),
                           SIGNAL("cp.async.mbarrier.arrive", CP_ASYNC),
                           SIGNAL("tcgen05.commit", TENSOR_CORE),
                           WAIT("mbarrier.wait", OP_WAIT),
                           WAIT("mbarrier.test_wait", OP_PROBE),
                           WAIT("mbarrier.peek", OP_PEEK),
                           {"flag", {OP_FLAG, .mode = MODE_READ, .space = SPACE_GLOBAL}, "address", .has_cta = true},
                           {"tcgen05.alloc", {.kind = OP_TMEM_ALLOC}, .address = "column"},
                           {"tcgen05.dealloc", {.kind = OP_TMEM_FREE}, .address = "column"},
                           {"tcgen05.relinquish_alloc_permit", .preset = {.kind = OP_RELINQUISH}},
                           {"setmaxnreg", .preset = {.kind = OP_REGISTERS}},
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
    size_t count = 0;
    fields[count++] = (Field){form->address ? form->address : "address", MEMBER(Op, address), FIELD_ADDRESS,
                              .required = form->address != NULL};
    for (size_t row = 0; row < LENGTH(operands); row++)
        if (operands[row].kinds >> form->preset.kind & 1) fields[count++] = operands[row].field;
    g_assert(count + LENGTH(shared_op_fields) <= MOST_OP_FIELDS);
    memcpy(fields + count, shared_op_fields, sizeof shared_op_fields);
}

const Field *op_reference(OpKind kind) {
    static const Field shape = {"shape", MEMBER(Op, access.shape), NEEDED(0, UINT32_MAX)};
    static const Field fault = {"fault", MEMBER(Op, fault.index), NEEDED(0, UINT32_MAX)};
    if (kind == OP_ACCESS) return &shape;
    return kind == OP_FAULT || kind == OP_STOP ? &fault : NULL;
}
