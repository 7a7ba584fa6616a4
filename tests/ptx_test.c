#include "extract/ptx/bounds.h"
#include "extract/ptx/module.h"
#include "tests/harness.h"
#include <glib.h>
#include <unistd.h>

#define HEADER ".version 8.0\n.target sm_90a\n.address_size 64\n"
/* The body starts on line 5. */
#define KERNEL(body) HEADER ".entry k() { .reg .b32 %r<20>; .reg .pred %p<4>;\n" body "\n}\n"

static const PtxModule *try_parse(Arena *arena, Diag *diag, const char *text) {
    *diag = (Diag){0};
    return ptx_parse(arena, diag, "a.ptx", text, strlen(text));
}

static const PtxModule *parse(Arena *arena, Diag *diag, const char *text) {
    const PtxModule *module = try_parse(arena, diag, text);
    REQUIRE(module);
    return module;
}

static const PtxFunction *parse_kernel(Arena *arena, Diag *diag, const char *text) {
    const PtxFunction *kernel = ptx_find_kernel(diag, parse(arena, diag, text), NULL);
    REQUIRE(kernel);
    return kernel;
}

static void print_operand(GString *text, const PtxFunction *function, const PtxOperand *operand) {
    static const char *const brackets[] = {
        [PTX_VECTOR] = "{,}", [PTX_LIST] = "(,)", [PTX_PAIR] = "<|>", [PTX_ADDRESS] = "[,]"};
    long long value = (long long)operand->value;
    switch (operand->kind) {
    case PTX_REGISTER:
        g_string_append_printf(text, "%s%s#%u", operand->negated ? "!" : "", function->registers.at[operand->reg].name,
                               operand->reg);
        return;
    case PTX_INTEGER: g_string_append_printf(text, "%lld", value); return;
    case PTX_FLOAT32: g_string_append_printf(text, "f32:%llx", value); return;
    case PTX_FLOAT64: g_string_append_printf(text, "f64:%llx", value); return;
    case PTX_SPECIAL: g_string_append_printf(text, "special:%s", operand->name); return;
    case PTX_VARIABLE: g_string_append_printf(text, "&%s%+lld", operand->variable->name, value); return;
    case PTX_FUNCTION: g_string_append_printf(text, "%s()", operand->function->name); return;
    case PTX_LABEL: g_string_append_printf(text, "->%lld", value); return;
    case PTX_SINK: g_string_append(text, "_"); return;
    case PTX_OTHER: g_string_append_printf(text, "other:%s", operand->name); return;
    default: break;
    }
    g_string_append_c(text, brackets[operand->kind][0]);
    for (uint32_t index = 0; index < operand->count; index++) {
        if (index) g_string_append_c(text, brackets[operand->kind][1]);
        print_operand(text, function, &operand->items[index]);
    }
    g_string_append_c(text, brackets[operand->kind][2]);
    if (value) g_string_append_printf(text, "%+lld", value);
}

/* The body in a notation that shows how each operand was understood; #N is a register's number. */
static const char *listing(Arena *arena, const PtxFunction *function) {
    g_autoptr(GString) text = g_string_new(NULL);
    VEC_EACH (instruction, function->body) {
        if (text->len) g_string_append(text, "; ");
        if (instruction->guard) {
            print_operand(text, function, instruction->guard);
            g_string_append(text, "? ");
        }
        g_string_append(text, instruction->site.opcode);
        for (uint32_t index = 0; index < instruction->operand_count; index++) {
            g_string_append_c(text, ' ');
            print_operand(text, function, &instruction->operands[index]);
        }
    }
    return arena_strdup(arena, text->str);
}

static const char *chain(Arena *arena, const PtxFunction *function, size_t index) {
    const char *text = "";
    for (const SourceLine *link = function->body.at[index].site.source; link; link = link->caller)
        text = arena_printf(arena, "%s%s:%d:%s ", text, link->file, link->line, link->function ? link->function : "");
    return text;
}

static const char *initial_bytes(Arena *arena, const PtxVariable *variable) {
    const char *text = "";
    for (uint64_t index = 0; index < variable->size; index++)
        text = arena_printf(arena, "%s%02x", text, variable->initial[index]);
    return text;
}

static const char *repeated(Arena *arena, const char *part, size_t count) {
    char *text = arena_alloc(arena, strlen(part) * count + 1), *end = text;
    while (count--) end = stpcpy(end, part);
    return text;
}

