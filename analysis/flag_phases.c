/* The phases of a flag, within each of which its steps commute, and the writes that each of its reads learns from. */
#include "analysis/plan.h"

#include <assert.h>
#include <glib.h>
#include <string.h>

/* What each write adds, if all add the same and all reads wait for some sum; otherwise 0. */
static uint32_t common_addend(const FlagHistory *history) {
    uint32_t amount = 0;
    VEC_EACH (entry, *history) {
        const Op *op = (*entry)->op;
        bool is_counted = op->flags & IS_COMMUTING ? op->flag.addend : op_is_counted_spin(op);
        if (!is_counted || op->flag.bytes != history->at[0]->op->flag.bytes) return 0;
        if (!(op->flags & IS_COMMUTING)) continue;
        if (amount && amount != op->flag.addend) return 0;
        amount = op->flag.addend;
    }
    return (uint64_t)amount * history->count < 1 << 30 ? amount : 0;
}

/* A phase ends with each addition that lets some read pass. The read waits for that phase and, as later values can only
 * tell it more, learns from the additions up to there. Additions commute, so only their number matters [PTX ISA,
 * Atomicity]. */
static uint32_t number_counter_phases(Plan *plan, const FlagHistory *history, uint32_t addend) {
    assert(addend > 0);
    int32_t first = (int32_t)plan->flag_writes;
    int32_t writes = 0;
    /* By a number of additions: at first whether a phase ends there, and then the phase that follows. */
    int32_t *phases = NEW_ARRAY(plan->arena, int32_t, history->count + 1);
    VEC_EACH (entry, *history) {
        PlanStep *step = *entry;
        step->amount = first;
        if (!(step->flags & STEP_READS)) {
            step->bytes = first + writes++;
            continue;
        }
        uint32_t spare = (step->op->flag.excess - 1) / addend;
        int32_t needed = writes - (int32_t)MIN(spare, (uint32_t)writes);
        step->bytes = first + needed;
        step->flags |= STEP_AT_LEAST;
        phases[needed] = needed != 0;
    }
    phases[writes] = 1;
    for (int32_t write = 1; write <= writes; write++) phases[write] += phases[write - 1];
    VEC_EACH (entry, *history) (*entry)->phase = phases[(*entry)->bytes - first];
    plan->flag_writes += (uint32_t)writes;
    return (uint32_t)phases[writes];
}

/* Numbers the writes in coherence order, and gives each step those that it reads or continues. A plain store ends what
 * earlier writes released; an atomic passes it on [PTX ISA, Coherence Order; Observation Order]. */
static void number_writes(Plan *plan, const FlagHistory *history) {
    PlanStep **order = NEW_ARRAY(plan->arena, PlanStep *, history->count);
    const PlanStep **sources = NEW_ARRAY(plan->arena, const PlanStep *, history->count);
    size_t writes = 0;
    for (size_t index = 0; index < history->count; index++) {
        PlanStep *step = history->at[index];
        size_t place = writes - MIN((size_t)step->op->flag.age, writes);
        sources[index] = place ? order[place - 1] : NULL;
        if (!(step->flags & STEP_WRITES)) continue;
        memmove(order + place + 1, order + place, (writes - place) * sizeof(PlanStep *));
        order[place] = step;
        writes++;
    }
    int32_t first = (int32_t)plan->flag_writes;
    int32_t oldest = first;
    for (size_t place = 0; place < writes; place++) {
        order[place]->bytes = first + (int32_t)place;
        if (order[place]->op->mode == MODE_WRITE) oldest = order[place]->bytes;
        order[place]->amount = oldest;
    }
    for (size_t index = 0; index < history->count; index++) {
        PlanStep *step = history->at[index];
        if (step->flags & STEP_WRITES) continue;
        step->amount = sources[index] ? sources[index]->amount : first;
        step->bytes = sources[index] ? sources[index]->bytes + 1 : first;
    }
    plan->flag_writes += (uint32_t)writes;
}

/* With several cells, or more writes than it awaited, it is not known which values a spin rejects. */
static void mark_blocking_spins(const Plan *plan, const FlagHistory *history) {
    int32_t writes = 0;
    VEC_EACH (entry, *history) {
        PlanStep *step = *entry;
        bool sees_awaited = step->amount && step->amount == writes && !step->op->flag.age;
        if (sees_awaited && !spans_cells(plan, step)) step->flags |= STEP_BLOCKS;
        if (step->flags & STEP_WRITES) writes++;
    }
}

/* Whether the flag is one word, whose values come in the order of the run. */
static bool has_plain_history(const FlagHistory *history) {
    VEC_EACH (entry, *history) {
        const Op *op = (*entry)->op;
        const Op *first = history->at[0]->op;
        if (op->flag.age || op->address != first->address || op->flag.bytes != first->flag.bytes) return false;
    }
    return true;
}

/* The first phase from which the spin at `place` rejects all, given that it rejects what the writes from the time
 * `since` on replaced in this run. Additions that differ have other partial sums in other runs. */
