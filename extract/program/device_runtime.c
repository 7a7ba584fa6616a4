#include "extract/program/device_runtime.h"

#include "extract/program/own_ptx.h"
#include <glib.h>

#define RETURNS_STATUS "(.param .b32 status) call"
#define SUCCEED "st.param.b32 [status], 0;\n"
#define LOAD_GRID "ld.param.b32 %x, [grid]; ld.param.b32 %y, [grid+4]; ld.param.b32 %z, [grid+8];\n"
#define LOAD_BLOCK "ld.param.b32 %i, [block]; ld.param.b32 %j, [block+4]; ld.param.b32 %k, [block+8];\n"

/* The buffer for a child's parameters lies in the caller's frame, behind 64 bytes that describe the launch. A launch
 * wipes the kernel's handle there, so that a buffer which is used twice stops the warp. */
static const struct {
    const char *name, *signature, *body;
} calls[] = {
    {"__cudaCDP2GetParameterBufferV2",
     "(.param .b64 buffer) call(.param .b64 kernel, .param .align 4 .b8 grid[12], .param .align 4 .b8 block[12], "
     ".param .b32 shared)",
     ".local .align 64 .b8 request[4160];\n" LOAD_GRID LOAD_BLOCK
     "ld.param.b64 %a, [kernel]; ld.param.b32 %n, [shared];\n"
     "st.local.b64 [request], %a;\n"
     "st.local.v4.b32 [request+16], {%x, %y, %z, %n};\n"
     "st.local.v4.b32 [request+32], {%i, %j, %k, 0};\n"
     "mov.b64 %b, request; add.u64 %c, %b, 64; st.param.b64 [buffer], %c;\n"},
    {"__cudaCDP2LaunchDeviceV2", RETURNS_STATUS "(.param .b64 buffer, .param .b64 stream)",
     "ld.param.b64 %b, [buffer]; ld.param.b64 %c, [stream];\n"
     "ld.local.b64 %a, [%b+-64];\n"
     "ld.local.v4.b32 {%x, %y, %z, %n}, [%b+-48];\n"
     "ld.local.v4.b32 {%i, %j, %k, _}, [%b+-32];\n"
     "runtime.launch %a, {%x, %y, %z}, {%i, %j, %k}, %n, %c, %b;\n"
     "st.local.b64 [%b+-64], 0;\n" SUCCEED},
    {"__cudaCDP2StreamCreateWithFlags", RETURNS_STATUS "(.param .b64 place, .param .b32 flags)",
     "ld.param.b64 %a, [place]; ld.param.b32 %n, [flags]; runtime.stream.b64 %b, %n; st.b64 [%a], %b;\n" SUCCEED},
    {"__cudaCDP2StreamDestroy", RETURNS_STATUS "(.param .b64 stream)", SUCCEED},
    {"__cudaCDP2GetLastError", RETURNS_STATUS "()", SUCCEED},
    {"__cudaCDP2PeekAtLastError", RETURNS_STATUS "()", SUCCEED},
    {"__cudaCDP2Malloc", RETURNS_STATUS "(.param .b64 place, .param .b64 size)",
     "ld.param.b64 %a, [place]; ld.param.b64 %b, [size]; runtime.malloc.b64 %c, %b; st.b64 [%a], %c;\n" SUCCEED},
    {"__cudaCDP2Free", RETURNS_STATUS "(.param .b64 block)", "ld.param.b64 %a, [block]; runtime.free %a;\n" SUCCEED},
    {"malloc", "(.param .b64 block) call(.param .b64 size)",
     "ld.param.b64 %a, [size]; runtime.malloc.b64 %b, %a; st.param.b64 [block], %b;\n"},
    {"free", "call(.param .b64 block)", "ld.param.b64 %a, [block]; runtime.free %a;\n"},
};

static bool have_same_sizes(const PtxVariables *declared, const PtxVariables *own) {
    if (declared->count != own->count) return false;
    for (size_t index = 0; index < own->count; index++)
        if (declared->at[index]->size != own->at[index]->size) return false;
    return true;
}

const PtxFunction *device_runtime_body(Arena *arena, const PtxFunction *declared) {
    for (size_t index = 0; !declared->has_body && index < LENGTH(calls); index++) {
        if (!g_str_equal(declared->name, calls[index].name)) continue;
        const char *body = arena_printf(
            arena, ".reg .b64 %%a, %%b, %%c;\n.reg .b32 %%x, %%y, %%z, %%i, %%j, %%k, %%n;\n%s", calls[index].body);
        const PtxFunction *own = function_from_text(arena, calls[index].signature, body);
        bool matches = have_same_sizes(&declared->parameters, &own->parameters) &&
                       have_same_sizes(&declared->results, &own->results);
        return matches ? own : NULL;
    }
    return NULL;
}