#define ASSERT_LISTING(text, expected) ASSERT_TEXT(listing(arena, parse_kernel(arena, diag, text)), expected)
#define ASSERT_REFUSED(source, message)                                                                                \
    ASSERT_CONTAINS(try_parse(arena, diag, source) ? "(parsed)" : diag->text, message)

TEST(header_and_signature) {
    const PtxModule *module =
        parse(arena, diag,
              ".version 8.7\n.target sm_100a, debug\n.address_size 64\n"
              ".visible .entry k(.param .align 64 .b8 map[128], .param .u64 .ptr .global .align 1 p,\n"
              ".param.u32 n) .maxntid 384, 2 .reqntid 128 .minnctapersm 2 .maxnreg 168\n"
              ".explicitcluster .reqnctapercluster 2, 1, 1 { ret; }");
    ASSERT_TEXT(module->target, "sm_100a");
    CU_ASSERT(module->arch == 100 && module->address_bits == 64);
    const PtxFunction *kernel = module->functions.at[0];
    REQUIRE(kernel->parameters.count == 3);
    const PtxVariable *map = kernel->parameters.at[0], *pointer = kernel->parameters.at[1];
    CU_ASSERT(map->size == 128 && map->align == 64 && map->is_array && map->space == PTX_PARAM);
    CU_ASSERT(pointer->is_pointer && pointer->align == 8); /* `.align 1` is its target's */
    ASSERT_TEXT(kernel->parameters.at[2]->type, "u32");
    CU_ASSERT(kernel->maxntid[0] == 384 && kernel->maxntid[1] == 2 && kernel->maxntid[2] == 1);
    CU_ASSERT(kernel->reqntid[0] == 128 && kernel->reqnctapercluster[0] == 2);
    CU_ASSERT(kernel->maxnreg == 168 && kernel->minnctapersm == 2 && kernel->line == 4);
}

TEST(operands_of_every_kind) {
    ASSERT_LISTING(KERNEL("@!%p1 shfl.sync.idx.b32 %r1|%p2, %tid.x, _, !%p1;"),
                   "!%p1#0? shfl.sync.idx.b32 <%r1#1|%p2#2> special:%tid.x _ !%p1#0");
    ASSERT_LISTING(KERNEL(".shared .b32 s[8]; x [s], [s+4], [%r1+-8], [ %r1 - 8 ], [64], [%r1, {%r2, 1}], s+12, s[2];"),
                   "x [&s+0] [&s+0]+4 [%r1#0]-8 [%r1#0]-8 [64] [%r1#0,{%r2#1,1}] &s+12 &s+8");
    ASSERT_LISTING(
        KERNEL("x 0f3F800000, -0F3F800000, 0d4000000000000000, 1.5, -.5e1, 0x10U, 010, 0b11, WARP_SZ;"),
        "x f32:3f800000 f32:bf800000 f64:4000000000000000 f64:3ff8000000000000 f64:c014000000000000 16 8 3 32");
    ASSERT_LISTING(KERNEL("vmad %r1.b0, -%r2;"), "vmad other:%r1.b0 other:-%r2");
}

TEST(constant_expressions) {
    ASSERT_LISTING(KERNEL("x 1+2*3, (1<<4)|1, -8>>1, (.u64)-8>>60, -7/2, 7 % 4, ~0, !5, 1<2 ? 8 : 9, -1<1U, 1.0/4.0;"),
                   "x 7 17 -4 15 -3 3 -1 0 8 0 f64:3fd0000000000000");
    ASSERT_LISTING(KERNEL("x (.s64)0x8000000000000000 / -1 == 1<<63;"), "x 1");
    ASSERT_LISTING(KERNEL("x 1 || 0 && 0, 2 && 0, 6 ^ 3 & 1, 2 <= 2, 1 >= 2, 1 != 2, 7U / 2, 3 - 1;"),
                   "x 1 0 7 1 0 1 3 2");
    ASSERT_LISTING(KERNEL("x 1.5 > 2.0, 0.5 == 0.5, 0.25 + 0.25 * 3.0, -0.5 - 1.5;"),
                   "x 0 1 f64:3ff0000000000000 f64:c000000000000000");
}

