/* One share of a run. Its report is the command's JSON with a "shard" object, which docs/scale.md describes. */
#ifndef WARPSPIN_CLI_SHARD_H
#define WARPSPIN_CLI_SHARD_H
#include "cli/targets.h"
#include <jansson.h>

enum { SHARD_VERSION = 1 };

typedef struct {
    const char *command;
    size_t total;  /* launches or mutants, in the whole run */
    bool has_all;  /* each shard of a swarm has every launch; otherwise they are dealt in turn */
    bool violates; /* this share alone shows that the run has a violation */
} Share;

/* Writes the report, given as the JSON that the command has for this share, and says on stderr what it is. */
Status shard_publish(Arena *arena, Diag *diag, const Options *options, const Targets *targets, Share share,
                     const char *json);

typedef struct {
    const char *command;
    size_t total;
    bool has_all;
    VEC(json_t *) documents; /* in the order of the shards; shards_release frees them, after a failure too */
    Strings paths;           /* likewise ordered */
} Shards;

/* Fails unless the files are all the shards of one run, once each. */
bool shards_read(Arena *arena, Diag *diag, Strings paths, Shards *shards);
void shards_release(Shards *shards);

#endif
