/* Most findings say that nothing orders one party's op before another's. The proposals complete the first op, mend
 * the release that follows it or the wait that precedes the second, or put new synchronization between the two. */
#include "review/propose.h"

#include "analysis/rings.h"
#include "reports/wording.h"
#include <assert.h>
#include <glib.h>

enum {
    MOST_PARTIES = 4,
    REGISTER_STEP = 8,
    MOST_DEPTH = 3,         /* of inlining, at which an edit is tried */
    MOST_TESTS = 3,         /* likewise of nested branches, outside which a barrier is tried */
    NEAREST = 2,            /* how many waits or releases are tried on each side of a party */
    NEAREST_STATEMENTS = 3, /* likewise, as places for new synchronization */
};
typedef enum { EARLIER = -1, LATER = 1 } Direction;

#define RELEASES (OP_BIT(OP_ARRIVE) | OP_BIT(OP_BAR_ARRIVE))
#define ANY_OP UINT32_MAX

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    WarpMap map;
    const Rings *rings;
    bool is_for_ptx;
    bool is_across_warps; /* the finding is a race of two warps, which no __syncwarp() orders */
    uint32_t used_ids;    /* a bit for each named barrier */
    Proposals proposals;
} Proposer;

/* One site of a finding. */
typedef struct {
    Site site;
    Warps warps;
    const Warp *warp; /* the first that runs it */
    const Op *op;
} Party;
typedef VEC(Party) Parties;
typedef VEC(const Op *) Ops;

static const Site *site_at(const Proposer *proposer, const Op *op) { return &proposer->skeleton->sites.at[op->site]; }

static void offer_all(Proposer *proposer, const Edit *edits, size_t count) {
    if (edits->needs_ptx && !proposer->is_for_ptx) return;
    VEC_PUSH(proposer->arena, proposer->proposals,
             (Edits){arena_copy(proposer->arena, edits, count * sizeof *edits), count, count});
}
static void offer(Proposer *proposer, Edit edit) { offer_all(proposer, &edit, 1); }

/* The statement of the user's own at this depth of inlining, or the deepest. */
static Site statement_of(const Proposer *proposer, const Site *site, size_t depth) {
    Chain chain = site_chain(proposer->arena, site);
    Site statement = {.ptx_line = site->ptx_line, .opcode = site->opcode};
    if (chain.own.count) statement.source = chain.own.at[MIN(depth, chain.own.count - 1)];
    return statement;
}

/* An edit of the op's own instruction, wherever that runs. */
static Edit changing(const Proposer *proposer, const Op *op, EditKind kind, int32_t value, const char *words) {
    return (Edit){.kind = kind,
                  .statement = *site_at(proposer, op),
                  .warps = statement_warps(&proposer->map, site_at(proposer, op)),
                  .kinds = OP_BIT(op->kind),
                  .value = value,
                  .words = words};
}

/* An edit that lacks only what it adds. */
static Edit anchor(const Proposer *proposer, EditKind side, const Site *site, size_t depth) {
    Site statement = statement_of(proposer, site, depth);
    return (Edit){.kind = side, .statement = statement, .warps = statement_warps(&proposer->map, &statement)};
}

static Edit anchor_at_end(const Proposer *proposer, const Party *party, Warps warps) {
    const Op *last = &VEC_LAST(party->warp->ops);
    while (op_is_added(proposer->skeleton, last)) last--;
    return (Edit){
        .kind = EDIT_ADD_AT_END, .statement = statement_of(proposer, site_at(proposer, last), 0), .warps = warps};
}

/* Completes an anchor with the ops to add, which `what` names. */
static Edit adding(const Proposer *proposer, Edit edit, const char *what, size_t count, const Op *ops) {
    static const char *const sides[] = {[EDIT_ADD_BEFORE] = "before this line",
                                        [EDIT_ADD_AFTER] = "after this line",
                                        [EDIT_DRAIN] = "before this line",
                                        [EDIT_ADD_AT_END] = "once, as the last step, after this line and its loops",
                                        [EDIT_ADD_AFTER_WRITES] = "after each write of this line"};
    assert(count <= LENGTH(edit.ops) && edit.kind < LENGTH(sides));
    memcpy(edit.ops, ops, count * sizeof *ops);
    edit.op_count = count;
    edit.words = arena_printf(proposer->arena, "add %s %s", what, sides[edit.kind]);
    return edit;
}
#define ADDING(proposer, anchor, what, ...)                                                                            \
    adding(proposer, anchor, what, LENGTH(((Op[]){__VA_ARGS__})), (Op[]){__VA_ARGS__})

