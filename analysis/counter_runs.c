/* A counter that gives out tickets, or that is reset, has a history of runs: equal additions, and spins that wait for a
 * sum. Within a run, a phase ends only where some spin or ticket could tell one count from the next. So the orders
 * within a phase are one scenario, and the search still finds every step that could run in another. */
#include "analysis/plan.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

typedef VEC(PlanStep *) History;

typedef struct {
    Plan *plan;
    Arena *arena;
    History all;         /* the steps that run, in their order */
    History *histories;  /* by object */
    bool *keeps_phases;  /* by object: it stays as it was numbered */
    PlanStep *originals; /* all steps, likewise */
} Counters;

/* Consecutive steps of one flag's history. */
typedef struct {
    PlanStep **first, **end;
} Span;

static bool is_addition(const PlanStep *step) { return step->op->mode == MODE_UPDATE && step->op->flag.addend; }
static bool is_ticket(const PlanStep *step) { return is_addition(step) && !(step->op->flags & IS_COMMUTING); }
static bool is_counted_spin(const PlanStep *step) { return op_is_counted_spin(step->op); }
static bool counts(const PlanStep *step) {
    return step->op->flags & IS_COMMUTING || is_ticket(step) || is_counted_spin(step);
}

/* The longest that starts at `first`. It may be empty. */
static Span run_from(const History *history, PlanStep **first) {
    Span run = {first, first};
    while (run.end < history->at + history->count && counts(*run.end)) run.end++;
    return run;
}

/* What each of its writes adds, if that is one known number and a spin could not see the sum wrap; otherwise 0. */
static uint32_t addend_of(Span run) {
    uint32_t addend = 0;
    bool has_spin = false;
    for (PlanStep **entry = run.first; entry < run.end; entry++) {
        uint32_t own = (*entry)->op->flag.addend;
        has_spin |= is_counted_spin(*entry);
        if (is_counted_spin(*entry)) continue;
        if (!own || (addend && own != addend)) return 0;
        addend = own;
    }
    return has_spin && (uint64_t)addend * (uint64_t)(run.end - run.first) >= 1 << 30 ? 0 : addend;
}

/* How far an addition moves the counter, in the units of its reach. */
static int64_t length_of(const Op *addition) {
    if (addition->space != SPACE_SHARED) return 1;
    bool goes_down = addition->flag.bytes == sizeof(int32_t) && (int32_t)addition->flag.addend < 0;
    return goes_down ? -(int64_t)(int32_t)addition->flag.addend : addition->flag.addend;
}

/* Tickets of any amounts, of which all but the last would do the same at any other place but the last. */
static bool is_reference_count(Span run) {
    int64_t total = 0;
    for (PlanStep **entry = run.first; entry < run.end; entry++) {
        const Op *op = (*entry)->op;
        bool goes_same_way = (int32_t)(op->flag.addend ^ (*run.first)->op->flag.addend) >= 0;
        if (!is_ticket(*entry) || op->space != SPACE_SHARED || !goes_same_way) return false;
        total += length_of(op);
    }
    int64_t before = 0;
    for (PlanStep **entry = run.first; entry + 1 < run.end; entry++) {
        const Op *op = (*entry)->op;
        if (op->flag.reach.earlier < before || op->flag.reach.later < total - before - length_of(op) - 1) return false;
        before += length_of(op);
    }
    return total;
}

/* How many of the `writes` before it a spin cannot do without. */
static int32_t needed_by(const PlanStep *spin, int32_t writes, uint32_t addend) {
    uint32_t spare = (spin->op->flag.excess - 1) / addend;
    return writes - (int32_t)MIN(spare, (uint32_t)writes);
}

/* By a number of additions: the phase that follows them, counted from the run's first. A run with no common
 * addend is a reference count. */
static const int32_t *phases_of(Arena *arena, Span run, uint32_t addend, int32_t additions) {
    int32_t *phases = NEW_ARRAY(arena, int32_t, (size_t)additions + 1);
    int32_t writes = 0;
    if (!addend) phases[additions - 1] = 1;
    for (PlanStep **entry = run.first; addend && entry < run.end; entry++) {
        const Op *op = (*entry)->op;
        if (is_counted_spin(*entry)) phases[needed_by(*entry, writes, addend)] = 1;
        if (is_ticket(*entry)) {
            phases[MAX(writes - op->flag.reach.earlier / length_of(op), 0)] = 1;
            phases[MIN(writes + op->flag.reach.later / length_of(op) + 1, additions)] = 1;
        }
        writes += is_addition(*entry);
    }
    phases[0] = 0;
    phases[additions] = 1;
    for (int32_t write = 1; write <= additions; write++) phases[write] += phases[write - 1];
    return phases;
}

