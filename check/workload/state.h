/* The state of a workload's check, and its stages:
 *   jobs       runs launches in workers, each once
 *   items      gives each item its job and the bytes that it can reach
 *   revisions  gives a launch other memory than its file has
 *   carry      works out what earlier kernels left in the bytes that later ones need; see player.h
 *   together   joins launches that signal each other into one job
 *   peers      finds the hangs that may only lack a peer
 *   strays     finds the accesses out of bounds that lie in another allocation
 *   conflicts  finds unordered work on the same bytes; relays.h tells whether a group's flags order it
 *   frees      finds work on memory that a stream has freed
 *   maps       finds tensor maps that the host rewrites between launches
 *   textures   finds fetches from memory that their launch writes, or that is gone
 *   sharing    names the memory that other processes can reach
 *   gaps       says what the capture lacks */
#ifndef WARPSPIN_CHECK_WORKLOAD_STATE_H
#define WARPSPIN_CHECK_WORKLOAD_STATE_H
#include "check/workload/effects.h"
#include "check/workload/workload.h"
#include "launch/order.h"
#include "reports/remarks.h"

typedef enum {
    JOB_CHECKS, /* its report is shown */
    JOB_HELPS,  /* only its effects are wanted, and it gets less time */
} JobPurpose;

/* One run of one launch, with the memory that it has at some place in a workload. */
typedef struct {
    uint32_t id; /* from 1 */
    Subject subject;
    JobPurpose purpose;
    EffectsRequest request;
    bool is_queued, is_done;
    Report report;
    Effects effects;
} Job;

typedef struct {
    Arena *arena;
    Diag *diag;
    const Agenda *agenda;
    VEC(Job *) jobs;
    VEC(Job *) queue;
    Map job_index; /* from a key of the job's maker to its id */
    Map homes;     /* by variable and device: 1 + an index in `home_addresses` */
    VEC(uint64_t) home_addresses;
    uint64_t homes_size;
    Report *remarks; /* by entry: what the stages add to its report */
} Driver;

/* A work item while it is checked. */
typedef struct {
    const WorkItem *work;
    const Entry *entry; /* NULL unless it is a launch that can be run */
    Intervals reach;    /* all the bytes that it can touch */
    Intervals constants;
    Footprint plain; /* of an item that is no launch */

    Job *first;                       /* with the memory that its launch file has */
    Job *alone;                       /* the same with what earlier kernels left, once that is asked for */
    Job *first_preferred, *preferred; /* both with the preferred cluster, or NULL */
    bool needs_earlier_stores;

    uint32_t group;      /* 1 + the first of the items that it runs together with, or 0 */
    Job *joint;          /* of that group; NULL if they cannot be joined */
    uint32_t member;     /* its place in the job */
    const char *refusal; /* why they cannot */
} Item;

/* Bytes on which flags may put work before other work that was issued earlier. Capture and carry.c both go by the order
 * of issue, so what they know of these is void. */
typedef struct {
    Intervals bytes;
    uint32_t first;     /* the index of the first item that this concerns */
    const char *writer; /* of some of them */
} Overtaken;

typedef struct {
    Driver *driver;
    Arena *arena;
    const Workload *workload;
    Item *items;
    uint32_t count;
    Intervals carried; /* the bytes that carry.c follows */
    Overtaken overtaken;
    bool has_new_reach; /* some item can reach more than when footprints were last demanded */
} Review;

static inline uint32_t index_of(const Review *review, const Item *item) { return (uint32_t)(item - review->items); }

/* jobs.c */

/* The job with this key. If it is new, its `subject.launch` is NULL, and the caller fills it in. */
Job *job_with_key(Driver *driver, const void *key, size_t size);
/* For a key. */
uint64_t digest_of_bytes(const Intervals *bytes);
void queue_job(Driver *driver, Job *job);
/* Has the job run, or run again, so as to give footprints. */
void demand_footprints(Driver *driver, Job *job);
/* Likewise for the item alone, but they may be coarse. */
void demand_coarse_footprints(Driver *driver, const Item *item);
/* Whether a run of every cluster is worth avoiding. */
bool has_large_grid(const Job *job);
/* False, with diag filled, if a job meets bad input. */
bool run_queued_jobs(Driver *driver);
/* For a joint launch. Each member fits on its device, so the order in which CTAs start does not matter. */
void drop_launch_order(Report *report);
bool is_whole_and_verified(Job *job);
/* A launch with buffers whose contents may be changed. */
Launch *copy_of_launch(Arena *arena, const Launch *launch);
/* Also for a variable. 0 if the buffer is not in global memory. */
uint64_t buffer_address(const Launch *launch, const Buffer *buffer);

