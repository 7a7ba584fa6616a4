/* Printing a model, editing it, and running it with stock SPIN. */
#ifndef WARPSPIN_TESTS_STOCK_SPIN_H
#define WARPSPIN_TESTS_STOCK_SPIN_H
#include "tests/framed.h"

#define IN_FOLDER(...) RUN_PROGRAM("env", "-C", temp_folder(), __VA_ARGS__)

/* The library is left beside it. */
const char *printed(Arena *arena, const char *input, const char *flags);
const char *framed_model(Arena *arena, const char *target, const char *flags, const char *body);
/* Replaces the one match of the pattern, whose ^ and $ match at each line. */
const char *edited(Arena *arena, const char *text, const char *pattern, const char *replacement);
/* The assertion that stock SPIN's verifier fails, or "verified". tcc, if it is there, compiles it much sooner. */
const char *stock_outcome_with(Arena *arena, const char *text, const char *definition);
const char *stock_outcome(Arena *arena, const char *text);
/* Both stock SPIN and `warpspin check` give it. */
void assert_outcome(Arena *arena, const char *text, const char *outcome);

#endif
