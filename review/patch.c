/* An edit adds instructions around those of its statement, or moves one, or changes its modifiers or its count. */
#include "review/patch.h"

#include "review/sinking.h"
#include <assert.h>
#include <glib.h>

enum { FEWEST_REGISTERS = 24 }; /* [PTX ISA, setmaxnreg] */

typedef VEC(PtxInstruction) Instructions;

typedef struct {
    Instructions before, after;
    PtxInstruction instruction;
    bool is_dropped;
} Slot;

typedef struct {
    Arena *arena;
    const PtxFunction *kernel;
    const Skeleton *skeleton;
    Slot *slots; /* by instruction of the kernel */
    size_t count;
} Patch;

static const char *const scopes[] = {"cta", "cta", "cluster", "gpu"};

static const char *fence_text(Arena *arena, const Op *op) {
    switch (op->fence.kind) {
    case FENCE_MEMORY:
        return arena_printf(arena, "fence.%s.%s;", op->flags & IS_SEQUENTIAL ? "sc" : "acq_rel", scopes[op->scope]);
    case FENCE_PROXY_ASYNC: return "fence.proxy.async;";
    case FENCE_TCGEN05_BEFORE: return "tcgen05.fence::before_thread_sync;";
    default: return NULL;
    }
}

static const char *group_wait_text(Unit unit) {
    static const char *const texts[UNIT_COUNT] = {
        [UNIT_CP_ASYNC] = "cp.async.wait_all;",
        [UNIT_BULK_SOURCE] = "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
        [UNIT_BULK_TARGET] = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
        [UNIT_WGMMA] = "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
        [UNIT_TMEM_LOAD] = "tcgen05.wait::ld.sync.aligned;",
        [UNIT_TMEM_STORE] = "tcgen05.wait::st.sync.aligned;"};
    return texts[unit];
}

/* The PTX of what an edit adds, or NULL. Its last op tells what that is. */
static const char *added_text(Arena *arena, const Edit *edit) {
    if (edit->is_direct) return edit->ptx;
    const Op *op = &edit->ops[edit->op_count - 1];
    const char *threads = edit->ops[0].bar.threads ? arena_printf(arena, ", %d", edit->ops[0].bar.threads) : "";
    switch (op->kind) {
    case OP_FENCE: return fence_text(arena, op);
    case OP_WARP_SYNC: return "bar.warp.sync -1;";
    case OP_GROUP_WAIT: return group_wait_text(op->unit);
    case OP_BAR_ARRIVE: return arena_printf(arena, "bar.arrive %lu%s;", op->address, threads);
    case OP_BAR_WAIT:
        if (op->address == CLUSTER_BARRIER) return "barrier.cluster.arrive; barrier.cluster.wait;";
        return arena_printf(arena, "bar.sync %lu%s;", op->address, threads);
    default: return NULL;
    }
}

static const PtxFunction *parsed(Arena *arena, const char *body) {
    const char *text =
        arena_printf(arena, ".version 8.6\n.target sm_100a\n.address_size 64\n.func added() {\n%s\n}\n", body);
    const PtxModule *module = ptx_parse(arena, &(Diag){0}, "added", text, strlen(text));
    assert(module);
    return module->functions.at[0];
}

/* NULL for a site in a function that the kernel calls. */
static Slot *slot_of(const Patch *patch, uint32_t index) {
    const Site *site = &patch->skeleton->sites.at[index];
    for (Slot *slot = patch->slots; slot < patch->slots + patch->count; slot++)
        if (slot->instruction.site.ptx_line == site->ptx_line && slot->instruction.site.source == site->source &&
            !g_strcmp0(slot->instruction.site.opcode, site->opcode))
            return slot;
    return NULL;
}

/* Whether the edit applies at this op: for an addition, whether a run of its statement starts or ends there. */
static bool applies_at(const Edit *edit, const bool *within, const Warp *warp, const Op *op) {
    if (!within[op->site]) return false;
    if (edit->tests) return true;
    if (edit->kind == EDIT_ADD_BEFORE) return op == warp->ops.at || !within[op[-1].site];
    if (edit->kind == EDIT_ADD_AFTER) return op == &VEC_LAST(warp->ops) || !within[op[1].site];
    return edit->kinds & OP_BIT(op->kind);
}

