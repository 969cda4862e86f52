#include "lower/js/pass.h"

#include "base/unicode.h"

void splice_range(Pass *p, Splice *splice, uint32_t start, uint32_t end, const Code *code) {
    if (!code) return;
    if (!splice->list) splice->list = code_list(p->shop);
    if (start > splice->cursor) code_append(p->shop, splice->list, code_source(p->shop, splice->cursor, start));
    code_append(p->shop, splice->list, code);
    splice->cursor = end;
}

void splice_child(Pass *p, Splice *splice, Node *child) {
    if (can_descend(p, child)) splice_range(p, splice, child->start, child->end, p->rewrite(p, child));
}

const Code *splice_changes(Pass *p, Splice *splice, uint32_t end) {
    return splice->list ? splice_finish(p, splice, end) : NULL;
}

const Code *splice_finish(Pass *p, Splice *splice, uint32_t end) {
    const Code *rest = code_source(p->shop, splice->cursor, end);
    if (!splice->list) return rest;
    code_append(p->shop, splice->list, rest);
    return splice->list;
}

static const Code *rewrite_shorthand(Pass *p, Node *property) {
    const Code *value = p->rewrite(p, property->value);
    if (!value) return NULL;
    bool is_proto = property->key->spelling->word == WORD_PROTO;
    return CODE(p, is_proto ? "[\"%\"]: %" : "%: %", source_of(p, property->key), value);
}

const Code *rewrite_children(Pass *p, Node *node) {
    if (node->kind == NODE_PROPERTY && node->op == PROPERTY_SHORTHAND) return rewrite_shorthand(p, node);
    Splice splice = {.cursor = node->start};
    NODE_EACH_CHILD (child, node) splice_child(p, &splice, child);
    const Code *code = splice_changes(p, &splice, node->end);
    return code && node->kind == NODE_EXPRESSION ? guard_statement(p, node, code) : code;
}

const Code *copy_node(Pass *p, Node *node) {
    const Code *code = can_descend(p, node) ? p->rewrite(p, node) : NULL;
    return code ? code : source_of(p, node);
}

const Code *with_parentheses(Pass *p, const Node *node, const Code *code) {
    return node->is_parenthesized ? CODE(p, "(%)", code) : code;
}

const Code *copy_operand(Pass *p, Node *node) {
    return with_parentheses(p, node, copy_node(p, node));
}

const Code *guard_statement(Pass *p, const Node *statement, const Code *code) {
    if (lowering_failed(p->shop)) return code;
    uint16_t first = code_first_unit(code, p->source);
    if ((first != '(' && first != '[') || first == chars_at(p->source, statement->start)) return code;
    uint32_t before = statement->start;
    while (before > 0 && unicode_is_space(chars_at(p->source, before - 1))) before--;
    /* What looks like the end of a statement may be the end of a comment. */
    uint32_t line = before;
    while (line > 0 && chars_at(p->source, line - 1) != '/' && chars_at(p->source, line - 1) != '\n' &&
           before - line < 200)
        line--;
    bool is_code = !line || chars_at(p->source, line - 1) == '\n';
    uint16_t last = before ? chars_at(p->source, before - 1) : ';';
    return is_code && (last == ';' || last == '{') ? code : CODE(p, "0, %", code);
}

const Code *keep_name(Pass *p, const Name *name, const Code *value) {
    const Code *key = name_code(p, name);
    return CODE(p, name->word == WORD_PROTO ? "({ [\"%\"]: % })[\"%\"]" : "({ \"%\": % })[\"%\"]", key, value, key);
}

uint32_t skip_trivia(Chars source, uint32_t position) {
    while (position < source.length) {
        uint16_t unit = chars_at(source, position),
                 next = position + 1 < source.length ? chars_at(source, position + 1) : 0;
        if (unit == '/' && next == '*') {
            for (position += 4; chars_at(source, position - 2) != '*' || chars_at(source, position - 1) != '/';)
                position++;
        } else if (unit == '/' && next == '/') {
            while (position < source.length && !unicode_is_line_terminator(chars_at(source, position))) position++;
        } else if (unicode_is_space(unit)) {
            position++;
        } else {
            break;
        }
    }
    return position;
}

