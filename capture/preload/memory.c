#include "capture/preload/memory.h"

#include "capture/preload/api.h"
#include "capture/preload/pageable.h"
#include "capture/preload/results.h"
#include "capture/preload/session.h"
#include "capture/preload/threads.h"
#include "capture/preload/veils.h"
#include <errno.h>
#include <sys/mman.h>

/* Each allocation starts a slot of 4 GiB, at the same address in every run. Neither half of such an address looks
 * like a common integer, so data is seldom mistaken for a pointer. A pointer within MARGIN still counts. */
#define FIRST_SLOT UINT64_C(0x117190000000)
#define SLOT_SIZE (UINT64_C(1) << 32)
#define MARGIN (UINT64_C(1) << 28)
enum { SLOTS = 15000 };

enum { LARGEST_FOLLOWED = 64 << 20, LARGEST_ELEMENT = 16 };
/* Beyond so many runs of changed bytes in an allocation, the last one covers the rest. */
enum { MOST_CHANGED_RUNS = 4096 };
/* So many watches of an allocation are merged into one. */
enum { MOST_WATCHES = 1024, PAGE = 4096 };

static struct {
    Allocation *slots[SLOTS];
    Vacancy vacancies[SLOTS];
    unsigned used_slots, registrations;
    Allocations host_visible, registered;
    ByteRanges host_writes;
    uint64_t last_mark, write_count;
    bool results_read;
} memory;

static unsigned slots_for(size_t size) { return (unsigned)((size + 2 * MARGIN + SLOT_SIZE - 1) / SLOT_SIZE); }

static size_t allocation_count(void) { return memory.used_slots + memory.registered.count; }

/* NULL for an empty slot. */
static Allocation *allocation_at(size_t index) {
    return index < memory.used_slots ? memory.slots[index] : memory.registered.at[index - memory.used_slots];
}

static void *map_zeros(uint64_t address, size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    void *mapped =
        mmap((void *)address, size, PROT_READ | PROT_WRITE, flags, -1, 0); // NOLINT(performance-no-int-to-ptr)
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* With no stream, any freed slot will do. */
static bool is_available(unsigned slot, const Allocator *allocator, const void *stream) {
    if (memory.slots[slot] && !memory.slots[slot]->is_freed) return false;
    return !stream || reuse_is_allowed(memory.vacancies[slot], allocator, stream);
}

/* They end beyond SLOTS if there is no room. */
static unsigned find_slots(unsigned count, const Allocator *allocator, const void *stream) {
    unsigned slot = 0;
    for (unsigned end = 0; end < slot + count && end < SLOTS; end++)
        if (!is_available(end, allocator, stream)) slot = end + 1;
    return slot;
}

static Allocation *new_allocation(Allocation fields) {
    Allocation *allocation = g_memdup2(&fields, sizeof fields);
    allocation->device = host_thread()->device;
    allocation->last_thread = host_thread();
    allocation->written_start = fields.size;
    if (fields.kind == MEMORY_DEVICE) return allocation;
    VEC_PUSH(session()->arena, memory.host_visible, allocation);
    if (fields.size > LARGEST_FOLLOWED) return allocation;
    if (!fields.is_registered) memset(fields.bytes, UNWRITTEN, fields.size);
    allocation->last_seen = g_memdup2(fields.bytes, fields.size);
    return allocation;
}

static void take_out(Allocations *list, const Allocation *allocation) {
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i] == allocation) list->at[i] = list->at[--list->count];
}

static void forget_pointers(Allocation *allocation) { g_clear_pointer(&allocation->pointers, g_array_unref); }

static void discard(Allocation *allocation) {
    veils_lift(allocation, interval_at(0, allocation->size));
    forget_pointers(allocation);
    take_out(&memory.host_visible, allocation);
    take_out(&memory.registered, allocation);
    if (!allocation->is_registered) {
        for (unsigned i = 0; i < slots_for(allocation->size); i++) memory.slots[allocation->slot + i] = NULL;
        munmap(allocation->bytes, allocation->size);
    }
    munmap(allocation->shadow, allocation->size);
    if (allocation->mirror) munmap(allocation->mirror, allocation->size);
    g_free(allocation->last_seen);
    g_free(allocation);
}

