#include "base/xml.h"

#include "base/file.h"
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <string.h>

typedef struct {
    Diag *diag;
    const char *path;
    bool failed;
} Reading;

/* libxml2 made the error const in 2.12. */
#if LIBXML_VERSION >= 21200
typedef const xmlError *Fault;
#else
typedef xmlError *Fault;
#endif

static void note_fault(void *context, Fault fault) {
    Reading *reading = context;
    if (fault->level < XML_ERR_ERROR) return;
    g_autofree char *cause = g_strdelimit(g_strchomp(g_strdup(fault->message ? fault->message : "bad XML")), "\n", ' ');
    diag_error(reading->diag, (Loc){reading->path, fault->line, 0}, "%s", cause);
    reading->failed = true;
}

static void note_parser_fault(void *parser, Fault fault) { note_fault(((xmlParserCtxt *)parser)->_private, fault); }

static void refuse_doctype(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    xmlParserCtxt *parser = context;
    Reading *reading = parser->_private;
    diag_error(reading->diag, (Loc){reading->path, parser->input->line, 0}, "a DOCTYPE is not allowed here");
    reading->failed = true;
    xmlStopParser(parser);
}

static bool is_valid(Reading *reading, const XmlFormat *format, xmlDoc *document) {
    xmlNode *root = xmlDocGetRootElement(document);
    if (!xml_is(root, format->root))
        return diag_error(reading->diag, xml_loc(reading->path, root), "expected <%s>, found <%s>", format->root,
                          root->name);
    uint64_t version = xml_number(root, "version", 0);
    if (version > format->version)
        return diag_error(reading->diag, xml_loc(reading->path, root),
                          "this %s has version %" G_GUINT64_FORMAT ", but this warpspin reads only up to version %u",
                          format->root, version, format->version);
    xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt(format->schema, (int)strlen(format->schema));
    xmlSchema *schema = xmlSchemaParse(parser);
    g_assert(schema);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    xmlSchemaSetValidStructuredErrors(validator, note_fault, reading);
    bool valid = xmlSchemaValidateDoc(validator, document) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    return valid || diag_error(reading->diag, (Loc){.file = reading->path}, "not a valid %s", format->root);
}

xmlDoc *xml_parse(Diag *diag, const XmlFormat *format, const char *path, const char *text, size_t size) {
    if (size == 0) diag_error(diag, (Loc){.file = path}, "the file is empty");
    if (size == 0 || !file_is_within_limit(diag, path, XML_MAX_FILE_MIB, size)) return NULL;
    Reading reading = {.diag = diag, .path = path};
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &reading;
    parser->sax->serror = note_parser_fault;
    parser->sax->internalSubset = refuse_doctype;
    /* Faults of the encoding bypass the parser's handler, and would be printed. */
    xmlSetStructuredErrorFunc(&reading, note_fault);
    xmlDoc *document = xmlCtxtReadMemory(parser, text, (int)size, NULL, NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
    if (document && !reading.failed && is_valid(&reading, format, document)) return document;
    diag_error(diag, (Loc){.file = path}, "not well-formed XML");
    xmlFreeDoc(document);
    return NULL;
}

xmlDoc *xml_read(Diag *diag, const XmlFormat *format, const char *path) {
    size_t size;
    g_autofree char *text = file_read(diag, path, XML_MAX_FILE_MIB, &size);
    return text ? xml_parse(diag, format, path, text, size) : NULL;
}

xmlDoc *xml_new(const XmlFormat *format) {
    xmlDoc *document = xmlNewDoc(BAD_CAST "1.0");
    xmlNode *root = xmlNewDocNode(document, NULL, BAD_CAST format->root, NULL);
    xmlDocSetRootElement(document, root);
    xml_set(root, "version", "%u", format->version);
    return document;
}

char *xml_to_text(Arena *arena, xmlDoc *document) {
    xmlChar *made;
    int size;
    xmlDocDumpFormatMemoryEnc(document, &made, &size, "UTF-8", 1);
    char *text = arena_strndup(arena, (const char *)made, (size_t)size);
    xmlFree(made);
    return text;
}

bool xml_write(Diag *diag, xmlDoc *document, const char *path) {
    Arena *arena = arena_new();
    g_autoptr(GError) error = NULL;
    bool written =
        g_file_set_contents_full(path, xml_to_text(arena, document), -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, &error);
    arena_free(arena);
    return written || diag_error(diag, (Loc){.file = path}, "cannot write: %s", error->message);
}

char *xml_characters(const char *text) {
    g_autofree char *marked = g_strdup(text);
    for (char *at = marked; *at; at++)
        if ((unsigned char)*at < ' ' && !strchr("\t\n\r", *at)) *at = '\xff';
    return g_utf8_make_valid(marked, -1);
}

xmlNode *xml_add(xmlNode *parent, const char *name, const char *text) {
    g_autofree char *content = text ? xml_characters(text) : NULL;
    return xmlNewTextChild(parent, NULL, BAD_CAST name, BAD_CAST content);
}

void xml_set(xmlNode *element, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *value = xml_characters(text);
    xmlSetProp(element, BAD_CAST name, BAD_CAST value);
}

bool xml_is(const xmlNode *element, const char *name) { return xmlStrEqual(element->name, BAD_CAST name); }

static const char *into_arena(Arena *arena, xmlChar *made) {
    const char *text = made ? arena_strdup(arena, (const char *)made) : NULL;
    xmlFree(made);
    return text;
}

const char *xml_content(Arena *arena, const xmlNode *element) { return into_arena(arena, xmlNodeGetContent(element)); }

const char *xml_attribute(Arena *arena, const xmlNode *element, const char *name) {
    return into_arena(arena, xmlGetProp(element, BAD_CAST name));
}

uint64_t xml_number(const xmlNode *element, const char *name, uint64_t if_absent) {
    char *text = (char *)xmlGetProp(element, BAD_CAST name);
    if (!text) return if_absent;
    uint64_t value = strstr(text, "true") ? 1 : g_ascii_strtoull(text, NULL, strchr(text, 'x') ? 16 : 10);
    xmlFree(text);
    return value;
}

Loc xml_loc(const char *path, const xmlNode *element) { return (Loc){path, (int)xmlGetLineNo(element), 0}; }
