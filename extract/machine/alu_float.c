/* f32 and f64 [PTX ISA, Floating-Point Instructions]. Arithmetic is followed on known values only; comparisons on
 * unknown ones too. */
#include "extract/machine/alu_float.h"

#include "extract/machine/registers.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

double float_number(uint64_t pattern, unsigned bits) {
    double wide;
    float narrow;
    memcpy(&wide, &pattern, sizeof wide);
    memcpy(&narrow, &(uint32_t){(uint32_t)pattern}, sizeof narrow);
    return bits == 64 ? wide : narrow;
}

uint64_t float_pattern(double number, unsigned bits) {
    uint64_t wide;
    uint32_t narrow;
    memcpy(&wide, &number, sizeof wide);
    memcpy(&narrow, &(float){(float)number}, sizeof narrow);
    return bits == 64 ? wide : narrow;
}

static double to_double(const Form *form, uint64_t bits, Type type) {
    double number = float_number(bits, type.bits);
    bool flushes = type.bits != 64 && has(form, W_ftz) && fabs(number) < FLT_MIN;
    return flushes ? copysign(0, number) : number;
}

static Value from_double(const Form *form, double value, Type type) {
    if (has(form, W_sat)) value = value > 0 ? fmin(value, 1) : 0;
    bool flushes = type.bits != 64 && has(form, W_ftz) && fabsf((float)value) < FLT_MIN;
    return known(float_pattern(flushes ? copysign(0, value) : value, type.bits));
}

static double to_integral(const Form *form, double value) {
    if (has(form, W_rzi)) return trunc(value);
    if (has(form, W_rmi)) return floor(value);
    if (has(form, W_rpi)) return ceil(value);
    return has(form, W_rni) ? nearbyint(value) : value;
}

bool converts_nan_to_zero(const Form *form) { return form->types[0].bits != 64 && form->types[1].bits != 64; }

static Value converted(const Step *step, Value source) {
    const Form *form = step->form;
    Type to = form->types[0];
    Type from = form->types[1];
    if (from.class != TYPE_FLOAT) {
        uint64_t bits = as_type(step->terms, source, from).bits;
        long double exact = from.class == TYPE_SIGNED ? (long double)(int64_t)bits : (long double)bits;
        return from_double(form, to.bits == 32 ? (float)exact : (double)exact, to);
    }
    long double value = to_integral(form, to_double(form, source.bits, from));
    if (to.class == TYPE_FLOAT) return from_double(form, (double)value, to);
    bool is_signed = to.class == TYPE_SIGNED;
    long double high = (long double)low_bits(to.bits - is_signed);
    long double top_bit = is_signed ? -high - 1 : (high + 1) / 2;
    if (isnan(value)) value = converts_nan_to_zero(form) ? 0 : top_bit;
    value = fminl(fmaxl(value, is_signed ? -high - 1 : 0), high);
    return known(is_signed ? (uint64_t)(int64_t)value : (uint64_t)value);
}

/* In the host's present rounding mode. */
static bool compute_known(const Step *step, const uint64_t in[3], Value *out) {
    const Form *form = step->form;
    Type type = form->types[0];
    double a = to_double(form, in[0], type);
    double b = to_double(form, in[1], type);
    double c = to_double(form, in[2], type);
    double result;
    /* For f32, rounding these twice is harmless, as a double has over twice the digits. */
    switch (form->opcode) {
    case I_CVT: *out = converted(step, known(in[0])); return true;
    case I_ADD: result = a + b; break;
    case I_SUB: result = a - b; break;
    case I_MUL: result = a * b; break;
    case I_DIV: result = a / b; break;
    case I_RCP: result = 1 / a; break;
    case I_SQRT: result = sqrt(a); break;
    case I_MIN: result = fmin(a, b); break;
    case I_MAX: result = fmax(a, b); break;
    case I_MAD:
    case I_FMA: result = type.bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c); break;
    default: return false;
    }
    *out = from_double(form, result, type);
    return true;
}

static int rounding_mode(const Form *form) {
    if (has(form, W_rz)) return FE_TOWARDZERO;
    if (has(form, W_rm)) return FE_DOWNWARD;
    return has(form, W_rp) ? FE_UPWARD : FE_TONEAREST;
}

bool compute_float(const Step *step, const Value *in, Value *out) {
    const Form *form = step->form;
    Value sign = known(UINT64_C(1) << ((form->types[0].bits - 1) & 63));
    if (form->opcode == I_NEG || form->opcode == I_ABS) {
        *out = form->opcode == I_NEG ? apply(step->terms, T_XOR, in[0], sign)
                                     : apply_to(step->terms, T_AND, in[0], sign.bits - 1);
        return true;
    }
    if (form->opcode == I_COPYSIGN) {
        Value size = apply_to(step->terms, T_AND, in[1], sign.bits - 1);
        *out = apply(step->terms, T_OR, apply(step->terms, T_AND, in[0], sign), size);
        return true;
    }
    if (in[0].term || in[1].term || in[2].term) return false;
    int mode = rounding_mode(form);
    if (mode == FE_TONEAREST) return compute_known(step, (uint64_t[]){in[0].bits, in[1].bits, in[2].bits}, out);
    /* The volatile accesses keep the arithmetic between the two changes of mode. */
    fesetround(mode);
    volatile uint64_t operands[] = {in[0].bits, in[1].bits, in[2].bits};
    Value value = {0};
    bool is_computed = compute_known(step, (uint64_t[]){operands[0], operands[1], operands[2]}, &value);
    volatile uint64_t result = value.bits;
    fesetround(FE_TONEAREST);
    if (is_computed) *out = known(result);
    return is_computed;
}