TEST(operands_need_no_space_and_modifiers_may_have_one) {
    ASSERT_LISTING(KERNEL("st.shared::cta.L2::128B.b32[%r1],%r2;tcgen05.ld.32x32b.b32{%r1},[%r2];mov .u32%r1,1;"),
                   "st.shared::cta.L2::128B.b32 [%r1#0] %r2#1; tcgen05.ld.32x32b.b32 {%r1#0} [%r2#1]; mov.u32 %r1#0 1");
}

TEST(labels_and_registers_belong_to_their_scope) {
    ASSERT_LISTING(KERNEL("{ .reg .pred P; L: @P bra D; bra L; D:\n}\n{ .reg .pred P; L: @P bra D; bra L; D: }"),
                   "P#0? bra ->2; bra ->0; P#1? bra ->4; bra ->2");
    ASSERT_LISTING(KERNEL("L: a; { bra L; bra OUT; L: b; } bra L; OUT:"), "a; bra ->3; bra ->5; b; bra ->0");
    ASSERT_LISTING(KERNEL("a %r1, %r12; { .reg .b64 %r<2>; b %r1, %r12; { .reg .b16 %r1; c %r1; } } d %r1;"),
                   "a %r1#0 %r12#1; b %r1#2 %r12#1; c %r1#3; d %r1#0");
}

TEST(vector_registers_are_their_elements) {
    const PtxFunction *kernel = parse_kernel(arena, diag, KERNEL(".reg .v2 .b64 v; x v, v.y, v.r, %p0;"));
    ASSERT_TEXT(listing(arena, kernel), "x {v.x#0,v.y#1} v.y#1 v.x#0 %p0#2");
    CU_ASSERT(kernel->registers.at[1].bits == 64 && kernel->registers.at[2].bits == 1);
    ASSERT_REFUSED(KERNEL(".reg .v2 .b32 v; x v.z;"), "'v.z' is no element");
}

TEST(branch_tables) {
    ASSERT_LISTING(KERNEL("T: .branchtargets B, A<2>; brx.idx %r1, T; A0: a; A1: b; B:"),
                   "brx.idx %r1#0 (->3,->1,->2); a; b");
    ASSERT_REFUSED(KERNEL("T: .branchtargets T;"), "'T' is not the label of an instruction");
}

TEST(calls_reach_the_definition_of_a_declared_function) {
    const PtxFunction *kernel = parse_kernel(
        arena, diag,
        HEADER
        ".func (.reg .b32 y) f(.reg .b32 x);\n.func g(.reg .b32 x);\n.extern .func h();\n"
        ".entry k() { .reg .b64 r; { .param .b32 out; call.uni (out),\nf,\n(1); } call g, (r); call h, ();\n"
        "P: .callprototype (.param .b32 _) _ (.param .b32 _); call r, (r), P; }\n"
        ".func (.reg .b32 b) f(.reg .b32 a) { mov.b32 b, a; }\n.func (.reg .b32 y) f(.reg .b32 x);\n.alias g, f;");
    ASSERT_TEXT(listing(arena, kernel),
                "call.uni (&out+0) f() (1); call g() (r#0); call h() (); call r#0 (r#0) other:P");
    const PtxFunction *callee = kernel->body.at[0].operands[1].function;
    ASSERT_TEXT(listing(arena, callee), "mov.b32 b#0 a#1");
    CU_ASSERT(callee->results.at[0]->reg == 0 && callee->parameters.at[0]->reg == 1);
    CU_ASSERT(kernel->body.at[1].operands[0].function->has_body);
    CU_ASSERT_FALSE(kernel->body.at[2].operands[0].function->has_body);
    ASSERT_NUMBER(kernel->variables.count, 1);
}

TEST(variables_and_initializers) {
    const PtxModule *module =
        parse(arena, diag,
              HEADER ".extern .shared .align 16 .b8 dynamic[];\n.const .u16 rows[][2] = {{1}, {2, -1}};\n"
                     ".global .attribute(.managed) .f32 f[3] = {1.0, 0f40000000};\n.global .v4 .u32 v;\n"
                     ".extern .global .u8 late;\n.visible .global .u8 late = 7;");
    REQUIRE(module->variables.count == 5);
    const PtxVariable **variables = module->variables.at;
    CU_ASSERT(variables[0]->is_extern && variables[0]->size == 0 && variables[0]->align == 16 &&
              !variables[0]->initial);
    ASSERT_TEXT(initial_bytes(arena, variables[1]), "010000000200ffff");
    ASSERT_TEXT(initial_bytes(arena, variables[2]), "0000803f0000004000000000");
    CU_ASSERT(variables[3]->size == 16 && variables[3]->align == 16);
    ASSERT_TEXT(initial_bytes(arena, variables[4]), "07");
}

