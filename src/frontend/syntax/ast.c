#include "frontend/syntax/ast.h"

#include "base/number.h"
#include "frontend/syntax/lexer.h"

#define AS_NAME(name) #name,
static const char *const node_kind_names[] = {NODE_KINDS(AS_NAME)};
#define AS_TEXT(name, text) text,
static const char *const binding_kind_names[] = {BINDING_KINDS(AS_TEXT)};
static const char *const scope_kind_names[] = {SCOPE_KINDS(AS_TEXT)};

Name *ast_key_name(SyntaxStore *store, const Node *key) {
    if (key->kind == NODE_STRING) return lexer_string_value(store, key->start + 1, key->end - 1, false);
    if (key->kind != NODE_NUMBER) return key->spelling;
    char digits[32];
    uint32_t length = (uint32_t)number_format(key->number, digits);
    return syntax_store_intern_copy(store, (Chars){.data = digits, .length = length});
}

static void print_word(Text *out, Chars word) {
    text_append_string(out, " ");
    text_append_chars(out, word);
}

static void print_details(Text *out, SyntaxStore *store, const Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
    case NODE_BIGINT:
    case NODE_STRING:
    case NODE_REGEXP:
    case NODE_IDENTIFIER:
    case NODE_PRIVATE_NAME:
    case NODE_KEY: print_word(out, chars_slice(store->source, node->start, node->end)); break;
    case NODE_MEMBER:
    case NODE_LABELED:
    case NODE_BREAK:
    case NODE_CONTINUE:
        if (node->name) print_word(out, node->name->text);
        break;
    case NODE_UNARY ... NODE_ASSIGN: text_printf(out, " %s", token_texts[node->op]); break;
    case NODE_DECLARATION: text_printf(out, " %s", binding_kind_names[node->op]); break;
    case NODE_FUNCTION:
    case NODE_FUNCTION_DECLARATION:
        if (node->function->summary.is_async) text_append_string(out, " async");
        if (node->function->summary.is_generator) text_append_string(out, " generator");
        if (node->function->summary.kind == SYNTAX_ARROW) text_append_string(out, " arrow");
        break;
    case NODE_PROPERTY:
        if (node->op == PROPERTY_GETTER) text_append_string(out, " get");
        if (node->op == PROPERTY_SETTER) text_append_string(out, " set");
        break;
    default: break;
    }
    if (node->is_static) text_append_string(out, " static");
    if (node->is_computed) text_append_string(out, " computed");
    if (node->is_optional) text_append_string(out, " optional");
    if (node->is_prefix) text_append_string(out, " prefix");
    if (node->is_delegating) text_append_string(out, " *");
    if (node->is_await) text_append_string(out, " await");
}

/* A long sum is as deep as it is long, so without a bound its dump would be quadratic. */
static int indent(int depth) {
    enum { DEEPEST_SHOWN = 100 };
    return MIN(depth, DEEPEST_SHOWN) * 2;
}

static void print_node(Text *out, SyntaxStore *store, const Node *node, int depth, uintptr_t stack_limit) {
    text_printf(out, "%*s%s", indent(depth), "", node_kind_names[node->kind]);
    print_details(out, store, node);
    text_printf(out, " [%u, %u)\n", node->start, node->end);
    if (STACK_EXHAUSTED(stack_limit)) return;
    NODE_EACH_CHILD (child, node) print_node(out, store, child, depth + 1, stack_limit);
}

void ast_print(Text *out, SyntaxStore *store, const Node *root, uintptr_t stack_limit) {
    print_node(out, store, root, 0, stack_limit);
}

static void print_binding(Text *out, const Binding *binding, int depth) {
    text_printf(out, "%*s%s", indent(depth), "", binding_kind_names[binding->kind]);
    print_word(out, binding->name->text);
    if (binding->is_captured) text_printf(out, ", captured in slot %u", binding->slot);
    if (binding->is_external) text_append_string(out, ", external");
    if (binding->is_assigned) text_append_string(out, ", assigned");
    text_append_string(out, "\n");
}

static void print_scope(Text *out, const StaticScope *scope, int depth, uintptr_t stack_limit) {
    text_printf(out, "%*s%s scope at %u\n", indent(depth), "", scope_kind_names[scope->kind], scope->start);
    for (const Binding *binding = scope->bindings; binding; binding = binding->next) {
        print_binding(out, binding, depth + 1);
    }
    size_t count = 0;
    for (const StaticScope *child = scope->last_child; child; child = child->previous_sibling) count++;
    if (!count || STACK_EXHAUSTED(stack_limit)) return;
    const StaticScope **children = memory_alloc(out->memory, count * sizeof(StaticScope *));
    if (!children) {
        out->failed = true;
        return;
    }
    size_t index = 0;
    for (const StaticScope *child = scope->last_child; child; child = child->previous_sibling)
        children[index++] = child;
    while (index) print_scope(out, children[--index], depth + 1, stack_limit);
    memory_free(out->memory, children);
}

void ast_print_scopes(Text *out, const StaticScope *scope, uintptr_t stack_limit) {
    print_scope(out, scope, 0, stack_limit);
}
