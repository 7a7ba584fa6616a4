/* Plain integer arithmetic on known values: once if all lanes agree, and otherwise in loops that the compiler can
 * vectorize. */
#include "extract/machine/quick.h"

#include "extract/machine/registers.h"

#include <string.h>

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define WITH_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WITH_WIDE_VECTORS
#endif

/* clang-format off */
#define QUICK_RESULTS(X) \
    X(ADD, a + b) X(SUB, a - b) X(MAD, a * b + c) X(AND, a & b) X(OR, a | b) X(XOR, a ^ b) \
    X(SHL, (a << (b & 63)) & -(uint64_t)(b < 64)) X(LSHR, (a >> (b & 63)) & -(uint64_t)(b < 64)) \
    X(ASHR, (uint64_t)((int64_t)a >> (b < 64 ? b : 63))) X(EQUAL, a == b) X(LESS, (a ^ c) < (b ^ c)) \
    X(SELECT, (a & -c) | (b & (c - 1)))
/* clang-format on */

static uint64_t as_input(const QuickInput *input, uint64_t bits) {
    return ((bits & input->mask) ^ input->sign) - input->sign;
}

static uint64_t result_of(QuickOp op, uint64_t a, uint64_t b, uint64_t c) {
    switch (op) {
#define AS_CASE(name, result)                                                                                          \
    case QUICK_##name: return result;
        QUICK_RESULTS(AS_CASE)
    default: return 0;
    }
}

/* An input that is the same in all lanes is read as zeros, with `base` added. */
typedef struct {
    const uint64_t *bits;
    uint64_t mask, sign, base;
} Source;

#define READ(source) ((((source).bits[lane] & (source).mask) ^ (source).sign) + (source).base)

/* True if the lanes differ. */
WITH_WIDE_VECTORS static bool run_on_lanes(const Quick *quick, const Source *sources, uint64_t *restrict results) {
    const Source first = sources[0];
    const Source second = sources[1];
    const Source third = sources[2];
    const uint64_t flip = quick->flip;
    const uint64_t mask = quick->result_mask;
    switch (quick->op) {
#define AS_LOOP(name, result)                                                                                          \
    case QUICK_##name:                                                                                                 \
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {                                                            \
            __attribute__((unused)) uint64_t a = READ(first), b = READ(second), c = READ(third);                       \
            results[lane] = ((result) ^ flip) & mask;                                                                  \
        }                                                                                                              \
        break;
        QUICK_RESULTS(AS_LOOP)
    default: return false;
    }
    uint64_t differences = 0;
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) differences |= results[lane] ^ results[0];
    return differences;
}

static void run_spread(RunningWarp *warp, const Quick *quick, const uint64_t *values, Lanes lanes) {
    static const uint64_t zeros[WARP_SIZE];
    Source sources[LENGTH(quick->inputs)];
    for (size_t index = 0; index < LENGTH(sources); index++) {
        const QuickInput *input = &quick->inputs[index];
        const Register *reg = input->reg == NO_REGISTER ? NULL : &warp->registers[input->reg];
        sources[index] = reg && reg->spread ? (Source){reg->lanes->bits, input->mask, input->sign, -input->sign}
                                            : (Source){zeros, 0, 0, values[index]};
    }
    Register *result = &warp->registers[quick->result];
    if (!warp->spare) warp->spare = NEW(warp->cta->arena, LaneValues);
    LaneValues *computed = warp->spare;
    bool differ = run_on_lanes(quick, sources, computed->bits);
    if (lanes == ALL_LANES && differ) {
        warp->spare = result->lanes;
        *result = (Register){.lanes = computed, .spread = true};
        return;
    }
    uint64_t first = computed->bits[first_lane(lanes)];
    Lanes others = differ ? lanes : 0;
    while (others && computed->bits[first_lane(others)] == first) others &= others - 1;
    if (!others) return set_register(warp, result, lanes, known(first));
    spread_register(warp, result);
    result->unknown &= ~lanes;
    EACH_LANE (lane, lanes) result->lanes->bits[lane] = computed->bits[lane];
}

bool run_quickly(RunningWarp *warp, const Insn *insn, Lanes lanes) {
    const Quick *quick = insn->quick;
    uint64_t values[LENGTH(quick->inputs)];
    bool is_spread = false;
    bool is_one_lane = !(lanes & (lanes - 1));
    for (size_t index = 0; index < LENGTH(values); index++) {
        const QuickInput *input = &quick->inputs[index];
        values[index] = input->mask;
        if (input->reg == NO_REGISTER) continue;
        const Register *reg = &warp->registers[input->reg];
        if (reg->spread ? reg->unknown & lanes : reg->all.term) return false;
        values[index] = as_input(input, reg->spread ? reg->lanes->bits[first_lane(lanes)] : reg->all.bits);
        is_spread |= reg->spread;
    }
    if (is_spread && !is_one_lane) {
        run_spread(warp, quick, values, lanes);
        return true;
    }
    Value value = known((result_of(quick->op, values[0], values[1], values[2]) ^ quick->flip) & quick->result_mask);
    Register *result = &warp->registers[quick->result];
    if (lanes == ALL_LANES) {
        result->all = value;
        result->spread = false;
    } else
        set_register(warp, result, lanes, value);
    return true;
}

bool read_known(const Step *step, const Arg *arg, uint64_t bits[WARP_SIZE]) {
    if (arg->kind == ARG_SPECIAL || arg->negated) return false;
    if (!is_uniform(step, arg)) {
        const Register *reg = &step->warp->registers[arg->reg];
        memcpy(bits, reg->lanes->bits, sizeof reg->lanes->bits);
        return !reg->unknown;
    }
    Value value = read_arg(step, arg, 0);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) bits[lane] = value.bits;
    return !value.term;
}
