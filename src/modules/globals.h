/* modules/globals.h: what a host may grant to the current realm. Adding something twice does nothing. */
#pragma once

#include "host/host.h"

bool host_add_timers(Context *cx);
bool host_add_console(Context *cx);
/* Those two, the web globals, `process`, and Node's modules and loaders. */
bool host_add_node(Context *cx);
/* Those two, the web globals, and a window with a small DOM. */
bool host_add_browser(Context *cx);
/* `gc` */
bool host_add_gc(Context *cx);
/* `engine` */
bool host_add_engine(Context *cx);
/* `$262` and `print` */
bool host_add_test262(Context *cx);
