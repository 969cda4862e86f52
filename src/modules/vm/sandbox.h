/* modules/vm/sandbox.h: the global object of a node:vm context. */
#pragma once

#include "runtime/interpreter/vm.h"

/* Makes the globals of a realm in which no script has run the properties of `sandbox`. */
[[nodiscard]] bool sandbox_install(Context *cx, Realm *realm, Object *sandbox);
