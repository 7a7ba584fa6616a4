/* Breaks each synchronization instruction of a verified launch in turn, in every warp that runs it. */
#include "review/review.h"

#include "check/words.h"
#include "review/trial.h"

enum { EXTRA_BYTES = 16 };

typedef struct {
    Arena *arena;
    Edits edits;
    Edit at; /* the instruction, with no kind of edit yet */
} Mutator;

static void add(Mutator *mutator, EditKind kind, int32_t value, const char *words) {
    Edit edit = mutator->at;
    edit.kind = kind, edit.value = value, edit.words = words;
    VEC_PUSH(mutator->arena, mutator->edits, edit);
}

static void mutate_barrier(Mutator *mutator, const Op *op) {
    if (op->address == CLUSTER_BARRIER) {
        if (op->order & ORDER_RELEASE) add(mutator, EDIT_RELAX, 0, "make this cluster arrival relaxed");
        return;
    }
    if (op->count) add(mutator, EDIT_ADD_COUNT, WARP_SIZE, "expect one more warp at this barrier");
    mutator->at.kinds |= OP_BIT(OP_BAR_WAIT);
    add(mutator, EDIT_DROP, 0, "drop this barrier instruction");
}

static void mutate_op(Mutator *mutator, const Op *op) {
    switch ((OpKind)op->kind) {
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
        if (op->count > 1) add(mutator, EDIT_ADD_COUNT, -1, "expect one arrival less");
        return add(mutator, EDIT_ADD_COUNT, 1, "expect one more arrival");
    case OP_ARRIVE:
        if (op->bytes > 0) add(mutator, EDIT_ADD_BYTES, EXTRA_BYTES, "expect more bytes");
        return add(mutator, EDIT_DROP, 0, "drop this arrival");
    case OP_SIGNAL:
        if (!op->bytes) add(mutator, EDIT_DROP, 0, "drop this asynchronous arrival");
        return;
    case OP_WAIT:
        add(mutator, EDIT_FLIP, 0, "wait for the other parity");
        return add(mutator, EDIT_DROP, 0, "drop this wait");
    default: return;
    }
}

static Edits mutants_of(Arena *arena, const Bench *bench) {
    Mutator mutator = {.arena = arena};
    Map seen = {0};
    VEC_EACH (scenario, bench->scenarios) {
        EACH_WARP (cta, warp, *scenario)
            VEC_EACH (op, warp->ops) {
                const Site *site = &(*scenario)->sites.at[op->site];
                if (op->kind == OP_ACCESS || (*map_slot(arena, &seen, KEY(place_hash(site), op->kind)))++) continue;
                mutator.at = (Edit){.statement = *site, .warps = ALL_WARPS, .kinds = OP_BIT(op->kind)};
                mutate_op(&mutator, op);
            }
    }
    return mutator.edits;
}

static Mutant judge(Arena *arena, const Trial *base, const Trial *trial) {
    VEC_EACH (finding, trial->report.findings)
        if (finding_fails(finding)) return (Mutant){.outcome = MUTANT_CAUGHT, .reason = kind_name(finding->kind)};
    VEC_EACH (obstacle, trial->report.obstacles)
        return (Mutant){.outcome = MUTANT_INCONCLUSIVE, .reason = obstacle->message};
    Strings warnings = new_warnings(arena, base, trial);
    return warnings.count ? (Mutant){.outcome = MUTANT_WARNED, .reason = warnings.at[0]}
                          : (Mutant){.outcome = MUTANT_SURVIVED};
}

bool review_mutate(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options, Mutation *mutation) {
    *mutation = (Mutation){.shortfall = "only a verified launch is mutated"};
    Bench bench;
    if (!check_subject(arena, diag, subject, options, &mutation->report)) return false;
    if (report_verdict(&mutation->report) != VERDICT_VERIFIED) return true;
    if (!bench_open(arena, diag, subject, options, &bench)) return false;
    if ((mutation->shortfall = bench.gap)) return true;
    Trial base = bench_try(arena, &bench, (Edits){0}, options->timeout_seconds, false);
    if (base.verdict != VERDICT_VERIFIED) {
        mutation->shortfall = "only the PTX can verify this launch, and mutants are made of skeletons";
        return !diag->failed;
    }
    Edits edits = mutants_of(arena, &bench);
    Roles roles = bench_roles(arena, &bench);
    for (size_t index = 0; index < edits.count && !diag->failed; index++) {
        Edit *edit = &edits.at[index];
        Trial trial = bench_try(arena, &bench, (Edits){edit, 1, 1}, options->timeout_seconds, false);
        Mutant mutant = judge(arena, &base, &trial);
        mutant.remark = (FindingSite){
            edit->statement, roles_text(arena, &roles, statement_warps(&roles, &edit->statement)), edit->words};
        VEC_PUSH(arena, mutation->mutants, mutant);
    }
    return !diag->failed;
}
