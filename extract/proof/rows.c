/* A buffer in which each cluster has a row, of a length that is unknown. Only the guards keep a lane within its row. */
#include "extract/proof/ownership.h"

#define LONGEST_BUFFER (UINT64_C(1) << 60)

/* The length of a row, if an addend is a multiple of the cluster's index times some input; or 0. */
static Value row_length(Ownership *o, const Addend *addend) {
    Unknowns *unknowns = &o->proof->unknowns;
    Term product = o->terms->all.at[addend->atom];
    uint32_t cluster = cluster_value(unknowns).term;
    if (product.op != T_MUL || addend->factor <= 0 || !cluster) return known(0);
    if (product.operands[0] != cluster && product.operands[1] != cluster) return known(0);
    Value count = as_value(o->terms, product.operands[product.operands[0] == cluster]);
    Indexes leaves = {0};
    term_leaves(o->terms, o->arena, count, &leaves);
    VEC_EACH (leaf, leaves)
        if (*leaf == cluster) return known(0);
    bool may_wrap = highest(o->terms, count) > LONGEST_BUFFER / unknowns->clusters / (uint64_t)addend->factor;
    if (may_wrap || !is_fixed(unknowns, count)) return known(0);
    return apply_to(o->terms, T_MUL, count, (uint64_t)addend->factor);
}

static bool keeps_to_row(Ownership *o, const BufferUse *use, Value start, Value length) {
    Terms *t = o->terms;
    const GlobalAccess *access = use->access;
    if (access->map) return false;
    Values conditions = {use->edge->conditions.at, access->conditions, access->conditions};
    EACH_LANE (lane, access->lanes) {
        Value offset = apply(t, T_SUB, access->addresses[lane], start);
        Value is_past = apply(t, T_SLT, apply_to(t, T_SUB, length, access->size), offset);
        Value is_outside = apply(t, T_OR, apply_to(t, T_SLT, offset, 0), is_past);
        Value strays = apply(t, T_AND, is_outside, access->guards[lane]);
        if (has_time(o) && !integers_allow(o->proof->unknowns.integers, &conditions, strays)) continue;
        o->meeting = (Values){0};
        VEC_EACH (condition, conditions) VEC_PUSH(o->arena, o->meeting, *condition);
        VEC_PUSH(o->arena, o->meeting, strays);
        return false;
    }
    return true;
}

bool rows_keep_clusters_apart(Ownership *o) {
    const GlobalAccess *first = o->uses.at[0].access;
    if (takes_tiles(o->proof) || first->map) return false;
    Linear address = linear_of(o->terms, first->addresses[first_lane(first->lanes)]);
    EACH_ADDEND (addend, &address) {
        Value length = row_length(o, addend);
        if (!length.term) continue;
        Value start = apply_to(o->terms, T_MUL, (Value){0, addend->atom}, (uint64_t)addend->factor);
        start = apply_to(o->terms, T_ADD, start, o->area->address);
        VEC_EACH (use, o->uses)
            if (!keeps_to_row(o, use, start, length)) return false;
        return true;
    }
    return false;
}
