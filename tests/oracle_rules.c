/* The oracle's reading of PTX: what the later of two accesses must know of the earlier. */
#include "tests/oracle_program.h"

#include <stddef.h>

static const Requirement none = {0};

static Requirement knowing(Fact fact, const char *kind) { return (Requirement){.kind = kind, .facts = 1U << fact}; }
static Requirement never(const char *kind) { return (Requirement){.kind = kind}; }

static Requirement undefined(Requirement requirement) {
    requirement.is_undefined = true;
    return requirement;
}

/* Whether it is strong, with a scope that includes a thread so far away. Volatile is relaxed at system scope. */
static bool reaches(const Act *act, Distance distance) {
    if (act->strength == DATA_VOLATILE) return true;
    return (act->strength == DATA_RELAXED || is_flag_act(act->kind)) && act->scope >= distance;
}

bool is_morally_strong(const Protocol *protocol, const Access *a, const Access *b) {
    Distance distance = protocol_distance(protocol, a->cta, b->cta);
    return reaches(a->act, distance) && reaches(b->act, distance);
}

static bool commute(const Act *a, const Act *b) {
    if (a->kind != b->kind) return false;
    return a->kind == ACT_FLAG_ADD || (a->kind == ACT_ATOMIC && a->amount == b->amount && a->amount != BY_EXCHANGE);
}

static bool store_one_value(const Act *a, const Act *b) {
    return (a->kind == ACT_WRITE || a->kind == ACT_FLAG_SET) && a->kind == b->kind && a->amount &&
           a->amount == b->amount;
}

static bool need_no_order(const Protocol *protocol, const Access *a, const Access *b) {
    if (store_one_value(a->act, b->act)) return true;
    if (!is_morally_strong(protocol, a, b)) return false;
    bool are_volatile = a->act->strength == DATA_VOLATILE && b->act->strength == DATA_VOLATILE;
    bool share_warp = a->cta == b->cta && a->warp == b->warp;
    return a->is_signalled || commute(a->act, b->act) || (are_volatile && share_warp);
}

static bool feeds_tensor_core(const Act *act) { return act->kind == ACT_WGMMA || act->kind == ACT_MMA; }

static bool is_in_async_proxy(const Act *act) {
    return act->kind == ACT_BULK_LOAD || act->kind == ACT_BULK_STORE || feeds_tensor_core(act);
}

static bool needs_proxy_fence(const Protocol *protocol, const Access *earlier, const Access *later) {
    if (is_in_async_proxy(earlier->act) || !is_in_async_proxy(later->act)) return false;
    if (!earlier->writes) return !protocol->assumed.read_then_async_write;
    return !(earlier->act->kind == ACT_CP_ASYNC && feeds_tensor_core(later->act)); /* cp-async-feeds-mma */
}

/* remote-arrive-scope frees buffers and publishes asynchronous data. A CTA's stores to its own shared memory become
 * such data by a proxy fence. No other plain write gets to another CTA at CTA scope. */
static bool publishes_plain_write(const Access *earlier, const Access *later) {
    if (!earlier->writes || earlier->is_async || earlier->cta == later->cta) return false;
    return !(is_in_async_proxy(later->act) && earlier->owner == earlier->cta);
}

static Requirement between_data(const Protocol *protocol, const Access *earlier, const Access *later) {
    if (need_no_order(protocol, earlier, later)) return none;
    bool is_global = later->medium != ON_TILE;
    Requirement requirement = knowing(IS_ORDERED, is_global ? "global_race" : "shared_race");
    if (!publishes_plain_write(earlier, later)) requirement.facts |= 1U << IS_LENIENTLY_ORDERED;
    bool passes_l1 = later->act->strength == DATA_PAST_L1 || reaches(later->act, WITHIN_GPU);
    bool needs_no_acquire =
        is_morally_strong(protocol, earlier, later) || (is_global && passes_l1 && earlier->cta != later->cta);
    if (protocol->assumed.relaxed_flag_acquire && needs_no_acquire) requirement.facts |= 1U << IS_PUBLISHED;
    requirement.needs_proxy_fence = needs_proxy_fence(protocol, earlier, later);
    /* A read that races may return anything. */
    requirement.is_undefined = later->is_signalled;
    return requirement;
}

/* Mmas of one shape on one accumulator are pipelined. Under tmem-store-unwaited, only an mma needs a store's end. */
static Requirement after_tensor_access(const Access *earlier, const Access *later, const char *kind) {
    bool later_is_mma = later->act->kind == ACT_MMA;
    bool start_is_enough = earlier->act->kind == (later_is_mma ? ACT_MMA : ACT_TMEM_STORE);
    return knowing(start_is_enough ? IS_ISSUED : IS_LENIENTLY_ORDERED, kind);
}

static Requirement around_allocation(const Access *earlier, const Access *later) {
    Purpose first = earlier->purpose, second = later->purpose;
    /* A pair has one allocation, of which each CTA learns by its own alloc. */
    bool binds_peer = (first == TO_DATA && second == TO_FREE) || (first == TO_FREE && second == TO_DATA);
    if (earlier->cta != later->cta && !binds_peer) return none;
    if (first == TO_ALLOCATE) return undefined(knowing(HAS_HAPPENED, "tmem_unallocated"));
    if (second == TO_ALLOCATE) return undefined(never("tmem_unallocated"));
    if (first == TO_FREE && second == TO_FREE) return undefined(never("tmem_multiple_dealloc"));
    if (first == TO_FREE) return never("tmem_use_after_dealloc");
    return after_tensor_access(earlier, later, "tmem_use_after_dealloc");
}

static bool is_in_shared_memory(const Access *access) {
    return access->medium == ON_TILE || access->medium == ON_MBARRIER;
}

/* store-at-exit and commit-at-exit excuse a CTA's own bulk stores and commits. */
static bool must_precede_exit(const Access *access) {
    if (!is_in_shared_memory(access)) return false;
    if (access->cta != access->owner) return true;
    return access->is_async && access->act->kind != ACT_BULK_STORE && access->act->kind != ACT_COMMIT;
}

static Requirement around_cta(const Access *earlier, const Access *later) {
    bool is_remote = later->cta != later->owner;
    if (earlier->purpose == TO_START && is_remote && (is_in_shared_memory(later) || later->purpose == TO_JOIN_PAIR))
        return knowing(HAS_HAPPENED, "early_exit");
    if (earlier->purpose == TO_EXIT && is_remote && is_in_shared_memory(later)) return never("early_exit");
    if (later->purpose == TO_EXIT && must_precede_exit(earlier)) return knowing(HAS_HAPPENED, "early_exit");
    return none;
}

Requirement requirement_between(const Protocol *protocol, const Access *earlier, const Access *later) {
    if (earlier->owner != later->owner) return none;
    if (earlier->medium == ON_CTA || later->medium == ON_CTA) return around_cta(earlier, later);
    if (earlier->medium != later->medium) return none;
    if (earlier->medium == ON_ACCUMULATOR && (earlier->purpose != TO_DATA || later->purpose != TO_DATA))
        return around_allocation(earlier, later);
    if (earlier->object != later->object) return none;
    /* Under init-unfenced, any synchronization publishes an init. */
    if (earlier->medium == ON_MBARRIER)
        return earlier->purpose == TO_INIT ? undefined(knowing(HAS_HAPPENED, "mbarrier_uninitialized")) : none;
    if (!(earlier->parts & later->parts) || !(earlier->writes || later->writes)) return none;
    if (earlier->medium == ON_ACCUMULATOR) return after_tensor_access(earlier, later, "tmem_race");
    return between_data(protocol, earlier, later);
}
