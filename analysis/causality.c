#include "analysis/causality.h"

#include <glib.h>

typedef uint32_t *Clock;

/* By the distance to the other thread. */
typedef struct {
    Clock by[SCOPE_GPU + 1];
} Message;

typedef struct {
    Clock known;
    Message fenced; /* what a relaxed write would release */
    Message heard;  /* what a fence would acquire */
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
    for (size_t index = 0; other && index < size; index++) clock[index] = MAX(clock[index], other[index]);
}

bool clock_includes(const uint32_t *clock, const Event *event) {
    VEC_EACH (set, event->sets)
        if (clock[*set] >= event->step->time) return true;
    return false;
}

/* How far apart the threads of two steps are, as the least scope that includes both. */
static Scope distance_between(const Plan *plan, const PlanStep *a, const PlanStep *b) {
    uint32_t first = cta_of_actor(plan, a->actor), second = cta_of_actor(plan, b->actor);
    uint32_t size = plan->skeleton->cluster_size;
    return first == second ? SCOPE_CTA : first / size == second / size ? SCOPE_CLUSTER : SCOPE_GPU;
}

/* A clock is NULL until something is joined into it. */
static void join(Tracer *t, Clock *clock, const uint32_t *other, size_t size) {
    if (other && !*clock) *clock = NEW_ARRAY(t->arena, uint32_t, size);
    if (other) clock_join(*clock, other, size);
}

static void learn(Tracer *t, Clock *clock, const uint32_t *other) { join(t, clock, other, t->causality.sets); }

static Indexes members_of(const Tracer *t, const PlanStep *step) {
    Indexes members = {0};
    const Actor *actor = &t->plan->actors.at[step->actor];
    for (uint32_t set = 0; set < actor->sets.count; set++)
        if (actor->sets.at[set] & step->lanes) VEC_PUSH(t->arena, members, t->first_set[step->actor] + set);
    return members;
}

/* A barrier's scope is taken to be wide enough, as remote-arrive-scope has it. */
static bool reaches(const PlanStep *step, Scope distance) { return step->kind != DO_FLAG || step->scope >= distance; }

static void release(Tracer *t, const PlanStep *step, const Indexes *members) {
    Release sent = {.step = step};
    for (Scope distance = SCOPE_CTA; distance <= SCOPE_GPU && reaches(step, distance); distance++)
        VEC_EACH (member, *members) {
            const LaneSet *set = &t->sets[*member];
            learn(t, &sent.message.by[distance], step->order & ORDER_RELEASE ? set->known : set->fenced.by[distance]);
        }
    VEC_PUSH(t->arena, t->releases[step->object], sent);
}

static bool observes(const PlanStep *step, const PlanStep *write) {
    if (step->kind == DO_FLAG) return write->bytes >= step->amount && write->bytes < step->bytes;
    return step->kind == DO_BAR_WAIT ? write->phase == step->phase - 1 : write->phase < step->phase;
}

static void acquire(Tracer *t, const PlanStep *step, const Indexes *members) {
    Message news = {0};
    VEC_EACH (sent, t->releases[step->object]) {
        Scope distance = distance_between(t->plan, step, sent->step);
        if (observes(step, sent->step) && reaches(step, distance))
            learn(t, &news.by[distance], sent->message.by[distance]);
    }
    VEC_EACH (member, *members)
        for (Scope distance = SCOPE_CTA; distance <= SCOPE_GPU; distance++) {
            LaneSet *set = &t->sets[*member];
            learn(t, step->order & ORDER_ACQUIRE ? &set->known : &set->heard.by[distance], news.by[distance]);
        }
}

static void fence(Tracer *t, const PlanStep *step, const Indexes *members) {
    VEC_EACH (member, *members) {
        LaneSet *set = &t->sets[*member];
        for (Scope distance = SCOPE_CTA; step->order & ORDER_ACQUIRE && distance <= step->scope; distance++)
            learn(t, &set->known, set->heard.by[distance]);
        for (Scope distance = SCOPE_CTA; step->order & ORDER_RELEASE && distance <= step->scope; distance++)
            learn(t, &set->fenced.by[distance], set->known);
    }
}

static Clock known_to(Tracer *t, const Indexes *members) {
    Clock known = NULL;
    VEC_EACH (member, *members) learn(t, &known, t->sets[*member].known);
    return known;
}

