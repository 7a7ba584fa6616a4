/* Runs a program under capture, once for each value of a sweep. */
#ifndef WARPSPIN_CLI_PROGRAM_H
#define WARPSPIN_CLI_PROGRAM_H
#include "cli/options.h"

typedef struct {
    Strings gaps;      /* why launches may be missing */
    Strings unchecked; /* calls of libraries whose kernels have no PTX */
    Strings endings;   /* how the program ended, where it reported a failure */
} Recording;

/* Adds the launches of the options' program to an absolute folder. It fails if there is none. `most_launches` holds
 * unless the options choose a number. */
bool program_record(Arena *arena, Diag *diag, const Options *options, const char *folder, unsigned most_launches,
                    Recording *recording);

/* Template arguments stay, as far as there is room: they often are all that tells kernels apart. */
const char *kernel_title(Arena *arena, const char *name);

#endif