/* Where a branch leads, or NULL for any other instruction. */
static Slot *target_of(const Patch *patch, const Slot *slot) {
    const PtxInstruction *branch = &slot->instruction;
    bool is_branch = branch->operand_count == 1 && branch->operands[0].kind == PTX_LABEL;
    return is_branch ? patch->slots + branch->operands[0].value : NULL;
}

/* The nearest conditional branch that can skip the slot, or NULL. */
static Slot *test_before(const Patch *patch, Slot *slot) {
    for (Slot *test = slot; test-- > patch->slots;)
        if (test->instruction.guard && target_of(patch, test) && target_of(patch, test) > slot) return test;
    return NULL;
}

/* Where the two sides of a test meet again. The first side of an if and else ends in a jump over the second. */
static Slot *join_of(const Patch *patch, Slot *test) {
    Slot *join = target_of(patch, test);
    if (!join) return test + 1;
    Slot *further = join[-1].instruction.guard ? NULL : target_of(patch, join - 1);
    return further && further > join ? further : join;
}

/* The slot ahead of which an edit lies outside its tests, of which a guard is one. NULL if there are not so many, or
 * if one fewer leads to the same place. */
static Slot *outside_tests(const Patch *patch, const Edit *edit, Slot *slot) {
    Slot *place = NULL;
    for (unsigned level = 1; level <= edit->tests; level++) {
        if (level > 1 || !slot->instruction.guard) slot = test_before(patch, slot);
        if (!slot) return NULL;
        Slot *next = edit->kind == EDIT_ADD_BEFORE ? slot : join_of(patch, slot);
        if (level == edit->tests && next == place) return NULL;
        place = next;
    }
    return place < patch->slots + patch->count ? place : NULL;
}

static bool add_at(const Patch *patch, const Edit *edit, Slot *slot) {
    if (edit->tests) slot = outside_tests(patch, edit, slot);
    if (!slot) return false;
    const char *text = added_text(patch->arena, edit);
    if (!text) return false;
    Instructions *side = edit->kind == EDIT_ADD_AFTER && !edit->tests ? &slot->after : &slot->before;
    /* Several runs of a statement may lie behind one test. */
    if (edit->tests && side->count) return true;
    const PtxFunction *added = parsed(patch->arena, text);
    VEC_EACH (each, added->body) {
        PtxInstruction instruction = *each;
        instruction.site = slot->instruction.site;
        instruction.site.opcode = each->site.opcode;
        /* A thread's own fence stands in the same branch as its access. What a whole warp runs cannot. */
        bool is_own = edit->is_direct ? edit->kind != EDIT_ADD_AT_START : edit->ops[0].kind == OP_FENCE;
        if (is_own) instruction.guard = slot->instruction.guard;
        VEC_PUSH(patch->arena, *side, instruction);
    }
    return true;
}

const char *opcode_with_order(Arena *arena, const char *opcode, Order order, const char *scope) {
    static const char *const orders[] = {"relaxed", "acquire", "release", "acq_rel"};
    g_autoptr(GRegex) name =
        g_regex_new("^(ld|st|atom|red|mbarrier\\.(arrive(\\.expect_tx)?|t\\w+_wait(\\.parity)?))(?=\\.)", 0, 0, NULL);
    g_autoptr(GRegex) semantics =
        g_regex_new("\\.(weak|volatile|relaxed|acquire|release|acq_rel|cta|cluster|gpu|sys)(?=\\.|$)", 0, 0, NULL);
    if (!g_regex_match(name, opcode, 0, NULL) || g_regex_match_simple("\\.(nc|async)\\b", opcode, 0, 0)) return NULL;
    g_autofree char *bare = g_regex_replace_literal(semantics, opcode, -1, 0, "", 0, NULL);
    const char *replacement = arena_printf(arena, "\\1.%s.%s", orders[order | opcode_order(opcode)], scope);
    g_autofree char *text = g_regex_replace(name, bare, -1, 0, replacement, 0, NULL);
    return arena_strdup(arena, text);
}

Order opcode_order(const char *opcode) {
    if (strstr(opcode, ".acq_rel")) return ORDER_ACQ_REL;
    return (strstr(opcode, ".acquire") ? ORDER_ACQUIRE : 0) | (strstr(opcode, ".release") ? ORDER_RELEASE : 0);
}

const char *opcode_uncached(Arena *arena, const char *opcode) {
    const char *mark = g_str_has_prefix(opcode, "ld.") ? strstr(opcode, ".nc.") : NULL;
    return mark ? arena_printf(arena, "%.*s%s", (int)(mark - opcode), opcode, mark + strlen(".nc")) : NULL;
}