static bool has_place(const Proposer *proposer, Ops ops, const Op *op) {
    VEC_EACH (known, ops)
        if (statement_holds(site_at(proposer, *known), site_at(proposer, op))) return true;
    return false;
}

/* The ops of these kinds, one for each place, that come nearest before or after some run of the party. */
static Ops near(const Proposer *proposer, const Party *party, Direction direction, uint32_t kinds, size_t most) {
    Ops found = {0};
    const Op *ops = party->warp->ops.at;
    ptrdiff_t count = (ptrdiff_t)party->warp->ops.count;
    for (ptrdiff_t start = 0; start < count && found.count < 2 * most; start++) {
        if (!statement_holds(&party->site, site_at(proposer, &ops[start]))) continue;
        Ops passed = {0};
        for (ptrdiff_t index = start + direction; index >= 0 && index < count && passed.count < most;
             index += direction) {
            const Op *op = &ops[index];
            if (statement_holds(&party->site, site_at(proposer, op))) break;
            if (!(kinds & OP_BIT(op->kind)) || op_is_added(proposer->skeleton, op) || has_place(proposer, passed, op))
                continue;
            VEC_PUSH(proposer->arena, passed, op);
            if (!has_place(proposer, found, op)) VEC_PUSH(proposer->arena, found, op);
        }
    }
    return found;
}

/* The places at which something could be added between the two parties. */
static Edits anchors_between(const Proposer *proposer, const Party *first, const Party *second) {
    Edits anchors = {0};
    Ops before = near(proposer, second, EARLIER, ANY_OP, NEAREST_STATEMENTS);
    Ops after = near(proposer, first, LATER, ANY_OP, NEAREST_STATEMENTS);
    for (size_t depth = 0; depth < MOST_DEPTH; depth++) {
        VEC_PUSH(proposer->arena, anchors, anchor(proposer, EDIT_ADD_BEFORE, &second->site, depth));
        VEC_PUSH(proposer->arena, anchors, anchor(proposer, EDIT_ADD_AFTER, &first->site, depth));
    }
    VEC_EACH (op, before)
        VEC_PUSH(proposer->arena, anchors, anchor(proposer, EDIT_ADD_AFTER, site_at(proposer, *op), 0));
    VEC_EACH (op, after)
        VEC_PUSH(proposer->arena, anchors, anchor(proposer, EDIT_ADD_BEFORE, site_at(proposer, *op), 0));
    return anchors;
}

static bool waits_on(const Proposer *proposer, Warps warps, const Op *release) {
    VEC_EACH (cta, proposer->skeleton->ctas)
        EACH_LANE (warp, warps)
            VEC_EACH (op, cta->warps[warp].ops)
                if (op->kind == OP_WAIT && op->address == release->address) return true;
    return false;
}

/* To behind the outermost statement that holds `behind` but not the release. */
static void offer_move(Proposer *proposer, const Op *release, const Site *behind) {
    Edit edit = changing(proposer, release, EDIT_MOVE, 0, NULL);
    for (size_t depth = 0; depth < MOST_DEPTH; depth++) {
        edit.target = statement_of(proposer, behind, depth);
        if (statement_holds(&edit.target, &edit.statement)) continue;
        edit.words = arena_printf(proposer->arena, "move this arrival to after %s",
                                  line_in_brief(proposer->arena, &edit.target));
        offer(proposer, edit);
        return;
    }
}

/* For an arrival that frees a buffer before the first party is done with it. */
static void propose_later_release(Proposer *proposer, const Party *first, const Party *second) {
    Ops releases = near(proposer, first, EARLIER, OP_BIT(OP_ARRIVE), NEAREST);
    Ops completions = near(proposer, first, LATER, OP_BIT(OP_GROUP_WAIT) | OP_BIT(OP_USE), NEAREST);
    Ops later = near(proposer, first, LATER, OP_BIT(OP_ARRIVE), NEAREST);
    VEC_EACH (release, later) VEC_PUSH(proposer->arena, releases, *release);
    VEC_EACH (release, releases) {
        if (!waits_on(proposer, second->warps, *release)) continue;
        offer_move(proposer, *release, &first->site);
        VEC_EACH (completion, completions) offer_move(proposer, *release, site_at(proposer, *completion));
        if (first->op->unit == UNIT_TENSOR_CORE && (*release)->arrival.count == 1 && !(*release)->arrival.bytes)
            offer(proposer, changing(proposer, *release, EDIT_COMMIT, 0, "replace this arrival with a tcgen05.commit"));
    }
}

