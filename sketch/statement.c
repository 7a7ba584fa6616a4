/* From a statement's messages to ops. models/program.pml does the same under stock SPIN. */
#include "sketch/reader.h"

#include "promela/identifiers.h"
#include "skeleton/inlining.h"
#include "sketch/source.h"
#include <glib.h>

enum { MOST_THREADS = WARP_SIZE * WARP_SIZE, MOST_REGISTERS = 256 };

/* An op as it was said. */
typedef struct {
    Op op;
    int item; /* the ITEM_* that its address must be, or 0 */
    int address, x, y;
    int identity, other_ptx_line;
} Said;
typedef VEC(Said) SaidOps;

bool is_within(Reader *reader, int64_t value, const char *what, int64_t least, int64_t most, int64_t step) {
    if (value < least || value > most) return REFUSE("takes %s from %ld to %ld, not %ld", what, least, most, value);
    return value % step == 0 || REFUSE("takes %s that is a multiple of %ld, not %ld", what, step, value);
}

static uint32_t own_cta(const Reader *reader) { return (uint32_t)(reader->speaker / reader->skeleton->warps_per_cta); }
static uint32_t own_index(const Reader *reader) {
    return (uint32_t)(reader->speaker % reader->skeleton->warps_per_cta);
}
static Warp *own_warp(const Reader *reader) {
    return &reader->skeleton->ctas.at[own_cta(reader)].warps[own_index(reader)];
}

/* ---- Sites ---- */

/* Most statements are their opcode, with underscores for its dots. */
static const char *opcode_of(Arena *arena, const char *name) {
    static const char *const others[][2] = {{"sync_warp", "bar.warp.sync"},
                                            {"read", "ld.shared"},
                                            {"write", "st.shared"},
                                            {"mbarrier_arrive_expect", "mbarrier.arrive.expect_tx"},
                                            {"mbarrier_arrive_count", "mbarrier.arrive"},
                                            {"mbarrier_wait", "mbarrier.try_wait.parity"},
                                            {"mbarrier_test_wait", "mbarrier.test_wait"},
                                            {"mbarrier_peek", "mbarrier.try_wait.parity"},
                                            {"bulk_load", "cp.async.bulk"},
                                            {"tensor_load", "cp.async.bulk.tensor"},
                                            {"bulk_store", "cp.async.bulk"},
                                            {"cp_async_bulk_store", "cp.async.bulk"},
                                            {"bulk_commit", "cp.async.bulk.commit_group"},
                                            {"bulk_wait", "cp.async.bulk.wait_group"},
                                            {"bulk_wait_read", "cp.async.bulk.wait_group.read"},
                                            {"tensormap_publish", "tensormap.cp_fenceproxy"},
                                            {"tensormap_cp_fenceproxy", "tensormap.cp_fenceproxy"},
                                            {"tensormap_acquire", "fence.proxy.tensormap"},
                                            {"tcgen05_wait_ld", "tcgen05.wait::ld"},
                                            {"tcgen05_wait_st", "tcgen05.wait::st"},
                                            {"tcgen05_fence_before", "tcgen05.fence::before_thread_sync"},
                                            {"tcgen05_fence_after", "tcgen05.fence::after_thread_sync"},
                                            {"fails", ""},
                                            {"not_followed", ""}};
    for (size_t index = 0; index < LENGTH(others); index++)
        if (g_str_equal(name, others[index][0])) return others[index][1];
    return g_strdelimit(arena_strdup(arena, name), "_", '.');
}

/* A comment has a file's name, or its whole path, in harmless characters. */
static const char *declared_file(const Reader *reader, const char *text) {
    VEC_EACH (file, reader->source_files)
        if (g_str_equal(as_comment(reader->arena, file_name(*file)), text)) return *file;
    VEC_EACH (file, reader->source_files)
        if (g_str_equal(as_comment(reader->arena, *file), text)) return *file;
    return text;
}

static const SourceLine *source_of_statement(const Reader *reader, int ptx_line) {
    SourceLine source = {.file = reader->path, .line = reader->message->line};
    if (ptx_line) {
        if (!source_on_line(reader->arena, &reader->transcript->lines, source.line, &source.file, &source.line))
            return NULL;
        source.file = declared_file(reader, source.file);
    }
    return arena_copy(reader->arena, &source, sizeof source);
}

