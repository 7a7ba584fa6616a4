/* Why a blocked step never passes: who does not arrive, and what they do instead. Each test looks at one blocked step,
 * and returns whether it has found its cause. */
#include "reports/explain/parts.h"

#include "reports/explain/words.h"
#include "reports/wording.h"
#include <glib.h>

typedef struct {
    const Explainer *explainer;
    const Trail *trail;
    const Plan *plan;
    StepList blocked;
    PendingFinding *pending;
    Finding *finding;
} Hang;

typedef bool CauseTest(const Hang *hang, const PlanStep *wait);

static bool is_on_barrier(const PlanStep *step) { return step->kind == DO_WAIT || step->kind == DO_BAR_WAIT; }

static bool exhausts_pool(const Hang *hang, const PlanStep *request) {
    if (request->kind != DO_TAKE) return false;
    if (hang->plan->objects.at[request->object].kind == OBJECT_COLUMNS)
        set_help(
            hang->explainer, hang->finding,
            "allocate fewer columns, so that all the CTAs of an SM have theirs at once, or free them before waiting");
    else
        set_help(hang->explainer, hang->finding,
                 "lower the counts of setmaxnreg, until those of all warps fit into what the CTA was launched with");
    return true;
}

static bool awaits_unstarted_cta(const Hang *hang, const PlanStep *wait) {
    bool have_all_started = true;
    VEC_EACH (cta, hang->plan->skeleton->ctas) have_all_started &= cta->started;
    if (have_all_started || wait->kind != DO_FLAG) return false;
    set_help(hang->explainer, hang->finding,
             "make the whole grid resident, with fewer CTAs or less shared memory in each; or hand out the work by an "
             "atomic ticket, so that a CTA waits only for those that started before it");
    return true;
}

static bool replaces_value(const Plan *plan, const Op *write) {
    const char *opcode = plan->skeleton->sites.at[write->site].opcode;
    return write->mode == MODE_WRITE || (opcode && strstr(opcode, ".exch"));
}

/* The value that would end the poll is gone, or out of reach, since a store came after other writes. */
static bool is_overwritten(const Hang *hang, const PlanStep *poll) {
    if (poll->kind != DO_FLAG) return false;
    const PlanStep *first = NULL;
    const PlanStep *store = NULL;
    VEC_EACH (step, hang->plan->steps) {
        if (!arrives_for(step, poll) || !has_run(hang->trail, step)) continue;
        if (!first || step->time < first->time) first = step;
        if (replaces_value(hang->plan, step->op) && (!store || step->time > store->time)) store = step;
    }
    if (!store || store == first) return false;
    add_cause(hang->explainer, store, hang->finding, "overwrites %s before the poll at %s has seen what it waits for",
              object_words(hang->explainer, poll->object), line_of(hang->explainer, poll->op));
    set_help(hang->explainer, hang->finding,
             "store there only once every poller has passed, or alternate between two flags, or let the flag only grow "
             "and poll with >=");
    return true;
}

/* The wait that never flips lets its warp run ahead, and another one hangs. */
static bool has_stuck_parity(const Hang *hang, const PlanStep *wait) {
    if (wait->kind != DO_WAIT) return false;
    VEC_EACH (step, hang->plan->steps)
        if (arrives_for(step, wait))
            return blames_parity(hang->explainer, wait_before(hang->plan, step), step, hang->finding);
    return false;
}

static bool skips_stage(const Hang *hang, const PlanStep *wait) {
    return blames_stage(hang->explainer, wait, hang->finding);
}

static bool counts_too_few(const Hang *hang, const PlanStep *wait) {
    return wait->kind == DO_WAIT && blames_low_count(hang->explainer, wait, hang->finding);
}

/* Whether the arrival completes bytes, or comes just after a write. */
static bool brings_data(const Plan *plan, const PlanStep *arrival) {
    if (arrival->bytes < 0) return true;
    /* An access that conflicts with nothing has no step. */
    for (const Op *op = arrival->op; op-- > plan->actors.at[arrival->actor].warp->ops.at && op->kind != OP_WAIT;)
        if (op->kind == OP_ACCESS && op->space == SPACE_SHARED) return op->mode == MODE_WRITE;
    return false;
}