/* For a flag that is set, or a lock that is given back, too soon. A function that fences and sets it moves as one. */
static void propose_later_flag(Proposer *proposer, const Party *first) {
    Ops flags = near(proposer, first, EARLIER, OP_BIT(OP_FLAG), 1);
    VEC_EACH (flag, flags) {
        if ((*flag)->mode == MODE_READ || (*flag)->flags & IS_SPINNING) continue;
        size_t depth = 0;
        Edit edit = anchor(proposer, EDIT_MOVE, site_at(proposer, *flag), depth);
        while (++depth < MOST_DEPTH && statement_holds(&edit.statement, &first->site))
            edit = anchor(proposer, EDIT_MOVE, site_at(proposer, *flag), depth);
        edit.kinds = ANY_OP;
        edit.target = statement_of(proposer, &first->site, depth - 1);
        if (statement_holds(&edit.target, site_at(proposer, *flag))) continue;
        edit.words = arena_printf(proposer->arena, "move this release to after %s",
                                  line_in_brief(proposer->arena, &edit.target));
        offer(proposer, edit);
    }
}

/* One group fewer, and then half as many each time, down to none. */
static void offer_longer_waits(Proposer *proposer, const Op *wait) {
    for (int32_t pending = wait->group.pending - 1; pending >= 0; pending /= 2) {
        const char *words = arena_printf(proposer->arena, "leave %s pending here, not %d",
                                         counted(proposer->arena, (uint64_t)pending, "group"), wait->group.pending);
        offer(proposer, changing(proposer, wait, EDIT_SET_COUNT, pending, words));
        if (!pending) return;
    }
}

/* For an asynchronous access that nothing waits for in time. */
static void propose_completion(Proposer *proposer, const Party *first, const Party *second) {
    static const char *const instructions[UNIT_COUNT] = {
        [UNIT_CP_ASYNC] = "cp.async.wait_all",
        [UNIT_BULK_SOURCE] = "cp.async.bulk.commit_group and cp.async.bulk.wait_group.read 0",
        [UNIT_BULK_TARGET] = "cp.async.bulk.commit_group and cp.async.bulk.wait_group 0",
        [UNIT_WGMMA] = "wgmma.commit_group and wgmma.wait_group 0",
        [UNIT_TMEM_LOAD] = "tcgen05.wait::ld",
        [UNIT_TMEM_STORE] = "tcgen05.wait::st"};
    Unit unit = first->op->unit;
    if (first->op->kind != OP_ACCESS || !instructions[unit]) return;
    Ops waits = near(proposer, first, LATER, OP_BIT(OP_GROUP_WAIT), NEAREST);
    VEC_EACH (wait, waits) offer_longer_waits(proposer, *wait);
    Edits anchors = {0};
    if (first->warps & second->warps)
        VEC_PUSH(proposer->arena, anchors, anchor(proposer, EDIT_ADD_BEFORE, &second->site, 0));
    Ops releases = near(proposer, first, LATER, RELEASES, NEAREST);
    VEC_EACH (release, releases)
        VEC_PUSH(proposer->arena, anchors, anchor(proposer, EDIT_ADD_BEFORE, site_at(proposer, *release), 0));
    VEC_PUSH(proposer->arena, anchors, anchor(proposer, EDIT_ADD_AFTER, &first->site, 0));
    VEC_PUSH(proposer->arena, anchors, anchor_at_end(proposer, first, first->warps));
    Op commit = {.kind = OP_GROUP_COMMIT, .unit = unit == UNIT_BULK_SOURCE ? UNIT_BULK_TARGET : unit};
    VEC_EACH (at, anchors)
        offer(proposer, ADDING(proposer, *at, instructions[unit], commit, {.kind = OP_GROUP_WAIT, .unit = unit}));
}

