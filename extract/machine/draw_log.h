/* A draw is the result of a relaxed atomic, or of a hint, taken as an unknown instead of being tried in every order.
 * What holds in every order is known of it: no two tickets overlap, and no two lanes win one claim. */
#ifndef WARPSPIN_EXTRACT_MACHINE_DRAW_LOG_H
#define WARPSPIN_EXTRACT_MACHINE_DRAW_LOG_H
#include "base/intervals.h"
#include "extract/terms/solver.h"

typedef enum {
    DRAW_NONE, /* any other atomic */
    DRAW_ADD,  /* tickets, like the next two */
    DRAW_SUBTRACT,
    DRAW_INCREMENT,
    DRAW_SWAP, /* claims, like the next two */
    DRAW_EXCHANGE,
    DRAW_OR,
    DRAW_HINT
} DrawKind;

static inline bool is_ticket_kind(DrawKind kind) { return kind >= DRAW_ADD && kind <= DRAW_INCREMENT; }

/* The `parameter` is the limit of an increment, what a swap expects, or what an exchange writes. */
typedef struct {
    DrawKind kind;
    unsigned size;
    uint64_t parameter;
} DrawOperation;

/* One lane's atomic or hint. */
typedef struct {
    uint32_t pc;
    uint32_t dispenser; /* unless it is a hint, like the next */
    Value operand;      /* of a ticket, how many it takes */
    uint32_t leaf;      /* its unknown; 0 if it has none */
    Value guard, address;
    Value start; /* what the word held before the dispenser's first draw; of a hint, what it holds in this run */
    Value share; /* a ticket: how many were taken before it. A claim: the bits that it wins. */
    Value rank;  /* a ticket that a leader has drawn for a peer: how many of its share are the group's */
    Value limit; /* a ticket: how many had been taken at a later read of its counter */
    bool has_limit;
    uint32_t twins; /* the clusters that do not run, and for whose draws this one stands */
} Draw;

/* How many tickets are taken at most, and a number that divides every amount. */
typedef struct {
    uint64_t total, unit;
} Supply;

/* The words that some draws may touch, from the first of those until something else writes there. */
typedef struct {
    Interval words;
    DrawOperation operation;
    Values starts; /* by word, or one for all; none if they are not followed */
    Indexes draws;
    size_t limited;        /* so many of the first draws have a limit */
    uint32_t supply;       /* indexes the extractor's */
    Supply given, asked;   /* what earlier runs have learnt, and what this one has seen so far */
    bool is_read;          /* by a load */
    bool is_closed;        /* by another write */
    Intervals overwritten; /* for certain, since then */
    size_t ordered;        /* draw_order.c: so many of its draws are */
    Value state;           /* before the last of those, if it has one word */
} Dispenser;

/* What a store leaves in a status word. */
typedef struct {
    Value value;
    uint32_t missing; /* 1 + the register that holds it, if that is not computed */
    uint32_t time;    /* of the last op before the store */
} Status;

/* The bytes of one item of a strong store, or of a spin. */
typedef struct {
    uint64_t address;
    unsigned size;
    VEC(Status) written;
    uint64_t writer;    /* the thread */
    uint32_t cluster;   /* of that thread */
    uint32_t reader;    /* 1 + the pc of a spin that has read it, or 0 */
    bool is_disordered; /* it has other writers or widths, or a write after a read */
} StatusWord;

/* See statuses.h. */
typedef struct {
    VEC(StatusWord) words;
    Map word_by_byte; /* to 1 + an index */
    Map reads;        /* by thread and address */
    Map liveness;     /* retries.c: by pc and register, 1 + whether it is live */
    Map choices;      /* status_values.c: by the unknown that picks a word's value, how near that word is, from 1 */
    unsigned failed_sums;
} StatusLog;

/* Of one run. */
typedef struct DrawLog {
    Arena *arena;
    VEC(Draw) draws;
    VEC(Dispenser) dispensers;
    Map draw_by_leaf;        /* to 1 + an index */
    Map objects;             /* from an object's key to 1 + an index in `in_use` */
    VEC(Indexes) in_use;     /* the dispensers of one object that are not yet overwritten */
    Map counts;              /* by lane and instruction, of draws; by words, of dispensers */
    Map sums;                /* the terms that are limits or ranks */
    Map apart;               /* meetings.c: the likenesses of accesses that never meet */
    bool has_one_word;       /* all draws have one address */
    bool has_results;        /* some lane was given one */
    Values ordered;          /* by draw, as far as worked out: its unknown in the order of this run */
    bool have_twins_stopped; /* in that order */
    StatusLog statuses;
} DrawLog;

/* What the runs of one launch share. */
typedef struct {
    bool is_on;
    bool has_changed;                   /* some instruction has gone back to its exact order */
    bool has_global;                    /* some atomic draws from global memory */
    bool needs_all_clusters;            /* no cluster may stand for another */
    bool allows_statuses, has_statuses; /* the second: some spin has read one */
    unsigned growths;                   /* the runs in a row that have needed more than was given */
    Map objects;                        /* the common keys of those that are drawn from */
    Map leaves;                         /* numbers the draws, so that each has the same unknown in every run */
    Map supply_index;                   /* by words and life: 1 + an index */
    VEC(Supply) supplies;
    Map refuted; /* by the term of a lemma: 1 + whether it never holds */
} DrawState;

static inline const Draw *draw_of_leaf(const DrawLog *log, uint32_t term) {
    uint32_t index = map_get(&log->draw_by_leaf, KEY(term));
    return index ? &log->draws.at[index - 1] : NULL;
}

#define NO_DISPENSER UINT32_MAX

static inline DrawKind kind_of_draw(const DrawLog *log, const Draw *draw) {
    return draw->dispenser == NO_DISPENSER ? DRAW_HINT : log->dispensers.at[draw->dispenser].operation.kind;
}

#endif