/* Another warp fills the stage, and nobody waits for the first time that it does. */
static bool starts_with_wrong_parity(const Hang *hang, const PlanStep *wait) {
    if (wait->kind != DO_WAIT) return false;
    const PlanStep *first = &hang->plan->steps.at[hang->plan->processes.at[wait->process].first];
    while (first->kind != DO_WAIT || first->object != wait->object) first++;
    if (!first->op->wait.parity) return false;
    bool is_filled = false;
    VEC_EACH (step, hang->plan->steps) {
        bool sees_first_phase = step->kind == DO_PROBE || (step->kind == DO_WAIT && step->phase == 1);
        if (sees_first_phase && step->object == wait->object) return false;
        is_filled |= arrives_for(step, wait) && step->actor != wait->actor && brings_data(hang->plan, step);
    }
    if (is_filled) blame_first_parity(hang->explainer, first, hang->finding);
    return is_filled;
}

/* The phase that the wait was meant for: it is behind that of the run if its warp has missed two. */
static int32_t intended_phase(const Hang *hang, const PlanStep *wait) {
    int32_t waits = 0;
    VEC_EACH (step, hang->plan->steps) {
        if (step->kind != DO_WAIT || step->object != wait->object) continue;
        /* Warps that take turns do miss phases. */
        if (step->op->site != wait->op->site && step->process != wait->process) return wait->phase;
        waits += step->process == wait->process && step <= wait && step->phase;
    }
    return MIN(waits, wait->phase);
}

static bool is_lapped(const Hang *hang, const PlanStep *wait) {
    if (wait->kind != DO_WAIT) return false;
    int32_t phase = wait->time ? wait->phase : intended_phase(hang, wait);
    if (!wait->time && phase > wait->phase - 2) return false;
    VEC_EACH (step, hang->plan->steps) {
        if (!arrives_for(step, wait) || step->phase < phase || !has_landed(hang->trail, step)) continue;
        const char *waiter = warp_words(hang->explainer, wait);
        add_cause(hang->explainer, step, hang->finding, "moves %s on to its next phase before %s has seen this one",
                  object_words(hang->explainer, wait->object), waiter);
        set_help(hang->explainer, hang->finding,
                 "before this arrival, wait on an mbarrier that %s signals after its wait at %s", waiter,
                 line_of(hang->explainer, wait->op));
        return true;
    }
    return false;
}

/* A warp that fills a round of a barrier by itself leaves another one short. */
static bool is_counted_twice(const Hang *hang, const PlanStep *wait) {
    if (wait->kind != DO_BAR_WAIT) return false;
    const PlanStep *earlier = NULL;
    VEC_EACH (step, hang->plan->steps) {
        if (!arrives_for(step, wait) || !has_run(hang->trail, step)) continue;
        if (earlier && earlier->actor == step->actor && earlier->phase == step->phase && earlier->lanes & step->lanes) {
            add_cause(hang->explainer, earlier, hang->finding,
                      "arrives at %s without waiting, and again at %s in the same round",
                      object_words(hang->explainer, wait->object), line_of(hang->explainer, step->op));
            set_help(hang->explainer, hang->finding,
                     "wait here with bar.sync, or give the second use an id of its own");
            return true;
        }
        earlier = step;
    }
    return false;
}

/* Nobody arrives, and a warp that might have has chosen its way by tests that do not block. */
static bool follows_tests(const Hang *hang, const PlanStep *wait) {
    if (wait->kind != DO_WAIT) return false;
    const PlanStep *test = NULL;
    VEC_EACH (step, hang->plan->steps) {
        if (arrives_for(step, wait)) return false;
        if (!test && step->kind == DO_PROBE && step->actor != wait->actor && has_run(hang->trail, step)) test = step;
    }
    if (!test) return false;
    const char *name = object_words(hang->explainer, wait->object);
    add_cause(hang->explainer, test, hang->finding,
              "goes by the answers of tests from here on, and never arrives on %s", name);
    set_help(hang->explainer, hang->finding,
             "arrive on %s whatever the tests answer: a later test can pass where an earlier one has failed", name);
    return true;
}