/* Mends one side of a handover, by the order and scope of its op. */
static Edits stronger(const Proposer *proposer, const Party *party, Order order) {
    bool releases = order == ORDER_RELEASE;
    Scope scope = proposer->skeleton->cluster_size > 1 ? SCOPE_CLUSTER : SCOPE_CTA;
    const char *words = arena_printf(proposer->arena, "make this .%s.%s", releases ? "release" : "acquire",
                                     scope == SCOPE_CTA ? "cta" : "cluster");
    Edits edits = {0};
    Ops ops = near(proposer, party, releases ? LATER : EARLIER, releases ? RELEASES : OP_BIT(OP_WAIT), NEAREST);
    VEC_EACH (op, ops) {
        bool reaches = (*op)->scope >= scope || (*op)->kind == OP_BAR_ARRIVE;
        if ((*op)->order & order && reaches) continue;
        VEC_PUSH(proposer->arena, edits, changing(proposer, *op, EDIT_STRENGTHEN, 0, words));
        VEC_LAST(edits).ops[0] = (Op){.order = order, .scope = scope};
    }
    return edits;
}

static void propose_orders(Proposer *proposer, const Party *first, const Party *second) {
    Edits releases = stronger(proposer, first, ORDER_RELEASE);
    Edits acquires = stronger(proposer, second, ORDER_ACQUIRE);
    VEC_EACH (release, releases) offer(proposer, *release);
    VEC_EACH (acquire, acquires) {
        offer(proposer, *acquire);
        VEC_EACH (release, releases) offer_all(proposer, (Edit[]){*release, *acquire}, 2);
    }
}

static void propose_wait(Proposer *proposer, const Party *first, const Party *second) {
    Ops signals = near(proposer, first, LATER, OP_BIT(OP_SIGNAL) | OP_BIT(OP_ARRIVE), NEAREST);
    VEC_EACH (signal, signals) {
        const char *what =
            arena_printf(proposer->arena, "a wait on mbarrier %s, for parity 0 and then by turns,",
                         mbarrier_name(proposer->arena, proposer->rings, proposer->skeleton, (*signal)->address, true));
        Op wait = {.kind = OP_WAIT,
                   .space = SPACE_SHARED,
                   .order = ORDER_ACQUIRE,
                   .scope = SCOPE_CTA,
                   .address = (*signal)->address};
        offer(proposer, ADDING(proposer, anchor(proposer, EDIT_ADD_BEFORE, &second->site, 0), what, wait));
    }
}

/* For a load that its own warp does not wait for, as when that rewrites the load's tensor map. */
static void propose_drain(Proposer *proposer, const Party *first, const Party *second) {
    if (first->op->unit != UNIT_COPY || !(first->warps & second->warps)) return;
    Op wait = {.kind = OP_WAIT, .space = SPACE_SHARED, .order = ORDER_ACQUIRE, .scope = SCOPE_CTA};
    for (size_t depth = 0; depth < MOST_DEPTH; depth++)
        offer(proposer, ADDING(proposer, anchor(proposer, EDIT_DRAIN, &second->site, depth),
                               "a wait on the mbarrier of each load that may be in flight", wait));
}

static Edit fencing(const Proposer *proposer, EditKind side, const Op *op, OpFlags flags) {
    bool is_global = op->space == SPACE_GLOBAL;
    Op fence = {
        .kind = OP_FENCE, .order = ORDER_ACQ_REL, .scope = is_global ? SCOPE_GPU : SCOPE_CLUSTER, .flags = flags};
    if (!is_global && proposer->skeleton->cluster_size == 1) fence.scope = SCOPE_CTA;
    static const char *const names[] = {"", "__threadfence_block()", "fence.acq_rel.cluster", "__threadfence()"};
    static const char *const scopes[] = {"", "cta", "cluster", "gpu"};
    const char *what = flags ? arena_printf(proposer->arena, "fence.sc.%s", scopes[fence.scope]) : names[fence.scope];
    return ADDING(proposer, anchor(proposer, side, site_at(proposer, op), SIZE_MAX), what, fence);
}