static int by_step(const void *a, const void *b) { return COMPARE(*(PlanStep *const *)a, *(PlanStep *const *)b); }

/* Nothing reads only some of a phase's writes. Numbered by process, they give one model in whichever order they ran. */
static void number_writes_by_process(Arena *arena, Span run) {
    History writes = {0};
    for (PlanStep **entry = run.first; entry < run.end; entry++)
        if (is_addition(*entry)) VEC_PUSH(arena, writes, *entry);
    for (size_t first = 0, end; first < writes.count; first = end) {
        int32_t number = writes.at[first]->bytes;
        for (end = first + 1; end < writes.count && writes.at[end]->phase == writes.at[first]->phase;) end++;
        qsort(&writes.at[first], end - first, sizeof(PlanStep *), by_step);
        for (size_t index = first; index < end; index++) writes.at[index]->bytes = number++;
    }
}

/* Returns the phase after the run's last. */
static int32_t number_run(Counters *counters, Span run, uint32_t addend, int32_t first_phase) {
    int32_t additions = 0;
    for (PlanStep **entry = run.first; entry < run.end; entry++) additions += is_addition(*entry);
    assert(additions > 0);
    const int32_t *phases = phases_of(counters->arena, run, addend, additions);
    int32_t writes = 0;
    for (PlanStep **entry = run.first; entry < run.end; entry++) {
        PlanStep *step = *entry;
        if (is_counted_spin(step)) {
            /* Later counts can only tell it more. */
            int32_t needed = needed_by(step, writes, addend);
            step->bytes -= writes - needed;
            step->phase = first_phase + phases[needed];
            step->flags |= STEP_AT_LEAST;
            continue;
        }
        bool starts_phase = !writes || phases[writes - 1] != phases[writes];
        bool ends_phase = phases[writes + 1] != phases[writes];
        /* Its place in the phase is open, and so is what it observes. It is taken to observe nothing. */
        if (!starts_phase || !ends_phase) step->flags &= ~STEP_READS;
        step->phase = first_phase + phases[writes++];
    }
    number_writes_by_process(counters->arena, run);
    return first_phase + phases[additions];
}

/* Steps that are not counted share a phase if they did before. */
static void number_history(Counters *counters, const History *history) {
    int32_t next_phase = 0;
    int32_t old_phase = -1;
    for (PlanStep **entry = history->at; entry < history->at + history->count;) {
        Span run = run_from(history, entry);
        uint32_t addend = addend_of(run);
        if (addend || is_reference_count(run)) {
            next_phase = number_run(counters, run, addend, next_phase);
            old_phase = -1;
            entry = run.end;
            continue;
        }
        for (PlanStep **end = MAX(run.end, entry + 1); entry < end; entry++) {
            if ((*entry)->phase != old_phase) next_phase++;
            old_phase = (*entry)->phase;
            (*entry)->phase = next_phase - 1;
        }
    }
}

static bool holds_up_later_phases(const PlanStep *step) {
    if (step->kind == DO_FLAG) return !(step->flags & STEP_AT_LEAST);
    return step->kind == DO_ARRIVE || step->kind == DO_BAR_ARRIVE;
}

/* By process: the end of the steps that run before `last` in every schedule that keeps to the phases. */
static const uint32_t *forerunners_of(const Counters *counters, const PlanStep *last) {
    const Plan *plan = counters->plan;
    uint32_t *ends = NEW_ARRAY(counters->arena, uint32_t, plan->processes.count);
    int32_t *phases_over = NEW_ARRAY(counters->arena, int32_t, plan->objects.count);
    for (size_t place = counters->all.count; place--;) {
        const PlanStep *step = counters->all.at[place];
        uint32_t index = (uint32_t)(step - plan->steps.at);
        bool is_awaited = holds_up_later_phases(step) && step->phase < phases_over[step->object];
        if (step == last || is_awaited) ends[step->process] = MAX(ends[step->process], index + 1);
        if (index >= ends[step->process]) continue;
        /* A signal is issued in any phase. */
        if (has_phase(step) && step->kind != DO_SIGNAL)
            phases_over[step->object] = MAX(phases_over[step->object], step->phase);
        if (step->kind != DO_AFTER) continue;
        uint32_t other = step->process + (uint32_t)step->object;
        ends[other] = MAX(ends[other], plan->processes.at[other].first + (uint32_t)step->phase);
    }
    return ends;
}

/* Its lanes then see nothing older than that addition [PTX ISA, Coherence]. */
static bool follows_own_addition(Span run, PlanStep **spin) {
    for (PlanStep **entry = run.first; entry < spin; entry++)
        if (is_addition(*entry) && (*entry)->actor == (*spin)->actor && !((*spin)->lanes & ~(*entry)->lanes))
            return true;
    return false;
}

