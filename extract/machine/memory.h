/* Memory: where addresses lead, what the bytes hold, and the footprints of accesses. */
#ifndef WARPSPIN_EXTRACT_MACHINE_MEMORY_H
#define WARPSPIN_EXTRACT_MACHINE_MEMORY_H
#include "extract/machine/machine.h"

typedef struct {
    Space space;     /* SPACE_ANY for memory that no other thread can write */
    RunningCta *cta; /* the owner of shared memory */
    uint64_t address;
    uint64_t key;        /* names the byte among all the machine's memory */
    uint64_t start, end; /* of the object around it, as addresses */
} Place;

static inline uint64_t object_key(const Place *place) { return place->key - (place->address - place->start); }

typedef VEC(Run) Runs;

/* places.c */
Value address_of(const Step *step, unsigned index, unsigned lane);
/* False if no object holds the address. */
bool find_place(const Step *step, StateSpace state, uint64_t address, unsigned lane, Place *place);
/* As find_place, but reports an access that is misaligned or does not fit. */
bool check_place(Step *step, StateSpace state, uint64_t address, unsigned lane, uint64_t size, unsigned align,
                 Place *place);
/* The same for an address operand, which must be known. */
bool operand_place(Step *step, unsigned index, unsigned lane, StateSpace state, uint64_t size, unsigned align,
                   Place *place);
/* The same offset in the CTA of another rank; false, with a fault, if there is none. */
bool place_in_rank(Step *step, unsigned rank, Place *place);
/* Sorts the runs, merges those that touch and have the same lanes, and returns their shape. */
uint32_t shape_of(Machine *machine, Run *runs, size_t count);
uint32_t solid_shape(Machine *machine, uint64_t size);
/* Emits `access` with its shape at the place, and forgets the values that a write replaces unless `keeps_values`. */
void record_access(Step *step, Op access, const Place *place, bool keeps_values);

/* pointers.c */
/* Where unknown data chooses between pointers to different objects, splits the scenario. Returns the address that is
 * left, which has one object. */
Value settle_object(Step *step, StateSpace state, unsigned lane, Value address);

/* cells.c */
/* Both take up to 8 bytes. */
Value memory_load(Machine *machine, uint64_t key, unsigned size);
bool memory_store(Machine *machine, uint64_t key, unsigned size, Value value);
/* The instruction at `pc` has stored values that were not computed. */
void memory_skip(Machine *machine, uint64_t key, uint64_t size, uint32_t pc);
/* The bytes now hold anything. */
void memory_clobber(Machine *machine, uint64_t key, uint64_t size);
void memory_copy(Machine *machine, uint64_t to, uint64_t from, uint64_t size);
bool memory_is_untouched(Machine *machine, uint64_t key);
#define SHARED_KEY(cta, address) (UINT64_C(1) << 60 | (uint64_t)(cta) << RANK_SHIFT | (address))
#define LOCAL_KEY(offset) (UINT64_C(2) << 60 | (offset))

/* access.c */
/* An unknown address is followed to the value at each place that it may name, up to this many. */
enum { MOST_CANDIDATES = 64 };
/* Each lane's place for an access of `size` bytes at an address operand. */
typedef struct {
    Place places[WARP_SIZE];
    Value addresses[WARP_SIZE];
    uint64_t spans[WARP_SIZE]; /* the bytes from its place that a lane may touch */
    Lanes valid, unsure /* of these the address is unknown */;
    unsigned size;
    bool unbounded;
} Spread;
void spread_places(Step *step, Lanes lanes, unsigned index, StateSpace state, unsigned size, Spread *spread);
void record_spread(Step *step, Op access, const Spread *spread, bool keeps_values);

/* bounds.c */
/* Finds the object of a lane's unknown address, and the bytes of it that the lane may touch. */
bool bound_address(Step *step, StateSpace state, unsigned lane, Spread *spread);
/* Reports the inputs that take the `unsure` lanes out of their objects, or misalign them. */
void check_unknown_addresses(Step *step, Spread *spread);

/* agreement.c */
/* Equal for atomics and reductions that commute. */
uint32_t operation_tag(const Step *step);
/* Equal for stores that write equal values wherever both write; 0 if that is not known. */
uint32_t value_tag(const Step *step, const Spread *spread, const Operand *values);
/* Gives a store its tag, and marks it if its own lanes write one value to one place. */
void compare_values(Step *step, const Spread *spread, const Operand *values, Op *access);
/* Keeps what the op just emitted writes, if its values are to be compared. */
void keep_written(Step *step, const Spread *spread, const Op *op);

/* matrices.c */
typedef struct {
    uint64_t descriptor;
    bool is_tcgen05, is_mn_major;
    unsigned rows, depth_bytes, element_bytes;
} Matrix;
/* Records the read of a matrix from a CTA's shared memory. */
void read_matrix(Step *step, Op access, RunningCta *cta, Matrix matrix);
uint64_t swizzled(uint64_t address, unsigned width, unsigned atom);

#endif