static Edit acquiring(const Proposer *proposer, const Op *read) {
    Scope scope = read->space == SPACE_GLOBAL ? SCOPE_GPU : SCOPE_CTA;
    Edit edit = changing(proposer, read, EDIT_STRENGTHEN, 0,
                         scope == SCOPE_GPU ? "make this .acquire.gpu" : "make this .acquire.cta");
    edit.ops[0] = (Op){.order = ORDER_ACQUIRE, .scope = scope};
    edit.needs_ptx = true;
    return edit;
}

/* For data that a flag hands over: a fence before the flag is set, one after it is read, or both. */
static void propose_flag_fences(Proposer *proposer, const Party *first, const Party *second) {
    Ops sets = near(proposer, first, LATER, OP_BIT(OP_FLAG), NEAREST);
    Ops reads = near(proposer, second, EARLIER, OP_BIT(OP_FLAG), NEAREST);
    VEC_EACH (set, sets)
        if ((*set)->mode != MODE_READ) offer(proposer, fencing(proposer, EDIT_ADD_BEFORE, *set, 0));
    VEC_EACH (read, reads) {
        if ((*read)->mode == MODE_WRITE) continue;
        Edit acquire = fencing(proposer, EDIT_ADD_AFTER, *read, 0);
        offer(proposer, acquire);
        VEC_EACH (set, sets)
            if ((*set)->mode != MODE_READ)
                offer_all(proposer, (Edit[]){fencing(proposer, EDIT_ADD_BEFORE, *set, 0), acquire}, 2);
        /* Each side sets its own flag and then reads the other's. */
        if (!((*read)->flags & IS_SPINNING)) offer(proposer, fencing(proposer, EDIT_ADD_BEFORE, *read, IS_SEQUENTIAL));
    }
    bool may_poll = second->op->mode == MODE_READ && first->op->scope != SCOPE_WEAK;
    if (may_poll) offer(proposer, acquiring(proposer, second->op));
}

static void propose_tmem_fence(Proposer *proposer, const Party *first) {
    if (first->op->space != SPACE_TMEM) return;
    Ops releases = near(proposer, first, LATER, RELEASES, NEAREST);
    Op fence = {.kind = OP_FENCE, .fence.kind = FENCE_TCGEN05_BEFORE};
    VEC_EACH (release, releases)
        if (!((*release)->order & ORDER_RELEASE))
            offer(proposer, ADDING(proposer, anchor(proposer, EDIT_ADD_BEFORE, site_at(proposer, *release), 0),
                                   "tcgen05.fence::before_thread_sync", fence));
}

static void propose_wgmma_wait(Proposer *proposer, const Party *party) {
    Ops waits = near(proposer, party, EARLIER, OP_BIT(OP_GROUP_WAIT), 1);
    VEC_EACH (wait, waits) offer_longer_waits(proposer, *wait);
    offer(proposer, ADDING(proposer, anchor(proposer, EDIT_ADD_BEFORE, &party->site, 0),
                           "wgmma.commit_group and wgmma.wait_group 0", {.kind = OP_GROUP_COMMIT, .unit = UNIT_WGMMA},
                           {.kind = OP_GROUP_WAIT, .unit = UNIT_WGMMA}));
}

static const char *barrier_words(const Proposer *proposer, uint32_t id, int32_t threads, bool blocks) {
    if (id == CLUSTER_BARRIER) return "a cluster sync";
    if (!threads) return "__syncthreads()";
    const char *reuse = proposer->used_ids & LANE_BIT(id) ? " (a reused id)" : "";
    return arena_printf(proposer->arena, "bar.%s %u, %d%s", blocks ? "sync" : "arrive", id, threads, reuse);
}

/* A barrier of these warps, or with none, of all. */
static Edit meeting(const Proposer *proposer, Edit at, uint32_t id, Warps warps, bool blocks) {
    int32_t threads = __builtin_popcount(warps) * WARP_SIZE;
    const char *what = barrier_words(proposer, id, threads, blocks);
    Op ops[] = {{.kind = OP_BAR_ARRIVE, .address = id, .bar.threads = threads, .order = ORDER_RELEASE},
                {.kind = OP_BAR_WAIT, .address = id}};
    return adding(proposer, at, what, blocks ? 2 : 1, ops);
}

/* The lowest free id, or every id if none is free. */
static uint32_t ids_to_try(const Proposer *proposer) {
    uint32_t named = LANE_BIT(CLUSTER_BARRIER) - 2; /* 1 to 15: __syncthreads() has 0 */
    uint32_t unused = named & ~proposer->used_ids;
    return unused ? unused & -unused : named;
}

