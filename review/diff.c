/* What became of each finding and of the protocol, between two versions of a launch. */
#include "review/review.h"

#include "check/isolated.h"
#include "check/stopwatch.h"
#include "reports/help.h"
#include "reports/json_read.h"
#include "reports/writer.h"
#include "review/pairing.h"
#include "review/protocol.h"
#include "skeleton/warps.h"
#include <assert.h>

/* A violation gets no warning about its launch, so no change can be said to introduce or fix one. */
static void sort_findings(Arena *arena, Indexes partners, Difference *difference) {
    assert(partners.count == difference->new.findings.count);
    bool *is_paired = NEW_ARRAY(arena, bool, difference->old.findings.count);
    VEC_EACH (partner, partners) {
        if (!*partner) continue;
        is_paired[*partner - 1] = true;
        difference->new.findings.at[partner - partners.at].accepted = true;
    }
    VEC_EACH (finding, difference->new.findings) {
        if (finding->accepted)
            VEC_PUSH(arena, difference->findings[FATE_REMAINING], finding);
        else if (finding->kind == KIND_LAUNCH_TOO_SMALL)
            VEC_PUSH(arena, difference->notes, arena_printf(arena, "%s; %s", finding->message, finding_help(finding)));
        else
            VEC_PUSH(arena, difference->findings[FATE_INTRODUCED], finding);
    }
    VEC_EACH (finding, difference->old.findings) {
        if (is_paired[finding - difference->old.findings.at] || finding->kind == KIND_LAUNCH_TOO_SMALL) continue;
        bool may_remain = difference->new.obstacles.count || report_hides(&difference->new, finding);
        VEC_PUSH(arena, difference->findings[may_remain ? FATE_UNCONFIRMED : FATE_FIXED], finding);
    }
}

static bool ends_early(const Skeleton *skeleton) {
    EACH_OP (op, cta, skeleton)
        if (op->kind == OP_STOP || op->flags & IS_STUCK) return true;
    return false;
}

/* NULL, with a note, if a limit cut the run short. */
static const Skeleton *skeleton_of(Arena *arena, const Subject *subject, const CheckOptions *options, const char *name,
                                   Strings *notes) {
    Diag diag = {0};
    CheckOptions in_time = options_in_time(options);
    enter_stage(STAGE_RUN);
    const Skeleton *skeleton = check_extract(arena, &diag, subject, &in_time);
    if (!skeleton)
        VEC_PUSH(arena, *notes, arena_printf(arena, "the protocols were not compared: %s", diag.text));
    else if (ends_early(skeleton))
        VEC_PUSH(
            arena, *notes,
            arena_printf(arena, "the %s protocol is that of one run, which hangs, stops or is one of several", name));
    return skeleton;
}

/* A change is a site with three texts, as a step is, so changes and notes travel from the worker in a report. */
static const char *comparison_to_text(Arena *arena, Indexes partners, const Difference *found) {
    Report carrier = {.notes = found->notes};
    VEC_EACH (change, found->changes) {
        const FindingSite *remark = &change->remark;
        VEC_PUSH(arena, carrier.protocol,
                 (ScheduleStep){remark->site, remark->who, remark->what, .unit = change->change});
    }
    json_t *indexes = json_array();
    VEC_EACH (partner, partners) json_array_append_new(indexes, json_integer(*partner));
    return json_to_text(arena, json_pack("[os]", indexes, report_render(arena, &carrier, FORMAT_JSON)));
}

static Indexes comparison_from_text(Arena *arena, const char *text, Difference *found) {
    json_auto_t *document = json_loads(text, 0, NULL);
    Report carrier = report_from_own_json(arena, json_string_value(json_array_get(document, 1)));
    found->notes = carrier.notes;
    VEC_EACH (step, carrier.protocol)
        VEC_PUSH(arena, found->changes, (ProtocolChange){step->unit, {step->site, step->who, step->what}});
    const json_t *indexes = json_array_get(document, 0);
    Indexes partners = {0};
    for (size_t i = 0; i < json_array_size(indexes); i++)
        VEC_PUSH(arena, partners, (uint32_t)json_integer_value(json_array_get(indexes, i)));
    return partners;
}

const char *review_compare(Arena *arena, const Subject *old, const Subject *new, const CheckOptions *options,
                           const Difference *difference) {
    Difference found = {0};
    const Skeleton *before = skeleton_of(arena, old, options, "old", &found.notes);
    const Skeleton *after = before ? skeleton_of(arena, new, options, "new", &found.notes) : NULL;
    worker_enter("comparing the two versions");
    if (after) compare_protocols(arena, before, after, &found);
    Indexes partners = pair_findings(arena, (Version){&difference->old, before}, (Version){&difference->new, after});
    return comparison_to_text(arena, partners, &found);
}

void review_diff(Arena *arena, const WorkerEnd *comparison, Difference *difference) {
    Difference found = {0};
    Indexes partners;
    if (comparison->stopped) {
        VEC_PUSH(arena, found.notes, arena_printf(arena, "the protocols were not compared: %s", comparison->stopped));
        partners = pair_findings(arena, (Version){.report = &difference->old}, (Version){.report = &difference->new});
    } else {
        partners = comparison_from_text(arena, comparison->result, &found);
    }
    sort_findings(arena, partners, difference);
    if (g_strcmp0(difference->old.launch, difference->new.launch) != 0)
        VEC_PUSH(arena, difference->notes,
                 arena_printf(arena, "the launch was %s, and is %s", difference->old.launch, difference->new.launch));
    if (difference->old.obstacles.count)
        VEC_PUSH(arena, difference->notes, "the old kernel's check was not complete, so it may have had more findings");
    VEC_EACH (note, found.notes) VEC_PUSH(arena, difference->notes, *note);
    difference->changes = found.changes;
}
