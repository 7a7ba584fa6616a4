/* One self-contained page. page.js draws it from the report's JSON, and puts all of that in as text. */
#include "base/embed.h"
#include "reports/writer.h"

EMBED(page_style, "reports/page.css");
EMBED(page_script, "reports/page.js");

void write_html(Writer *writer) {
    writer->for_page = true;
    const char *verdict = verdict_name(reports_verdict(writer->reports));
    g_autofree char *headline =
        g_markup_escape_text(printable(writer->arena, run_headline(writer->arena, writer->reports)), -1);
    /* A '<' could end the script element. It occurs only in strings, where the escape means the same. */
    g_auto(GStrv) pieces = g_strsplit(json_to_text(writer->arena, json_of_run(writer)), "<", -1);
    g_autofree char *inert = g_strjoinv("\\u003c", pieces);
    WRITE(writer,
          "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
          "<title>%s: %s</title>\n<style>\n%s</style>\n</head>\n<body>\n",
          verdict, headline, page_style);
    WRITE(writer, "<h1><span class=\"badge %s\">%s</span> %s</h1>\n", verdict, verdict, headline);
    WRITE(writer,
          "<noscript>The details need JavaScript.</noscript>\n<main></main>\n"
          "<script type=\"application/json\" id=\"report\">\n%s</script>\n<script>\n%s</script>\n</body>\n</html>\n",
          inert, page_script);
}
