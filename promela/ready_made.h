/* The verifiers that were built with the program. */
#ifndef WARPSPIN_PROMELA_READY_MADE_H
#define WARPSPIN_PROMELA_READY_MADE_H
#include "promela/listing.h"

typedef enum { VERIFIER_STALL, VERIFIER_FULL, VERIFIER_GRAPH } VerifierKind;

/* What `spin -V` printed when they were made. */
const char *ready_made_spin_version(void);
/* A descriptor of an executable that has room for the model, or -1. It stays open. */
int ready_made_verifier(const Room *needed, VerifierKind kind);

#endif