Allocation *memory_allocate_in_stream(size_t size, MemoryKind kind, const void *stream) {
    if (size > PRETENDED_MEMORY) return NULL;
    unsigned count = slots_for(size);
    Allocator *allocator = reuse_note_allocation();
    unsigned slot = find_slots(count, allocator, stream);
    if (slot + count > SLOTS) slot = find_slots(count, allocator, NULL);
    bool has_room = slot + count <= SLOTS;
    for (unsigned i = slot; has_room && i < slot + count; i++)
        if (memory.slots[i]) discard(memory.slots[i]);
    errno = ENOMEM;
    uint8_t *shadow = has_room ? map_zeros(0, size) : NULL;
    uint8_t *bytes = shadow ? map_zeros(FIRST_SLOT + slot * SLOT_SIZE, size) : NULL;
    if (!bytes) {
        session_tell(EVENT_PROBLEM, "an allocation of %zu bytes failed (the limit is %d at once): %s", size, SLOTS,
                     g_strerror(errno));
        if (shadow) munmap(shadow, size);
        return NULL;
    }
    Allocation *allocation =
        new_allocation((Allocation){.bytes = bytes, .shadow = shadow, .size = size, .kind = kind, .slot = slot});
    allocation->allocator = allocator;
    for (unsigned i = slot; i < slot + count; i++) memory.slots[i] = allocation;
    memory.used_slots = MAX(memory.used_slots, slot + count);
    return allocation;
}

Allocation *memory_allocate(size_t size, MemoryKind kind) {
    return memory_allocate_in_stream(size, kind, host_thread());
}

static void note_freed(const Allocation *allocation, const void *by) {
    if (allocation->is_registered) return;
    Vacancy vacancy = reuse_note_free(allocation->allocator, by);
    for (unsigned i = 0; i < slots_for(allocation->size); i++) memory.vacancies[allocation->slot + i] = vacancy;
}

void memory_release(Allocation *allocation) {
    note_freed(allocation, host_thread());
    discard(allocation);
}

void memory_release_in_stream(Allocation *allocation, const void *stream) {
    note_freed(allocation, stream);
    memory_forget(allocation);
    allocation->is_freed = true;
}

void memory_forget(Allocation *allocation) {
    veils_lift(allocation, interval_at(0, allocation->size));
    if (allocation->kind == MEMORY_DEVICE) madvise(allocation->bytes, allocation->size, MADV_DONTNEED);
    madvise(allocation->shadow, allocation->size, MADV_DONTNEED);
    allocation->written_start = allocation->size;
    allocation->written_end = 0;
    forget_pointers(allocation);
}

/* The bytes stay, for the pointers among them. */
void memory_share(Allocation *allocation) {
    madvise(allocation->shadow, allocation->size, MADV_DONTNEED);
    allocation->is_shared = true;
    if (!allocation->family) allocation->family = ++memory.last_mark;
    if (!allocation->last_kernel) allocation->last_kernel = "(another process)";
}

bool memory_has_shared(uint64_t id) {
    for (unsigned slot = 0; slot < memory.used_slots; slot++) {
        const Allocation *allocation = memory.slots[slot];
        if (allocation && !allocation->is_freed && allocation->share_id == id) return true;
    }
    return false;
}

static bool is_in_slots(uint64_t address) { return (address + MARGIN - FIRST_SLOT) / SLOT_SIZE < SLOTS; }

Allocation *memory_near(uint64_t address) {
    if (is_in_slots(address)) {
        Allocation *allocation = memory.slots[(address + MARGIN - FIRST_SLOT) / SLOT_SIZE];
        return allocation && address < (uintptr_t)allocation->bytes + allocation->size + MARGIN ? allocation : NULL;
    }
    VEC_EACH (allocation, memory.registered)
        if (address - (uintptr_t)(*allocation)->bytes < (*allocation)->size) return *allocation;
    return NULL;
}

Allocation *memory_to_free(const void *pointer) {
    Allocation *allocation = memory_near((uintptr_t)pointer);
    if (!allocation || allocation->bytes != pointer || allocation->openings) return NULL;
    return allocation->variable || allocation->is_registered || allocation->is_freed || allocation->is_object
               ? NULL
               : allocation;
}

