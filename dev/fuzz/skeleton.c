/* Reads a skeleton, plans its models, and requires that it can be read again once written. */
#include "dev/fuzz/fuzz.h"
#include "promela/print.h"
#include "skeleton/xml.h"
#include <glib.h>

/* A few bytes of a program can make millions of ops. */
enum { MOST_FUZZED_OPS = 2000 };

/* A few bytes can ask for millions of runs. That is allowed, but leaves no time for anything else. */
static bool asks_for_many_runs(const char *bytes, size_t size) {
    static GRegex *many;
    if (!many) many = g_regex_new("count\\s*=\\s*[\"'][+0]*[1-9]\\d{4,7}[\"']", G_REGEX_RAW, 0, NULL);
    return g_regex_match_full(many, size ? bytes : "", (gssize)size, 0, 0, NULL, NULL);
}

static void read_back(Arena *arena, Diag *diag, const Skeleton *skeleton) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    skeleton_write(stream, skeleton);
    fclose(stream);
    skeleton_read(arena, diag, fuzz_file(text, size));
    free(text);
}

static void print_models(Arena *arena, const Skeleton *skeleton) {
    Policies policies = policies_default(false);
    Survey survey = survey_grid(arena, skeleton, &policies);
    VEC_EACH (part, survey.parts) {
        const Plan *plan = plan_part(arena, &survey, part, false);
        if (plan->processes.count <= MOST_PROCESSES) print_model(arena, plan, NULL, true);
    }
}

bool fuzz_one(Arena *arena, Diag *diag, const char *bytes, size_t size) {
    if (asks_for_many_runs(bytes, size)) return true;
    const Skeleton *skeleton = skeleton_read_within(arena, diag, fuzz_file(bytes, size), MOST_FUZZED_OPS);
    if (!skeleton) return false;
    print_models(arena, skeleton);
    read_back(arena, diag, skeleton);
    return true;
}
