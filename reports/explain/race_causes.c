/* Why two accesses are not ordered, and what would order them. SPIN has found the race; this only looks for the link
 * that came nearest to preventing it. Each test returns whether it has found that link. */
#include "reports/explain/parts.h"

#include "reports/explain/links.h"
#include "reports/explain/words.h"
#include "reports/wording.h"
#include <glib.h>

/* One of the two accesses. */
typedef struct {
    const PlanStep *step;
    const Traits *traits;
    const Op *op;
    const char *line;
} Side;

typedef struct {
    const Explainer *explainer;
    const Plan *plan;
    const Demand *demand;
    Side first, second;
    Links links;
    const PlanStep
        *handover; /* where the first warp lets go: its first link, or the second access if that is its own */
    Finding *finding;
} Race;

enum { MOST_WAITS_BACK = 3 };

static const char *const scope_names[] = {"", "cta", "cluster", "gpu"};

static const char *const completions[UNIT_COUNT] = {
    [UNIT_CP_ASYNC] = "cp.async.wait_group",         [UNIT_BULK_SOURCE] = "cp.async.bulk.wait_group.read",
    [UNIT_BULK_TARGET] = "cp.async.bulk.wait_group", [UNIT_WGMMA] = "wgmma.wait_group",
    [UNIT_TMEM_LOAD] = "tcgen05.wait::ld",           [UNIT_TMEM_STORE] = "tcgen05.wait::st",
};

static const char *deed_of(const Side *side) {
    static const char *const nouns[] = {"access", "read", "write", "update"};
    static const char *const events[] = {[EVENT_INIT] = "init",        [EVENT_USE] = "use",   [EVENT_INVAL] = "inval",
                                         [EVENT_ALLOC] = "allocation", [EVENT_FREE] = "free", [EVENT_EXIT] = NULL};
    if (events[side->traits->event]) return events[side->traits->event];
    if (side->traits->flags & IS_MAP_READ) return "copy";
    if (side->traits->unit == UNIT_WGMMA || side->traits->unit == UNIT_TENSOR_CORE) return "mma";
    return nouns[side->traits->mode];
}

/* "the read at kernel.cu:40" */
static const char *named(const Race *race, const Side *side) {
    return arena_printf(race->plan->arena, "the %s at %s", deed_of(side), side->line);
}

static const PlanStep *first_of_process(const Plan *plan, const PlanStep *step) {
    return &plan->steps.at[plan->processes.at[step->process].first];
}

static const PlanStep *end_of_process(const Plan *plan, const PlanStep *step) {
    return &plan->steps.at[plan->processes.at[step->process].end];
}

static Scope distance_between(const Plan *plan, const PlanStep *a, const PlanStep *b) {
    uint32_t one = cta_of_actor(plan, a->actor);
    uint32_t other = cta_of_actor(plan, b->actor);
    if (one == other) return SCOPE_CTA;
    return one / plan->skeleton->cluster_size == other / plan->skeleton->cluster_size ? SCOPE_CLUSTER : SCOPE_GPU;
}

/* -- A wait that does not wait -- */

static bool repeats_its_phase(Race *race, const Side *side) {
    return blames_parity(race->explainer, wait_before(race->plan, side->step), NULL, race->finding);
}

static bool reads_old_flag(Race *race, const Side *side) {
    for (const PlanStep *step = side->step; step-- > first_of_process(race->plan, side->step);) {
        if (step->kind != DO_FLAG || step->op->mode != MODE_READ || !step->op->flag.age) continue;
        add_cause(race->explainer, step, race->finding, "can read an old value of %s",
                  object_words(race->explainer, step->object));
        set_help(race->explainer, race->finding,
                 "if each side sets its own flag and then reads the other's, run fence.sc between the two; otherwise "
                 "release and acquire the flag that tells of this one");
        return true;
    }
    return false;
}

/* -- An asynchronous access that is not waited for -- */