/* The opcode with the order and scope of `wanted`, or NULL if it takes none or would lose by them. */
static const char *strengthened(Arena *arena, const char *opcode, const Op *wanted) {
    if (g_str_has_prefix(opcode, "barrier.cluster.arrive")) return "barrier.cluster.arrive.release";
    if (strstr(opcode, ".sys") || strstr(opcode, ".acq_rel")) return NULL;
    return opcode_with_order(arena, opcode, wanted->order, scopes[wanted->scope]);
}

/* The count is the last operand of mbarrier.init, setmaxnreg, a wait for groups, and a barrier that has one. A
 * mask counts as one too. */
static bool set_count(const Patch *patch, PtxInstruction *instruction, const Edit *edit) {
    uint32_t operands = instruction->operand_count;
    const char *opcode = instruction->site.opcode;
    bool is_barrier = g_str_has_prefix(opcode, "bar") && !g_str_equal(opcode, "bar.warp.sync");
    if (!operands || (is_barrier && operands != 2)) return false;
    PtxOperand *copy = arena_copy(patch->arena, instruction->operands, operands * sizeof *copy);
    PtxOperand *operand = &copy[operands - 1];
    int64_t count = edit->value;
    if (edit->kind == EDIT_ADD_COUNT) {
        count += (int64_t)operand->value;
        if (operand->kind != PTX_INTEGER || count < FEWEST_REGISTERS) return false;
    }
    *operand = (PtxOperand){.kind = PTX_INTEGER, .value = (uint64_t)count};
    instruction->operands = copy;
    return true;
}

/* Moves the op's instruction behind the run of the target that follows it. Another edit of that instruction would stay
 * behind, so there must be none. */
static bool sink(const Patch *patch, const Edit *edit, const Warp *warp, const Op *op, Slot *slot, const char *opcode) {
    const Site *sites = patch->skeleton->sites.at;
    const Op *last = &VEC_LAST(warp->ops);
    while (op < last && !statement_holds(&edit->target, &sites[op->site])) op++;
    if (!statement_holds(&edit->target, &sites[op->site])) return false;
    while (op < last && statement_holds(&edit->target, &sites[op[1].site])) op++;
    Slot *behind = slot_of(patch, op->site);
    if (!behind || slot->before.count || slot->after.count || opcode != slot->instruction.site.opcode) return false;
    if (!can_sink(patch->kernel, (size_t)(slot - patch->slots), (size_t)(behind - patch->slots))) return false;
    VEC_PUSH(patch->arena, behind->after, slot->instruction);
    slot->is_dropped = true;
    return true;
}

/* Opcodes are changed last, since they tell the instructions of one line apart. */
static bool apply_at(const Patch *patch, const Edit *edit, Slot *slot, const char **opcode) {
    switch (edit->kind) {
    case EDIT_ADD_BEFORE:
    case EDIT_ADD_AFTER: return add_at(patch, edit, slot);
    case EDIT_ADD_COUNT:
    case EDIT_SET_COUNT: return set_count(patch, &slot->instruction, edit);
    case EDIT_STRENGTHEN: *opcode = strengthened(patch->arena, *opcode, edit->ops); return *opcode;
    case EDIT_BLOCK: *opcode = g_str_has_prefix(*opcode, "barrier") ? "barrier.sync" : "bar.sync"; return true;
    default: return false;
    }
}

/* The compiler may have copied the instruction to where it has not run yet, as it does with the read of a poll. */
static void change_copies(const Patch *patch, const Slot *changed, const char **opcodes) {
    const Site *site = &changed->instruction.site;
    for (size_t index = 0; index < patch->count; index++) {
        const Site *other = &patch->slots[index].instruction.site;
        if (g_str_equal(other->opcode, site->opcode) && statement_holds(site, other))
            opcodes[index] = opcodes[changed - patch->slots];
    }
}