TEST(addresses_in_initializers) {
    const PtxModule *module =
        parse(arena, diag,
              HEADER
              ".global .b8 a[8];\n.extern .func f();\n.global .u64 words[] = {5, generic(a)+4, f};\n"
              ".global .u8 packed[] = {0xFF00(0x1234), 0xFF(a), 0xFF00(a), 0xFF0000(a), 0xFF000000(a), 0xFF00000000(a),"
              "0xFF0000000000(a), 0xFF000000000000(a), 0xFF00000000000000(a), 0xFF(a), 0};");
    const PtxVariable *a = module->variables.at[0], *words = module->variables.at[1], *packed = module->variables.at[2];
    REQUIRE(words->relocations.count == 2 && packed->relocations.count == 2);
    PtxRelocation first = words->relocations.at[0];
    CU_ASSERT(first.offset == 8 && first.target == a && first.addend == 4 && first.generic);
    CU_ASSERT(words->relocations.at[1].offset == 16 && !words->relocations.at[1].target);
    CU_ASSERT(packed->initial[0] == 0x12 && packed->relocations.at[0].offset == 1 &&
              packed->relocations.at[0].target == a);
    CU_ASSERT_PTR_NULL(packed->relocations.at[1].target); /* one byte of an address is not an address */
}

TEST(megabyte_initializer) {
    const char *text = arena_printf(arena, HEADER ".global .b8 big[] = {%s9};", repeated(arena, "1, ", 1 << 20));
    const PtxVariable *big = parse(arena, diag, text)->variables.at[0];
    REQUIRE(big->size == (1 << 20) + 1);
    CU_ASSERT(big->initial[12345] == 1 && big->initial[1 << 20] == 9);
}

TEST(inlining_chains) {
    const PtxFunction *kernel = parse_kernel(
        arena, diag,
        KERNEL("none;\n.loc 1 10 3\n.loc 2 20 5, function_name F, inlined_at 1 10 3\n"
               ".loc 2 30 1, function_name F+2, inlined_at 2 20 5\nfirst;\n"
               ".loc 1 11 3\n.loc 2 20 5, function_name F, inlined_at 1 11 3\n"
               ".loc 2 30 1, function_name G, inlined_at 2 20 5\nsecond;\n"
               ".loc 2 0 1, function_name F, inlined_at 1 10 3\nlineless;\n"
               ".loc 2 21 1, function_name F, inlined_at 1 99 1\nunseen_caller;") ".file 1 \"caf\\303\\251 x/k.cu\", "
                                                                                  "1700000000, 12\n.file 2 \"include\" "
                                                                                  "\"h.cuh\"\n"
                                                                                  ".section .debug_info { .b32 "
                                                                                  ".debug_abbrev\n.b64 A-B }\n"
                                                                                  ".section .debug_str {\nF:\n.b8 "
                                                                                  "102,0,103\n.b8 0\nG:\n.b8 104,0\n}");
    ASSERT_TEXT(chain(arena, kernel, 0), "");
    ASSERT_TEXT(chain(arena, kernel, 1), "include/h.cuh:30:g include/h.cuh:20:f café x/k.cu:10: ");
    ASSERT_TEXT(chain(arena, kernel, 2), "include/h.cuh:30:h include/h.cuh:20:f café x/k.cu:11: ");
    ASSERT_TEXT(chain(arena, kernel, 3), "café x/k.cu:10: ");
    ASSERT_TEXT(chain(arena, kernel, 4), "include/h.cuh:21:f café x/k.cu:99: ");
    ASSERT_NUMBER(kernel->body.at[1].site.ptx_line, 9);
}

TEST(old_hand_written_ptx) {
    const char *text =
        "/* sm_35 */ .version 3.1 .target sm_35, texmode_independent\n# 1 \"a.ptx\"\n"
        ".global .texref image; .global .samplerref s = { filter_mode = nearest };\n"
        ".entry k { .reg .u32 a, b; .pragma \"nounroll\"; tex.1d {a}, [image, s, {b}]; bar.sync 0; exit; }";
    ASSERT_LISTING(text, "tex.1d {a#0} other:image; bar.sync 0; exit");
    ASSERT_NUMBER(parse(arena, diag, text)->address_bits, 32);
}