/* The warps of the CTA that end, and never touch the object of the wait. */
static Warps bystanders(const Hang *hang, const PlanStep *wait) {
    const Plan *plan = hang->plan;
    uint32_t cta = plan->actors.at[wait->actor].cta;
    Warps warps = 0;
    VEC_EACH (actor, plan->actors)
        if (actor->cta == cta && actor->warp && actor->finishes) warps |= LANE_BIT(actor->index);
    VEC_EACH (step, plan->steps) {
        const Actor *actor = &plan->actors.at[step->actor];
        if (actor->cta == cta && actor->warp && has_phase(step) && step->object == wait->object)
            warps &= ~LANE_BIT(actor->index);
    }
    return warps;
}

/* The nearest branch before a site by which some of these warps went past it, or NONE. */
static uint32_t jump_over(const Skeleton *skeleton, uint32_t site, Warps warps) {
    for (uint32_t branch = MIN(site, skeleton->jumps.count); branch--;)
        if (skeleton->jumps.at[branch].warps & warps && skeleton->jumps.at[branch].target > site) return branch;
    return NONE;
}

static uint64_t line_hash(const Hang *hang, uint32_t site) {
    return g_str_hash(line_words(hang->explainer, &hang->plan->skeleton->sites.at[site]));
}

/* The site of an arrival that some warp makes. With none, that of the first such line that never ran. */
static uint32_t arrival_site(const Hang *hang, const PlanStep *wait, int32_t *amount) {
    const Skeleton *skeleton = hang->plan->skeleton;
    VEC_EACH (step, hang->plan->steps) {
        if (!arrives_for(step, wait)) continue;
        *amount = step->kind == DO_BAR_ARRIVE ? 1 : step->amount;
        return step->op->site;
    }
    if (wait->kind != DO_WAIT) return NONE;
    const Warps *runners = warps_by_site(hang->plan->arena, skeleton);
    Map ran = {0};
    VEC_EACH (site, skeleton->sync_sites)
        if (runners[*site]) map_add(hang->plan->arena, &ran, KEY(line_hash(hang, *site)));
    VEC_EACH (site, skeleton->sync_sites) {
        const char *opcode = skeleton->sites.at[*site].opcode;
        bool line_ran = map_get(&ran, KEY(line_hash(hang, *site)));
        if (!line_ran && opcode && g_str_has_prefix(opcode, "mbarrier.arrive")) return *site;
    }
    return NONE;
}

static bool is_skipped(const Hang *hang, const PlanStep *wait) {
    if (!is_on_barrier(wait)) return false;
    const Skeleton *skeleton = hang->plan->skeleton;
    Progress progress = progress_of(hang->trail, wait);
    int32_t amount = 0;
    uint32_t site = progress.arrived < progress.expected ? arrival_site(hang, wait, &amount) : NONE;
    Warps idle = bystanders(hang, wait);
    uint32_t branch = site == NONE ? NONE : jump_over(skeleton, site, idle);
    if (branch == NONE) return false;
    Who who = who_takes(hang->plan, hang->explainer->roles, wait);
    who.warps = skeleton->jumps.at[branch].warps & idle;
    who.lanes = 0;
    /* Warps of another role go past it too, but the count does not include those. */
    if (amount && __builtin_popcount(who.warps) * amount != progress.expected - progress.arrived) return false;
    const char *landing = skeleton->sites.at[skeleton->jumps.at[branch].target].opcode;
    bool returns = landing && (g_str_has_prefix(landing, "ret") || g_str_equal(landing, "exit"));
    Arena *arena = hang->explainer->arena;
    const char *arrival = line_words(hang->explainer, &skeleton->sites.at[site]);
    const char *what =
        returns ? "returns here without arriving" : arena_printf(arena, "skips the arrival at %s", arrival);
    VEC_PUSH(arena, hang->finding->causes, (FindingSite){skeleton->sites.at[branch], who_text(arena, who), what});
    set_help(hang->explainer, hang->finding, "have every counted warp reach the arrival at %s on this path too, or %s",
             arrival,
             wait->kind == DO_WAIT ? "leave with mbarrier.arrive_drop, or let the waiter skip this round too"
                                   : "count fewer threads");
    /* The input that keeps the fewest warps away shows it best. */
    hang->pending->clarity = WARP_SIZE * (WARP_SIZE + 2 - __builtin_popcount(who.warps)) - __builtin_ctz(who.warps);
    return true;
}

