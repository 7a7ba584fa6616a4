#include "capture/preload/memory.h"

#include "capture/preload/api.h"
#include "capture/preload/session.h"
#include <errno.h>
#include <sys/mman.h>

/* Each allocation starts a slot of 4 GiB, at the same address in every run. Neither half of such an address looks
 * like a common integer, so data is seldom mistaken for a pointer. A pointer within MARGIN still counts. */
#define FIRST_SLOT UINT64_C(0x117190000000)
#define SLOT_SIZE (UINT64_C(1) << 32)
#define MARGIN (UINT64_C(1) << 28)
enum { SLOTS = 15000 };

/* The host's own writes show as changes to memory that starts out full of this. */
enum { UNWRITTEN = 0xa7, LARGEST_FOLLOWED = 64 << 20 };

static struct {
    Allocation *slots[SLOTS];
    unsigned used_slots;
    uint64_t last_mark;
    bool results_read;
} memory;

static unsigned slots_for(size_t size) { return (unsigned)((size + 2 * MARGIN + SLOT_SIZE - 1) / SLOT_SIZE); }

static void *map_zeros(uint64_t address, size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    void *mapped =
        mmap((void *)address, size, PROT_READ | PROT_WRITE, flags, -1, 0); // NOLINT(performance-no-int-to-ptr)
    return mapped == MAP_FAILED ? NULL : mapped;
}

Allocation *memory_allocate(size_t size, MemoryKind kind) {
    if (size > PRETENDED_MEMORY) return NULL;
    unsigned count = slots_for(size), slot = 0;
    for (unsigned end = 0; end < slot + count && end < SLOTS; end++)
        if (memory.slots[end]) slot = end + 1;
    errno = ENOMEM;
    uint8_t *shadow = slot + count <= SLOTS ? map_zeros(0, size) : NULL;
    uint8_t *bytes = shadow ? map_zeros(FIRST_SLOT + slot * SLOT_SIZE, size) : NULL;
    if (!bytes) {
        session_tell(EVENT_PROBLEM, "an allocation of %zu bytes failed (the limit is %d at once): %s", size, SLOTS,
                     g_strerror(errno));
        if (shadow) munmap(shadow, size);
        return NULL;
    }
    Allocation *allocation = g_new(Allocation, 1);
    *allocation =
        (Allocation){.bytes = bytes, .shadow = shadow, .size = size, .kind = kind, .slot = slot, .written_start = size};
    if (kind != MEMORY_DEVICE && size <= LARGEST_FOLLOWED)
        allocation->last_seen = g_memdup2(memset(bytes, UNWRITTEN, size), size);
    for (unsigned i = slot; i < slot + count; i++) memory.slots[i] = allocation;
    memory.used_slots = MAX(memory.used_slots, slot + count);
    return allocation;
}

void memory_release(Allocation *allocation) {
    for (unsigned i = 0; i < slots_for(allocation->size); i++) memory.slots[allocation->slot + i] = NULL;
    munmap(allocation->bytes, allocation->size);
    munmap(allocation->shadow, allocation->size);
    g_free(allocation->last_seen);
    g_free(allocation);
}

Allocation *memory_near(uint64_t address) {
    uint64_t slot = (address + MARGIN - FIRST_SLOT) / SLOT_SIZE;
    Allocation *allocation = slot < SLOTS ? memory.slots[slot] : NULL;
    return allocation && address < (uintptr_t)allocation->bytes + allocation->size + MARGIN ? allocation : NULL;
}

static void note_written(Allocation *allocation, size_t offset, size_t size) {
    allocation->written_start = MIN(allocation->written_start, offset);
    allocation->written_end = MAX(allocation->written_end, offset + size);
    allocation->changed = true;
    if (allocation->last_seen) memcpy(allocation->last_seen + offset, allocation->bytes + offset, size);
}

Allocation *memory_allocate_variable(const PtxVariable *variable, MemoryKind kind) {
    Allocation *allocation = variable->size ? memory_allocate(variable->size, kind) : NULL;
    if (!allocation) return NULL;
    allocation->variable = variable;
    memory_fill(allocation->bytes, 0, 1, variable->size);
    if (variable->initial) memory_copy(allocation->bytes, variable->initial, variable->size);
    VEC_EACH (relocation, variable->relocations) memset(allocation->shadow + relocation->offset, BYTE_UNKNOWN, 8);
    allocation->changed = false;
    return allocation;
}

/* Marks the bytes that the host has changed directly. One that got its old value again is missed and so stays
 * unknown, unless the rest of its word changed. */
static void follow_host_writes(Allocation *allocation) {
    const uint8_t *now = allocation->bytes, *before = allocation->last_seen;
    if (!before || memcmp(now, before, allocation->size) == 0) return;
    for (size_t word = 0; word < allocation->size; word += 4) {
        size_t size = MIN(4, allocation->size - word), changes = 0;
        for (size_t i = word; i < word + size; i++) {
            if (now[i] == before[i]) continue;
            allocation->shadow[i] = BYTE_KNOWN;
            changes++;
        }
        if (changes == 3) memset(allocation->shadow + word, BYTE_KNOWN, size);
        if (changes) note_written(allocation, word, size);
        /* We do not see the host's reads, and what it wrote after a kernel may come from them. */
        if (changes && allocation->family) memory.results_read = true;
    }
}

