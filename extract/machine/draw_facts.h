/* Questions to the solver that take in what is known of draws. */
#ifndef WARPSPIN_EXTRACT_MACHINE_DRAW_FACTS_H
#define WARPSPIN_EXTRACT_MACHINE_DRAW_FACTS_H
#include "extract/machine/extractor.h"
#include "extract/terms/rewrite.h"

/* A question is built from the parts that `question_part` has given. In a lemma, those have stand-ins for their
 * unknowns, so all lanes ask the same question and the solver hears it once. */
typedef struct {
    Extractor *extractor;
    const DrawLog *log;
    bool is_lemma;
    Rewriting rewriting;
    VEC(const Draw *) draws; /* those that the parts depend on */
    uint64_t stand_ins;
} Question;

typedef enum { SMALL_EFFORT, FULL_EFFORT } Effort;

void question_begin(Question *question, Extractor *extractor, const DrawLog *log, bool is_lemma);
Value question_part(Question *question, Value value);
/* Ends the question. The result holds if the condition and the facts about its draws do. */
Value question_with_facts(Question *question, Value condition);
/* Ends a lemma. True only if its condition holds for no input and in no order. */
bool question_is_refuted(Question *question, Value condition, Effort effort);

/* The inputs for which every draw is from one of its counters. No error may rest on another. */
Value draws_keep_to_counters(Terms *terms, const DrawLog *log);
/* The lemma of one condition. */
bool draws_rule_out(Extractor *extractor, const DrawLog *log, Value condition);
/* True only if `offset` is at most `last` whenever the guard holds. */
bool draws_keep_below(Extractor *extractor, const DrawLog *log, Value guard, Value offset, uint64_t last);

#endif
