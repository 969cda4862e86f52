/* lower/js/async.c: the first pass. An async function becomes a plain one that hands a generator to a driver:
 *
 *     async function f(a) { return await a; }
 *     function f(a) { return _async(null, null, function* () { return yield a; }); }
 *
 * The parameters move to the generator too, unless they are so simple that nothing could tell. */
#include "lower/js/async.h"

static const char *const alias_declarations[ALIAS_COUNT] = {
    [ALIAS_THIS] = "$this = () => this",
    [ALIAS_NEW_TARGET] = "$newTarget = new.target",
    [ALIAS_ARGUMENTS] = "$arguments = arguments",
    [ALIAS_OUTER_ARGUMENTS] = "$outerArguments = $reference(() => arguments, ($value) => { arguments = $value; })",
    [ALIAS_OUTER_YIELD] =
        "$outerYield = $reference(function () { return yield; }, function ($value) { yield = $value; })",
    [ALIAS_SUPER] = "$super = ($p) => $reference(() => super[$p], ($value) => { super[$p] = $value; })",
    [ALIAS_SUPER_CALL] = "$superCall = (...$args) => super(...$args)",
};

/* The function whose `this` the code sees. */
static const Frame *receiver_frame(const Frame *frame) {
    while (frame->is_arrow) frame = frame->outer;
    return frame;
}

/* Has the outermost async function within reach declare the alias. False if there is none, and so no need. */
static bool use_alias(Pass *p, Alias alias) {
    bool only_arrows = alias != ALIAS_SUPER && alias != ALIAS_OUTER_YIELD;
    Frame *owner = NULL;
    for (Frame *frame = p->frame;; frame = frame->outer) {
        if (frame->is_async && (frame->is_arrow || !only_arrows)) owner = frame;
        if (!frame->is_arrow) break;
    }
    if (owner) owner->aliases |= 1u << alias;
    return owner;
}

/* In a derived constructor, `this` cannot be read early and passed along. */
static const Code *rewrite_this(Pass *p) {
    const Node *receiver = receiver_frame(p->frame)->node;
    if (receiver && receiver->function->summary.kind == SYNTAX_DERIVED_CONSTRUCTOR && use_alias(p, ALIAS_THIS))
        return TEXT(p, "($this())");
    for (Frame *frame = p->frame;; frame = frame->outer) {
        frame->uses_this = true;
        if (!frame->is_arrow) return NULL;
    }
}

static bool is_declared_in(const Binding *binding, const Frame *frame) {
    const StaticScope *scope = binding && binding->kind != BINDING_OWN_NAME ? binding->scope : NULL;
    while (scope && scope != frame->node->function->scope) scope = scope->parent;
    return scope;
}

/* `yield` may be a name in an async function, but not in a generator. */
static const Code *rewrite_yield_name(Pass *p, const Node *node) {
    for (const Frame *frame = p->frame; frame; frame = frame->outer) {
        if (frame->is_async && is_declared_in(node->binding, frame)) return TEXT(p, "$yield");
    }
    return use_alias(p, ALIAS_OUTER_YIELD) ? TEXT(p, "$outerYield.value") : NULL;
}

static const Code *rewrite_arguments(Pass *p, const Node *node) {
    const Binding *binding = node->binding;
    bool is_hidden = false;
    for (const Frame *frame = p->frame; frame->is_arrow; frame = frame->outer) {
        if (!is_declared_in(binding, frame)) {
            is_hidden |= frame->is_async;
        } else if (is_hidden) {
            refuse(p, node, "a variable named `arguments` that an inner async arrow function uses");
        } else {
            return NULL;
        }
    }
    if (!is_hidden) return NULL;
    const Node *receiver = receiver_frame(p->frame)->node;
    bool is_strict = receiver && p->frame->node->function->summary.is_strict;
    if (is_strict || (binding && !binding->is_assigned))
        return use_alias(p, ALIAS_ARGUMENTS) ? TEXT(p, "$arguments") : NULL;
    return use_alias(p, ALIAS_OUTER_ARGUMENTS) ? TEXT(p, "$outerArguments.value") : NULL;
}