Allocation *memory_register(void *bytes, size_t size) {
    if (memory_near((uintptr_t)bytes)) return NULL;
    VEC_EACH (other, memory.registered)
        if ((uintptr_t)(*other)->bytes - (uintptr_t)bytes < size) return NULL;
    uint8_t *shadow = map_zeros(0, size);
    if (!shadow) return NULL;
    Allocation *allocation = new_allocation((Allocation){.bytes = bytes,
                                                         .shadow = shadow,
                                                         .size = size,
                                                         .kind = MEMORY_PINNED,
                                                         .slot = SLOTS + memory.registrations++,
                                                         .is_registered = true});
    /* More words are pointers now. */
    for (unsigned slot = 0; slot < memory.used_slots; slot++)
        if (memory.slots[slot]) forget_pointers(memory.slots[slot]);
    VEC_EACH (other, memory.registered) forget_pointers(*other);
    VEC_PUSH(session()->arena, memory.registered, allocation);
    if (!allocation->last_seen) return allocation;
    memset(shadow, BYTE_KNOWN, size);
    allocation->written_start = 0;
    allocation->written_end = size;
    allocation->has_known_bytes = true;
    return allocation;
}

static Interval page_part(uint64_t start, uint64_t end) {
    return (Interval){start, MIN(end, (start / PAGE + 1) * PAGE)};
}

/* Pages that are equal are not written, so that zeros take no room. */
static void update_mirror(Allocation *allocation, Interval bytes) {
    for (uint64_t at = bytes.start, size; at < bytes.end; at += size) {
        size = page_part(at, bytes.end).end - at;
        if (memcmp(allocation->mirror + at, allocation->bytes + at, size) != 0)
            memcpy(allocation->mirror + at, allocation->bytes + at, size);
    }
}

static void note_written(Allocation *allocation, size_t offset, size_t size) {
    allocation->written_start = MIN(allocation->written_start, offset);
    allocation->written_end = MAX(allocation->written_end, offset + size);
    allocation->changed = true;
    allocation->last_write = ++memory.write_count;
    allocation->has_known_bytes = true;
    if (allocation->is_shared) memset(allocation->shadow + offset, BYTE_UNKNOWN, size);
    forget_pointers(allocation);
    if (allocation->last_seen) memcpy(allocation->last_seen + offset, allocation->bytes + offset, size);
    if (allocation->mirror) update_mirror(allocation, interval_at(offset, size));
}

Allocation *memory_allocate_variable(const PtxVariable *variable, MemoryKind kind) {
    Allocation *allocation = variable->size ? memory_allocate(variable->size, kind) : NULL;
    if (!allocation) return NULL;
    allocation->variable = variable;
    memory_fill(allocation->bytes, 0, 1, variable->size);
    if (variable->initial) memory_copy(allocation->bytes, variable->initial, variable->size, &(CopyOutcome){0});
    VEC_EACH (relocation, variable->relocations) memset(allocation->shadow + relocation->offset, BYTE_UNKNOWN, 8);
    allocation->changed = false;
    allocation->last_write = 0;
    return allocation;
}

/* `first_run` is the index of the allocation's first run. Changes in neighbouring words are one run. */
static void note_host_write(const uint8_t *byte, size_t first_run) {
    size_t runs = memory.host_writes.count - first_run;
    ByteRange *last = runs ? &VEC_LAST(memory.host_writes) : NULL;
    if (last && (runs == MOST_CHANGED_RUNS || (uintptr_t)byte / 4 <= (last->address + last->size - 1) / 4 + 1))
        last->size = (uintptr_t)byte + 1 - last->address;
    else
        memory_add_host_write((ByteRange){.address = (uintptr_t)byte, .size = 1});
}

/* Finds the host's writes to those of the bytes that are watched. They count for order, and make no byte known. */
static void look_at_watched(Allocation *allocation, Interval bytes) {
    VEC_EACH (watch, allocation->watches) {
        Interval both = interval_common(watch->bytes, bytes);
        size_t first_run = memory.host_writes.count;
        for (uint64_t at = both.start, size; at < both.end; at += size) {
            size = page_part(at, both.end).end - at;
            if (memcmp(allocation->mirror + at, allocation->bytes + at, size) == 0) continue;
            for (uint64_t i = at; i < at + size; i++)
                if (allocation->mirror[i] != allocation->bytes[i]) note_host_write(allocation->bytes + i, first_run);
            memcpy(allocation->mirror + at, allocation->bytes + at, size);
        }
    }
}

