/* A launch: the shape of the grid, the device, and what is known of the parameters and of global memory. */
#ifndef WARPSPIN_LAUNCH_LAUNCH_H
#define WARPSPIN_LAUNCH_LAUNCH_H
#include "base/interval.h"
#include "extract/ptx/module.h"
#include "skeleton/named_role.h"

/* Global addresses lie in [GLOBAL_START, GLOBAL_END). Captures and flags use those below GLOBAL_RESERVED; the rest
 * is for the module's variables and for the buffers of omitted pointers. */
#define GLOBAL_START (UINT64_C(1) << 40)
#define GLOBAL_RESERVED (UINT64_C(1) << 48)
#define GLOBAL_END (UINT64_C(1) << 56)
/* Within that rest: the blocks that kernels allocate, the variables of a workload, the counters that order launches
 * which run together, and the buffers of omitted pointers. */
#define LAUNCH_HEAP ((Interval){UINT64_C(1) << 51, LAUNCH_HOMES})
#define LAUNCH_HOMES (UINT64_C(1) << 52)
#define LAUNCH_GATES (UINT64_C(1) << 53)
#define OMITTED_START (UINT64_C(1) << 55)
/* How far from its address a buffer of unknown size may be used. */
#define UNSIZED_REACH (UINT64_C(1) << 35)

/* Bytes whose value is known. */
typedef struct {
    uint64_t offset, size;
    const uint8_t *bytes; /* NULL for zeros */
} Extent;

/* `count` integers of `size` bytes. Each is unknown but lies in [low, high], as signed numbers if low is negative. */
typedef struct {
    uint64_t offset;
    unsigned size;
    int64_t low, high;
    uint64_t count;
} Bounds;

static inline uint64_t bounds_bytes(const Bounds *bounds) { return bounds->size * bounds->count; }

/* Bytes outside every extent are unknown. A later extent overrides an earlier one, and bounds override both. */
typedef struct {
    VEC(Extent) extents;
    VEC(Bounds) bounds;
} Contents;

typedef struct {
    bool given; /* false: omitted, which is an error only if its value matters */
    Contents contents;
    uint64_t size;      /* of the parameter that it was made for; 0 if not stated */
    const char *type;   /* likewise, or NULL; it only decides how the value is written */
    bool is_uncomputed; /* a kernel gave it, so its unknown bytes are no free input */
} Argument;
typedef VEC(Argument) Arguments;

/* `size` bytes of a multicast buffer, from `at`, stand for those at `address` on one device. */
typedef struct {
    uint64_t at, size, address;
} MulticastMember;
typedef VEC(MulticastMember) MulticastMembers;

typedef struct {
    const char *name;   /* what reports and --pin call it */
    const char *symbol; /* the module's .global or .const variable whose initializer it replaces, or NULL */
    uint64_t address;   /* with a symbol: 0, unless the host took its address, and it must lie there */
    uint64_t size;      /* 0 if not known */
    Contents contents;
    bool is_untouched;        /* with a symbol: nothing has written the variable since its module was loaded */
    MulticastMembers members; /* what multimem instructions reach through it */
} Buffer;
typedef VEC(Buffer) Buffers;

/* Where a module's variable lies in all launches of a workload. */
typedef struct {
    const PtxVariable *variable;
    uint64_t address;
} Home;

/* Bytes that an earlier kernel may have written, with values that are not known. They are no free input. */
typedef struct {
    Interval bytes;
    const char *kernel; /* mangled */
} Uncomputed;

/* One of several launches that run together. */
enum { MOST_MEMBERS = 16 };
typedef struct {
    const PtxFunction *kernel;
    const struct Launch *launch;
    unsigned device;
    uint32_t first_cta;
    /* A bit for each member that ends before this one starts, and before its griddepcontrol.wait returns. */
    uint32_t starts_after, waits_for;
} LaunchMember;

