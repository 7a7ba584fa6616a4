/* Pairs each finding of the old kernel with at most one of the new. In doubt a finding counts as introduced. */
#include "review/review.h"

#include "check/roles.h"
#include "reports/baseline.h"
#include "review/protocol.h"
#include <glib.h>

/* Equal for two findings that are the same. */
typedef const char *Identity(Sources *sources, const Report *report, const Finding *finding);

/* For where the old source is gone, or a site's own line was edited: what each site does, and in which functions. */
static const char *deeds_of(Sources *sources, const Report *report, const Finding *finding) {
    (void)report;
    uint64_t hash = 0;
    /* A habit is one finding, however many sites show it. */
    if (finding->severity == SEVERITY_ERROR || !finding->assumption)
        VEC_EACH (site, finding->sites)
            hash += (2 * route_hash(sources->arena, &site->site) + 1) * g_str_hash(site->what);
    return arena_printf(sources->arena, "%d %d %d %lx %s", finding->kind, finding->severity, finding->assumption, hash,
                        finding->message);
}

static void pair_findings(Sources *sources, Difference *difference, Identity *identity, bool *old_is_paired) {
    const Report *old = &difference->old;
    Strings identities = {0};
    VEC_EACH (finding, old->findings) VEC_PUSH(sources->arena, identities, identity(sources, old, finding));
    VEC_EACH (finding, difference->new.findings) {
        const char *own = identity(sources, &difference->new, finding);
        for (size_t index = 0; index < identities.count && !finding->accepted; index++)
            if (!old_is_paired[index] && g_str_equal(own, identities.at[index]))
                finding->accepted = old_is_paired[index] = true;
    }
}

/* A violation gets no warning about its launch, so no change can be said to introduce or fix one. */
static void compare_findings(Arena *arena, Difference *difference) {
    Sources sources = {.arena = arena};
    bool *is_paired = NEW_ARRAY(arena, bool, difference->old.findings.count);
    pair_findings(&sources, difference, finding_fingerprint, is_paired);
    pair_findings(&sources, difference, deeds_of, is_paired);
    VEC_EACH (finding, difference->new.findings)
        if (finding->accepted || finding->kind != KIND_LAUNCH_TOO_SMALL)
            VEC_PUSH(arena, difference->findings[finding->accepted ? FATE_REMAINING : FATE_INTRODUCED], finding);
        else
            VEC_PUSH(arena, difference->notes, finding->message);
    Fate gone = difference->new.obstacles.count ? FATE_UNCONFIRMED : FATE_FIXED;
    VEC_EACH (finding, difference->old.findings)
        if (!is_paired[finding - difference->old.findings.at] && finding->kind != KIND_LAUNCH_TOO_SMALL)
            VEC_PUSH(arena, difference->findings[gone], finding);
}

static bool ends_early(const Skeleton *skeleton) {
    EACH_WARP (cta, warp, skeleton)
        VEC_EACH (op, warp->ops)
            if (op->kind == OP_STOP || op->flags & IS_STUCK) return true;
    return false;
}

/* NULL, with a note, if a limit cut the run short. */
static const Skeleton *skeleton_of(Arena *arena, const Subject *subject, const CheckOptions *options, const char *name,
                                   Strings *notes) {
    Diag diag = {0};
    const Skeleton *skeleton = check_extract(arena, &diag, subject, options);
    if (!skeleton)
        VEC_PUSH(arena, *notes, arena_printf(arena, "the protocols were not compared: %s", diag.text));
    else if (ends_early(skeleton))
        VEC_PUSH(
            arena, *notes,
            arena_printf(arena, "the %s protocol is that of one run, which hangs, stops or is one of several", name));
    return skeleton;
}

void review_diff(Arena *arena, const Subject *old, const Subject *new, const CheckOptions *options,
                 Difference *difference) {
    compare_findings(arena, difference);
    if (g_strcmp0(difference->old.launch, difference->new.launch) != 0)
        VEC_PUSH(arena, difference->notes,
                 arena_printf(arena, "the launch was %s, and is %s", difference->old.launch, difference->new.launch));
    if (difference->old.obstacles.count)
        VEC_PUSH(arena, difference->notes, "the old kernel's check was not complete, so it may have had more findings");
    const Skeleton *before = skeleton_of(arena, old, options, "old", &difference->notes);
    const Skeleton *after = before ? skeleton_of(arena, new, options, "new", &difference->notes) : NULL;
    if (after) compare_protocols(arena, before, after, difference);
}
