/* The hardware's rules for two accesses to the same bytes: what the later must know of the earlier. */
#include "analysis/plan.h"

#include <glib.h>

bool uses_async_proxy(Unit unit) { return unit != UNIT_THREAD && unit != UNIT_CP_ASYNC && unit != UNIT_ST_ASYNC; }

bool are_morally_strong(const Skeleton *skeleton, Scope first, uint32_t first_cta, Scope second, uint32_t second_cta) {
    uint32_t size = skeleton->cluster_size;
    Scope needed = first_cta == second_cta                 ? SCOPE_CTA
                   : first_cta / size == second_cta / size ? SCOPE_CLUSTER
                                                           : SCOPE_GPU;
    return MIN(first, second) >= needed;
}

static bool excuses(Intent reader, Intent writer) {
    if (reader.mode != MODE_READ) return false;
    return reader.flags & IS_POLL || (!(reader.flags & IS_DATA) && writer.mode == MODE_UPDATE);
}

bool may_go_unordered(Intent first, Intent second) {
    bool write_apart =
        first.mode != MODE_READ && second.mode != MODE_READ && !(first.likeness && first.likeness == second.likeness);
    bool are_flags = !((first.flags | second.flags) & (IS_DATA | (write_apart ? IS_SIGNAL : 0)));
    bool commute =
        first.mode == MODE_UPDATE && second.mode == MODE_UPDATE && first.likeness && first.likeness == second.likeness;
    return are_flags || commute || excuses(first, second) || excuses(second, first);
}

static Intent intent_of(const Traits *traits) { return (Intent){traits->mode, traits->flags, traits->likeness}; }

static void demand(Rule *rule, unsigned knowledge, FindingKind kind, Assumption assumption) {
    Demand *next = rule->demands;
    while (next->knowledge) next++;
    *next = (Demand){(uint16_t)knowledge, (uint8_t)kind, (uint8_t)assumption};
}

static bool are_pipelined(uint32_t earlier, uint32_t later) {
    bool first_is_mma = earlier == PIPE_MMA_OPERAND || earlier >= PIPE_FIRST_ACCUMULATOR;
    bool second_is_mma = later == PIPE_MMA_OPERAND || later >= PIPE_FIRST_ACCUMULATOR;
    if (first_is_mma) return later == PIPE_SHIFT || (earlier == later && earlier >= PIPE_FIRST_ACCUMULATOR);
    return second_is_mma || (earlier == PIPE_SHIFT && later == PIPE_COPY_4X256);
}

static void demand_completion(Rule *rule, const Traits *earlier, const Traits *later, FindingKind kind) {
    /* No habit excuses an mma that computes with what an unfinished store writes. */
    if (earlier->unit == UNIT_TMEM_STORE && (later->unit != UNIT_TENSOR_CORE || later->mode == MODE_WRITE)) {
        demand(rule, KNOWS_ISSUED, kind, ASSUME_NOTHING);
        demand(rule, KNOWS_ORDERED, kind, ASSUME_TMEM_STORE_UNWAITED);
        return;
    }
    demand(rule, KNOWS_ORDERED, kind, ASSUME_NOTHING);
    if (earlier->unit == UNIT_TMEM_LOAD) demand(rule, KNOWS_WAITED, kind, ASSUME_TMEM_LOAD_BY_USE);
    if (earlier->actor != later->actor || earlier->unit == UNIT_TENSOR_CORE)
        demand(rule, KNOWS_ACQUIRED, kind, ASSUME_TCGEN05_FENCES);
    demand(rule, KNOWS_SCOPED, kind, ASSUME_REMOTE_ARRIVE_SCOPE);
}

