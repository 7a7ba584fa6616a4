/* The driver: it repeats extraction and search until every scenario of a launch is covered. */
#ifndef WARPSPIN_CHECK_CHECK_H
#define WARPSPIN_CHECK_CHECK_H
#include "extract/extract.h"
#include "promela/print.h"
#include "promela/search_kind.h"
#include "reports/report.h"
#include "skeleton/shortcuts.h"
#include "skeleton/skeleton.h"

/* Sees each scenario of a kernel's check. It starts afresh whenever the check does. */
typedef struct {
    void (*start)(void *data, Extractor *extractor);
    /* Returns false to call the check off, which leaves it inconclusive. */
    bool (*see_scenario)(void *data, Extractor *extractor, const Extraction *extraction);
    void (*end)(void *data, Extractor *extractor);
    void *data;
    bool needs_every_scenario; /* so no proof may take their place */
} Observer;

/* What to check: a kernel under a completed launch, or else a skeleton. */
typedef struct {
    const PtxModule *module;
    const PtxFunction *kernel;
    const Launch *launch;
    const Skeleton *skeleton;
    const Observer *observer; /* may be NULL */
    Pins pins;                /* see extractor_pin, as for the next */
    bool has_other_sizes;
    bool is_order_checked; /* the launches that it may overlap are checked against it */
} Subject;

typedef struct {
    Policies policies;
    SearchKind search;
    unsigned timeout_seconds, memory_mib, max_scenarios, jobs;
    unsigned shard, shards; /* this run is number `shard`, from 0, of `shards`: it picks a swarm's seeds */
    bool use_cache;
    bool exhaustive;        /* errors may be accepted later, so the search goes on past them and names every site */
    unsigned without;       /* Shortcut bits */
    unsigned even_if_small; /* those that are taken also where they save nothing */
    bool all_sizes;
    int64_t deadline;     /* if not 0, it takes the place of the timeout */
    uint64_t most_rounds; /* if not 0, every loop is cut there */
    bool skips_induction; /* for tests; see ProofRequest */
} CheckOptions;

CheckOptions check_default_options(void);
const char *search_name(SearchKind search);

/* Each returns false or NULL, with diag filled, for bad input or a missing tool. The arena owns the results. */
bool check_subject(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Report *report);
/* The skeleton of the first scenario. */
const Skeleton *check_extract(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options);
/* Each distinct model of the first scenario. */
bool check_models(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Models *models);

#endif
