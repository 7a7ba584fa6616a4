/* An entry is its own key, so a reviewer reads exactly what it accepts. Where a line cannot be named by its text it
 * is named by its number, which errs towards reporting a finding again. */
#include "reports/baseline.h"

#include "base/demangle.h"
#include "reports/json_read.h"
#include "reports/writer.h"

enum { BASELINE_VERSION = 2 };

static const char *canonical(Arena *arena, const json_t *value) {
    char *dumped = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    const char *text = arena_strdup(arena, dumped);
    free(dumped);
    return text;
}

static json_t *frame_key(Sources *sources, const SourceLine *frame) {
    json_t *file = json_text(file_name(frame->file));
    int line = compiled_line(frame);
    const char *text = source_text(sources, frame->file, line);
    if (!text) return json_pack("{so si}", "file", file, "line", line);
    return json_pack("{so so sI}", "file", file, "text", json_text(text), "occurrence",
                     (json_int_t)source_repeats(sources, frame->file, line) + 1);
}

/* Only the instruction's name: its modifiers change with vector widths and compiler versions. */
static json_t *site_key(Sources *sources, const Site *site) {
    const char *opcode = site->opcode ? site->opcode : "";
    json_t *name = json_text(arena_strndup(sources->arena, opcode, strcspn(opcode, ".")));
    Chain chain = site_chain(sources->arena, site);
    if (!chain.own.count) return json_pack("{so si}", "instruction", name, "ptx_line", site->ptx_line);
    json_t *frames = json_array();
    VEC_EACH (frame, chain.own) json_array_append_new(frames, frame_key(sources, *frame));
    return json_pack("{so so}", "instruction", name, "source", frames);
}

static int by_text(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

/* The values that the texts stand for, sorted and each once. */
static json_t *set_of(Strings texts) {
    VEC_SORT(texts, by_text);
    json_t *set = json_array();
    VEC_EACH (text, texts)
        if (text == texts.at || !g_str_equal(*text, text[-1])) json_array_append_new(set, json_loads(*text, 0, NULL));
    return set;
}

static void add_site(Sources *sources, Strings *keys, const Site *site) {
    json_auto_t *key = site_key(sources, site);
    VEC_PUSH(sources->arena, *keys, canonical(sources->arena, key));
}

static const char *finding_key(Sources *sources, const Report *report, const Finding *finding) {
    sources->ptx_path = report->ptx_path;
    Strings sites = {0};
    VEC_EACH (site, finding->sites) add_site(sources, &sites, &site->site);
    VEC_EACH (waiter, finding->waiters) add_site(sources, &sites, &waiter->site);
    const char *kernel = demangle_briefly(sources->arena, report->kernel ? report->kernel : "");
    json_auto_t *key = json_pack("{ss ss so so}", "kind", kind_name(finding->kind), "severity",
                                 severity_name(finding->severity), "kernel", json_text(kernel), "sites", set_of(sites));
    if (finding->assumption)
        json_object_set_new(key, "assumption", json_string(assumption_info(finding->assumption)->name));
    return canonical(sources->arena, key);
}

const char *finding_fingerprint(Sources *sources, const Report *report, const Finding *finding) {
    g_autofree char *digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, finding_key(sources, report, finding), -1);
    return arena_strdup(sources->arena, digest);
}

const char *baseline_text(Arena *arena, const Reports *reports) {
    Sources sources = {.arena = arena};
    Strings keys = {0};
    VEC_EACH (report, *reports)
        VEC_EACH (finding, report->findings) VEC_PUSH(arena, keys, finding_key(&sources, report, finding));
    return json_to_text(arena, json_pack("{si so}", "version", BASELINE_VERSION, "accepted", set_of(keys)));
}

static const char *read_key(Arena *arena, const json_t *entry, const json_t *site) {
    return arena_printf(arena, "%s %s", json_string_value(json_object_get(entry, "kernel")), canonical(arena, site));
}

static bool has_assumption(const json_t *entry, Assumption assumption) {
    return g_strcmp0(json_string_value(json_object_get(entry, "assumption")), assumption_info(assumption)->name) == 0;
}

/* In version 1, read-then-async-write also stood for the loads that pending-read-then-async-write now covers. So one
 * entry may now be two findings. */
static void migrate_entry(Arena *arena, Baseline *baseline, const json_t *entry) {
    const json_t *sites = json_object_get(entry, "sites");
    if (!has_assumption(entry, ASSUME_READ_THEN_ASYNC_WRITE)) return;
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const char *key = read_key(arena, entry, json_array_get(sites, i));
        *map_slot(arena, &baseline->unfenced_reads, key, strlen(key)) = 1;
    }
}

static bool is_part_of_migrated_entry(Arena *arena, const Baseline *baseline, const char *key) {
    json_auto_t *entry = json_loads(key, 0, NULL);
    const json_t *sites = json_object_get(entry, "sites");
    if (!has_assumption(entry, ASSUME_READ_THEN_ASYNC_WRITE) &&
        !has_assumption(entry, ASSUME_PENDING_READ_THEN_ASYNC_WRITE))
        return false;
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const char *site = read_key(arena, entry, json_array_get(sites, i));
        if (!map_get(&baseline->unfenced_reads, site, strlen(site))) return false;
    }
    return true;
}

bool baseline_read(Arena *arena, Diag *diag, const char *path, Baseline *baseline) {
    json_auto_t *document = json_read_file(diag, path, "a baseline");
    if (!document) return false;
    Loc loc = {.file = path};
    json_int_t version = json_integer_value(json_object_get(document, "version"));
    if (version > BASELINE_VERSION)
        return diag_error(diag, loc, "this baseline has version %lld, but this warpspin reads only up to version %d",
                          version, BASELINE_VERSION);
    json_t *accepted = json_object_get(document, "accepted");
    if (version < 1 || !json_is_array(accepted))
        return diag_error(diag, loc, "not a baseline: it needs \"version\" and the list \"accepted\"");
    for (size_t i = 0; i < json_array_size(accepted); i++) {
        json_t *entry = json_array_get(accepted, i);
        json_error_t error;
        if (json_unpack_ex(entry, &error, JSON_VALIDATE_ONLY | JSON_STRICT, "{ss ss ss so s?s}", "kind", "severity",
                           "kernel", "sites", "assumption") != 0)
            return diag_error(diag, loc, "accepted finding %zu: %s", i + 1, error.text);
        const char *key = canonical(arena, entry);
        *map_slot(arena, &baseline->keys, key, strlen(key)) = 1;
        if (version == 1) migrate_entry(arena, baseline, entry);
    }
    return true;
}

void baseline_apply(const Baseline *baseline, Reports *reports) {
    if (!baseline->keys.count) return;
    Sources sources = {.arena = arena_new()};
    VEC_EACH (report, *reports)
        VEC_EACH (finding, report->findings) {
            const char *key = finding_key(&sources, report, finding);
            finding->accepted =
                map_get(&baseline->keys, key, strlen(key)) || is_part_of_migrated_entry(sources.arena, baseline, key);
        }
    arena_free(sources.arena);
}
