/* Symbol. */
#include "builtins/builtins.h"
#include "builtins/string.h"

static Value symbol_constructor(Context *cx, const Args *args) {
    if (!is_undefined(args->new_target)) return throw_type_error(cx, "Symbol is not a constructor");
    Value description = arg(args, 0);
    if (!is_undefined(description)) description = cell_value(TRY(to_string(cx, description)));
    return cell_value(symbol_new(cx, description, 0));
}

static Value symbol_for_method(Context *cx, const Args *args) {
    return cell_value(symbol_for(cx, TRY(to_string(cx, arg(args, 0)))));
}

static Value symbol_key_for(Context *cx, const Args *args) {
    Value symbol = arg(args, 0);
    if (!is_symbol(symbol)) return throw_type_error(cx, "%V is not a symbol", symbol);
    return as_cell(symbol)->flags & SYMBOL_REGISTERED ? as_symbol(symbol)->description : VALUE_UNDEFINED;
}

static Value symbol_value_of(Context *cx, const Args *args) {
    return this_primitive(cx, args, is_symbol, "Symbol");
}

static Value symbol_description(Context *cx, const Args *args) {
    return as_symbol(TRY(symbol_value_of(cx, args)))->description;
}

String *symbol_descriptive_string(Context *cx, Symbol *symbol) {
    Value description = is_undefined(symbol->description) ? cell_value(EMPTY_STRING) : symbol->description;
    return string_concat_all(cx, VALUES(ascii_value(cx, "Symbol("), description, ascii_value(cx, ")")));
}

static Value symbol_to_string(Context *cx, const Args *args) {
    return cell_value(symbol_descriptive_string(cx, as_symbol(TRY(symbol_value_of(cx, args)))));
}

static Value make_well_known(Context *cx, const PropertySpec *row) {
    return cell_value(&well_known_symbols[row->variant]);
}

#define AS_PROPERTY(name) {#name, SPEC_LAZY, .variant = SYMBOL_ID_##name, .make = make_well_known},

static const PropertySpec statics[] = {
    METHOD("for", symbol_for_method, 1),
    METHOD("keyFor", symbol_key_for, 1),
    WELL_KNOWN_SYMBOLS(AS_PROPERTY){0},
};

static const PropertySpec methods[] = {
    METHOD("toString", symbol_to_string, 0),
    METHOD("valueOf", symbol_value_of, 0),
    GETTER("description", symbol_description),
    TO_STRING_TAG("Symbol"),
    METHOD_WITH("@@toPrimitive", symbol_value_of, 1, CONFIGURABLE),
    {0},
};

DEFINE_CLASS(Symbol, symbol_constructor, 0, statics, methods);
