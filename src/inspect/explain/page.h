/* inspect/explain/page.h: an account as one page that needs nothing else. */
#pragma once

#include "inspect/describe.h"

/* A JSON array of the name and text of each source that a site refers to. */
void page_append_sources(Text *out, const Describer *describer);
/* `data` is the JSON that page.js describes. Returns an error number. */
int page_write(int descriptor, const Text *data);