static Rule tensor_memory_rule(const Traits *earlier, const Traits *later) {
    Rule rule = {0};
    bool share_pipe = earlier->unit == UNIT_TENSOR_CORE && later->unit == UNIT_TENSOR_CORE;
    bool share_thread = earlier->actor == later->actor && earlier->lanes == later->lanes;
    if (share_pipe && (share_thread || are_pipelined(earlier->pipe, later->pipe))) {
        demand(&rule, KNOWS_ISSUED, KIND_TMEM_RACE, ASSUME_NOTHING);
        if (!are_pipelined(earlier->pipe, later->pipe))
            demand(&rule, KNOWS_ORDERED, KIND_TMEM_RACE, ASSUME_TENSOR_PIPE_IN_ORDER);
    } else {
        demand_completion(&rule, earlier, later, KIND_TMEM_RACE);
    }
    return rule;
}

static void demand_proxy_fence(Rule *rule, const Traits *earlier, const Traits *later) {
    if (earlier->event != EVENT_DATA || uses_async_proxy(earlier->unit) || !uses_async_proxy(later->unit)) return;
    bool is_mma = later->unit == UNIT_WGMMA || later->unit == UNIT_TENSOR_CORE;
    /* The write that took its place has a rule of its own. */
    if (is_mma && earlier->is_overwritten) return;
    if (earlier->is_pending) demand(rule, KNOWS_WAITED, KIND_MISSING_PROXY_FENCE, ASSUME_PENDING_READ_THEN_ASYNC_WRITE);
    bool feeds_mma = is_mma && earlier->unit == UNIT_CP_ASYNC;
    bool is_alloc = earlier->space == SPACE_SHARED && earlier->flags & IS_ONE_ACTION;
    demand(rule, later->flags & IS_MAP_READ ? KNOWS_ACQUIRED : KNOWS_PROXIED, KIND_MISSING_PROXY_FENCE,
           earlier->mode == MODE_READ ? ASSUME_READ_THEN_ASYNC_WRITE
           : is_alloc                 ? ASSUME_ALLOC_THEN_ASYNC_WRITE
           : feeds_mma                ? ASSUME_CP_ASYNC_FEEDS_MMA
                                      : ASSUME_NOTHING);
}

static FindingKind race_kind(const Traits *earlier, const Traits *later) {
    if ((earlier->flags | later->flags) & IS_MAP_READ) return KIND_TENSORMAP_RACE;
    return earlier->space == SPACE_GLOBAL ? KIND_GLOBAL_RACE : KIND_SHARED_RACE;
}

static bool write_one_value(const Traits *earlier, const Traits *later) {
    bool are_alike = earlier->mode == MODE_WRITE && later->mode == MODE_WRITE && earlier->likeness &&
                     earlier->likeness == later->likeness && earlier->event == later->event;
    if (are_alike || earlier->actor != later->actor || !(earlier->flags & IS_DUPLICATE)) return are_alike;
    /* The lanes of one such store may be in several sets, and each may read the value back. */
    if (earlier->lanes != later->lanes) return later->flags & IS_DUPLICATE && earlier->mode == later->mode;
    return later->mode == MODE_READ && later->unit == UNIT_THREAD && earlier->unit == UNIT_THREAD;
}

static bool seeds_update(const Traits *read, const Traits *update) {
    return read->mode == MODE_READ && read->flags & IS_POLL && !read->scope && update->mode == MODE_UPDATE;
}

/* What an H100 gets wrong when only an arrival of CTA scope lies between accesses of two CTAs. */
static bool breaks_at_cta_scope(const Plan *plan, const Traits *earlier, const Traits *later, bool passes_l1) {
    if (earlier->event != EVENT_DATA) return false;
    bool is_generic = !uses_async_proxy(later->unit);
    if (earlier->mode == MODE_READ) return earlier->is_pending && is_generic;
    if (earlier->unit != UNIT_THREAD)
        return earlier->space == SPACE_GLOBAL && later->mode == MODE_READ && is_generic && !passes_l1;
    bool is_remote = earlier->space == SPACE_SHARED && earlier->subject != cta_of_actor(plan, earlier->actor) + 1;
    return is_generic || is_remote;
}

