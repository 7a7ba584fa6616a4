/* Two things make a run costly, and each has a pass that avoids it.
 *
 * A read that races with the first write of its bytes gets any value, which may steer the rest of the kernel. So warps
 * first stop there, and go on only if that shows no error.
 *
 * Branches with barriers on their sides double the scenarios one after another. Without those barriers, no race means
 * none in any scenario; with all of them, a race is one in some scenario. Only between the two must each be tried. */
#include "check/passes.h"

#include "skeleton/shortcuts.h"
#include <string.h>

static bool takes_shortcuts(const Check *check) { return !check->models && !(check->without & SHORTCUT_PASSES); }

void begin_pass(Check *check) {
    Passes *passes = check->passes;
    if (!check->extractor) return;
    /* An error that may be accepted must not hide what follows it. */
    passes->follows_unwritten |= !takes_shortcuts(check) || check->options->exhaustive;
    passes->has_stopped_at_unwritten = false;
    passes->has_kept_sync = false;
    passes->steered_ops = 0;
    if (!passes->has_tried_dropping && takes_shortcuts(check)) passes->syncs = GUARDED_SYNCS_FEW;
    extractor_stop_at_unwritten(check->extractor, !passes->follows_unwritten);
    extractor_take_guarded_syncs(check->extractor, passes->syncs);
}

static void restart_with(Check *check, GuardedSyncs syncs) {
    check->passes->syncs = syncs;
    check->must_restart = true;
}

void note_race_of_pass(Check *check, Value condition) {
    Passes *passes = check->passes;
    if (passes->syncs == GUARDED_SYNCS_DROPPED && !passes->race.term) passes->race = condition;
}

void queue_likely_race(Check *check) {
    const Passes *passes = check->passes;
    if (passes->syncs == GUARDED_SYNCS_DROPPED || !passes->race.term) return;
    Scenario scenario = {0};
    VEC_PUSH(check->arena, scenario.choices.conditions, passes->race);
    VEC_PUSH(check->arena, check->scenarios, scenario);
}

void make_pass_exact(Check *check) {
    GuardedSyncs syncs = check->passes->syncs;
    if (syncs == GUARDED_SYNCS_DROPPED || syncs == GUARDED_SYNCS_KEPT) restart_with(check, GUARDED_SYNCS_SPLIT);
    extractor_stop_at_unwritten(check->extractor, false);
    extractor_take_guarded_syncs(check->extractor, GUARDED_SYNCS_SPLIT);
}

void note_run_of_pass(Check *check, const Extraction *extraction) {
    Passes *passes = check->passes;
    passes->has_stopped_at_unwritten |= extraction->stops_at_unwritten;
    passes->has_kept_sync |= extraction->keeps_guarded_sync;
    passes->steered_ops = extraction->steered_ops;
    check->must_restart |= passes->steered_ops != 0;
    if (check->extractor && !extraction->is_void) extractor_stop_at_bulk_data(check->extractor, 0);
    if (!extraction->has_many_sync_forks) return;
    passes->has_tried_dropping = true;
    restart_with(check, GUARDED_SYNCS_DROPPED);
}

static bool is_race(const Finding *finding) {
    FindingKind kind = finding->kind;
    return kind == KIND_SHARED_RACE || kind == KIND_GLOBAL_RACE || kind == KIND_TMEM_RACE ||
           kind == KIND_TENSORMAP_RACE || kind == KIND_MISSING_PROXY_FENCE;
}

/* Some warnings come from the run itself, which a barrier does not change. */
static bool may_lack_order(const Finding *finding) {
    return finding->kind != KIND_UNINITIALIZED_READ && finding->kind != KIND_OUT_OF_BOUNDS &&
           finding->kind != KIND_BARRIER_MISMATCH && finding->assumption != ASSUME_CTA_LAUNCH_ORDER;
}

static bool has_only_warnings(const Check *check) {
    return !check->errors && !check->possible_errors.count && !check->report->obstacles.count;
}

static void end_pass_without_syncs(Check *check) {
    Passes *passes = check->passes;
    passes->had_only_warnings = has_only_warnings(check);
    passes->warnings = check->findings.count;
    memcpy(passes->relied_on, check->report->relied_on, sizeof passes->relied_on);
    bool is_settled = passes->had_only_warnings;
    VEC_EACH (pending, check->findings) is_settled &= !may_lack_order(&pending->finding);
    if (!is_settled) restart_with(check, GUARDED_SYNCS_KEPT);
}

static void end_pass_with_syncs(Check *check) {
    const Passes *passes = check->passes;
    bool errors_are_real = check->errors && !check->options->exhaustive;
    VEC_EACH (pending, check->findings)
        errors_are_real &= pending->finding.severity != SEVERITY_ERROR || is_race(&pending->finding);
    if (errors_are_real) {
        add_obstacle(check, "there may be more races where data skips a barrier or a fence", (Site){0});
    } else if (passes->had_only_warnings && has_only_warnings(check) && passes->warnings == check->findings.count) {
        for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
            check->report->relied_on[assumption] |= passes->relied_on[assumption];
    } else {
        restart_with(check, GUARDED_SYNCS_SPLIT);
    }
}

void end_pass(Check *check) {
    Passes *passes = check->passes;
    if (!check->extractor || check->must_restart) return;
    if (passes->has_stopped_at_unwritten && !check->errors) {
        passes->follows_unwritten = true;
        check->must_restart = true;
    } else if (passes->syncs == GUARDED_SYNCS_DROPPED) {
        end_pass_without_syncs(check);
    } else if (passes->has_kept_sync) {
        end_pass_with_syncs(check);
    }
    /* Whatever runs the kernel next gets the exact way. */
    extractor_stop_at_unwritten(check->extractor, false);
    extractor_take_guarded_syncs(check->extractor, GUARDED_SYNCS_SPLIT);
}
