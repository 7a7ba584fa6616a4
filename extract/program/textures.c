/* A surface instruction becomes a load of the surface's description, the arithmetic of an address, and a plain access.
 * A texture fetch keeps its unknown result, and gains a load from its object, by which check/workload/textures.c
 * learns that the texture is read. See launch/texture_object.h. */
#include "extract/program/textures.h"

#include "launch/texture_object.h"
#include <glib.h>

enum { AXES = 3, MOST_OPERANDS = 4 };

typedef struct {
    Program *program;
    Insns insns;
} Expansion;

static Arg number(uint64_t value) { return (Arg){.kind = ARG_IMMEDIATE, .value = value}; }

static Arg new_register(Expansion *e, unsigned bits) {
    VEC_PUSH(e->program->arena, e->program->register_bits, (uint8_t)bits);
    return (Arg){.kind = ARG_REGISTER, .reg = (uint32_t)e->program->register_bits.count - 1};
}

static Operand single(Expansion *e, Arg arg) {
    return (Operand){.items = arena_copy(e->program->arena, &arg, sizeof arg), .count = 1};
}

static Operand memory_at(Expansion *e, Arg base, size_t offset) {
    return (Operand){single(e, base).items, .count = 1, .is_address = true, .offset = (int64_t)offset};
}

static void add(Expansion *e, Arg guard, const char *text, const Operand *operands, uint32_t count) {
    Arena *arena = e->program->arena;
    Insn insn = {.form = form_parse(arena, text),
                 .operands = arena_copy(arena, operands, count * sizeof *operands),
                 .operand_count = count,
                 .guard = guard};
    VEC_PUSH(arena, e->insns, insn);
}

static Arg compute(Expansion *e, unsigned bits, const char *text, const Arg *inputs, uint32_t count) {
    Arg result = new_register(e, bits);
    Operand operands[MOST_OPERANDS] = {single(e, result)};
    for (uint32_t index = 0; index < count; index++) operands[index + 1] = single(e, inputs[index]);
    add(e, (Arg){0}, text, operands, count + 1);
    return result;
}
#define COMPUTE(e, bits, text, ...) compute(e, bits, text, (Arg[]){__VA_ARGS__}, LENGTH(((Arg[]){__VA_ARGS__})))

static Arg load_field(Expansion *e, Arg handle, size_t offset, unsigned bits) {
    Arg result = new_register(e, bits);
    const char *text = bits == 64 ? "ld.global.u64" : "ld.global.u32";
    add(e, (Arg){0}, text, (Operand[]){single(e, result), memory_at(e, handle, offset)}, 2);
    return result;
}

/* The byte, the row and the slice. A layer comes first among the operands [PTX ISA, suld]. False if some are missing.
 */
static bool find_coordinates(const Form *form, const Operand *place, Arg at[AXES]) {
    static const struct {
        const char *geometry;
        uint32_t count, items[AXES]; /* item 0 is the handle, and stands for a coordinate of 0 */
    } layouts[] = {
        {"1d", 2, {1}}, {"2d", 3, {1, 2}}, {"3d", 4, {1, 2, 3}}, {"a1d", 3, {2, 0, 1}}, {"a2d", 4, {2, 3, 1}}};
    for (size_t index = 0; index < LENGTH(layouts); index++) {
        if (!form_says(form, layouts[index].geometry) || place->count < layouts[index].count) continue;
        const uint32_t *items = layouts[index].items;
        for (int axis = 0; axis < AXES; axis++) at[axis] = items[axis] ? place->items[items[axis]] : number(0);
        return true;
    }
    return false;
}

typedef struct {
    Arg address, is_inside;
} Element;

