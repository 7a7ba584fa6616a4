/* Breaks each synchronization instruction of a verified launch in turn, in every warp that runs it. */
#include "review/review.h"

#include "check/isolated.h"
#include "skeleton/inlining.h"
#include <assert.h>

enum { EXTRA_BYTES = 16 };

typedef struct {
    Arena *arena;
    Edits edits;
    Edit at; /* the instruction, with no kind of edit yet */
} Mutator;

static void add(Mutator *mutator, EditKind kind, int32_t value, const char *words) {
    Edit edit = mutator->at;
    edit.kind = kind;
    edit.value = value;
    edit.words = words;
    VEC_PUSH(mutator->arena, mutator->edits, edit);
}

static void mutate_barrier(Mutator *mutator, const Op *op) {
    if (op->address == CLUSTER_BARRIER) {
        if (op->order & ORDER_RELEASE) add(mutator, EDIT_RELAX, 0, "make this cluster arrival relaxed");
        return;
    }
    if (op->bar.threads) add(mutator, EDIT_ADD_COUNT, WARP_SIZE, "expect one more warp at this barrier");
    mutator->at.kinds |= OP_BIT(OP_BAR_WAIT);
    add(mutator, EDIT_DROP, 0, "drop this barrier instruction");
}

static void mutate_op(Mutator *mutator, const Op *op) {
    switch (op->kind) {
    case OP_WARP_SYNC: return add(mutator, EDIT_DROP, 0, "drop this warp sync");
    case OP_FENCE: return add(mutator, EDIT_DROP, 0, "drop this fence");
    case OP_GROUP_COMMIT: return add(mutator, EDIT_DROP, 0, "drop this group commit");
    case OP_GROUP_WAIT:
        if (op->unit < UNIT_TMEM_LOAD) add(mutator, EDIT_ADD_COUNT, 1, "leave one more group pending");
        return add(mutator, EDIT_DROP, 0, "drop this group wait");
    case OP_BAR_ARRIVE: return mutate_barrier(mutator, op);
    case OP_BAR_WAIT:
        return add(mutator, EDIT_DROP, 0,
                   op->address == CLUSTER_BARRIER ? "drop this cluster wait"
                                                  : "arrive at this barrier without waiting");
    case OP_INIT:
        if (op->init.arrivals > 1) add(mutator, EDIT_ADD_COUNT, -1, "expect one arrival less");
        return add(mutator, EDIT_ADD_COUNT, 1, "expect one more arrival");
    case OP_ARRIVE:
        if (op->arrival.bytes > 0) add(mutator, EDIT_ADD_BYTES, EXTRA_BYTES, "expect more bytes");
        if (op->arrival.bytes > EXTRA_BYTES) add(mutator, EDIT_ADD_BYTES, -EXTRA_BYTES, "expect fewer bytes");
        return add(mutator, EDIT_DROP, 0, "drop this arrival");
    case OP_SIGNAL:
        if (!op->arrival.bytes) add(mutator, EDIT_DROP, 0, "drop this asynchronous arrival");
        return;
    case OP_WAIT:
        add(mutator, EDIT_FLIP, 0, "wait for the other parity");
        return add(mutator, EDIT_DROP, 0, "drop this wait");
    default: return;
    }
}

static Edits mutants_of(Arena *arena, const Testbed *testbed) {
    Mutator mutator = {.arena = arena};
    Map seen = {0};
    VEC_EACH (scenario, testbed->scenarios)
        EACH_OP (op, cta, *scenario) {
            const Site *site = &(*scenario)->sites.at[op->site];
            if (op->kind == OP_ACCESS || !map_add(arena, &seen, KEY(place_hash(site), op->kind))) continue;
            mutator.at = (Edit){.statement = *site, .warps = ALL_WARPS, .kinds = OP_BIT(op->kind)};
            mutate_op(&mutator, op);
        }
    return mutator.edits;
}

static MutantKind kind_of(const Edit *edit) {
    if (edit->kind != EDIT_DROP) return MUTANT_ALTERS;
    return edit->kinds == OP_BIT(OP_BAR_WAIT) ? MUTANT_ARRIVES : MUTANT_DROPS;
}

typedef struct {
    MutantOutcome outcome;
    const char *reason;
} Judgement;

