/* lower/js/protocols.c: `for`-`of`, `for await` and `using`, spelled out with `try`. */
#include "lower/js/async.h"

const Code *await_code(Pass *p, const Code *value) {
    return CODE(p, p->frame->is_generator ? "yield $await(%)" : "yield %", value);
}

/* Whether a state machine will have to stop in the middle of it. */
static bool will_be_split(const Pass *p, bool suspends) {
    return suspends && !p->options->keeps_generators;
}

static bool lowers_disposal(const Pass *p, const StaticScope *scope, bool suspends) {
    return scope && (scope->has_await_using || (scope->has_using && will_be_split(p, suspends)));
}

/* Returns the outer stack, for end_disposal. The declarations in between add to the new one, if there is one. */
static const Code *begin_disposal(Pass *p, const StaticScope *scope, bool suspends) {
    const Code *outer = p->frame->stack;
    p->frame->stack = lowers_disposal(p, scope, suspends) ? numbered(p, "$stack%", &p->frame->depth) : NULL;
    return outer;
}

static const Code *end_disposal(Pass *p, const StaticScope *scope, const Code *outer, const Code *statements) {
    const Code *stack = p->frame->stack;
    p->frame->stack = outer;
    if (!stack) return statements;
    p->frame->depth--;
    const Code *dispose = scope->has_await_using
                              ? CODE(p, "while (%.next()) try { %; } catch ($error) { %.fail($error); }", stack,
                                     await_code(p, CODE(p, "%.awaited", stack)), stack)
                              : CODE(p, "%.next();", stack);
    return CODE(p, " var % = $resources(); try {%} catch ($error) { %.fail($error); } finally { % } ", stack,
                statements, stack, dispose);
}

const Code *lower_statements(Pass *p, const StaticScope *scope, bool suspends, Node *first, uint32_t start,
                             uint32_t end) {
    const Code *outer = begin_disposal(p, scope, suspends);
    bool is_wrapped = p->frame->stack;
    Splice splice = {.cursor = start};
    NODE_EACH (statement, first) {
        const Binding *function = statement->kind == NODE_FUNCTION_DECLARATION ? statement->id->binding : NULL;
        if (is_wrapped && function && function->kind != BINDING_FUNCTION && function->kind != BINDING_BLOCK_FUNCTION &&
            (function->is_initialized || function->kind == BINDING_PARAMETER)) {
            refuse(p, statement, "a function that is also a variable, beside a `using` declaration");
        }
        splice_child(p, &splice, statement);
    }
    return end_disposal(p, scope, outer, (is_wrapped ? splice_finish : splice_changes)(p, &splice, end));
}

static const Code *add_resource(Pass *p, const Node *declaration, const Code *value) {
    return from(
        p, declaration->start,
        CODE(p, declaration->op == BINDING_AWAIT_USING ? "%.add(%, true)" : "%.add(%, false)", p->frame->stack, value));
}

const Code *lower_using(Pass *p, Node *declaration) {
    if (!p->frame->stack) return NULL;
    Code *declarators = code_list(p->shop);
    NODE_EACH (declarator, declaration->list) {
        const Code *value = copy_operand(p, declarator->right);
        if (node_is_anonymous_function(declarator->right)) value = keep_name(p, declarator->left->spelling, value);
        code_append_item(p->shop, declarators, ", ",
                         CODE(p, "% = %", copy_node(p, declarator->left), add_resource(p, declaration, value)));
    }
    bool is_in_for = declaration->position != declaration->start;
    return CODE(p, is_in_for ? "const %" : "const %;", declarators);
}

static const Code *lower_for_with_using(Pass *p, Node *loop, const Code *labels) {
    const Code *outer = begin_disposal(p, loop->scope, loop->suspends);
    loop->init->position = loop->start; /* so that it gets no semicolon */
    return CODE(p, "{%}", end_disposal(p, loop->scope, outer, CODE(p, " %% ", labels, rewrite_children(p, loop))));
}

/* The subject of a loop must still find the loop's own variables uninitialized. */
static const Code *open_cursor(Pass *p, Node *loop, const Code *cursor) {
    const Code *subject =
        from(p, loop->subject->start,
             CODE(p, loop->is_await ? "$iterateAsync(%)" : "$iterate(%)", copy_operand(p, loop->subject)));
    Code *hidden = code_list(p->shop);
    for (const Binding *binding = loop->scope ? loop->scope->bindings : NULL; binding; binding = binding->next) {
        if (binding->first_use >= loop->subject->start && binding->first_use < loop->subject->end) {
            code_append_item(p->shop, hidden, ", ", name_code(p, binding->name));
        }
    }
    if (!hidden->first) return CODE(p, "var % = %;", cursor, subject);
    return CODE(p, "$block: { var % = %; break $block; let %; }", cursor, subject, hidden);
}

static const Code *bind_value(Pass *p, Node *target, const Code *value) {
    if (target->kind != NODE_DECLARATION) return CODE(p, "(% = %);", copy_operand(p, target), value);
    const Code *pattern = copy_node(p, target->list->left);
    if (target->op < BINDING_USING)
        return CODE(p, "%% = %;", code_source(p->shop, target->start, target->list->start), pattern, value);
    if (p->frame->stack) return CODE(p, "const % = %;", pattern, add_resource(p, target, value));
    return CODE(p, "using % = %;", pattern, value);
}

static const Code *lower_for_of(Pass *p, Node *loop, const Code *labels) {
    const Code *cursor = numbered(p, "$cursor%", &p->frame->depth);
    const Code *opening = open_cursor(p, loop, cursor);
    const Code *outer = begin_disposal(p, loop->scope, loop->suspends);
    const Code *binding = bind_value(p, loop->target, CODE(p, "%.value", cursor));
    const Code *body = end_disposal(p, loop->scope, outer, CODE(p, " % % ", binding, copy_node(p, loop->body)));
    p->frame->depth--;
    if (!loop->is_await) {
        return CODE(p, "{ % try { %while (%) {%} } catch ($error) { throw %.abort($error); } finally { %.close(); } }",
                    opening, labels, from(p, loop->target->start, CODE(p, "%.step()", cursor)), body, cursor, cursor);
    }
    const Code *step =
        from(p, loop->target->start, CODE(p, "%.accept(%)", cursor, await_code(p, CODE(p, "%.next()", cursor))));
    const Code *closed = await_code(p, CODE(p, "%.result", cursor));
    return CODE(p,
                "{ % try { %while (%) {%} } catch ($error) { try { if (%.leave()) %; } finally { throw $error; } } "
                "finally { if (%.leave()) $checkResult(%); } }",
                opening, labels, step, body, cursor, closed, cursor, closed);
}

const Code *lower_loop(Pass *p, Node *loop, const Code *labels) {
    bool disposes = lowers_disposal(p, loop->scope, loop->suspends);
    if (loop->kind == NODE_FOR && disposes) return lower_for_with_using(p, loop, labels);
    bool is_lowered = loop->is_await || disposes || p->options->lowers_for_of || will_be_split(p, loop->suspends);
    if (loop->kind == NODE_FOR_OF && is_lowered) return lower_for_of(p, loop, labels);
    const Code *outer = begin_disposal(p, NULL, false);
    const Code *code = end_disposal(p, NULL, outer, rewrite_children(p, loop));
    return code && labels ? CODE(p, "%%", labels, code) : code;
}
