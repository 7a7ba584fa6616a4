/* What a floating-point instruction computes for one lane. */
#ifndef WARPSPIN_EXTRACT_MACHINE_ALU_FLOAT_H
#define WARPSPIN_EXTRACT_MACHINE_ALU_FLOAT_H
#include "extract/machine/machine.h"

/* A comparison of an unknown with a known float, and the outcomes for which it holds. */
typedef struct FloatTest {
    Value a, b;
    unsigned bits;
    bool flushes;
    bool less, equal, greater;
} FloatTest;

/* False if an operand is unknown, or the result cannot be had exactly. */
bool compute_float(const Step *step, const Value *in, Value *out);
Value compare_floats(const Step *step, unsigned bits, Value a, Value b);
/* For witnesses: more instructions than compute_float takes, the approximate ones to the host's precision. */
bool can_evaluate_float(const Form *form, size_t operands);
uint64_t evaluate_float(const Form *form, const uint64_t in[3]);
/* Between a number and its bits: those of an f64 for 64, and otherwise of an f32. */
double float_number(uint64_t pattern, unsigned bits);
uint64_t float_pattern(double number, unsigned bits);
/* The other conversions to an integer give its top bit alone [PTX ISA, cvt]. */
bool converts_nan_to_zero(const Form *form);

#endif
