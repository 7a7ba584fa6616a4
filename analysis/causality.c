/* Goes through the undisturbed run once, with two kinds of vector clock. One follows the memory model: what each set of
 * lanes knows through releases and acquires. The other follows control: which steps a process had to wait for. */
#include "analysis/causality.h"

#include <assert.h>
#include <glib.h>

typedef uint32_t *Clock;

/* What one thread passes to another, by the distance between them. */
typedef struct {
    Clock by[SCOPE_GPU + 1];
} Message;

typedef struct {
    Clock known;      /* what happens before its next step */
    Message fenced;   /* what a relaxed write would release */
    Message observed; /* what a fence would acquire */
} LaneSet;

typedef struct {
    const PlanStep *step;
    Message message;
} Release;
typedef VEC(Release) Releases;

typedef struct {
    Arena *arena;
    const Plan *plan;
    Causality causality;
    uint32_t *first_set; /* by actor */
    LaneSet *sets;
    Releases *releases;       /* by object */
    Clock *processes;         /* the `awaits` of each process's next step */
    Clock *writers, *readers; /* by object: those of the steps that changed it, and of those that read a flag */
} Tracer;

void clock_join(uint32_t *clock, const uint32_t *other, size_t size) {
    if (!other) return;
    for (size_t index = 0; index < size; index++) clock[index] = MAX(clock[index], other[index]);
}

bool clock_includes(const uint32_t *clock, const Event *event) {
    VEC_EACH (set, event->sets)
        if (clock[*set] >= event->step->time) return true;
    return false;
}

/* How far apart the threads of two steps are, as the least scope that includes both [PTX ISA, Scope]. */
static Scope distance_between(const Plan *plan, const PlanStep *a, const PlanStep *b) {
    uint32_t first = cta_of_actor(plan, a->actor);
    uint32_t second = cta_of_actor(plan, b->actor);
    uint32_t size = plan->skeleton->cluster_size;
    if (first == second) return SCOPE_CTA;
    return first / size == second / size ? SCOPE_CLUSTER : SCOPE_GPU;
}

/* A clock is NULL until something is joined into it. */
static void join(Tracer *tracer, Clock *clock, const uint32_t *other, size_t size) {
    if (!other) return;
    if (!*clock) *clock = NEW_ARRAY(tracer->arena, uint32_t, size);
    clock_join(*clock, other, size);
}

static void learn(Tracer *tracer, Clock *clock, const uint32_t *other) {
    join(tracer, clock, other, tracer->causality.sets);
}

static Indexes members_of(const Tracer *tracer, const PlanStep *step) {
    Indexes members = {0};
    const Actor *actor = &tracer->plan->actors.at[step->actor];
    for (uint32_t set = 0; set < actor->sets.count; set++)
        if (actor->sets.at[set] & step->lanes) VEC_PUSH(tracer->arena, members, tracer->first_set[step->actor] + set);
    return members;
}

/* A barrier's scope is taken to be wide enough, as remote-arrive-scope has it. */
static bool reaches(const PlanStep *step, Scope distance) { return step->kind != DO_FLAG || step->scope >= distance; }

/* A release publishes all that its lanes know. A relaxed write publishes what they knew at their last fence
 * [PTX ISA, Release and Acquire Patterns]. */
static void release(Tracer *tracer, const PlanStep *step, const Indexes *members) {
    Release sent = {.step = step};
    for (Scope distance = SCOPE_CTA; distance <= SCOPE_GPU && reaches(step, distance); distance++)
        VEC_EACH (member, *members) {
            const LaneSet *set = &tracer->sets[*member];
            learn(tracer, &sent.message.by[distance],
                  step->order & ORDER_RELEASE ? set->known : set->fenced.by[distance]);
        }
    VEC_PUSH(tracer->arena, tracer->releases[step->object], sent);
}

/* A flag's writes are numbered in coherence order. A step observes those from `amount` up to `bytes`: the one that it
 * reads, and those that reach it through atomics [PTX ISA, Observation Order]. */
static bool observes(const PlanStep *step, const PlanStep *write) {
    if (step->kind == DO_FLAG) return write->bytes >= step->amount && write->bytes < step->bytes;
    return step->kind == DO_BAR_WAIT ? write->phase == step->phase - 1 : write->phase < step->phase;
}

/* An acquire learns at once. What a relaxed read observes counts from the next fence on [PTX ISA, Release and Acquire
 * Patterns]. */
static void acquire(Tracer *tracer, const PlanStep *step, const Indexes *members) {
    Message news = {0};
    VEC_EACH (sent, tracer->releases[step->object]) {
        Scope distance = distance_between(tracer->plan, step, sent->step);
        if (observes(step, sent->step) && reaches(step, distance))
            learn(tracer, &news.by[distance], sent->message.by[distance]);
    }
    VEC_EACH (member, *members)
        for (Scope distance = SCOPE_CTA; distance <= SCOPE_GPU; distance++) {
            LaneSet *set = &tracer->sets[*member];
            learn(tracer, step->order & ORDER_ACQUIRE ? &set->known : &set->observed.by[distance], news.by[distance]);
        }
}

static void fence(Tracer *tracer, const PlanStep *step, const Indexes *members) {
    VEC_EACH (member, *members) {
        LaneSet *set = &tracer->sets[*member];
        if (step->order & ORDER_ACQUIRE)
            for (Scope distance = SCOPE_CTA; distance <= step->scope; distance++)
                learn(tracer, &set->known, set->observed.by[distance]);
        if (step->order & ORDER_RELEASE)
            for (Scope distance = SCOPE_CTA; distance <= step->scope; distance++)
                learn(tracer, &set->fenced.by[distance], set->known);
    }
}

