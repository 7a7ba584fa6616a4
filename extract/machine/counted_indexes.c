#include "extract/machine/counted_indexes.h"

#include "extract/terms/linear.h"
#include "extract/terms/partitions.h"

enum { MOST_GUESSED_FLAGS = 4096 };

/* A tile's items go behind those of the earlier tiles, and have least room if all of those are kept. */
static bool fits_behind_count(const Machine *machine, Totals *totals, const Index *index) {
    const Terms *t = machine->terms;
    Count offset, flags, room;
    CountExtremes all, of_flags;
    count_of(t, index->offset, (Given){{index->guard}}, &offset);
    if (!count_is_long(&offset) || !count_extremes(t, &offset, (Given){{index->guard}}, &all) || all.least < 0)
        return false;
    count_take_flags(&offset, &flags);
    if (!count_extremes(t, &flags, (Given){0}, &of_flags)) return false;
    count_clear(&room);
    room.constant = (uint64_t)(index->last - of_flags.most);
    return count_add(&room, &offset, UINT64_MAX) &&
           is_never_negative(totals, machine->extractor->solver, &room, index->guard);
}

static bool fits_in_partition(Terms *t, const Index *index) {
    Destinations places = destinations_of(t, (Destination){index->guard, index->offset});
    bool fits = places.count > 1;
    VEC_EACH (place, places)
        fits = fits && span_is_within(span_of_sum(t, place->value, place->guard), 0, (uint64_t)index->last);
    return fits;
}

bool fits_as_count(const Machine *machine, Totals *totals, const Index *index) {
    return fits_behind_count(machine, totals, index) || fits_in_partition(machine->terms, index);
}

/* Adds the outcome of each flag that takes the count furthest to one side. */
static void push_to_side(const Bounding *b, const Count *count, Side side, Values *conditions) {
    Terms *t = b->step->terms;
    EACH_ATOM_RUN (run, count)
        for (uint32_t number = run->first; number < run->end; number++) {
            Value flag = count_atom(t, number);
            bool raises = (int64_t)run->factor > 0;
            VEC_PUSH(b->arena, *conditions, raises == (side == ABOVE) ? flag : negation(t, flag));
        }
}

static Value guess_at_extreme(const Bounding *b, const Destination *place, const Count *count, Side side) {
    const Machine *machine = b->step->machine;
    Values conditions = {0};
    VEC_EACH (condition, machine->extraction->conditions) VEC_PUSH(b->arena, conditions, *condition);
    size_t older = conditions.count;
    push_to_side(b, count, side, &conditions);
    if (conditions.count - older > MOST_GUESSED_FLAGS) return known(0);
    if (!solver_guess(machine->extractor->solver, &conditions, place->guard)) return known(0);
    Value all = place->guard;
    for (size_t index = older; index < conditions.count; index++)
        all = apply(machine->terms, T_AND, all, conditions.at[index]);
    return all;
}

/* Only the first that may overrun is tried, since a test that keeps it back most often keeps back all. */
Value guess_counted_overrun(const Bounding *b) {
    Terms *t = b->step->terms;
    VEC_EACH (index, b->indexes) {
        Destinations places = destinations_of(t, (Destination){index->guard, index->offset});
        VEC_EACH (place, places) {
            Given given = {{place->guard}};
            Count count;
            CountExtremes extremes;
            count_of(t, place->value, given, &count);
            if (!has_only_flags(&count) || (places.count == 1 && !count_is_long(&count))) continue;
            count_put_in_given(t, &count, given);
            if (!count_extremes(t, &count, given, &extremes)) continue;
            if (extremes.least < 0 || extremes.most > index->last)
                return guess_at_extreme(b, place, &count, extremes.least < 0 ? BELOW : ABOVE);
        }
    }
    return known(0);
}
