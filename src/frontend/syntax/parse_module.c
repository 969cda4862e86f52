/* frontend/syntax/parse_module.c: `import` and `export` declarations. */
#include "frontend/syntax/parser.h"

#define STORE_NEW(p, Type) ((Type *)parser_alloc(p, &(p)->store->arena, sizeof(Type)))

void module_begin(Parser *p) {
    p->module = STORE_NEW(p, ModuleSyntax);
    if (!p->module) return;
    p->next_request = &p->module->requests;
    p->next_import = &p->module->imports;
    p->next_export = &p->module->exports;
}

static void add_entry(Parser *p, ModuleEntry ***tail, ModuleEntry entry) {
    ModuleEntry *copy = parser_failed(p) ? NULL : STORE_NEW(p, ModuleEntry);
    if (!copy) return;
    *copy = entry;
    **tail = copy;
    *tail = &copy->next;
}

/* These two give a name even when they fail. */
static Name *parse_string(Parser *p) {
    Token token = p->lexer.token;
    if (token.kind != TOKEN_STRING) parser_unexpected(p);
    parse_primary(p);
    Name *name = parser_failed(p) ? NULL : lexer_string_value(p->store, token.start + 1, token.end - 1, false);
    if (!name) parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
    return name ? name : p->store->words[WORD_EMPTY];
}

static Name *parse_name_or_string(Parser *p) {
    Token token = p->lexer.token;
    if (token_is_name(token.kind)) {
        advance(p);
        return token.name;
    }
    Name *name = parse_string(p);
    for (uint32_t i = 0; i < name->text.length;) {
        uint32_t code_point = chars_next_code_point(name->text, &i);
        if (is_lead_surrogate(code_point) || is_trail_surrogate(code_point)) {
            parser_fail_at(p, &token, "Invalid module export name: contains unpaired surrogate");
        }
    }
    return name;
}

static void parse_attributes(Parser *p, ModuleRequest *request) {
    uint32_t stamp = syntax_store_stamp(p->store);
    expect(p, TOKEN_LEFT_BRACE);
    for (ImportAttribute **link = &request->attributes; before(p, TOKEN_RIGHT_BRACE); link = &(*link)->next) {
        ImportAttribute *attribute = *link = STORE_NEW(p, ImportAttribute);
        if (!attribute) return;
        Token token = p->lexer.token;
        Name *key = attribute->key = at(p, TOKEN_STRING) ? parse_string(p) : parse_name_or_string(p);
        if (key->stamp == stamp)
            parser_fail_at(p, &token, "Import attributes have a duplicate key '%s'", parser_quote(p, key));
        key->stamp = stamp;
        expect(p, TOKEN_COLON);
        attribute->value = parse_string(p);
        if (!at(p, TOKEN_RIGHT_BRACE)) expect(p, TOKEN_COMMA);
    }
    expect(p, TOKEN_RIGHT_BRACE);
}

/* The specifier and its attributes, which are the source of `entries` and all that follow them. */
static void parse_request(Parser *p, ModuleEntry *entries) {
    ModuleRequest *request = STORE_NEW(p, ModuleRequest);
    if (!request) return;
    request->specifier = parse_string(p);
    request->index = p->module->request_count++;
    if (eat(p, TOKEN_WITH)) parse_attributes(p, request);
    *p->next_request = request;
    p->next_request = &request->next;
    for (; entries; entries = entries->next) entries->request = request;
}

static void expect_word(Parser *p, WordId word) {
    if (!eat_word(p, word)) parser_unexpected(p);
}

static void parse_imported_binding(Parser *p, Name *imported, uint32_t position) {
    Node *local = parse_binding_identifier(p);
    Binding *binding = binder_declare(p, local, BINDING_IMPORT);
    if (!binding) return;
    /* Until the module is linked, nothing is known about the binding behind it. */
    binding->initialized_at = UINT32_MAX;
    binding->is_assigned = true;
    binder_capture(binding);
    add_entry(p, &p->next_import, (ModuleEntry){.local = local->spelling, .imported = imported, .position = position});
}