typedef struct Launch {
    const char *kernel; /* mangled */
    const char *ptx_path;
    const char *ptx_file; /* as the launch file names it; once complete, `ptx_path` is what reports call it */
    const char *path;     /* the XML file that it was read from, or NULL */
    const char *label;    /* of a swept capture: the program's flag and its value, such as "--k=64"; or NULL */
    Strings notes;        /* what the capture assumed; a verdict must state them */
    const char *refusal;  /* why no device would start it, where it is checked all the same; or NULL */
    uint32_t grid[3], block[3], cluster[3]; /* grid counts CTAs */
    uint32_t preferred_cluster[3];          /* 0 if none */
    uint32_t shared;                        /* dynamic bytes */
    bool cooperative;
    bool explicit_cluster; /* the launch or the PTX names a cluster size, even one of 1 */
    unsigned arch, sms;
    unsigned registers;     /* per thread; 0 if not stated */
    bool registers_are_cap; /* they come from .maxnreg, and ptxas may use fewer */
    int carveout;           /* KiB; -1 for the largest */
    Arguments arguments;
    Buffers buffers;
    NamedRoles roles;

    /* What a check adds. None of it is stored. */
    bool leaves_out_global;     /* for a proof of the protocol alone */
    const uint32_t *whole_grid; /* if not NULL, what the kernel sees; `grid` is then its first clusters */

    /* What a workload adds. None of it is stored. */
    VEC(Home) homes;
    VEC(Uncomputed) uncomputed;
    /* If there are any, the grid is their CTAs one after another, and the arguments are theirs likewise. */
    VEC(LaunchMember) members;
} Launch;

static inline uint32_t launch_clusters(const Launch *launch) {
    uint32_t clusters = 1;
    for (int axis = 0; axis < 3; axis++) clusters *= launch->grid[axis] / launch->cluster[axis];
    return clusters;
}

static inline bool launch_has_bounds(const Launch *launch) {
    VEC_EACH (argument, launch->arguments)
        if (argument->contents.bounds.count) return true;
    return false;
}

static inline uint32_t launch_ctas(const Launch *launch) { return launch->grid[0] * launch->grid[1] * launch->grid[2]; }
/* The member that a CTA belongs to; NULL if the launch has none. */
const LaunchMember *launch_member_at(const Launch *launch, uint32_t cta);
/* The launch as that CTA sees it. */
const Launch *launch_seen_by(const Launch *launch, uint32_t cta);
/* How many members each multicast buffer has; 0 if there is none, or if they differ. */
unsigned launch_replicas(const Launch *launch);
/* What a multicast address stands for in the member of this number, from 1; 0 if it is no such address. */
uint64_t launch_replica_address(const Launch *launch, uint64_t address, unsigned replica);
/* The earlier kernel that leaves some of these bytes unknown, or NULL. */
const char *launch_earlier_writer(const Launch *launch, Interval bytes);

/* One launch flag as typed, without its dashes: {"arg", "2=zeros:64"}. A switch has a NULL value. */
typedef struct {
    const char *name, *value;
} LaunchFlag;
typedef VEC(LaunchFlag) LaunchFlags;

typedef struct {
    const char *name;
    const char *placeholder; /* NULL for a switch */
    const char *help;
} LaunchFlagInfo;
/* Every launch flag; a NULL name ends the table. */
extern const LaunchFlagInfo launch_flag_table[];

/* What is wrong with a launch that no device would start. */
typedef enum {
    REFUSED_NOT,
    REFUSED_TARGET,
    REFUSED_SIZE,   /* of the block or the grid, for any kernel */
    REFUSED_BOUNDS, /* of the block, for this kernel */
    REFUSED_CLUSTER,
    REFUSED_SHARED,
    REFUSED_REGISTERS,
    REFUSED_COOPERATIVE,
} Refusal;

/* The part of launch_complete that concerns the device and the shape. A refusal fills diag. */
Refusal launch_complete_shape(Arena *arena, Diag *diag, Launch *launch, const PtxModule *module,
                              const PtxFunction *kernel);

/* Applies the flags over `launch` (zeroed, or read from XML), fills in every default, and checks the result against
 * the kernel and the device. Afterwards there is one argument for each parameter of the kernel. */
bool launch_complete(Arena *arena, Diag *diag, Launch *launch, const LaunchFlags *flags, const PtxModule *module,
                     const PtxFunction *kernel);

/* The launch in words, on one line: "grid 12, block 384, 199680 bytes of dynamic shared memory, sm_100 with 148 SMs".
 */
const char *launch_describe(Arena *arena, const Launch *launch);

/* NULL if there is none. */
Buffer *launch_find_buffer(const Launch *launch, const char *name);

/* Launch XML. In the file, ptx_path (which may be NULL) is relative to the file's folder. */
bool launch_read(Arena *arena, Diag *diag, const char *path, Launch *launch);
bool launch_write(Diag *diag, const Launch *launch, const char *path);
/* Equal for launches that say the same, their notes aside. */
const char *launch_digest(Arena *arena, const Launch *launch);

/* The launch files of a capture folder, in the order of their launches. It is an error if there is none. */
bool launch_list(Arena *arena, Diag *diag, const char *folder, Strings *paths);

#endif
