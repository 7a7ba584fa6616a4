/* The state of one check, shared by the loop over scenarios and the search of each part. */
#ifndef WARPSPIN_CHECK_RUN_H
#define WARPSPIN_CHECK_RUN_H
#include "check/alternatives.h"
#include "check/check.h"
#include "check/stopwatch.h"
#include "promela/model.h"
#include "reports/explain/coverage.h"

/* Either choices to extract with, or a skeleton. */
typedef struct {
    Choices choices;
    const Skeleton *skeleton;
} Scenario;

/* An error that rests on values which are not followed, and for which no real input has been found yet. */
typedef struct {
    uint64_t identity;
    Value inputs; /* under which it shows, over all scenarios so far */
    Obstacle obstacle;
    bool is_witnessed; /* since then */
} Candidate;

typedef struct {
    Arena *arena;
    Diag *diag;
    const CheckOptions *options;
    int64_t deadline;
    Extractor *extractor; /* NULL for a skeleton */
    Report *report;
    Drafts drafts;
    CoverageTally tally;
    VEC(Scenario) scenarios;
    VEC(Scenario) postponed; /* other schedules of parts that have an error */
    VEC(Candidate) candidates;
    Map searched; /* from a model's hash to 1 + its index in `outcomes` */
    VEC(Outcome) outcomes;
    Map settled;  /* the fingerprints of parts that no order or data changes */
    Map followed; /* the parts whose detours are among the scenarios */
    size_t errors;
    bool is_past_errors; /* a check that is not exhaustive would have stopped by now */
    bool must_restart;   /* extraction has been told to look closer at some instruction */
} Check;

/* One scenario while it is being checked. */
typedef struct {
    Check *check;
    Arena *arena;
    Extraction extraction; /* for a skeleton, only that */
    Survey survey;
    bool has_new_aparts;
} Round;

void add_obstacle(Check *check, const char *message, Site site);
void check_part(Round *round, const Indexes *clusters);
/* Runs a counterexample's schedule in the interpreter. NULL if it leads where SPIN said; otherwise why not. */
const char *replay(const Round *round, const Indexes *clusters, const Scene *scene);

#endif
