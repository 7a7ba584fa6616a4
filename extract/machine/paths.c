/* Running one warp. Lanes that have diverged are paths; the one that is furthest behind runs, so they meet again.
 * Only when nothing else in the grid can move do lanes run on past others that are blocked. */
#include "extract/machine/paths.h"

#include "extract/machine/branches.h"
#include "extract/machine/divergence.h"
#include "extract/machine/guarded_syncs.h"
#include "extract/machine/polls.h"
#include "extract/machine/quick.h"
#include "extract/machine/record.h"
#include "extract/machine/registers.h"
#include "extract/machine/rounds.h"
#include "extract/program/lanes.h"

#include <assert.h>

/* Ranks are even, to leave room for one behind the end of each loop. */
static uint32_t rank_at(const Program *program, uint32_t pc) { return 2 * block_at(program, pc)->order; }

/* Lanes that go round a loop wait at its end for those still inside. */
static uint32_t rank_after_jump(const Program *program, uint32_t from, uint32_t to) {
    const Block *source = block_at(program, from);
    const Block *target = block_at(program, to);
    bool goes_back = target->order < source->order || (target == source && to <= from);
    return goes_back ? 2 * MAX(target->loop_end, source->order) + 1 : rank_at(program, to);
}

/* Puts a path on the warp's list. It merges with one that stands at the same place. */
static void place_lanes(RunningWarp *warp, Path path) {
    if (!path.lanes) return;
    for (Path *other = warp->paths; other < warp->paths + warp->path_count; other++)
        if (other->pc == path.pc && other->rank == path.rank) {
            path.lanes |= other->lanes;
            path.tried = false;
            *other = path;
            return;
        }
    assert(warp->path_count < WARP_SIZE);
    warp->paths[warp->path_count++] = path;
}

/* A compiler may also write a conditional jump as a branch over a plain one. */
static void note_jump(const Step *step, uint32_t from, uint32_t to) {
    const Insn *insns = step->machine->program->insns.at;
    bool follows_test = from && insns[from - 1].form->opcode == I_BRA && insns[from - 1].guard.kind;
    if (!insns[from].guard.kind && !follows_test) return;
    Jump *jump = &step->machine->skeleton->jumps.at[from];
    jump->target = to;
    jump->warps |= LANE_BIT(step->warp->index);
}

static void move_on(const Step *step, Lanes lanes, uint32_t from, uint32_t to) {
    if (to > from + 1) note_jump(step, from, to);
    place_lanes(step->warp,
                (Path){.lanes = lanes, .pc = to, .rank = rank_after_jump(step->machine->program, from, to)});
}

/* The lanes that had gathered for a collective instruction go on, each from its own copy of it. */
static void release_joined(const Step *step) {
    RunningWarp *warp = step->warp;
    for (unsigned index = 0; index < warp->path_count;) {
        Path path = warp->paths[index];
        if (!path.gathering || !(path.lanes & step->joined)) {
            index++;
            continue;
        }
        warp->paths[index] = warp->paths[--warp->path_count];
        move_on(step, path.lanes & step->joined, path.pc, path.pc + 1);
        path.lanes &= ~step->joined;
        place_lanes(warp, path);
        index = 0;
    }
}

static bool knows_ways(const Step *step) {
    const Register *guard = &step->warp->registers[step->insn->guard.reg];
    return step->insn->sliced && (!guard->spread || !(guard->unknown & step->lanes));
}

static Lanes lanes_going_to(const uint32_t targets[WARP_SIZE], uint32_t target) {
    Lanes lanes = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) lanes |= (Lanes)(targets[lane] == target) << lane;
    return lanes;
}

static void jump(Step *step) {
    const Insn *insn = step->insn;
    Program *program = step->machine->program;
    /* Most branches are known, and take all the lanes one way. */
    if (insn->sliced && !insn->never_ends && !insn->blindness && insn->form->opcode != I_BRX &&
        is_uniform(step, &insn->guard)) {
        Value taken = insn->guard.kind ? read_arg(step, &insn->guard, 0) : known(1);
        if (!taken.term) return move_on(step, step->lanes, step->pc, taken.bits ? insn->targets.at[0] : step->pc + 1);
    }
    uint32_t targets[WARP_SIZE] = {0};
    follow_branch(step, targets);
    /* Only activemask can tell which lanes have been apart. */
    bool minds_groups = program->has[I_ACTIVEMASK] && !step->machine->extractor->in_lock_step;
    RunningWarp *warp = step->warp;
    /* Where the lanes' ways are not known, the first stands for any that went another. */
    if (minds_groups && insn->guard.kind && !knows_ways(step) && may_divide_lanes(program, insn))
        split_off(&warp->branched, LANE_BIT(first_lane(step->lanes)), warp->alive);
    if (has_ended(step)) return;
    for (Lanes left = step->lanes; left;) {
        uint32_t target = targets[first_lane(left)];
        Lanes together = left & lanes_going_to(targets, target);
        if (minds_groups && together != step->lanes) split_off(&warp->branched, together, warp->alive);
        move_on(step, together, step->pc, target);
        left &= ~together;
    }
}

