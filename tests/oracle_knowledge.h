/* How knowledge of accesses travels from thread to thread [PTX ISA, Release and Acquire Patterns]. */
#ifndef WARPSPIN_TESTS_ORACLE_KNOWLEDGE_H
#define WARPSPIN_TESTS_ORACLE_KNOWLEDGE_H
#include "tests/oracle_program.h"

typedef struct {
    Events of[FACTS];
} Facts;

/* The arrays are by the distance of the other thread. */
typedef struct {
    Facts now;
    Facts fenced[DISTANCES]; /* what a relaxed write would release */
    Facts heard[DISTANCES];  /* what a fence would acquire */
} View;

/* How one side of a synchronization is qualified, and how far away the other is. */
typedef struct {
    Distance scope, distance;
    bool relaxed;
    bool is_lenient; /* remote-arrive-scope applies */
} Link;

void join_facts(Facts *into, const Facts *from);
void learn_complete(Facts *facts, Events events);

/* What a write or an arrival passes on. */
Facts release_from(const View *view, Link link);
/* What a read or a wait takes from that. */
void acquire_into(View *view, Facts message, Link link);
void fence_view(View *view, Distance scope);

#endif
