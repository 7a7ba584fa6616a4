/* Writes a skeleton's ops, as the programs of its roles. */
#ifndef WARPSPIN_SKELETON_XML_WRITE_PROGRAM_H
#define WARPSPIN_SKELETON_XML_WRITE_PROGRAM_H
#include "skeleton/xml/tags.h"

/* `site_ids` has one for each site. The id of a shape or a fault is its index. */
void put_programs(Tags *tags, const Skeleton *skeleton, const char *const *site_ids);

#endif
