/* The kernel's control flow, as a skeleton keeps it. */
#ifndef WARPSPIN_EXTRACT_PROGRAM_RECORD_FLOW_H
#define WARPSPIN_EXTRACT_PROGRAM_RECORD_FLOW_H
#include "extract/program/program.h"
#include "skeleton/flow.h"

Flow program_record_flow(Arena *arena, const Program *program);

#endif