/* A counted spin belongs to no phase, so the search would not notice if it could meet a value from outside its run. */
static bool spins_keep_to_run(const Counters *counters, const History *history, Span run) {
    PlanStep **next_write = run.end;
    PlanStep **end = history->at + history->count;
    while (next_write < end && !((*next_write)->flags & STEP_WRITES)) next_write++;
    const uint32_t *forerunners = NULL;
    for (PlanStep **entry = run.first; entry < run.end; entry++) {
        const PlanStep *step = *entry;
        if (!(step->flags & STEP_AT_LEAST)) continue;
        if (run.first != history->at && !follows_own_addition(run, entry)) return false;
        if (next_write == end) continue;
        /* Another of the next write's phase could come first. */
        if (counts(*next_write)) return false;
        if (!forerunners) forerunners = forerunners_of(counters, *next_write);
        if (step - counters->plan->steps.at >= forerunners[step->process]) return false;
    }
    return true;
}

static bool spins_keep_to_runs(const Counters *counters, const History *history) {
    for (PlanStep **entry = history->at; entry < history->at + history->count;) {
        Span run = run_from(history, entry);
        if (!spins_keep_to_run(counters, history, run)) return false;
        entry = MAX(run.end, entry + 1);
    }
    return true;
}

static void restore(Counters *counters, uint32_t object) {
    counters->keeps_phases[object] = true;
    VEC_EACH (step, counters->histories[object]) **step = counters->originals[*step - counters->plan->steps.at];
}

static int by_time(const void *a, const void *b) {
    return COMPARE((*(PlanStep *const *)a)->time, (*(PlanStep *const *)b)->time);
}

/* A pure counter is numbered already. An old value, a hang or a second width needs the exact order. */
static bool fixes_phases(const Plan *plan, const PlanStep *step) {
    return !step->time || step->flags & STEP_AT_LEAST || step->op->flag.age || spans_cells(plan, step);
}

static void list_histories(Counters *counters) {
    Plan *plan = counters->plan;
    VEC_EACH (step, plan->steps) {
        if (step->time) VEC_PUSH(counters->arena, counters->all, step);
        if (step->kind == DO_FLAG && fixes_phases(plan, step)) counters->keeps_phases[step->object] = true;
    }
    VEC_SORT(counters->all, by_time);
    VEC_EACH (step, counters->all)
        if ((*step)->kind == DO_FLAG) VEC_PUSH(counters->arena, counters->histories[(*step)->object], *step);
}

/* Such a read is blamed only if its lanes have heard of the write, so to observe less before it could hide that. */
static bool has_payload(const Plan *plan) {
    uint32_t first = UINT32_MAX;
    VEC_EACH (step, plan->steps)
        if (step->kind == DO_FLAG && (is_ticket(step) || is_counted_spin(step))) first = MIN(first, step->op->time);
    VEC_EACH (step, plan->steps) {
        bool is_payload = step->kind == DO_ACCESS && plan->classes.at[step->object].traits.flags & IS_PAYLOAD;
        if (is_payload && step->op[step->op_count - 1].time >= first) return true;
    }
    return false;
}

static void merge_phases(Counters *counters) {
    size_t objects = counters->plan->objects.count;
    for (uint32_t object = 0; object < objects; object++)
        if (!counters->keeps_phases[object]) number_history(counters, &counters->histories[object]);
    /* One flag's phases may be what keeps the spins of another in place. */
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t object = 0; object < objects; object++) {
            if (counters->keeps_phases[object] || spins_keep_to_runs(counters, &counters->histories[object])) continue;
            restore(counters, object);
            has_changed = true;
        }
    }
}

void plan_counter_runs(Plan *plan) {
    if (!plan->survey->merges_counts || !plan->flag_writes || has_payload(plan)) return;
    Arena *arena = arena_new();
    Counters counters = {.plan = plan,
                         .arena = arena,
                         .histories = NEW_ARRAY(arena, History, plan->objects.count),
                         .keeps_phases = NEW_ARRAY(arena, bool, plan->objects.count),
                         .originals = arena_copy(arena, plan->steps.at, plan->steps.count * sizeof(PlanStep))};
    list_histories(&counters);
    merge_phases(&counters);
    VEC_EACH (step, plan->steps) {
        if (step->kind != DO_FLAG) continue;
        /* One phase more, as the last step may complete its own. */
        Object *flag = &plan->objects.at[step->object];
        flag->phases = MAX(flag->phases, (uint32_t)step->phase + 2);
        plan->has_blind_tickets |= is_ticket(step) && !(step->flags & STEP_READS);
    }
    arena_free(arena);
}
