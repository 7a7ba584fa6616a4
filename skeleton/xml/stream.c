#include "skeleton/xml/stream.h"

#include "skeleton/xml.h"
#include <errno.h>
#include <glib.h>
#include <libxml/parser.h>

enum { MOST_ATTRIBUTES = 32 };

typedef struct {
    Diag *diag;
    const char *path;
    XmlHandlers handlers;
    void *data;
    xmlParserCtxt *parser;
    GStringChunk *values;
    bool stopped;
} Stream;

static Loc here(const Stream *stream) { return (Loc){stream->path, stream->parser->input->line, 0}; }

static void stop_unless(Stream *stream, bool go_on) {
    if (go_on) return;
    stream->stopped = true;
    xmlStopParser(stream->parser);
}

/* libxml2 gives five pointers for each attribute. */
typedef struct {
    const char *name, *prefix, *space, *value, *value_end;
} SaxAttribute;

static void on_start(void *context, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                     G_GNUC_UNUSED const xmlChar *space, G_GNUC_UNUSED int space_count,
                     G_GNUC_UNUSED const xmlChar **spaces, int count, G_GNUC_UNUSED int defaulted,
                     const xmlChar **pointers) {
    Stream *stream = context;
    XmlAttribute attributes[MOST_ATTRIBUTES];
    XmlElement element = {(const char *)name, here(stream), attributes, 0};
    if (count > MOST_ATTRIBUTES) {
        stop_unless(stream, diag_error(stream->diag, element.loc, "<%s> has too many attributes", name));
        return;
    }
    g_string_chunk_clear(stream->values);
    for (int i = 0; i < count; i++) {
        const SaxAttribute *given = (const SaxAttribute *)pointers + i;
        if (given->space) continue;
        const char *value = g_string_chunk_insert_len(stream->values, given->value, given->value_end - given->value);
        attributes[element.count++] = (XmlAttribute){given->name, value, false};
    }
    stop_unless(stream, stream->handlers.start(stream->data, &element));
}

static void on_end(void *context, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                   G_GNUC_UNUSED const xmlChar *space) {
    Stream *stream = context;
    stop_unless(stream, stream->handlers.end(stream->data, &(XmlElement){(const char *)name, .loc = here(stream)}));
}

static void on_text(void *context, const xmlChar *text, int length) {
    Stream *stream = context;
    bool blank = true;
    for (int i = 0; i < length; i++) blank &= g_ascii_isspace(text[i]);
    stop_unless(stream, blank || diag_error(stream->diag, here(stream), "text outside a tag or a comment"));
}

static void on_doctype(void *context, G_GNUC_UNUSED const xmlChar *name, G_GNUC_UNUSED const xmlChar *public_id,
                       G_GNUC_UNUSED const xmlChar *system_id) {
    Stream *stream = context;
    stop_unless(stream, diag_error(stream->diag, here(stream), "a DOCTYPE is not allowed here"));
}

static void on_fault(void *context, const xmlError *fault) {
    Stream *stream = context;
    if (fault->level < XML_ERR_ERROR) return;
    const char *cause = fault->message ? fault->message : "bad XML";
    diag_error(stream->diag, (Loc){stream->path, fault->line, 0}, "%.*s", (int)strcspn(cause, "\n"), cause);
    stream->stopped = true;
}

static int read_bytes(void *file, char *bytes, int size) { return (int)fread(bytes, 1, (size_t)size, file); }

bool xml_stream(Diag *diag, const char *path, XmlHandlers handlers, void *data) {
    FILE *file = fopen(path, "re");
    if (!file) return diag_error(diag, (Loc){.file = path}, "cannot read: %s", g_strerror(errno));
    xmlSAXHandler sax = {.initialized = XML_SAX2_MAGIC,
                         .startElementNs = on_start,
                         .endElementNs = on_end,
                         .characters = on_text,
                         .cdataBlock = on_text,
                         .internalSubset = on_doctype,
                         /* The error became const in libxml2 2.12. */
                         .serror = (xmlStructuredErrorFunc)on_fault};
    g_autoptr(GStringChunk) values = g_string_chunk_new(512);
    Stream stream = {diag, path, handlers, data, .values = values};
    stream.parser = xmlCreateIOParserCtxt(&sax, &stream, read_bytes, NULL, file, XML_CHAR_ENCODING_NONE);
    /* NOENT turns &amp; into its character. With no DOCTYPE there are no entities beyond XML's own five.
     * HUGE allows an attribute of over 10 MB, which a formula with a table may be. */
    xmlCtxtUseOptions(stream.parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE);
    /* Faults of the encoding bypass the parser's handler, and would be printed. */
    xmlSetStructuredErrorFunc(&stream, sax.serror);
    bool parsed = xmlParseDocument(stream.parser) == 0;
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(stream.parser);
    fclose(file);
    return !stream.stopped && (parsed || diag_error(diag, (Loc){.file = path}, "not well-formed XML"));
}

XmlAttribute *xml_find(XmlElement *element, const char *name) {
    for (XmlAttribute *attribute = element->attributes; attribute < element->attributes + element->count; attribute++)
        if (!attribute->taken && strcmp(attribute->name, name) == 0) return attribute;
    return NULL;
}

const char *xml_take(XmlElement *element, const char *name) {
    XmlAttribute *attribute = xml_find(element, name);
    if (!attribute) return NULL;
    attribute->taken = true;
    return attribute->value;
}

static bool note_root(void *name, XmlElement *element) {
    *(char **)name = g_strdup(element->name);
    return false;
}

const char *xml_root_name(Arena *arena, const char *path) {
    Diag ignored = {0};
    g_autofree char *name = NULL;
    xml_stream(&ignored, path, (XmlHandlers){note_root, NULL}, &name);
    return name ? arena_strdup(arena, name) : NULL;
}
