/* XML as a stream of elements, for files too large to hold as a tree. No entity is loaded: a DOCTYPE is refused. */
#ifndef WARPSPIN_SKELETON_XML_STREAM_H
#define WARPSPIN_SKELETON_XML_STREAM_H
#include "base/diag.h"
#include <stddef.h>

typedef struct {
    const char *name, *value;
    bool taken;
} XmlAttribute;

/* It lasts until the handler returns. */
typedef struct {
    const char *name;
    Loc loc;
    XmlAttribute *attributes; /* those in no namespace */
    size_t count;
} XmlElement;

/* Each returns false to stop. An end tag has no attributes. */
typedef struct {
    bool (*start)(void *data, XmlElement *element);
    bool (*end)(void *data, XmlElement *element);
} XmlHandlers;

/* False if a handler stopped it, or with diag filled if the file is not XML made of elements and comments alone. */
bool xml_stream(Diag *diag, const char *path, XmlHandlers handlers, void *data);
/* The attribute, unless it is absent or taken. */
XmlAttribute *xml_find(XmlElement *element, const char *name);
/* The attribute's value, or NULL. It is marked as taken. */
const char *xml_take(XmlElement *element, const char *name);

#endif
