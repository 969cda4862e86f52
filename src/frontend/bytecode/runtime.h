/* frontend/bytecode/runtime.h: the rare operations, which a RUNTIME instruction calls by number. src/vm/language has
 * them. `site` stands for two operands: the running function, and the index of one of its constants. */
#pragma once

#include "base/text.h"

/* clang-format off */
#define RUNTIME_OPERATIONS(X) /* name, function */ \
    X(THROW_ERROR, throw_error)             /* RuntimeError, a value for its message */ \
    X(CHECK_RESULT, check_result)           /* the result of an iterator's method is an object */ \
    X(LINE, line)                           /* tells an observer that a statement starts */ \
    /* Literals */ \
    X(REGEXP, regexp)                       /* site, pattern, flags */ \
    X(TEMPLATE_OBJECT, template_object)     /* site of a TemplateSite */ \
    X(COPY_PROPERTIES, copy_properties)     /* target, source, keys to leave out... */ \
    X(SET_PROTOTYPE, set_prototype)         /* object, value */ \
    X(DEFINE_METHOD, define_method)         /* object, key, function, MethodFlags */ \
    X(NAME_FUNCTION, name_function)         /* function, key, MethodFlags */ \
    /* Classes */ \
    X(CLASS_PROTOTYPE, class_prototype)     /* any heritage */ \
    X(CLASS_LINK, class_link)               /* constructor, prototype, any heritage */ \
    X(NEW_PRIVATE, new_private)             /* description */ \
    X(GET_SUPER, get_super)                 /* base, key, receiver */ \
    X(SET_SUPER, set_super)                 /* base, key, receiver, value, is strict */ \
    /* Names that are looked up at run time */ \
    X(DECLARE_GLOBALS, declare_globals)     /* site of a GlobalDeclarations */ \
    X(INITIALIZE_GLOBAL, initialize_global) /* name, value */ \
    X(HOIST_GLOBAL, hoist_global)           /* name, function */ \
    X(DELETE_GLOBAL, delete_global)         /* name */ \
    X(TO_OBJECT, to_object)                 /* value */ \
    X(NEW_VARIABLES, new_variables)         /* for those that a sloppy eval declares */ \
    X(DECLARE_VARIABLE, declare_variable)   /* object, name */ \
    X(WITH_HAS, with_has)                   /* object, name */ \
    X(WITH_GET, with_get)                   /* object, name, is strict */ \
    X(WITH_SET, with_set)                   /* object, name, is strict, value */ \
    X(WITH_RECEIVER, with_receiver)         /* object or undefined */ \
    X(EVAL, eval)                           /* site of an EvalSite, scope, callee, receiver, array of arguments */ \
    X(MAP_ARGUMENTS, map_arguments)         /* arguments, scope, the slot of each parameter or -1... */ \
    /* `using` */ \
    X(NEW_DISPOSALS, new_disposals) \
    X(ADD_DISPOSAL, add_disposal)           /* disposals, value, is async */ \
    X(DISPOSAL_FAILED, disposal_failed)     /* disposals, exception */ \
    X(DISPOSE, dispose)                     /* disposals; gives what to await before going on, or them at the end */ \
    /* Modules */ \
    X(IMPORT, import)                       /* the running function, specifier, options */ \
    X(IMPORT_META, import_meta)             /* the running function */
/* clang-format on */

#define AS_RUNTIME_ID(name, function) RUNTIME_##name,
typedef enum { RUNTIME_OPERATIONS(AS_RUNTIME_ID) RUNTIME_COUNT } RuntimeId;

/* clang-format off */
#define RUNTIME_ERRORS(X) /* name, constructor, message */ \
    X(CONSTANT, TypeError, "Assignment to constant variable.") \
    X(INVALID_TARGET, ReferenceError, "Invalid left-hand side in assignment") \
    X(DELETE_SUPER, ReferenceError, "Unsupported reference to 'super'") \
    X(SUPER_TWICE, ReferenceError, "Super constructor may only be called once") \
    X(PRIVATE_METHOD, TypeError, "Private method '%V' is not writable") \
    X(NO_GETTER, TypeError, "'%V' was defined without a getter") \
    X(NO_SETTER, TypeError, "'%V' was defined without a setter") \
    X(NO_THROW_METHOD, TypeError, "The iterator does not provide a 'throw' method") \
    X(DESTRUCTURE, TypeError, "Cannot destructure %V.")
/* clang-format on */

#define AS_RUNTIME_ERROR(name, constructor, message) RUNTIME_ERROR_##name,
typedef enum { RUNTIME_ERRORS(AS_RUNTIME_ERROR) } RuntimeError;

typedef enum { METHOD_GETTER = 1, METHOD_SETTER = 2, METHOD_ENUMERABLE = 4 } MethodFlags;

typedef struct TemplateSite {
    uint32_t count;
    struct {
        Chars raw, cooked; /* `cooked` has no data if an escape is invalid */
    } chunks[];
} TemplateSite;

typedef enum { GLOBAL_LET, GLOBAL_CONST, GLOBAL_FUNCTION, GLOBAL_VAR, GLOBAL_HOISTED } GlobalKind;

typedef struct GlobalDeclaration {
    Chars name;
    GlobalKind kind;
} GlobalDeclaration;

typedef struct GlobalDeclarations {
    uint32_t count;
    bool are_deletable;
    GlobalDeclaration items[];
} GlobalDeclarations;

typedef struct EvalSite {
    struct StaticScope *scope;
    bool is_strict;
} EvalSite;