static bool lacks_bytes(const Hang *hang, const PlanStep *wait) {
    if (wait->kind != DO_WAIT) return false;
    Progress progress = progress_of(hang->trail, wait);
    if (progress.arrived < progress.expected || progress.bytes <= 0) return false;
    const PlanStep *promise = NULL;
    VEC_EACH (step, hang->plan->steps) {
        if (!arrives_for(step, wait) || step->phase < wait->phase - 1) continue;
        /* Its sender is blocked, and that is the cause. */
        if (step->bytes < 0 && !has_run(hang->trail, step)) return false;
        if (step->bytes > 0 && step->phase == wait->phase - 1) promise = step;
    }
    if (!promise) return false;
    add_cause(hang->explainer, promise, hang->finding, "expects %d bytes on %s, of which %ld are never sent",
              promise->bytes, object_words(hang->explainer, wait->object), progress.bytes);
    set_help(hang->explainer, hang->finding, "expect just the bytes that the copies of this phase send");
    return true;
}

/* A warp that the wait needs and that is blocked on another object, or NULL. */
static const PlanStep *blocked_elsewhere(const Hang *hang, const PlanStep *wait) {
    Progress progress = progress_of(hang->trail, wait);
    Warps needed = progress.others || wait->kind == DO_WAIT ? progress.others : ALL_WARPS;
    VEC_EACH (other, hang->blocked) {
        const Actor *actor = &hang->plan->actors.at[(*other)->actor];
        if (actor->cta != hang->plan->actors.at[wait->actor].cta || (*other)->object == wait->object) continue;
        if (needed & ~progress.present & LANE_BIT(actor->index)) return *other;
    }
    return NULL;
}

/* Nobody who could still arrive is blocked, so the count or the number of rounds is wrong. */
static bool is_miscounted(const Hang *hang, const PlanStep *wait) {
    if (wait->kind != DO_WAIT || blocked_elsewhere(hang, wait)) return false;
    Progress progress = progress_of(hang->trail, wait);
    const PlanStep *init = NULL;
    const PlanStep *last = NULL;
    VEC_EACH (step, hang->plan->steps) {
        if (step->kind == DO_INIT && step->object == wait->object) init = step;
        if (!arrives_for(step, wait)) continue;
        if (!has_run(hang->trail, step)) return false;
        if (step->amount && (!last || step->time > last->time)) last = step;
    }
    if (!init || !last || progress.arrived >= progress.expected) return false;
    const char *name = object_words(hang->explainer, wait->object);
    if (progress.arrived && wait->phase == 1) {
        add_cause(hang->explainer, init, hang->finding, "initializes %s for %ld arrivals, but only %ld come", name,
                  progress.expected, progress.arrived);
        set_help(hang->explainer, hang->finding, "initialize it for %ld, or have the other threads arrive too",
                 progress.arrived);
        return true;
    }
    if (!hang->plan->actors.at[last->actor].finishes) return false;
    add_cause(hang->explainer, last, hang->finding, "arrives on %s for the last time in phase %d, and then exits", name,
              last->phase);
    set_help(hang->explainer, hang->finding, "give both sides as many rounds: the wait at %s needs all of phase %d",
             line_of(hang->explainer, wait->op), wait->phase - 1);
    return true;
}