static bool is_finish_of(const PlanStep *step, Unit unit) {
    bool is_bulk = unit == UNIT_BULK_SOURCE && step->variant == UNIT_BULK_TARGET;
    return step->kind == DO_FINISH && (step->variant == unit || is_bulk) && !(step->flags & STEP_BY_USE);
}

/* The last wait for groups of the access's unit that its warp runs before the handover. It leaves no step if it
 * completes nothing, so the ops are searched. */
static const Op *group_wait_before_handover(const Race *race, Unit unit) {
    const Op *found = NULL;
    for (const Op *op = race->first.step->op; op < race->handover->op; op++)
        if (op->kind == OP_GROUP_WAIT && op->unit == unit) found = op;
    return found;
}

static bool lacks_group_wait(Race *race) {
    const PlanStep *access = race->first.step;
    Unit unit = race->first.traits->unit;
    if (!completions[unit] || !race->handover) return false;
    const PlanStep *finish = access;
    while (finish < end_of_process(race->plan, access) &&
           !(is_finish_of(finish, unit) && finish->phase > access->phase))
        finish++;
    bool has_finish = finish < end_of_process(race->plan, access);
    if (has_finish && finish->time < race->handover->time) return false;
    const Explainer *explainer = race->explainer;
    const char *deed = named(race, &race->first);
    const Op *wait = group_wait_before_handover(race, unit);
    bool is_arrival_on_ring = race->handover->kind == DO_ARRIVE;
    if (wait && wait->group.pending) {
        PlanStep at = *access;
        at.op = wait;
        add_cause(explainer, &at, race->finding, "leaves %s pending, and %s is not yet complete",
                  counted(race->plan->arena, (uint64_t)wait->group.pending, "group"), deed);
        set_help(explainer, race->finding, "leave fewer groups pending in this %s%s", completions[unit],
                 is_arrival_on_ring ? ", or release each stage only after a later wait has covered it" : "");
        return true;
    }
    if (race->links.count)
        add_cause(explainer, race->handover, race->finding, "signals %s before any wait has seen the end of %s",
                  object_words(explainer, race->handover->object), deed);
    if (has_finish && is_arrival_on_ring)
        set_help(explainer, race->finding, "move this arrival after the %s at %s", completions[unit],
                 line_of(explainer, finish->op));
    else
        set_help(explainer, race->finding, "wait for %s with %s before %s", deed, completions[unit],
                 line_of(explainer, race->handover->op));
    return true;
}

static const PlanStep *signal_of(const Race *race) {
    const PlanStep *access = race->first.step;
    for (const PlanStep *step = access; step < end_of_process(race->plan, access); step++)
        if (step->kind == DO_SIGNAL && step->variant == race->first.traits->unit) return step;
    return NULL;
}

static bool lacks_signal(Race *race) {
    Unit unit = race->first.traits->unit;
    if (unit != UNIT_COPY && unit != UNIT_ST_ASYNC && unit != UNIT_TENSOR_CORE) return false;
    if (race->explainer->trail->counterexample->known & KNOWS_HAPPENED) return false;
    const Explainer *explainer = race->explainer;
    const PlanStep *signal = signal_of(race);
    const PlanStep *handover = race->handover;
    bool comes_first = handover && handover->kind == DO_ARRIVE && (!signal || handover->time < signal->time);
    if (unit == UNIT_TENSOR_CORE && comes_first) {
        add_cause(explainer, handover, race->finding, "arrives on %s while %s may still run",
                  object_words(explainer, handover->object), named(race, &race->first));
        set_help(explainer, race->finding,
                 "replace this arrival with a tcgen05.commit, which arrives when the mma is done");
        return true;
    }
    if (!signal) return false;
    set_help(explainer, race->finding, "wait for phase %d of %s, which tells of the end of %s, before %s",
             signal->phase, object_words(explainer, signal->object), named(race, &race->first),
             named(race, &race->second));
    return true;
}

/* -- A link that is too weak -- */

