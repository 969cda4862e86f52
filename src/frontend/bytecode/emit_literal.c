/* frontend/bytecode/emit_literal.c: constants, templates, arrays and objects. */
#include "frontend/bytecode/emitter.h"
#include "frontend/syntax/lexer.h"

#include <math.h>

void emit_number(Emitter *e, double number, Reg dst) {
    if (fabs(number) <= INT32_MAX && number == trunc(number) && (number != 0 || !signbit(number))) {
        EMIT(e, LOAD_INT, dst, (int32_t)number);
    } else {
        EMIT(e, LOAD_CONST, dst, add_constant(e, (Constant){CONSTANT_NUMBER, .number = number}));
    }
}

static void emit_bigint(Emitter *e, const Node *node, Reg dst) {
    uint8_t *digits = emitter_keep(e, node->end - node->start);
    if (!digits) return;
    Chars text = {.data = digits};
    for (uint32_t i = node->start; i < node->end - 1; i++) {
        uint16_t unit = chars_at(e->store->source, i);
        if (unit != '_') digits[text.length++] = (uint8_t)unit;
    }
    EMIT(e, LOAD_CONST, dst, add_constant(e, (Constant){CONSTANT_BIGINT, .chars = text}));
}

static Reg load_source(Emitter *e, uint32_t start, uint32_t end) {
    return load_name(e,
                     emitter_check_name(e, syntax_store_intern(e->store, chars_slice(e->store->source, start, end))));
}

static Name *chunk_value(Emitter *e, const Node *chunk, bool raw) {
    return emitter_check_name(e, lexer_string_value(e->store, chunk->start, chunk->end, raw));
}

void emit_constant(Emitter *e, const Node *node, Reg dst) {
    switch (node->kind) {
    case NODE_NUMBER: emit_number(e, node->number, dst); break;
    case NODE_BIGINT: emit_bigint(e, node, dst); break;
    case NODE_NULL: EMIT(e, LOAD_NULL, dst); break;
    case NODE_TRUE: EMIT(e, LOAD_TRUE, dst); break;
    case NODE_FALSE: EMIT(e, LOAD_FALSE, dst); break;
    case NODE_ELISION: EMIT(e, LOAD_HOLE, dst); break;
    case NODE_TEMPLATE_CHUNK: EMIT(e, LOAD_CONST, dst, name_constant(e, chunk_value(e, node, false))); break;
    case NODE_REGEXP: {
        Reg site = load_site(e, NULL), pattern = load_source(e, node->start + 1, node->position - 1);
        Reg flags = load_source(e, node->position, node->end);
        set_position(e, node->start);
        EMIT_RUNTIME(e, dst, REGEXP, REG_CALLEE, site, pattern, flags);
        break;
    }
    default: EMIT(e, LOAD_CONST, dst, name_constant(e, emitter_check_name(e, ast_key_name(e->store, node))));
    }
}

void emit_template(Emitter *e, Node *node, Reg dst) {
    if (!node->list->next) {
        emit_constant(e, node->list, dst);
        return;
    }
    Reg first = e->next_register;
    int32_t parts = NO_ITEMS(e);
    NODE_EACH (item, node->list) {
        if (item->kind == NODE_TEMPLATE_CHUNK && item->start == item->end) continue;
        if (NO_ITEMS(e) - parts == LITERAL_LIMIT) {
            EMIT(e, CONCAT, first, parts);
            e->next_register = first + 1;
            ITEMS(e, first);
        }
        Reg part = new_register(e);
        if (item->kind == NODE_TEMPLATE_CHUNK) {
            emit_constant(e, item, part);
        } else {
            Reg value = emit_value(e, item);
            set_position(e, item->start);
            EMIT(e, TO_TEXT, part, value);
        }
        e->next_register = part + 1;
        ITEMS(e, part);
    }
    EMIT(e, CONCAT, dst, parts);
}

Reg emit_template_object(Emitter *e, Node *node) {
    size_t count = 0;
    NODE_EACH (item, node->list) count += item->kind == NODE_TEMPLATE_CHUNK;
    TemplateSite *site = emitter_keep(e, sizeof *site + count * sizeof *site->chunks);
    for (const Node *item = node->list; site && item; item = item->next) {
        if (item->kind != NODE_TEMPLATE_CHUNK) continue;
        site->chunks[site->count].raw = chunk_value(e, item, true)->text;
        if (!item->has_invalid_escape) site->chunks[site->count].cooked = chunk_value(e, item, false)->text;
        site->count++;
    }
    Reg object = load_site(e, site);
    EMIT_RUNTIME(e, object, TEMPLATE_OBJECT, REG_CALLEE, object);
    return object;
}

void emit_array(Emitter *e, Node *elements, Reg dst) {
    Reg top = e->next_register;
    int32_t values = NO_ITEMS(e);
    Node *item = elements;
    for (int count = 0; item && item->kind != NODE_SPREAD && count < LITERAL_LIMIT; item = item->next, count++) {
        ITEMS(e, emit_stable(e, item, item->next));
    }
    EMIT(e, NEW_ARRAY, dst, values);
    for (; item; item = item->next) {
        e->next_register = top;
        if (item->kind == NODE_SPREAD) {
            Reg value = emit_value(e, item->operand);
            set_subject(e, item->operand->start, item->operand);
            EMIT(e, ARRAY_SPREAD, dst, value);
        } else {
            EMIT(e, ARRAY_APPEND, dst, emit_value(e, item));
        }
    }
    e->next_register = top;
}

Reg emit_key(Emitter *e, const Node *property) {
    Reg key = new_register(e);
    Reg value = property->is_computed ? emit_value(e, property->key) : (emit_constant(e, property->key, key), key);
    set_position(e, property->key->start);
    if (property->is_computed || !cacheable_key(e, property->key, false)) EMIT(e, TO_KEY, key, value);
    e->next_register = key + 1;
    return key;
}

