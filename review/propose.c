/* Most findings say that nothing orders one party's op before another's. The proposals complete the first op, mend
 * the release that follows it or the wait that precedes the second, or put new synchronization between the two. */
#include "review/propose.h"

#include "analysis/names.h"
#include "reports/wording.h"
#include <glib.h>

enum { MOST_PARTIES = 4, MOST_DEPTH = 3, NEAREST = 2, NEAREST_STATEMENTS = 3, EARLIER = -1, LATER = 1 };

#define RELEASES (OP_BIT(OP_ARRIVE) | OP_BIT(OP_BAR_ARRIVE))
#define ANY_OP UINT32_MAX

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    WarpMap roles;
    uint32_t used_ids; /* a bit for each named barrier */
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

static const Site *site_at(const Proposer *p, const Op *op) { return &p->skeleton->sites.at[op->site]; }

static void offer_all(Proposer *p, const Edit *edits, size_t count) {
    VEC_PUSH(p->arena, p->proposals, (Edits){arena_copy(p->arena, edits, count * sizeof *edits), count, count});
}
static void offer(Proposer *p, Edit edit) { offer_all(p, &edit, 1); }

/* The statement of the user's own at this depth of inlining, or the deepest. */
static Site statement_of(const Proposer *p, const Site *site, size_t depth) {
    Chain chain = site_chain(p->arena, site);
    return (Site){site->ptx_line, site->opcode, chain.own.count ? chain.own.at[MIN(depth, chain.own.count - 1)] : NULL};
}

static Edit changing(const Proposer *p, const Op *op, EditKind kind, int32_t value, const char *words) {
    return (Edit){.kind = kind,
                  .statement = *site_at(p, op),
                  .warps = statement_warps(&p->roles, site_at(p, op)),
                  .kinds = OP_BIT(op->kind),
                  .value = value,
                  .words = words};
}

/* An edit that lacks only what it adds. */
static Edit anchor(const Proposer *p, EditKind side, const Site *site, size_t depth) {
    Site statement = statement_of(p, site, depth);
    return (Edit){.kind = side, .statement = statement, .warps = statement_warps(&p->roles, &statement)};
}

static Edit anchor_at_end(const Proposer *p, const Party *party, Warps warps) {
    const Op *last = &VEC_LAST(party->warp->ops);
    while (op_is_added(p->skeleton, last)) last--;
    return (Edit){.kind = EDIT_ADD_AT_END, .statement = statement_of(p, site_at(p, last), 0), .warps = warps};
}

static Edit adding(const Proposer *p, Edit edit, const char *what, size_t count, const Op *ops) {
    static const char *const sides[] = {[EDIT_ADD_BEFORE] = "before this line",
                                        [EDIT_ADD_AFTER] = "after this line",
                                        [EDIT_ADD_AT_END] = "once, as the last step, after this line and its loops",
                                        [EDIT_ADD_AFTER_WRITES] = "after each write of this line"};
    memcpy(edit.ops, ops, count * sizeof *ops);
    edit.op_count = count;
    edit.words = arena_printf(p->arena, "add %s %s", what, sides[edit.kind]);
    return edit;
}
#define ADDING(p, anchor, what, ...) adding(p, anchor, what, LENGTH(((Op[]){__VA_ARGS__})), (Op[]){__VA_ARGS__})

static bool has_place(const Proposer *p, Ops ops, const Op *op) {
    VEC_EACH (known, ops)
        if (statement_holds(site_at(p, *known), site_at(p, op))) return true;
    return false;
}

/* The ops of these kinds, one for each place, that come nearest before or after some run of the party. */
static Ops near(const Proposer *p, const Party *party, int direction, uint32_t kinds, size_t most) {
    Ops found = {0};
    const Op *ops = party->warp->ops.at;
    ptrdiff_t count = (ptrdiff_t)party->warp->ops.count;
    for (ptrdiff_t start = 0; start < count && found.count < 2 * most; start++) {
        if (!statement_holds(&party->site, site_at(p, &ops[start]))) continue;
        Ops passed = {0};
        for (ptrdiff_t index = start + direction; index >= 0 && index < count && passed.count < most;
             index += direction) {
            const Op *op = &ops[index];
            if (statement_holds(&party->site, site_at(p, op))) break;
            if (!(kinds & OP_BIT(op->kind)) || op_is_added(p->skeleton, op) || has_place(p, passed, op)) continue;
            VEC_PUSH(p->arena, passed, op);
            if (!has_place(p, found, op)) VEC_PUSH(p->arena, found, op);
        }
    }
    return found;
}