static void start_watching(Allocation *allocation, Interval bytes) {
    if (!allocation->mirror) allocation->mirror = map_zeros(0, allocation->size);
    if (!allocation->mirror) {
        session_tell(EVENT_PROBLEM, "there is no room to watch the host's writes to %zu bytes", allocation->size);
        return;
    }
    bool merges = allocation->watches.count == MOST_WATCHES;
    for (size_t i = 0; merges && i < MOST_WATCHES; i++) {
        Interval old = allocation->watches.at[i].bytes;
        bytes = (Interval){MIN(bytes.start, old.start), MAX(bytes.end, old.end)};
    }
    look_at_watched(allocation, bytes);
    update_mirror(allocation, bytes);
    size_t kept = 0;
    VEC_EACH (old, allocation->watches)
        if (old->bytes.start < bytes.start || old->bytes.end > bytes.end) allocation->watches.at[kept++] = *old;
    allocation->watches.count = kept;
    VEC_PUSH(session()->arena, allocation->watches, (Watch){.bytes = bytes});
}

static void end_watches_before(Allocation *allocation, uint32_t item) {
    size_t kept = 0;
    VEC_EACH (watch, allocation->watches)
        if (!watch->item || watch->item >= item) allocation->watches.at[kept++] = *watch;
    allocation->watches.count = kept;
}

static void recall_put_off(Allocation *allocation) {
    VEC_EACH (range, allocation->put_off) memory_add_host_write(*range);
    allocation->put_off.count = 0;
}

/* Marks the bytes that the host has changed directly. One that got its old value again is missed and so stays
 * unknown, unless the rest of its word changed. */
static void follow_host_writes(Allocation *allocation) {
    const uint8_t *now = allocation->bytes, *before = allocation->last_seen;
    recall_put_off(allocation);
    if (!before) return look_at_watched(allocation, interval_at(0, allocation->size));
    if (memcmp(now, before, allocation->size) == 0) return;
    size_t first_run = memory.host_writes.count;
    for (size_t word = 0; word < allocation->size; word += 4) {
        size_t size = MIN(4, allocation->size - word), changes = 0;
        for (size_t i = word; i < word + size; i++) {
            if (now[i] == before[i]) continue;
            allocation->shadow[i] = BYTE_KNOWN;
            note_host_write(now + i, first_run);
            changes++;
        }
        if (changes == 3) memset(allocation->shadow + word, BYTE_KNOWN, size);
        if (changes) note_written(allocation, word, size);
        /* We do not see the host's reads, and what it wrote after a kernel may come from them. */
        if (changes && allocation->family) memory.results_read = true;
    }
}

static void use(Allocation *allocation, const void *start, size_t size) {
    Interval bytes = interval_at((uintptr_t)start - (uintptr_t)allocation->bytes, size);
    recall_put_off(allocation);
    if (allocation->last_seen)
        follow_host_writes(allocation);
    else if (allocation->kind != MEMORY_DEVICE)
        start_watching(allocation, bytes);
    veils_lift(allocation, bytes);
    allocation->is_being_used = true;
}

void memory_note_user(uint32_t item) {
    veils_note_item(item);
    pageable_note_item(item);
    VEC_EACH (allocation, memory.host_visible) {
        if (!(*allocation)->is_being_used) continue;
        (*allocation)->is_being_used = false;
        (*allocation)->last_user = item;
        VEC_EACH (watch, (*allocation)->watches)
            if (!watch->item) watch->item = item;
        (*allocation)->last_thread = host_thread();
    }
}

void memory_look_at_pageable(void) { pageable_find_writes(session()->arena, &memory.host_writes); }

void memory_look_at_all(void) {
    memory_look_at_pageable();
    VEC_EACH (allocation, memory.host_visible) follow_host_writes(*allocation);
}

void memory_look_at_used(uint32_t first_item) {
    memory_look_at_pageable();
    VEC_EACH (allocation, memory.host_visible) {
        end_watches_before(*allocation, first_item);
        if ((*allocation)->last_user >= first_item && (*allocation)->last_thread == host_thread())
            follow_host_writes(*allocation);
    }
}

ByteRanges memory_take_host_writes(void) {
    ByteRanges writes = memory.host_writes;
    memory.host_writes.count = 0;
    return writes;
}

void memory_add_host_write(ByteRange range) { VEC_PUSH(session()->arena, memory.host_writes, range); }