/* The earlier access must happen before the later. */
static void demand_order(Rule *rule, const Plan *plan, const Traits *earlier, const Traits *later, bool are_strong) {
    FindingKind kind = race_kind(earlier, later);
    bool in_one_cta = cta_of_actor(plan, earlier->actor) == cta_of_actor(plan, later->actor);
    bool passes_l1 = are_strong || (kind == KIND_GLOBAL_RACE && !in_one_cta &&
                                    (later->flags & IS_PAST_L1 || later->scope >= SCOPE_GPU));
    if (passes_l1) demand(rule, KNOWS_PUBLISHED, kind, ASSUME_NOTHING);
    demand(rule, KNOWS_ORDERED, kind, passes_l1 ? ASSUME_RELAXED_FLAG_ACQUIRE : ASSUME_NOTHING);
    if (plan->skeleton->cluster_size == 1) return;
    bool needs_scope = !in_one_cta && breaks_at_cta_scope(plan, earlier, later, passes_l1);
    demand(rule, passes_l1 ? KNOWS_SENT : KNOWS_SCOPED, kind,
           needs_scope ? ASSUME_NOTHING : ASSUME_REMOTE_ARRIVE_SCOPE);
    /* A wait whose scope is too narrow acquires no more than a relaxed one. */
    if (passes_l1 && needs_scope) demand(rule, KNOWS_SCOPED, kind, ASSUME_RELAXED_FLAG_ACQUIRE);
}

static Rule data_rule(const Plan *plan, const Traits *earlier, const Traits *later, bool lanes_differ) {
    Rule rule = {0};
    FindingKind kind = race_kind(earlier, later);
    /* No synchronization makes the read-only cache drop a line [PTX ISA, ld.global.nc]. */
    if (later->flags & IS_NONCOHERENT) {
        demand(&rule, KNOWS_NEVER, kind, ASSUME_NOTHING);
        return rule;
    }
    bool in_one_warp = earlier->actor == later->actor;
    if (in_one_warp && earlier->unit == UNIT_THREAD && (!lanes_differ || plan->in_lock_step) &&
        !uses_async_proxy(later->unit))
        return rule;
    bool are_strong = uses_async_proxy(earlier->unit) == uses_async_proxy(later->unit) &&
                      are_morally_strong(plan->skeleton, earlier->scope, cta_of_actor(plan, earlier->actor),
                                         later->scope, cta_of_actor(plan, later->actor));
    bool are_exempt = are_strong && may_go_unordered(intent_of(earlier), intent_of(later));
    if (are_strong && in_one_warp && earlier->flags & later->flags & IS_VOLATILE) {
        bool are_apart = (earlier->flags | later->flags) & IS_SCATTERED && earlier->lanes != later->lanes;
        bool breaks = are_apart && !are_exempt && !write_one_value(earlier, later);
        demand(&rule, KNOWS_ORDERED, kind, breaks ? ASSUME_LANES_REJOIN : ASSUME_LOCK_STEP_WARPS);
    } else if (are_exempt) {
        if (earlier->mode != MODE_READ && later->flags & IS_PAYLOAD)
            demand(&rule, KNOWS_PUBLISHED | ONLY_IF_HAPPENED, kind, ASSUME_NOTHING);
    } else if (write_one_value(earlier, later)) {
        demand(&rule, KNOWS_ORDERED, kind, ASSUME_DUPLICATE_WRITES);
    } else if (seeds_update(earlier, later) || seeds_update(later, earlier)) {
        demand(&rule, KNOWS_ORDERED, kind, ASSUME_PLAIN_READ_SEEDS_CAS);
    } else {
        demand_order(&rule, plan, earlier, later, are_strong);
        if (earlier->flags & IS_MAP_READ && earlier->unit == UNIT_COPY)
            demand(&rule, KNOWS_WAITED, kind, ASSUME_GROUP_COVERS_MAP_READ);
        demand_proxy_fence(&rule, earlier, later);
    }
    return rule;
}