/* With no PTX line, it is the model's own line. */
static uint32_t site_of_statement(Reader *reader, int ptx_line, bool synchronizes) {
    Skeleton *skeleton = reader->skeleton;
    const Message *message = reader->message;
    const char *key = arena_printf(reader->arena, "%d %d %s", message->line, ptx_line, message->name);
    uint32_t *slot = map_slot(reader->arena, &reader->sites, key, strlen(key));
    if (!*slot) {
        VEC_PUSH(reader->arena, skeleton->sites,
                 (Site){ptx_line ? ptx_line : message->line, opcode_of(reader->arena, message->name),
                        source_of_statement(reader, ptx_line)});
        *slot = (uint32_t)skeleton->sites.count;
        if (synchronizes) VEC_PUSH(reader->arena, skeleton->sync_sites, *slot - 1);
    }
    return *slot - 1;
}

/* 1 + a site with that PTX line, or 0 for no line. */
static uint32_t site_at_ptx_line(Reader *reader, int ptx_line) {
    Skeleton *skeleton = reader->skeleton;
    if (!ptx_line) return 0;
    VEC_EACH (site, skeleton->sites)
        if (site->ptx_line == ptx_line) return (uint32_t)(site - skeleton->sites.at) + 1;
    VEC_PUSH(reader->arena, skeleton->sites, (Site){.ptx_line = ptx_line, .opcode = ""});
    return (uint32_t)skeleton->sites.count;
}

/* ---- Operands ---- */

static const Item *item_at(const Reader *reader, int address) {
    VEC_EACH (item, reader->items)
        if (item->address == address) return item;
    return NULL;
}

static bool refuse_item(Reader *reader, int type) {
    static const char *const arrays[] = {"declared items", "shared_buffers", "mbarriers", "tmem_buffers", "tensormaps"};
    return REFUSE("takes one of the %s there", arrays[type]);
}

static bool read_address(Reader *reader, Said *said) {
    const Item *item = item_at(reader, said->address);
    bool is_other_item = item && said->item && item->type != said->item;
    if (said->address < SHARED_BASE || is_other_item) return refuse_item(reader, said->item);
    Op *op = &said->op;
    Space space = said->address >= TMEM_BASE ? SPACE_TMEM : SPACE_SHARED;
    if (said->address >= GLOBAL_BASE) {
        space = SPACE_GLOBAL;
        op->address = MODEL_GLOBAL_START + (uint64_t)(said->address - GLOBAL_BASE);
    } else {
        uint32_t size = reader->skeleton->cluster_size;
        int rank = RANK_IN(said->address);
        if (rank >= 0 && !is_within(reader, rank, "a rank", 0, size - 1, 1)) return false;
        op->cta = rank < 0 ? own_cta(reader) : own_cta(reader) / size * size + (uint32_t)rank;
        op->address = (uint64_t)OFFSET_IN(said->address);
    }
    if (op->kind == OP_ACCESS || op->kind == OP_FLAG) op->space = space;
    bool is_misplaced = (said->item == ITEM_MBARRIER && space != SPACE_SHARED) ||
                        (said->item == ITEM_ACCUMULATOR && space != SPACE_TMEM) ||
                        (said->item == ITEM_TENSORMAP && space != SPACE_GLOBAL);
    return !is_misplaced || refuse_item(reader, said->item);
}

uint32_t add_shape(Reader *reader, const Run *runs, size_t count) {
    uint32_t shape = skeleton_shape(reader->arena, reader->skeleton, runs, count);
    Reach reach = {runs->offset, runs->offset};
    for (const Run *run = runs; run < runs + count; run++) reach.high = MAX(reach.high, run->offset + run->length);
    if (shape == reader->reaches.count) VEC_PUSH(reader->arena, reader->reaches, reach);
    return shape;
}

