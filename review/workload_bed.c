/* Every trial is a whole check of the workload, with all its launches. */
#include "review/workload_bed.h"

#include "base/demangle.h"
#include "base/supervisor.h"
#include "review/host_waits.h"
#include "review/patch.h"
#include "review/propose.h"
#include "review/propose_across.h"
#include "skeleton/inlining.h"
#include <glib.h>

/* A launch gets this share of the time that is left to show where its statements lie. */
enum { SKELETON_TIME_DIVISOR = 3 };

typedef struct {
    const PtxFunction *kernel;
    const Skeleton *skeleton; /* NULL if none could be made */
} KernelMap;

struct WorkloadBed {
    Arena *arena;
    Agenda agenda;
    int64_t deadline;
    const Report *unedited; /* by entry */
    VEC(KernelMap) maps;    /* of the kernels that have had an error of their own */
};

static Reports wanted_reports(Arena *arena, const Agenda *agenda, const Report *by_entry) {
    Reports reports = {0};
    VEC_EACH (entry, agenda->entries)
        if (entry->is_reported) VEC_PUSH(arena, reports, by_entry[entry - agenda->entries.at]);
    return reports;
}

Report reports_as_one(Arena *arena, const Reports *reports) {
    Report all = {0};
    VEC_EACH (report, *reports) {
        all.search = report->search;
        all.coverage.scenarios += report->coverage.scenarios;
        VEC_EACH (finding, report->findings) VEC_PUSH(arena, all.findings, *finding);
        VEC_EACH (obstacle, report->obstacles) VEC_PUSH(arena, all.obstacles, *obstacle);
    }
    return all;
}

static const Report *check_in_time(Arena *arena, Diag *diag, Agenda agenda, int64_t deadline) {
    agenda.origin = deadline - (int64_t)agenda.options->timeout_seconds * G_USEC_PER_SEC;
    const Report *reports = check_agenda(arena, diag, &agenda);
    worker_resume();
    return reports;
}

bool testbed_open_workload(Arena *arena, Diag *diag, const Agenda *agenda, int64_t deadline, Testbed *testbed,
                           Reports *reports) {
    WorkloadBed *bed = NEW(arena, WorkloadBed);
    *bed = (WorkloadBed){arena, *agenda, deadline, .unedited = check_in_time(arena, diag, *agenda, deadline)};
    *testbed = (Testbed){.diag = diag, .options = agenda->options, .workload = bed};
    if (bed->unedited) *reports = wanted_reports(arena, agenda, bed->unedited);
    return bed->unedited != NULL;
}

static const KernelMap *map_of(const WorkloadBed *bed, const PtxFunction *kernel) {
    VEC_EACH (map, bed->maps)
        if (map->kernel == kernel) return map;
    return NULL;
}

static Edits edits_of_kernel(Arena *arena, Edits edits, const PtxFunction *kernel) {
    Edits own = {0};
    VEC_EACH (edit, edits)
        if (edit->kernel == kernel) VEC_PUSH(arena, own, *edit);
    return own;
}

/* False if some edit has no form in PTX. */
static bool patch_entries(Arena *arena, const WorkloadBed *bed, Edits edits, Agenda *agenda) {
    Map firsts = {0}; /* by kernel: 1 + its first entry */
    agenda->entries = (__typeof__(agenda->entries)){0};
    VEC_EACH (entry, bed->agenda.entries) {
        const PtxFunction *kernel = entry->subject.kernel;
        VEC_PUSH(arena, agenda->entries, *entry);
        uint32_t *first = map_slot(arena, &firsts, KEY((uintptr_t)kernel));
        const KernelMap *map = map_of(bed, kernel);
        const PtxFunction *patched =
            *first ? agenda->entries.at[*first - 1].subject.kernel
                   : kernel_patch(arena, kernel, map ? map->skeleton : NULL, edits_of_kernel(arena, edits, kernel));
        if (!patched) return false;
        if (!*first) *first = (uint32_t)agenda->entries.count;
        VEC_LAST(agenda->entries).subject.kernel = patched;
    }
    return true;
}

static void add_waits(Arena *arena, Edits edits, Agenda *agenda) {
    agenda->processes.at = arena_copy(arena, agenda->processes.at, agenda->processes.count * sizeof(HostProcess));
    VEC_EACH (edit, edits) {
        if (edit->kind != EDIT_ORDER) continue;
        HostProcess *process = &agenda->processes.at[edit->wait.process];
        process->workload = workload_with_wait(arena, process->workload, edit->wait);
    }
}

static Report not_checked(Arena *arena, const char *why) {
    Report report = {0};
    VEC_PUSH(arena, report.obstacles, (Obstacle){.message = why});
    return report;
}

