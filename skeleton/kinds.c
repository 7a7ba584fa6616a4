#include "skeleton/kinds.h"

#define AS_ROW(id, name, summary) [KIND_##id] = {name, summary},
static const struct { const char *name, *summary; } kinds[] = {FINDING_KINDS(AS_ROW)};

const char *kind_name(FindingKind kind) { return kinds[kind].name; }
const char *kind_summary(FindingKind kind) { return kinds[kind].summary; }
