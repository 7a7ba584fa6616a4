/* The ops of an instruction as one statement of models/warpspin.pml. */
#ifndef WARPSPIN_PROMELA_STATEMENT_TEXT_H
#define WARPSPIN_PROMELA_STATEMENT_TEXT_H
#include "promela/operands.h"

/* The text for the first of `available` neighbours that share a guard. Sets `taken` to how many of them it says. */
const char *statement_text(Operands *operands, const Statement *first, size_t available, size_t *taken);

/* "ASSUME_FRESH_PARITY" */
const char *assumption_constant(Assumption assumption);

#endif