static int32_t first_rejected_phase(const FlagHistory *history, size_t place, uint32_t since) {
    const PlanStep *later = NULL;
    while (place--) {
        const PlanStep *write = history->at[place];
        if (!(write->flags & STEP_WRITES)) continue;
        bool share_phase = later && later->phase == write->phase;
        bool add_alike = share_phase && write->op->flag.addend && write->op->flag.addend == later->op->flag.addend;
        if (write->op->time < since || (share_phase && !add_alike)) return write->phase + 1;
        later = write;
    }
    return 0;
}

static void reject_from(PlanStep *spin, int32_t phase) {
    assert(phase <= spin->phase);
    spin->variant = phase ? (uint8_t)MIN(spin->phase - phase, REJECTS_ALL - 1) : REJECTS_ALL;
}

void note_rejections(Plan *plan, const FlagHistory *history) {
    if (!plan->survey->rejections || !has_plain_history(history)) return;
    for (size_t place = 0; place < history->count; place++) {
        PlanStep *step = history->at[place];
        uint32_t since = map_get(plan->survey->rejections, KEY(step->op->time));
        if (!since || step->flags & STEP_AT_LEAST || spans_cells(plan, step)) continue;
        reject_from(step, first_rejected_phase(history, place, since));
        plan->has_rejections = true;
    }
}

/* Reads commute with reads, and additions that nobody reads with each other. */
static uint32_t number_phases(Plan *plan, const FlagHistory *history) {
    uint32_t addend = common_addend(history);
    if (addend) return number_counter_phases(plan, history, addend);
    int32_t phase = -1;
    const PlanStep *previous = NULL;
    VEC_EACH (entry, *history) {
        PlanStep *step = *entry;
        bool both_add = previous && previous->op->flags & step->op->flags & IS_COMMUTING && !previous->op->flag.age &&
                        !step->op->flag.age;
        bool both_read = previous && previous->flags == STEP_READS && step->flags == STEP_READS;
        if (!both_add && !both_read) phase++;
        step->phase = phase;
        previous = step;
    }
    mark_blocking_spins(plan, history);
    number_writes(plan, history);
    return (uint32_t)(phase + 1);
}

static const PlanStep *step_in_whole(const Plan *plan, const PlanStep *step) {
    const Plan *whole = plan->options.whole;
    uint32_t number = map_get(&whole->flag_steps, KEY((uintptr_t)step->op, plan->objects.at[step->object].address));
    return number ? &whole->steps.at[number - 1] : NULL;
}

static int by_value(const void *a, const void *b) { return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b); }

static void sort_without_repeats(Indexes *numbers) {
    VEC_SORT(*numbers, by_value);
    size_t kept = 0;
    VEC_EACH (number, *numbers)
        if (!kept || *number != numbers->at[kept - 1]) numbers->at[kept++] = *number;
    numbers->count = kept;
}

static int32_t count_below(const Indexes *sorted, int32_t bound) {
    size_t low = 0;
    size_t high = sorted->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((int32_t)sorted->at[middle] < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low;
}

/* An excerpt's steps keep the order that they have in the whole, and the phases and writes of others drop out. */
static uint32_t inherit_phases(Plan *plan, const FlagHistory *history) {
    Indexes phases = {0};
    Indexes writes = {0};
    VEC_EACH (entry, *history) {
        const PlanStep *original = step_in_whole(plan, *entry);
        assert(original);
        if (!(original->flags & STEP_AT_LEAST)) VEC_PUSH(plan->arena, phases, (uint32_t)original->phase);
        if (original->flags & STEP_WRITES) VEC_PUSH(plan->arena, writes, (uint32_t)original->bytes);
    }
    sort_without_repeats(&phases);
    sort_without_repeats(&writes);
    int32_t first = (int32_t)plan->flag_writes;
    VEC_EACH (entry, *history) {
        PlanStep *step = *entry;
        const PlanStep *original = step_in_whole(plan, step);
        step->flags = original->flags & (STEP_READS | STEP_WRITES | STEP_AT_LEAST);
        step->phase = count_below(&phases, original->phase);
        int32_t rejected = original->variant == REJECTS_ALL ? original->phase : original->variant;
        if (rejected) reject_from(step, count_below(&phases, original->phase - rejected));
        step->amount = first + count_below(&writes, original->amount);
        step->bytes = first + count_below(&writes, original->bytes);
    }
    plan->flag_writes += (uint32_t)writes.count;
    return (uint32_t)phases.count;
}

uint32_t number_flag_steps(Plan *plan, const FlagHistory *history) {
    if (plan->options.whole) return inherit_phases(plan, history);
    VEC_EACH (entry, *history)
        *map_slot(plan->arena, &plan->flag_steps,
                  KEY((uintptr_t)(*entry)->op, plan->objects.at[(*entry)->object].address)) =
            (uint32_t)(*entry - plan->steps.at) + 1;
    return number_phases(plan, history);
}

bool runs_in_whole(const Plan *plan, const PlanStep *step) { return !plan->options.whole || step_in_whole(plan, step); }
