/* Sets up extraction for a check, and runs it alone for the commands that want just one skeleton. */
#include "check/extraction.h"

#include <assert.h>
#include <glib.h>

enum { BYTES_PER_OP = 256 };

int64_t deadline_of(const CheckOptions *options) {
    if (options->deadline) return options->deadline;
    return g_get_monotonic_time() + (int64_t)options->timeout_seconds * G_USEC_PER_SEC;
}

Extractor *open_extractor(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options,
                          int64_t deadline) {
    assert(subject->kernel && subject->launch);
    ExtractLimits limits = {.deadline = deadline, .most_ops = ((size_t)options->memory_mib << 20) / BYTES_PER_OP};
    Extractor *extractor = extractor_new(arena, diag, subject->module, subject->kernel, subject->launch, limits);
    if (!extractor) return NULL;
    extractor_take_policies(extractor, &options->policies);
    extractor_do_without(extractor, options->without);
    if (options->most_rounds) extractor_cut_all_loops(extractor, options->most_rounds);
    extractor_pin(extractor, &subject->pins, subject->has_other_sizes);
    return extractor;
}

/* Ends one warp with a stop, so that the skeleton alone cannot pass for the whole kernel. */
static void end_with_stop(Arena *arena, Skeleton *skeleton, const char *message) {
    Fault reason = {.message = message};
    Warp *warp = skeleton->ctas.at[0].warps;
    Op stop = {.kind = OP_STOP,
               .lanes = warp->lanes,
               .site = (uint32_t)skeleton->sites.count - 1,
               .time = UINT32_MAX / 2,
               .fault.index = skeleton_fault(arena, skeleton, reason)};
    VEC_PUSH(arena, warp->ops, stop);
}

/* A skeleton's file has no gap of its own. */
static const Skeleton *with_gap_as_stop(Arena *arena, const Skeleton *model) {
    Skeleton *skeleton = arena_copy(arena, model, sizeof *model);
    skeleton->ctas.at = arena_copy(arena, model->ctas.at, model->ctas.count * sizeof(Cta));
    skeleton->ctas.at->warps = arena_copy(arena, model->ctas.at->warps, model->warps_per_cta * sizeof(Warp));
    end_with_stop(arena, skeleton, model->gap);
    return skeleton;
}

const Skeleton *check_extract(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options) {
    if (subject->skeleton && !subject->skeleton->gap) return subject->skeleton;
    if (subject->skeleton) return with_gap_as_stop(arena, subject->skeleton);
    Extractor *extractor = open_extractor(arena, diag, subject, options, deadline_of(options));
    if (!extractor) return NULL;
    extractor_find_awaited_writes(extractor);
    Extraction extraction = {0};
    if (extractor_run(extractor, arena, diag, &(Choices){0}, &extraction) && extraction.cut_short)
        diag_limit(diag, extraction.cut_short);
    extractor_free(extractor);
    if (diag->failed) return NULL;
    if (extraction.alternatives.count)
        end_with_stop(
            arena, extraction.skeleton,
            "data steers this kernel, and a skeleton holds only one of its scenarios; check the PTX for the rest");
    return extraction.skeleton;
}
