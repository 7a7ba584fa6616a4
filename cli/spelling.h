/* What a mistyped word was probably meant to be. */
#ifndef WARPSPIN_CLI_SPELLING_H
#define WARPSPIN_CLI_SPELLING_H
#include "base/vec.h"

/* " (did you mean 'PREFIXNAME'?)" for the nearest of the names, or "" if none is near. */
const char *did_you_mean(Arena *arena, const char *typed, const char *prefix, Strings names);

#endif