Name *written_name(Emitter *e, const Node *property) {
    if (property->is_computed || property->key->kind == NODE_BIGINT) return NULL;
    return emitter_check_name(e, ast_key_name(e->store, property->key));
}

static void emit_naming(Emitter *e, Reg function, Reg key, MethodFlags flags) {
    Reg operand = load_int(e, flags);
    EMIT_RUNTIME(e, operand, NAME_FUNCTION, function, key, operand);
}

void emit_keyed(Emitter *e, Node *node, Reg dst, Name *name, Reg key) {
    if (name || !node_is_anonymous_function(node)) {
        emit_named(e, node, dst, name);
    } else if (node->kind == NODE_CLASS) {
        emit_class(e, node, dst, NULL, key);
    } else {
        emit_into(e, node, dst);
        emit_naming(e, dst, key, 0);
    }
}

static MethodFlags method_flags(const Node *property) {
    return property->op == PROPERTY_GETTER ? METHOD_GETTER : property->op == PROPERTY_SETTER ? METHOD_SETTER : 0;
}

void emit_method(Emitter *e, Node *property, Reg home, Reg key, Reg dst) {
    Name *name = written_name(e, property);
    MethodFlags flags = method_flags(property);
    emit_closure(e, property->value, dst,
                 name && flags ? join_names(e, NULL, flags == METHOD_GETTER ? "get " : "set ", name) : name, home,
                 NULL);
    if (!name) emit_naming(e, dst, key, flags);
}

void emit_method_definition(Emitter *e, Node *property, Reg object, bool is_enumerable) {
    Reg key = emit_key(e, property), function = new_register(e);
    emit_method(e, property, object, key, function);
    Reg flags = load_int(e, (int32_t)method_flags(property) | (is_enumerable ? METHOD_ENUMERABLE : 0));
    EMIT_RUNTIME(e, flags, DEFINE_METHOD, object, key, function, flags);
}

/* The name under which the property can be part of a NEW_RECORD, or NULL. */
static Name *record_key(Emitter *e, const Node *property) {
    bool is_data = property->op == PROPERTY_VALUE || property->op == PROPERTY_SHORTHAND ||
                   (property->op == PROPERTY_METHOD && !property->value->function->home);
    return property->kind == NODE_PROPERTY && is_data ? cacheable_key(e, property->key, property->is_computed) : NULL;
}

static Reg emit_property_value(Emitter *e, const Node *property, Name *name, Reg key) {
    if (!node_is_anonymous_function(property->value)) return emit_stable(e, property->value, property->next);
    Reg value = new_register(e);
    emit_keyed(e, property->value, value, name, key);
    return value;
}

/* Makes the object from its leading plain properties, and returns the first that is left. */
static Node *emit_record(Emitter *e, Node *property, Reg dst) {
    enum { USUAL_SPREAD = 5 };
    if (property && property->kind == NODE_SPREAD) {
        EMIT(e, CLONE_OBJECT, dst, emit_value(e, property->operand), NO_KEY);
        return property->next;
    }
    uint32_t count = 0, limit = 0, spread = 0;
    for (const Node *item = property; item && limit < LITERAL_LIMIT; item = item->next, limit++)
        spread += item->kind == NODE_SPREAD ? USUAL_SPREAD : 0;
    /* A record would have no room for more. */
    if (spread) {
        EMIT(e, NEW_OBJECT, dst, limit + spread);
        return property;
    }
    Name **names = arena_alloc(e->arena, limit * sizeof(Name *));
    if (!names) emitter_fail(e, SYNTAX_OUT_OF_MEMORY);
    int32_t values = NO_ITEMS(e);
    for (; names && count < limit; property = property->next, count++) {
        Name *name = record_key(e, property);
        for (uint32_t i = 0; i < count; i++) name = names[i] == name ? NULL : name;
        if (!name) break;
        names[count] = name;
        ITEMS(e, emit_property_value(e, property, name, NO_REG));
    }
    uint32_t *strings = count ? emitter_keep(e, count * sizeof *strings) : NULL;
    if (!strings) {
        EMIT(e, NEW_OBJECT, dst, limit);
        return property;
    }
    for (uint32_t i = 0; i < count; i++) strings[i] = name_constant(e, names[i]);
    EMIT(e, NEW_RECORD, dst, add_constant(e, (Constant){CONSTANT_KEYS, .keys = {strings, count}}), values);
    return property;
}

static void emit_property(Emitter *e, Node *property, Reg object) {
    if (property->kind == NODE_SPREAD) {
        Reg source = emit_value(e, property->operand);
        EMIT_RUNTIME(e, new_register(e), COPY_PROPERTIES, object, source);
    } else if (property->op == PROPERTY_PROTO) {
        Reg prototype = emit_value(e, property->value);
        EMIT_RUNTIME(e, new_register(e), SET_PROTOTYPE, object, prototype);
    } else if (property->op >= PROPERTY_METHOD) {
        emit_method_definition(e, property, object, true);
    } else {
        Name *name = cacheable_key(e, property->key, property->is_computed);
        Reg key = name ? NO_REG : emit_key(e, property), value = emit_property_value(e, property, name, key);
        if (name) {
            EMIT(e, DEFINE_PROP, object, value, name_constant(e, name));
        } else {
            EMIT(e, DEFINE_ELEM, object, key, value, NO_KEY);
        }
    }
}

void emit_object(Emitter *e, Node *node, Reg dst) {
    Reg top = e->next_register;
    NODE_EACH (property, emit_record(e, node->list, dst)) {
        e->next_register = top;
        emit_property(e, property, dst);
    }
}
