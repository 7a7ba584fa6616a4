#include "capture/preload/modules.h"

#include "base/demangle.h"
#include "capture/preload/api.h"
#include "capture/preload/fatbin.h"
#include "capture/preload/session.h"
#include <inttypes.h>
#include <xxhash.h>

typedef struct {
    Module *module;
    const char *name;
    void **managed; /* where the program keeps the address of a __managed__ variable, or NULL */
} Symbol;

struct Module {
    FatbinEntries entries;
    VEC(const Symbol *) managed;
    const char *text, *saved_path;
    const PtxModule *ptx;
    const char *fault; /* why there is no PTX */
};

static struct {
    VEC(Module *) modules;
    GHashTable *kernels, *symbols; /* by host address */
    GHashTable *variables;         /* allocations, by declaration */
    const Device *device;
} program;

static void *look_up(GHashTable *table, const void *key) { return table ? g_hash_table_lookup(table, key) : NULL; }

static void enter(GHashTable **table, const void *key, void *value) {
    if (!*table) *table = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(*table, (void *)key, value);
}

const Device *pretended_device(void) {
    if (program.device) return program.device;
    unsigned newest_ptx = 0, newest = 0;
    VEC_EACH (module, program.modules)
        VEC_EACH (entry, (*module)->entries) {
            newest = MAX(newest, entry->arch);
            if (entry->is_ptx) newest_ptx = MAX(newest_ptx, entry->arch);
        }
    unsigned arch = session()->arch ? session()->arch : newest_ptx ? newest_ptx : newest;
    const Device *device = device_at_least(arch);
    if (arch) program.device = device;
    if (device) return device;
    session_tell(EVENT_PROBLEM,
                 "the program is built for sm_%u, which is not a known architecture; choose one with --arch", arch);
    session_stop();
}

unsigned pretended_sms(void) { return session()->sms ? session()->sms : device_default_sms(pretended_device()); }

static unsigned preference(const FatbinEntry *entry) {
    return 3 * entry->arch + (entry->suffix == 'a' ? 2 : entry->suffix == 'f');
}

static const char *no_ptx_fault(const Module *module) {
    unsigned arch = pretended_device()->arch;
    Arena *arena = session()->arena;
    VEC_EACH (entry, module->entries)
        if (entry->is_ptx)
            return arena_printf(arena,
                                "its PTX is for sm_%u%.1s and does not run on sm_%u; choose the device with --arch",
                                entry->arch, &entry->suffix, arch);
    const char *suffix = module->entries.count ? &VEC_LAST(module->entries).suffix : "";
    return arena_printf(arena,
                        "the program holds no PTX for it; rebuild without -rdc and with "
                        "-gencode arch=compute_%u%.1s,code=compute_%u%.1s",
                        arch, suffix, arch, suffix);
}

static const PtxModule *load(Module *module) {
    if (module->ptx || module->fault) return module->ptx;
    const FatbinEntry *best = NULL;
    VEC_EACH (entry, module->entries)
        if (entry->is_ptx && device_runs(pretended_device(), entry->arch, entry->suffix) &&
            (!best || preference(entry) > preference(best)))
            best = entry;
    module->text = best ? fatbin_text(best) : NULL;
    if (!module->text) {
        module->fault = best ? "its PTX cannot be decompressed" : no_ptx_fault(module);
        return NULL;
    }
    Diag diag = {0};
    module->ptx = ptx_parse(session()->arena, &diag, "embedded PTX", module->text, strlen(module->text));
    if (!module->ptx) module->fault = arena_strdup(session()->arena, diag.text);
    return module->ptx;
}

const char *module_save(Module *module) {
    if (module->saved_path) return module->saved_path;
    size_t size = strlen(module->text);
    module->saved_path = arena_printf(session()->arena, "%s/module-%016" PRIx64 ".ptx", session()->folder,
                                      (uint64_t)XXH3_64bits(module->text, size));
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents(module->saved_path, module->text, (gssize)size, &error)) return module->saved_path;
    session_tell(EVENT_PROBLEM, "%s", error->message);
    session_stop();
}

