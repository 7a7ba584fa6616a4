/* A counterexample is believed only once the interpreter, which knows nothing of plans and models, has run it too. */
#ifndef WARPSPIN_CHECK_REPLAY_H
#define WARPSPIN_CHECK_REPLAY_H
#include "analysis/trail.h"
#include "extract/extract.h"

/* Runs the trail's schedule in these clusters, under its scenario's conditions. NULL if that leads where SPIN said;
 * otherwise why not. */
const char *replay(Arena *arena, Diag *diag, Extractor *extractor, Values conditions, Indexes clusters,
                   const Trail *trail);

#endif
