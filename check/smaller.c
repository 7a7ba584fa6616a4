/* The first clusters are tried in two ways. While they still see the size of the whole grid, their run is one of the
 * launch in which the rest are slow, so any error but a hang is the launch's own. But they cannot pass a grid barrier.
 * As a grid of their own they can; that is another launch, and its errors are only pointed out. */
#include "check/smaller.h"

#include "base/supervisor.h"
#include "launch/flags.h"
#include <glib.h>
#include <malloc.h>

enum { TIME_DIVISOR = 8, FEW_CLUSTERS = 3, FEW_SCENARIOS = 8 };
enum { FEWEST_ROUNDS = 8, MOST_ROUNDS = 512, GROWTH_OF_ROUNDS = 8 };

int64_t time_for_smaller_launches(const Subject *subject, const CheckOptions *options) {
    bool is_possible = subject->kernel && !subject->launch->members.count && !(options->without & SHORTCUT_SMALLER);
    return is_possible ? (int64_t)options->timeout_seconds * G_USEC_PER_SEC / TIME_DIVISOR : 0;
}

/* The clusters keep their numbers, so one axis grows only once the one before is whole. */
static Launch first_clusters(const Launch *whole) {
    Launch launch = *whole;
    uint32_t wanted = FEW_CLUSTERS;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t clusters = MIN(whole->grid[axis] / whole->cluster[axis], wanted);
        launch.grid[axis] = clusters * whole->cluster[axis];
        wanted = (wanted + clusters - 1) / clusters;
    }
    return launch;
}

/* The errors of the shortest run that has any. */
static Findings errors_of(Check *check, const Launch *launch, int64_t deadline) {
    Subject subject = *check->subject;
    subject.launch = launch;
    subject.observer = NULL;
    CheckOptions options = options_for_trial(check);
    options.max_scenarios = FEW_SCENARIOS;
    options.deadline = deadline;
    /* Planning takes memory too, and a worker that is stopped loses its report. */
    options.memory_mib = worker_memory_left(options.memory_mib / 2);
    Findings errors = {0};
    for (options.most_rounds = FEWEST_ROUNDS; options.most_rounds <= MOST_ROUNDS && g_get_monotonic_time() < deadline;
         options.most_rounds *= GROWTH_OF_ROUNDS) {
        Report report;
        if (!check_subject(check->arena, &(Diag){0}, &subject, &options, &report)) break;
        VEC_EACH (finding, report.findings)
            if (finding_fails(finding) && !(launch->whole_grid && finding->kind == KIND_DEADLOCK))
                VEC_PUSH(check->arena, errors, *finding);
        if (errors.count || !report.obstacles.count) break;
    }
    return errors;
}

static void point_out(Check *check, const Launch *launch, const Finding *error) {
    const char *message = arena_printf(check->arena, "with --grid %s, which is another launch, this has an error: %s",
                                       dimensions_text(check->arena, launch->grid), error->message);
    add_obstacle(check, message, *finding_site(error));
}

void try_smaller_launches(Check *check) {
    int64_t time = time_for_smaller_launches(check->subject, check->options);
    bool is_at_limit = check->is_cut_short || g_get_monotonic_time() >= check->deadline;
    if (!time || !is_at_limit || !check->report->obstacles.count || check->errors || check->diag->failed) return;
    /* It is checked again, once what earlier kernels wrote is known. */
    if (extractor_has_read_awaited(check->extractor)) return;
    /* What the launch has freed must not count against their memory. */
    malloc_trim(0);
    int64_t start = MIN(g_get_monotonic_time(), check->deadline);
    const Launch *whole = check->subject->launch;
    Launch own_grid = first_clusters(whole);
    Launch within_grid = own_grid;
    bool is_smaller = launch_clusters(&own_grid) < launch_clusters(whole);
    if (is_smaller) within_grid.whole_grid = whole->grid;
    Findings errors = errors_of(check, &within_grid, start + (is_smaller ? time / 2 : time));
    VEC_EACH (error, errors) VEC_PUSH(check->arena, check->refutations, *error);
    check->errors += errors.count;
    if (errors.count || !is_smaller) return;
    errors = errors_of(check, &own_grid, start + time);
    if (errors.count) point_out(check, &own_grid, errors.at);
}
