/* Extraction: runs a kernel under one launch and one set of choices, and keeps its synchronization. */
#ifndef WARPSPIN_EXTRACT_EXTRACT_H
#define WARPSPIN_EXTRACT_EXTRACT_H
#include "base/intervals.h"
#include "extract/children.h"
#include "extract/terms/solver.h"
#include "launch/launch.h"
#include "skeleton/skeleton.h"

/* A turn is one entry of a schedule that a run must follow: these lanes take their next scheduled op or, with `signal`,
 * the nth OP_SIGNAL of their first lane lands. */
typedef struct {
    uint32_t cta, warp;
    Lanes lanes;
    uint32_t signal;
    uint32_t age; /* of a flag access: so many writes that ran before it come after it in coherence order */
} Turn;
typedef VEC(Turn) Turns;

/* As the `cta` of a scenario's only turn: its scripted clusters wait until no other can move. */
#define AFTER_ALL_OTHERS (UINT32_MAX - 1)

/* What makes one scenario. A zeroed one is the first. */
typedef struct {
    Values conditions;    /* on unknown data; all hold */
    Turns turns;          /* how the run begins */
    Indexes scripted;     /* the clusters that keep to the turns; the others run freely */
    bool ends_with_turns; /* after them, no scheduled op of those clusters runs */
    bool holds_tickets;   /* with AFTER_ALL_OTHERS: only their tickets wait */
} Choices;

/* Where lanes stood when a run ended with its turns. */
typedef struct {
    uint32_t cta, warp;
    Lanes lanes;
    uint32_t site;
} Stand;

/* What a run did with griddepcontrol. */
typedef struct {
    Map lanes_past_wait; /* by the time of a global access: its lanes that know that the earlier launch has ended */
    bool waits, triggers;
    bool trigger_follows_wait; /* some CTA neither triggers nor exits before it knows that */
} Dependency;

/* An atomic by one lane that counts in global memory, and whose result is used. */
typedef struct {
    uint32_t time; /* of its OP_FLAG */
    uint64_t value;
    uint64_t operation; /* equal for those that change the counter in the same way */
} Ticket;

/* Bytes with known values. */
typedef VEC(Extent) Stores;

typedef struct {
    Skeleton *skeleton;
    Values conditions;         /* those given and those chosen on the way */
    VEC(Choices) alternatives; /* the other outcome of each choice */
    const char *cut_short;     /* the limit that ended the run; its skeleton then means nothing */
    const char *shortfall;     /* why the run left out part of the launch; what it did run is real */
    bool strayed;              /* the kernel could not take the turns given */
    bool is_void;              /* a late write would change what was read before: there is no such scenario */
    bool stops_at_unwritten;   /* see extractor_stop_at_unwritten */
    bool keeps_guarded_sync;   /* under GUARDED_SYNCS_KEPT, one ran */
    bool has_many_sync_forks;  /* under GUARDED_SYNCS_FEW; the run is then void */
    uint64_t steered_ops;      /* if not 0: see extractor_stop_at_bulk_data */
    VEC(Stand) stands;
    Indexes looped_barriers, index_readers; /* sites: barriers within loops, and reads of %ctaid that matter */
    struct SymbolicLog *symbolic;
    struct DrawLog *draws;
    Dependency dependency;
    Stores stores; /* what the kernel left in the bytes of extractor_keep_stores, by address */
    /* By the time of a spin: that of a write. The spin rejects what that and each later write of its flag replaced. */
    Map rejections;
    VEC(Ticket) tickets; /* by time */
    Children children;
} Extraction;

/* A value for bytes that the launch leaves unknown. */
typedef struct {
    uint64_t address;
    unsigned size;
    uint64_t value;
    uint64_t lowest, highest; /* that it may be */
} Pin;
typedef VEC(Pin) Pins;

/* Holds what all runs of a launch share: the program, its slice, and the terms. */
typedef struct Extractor Extractor;

typedef struct {
    _Atomic int64_t deadline; /* in g_get_monotonic_time's microseconds; another thread may bring it forward */
    size_t most_ops;
} ExtractLimits;

/* On bad input, both fill diag and return NULL or false. The extractor's arena must outlive it. */
Extractor *extractor_new(Arena *arena, Diag *diag, const PtxModule *module, const PtxFunction *kernel,
                         const Launch *launch, ExtractLimits limits);
bool extractor_run(Extractor *extractor, Arena *arena, Diag *diag, const Choices *choices, Extraction *extraction);
void extractor_free(Extractor *extractor);

