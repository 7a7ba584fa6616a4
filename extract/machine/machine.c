/* How a run ends early: at a limit, or to be repeated with what it has learnt. */
#include "extract/machine/machine.h"

#include "base/supervisor.h"
#include <assert.h>

enum { LIMIT_CHECK_PERIOD = 1 << 14, TRIAL_INSTRUCTIONS = 1 << 16 };

void repeat_run(Machine *machine) { machine->progress.must_repeat = true; }

void restart_run(Machine *machine) {
    machine->progress.must_repeat = true;
    machine->progress.halted = true;
}

bool gives_up_on_unknown(Machine *machine) {
    if (!machine->hooks->give_up) return false;
    machine->hooks->give_up(machine);
    assert(machine->progress.halted);
    return true;
}

void rely_on(Machine *machine, Assumption assumption) { machine->skeleton->relied_on |= UINT64_C(1) << assumption; }

static const char *exceeded_limit(const Machine *machine) {
    const ExtractLimits *limits = &machine->extractor->limits;
    if (machine->recording.time > limits->most_ops || worker_is_at_memory_limit())
        return "the launch has more operations than fit in memory; make it smaller or raise --memory";
    if (g_get_monotonic_time() > limits->deadline)
        return "time ran out while running the kernel; make the launch smaller or raise --timeout";
    return NULL;
}

void count_instruction(Machine *machine) {
    if (++machine->progress.instructions % LIMIT_CHECK_PERIOD) return;
    bool is_trial = machine->extractor->chosen && !machine->extractor->chosen_for;
    if (is_trial && machine->progress.instructions >= TRIAL_INSTRUCTIONS) {
        machine->progress.is_trial_over = true;
        machine->progress.halted = true;
    }
    const char *reason = exceeded_limit(machine);
    if (!reason) return;
    machine->extraction->cut_short = arena_printf(machine->arena, "%s (%u of %u clusters had started)", reason,
                                                  machine->grid.next_cluster, machine->grid.cluster_count);
    machine->progress.halted = true;
}