static Edits anchors_between(const Proposer *p, const Party *first, const Party *second) {
    Edits anchors = {0};
    Ops before = near(p, second, EARLIER, ANY_OP, NEAREST_STATEMENTS);
    Ops after = near(p, first, LATER, ANY_OP, NEAREST_STATEMENTS);
    for (size_t depth = 0; depth < MOST_DEPTH; depth++) {
        VEC_PUSH(p->arena, anchors, anchor(p, EDIT_ADD_BEFORE, &second->site, depth));
        VEC_PUSH(p->arena, anchors, anchor(p, EDIT_ADD_AFTER, &first->site, depth));
    }
    VEC_EACH (op, before) VEC_PUSH(p->arena, anchors, anchor(p, EDIT_ADD_AFTER, site_at(p, *op), 0));
    VEC_EACH (op, after) VEC_PUSH(p->arena, anchors, anchor(p, EDIT_ADD_BEFORE, site_at(p, *op), 0));
    return anchors;
}

static bool waits_on(const Proposer *p, Warps warps, const Op *release) {
    EACH_WARP (cta, warp, p->skeleton)
        if (warps & LANE_BIT(warp - cta->warps))
            VEC_EACH (op, warp->ops)
                if (op->kind == OP_WAIT && op->address == release->address) return true;
    return false;
}

static void offer_move(Proposer *p, const Op *release, const Site *behind) {
    Edit edit = changing(p, release, EDIT_MOVE, 0, NULL);
    size_t depth = 0;
    do edit.target = statement_of(p, behind, depth++);
    while (statement_holds(&edit.target, &edit.statement) && depth < MOST_DEPTH);
    if (statement_holds(&edit.target, &edit.statement)) return;
    edit.words = arena_printf(p->arena, "move this arrival to after %s", site_in_brief(p->arena, &edit.target));
    offer(p, edit);
}

static void propose_later_release(Proposer *p, const Party *first, const Party *second) {
    Ops releases = near(p, first, EARLIER, OP_BIT(OP_ARRIVE), NEAREST);
    Ops completions = near(p, first, LATER, OP_BIT(OP_GROUP_WAIT) | OP_BIT(OP_TMEM_USE), NEAREST);
    Ops later = near(p, first, LATER, OP_BIT(OP_ARRIVE), NEAREST);
    VEC_EACH (release, later) VEC_PUSH(p->arena, releases, *release);
    VEC_EACH (release, releases) {
        if (!waits_on(p, second->warps, *release)) continue;
        offer_move(p, *release, &first->site);
        VEC_EACH (completion, completions) offer_move(p, *release, site_at(p, *completion));
        if (first->op->unit == UNIT_TENSOR_CORE && (*release)->arrival.count == 1 && !(*release)->arrival.bytes)
            offer(p, changing(p, *release, EDIT_COMMIT, 0, "replace this arrival with a tcgen05.commit"));
    }
}