static uint32_t plain_shape(Reader *reader, int form, uint32_t size, Lanes lanes) {
    Run runs[TMEM_COLUMNS];
    uint32_t count = 0;
    uint32_t takers = (uint32_t)__builtin_popcount(lanes);
    if (form == FORM_WHOLE) runs[count++] = (Run){0, size, ALL_LANES};
    EACH_LANE (lane, form == FORM_PER_LANE ? ALL_LANES : 0)
        runs[count++] = (Run){(int64_t)lane * size, size, LANE_BIT(lane)};
    EACH_LANE (lane, form == FORM_SHARES ? lanes : 0) {
        uint32_t start = size * count / takers;
        uint32_t end = size * (count + 1) / takers;
        runs[count++] = (Run){start, end - start, LANE_BIT(lane)};
    }
    for (; form == FORM_QUARTER && count < CLAMP(size / TMEM_LANES, 1, TMEM_COLUMNS); count++)
        runs[count] = (Run){(int64_t)count * TMEM_LANES + own_index(reader) % 4 * WARP_SIZE, WARP_SIZE, ALL_LANES};
    return add_shape(reader, runs, count);
}

static bool read_footprint(Reader *reader, Said *said) {
    if (said->x >= 0) {
        uint32_t shape = map_get(&reader->footprints, KEY((uint64_t)said->x));
        said->op.access.shape = shape - 1;
        return shape || REFUSE("takes footprint %d, which is not declared", said->x);
    }
    uint32_t size = (uint32_t)SIZE_IN(said->x);
    if (!size) {
        const Item *item = item_at(reader, said->address);
        if (!item) return refuse_item(reader, said->item);
        size = item->size;
    }
    said->op.access.shape = plain_shape(reader, FORM_IN(said->x), size, said->op.lanes);
    return true;
}

static bool read_arrival(Reader *reader, Said *said, const Said *previous) {
    Op *op = &said->op;
    if (said->x == FROM_EACH_LANE) {
        op->arrival.count = __builtin_popcount(op->lanes);
        if (!is_within(reader, said->y, "bytes", 0, MBARRIER_LIMIT, 1)) return false;
        op->arrival.bytes = op->arrival.count * said->y;
    } else if (said->x == BYTES_WRITTEN && previous && previous->op.kind == OP_ACCESS) {
        op->arrival.bytes = -(int32_t)MIN(bytes_of_all_lanes(reader->skeleton, &previous->op), INT32_MAX);
    } else {
        op->arrival.count = said->x;
        op->arrival.bytes = said->y;
    }
    return is_within(reader, op->arrival.count, "arrivals", -WARP_SIZE, INT32_MAX, 1) &&
           is_within(reader, op->arrival.bytes, "bytes", -INT32_MAX, INT32_MAX, 1);
}

static bool read_barrier(Reader *reader, Said *said) {
    bool is_cluster = TAKERS_IN(reader->message->a) == FOR_CLUSTER;
    said->op.address = (uint64_t)said->address;
    if (said->op.kind == OP_BAR_ARRIVE) said->op.bar.threads = said->x;
    return is_within(reader, said->address, "an id", 0, is_cluster ? CLUSTER_BARRIER : CLUSTER_BARRIER - 1, 1) &&
           is_within(reader, said->x, "a thread count", 0, MOST_THREADS, WARP_SIZE);
}

static bool read_fence(Reader *reader, Said *said) {
    said->op.fence.kind = (Fence)said->x;
    said->op.space = (Space)said->y;
    return is_within(reader, said->x, "a fence", 0, FENCE_TCGEN05_AFTER, 1) &&
           is_within(reader, said->y, "a space", 0, SPACE_TMEM, 1) &&
           (said->x != FENCE_TENSORMAP_ACQUIRE || read_address(reader, said));
}

static bool read_fault(Reader *reader, Said *said) {
    if (!is_within(reader, said->x, "a kind", 0, KIND_COUNT - 1, 1) ||
        !is_within(reader, said->y, "an assumption", 0, ASSUMPTION_END - 1, 1))
        return false;
    const char *message = string_on_line(reader->arena, &reader->transcript->lines, reader->message->line, 0);
    Fault fault = {(FindingKind)said->x, (Assumption)said->y, message, site_at_ptx_line(reader, said->other_ptx_line)};
    said->op.fault.index = skeleton_fault(reader->arena, reader->skeleton, fault);
    return true;
}

