/* A ready-made verifier takes the model as a listing. One that is too large for them, or meets another version of
 * SPIN, goes as Promela text through SPIN and a C compiler. */
#include "promela/verifier.h"

#include "base/child.h"
#include "base/scratch.h"
#include "promela/ready_made.h"
#include <errno.h>
#include <glib.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* tcc compiles in no time, but its verifier is several times slower than gcc's. gcc takes over from a search that
 * has run this long, unless the model is so large that compiling it would take longer still. */
enum { QUICK_MICROSECONDS = 8 * G_USEC_PER_SEC, LARGEST_OPTIMIZED_MODEL = 150 * 1000, FEWEST_UNCHECKED_STEPS = 2000 };

enum { SHORTEST_STRETCH = 16, SPARE_DEPTH = 10000, MOVES_PER_STEP = 12, MOST_TABLE_BITS = 32, MIB_IN_BITS_LOG = 23 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const SearchJob *search;
    const char *folder;
    Result result;
} Attempt;

static bool run(Attempt *attempt, Child child) {
    ChildResult ran;
    child.folder = attempt->folder;
    if (!child_run(attempt->arena, attempt->diag, child, &ran)) return attempt->result.ended_well = false;
    attempt->result = (Result){arena_printf(attempt->arena, "%s%s", ran.out, ran.err), ran.timed_out, ran.succeeded};
    return ran.succeeded;
}

static bool is_installed(const char *program) {
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL;
}

static bool require_tool(Diag *diag, const char *name) {
    return is_installed(name) ||
           diag_error(diag, NOWHERE, "'%s' is not in PATH; on Debian or Ubuntu, install it with: apt-get install %s",
                      name, name);
}

bool verifier_tools_exist(Diag *diag) { return require_tool(diag, "spin") && require_tool(diag, "gcc"); }

/* The verdict is always that of the SPIN in PATH, so ready-made verifiers serve only if that one made them. */
static bool spin_made_them(Attempt *attempt) {
    static gsize answer;
    enum { NO = 1, YES };
    if (g_once_init_enter(&answer)) {
        bool ran = run(attempt, (Child){(const char *[]){"spin", "-V", NULL}, .deadline = attempt->search->deadline});
        g_once_init_leave(&answer, ran && g_str_equal(attempt->result.output, ready_made_spin_version()) ? YES : NO);
    }
    return answer == YES;
}

/* The stack holds the stretches that were run through, and the steps of one more. */
static int stretch_of(const Plan *plan) { return MAX(SHORTEST_STRETCH, (int)sqrt((double)plan->steps.count) / 2); }

static size_t full_depth(const Plan *plan) { return MOVES_PER_STEP * plan->steps.count + SPARE_DEPTH; }

static bool write_all(int descriptor, const void *bytes, size_t size) {
    return write(descriptor, bytes, size) == (ssize_t)size;
}

static void run_ready_made(Attempt *attempt, int executable, const Sizes *sizes) {
    const SearchJob *search = attempt->search;
    Arena *arena = attempt->arena;
    int32_t stretch = stretch_of(search->plan),
            head[] = {search->way, search->ways, stretch, (int32_t)search->memory_mib};
    size_t depth = search->full ? full_depth(search->plan)
                                : (size_t)(2 * MOVES_PER_STEP) * (stretch + sizes->steps / stretch + sizes->agents);
    int input = memfd_create("listing", MFD_CLOEXEC);
    if (input >= 0 && write_all(input, head, sizeof head) && write_all(input, sizes, sizeof *sizes) &&
        write_all(input, search->listing->words.at, search->listing->words.count * sizeof *search->listing->words.at))
        run(attempt, (Child){(const char *[]){arena_printf(arena, "/proc/self/fd/%d", executable), "-c0", "-E", "-n",
                                              search->full ? "-w14" : "-w8", arena_printf(arena, "-m%zu", depth), NULL},
                             .input = arena_printf(arena, "/proc/self/fd/%d", input), .deadline = search->deadline});
    else
        diag_error(attempt->diag, NOWHERE, "cannot write the model: %s", g_strerror(errno));
    if (input >= 0) close(input);
}

