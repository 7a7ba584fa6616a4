/* NVRTC is the real one. Libraries ask it for a cubin, so ours is its cubin with the PTX added: it stays good for
 * their tools and their caches. They mostly find NVRTC with dlopen and dlsym, which a preloaded library does not
 * affect unless it replaces dlsym too. */
#include "capture/preload/api.h"
#include "capture/preload/driver_image.h"
#include "capture/preload/session.h"
#include <dlfcn.h>
#include <elf.h>
#include <link.h>

typedef int NvrtcResult;
enum { NVRTC_OK };

typedef void *Lookup(void *library, const char *name);
typedef NvrtcResult Compile(void *program, int count, const char *const *options);
typedef NvrtcResult GetSize(void *program, size_t *size);
typedef NvrtcResult GetBytes(void *program, char *bytes);

/* The last one in which the program looked for a function that we replace. */
static void *opened_nvrtc;

static Lookup *real_dlsym(void) {
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
    static Lookup *found;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(versions); i++)
        found = (Lookup *)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

/* RTLD_NEXT would miss an NVRTC that only an extension of Python is linked with. */
static void *linked_nvrtc(void) {
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        if (strstr(object->l_name, "libnvrtc") && !strstr(object->l_name, "libnvrtc-builtins"))
            return dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
    return NULL;
}

static void *real(const char *name) {
    LOCK_SESSION;
    if (!opened_nvrtc) opened_nvrtc = linked_nvrtc();
    void *function = opened_nvrtc ? real_dlsym()(opened_nvrtc, name) : NULL;
    if (function) return function;
    session_tell(EVENT_PROBLEM, "the program called %s, and no NVRTC is loaded", name);
    session_stop();
}

/* Reports need source lines, and a library seldom has a way to ask for them. */
EXPORT NvrtcResult nvrtcCompileProgram(void *program, int count, const char *const *options) {
    static const char *const giving_lines[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug", NULL};
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    bool has_lines = false;
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(all, (void *)options[i]);
        has_lines |= g_strv_contains(giving_lines, options[i]);
    }
    if (!has_lines) g_ptr_array_add(all, (void *)giving_lines[0]);
    return ((Compile *)real("nvrtcCompileProgram"))(program, (int)all->len, (const char *const *)all->pdata);
}

/* `kind` is "CUBIN" or "PTX". The bytes are for g_free, and a zero byte follows them. */
static NvrtcResult get_output(void *program, const char *kind, char **bytes, size_t *size) {
    g_autofree char *get_size = g_strconcat("nvrtcGet", kind, "Size", NULL);
    g_autofree char *get_bytes = g_strconcat("nvrtcGet", kind, NULL);
    NvrtcResult result = ((GetSize *)real(get_size))(program, size);
    if (result != NVRTC_OK) return result;
    *bytes = g_malloc0(*size + 1);
    return *size ? ((GetBytes *)real(get_bytes))(program, *bytes) : NVRTC_OK;
}

static NvrtcResult get_cubin(void *program, GBytes **joined) {
    g_autofree char *cubin = NULL;
    g_autofree char *ptx = NULL;
    size_t cubin_size;
    size_t ptx_size;
    NvrtcResult result = get_output(program, "CUBIN", &cubin, &cubin_size);
    if (result != NVRTC_OK) return result;
    /* A virtual architecture gives no cubin, and -dlto no PTX. */
    bool has_both = g_str_has_prefix(cubin, ELFMAG) && get_output(program, "PTX", &ptx, &ptx_size) == NVRTC_OK && *ptx;
    *joined = has_both ? cubin_with_ptx(cubin, cubin_size, ptx) : g_bytes_new(cubin, cubin_size);
    return NVRTC_OK;
}

EXPORT NvrtcResult nvrtcGetCUBINSize(void *program, size_t *size) {
    g_autoptr(GBytes) cubin = NULL;
    NvrtcResult result = get_cubin(program, &cubin);
    if (result == NVRTC_OK) *size = g_bytes_get_size(cubin);
    return result;
}

EXPORT NvrtcResult nvrtcGetCUBIN(void *program, char *bytes) {
    g_autoptr(GBytes) cubin = NULL;
    NvrtcResult result = get_cubin(program, &cubin);
    if (result == NVRTC_OK && g_bytes_get_size(cubin))
        memcpy(bytes, g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin));
    return result;
}

/* NULL if we do not replace it. This runs in every process, also before the C library is ready for much. */
static void *replacement(const char *name) {
    if (strcmp(name, "nvrtcCompileProgram") == 0) return (void *)nvrtcCompileProgram;
    if (strcmp(name, "nvrtcGetCUBINSize") == 0) return (void *)nvrtcGetCUBINSize;
    if (strcmp(name, "nvrtcGetCUBIN") == 0) return (void *)nvrtcGetCUBIN;
    return NULL;
}

/* The real dlsym tells its caller by the return address, so it must be jumped to, however we are compiled. */
#ifdef __clang__
#define ALLOW_JUMP
#define JUMP __attribute__((musttail)) return
#else
#define ALLOW_JUMP __attribute__((optimize("O2", "optimize-sibling-calls")))
#define JUMP return
#endif

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
EXPORT ALLOW_JUMP void *dlsym(void *library, const char *name) {
    void *ours = library == RTLD_DEFAULT || library == RTLD_NEXT ? NULL : replacement(name);
    void *theirs = ours ? real_dlsym()(library, name) : NULL;
    if (theirs && theirs != ours) {
        opened_nvrtc = library;
        return ours;
    }
    JUMP real_dlsym()(library, name);
}
