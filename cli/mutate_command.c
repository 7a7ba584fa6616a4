#include "cli/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/shard.h"
#include "review/review.h"
#include <glib.h>

static bool keep_mutant(Arena *arena, Diag *diag, const char *folder, const MutationRun *run, Mutant *mutant) {
    size_t scenarios = run->testbed.scenarios.count;
    for (size_t scenario = 0; scenario < scenarios && !diag->failed; scenario++) {
        Arena *scratch = arena_new();
        const char *part = scenarios > 1 ? arena_printf(scratch, "-scenario-%zu", scenario + 1) : "";
        g_autofree char *path =
            g_build_filename(folder, arena_printf(scratch, "mutant-%zu%s.xml", mutant->index + 1, part), NULL);
        output_skeleton(diag, path, mutant_skeleton(scratch, run, mutant, scenario));
        VEC_PUSH(arena, mutant->skeletons, arena_strdup(arena, path));
        arena_free(scratch);
    }
    return !diag->failed;
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Targets targets;
    MutationRun run;
    Mutation *mutation = &run.mutation;
    if (!targets_load_one(arena, diag, options, &targets) || (options->keep && !output_folder(diag, options->keep)))
        return STATUS_BAD_INPUT;
    const Target *target = targets.list.at;
    review_mutate(arena, diag, &target->subject, &options->check, &run);
    if (!advise(arena, diag, &target->subject)) return STATUS_BAD_INPUT;
    target_describe(arena, target, &mutation->report);
    VEC_EACH (mutant, mutation->mutants) {
        bool is_verified = mutant->outcome == MUTANT_SURVIVED || mutant->outcome == MUTANT_WARNED;
        if (options->keep && is_verified && !keep_mutant(arena, diag, options->keep, &run, mutant))
            return STATUS_BAD_INPUT;
    }
    const char *text = mutation_render(arena, mutation, options->format);
    Status status = mutation_status(mutation);
    if (options->is_shard)
        return shard_publish(arena, diag, options, &targets,
                             (Share){"mutate", run.edits.count, .violates = status == STATUS_VIOLATION}, text);
    return output_text(diag, options->output, text) ? status : STATUS_BAD_INPUT;
}

static const char *render_stopped(Arena *arena, const Report *report, Format format) {
    return mutation_render(arena, &(Mutation){.report = *report, .shortfall = ONLY_VERIFIED_IS_MUTATED}, format);
}

int mutate_command(int argc, char **argv) {
    static const Command command = {
        FOR_MUTATE,
        "INPUT [OPTIONS] [-- NVCC FLAGS]",
        "Drops or alters each synchronization instruction of a verified launch, and says which mutants are caught.\n"
        "A survivor shows synchronization that the launch does not need. --timeout covers each mutant.\n"
        "Exit status: 0 done, 1 the launch has a violation, 2 bad usage or input, 3 it cannot be mutated.",
        "  warpspin mutate kernel.cu --block 384 --arg 2=3\n"
        "  warpspin mutate run --kernel Gemm --keep survivors      with the skeleton of each survivor\n"
        "  warpspin mutate run --shard 2/8 -o shard-2.json         one share, for `warpspin merge`\n",
        FORMAT_MARKDOWN,
        run,
        render_stopped};
    return command_run(&command, argc, argv);
}
