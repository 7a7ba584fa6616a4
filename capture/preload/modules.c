#include "capture/preload/modules.h"

#include "base/demangle.h"
#include "capture/preload/api.h"
#include "capture/preload/order.h"
#include "capture/preload/session.h"
#include "capture/preload/threads.h"
#include "launch/ptxas.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <xxhash.h>

/* For a program that compiles for whichever device it finds. */
enum { DEFAULT_ARCH = 90 };

typedef struct {
    Binary *binary;
    const char *name;
    void **managed; /* where the program keeps the address of a __managed__ variable, or NULL */
} Symbol;

struct Module {
    FatbinEntries entries;
    const char *text, *saved_path;
    const PtxModule *ptx;
    unsigned register_cap;
    const char *fault;      /* why there is no PTX */
    bool is_device_runtime; /* it is built for every device, and says nothing of the program's */
};

struct Binary {
    VEC(Module *) modules;
    VEC(const Symbol *) managed;
    Kernels kernels;           /* if the driver loaded it */
    const char *opaque_kernel; /* the last skipped one that could have written any of its variables */
};

static struct {
    VEC(Module *) modules;
    GHashTable *kernels, *symbols;       /* by host address */
    GHashTable *variables[MOST_DEVICES]; /* allocations, by definition */
    size_t told_kernels;                 /* how many there were at the last modules_tell_unlaunched */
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
            if ((*module)->is_device_runtime) break;
            newest = MAX(newest, entry->arch);
            if (entry->is_ptx) newest_ptx = MAX(newest_ptx, entry->arch);
        }
    unsigned arch = session()->arch ? session()->arch : newest_ptx ? newest_ptx : newest;
    const Device *device = device_at_least(arch ? arch : DEFAULT_ARCH);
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
    if (!module->entries.count)
        return "it was loaded as machine code with no PTX; load PTX or a fatbin, or build the cubin with -lineinfo";
    const char *suffix = &VEC_LAST(module->entries).suffix;
    return arena_printf(
        arena,
        "the program holds no PTX for it; rebuild with -gencode arch=compute_%u%.1s,code=compute_%u%.1s "
        "(in CMake, put %u%.1s or %u%.1s-virtual in CUDA_ARCHITECTURES)",
        arch, suffix, arch, suffix, arch, suffix, arch, suffix);
}

const FatbinEntry *modules_best_ptx(FatbinEntries entries) {
    const FatbinEntry *best = NULL;
    VEC_EACH (entry, entries)
        if (entry->is_ptx && device_runs(pretended_device(), entry->arch, entry->suffix) &&
            (!best || preference(entry) > preference(best)))
            best = entry;
    return best;
}

