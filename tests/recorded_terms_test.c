/* Unknown operands take another way through the interpreter, with rewrites and interval bounds. It must lead to the
 * results of known operands, which recorded_integers_test.c holds to the hardware's. */
#include "extract/machine/alu.h"
#include "tests/recorded_run.h"

enum { INPUTS = 6, TRIALS = 300 };

static uint64_t some_number(GRand *random) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    int shift = g_rand_int_range(random, 0, 64), way = g_rand_int_range(random, 0, 4);
    if (way == 0) return (UINT64_C(1) << (7 + shift % 8 * 8)) - (bits & 1);
    return way == 1 ? bits % 70 : way == 2 ? bits >> shift : (uint64_t)((int64_t)bits >> shift);
}

/* An unknown whose sample is `bits`, or just those bits. It may be the sum, or the choice, that an earlier line left.
 */
static Value disguised(Terms *terms, GRand *random, uint64_t bits) {
    int way = g_rand_int_range(random, 0, 6);
    uint64_t other = some_number(random), headroom = some_number(random);
    if (way < 2) return known(bits);
    if (way == 2) return apply_to(terms, T_ADD, disguised(terms, random, bits - other), other);
    Value leaf = term_leaf(terms, T_OPAQUE, terms->all.count, way == 3 ? 0 : 8, 0);
    if (way == 3) return choose(terms, leaf, known(other), known(bits));
    term_bound(terms, leaf, bits - MIN(bits, way == 4 ? other : 3), bits + MIN(~bits, headroom));
    terms->all.at[leaf.term].sample = bits;
    return leaf;
}

static bool agrees_on_unknowns(const Form *form, Terms *terms, GRand *random) {
    Machine machine = {.hooks = &(Hooks){0}};
    Step step = {.machine = &machine, .form = form, .terms = terms};
    Value in[INPUTS], unknown_in[INPUTS], out[2] = {0}, unknown_out[2] = {0};
    for (unsigned index = 0; index < INPUTS; index++) {
        bool is_carry = index + 1 == INPUTS;
        in[index] = known(
            some_number(random) &
            (is_carry ? 1 : low_bits(form->opcode == I_CVT ? 64 : MAX(form->types[0].bits, form->types[1].bits))));
        unknown_in[index] = disguised(terms, random, in[index].bits);
    }
    compute(&step, in, out);
    compute(&step, unknown_in, unknown_out);
    for (unsigned index = 0; index < 2; index++) {
        uint64_t expected = out[index].bits;
        Value found = unknown_out[index];
        if (sample(terms, found) != expected || lowest(terms, found) > expected || highest(terms, found) < expected)
            return false;
    }
    return true;
}

TEST(unknown_operands_lead_to_the_same_results) {
    Recording recording = read_recording(arena, "integers");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Map tried = {0};
    VEC_EACH (row, recording) {
        g_auto(GStrv) words = g_strsplit(row->at[0], " ", 0);
        for (char **word = words; *word; word++) {
            const Form *form = form_parse(arena, arena_strdup(arena, *word));
            if (form->opcode < I_MOV || form->opcode > I_CVT || (*map_slot(arena, &tried, *word, strlen(*word)))++)
                continue;
            Arena *scratch = arena_new();
            Terms terms;
            terms_init(&terms, scratch);
            bool agrees = true;
            for (int trial = 0; trial < TRIALS; trial++) agrees &= agrees_on_unknowns(form, &terms, random);
            ASSERT_TEXT(agrees ? "" : form->text, "");
            arena_free(scratch);
        }
    }
    CU_ASSERT(tried.count > 300);
}
