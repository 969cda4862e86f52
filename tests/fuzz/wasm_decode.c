/* The libFuzzer target for the WebAssembly decoder and validator. It needs no runtime, unlike those in target.c. */
#include "wasm/decode/module.h"

#include <stdlib.h>

constexpr size_t MEMORY_LIMIT = 96 << 20;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    DecodeError error;
    WasmModule *module = wasm_decode(bytes, size, MEMORY_LIMIT, &error);
    if (module) {
        wasm_module_release(module);
    } else if (!error.is_out_of_memory && !error.message[0]) {
        abort();
    }
    return 0;
}
