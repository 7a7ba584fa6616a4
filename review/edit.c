/* Each edit rebuilds the ops of each warp that it concerns. A run of a statement is a series of consecutive ops that
 * come from it. */
#include "review/edit.h"

#include "skeleton/inlining.h"
#include <assert.h>
#include <glib.h>
#include <xxhash.h>

enum { ADDED_PTX_LINE = -1 };

/* One edit on one warp. */
typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const Edit *edit;
    const bool *in_statement, *in_target; /* by site */
    uint32_t added_site, cta;
    const Warp *old;
    Warp new;
    unsigned runs;           /* how often the edit's ops have been added */
    unsigned waits;          /* added or made longer */
    bool spans_loop, widens; /* see Edited */
} Rewrite;

bool op_is_added(const Skeleton *skeleton, const Op *op) {
    return skeleton->sites.at[op->site].ptx_line == ADDED_PTX_LINE;
}

void edit_describe(Arena *arena, const WarpMap *map, const Wrappers *wrappers, Edit *edit) {
    if (edit->who) return;
    edit->who = warps_text(arena, map, edit->warps);
    edit->shown = edit->statement;
    /* What is added stands at its very line. What is changed is found by the call of its wrapper. */
    if (!edit->op_count) mark_wrappers(arena, wrappers, &edit->shown);
}

static void append(Rewrite *rewrite, Op op) { VEC_PUSH(rewrite->arena, rewrite->new.ops, op); }

static uint32_t time_so_far(const Rewrite *rewrite) {
    return rewrite->new.ops.count ? VEC_LAST(rewrite->new.ops).time : 0;
}

static bool takes_whole_warp(const Op *op) {
    return op->kind == OP_BAR_ARRIVE || op->kind == OP_BAR_WAIT || op->kind == OP_WARP_SYNC ||
           op->kind == OP_TMEM_FREE || op->unit >= UNIT_WGMMA;
}

static void add(Rewrite *rewrite, Op op, Lanes lanes) {
    op.lanes = takes_whole_warp(&op) ? rewrite->old->lanes : lanes;
    rewrite->widens |= op.lanes != lanes;
    op.site = rewrite->added_site;
    op.cta = rewrite->cta;
    op.time = time_so_far(rewrite);
    if (op.kind == OP_WAIT) op.wait.parity = (int32_t)(rewrite->runs % 2);
    rewrite->waits += op.kind == OP_WAIT || op.kind == OP_BAR_WAIT || op.kind == OP_GROUP_WAIT;
    append(rewrite, op);
}

static void add_drain(Rewrite *rewrite, Lanes lanes) {
    Map phases = {0};
    Indexes firsts = {0};
    for (uint32_t index = 0; index < rewrite->new.ops.count; index++) {
        const Op *op = &rewrite->new.ops.at[index];
        if (op->kind != OP_ARRIVE || op->arrival.bytes <= 0 || op->cta != rewrite->cta) continue;
        if (++*map_slot(rewrite->arena, &phases, KEY(op->address)) == 1) VEC_PUSH(rewrite->arena, firsts, index);
    }
    VEC_EACH (first, firsts) {
        Op wait = rewrite->edit->ops[0];
        wait.address = rewrite->new.ops.at[*first].address;
        add(rewrite, wait, lanes);
        VEC_LAST(rewrite->new.ops).wait.parity = (int32_t)(map_get(&phases, KEY(wait.address)) - 1) % 2;
    }
}

static void add_ops(Rewrite *rewrite, Lanes lanes) {
    for (size_t index = 0; index < rewrite->edit->op_count; index++) add(rewrite, rewrite->edit->ops[index], lanes);
    rewrite->runs++;
}

/* The old ops from `first` up to `end`, as they are. */
static void copy_ops(Rewrite *rewrite, size_t first, size_t end) {
    for (size_t index = first; index < end; index++) append(rewrite, rewrite->old->ops.at[index]);
}

static bool repeats(const Rewrite *rewrite, const Op *first, const Op *op) {
    const Site *sites = rewrite->skeleton->sites.at;
    return op->kind == first->kind && op->mode == first->mode && op->lanes & first->lanes &&
           statement_holds(&sites[first->site], &sites[op->site]);
}

/* Where the run of a statement that starts at `first` ends. What earlier edits added does not divide it.
 * `first` itself if no run starts there. */
