/* The state in which a model's messages become a skeleton. */
#ifndef WARPSPIN_SKETCH_READER_H
#define WARPSPIN_SKETCH_READER_H
#include "models/messages.h"
#include "skeleton/stripes.h"
#include "skeleton/xml/check.h"
#include "sketch/listing.h"

/* Where global addresses start in the skeleton. */
#define MODEL_GLOBAL_START (UINT64_C(1) << 24)

/* An element of an array that a sketch declares. */
typedef struct {
    int type; /* ITEM_* */
    int address;
    uint32_t size; /* in cells, for tensor memory */
} Item;

/* A pair of accesses of which the model says what the solver found, by their identities. */
typedef struct {
    int verb;
    uint32_t first, second;
} Fact;

/* An access with an identity. */
typedef struct {
    uint32_t identity, cta, warp;
    size_t index;
} KnownAccess;

typedef struct {
    Arena *arena;
    Diag *diag;
    const char *path;
    const Transcript *transcript;
    Skeleton *skeleton;
    const Message *message; /* the statement at hand; its clauses follow it */
    VEC(Item) items;
    VEC(Reach) reaches; /* by shape */
    Map footprints;     /* by number: 1 + its shape */
    Map sites;
    Map placements; /* by CTA: its SM */
    Strings source_files;
    VEC(Fact) facts;
    VEC(KnownAccess) known;
    Lanes last_lanes;
    size_t speaker; /* the warp, counted through all CTAs, whose statements these are */
    Lanes active_lanes;
    int exit_ptx_line; /* or 0 */
    bool has_ended, has_ops;
} Reader;

static inline Loc reader_place(const Reader *reader) { return (Loc){reader->path, reader->message->line, 0}; }
#define REFUSE(format, ...)                                                                                            \
    diag_error(reader->diag, reader_place(reader), "%s " format, reader->message->name, __VA_ARGS__)

/* statement.c */
/* False, with an error, unless the value lies in the range and is a multiple of `step`. */
bool is_within(Reader *reader, int64_t value, const char *what, int64_t least, int64_t most, int64_t step);
/* The index of the shape with these runs. */
uint32_t add_shape(Reader *reader, const Run *runs, size_t count);
/* Adds the ops of the statement at hand, which has so many clauses. */
bool read_statement(Reader *reader, size_t clauses);

/* misuse.c */
/* Puts a fault before each op of the warp that is wrong in any schedule. `index` is the warp's in its CTA. */
void add_misuses(Reader *reader, Warp *warp, uint32_t index);

/* settle.c */
/* Gives the ops all that follows from a run of them. Until then, an op has what promela/model_ops.h says. */
void settle_ops(Reader *reader);

#endif
