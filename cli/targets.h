/* From a command's input and flags to the launches that it is about. */
#ifndef WARPSPIN_CLI_TARGETS_H
#define WARPSPIN_CLI_TARGETS_H
#include "cli/options.h"

typedef struct {
    Subject subject;
    const char *sweep;       /* the swept values, or NULL */
    bool is_preferred_shape; /* the launch before it, with its preferred cluster */
} Target;

typedef struct {
    VEC(Target) list; /* never empty; a sweep comes smallest first */
    Strings inputs;   /* the files that were read */
} Targets;

/* Reads and completes every launch, so that bad input is refused before any search. */
bool targets_load(Arena *arena, Diag *diag, const Options *options, Targets *targets);
/* The same for a command that handles one launch, which is then the first of the list. */
bool targets_load_one(Arena *arena, Diag *diag, const Options *options, Targets *targets);

#endif