static bool is_super_access(const Node *node) {
    return node_is_access(node) && node->left->kind == NODE_SUPER;
}

static const Code *super_reference(Pass *p, Node *node) {
    const Code *key =
        node->kind == NODE_MEMBER ? CODE(p, "\"%\"", name_code(p, node->name)) : copy_operand(p, node->right);
    return from(p, node->position, CODE(p, "($super(%).value)", key));
}

static const Code *rewrite_call(Pass *p, Node *node) {
    if (node->is_direct_eval) {
        rewrite_this(p);
        const Frame *receiver = receiver_frame(p->frame);
        bool is_method = receiver->is_async && receiver->node->function->summary.kind == SYNTAX_METHOD;
        if (is_method || use_alias(p, ALIAS_ARGUMENTS))
            refuse(p, node, "a direct `eval` in an async method or arrow function");
    }
    Splice splice = {.cursor = node->start};
    Node *callee = node->callee;
    if (is_super_access(callee) && use_alias(p, ALIAS_SUPER)) {
        const Code *self = rewrite_this(p);
        splice_range(p, &splice, callee->start, callee->end,
                     CODE(p, "$bind(%, %)", super_reference(p, callee), self ? self : TEXT(p, "this")));
    } else if (callee->kind == NODE_SUPER && use_alias(p, ALIAS_SUPER_CALL)) {
        splice_range(p, &splice, callee->start, callee->end, TEXT(p, "$superCall"));
    } else {
        splice_child(p, &splice, callee);
    }
    NODE_EACH (argument, node->arguments) {
        p->frame->statement_value = argument;
        splice_child(p, &splice, argument);
    }
    return splice_changes(p, &splice, node->end);
}

static const Code *rewrite_await(Pass *p, Node *node) {
    bool is_bare = node == p->frame->statement_value || node->is_parenthesized;
    const Code *code = from(p, node->start, await_code(p, copy_operand(p, node->operand)));
    return is_bare ? code : CODE(p, "(%)", code);
}

/* Whether the body could tell that the parameters are those of a function around it. */
static bool must_move_parameters(const Node *node) {
    const FunctionNode *function = node->function;
    if (!function->has_simple_parameters || function->scope->implicit[IMPLICIT_ARGUMENTS] ||
        function->scope->contains_eval)
        return true;
    NODE_EACH (parameter, node->parameters) {
        if (parameter->binding->declared_at || parameter->spelling->word == WORD_ARGUMENTS ||
            parameter->spelling->word == WORD_YIELD)
            return true;
    }
    return false;
}

/* Parameters that give the wrapper the same `length`. An arrow must also collect its arguments. */
static const Code *placeholders(Pass *p, const FunctionSummary *summary) {
    Code *list = code_list(p->shop);
    for (uint32_t i = 1; i <= summary->length; i++)
        code_append_item(p->shop, list, ", ", CODE(p, "$p%", code_number(p->shop, i)));
    if (summary->kind == SYNTAX_ARROW) code_append_item(p->shop, list, ", ", TEXT(p, "...$args"));
    return list;
}

/* The end of the parameters, with their parenthesis. */
static uint32_t parameters_end(const Pass *p, const Node *node) {
    const Node *last = node->parameters;
    while (last && last->next) last = last->next;
    uint32_t start = node->function->summary.parameters_start;
    if (chars_at(p->source, start) != '(') return node->parameters->end;
    uint32_t at = skip_trivia(p->source, last ? last->end : start + 1);
    return (chars_at(p->source, at) == ',' ? skip_trivia(p->source, at + 1) : at) + 1;
}

static const Code *copy_parameters(Pass *p, const Node *node) {
    uint32_t start = node->function->summary.parameters_start;
    Splice splice = {.cursor = start};
    NODE_EACH (parameter, node->parameters) splice_child(p, &splice, parameter);
    const Code *code = splice_finish(p, &splice, parameters_end(p, node));
    return chars_at(p->source, start) == '(' ? code : CODE(p, "(%)", code);
}