/* For a model, in which a wait may be deleted: records where the results of wgmma and tcgen05.ld are first used. */
void extractor_note_uses(Extractor *extractor);
/* For the assumptions that change how lanes run. */
void extractor_take_policies(Extractor *extractor, const Policies *policies);
/* Takes Shortcut bits, before the first run. */
void extractor_do_without(Extractor *extractor, unsigned shortcuts);
/* Before the first run: each run then computes what the kernel leaves in these bytes of global memory. */
void extractor_keep_stores(Extractor *extractor, Intervals bytes);
/* Before the first run: the values of these bytes may yet be found, and with `is_hasty` a run that needs them unknown
 * gives up after a few questions to the solver. */
void extractor_await(Extractor *extractor, Intervals bytes, bool is_hasty);
/* Before the first run: calls of the device runtime are followed, where otherwise they stop the warp. */
void extractor_join_family(Extractor *extractor, const Kin *kin);
/* All global and constant memory as the launch finds it, with the blocks that its runs have allocated. */
Buffers extractor_memory(const Extractor *extractor, Arena *arena);
bool extractor_has_read_awaited(const Extractor *extractor);
/* The unknown bytes of global memory whose values some run has needed. Not tidy. */
const Intervals *extractor_unknown_reads(const Extractor *extractor);
bool extractor_has_launch_control(const Extractor *extractor);
bool extractor_has_mbarriers(const Extractor *extractor);
/* Whether unknown data has made scenarios within a loop, or has kept one from being followed. */
bool extractor_splits_in_loop(const Extractor *extractor);
/* From now on a warp stops once it has met so many branches that go back, and then no further cluster starts. If one
 * does, the run is repeated with the limit `cut`, which is no more than `most`. */
void extractor_limit_rounds(Extractor *extractor, uint64_t most, uint64_t cut);
/* Likewise, but also in a kernel with flags, whose loops no proof would take over. A warp also stops where a question
 * is hard for the solver, so that what came before can be searched. */
void extractor_cut_all_loops(Extractor *extractor, uint64_t rounds);
bool extractor_has_long_loop(const Extractor *extractor);
/* From now on a run that stops short of the tiles that it could win takes registers to be no limit to how many
 * clusters run at once, and does not ask ptxas. */
void extractor_put_off_residency(Extractor *extractor);
/* Ends that. True if some run since may have had too many clusters. */
bool extractor_take_up_residency(Extractor *extractor);
/* From now on, which cluster a try_cancel wins is a scenario. */
void extractor_cancel_in_any_order(Extractor *extractor);
/* Before the first run. With `has_other_sizes`, the buffers are taken to be as large as the pins need. */
void extractor_pin(Extractor *extractor, const Pins *pins, bool has_other_sizes);
void extractor_unpin(Extractor *extractor);
/* Whether the length of a loop depends on this parameter. */
bool extractor_is_size(Extractor *extractor, const Pin *pin);
/* The parameters that the launch gives a range, each at its low end. */
Pins extractor_least_parameters(const Extractor *extractor, Arena *arena);
const char *extractor_describe_pin(const Extractor *extractor, Arena *arena, const Pin *pin);
bool extractor_leaves_out_clusters(const Extractor *extractor);
/* Adds each buffer that some cluster may write in this scenario, whether it ran or another stood for it. False unless
 * an outline has seen them all. */
bool extractor_written_buffers(const Extractor *extractor, const Extraction *extraction, Arena *arena,
                               Intervals *buffers);
bool extractor_has_grid_control(const Extractor *extractor);
/* Whether the instruction at a site has a scope that reaches other devices. */
bool extractor_reaches_system(const Extractor *extractor, uint32_t site);
/* Whether the result of the instruction at a site is used, and its value is worked out. */
bool extractor_follows_result(const Extractor *extractor, uint32_t site);
/* Before the first run: sets Op.flag.awaited, for a skeleton that is to be searched without its PTX. */
void extractor_find_awaited_writes(Extractor *extractor);
/* From now on the try_wait behind this OP_PEEK gives its real answer. */
void extractor_take_as_probe(Extractor *extractor, uint32_t site);

/* From now on a branch on unknown data that has a tcgen05.wait on a side splits the scenario. False if all do. */
bool extractor_heed_guarded_waits(Extractor *extractor);