static bool read_operands(Reader *reader, Said *said, const Said *previous) {
    Op *op = &said->op;
    switch (op->kind) {
    case OP_ACCESS:
        op->access.pipe = (uint32_t)said->y;
        return read_address(reader, said) && read_footprint(reader, said);
    case OP_FENCE: return read_fence(reader, said);
    case OP_GROUP_WAIT:
    case OP_USE: op->group.pending = said->x; return is_within(reader, said->x, "pending groups", 0, INT32_MAX, 1);
    case OP_BAR_ARRIVE:
    case OP_BAR_WAIT: return read_barrier(reader, said);
    case OP_INIT:
        op->init.arrivals = said->x;
        return read_address(reader, said) && is_within(reader, said->x, "arrivals", 1, MBARRIER_LIMIT, 1);
    case OP_INVAL: return read_address(reader, said);
    case OP_ARRIVE:
    case OP_SIGNAL: return read_address(reader, said) && read_arrival(reader, said, previous);
    case OP_WAIT:
    case OP_PROBE:
    case OP_PEEK:
        op->wait.parity = said->x;
        if (op->kind == OP_PROBE && said->y) op->flags |= IS_AT_LEAST;
        return read_address(reader, said) && is_within(reader, said->x, "a parity", 0, 1, 1);
    case OP_FLAG:
        if (!is_within(reader, said->x, "bytes", 1, WIDEST_FLAG, 1)) return false;
        op->flag.bytes = (int16_t)said->x;
        op->flag.age = (uint32_t)said->y;
        return read_address(reader, said) && is_within(reader, said->y, "writes", AFTER_ANY_WRITES, INT32_MAX, 1);
    case OP_TMEM_ALLOC:
    case OP_TMEM_FREE:
        op->address = (uint64_t)said->address;
        op->tmem.columns = said->x;
        return is_within(reader, said->x, "columns", 1, TMEM_COLUMNS, 1);
    case OP_REGISTERS:
        op->registers.taken = said->x;
        return is_within(reader, said->x, "registers", -MOST_REGISTERS, MOST_REGISTERS, 1);
    case OP_FAULT:
    case OP_STOP: return read_fault(reader, said);
    default: return true;
    }
}

/* ---- Statements ---- */

typedef struct {
    SaidOps ops;
    Lanes lanes;
    int takers, ptx_line;
} Statement;

static bool add_op(Reader *reader, Statement *statement, const Message *message) {
    const Message *head = reader->message;
    int code = message->a;
    if (KIND_IN(code) == OP_NONE) return true;
    Op op = {KIND_IN(code),           UNIT_IN(code),           MODE_IN(code),
             .order = ORDER_IN(code), .scope = SCOPE_IN(code), .flags = (OpFlags)message->b};
    if (op.unit == UNIT_OF_STATEMENT) {
        op.unit = UNIT_IN(head->a);
        if (op.unit == UNIT_BULK_SOURCE && op.mode != MODE_READ) op.unit = UNIT_BULK_TARGET;
        if (KIND_IN(head->a) == OP_NONE) op.flags |= (OpFlags)head->b;
    }
    VEC_PUSH(reader->arena, statement->ops,
             (Said){op, .item = ITEM_IN(code), .address = message->c, .x = message->d, .y = message->e});
    return is_within(reader, op.kind, "a kind of op", 0, OP_KIND_COUNT - 1, 1) &&
           is_within(reader, op.unit, "a unit", 0, UNIT_COUNT - 1, 1) &&
           is_within(reader, ITEM_IN(code), "a sort of item", 0, ITEM_TENSORMAP, 1);
}

