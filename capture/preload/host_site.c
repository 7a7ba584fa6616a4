/* The stack has this library's frames, then those of CUDA's headers and of nvcc's stubs, and then the program's. */
#include "capture/preload/host_site.h"

#include "base/demangle.h"
#include "base/map.h"
#include "capture/preload/session.h"
#include <backtrace.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <xxhash.h>

enum { MOST_FRAMES = 48 };

typedef struct {
    const char *kernel;
    HostSite site;
} Search;

static void ignore_error(void *data, const char *message, int number) {
    (void)data;
    (void)message;
    (void)number;
}

/* Tables only know the libraries that were loaded when they were made, so each caller gets its own. May be NULL. */
static struct backtrace_state *tables_for(const void *address) {
    static GHashTable *by_library;
    Dl_info library;
    if (!dladdr(address, &library)) return NULL;
    if (!by_library) by_library = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(by_library, library.dli_fbase))
        g_hash_table_insert(by_library, library.dli_fbase, backtrace_create_state(NULL, false, ignore_error, NULL));
    return g_hash_table_lookup(by_library, library.dli_fbase);
}

/* "copy" of "ns::copy<4>". */
static const char *plain_name(const char *function) {
    const char *demangled = demangle_briefly(session()->arena, function);
    const char *brief = arena_strndup(session()->arena, demangled, strcspn(demangled, "<"));
    const char *colon = strrchr(brief, ':');
    return colon ? colon + 1 : brief;
}

static bool is_plumbing(const Search *search, const char *file, const char *function) {
    if (strstr(file, "/include/") || g_str_has_suffix(file, ".stub.c")) return true;
    if (!function || !search->kernel) return false;
    /* nvcc gives the host a function with the kernel's own name and line. */
    return strstr(function, "__device_stub_") || g_str_equal(plain_name(function), plain_name(search->kernel));
}

/* Returns whether the search is over. A frame with no line ends it: the line of its caller could mislead. */
static int look_at_frame(void *data, uintptr_t address, const char *file, int line, const char *function) {
    (void)address;
    Search *search = data;
    if (!file) return true;
    if (is_plumbing(search, file, function)) return false;
    search->site.file = arena_strdup(session()->arena, file);
    search->site.line = (unsigned)line;
    return true;
}

/* As the program's source spells it. */
static const char *call_name(const char *symbol) {
    static const char *const suffixes[] = {"_ptsz", "_ptds", "_v2", "_v3"};
    char *name = arena_strdup(session()->arena, symbol + strspn(symbol, "_"));
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        if (g_str_has_suffix(name, suffixes[i])) name[strlen(name) - strlen(suffixes[i])] = 0;
    return name;
}

static HostSite site_of(void *const *frames, int count, const char *kernel) {
    static const char anchor;
    Dl_info self;
    Dl_info frame;
    dladdr(&anchor, &self);
    Search search = {.kernel = kernel};
    int depth = 0;
    /* A frame holds the address after its call. */
    for (; depth < count && dladdr((char *)frames[depth] - 1, &frame) && frame.dli_fbase == self.dli_fbase; depth++)
        if (frame.dli_sname) search.site.call = call_name(frame.dli_sname);
    for (; depth < count; depth++) {
        struct backtrace_state *tables = tables_for(frames[depth]);
        if (!tables || backtrace_pcinfo(tables, (uintptr_t)frames[depth] - 1, look_at_frame, ignore_error, &search))
            break;
    }
    return search.site;
}

HostSite host_site(const char *kernel) {
    static Map numbers; /* of the sites, by stack */
    static VEC(HostSite) sites;
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    uint32_t *number = map_slot(session()->arena, &numbers, (const void *)frames, (size_t)count * sizeof *frames);
    if (!*number) {
        VEC_PUSH(session()->arena, sites, site_of(frames, count, kernel));
        *number = (uint32_t)sites.count;
    }
    return sites.at[*number - 1];
}

uint64_t host_stack_digest(void) {
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    return XXH3_64bits((const void *)frames, (size_t)count * sizeof *frames);
}

static void look_at_symbol(void *data, uintptr_t address, const char *symbol, uintptr_t start, uintptr_t size) {
    (void)address;
    (void)start;
    (void)size;
    if (symbol && g_str_has_prefix(symbol, "cuda") && g_ascii_isupper(symbol[strlen("cuda")]))
        *(const char **)data = call_name(symbol);
}

const char *host_runtime_call(void) {
    void *frames[MOST_FRAMES];
    int count = backtrace(frames, MOST_FRAMES);
    const char *call = NULL;
    for (int depth = 0; !call && depth < count; depth++) {
        struct backtrace_state *tables = tables_for(frames[depth]);
        if (tables)
            backtrace_syminfo(tables, (uintptr_t)frames[depth] - 1, look_at_symbol, ignore_error, (void *)&call);
    }
    return call;
}
