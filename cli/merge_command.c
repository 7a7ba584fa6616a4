#include "cli/commands.h"
#include "cli/output.h"
#include "cli/shard.h"
#include "cli/verdict.h"
#include "reports/json_read.h"
#include <glib.h>

static bool has_its_share(Diag *diag, const Shards *shards, size_t index, size_t held) {
    size_t count = shards->documents.count;
    size_t due = shards->has_all ? shards->total : shards->total / count + (index < shards->total % count);
    return held == due || diag_error(diag, (Loc){.file = shards->paths.at[index]},
                                     "the report is damaged: it has %zu results, and its share is %zu", held, due);
}

static bool has_finding(const Report *report, const Finding *finding) {
    VEC_EACH (known, report->findings)
        if (findings_are_same(known, finding) || (!finding->sites.count && known->severity == finding->severity &&
                                                  g_str_equal(known->message, finding->message)))
            return true;
    return false;
}

static bool has_obstacle(const Report *report, const Obstacle *obstacle) {
    VEC_EACH (known, report->obstacles)
        if (known->site.ptx_line == obstacle->site.ptx_line && g_str_equal(known->message, obstacle->message))
            return true;
    return false;
}

/* Two searches of one launch, with different seeds. */
static void add_search(Arena *arena, Report *report, const Report *other) {
    VEC_EACH (finding, other->findings)
        if (!has_finding(report, finding)) VEC_PUSH(arena, report->findings, *finding);
    VEC_EACH (obstacle, other->obstacles)
        if (!has_obstacle(report, obstacle)) VEC_PUSH(arena, report->obstacles, *obstacle);
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        report->relied_on[assumption] |= other->relied_on[assumption];
    report->coverage.transitions += other->coverage.transitions;
}

static Status merge_checks(Arena *arena, Diag *diag, const Options *options, const Shards *shards) {
    size_t count = shards->documents.count;
    g_assert(count);
    Reports *shares = NEW_ARRAY(arena, Reports, count), reports = {0};
    Baseline baseline;
    if (!verdict_prepare(arena, diag, options, options->inputs, &baseline)) return STATUS_BAD_INPUT;
    for (size_t i = 0; i < count; i++)
        if (!reports_from_json(arena, diag, shards->paths.at[i], shards->documents.at[i], &shares[i]) ||
            !has_its_share(diag, shards, i, shares[i].count))
            return STATUS_BAD_INPUT;
    for (size_t launch = 0; launch < shards->total; launch++) {
        Report report = shards->has_all ? shares->at[launch] : shares[launch % count].at[launch / count];
        for (size_t i = 1; shards->has_all && i < count; i++) add_search(arena, &report, &shares[i].at[launch]);
        VEC_PUSH(arena, reports, report);
    }
    return verdict_publish(arena, diag, options, &baseline, &reports);
}

static bool suits_mutants(Diag *diag, const Options *options) {
    if (options->format > FORMAT_MARKDOWN)
        return diag_error(diag, NOWHERE, "mutate does not write '%s'; the formats are text, json, markdown",
                          format_name(options->format));
    if (options->baseline || options->write_baseline)
        return diag_error(diag, NOWHERE, "these are shards of mutate, which takes no baseline");
    return output_is_possible(diag, options->output, options->inputs);
}

static Status merge_mutants(Arena *arena, Diag *diag, const Options *options, const Shards *shards) {
    size_t count = shards->documents.count;
    g_assert(count);
    Mutation *shares = NEW_ARRAY(arena, Mutation, count);
    if (!suits_mutants(diag, options)) return STATUS_BAD_INPUT;
    for (size_t i = 0; i < count; i++)
        if (!mutation_from_json(arena, diag, shards->paths.at[i], shards->documents.at[i], &shares[i]) ||
            !has_its_share(diag, shards, i, shares[i].mutants.count))
            return STATUS_BAD_INPUT;
    /* Each shard checked the launch itself. With no mutants, one may have found an error where another gave up. */
    const Mutation *worst = shares;
    for (size_t i = 1; i < count; i++)
        if (report_verdict(&shares[i].report) > report_verdict(&worst->report)) worst = &shares[i];
    Mutation mutation = {.report = worst->report, .shortfall = worst->shortfall};
    for (size_t i = 0; i < shards->total; i++)
        VEC_PUSH(arena, mutation.mutants, shares[i % count].mutants.at[i / count]);
    return output_text(diag, options->output, mutation_render(arena, &mutation, options->format))
               ? mutation_status(&mutation)
               : STATUS_BAD_INPUT;
}

static Status run(Arena *arena, Diag *diag, const Options *options) {
    Shards shards;
    Status status = STATUS_BAD_INPUT;
    if (shards_read(arena, diag, options->inputs, &shards))
        status = (g_str_equal(shards.command, "mutate") ? merge_mutants : merge_checks)(arena, diag, options, &shards);
    shards_release(&shards);
    return status;
}

int merge_command(int argc, char **argv) {
    static const Command command = {
        FOR_MERGE,
        "FILE.json... [OPTIONS]",
        "Joins the shards of a check or a mutate into the report that one run would have written.\n"
        "It refuses a set with a shard missing, given twice, or of another input or other options.\n"
        "Exit status: that of the whole run.",
        "  warpspin check run --shard 1/2 -o shard-1.json\n"
        "  warpspin check run --shard 2/2 -o shard-2.json\n"
        "  warpspin merge shard-1.json shard-2.json\n"
        "  warpspin merge shard-*.json --baseline accepted.json --format sarif -o report.sarif\n",
        FORMAT_COUNT - 1,
        run,
        NULL};
    return command_run(&command, argc, argv);
}
