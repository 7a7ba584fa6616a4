/* Random programs of streams, events and dependent launches, against an oracle that runs every interleaving.
 *
 * The oracle sees the program's calls and the kernels' steps, and knows nothing of edges, clocks or footprints. The
 * checker sees a workload and PTX. `WARPSPIN_SEEDS=1..20000` takes more seeds. */
#include "check/workload/state.h"
#include "tests/harness.h"
#include "tests/seeds.h"
#include <glib.h>

enum { KERNELS = 60, WARPS = 2, MOST_STEPS = 5, BUFFERS = 3, ROW = 128, STREAMS = 3, MOST_CALLS = 6, SEEDS = 400 };

typedef enum { READ, WRITE, WAIT, TRIGGER, BARRIER } Action;

typedef struct {
    Action action;
    int buffer; /* each warp has a row of its own there */
} KernelStep;

typedef struct {
    KernelStep steps[WARPS][MOST_STEPS];
    int counts[WARPS];
    bool triggers;
} Kernel;

typedef struct {
    int kernel; /* -1 for a clear of one row */
    int buffer, row;
    int stream;
    bool is_dependent;
    int event;     /* its stream first waits for this earlier call; or -1 */
    int host_wait; /* the host first waits for this earlier call; or -1 */
} Call;

typedef struct {
    const Kernel *kernels;
    Call calls[MOST_CALLS];
    int count;
} Program;

static int below(GRand *random, int limit) { return g_rand_int_range(random, 0, limit); }
static uint64_t row_address(int buffer, int row) {
    return GLOBAL_START + ((uint64_t)buffer << 20) + (uint64_t)row * ROW;
}

static Kernel random_kernel(GRand *random) {
    static const Action actions[] = {READ, READ, WRITE, WAIT, WAIT, TRIGGER};
    Kernel kernel = {0};
    bool has_barrier = below(random, 2);
    for (int warp = 0; warp < WARPS; warp++) {
        kernel.counts[warp] = 1 + below(random, MOST_STEPS - 1);
        for (int index = 0; index < kernel.counts[warp]; index++)
            kernel.steps[warp][index] = (KernelStep){actions[below(random, LENGTH(actions))], below(random, BUFFERS)};
        if (has_barrier) kernel.steps[warp][below(random, kernel.counts[warp])].action = BARRIER;
        for (int index = 0; index < kernel.counts[warp]; index++)
            kernel.triggers |= kernel.steps[warp][index].action == TRIGGER;
    }
    return kernel;
}

static int previous_in_stream(const Program *program, int call) {
    for (int earlier = call - 1; earlier >= 0; earlier--)
        if (program->calls[earlier].stream == program->calls[call].stream) return earlier;
    return -1;
}

static Program random_program(GRand *random, const Kernel *kernels) {
    Program program = {kernels, .count = 2 + below(random, MOST_CALLS - 1)};
    int streams = 1 + below(random, STREAMS);
    for (int index = 0; index < program.count; index++) {
        Call *call = &program.calls[index];
        call->kernel = index && !below(random, 6) ? -1 : below(random, KERNELS);
        call->buffer = below(random, BUFFERS);
        call->row = below(random, WARPS);
        call->stream = below(random, streams);
        call->event = index && below(random, 2) ? below(random, index) : -1;
        call->host_wait = index && !below(random, 5) ? below(random, index) : -1;
        int previous = previous_in_stream(&program, index);
        call->is_dependent =
            call->kernel >= 0 && previous >= 0 && program.calls[previous].kernel >= 0 && below(random, 3);
    }
    return program;
}

/* ---- The oracle ---- */

typedef struct {
    bool has_started, has_triggered, has_ended;
    uint8_t at[WARPS];
} Progress;

typedef struct {
    Progress of[MOST_CALLS];
} State;

typedef struct {
    Arena *arena;
    const Program *program;
    Map seen;
    bool races[MOST_CALLS][MOST_CALLS]; /* by the earlier and the later call */
} Oracle;

/* A clear is a kernel of one write. */
static Kernel code_of(const Program *program, int call) {
    const Call *own = &program->calls[call];
    if (own->kernel >= 0) return program->kernels[own->kernel];
    Kernel clear = {0};
    clear.steps[own->row][0] = (KernelStep){WRITE, own->buffer};
    clear.counts[own->row] = 1;
    return clear;
}

static bool has_exited(const Program *program, const State *state, int call) {
    Kernel code = code_of(program, call);
    const Progress *progress = &state->of[call];
    return progress->has_started && progress->at[0] == code.counts[0] && progress->at[1] == code.counts[1];
}

static bool is_over(const State *state, int call) { return call < 0 || state->of[call].has_ended; }

static bool may_start(const Program *program, const State *state, int call) {
    for (int earlier = 0; earlier <= call; earlier++)
        if (!is_over(state, program->calls[earlier].host_wait)) return false;
    int previous = previous_in_stream(program, call);
    if (!is_over(state, program->calls[call].event)) return false;
    if (!program->calls[call].is_dependent) return is_over(state, previous);
    return state->of[previous].has_triggered || has_exited(program, state, previous);
}