void drop_modifiers(Pass *p, Splice *splice, const Node *function, const char *replacement) {
    const FunctionSummary *summary = &function->function->summary;
    uint32_t start = summary->start, at = start;
    if (summary->is_async) at = skip_trivia(p->source, at + (uint32_t)strlen("async"));
    if (summary->kind == SYNTAX_FUNCTION) {
        at += (uint32_t)strlen("function");
        if (summary->is_generator) at = skip_trivia(p->source, skip_trivia(p->source, at) + 1);
        replacement = summary->is_generator ? "function " : "function";
    } else if (summary->is_generator) {
        at = skip_trivia(p->source, at + 1);
    }
    /* `static*m` must not become one word. */
    if (summary->kind == SYNTAX_METHOD && !*replacement && chars_at(p->source, start - 1) == 'c') replacement = " ";
    splice_range(p, splice, start, at, *replacement ? from(p, start, TEXT(p, replacement)) : TEXT(p, ""));
    /* An empty piece would hide what the text starts with. */
    if (!*replacement && splice->list->first == splice->list->last) splice->list->first = splice->list->last = NULL;
}

const char *member_separator(const Pass *p, const Node *previous, const Node *member) {
    bool is_open_field = previous && previous->op == PROPERTY_FIELD && chars_at(p->source, previous->end - 1) != ';';
    return is_open_field && !member->is_static ? ";" : "";
}

uint32_t skip_directives(const Node *body, Node **first) {
    uint32_t end = body->start + 1;
    for (*first = body->list; *first && (*first)->is_directive; *first = (*first)->next) end = (*first)->end;
    return end;
}

const Code *self_reference(Pass *p, const Node *node) {
    const FunctionNode *function = node->function;
    const Node *id = node->id ? node->id : function->declared_as;
    if (!id || id->start == id->end || id->spelling->word != WORD_NONE) return TEXT(p, "null");
    const Binding *own = static_scope_find(function->scope, id->spelling);
    bool is_hidden = (own && own->kind != BINDING_OWN_NAME) ||
                     (node->body->scope && static_scope_find(node->body->scope, id->spelling));
    bool may_change = id->binding && (id->binding->is_assigned || id->binding->relocation);
    return is_hidden || may_change ? TEXT(p, "null") : source_of(p, id);
}

static bool suspends_by_itself(const Node *node) {
    return node->kind == NODE_YIELD || node->kind == NODE_AWAIT || node->is_await ||
           (node->kind == NODE_DECLARATION && node->op == BINDING_AWAIT_USING);
}

/* `function` is the innermost one, or the program. */
static bool mark(Pass *p, Node *node, const Node *function) {
    if (!can_descend(p, node)) return false;
    const FunctionSummary *summary = &function->function->summary;
    if (suspends_by_itself(node) && summary->kind == SYNTAX_MODULE) refuse(p, node, "top-level await");
    bool names_function = node->kind == NODE_DECLARATOR && node->left->kind == NODE_IDENTIFIER && node->right &&
                          node->right->kind == NODE_FUNCTION;
    if (names_function) node->right->function->declared_as = node->left;
    bool is_function = node_is_function(node), inside = false;
    NODE_EACH_CHILD (child, node) inside |= mark(p, child, is_function ? node : function);
    /* A function in a block that is also a `var` must leave the block along with that variable. */
    bool is_hoisted = is_function && node->function->variable && (summary->is_generator || summary->is_async);
    bool awaits_result = node->kind == NODE_RETURN && node->operand && summary->is_async && summary->is_generator;
    return node->suspends = is_function ? is_hoisted : inside || awaits_result || suspends_by_itself(node);
}

void mark_suspensions(Pass *p, Node *root) {
    mark(p, root->body, root);
}
