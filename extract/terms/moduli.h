/* Recognizes a remainder by a constant in the ways that compilers write it. */
#ifndef WARPSPIN_EXTRACT_TERMS_MODULI_H
#define WARPSPIN_EXTRACT_TERMS_MODULI_H
#include "extract/terms/term.h"

typedef struct {
    uint64_t divisor; /* 0 if the term is no remainder */
    bool is_signed;   /* it then has the sign of the dividend */
} Modulus;

/* Of the low 32 bits of a difference, whose first operand is then the dividend. */
Modulus modulus_of(const Terms *terms, const Term *difference);

#endif
