/* wasm/runtime/constants.h: evaluating constant expressions. */
#pragma once

#include "wasm/decode/reader.h"
#include "wasm/runtime/objects.h"

/* Reads a validated expression up to its `end`. */
[[nodiscard]] bool wasm_evaluate(Context *cx, WasmInstance *instance, Reader *reader, WasmValue *out);
