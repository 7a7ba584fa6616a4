/* What the reader and the writer of workload XML share: the name of each value, in the order of its enumeration. */
#ifndef WARPSPIN_LAUNCH_WORKLOAD_FORMAT_H
#define WARPSPIN_LAUNCH_WORKLOAD_FORMAT_H
#include "base/xml.h"

extern const XmlFormat workload_format;
/* NULL ends each list. */
extern const char *const work_kind_names[];
extern const char *const stream_kind_names[];
extern const char *const edge_kind_names[];
extern const char *const edge_cause_names[];
extern const char *const gap_kind_names[];

#endif