static size_t end_of_run(Rewrite *rewrite, const bool *inside, size_t first) {
    size_t end = first;
    for (size_t index = first; index < rewrite->old->ops.count; index++) {
        const Op *op = &rewrite->old->ops.at[index];
        if (!inside[op->site]) {
            if (end > first && op->site == rewrite->added_site) continue;
            break;
        }
        end = index + 1;
        rewrite->spans_loop |= index > first && repeats(rewrite, &rewrite->old->ops.at[first], op);
    }
    return end;
}

static void add_around_runs(Rewrite *rewrite) {
    const Op *ops = rewrite->old->ops.at;
    size_t index = 0;
    while (index < rewrite->old->ops.count) {
        size_t end = end_of_run(rewrite, rewrite->in_statement, index);
        if (end == index) {
            append(rewrite, ops[index++]);
            continue;
        }
        Lanes lanes = 0;
        for (size_t inner = index; inner < end; inner++) lanes |= ops[inner].lanes;
        if (rewrite->edit->kind == EDIT_ADD_BEFORE) add_ops(rewrite, lanes);
        if (rewrite->edit->kind == EDIT_DRAIN) add_drain(rewrite, lanes);
        copy_ops(rewrite, index, end);
        if (rewrite->edit->kind == EDIT_ADD_AFTER) add_ops(rewrite, lanes);
        index = end;
    }
}

static bool is_meant(const Rewrite *rewrite, const Op *op) {
    return rewrite->in_statement[op->site] && rewrite->edit->kinds & OP_BIT(op->kind);
}

/* One line can be moved behind another only if the two run by turns. */
static bool move(Rewrite *rewrite) {
    const Op *ops = rewrite->old->ops.at;
    VEC(Op) held = {0};
    bool moves = false;
    bool misses = false; /* some run of the target has nothing to move behind it */
    size_t index = 0;
    while (index < rewrite->old->ops.count) {
        if (is_meant(rewrite, &ops[index])) {
            if (held.count && !is_meant(rewrite, &ops[index - 1])) return false;
            VEC_PUSH(rewrite->arena, held, ops[index++]);
            moves = true;
            continue;
        }
        size_t end = end_of_run(rewrite, rewrite->in_target, index);
        if (end == index) {
            append(rewrite, ops[index++]);
            continue;
        }
        copy_ops(rewrite, index, end);
        index = end;
        misses |= !held.count;
        VEC_EACH (op, held) {
            op->time = time_so_far(rewrite);
            append(rewrite, *op);
        }
        held.count = 0;
    }
    return !held.count && !(moves && misses);
}

static void change(Rewrite *rewrite, Op op) {
    const Edit *edit = rewrite->edit;
    int32_t *count = op_count(&op);
    int32_t pending = op.kind == OP_GROUP_WAIT ? op.group.pending : 0;
    switch (edit->kind) {
    case EDIT_DROP: return;
    case EDIT_SET_COUNT:
        assert(count);
        *count = edit->value;
        break;
    case EDIT_ADD_COUNT:
        assert(count);
        /* An mbarrier expects at least one arrival. */
        *count = MAX(*count + edit->value, op.kind == OP_INIT ? 1 : 0);
        break;
    case EDIT_ADD_BYTES: op.arrival.bytes += edit->value; break;
    case EDIT_FLIP: op.wait.parity ^= 1; break;
    case EDIT_STRENGTHEN:
        op.order |= edit->ops[0].order;
        op.scope = MAX(op.scope, edit->ops[0].scope);
        break;
    case EDIT_RELAX: op.order = ORDER_RELAXED; break;
    case EDIT_COMMIT:
        op.kind = OP_SIGNAL;
        op.unit = UNIT_TENSOR_CORE;
        op.arrival.landed = op.time;
        op.order = ORDER_RELAXED;
        op.scope = SCOPE_CLUSTER;
        break;
    default: break;
    }
    rewrite->waits += op.kind == OP_GROUP_WAIT && op.group.pending < pending;
    append(rewrite, op);
    if (edit->kind == EDIT_BLOCK) add(rewrite, (Op){.kind = OP_BAR_WAIT, .address = op.address}, op.lanes);
    if (edit->kind == EDIT_ADD_AFTER_WRITES && op.mode != MODE_READ) add_ops(rewrite, op.lanes);
}

static bool is_freed(const Rewrite *rewrite, const Op *allocation) {
    const Warp *warps = rewrite->skeleton->ctas.at[rewrite->cta].warps;
    for (const Warp *warp = warps; warp < warps + rewrite->skeleton->warps_per_cta; warp++)
        VEC_EACH (op, warp->ops)
            if (op->kind == OP_TMEM_FREE && op->address == allocation->address && op->time > allocation->time)
                return true;
    return false;
}