static bool is_run_by_all(const Proposer *proposer, const Party *party) {
    if (party->warps != proposer->map.all) return false;
    const bool *within = sites_within(proposer->arena, proposer->skeleton, &party->site);
    EACH_WARP (cta, warp, proposer->skeleton)
        VEC_EACH (op, warp->ops)
            if (within[op->site] && (op->lanes != warp->lanes || op->flags & IS_UNCERTAIN)) return false;
    return true;
}

/* For a statement that only some threads run: all of them meet before they part, or once they are together again. */
static void propose_meeting_outside_tests(Proposer *proposer, const Party *party, EditKind side, unsigned tests) {
    static const char *const places[][2] = {
        [EDIT_ADD_BEFORE] = {"before the branch that leads to this line", "before the branches that lead to this line"},
        [EDIT_ADD_AFTER] = {"after the end of the branch that holds this line",
                            "after the end of the branches that hold this line"}};
    if (!proposer->is_for_ptx || is_run_by_all(proposer, party)) return;
    uint32_t ids = LANE_BIT(0) | (proposer->skeleton->cluster_size > 1 ? LANE_BIT(CLUSTER_BARRIER) : 0);
    EACH_LANE (id, ids) {
        Edit edit = meeting(proposer, anchor(proposer, side, &party->site, 0), id, 0, true);
        edit.warps = proposer->map.all;
        edit.needs_ptx = true;
        edit.tests = tests;
        const char *reach = tests > 1 ? arena_printf(proposer->arena, ", %u levels out", tests) : "";
        edit.words = arena_printf(proposer->arena, "add %s %s%s, where all threads run it",
                                  barrier_words(proposer, id, 0, true), places[side][tests > 1], reach);
        offer(proposer, edit);
    }
}

static void propose_barriers(Proposer *proposer, const Party *first, const Party *second) {
    Warps both = first->warps | second->warps;
    Edits anchors = anchors_between(proposer, first, second);
    if (first->warps & second->warps && first->op->unit == UNIT_THREAD && !proposer->is_across_warps) {
        Op sync = {.kind = OP_WARP_SYNC};
        VEC_EACH (at, anchors) offer(proposer, ADDING(proposer, *at, "__syncwarp()", sync));
        offer(proposer,
              ADDING(proposer, changing(proposer, first->op, EDIT_ADD_AFTER_WRITES, 0, NULL), "__syncwarp()", sync));
    }
    VEC_EACH (at, anchors) {
        if (at->warps == proposer->map.all) {
            offer(proposer, meeting(proposer, *at, 0, 0, true));
            if (proposer->skeleton->cluster_size > 1) offer(proposer, meeting(proposer, *at, CLUSTER_BARRIER, 0, true));
        } else if ((at->warps & both) == both && __builtin_popcount(at->warps) > 1) {
            EACH_LANE (id, ids_to_try(proposer)) offer(proposer, meeting(proposer, *at, id, at->warps, true));
        }
    }
    for (unsigned tests = 1; tests <= MOST_TESTS; tests++) {
        propose_meeting_outside_tests(proposer, first, EDIT_ADD_AFTER, tests);
        propose_meeting_outside_tests(proposer, second, EDIT_ADD_BEFORE, tests);
    }
}

/* The `givers` arrive behind the first party's op, and only the second party waits. */
static void propose_handover(Proposer *proposer, const Party *first, Warps givers, const Party *second) {
    givers &= ~second->warps;
    if (!givers) return;
    Edits arrivals = {0};
    VEC_PUSH(proposer->arena, arrivals, anchor_at_end(proposer, first, givers));
    bool all_run_first = !(givers & ~first->warps);
    for (size_t depth = 0; all_run_first && depth < MOST_DEPTH; depth++)
        VEC_PUSH(proposer->arena, arrivals, anchor(proposer, EDIT_ADD_AFTER, &first->site, depth));
    VEC_EACH (arrival, arrivals)
        for (size_t depth = 0; depth < MOST_DEPTH; depth++) {
            Edit wait = anchor(proposer, EDIT_ADD_BEFORE, &second->site, depth);
            arrival->warps = givers;
            wait.warps = second->warps;
            Warps all = givers | second->warps;
            EACH_LANE (id, ids_to_try(proposer))
                offer_all(proposer,
                          (Edit[]){meeting(proposer, *arrival, id, all, false), meeting(proposer, wait, id, all, true)},
                          2);
        }
}