/* The inside of a function's braces, after its directives. NULL if nothing changes. */
static const Code *rewrite_body(Pass *p, const Node *node, uint32_t *start) {
    Node *body = node->body, *first;
    *start = skip_directives(body, &first);
    bool is_split = p->frame->is_async || p->frame->is_generator;
    const Code *code =
        lower_statements(p, body->scope ? body->scope : node->function->scope, is_split, first, *start, body->end - 1);
    return code && body->list != first && chars_at(p->source, *start - 1) != ';' ? CODE(p, ";%", code) : code;
}

static const Code *alias_prologue(Pass *p, uint32_t aliases) {
    Code *list = code_list(p->shop);
    for (Alias alias = 0; alias < ALIAS_COUNT; alias++) {
        if (aliases >> alias & 1) code_append_item(p->shop, list, ", ", TEXT(p, alias_declarations[alias]));
    }
    return aliases ? CODE(p, " var %;", list) : NULL;
}

static void splice_async_function(Pass *p, Splice *splice, Node *node) {
    const FunctionNode *function = node->function;
    const FunctionSummary *summary = &function->summary;
    Frame *frame = p->frame;
    Node *body = node->body;
    const Code *parameters = TEXT(p, "()"), *arguments = TEXT(p, "null");
    if (must_move_parameters(node)) {
        const Code *outer = placeholders(p, summary);
        parameters = copy_parameters(p, node);
        arguments = frame->is_arrow ? CODE(p, "[%]", outer) : TEXT(p, "arguments");
        splice_range(p, splice, summary->parameters_start, parameters_end(p, node), CODE(p, "(%)", outer));
    }
    const Code *statements, *directives = NULL;
    if (function->has_expression_body) {
        frame->statement_value = body->list->operand;
        statements = CODE(p, " return %; ", copy_operand(p, body->list->operand));
    } else {
        uint32_t start;
        statements = rewrite_body(p, node, &start);
        if (!statements) statements = code_source(p->shop, start, body->end - 1);
        if (start > body->start + 1)
            directives = CODE(p, chars_at(p->source, start - 1) == ';' ? "%" : "%;",
                              code_source(p->shop, body->start + 1, start));
    }
    const Code *self = TEXT(p, frame->uses_this || summary->is_generator ? "this" : "null");
    const Code *driver =
        summary->is_generator ? CODE(p, "$asyncGenerator(%, ", self_reference(p, node)) : TEXT(p, "$async(");
    const Code *call =
        from(p, node->start, CODE(p, "%%, %, function* % {%})", driver, self, arguments, parameters, statements));
    if (!function->has_expression_body || frame->aliases)
        call = CODE(p, "{%% return %; }", directives, alias_prologue(p, frame->aliases), call);
    splice_range(p, splice, body->start, node->end, call);
}

/* From the name on. */
static void splice_function(Pass *p, Splice *splice, Node *node) {
    if (node->function->lazy) return;
    const FunctionSummary *summary = &node->function->summary;
    if (node->id && node->kind == NODE_FUNCTION_DECLARATION && node->id->spelling->word == WORD_YIELD &&
        node->id->binding) {
        splice_child(p, splice, node->id);
    }
    Frame frame = {p->frame, node, summary->kind == SYNTAX_ARROW, summary->is_async, summary->is_generator};
    p->frame = &frame;
    if (summary->is_async) {
        splice_async_function(p, splice, node);
    } else {
        NODE_EACH (parameter, node->parameters) splice_child(p, splice, parameter);
        uint32_t start;
        const Code *body = node->function->has_expression_body ? NULL : rewrite_body(p, node, &start);
        if (body) splice_range(p, splice, start, node->body->end - 1, body);
        if (node->function->has_expression_body) splice_child(p, splice, node->body->list->operand);
    }
    p->frame = frame.outer;
}

