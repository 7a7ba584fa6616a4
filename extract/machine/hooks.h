/* What a run does with what the machine sees. Each kind of run supplies one of these tables: extract/full_run.c
 * writes a skeleton, extract/outline.c compares clusters, and extract/proof/edge.c runs from one node of a graph to the
 * next. The machine does not know which it serves. */
#ifndef WARPSPIN_EXTRACT_MACHINE_HOOKS_H
#define WARPSPIN_EXTRACT_MACHINE_HOOKS_H
#include "extract/machine/cta.h"
#include "extract/program/form.h"
#include "launch/tensor_map.h"

typedef struct Machine Machine;
typedef struct Step Step;

/* All but `record` may be NULL, where a run has nothing to do. */
typedef struct {
    /* Takes an op. Returns where it lies until the next one. */
    Op *(*record)(Step *step, Op op);
    /* Sees an access, with its place filled in, just before it is recorded. */
    void (*see_access)(Step *step, RunningCta *owner, uint64_t object_key, const Op *access);
    /* Sees a write to a thread's frame, which leaves no op. */
    void (*see_frame_write)(Step *step, Op write);
    /* Sees that the value of some bytes is read. */
    void (*see_value_read)(Machine *machine, uint64_t key);
    /* Sees a path that is about to run. Returns where it is to go on instead, or NO_PC. */
    uint32_t (*redirect)(Machine *machine, const RunningWarp *warp, const Path *path);
    /* Sees an instruction that has witnesses, before it runs. */
    void (*see_witnesses)(const Step *step);
    /* Sees a store whose value was not computed, so that a later load can ask for it. */
    void (*see_skipped_store)(Machine *machine, uint64_t key, uint64_t size, uint32_t pc);
    /* What an atomic on global memory gives a lane, in place of the value that it found. */
    Value (*give_result)(Step *step, uint64_t address, Value found);
    /* Whether a read of global memory whose result nothing needs may be left out. */
    bool (*skips_read)(Machine *machine, uint64_t address);

    /* Whether these lanes must wait before they can send a signal to an mbarrier. If so, they are now blocked. */
    bool (*blocks_signal)(Step *step, Lanes lanes, RunningCta *target, uint64_t address);
    /* Makes the signal that was just recorded arrive, now or later. */
    void (*carry_signal)(Step *step, RunningCta *target);

    /* Ends the run, because unknown data steers the kernel. With none, scenarios follow such data. */
    void (*give_up)(Machine *machine);

    /* Whether the lanes must stay before this instruction for now. */
    bool (*pauses)(Step *step);
    /* Whether this condition, which all lanes share, is to be settled where both sides could be taken. */
    bool (*settles)(Step *step, Value condition);
    /* Whether it has dealt with all further rounds of the loop that this branch may end. */
    bool (*finishes_loop)(Step *step);
    /* These take the place of scenarios; see unknown.h. */
    bool (*is_possible)(Step *step, Value condition);
    bool (*decide)(Step *step, Value condition);
    bool (*concrete)(Step *step, Value value, const char *what, uint64_t *bits);
    /* False if the unknowns of a value only stand for numbers that an ordinary run knows. */
    bool (*is_of_data)(Step *step, Value value);
    /* Whether this access's address may have such unknowns, which no caller could keep in range. */
    bool (*bars_assumption)(const Step *step);
    /* A term that is 0, to be added to one side of this comparison so that its outcome stays a term; or just 0. */
    Value (*hidden_zero)(const Step *step);
    /* Makes known what it can of an address outside global memory. */
    Value (*settle_address)(Step *step, Value address);
    /* Whether it takes these lanes' access to global memory for itself, so that it needs no place and leaves no op. */
    bool (*takes_global)(Step *step, Lanes lanes, unsigned operand, StateSpace state, uint64_t size);
    /* Takes the global side of a tensor copy likewise. */
    void (*take_box)(Step *step, Op in_tensor, const TensorMap *map);
    /* Sees that a phase of an mbarrier, or a round of a barrier, is complete. */
    void (*see_phase_end)(Machine *machine);
    void (*see_round_end)(Machine *machine, const RunningCta *cta, uint64_t id);

    /* Whether to check that the lanes which a shuffle or an mma needs are there. */
    bool checks_lanes;
    /* Whether it is a real run of one launch, and stands for no other clusters or sizes. */
    bool is_full_run;
} Hooks;

#endif