TEST(line_ends_and_byte_order_mark_change_nothing) {
    const char *clean = read_text("examples/ssd/fixed.ptx");
    const PtxFunction *expected = parse_kernel(arena, diag, clean);
    g_auto(GStrv) lines = g_strsplit(clean, "\n", -1);
    for (int variant = 0; variant < 2; variant++) {
        g_autofree char *joined = g_strchomp(g_strjoinv(variant ? "\r" : "\r\n", lines));
        const PtxFunction *kernel = parse_kernel(arena, diag, arena_printf(arena, "\xEF\xBB\xBF%s", joined));
        ASSERT_TEXT(listing(arena, kernel), listing(arena, expected));
        ASSERT_NUMBER(VEC_LAST(kernel->body).site.ptx_line, VEC_LAST(expected->body).site.ptx_line);
    }
}

TEST(mistakes_are_reported_at_their_place) {
    ASSERT_REFUSED(KERNEL("mov.u32 %r20, 1;"), "a.ptx:5:9: error: the register '%r20' is not declared");
    ASSERT_REFUSED(KERNEL("{ L: } bra L;"), "a.ptx:5:12: error: the label or name 'L' is not declared");
    ASSERT_REFUSED(KERNEL("ld.u32 %r1, [%q];"), "a.ptx:5:14: error: '%q' is not declared as a register or variable");
    ASSERT_REFUSED(KERNEL("@%r1 ret;"), "a.ptx:5:2: error: '%r1' is not declared as a predicate");
    ASSERT_REFUSED(KERNEL("L:\nL:"), "a.ptx:6:1: error: 'L' is already declared on line 5");
    ASSERT_REFUSED(KERNEL("mov.u32 %r1, 1\nret;"), "a.ptx:6:1: error: expected ',' or ';', found 'ret'");
    ASSERT_REFUSED(KERNEL("x 1/0;"), "a.ptx:5:4: error: division by zero");
    ASSERT_REFUSED(KERNEL("x 18446744073709551616;"), "does not fit in 64 bits");
    ASSERT_REFUSED(KERNEL("x 0f3F80;"), "wrong number of digits");
    ASSERT_REFUSED(KERNEL("x 09;"), "'09' is malformed");
    ASSERT_REFUSED(KERNEL("") ".entry k() {}", "'k' is already defined on line 4");
    ASSERT_REFUSED(KERNEL("") HEADER, "a second module");
    ASSERT_REFUSED(HEADER ".global .u8 a[1] = {1, 2};", "a.ptx:4:24: error: more values");
    ASSERT_REFUSED(HEADER ".shared .align 3 .u8 a;", "power of two");
    ASSERT_REFUSED("__global__ void k() {}", "a.ptx:1:1: error: expected '.version'");
    ASSERT_REFUSED("\177ELF", "warpspin capture");
    ASSERT_REFUSED("\xFF\xFE.", "UTF-16");
    *diag = (Diag){0};
    CU_ASSERT_PTR_NULL(ptx_parse(arena, diag, "a.ptx", HEADER "\0.entry k() {}", sizeof HEADER + 13));
    ASSERT_CONTAINS(diag->text, "a.ptx:4:1: error: byte 0x00");
}

TEST(a_cut_between_functions_or_tables_is_noticed) {
    ASSERT_REFUSED(HEADER ".func f();\n.entry k() { call f; }", "a.ptx:5:19: error: 'f' has no body");
    ASSERT_REFUSED(KERNEL(".loc 3 1 1\nret;"),
                   "a.ptx:5:6: error: no .file directive names file 3; is the file truncated?");
    ASSERT_REFUSED(KERNEL(".loc 1 1 1, function_name F, inlined_at 1 2 1\nret;") ".file 1 \"k.cu\"", "no string 'F'");
}

TEST(every_cut_of_a_real_kernel_says_truncated) {
    const char *text = read_text("examples/grouped_gemm/two_maps.ptx");
    size_t first = (size_t)(strstr(text, ".entry") - text) + 1, last = (size_t)(strrchr(text, '}') - text);
    for (size_t size = first; size <= last; size += size < first + 1500 ? 1 : 37) {
        Arena *scratch = arena_new();
        *diag = (Diag){0};
        ptx_parse(scratch, diag, "a.ptx", text, size);
        arena_free(scratch);
        if (!strstr(diag->text, "truncated?"))
            abandon_test(arena_printf(arena, "cut at %zu:", size), __FILE__, __LINE__);
    }
    CU_ASSERT(last > first + 1500);
}

