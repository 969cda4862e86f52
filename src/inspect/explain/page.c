#include "inspect/explain/page.h"

#include "loop/file.h"

#include <errno.h>

static const char explain_page_html[] = {
#embed "page.html" suffix(, 0)
};
static const char explain_page_css[] = {
#embed "page.css" suffix(, 0)
};
static const char explain_page_js[] = {
#embed "page.js" suffix(, 0)
};

void page_append_sources(Text *out, const Describer *describer) {
    text_append_string(out, "[");
    for (uint32_t i = 0; i < describer->sources.count; i++) {
        Text name = {.memory = out->memory}, text = {.memory = out->memory};
        append_source_name(describer, &name, i + 1);
        text_append_chars(&text, string_chars(describer->cx, describer->sources.items[i]->text));
        text_append_string(out, i ? ",[" : "[");
        text_append_json(out, text_string(&name), name.length);
        text_append_string(out, ",");
        text_append_json(out, text_string(&text), text.length);
        text_append_string(out, "]");
        out->failed |= name.failed || text.failed;
        text_free(&name);
        text_free(&text);
    }
    text_append_string(out, "]");
}

int page_write(int descriptor, const Text *data) {
    Text page = {.memory = data->memory};
    const char *end = strstr(explain_page_html, "  </body>");
    const char *head_end = strstr(explain_page_html, "  </head>");
    text_printf(&page, "%.*s<style>\n%s</style>\n", (int)(head_end - explain_page_html), explain_page_html,
                explain_page_css);
    text_printf(&page, "%.*s<script id=\"run\" type=\"application/json\">", (int)(end - head_end), head_end);
    text_append(&page, data->bytes, data->length);
    text_printf(&page, "</script>\n<script>\n%s</script>\n%s", explain_page_js, end);
    int error = page.failed ? -ENOMEM : file_write_all(descriptor, page.bytes, page.length);
    text_free(&page);
    return error;
}
