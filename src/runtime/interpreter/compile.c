#include "runtime/interpreter/compile.h"

#include "frontend/bytecode/compiler.h"
#include "runtime/interpreter/error.h"
#include "runtime/interpreter/operations.h"

Value throw_syntax_error_at(Context *cx, Source *source, uint32_t offset, String *message) {
    Chars text = string_chars(cx, source->text);
    /* UTF-16 without a byte order mark is valid UTF-8, but every other byte is zero. */
    bool is_at_zero = !source->is_eval && offset < text.length && chars_at(text, offset) == 0;
    if (is_at_zero || (source->text->cell.flags & STRING_REPAIRED)) {
        message = string_format(cx, "%V (the file is not UTF-8: save it in that encoding)", cell_value(TRY(message)));
    }
    Object *error = error_new(cx, INTRINSIC_SyntaxError, cell_value(TRY(message)));
    error_set_origin(cx, error, source, offset);
    return throw_value(cx, cell_value(error));
}

static Value throw_failure(Context *cx, Source *source, const SyntaxFailure *failure) {
    if (failure->kind == SYNTAX_TOO_DEEP) return throw_stack_overflow(cx);
    if (failure->kind != SYNTAX_INVALID) return throw_out_of_memory(cx);
    return throw_syntax_error_at(cx, source, failure->start, string_from_c(cx, failure->message));
}

static void print_text(Context *cx, Text *text) {
    context_printf(cx, "%s", text_string(text));
    text_free(text);
}

static void dump_bytecode(Context *cx, const Source *source, const BytecodeFunction *bytecode) {
    const char *filter = cx->options.dump_filter;
    if (!(cx->options.dump & DUMP_BYTECODE) || source->is_internal) return;
    if (filter && !chars_equal(bytecode->info.name, chars_from_ascii(filter))) return;
    Text text = {.memory = &cx->memory};
    bytecode_print(&text, bytecode);
    print_text(cx, &text);
}

/* The whole tree, or each function that the filter names. */
static void dump_functions(Context *cx, Text *text, SyntaxStore *store, const Node *node, uint32_t dump) {
    const char *filter = cx->options.dump_filter;
    const Node *function = node, *name = node_is_function(node) ? node->id : NULL;
    if ((node->kind == NODE_DECLARATOR || node->kind == NODE_PROPERTY) && node->right &&
        node_is_anonymous_function(node->right)) {
        function = node->right;
        name = node->left;
    }
    bool is_named = filter && name && node_is_function(function) &&
                    chars_equal(chars_slice(store->source, name->start, name->end), chars_from_ascii(filter));
    if (filter && !is_named) {
        if (!STACK_EXHAUSTED(cx->stack_limit))
            NODE_EACH_CHILD (child, node) dump_functions(cx, text, store, child, dump);
        return;
    }
    if (dump & DUMP_AST) {
        text_printf(text, "syntax tree of %s\n", filter ? filter : "the whole source");
        ast_print(text, store, function, cx->stack_limit);
    }
    if (dump & DUMP_SCOPES) {
        text_printf(text, "scopes of %s\n", filter ? filter : "the whole source");
        ast_print_scopes(text, function->function->scope, cx->stack_limit);
    }
}

/* Parses, keeping every function, and prints what `dump` asks for. */
static bool inspect_syntax(Context *cx, Chars chars, ParseRequest request, uint32_t dump, SyntaxFailure *failure) {
    *failure = (SyntaxFailure){.kind = SYNTAX_OUT_OF_MEMORY};
    request.keeps_everything = true;
    SyntaxStore *store = syntax_store_new(&cx->memory, chars);
    Arena arena = {.memory = &cx->memory};
    SyntaxTree tree;
    bool is_valid = store && syntax_parse(store, &arena, &request, &tree, failure);
    if (is_valid && dump) {
        Text text = {.memory = &cx->memory};
        dump_functions(cx, &text, store, tree.root, dump);
        print_text(cx, &text);
    }
    arena_free(&arena);
    syntax_store_free(store);
    return is_valid;
}