static void propose_completion(Proposer *p, const Party *first, const Party *second) {
    static const char *const instructions[UNIT_COUNT] = {
        [UNIT_CP_ASYNC] = "cp.async.wait_all",
        [UNIT_BULK_SOURCE] = "cp.async.bulk.commit_group and cp.async.bulk.wait_group.read 0",
        [UNIT_BULK_TARGET] = "cp.async.bulk.commit_group and cp.async.bulk.wait_group 0",
        [UNIT_WGMMA] = "wgmma.commit_group and wgmma.wait_group 0",
        [UNIT_TMEM_LOAD] = "tcgen05.wait::ld",
        [UNIT_TMEM_STORE] = "tcgen05.wait::st"};
    Unit unit = first->op->unit;
    if (first->op->kind != OP_ACCESS || !instructions[unit]) return;
    Ops waits = near(p, first, LATER, OP_BIT(OP_GROUP_WAIT), NEAREST);
    VEC_EACH (wait, waits)
        for (int32_t depth = (*wait)->group.pending - 1; depth >= 0; depth = depth > 1 ? depth / 2 : depth - 1)
            offer(p, changing(p, *wait, EDIT_SET_COUNT, depth,
                              arena_printf(p->arena, "leave %s pending here, not %d",
                                           counted(p->arena, (uint64_t)depth, "group"), (*wait)->group.pending)));
    Edits anchors = {0};
    if (first->warps & second->warps) VEC_PUSH(p->arena, anchors, anchor(p, EDIT_ADD_BEFORE, &second->site, 0));
    Ops releases = near(p, first, LATER, RELEASES, NEAREST);
    VEC_EACH (release, releases) VEC_PUSH(p->arena, anchors, anchor(p, EDIT_ADD_BEFORE, site_at(p, *release), 0));
    VEC_PUSH(p->arena, anchors, anchor(p, EDIT_ADD_AFTER, &first->site, 0));
    VEC_PUSH(p->arena, anchors, anchor_at_end(p, first, first->warps));
    Op commit = {.kind = OP_GROUP_COMMIT, .unit = unit == UNIT_BULK_SOURCE ? UNIT_BULK_TARGET : unit};
    VEC_EACH (at, anchors) offer(p, ADDING(p, *at, instructions[unit], commit, {.kind = OP_GROUP_WAIT, .unit = unit}));
}

/* Mends one side of a handover, by the order and scope of its op. */
static Edits stronger(const Proposer *p, const Party *party, Order order) {
    bool releases = order == ORDER_RELEASE;
    Scope scope = p->skeleton->cluster_size > 1 ? SCOPE_CLUSTER : SCOPE_CTA;
    const char *words = arena_printf(p->arena, "make this .%s.%s", releases ? "release" : "acquire",
                                     scope == SCOPE_CTA ? "cta" : "cluster");
    Edits edits = {0};
    Ops ops = near(p, party, releases ? LATER : EARLIER, releases ? RELEASES : OP_BIT(OP_WAIT), NEAREST);
    VEC_EACH (op, ops) {
        if ((*op)->order & order && ((*op)->scope >= scope || (*op)->kind == OP_BAR_ARRIVE)) continue;
        VEC_PUSH(p->arena, edits, changing(p, *op, EDIT_STRENGTHEN, 0, words));
        VEC_LAST(edits).ops[0] = (Op){.order = order, .scope = scope};
    }
    return edits;
}

static void propose_orders(Proposer *p, const Party *first, const Party *second) {
    Edits releases = stronger(p, first, ORDER_RELEASE), acquires = stronger(p, second, ORDER_ACQUIRE);
    VEC_EACH (release, releases) offer(p, *release);
    VEC_EACH (acquire, acquires) {
        offer(p, *acquire);
        VEC_EACH (release, releases) offer_all(p, (Edit[]){*release, *acquire}, 2);
    }
}

static void propose_wait(Proposer *p, const Party *first, const Party *second) {
    Ops signals = near(p, first, LATER, OP_BIT(OP_SIGNAL) | OP_BIT(OP_ARRIVE), NEAREST);
    VEC_EACH (signal, signals) {
        const char *what = arena_printf(p->arena, "a wait on mbarrier %s, for parity 0 and then by turns,",
                                        place_name(p->arena, p->skeleton, SPACE_SHARED, (*signal)->address));
        offer(p, ADDING(p, anchor(p, EDIT_ADD_BEFORE, &second->site, 0), what,
                        {.kind = OP_WAIT,
                         .space = SPACE_SHARED,
                         .address = (*signal)->address,
                         .order = ORDER_ACQUIRE,
                         .scope = SCOPE_CTA}));
    }
}

static Edit meeting(const Proposer *p, Edit at, uint32_t id, Warps warps, bool blocks) {
    int32_t threads = __builtin_popcount(warps) * WARP_SIZE;
    const char *what = id == CLUSTER_BARRIER ? "a cluster sync"
                       : !warps              ? "__syncthreads()"
                                : arena_printf(p->arena, "bar.%s %u, %d%s", blocks ? "sync" : "arrive", id, threads,
                                               p->used_ids & LANE_BIT(id) ? " (a reused id)" : "");
    Op ops[] = {{.kind = OP_BAR_ARRIVE, .address = id, .bar.threads = threads, .order = ORDER_RELEASE},
                {.kind = OP_BAR_WAIT, .address = id}};
    return adding(p, at, what, blocks ? 2 : 1, ops);
}