static bool qualify_op(Reader *reader, Said *last, const Message *clause) {
    Op *op = &last->op;
    bool is_of_access = clause->verb >= SAY_LIKENESS && clause->verb <= SAY_IDENTITY;
    if (is_of_access && op->kind != OP_ACCESS) return REFUSE("has a clause that goes only with %s", "an access");
    switch (clause->verb) {
    case SAY_WITH: op->flags |= (OpFlags)clause->a; return true;
    case SAY_WITHOUT: op->flags &= ~(OpFlags)clause->a; return true;
    case SAY_ORDERING:
        op->order = ORDER_IN(clause->a);
        op->scope = SCOPE_IN(clause->a);
        return true;
    case SAY_LIKENESS: op->access.likeness = (uint32_t)clause->a; return true;
    case SAY_AFTER:
        last->y = clause->a;
        return op->kind == OP_FLAG || REFUSE("has a clause that goes only with %s", "a flag");
    case SAY_PIPE: last->y = clause->a; return true;
    case SAY_UNUSED_FOR:
        op->access.unused_for = clause->a;
        return is_within(reader, clause->a, "releases", 0, INT32_MAX, 1);
    case SAY_IDENTITY: last->identity = clause->a; return true;
    case SAY_AGAINST:
        last->other_ptx_line = clause->a;
        return is_within(reader, clause->a, "a PTX line", 1, INT32_MAX, 1);
    default: return REFUSE("has a clause that goes only with %s", "footprint");
    }
}

static bool take_clause(Reader *reader, Statement *statement, const Message *clause) {
    switch (clause->verb) {
    case SAY_OP: return add_op(reader, statement, clause);
    case SAY_BY:
        statement->lanes = (Lanes)clause->a;
        statement->takers = FOR_ANY_LANES;
        return true;
    case SAY_AT: statement->ptx_line = clause->a; return is_within(reader, clause->a, "a PTX line", 1, INT32_MAX, 1);
    default:
        if (!statement->ops.count) return REFUSE("needs %s first", "a clause that says what it touches");
        return qualify_op(reader, &VEC_LAST(statement->ops), clause);
    }
}

static bool has_right_lanes(Reader *reader, const Statement *statement) {
    int lanes = __builtin_popcount(statement->lanes);
    if (!lanes) return REFUSE("has %s lanes", "no");
    if (statement->takers == FOR_ONE_LANE && lanes != 1)
        return REFUSE("is for one lane, not %d; put lanes(LANE(0)) before it", lanes);
    if (statement->takers == FOR_WHOLE_WARP && statement->lanes != own_warp(reader)->lanes)
        return REFUSE("is for a whole warp, not %d of its lanes; put lanes(ALL) before it", lanes);
    return true;
}

static void name_role(Reader *reader) {
    const char *name = proctype_around(reader->arena, &reader->transcript->lines, reader->message->line);
    if (name && !g_str_has_prefix(name, "role_of_warp_"))
        VEC_PUSH(reader->arena, reader->skeleton->roles, (NamedRole){name, LANE_BIT(own_index(reader))});
}

bool read_statement(Reader *reader, size_t clauses) {
    const Message *head = reader->message;
    if (reader->has_ended || reader->speaker >= reader->skeleton->ctas.count * reader->skeleton->warps_per_cta)
        return REFUSE("belongs between begin_kernel and %s", "end_kernel");
    Warp *warp = own_warp(reader);
    Statement statement = {.lanes = reader->active_lanes, .takers = TAKERS_IN(head->a)};
    for (const Message *clause = head; clause <= head + clauses; clause++)
        if (!take_clause(reader, &statement, clause)) return false;
    statement.lanes &= warp->lanes;
    if (!statement.ops.count) return REFUSE("needs %s", "a clause that says what it touches");
    if (!has_right_lanes(reader, &statement)) return false;
    if (!warp->ops.count && !own_cta(reader)) name_role(reader);
    OpKind last = VEC_LAST(statement.ops).op.kind;
    uint32_t site = site_of_statement(reader, statement.ptx_line, last != OP_ACCESS && last < OP_FAULT);
    VEC_EACH (said, statement.ops) {
        said->op.lanes = statement.lanes;
        said->op.site = site;
        if (!read_operands(reader, said, said == statement.ops.at ? NULL : said - 1)) return false;
        const char *complaint = op_complaint(reader->skeleton, reader->reaches.at, own_cta(reader), warp, &said->op);
        if (complaint) return REFUSE("%s", complaint);
        if (said->identity)
            VEC_PUSH(reader->arena, reader->known,
                     (KnownAccess){(uint32_t)said->identity, own_cta(reader), own_index(reader), warp->ops.count});
        VEC_PUSH(reader->arena, warp->ops, said->op);
    }
    reader->has_ops = true;
    return true;
}