/* Whether the warp of `step` runs a memory fence of that order and scope between the two times. */
static bool is_fenced(const Plan *plan, const PlanStep *step, uint32_t from, uint32_t to, Order order, Scope scope) {
    for (const PlanStep *fence = first_of_process(plan, step); fence < end_of_process(plan, step); fence++) {
        if (fence->kind != DO_FENCE || fence->variant != FENCE_MEMORY || fence->flags & STEP_OWN_CTA) continue;
        if (fence->time > from && fence->time < to && fence->order & order && fence->scope >= scope) return true;
    }
    return false;
}

/* One side of a link, which has to release or to acquire what happened between the two times. */
static bool is_weak(Race *race, const PlanStep *step, Order order, Scope distance, uint32_t from, uint32_t to) {
    if (step->kind == DO_SIGNAL || step->kind == DO_BAR_WAIT) return false;
    if (is_fenced(race->plan, step, from, to, order, distance)) return false;
    const char *verb = order == ORDER_RELEASE ? "signals" : "waits on";
    const char *object = object_words(race->explainer, step->object);
    if (!(step->order & order))
        add_cause(race->explainer, step, race->finding, "%s %s, but is relaxed and %s nothing", verb, object,
                  order == ORDER_RELEASE ? "releases" : "acquires");
    else if (step->kind != DO_BAR_ARRIVE && step->scope < distance)
        add_cause(race->explainer, step, race->finding, "%s %s with a scope that does not reach the other side", verb,
                  object);
    else
        return false;
    return true;
}

static const char *cure_for(const Race *race, const PlanStep *step, Order order, Scope distance) {
    bool releases = order == ORDER_RELEASE;
    const char *line = line_of(race->explainer, step->op);
    /* Between devices, a check narrows .gpu to less than the distance. */
    if (step->order & order && distance == SCOPE_GPU)
        return arena_printf(race->plan->arena, "widen the scope at %s to .gpu, or to .sys between devices", line);
    const char *fence = distance == SCOPE_GPU
                            ? "__threadfence()"
                            : arena_printf(race->plan->arena, "fence.acq_rel.%s", scope_names[distance]);
    if (race->first.traits->space == SPACE_TMEM && releases) fence = "tcgen05.fence::before_thread_sync";
    const char *scope =
        step->kind == DO_BAR_ARRIVE ? "" : arena_printf(race->plan->arena, ".%s", scope_names[distance]);
    return arena_printf(race->plan->arena, "make the %s at %s .%s%s, or run %s %s it", releases ? "signal" : "wait",
                        line, releases ? "release" : "acquire", scope, fence, releases ? "before" : "after");
}

static bool has_weak_link(Race *race) {
    Strings cures = {0};
    for (size_t index = 0; index < race->links.count && !cures.count; index++) {
        Link link = race->links.at[index];
        Scope distance = distance_between(race->plan, link.arrival, link.wait);
        uint32_t since = index ? race->links.at[index - 1].wait->time : race->first.step->time;
        uint32_t until =
            index + 1 < race->links.count ? race->links.at[index + 1].arrival->time : race->second.step->time;
        if (is_weak(race, link.arrival, ORDER_RELEASE, distance, since, link.arrival->time))
            VEC_PUSH(race->plan->arena, cures, cure_for(race, link.arrival, ORDER_RELEASE, distance));
        if (is_weak(race, link.wait, ORDER_ACQUIRE, distance, link.wait->time, until))
            VEC_PUSH(race->plan->arena, cures, cure_for(race, link.wait, ORDER_ACQUIRE, distance));
    }
    if (cures.count) set_help(race->explainer, race->finding, "%s", joined(race->plan->arena, cures, "; and "));
    return cures.count;
}

