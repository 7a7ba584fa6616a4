/* What every stored XML format needs of libxml2: a safe, validating read, a whole write, and attributes. */
#ifndef WARPSPIN_BASE_XML_H
#define WARPSPIN_BASE_XML_H
#include "base/arena.h"
#include "base/diag.h"
#include <glib.h>
#include <libxml/tree.h>
#include <stdint.h>

enum { XML_MAX_FILE_MIB = 32 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

typedef struct {
    const char *root;   /* the root element, which has a `version` attribute */
    unsigned version;   /* the one that we write; a newer one is refused */
    const char *schema; /* the text of the XSD */
} XmlFormat;

/* A document that is valid in the format, or NULL with the first fault and its line in diag. A DOCTYPE is refused,
 * so no entity is ever loaded. `path` only names the text in xml_parse. */
xmlDoc *xml_read(Diag *diag, const XmlFormat *format, const char *path);
xmlDoc *xml_parse(Diag *diag, const XmlFormat *format, const char *path, const char *text, size_t size);

/* A document that holds only the root element with its version. */
xmlDoc *xml_new(const XmlFormat *format);
/* Indented UTF-8. The file is written whole or not at all. */
char *xml_to_text(Arena *arena, xmlDoc *document);
bool xml_write(Diag *diag, xmlDoc *document, const char *path);

/* `text` may be NULL. Bytes that XML cannot hold become U+FFFD, here and in xml_set. */
xmlNode *xml_add(xmlNode *parent, const char *name, const char *text);
void xml_set(xmlNode *element, const char *name, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The text with that replacement made, for g_free. */
char *xml_characters(const char *text);

bool xml_is(const xmlNode *element, const char *name);
const char *xml_content(Arena *arena, const xmlNode *element);
/* NULL if the attribute is absent. */
const char *xml_attribute(Arena *arena, const xmlNode *element, const char *name);
/* An attribute that the schema holds to be an integer (decimal or 0x; a negative one wraps) or a boolean. */
uint64_t xml_number(const xmlNode *element, const char *name, uint64_t if_absent);
Loc xml_loc(const char *path, const xmlNode *element);

#define XML_EACH(child, parent)                                                                                        \
    for (xmlNode *child = xmlFirstElementChild(parent); child; child = xmlNextElementSibling(child))

#endif