static void free_leaks(Rewrite *rewrite) {
    VEC_EACH (op, rewrite->old->ops) {
        if (!is_meant(rewrite, op) || is_freed(rewrite, op)) continue;
        Op dealloc = {.kind = OP_TMEM_FREE, .flags = op->flags, .address = op->address, .tmem = op->tmem};
        add(rewrite, dealloc, op->lanes);
    }
}

/* False if the edit has no counterpart in the source. */
static bool rewrite_warp(Rewrite *rewrite) {
    EditKind kind = rewrite->edit->kind;
    if (kind == EDIT_MOVE) return move(rewrite);
    if (kind == EDIT_ADD_BEFORE || kind == EDIT_ADD_AFTER || kind == EDIT_DRAIN) {
        add_around_runs(rewrite);
        return true;
    }
    VEC_EACH (op, rewrite->old->ops) {
        if (is_meant(rewrite, op))
            change(rewrite, *op);
        else
            append(rewrite, *op);
    }
    if (kind == EDIT_ADD_AT_END) add_ops(rewrite, rewrite->old->lanes);
    if (kind == EDIT_FREE) free_leaks(rewrite);
    return true;
}

/* The last site must stay the kernel's exit, so the one for added ops goes before a copy of it. */
static Skeleton *editable_copy(Arena *arena, const Skeleton *skeleton) {
    Skeleton *copy = arena_copy(arena, skeleton, sizeof *skeleton);
    copy->apart = (__typeof__(copy->apart)){0};
    copy->sites = (__typeof__(copy->sites)){0};
    VEC_EACH (site, skeleton->sites) VEC_PUSH(arena, copy->sites, *site);
    VEC_PUSH(arena, copy->sites, (Site){.ptx_line = ADDED_PTX_LINE, .opcode = "added"});
    VEC_PUSH(arena, copy->sites, skeleton->sites.count ? VEC_LAST(skeleton->sites) : (Site){.opcode = "exit"});
    copy->ctas.at = arena_copy(arena, copy->ctas.at, copy->ctas.count * sizeof(Cta));
    VEC_EACH (cta, copy->ctas) cta->warps = arena_copy(arena, cta->warps, copy->warps_per_cta * sizeof(Warp));
    EACH_WARP (cta, warp, copy) {
        warp->ops.at = arena_copy(arena, warp->ops.at, warp->ops.count * sizeof(Op));
        warp->ops.capacity = warp->ops.count;
    }
    return copy;
}

static uint64_t hash_of(const Skeleton *skeleton) {
    uint64_t hash = 0;
    EACH_OP (op, cta, skeleton) {
        OpOperands operands = op_operands(op);
        hash = XXH3_64bits_withSeed(
            KEY(op->kind, op->flags, op->site, op->lanes, op->unit, op->order, op->scope, op->address), hash);
        hash = XXH3_64bits_withSeed(&operands, sizeof operands, hash);
    }
    return hash;
}

Edited skeleton_edit(Arena *arena, const Skeleton *skeleton, Edits edits) {
    assert(edits.count <= MOST_EDITS);
    Skeleton *copy = editable_copy(arena, skeleton);
    unsigned *waits = NEW_ARRAY(arena, unsigned, copy->ctas.count);
    Edited edited = {.skeleton = copy};
    VEC_EACH (edit, edits) {
        const bool *in_statement = sites_within(arena, copy, &edit->statement);
        const bool *in_target = sites_within(arena, copy, &edit->target);
        EACH_WARP (cta, warp, copy) {
            if (!(edit->warps & LANE_BIT(warp - cta->warps))) continue;
            Rewrite rewrite = {.arena = arena,
                               .skeleton = copy,
                               .edit = edit,
                               .in_statement = in_statement,
                               .in_target = in_target,
                               .added_site = (uint32_t)skeleton->sites.count,
                               .cta = (uint32_t)(cta - copy->ctas.at),
                               .old = warp,
                               .new.lanes = warp->lanes};
            if (!rewrite_warp(&rewrite)) return (Edited){0};
            *warp = rewrite.new;
            waits[rewrite.cta] += rewrite.waits;
            edited.waits = MAX(edited.waits, waits[rewrite.cta]);
            edited.span_loops |= (uint32_t)rewrite.spans_loop << (edit - edits.at);
            edited.widen |= (uint32_t)rewrite.widens << (edit - edits.at);
        }
    }
    edited.hash = hash_of(copy);
    VEC_EACH (edit, edits)
        if (edit->needs_ptx) edited.hash += g_str_hash(edit->words) * (place_hash(&edit->statement) | 1);
    return edited;
}