/* No warp that could fill the named barrier is left. */
static bool counts_too_many(const Hang *hang, const PlanStep *wait) {
    if (wait->op->kind != OP_BAR_WAIT) return false;
    VEC_EACH (other, hang->blocked)
        if ((*other)->object != wait->object) return false;
    Progress progress = progress_of(hang->trail, wait);
    if (progress.arrived >= progress.expected) return false;
    add_cause(hang->explainer, wait, hang->finding, "counts %ld threads at %s, but only %ld come",
              progress.expected * WARP_SIZE, object_words(hang->explainer, wait->object), progress.arrived * WARP_SIZE);
    set_help(hang->explainer, hang->finding, "count %ld threads, or have the other warps arrive too, as often as these",
             progress.arrived * WARP_SIZE);
    return true;
}

static bool lacks_arrivals(const Plan *plan, const PlanStep *wait) {
    VEC_EACH (step, plan->steps)
        if (arrives_for(step, wait)) return false;
    return wait->kind == DO_WAIT;
}

static int threads_waiting_on(const Hang *hang, const PlanStep *wait) {
    int threads = 0;
    VEC_EACH (step, hang->plan->steps)
        if (step->kind == DO_WAIT && step->object == wait->object) threads += __builtin_popcount(step->lanes);
    return threads;
}

/* If several mbarriers are never signalled, that with the fewest waiters is likely a producer's, who has to start. */
static bool is_never_signalled(const Hang *hang, const PlanStep *wait) {
    if (!lacks_arrivals(hang->plan, wait)) return false;
    VEC_EACH (other, hang->blocked)
        if (lacks_arrivals(hang->plan, *other) && threads_waiting_on(hang, *other) < threads_waiting_on(hang, wait))
            return false;
    const char *name = object_words(hang->explainer, wait->object);
    add_cause(hang->explainer, wait, hang->finding, "waits on %s, on which no warp arrives before it blocks or exits",
              name);
    set_help(hang->explainer, hang->finding,
             "have the other side arrive on %s; if this is the first wait for an empty stage, skip it or start with "
             "parity 1",
             name);
    return true;
}

static bool meets_elsewhere(const Hang *hang, const PlanStep *wait) {
    const PlanStep *other = is_on_barrier(wait) ? blocked_elsewhere(hang, wait) : NULL;
    if (!other) return false;
    const char *here = object_words(hang->explainer, wait->object);
    const char *there = object_words(hang->explainer, other->object);
    add_cause(hang->explainer, other, hang->finding, "waits at %s instead, and so never arrives at %s", there, here);
    if (wait->kind == DO_BAR_WAIT && other->kind == DO_BAR_WAIT)
        set_help(hang->explainer, hang->finding,
                 "have these warps meet at one barrier, or take the two in the same order");
    else
        set_help(hang->explainer, hang->finding,
                 "break the cycle: arrive at %s before this wait, or correct its parity", here);
    return true;
}

static bool is_never_set(const Hang *hang, const PlanStep *poll) {
    if (poll->kind != DO_FLAG) return false;
    set_help(hang->explainer, hang->finding,
             "have some thread set %s on every path, whatever it has read before; take locks in one order",
             object_words(hang->explainer, poll->object));
    return true;
}

const PlanStep *add_cause_of_hang(const Explainer *explainer, StepList blocked, PendingFinding *pending) {
    /* Most waits only follow from another, so the tests for a root cause come first. */
    static CauseTest *const tests[] = {exhausts_pool,
                                       awaits_unstarted_cta,
                                       is_overwritten,
                                       counts_too_few,
                                       has_stuck_parity,
                                       skips_stage,
                                       starts_with_wrong_parity,
                                       is_lapped,
                                       is_counted_twice,
                                       follows_tests,
                                       is_skipped,
                                       lacks_bytes,
                                       is_miscounted,
                                       counts_too_many,
                                       is_never_set,
                                       is_never_signalled,
                                       meets_elsewhere};
    Hang hang = {explainer, explainer->trail, explainer->trail->plan, blocked, pending, &pending->finding};
    for (size_t index = 0; index < LENGTH(tests); index++)
        VEC_EACH (step, blocked)
            if (tests[index](&hang, *step)) return *step;
    return NULL;
}