void memory_put_off_host_write(Allocation *allocation, ByteRange range) {
    VEC_PUSH(session()->arena, allocation->put_off, range);
}

bool memory_host_can_see_results(void) {
    VEC_EACH (allocation, memory.host_visible)
        if ((*allocation)->family) return true;
    return false;
}

bool memory_holds(const Allocation *allocation, const void *start, size_t size) {
    size_t offset = (uintptr_t)start - (uintptr_t)allocation->bytes;
    return offset <= allocation->size && size <= allocation->size - offset;
}

/* Null, or device memory that is not allocated. */
static bool is_wild(const void *pointer) {
    return !pointer || (is_in_slots((uintptr_t)pointer) && !memory_near((uintptr_t)pointer));
}

/* A copy may bring along the addresses that a skipped kernel has stored in its source. */
static void join_families(Allocation *target, const Allocation *source) {
    uint64_t old = target->family;
    if (!source->family || old == source->family) return;
    target->family = source->family;
    for (size_t i = 0; old && i < allocation_count(); i++)
        if (allocation_at(i) && allocation_at(i)->family == old) allocation_at(i)->family = source->family;
}

/* The allocation now holds what a kernel or a library's call would have computed. */
static void note_results(Allocation *target, const char *producer) {
    target->skipped_kernel = target->last_kernel = producer;
    if (!target->family) target->family = ++memory.last_mark;
}

bool memory_copy(void *to, const void *from, size_t size, CopyOutcome *outcome) {
    Allocation *target = memory_near((uintptr_t)to), *source = memory_near((uintptr_t)from);
    if (size == 0) return true;
    if (is_wild(to) || is_wild(from)) return false;
    if ((target && !memory_holds(target, to, size)) || (source && !memory_holds(source, from, size))) return false;
    if (source) use(source, from, size);
    if (target) use(target, to, size);
    const uint8_t *states = source ? source->shadow + ((const uint8_t *)from - source->bytes) : NULL;
    bool host_sees = !target || target->kind == MEMORY_PINNED;
    bool shows_results = states && source->family && host_sees &&
                         (memchr(states, BYTE_UNKNOWN, size) || memchr(states, BYTE_STALE, size));
    if (shows_results) memory.results_read = outcome->shows_results = true;
    memmove(to, from, size);
    if (!target) {
        results_note(to, shows_results ? states : NULL, size, shows_results ? source->last_kernel : NULL);
        return true;
    }
    size_t offset = (size_t)((uint8_t *)to - target->bytes);
    if (states)
        memmove(target->shadow + offset, states, size);
    else
        memset(target->shadow + offset, BYTE_KNOWN, size);
    const char *kernel = source ? NULL : results_recall(from, target->shadow + offset, size);
    if (kernel) {
        outcome->returns_results_of = kernel;
        note_results(target, kernel);
    }
    if (source && source->last_kernel) target->last_kernel = source->last_kernel;
    if (source && source->skipped_kernel) target->skipped_kernel = source->skipped_kernel;
    if (source) join_families(target, source);
    note_written(target, offset, size);
    bool brings_results = source && source->kind == MEMORY_DEVICE && source->family;
    if (brings_results && target->kind != MEMORY_DEVICE) veils_draw(target, interval_at(offset, size));
    return true;
}

bool memory_fill(void *to, uint32_t value, unsigned value_size, size_t size) {
    Allocation *target = memory_near((uintptr_t)to);
    if (!target || !memory_holds(target, to, size)) return size == 0;
    use(target, to, size);
    size_t offset = (size_t)((uint8_t *)to - target->bytes);
    if (value_size == 1)
        memset(to, (uint8_t)value, size);
    else
        for (size_t at = 0; at + value_size <= size; at += value_size) memcpy((uint8_t *)to + at, &value, value_size);
    memset(target->shadow + offset, BYTE_KNOWN, size);
    note_written(target, offset, size);
    return true;
}

bool memory_fill_unknown(void *to, size_t size, const char *call) {
    if (!memory_fill(to, 0, 1, size)) return false;
    Allocation *target = memory_near((uintptr_t)to);
    size_t offset = (size_t)((uint8_t *)to - target->bytes);
    memset(target->shadow + offset, BYTE_UNKNOWN, size);
    note_results(target, call);
    if (target->kind != MEMORY_DEVICE) veils_draw(target, interval_at(offset, size));
    return true;
}

