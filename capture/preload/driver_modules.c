/* The driver's modules, libraries and linker. The handle of a module or a library is a Binary. */
#include "capture/preload/driver.h"
#include "capture/preload/driver_image.h"

/* CUjit_option, CUjitInputType and CUmoduleLoadingMode */
enum { JIT_MAX_REGISTERS = 0, JIT_INFO_LOG = 3, JIT_INFO_LOG_SIZE, JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE };
enum { INPUT_PTX = 1, INPUT_FATBIN };
enum { LAZY_LOADING = 2 };

typedef struct {
    unsigned count;
    const int *names;
    void **values;
} JitOptions;

/* NULL if it is not given. */
static void *jit_option(JitOptions options, int name) {
    for (unsigned i = 0; i < options.count; i++)
        if (options.names[i] == name) return options.values[i];
    return NULL;
}

/* Nothing is compiled, so there is nothing to log. */
static void clear_logs(JitOptions options) {
    char *info = jit_option(options, JIT_INFO_LOG);
    char *errors = jit_option(options, JIT_ERROR_LOG);
    if (info && jit_option(options, JIT_INFO_LOG_SIZE)) *info = 0;
    if (errors && jit_option(options, JIT_ERROR_LOG_SIZE)) *errors = 0;
}

EXPORT CudaError cuModuleLoadDataEx(Binary **binary, const void *image, unsigned count, const int *names,
                                    void **values) {
    LOCK_SESSION;
    if (!image) return CUDA_INVALID_VALUE;
    JitOptions options = {count, names, values};
    clear_logs(options);
    FatbinUnits units = image_units(session()->arena, image);
    if (!units.count) {
        session_tell(EVENT_PROBLEM, "the program loaded a module that is not PTX, a fatbin or a cubin");
        return DRIVER_INVALID_IMAGE;
    }
    unsigned register_cap = GPOINTER_TO_UINT(jit_option(options, JIT_MAX_REGISTERS));
    VEC_EACH (unit, units)
        VEC_EACH (entry, *unit)
            if (register_cap) entry->register_cap = register_cap;
    return ANSWER(binary, modules_load(units));
}

EXPORT CudaError cuLibraryLoadData(Binary **binary, const void *image, const int *names, void **values,
                                   unsigned count) {
    return cuModuleLoadDataEx(binary, image, count, names, values);
}

EXPORT CudaError cuModuleLoadData(Binary **binary, const void *image) {
    return cuModuleLoadDataEx(binary, image, 0, NULL, NULL);
}
ALIAS(cuModuleLoadData, cuModuleLoadFatBinary);

EXPORT CudaError cuLibraryLoadFromFile(Binary **binary, const char *path, const int *names, void **values,
                                       unsigned count) {
    g_autofree char *image = NULL;
    if (!path || !g_file_get_contents(path, &image, NULL, NULL)) return DRIVER_FILE_NOT_FOUND;
    return cuModuleLoadDataEx(binary, image, count, names, values);
}

EXPORT CudaError cuModuleLoad(Binary **binary, const char *path) {
    return cuLibraryLoadFromFile(binary, path, NULL, NULL, 0);
}

/* Launches that are stored name the module, so it stays. */
EXPORT CudaError cuModuleUnload(const Binary *binary) { return binary ? CUDA_OK : CUDA_INVALID_HANDLE; }
ALIAS(cuModuleUnload, cuLibraryUnload);

/* A library is its module, and a kernel its function. */
EXPORT CudaError cuLibraryGetModule(const void **same, const void *handle) {
    return handle ? ANSWER(same, handle) : CUDA_INVALID_HANDLE;
}
ALIAS(cuLibraryGetModule, cuKernelGetFunction);

EXPORT CudaError cuModuleGetLoadingMode(int *mode) { return ANSWER(mode, LAZY_LOADING); }

EXPORT CudaError cuModuleGetFunction(Kernel **function, Binary *binary, const char *name) {
    LOCK_SESSION;
    if (!binary) return CUDA_INVALID_HANDLE;
    Kernel *kernel = binary_kernel(binary, name);
    return kernel ? ANSWER(function, kernel) : DRIVER_NOT_FOUND;
}
ALIAS(cuModuleGetFunction, cuLibraryGetKernel);

