/* --arg, --range and --pin. All read PLACE[+OFFSET][:TYPE]=VALUE. The functions return NULL, or what is wrong. */
#include "base/demangle.h"
#include "launch/contents.h"
#include "launch/flags.h"
#include "launch/usage.h"
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#define BUFFER_SPACING (UINT64_C(1) << 36)

typedef struct {
    Arena *arena;
    Launch *launch;
    const PtxModule *module;
    const PtxFunction *kernel;
} Target;

typedef struct {
    const char *place, *value;
    uint64_t offset;
    ScalarType type; /* size 0 if none is given */
} Assignment;

uint64_t launch_free_address(const Launch *launch) {
    uint64_t address = GLOBAL_START;
    VEC_EACH (buffer, launch->buffers)
        address = MAX(address, (buffer->address + buffer->size + LARGEST_PLACED_BUFFER + BUFFER_SPACING - 1) /
                                   BUFFER_SPACING * BUFFER_SPACING);
    return address < GLOBAL_RESERVED ? address : 0;
}

/* Ends `text` at the last `separator`, and returns what followed it, or NULL. */
static char *cut_at(char *text, char separator) {
    char *at = strrchr(text, separator);
    if (at) *at++ = '\0';
    return at;
}

static const char *parse_assignment(Arena *arena, const char *text, Assignment *assignment) {
    char *place = arena_strdup(arena, text);
    *assignment = (Assignment){.place = place, .value = cut_at(place, '=')};
    if (!assignment->value) return "expected '=' and a value";
    const char *type = cut_at(place, ':');
    const char *offset = cut_at(place, '+');
    if (type) assignment->type = scalar_type(type);
    if (type && !assignment->type.size)
        return arena_printf(arena, "unknown type '%s'; use u8 to u64, s8 to s64, f32 or f64", type);
    if (offset && !type) return "an offset needs a type, as in +8:u32";
    if (offset && !parse_unsigned(offset, GLOBAL_RESERVED, &assignment->offset))
        return arena_printf(arena, "'%s' is not an offset in bytes", offset);
    return NULL;
}

static const char *assign(Arena *arena, Contents *contents, const Assignment *assignment, uint64_t room) {
    const char *fault = NULL;
    const char *value = assignment->value;
    if (g_str_equal(value, "unknown")) {
        contents_forget(arena, contents, assignment->offset, assignment->type.size);
    } else if (g_str_has_prefix(value, "unknown:")) {
        g_auto(GStrv) ends = g_strsplit(value + strlen("unknown:"), "..", 2);
        if (g_strv_length(ends) != 2) return "expected unknown:LO..HI";
        fault = contents_bound(arena, contents, assignment->offset, assignment->type, 1, ends[0], ends[1]);
    } else {
        fault = contents_set_values(arena, contents, assignment->offset, assignment->type, value);
    }
    if (!fault && MAX(contents_end(contents), assignment->offset + assignment->type.size) > room)
        return arena_printf(arena, "this goes past the end: there are only %" PRIu64 " bytes", room);
    return fault;
}

/* Points eight bytes of an argument at the buffer of that name, which is made, or emptied if it is there. */
static Buffer *point_at_buffer(Target *target, Argument *argument, uint64_t offset, const char *name, uint64_t size) {
    Launch *launch = target->launch;
    Buffer *buffer = launch_find_buffer(launch, name);
    if (!buffer) {
        uint64_t address = launch_free_address(launch);
        if (!address) return NULL;
        VEC_PUSH(target->arena, launch->buffers, (Buffer){.name = name, .address = address});
        buffer = &VEC_LAST(launch->buffers);
    }
    buffer->size = size;
    buffer->contents = (Contents){0};
    argument->given = true;
    contents_set_pointer(target->arena, &argument->contents, offset, buffer->address);
    return buffer;
}

static const char *assign_buffer(Target *target, uint64_t index, const Assignment *assignment) {
    Arena *arena = target->arena;
    Argument *argument = &target->launch->arguments.at[index];
    uint64_t size;
    uint64_t offset = assignment->offset;
    if (assignment->type.size != 8 || assignment->type.kind == 'f' || offset + 8 > argument->size)
        return "only a 64-bit integer within the parameter can point at a buffer";
    if (!parse_unsigned(strchr(assignment->value, ':') + 1, LARGEST_PLACED_BUFFER, &size) || size == 0)
        return arena_printf(arena, "a buffer has from 1 to %" PRIu64 " bytes", LARGEST_PLACED_BUFFER);
    const char *name = argument->size == 8 ? arena_printf(arena, "arg%" PRIu64, index)
                                           : arena_printf(arena, "arg%" PRIu64 ".%" PRIu64, index, offset);
    Buffer *buffer = point_at_buffer(target, argument, offset, name, size);
    if (!buffer) return "there is no room for another buffer";
    if (g_str_has_prefix(assignment->value, "zeros:")) contents_set(arena, &buffer->contents, 0, size, NULL);
    return NULL;
}

static const char *apply_arg(Target *target, Assignment *assignment) {
    Arena *arena = target->arena;
    size_t count = target->kernel->parameters.count;
    uint64_t index;
    if (count == 0) return "the kernel has no parameters";
    if (!parse_unsigned(assignment->place, count - 1, &index))
        return arena_printf(arena, "the kernel's parameters are numbered 0 to %zu", count - 1);
    const PtxVariable *parameter = target->kernel->parameters.at[index];
    Argument *argument = &target->launch->arguments.at[index];
    argument->given = true;
    if (!assignment->type.size) {
        argument->contents = (Contents){0};
        if (g_str_equal(assignment->value, "unknown")) return NULL;
        assignment->type = scalar_type(parameter->type);
        if (assignment->type.size != parameter->size)
            assignment->type = scalar_type(arena_printf(arena, "b%" PRIu64, 8 * parameter->size));
        if (!assignment->type.size)
            return arena_printf(
                arena, "the parameter is a struct of %" PRIu64 " bytes; set its fields, as in --arg %s+0:u32=1",
                parameter->size, assignment->place);
    }
    if (g_str_has_prefix(assignment->value, "zeros:") || g_str_has_prefix(assignment->value, "buffer:"))
        return assign_buffer(target, index, assignment);
    return assign(arena, &argument->contents, assignment, parameter->size);
}