/* The lowest free id, or every id if none is free. */
static uint32_t ids_to_try(const Proposer *p) {
    uint32_t named = LANE_BIT(CLUSTER_BARRIER) - 2, unused = named & ~p->used_ids;
    return unused ? unused & -unused : named;
}

static void propose_barriers(Proposer *p, const Party *first, const Party *second) {
    Warps both = first->warps | second->warps;
    Edits anchors = anchors_between(p, first, second);
    if (first->warps & second->warps && first->op->unit == UNIT_THREAD) {
        VEC_PUSH(p->arena, anchors, changing(p, first->op, EDIT_ADD_AFTER_WRITES, 0, NULL));
        VEC_EACH (at, anchors) offer(p, ADDING(p, *at, "__syncwarp()", {.kind = OP_WARP_SYNC}));
        anchors.count--;
    }
    VEC_EACH (at, anchors) {
        if (at->warps == p->roles.all) offer(p, meeting(p, *at, 0, 0, true));
        if (at->warps == p->roles.all && p->skeleton->cluster_size > 1)
            offer(p, meeting(p, *at, CLUSTER_BARRIER, 0, true));
        if (at->warps != p->roles.all && (at->warps & both) == both && at->warps & (at->warps - 1))
            EACH_LANE (id, ids_to_try(p)) offer(p, meeting(p, *at, id, at->warps, true));
    }
}

/* The `givers` arrive behind the first party's op, and only the second party waits. */
static void propose_handover(Proposer *p, const Party *first, Warps givers, const Party *second) {
    givers &= ~second->warps;
    if (!givers) return;
    Edits arrivals = {0};
    VEC_PUSH(p->arena, arrivals, anchor_at_end(p, first, givers));
    for (size_t depth = 0; depth < MOST_DEPTH && !(givers & ~first->warps); depth++)
        VEC_PUSH(p->arena, arrivals, anchor(p, EDIT_ADD_AFTER, &first->site, depth));
    VEC_EACH (arrival, arrivals)
        for (size_t depth = 0; depth < MOST_DEPTH; depth++) {
            Edit wait = anchor(p, EDIT_ADD_BEFORE, &second->site, depth);
            arrival->warps = givers, wait.warps = second->warps;
            Warps all = givers | second->warps;
            EACH_LANE (id, ids_to_try(p))
                offer_all(p, (Edit[]){meeting(p, *arrival, id, all, false), meeting(p, wait, id, all, true)}, 2);
        }
}

static void propose_proxy_fences(Proposer *p, const Party *first, const Party *second) {
    if (first->op->unit != UNIT_THREAD && first->op->unit != UNIT_CP_ASYNC) return;
    Edits anchors = anchors_between(p, first, second);
    /* Libraries put the fence with the writer, so that comes first. */
    Op fence = {.kind = OP_FENCE, .fence.kind = FENCE_PROXY_ASYNC};
    offer(p, ADDING(p, anchor(p, EDIT_ADD_AFTER, &first->site, 0), "fence.proxy.async", fence));
    VEC_EACH (at, anchors) offer(p, ADDING(p, *at, "fence.proxy.async", fence));
}

static void propose_ordering(Proposer *p, const Party *first, const Party *second) {
    /* Nothing may follow the end of a lifetime, or precede its start. */
    if (first->op->kind == OP_TMEM_FREE || first->op->kind == OP_INVAL || second->op->kind == OP_INIT ||
        second->op->kind == OP_TMEM_ALLOC)
        return;
    propose_later_release(p, first, second);
    propose_orders(p, first, second);
    propose_completion(p, first, second);
    propose_handover(p, first, first->warps, second);
    propose_wait(p, first, second);
    propose_barriers(p, first, second);
}

static void propose_one_warp(Proposer *p, const Party *party) {
    Edit edit = changing(p, party->op, EDIT_DROP, 0,
                         arena_printf(p->arena, "leave this to warp %d alone", __builtin_ctz(party->warps)));
    edit.warps &= edit.warps - 1;
    if (edit.warps) offer(p, edit);
}

