/* Why two accesses are not ordered, and what would order them. SPIN has found the race; this only looks for the link
 * that came nearest to preventing it. Each test returns whether it has found that link. */
#include "reports/explain/race_causes.h"

#include "reports/explain/words.h"
#include "reports/wording.h"
#include <glib.h>

enum { MOST_WAITS_BACK = 3 };

static const char *const scope_names[] = {"", "cta", "cluster", "gpu"};

static const char *deed_of(const Side *side) {
    static const char *const nouns[] = {"access", "read", "write", "update"};
    static const char *const events[] = {[EVENT_INIT] = "init",        [EVENT_USE] = "use",   [EVENT_INVAL] = "inval",
                                         [EVENT_ALLOC] = "allocation", [EVENT_FREE] = "free", [EVENT_EXIT] = NULL};
    if (events[side->traits->event]) return events[side->traits->event];
    if (side->traits->flags & IS_MAP_READ) return "copy";
    if (side->traits->unit == UNIT_WGMMA || side->traits->unit == UNIT_TENSOR_CORE) return "mma";
    return nouns[side->traits->mode];
}

const char *named(const Race *race, const Side *side) {
    return arena_printf(race->plan->arena, "the %s at %s", deed_of(side), side->line);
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

/* The nearest step of that kind before the access, or after it; NULL if there is none. */
static const PlanStep *step_before(const Race *race, const Side *side, StepKind kind) {
    for (const PlanStep *step = side->step; step-- > first_of_process(race->plan, side->step);)
        if (step->kind == kind) return step->op ? step : NULL;
    return NULL;
}

static const PlanStep *step_after(const Race *race, const Side *side, StepKind kind) {
    for (const PlanStep *step = side->step; step < end_of_process(race->plan, side->step); step++)
        if (step->kind == kind) return step->op ? step : NULL;
    return NULL;
}

/* Whether the warp of `early` arrives for the wait after its access, in that phase or, with -1, in any. */
static bool arrives_after(const Race *race, const Side *early, const PlanStep *wait, int32_t phase) {
    for (const PlanStep *step = early->step; step < end_of_process(race->plan, early->step); step++)
        if (arrives_for(step, wait)) return phase < 0 || step->phase == phase;
    return false;
}

static bool reads_a_phase_early(Race *race, const Side *write, const Side *read) {
    if (write->traits->mode == MODE_READ || read->traits->mode != MODE_READ) return false;
    const PlanStep *wait = step_before(race, read, DO_WAIT);
    if (!wait || wait->phase || !arrives_after(race, write, wait, 0)) return false;
    blame_first_parity(race->explainer, wait, race->finding);
    return true;
}

/* A barrier lies between the accesses, but does not make `late` wait for `early`. */
static bool passes_barrier_too_soon(Race *race, const Side *early, const Side *late) {
    const Explainer *explainer = race->explainer;
    if (early->step->actor == late->step->actor) return false;
    const PlanStep *wait = step_before(race, late, DO_WAIT);
    if (wait && arrives_after(race, early, wait, -1) && blames_low_count(explainer, wait, race->finding)) return true;
    const PlanStep *signal = step_after(race, early, DO_BAR_ARRIVE);
    const PlanStep *arrival = step_before(race, late, DO_BAR_ARRIVE);
    if (!signal || !arrival) return false;
    if (blames_few_threads(explainer, arrival, signal, race->finding)) return true;
    const PlanStep *meeting = step_before(race, late, DO_BAR_WAIT);
    if (signal->object != arrival->object || signal->phase != arrival->phase || (meeting && meeting > arrival))
        return false;
    add_cause(explainer, arrival, race->finding, "arrives at %s, but does not wait there",
              object_words(explainer, arrival->object));
    set_help(explainer, race->finding, "wait here with bar.sync, or move %s behind a later wait", named(race, late));
    return true;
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

/* One thread signals for all that have run the access, and has not heard from them. */
static bool signals_for_others(Race *race) {
    const Plan *plan = race->plan;
    const Side *first = &race->first;
    const PlanStep *wait = wait_before(plan, race->second.step);
    if (!wait || wait->kind == DO_BAR_WAIT || first->traits->unit != UNIT_THREAD) return false;
    const PlanStep *signal = NULL;
    VEC_EACH (step, plan->steps) {
        if (!step->op || !releases(step, wait) || step->kind == DO_SIGNAL) continue;
        if (step->actor == first->step->actor && !(first->op->lanes & ~step->lanes)) return false;
        if (!signal || step->actor == first->step->actor) signal = step;
    }
    if (!signal || signal->actor == race->second.step->actor) return false;
    bool is_own = signal->actor == first->step->actor;
    if (distance_between(plan, signal, first->step) != SCOPE_CTA) return false;
    /* Its warp has made the same access, and has met nobody since. */
    const Op *op = signal->op;
    const Op *start = plan->actors.at[signal->actor].warp->ops.at;
    while (op > start && op->site != first->op->site) {
        if (op->kind == OP_BAR_WAIT || (is_own && op->kind == OP_WARP_SYNC)) return false;
        op--;
    }
    if (op->site != first->op->site) return false;
    add_cause(race->explainer, signal, race->finding, "signals %s with no wait for %s in %s",
              object_words(race->explainer, signal->object), named(race, first),
              is_own ? "its other lanes" : warp_words(race->explainer, first->step));
    set_help(race->explainer, race->finding, "put %s before this signal, or have each of them signal",
             is_own ? "a __syncwarp() of the lanes that make the access"
                    : "a barrier of the warps that make the access");
    return true;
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
    bool one_reads = first->traits->mode == MODE_READ || second->traits->mode == MODE_READ;
    bool are_plain = first->traits->unit == UNIT_THREAD && second->traits->unit == UNIT_THREAD;
    if (one_reads && are_plain && g_str_equal(first->line, second->line))
        return arena_printf(
            arena, "split this line, and put %s between its read and its write; or update the value with one atomic",
            barrier);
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
    if (reads_a_phase_early(race, &race->first, &race->second) ||
        reads_a_phase_early(race, &race->second, &race->first))
        return;
    if (blames_stage(race->explainer, wait_before(race->plan, race->second.step), race->finding)) return;
    if (lacks_group_wait(race) || meets_before_group_wait(race) || expects_few_bytes(race)) return;
    if (passes_barrier_too_soon(race, &race->first, &race->second) ||
        passes_barrier_too_soon(race, &race->second, &race->first))
        return;
    if (releases_too_soon(race, &race->first, &race->second) || releases_too_soon(race, &race->second, &race->first))
        return;
    if (lacks_signal(race) || has_weak_link(race)) return;
    if (reads_old_flag(race, &race->second) || reads_old_flag(race, &race->first)) return;
    if (signals_for_others(race)) return;
    if (race->links.count || !is_left_out_of_barrier(race)) propose_barrier(race);
}

void add_cause_of_race(const Explainer *explainer, const Demand *demand, const Collision *collision, Finding *finding) {
    /* The start or exit of a CTA has no line. */
    if (explainer->is_brief || !collision->watched) return;
    const Plan *plan = explainer->trail->plan;
    const PlanStep *first = watched_step(explainer->trail);
    const PlanStep *second = failing_step(explainer->trail);
    if (traits_of(plan, second)->flags & IS_NONCOHERENT)
        return set_help(explainer, finding, "read these bytes with a plain load, not with __ldg or const __restrict__");
    Race race = {explainer,
                 plan,
                 demand,
                 {first, traits_of(plan, first), collision->watched, line_of(explainer, collision->watched)},
                 {second, traits_of(plan, second), collision->rival, line_of(explainer, collision->rival)},
                 .finding = finding};
    if (demand->knowledge == KNOWS_NEVER) return;
    if (!collision->rival) {
        if (!demand->assumption) outlives_its_cta(&race);
        return;
    }
    race.links = links_between(plan, first, second);
    if (first->actor == second->actor) race.handover = second;
    if (race.links.count) race.handover = race.links.at[0].arrival;
    find_cause(&race);
}
