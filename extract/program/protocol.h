/* The protocol is all that a kernel does apart from its accesses to global memory. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_PROTOCOL_H
#define WARPSPIN_EXTRACT_PROGRAM_PROTOCOL_H
#include "extract/program/program.h"

/* A load, a store or an atomic that names global memory. */
bool is_global_only(const Insn *insn);
/* Appends the registers of its operands, less the guard, the data, and the global side of a copy. */
void add_protocol_operands(Arena *arena, const Insn *insn, Indexes *registers);
/* Before slicing: no copy needs its global side any more. */
void drop_global_operands(Program *program);
/* The value of an operand that is only moved, converted and added to from an immediate. `depth` starts at 0. */
bool arg_as_constant(const Program *program, const Arg *arg, unsigned depth, uint64_t *bits);
/* Brings back into such a slice where global memory is written. */
void follow_global_writes(Program *program);

#endif
