/* Checks launches, each in a worker of its own, and then the workloads that they belong to: the order between their
 * items, the launches that run together, and what earlier kernels leave for later ones. */
#ifndef WARPSPIN_CHECK_WORKLOAD_WORKLOAD_H
#define WARPSPIN_CHECK_WORKLOAD_WORKLOAD_H
#include "check/check.h"
#include "launch/workload.h"

/* A distinct launch. */
typedef struct {
    Subject subject;
    bool is_wanted;     /* false: it is only run for what it does to others */
    bool is_reported;   /* it is wanted, and in this shard */
    uint32_t preferred; /* 1 + the index of the same launch with its preferred cluster, or 0 */
} Entry;

/* A workload whose launches are entries. */
typedef struct {
    const Workload *workload;
    const uint32_t *entries; /* by item: 1 + an index, or 0 */
} HostProcess;

typedef struct {
    VEC(Entry) entries; /* the wanted ones first */
    VEC(HostProcess) processes;
    const CheckOptions *options;
    int64_t origin; /* if not 0, the timeout holds for all launches together, from this monotonic time on */
    /* Both may be NULL. `advise` may add to the error that an entry's check has put in diag. */
    void (*progress)(size_t done, size_t count);
    bool (*advise)(Arena *arena, Diag *diag, const Subject *subject);
} Agenda;

/* A report for each entry, which means something if the entry is reported. NULL for bad input or a missing tool. */
Report *check_agenda(Arena *arena, Diag *diag, const Agenda *agenda);

#endif