static bool lacks_proxy_fence(Race *race) {
    if (race->demand->kind != KIND_MISSING_PROXY_FENCE) return false;
    if (race->second.traits->flags & IS_MAP_READ) {
        set_help(race->explainer, race->finding,
                 "run fence.proxy.tensormap::generic.release after %s, and its .acquire form before %s",
                 named(race, &race->first), named(race, &race->second));
        return true;
    }
    const PlanStep *before = race->links.count ? race->handover : race->second.step;
    if (race->links.count)
        add_cause(race->explainer, before, race->finding,
                  "hands the bytes on through %s, with no fence.proxy.async before",
                  object_words(race->explainer, before->object));
    set_help(race->explainer, race->finding, "run fence.proxy.async after %s and before %s", named(race, &race->first),
             line_of(race->explainer, before->op));
    return true;
}

static bool waits_only_for_groups(Race *race) {
    if (race->demand->assumption != ASSUME_GROUP_COVERS_MAP_READ) return false;
    const PlanStep *access = race->first.step;
    for (const PlanStep *step = access; step < end_of_process(race->plan, access); step++) {
        if (!is_finish_of(step, UNIT_BULK_SOURCE) || step->phase <= access->phase) continue;
        add_cause(race->explainer, step, race->finding,
                  "waits for bulk groups, but a load that completes on an mbarrier is in no group");
        break;
    }
    const PlanStep *signal = signal_of(race);
    if (signal)
        set_help(race->explainer, race->finding, "wait for %s, on which %s completes, or alternate two maps",
                 object_words(race->explainer, signal->object), named(race, &race->first));
    return true;
}

/* -- No link at all -- */

/* Whether the arrival lets one of the last few waits before the access pass. */
static bool lets_go_ahead(const Plan *plan, const PlanStep *arrival, const Side *side) {
    const PlanStep *wait = wait_before(plan, side->step);
    for (int hop = 0; wait && hop < MOST_WAITS_BACK; hop++, wait = wait_before(plan, wait))
        if (wait->kind != DO_BAR_WAIT && arrival->kind != DO_SIGNAL && releases(arrival, wait)) return true;
    return false;
}

/* Whether `early` signals just before its access, and that signal lets `other` go ahead. */
static bool releases_too_soon(Race *race, const Side *early, const Side *other) {
    if (early->step->actor == other->step->actor) return false;
    for (const PlanStep *step = early->step; step-- > first_of_process(race->plan, early->step);) {
        if (lets_go_ahead(race->plan, step, other)) {
            add_cause(race->explainer, step, race->finding, "signals %s before %s",
                      object_words(race->explainer, step->object), named(race, early));
            set_help(race->explainer, race->finding, "move this %s after %s",
                     step->kind == DO_FLAG ? "release" : "arrival", named(race, early));
            return true;
        }
        if (is_wait(step)) return false;
    }
    return false;
}

/* Whether a barrier looks made for the access behind it: the warp does nothing else between, and comes there once. */
static bool guards(const Race *race, const PlanStep *wait) {
    for (const PlanStep *step = wait + 1; step < race->second.step; step++)
        if (step->kind == DO_ACCESS && traits_of(race->plan, step)->mode != MODE_READ) return false;
    return !nth_visit(race->plan, wait, wait->op);
}

/* The first warp has no part in the barrier that the second has last passed. */
static bool is_left_out_of_barrier(Race *race) {
    const Explainer *explainer = race->explainer;
    const PlanStep *wait = wait_before(race->plan, race->second.step);
    Scope distance = distance_between(race->plan, race->first.step, race->second.step);
    if (!wait || !wait->op || wait->kind != DO_BAR_WAIT || distance == SCOPE_GPU) return false;
    VEC_EACH (step, race->plan->steps)
        if (step->actor == race->first.step->actor && releases(step, wait)) return false;
    const char *absent = warp_words(explainer, race->first.step);
    const char *deed = named(race, &race->first);
    if (!guards(race, wait)) {
        add_cause(explainer, race->second.step, race->finding, "%s with no wait for %s",
                  step_words(explainer, race->second.step, race->second.op), absent);
        if (distance == SCOPE_CLUSTER) return false;
        set_help(explainer, race->finding, "wait here at a barrier, at which the warps of %s arrive after it", deed);
        return true;
    }
    add_cause(explainer, wait, race->finding, "waits at %s, but not for %s", object_words(explainer, wait->object),
              absent);
    if (distance == SCOPE_CLUSTER)
        set_help(explainer, race->finding, "make this a cluster barrier, which both CTAs reach after %s", deed);
    else
        set_help(explainer, race->finding, "have the warps of %s arrive at this barrier after it, and count them",
                 deed);
    return true;
}