static void splice_member(Pass *p, Splice *splice, Node *member, const Node *previous) {
    bool is_method = member->kind == NODE_PROPERTY && member->op >= PROPERTY_METHOD && member->op != PROPERTY_FIELD;
    if (!is_method && member->op != PROPERTY_FIELD && member->kind != NODE_STATIC_BLOCK) {
        splice_child(p, splice, member);
        return;
    }
    if (is_method && member->value->function->summary.is_async)
        drop_modifiers(p, splice, member->value, member_separator(p, previous, member));
    if (member->kind == NODE_PROPERTY && member->is_computed) splice_child(p, splice, member->key);
    if (is_method) {
        splice_function(p, splice, member->value);
        return;
    }
    Frame frame = {.outer = p->frame};
    p->frame = &frame;
    if (member->kind == NODE_STATIC_BLOCK || member->value)
        splice_child(p, splice, member->kind == NODE_STATIC_BLOCK ? member : member->value);
    p->frame = frame.outer;
}

static const Code *rewrite_members(Pass *p, Node *node) {
    Splice splice = {.cursor = node->start};
    if (node->kind != NODE_OBJECT && node->heritage) splice_child(p, &splice, node->heritage);
    const Node *previous = NULL;
    NODE_EACH (member, node->kind == NODE_OBJECT ? node->list : node->members) {
        splice_member(p, &splice, member, previous);
        previous = member;
    }
    return splice_changes(p, &splice, node->end);
}

/* In sloppy code a plain function in a block is also a `var`, which one that suspends was not. A `let` around the
 * block prevents that. It is needed only if the name means something else somewhere. */
static const Code *contain_functions(Pass *p, const Node *node, const Code *code) {
    Code *names = NULL;
    for (const Node *function = node->scope ? node->scope->functions : NULL; function;
         function = function->function->next_hoisted) {
        const FunctionSummary *summary = &function->function->summary;
        bool becomes_plain = summary->is_async || (summary->is_generator && !p->options->keeps_generators);
        if (!becomes_plain || summary->is_strict || !function->id->spelling->note) continue;
        if (!names) names = code_list(p->shop);
        code_append_item(p->shop, names, ", ", source_of(p, function->id));
    }
    return names ? CODE(p, "{ let %; % }", names, code ? code : source_of(p, node)) : code;
}

static const Code *rewrite_block(Pass *p, Node *node) {
    const Code *inside = lower_statements(p, node->scope, node->suspends, node->list, node->start + 1, node->end - 1);
    return inside ? CODE(p, "{%}", inside) : NULL;
}

static const Code *rewrite_labeled(Pass *p, Node *node) {
    Node *body = node;
    for (; body->kind == NODE_LABELED; body = body->body) {
        if (body->name->word == WORD_YIELD && p->frame->is_async) refuse(p, body, "a label named `yield`");
    }
    return node_is_loop(body) ? lower_loop(p, body, code_source(p->shop, node->start, body->start))
                              : rewrite_children(p, node);
}

static const Code *rewrite_return(Pass *p, Node *node) {
    p->frame->statement_value = node->operand;
    if (!node->operand || !p->frame->is_async || !p->frame->is_generator) return rewrite_children(p, node);
    return from(p, node->start, CODE(p, "return %;", await_code(p, copy_operand(p, node->operand))));
}

