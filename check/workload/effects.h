/* What other work can notice of a launch, over all its scenarios. */
#ifndef WARPSPIN_CHECK_WORKLOAD_EFFECTS_H
#define WARPSPIN_CHECK_WORKLOAD_EFFECTS_H
#include "check/check.h"
#include "extract/extract.h"

/* On a larger grid, a run of every cluster is worth avoiding. */
enum { FEW_CLUSTERS = 256 };

/* The accesses of one line to global memory that are alike in all but their bytes. */
typedef struct {
    Site site;
    uint32_t cta, warp; /* the first that makes one */
    Mode mode;
    Scope scope;
    bool reaches_system, is_async, is_noncoherent;
    bool steers;        /* it is an atomic whose result the check has followed */
    bool is_early;      /* it may come before griddepcontrol.wait has returned */
    bool is_fetch;      /* it reads through a texture; see textures.c */
    bool is_coarse;     /* it stands for all that clusters which did not run may do */
    uint32_t operation; /* equal and not 0 for updates that commute */

    Intervals possible;  /* for some data */
    Intervals witnessed; /* for data that is known to exist */
    Intervals certain;   /* for any data */
    Interval somewhere;  /* for data that is known to exist, it touches some of these */
} Access;

/* With no bytes, and in no warp. */
Access access_of_op(const Extractor *extractor, const Extraction *extraction, const Op *op);
/* "reads", and "a read". */
const char *access_verb(const Access *access);
const char *access_noun(const Access *access);
static inline bool accesses_commute(const Access *a, const Access *b) {
    return a->operation && a->operation == b->operation && a->is_async == b->is_async;
}
/* Some of `bytes` that the access touches for data that is known to exist; empty if there are none. */
Interval access_surely_touches(const Access *access, const Intervals *bytes);

/* Likewise some that two accesses of different launches both touch. */
Interval accesses_surely_meet(const Access *a, const Access *b);

/* The bytes that some accesses may touch. */
typedef struct {
    Intervals read, written;
    Intervals flags; /* those whose values steer a warp */
} Bytes;

static inline bool bytes_conflict(const Bytes *a, const Bytes *b) {
    return intervals_meet(&a->written, &b->written) || intervals_meet(&a->written, &b->read) ||
           intervals_meet(&a->read, &b->written);
}

typedef struct {
    VEC(Access) accesses;
    Bytes all, early;
    bool is_coarse;                             /* it has such accesses */
    bool waits, triggers, trigger_follows_wait; /* see Dependency */
} Footprint;

typedef struct {
    bool is_complete; /* every scenario was followed to its end */
    bool is_called_off;
    VEC(Footprint) footprints; /* if asked for: one, or one for each member of a joint launch */
    bool knows_written;        /* with no footprints, the next may still be known */
    Intervals written_buffers; /* whole ones, outside which it writes nothing */
    Intervals unknown_reads;   /* see extractor_unknown_reads */
    Intervals stuck_flags;     /* on which a warp spins for ever in some scenario */
    bool spins;                /* on a flag in global memory, at `spin_site` */
    Site spin_site;
    Intervals spun_flags;            /* all those on which it does */
    Intervals maps, unacquired_maps; /* the tensor maps in global memory that it reads */
    Site unacquired_site;
    Stores stores;              /* on which all scenarios agree */
    Intervals allocated, freed; /* blocks of the heap; only check/family/ fills these in */
} Effects;

Stores copy_of_stores(Arena *arena, const Stores *stores);
/* The bytes to which both give one value. */
Stores agreeing_stores(Arena *arena, const Stores *old, const Stores *new);

typedef struct {
    bool wants_footprints;
    bool may_be_coarse; /* so one cluster may still stand for others */
    Intervals reach;    /* then: all the bytes that the launch can touch */
    Intervals kept;     /* the bytes whose final values are wanted */
    /* Other launches may yet tell what these hold, so the check is called off if it spends scenarios on them. */
    Intervals awaited;
} EffectsRequest;

/* As check_subject. The subject's own observer still sees the check. */
bool check_with_effects(Arena *arena, Diag *diag, const Subject *subject, const CheckOptions *options,
                        const EffectsRequest *request, Report *report, Effects *effects);

/* One line of text, in which a worker hands effects to its supervisor. */
const char *effects_to_text(Arena *arena, const Effects *effects);
Effects effects_from_text(Arena *arena, const char *text);

#endif