uint64_t memory_write_count(void) { return memory.write_count; }

Allocations memory_written_since(Arena *arena, uint64_t count) {
    Allocations written = {0};
    for (size_t i = 0; i < allocation_count(); i++) {
        Allocation *allocation = allocation_at(i);
        /* A large one has several slots. */
        bool is_new = !written.count || VEC_LAST(written) != allocation;
        if (allocation && allocation->last_write > count && is_new) VEC_PUSH(arena, written, allocation);
    }
    return written;
}

bool memory_results_were_read(void) { return memory.results_read; }

/* Also those to slots that are empty now. A launch has no place for registered memory below GLOBAL_START, and small
 * integers would seem to point at it. */
static GArray *pointers_in(const uint8_t *bytes, size_t size) {
    GArray *pointers = g_array_new(false, false, sizeof(uint64_t));
    for (size_t at = 0; at + 8 <= size; at += 4) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        if (is_in_slots(word) || (word >= GLOBAL_START && memory_near(word))) g_array_append_val(pointers, word);
    }
    return pointers;
}

static void add_targets(Arena *arena, Allocations *found, const GArray *pointers) {
    for (unsigned i = 0; i < pointers->len; i++) {
        Allocation *allocation = memory_near(g_array_index(pointers, uint64_t, i));
        if (allocation && (!found->count || VEC_LAST(*found) != allocation)) VEC_PUSH(arena, *found, allocation);
    }
}

void memory_find_pointers(Arena *arena, Allocations *found, const uint8_t *bytes, size_t size) {
    g_autoptr(GArray) pointers = pointers_in(bytes, size);
    add_targets(arena, found, pointers);
}

void memory_find_distant(Arena *arena, Allocations *found, uint64_t pointer, uint64_t distance) {
    const Allocation *base = memory_near(pointer);
    for (uint64_t size = 1; base && size <= LARGEST_ELEMENT; size *= 2) {
        uint64_t address = pointer + distance * size;
        Allocation *other = memory_near(address);
        if (other && other != base && address - (uintptr_t)other->bytes < other->size) VEC_PUSH(arena, *found, other);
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
        veils_lift(allocation, interval_at(0, allocation->size));
        VEC_EACH (member, allocation->members)
            if (memory_near(member->address)) VEC_PUSH(arena, roots, memory_near(member->address));
        /* Direct writes to memory that is too large to follow may be anywhere. */
        if (allocation->kind != MEMORY_DEVICE && !allocation->last_seen) {
            memory_find_pointers(arena, &roots, allocation->bytes, allocation->size);
            continue;
        }
        size_t start = MIN(allocation->written_start / 8 * 8, allocation->written_end);
        if (!allocation->pointers)
            allocation->pointers = pointers_in(allocation->bytes + start, allocation->written_end - start);
        add_targets(arena, &roots, allocation->pointers);
    }
    return reached;
}

void memory_find_stored_objects(Arena *arena, Allocations *found, Allocations reachable) {
    g_autoptr(GHashTable) families = g_hash_table_new(NULL, NULL);
    VEC_EACH (allocation, reachable)
        if ((*allocation)->family) g_hash_table_add(families, GSIZE_TO_POINTER((*allocation)->family));
    for (unsigned slot = 0; slot < memory.used_slots; slot++) {
        Allocation *object = memory.slots[slot];
        if (object && object->is_object && g_hash_table_contains(families, GSIZE_TO_POINTER(object->family)))
            VEC_PUSH(arena, *found, object);
    }
}

static void make_stale(Allocation *allocation, const char *kernel) {
    use(allocation, allocation->bytes, allocation->size);
    allocation->changed = true;
    allocation->last_write = ++memory.write_count;
    if (!allocation->has_known_bytes || allocation->written_start >= allocation->written_end) return;
    allocation->has_known_bytes = false;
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
    for (size_t i = 0; i < allocation_count(); i++) {
        Allocation *allocation = allocation_at(i);
        if (!allocation || (allocation->variable && allocation->variable->space == PTX_CONST)) continue;
        if (reachable && allocation->mark != mark &&
            !g_hash_table_contains(families, GSIZE_TO_POINTER(allocation->family)))
            continue;
        if (!allocation->is_object) make_stale(allocation, kernel);
        allocation->family = mark;
        allocation->last_kernel = kernel;
    }
}