static Assumption excuse_at_exit(const Traits *access, bool in_one_cta) {
    bool is_commit = access->event == EVENT_USE && access->commit;
    if (!in_one_cta) return is_commit && access->commit == COMMIT_EARLIER ? ASSUME_COMMIT_AT_PEER_EXIT : ASSUME_NOTHING;
    if (is_commit) return ASSUME_COMMIT_AT_EXIT;
    return access->unit == UNIT_BULK_SOURCE ? ASSUME_STORE_AT_EXIT : ASSUME_NOTHING;
}

/* The caller has found that both concern the same mbarrier, allocation or CTA. */
static Rule lifetime_rule(const Plan *plan, const Traits *earlier, const Traits *later) {
    Rule rule = {0};
    AccessEvent first = earlier->event, second = later->event;
    bool in_one_cta = plan->actors.at[earlier->actor].cta == plan->actors.at[later->actor].cta;
    if (first == EVENT_INIT && second == EVENT_USE) {
        demand(&rule, KNOWS_HAPPENED, KIND_MBARRIER_UNINITIALIZED, ASSUME_NOTHING);
        demand(&rule, KNOWS_ORDERED, KIND_MBARRIER_UNINITIALIZED, ASSUME_INIT_UNFENCED);
    } else if ((first == EVENT_USE && second == EVENT_INVAL) || (first == EVENT_INVAL && second == EVENT_USE)) {
        bool is_commit = first == EVENT_USE && earlier->commit;
        demand(&rule, first == EVENT_USE ? KNOWS_HAPPENED : KNOWS_NEVER, KIND_MBARRIER_UNINITIALIZED,
               is_commit ? ASSUME_COMMIT_AT_EXIT : ASSUME_NOTHING);
    } else if (first == EVENT_START || second == EVENT_START) {
        if (!in_one_cta)
            demand(&rule, first == EVENT_START ? KNOWS_HAPPENED : KNOWS_NEVER, KIND_EARLY_EXIT, ASSUME_NOTHING);
    } else if (first == EVENT_EXIT || second == EVENT_EXIT) {
        const Traits *other = first == EVENT_EXIT ? later : earlier;
        bool may_outlast =
            in_one_cta ? second == EVENT_EXIT && other->unit != UNIT_THREAD : other->event != EVENT_PAIRING;
        if (may_outlast)
            demand(&rule, second == EVENT_EXIT ? KNOWS_HAPPENED : KNOWS_NEVER, KIND_EARLY_EXIT,
                   excuse_at_exit(other, in_one_cta));
    } else if (first == EVENT_FREE && second == EVENT_FREE) {
        if (in_one_cta) demand(&rule, KNOWS_NEVER, KIND_TMEM_MULTIPLE_DEALLOC, ASSUME_NOTHING);
    } else if (first == EVENT_DATA && second == EVENT_FREE) {
        demand_completion(&rule, earlier, later, KIND_TMEM_USE_AFTER_DEALLOC);
    } else if (first == EVENT_FREE && second == EVENT_DATA) {
        demand(&rule, KNOWS_NEVER, KIND_TMEM_USE_AFTER_DEALLOC, ASSUME_NOTHING);
    } else if ((first == EVENT_ALLOC) != (second == EVENT_ALLOC) && in_one_cta) {
        demand(&rule, first == EVENT_ALLOC ? KNOWS_HAPPENED : KNOWS_NEVER, KIND_TMEM_UNALLOCATED, ASSUME_NOTHING);
    }
    return rule;
}

static bool touches_bytes(const Traits *traits) {
    return traits->event == EVENT_DATA || traits->event == EVENT_INIT || traits->event == EVENT_INVAL;
}

Rule rule_between(const Plan *plan, const Traits *earlier, const Traits *later, bool lanes_differ) {
    if (!touches_bytes(earlier) || !touches_bytes(later)) return lifetime_rule(plan, earlier, later);
    return earlier->space == SPACE_TMEM ? tensor_memory_rule(earlier, later)
                                        : data_rule(plan, earlier, later, lanes_differ);
}
