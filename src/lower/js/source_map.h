/* lower/js/source_map.h: version 3 source maps. */
#pragma once

#include "lower/js/code.h"

/* Maps the last of `passes` back through the others to `source`. Lines after that text have no origin. */
void source_map_print(Text *out, const char *name, Chars source, Printed *passes, size_t count);