/* items.c */

Review review_of(Driver *driver, const HostProcess *process);
Intervals bytes_of_ranges(Arena *arena, const ByteRanges *ranges);
Intervals reach_of(Arena *arena, const Launch *launch, const Intervals *constants);
/* As buffer_address, but also for a constant, which lies where the workload says. 0 if that is not known. */
uint64_t address_in(const Review *review, const Item *item, const Launch *launch, const Buffer *buffer);
/* The job whose verdict holds for the item, or NULL. */
static inline Job *job_of(const Item *item) { return item->joint ? item->joint : item->alone; }
/* NULL for a launch whose accesses are not known. */
const Footprint *footprint_of(const Item *item);
static inline bool is_launch(const Item *item) { return item->work->kind == WORK_LAUNCH; }
typedef enum {
    AS_ON_HARDWARE, /* under the assumption launches-end-in-order */
    AS_PROMISED,    /* without it */
    /* A kernel that never triggers lets its dependents start when its threads have exited. Its reads are then over,
     * though its writes may still be on their way. */
    FOR_READS,
    WITHOUT_LOCKS, /* as on hardware, less the order that the host's threads merely had in this run */
    AT_WEAKEST,    /* with neither that nor the assumption */
} OrderRule;
/* The order, by what is known so far of each launch's use of griddepcontrol. NULL if it is too large. */
const Ordering *order_items(const Review *review, OrderRule rule);
bool has_other_threads(const Workload *workload);
/* Where to put what concerns an item, or two, or else the whole workload. NULL if no wanted launch is concerned. */
Report *remarks_on(const Review *review, const Item *item, const Item *other);
Report *remarks_on_workload(const Review *review);
/* Adds a finding that has an assumption, as the policy towards that says. */
void remark_assumption(const Review *review, Report *report, Finding finding);

/* revisions.c */

typedef struct {
    Intervals added;     /* whole buffers */
    Intervals forgotten; /* bytes of those that it has */
    const char *kernel;  /* to blame for what all these hold */
} Revision;
/* Starts the item's check afresh. */
void revise_item(Review *review, Item *item, const Revision *revision);
/* Has all launches take these bytes as unknown. */
void forget_overtaken(Review *review, Overtaken more);

/* carry.c. True if some item has a new job. */
bool carry_earlier_stores(Review *review);
void name_earlier_writers(const Review *review);

/* together.c. True if some group has grown. */
bool join_launches(Review *review);
void rejoin_groups(Review *review);
void remark_on_groups(const Review *review);

/* peers.c */
void excuse_absent_peers(const Review *review);

/* strays.c */
void excuse_strays(const Review *review);

/* conflicts.c */
/* Those that `review` does not have yet. */
Overtaken find_overtaken(const Review *review);
void demand_footprints_of_rivals(const Review *review);
/* Demands exact footprints where coarse ones neither show a race nor rule one out. */
void refine_footprints_of_rivals(const Review *review);
void find_conflicts(const Review *review);

/* frees.c */
void demand_footprints_after_frees(const Review *review);
void find_uses_after_free(const Review *review);

/* maps.c */
void find_stale_maps(const Review *review);

/* textures.c */
#define TEXELS_NOT_FOLLOWED "which texels a fetch reads is not followed"
void add_texture_reads(Arena *arena, const Launch *launch, Effects *effects);
void demand_footprints_of_fetchers(const Review *review);
void find_bad_fetches(const Review *review);

/* sharing.c */
Intervals shared_bytes(const Review *review);
void remark_on_sharing(const Review *review);

/* gaps.c */
void remark_on_gaps(const Review *review);

#endif