static bool holds(const Allocation *allocation, const void *start, size_t size) {
    size_t offset = (uintptr_t)start - (uintptr_t)allocation->bytes;
    return offset <= allocation->size && size <= allocation->size - offset;
}

bool memory_copy(void *to, const void *from, size_t size) {
    Allocation *target = memory_near((uintptr_t)to), *source = memory_near((uintptr_t)from);
    if (size == 0) return true;
    if (!to || !from || (target && !holds(target, to, size)) || (source && !holds(source, from, size))) return false;
    if (source) follow_host_writes(source);
    const uint8_t *states = source ? source->shadow + ((const uint8_t *)from - source->bytes) : NULL;
    bool host_sees = !target || target->kind == MEMORY_PINNED;
    if (states && source->family && host_sees &&
        (memchr(states, BYTE_UNKNOWN, size) || memchr(states, BYTE_STALE, size)))
        memory.results_read = true;
    memmove(to, from, size);
    if (!target) return true;
    size_t offset = (size_t)((uint8_t *)to - target->bytes);
    if (states)
        memmove(target->shadow + offset, states, size);
    else
        memset(target->shadow + offset, BYTE_KNOWN, size);
    if (source && source->skipped_kernel) target->skipped_kernel = source->skipped_kernel;
    if (source && !target->family) target->family = source->family;
    note_written(target, offset, size);
    return true;
}

bool memory_fill(void *to, uint32_t value, unsigned value_size, size_t size) {
    Allocation *target = memory_near((uintptr_t)to);
    if (!target || !holds(target, to, size)) return size == 0;
    size_t offset = (size_t)((uint8_t *)to - target->bytes);
    if (value_size == 1)
        memset(to, (uint8_t)value, size);
    else
        for (size_t at = 0; at + value_size <= size; at += value_size) memcpy((uint8_t *)to + at, &value, value_size);
    memset(target->shadow + offset, BYTE_KNOWN, size);
    note_written(target, offset, size);
    return true;
}

bool memory_results_were_read(void) { return memory.results_read; }

void memory_find_pointers(Arena *arena, Allocations *found, const uint8_t *bytes, size_t size) {
    for (size_t at = 0; at + 8 <= size; at += 4) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        Allocation *allocation = memory_near(word);
        if (allocation && (!found->count || VEC_LAST(*found) != allocation)) VEC_PUSH(arena, *found, allocation);
    }
}

Allocations memory_reachable(Arena *arena, Allocations roots) {
    Allocations reached = {0};
    memory.last_mark++;
    for (size_t i = 0; i < roots.count; i++) {
        Allocation *allocation = roots.at[i];
        if (allocation->mark == memory.last_mark) continue;
        allocation->mark = memory.last_mark;
        VEC_PUSH(arena, reached, allocation);
        follow_host_writes(allocation);
        /* Direct writes to memory that is too large to follow may be anywhere. */
        bool anywhere = allocation->kind != MEMORY_DEVICE && !allocation->last_seen;
        size_t start = anywhere ? 0 : allocation->written_start / 8 * 8,
               end = anywhere ? allocation->size : allocation->written_end;
        if (start < end) memory_find_pointers(arena, &roots, allocation->bytes + start, end - start);
    }
    return reached;
}

static void make_stale(Allocation *allocation, const char *kernel) {
    follow_host_writes(allocation);
    allocation->changed = true;
    if (allocation->written_start >= allocation->written_end) return;
    uint8_t *end = allocation->shadow + allocation->written_end,
            *state = allocation->shadow + allocation->written_start;
    state = memchr(state, BYTE_KNOWN, (size_t)(end - state));
    if (!state) return;
    allocation->skipped_kernel = kernel;
    for (; state < end; state++)
        if (*state == BYTE_KNOWN) *state = BYTE_STALE;
}

void memory_skip_kernel(const Allocations *reachable, const char *kernel) {
    uint64_t mark = ++memory.last_mark;
    g_autoptr(GHashTable) families = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; reachable && i < reachable->count; i++) {
        reachable->at[i]->mark = mark;
        if (reachable->at[i]->family) g_hash_table_add(families, GSIZE_TO_POINTER(reachable->at[i]->family));
    }
    for (unsigned slot = 0; slot < memory.used_slots; slot++) {
        Allocation *allocation = memory.slots[slot];
        if (!allocation || (allocation->variable && allocation->variable->space == PTX_CONST)) continue;
        if (reachable && allocation->mark != mark &&
            !g_hash_table_contains(families, GSIZE_TO_POINTER(allocation->family)))
            continue;
        make_stale(allocation, kernel);
        allocation->family = mark;
    }
}
