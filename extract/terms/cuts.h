/* PTX cuts each result down to its type. These look through such cuts. */
#ifndef WARPSPIN_EXTRACT_TERMS_CUTS_H
#define WARPSPIN_EXTRACT_TERMS_CUTS_H
#include "extract/terms/term.h"

/* How many low bits a term keeps of its first operand, if it only truncates or extends that; otherwise 0. */
static inline unsigned kept_bits(const Terms *terms, const Term *term) {
    if (term->op != T_AND && term->op != T_SEXT) return 0;
    Value second = as_value(terms, term->operands[1]);
    if (term->op == T_SEXT) return (unsigned)second.bits;
    bool is_low_mask = !second.term && !(second.bits & (second.bits + 1));
    return is_low_mask ? (unsigned)__builtin_popcountll(second.bits) : 0;
}

/* The term without the cuts that leave its low `bits` alone. */
static inline const Term *uncut(const Terms *terms, uint32_t id, unsigned bits) {
    const Term *term = &terms->all.at[id];
    while (kept_bits(terms, term) >= bits) term = &terms->all.at[term->operands[0]];
    return term;
}

#endif