/* An access is under way until its launch ends, but for the reads of a kernel that has exited with no trigger. */
static void note_races(Oracle *oracle, const State *state, int call, int warp, KernelStep step) {
    for (int earlier = 0; earlier < call; earlier++) {
        Kernel code = code_of(oracle->program, earlier);
        bool has_read = !code.triggers && has_exited(oracle->program, state, earlier);
        for (int index = 0; !is_over(state, earlier) && index < code.counts[warp]; index++) {
            KernelStep other = code.steps[warp][index];
            bool conflicts = other.action == WRITE || (other.action == READ && step.action == WRITE && !has_read);
            oracle->races[earlier][call] |= conflicts && other.buffer == step.buffer;
        }
    }
}

static bool has_reached_barrier(const Kernel *code, const Progress *progress, int warp) {
    for (int index = 0; index <= progress->at[warp] && index < code->counts[warp]; index++)
        if (code->steps[warp][index].action == BARRIER) return true;
    return false;
}

static void explore(Oracle *oracle, State state);

static void take_step(Oracle *oracle, State state, int call, int warp) {
    Kernel code = code_of(oracle->program, call);
    Progress *progress = &state.of[call];
    if (progress->at[warp] == code.counts[warp]) return;
    KernelStep step = code.steps[warp][progress->at[warp]];
    if (step.action == WAIT && !is_over(&state, previous_in_stream(oracle->program, call))) return;
    if (step.action == BARRIER && !has_reached_barrier(&code, progress, 1 - warp)) return;
    if (step.action == READ || step.action == WRITE) note_races(oracle, &state, call, warp, step);
    progress->has_triggered |= step.action == TRIGGER;
    progress->at[warp]++;
    explore(oracle, state);
}

static void explore(Oracle *oracle, State state) {
    const Program *program = oracle->program;
    if (!map_add(oracle->arena, &oracle->seen, &state, sizeof state)) return;
    for (int call = 0; call < program->count; call++) {
        State next = state;
        if (!state.of[call].has_started) {
            next.of[call].has_started = may_start(program, &state, call);
        } else if (has_exited(program, &state, call)) {
            next.of[call].has_ended = is_over(&state, previous_in_stream(program, call));
        } else {
            for (int warp = 0; warp < WARPS; warp++) take_step(oracle, state, call, warp);
        }
        explore(oracle, next);
    }
}

/* A bit for each kernel whose report must have a race: the later side's, or else the earlier's, or else the last. */
static uint64_t kernels_by_oracle(const Program *program) {
    Oracle oracle = {.arena = arena_new(), .program = program};
    explore(&oracle, (State){0});
    arena_free(oracle.arena);
    int last = 0;
    for (int call = 0; call < program->count; call++)
        if (program->calls[call].kernel >= 0) last = program->calls[call].kernel;
    uint64_t kernels = 0;
    for (int later = 0; later < program->count; later++)
        for (int earlier = 0; earlier < later; earlier++) {
            int kernel = program->calls[later].kernel;
            if (kernel < 0) kernel = program->calls[earlier].kernel;
            if (oracle.races[earlier][later]) kernels |= UINT64_C(1) << (kernel < 0 ? last : kernel);
        }
    return kernels;
}

/* ---- The checker ---- */

static const char *ptx_of(Arena *arena, const Kernel *kernel) {
    g_autoptr(GString) text = g_string_new(".version 8.0\n.target sm_90\n.address_size 64\n.entry k() {\n"
                                           ".reg .u32 %t;\n.reg .u64 %a;\n.reg .pred %p;\n"
                                           "mov.u32 %t, %tid.x;\nmul.wide.u32 %a, %t, 4;\n"
                                           "setp.ge.u32 %p, %t, 32;\n@%p bra WARP1;\n");
    for (int warp = 0; warp < WARPS; warp++) {
        g_string_append_printf(text, "WARP%d:\n", warp);
        for (int index = 0; index < kernel->counts[warp]; index++) {
            KernelStep step = kernel->steps[warp][index];
            uint64_t address = row_address(step.buffer, 0);
            if (step.action == READ) g_string_append_printf(text, "ld.global.u32 %%t, [%%a+%lu];\n", address);
            if (step.action == WRITE) g_string_append_printf(text, "st.global.u32 [%%a+%lu], 1;\n", address);
            if (step.action == WAIT) g_string_append(text, "griddepcontrol.wait;\n");
            if (step.action == TRIGGER) g_string_append(text, "griddepcontrol.launch_dependents;\n");
            if (step.action == BARRIER) g_string_append(text, "barrier.sync 1, 64;\n");
        }
        g_string_append(text, "ret;\n");
    }
    return arena_printf(arena, "%s}\n", text->str);
}

