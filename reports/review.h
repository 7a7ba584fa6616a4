/* What diff, suggest and mutate found, and its text, Markdown and JSON. docs/review.md lists the JSON's fields. */
#ifndef WARPSPIN_REPORTS_REVIEW_H
#define WARPSPIN_REPORTS_REVIEW_H
#include "reports/render.h"

typedef VEC(FindingSite) Remarks;

typedef enum {
    FATE_INTRODUCED,
    FATE_FIXED,
    FATE_UNCONFIRMED, /* not found again, by a check that was not complete */
    FATE_REMAINING,
    FATE_COUNT
} Fate;

typedef struct {
    const char *change; /* "added", "removed", "changed" or "moved" */
    FindingSite remark; /* in the old kernel if removed, otherwise in the new */
} ProtocolChange;

/* One launch of two versions of a kernel. */
typedef struct {
    Report old, new; /* in `new`, the findings that `old` has too are accepted */
    VEC(const Finding *) findings[FATE_COUNT];
    VEC(ProtocolChange) changes;
    Strings notes;
} Difference;
typedef VEC(Difference) Differences;

typedef struct {
    Remarks edits;
    unsigned waits;       /* that it adds or makes longer, over the warps of the CTA that has most */
    Strings warnings;     /* that the kernel did not have */
    const Finding *mends; /* the one error of the advice's report that it removes; NULL if it removes all */
} Fix;

typedef struct {
    Report report; /* of the kernel as it is */
    /* Of a whole program, or none. `report` then has only their findings, in their order, and their obstacles. */
    Reports launches;
    VEC(Fix) fixes; /* least blocking first */
    size_t tried, scenarios;
    const char *shortfall; /* why no fix removes every error */
} Advice;

typedef enum { MUTANT_CAUGHT, MUTANT_WARNED, MUTANT_SURVIVED, MUTANT_INCONCLUSIVE, MUTANT_OUTCOMES } MutantOutcome;

/* What is done to the instruction: it is dropped, it arrives without waiting, or one of its operands changes. */
typedef enum { MUTANT_DROPS, MUTANT_ARRIVES, MUTANT_ALTERS, MUTANT_KINDS } MutantKind;

typedef struct {
    size_t index; /* among the mutants of all shards */
    FindingSite remark;
    MutantKind kind;
    MutantOutcome outcome;
    const char *reason; /* the kind of the finding, or why it is inconclusive; NULL for a survivor */
    Strings skeletons;  /* the files that --keep wrote, one for each scenario */
} Mutant;

typedef struct {
    Report report;
    VEC(Mutant) mutants;
    const char *shortfall; /* why there are no mutants */
} Mutation;

const char *mutant_kind_name(MutantKind kind);
const char *mutant_outcome_name(MutantOutcome outcome);
Status mutation_status(const Mutation *mutation);

/* Whether the report has the finding earlier too, as each launch of a kernel or of a group has. */
bool finding_is_repeated(const Report *report, const Finding *finding);

/* The worst of the new reports. */
Verdict differences_verdict(Arena *arena, const Differences *differences);

const char *differences_render(Arena *arena, const Differences *differences, Format format);
const char *advice_render(Arena *arena, const Advice *advice, Format format);
const char *mutation_render(Arena *arena, const Mutation *mutation, Format format);

#endif