static Judgement judge(Arena *arena, const Trial *base, const Trial *trial) {
    const Report *report = &trial->report;
    VEC_EACH (finding, report->findings)
        if (finding_fails(finding)) return (Judgement){MUTANT_CAUGHT, kind_name(finding->kind)};
    if (report->obstacles.count) return (Judgement){MUTANT_INCONCLUSIVE, report->obstacles.at[0].message};
    Strings warnings = new_warnings(arena, base, trial);
    if (warnings.count) return (Judgement){MUTANT_WARNED, warnings.at[0]};
    return (Judgement){MUTANT_SURVIVED, ""};
}

typedef struct {
    MutationRun *run;
    Trial base;
} Testing;

/* The result is the outcome's digit, and then the reason. */
static const char *test_mutant(const Task *task, void *data) {
    const Testing *testing = data;
    const MutationRun *run = testing->run;
    Arena *arena = task->arena;
    Edits edits = {&run->edits.at[run->mutation.mutants.at[task->index].index], 1, 1};
    Testbed testbed = testbed_for_task(arena, &run->testbed, task);
    Trial trial = testbed_try(arena, &testbed, edits, testbed.options->timeout_seconds, false);
    Judgement judgement = judge(arena, &testing->base, &trial);
    return arena_printf(arena, "%d%s", judgement.outcome, judgement.reason);
}

static void read_judgement(const WorkerEnd *end, Mutant *mutant) {
    if (end->stopped) {
        mutant->outcome = MUTANT_INCONCLUSIVE;
        mutant->reason = end->stopped;
        return;
    }
    mutant->outcome = (MutantOutcome)(end->result[0] - '0');
    assert(mutant->outcome < MUTANT_OUTCOMES);
    if (mutant->outcome != MUTANT_SURVIVED) mutant->reason = end->result + 1;
}

static bool test_mutants(Arena *arena, Diag *diag, Testing *testing) {
    MutationRun *run = testing->run;
    worker_restart();
    const WorkerEnd *end =
        supervisor_run(arena, diag, batch_of(run->testbed.options, run->mutation.mutants.count, test_mutant, testing));
    if (!end) return false;
    VEC_EACH (mutant, run->mutation.mutants) read_judgement(end++, mutant);
    return true;
}

typedef struct {
    const Subject *subject;
    const CheckOptions *options;
} Original;

static const char *check_original(const Task *task, void *data) {
    const Original *original = data;
    return check_in_worker(task, original->subject, original->options);
}

bool review_mutate(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, MutationRun *run) {
    *run = (MutationRun){.mutation.shortfall = ONLY_VERIFIED_IS_MUTATED};
    Mutation *mutation = &run->mutation;
    Original original = {subject, options};
    const WorkerEnd *end = supervisor_run(arena, diag, batch_of(options, 1, check_original, &original));
    if (!end) return false;
    mutation->report = report_of_worker(arena, end, subject, options);
    if (report_verdict(&mutation->report) != VERDICT_VERIFIED) return true;
    worker_restart();
    if (!testbed_open(arena, diag, subject, options, &run->testbed)) return false;
    mutation->shortfall = run->testbed.gap;
    if (mutation->shortfall) return true;
    Testing testing = {run, testbed_try(arena, &run->testbed, (Edits){0}, options->timeout_seconds, false)};
    if (testing.base.verdict != VERDICT_VERIFIED) {
        mutation->shortfall = "only the PTX can verify this launch, and mutants are made of skeletons";
        return !diag->failed;
    }
    run->edits = mutants_of(arena, &run->testbed);
    WarpMap map = testbed_warp_map(arena, &run->testbed);
    for (size_t index = options->shard; index < run->edits.count; index += options->shards) {
        const Edit *edit = &run->edits.at[index];
        const char *who = warps_text(arena, &map, statement_warps(&map, &edit->statement));
        VEC_PUSH(arena, mutation->mutants, (Mutant){index, {edit->statement, who, edit->words}, .kind = kind_of(edit)});
    }
    return test_mutants(arena, diag, &testing);
}

const Skeleton *mutant_skeleton(Arena *arena, const MutationRun *run, const Mutant *mutant, size_t scenario) {
    Edits edits = {&run->edits.at[mutant->index], 1, 1};
    Skeleton *skeleton = skeleton_edit(arena, run->testbed.scenarios.at[scenario], edits).skeleton;
    assert(skeleton); /* only a move can fail, and no mutant is one */
    skeleton_retime(skeleton);
    /* The site of added ops, of which a mutant has none, has a line that XML cannot hold. */
    VEC_EACH (site, skeleton->sites)
        if (site->ptx_line < 0) site->ptx_line = 0;
    return skeleton;
}