static bool compile_and_run(Attempt *attempt, const char *compiler, const char *optimization, int64_t deadline) {
    const SearchJob *search = attempt->search;
    Arena *arena = attempt->arena;
    bool is_lossy = search->seed && search->full;
    const char *compile[] = {compiler,
                             "-w",
                             optimization,
                             "-o",
                             "pan",
                             "pan.c",
                             search->plan->steps.count < FEWEST_UNCHECKED_STEPS ? "-DBOUNDCHECK" : "-DNOBOUNDCHECK",
                             "-DOPTIMIZED",
                             "-DNOREDUCE",
                             "-DSAFETY",
                             "-DNOFAIR",
                             "-DPRINTF",
                             arena_printf(arena, "-DMEMLIM=%u", search->memory_mib),
                             is_lossy ? "-DBITSTATE" : "-DNOCOMP",
                             is_lossy ? "-DP_RAND" : NULL,
                             "-DT_RAND",
                             NULL};
    /* A bitstate search keeps its bits in a quarter of the memory, and stops at the first error. */
    unsigned bits = is_lossy       ? MIN(g_bit_storage(search->memory_mib) + MIB_IN_BITS_LOG - 3, MOST_TABLE_BITS)
                    : search->full ? 22
                                   : 12;
    const char *pan[] = {"./pan",
                         is_lossy ? "-c1" : "-c0",
                         "-E",
                         "-n",
                         arena_printf(arena, "-w%u", bits),
                         arena_printf(arena, "-m%zu", full_depth(search->plan)),
                         is_lossy ? arena_printf(arena, "-RS%u", search->seed) : NULL,
                         arena_printf(arena, "-h%u", search->seed % 500),
                         NULL};
    return run(attempt, (Child){compile, .deadline = search->deadline}) &&
           run(attempt, (Child){pan, .deadline = deadline});
}

static void run_from_text(Attempt *attempt) {
    const SearchJob *search = attempt->search;
    Arena *arena = attempt->arena;
    const char *model = model_text(arena, search->plan);
    const char *translate[] = {"spin",
                               search->seed && search->full ? "-DERRORS" : "-DWARNINGS",
                               search->full ? "-DFULL" : arena_printf(arena, "-DSTRETCH=%d", stretch_of(search->plan)),
                               arena_printf(arena, "-DPICKS=stretch%%%d==%d", search->ways, search->way),
                               "-a",
                               "model.pml",
                               NULL};
    if (!scratch_write(arena, attempt->diag, attempt->folder, "model.pml", model, strlen(model)) ||
        !run(attempt, (Child){translate, .deadline = search->deadline}))
        return;
    bool is_large = strlen(model) > LARGEST_OPTIMIZED_MODEL;
    if (is_installed("tcc")) {
        int64_t deadline =
            is_large ? search->deadline : MIN(search->deadline, g_get_monotonic_time() + QUICK_MICROSECONDS);
        if (compile_and_run(attempt, "tcc", "-O0", deadline) || !attempt->result.timed_out ||
            deadline == search->deadline)
            return;
    }
    compile_and_run(attempt, "gcc", is_large ? "-O0" : "-O1", search->deadline);
}

Result run_verifier(Arena *arena, Diag *diag, const SearchJob *search) {
    Attempt attempt = {arena, diag, search, .result = {.output = ""}};
    Sizes sizes = search->full ? model_sizes(search->plan, true) : search->listing->sizes;
    int executable = search->seed && search->full ? -1 : ready_made_verifier(&sizes, search->full);
    if (executable >= 0 && spin_made_them(&attempt)) {
        run_ready_made(&attempt, executable, &sizes);
    } else if (!diag->failed && (attempt.folder = scratch_folder(arena, diag))) {
        run_from_text(&attempt);
        scratch_remove(attempt.folder);
    }
    return attempt.result;
}