Kernel *modules_kernel(const void *host_function) {
    Kernel *kernel = look_up(program.kernels, host_function);
    if (!kernel || kernel->function || kernel->fault) return kernel;
    kernel->ptx = load(kernel->module);
    kernel->fault = kernel->module->fault;
    if (!kernel->ptx) return kernel;
    VEC_EACH (function, kernel->ptx->functions)
        if ((*function)->is_entry && (*function)->has_body && g_str_equal((*function)->name, kernel->name))
            kernel->function = *function;
    if (kernel->function)
        kernel->usage = kernel_usage(session()->arena, kernel->function);
    else
        kernel->fault = "the PTX for this architecture does not have it";
    return kernel;
}

static gboolean is_named(void *key, void *value, void *name) {
    (void)key;
    const Kernel *kernel = value;
    return g_str_equal(kernel->name, name) || g_str_equal(kernel->brief_name, name);
}

bool modules_have_kernel(const char *name) { return g_hash_table_find(program.kernels, is_named, (void *)name); }

Allocation *module_variable(const PtxVariable *variable, MemoryKind kind) {
    if (variable->space != PTX_GLOBAL && variable->space != PTX_CONST) return NULL;
    if (!look_up(program.variables, variable))
        enter(&program.variables, variable, memory_allocate_variable(variable, kind));
    return look_up(program.variables, variable);
}

static Allocation *memory_of(const Symbol *symbol) {
    const PtxModule *ptx = load(symbol->module);
    for (size_t i = 0; ptx && i < ptx->variables.count; i++)
        if (g_str_equal(ptx->variables.at[i]->name, symbol->name))
            return module_variable(ptx->variables.at[i], symbol->managed ? MEMORY_MANAGED : MEMORY_DEVICE);
    session_tell(EVENT_PROBLEM, "cannot record the variable %s: %s", demangle(session()->arena, symbol->name),
                 ptx ? "the PTX does not have it" : symbol->module->fault);
    return NULL;
}

Allocation *modules_symbol(const void *host_variable) {
    const Symbol *symbol = look_up(program.symbols, host_variable);
    if (symbol) return memory_of(symbol);
    /* A __managed__ variable is its own shadow. */
    Allocation *allocation = memory_near((uintptr_t)host_variable);
    return allocation && allocation->variable ? allocation : NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the runtime's own names
EXPORT Module *__cudaRegisterFatBinary(const void *wrapper) {
    LOCK_SESSION;
    Module *module = NEW(session()->arena, Module);
    module->entries = fatbin_entries(session()->arena, wrapper);
    VEC_PUSH(session()->arena, program.modules, module);
    session_tell(EVENT_REGISTERED, "%s", "");
    return module;
}

EXPORT void __cudaRegisterFatBinaryEnd(void) {}
EXPORT void __cudaUnregisterFatBinary(void) {}

/* Here and elsewhere, parameters at the end that we do not need are left undeclared. */
EXPORT void __cudaRegisterFunction(Module *module, const void *host_function, const char *name) {
    LOCK_SESSION;
    Arena *arena = session()->arena;
    Kernel *kernel = NEW(arena, Kernel);
    *kernel = (Kernel){.module = module, .name = arena_strdup(arena, name), .carveout = -1};
    kernel->brief_name = demangle_briefly(arena, kernel->name);
    enter(&program.kernels, host_function, kernel);
}

EXPORT void __cudaRegisterVar(Module *module, const void *host_variable, const char *name) {
    LOCK_SESSION;
    Symbol *symbol = NEW(session()->arena, Symbol);
    *symbol = (Symbol){.module = module, .name = arena_strdup(session()->arena, name)};
    enter(&program.symbols, host_variable, symbol);
}

EXPORT void __cudaRegisterManagedVar(Module *module, void **address, const char *name) {
    LOCK_SESSION;
    __cudaRegisterVar(module, address, name);
    Symbol *symbol = look_up(program.symbols, address);
    symbol->managed = address;
    VEC_PUSH(session()->arena, module->managed, symbol);
}

/* Called before the first use of a __managed__ variable. */
EXPORT char __cudaInitModule(Module *module) {
    LOCK_SESSION;
    VEC_EACH (symbol, module->managed) {
        Allocation *allocation = memory_of(*symbol);
        if (!allocation) session_stop();
        allocation->address_taken = true;
        *(*symbol)->managed = allocation->bytes;
    }
    return 1;
}
// NOLINTEND(bugprone-reserved-identifier)