/* True if the warp has stopped here instead. */
static bool is_past_rounds(Step *step) {
    Machine *machine = step->machine;
    Extractor *extractor = machine->extractor;
    bool goes_back = step->insn->targets.at[0] <= step->pc;
    if (!extractor->most_rounds || !goes_back || ++step->warp->rounds < extractor->most_rounds) return false;
    if (extractor->flags.count && !extractor->cuts_all_loops) return false;
    extractor->has_long_loop = true;
    machine->extraction->shortfall = LONG_LOOP;
    bool is_cut_shorter = extractor->cut_rounds < extractor->most_rounds;
    extractor->most_rounds = extractor->cut_rounds;
    if (gives_up_on_unknown(machine)) return true;
    if (is_cut_shorter)
        restart_run(machine);
    else
        stop(step, LONG_LOOP);
    return true;
}

static void exit_lanes(Step *step) {
    RunningWarp *warp = step->warp;
    if (warp->owing & step->lanes) take_as_probe(step->machine, warp->owed_pc);
    warp->alive &= ~step->lanes;
    if (!warp->alive) leave_barriers(step->machine, warp);
}

/* Runs a path that is off the warp's list up to its next branch or block, and puts its lanes back. True if some
 * of them moved. */
static bool run_path(Machine *machine, RunningWarp *warp, Path path) {
    const Program *program = machine->program;
    assert(path.lanes && !(path.lanes & ~warp->alive));
    uint32_t instead = machine->hooks->redirect ? machine->hooks->redirect(machine, warp, &path) : NO_PC;
    if (instead != NO_PC) {
        place_lanes(warp,
                    (Path){.lanes = path.lanes, .pc = instead, .rank = rank_after_jump(program, path.pc, instead)});
        return true;
    }
    bool moved = false;
    for (uint32_t pc = path.pc;; pc++) {
        pc = program->insns.at[pc].next;
        const Insn *insn = &program->insns.at[pc];
        bool leaves_block = pc + 1 == block_at(program, pc)->end;
        if (insn->quick && !insn->tracked && !leaves_block && run_quickly(warp, insn, path.lanes)) {
            moved = true;
            continue;
        }
        Step step = step_at(machine, warp, pc, path.lanes);
        count_instruction(machine);
        if (has_ended(&step)) return true;
        if (insn->form->effect == EFFECT_BRANCH && machine->hooks->is_full_run && lets_others_catch_up(&step)) {
            place_lanes(warp, (Path){.lanes = path.lanes, .pc = pc, .rank = rank_at(program, pc)});
            warp->yielded = true;
            return true;
        }
        if (insn->witnesses.count && machine->hooks->see_witnesses) machine->hooks->see_witnesses(&step);
        if (machine->hooks->pauses && machine->hooks->pauses(&step)) {
            place_lanes(warp, (Path){.lanes = path.lanes, .pc = pc, .rank = rank_at(program, pc), .tried = true});
            return moved;
        }
        if (insn->form->effect == EFFECT_BRANCH) {
            if (pc == exit_pc(program))
                exit_lanes(&step);
            else if (!is_past_rounds(&step))
                jump(&step);
            return true;
        }
        if (insn->sliced || insn->tracked) execute(&step);
        Lanes blocked = step.blocked & path.lanes;
        moved |= blocked != path.lanes;
        if (step.joined && !blocked) release_joined(&step);
        place_lanes(
            warp,
            (Path){
                .lanes = blocked, .pc = pc, .rank = rank_at(program, pc), .gathering = step.gathering, .tried = true});
        if (blocked || leaves_block || warp->yielded || warp->path_count) {
            move_on(&step, path.lanes & ~blocked, pc, pc + 1);
            return moved;
        }
    }
}

/* The path that is furthest behind, or NULL if that one is blocked. Lanes that gather hold up no others. */
static Path *next_path(RunningWarp *warp, bool past_blocked_lanes) {
    Path *best = NULL;
    for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->tried && (path->gathering || past_blocked_lanes)) continue;
        if (!best || path->rank < best->rank || (path->rank == best->rank && path->pc < best->pc)) best = path;
    }
    return best && !best->tried ? best : NULL;
}

static void try_all_again(RunningWarp *warp) {
    for (unsigned index = 0; index < warp->path_count; index++) warp->paths[index].tried = false;
}

void run_warp(Machine *machine, RunningWarp *warp, bool past_blocked_lanes) {
    assert(warp->guard_pc == NO_PC && !warp->guard_depth);
    warp->yielded = false;
    /* Before sm_70 a warp has one program counter, so lanes that spin keep the others from running
     * [PTX ISA, Independent Thread Scheduling]. */
    past_blocked_lanes &= machine->launch->arch >= 70;
    try_all_again(warp);
    while (!warp->stopped && !warp->yielded && !machine->progress.halted) {
        Path *next = next_path(warp, past_blocked_lanes);
        if (!next) return;
        Path path = *next;
        *next = warp->paths[--warp->path_count];
        uint32_t time = machine->recording.time;
        if (!run_path(machine, warp, path) || machine->progress.ending) continue;
        machine->progress.moved = true;
        /* One op out of order may be all that it takes to free the lanes that were passed. */
        bool has_new_op = machine->recording.time != time;
        if (past_blocked_lanes && has_new_op && op_is_scheduled(&VEC_LAST(warp->record->ops))) return;
    }
}
