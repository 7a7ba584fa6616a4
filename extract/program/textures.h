/* Where a launch has texture or surface objects, the instructions that use them are spelled out as plain ones. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_TEXTURES_H
#define WARPSPIN_EXTRACT_PROGRAM_TEXTURES_H
#include "extract/program/program.h"

typedef VEC(Insn) Insns;

/* What runs in place of the instruction, where its guard holds. None if it stays as it is. */
Insns expand_object_access(Program *program, const Insn *whole);

#endif