static const PtxModule *load(Module *module) {
    if (module->ptx || module->fault) return module->ptx;
    const FatbinEntry *best = modules_best_ptx(module->entries);
    module->text = best ? fatbin_text(best) : NULL;
    if (!module->text) {
        module->fault = best ? "its PTX cannot be decompressed" : no_ptx_fault(module);
        return NULL;
    }
    module->register_cap = best->register_cap;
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

void kernel_count_registers(Kernel *kernel) {
    if (!kernel->function || kernel->asked_ptxas) return;
    kernel->asked_ptxas = true;
    PtxModule saved = *kernel->ptx;
    saved.path = module_save(kernel->module);
    /* The kernel's own directives override -maxrregcount. */
    const PtxFunction *function = kernel->function;
    bool has_bounds = function->maxnreg || function->maxntid[0] || function->reqntid[0];
    PtxasReport report;
    if (ptxas_report(&saved, function, pretended_device()->arch, has_bounds ? 0 : kernel->module->register_cap,
                     &report))
        kernel->registers = report.registers;
}

const char *binary_fault(const Binary *binary) {
    VEC_EACH (module, binary->modules)
        if ((*module)->fault) return (*module)->fault;
    return NULL;
}

/* Why something that the binary registered is not in its PTX. */
static const char *why_absent(const Binary *binary) {
    return binary_fault(binary) ? binary_fault(binary) : "the PTX for this architecture does not have it";
}

static const PtxFunction *find_function(const Binary *binary, const char *name, Module **owner) {
    VEC_EACH (module, binary->modules) {
        if (!load(*module)) continue;
        VEC_EACH (function, (*module)->ptx->functions) {
            if (!(*function)->has_body || !g_str_equal((*function)->name, name)) continue;
            *owner = *module;
            return *function;
        }
    }
    return NULL;
}

/* NULL for a call through a pointer. */
static const PtxFunction *callee_of(const PtxInstruction *call) {
    for (uint32_t i = 0; i < call->operand_count; i++)
        if (call->operands[i].kind == PTX_FUNCTION) return call->operands[i].function;
    return NULL;
}

static bool makes_opaque_calls(const PtxFunction *kernel) {
    static const char *const built_in[] = {"vprintf", "__assertfail", "malloc", "free", "cudaGraphSetConditional",
                                           NULL};
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    g_ptr_array_add(reached, (void *)kernel);
    for (unsigned i = 0; i < reached->len; i++) {
        const PtxFunction *function = reached->pdata[i];
        if (!function || (!function->has_body && !g_strv_contains(built_in, function->name))) return true;
        VEC_EACH (instruction, function->body)
            if (g_str_has_prefix(instruction->site.opcode, "call") &&
                !g_ptr_array_find(reached, callee_of(instruction), NULL))
                g_ptr_array_add(reached, (void *)callee_of(instruction));
    }
    return false;
}

Kernel *modules_kernel(const void *host_function) {
    Kernel *kernel = look_up(program.kernels, host_function);
    if (!kernel || kernel->function || kernel->fault) return kernel;
    kernel->function = find_function(kernel->binary, kernel->name, &kernel->module);
    if (!kernel->function) {
        kernel->fault = why_absent(kernel->binary);
        return kernel;
    }
    kernel->ptx = kernel->module->ptx;
    kernel->usage = kernel_usage(session()->arena, kernel->function);
    kernel->is_opaque = makes_opaque_calls(kernel->function);
    return kernel;
}

static gboolean is_named(void *key, void *value, void *name) {
    (void)key;
    const Kernel *kernel = value;
    return g_str_equal(kernel->name, name) || g_str_equal(kernel->brief_name, name);
}

bool modules_have_kernel(const char *name) {
    return program.kernels && g_hash_table_find(program.kernels, is_named, (void *)name);
}

Kernel *modules_library_kernel(const char *call) {
    static GHashTable *kernels;
    static Binary library;
    const char *name = g_intern_string(call);
    Kernel *kernel = look_up(kernels, name);
    if (kernel) return kernel;
    kernel = NEW(session()->arena, Kernel);
    *kernel = (Kernel){.binary = &library, .name = name, .brief_name = name, .carveout = -1, .is_of_library = true};
    enter(&kernels, name, kernel);
    return kernel;
}

/* CUB has such a kernel in every unit, only to ask for its attributes. PTX is not loaded to find out. */
static bool does_nothing(const Kernel *kernel) {
    VEC_EACH (module, kernel->binary->modules) {
        if (!(*module)->ptx) continue;
        VEC_EACH (function, (*module)->ptx->functions)
            if ((*function)->has_body && g_str_equal((*function)->name, kernel->name))
                return (*function)->body.count == 1 && !(*function)->parameters.count;
    }
    return false;
}

/* These register hundreds of kernels on import, which says nothing of what a script would launch. */
static bool is_of_python_package(const void *host_function) {
    Dl_info owner;
    return dladdr(host_function, &owner) &&
           (strstr(owner.dli_fname, "-packages/cupy/") || strstr(owner.dli_fname, "-packages/torch/"));
}

static gboolean may_launch(void *key, void *value, void *child) {
    (void)key;
    const Kernel *parent = value;
    VEC_EACH (own, parent->usage.children)
        if (parent->was_launched && g_str_equal((*own)->name, ((const Kernel *)child)->name)) return true;
    return false;
}

static void tell_if_unlaunched(void *key, void *value, void *data) {
    (void)data;
    const Kernel *kernel = value;
    if (is_of_python_package(key)) return;
    if (kernel->was_launched || does_nothing(kernel)) return;
    if (g_hash_table_find(program.kernels, may_launch, value)) return;
    session_tell(EVENT_UNLAUNCHED, "%s", kernel->name);
}

void modules_tell_unlaunched(void) {
    if (!program.kernels || g_hash_table_size(program.kernels) == program.told_kernels) return;
    program.told_kernels = g_hash_table_size(program.kernels);
    g_hash_table_foreach(program.kernels, tell_if_unlaunched, NULL);
}

static const PtxVariable *find_variable(const Binary *binary, const char *name) {
    VEC_EACH (module, binary->modules) {
        if (!load(*module)) continue;
        VEC_EACH (variable, (*module)->ptx->variables)
            if (!(*variable)->is_extern && g_str_equal((*variable)->name, name)) return *variable;
    }
    return NULL;
}

static bool start_alike(const PtxVariable *one, const PtxVariable *other) {
    if (one->space != other->space || one->size != other->size) return false;
    return one->initial && other->initial ? memcmp(one->initial, other->initial, one->size) == 0
                                          : one->initial == other->initial;
}

/* Linked modules share a variable by its name: an extern one, and each one's copy of a template's. nvcc makes the names
 * of static variables unique, but not those of its own constants. */
static const PtxVariable *definition_of(const Binary *binary, const PtxVariable *declaration) {
    const PtxVariable *first = binary->modules.count > 1 ? find_variable(binary, declaration->name) : NULL;
    return first && (declaration->is_extern || start_alike(first, declaration)) ? first : declaration;
}

static void add_to_workload(const Binary *binary, const Allocation *allocation) {
    WorkItem item = host_item(WORK_ALLOCATE);
    item.symbol = allocation->variable->name;
    VEC_EACH (module, binary->modules) {
        if (!(*module)->ptx) continue;
        VEC_EACH (variable, (*module)->ptx->variables)
            if (*variable == allocation->variable) item.ptx_path = module_save(*module);
    }
    order_add_allocation(item, (Edges){0}, allocation);
}

/* Each device has its own copy of a variable, unless that is managed. */
static Allocation *memory_of_definition(const Binary *binary, const PtxVariable *variable, MemoryKind kind) {
    if (variable->space != PTX_GLOBAL && variable->space != PTX_CONST) return NULL;
    GHashTable **variables = &program.variables[kind == MEMORY_MANAGED ? 0 : host_thread()->device];
    Allocation *allocation = look_up(program.variables[0], variable);
    if (!allocation || allocation->kind != MEMORY_MANAGED) allocation = look_up(*variables, variable);
    if (allocation || variable->is_extern) return allocation;
    allocation = memory_allocate_variable(variable, kind);
    enter(variables, variable, allocation);
    if (allocation) add_to_workload(binary, allocation);
    if (allocation && binary->opaque_kernel)
        memory_skip_kernel(&(Allocations){&allocation, 1, 1}, binary->opaque_kernel);
    return allocation;
}

/* A kernel may use a __managed__ variable before the host does. */
static MemoryKind kind_of_variable(const Binary *binary, const PtxVariable *variable) {
    VEC_EACH (symbol, binary->managed)
        if (g_str_equal((*symbol)->name, variable->name)) return MEMORY_MANAGED;
    return MEMORY_DEVICE;
}

Allocation *kernel_variable(const Kernel *kernel, const PtxVariable *declaration) {
    const PtxVariable *variable = definition_of(kernel->binary, declaration);
    return memory_of_definition(kernel->binary, variable, kind_of_variable(kernel->binary, variable));
}

const PtxVariable *kernel_declaration(const Kernel *kernel, const Allocation *allocation) {
    const PtxVariables *lists[] = {&kernel->usage.variables, &kernel->ptx->variables};
    for (size_t i = 0; allocation->variable && i < G_N_ELEMENTS(lists); i++)
        VEC_EACH (variable, *lists[i])
            if ((*variable)->size == allocation->size && g_str_equal((*variable)->name, allocation->variable->name) &&
                definition_of(kernel->binary, *variable) == allocation->variable)
                return *variable;
    return NULL;
}

void modules_skip_opaque_kernel(const Kernel *kernel) {
    memory_skip_kernel(NULL, kernel->brief_name);
    kernel->binary->opaque_kernel = kernel->brief_name;
}

static Allocation *memory_of(const Symbol *symbol) {
    const PtxVariable *variable = find_variable(symbol->binary, symbol->name);
    if (variable)
        return memory_of_definition(symbol->binary, variable, symbol->managed ? MEMORY_MANAGED : MEMORY_DEVICE);
    session_tell(EVENT_PROBLEM, "cannot record the variable %s: %s", demangle(session()->arena, symbol->name),
                 why_absent(symbol->binary));
    return NULL;
}

Allocation *modules_symbol(const void *host_variable) {
    const Symbol *symbol = look_up(program.symbols, host_variable);
    if (symbol) return memory_of(symbol);
    /* A __managed__ variable is its own shadow. */
    Allocation *allocation = memory_near((uintptr_t)host_variable);
    return allocation && allocation->variable ? allocation : NULL;
}

static Binary *new_binary(FatbinUnits units) {
    Arena *arena = session()->arena;
    Binary *binary = NEW(arena, Binary);
    VEC_EACH (entries, units) {
        Module *module = NEW(arena, Module);
        module->entries = *entries;
        VEC_PUSH(arena, binary->modules, module);
        VEC_PUSH(arena, program.modules, module);
    }
    session_tell(EVENT_REGISTERED, "%s", "");
    return binary;
}

static Kernel *new_kernel(Binary *binary, const char *name) {
    Arena *arena = session()->arena;
    Kernel *kernel = NEW(arena, Kernel);
    *kernel = (Kernel){.binary = binary, .name = arena_strdup(arena, name), .carveout = -1, .most_dynamic_shared = -1};
    kernel->brief_name = demangle_briefly(arena, kernel->name);
    return kernel;
}

static Kernel *add_loaded_kernel(Binary *binary, const char *name) {
    Kernel *kernel = new_kernel(binary, name);
    VEC_PUSH(session()->arena, binary->kernels, kernel);
    kernel->handle = kernel;
    enter(&program.kernels, kernel, kernel);
    return kernel;
}

/* A program that has no code yet has been told of the default device, which therefore stays if it will do. */
static void keep_default_device(FatbinEntries first) {
    if (program.device || program.modules.count) return;
    if (!first.count || modules_best_ptx(first)) program.device = pretended_device();
}

Binary *modules_load(FatbinUnits units) {
    keep_default_device(units.at[0]);
    Binary *binary = new_binary(units);
    VEC_EACH (module, binary->modules) {
        if (!load(*module)) continue;
        VEC_EACH (function, (*module)->ptx->functions)
            if ((*function)->is_entry && (*function)->has_body) add_loaded_kernel(binary, (*function)->name);
    }
    return binary;
}

Kernels binary_kernels(const Binary *binary) { return binary->kernels; }

Kernel *binary_kernel(Binary *binary, const char *name) {
    VEC_EACH (kernel, binary->kernels)
        if (g_str_equal((*kernel)->name, name)) return *kernel;
    return binary_fault(binary) ? add_loaded_kernel(binary, name) : NULL;
}

Allocation *binary_variable(const Binary *binary, const char *name) {
    const PtxVariable *variable = find_variable(binary, name);
    return variable ? memory_of_definition(binary, variable, MEMORY_DEVICE) : NULL;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the runtime's own names
EXPORT Binary *__cudaRegisterFatBinary(const void *wrapper) {
    LOCK_SESSION;
    return new_binary(fatbin_units(session()->arena, wrapper));
}

EXPORT void __cudaRegisterFatBinaryEnd(void) {}
EXPORT void __cudaUnregisterFatBinary(void) {}

/* Here and elsewhere, parameters at the end that we do not need are left undeclared. */
EXPORT void __cudaRegisterFunction(Binary *binary, const void *host_function, const char *name) {
    LOCK_SESSION;
    /* Only the device runtime launches its own kernels. nvcc links it last. */
    if (strstr(name, "_cuda_device_runtime_cu_")) {
        VEC_LAST(binary->modules)->is_device_runtime = true;
        return;
    }
    Kernel *kernel = new_kernel(binary, name);
    kernel->handle = host_function;
    enter(&program.kernels, host_function, kernel);
}

EXPORT void __cudaRegisterVar(Binary *binary, const void *host_variable, const char *name) {
    LOCK_SESSION;
    Symbol *symbol = NEW(session()->arena, Symbol);
    *symbol = (Symbol){.binary = binary, .name = arena_strdup(session()->arena, name)};
    enter(&program.symbols, host_variable, symbol);
}

EXPORT void __cudaRegisterManagedVar(Binary *binary, void **address, const char *name) {
    LOCK_SESSION;
    __cudaRegisterVar(binary, address, name);
    Symbol *symbol = look_up(program.symbols, address);
    symbol->managed = address;
    VEC_PUSH(session()->arena, binary->managed, symbol);
}

/* Called before the first use of a __managed__ variable. */
EXPORT char __cudaInitModule(Binary *binary) {
    LOCK_SESSION;
    VEC_EACH (symbol, binary->managed) {
        Allocation *allocation = memory_of(*symbol);
        if (!allocation) session_stop();
        allocation->address_taken = true;
        *(*symbol)->managed = allocation->bytes;
    }
    return 1;
}
// NOLINTEND(bugprone-reserved-identifier)
