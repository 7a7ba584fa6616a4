#include "capture/preload/record.h"

#include "base/demangle.h"
#include "base/map.h"
#include "capture/preload/admission.h"
#include "capture/preload/order.h"
#include "capture/preload/readable.h"
#include "capture/preload/session.h"
#include "launch/contents.h"
#include <sys/file.h>
#include <unistd.h>

/* Of one buffer. Zeros take no room, and do not count as data. */
enum { MOST_DATA_MIB = 16, MOST_EXTENTS = 4096 };
/* A loop that waits for a kernel's result would never end. */
enum { MOST_LAUNCHES = 100000 };
/* Launches that --kernel did not choose are stored too, up to this many, so that a check can learn what they write. */
enum { MOST_LEFT_OUT = 64 };

static struct {
    Map digests; /* to the numbers of the paths */
    Strings paths;
    unsigned stored, left_out, seen;
} history;

static bool is_chosen(Arena *arena, const Kernel *kernel) {
    const char *wanted = session()->kernel;
    if (!wanted || g_str_equal(kernel->name, wanted) || g_str_equal(kernel->brief_name, wanted)) return true;
    return !modules_have_kernel(wanted) &&
           (strstr(kernel->name, wanted) || strstr(demangle(arena, kernel->name), wanted));
}

/* A kernel may be given another allocation as its distance from a pointer. In a structure, two small integers would
 * often look like such a distance, so only whole parameters count. */
static Allocations reached_by_distance(Arena *arena, const Kernel *kernel, void *const *arguments) {
    VEC(uint64_t) words = {0};
    for (size_t i = 0; i < kernel->function->parameters.count; i++) {
        const PtxVariable *parameter = kernel->function->parameters.at[i];
        if (parameter->is_array || parameter->size != sizeof(uint64_t)) continue;
        VEC_PUSH(arena, words, 0);
        memcpy(&VEC_LAST(words), arguments[i], sizeof(uint64_t));
    }
    Allocations found = {0};
    VEC_EACH (pointer, words)
        VEC_EACH (distance, words) memory_find_distant(arena, &found, *pointer, *distance);
    return found;
}

static Allocations reachable_from(Arena *arena, const Kernel *kernel, void *const *arguments) {
    Allocations roots = {0};
    for (size_t i = 0; i < kernel->function->parameters.count; i++)
        memory_find_pointers(arena, &roots, arguments[i], kernel->function->parameters.at[i]->size);
    VEC_EACH (variable, kernel->usage.variables) {
        /* Names that start with $ are the compiler's string literals, which nothing writes. */
        Allocation *allocation = (*variable)->name[0] == '$' ? NULL : kernel_variable(kernel, *variable);
        if (allocation) VEC_PUSH(arena, roots, allocation);
    }
    Allocations distant = reached_by_distance(arena, kernel, arguments);
    VEC_EACH (allocation, distant) VEC_PUSH(arena, roots, *allocation);
    Allocations reachable = memory_reachable(arena, roots);
    if (!kernel->usage.may_load_handles) return reachable;
    /* A check can add a buffer for a pointer that an earlier kernel stored, but not a description for a handle. */
    memory_find_stored_objects(arena, &reachable, reachable);
    return memory_reachable(arena, reachable);
}

static bool counts_as_known(uint8_t state) {
    return state == BYTE_KNOWN || (state == BYTE_STALE && session()->assume_unchanged);
}

/* False if there is too much to keep. */
static bool add_known_bytes(Arena *arena, Contents *contents, const Allocation *allocation) {
    if (!allocation->has_known_bytes && !session()->assume_unchanged) return true;
    size_t data = 0;
    for (size_t start = allocation->written_start, end; start < allocation->written_end; start = end) {
        bool known = counts_as_known(allocation->shadow[start]);
        for (end = start + 1; end < allocation->written_end && counts_as_known(allocation->shadow[end]) == known;)
            end++;
        if (!known) continue;
        const uint8_t *bytes = allocation->bytes + start;
        bool zeros = !bytes[0] && memcmp(bytes, bytes + 1, end - start - 1) == 0;
        data += zeros ? 0 : end - start;
        if (data > (size_t)MOST_DATA_MIB << 20 || contents->extents.count == MOST_EXTENTS) return false;
        contents_set(arena, contents, start, end - start, zeros ? NULL : bytes);
    }
    return true;
}

