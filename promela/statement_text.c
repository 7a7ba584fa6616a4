/* A statement has a head, named after its instruction, and clauses. The head may have an op, and so may each clause.
 * Each form implies an order, a scope and flags, as in models/statements.pml and models/warpspin.pml; where the op has
 * others, a clause says so. */
#include "promela/statement_text.h"

#include "models/messages.h"
#include <assert.h>
#include <glib.h>

typedef struct {
    const char *text;
    Order order;
    Scope scope;
    OpFlags flags;
    bool is_for_one_lane;
} Form;

#define TEXT(...) arena_printf(operands->arena, __VA_ARGS__)
#define NUMBER(operand) number_text(operands, statement, operand)
#define ADDRESS address_text(operands, statement)

static const Op *op_of(const Statement *statement) { return statement->executions.at->op; }

#define OPERAND(name, value)                                                                                           \
    static int64_t name(const Op *op) { return (int64_t)(value); }
OPERAND(plain_address, op->address)
OPERAND(likeness, op->access.likeness)
OPERAND(pipe_number, op->access.pipe)
OPERAND(unused_for, op->access.unused_for)
OPERAND(pending, op->group.pending)
OPERAND(threads, op->bar.threads)
OPERAND(initial_count, op->init.arrivals)
OPERAND(arrivals, op->arrival.count)
OPERAND(expected_bytes, op->arrival.bytes)
OPERAND(completed_bytes, -op->arrival.bytes)
OPERAND(bytes_per_lane, op->arrival.bytes / op->arrival.count)
OPERAND(not_one_per_lane, op->arrival.count != __builtin_popcount(op->lanes) || op->arrival.bytes < 0 ||
                              op->arrival.bytes % op->arrival.count)
OPERAND(parity, op->wait.parity)
OPERAND(flag_bytes, op->flag.bytes)
OPERAND(writes_before, (int32_t)op->flag.age)
OPERAND(has_place, (int32_t)op->flag.age > 0)
OPERAND(columns, op->tmem.columns)
OPERAND(not_all_columns, op->address || op->tmem.columns != TMEM_COLUMNS)
OPERAND(registers, op->registers.taken)
OPERAND(fault_index, op->fault.index)
OPERAND(not_cluster_barrier, op->address != CLUSTER_BARRIER || (op->kind == OP_BAR_ARRIVE && op->bar.threads))
OPERAND(not_tensor_map, op->mode != MODE_READ || !(op->flags & IS_MAP_READ))

/* ---- Constants ---- */

static const char *const scope_names[] = {"SCOPE_WEAK", "SCOPE_CTA", "SCOPE_CLUSTER", "SCOPE_GPU"};
static const char *const space_names[] = {"", "SPACE_SHARED", "SPACE_GLOBAL", "SPACE_TMEM"};

#define AS_KIND_NAME(id, name, summary) [KIND_##id] = "KIND_" #id,
static const char *const kind_constants[] = {FINDING_KINDS(AS_KIND_NAME)};

const char *assumption_constant(Assumption assumption) {
#define AS_ASSUMPTION_NAME(id, name, policy, meaning) [ASSUME_##id] = "ASSUME_" #id,
    static const char *const names[] = {"ASSUME_NOTHING", ASSUMPTIONS(AS_ASSUMPTION_NAME)};
    return names[assumption];
}