static bool is_plain_read_of_signal(const Side *read, const Side *write) {
    bool is_strong_write = write->traits->mode != MODE_READ && write->traits->scope != SCOPE_WEAK;
    return is_strong_write && read->traits->mode == MODE_READ && read->traits->scope == SCOPE_WEAK;
}

static const char *barrier_between(const Race *race) {
    Arena *arena = race->plan->arena;
    const Side *first = &race->first;
    const Side *second = &race->second;
    Scope distance = distance_between(race->plan, first->step, second->step);
    if (distance == SCOPE_GPU)
        return "give each CTA bytes of its own, or update them with one atomic; if they are passed on, put a flag with "
               "a "
               "release and an acquire, or a barrier of all CTAs, between the two";
    const char *barrier = "a barrier of both warps, such as __syncthreads(),";
    if (first->step->actor == second->step->actor) barrier = "a __syncwarp() of all their lanes";
    if (distance == SCOPE_CLUSTER) barrier = "a cluster barrier";
    bool both_store = first->traits->mode == MODE_WRITE && second->traits->mode == MODE_WRITE &&
                      first->traits->event == EVENT_DATA && second->traits->event == EVENT_DATA;
    if (both_store && g_str_equal(first->line, second->line))
        return "correct the index or its test, so that each thread has bytes of its own; or combine the values with an "
               "atomic";
    return arena_printf(arena, "put %s between %s and %s%s", barrier, named(race, first), named(race, second),
                        both_store ? "; or give them different bytes" : "");
}

static void propose_barrier(Race *race) {
    bool may_poll =
        is_plain_read_of_signal(&race->first, &race->second) || is_plain_read_of_signal(&race->second, &race->first);
    set_help(race->explainer, race->finding, "%s%s",
             may_poll ? "if the read polls a flag, make it volatile or atomic; otherwise " : "", barrier_between(race));
}

static void find_cause(Race *race) {
    if (lacks_proxy_fence(race) || waits_only_for_groups(race)) return;
    if (race->demand->assumption) {
        has_weak_link(race);
        return;
    }
    if (repeats_its_phase(race, &race->second) || repeats_its_phase(race, &race->first)) return;
    if (lacks_group_wait(race)) return;
    if (releases_too_soon(race, &race->first, &race->second) || releases_too_soon(race, &race->second, &race->first))
        return;
    if (lacks_signal(race) || has_weak_link(race)) return;
    if (reads_old_flag(race, &race->second) || reads_old_flag(race, &race->first)) return;
    if (race->links.count || !is_left_out_of_barrier(race)) propose_barrier(race);
}

void add_cause_of_race(const Explainer *explainer, const Demand *demand, const Collision *collision, Finding *finding) {
    /* The start or exit of a CTA has no line. */
    if (explainer->is_brief || !collision->watched || !collision->rival) return;
    const Plan *plan = explainer->trail->plan;
    const PlanStep *first = watched_step(explainer->trail);
    const PlanStep *second = failing_step(explainer->trail);
    if (traits_of(plan, second)->flags & IS_NONCOHERENT)
        return set_help(explainer, finding, "read these bytes with a plain load, not with __ldg or const __restrict__");
    if (demand->knowledge == KNOWS_NEVER) return;
    Race race = {explainer,
                 plan,
                 demand,
                 {first, traits_of(plan, first), collision->watched, line_of(explainer, collision->watched)},
                 {second, traits_of(plan, second), collision->rival, line_of(explainer, collision->rival)},
                 links_between(plan, first, second),
                 .finding = finding};
    if (first->actor == second->actor) race.handover = second;
    if (race.links.count) race.handover = race.links.at[0].arrival;
    find_cause(&race);
}