Code *compile_source(Context *cx, Source *source, Code *parent, ParseRequest *request, bool *suggests_module) {
    Chars chars = string_chars(cx, source->text);
    SyntaxFailure failure;
    request->stack_limit = cx->stack_limit;
    request->reports_lines = cx->options.reports_lines && !source->is_internal;
    request->names_saved = request->reports_lines || (cx->options.dump & DUMP_BYTECODE);
    BytecodeFunction *bytecode = bytecode_compile(&cx->memory, chars, request, &failure);
    if (suggests_module) *suggests_module = !bytecode && failure.suggests_module;
    if (!bytecode) FAIL(throw_failure(cx, source, &failure));
    uint32_t dump = cx->options.dump & (DUMP_AST | DUMP_SCOPES);
    if (dump && !source->is_internal) inspect_syntax(cx, chars, *request, dump, &failure);
    dump_bytecode(cx, source, bytecode);
    /* What is kept about a source grows with its length, on top of a table of names. */
    heap_add_pressure(&cx->heap, chars.length + (12 << 10));
    return code_from_bytecode(cx, source, parent, bytecode);
}

bool code_compile(Context *cx, Code *code) {
    SyntaxFailure failure;
    BytecodeFunction *bytecode = bytecode_compile_child(code->info, cx->stack_limit, &failure);
    if (!bytecode) FAIL(throw_failure(cx, code->source, &failure));
    dump_bytecode(cx, code->source, bytecode);
    return code_link(cx, code, bytecode);
}

static Function *compile_global(Context *cx, Source *source, ParseRequest request, bool *suggests_module) {
    return code_closure(cx, TRY(compile_source(cx, source, NULL, &request, suggests_module)), VALUE_UNDEFINED);
}

Function *compile_script(Context *cx, Source *source) {
    return compile_global(cx, source, (ParseRequest){GOAL_SCRIPT}, NULL);
}

Function *compile_function_body(Context *cx, Source *source, const Value *names, size_t count, bool *suggests_module) {
    Chars *parameters = memory_alloc(&cx->memory, count * sizeof *parameters);
    if (!parameters) FAIL(throw_out_of_memory(cx));
    for (size_t i = 0; i < count; i++) parameters[i] = string_chars(cx, as_string(names[i]));
    ParseRequest request = {GOAL_FUNCTION_BODY, .parameter_names = parameters, .parameter_count = count};
    Function *function = compile_global(cx, source, request, suggests_module);
    memory_free(&cx->memory, parameters);
    return function;
}

static bool parses_interactively(Context *cx, Chars chars, SyntaxFailure *failure) {
    return inspect_syntax(cx, chars, (ParseRequest){GOAL_INTERACTIVE, .stack_limit = cx->stack_limit}, 0, failure);
}

bool source_is_incomplete(Context *cx, String *text) {
    Chars chars = string_chars(cx, text);
    SyntaxFailure failure;
    if (parses_interactively(cx, chars, &failure) || failure.kind != SYNTAX_INVALID) return false;
    if (failure.start == chars.length) return true;
    /* A comment may go on to another line, and so may a string after a backslash. */
    bool is_comment = chars_at(chars, failure.start) == '/' && failure.end - failure.start > 1 &&
                      chars_at(chars, failure.start + 1) == '*';
    uint32_t last = chars.length - 1;
    if (last && chars_at(chars, last) == '\n') last--;
    return failure.end == chars.length && (is_comment || chars_at(chars, last) == '\\');
}

Function *compile_interactive(Context *cx, Source *source, bool *is_async) {
    SyntaxFailure failure, as_script;
    Chars chars = string_chars(cx, source->text);
    bool needs_await_as_name = !parses_interactively(cx, chars, &failure) &&
                               inspect_syntax(cx, chars, (ParseRequest){.stack_limit = cx->stack_limit}, 0, &as_script);
    Function *function =
        TRY(compile_global(cx, source, (ParseRequest){needs_await_as_name ? GOAL_SCRIPT : GOAL_INTERACTIVE}, NULL));
    *is_async = function->function_template->cell.flags & FUNCTION_ASYNC;
    return function;
}

