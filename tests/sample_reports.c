#include "tests/sample_reports.h"

#include <string.h>

#define KERNEL "tests/data/reports/kernel.cu"
#define CUTLASS "/lib/cutlass/include/"
#define SHIM CUTLASS "cutlass/device_kernel.h:123>"

Site sample_site(Arena *arena, int ptx_line, const char *opcode, const char *places) {
    Site site = {.ptx_line = ptx_line, .opcode = opcode};
    for (char *rest = places ? arena_strdup(arena, places) : NULL; rest;) {
        char *file = strsep(&rest, ">"), *colon = strrchr(file, ':');
        *colon = '\0';
        SourceLine frame = {.file = file, .line = (int)strtol(colon + 1, NULL, 10), .caller = site.source};
        site.source = arena_copy(arena, &frame, sizeof frame);
    }
    return site;
}

typedef struct {
    Site copy, wait, load, free, barrier;
} Sites;

static Sites sample_sites(Arena *arena) {
    return (Sites){
        .copy = sample_site(arena, 120, "cp.async.bulk.shared::cluster.global", KERNEL ":8"),
        .wait = sample_site(arena, 310, "mbarrier.try_wait.parity.shared::cta.b64", KERNEL ":9>" KERNEL ":3"),
        .load = sample_site(arena, 344, "tcgen05.ld.sync.aligned.32x32b.x32.b32",
                            SHIM KERNEL ":9>" KERNEL ":4>" CUTLASS "cute/algorithm/copy.hpp:443>" CUTLASS
                                        "cute/atom/copy_atom.hpp:124>" CUTLASS "cute/arch/copy_sm100.hpp:821"),
        .free = sample_site(arena, 812, "tcgen05.dealloc.cta_group::1.sync.aligned.b32",
                            SHIM KERNEL ":10>" CUTLASS "cute/arch/tmem_allocator_sm100.hpp:97"),
        .barrier = sample_site(arena, 830, "bar.sync", KERNEL ":11"),
    };
}

Report sample_verified(Arena *arena) {
    Sites sites = sample_sites(arena);
    Report report = {
        .kernel = "_Z8pipeline6Params",
        .ptx_path = "kernel.ptx",
        .launch = "grid 1, block 384, sm_100 with 148 SMs",
        .search = "stall",
        .relied_on[ASSUME_FRESH_PARITY] = true,
        .coverage = {.sync_sites = 12,
                     .most_tiles = 3,
                     .ctas = 1,
                     .scenarios = 1,
                     .models = 1,
                     .steps = 96,
                     .transitions = 7400},
    };
    VEC_PUSH(arena, report.coverage.never_ran, sites.barrier);
    VEC_PUSH(arena, report.coverage.rings, (Ring){"full", sites.wait, .stages = 2, .waits = 6, .wrapped = true});
    VEC_PUSH(arena, report.coverage.rings, (Ring){"empty", sites.copy, .stages = 4, .waits = 3});
    VEC_PUSH(arena, report.protocol,
             (ScheduleStep){sites.copy, "warp 0", "starts a copy", STEP_RUNS, -1, .unit = NULL});
    VEC_PUSH(
        arena, report.protocol,
        (ScheduleStep){sites.copy, "warp 0", "completes 4096 bytes on full+0", STEP_RUNS, -1, .unit = "copy engine"});
    VEC_PUSH(arena, report.protocol,
             (ScheduleStep){sites.wait, "warps 4-7", "waits on full+0", STEP_RUNS, 1, .unit = NULL});
    return report;
}

