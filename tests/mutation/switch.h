/* The switches that mutants.py writes into the rules. README.md gives the method. */
#ifndef WARPSPIN_TESTS_MUTATION_SWITCH_H
#define WARPSPIN_TESTS_MUTATION_SWITCH_H
#include <string.h>

extern int mutation_active; /* the number of the mutant that is on, or 0 */
extern char *mutation_hits; /* in a probe, a byte for each mutant */

/* Records that the mutant would have changed something, and leaves it off. */
#define MUTATION_NOTE(number) (mutation_hits[number] = 1, 0)
#define MUTANT(number, differs) (mutation_active == (number) || (mutation_hits && (differs) && MUTATION_NOTE(number)))

/* Padding may make equal records differ, which only costs a test run. */
#define DIFFER(first, second)                                                                                          \
    ({                                                                                                                 \
        __typeof__(1 ? (first) : (second)) values[] = {first, second};                                                 \
        memcmp(values, values + 1, sizeof *values) != 0;                                                               \
    })

#endif