static bool apply_directly(const Patch *patch, const Edit *edit, const char **opcodes) {
    if (edit->kind == EDIT_ADD_AT_START) return patch->count && add_at(patch, edit, patch->slots);
    bool applies = false;
    for (size_t index = 0; index < patch->count; index++) {
        Slot *slot = &patch->slots[index];
        const Site *site = &slot->instruction.site;
        const char *opcode = edit->kind == EDIT_UNCACHE ? opcode_uncached(patch->arena, opcodes[index]) : edit->ptx;
        bool is_copy = g_str_equal(site->opcode, edit->statement.opcode) && statement_holds(&edit->statement, site);
        if (edit->kind == EDIT_UNCACHE ? !opcode : !is_copy) continue;
        if (slot->is_dropped) return false;
        applies = true;
        switch (edit->kind) {
        case EDIT_UNCACHE:
        case EDIT_REPLACE: opcodes[index] = opcode; break;
        case EDIT_DROP: slot->is_dropped = true; break;
        case EDIT_SET_COUNT: set_count(patch, &slot->instruction, edit); break;
        default: add_at(patch, edit, slot);
        }
    }
    return applies;
}

static bool apply(const Patch *patch, const Edit *edit, const char **opcodes) {
    if (edit->is_direct) return apply_directly(patch, edit, opcodes);
    const bool *within = sites_within(patch->arena, patch->skeleton, &edit->statement);
    bool *is_done = NEW_ARRAY(patch->arena, bool, patch->skeleton->sites.count);
    bool applies = false;
    EACH_WARP (cta, warp, patch->skeleton)
        VEC_EACH (op, warp->ops) {
            if (!applies_at(edit, within, warp, op)) continue;
            /* An instruction is the same for every warp that runs it. */
            if (!(edit->warps & LANE_BIT(warp - cta->warps))) return false;
            if (is_done[op->site]) continue;
            Slot *slot = slot_of(patch, op->site);
            if (!slot || slot->is_dropped) return false;
            const char **opcode = &opcodes[slot - patch->slots];
            bool is_made = edit->kind == EDIT_MOVE ? sink(patch, edit, warp, op, slot, *opcode)
                                                   : apply_at(patch, edit, slot, opcode);
            if (!is_made) return false;
            if (edit->kind == EDIT_STRENGTHEN) change_copies(patch, slot, opcodes);
            is_done[op->site] = true;
            applies = true;
        }
    return applies;
}

/* `starts` has the new index of what comes first in each slot, and that of the end. */
static const PtxOperand *with_labels_moved(Arena *arena, const PtxOperand *operands, uint32_t count,
                                           const uint32_t *starts) {
    if (!count) return operands;
    PtxOperand *copy = arena_copy(arena, operands, count * sizeof *copy);
    for (PtxOperand *operand = copy; operand < copy + count; operand++) {
        if (operand->kind == PTX_LABEL) operand->value = starts[operand->value];
        if (operand->kind == PTX_LIST)
            operand->items = with_labels_moved(arena, operand->items, operand->count, starts);
    }
    return copy;
}

static const PtxFunction *assembled(const Patch *patch, const PtxFunction *kernel, const char *const *opcodes) {
    Arena *arena = patch->arena;
    uint32_t *starts = NEW_ARRAY(arena, uint32_t, patch->count + 1);
    for (size_t index = 0; index < patch->count; index++) {
        const Slot *slot = &patch->slots[index];
        starts[index + 1] = starts[index] + (uint32_t)(slot->before.count + !slot->is_dropped + slot->after.count);
    }
    PtxFunction *copy = arena_copy(arena, kernel, sizeof *kernel);
    copy->body = (__typeof__(copy->body)){0};
    for (size_t index = 0; index < patch->count; index++) {
        const Slot *slot = &patch->slots[index];
        PtxInstruction own = slot->instruction;
        own.site.opcode = opcodes[index];
        own.operands = with_labels_moved(arena, own.operands, own.operand_count, starts);
        VEC_EACH (added, slot->before) VEC_PUSH(arena, copy->body, *added);
        if (!slot->is_dropped) VEC_PUSH(arena, copy->body, own);
        VEC_EACH (added, slot->after) VEC_PUSH(arena, copy->body, *added);
    }
    return copy;
}

const PtxFunction *kernel_patch(Arena *arena, const PtxFunction *kernel, const Skeleton *skeleton, Edits edits) {
    if (!edits.count) return kernel;
    Patch patch = {arena, kernel, skeleton, NEW_ARRAY(arena, Slot, kernel->body.count), kernel->body.count};
    const char **opcodes = NEW_ARRAY(arena, const char *, patch.count);
    for (size_t index = 0; index < patch.count; index++) {
        patch.slots[index].instruction = kernel->body.at[index];
        opcodes[index] = kernel->body.at[index].site.opcode;
    }
    VEC_EACH (edit, edits)
        if (!apply(&patch, edit, opcodes)) return NULL;
    return assembled(&patch, kernel, opcodes);
}