static Buffer *buffer_of_omitted_pointer(Target *target, const char *name) {
    for (size_t index = 0; index < target->launch->arguments.count; index++) {
        Argument *argument = &target->launch->arguments.at[index];
        if (!argument->given && argument->size == 8 && g_str_equal(name, arena_printf(target->arena, "arg%zu", index)))
            return point_at_buffer(target, argument, 0, name, 0);
    }
    return NULL;
}

/* By its mangled or demangled name or else, if no other has that, by the name without its scopes. */
static const PtxVariable *variable_named(Target *target, const char *name) {
    Arena *arena = target->arena;
    const char *ending = arena_printf(arena, "::%s", name);
    PtxVariables symbols = kernel_symbols(arena, target->module, target->kernel);
    PtxVariables in_scopes = {0};
    VEC_EACH (variable, symbols) {
        const char *readable = demangle(arena, (*variable)->name);
        if (g_str_equal(name, (*variable)->name) || g_str_equal(name, readable)) return *variable;
        if (g_str_has_suffix(readable, ending)) VEC_PUSH(arena, in_scopes, *variable);
    }
    return in_scopes.count == 1 ? in_scopes.at[0] : NULL;
}

/* With no initializer, the bytes that no pin sets are unknown: the host may have written them too. */
static Buffer *buffer_of_variable(Target *target, const char *name) {
    Arena *arena = target->arena;
    const PtxVariable *variable = variable_named(target, name);
    if (!variable) return NULL;
    VEC_EACH (buffer, target->launch->buffers)
        if (g_strcmp0(buffer->symbol, variable->name) == 0) return buffer;
    Buffer buffer = {.name = name, .symbol = variable->name, .size = variable->size};
    if (variable->initial) contents_set(arena, &buffer.contents, 0, variable->size, variable->initial);
    VEC_EACH (relocation, variable->relocations) contents_forget(arena, &buffer.contents, relocation->offset, 8);
    VEC_PUSH(arena, target->launch->buffers, buffer);
    return &VEC_LAST(target->launch->buffers);
}

static const char *no_such_buffer(Target *target, const char *name) {
    g_autoptr(GString) names = g_string_new(NULL);
    VEC_EACH (buffer, target->launch->buffers) g_string_append_printf(names, "%s, ", buffer->name);
    return arena_printf(target->arena,
                        "there is no buffer '%s'; use %sa variable of the module, or argN for an omitted pointer", name,
                        names->str);
}

/* NULL if there is none of that name. */
static Buffer *buffer_to_change(Target *target, const char *name) {
    Buffer *buffer = launch_find_buffer(target->launch, name);
    if (!buffer) buffer = buffer_of_omitted_pointer(target, name);
    if (!buffer) buffer = buffer_of_variable(target, name);
    if (buffer) buffer->is_untouched = false;
    return buffer;
}

static uint64_t room_in(const Buffer *buffer) { return buffer->size ? buffer->size : LARGEST_PLACED_BUFFER; }

static const char *apply_pin(Target *target, Assignment *assignment) {
    if (!assignment->type.size) return "expected BUFFER[+OFFSET]:TYPE=VALUE";
    Buffer *buffer = buffer_to_change(target, assignment->place);
    if (!buffer) return no_such_buffer(target, assignment->place);
    return assign(target->arena, &buffer->contents, assignment, room_in(buffer));
}

static const char *apply_range(Target *target, Assignment *assignment) {
    g_auto(GStrv) ends = g_strsplit(assignment->value, "..", 2);
    if (!assignment->type.size || g_strv_length(ends) != 2) return "expected BUFFER[+OFFSET]:TYPE=LOW..HIGH";
    Buffer *buffer = buffer_to_change(target, assignment->place);
    if (!buffer) return no_such_buffer(target, assignment->place);
    uint64_t room = room_in(buffer);
    uint64_t count = (room - MIN(room, assignment->offset)) / assignment->type.size;
    if (!count) return arena_printf(target->arena, "this goes past the end: there are only %" PRIu64 " bytes", room);
    return contents_bound(target->arena, &buffer->contents, assignment->offset, assignment->type, count, ends[0],
                          ends[1]);
}

static bool apply_all(Diag *diag, Target *target, const LaunchFlags *flags, const char *name,
                      const char *(*apply)(Target *, Assignment *)) {
    VEC_EACH (flag, *flags) {
        if (!g_str_equal(flag->name, name)) continue;
        Assignment assignment;
        const char *fault = parse_assignment(target->arena, flag->value, &assignment);
        if (!fault) fault = apply(target, &assignment);
        if (fault) return diag_error(diag, NOWHERE, "--%s %s: %s", name, flag->value, fault);
    }
    return true;
}

bool launch_apply_value_flags(Arena *arena, Diag *diag, Launch *launch, const LaunchFlags *flags,
                              const PtxModule *module, const PtxFunction *kernel) {
    Target target = {arena, launch, module, kernel};
    return apply_all(diag, &target, flags, "arg", apply_arg) && apply_all(diag, &target, flags, "range", apply_range) &&
           apply_all(diag, &target, flags, "pin", apply_pin);
}