static double inverse_root(double value) { return 1 / sqrt(value); }

typedef double Function(double);

static Function *approximated(const Form *form) {
    static const struct {
        const char *name;
        Function *function;
    } functions[] = {{"ex2", exp2}, {"lg2", log2}, {"sin", sin}, {"cos", cos}, {"tanh", tanh}, {"rsqrt", inverse_root}};
    for (size_t index = 0; index < LENGTH(functions); index++)
        if (form_says(form, functions[index].name)) return functions[index].function;
    return NULL;
}

static bool widens_half(const Form *form) {
    return strcmp(form->text, "cvt.f32.f16") == 0 || strcmp(form->text, "cvt.f32.bf16") == 0;
}

static double half_to_double(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = ldexp(fraction + (exponent ? 1024 : 0), MAX(exponent, 1) - 25);
    if (exponent == 31) size = fraction != 0 ? NAN : INFINITY;
    return bits >> 15 & 1 ? -size : size;
}

bool can_evaluate_float(const Form *form, size_t operands) {
    if (widens_half(form)) return true;
    if (form->types[0].class == TYPE_OTHER || form->types[1].class == TYPE_OTHER) return false;
    if (form->types[0].class != TYPE_FLOAT && form->types[1].class != TYPE_FLOAT) return false;
    if (approximated(form)) return true;
    Opcode opcode = form->opcode;
    bool is_plain = form->understood || form_says(form, "approx") || form_says(form, "full");
    return is_plain && operands + 1 == form->fewest_operands &&
           ((opcode >= I_ADD && opcode <= I_MAX) || opcode == I_CVT);
}

uint64_t evaluate_float(const Form *form, const uint64_t in[3]) {
    if (widens_half(form))
        return form_says(form, "bf16") ? in[0] << 16 : from_double(form, half_to_double(in[0]), form->types[0]).bits;
    Function *function = approximated(form);
    if (function) return from_double(form, function(to_double(form, in[0], form->types[0])), form->types[0]).bits;
    Value out = {0};
    compute_float(&(Step){.form = form}, (Value[]){known(in[0]), known(in[1]), known(in[2])}, &out);
    return out.bits;
}

/* An integer that is ordered as the float is, with both zeros equal. */
static Value ordinal(const Step *step, unsigned bits, Value value, Value *is_nan) {
    Terms *t = step->terms;
    const uint64_t infinity = bits == 32 ? 0x7f800000 : UINT64_C(0x7ff) << 52;
    const uint64_t least_normal = 0x800000;
    Value magnitude = truncated(t, value, bits - 1);
    *is_nan = apply(t, T_OR, *is_nan, apply(t, T_ULT, known(infinity), magnitude));
    if (has(step->form, W_ftz)) magnitude = choose(t, apply_to(t, T_ULT, magnitude, least_normal), known(0), magnitude);
    return choose(t, bit_field(t, value, bits - 1, 1), apply(t, T_SUB, known(0), magnitude), magnitude);
}

static void remember_test(Extractor *extractor, Value truth, FloatTest test) {
    uint32_t *slot = map_slot(extractor->arena, &extractor->float_test_index, KEY(truth.term));
    if (*slot) return;
    VEC_PUSH(extractor->arena, extractor->float_tests, test);
    *slot = (uint32_t)extractor->float_tests.count;
}

/* False if either operand is no number. */
static Value ordered_test(const Step *step, FloatTest test) {
    Terms *t = step->terms;
    Value is_nan = known(0);
    Value a = ordinal(step, test.bits, test.a, &is_nan);
    Value b = ordinal(step, test.bits, test.b, &is_nan);
    Value unequal = test.less == test.greater ? known(test.less)
                                              : choose(t, apply(t, T_SLT, a, b), known(test.less), known(test.greater));
    Value truth = choose(t, is_nan, known(0), choose(t, apply(t, T_EQ, a, b), known(test.equal), unequal));
    if (!truth.term) return truth;
    t->all.at[truth.term].is_float_test = true;
    if (!(test.a.term && test.b.term)) remember_test(step->machine->extractor, truth, test);
    return truth;
}

/* A compiler branches on the opposite of the test that it votes with, so the two must be one term and its negation. */
Value compare_floats(const Step *step, unsigned bits, Value a, Value b) {
    static const struct {
        Word word, opposite;
        bool less, equal, greater;
    } tests[] = {
        {W_eq, W_neu, 0, 1, 0}, {W_ne, W_equ, 1, 0, 1}, {W_lt, W_geu, 1, 0, 0},  {W_le, W_gtu, 1, 1, 0},
        {W_gt, W_leu, 0, 0, 1}, {W_ge, W_ltu, 0, 1, 1}, {W_num, W_nan, 1, 1, 1},
    };
    const Form *form = step->form;
    size_t row = 0;
    while (row + 1 < LENGTH(tests) && !has(form, tests[row].word) && !has(form, tests[row].opposite)) row++;
    FloatTest test = {a, b, bits, has(form, W_ftz), tests[row].less, tests[row].equal, tests[row].greater};
    Value truth = ordered_test(step, test);
    return has(form, tests[row].word) ? truth : negation(step->terms, truth);
}
