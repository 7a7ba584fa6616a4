/* Opens files of version 1, by turning each op into what version 2 would have written. */
#ifndef WARPSPIN_SKELETON_XML_MIGRATE_H
#define WARPSPIN_SKELETON_XML_MIGRATE_H
#include "skeleton/xml/fields.h"
#include "skeleton/xml/stream.h"

/* Before the attributes are read. */
void migrate_attributes(Arena *arena, const OpForm *form, XmlElement *element);
/* After. */
void migrate_op(Op *op);

#endif