static const Code *rewrite(Pass *p, Node *node) {
    const Code *code = NULL;
    switch (node->kind) {
    case NODE_IDENTIFIER:
        if (node->spelling->word == WORD_YIELD) code = rewrite_yield_name(p, node);
        if (node->spelling->word == WORD_ARGUMENTS) code = rewrite_arguments(p, node);
        return code ? from(p, node->start, code) : NULL;
    case NODE_THIS: return rewrite_this(p);
    case NODE_NEW_TARGET: return use_alias(p, ALIAS_NEW_TARGET) ? TEXT(p, "$newTarget") : NULL;
    case NODE_MEMBER:
    case NODE_INDEX:
        return is_super_access(node) && use_alias(p, ALIAS_SUPER) ? super_reference(p, node)
                                                                  : rewrite_children(p, node);
    case NODE_UNARY:
        if (node->op == TOKEN_DELETE && is_super_access(node->operand) && use_alias(p, ALIAS_SUPER))
            refuse(p, node, "`delete super` in an async function");
        break;
    case NODE_CALL:
    case NODE_TAGGED_TEMPLATE: return rewrite_call(p, node);
    case NODE_AWAIT: return rewrite_await(p, node);
    case NODE_YIELD:
        if (!p->frame->is_async || !node->is_delegating) break;
        return from(p, node->start, CODE(p, "yield $delegate(%)", copy_operand(p, node->operand)));
    case NODE_FUNCTION:
    case NODE_FUNCTION_DECLARATION: {
        Splice splice = {.cursor = node->start};
        if (node->function->summary.is_async) drop_modifiers(p, &splice, node, "");
        splice_function(p, &splice, node);
        return splice_changes(p, &splice, node->end);
    }
    case NODE_OBJECT:
    case NODE_CLASS:
    case NODE_CLASS_DECLARATION: return rewrite_members(p, node);
    case NODE_EXPRESSION: p->frame->statement_value = node->operand; break;
    case NODE_ASSIGN:
    case NODE_DECLARATOR: p->frame->statement_value = node->left->suspends ? NULL : node->right; break;
    case NODE_DECLARATION:
        code = node->op == BINDING_USING || node->op == BINDING_AWAIT_USING ? lower_using(p, node) : NULL;
        break;
    case NODE_RETURN: return rewrite_return(p, node);
    case NODE_BLOCK:
        /* The block around a function after `if` has no braces. */
        if (chars_at(p->source, node->start) != '{') break;
        return contain_functions(p, node, rewrite_block(p, node));
    case NODE_STATIC_BLOCK: return rewrite_block(p, node);
    case NODE_SWITCH: return contain_functions(p, node, rewrite_children(p, node));
    case NODE_LABELED: return rewrite_labeled(p, node);
    case NODE_FOR:
    case NODE_FOR_OF: return lower_loop(p, node, NULL);
    default: break;
    }
    return code ? code : rewrite_children(p, node);
}

/* Sets Name.note on each name that may stand for more than one binding. Returns whether any function is async. */
static bool survey(Pass *p, const Node *node, uint32_t stamp) {
    if (node->kind == NODE_IDENTIFIER) {
        Name *name = node->spelling;
        name->note = name->stamp == stamp && (name->note || name->binding != node->binding);
        name->stamp = stamp;
        name->binding = node->binding;
    }
    const FunctionSummary *dropped = node_is_function(node) ? node->function->lazy : NULL;
    for (uint32_t i = 0; dropped && i < dropped->free_count; i++) {
        Name *name = summary_free_name(dropped, i);
        name->stamp = stamp;
        name->note = true;
    }
    bool is_async = node_is_function(node) && node->function->summary.is_async;
    if (node->kind < NODE_FIRST_PARENT || !can_descend(p, node)) return false;
    NODE_EACH_CHILD (child, node) is_async |= survey(p, child, stamp);
    return is_async;
}

const Code *lower_async(Pass *p, Node *root) {
    Frame frame = {.node = root};
    p->frame = &frame;
    p->rewrite = rewrite;
    mark_suspensions(p, root);
    bool has_async = survey(p, root->body, syntax_store_stamp(p->store));
    Splice splice = {0};
    NODE_EACH (statement, root->body->list) {
        /* The promise functions are saved before the program can patch them. */
        if (has_async && !statement->is_directive)
            splice_range(p, &splice, statement->start, statement->start, TEXT(p, "$natives(); "));
        has_async &= statement->is_directive;
        splice_child(p, &splice, statement);
    }
    p->frame = NULL;
    return splice_changes(p, &splice, p->source.length);
}