static void offer_count(Proposer *p, const Op *op, int64_t count, const char *noun) {
    int32_t old = op->kind == OP_INIT ? op->init.arrivals : op->bar.threads;
    if (count > 0 && count <= INT32_MAX && count != old)
        offer(p, changing(p, op, EDIT_SET_COUNT, (int32_t)count,
                          arena_printf(p->arena, "expect %s, not %d", counted(p->arena, (uint64_t)count, noun), old)));
}

/* For a barrier that is misused. */
static void propose_counts(Proposer *p, const Party *party, Warps all_parties) {
    const Op *op = party->op;
    if (op->kind == OP_BAR_ARRIVE && op->address != CLUSTER_BARRIER) {
        bool blocks = op < &VEC_LAST(party->warp->ops) && op[1].kind == OP_BAR_WAIT;
        if (!blocks) offer(p, changing(p, op, EDIT_BLOCK, 0, "replace this bar.arrive with a bar.sync"));
        offer_count(p, op, __builtin_popcount(all_parties) * WARP_SIZE, "thread");
    }
    if (op->kind == OP_ARRIVE) propose_one_warp(p, party);
    if (op->kind != OP_INIT) return;
    int64_t count = op->init.arrivals,
            counts[] = {count + 1, count - 1,         count + WARP_SIZE, count - WARP_SIZE, count * 2,
                        count / 2, count * WARP_SIZE, count / WARP_SIZE, count * 4};
    for (size_t index = 0; index < LENGTH(counts); index++) offer_count(p, op, counts[index], "arrival");
}

static void add_party(const Proposer *p, Parties *parties, const Site *site) {
    EACH_WARP (cta, warp, p->skeleton)
        VEC_EACH (op, warp->ops)
            if (site_at(p, op)->ptx_line == site->ptx_line && !op_is_added(p->skeleton, op)) {
                VEC_PUSH(p->arena, *parties, (Party){*site, statement_warps(&p->roles, site), warp, op});
                return;
            }
}

static void propose_for(Proposer *p, FindingKind kind, const Party *party, Parties parties, Warps all_parties) {
    switch (kind) {
    case KIND_TMEM_MULTIPLE_DEALLOC: return propose_one_warp(p, party);
    case KIND_TMEM_LEAK:
        return offer(p, changing(p, party->op, EDIT_FREE, 0, "free this allocation on every path that exits with it"));
    case KIND_DEADLOCK:
    case KIND_BARRIER_MISMATCH:
    case KIND_MBARRIER_OVERFLOW: return propose_counts(p, party, all_parties);
    case KIND_MISSING_PROXY_FENCE:
        VEC_EACH (second, parties) propose_proxy_fences(p, party, second);
        return;
    case KIND_EARLY_EXIT:
        if (p->skeleton->cluster_size > 1)
            offer(p, meeting(p, anchor_at_end(p, party, p->roles.all), CLUSTER_BARRIER, 0, true));
        propose_completion(p, party, party);
        return propose_barriers(p, party, party);
    case KIND_OUT_OF_BOUNDS:
    case KIND_REGISTER_RACE: return;
    default: break;
    }
    if (kind == KIND_MBARRIER_PHASE_OVERRUN) propose_counts(p, party, all_parties);
    VEC_EACH (second, parties) {
        if (second != party || parties.count == 1) propose_ordering(p, party, second);
        if (second != party && second->op->kind == OP_TMEM_FREE) propose_handover(p, party, all_parties, second);
    }
}

Proposals propose(Arena *arena, const Skeleton *skeleton, const Finding *finding) {
    Proposer p = {.arena = arena, .skeleton = skeleton, .roles = map_warps(arena, skeleton)};
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops)
            if (op->kind == OP_BAR_ARRIVE) p.used_ids |= LANE_BIT(op->address);
    Parties parties = {0};
    VEC_EACH (site, finding->sites)
        if (parties.count < MOST_PARTIES) add_party(&p, &parties, &site->site);
    Warps all_parties = 0;
    VEC_EACH (party, parties) all_parties |= party->warps;
    VEC_EACH (party, parties) propose_for(&p, finding->kind, party, parties, all_parties);
    return p.proposals;
}
