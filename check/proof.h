/* Loops of any length. Scenarios go from the smallest sizes up and never end, so a proof takes their place. */
#ifndef WARPSPIN_CHECK_PROOF_H
#define WARPSPIN_CHECK_PROOF_H
#include "check/worklist.h"

typedef enum {
    PROOF_HOLDS,
    PROOF_REFUTED,  /* a run has shown an error */
    PROOF_DOUBTED,  /* something may go wrong, but no run has shown it */
    PROOF_DECLINED, /* the kernel or the time is beyond a proof */
} ProofResult;

/* Covers all the scenarios of the launch. If it fails, `obstacle` says where and why. */
ProofResult prove_launch(Check *check, Obstacle *obstacle);
/* Likewise, with one quick try that leaves nothing out. It looks for no error, and says nothing if it fails. */
bool prove_briskly(Check *check);
/* Gives that proof a head start. */
void begin_brisk_proof(Check *check);
/* For --all-sizes. It adds a note, an error or an obstacle. */
void prove_all_sizes(Check *check);

/* graph_search.c: what SPIN finds in a closed graph. Assumptions that it uses go in the report. */
Doubts search_graph(Check *check, Arena *arena, const Proof *proof);
/* refute.c: runs the kernel at the smallest sizes that the doubts allow, and adopts the first errors that show. */
bool refute(Check *check, Proof *proof, const Doubts *doubts, const FreeSizes *sizes, int64_t deadline);
/* Puts the errors at the smallest parameters that have any in the place of those that scenarios have found. */
void shrink_errors(Check *check);
/* Puts those errors first in the report, and the proof's warnings last, unless a scenario has found the same. */
void publish_refutations(Check *check);

#endif
