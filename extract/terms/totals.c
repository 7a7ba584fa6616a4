#include "extract/terms/totals.h"

enum { MOST_OTHER_ATOMS = 8 };

/* For a count whose flags all weigh the same: that weight times their total, plus its constant. */
static bool weigh_flags(Totals *totals, const Count *count, Value *value) {
    Terms *t = totals->rewriting.terms;
    uint32_t set[2 * MOST_ATOM_RUNS];
    size_t edges = 0;
    uint64_t flags = 0;
    EACH_ATOM_RUN (run, count) {
        if (!is_flag_run(run)) break;
        if (run->factor != count->runs->factor) return false;
        set[edges++] = run->first;
        set[edges++] = run->end;
        flags += run->end - run->first;
    }
    *value = known(count->constant);
    if (!flags) return true;
    uint32_t *name = map_slot(totals->rewriting.arena, &totals->names, set, edges * sizeof *set);
    if (!*name) *name = (uint32_t)totals->names.count;
    Value any = term_leaf(t, T_OPAQUE, TOTAL_KEY | *name, sizeof(uint32_t), 0);
    Value total = choose(t, apply_to(t, T_ULT, any, flags + 1), any, known(flags));
    *value = apply(t, T_ADD, apply_to(t, T_MUL, total, count->runs->factor), *value);
    return true;
}

static bool replace_count(void *context, uint32_t id, Value *result) {
    Totals *totals = context;
    const Terms *terms = totals->rewriting.terms;
    if (terms->all.at[id].op != T_ADD && terms->all.at[id].op != T_SUB) return false;
    Count count;
    count_of(terms, (Value){0, id}, (Given){0}, &count);
    return count_is_long(&count) && has_only_flags(&count) && weigh_flags(totals, &count, result);
}

void totals_begin(Totals *totals, Terms *terms) {
    *totals =
        (Totals){.rewriting = {.terms = terms, .arena = arena_new(), .replace = replace_count, .context = totals}};
}

void totals_end(Totals *totals) { arena_free(totals->rewriting.arena); }

Value with_totals(Totals *totals, Value value) { return rewritten(&totals->rewriting, value); }

bool is_never_negative(Totals *totals, Solver *solver, const Count *count, Value given) {
    Terms *t = totals->rewriting.terms;
    CountExtremes extremes;
    if (!count_extremes(t, count, (Given){{given}}, &extremes)) return false;
    if (extremes.least >= 0) return true;
    Value value;
    if (!count_with_totals(totals, count, &value)) return false;
    return solver_refutes_totals(solver, apply(t, T_AND, with_totals(totals, given), apply_to(t, T_SLT, value, 0)));
}

bool count_with_totals(Totals *totals, const Count *count, Value *value) {
    Terms *t = totals->rewriting.terms;
    if (!weigh_flags(totals, count, value)) return false;
    unsigned others = 0;
    EACH_ATOM_RUN (run, count)
        for (uint32_t number = run->first; number < run->end && !is_flag_run(run); number++) {
            if (++others > MOST_OTHER_ATOMS) return false;
            Value atom = with_totals(totals, count_atom(t, number));
            *value = apply(t, T_ADD, apply_to(t, T_MUL, atom, run->factor), *value);
        }
    return true;
}
