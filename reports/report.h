/* What a check found, in the kernel's own terms. Every output format is made from this alone. */
#ifndef WARPSPIN_REPORTS_REPORT_H
#define WARPSPIN_REPORTS_REPORT_H
#include "base/site.h"
#include "base/status.h"
#include "base/vec.h"
#include "skeleton/assumptions.h"
#include "skeleton/kinds.h"

typedef enum { SEVERITY_ERROR, SEVERITY_WARNING } Severity;

typedef struct {
    Site site;
    const char *who;  /* "warps 4-7", "CTA 1 warp 0 lane 0" */
    const char *what; /* "reads TMEM columns 0-31" */
} FindingSite;

typedef enum {
    STEP_RUNS,
    STEP_DELAYED, /* the scheduler holds this step back */
    STEP_FAILS,   /* the step at which the rule breaks */
} StepMark;

/* One of the few steps of a counterexample that matter. */
typedef struct {
    Site site;
    const char *who, *what;
    StepMark mark;
    int released_by;  /* for a wait: the index of the step in this schedule that let it pass, or -1 */
    const char *unit; /* "copy engine" or "tensor core" if it acts for `who`; otherwise NULL */
    unsigned nth;     /* in a schedule: 1 + how often the warp has been at this line before; 0 if it comes only once */
    unsigned runs;    /* in a protocol: how often one warp takes the step; otherwise 0 */
} ScheduleStep;

/* One row of a deadlock's table. */
typedef struct {
    Site site;
    const char *who;
    const char *barrier; /* "mbarrier full+8", "barrier 1" */
    int phase;           /* the one that must complete, from 0; -1 if there are no phases */
    const char *missing; /* "32 of 64 arrivals (from warp 1)", "4096 bytes" */
} Waiter;

typedef struct {
    FindingKind kind;
    Severity severity;
    Assumption assumption; /* the one that would excuse it, or ASSUME_NOTHING */
    const char *message;   /* one sentence without a full stop */
    VEC(FindingSite) sites;
    /* The lines that explain it, such as a link that nearly orders a race. A baseline pays no heed to them. */
    VEC(FindingSite) causes;
    const char *help; /* what to change; NULL where its kind or its assumption says all */
    VEC(ScheduleStep) schedule;
    VEC(Waiter) waiters;
    Strings inputs; /* values that trigger it: "arg0+4 (4 bytes) = 0" */
    Strings notes;
    bool accepted; /* by a baseline */
} Finding;
typedef VEC(Finding) Findings;

/* Why a check is inconclusive. */
typedef struct {
    const char *message;
    Site site; /* ptx_line is 0 if no line is to blame */
} Obstacle;

/* The mbarriers that one line waits on in turn. */
typedef struct {
    const char *name;
    Site site;
    unsigned stages, waits;
    bool wrapped; /* some stage was waited on in two phases */
} Ring;

typedef struct {
    size_t sync_sites;   /* synchronization instructions in the kernel */
    VEC(Site) never_ran; /* those of them that no warp reached */
    VEC(Ring) rings;
    unsigned most_tiles; /* the most tiles that one CTA took; 0 if the kernel shows no tile loop */
    bool is_proved;      /* its loops are covered at every length */
    size_t ctas, scenarios, models;
    uint64_t steps;       /* in all models */
    uint64_t transitions; /* that SPIN explored */
} Coverage;

/* One kernel under one launch. */
typedef struct {
    const char *kernel; /* mangled */
    const char *ptx_path;
    const char *launch;    /* in words */
    const char *arguments; /* the flags that gave its values, or NULL */
    const char *search;    /* "stall" or "full" */
    Findings findings;
    VEC(Obstacle) obstacles;
    bool relied_on[ASSUMPTION_END];
    Coverage coverage;
    Strings notes;              /* what else the verdict rests on, such as a guess of the capture */
    VEC(ScheduleStep) protocol; /* an undisturbed run with its loops folded, for the picture of a kernel */
    const char *caveat;         /* what the verdict's line must add, or NULL */
    const char *sweep;          /* "--arg 3=5" in a sweep, whose reports come smallest first; otherwise NULL */
} Report;

typedef VEC(Report) Reports;

/* From best to worst. VERDICT_ACCEPTED: the search was complete, and a baseline accepts every error that it found. */
typedef enum { VERDICT_VERIFIED, VERDICT_ACCEPTED, VERDICT_INCONCLUSIVE, VERDICT_VIOLATION } Verdict;

/* A violation with any error that is not accepted; otherwise inconclusive with any obstacle; otherwise verified. */
Status report_status(const Report *report);
Verdict report_verdict(const Report *report);
/* The worst of them. No report at all is inconclusive. */
Verdict reports_verdict(const Reports *reports);
Status verdict_status(Verdict verdict);
const char *verdict_name(Verdict verdict);
const char *severity_name(Severity severity);

bool finding_fails(const Finding *finding);
/* Whether the report leaves such a warning out, as it may only follow from one of its errors. */
bool report_hides(const Report *report, const Finding *finding);
/* For two findings in one kernel. One with no site is like no other. */
bool findings_are_same(const Finding *a, const Finding *b);
/* Its first site, or else its first waiter. ptx_line is 0 if it has neither. */
const Site *finding_site(const Finding *finding);
/* Where it is reported: at the line of its first cause, if it has one, since that is the line to edit. */
const Site *headline_site(const Finding *finding);
/* The first report of a sweep that is a violation, or NULL. */
const Report *reports_smallest_failing(const Reports *reports);

#endif