/* What becomes of a branch on unknown data that has a plain barrier, a warp barrier or a proxy fence on a side. */
typedef enum {
    GUARDED_SYNCS_SPLIT,   /* a scenario for each side */
    GUARDED_SYNCS_FEW,     /* likewise, but the run gives up if it meets more than a few such branches */
    GUARDED_SYNCS_DROPPED, /* both sides are taken without them, so every race shows, and some that are none */
    GUARDED_SYNCS_KEPT,    /* both sides are taken with those of a warp, so every race that shows is real */
} GuardedSyncs;
void extractor_take_guarded_syncs(Extractor *extractor, GuardedSyncs how);
/* An op, and the warp whose it is. */
typedef struct {
    const Warp *warp;
    const Op *op;
} WarpOp;
/* Whether a barrier that was dropped lies between two accesses whenever both happen. */
bool extractor_dropped_sync_orders(Extractor *extractor, const Extraction *extraction, WarpOp first, WarpOp second);

/* While set, a warp stops where shared memory that nothing had written would steer it. That is nearly always a race. */
void extractor_stop_at_unwritten(Extractor *extractor, bool stops);
/* Unless `most_ops` is 0, a run is void if the given values of large buffers steer it, and it expects more ops. */
void extractor_stop_at_bulk_data(Extractor *extractor, uint64_t most_ops);
/* The launch, with those buffers unknown. */
const Launch *extractor_without_bulk_data(const Extractor *extractor, Arena *arena);
/* Appends what the runs have learnt of the launch's data: the recorded values that steered, and the ranges it lacks. */
void extractor_describe_data(const Extractor *extractor, Arena *arena, Strings *notes);

/* From now on the values that this instruction writes are kept. False if they were, or if they cannot be. */
bool extractor_compare_values(Extractor *extractor, uint32_t site);
/* Whether two writes leave the same bytes in either order, for every input of this scenario. */
bool extractor_writes_agree(Extractor *extractor, const Extraction *extraction, const Op *first, const Op *second);

/* Whether some input of this scenario makes two accesses touch the same byte, and if so under which `condition`.
 * UNDECIDED, with an `obstacle`, if that rests on the range of an index that has none. With `has_program_order`, no
 * lane collides with itself. */
Possibility extractor_collide(Extractor *extractor, Arena *arena, const Extraction *extraction, const Op *first,
                              const Op *second, bool has_program_order, Value *condition, const char **obstacle);
/* False if no input of this scenario makes the access happen. Fills `condition` if it finds one that does. */
bool extractor_may_happen(Extractor *extractor, const Extraction *extraction, const Op *access, Value *condition);

/* Whether the results of relaxed atomics and hints are draws from now on: see extract/machine/draw_log.h. */
void extractor_draw(Extractor *extractor, bool is_on);
/* Whether some clusters stand for the draws of others. */
bool extractor_draws_for_others(const Extractor *extractor);
/* From now on none does. */
void extractor_draw_in_all_clusters(Extractor *extractor);
/* While draws are on, spins may then read statuses: see extract/machine/statuses.h. */
void extractor_allow_statuses(Extractor *extractor);
bool extraction_has_statuses(const Extraction *extraction);
/* Whether some atomic has stopped drawing since the last call. The turns of earlier scenarios then lack its ops. */
bool extractor_has_changed_draws(Extractor *extractor);
bool extraction_has_draws(const Extraction *extraction);
/* Whether the kernel has a fence, or a strong access that releases or acquires. */
bool extractor_orders_by_flags(const Extractor *extractor);
/* With each draw as the order of the run itself gives it. */
Value extractor_in_run_order(Extractor *extractor, const Extraction *extraction, Value value);
/* Whether, in that order, some input leads to this scenario and meets `condition`. */
bool extractor_shows_in_run_order(Extractor *extractor, const Extraction *extraction, Value condition);
/* Narrows the footprints that tickets index. They then tell which accesses may meet, but no longer where. */
void extractor_give_tickets_slots(Extractor *extractor, const Extraction *extraction);
/* Likewise those of clusters that each fill the part of an array behind what the earlier ones have counted. */
void extractor_give_tiles_slots(Extractor *extractor, const Extraction *extraction);

/* The inputs that lead to this scenario and meet `condition`, or else are among the `others`. */
Value extractor_inputs_of(Extractor *extractor, const Extraction *extraction, Value condition, Value others);
/* Whether they rest on values that the solver knows less of than the hardware does. */
bool extractor_needs_witness(const Extractor *extractor, Value inputs);
/* Whether a witness must hold for all arbitrary values of a large condition, which can take Z3 minutes to show. */
bool extractor_needs_long_proof(const Extractor *extractor, Value inputs);
/* Appends the values of one of these inputs. False if none is found that does with real values. */
bool extractor_witness(Extractor *extractor, Arena *arena, Value inputs, Strings *values);

#endif
