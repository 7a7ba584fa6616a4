/* The state of one check. Its worklist holds scenarios: each is extracted, and then searched part by part, and either
 * stage may add further ones. */
#ifndef WARPSPIN_CHECK_WORKLIST_H
#define WARPSPIN_CHECK_WORKLIST_H
#include "analysis/rings.h"
#include "check/check.h"
#include "extract/proof/proof.h"
#include "extract/tickets.h"
#include "promela/model.h"
#include "reports/explain/coverage.h"
#include "reports/explain/findings.h"

/* Either choices to extract with, or a skeleton. */
typedef struct {
    Choices choices;
    const Skeleton *skeleton;
} Scenario;

/* An error that rests on values which are not followed. It is reported only once a real input is found for it. */
typedef struct {
    uint64_t identity;
    Value inputs;      /* under which it shows, over all scenarios so far */
    Obstacle obstacle; /* for the report, if no input is ever found */
    bool is_witnessed;
} PossibleError;

typedef struct HeadStart HeadStart;

typedef enum { LOOK_SHORT, LOOK_LONGER, LOOK_FULL } Look;

/* How far loops are unrolled; see sizes.c. It outlasts a restart. */
typedef struct {
    uint64_t most_rounds; /* see extractor_limit_rounds */
    Look look;
    bool has_been_brisk;
    bool is_pinned;        /* sizes with a wide range have small values for now */
    const char *of_models; /* the values that sizes with a range have in them, or NULL */
    Obstacle failure;      /* why a proof has failed, if one has */
} SizePlan;

typedef struct {
    Arena *arena;
    Diag *diag;
    const Subject *subject;
    const CheckOptions *options;
    int64_t deadline;
    Extractor *extractor; /* NULL for a skeleton */
    unsigned without;     /* Shortcut bits: those of the options, and those that have left an error in doubt */
    struct Passes *passes;
    Choices suspect; /* one that held a ticket back and met such an error; it then comes second. Or no turns. */
    SizePlan sizes;
    HeadStart *head_start; /* or NULL */

    /* What is left to do. */
    VEC(Scenario) scenarios;
    VEC(Scenario) postponed; /* alternative schedules of parts that have an error */
    bool is_past_errors;     /* a check that is not exhaustive would have stopped by now */
    bool is_called_off;      /* by the observer */
    bool is_cut_short;       /* a run could not get to its end */
    bool must_restart;       /* extraction has been told to look closer at some instruction */

    /* What need not be done again. */
    Map searched; /* from a model's hash to 1 + its index in `outcomes` */
    VEC(Outcome) outcomes;
    Map settled; /* the fingerprints of parts that no order or data changes */
    Map queued;  /* alternative schedules, and the parts whose alternatives are all among the scenarios */

    /* What has been found. */
    Report *report;
    Models *models; /* NULL unless they are wanted */
    PendingFindings findings;
    VEC(PossibleError) possible_errors;
    Findings refutations; /* errors from runs at other sizes, or of fewer clusters */
    Findings proof_warnings;
    Intervals written;      /* in global memory, by any scenario */
    size_t errors;          /* before any are merged */
    bool has_tried_in_vain; /* the solver has neither shown nor ruled out an error, since the first was found */
    bool has_blind_tickets; /* in some plan so far */
    bool has_draws;         /* in some scenario so far */
    CoverageTally tally;
    Strings early_lines; /* those with global accesses that may come before griddepcontrol.wait */
    Map early_sites;
} Check;

/* The pairs of accesses that the searches of one part have set apart, by their times. */
typedef struct {
    Arena *arena;
    Map pairs;
} RuledOut;

/* One scenario while it is being checked. */
typedef struct {
    Check *check;
    Arena *arena;
    Extraction extraction; /* for a skeleton, only that */
    const Choices *choices;
    TicketCounters counters;
    Survey survey;
    const RoleNames *roles; /* in the check's arena, once there are `rings` */
    const Rings *rings;
    RuledOut ruled_out;  /* while a part is searched */
    bool has_new_aparts; /* the current part must be searched again, without the conflicts that were ruled out */
} ScenarioCheck;

/* Makes the check inconclusive, unless it finds an error. The message is copied. */
void add_obstacle(Check *check, const char *message, Site site);
bool may_go_on(const Check *check);
/* Goes on from scenario number `done` to `limit`, and returns how many have then been checked. The first always is. */
size_t check_scenarios(Check *check, size_t done, size_t limit);
/* Fills `counters`, and takes the order out of their tickets. */
void find_counters(ScenarioCheck *scenario);
/* Before the first run. */
void allow_draws(Extractor *extractor, const Subject *subject, const CheckOptions *options, bool wants_models);
/* Asks for a restart in the exact orders, if the check has had draws and is neither a proof nor a refutation. */
void retry_without_draws(Check *check);
/* Once all parts are searched: adds the scenarios in which other clusters draw the last tickets. */
void queue_other_lasts(ScenarioCheck *scenario);
/* For a check within this one, which ends when this does and proves nothing. */
CheckOptions options_for_trial(const Check *check);
void check_part(ScenarioCheck *scenario, const Indexes *clusters);

#endif
