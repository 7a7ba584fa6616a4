/* Which words of the parameters are sizes: those on which it depends whether a loop goes on. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_SIZE_WORDS_H
#define WARPSPIN_EXTRACT_PROGRAM_SIZE_WORDS_H
#include "extract/program/program.h"

typedef enum { ALL_LOOPS, SYNCHRONIZING_LOOPS } LoopKinds;

/* Their addresses. A word may be in both lists. */
typedef struct {
    Indexes direct;
    Indexes indirect;      /* through branches; or through memory, once a run has shown which stores matter */
    uint32_t steered_exit; /* the first that depends directly on a parameter of any type; or NO_PC */
} SizeWords;

SizeWords size_words(Arena *arena, Program *program, LoopKinds kinds);

#endif