/* An element that would trap gets the address just past the array, and so is reported as out of bounds. */
static Element find_element(Expansion *e, const Form *form, Arg handle, Arg at[AXES], unsigned size) {
    Arg start = load_field(e, handle, offsetof(TextureObject, levels[0].address), 64);
    const Arg limits[AXES] = {load_field(e, handle, offsetof(TextureObject, row_bytes), 32),
                              load_field(e, handle, offsetof(TextureObject, rows), 32),
                              load_field(e, handle, offsetof(TextureObject, slices), 32)};
    Arg is_inside = number(1);
    for (int axis = 0; axis < AXES; axis++) {
        if (form_says(form, "clamp")) {
            Arg last = COMPUTE(e, 32, "sub.s32", limits[axis], number(axis ? 1 : size));
            at[axis] = COMPUTE(e, 32, "max.s32", COMPUTE(e, 32, "min.s32", at[axis], last), number(0));
        } else {
            is_inside = COMPUTE(e, 1, "and.pred", is_inside, COMPUTE(e, 1, "setp.lt.u32", at[axis], limits[axis]));
        }
    }
    Arg row = COMPUTE(e, 32, "mad.lo.u32", at[2], limits[1], at[1]);
    Arg offset = COMPUTE(e, 64, "mad.wide.u32", row, limits[0], COMPUTE(e, 64, "cvt.u64.u32", at[0]));
    if (form_says(form, "trap")) {
        Arg end = load_field(e, handle, offsetof(TextureObject, levels[0].size), 64);
        offset = COMPUTE(e, 64, "selp.u64", offset, end, is_inside);
    }
    return (Element){COMPUTE(e, 64, "add.u64", start, offset), is_inside};
}

/* A GPU pads its rows, so an access that is wider than the elements may be aligned there and not here. */
static bool fits_all_rows(const Launch *launch, unsigned size) {
    TextureObject object;
    VEC_EACH (buffer, launch->buffers)
        if (texture_object_read(buffer, &object) && object.row_bytes % size) return false;
    return true;
}

static void expand_surface_access(Expansion *e, const Insn *whole) {
    const Form *form = whole->form;
    bool loads = form_says(form, "suld");
    const Operand *place = operand(whole, loads);
    const Operand *data = operand(whole, !loads);
    unsigned size = form->types[0].bits / 8U * data->count;
    Arg at[AXES];
    if (!size || !find_coordinates(form, place, at) || !fits_all_rows(e->program->launch, size)) return;
    if (!form_says(form, "trap") && !form_says(form, "clamp") && !form_says(form, "zero")) return;

    Element element = find_element(e, form, place->items[0], at, size);
    Arg guard = form_says(form, "zero") ? element.is_inside : (Arg){0};
    Arena *arena = e->program->arena;
    const char *vector = data->count > 1 ? arena_printf(arena, ".v%u", data->count) : "";
    /* No barrier makes a launch's own stores visible to its surface reads [CUDA Programming Guide, Read/Write
     * Coherency]. */
    const char *text =
        arena_printf(arena, "%s%s.b%u", loads ? "ld.global.nc" : "st.global", vector, form->types[0].bits);
    Operand memory = memory_at(e, element.address, 0);
    add(e, guard, text, (Operand[]){loads ? *data : memory, loads ? memory : *data}, 2);
    guard.negated = true;
    const char *move = arena_printf(arena, "mov.b%d", MAX(form->types[0].bits, 16));
    for (uint32_t index = 0; loads && guard.kind && index < data->count; index++)
        add(e, guard, move, (Operand[]){single(e, data->items[index]), single(e, number(0))}, 2);
}

static void expand_fetch(Expansion *e, const Insn *whole) {
    const Arg *handle = item(whole, 1, 0);
    if (handle->kind != ARG_REGISTER) return;
    load_field(e, *handle, offsetof(TextureObject, kind), 32);
    add(e, (Arg){0}, whole->form->text, whole->operands, whole->operand_count);
}

static bool has_objects(const Launch *launch) {
    TextureObject object;
    VEC_EACH (buffer, launch->buffers)
        if (texture_object_read(buffer, &object)) return true;
    return false;
}

Insns expand_object_access(Program *program, const Insn *whole) {
    const Form *form = whole->form;
    bool is_fetch = form->opcode == I_FOREIGN_RESULT && (form_says(form, "tex") || form_says(form, "tld4"));
    bool is_of_surface = form->opcode == I_SURFACE && form->understood;
    Expansion expansion = {.program = program};
    if (is_fetch && has_objects(program->launch)) expand_fetch(&expansion, whole);
    if (is_of_surface && has_objects(program->launch)) expand_surface_access(&expansion, whole);
    return expansion.insns;
}
