/* A program or shared library that links the runtime statically never asks the loader for its functions. So before its
 * constructors register its kernels, each function that its symbol table names is overwritten with a jump to ours.
 * So are those of the shared runtime and of cuBLAS, which a program may look up for itself. */
#include "capture/preload/static_runtime.h"

#include "capture/preload/cublas_calls.h"
#include "capture/preload/host_site.h"
#include "capture/preload/issue.h"
#include "capture/preload/library.h"
#include "capture/preload/session.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

/* The program or shared library that holds the address, or NULL. */
static const struct link_map *object_at(const void *address) {
    Dl_info info;
    struct link_map *object = NULL;
    return dladdr1(address, &info, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

static const char *file_of(const struct link_map *object) {
    return *object->l_name ? object->l_name : "/proc/self/exe";
}

static bool is_shared_runtime(const struct link_map *object) { return strstr(object->l_name, "libcudart.so"); }

static bool saw_cuda_12;

bool runtime_is_cuda_12(void) {
    void *shared = saw_cuda_12 ? NULL : dlopen("libcudart.so.12", RTLD_LAZY | RTLD_NOLOAD);
    if (shared) dlclose(shared);
    return saw_cuda_12 || shared;
}

#ifdef __x86_64__
#define WHY_NOT_REDIRECTED "is stripped"
#define OTHER_REMEDY ", or do not strip it"

static void overwrite(uint8_t *start, const uint8_t *code, size_t size) {
    uint8_t *page = start - (uintptr_t)start % (size_t)getpagesize();
    size_t length = (size_t)(start - page) + size;
    if (mprotect(page, length, PROT_READ | PROT_WRITE) != 0) {
        session_tell(EVENT_PROBLEM, "cannot redirect the static CUDA runtime (%s); link with -cudart shared",
                     g_strerror(errno));
        session_stop();
    }
    memcpy(start, code, size);
    mprotect(page, length, PROT_READ | PROT_EXEC);
}

/* A function too short for the jump is left alone: those of the runtime only jump on to a longer one. */
static void redirect(uint8_t *start, size_t size, void *target) {
    uint8_t jump[] = {0x49, 0xbb, [10] = 0x41, 0xff, 0xe3}; /* movabs $target, %r11; jmp *%r11 */
    memcpy(jump + 2, (const void *)&target, sizeof target);
    if (size >= sizeof jump) overwrite(start, jump, sizeof jump);
}

/* cuBLAS has hundreds of routines. One function stands in for them all, and its second argument tells them apart. */
static void redirect_cublas(uint8_t *start, size_t size) {
    static const uint8_t load[] = {0x48, 0x8d, 0x35, 0, 0, 0, 0}; /* lea 0(%rip), %rsi */
    if (size < sizeof load) return;
    overwrite(start, load, sizeof load);
    redirect(start + sizeof load, size - sizeof load, (void *)cublas_other_call);
}

/* The driver is never static, so such a function is the program's own wrapper. */
static bool has_name_of_driver(const char *name) { return g_str_has_prefix(name, "cu") && g_ascii_isupper(name[2]); }

static bool redirect_symbols(Elf *elf, Elf_Scn *section, const struct link_map *object) {
    bool is_cublas = strstr(object->l_name, "libcublas.so");
    bool is_of_toolkit = is_cublas || strstr(object->l_name, "libcublasLt.so") || is_shared_runtime(object);
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != (is_of_toolkit ? SHT_DYNSYM : SHT_SYMTAB)) return false;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    bool found = false;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        void *ours = name && !has_name_of_driver(name) ? library_function(name) : NULL;
        uint8_t *start = (uint8_t *)(object->l_addr + symbol.st_value); // NOLINT(performance-no-int-to-ptr)
        if (!ours && name && is_cublas && !cublas_is_harmless(name)) redirect_cublas(start, symbol.st_size);
        if (!ours) continue;
        redirect(start, symbol.st_size, ours);
        saw_cuda_12 |= g_str_equal(name, "cudaGetDeviceProperties_v2");
        found = true;
    }
    return found;
}
#else
#define WHY_NOT_REDIRECTED "is not for x86-64"
#define OTHER_REMEDY ""

static bool redirect_symbols(Elf *elf, Elf_Scn *section, const struct link_map *object) {
    (void)elf, (void)section, (void)object;
    return false;
}
#endif

static GSList *redirected;

static void redirect_runtime_of(const struct link_map *object) {
    if (!object || object == object_at((const void *)&redirected)) return;
    int file = open(file_of(object), O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (redirect_symbols(elf, section, object)) redirected = g_slist_prepend(redirected, (void *)object);
    elf_end(elf);
    close(file);
}

/* The profiler's hook: the C library's start-up code in every shared library calls it ahead of the constructors, also
 * under dlopen. Our own constructor would be too late, since that of a preloaded library runs last. */
EXPORT void __gmon_start__(void) { // NOLINT(bugprone-reserved-identifier)
    const struct link_map *caller = object_at(__builtin_return_address(0));
    if (caller && *caller->l_name) redirect_runtime_of(caller);
}

/* A program built with -pg has that hook itself, and others may not call it. The loader lists the program first. */
__attribute__((constructor)) static void redirect_runtime_of_program(void) { redirect_runtime_of(_r_debug.r_map); }

/* A real runtime asks the driver for this as it starts, so the call betrays one that was not redirected. One that was
 * starts only for a call that we lack, as does the shared one. */
EXPORT CudaError cuGetExportTable(void) {
    const struct link_map *caller = object_at(__builtin_return_address(0));
    LOCK_SESSION;
    if (!caller) return CUDA_INVALID_VALUE;
    if (g_slist_find(redirected, caller) || is_shared_runtime(caller)) {
        const char *call = host_runtime_call();
        if (call) stop_at_missing_call(call);
        return CUDA_INVALID_VALUE;
    }
    /* The compilers ask too, for the driver's cache, and do without it. */
    if (g_regex_match_simple("/lib(nvrtc|nvJitLink|nvvm)[^/]*$", caller->l_name, G_REGEX_RAW, 0))
        return CUDA_INVALID_VALUE;
    const char *name = *caller->l_name ? caller->l_name : "the program";
    redirect_runtime_of(caller);
    if (g_slist_find(redirected, caller))
        session_tell(EVENT_PROBLEM,
                     "the static CUDA runtime of %s started before it could be redirected, so its kernels cannot be "
                     "captured; link it with -cudart shared, or build the program without -pg",
                     name);
    else
        session_tell(EVENT_PROBLEM,
                     "%s has the static CUDA runtime and " WHY_NOT_REDIRECTED
                     ", so its kernels cannot be captured; link it with -cudart shared" OTHER_REMEDY,
                     name);
    return CUDA_INVALID_VALUE;
}
