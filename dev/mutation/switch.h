/* The switches that mutants.py writes into the rules. README.md gives the method. */
#ifndef WARPSPIN_TESTS_MUTATION_SWITCH_H
#define WARPSPIN_TESTS_MUTATION_SWITCH_H
#include <string.h>

extern int mutation_active; /* the number of the mutant that is on, or 0 */
extern char *mutation_hits; /* in a probe, a byte for each mutant */

/* Records that the mutant would have changed something, and leaves it off. */
#define MUTATION_NOTE(number) (mutation_hits[number] = 1, 0)
#define MUTATION_IS_SOUGHT(number) (mutation_hits && !mutation_hits[number])
#define MUTANT(number, differs)                                                                                        \
    (mutation_active == (number) || (MUTATION_IS_SOUGHT(number) && (differs) && MUTATION_NOTE(number)))

/* Padding may make equal records differ, which only costs a test run. */
#define DIFFER(first, second)                                                                                          \
    ({                                                                                                                 \
        __typeof__(1 ? (first) : (second)) values[] = {first, second};                                                 \
        memcmp(values, values + 1, sizeof *values) != 0;                                                               \
    })

#ifndef VERIFIER
/* In a file of pure functions, a mutant that changes some value is only a candidate. The exported function is called
 * again with each candidate on, and those that change its result are recorded. */
enum { MUTATION_MOST = 1 << 14 };
static _Thread_local struct { int on_trial, count, numbers[MUTATION_MOST]; } candidates;

#define CANDIDATE(number, differs)                                                                                     \
    (mutation_active == (number) || candidates.on_trial == (number) ||                                                 \
     (MUTATION_IS_SOUGHT(number) && !candidates.on_trial && (differs) &&                                               \
      (candidates.numbers[candidates.count++] = (number), 0)))

/* Evaluates the original once, since it may hold other switches. */
#define PART(number, mutated, original)                                                                                \
    ({                                                                                                                 \
        int part##number = (original);                                                                                 \
        CANDIDATE(number, part##number != mutated) ? mutated : part##number;                                           \
    })

#define WITH_TRIALS(call)                                                                                              \
    ({                                                                                                                 \
        __auto_type result = call;                                                                                     \
        while (candidates.count) {                                                                                     \
            candidates.on_trial = candidates.numbers[--candidates.count];                                              \
            if (DIFFER(result, call)) mutation_hits[candidates.on_trial] = 1;                                          \
        }                                                                                                              \
        candidates.on_trial = 0;                                                                                       \
        result;                                                                                                        \
    })
#endif

#endif