static void parse_import_clause(Parser *p) {
    if (at(p, TOKEN_IDENTIFIER)) {
        parse_imported_binding(p, p->store->words[WORD_DEFAULT], here(p));
        if (!eat(p, TOKEN_COMMA)) return;
    }
    if (eat(p, TOKEN_MUL)) {
        expect_word(p, WORD_AS);
        parse_imported_binding(p, NULL, here(p));
        return;
    }
    expect(p, TOKEN_LEFT_BRACE);
    while (before(p, TOKEN_RIGHT_BRACE)) {
        Token token = p->lexer.token;
        Name *imported = token.name;
        if (lexer_peek(&p->lexer).word == WORD_AS) {
            imported = parse_name_or_string(p);
            advance(p);
        }
        parse_imported_binding(p, imported, token.start);
        if (!at(p, TOKEN_RIGHT_BRACE)) expect(p, TOKEN_COMMA);
    }
    expect(p, TOKEN_RIGHT_BRACE);
}

static Node *parse_import_declaration(Parser *p) {
    Node *node = node_begin(p, NODE_IMPORT);
    ModuleEntry **first = p->next_import;
    if (!at(p, TOKEN_STRING)) {
        parse_import_clause(p);
        expect_word(p, WORD_FROM);
    }
    parse_request(p, *first);
    expect_semicolon(p);
    return node_finish(p, node);
}

static void parse_export_list(Parser *p) {
    ModuleEntry **first = p->next_export;
    Token unusable = {0}; /* a name that only a re-export may have */
    while (before(p, TOKEN_RIGHT_BRACE)) {
        Token token = p->lexer.token;
        if (token.kind != TOKEN_IDENTIFIER) unusable = token;
        Name *local = parse_name_or_string(p);
        Name *exported = eat_word(p, WORD_AS) ? parse_name_or_string(p) : local;
        add_entry(p, &p->next_export, (ModuleEntry){.exported = exported, .local = local, .position = token.start});
        if (!at(p, TOKEN_RIGHT_BRACE)) expect(p, TOKEN_COMMA);
    }
    expect(p, TOKEN_RIGHT_BRACE);
    if (eat_word(p, WORD_FROM)) {
        parse_request(p, *first);
        for (ModuleEntry *entry = *first; entry; entry = entry->next) {
            entry->imported = entry->local;
            entry->local = NULL;
        }
    } else if (unusable.end) {
        parser_fail_at(p, &unusable,
                       unusable.kind == TOKEN_STRING ? "Invalid module export name without 'from' clause"
                                                     : "Unexpected reserved word");
    }
    expect_semicolon(p);
}

static void parse_export_all(Parser *p) {
    ModuleEntry **first = p->next_export;
    uint32_t position = here(p);
    Name *exported = eat_word(p, WORD_AS) ? parse_name_or_string(p) : NULL;
    add_entry(p, &p->next_export, (ModuleEntry){.exported = exported, .position = position});
    expect_word(p, WORD_FROM);
    parse_request(p, *first);
    expect_semicolon(p);
}

static void parse_export_default(Parser *p, Node *node) {
    Name *local = p->store->words[WORD_DEFAULT_EXPORT];
    bool is_function = at(p, TOKEN_FUNCTION) || at_async_function(p), is_class = at(p, TOKEN_CLASS);
    Node *operand = node->operand = is_function ? parse_function(p, NODE_FUNCTION_DECLARATION, false)
                                    : is_class  ? parse_class(p, NODE_CLASS_DECLARATION, false)
                                                : parse_assignment(p);
    if (!is_function && !is_class) expect_semicolon(p);
    if (parser_failed(p)) return;
    if ((is_function || is_class) && operand->id) {
        local = operand->id->spelling;
    } else if (local->binding) {
        parser_fail_at(p, node, "Duplicate export of 'default'");
    } else if (is_function) {
        operand->id = node_new(p, NODE_IDENTIFIER, operand->start);
        operand->id->end = operand->start;
        operand->id->spelling = local;
        binder_declare_function(p, operand);
    } else {
        if (is_class) operand->kind = NODE_CLASS;
        node->kind = NODE_EXPORT_DEFAULT;
        node->binding = binder_declare_name(p, local, BINDING_CONST, node);
        if (node->binding) node->binding->initialized_at = p->lexer.previous_end;
    }
    ModuleEntry entry = {.exported = p->store->words[WORD_DEFAULT], .local = local, .position = node->start};
    add_entry(p, &p->next_export, entry);
}