static Clock known_to(Tracer *tracer, const Indexes *members) {
    Clock known = NULL;
    VEC_EACH (member, *members) learn(tracer, &known, tracer->sets[*member].known);
    return known;
}

static void add_event(Tracer *tracer, const PlanStep *step, const Indexes *members) {
    Clock awaits = NULL;
    join(tracer, &awaits, tracer->processes[step->process], tracer->plan->processes.count);
    VEC_PUSH(tracer->arena, tracer->causality.events, (Event){step, *members, known_to(tracer, members), awaits});
}

static bool is_full_fence(const PlanStep *step) {
    return step->kind == DO_FENCE && step->variant == FENCE_MEMORY && !step->object;
}

static bool may_acquire(const PlanStep *step) {
    if (step->kind == DO_FLAG) return step->flags & STEP_READS;
    if (step->kind == DO_PROBE) return step->flags & STEP_PASSED;
    return step->kind == DO_WAIT || step->kind == DO_BAR_WAIT;
}

static bool may_release(const PlanStep *step) {
    if (step->kind == DO_FLAG) return step->flags & STEP_WRITES;
    return step->kind == DO_ARRIVE || step->kind == DO_BAR_ARRIVE;
}

/* The lanes order their memory with each other [PTX ISA, bar.warp.sync]. */
static void sync_warp(Tracer *tracer, const Indexes *members) {
    Clock shared = known_to(tracer, members);
    VEC_EACH (member, *members) learn(tracer, &tracer->sets[*member].known, shared);
}

static void follow_memory_order(Tracer *tracer, const PlanStep *step) {
    if (!may_acquire(step) && !may_release(step) && !is_full_fence(step) && step->kind != DO_SYNC_WARP) return;
    Indexes members = members_of(tracer, step);
    VEC_EACH (member, members) tracer->sets[*member].known[*member] = step->time;
    /* What a read acquires depends on its place, so that is no part of what decides the place. */
    if (step->kind == DO_FLAG) add_event(tracer, step, &members);
    if (may_acquire(step)) acquire(tracer, step, &members);
    if (may_release(step)) release(tracer, step, &members);
    if (step->kind == DO_SYNC_WARP) sync_warp(tracer, &members);
    if (is_full_fence(step)) {
        fence(tracer, step, &members);
        add_event(tracer, step, &members);
    }
}

/* A barrier may wait for warps to exit, and a wgmma wait for the other warps of its warpgroup. */
static bool may_wait_for_any(const PlanStep *step) {
    if (step->kind == DO_BAR_WAIT) return step->amount != 0;
    return step->kind == DO_FINISH && step->flags & STEP_WARPGROUP;
}

/* To await too much only costs scenarios, so whatever may hold a step up counts. */
static void follow_waits(Tracer *tracer, const PlanStep *step) {
    size_t size = tracer->plan->processes.count;
    Clock own = tracer->processes[step->process];
    own[step->process] = step->time;
    if (may_wait_for_any(step))
        for (size_t process = 0; process < size; process++) clock_join(own, tracer->processes[process], size);
    if (step->kind == DO_AFTER) clock_join(own, tracer->processes[step->process + (uint32_t)step->object], size);
    if (!has_object(step)) return;
    clock_join(own, tracer->writers[step->object], size);
    if (step->kind == DO_FLAG && !(step->flags & STEP_WRITES)) {
        join(tracer, &tracer->readers[step->object], own, size);
    } else {
        clock_join(own, tracer->readers[step->object], size);
        join(tracer, &tracer->writers[step->object], own, size);
    }
}

static Tracer new_tracer(Arena *arena, const Plan *plan) {
    Tracer tracer = {.arena = arena,
                     .plan = plan,
                     .first_set = NEW_ARRAY(arena, uint32_t, plan->actors.count),
                     .releases = NEW_ARRAY(arena, Releases, plan->objects.count),
                     .processes = NEW_ARRAY(arena, Clock, plan->processes.count),
                     .writers = NEW_ARRAY(arena, Clock, plan->objects.count),
                     .readers = NEW_ARRAY(arena, Clock, plan->objects.count)};
    size_t sets = 0;
    for (size_t actor = 0; actor < plan->actors.count; actor++) {
        tracer.first_set[actor] = (uint32_t)sets;
        sets += plan->actors.at[actor].sets.count;
    }
    tracer.causality.sets = sets;
    tracer.sets = NEW_ARRAY(arena, LaneSet, sets);
    for (size_t set = 0; set < sets; set++) tracer.sets[set].known = NEW_ARRAY(arena, uint32_t, sets);
    for (size_t process = 0; process < plan->processes.count; process++)
        tracer.processes[process] = NEW_ARRAY(arena, uint32_t, plan->processes.count);
    return tracer;
}

Causality trace_causality(Arena *arena, const Plan *plan) {
    Tracer tracer = new_tracer(arena, plan);
    /* A signal takes two ticks of the run's clock. Time 0 is that of the steps that never run. */
    size_t ticks = 2 * plan->steps.count + 1;
    const PlanStep **by_time = NEW_ARRAY(arena, const PlanStep *, ticks);
    VEC_EACH (step, plan->steps) {
        assert(step->time < ticks);
        assert(!step->time || !by_time[step->time]);
        by_time[step->time] = step;
    }
    for (size_t time = 1; time < ticks; time++) {
        if (!by_time[time]) continue;
        follow_memory_order(&tracer, by_time[time]);
        follow_waits(&tracer, by_time[time]);
    }
    return tracer.causality;
}
