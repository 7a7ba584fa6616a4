/* Constant expressions [PTX ISA, Constant Expressions]: C's operators over 64-bit integers and doubles. */
#ifndef WARPSPIN_EXTRACT_PTX_CONSTANT_H
#define WARPSPIN_EXTRACT_PTX_CONSTANT_H
#include "extract/ptx/lexer.h"

typedef struct {
    int kind; /* TOKEN_SIGNED, TOKEN_UNSIGNED, TOKEN_FLOAT32 or TOKEN_FLOAT64 */
    uint64_t bits;
} PtxConstant;

static inline bool constant_is_float(PtxConstant constant) { return constant.kind >= TOKEN_FLOAT32; }
double constant_as_double(PtxConstant constant);

PtxConstant parse_constant(Lexer *lexer);
uint64_t parse_integer(Lexer *lexer);
/* What is added to a name: `+8`, `+-8`, `-8`, or nothing. */
uint64_t parse_offset(Lexer *lexer);

#endif
