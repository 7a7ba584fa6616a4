/* A tile's index goes through many divisions before it bounds a loop, and Z3 is lost among those. But the index has
 * few values and the bounds fewer, so a question about them splits into a few plain ones. */
#ifndef WARPSPIN_EXTRACT_TERMS_SPLITTING_H
#define WARPSPIN_EXTRACT_TERMS_SPLITTING_H
#include "extract/terms/solver.h"

typedef struct {
    Values conditions;
    Value and_also;
} Question;
typedef VEC(Question) Questions;

/* Gives questions of which some is possible if this one is. They leave out the conditions that share no unknown with
 * it, even through others. False if no unknown is fit to split on. */
bool split_question(Terms *terms, Arena *arena, Question question, Questions *cases);

#endif
