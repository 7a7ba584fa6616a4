/* Where the result of an instruction goes, through registers. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_USES_H
#define WARPSPIN_EXTRACT_PROGRAM_USES_H
#include "extract/program/program.h"

typedef struct {
    uint32_t pc, reg;
} Use;
typedef VEC(Use) Uses;

/* Every use of the results of the instruction at `pc`, and of all that is computed from them. */
Uses value_uses(Program *program, Arena *arena, uint32_t pc);
/* Whether the results of an instruction are computed from the registers that it reads. */
bool computes_from_operands(const Insn *insn);
bool names_register(const Operand *operand, uint32_t reg);
bool lists_register(const Indexes *registers, uint32_t reg);
/* Returns whether any was not marked before. */
bool mark_all(bool *marked, const Indexes *registers);
/* Marks, by block, those whose branch decides whether `block` runs, directly or not. */
const bool *controllers_of(const Program *program, Arena *arena, uint32_t block);

#endif