static Finding early_free(Arena *arena, const Report *report, Sites sites) {
    Finding finding = {.kind = KIND_TMEM_USE_AFTER_DEALLOC,
                       .message = "warp 8 may free tensor memory that warps 4-7 still read"};
    VEC_PUSH(arena, finding.sites, (FindingSite){sites.free, "warp 8", "frees TMEM columns 0-511"});
    VEC_PUSH(arena, finding.sites, (FindingSite){sites.load, "warps 4-7", "reads TMEM columns 0-31"});
    VEC_EACH (step, report->protocol) VEC_PUSH(arena, finding.schedule, *step);
    VEC_PUSH(arena, finding.schedule,
             (ScheduleStep){sites.load, "warps 4-7", "reads TMEM columns 0-31", STEP_DELAYED, -1, .unit = NULL});
    VEC_PUSH(arena, finding.schedule,
             (ScheduleStep){sites.wait, "warp 8", "waits on full+0", STEP_RUNS, 1, .unit = NULL});
    VEC_PUSH(arena, finding.schedule,
             (ScheduleStep){sites.free, "warp 8", "frees TMEM columns 0-511", STEP_FAILS, -1, .unit = NULL});
    VEC_PUSH(arena, finding.notes, "a second CTA fits on the SM below 115712 bytes of shared memory");
    return finding;
}

Report sample_violation(Arena *arena) {
    Sites sites = sample_sites(arena);
    Report report = sample_verified(arena);
    VEC_PUSH(arena, report.findings, early_free(arena, &report, sites));

    Finding deadlock = {.kind = KIND_DEADLOCK, .message = "5 warps wait for ever"};
    VEC_PUSH(arena, deadlock.sites, (FindingSite){sites.wait, "warps 4-7", "waits on full+8"});
    VEC_PUSH(arena, deadlock.waiters, (Waiter){sites.wait, "warps 4-7", "mbarrier full+8", 1, "4096 bytes"});
    VEC_PUSH(arena, deadlock.waiters, (Waiter){sites.barrier, "warp 0", "barrier 0", -1, "128 of 160 arrivals"});
    VEC_PUSH(arena, deadlock.inputs, "arg0+4 (4 bytes) = 0");
    VEC_PUSH(arena, report.findings, deadlock);

    Finding warning = {.kind = KIND_MISSING_PROXY_FENCE,
                       .severity = SEVERITY_WARNING,
                       .assumption = ASSUME_READ_THEN_ASYNC_WRITE,
                       .message = "a copy overwrites bytes that were read with no proxy fence"};
    VEC_PUSH(arena, warning.sites, (FindingSite){sites.copy, "warp 0 lane 0", "writes tile+0..4095"});
    VEC_PUSH(arena, warning.sites, (FindingSite){sample_site(arena, 400, "ld.shared.f32", NULL), "warp 4", "reads it"});
    VEC_PUSH(arena, report.findings, warning);
    return report;
}

Report sample_inconclusive(Arena *arena) {
    Report report = sample_verified(arena);
    VEC_PUSH(arena, report.obstacles, (Obstacle){"this copy mode is not modelled", sample_sites(arena).copy});
    VEC_PUSH(arena, report.obstacles, (Obstacle){.message = "the search ran out of time after 60 s"});
    return report;
}

Report sample_saying(Arena *arena, const char *text) {
    SourceLine *outer = NEW(arena, SourceLine), *inner = NEW(arena, SourceLine);
    *outer = (SourceLine){text, 1, .function = text};
    *inner = (SourceLine){text, 2, text, .caller = outer};
    Site site = {7, text, inner};
    Finding finding = {.kind = KIND_SHARED_RACE, .message = text};
    VEC_PUSH(arena, finding.sites, (FindingSite){site, text, text});
    VEC_PUSH(arena, finding.schedule, (ScheduleStep){site, text, text, STEP_DELAYED, 99, .unit = text});
    VEC_PUSH(arena, finding.schedule, (ScheduleStep){site, text, text, STEP_FAILS, 0, .unit = NULL});
    VEC_PUSH(arena, finding.waiters, (Waiter){site, text, text, 0, text});
    VEC_PUSH(arena, finding.inputs, text);
    VEC_PUSH(arena, finding.notes, text);
    Report report = {.kernel = text, .ptx_path = text, .launch = text, .search = "stall", .sweep = text};
    VEC_PUSH(arena, report.findings, finding);
    VEC_PUSH(arena, report.obstacles, (Obstacle){text, site});
    VEC_PUSH(arena, report.notes, text);
    VEC_PUSH(arena, report.coverage.never_ran, site);
    VEC_PUSH(arena, report.coverage.rings, (Ring){.name = text, .site = site});
    return report;
}
