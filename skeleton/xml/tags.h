/* Writes indented XML to a stream. Unlike libxml2's writer it leaves `>` as it is, which keeps formulas readable. */
#ifndef WARPSPIN_SKELETON_XML_TAGS_H
#define WARPSPIN_SKELETON_XML_TAGS_H
#include "skeleton/xml/fields.h"
#include <stdio.h>

typedef struct {
    FILE *to;
    GString *value; /* room to format in */
    int depth;
    bool is_in_tag; /* attributes may still follow */
} Tags;

void tag_start(Tags *tags, const char *element);
void tag_end(Tags *tags, const char *element);
/* Bytes that XML cannot hold become U+FFFD. */
void put_text(Tags *tags, const char *name, const char *text);
/* For a value that has none. */
void put_value(Tags *tags, const char *name, const char *value);
void put_index(Tags *tags, const char *name, size_t index);
void put_field(Tags *tags, const Field *field, const void *record);
/* Those that do not have their default. */
void put_fields(Tags *tags, const Field *fields, const void *record, const void *defaults);

#endif