TEST(damaged_text_parses_or_gets_an_error) {
    static const char noise[] = "{}[]()<>,;:.%@!|-+\"/*\\\n 09_$x\0\xFF";
    const char *text = read_text("examples/grouped_gemm/two_maps.ptx");
    size_t size = strlen(text), refused = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1000; round++) {
        Arena *scratch = arena_new();
        char *damaged = arena_copy(scratch, text, size);
        for (int edit = 0; edit < 3; edit++)
            damaged[g_rand_int(random) % size] = noise[g_rand_int(random) % (sizeof noise - 1)];
        *diag = (Diag){0};
        bool parsed = ptx_parse(scratch, diag, "a.ptx", damaged, size);
        arena_free(scratch);
        CU_ASSERT(parsed != diag->failed);
        refused += !parsed;
    }
    CU_ASSERT(refused > 500);
}

TEST(limits) {
    static const char *const nests[] = {";{", "{", "[r,", "(", "-", "1?"};
    for (size_t index = 0; index < LENGTH(nests); index++) {
        const char *text =
            arena_printf(arena, HEADER ".entry k() { .reg .b32 r; x %s", repeated(arena, nests[index], 100000));

        ASSERT_REFUSED(text, "nest more than 100 deep");
    }
    ASSERT_REFUSED(HEADER ".global .b64 a[1<<32][1<<32];", "larger than 1024 GiB");
    ASSERT_REFUSED(HEADER ".global .b8 a[1<<32] = {1};", "more than 256 MiB");
    ASSERT_REFUSED(KERNEL("T: .branchtargets L<2000000000>;"), "label ranges");
    ASSERT_LISTING(KERNEL(".reg .b32 many<2000000000>; x many999999999;"), "x many999999999#0");
}

TEST(files_that_cannot_be_read) {
    const char *huge = temp_file("huge.ptx", "");
    REQUIRE(truncate(huge, ((off_t)PTX_MAX_FILE_MIB << 20) + 1) == 0);
    const char *const cases[][2] = {{huge, "larger than the limit of 256 MiB"},
                                    {temp_path("none.ptx"), "none.ptx: error: cannot read: No such"},
                                    {temp_folder(), "cannot read: Is a directory"},
                                    {temp_file("empty.ptx", ""), "expected '.version'"}};
    for (size_t index = 0; index < LENGTH(cases); index++) {
        *diag = (Diag){0};
        CU_ASSERT_PTR_NULL(ptx_read(arena, diag, cases[index][0]));
        ASSERT_CONTAINS(diag->text, cases[index][1]);
    }
}

static const char *found(Diag *diag, const PtxModule *module, const char *wanted) {
    *diag = (Diag){0};
    const PtxFunction *kernel = ptx_find_kernel(diag, module, wanted);
    return kernel ? kernel->name : diag->text;
}

TEST(kernels_are_found_by_any_unambiguous_part) {
    const PtxModule *module = parse(
        arena, diag,
        HEADER ".entry _Z4scanIfEvPT_() {}\n.entry _Z4scanIiEvPT_() {}\n.entry _Z3addi() {}\n.entry _Z7add_alli() {}\n"
               ".func helper() {}");
    ASSERT_TEXT(found(diag, module, "<float>"), "_Z4scanIfEvPT_");
    ASSERT_TEXT(found(diag, module, "_Z4scanIiEvPT_"), "_Z4scanIiEvPT_");
    ASSERT_TEXT(found(diag, module, "add"), "_Z3addi");
    ASSERT_TEXT(found(diag, module, "scan"),
                "a.ptx: error: 'scan' fits 2 kernels; give --kernel a part that only one has:\n"
                "  line 4: void scan<float>(float*)\n  line 5: void scan<int>(int*)");
    ASSERT_CONTAINS(found(diag, module, "helper"), "no kernel's name contains 'helper'; the kernels are:\n  line 4");
    ASSERT_CONTAINS(found(diag, module, NULL), "the PTX has 4 kernels");
    ASSERT_CONTAINS(found(diag, parse(arena, diag, HEADER), NULL), "has no kernel");
}
