/* Every verifier is models/verifier.pml, and reads the plan's listing. Where no ready-made one has room for it, or the
 * SPIN in PATH is not the one that made them, one is made to measure. */
#include "promela/verifier.h"

#include "base/child.h"
#include "base/scratch.h"
#include "promela/library.h"
#include "promela/ready_made.h"
#include <errno.h>
#include <glib.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* tcc compiles in no time, but its verifier is several times slower than gcc's. gcc takes over from a search that has
 * run this long, and a search of so many steps would. */
enum { QUICK_MICROSECONDS = 4 * G_USEC_PER_SEC, MOST_QUICK_STEPS = 50000 };

enum { GRAPH_LAPS = 16 };
enum { SHORTEST_SEGMENT = 16, SPARE_DEPTH = 10000, MOVES_PER_STEP = 12, MOST_TABLE_BITS = 32, MIB_IN_BITS_LOG = 23 };

typedef struct {
    Arena *arena;
    Diag *diag;
    const SearchJob *search;
    Room room;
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

bool verifier_tools_exist(Diag *diag) { return require_tool(diag, "spin"); }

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

/* The stack holds the segments that were run through, and the steps of one more. */
static int segment_steps(const Plan *plan) {
    /* With few stalls the stack stays short anyway, and each segment would keep a large state. */
    if (plan->options.focus) return (int)plan->steps.count + 1;
    return MAX(SHORTEST_SEGMENT, (int)sqrt((double)plan->steps.count) / 2);
}

static size_t depth_of(const SearchJob *search) {
    size_t steps = search->plan->steps.count;
    size_t segment = (size_t)segment_steps(search->plan);
    size_t edges = search->plan->edges.count;
    /* An undisturbed walk, and then a watch or a stall, may each go through the graph more than once. */
    if (edges) return (size_t)(GRAPH_LAPS * MOVES_PER_STEP) * (segment + steps / segment + edges) + SPARE_DEPTH;
    if (search->full) return MOVES_PER_STEP * steps + SPARE_DEPTH;
    return (size_t)(2 * MOVES_PER_STEP) * (segment + steps / segment + search->plan->processes.count);
}

static bool is_lossy(const SearchJob *search) { return search->seed && search->full; }

static bool write_all(int descriptor, const void *bytes, size_t size) {
    return write(descriptor, bytes, size) == (ssize_t)size;
}

/* A bitstate search keeps its bits in a quarter of the memory, and stops at the first error. */
static bool run_pan(Attempt *attempt, const char *path, unsigned table_bits, int64_t deadline) {
    const SearchJob *search = attempt->search;
    const Listing *listing = search->listing;
    Arena *arena = attempt->arena;
    if (is_lossy(search)) table_bits = MIN(g_bit_storage(search->memory_mib) + MIB_IN_BITS_LOG - 3, MOST_TABLE_BITS);
    const char *pan[] = {path,
                         is_lossy(search) ? "-c1" : "-c0",
                         "-E",
                         "-n",
                         arena_printf(arena, "-w%u", table_bits),
                         arena_printf(arena, "-m%zu", depth_of(search)),
                         is_lossy(search) ? arena_printf(arena, "-RS%u", search->seed) : NULL,
                         arena_printf(arena, "-h%u", search->seed % 500),
                         NULL};
    int32_t head[] = {search->way, search->ways, segment_steps(search->plan), (int32_t)search->memory_mib,
                      attempt->room.flight};
    int input = memfd_create("listing", MFD_CLOEXEC);
    bool ran = input >= 0 && write_all(input, head, sizeof head) &&
               write_all(input, listing->words.at, listing->words.count * sizeof *listing->words.at);
    if (ran)
        ran = run(attempt, (Child){pan, .input = arena_printf(arena, "/proc/self/fd/%d", input), .deadline = deadline,
                                   .guards_itself = true});
    else
        diag_error(attempt->diag, NOWHERE, "cannot write the model: %s", g_strerror(errno));
    if (input >= 0) close(input);
    return ran;
}

static bool compile_and_run(Attempt *attempt, const char *compiler, const char *optimization, int64_t deadline) {
    const SearchJob *search = attempt->search;
    const char *compile[] = {compiler,
                             "-w",
                             optimization,
                             "-o",
                             "pan",
                             "pan.c",
                             "-DNOBOUNDCHECK",
                             "-DNOREDUCE",
                             "-DSAFETY",
                             "-DNOFAIR",
                             "-DPRINTF",
                             arena_printf(attempt->arena, "-DMEMLIM=%u", search->memory_mib),
                             is_lossy(search) ? "-DBITSTATE" : "-DNOCOMP",
                             is_lossy(search) ? "-DP_RAND" : NULL,
                             "-DT_RAND",
                             NULL};
    return run(attempt, (Child){compile, .deadline = search->deadline}) &&
           run_pan(attempt, "./pan", search->full || search->plan->graph ? 22 : 12, deadline);
}

/* No item of the state takes more than this. */
enum { BYTES_PER_ITEM = 32 };

static const char *verifier_text(Attempt *attempt) {
    Room room = attempt->room;
    room.state += BYTES_PER_ITEM * (room.warps + room.sets + room.objects + room.flag_writes + room.flight);
    g_autoptr(GString) text = g_string_new("");
#define AS_DEFINITION(macro, field) g_string_append_printf(text, "#define ROOM_FOR_" #macro " %d\n", room.field);
    ROOMS(AS_DEFINITION)
    if (attempt->search->full) g_string_append(text, "#define FULL\n");
    if (attempt->search->plan->graph) g_string_append(text, "#define GRAPH\n");
    if (is_lossy(attempt->search)) g_string_append(text, "#define ERRORS_ONLY\n");
    return arena_printf(attempt->arena, "%s%s", text->str, library_text(attempt->arena, "verifier.pml"));
}

static void make_and_run(Attempt *attempt) {
    const SearchJob *search = attempt->search;
    /* SPIN's preprocessor is gcc too. */
    if (!require_tool(attempt->diag, "gcc")) return;
    const char *text = verifier_text(attempt);
    if (!scratch_write(attempt->arena, attempt->diag, attempt->folder, "verifier.pml", text, strlen(text)) ||
        !run(attempt, (Child){(const char *[]){"spin", "-a", "verifier.pml", NULL}, .deadline = search->deadline}))
        return;
    if (is_installed("tcc") && search->plan->steps.count < MOST_QUICK_STEPS) {
        int64_t deadline = MIN(search->deadline, g_get_monotonic_time() + QUICK_MICROSECONDS);
        if (compile_and_run(attempt, "tcc", "-O0", deadline)) return;
        if (!attempt->result.timed_out || deadline == search->deadline) return;
    }
    compile_and_run(attempt, "gcc", "-O1", search->deadline);
}

Result run_verifier(Arena *arena, Diag *diag, const SearchJob *search) {
    Attempt attempt = {arena, diag, search, room_for_plan(search->plan, search->full), .result = {.output = ""}};
    VerifierKind kind = search->full ? VERIFIER_FULL : VERIFIER_STALL;
    int executable =
        is_lossy(search) ? -1 : ready_made_verifier(&attempt.room, search->plan->graph ? VERIFIER_GRAPH : kind);
    if (executable >= 0 && spin_made_them(&attempt)) {
        run_pan(&attempt, arena_printf(arena, "/proc/self/fd/%d", executable),
                search->full || search->plan->graph ? 16 : 8, search->deadline);
    } else if (!diag->failed && (attempt.folder = scratch_folder(arena, diag))) {
        make_and_run(&attempt);
        scratch_remove(attempt.folder);
    }
    return attempt.result;
}