static const char *buffer_name(Arena *arena, const Launch *launch, const Allocation *allocation) {
    if (allocation->variable) return allocation->variable->name;
    VEC_EACH (argument, launch->arguments) {
        uint64_t address = 0;
        if (argument->size == sizeof address) memcpy(&address, argument->contents.extents.at[0].bytes, sizeof address);
        if (address == (uintptr_t)allocation->bytes)
            return arena_printf(arena, "arg%td", argument - launch->arguments.at);
    }
    return arena_printf(arena, "buffer%u", allocation->slot);
}

/* Only a capture can tell that a variable with no initializer still holds its zeros. */
static void add_untouched(Arena *arena, Launch *launch, Buffer buffer, const PtxVariable *declaration) {
    if (!declaration || declaration->initial) return;
    buffer.is_untouched = true;
    contents_set(arena, &buffer.contents, 0, buffer.size, NULL);
    VEC_PUSH(arena, launch->buffers, buffer);
}

static void add_buffer(Arena *arena, Launch *launch, const Kernel *kernel, const Allocation *allocation) {
    Buffer buffer = {.name = buffer_name(arena, launch, allocation),
                     .address = (uintptr_t)allocation->bytes,
                     .size = allocation->size};
    if (allocation->is_shared && allocation->mapped_end) {
        buffer.size = allocation->mapped_end;
        if (allocation->mapped_size < allocation->mapped_end)
            session_tell(EVENT_PROBLEM, "%s can reach shared memory that is mapped with gaps, which are not recorded",
                         kernel->brief_name);
    }
    buffer.members = allocation->members;
    VEC_EACH (member, buffer.members)
        if (!memory_near(member->address))
            order_stop("at a launch of %s, whose multicast object has memory that is not mapped", kernel->brief_name);
    /* To any other module, a variable is a buffer like the rest. */
    const PtxVariable *declaration = kernel_declaration(kernel, allocation);
    if (declaration) buffer.symbol = buffer.name;
    if (allocation->variable && !allocation->address_taken) {
        buffer.address = 0;
        /* The PTX has the initializer, unless another module defines the variable. */
        if (!allocation->changed && !(declaration && declaration->is_extern))
            return add_untouched(arena, launch, buffer, declaration);
    }
    if (allocation->variable && !buffer.symbol) buffer.name = arena_printf(arena, "buffer%u", allocation->slot);

    size_t start = allocation->written_start, end = allocation->written_end;
    if (!add_known_bytes(arena, &buffer.contents, allocation)) {
        buffer.contents = (Contents){0};
        VEC_PUSH(arena, launch->notes,
                 arena_printf(arena,
                              "What the host wrote to %s counts as unknown: it is over %d MiB, or in over %d pieces.",
                              buffer.name, MOST_DATA_MIB, MOST_EXTENTS));
    } else if (start < end && memchr(allocation->shadow + start, BYTE_STALE, end - start)) {
        VEC_PUSH(arena, launch->notes,
                 session()->assume_unchanged
                     ? arena_printf(arena,
                                    "Assumes that %s is unchanged by the earlier kernel %s, which could reach it.",
                                    buffer.name, allocation->skipped_kernel)
                     : arena_printf(arena,
                                    "Bytes of %s count as unknown because the earlier kernel %s could reach them; "
                                    "capture --assume-unchanged keeps them.",
                                    buffer.name, allocation->skipped_kernel));
    }
    VEC_PUSH(arena, launch->buffers, buffer);
}

/* The program may be several processes, so the folder decides the next number. */
static const char *write_next(Arena *arena, const Launch *launch, bool is_left_out) {
    flock(session()->events, LOCK_EX);
    const char *path;
    unsigned number = is_left_out ? history.left_out : history.stored;
    do path = arena_printf(arena, "%s/%s-%u.xml", session()->folder, is_left_out ? "other" : "launch", ++number);
    while (access(path, F_OK) == 0);
    Diag diag = {0};
    if (!launch_write(&diag, launch, path)) {
        session_tell(EVENT_PROBLEM, "%s", diag.text);
        session_stop();
    }
    flock(session()->events, LOCK_UN);
    return arena_strdup(session()->arena, path);
}

/* The arguments with zeros where the kernel never looks. */
static void *const *without_garbage(Arena *arena, Kernel *kernel, void *const *arguments) {
    const PtxVariables *parameters = &kernel->function->parameters;
    void **cleaned = NEW_ARRAY(arena, void *, parameters->count);
    for (size_t i = 0; i < parameters->count; i++) {
        if (kernel->readable.count == i)
            VEC_PUSH(session()->arena, kernel->readable,
                     readable_bytes(session()->arena, kernel->function, parameters->at[i]));
        uint8_t *bytes = cleaned[i] = arena_copy(arena, arguments[i], parameters->at[i]->size);
        for (size_t at = 0; at < parameters->at[i]->size; at++) bytes[at] &= kernel->readable.at[i][at];
    }
    return cleaned;
}

