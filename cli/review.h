/* What diff, suggest and mutate share. They take the options of check. */
#ifndef WARPSPIN_CLI_REVIEW_H
#define WARPSPIN_CLI_REVIEW_H
#include "cli/targets.h"

/* Refuses the options of check that mean nothing here, and reads the launches: with `only_one`, a single launch. */
bool review_load(Arena *arena, Diag *diag, const Options *options, bool only_one, Targets *targets);

#endif