static void add_event(Tracer *t, const PlanStep *step, const Indexes *members) {
    Clock awaits = NULL;
    join(t, &awaits, t->processes[step->process], t->plan->processes.count);
    VEC_PUSH(t->arena, t->causality.events, (Event){step, *members, known_to(t, members), awaits});
}

static bool is_full_fence(const PlanStep *step) {
    return step->kind == DO_FENCE && step->variant == FENCE_MEMORY && !step->object;
}

static void follow_memory_order(Tracer *t, const PlanStep *step) {
    bool is_flag = step->kind == DO_FLAG;
    bool acquires = step->kind == DO_WAIT || step->kind == DO_BAR_WAIT ||
                    ((is_flag || step->kind == DO_PROBE) && step->flags & STEP_READS);
    bool releases = step->kind == DO_ARRIVE || step->kind == DO_BAR_ARRIVE || (is_flag && step->flags & STEP_WRITES);
    if (!acquires && !releases && !is_full_fence(step) && step->kind != DO_SYNC_WARP) return;
    Indexes members = members_of(t, step);
    VEC_EACH (member, members) t->sets[*member].known[*member] = step->time;
    /* What a read acquires depends on its place, so that is no part of what decides the place. */
    if (is_flag) add_event(t, step, &members);
    if (acquires) acquire(t, step, &members);
    if (releases) release(t, step, &members);
    if (is_full_fence(step)) fence(t, step, &members);
    if (is_full_fence(step)) add_event(t, step, &members);
    if (step->kind != DO_SYNC_WARP) return;
    Clock shared = known_to(t, &members);
    VEC_EACH (member, members) learn(t, &t->sets[*member].known, shared);
}

/* To await too much only costs scenarios, so whatever may hold a step up counts. */
static void follow_waits(Tracer *t, const PlanStep *step) {
    size_t processes = t->plan->processes.count;
    Clock *own = &t->processes[step->process];
    (*own)[step->process] = step->time;
    bool waits_for_any =
        (step->kind == DO_BAR_WAIT && step->amount) || (step->kind == DO_FINISH && step->flags & STEP_WARPGROUP);
    for (size_t process = 0; waits_for_any && process < processes; process++)
        join(t, own, t->processes[process], processes);
    if (step->kind == DO_AFTER) join(t, own, t->processes[step->process + (uint32_t)step->object], processes);
    if (step->kind < DO_INIT) return;
    bool is_flag = step->kind == DO_FLAG, only_reads = is_flag && !(step->flags & STEP_WRITES);
    join(t, own, t->writers[step->object], processes);
    if (!only_reads) join(t, own, t->readers[step->object], processes);
    join(t, &(only_reads ? t->readers : t->writers)[step->object], *own, processes);
}

Causality trace_causality(Arena *arena, const Plan *plan) {
    _Static_assert(STEP_PASSED == STEP_READS, "a probe that passes acquires as a read does");
    Tracer t = {.arena = arena,
                .plan = plan,
                .first_set = NEW_ARRAY(arena, uint32_t, plan->actors.count),
                .releases = NEW_ARRAY(arena, Releases, plan->objects.count),
                .processes = NEW_ARRAY(arena, Clock, plan->processes.count),
                .writers = NEW_ARRAY(arena, Clock, plan->objects.count),
                .readers = NEW_ARRAY(arena, Clock, plan->objects.count)};
    for (size_t actor = 0; actor < plan->actors.count; actor++) {
        t.first_set[actor] = (uint32_t)t.causality.sets;
        t.causality.sets += plan->actors.at[actor].sets.count;
    }
    t.sets = NEW_ARRAY(arena, LaneSet, t.causality.sets);
    for (size_t set = 0; set < t.causality.sets; set++)
        t.sets[set].known = NEW_ARRAY(arena, uint32_t, t.causality.sets);
    for (size_t process = 0; process < plan->processes.count; process++)
        t.processes[process] = NEW_ARRAY(arena, uint32_t, plan->processes.count);
    /* A signal takes two ticks of the run's clock. */
    size_t ticks = 2 * plan->steps.count + 1;
    const PlanStep **by_time = NEW_ARRAY(arena, const PlanStep *, ticks);
    VEC_EACH (step, plan->steps) by_time[step->time] = step;
    for (size_t time = 1; time < ticks; time++) {
        if (!by_time[time]) continue;
        follow_memory_order(&t, by_time[time]);
        follow_waits(&t, by_time[time]);
    }
    return t.causality;
}
