/* What decode.c and calls.c share while they turn a kernel into a program. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_DECODER_H
#define WARPSPIN_EXTRACT_PROGRAM_DECODER_H
#include "extract/program/program.h"

enum { DEEPEST_CALL = 200 };

typedef struct Frame {
    const PtxFunction *function;
    const struct Frame *caller;
    const SourceLine *called_from;
    uint32_t *registers; /* by the function's own numbers */
    Map addresses;       /* of its locals and parameters, as offsets in the local window plus 1 */
} Frame;

typedef struct {
    Program *program;
    Arena *arena;
    Diag *diag;
    Map form_index;
    VEC(const Form *) forms;
    Indexes exits;
    const PtxFunction *kernel; /* being decoded: a joint launch has several */
    PtxFunctions pointed_to;   /* see KernelUsage */
    size_t first_parameter;    /* its first among the placements */
    uint32_t waits_for;        /* the members whose end its griddepcontrol.wait awaits */
    size_t instructions, recursive_instructions;
} Decoder;

/* decode.c */
const Form *decoder_form(Decoder *d, const char *text);
uint32_t *frame_slot(Decoder *d, Frame *frame, const PtxVariable *variable);
uint64_t local_address(Decoder *d, Frame *frame, const PtxVariable *variable);
Operand decode_operand(Decoder *d, Frame *frame, const Form *form, const PtxOperand *source);
const SourceLine *chained_lines(Arena *arena, const SourceLine *inner, const SourceLine *outer, const char *function);
uint32_t decoder_append(Decoder *d, const Frame *frame, Site site, Insn insn);
Frame open_frame(Decoder *d, const PtxFunction *function, const Frame *caller, const SourceLine *called_from);
/* Returns a branch for end_skip to aim, or NO_PC if there is no guard. */
uint32_t skip_unless(Decoder *d, const Frame *frame, Site site, Arg guard);
void end_skip(Decoder *d, uint32_t skip);
bool decode_body(Decoder *d, Frame *frame);

/* calls.c. False if the call cannot be followed: it then stays, and stops whichever warp reaches it. */
bool inline_call(Decoder *d, Frame *frame, const PtxInstruction *source, Arg guard, const char **obstacle);

#endif