static const char *flags_text(Operands *operands, OpFlags flags) {
#define NAMED(flag)                                                                                                    \
    { flag, #flag }
    static const struct {
        OpFlags flag;
        const char *name;
    } names[] = {NAMED(IS_COLLECTIVE),   NAMED(IS_MAP_READ),   NAMED(IS_PAST_L1),      NAMED(IS_UNCERTAIN),
                 NAMED(IS_DUPLICATE),    NAMED(IS_REDUCTION),  NAMED(IS_DROP),         NAMED(IS_NO_COMPLETE),
                 NAMED(IS_COMMUTING),    NAMED(IS_SPINNING),   NAMED(IS_STUCK),        NAMED(IS_PAIR),
                 NAMED(IS_VOLATILE),     NAMED(IS_ONE_ACTION), NAMED(IS_GRID_BARRIER), NAMED(IS_DATA),
                 NAMED(IS_POLL),         NAMED(IS_SEQUENTIAL), NAMED(IS_NONCOHERENT),  NAMED(IS_OWN_CTA),
                 NAMED(IS_COMPARED),     NAMED(IS_SCATTERED),  NAMED(IS_PAYLOAD),      NAMED(IS_SIGNAL),
                 NAMED(IS_WGMMA_OPERAND)};
    const char *text = NULL;
    for (size_t index = 0; index < LENGTH(names); index++) {
        if (!(flags & names[index].flag)) continue;
        text = text ? TEXT("%s | %s", text, names[index].name) : names[index].name;
        flags &= ~names[index].flag;
    }
    assert(!flags);
    return text;
}

/* ---- Statements with one op ---- */

static Form fence_form(Operands *operands, const Statement *statement) {
    const Op *op = op_of(statement);
    switch (op->fence.kind) {
    case FENCE_MEMORY: return (Form){TEXT("fence(%s)", space_names[op->space]), ORDER_ACQ_REL, .scope = SCOPE_GPU};
    case FENCE_MBARRIER_INIT: return (Form){"fence_mbarrier_init()", ORDER_RELEASE, .scope = SCOPE_CLUSTER};
    case FENCE_PROXY_ASYNC: return (Form){.text = TEXT("fence_proxy_async(%s)", space_names[op->space])};
    case FENCE_TENSORMAP_RELEASE: return (Form){"fence_proxy_tensormap_release()", .scope = SCOPE_GPU};
    case FENCE_TENSORMAP_ACQUIRE: return (Form){TEXT("tensormap_acquire(%s)", ADDRESS), .scope = SCOPE_GPU};
    case FENCE_TCGEN05_BEFORE: return (Form){.text = "tcgen05_fence_before()"};
    default: return (Form){.text = "tcgen05_fence_after()"};
    }
}

static const char *commit_text(Operands *operands, Unit unit) {
    switch (unit) {
    case UNIT_CP_ASYNC: return "cp_async_commit_group()";
    case UNIT_BULK_TARGET: return "bulk_commit()";
    case UNIT_WGMMA: return "wgmma_commit_group()";
    default: return TEXT("group_commit(%u)", unit);
    }
}

static const char *group_wait_text(Operands *operands, const Statement *statement) {
    Unit unit = op_of(statement)->unit;
    bool waits_for_all = is_always_zero(statement, pending);
    if (unit == UNIT_TMEM_LOAD && waits_for_all) return "tcgen05_wait_ld()";
    if (unit == UNIT_TMEM_STORE && waits_for_all) return "tcgen05_wait_st()";
    switch (unit) {
    case UNIT_CP_ASYNC: return TEXT("cp_async_wait_group(%s)", NUMBER(pending));
    case UNIT_BULK_TARGET: return TEXT("bulk_wait(%s)", NUMBER(pending));
    case UNIT_BULK_SOURCE: return TEXT("bulk_wait_read(%s)", NUMBER(pending));
    case UNIT_WGMMA: return TEXT("wgmma_wait_group(%s)", NUMBER(pending));
    default: return TEXT("group_wait(%u, %s)", unit, NUMBER(pending));
    }
}

static const char *bar_text(Operands *operands, const Statement *statement, const char *name) {
    const char *count = is_always_zero(statement, threads) ? "ALL_THREADS" : NUMBER(threads);
    return TEXT("%s(%s, %s)", name, NUMBER(plain_address), count);
}

static const char *arrival_text(Operands *operands, const Statement *statement) {
    if (!is_always_zero(statement, not_one_per_lane))
        return TEXT("mbarrier_arrive_count(%s, %s, %s)", ADDRESS, NUMBER(arrivals), NUMBER(expected_bytes));
    if (is_always_zero(statement, expected_bytes)) return TEXT("mbarrier_arrive(%s)", ADDRESS);
    return TEXT("mbarrier_arrive_expect(%s, %s)", ADDRESS, NUMBER(bytes_per_lane));
}

static const char *columns_text(Operands *operands, const Statement *statement, const char *name) {
    if (is_always_zero(statement, not_all_columns)) return TEXT("%s()", name);
    return TEXT("%s(%s, %s)", name, NUMBER(plain_address), NUMBER(columns));
}

/* Faults of one instruction may differ in their messages, and then the first stands for all. */
static const char *fault_text(Operands *operands, const Statement *statement) {
    const Skeleton *skeleton = operands->skeleton;
    const Fault *fault = &skeleton->faults.at[fault_index(op_of(statement))];
    VEC_EACH (execution, statement->executions) {
        const Fault *other = &skeleton->faults.at[fault_index(execution->op)];
        if (fault->assumption && !other->assumption) fault = other;
    }
    const char *message = as_string(operands->arena, fault->message);
    if (op_of(statement)->kind == OP_STOP) return TEXT("not_followed(%s)", message);
    const char *text =
        TEXT("fails(%s, %s, %s)", kind_constants[fault->kind], assumption_constant(fault->assumption), message);
    return fault->other_site ? TEXT("%s against(%d)", text, skeleton->sites.at[fault->other_site - 1].ptx_line) : text;
}

static Form acquiring(const char *text) { return (Form){text, ORDER_ACQUIRE, .scope = SCOPE_CTA}; }

static Form synchronization_form(Operands *operands, const Statement *statement) {
    const Op *op = op_of(statement);
    switch (op->kind) {
    case OP_WARP_SYNC: return (Form){.text = "sync_warp()"};
    case OP_CONVERGE: return (Form){.text = "converge()"};
    case OP_FENCE: return fence_form(operands, statement);
    case OP_GROUP_COMMIT: return (Form){.text = commit_text(operands, op->unit)};
    case OP_GROUP_WAIT: return (Form){.text = group_wait_text(operands, statement)};
    case OP_USE:
        return (Form){.text = TEXT("%s_use(%s)", op->unit == UNIT_WGMMA ? "wgmma" : "tcgen05", NUMBER(pending))};
    case OP_BAR_ARRIVE:
        if (is_always_zero(statement, not_cluster_barrier))
            return (Form){"barrier_cluster_arrive()", .order = ORDER_RELEASE};
        return (Form){bar_text(operands, statement, "bar_arrive"), .order = ORDER_RELEASE};
    case OP_BAR_WAIT:
        if (is_always_zero(statement, not_cluster_barrier)) return (Form){.text = "barrier_cluster_wait()"};
        return (Form){.text = TEXT("bar_wait(%s)", NUMBER(plain_address))};
    case OP_INIT: return (Form){TEXT("mbarrier_init(%s, %s)", ADDRESS, NUMBER(initial_count)), .is_for_one_lane = true};
    case OP_INVAL: return (Form){.text = TEXT("mbarrier_inval(%s)", ADDRESS)};
    case OP_ARRIVE: return (Form){arrival_text(operands, statement), ORDER_RELEASE, .scope = SCOPE_CTA};
    case OP_WAIT: return acquiring(TEXT("mbarrier_wait(%s, %s)", ADDRESS, NUMBER(parity)));
    case OP_PEEK: return acquiring(TEXT("mbarrier_peek(%s, %s)", ADDRESS, NUMBER(parity)));
    case OP_PROBE: {
        const char *answer = op->flags & IS_AT_LEAST ? "true" : "false";
        return acquiring(TEXT("mbarrier_test_wait(%s, %s, %s)", ADDRESS, NUMBER(parity), answer));
    }
    case OP_TMEM_ALLOC: return (Form){.text = columns_text(operands, statement, "tcgen05_alloc")};
    case OP_TMEM_FREE: return (Form){.text = columns_text(operands, statement, "tcgen05_dealloc")};
    case OP_RELINQUISH: return (Form){.text = "tcgen05_relinquish_alloc_permit()"};
    case OP_REGISTERS: return (Form){.text = TEXT("setmaxnreg(%s)", NUMBER(registers))};
    default:
        assert(op->kind == OP_FAULT || op->kind == OP_STOP);
        return (Form){.text = fault_text(operands, statement)};
    }
}

/* ---- Memory instructions ---- */

static bool is_memory_op(const Op *op) { return op->kind == OP_ACCESS || op->kind == OP_FLAG || op->kind == OP_SIGNAL; }

/* The unit of the statement that the op can be part of. */
static Unit unit_of_statement(const Op *op) { return op->unit == UNIT_BULK_TARGET ? UNIT_BULK_SOURCE : op->unit; }

static Form thread_head(const Op *op, const char *opcode) {
    OpFlags as_one = IS_COLLECTIVE | IS_ONE_ACTION;
    if (g_str_has_prefix(opcode, "tensormap.cp_fenceproxy")) return (Form){"tensormap_cp_fenceproxy", .flags = as_one};
    if (g_str_has_prefix(opcode, "ldmatrix") && op->mode == MODE_READ)
        return (Form){"ldmatrix", .flags = IS_COLLECTIVE};
    if (g_str_has_prefix(opcode, "stmatrix") && op->mode == MODE_WRITE)
        return (Form){"stmatrix", .flags = IS_COLLECTIVE};
    static const char *const names[] = {[MODE_READ] = "ld", [MODE_WRITE] = "st", [MODE_UPDATE] = "atom"};
    return (Form){.text = names[op->kind == OP_SIGNAL ? MODE_WRITE : op->mode]};
}

/* Its text is the bare name. */
static Form memory_head(const Op *op, const char *opcode) {
    switch (unit_of_statement(op)) {
    case UNIT_THREAD: return thread_head(op, opcode);
    case UNIT_CP_ASYNC: return (Form){.text = "cp_async"};
    case UNIT_BULK_SOURCE: return (Form){.text = "cp_async_bulk_store"};
    case UNIT_COPY:
        return (Form){.text = g_str_has_prefix(opcode, "clusterlaunch") ? "clusterlaunchcontrol_try_cancel"
                                                                        : "cp_async_bulk"};
    case UNIT_ST_ASYNC: return (Form){.text = "st_async"};
    case UNIT_WGMMA: return (Form){"wgmma_mma_async", .flags = IS_COLLECTIVE};
    case UNIT_TMEM_LOAD: return (Form){"tcgen05_ld", .flags = IS_COLLECTIVE};
    case UNIT_TMEM_STORE: return (Form){"tcgen05_st", .flags = IS_COLLECTIVE};
    default:
        if (g_str_has_prefix(opcode, "tcgen05.cp")) return (Form){.text = "tcgen05_cp"};
        return (Form){.text = g_str_has_prefix(opcode, "tcgen05.shift") ? "tcgen05_shift" : "tcgen05_mma"};
    }
}

static bool takes_access_as_operands(const Op *op, const Form *head) {
    if (op->kind != OP_ACCESS || head->flags & IS_ONE_ACTION) return false;
    return op->unit == UNIT_THREAD || op->unit == UNIT_TMEM_LOAD || op->unit == UNIT_TMEM_STORE;
}

static Form flag_clause(Operands *operands, const Statement *statement) {
    const Op *op = op_of(statement);
    const char *place = TEXT("%s, %s", ADDRESS, NUMBER(flag_bytes));
    if (op->mode == MODE_WRITE || op->flags & IS_COMMUTING) {
        const char *order =
            is_always_zero(statement, has_place) ? "" : TEXT(" after_writes(%s)", NUMBER(writes_before));
        if (op->mode == MODE_WRITE) return (Form){.text = TEXT("sets(%s)%s", place, order)};
        return (Form){TEXT("adds_to(%s)%s", place, order), .flags = IS_COMMUTING};
    }
    const char *count = op->flags & IS_GRID_BARRIER ? "AFTER_ANY_WRITES" : NUMBER(writes_before);
    if (op->mode == MODE_UPDATE) return (Form){.text = TEXT("exchanges(%s, %s)", place, count)};
    if (!(op->flags & IS_SPINNING)) return (Form){.text = TEXT("sees(%s, %s)", place, count)};
    const char *name = op->flags & (IS_BLOCKING | IS_GRID_BARRIER) ? "awaits" : "polls";
    if (op->flags & IS_AT_LEAST) name = "awaits_at_least";
    return (Form){TEXT("%s(%s, %s)", name, place, count), .flags = IS_SPINNING};
}

/* Whether the signal always completes just the bytes of the access before it. */
static bool completes_access(const Operands *operands, const Statement *signal) {
    const Statement *access = signal - 1;
    for (size_t index = 0; index < signal->executions.count; index++) {
        const Op *op = access->executions.at[index].op;
        if (op->kind != OP_ACCESS) return false;
        if (bytes_of_all_lanes(operands->skeleton, op) != completed_bytes(signal->executions.at[index].op))
            return false;
    }
    return true;
}

static Form memory_clause(Operands *operands, const Statement *statement, OpFlags inherited, bool is_first) {
    static const char *const verbs[] = {[MODE_READ] = "reads", [MODE_WRITE] = "writes", [MODE_UPDATE] = "updates"};
    const Op *op = op_of(statement);
    if (op->kind == OP_FLAG) return flag_clause(operands, statement);
    bool is_completion = op->kind == OP_SIGNAL && is_always_zero(statement, arrivals);
    if (is_completion && !is_first && completes_access(operands, statement))
        return (Form){TEXT("complete_tx(%s)", ADDRESS), .flags = inherited};
    if (is_completion) return (Form){TEXT("complete_tx(%s, %s)", ADDRESS, NUMBER(completed_bytes)), .flags = inherited};
    if (op->kind == OP_SIGNAL)
        return (Form){TEXT("signals(%s, %s, %s)", ADDRESS, NUMBER(arrivals), NUMBER(expected_bytes)),
                      .flags = inherited};
    const char *footprint = footprint_text(operands, statement);
    if (is_always_zero(statement, not_tensor_map) && g_str_equal(footprint, TEXT("BYTES(%d)", TENSOR_MAP_SIZE)))
        return (Form){TEXT("reads_map(%s)", ADDRESS), .flags = inherited | IS_MAP_READ};
    return (Form){TEXT("%s(%s, %s)", verbs[op->mode], ADDRESS, footprint), .flags = inherited};
}

/* A signal that is an instruction of its own; no text if it is not. */
static Form signal_form(Operands *operands, const Statement *statement) {
    const Op *op = op_of(statement);
    bool is_plain = op->kind == OP_SIGNAL && is_always_zero(statement, not_one_per_lane) &&
                    is_always_zero(statement, expected_bytes);
    if (is_plain && op->unit == UNIT_TENSOR_CORE)
        return (Form){TEXT("tcgen05_commit(%s)", ADDRESS), .is_for_one_lane = true};
    if (is_plain && op->unit == UNIT_CP_ASYNC) return (Form){.text = TEXT("cp_async_mbarrier_arrive(%s)", ADDRESS)};
    return (Form){0};
}

/* ---- Whole statements ---- */

/* The form, and the clauses for all in which the op differs from it. */
static const char *qualified(Operands *operands, const Statement *statement, Form form) {
    static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel"};
    const Op *op = op_of(statement);
    const char *text = form.text;
    OpFlags flags = op->flags & ~(IS_AT_LEAST | IS_BLOCKING);
    if (op->order != form.order || op->scope != form.scope)
        text = TEXT("%s %s(%s)", text, orders[op->order], scope_names[op->scope]);
    if (flags & ~form.flags) text = TEXT("%s with(%s)", text, flags_text(operands, flags & ~form.flags));
    if (form.flags & ~flags) text = TEXT("%s without(%s)", text, flags_text(operands, form.flags & ~flags));
    if (op->kind != OP_ACCESS) return text;
    if (!is_always_zero(statement, likeness)) text = TEXT("%s alike(%s)", text, NUMBER(likeness));
    if (!is_always_zero(statement, pipe_number)) text = TEXT("%s in_pipe(%s)", text, NUMBER(pipe_number));
    if (!is_always_zero(statement, unused_for)) text = TEXT("%s unused_for(%s)", text, NUMBER(unused_for));
    const char *identity = identity_text(operands, statement);
    return identity ? TEXT("%s known_as(%s)", text, identity) : text;
}

/* Whether the two are of one instruction, and taken by the same lanes each time. */
static bool go_together(const Statement *first, const Statement *second) {
    if (first->site != second->site || first->executions.count != second->executions.count) return false;
    for (size_t index = 0; index < first->executions.count; index++)
        if (first->executions.at[index].op->lanes != second->executions.at[index].op->lanes) return false;
    return true;
}

static bool is_bar_sync(const Statement *first, size_t available) {
    const Op *arrival = op_of(first);
    if (arrival->kind != OP_BAR_ARRIVE || available < 2 || !go_together(first, first + 1)) return false;
    for (size_t index = 0; index < first->executions.count; index++) {
        const Op *wait = first[1].executions.at[index].op;
        if (wait->kind != OP_BAR_WAIT || wait->address != first->executions.at[index].op->address) return false;
    }
    return arrival->order == ORDER_RELEASE && !arrival->scope && !arrival->flags && arrival->address != CLUSTER_BARRIER;
}

/* Adds a clause for each further op of the instruction. */
static const char *with_clauses(Operands *operands, const char *text, OpFlags inherited, const Statement *first,
                                size_t available, size_t *taken) {
    for (; *taken < available; ++*taken) {
        const Statement *next = first + *taken;
        if (!go_together(first, next) || !is_memory_op(op_of(next))) break;
        if (unit_of_statement(op_of(next)) != unit_of_statement(op_of(first))) break;
        text = TEXT("%s %s", text, qualified(operands, next, memory_clause(operands, next, inherited, next == first)));
    }
    return text;
}

static const char *memory_text(Operands *operands, const Statement *first, size_t available, size_t *taken) {
    const Op *op = op_of(first);
    Form head = memory_head(op, operands->skeleton->sites.at[first->site].opcode);
    const char *text = TEXT("%s()", head.text);
    *taken = 0;
    if (takes_access_as_operands(op, &head)) {
        head.text = TEXT("%s(%s, %s)", head.text, address_text(operands, first), footprint_text(operands, first));
        text = qualified(operands, first, head);
        head.flags = 0;
        ++*taken;
    }
    return with_clauses(operands, text, head.flags, first, available, taken);
}

const char *statement_text(Operands *operands, const Statement *first, size_t available, size_t *taken) {
    Form form = signal_form(operands, first);
    const char *text;
    *taken = 1;
    if (form.text) {
        text = qualified(operands, first, form);
    } else if (is_memory_op(op_of(first))) {
        text = memory_text(operands, first, available, taken);
    } else if (is_bar_sync(first, available)) {
        text = qualified(operands, first + 1, (Form){.text = bar_text(operands, first, "bar_sync")});
        *taken = 2;
    } else {
        form = synchronization_form(operands, first);
        text = qualified(operands, first, form);
        if (op_of(first)->kind == OP_TMEM_ALLOC) text = with_clauses(operands, text, 0, first, available, taken);
    }
    assert(*taken >= 1);
    const char *lanes = lanes_text(operands, first);
    if (lanes || form.is_for_one_lane) text = TEXT("%s by(%s)", text, lanes ? lanes : "ALL");
    return text;
}
