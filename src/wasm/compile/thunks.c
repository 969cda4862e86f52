/* wasm/compile/thunks.c: the machine code that a context's functions share. See Thunks. */
#include "wasm/runtime/state.h"

static const Register arguments[] = ARGUMENT_REGISTERS;
constexpr int32_t REGISTER_SIZE = 16;
constexpr uint32_t SAVE_AREA_SIZE = REGISTER_COUNT * REGISTER_SIZE;

static void call_with_context(Assembler *as, const void *function) {
    asm_move(as, arguments[0], CONTEXT_REGISTER);
    asm_move_immediate(as, SCRATCH_REGISTER, (uintptr_t)function);
    asm_call_register(as, SCRATCH_REGISTER);
}

/* Makes a frame, and records its caller in the WasmFrame. */
static void enter_and_record_exit(Assembler *as, uint32_t size) {
    asm_enter(as, 0, size);
    asm_load(as, WIDTH_64, SCRATCH_REGISTER, CONTEXT_FIELD(frame));
    asm_load_address(as, SECOND_SCRATCH_REGISTER, address_at(STACK_REGISTER, (int32_t)asm_frame_size(0, size)));
    asm_store(as, WIDTH_64, address_at(SCRATCH_REGISTER, offsetof(WasmFrame, exit_stack)), SECOND_SCRATCH_REGISTER);
    asm_load(as, WIDTH_64, SECOND_SCRATCH_REGISTER, address_at(SECOND_SCRATCH_REGISTER, -(int32_t)sizeof(void *)));
    asm_store(as, WIDTH_64, address_at(SCRATCH_REGISTER, offsetof(WasmFrame, exit_address)), SECOND_SCRATCH_REGISTER);
}

static void write_compile(Assembler *as, Label unwind) {
    RegisterSet live = register_bit(CALL_TARGET_REGISTER) | (((RegisterSet)1 << FLOAT_ARGUMENT_COUNT) - 1)
                                                                << FLOAT_RESULT_REGISTER;
    for (size_t i = 0; i < COUNT_OF(arguments); i++) live |= register_bit(arguments[i]);
    enter_and_record_exit(as, SAVE_AREA_SIZE);
    transfer_registers(as, live, REGISTER_SIZE, true);
    asm_move(as, arguments[1], CALL_TARGET_REGISTER);
    call_with_context(as, wasm_compile);
    asm_branch_immediate(as, COND_NO_BITS, WIDTH_32, RESULT_REGISTER, 1, unwind);
    transfer_registers(as, live, REGISTER_SIZE, false);
    asm_leave(as, 0, SAVE_AREA_SIZE);
    asm_jump_memory(as, address_at(CALL_TARGET_REGISTER, 0));
}

static void write_switch_stack(Assembler *as) {
    /* AArch64 preserves these across calls. */
    RegisterSet floats = (RegisterSet)0xFF << (FIRST_FLOAT_REGISTER + 8);
    Label resume = asm_label(as);
    asm_enter(as, PRESERVED_REGISTERS, SAVE_AREA_SIZE / 2);
    transfer_registers(as, floats, REGISTER_SIZE / 2, true);
    asm_move(as, SCRATCH_REGISTER, STACK_REGISTER);
    asm_store(as, WIDTH_64, address_at(arguments[0], 0), SCRATCH_REGISTER);
    asm_move(as, STACK_REGISTER, arguments[1]);
    asm_branch_immediate(as, COND_EQ, WIDTH_64, arguments[2], 0, resume);
    asm_move(as, arguments[0], arguments[3]);
    asm_call_register(as, arguments[2]);
    asm_bind(as, resume);
    transfer_registers(as, floats, REGISTER_SIZE / 2, false);
    asm_epilogue(as, PRESERVED_REGISTERS, SAVE_AREA_SIZE / 2);
}

bool wasm_write_thunks(Context *cx) {
    Assembler assembler, *as = &assembler;
    asm_init(as, &cx->memory);
    Label compile = asm_label(as), trap = asm_label(as), exit_trap = asm_label(as), unwind = asm_label(as),
          switch_stack = asm_label(as);
    asm_bind(as, compile);
    write_compile(as, unwind);
    asm_bind(as, trap);
    enter_and_record_exit(as, 0);
    asm_bind(as, exit_trap);
    call_with_context(as, wasm_throw_site_trap);
    asm_bind(as, unwind);
    call_with_context(as, wasm_find_handler);
    asm_load(as, WIDTH_64, SCRATCH_REGISTER, CONTEXT_FIELD(frame));
    asm_load(as, WIDTH_64, SCRATCH_REGISTER, address_at(SCRATCH_REGISTER, offsetof(WasmFrame, exit_stack)));
    asm_move(as, STACK_REGISTER, SCRATCH_REGISTER);
    asm_jump_register(as, RESULT_REGISTER);
    asm_bind(as, switch_stack);
    write_switch_stack(as);
    Label labels[] = {compile, trap, exit_trap, unwind, switch_stack};
    MachineCode code;
    bool is_written = asm_finish(as, &cx->wasm->space, &code);
    void *addresses[COUNT_OF(labels)] = {};
    for (size_t i = 0; i < COUNT_OF(labels) && is_written; i++)
        addresses[i] = code.start + asm_label_offset(as, labels[i]);
    cx->wasm->thunks = (Thunks){addresses[0], addresses[1], addresses[2], addresses[3], addresses[4]};
    asm_free(as);
    return is_written;
}