static Launch with_memory(Arena *arena, Launch launch, const Kernel *kernel, void *const *arguments) {
    Strings notes = launch.notes;
    launch.notes = (Strings){0};
    VEC_EACH (note, notes) VEC_PUSH(arena, launch.notes, *note);
    launch.arguments.at = arena_copy(arena, launch.arguments.at, launch.arguments.count * sizeof(Argument));
    VEC_EACH (argument, launch.arguments) {
        argument->given = true;
        contents_set(arena, &argument->contents, 0, argument->size, arguments[argument - launch.arguments.at]);
    }
    Allocations reachable = reachable_from(arena, kernel, arguments);
    VEC_EACH (allocation, reachable) add_buffer(arena, &launch, kernel, *allocation);
    return launch;
}

/* Launches are compared without their garbage, but stored whole: recompiled PTX may read more. */
static const char *store(Arena *arena, const Launch *shape, const Kernel *kernel, void *const *arguments,
                         void *const *cleaned, bool is_left_out) {
    Launch launch = with_memory(arena, *shape, kernel, cleaned);
    launch.ptx_path = module_save(kernel->module);
    /* A repeat that has an attribute with a note is stored for the sake of that note. */
    const char *digest = arena_printf(arena, "%s %zu", launch_digest(arena, &launch), shape->notes.count);
    uint32_t *number = map_slot(session()->arena, &history.digests, digest, strlen(digest));
    if (*number) return history.paths.at[*number - 1];
    launch = with_memory(arena, *shape, kernel, arguments);
    launch.ptx_path = module_save(kernel->module);
    if (memory_results_were_read())
        VEC_PUSH(arena, launch.notes,
                 "The program may have used results of earlier kernels, which did not run; with a GPU, this launch "
                 "could differ.");
    VEC_PUSH(session()->arena, history.paths, write_next(arena, &launch, is_left_out));
    *number = (uint32_t)history.paths.count;
    if (is_left_out)
        history.left_out++;
    else
        history.stored++;
    return VEC_LAST(history.paths);
}

void record_stop_if_full(void) {
    if (history.stored < session()->launches) return;
    session_tell(EVENT_FULL, "%s", "");
    session_stop();
}

static void record_without_ptx(const Kernel *kernel, bool chosen) {
    if (chosen && kernel->is_of_library)
        session_tell(EVENT_UNCHECKED, "%s", kernel->name);
    else if (chosen)
        session_tell(EVENT_GAP, "cannot record the kernel %s: %s", kernel->brief_name, kernel->fault);
    if (chosen) order_add_gap(GAP_NO_PTX, kernel->name);
    modules_skip_opaque_kernel(kernel);
}

CudaError record_launch(Arena *arena, Kernel *kernel, const Launch *shape, void *const *arguments, WorkItem *item) {
    if (++history.seen > MOST_LAUNCHES) order_stop("after %d launches", MOST_LAUNCHES);
    if (!kernel->was_launched) session_tell(EVENT_LAUNCHED, "%s", kernel->name);
    kernel->was_launched = true;
    bool chosen = is_chosen(arena, kernel);
    if (!chosen) session_tell(EVENT_OTHER_KERNEL, "%s", kernel->name);
    item->kernel = kernel->name;
    item->is_left_out = !chosen;
    if (!kernel->function) {
        record_without_ptx(kernel, chosen);
        return CUDA_OK;
    }
    Diag diag = {0};
    Launch launch = *shape;
    CudaError refusal = admit_launch(arena, &diag, kernel, &launch);
    if (refusal && chosen)
        session_tell(EVENT_PROBLEM, "a GPU would refuse a launch of %s: %s", kernel->brief_name, diag_cause(&diag));
    if (refusal) return refusal;
    void *const *cleaned = without_garbage(arena, kernel, arguments);
    if (chosen || history.left_out < MOST_LEFT_OUT)
        item->launch_path = store(arena, &launch, kernel, arguments, cleaned, !chosen);
    Allocations reachable = reachable_from(arena, kernel, cleaned);
    if (kernel->is_opaque) {
        modules_skip_opaque_kernel(kernel);
        return CUDA_OK;
    }
    memory_skip_kernel(&reachable, kernel->brief_name);
    for (size_t i = 0; !item->launch_path && i < reachable.count; i++)
        VEC_PUSH(arena, item->writes,
                 (ByteRange){.address = (uintptr_t)reachable.at[i]->bytes, .size = reachable.at[i]->size});
    return CUDA_OK;
}