/* Text that a script supplied. It imports as the code that evaluated it does. */
static Source *evaluated_source(Context *cx, String *text, const Code *caller) {
    if (cx->realm->slots[REALM_REFUSES_EVAL]) {
        FAIL(throw_error(cx, INTRINSIC_EvalError, "Code generation from strings disallowed for this context"));
    }
    Source *source = TRY(source_new(cx, text, caller ? caller->source->name : cell_value(EMPTY_STRING)));
    source->is_eval = true;
    STORE(cx, source, eval_origin, cell_value(trace_capture_caller(cx)));
    if (caller) STORE(cx, source, referrer, cell_value(caller->source));
    if (caller && caller->source->is_eval) STORE(cx, source, referrer, caller->source->referrer);
    return source;
}

Value create_dynamic_function(Context *cx, const Args *args, uint32_t kind) {
    bool is_async = kind & FUNCTION_ASYNC, is_generator = kind & FUNCTION_GENERATOR;
    StringBuilder builder = {.cx = cx};
    builder_append_ascii(&builder, is_async ? "async function" : "function");
    builder_append_ascii(&builder, is_generator ? "* anonymous(" : " anonymous(");
    for (size_t i = 0; i + 1 < args->count; i++) {
        if (i) builder_append_unit(&builder, ',');
        builder_append(&builder, TRY(to_string(cx, args->values[i])));
    }
    ParseRequest request = {GOAL_DYNAMIC_FUNCTION, .parameters_end = builder.length + 1};
    builder_append_ascii(&builder, "\n) {\n");
    if (args->count) builder_append(&builder, TRY(to_string(cx, args->values[args->count - 1])));
    builder_append_ascii(&builder, "\n}");
    Source *source = TRY(evaluated_source(cx, TRY(builder_finish(&builder)), current_code(cx)));
    Function *function = TRY(compile_global(cx, source, request, NULL));
    if (is_undefined(args->new_target) || args->new_target == cell_value(args->callee)) return cell_value(function);
    Intrinsic fallback =
        is_generator ? is_async ? INTRINSIC_AsyncGeneratorFunctionPrototype : INTRINSIC_GeneratorFunctionPrototype
        : is_async   ? INTRINSIC_AsyncFunctionPrototype
                     : INTRINSIC_FunctionPrototype;
    TRY(object_set_prototype(cx, &function->object, TRY(prototype_from_constructor(cx, args->new_target, fallback))));
    return cell_value(function);
}

Value indirect_eval(Context *cx, Value text) {
    if (!is_string(text)) return text;
    Source *source = TRY(evaluated_source(cx, as_string(text), current_code(cx)));
    return call(cx, cell_value(TRY(compile_global(cx, source, (ParseRequest){GOAL_EVAL}, NULL))), VALUE_UNDEFINED, NULL,
                0);
}

Value runtime_eval(Context *cx, const Value *operands, uint32_t count) {
    Value scope = operands[2], callee = operands[3], receiver = operands[4];
    Array *arguments = as_array(operands[5]);
    if (callee != cell_value(INTRINSIC(cx, Eval)))
        return call(cx, callee, receiver, arguments->items, arguments->length);
    Value text = arguments->length ? arguments->items[0] : VALUE_UNDEFINED;
    if (!is_string(text)) return text;
    const EvalSite *site = site_data(operands);
    Code *caller = function_code(operands[0]);
    Source *source = TRY(evaluated_source(cx, as_string(text), caller));
    ParseRequest request = {GOAL_EVAL, .outer = site->scope, .is_direct = true, .is_strict = site->is_strict};
    Code *code = TRY(compile_source(cx, source, caller, &request, NULL));
    return call(cx, cell_value(code_closure(cx, code, scope)), VALUE_UNDEFINED, NULL, 0);
}