static void propose_proxy_fences(Proposer *proposer, const Party *first, const Party *second) {
    if (first->op->unit != UNIT_THREAD && first->op->unit != UNIT_CP_ASYNC) return;
    Edits anchors = anchors_between(proposer, first, second);
    /* Libraries put the fence with the writer, so that comes first. */
    Op fence = {.kind = OP_FENCE, .fence.kind = FENCE_PROXY_ASYNC};
    offer(proposer, ADDING(proposer, anchor(proposer, EDIT_ADD_AFTER, &first->site, 0), "fence.proxy.async", fence));
    VEC_EACH (at, anchors) offer(proposer, ADDING(proposer, *at, "fence.proxy.async", fence));
}

static void propose_ordering(Proposer *proposer, const Party *first, const Party *second) {
    /* Nothing may follow the end of a lifetime, or precede its start. */
    if (first->op->kind == OP_TMEM_FREE || first->op->kind == OP_INVAL || second->op->kind == OP_INIT ||
        second->op->kind == OP_TMEM_ALLOC)
        return;
    propose_later_release(proposer, first, second);
    propose_later_flag(proposer, first);
    propose_orders(proposer, first, second);
    propose_tmem_fence(proposer, first);
    propose_flag_fences(proposer, first, second);
    propose_completion(proposer, first, second);
    propose_drain(proposer, first, second);
    propose_handover(proposer, first, first->warps, second);
    propose_wait(proposer, first, second);
    propose_barriers(proposer, first, second);
}

static void propose_one_warp(Proposer *proposer, const Party *party) {
    Edit edit = changing(proposer, party->op, EDIT_DROP, 0,
                         arena_printf(proposer->arena, "leave this to warp %d alone", __builtin_ctz(party->warps)));
    edit.warps &= edit.warps - 1; /* all but the first drop it */
    if (edit.warps) offer(proposer, edit);
}

static void offer_count(Proposer *proposer, const Op *op, int64_t count, const char *noun) {
    int32_t old = op->kind == OP_INIT ? op->init.arrivals : op->bar.threads;
    if (count < 1 || count > INT32_MAX || count == old) return;
    const char *words =
        arena_printf(proposer->arena, "expect %s, not %d", counted(proposer->arena, (uint64_t)count, noun), old);
    offer(proposer, changing(proposer, op, EDIT_SET_COUNT, (int32_t)count, words));
}

static void propose_fewer_registers(Proposer *proposer, const Op *op) {
    for (int32_t fewer = REGISTER_STEP; fewer <= 4 * REGISTER_STEP; fewer += REGISTER_STEP) {
        const char *words = arena_printf(proposer->arena, "lower this count by %d, if ptxas can do with that", fewer);
        Edit edit = changing(proposer, op, EDIT_ADD_COUNT, -fewer, words);
        edit.needs_ptx = true;
        offer(proposer, edit);
    }
}

static void propose_full_mask(Proposer *proposer, const Party *party) {
    if (g_strcmp0(party->site.opcode, "bar.warp.sync") != 0) return;
    offer(proposer, (Edit){.kind = EDIT_SET_COUNT,
                           .statement = party->site,
                           .warps = party->warps,
                           .value = -1,
                           .needs_ptx = true,
                           .is_direct = true,
                           .words = "give this __syncwarp() the mask of the whole warp"});
}

