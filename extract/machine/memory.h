/* What memory holds. A key names a byte among all the machine's memory: it is the address itself for global memory,
 * parameters and constants, and otherwise made by the macros here. */
#ifndef WARPSPIN_EXTRACT_MACHINE_MEMORY_H
#define WARPSPIN_EXTRACT_MACHINE_MEMORY_H
#include "extract/machine/machine.h"

#define SHARED_KEY(cta, address) (UINT64_C(1) << 60 | (uint64_t)(cta) << RANK_SHIFT | (address))
#define LOCAL_KEY(offset) (UINT64_C(2) << 60 | (offset))

static inline bool is_shared_key(uint64_t key) { return key >> 60 == SHARED_KEY(0, 0) >> 60; }
static inline bool is_local_key(uint64_t key) { return key >= LOCAL_KEY(0); }
/* The same key for one shared address in all CTAs, since what is learnt of one holds for all. */
static inline uint64_t common_key(uint64_t key) {
    return is_shared_key(key) ? SHARED_KEY(0, key & low_bits(RANK_SHIFT)) : key;
}

/* Both take up to 8 bytes. A store returns whether they change. */
Value memory_load(Machine *machine, uint64_t key, unsigned size);
bool memory_store(Machine *machine, uint64_t key, unsigned size, Value value);
/* The instruction at `pc` has stored values that were not computed. */
void memory_skip(Machine *machine, uint64_t key, uint64_t size, uint32_t pc);
/* The bytes now hold anything. */
void memory_clobber(Machine *machine, uint64_t key, uint64_t size);
void memory_copy(Machine *machine, uint64_t to, uint64_t from, uint64_t size);
bool memory_is_untouched(Machine *machine, uint64_t key);
/* At the end of a run: fills in the extraction's stores. */
void memory_find_stores(Machine *machine);
/* Notes that values are needed of global bytes which the launch does not give. Returns the taint that they get. */
unsigned memory_note_unknown(Machine *machine, Interval bytes);
/* Notes that values are needed which the launch does give. */
void memory_note_given(Machine *machine, const Area *area);

/* How often an object, named by the key of its first byte, has been written. */
void memory_count_write(Machine *machine, uint64_t object_key);
uint32_t memory_writes(const Machine *machine, uint64_t object_key);

/* What bytes hold that the kernel has not written. */
Value launch_value(Machine *machine, uint64_t key, unsigned size);

#endif