Report workload_try(Arena *arena, const Testbed *testbed, Edits edits, const CheckOptions *options) {
    Agenda agenda = testbed->workload->agenda;
    agenda.options = options;
    if (!patch_entries(arena, testbed->workload, edits, &agenda))
        return not_checked(arena, "it cannot be made in the PTX");
    add_waits(arena, edits, &agenda);
    int64_t deadline = g_get_monotonic_time() + (int64_t)options->timeout_seconds * G_USEC_PER_SEC;
    const Report *by_entry = check_in_time(arena, testbed->diag, agenda, deadline);
    if (!by_entry) return not_checked(arena, "the check failed");
    Reports reports = wanted_reports(arena, &agenda, by_entry);
    return reports_as_one(arena, &reports);
}

/* The bits of `own` count only the edits of the kernel. */
static uint32_t spread_bits(uint32_t own, Edits edits, const PtxFunction *kernel) {
    uint32_t bits = 0;
    VEC_EACH (edit, edits) {
        if (edit->kernel != kernel) continue;
        bits |= (own & 1) << (edit - edits.at);
        own >>= 1;
    }
    return bits;
}

Edited workload_effect(const Testbed *testbed, Edits edits) {
    Edited effect = {.hash = 1};
    VEC_EACH (edit, edits) {
        if (!edit->is_direct) continue;
        effect.waits += edit->kind == EDIT_ORDER || (edit->ptx && g_str_has_prefix(edit->ptx, "griddepcontrol.wait"));
        effect.hash += g_str_hash(edit->words) * (place_hash(&edit->statement) | 1) + (uintptr_t)edit->kernel;
    }
    VEC_EACH (map, testbed->workload->maps) {
        Arena *scratch = arena_new();
        Edits own = edits_of_kernel(scratch, edits, map->kernel);
        Edited edited = own.count && map->skeleton ? skeleton_edit(scratch, map->skeleton, own) : (Edited){.hash = 1};
        arena_free(scratch);
        if (!edited.hash) return (Edited){0};
        effect.waits += edited.waits;
        effect.span_loops |= spread_bits(edited.span_loops, edits, map->kernel);
        effect.widen |= spread_bits(edited.widen, edits, map->kernel);
        effect.hash += edited.hash - 1;
    }
    return effect;
}

/* That of the kernel's first launch with an error, run alone. */
static const Skeleton *skeleton_of(const Testbed *testbed, const PtxFunction *kernel) {
    WorkloadBed *bed = testbed->workload;
    const KernelMap *known = map_of(bed, kernel);
    if (known) return known->skeleton;
    Testbed alone = {0};
    CheckOptions options = *testbed->options;
    int64_t seconds = (bed->deadline - g_get_monotonic_time()) / G_USEC_PER_SEC;
    options.timeout_seconds = (unsigned)MAX(seconds / SKELETON_TIME_DIVISOR, 1);
    VEC_EACH (entry, bed->agenda.entries) {
        const Report *report = &bed->unedited[entry - bed->agenda.entries.at];
        if (entry->subject.kernel != kernel || report_verdict(report) != VERDICT_VIOLATION) continue;
        testbed_open_ptx(bed->arena, testbed->diag, &entry->subject, &options, &alone, &(Report){0});
        break;
    }
    VEC_PUSH(bed->arena, bed->maps, (KernelMap){kernel, alone.scenarios.count ? alone.scenarios.at[0] : NULL});
    return VEC_LAST(bed->maps).skeleton;
}

/* The one kernel in which the finding lies, or NULL. */
static const PtxFunction *kernel_of(Arena *arena, const Agenda *agenda, const Finding *finding) {
    if (names_host_work(arena, agenda, finding)) return NULL;
    const Subject *first = locate_site(agenda, finding_site(finding)).subject;
    VEC_EACH (site, finding->sites) {
        const Subject *other = locate_site(agenda, &site->site).subject;
        if (first && other && other->kernel != first->kernel) return NULL;
    }
    return first ? first->kernel : NULL;
}

Proposals workload_proposals(Arena *arena, const Testbed *testbed, Edits edits, const Finding *finding) {
    const Agenda *agenda = &testbed->workload->agenda;
    Proposals proposals = propose_across(arena, agenda, finding);
    const PtxFunction *kernel = kernel_of(arena, agenda, finding);
    const Skeleton *skeleton = kernel ? skeleton_of(testbed, kernel) : NULL;
    if (!skeleton) return proposals;
    Arena *scratch = arena_new();
    const Skeleton *edited = skeleton_edit(scratch, skeleton, edits_of_kernel(scratch, edits, kernel)).skeleton;
    Proposals own = propose(arena, edited, finding, true);
    arena_free(scratch);
    WarpMap map = map_warps(arena, skeleton);
    Wrappers wrappers = {0};
    note_wrappers(arena, &wrappers, skeleton);
    VEC_EACH (proposal, own) {
        VEC_EACH (edit, *proposal) {
            edit->kernel = kernel;
            edit_describe(arena, &map, &wrappers, edit);
            edit->who = arena_printf(arena, "the kernel %s, %s", demangle_briefly(arena, kernel->name), edit->who);
        }
        VEC_PUSH(arena, proposals, *proposal);
    }
    return proposals;
}