static Entry entry_of(Arena *arena, Diag *diag, const Kernel *kernel) {
    const char *text = ptx_of(arena, kernel);
    const PtxModule *module = ptx_parse(arena, diag, "random.ptx", text, strlen(text));
    REQUIRE(module);
    Launch *launch = NEW(arena, Launch);
    *launch = (Launch){.block = {WARPS * WARP_SIZE, 1, 1}, .carveout = -1};
    for (int buffer = 0; buffer < BUFFERS; buffer++)
        VEC_PUSH(arena, launch->buffers,
                 (Buffer){arena_printf(arena, "b%d", buffer), .address = row_address(buffer, 0),
                          .size = (uint64_t)WARPS * ROW});
    REQUIRE(launch_complete(arena, diag, launch, &(LaunchFlags){0}, module, module->functions.at[0]));
    return (Entry){{module, module->functions.at[0], .launch = launch}, .is_wanted = true, .is_reported = true};
}

/* Each call is two items: the host's wait, and the work. */
static void write_down(Arena *arena, const Program *program, Workload *workload, uint32_t *entries) {
    *workload = (Workload){0};
    for (int index = 0; index < program->count; index++) {
        const Call *call = &program->calls[index];
        WorkItem host = {.kind = WORK_JOIN};
        if (index) VEC_PUSH(arena, host.after, (WorkEdge){.from = 2 * index - 1});
        if (call->host_wait >= 0) VEC_PUSH(arena, host.after, (WorkEdge){.from = 2 * call->host_wait + 2});
        VEC_PUSH(arena, workload->items, host);
        WorkItem work = {
            .kind = WORK_LAUNCH, .stream_kind = STREAM_NON_BLOCKING, .stream = call->stream, .kernel = "k"};
        VEC_PUSH(arena, work.after, (WorkEdge){.from = 2 * index + 1});
        if (call->event >= 0) VEC_PUSH(arena, work.after, (WorkEdge){.from = 2 * call->event + 2});
        int previous = previous_in_stream(program, index);
        if (previous >= 0)
            VEC_PUSH(arena, work.after,
                     (WorkEdge){2 * previous + 2, .kind = call->is_dependent ? EDGE_PROGRAMMATIC : EDGE_FULL});
        if (call->kernel < 0) {
            work.kind = WORK_CLEAR;
            VEC_PUSH(arena, work.writes, (ByteRange){row_address(call->buffer, call->row), .size = ROW});
        }
        entries[workload->items.count] = call->kernel + 1;
        VEC_PUSH(arena, workload->items, work);
    }
}

/* The driver and the workload's address last from seed to seed, so each kernel is run once for all of them. */
static uint64_t kernels_by_checker(Driver *driver, Workload *workload, const Program *program) {
    uint32_t entries[2 * MOST_CALLS] = {0};
    write_down(driver->arena, program, workload, entries);
    memset(driver->remarks, 0, KERNELS * sizeof *driver->remarks);
    Review review = review_of(driver, &(HostProcess){workload, entries});
    demand_footprints_of_rivals(&review);
    REQUIRE(run_queued_jobs(driver));
    find_conflicts(&review);
    uint64_t kernels = 0;
    for (int kernel = 0; kernel < KERNELS; kernel++) {
        REQUIRE(!driver->remarks[kernel].obstacles.count);
        if (report_verdict(&driver->remarks[kernel]) == VERDICT_VIOLATION) kernels |= UINT64_C(1) << kernel;
    }
    return kernels;
}

TEST(any_workload_agrees_with_the_oracle) {
    Seeds seeds = seeds_or_first(SEEDS);
    g_autoptr(GRand) random = g_rand_new_with_seed(seeds.first);
    CheckOptions options = check_default_options();
    Agenda agenda = {.options = &options};
    Workload workload;
    VEC_PUSH(arena, agenda.processes, (HostProcess){.workload = &workload});
    Kernel kernels[KERNELS];
    for (int index = 0; index < KERNELS; index++) {
        kernels[index] = random_kernel(random);
        VEC_PUSH(arena, agenda.entries, entry_of(arena, diag, &kernels[index]));
    }
    Driver driver = {arena, diag, &agenda, .remarks = NEW_ARRAY(arena, Report, KERNELS)};
    unsigned racy = 0;
    for (unsigned seed = seeds.first; seed <= seeds.last; seed++) {
        g_rand_set_seed(random, seed);
        Program program = random_program(random, kernels);
        uint64_t expected = kernels_by_oracle(&program);
        ASSERT_TEXT(arena_printf(arena, "seed %u: %lx", seed, kernels_by_checker(&driver, &workload, &program)),
                    arena_printf(arena, "seed %u: %lx", seed, expected));
        racy += expected != 0;
    }
    unsigned count = seeds.last - seeds.first + 1;
    if (seeds.are_asked_for) printf("%u of %u workloads have a race\n", racy, count);
    CU_ASSERT(racy > count / 10 && racy < count * 9 / 10);
}