/* For a question that only the PTX could answer. */
static void need_ptx(const Binary *binary, const char *question) {
    const char *fault = binary_fault(binary);
    if (!fault) return;
    session_tell(EVENT_PROBLEM, "the program was stopped when it asked a module for %s: %s", question, fault);
    session_stop();
}

EXPORT CudaError cuModuleGetFunctionCount(unsigned *count, const Binary *binary) {
    LOCK_SESSION;
    if (!binary) return CUDA_INVALID_HANDLE;
    if (!binary_kernels(binary).count) need_ptx(binary, "its kernels");
    return ANSWER(count, (unsigned)binary_kernels(binary).count);
}
ALIAS(cuModuleGetFunctionCount, cuLibraryGetKernelCount);

EXPORT CudaError cuModuleEnumerateFunctions(Kernel **functions, unsigned room, const Binary *binary) {
    LOCK_SESSION;
    unsigned count;
    CudaError error = cuModuleGetFunctionCount(&count, binary);
    for (unsigned i = 0; !error && i < MIN(count, room); i++) functions[i] = binary_kernels(binary).at[i];
    return error;
}
ALIAS(cuModuleEnumerateFunctions, cuLibraryEnumerateKernels);

EXPORT CudaError cuModuleGetGlobal_v2(void **address, size_t *size, const Binary *binary, const char *name) {
    LOCK_SESSION;
    if (!binary) return CUDA_INVALID_HANDLE;
    Allocation *variable = binary_variable(binary, name);
    if (!variable) {
        need_ptx(binary, name);
        return DRIVER_NOT_FOUND;
    }
    if (address) {
        variable->address_taken = true;
        *address = variable->bytes;
    }
    if (size) *size = variable->size;
    return CUDA_OK;
}
ALIAS(cuModuleGetGlobal_v2, cuLibraryGetGlobal);

/* The linker only collects the PTX of its inputs. Its handle is that text. */
EXPORT CudaError cuLinkCreate(unsigned count, const int *names, void **values, GString **linked) {
    clear_logs((JitOptions){count, names, values});
    return ANSWER(linked, g_string_new(""));
}
ALIAS(cuLinkCreate, cuLinkCreate_v2);

EXPORT CudaError cuLinkAddData(GString *linked, int type, const void *data, size_t size) {
    LOCK_SESSION;
    if (!linked || !data) return CUDA_INVALID_VALUE;
    Arena *arena = arena_new();
    /* PTX may come without its zero byte. */
    char *image = memcpy(NEW_ARRAY(arena, char, size + 1), data, size);
    FatbinUnits units = type <= INPUT_FATBIN ? image_units(arena, image) : (FatbinUnits){0};
    VEC_EACH (unit, units) {
        const FatbinEntry *best = modules_best_ptx(*unit);
        g_autofree char *text = best ? fatbin_text(best) : NULL;
        g_string_append_printf(linked, "%s" END_OF_LINKED_UNIT, text ? text : "");
    }
    arena_free(arena);
    if (type == INPUT_PTX && !units.count) return DRIVER_INVALID_IMAGE;
    if (!units.count) g_string_append(linked, END_OF_LINKED_UNIT);
    return CUDA_OK;
}
ALIAS(cuLinkAddData, cuLinkAddData_v2);

EXPORT CudaError cuLinkAddFile(GString *linked, int type, const char *path) {
    g_autofree char *data = NULL;
    size_t size;
    if (!path || !g_file_get_contents(path, &data, &size, NULL)) return DRIVER_FILE_NOT_FOUND;
    return cuLinkAddData(linked, type, data, size);
}
ALIAS(cuLinkAddFile, cuLinkAddFile_v2);

EXPORT CudaError cuLinkComplete(GString *linked, void **image, size_t *size) {
    if (!linked) return CUDA_INVALID_HANDLE;
    if (size) *size = linked->len + 1;
    return ANSWER(image, linked->str);
}

EXPORT CudaError cuLinkDestroy(GString *linked) {
    if (!linked) return CUDA_INVALID_HANDLE;
    g_string_free(linked, true);
    return CUDA_OK;
}