static void export_identifier(Parser *p, Node *identifier, void *data) {
    Name *name = identifier->spelling;
    add_entry(p, &p->next_export, (ModuleEntry){.exported = name, .local = name, .position = identifier->start});
}

static void parse_exported_declaration(Parser *p, Node *node) {
    bool is_variable = at(p, TOKEN_VAR) || at(p, TOKEN_CONST) || at_word(p, WORD_LET);
    if (!is_variable && !at(p, TOKEN_FUNCTION) && !at(p, TOKEN_CLASS) && !at_async_function(p)) parser_unexpected(p);
    Node *declaration = node->operand = parse_list_item(p);
    if (parser_failed(p)) return;
    if (is_variable) {
        NODE_EACH (declarator, declaration->list) visit_bound_names(p, declarator->left, export_identifier, NULL);
    } else {
        export_identifier(p, declaration->id, NULL);
    }
}

static Node *parse_export(Parser *p) {
    Node *node = node_begin(p, NODE_EXPORT);
    if (eat(p, TOKEN_LEFT_BRACE)) {
        parse_export_list(p);
    } else if (eat(p, TOKEN_MUL)) {
        parse_export_all(p);
    } else if (eat(p, TOKEN_DEFAULT)) {
        parse_export_default(p, node);
    } else {
        parse_exported_declaration(p, node);
    }
    return node_finish(p, node);
}

Node *parse_module_item(Parser *p) {
    if (at(p, TOKEN_EXPORT)) return parse_export(p);
    if (!at(p, TOKEN_IMPORT)) return parse_list_item(p);
    TokenKind next = lexer_peek(&p->lexer).kind;
    return next == TOKEN_LEFT_PAREN || next == TOKEN_DOT ? parse_list_item(p) : parse_import_declaration(p);
}

/* Exporting an imported name is a re-export. */
static void forward_import(const Parser *p, ModuleEntry *entry) {
    const ModuleEntry *import = p->module->imports;
    while (import->local != entry->local) import = import->next;
    entry->request = import->request;
    entry->imported = import->imported;
    entry->local = NULL;
}

void module_resolve_exports(Parser *p) {
    if (parser_failed(p)) return;
    uint32_t stamp = syntax_store_stamp(p->store);
    for (ModuleEntry *entry = p->module->exports; entry && !parser_failed(p); entry = entry->next) {
        if (!entry->exported) continue;
        uint32_t start = entry->position;
        if (entry->exported->stamp == stamp) {
            parser_fail(p, start, start + 1, "Duplicate export of '%s'", parser_quote(p, entry->exported));
        }
        entry->exported->stamp = stamp;
        if (!entry->local) continue;
        Binding *binding = entry->local->binding;
        if (!binding) {
            parser_fail(p, start, start + 1, "Export '%s' is not defined in module", parser_quote(p, entry->local));
        } else if (binding->kind == BINDING_IMPORT) {
            forward_import(p, entry);
        } else {
            binding->is_exported = true;
            binder_capture(binding);
        }
    }
}

void module_finish(Parser *p, StaticScope *scope) {
    if (parser_failed(p)) return;
    const StaticScope *kept = static_scope_keep(p->store, scope);
    if (!kept) {
        parser_give_up(p, SYNTAX_OUT_OF_MEMORY);
        return;
    }
    p->module->slot_count = scope->slot_count;
    for (ModuleEntry *entry = p->module->imports; entry; entry = entry->next) {
        entry->binding = static_scope_find(kept, entry->local);
    }
    for (ModuleEntry *entry = p->module->exports; entry; entry = entry->next) {
        if (entry->local) entry->binding = static_scope_find(kept, entry->local);
    }
}
