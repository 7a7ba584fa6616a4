/* When the result of a load is used. Arithmetic does not count: ptxas moves it past an arrival or a barrier, and then
 * nothing there waits for the load. A store, a branch or any other instruction with an effect does. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_PENDING_H
#define WARPSPIN_EXTRACT_PROGRAM_PENDING_H
#include "extract/program/program.h"

/* Stands for a place in the program and the registers there that hold a load's result, or something computed from it.
 * 0 stands for a result that has been used, or never will be. */
typedef uint32_t Pending;

/* Whether another warp, or a copy, may overwrite what the warp has read once this instruction has run. */
bool may_release(const Insn *insn);
Pending pending_after_load(Program *program, uint32_t pc);
/* What is left of it on some way to the release at `pc`, if that is the next release to run. */
Pending pending_at_release(Program *program, Pending pending, uint32_t pc);
/* After that question: whether the instruction at `pc` uses it on some other way. */
bool pending_is_used_at(const Program *program, Pending pending, uint32_t pc);
/* Sets Insn.feeds_wgmma. */
void find_wgmma_operands(Program *program);

#endif