/* For a barrier that is misused. */
static void propose_counts(Proposer *proposer, const Party *party, Warps all_parties) {
    const Op *op = party->op;
    if (op->kind == OP_BAR_ARRIVE && op->address != CLUSTER_BARRIER) {
        bool blocks = op < &VEC_LAST(party->warp->ops) && op[1].kind == OP_BAR_WAIT;
        if (!blocks) offer(proposer, changing(proposer, op, EDIT_BLOCK, 0, "replace this bar.arrive with a bar.sync"));
        offer_count(proposer, op, __builtin_popcount(all_parties) * WARP_SIZE, "thread");
    }
    propose_full_mask(proposer, party);
    if (op->kind == OP_REGISTERS) propose_fewer_registers(proposer, op);
    if (op->kind == OP_ARRIVE) propose_one_warp(proposer, party);
    if (op->kind != OP_INIT) return;
    /* The usual slips: one thread or one warp too many or too few, and threads counted for warps. */
    int64_t count = op->init.arrivals;
    int64_t counts[] = {count + 1, count - 1,         count + WARP_SIZE, count - WARP_SIZE, count * 2,
                        count / 2, count * WARP_SIZE, count / WARP_SIZE, count * 4};
    for (size_t index = 0; index < LENGTH(counts); index++) offer_count(proposer, op, counts[index], "arrival");
}

static void add_party(const Proposer *proposer, Parties *parties, const Site *site) {
    EACH_WARP (cta, warp, proposer->skeleton)
        VEC_EACH (op, warp->ops) {
            if (site_at(proposer, op)->ptx_line != site->ptx_line || op_is_added(proposer->skeleton, op)) continue;
            /* Lanes meet before many an instruction. */
            if (op->kind == OP_CONVERGE && op < &VEC_LAST(warp->ops) && op[1].site == op->site) continue;
            VEC_PUSH(proposer->arena, *parties, (Party){*site, statement_warps(&proposer->map, site), warp, op});
            return;
        }
}

static void propose_for(Proposer *proposer, FindingKind kind, const Party *party, Parties parties, Warps all_parties) {
    switch (kind) {
    case KIND_TMEM_MULTIPLE_DEALLOC: return propose_one_warp(proposer, party);
    case KIND_TMEM_LEAK:
        return offer(proposer, changing(proposer, party->op, EDIT_FREE, 0,
                                        "free this allocation on every path that exits with it"));
    case KIND_DEADLOCK:
    case KIND_BARRIER_MISMATCH:
    case KIND_MBARRIER_OVERFLOW: return propose_counts(proposer, party, all_parties);
    case KIND_MISSING_PROXY_FENCE:
        VEC_EACH (second, parties) propose_proxy_fences(proposer, party, second);
        return;
    case KIND_EARLY_EXIT:
        if (proposer->skeleton->cluster_size > 1)
            offer(proposer,
                  meeting(proposer, anchor_at_end(proposer, party, proposer->map.all), CLUSTER_BARRIER, 0, true));
        propose_completion(proposer, party, party);
        return propose_barriers(proposer, party, party);
    case KIND_OUT_OF_BOUNDS: return;
    case KIND_REGISTER_RACE: return propose_wgmma_wait(proposer, party);
    default: break;
    }
    if (kind == KIND_MBARRIER_PHASE_OVERRUN) propose_counts(proposer, party, all_parties);
    VEC_EACH (second, parties) {
        if (second != party || parties.count == 1) propose_ordering(proposer, party, second);
        if (second != party && second->op->kind == OP_TMEM_FREE) propose_handover(proposer, party, all_parties, second);
    }
}

Proposals propose(Arena *arena, const Skeleton *skeleton, const Finding *finding, bool is_for_ptx) {
    Proposer proposer = {.arena = arena,
                         .skeleton = skeleton,
                         .map = map_warps(arena, skeleton),
                         .rings = find_rings(arena, skeleton),
                         .is_for_ptx = is_for_ptx};
    EACH_OP (op, cta, skeleton)
        if (op->kind == OP_BAR_ARRIVE) proposer.used_ids |= LANE_BIT(op->address);
    bool is_race = finding->kind == KIND_SHARED_RACE || finding->kind == KIND_GLOBAL_RACE;
    proposer.is_across_warps = is_race && g_str_has_prefix(finding->message, "nothing orders") &&
                               !g_str_has_suffix(finding->message, "within one warp");
    Parties parties = {0};
    VEC_EACH (site, finding->sites)
        if (parties.count < MOST_PARTIES) add_party(&proposer, &parties, &site->site);
    if (finding->kind == KIND_DEADLOCK && finding->causes.count)
        add_party(&proposer, &parties, &finding->causes.at[0].site);
    Warps all_parties = 0;
    VEC_EACH (party, parties) all_parties |= party->warps;
    VEC_EACH (party, parties) propose_for(&proposer, finding->kind, party, parties, all_parties);
    return proposer.proposals;
}
