/* modules/console/console.h: the global console. */
#pragma once

#include "host/host.h"

Object *console_object(Context *cx);
