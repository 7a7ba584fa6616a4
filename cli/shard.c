#include "cli/shard.h"

#include "base/version.h"
#include "cli/output.h"
#include "reports/json_read.h"
#include "reports/writer.h"

enum { MOST_NAMED = 12 };

/* All that may change a result. Shards of one run agree in every field. */
static json_t *describe_run(const Options *options, const Targets *targets, Share share) {
    static const char *const stance_names[] = {
        [POLICY_ASSUME] = "assume", [POLICY_WARN] = "warn", [POLICY_REPORT] = "report", [POLICY_BY_ARCH] = "by target"};
    const CheckOptions *check = &options->check;
    json_t *policies = json_object();
    for (Assumption assumption = 1; assumption < ASSUMPTION_END; assumption++)
        json_object_set_new(policies, assumption_info(assumption)->name,
                            json_string(stance_names[check->policies.of[assumption]]));
    return json_pack("{ss ss si ss ss so si si si sI sb}", "warpspin", WARPSPIN_VERSION, "command", share.command,
                     "shards", check->shards, "input", targets->identity, "search", search_name(check->search),
                     "assumptions", policies, "timeout", check->timeout_seconds, "memory", check->memory_mib,
                     "max_scenarios", check->max_scenarios, "total", (json_int_t)share.total, "has_all", share.has_all);
}

Status shard_publish(Arena *arena, Diag *diag, const Options *options, const Targets *targets, Share share,
                     const char *json) {
    Verdict verdict = share.violates ? VERDICT_VIOLATION : VERDICT_INCONCLUSIVE;
    unsigned index = options->check.shard + 1;
    json_t *document = json_loads(json, 0, NULL);
    json_object_set_new(document, "verdict", json_string(verdict_name(verdict)));
    /* It would only be the smallest of this share. */
    if (json_object_get(document, "smallest_failing")) json_object_set_new(document, "smallest_failing", json_null());
    json_object_set_new(document, "shard",
                        json_pack("{si si so}", "version", SHARD_VERSION, "index", index, "run",
                                  describe_run(options, targets, share)));
    if (!output_text(diag, options->output, json_to_text(arena, document))) return STATUS_BAD_INPUT;
    fprintf(stderr, "%s: this is shard %u of %u; `warpspin merge` gives the result of the whole run\n",
            verdict_name(verdict), index, options->check.shards);
    return verdict_status(verdict);
}

static json_t *shard_field(const json_t *document, const char *name) {
    return json_object_get(json_object_get(document, "shard"), name);
}

static bool is_shard(Diag *diag, const char *path, const json_t *document) {
    json_int_t version = json_integer_value(shard_field(document, "version"));
    json_int_t index = json_integer_value(shard_field(document, "index")), count, total;
    Loc loc = {.file = path};
    if (version > SHARD_VERSION)
        return diag_error(diag, loc, "this shard has version %lld, but this warpspin reads only up to version %d",
                          version, SHARD_VERSION);
    if (version < 1) return diag_error(diag, loc, "not the report of a shard; --shard I/N writes those");
    const char *text;
    int has_all;
    return (json_unpack(shard_field(document, "run"), "{ss ss sI sI sb}", "command", &text, "input", &text, "shards",
                        &count, "total", &total, "has_all", &has_all) == 0 &&
            index >= 1 && index <= count && count <= MOST_SHARDS && total >= 0) ||
           diag_error(diag, loc, "the field \"shard\" is damaged");
}

static bool is_same_run(Diag *diag, const char *path, json_t *run, const char *first_path, json_t *first) {
    const char *name;
    json_t *value;
    json_object_foreach(first, name, value) {
        if (!json_equal(value, json_object_get(run, name)))
            return diag_error(diag, (Loc){.file = path},
                              "this shard and %s are of different runs: they differ in \"%s\"", first_path, name);
    }
    return true;
}

static bool has_each(Arena *arena, Diag *diag, const Shards *shards) {
    Strings missing = {0};
    for (size_t i = 0; i < shards->documents.count; i++)
        if (!shards->documents.at[i]) VEC_PUSH(arena, missing, arena_printf(arena, "%zu", i + 1));
    size_t count = missing.count;
    missing.count = MIN(count, MOST_NAMED);
    return !count || diag_error(diag, NOWHERE, "%zu of %s %s missing: %s%s", count,
                                counted(arena, shards->documents.count, "shard"), count == 1 ? "is" : "are",
                                joined(arena, missing, ", "), count > MOST_NAMED ? ", ..." : "");
}

static void begin_run(Arena *arena, Shards *shards, const json_t *run) {
    size_t count = (size_t)json_integer_value(json_object_get(run, "shards"));
    shards->command = arena_strdup(arena, json_string_value(json_object_get(run, "command")));
    shards->total = (size_t)json_integer_value(json_object_get(run, "total"));
    shards->has_all = json_is_true(json_object_get(run, "has_all"));
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(arena, shards->documents, NULL);
        VEC_PUSH(arena, shards->paths, NULL);
    }
}

bool shards_read(Arena *arena, Diag *diag, Strings paths, Shards *shards) {
    *shards = (Shards){0};
    json_t *first = NULL;
    VEC_EACH (path, paths) {
        json_auto_t *document = json_read_file(diag, *path, "the report of a shard");
        if (!document || !is_shard(diag, *path, document)) return false;
        json_t *run = shard_field(document, "run");
        if (!first) begin_run(arena, shards, first = run);
        if (!is_same_run(diag, *path, run, paths.at[0], first)) return false;
        size_t index = (size_t)json_integer_value(shard_field(document, "index")) - 1;
        g_assert(index < shards->paths.count);
        if (shards->paths.at[index])
            return diag_error(diag, (Loc){.file = *path}, "shard %zu is given twice, here and in %s", index + 1,
                              shards->paths.at[index]);
        shards->paths.at[index] = *path;
        shards->documents.at[index] = json_incref(document);
    }
    return has_each(arena, diag, shards);
}

void shards_release(Shards *shards) {
    VEC_EACH (document, shards->documents) json_decref(*document);
}
