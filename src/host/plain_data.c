#include "host/plain_data.h"
#include "builtins/date.h"
#include "runtime/object/array.h"
#include "runtime/object/collection.h"
#include "runtime/object/typed_array.h"

enum { MAX_DEPTH = 100, FEW_CELLS = 8 };

/* ---- The cells met so far, each with a value that is not zero. A few are searched in turn, and more are hashed. */

typedef struct Visit {
    Value cell, value;
} Visit;

typedef struct Walk {
    Context *cx;
    Visit *visits;
    uint32_t count, capacity; /* 0 while `visits` is a short list */
    uint32_t depth;
    Text *out;
} Walk;

static Visit *hashed_visit(Visit *visits, uint32_t capacity, Value cell) {
    for (uint32_t i = (uint32_t)(cell * 0x9E3779B97F4A7C15u >> 32);; i++) {
        Visit *visit = &visits[i & (capacity - 1)];
        if (!visit->cell || visit->cell == cell) return visit;
    }
}

static Value recall(const Walk *walk, Value cell) {
    if (walk->capacity) return hashed_visit(walk->visits, walk->capacity, cell)->value;
    for (uint32_t i = 0; i < walk->count; i++) {
        if (walk->visits[i].cell == cell) return walk->visits[i].value;
    }
    return 0;
}

static void walk_free(Walk *walk) {
    if (walk->capacity) memory_free(&walk->cx->memory, walk->visits);
}

static bool grow_visits(Walk *walk) {
    uint32_t capacity = walk->capacity ? walk->capacity * 4 : FEW_CELLS * 8;
    Visit *visits = TRY(memory_alloc_zeroed(&walk->cx->memory, capacity * sizeof *visits));
    for (uint32_t i = 0; i < MAX(walk->capacity, walk->count); i++) {
        if (walk->visits[i].cell) *hashed_visit(visits, capacity, walk->visits[i].cell) = walk->visits[i];
    }
    walk_free(walk);
    walk->visits = visits;
    walk->capacity = capacity;
    return true;
}

static bool remember(Walk *walk, Value cell, Value value) {
    if (walk->count == (walk->capacity ? walk->capacity / 2 : FEW_CELLS)) TRY(grow_visits(walk));
    *(walk->capacity ? hashed_visit(walk->visits, walk->capacity, cell) : &walk->visits[walk->count]) =
        (Visit){cell, value};
    walk->count++;
    return true;
}

/* Slot order is key order in these, and a dictionary has a hole for each deleted key. */
static bool is_plain_object(Context *cx, Value value) {
    if (!has_kind(value, KIND_OBJECT)) return false;
    Shape *shape = object_shape(as_object(value));
    return shape->class == &plain_class && shape->prototype == cx->realm->intrinsics[INTRINSIC_ObjectPrototype] &&
           !shape_is(shape, SHAPE_HAS_SPECIAL | SHAPE_WATCHED);
}

static bool needs_visit(Value value) {
    return value && is_cell(value);
}

/* ---- Copying. Each copy is on the C stack until its parent holds it, so the walk's table need not be traced. */

/* These give zero to give up. */
static Value copy_value(Walk *walk, Value value);

static Value copied(Walk *walk, void *source, void *copy) {
    return copy && remember(walk, cell_value(source), cell_value(copy)) ? cell_value(copy) : 0;
}

static inline bool copy_in_place(Walk *walk, void *owner, Value *place) {
    if (needs_visit(*place) && !is_string(*place)) store(walk->cx, owner, place, TRY(copy_value(walk, *place)));
    return true;
}

static Value copy_array(Walk *walk, Array *source) {
    Array *copy = (Array *)TRY(copied(walk, source, array_from(walk->cx, source->items, source->length)));
    for (uint32_t i = 0; i < copy->length; i++) TRY(copy_in_place(walk, copy, &copy->items[i]));
    return cell_value(copy);
}

static Value copy_object(Walk *walk, Object *source) {
    Object *copy = as_object(TRY(clone_object(walk->cx, cell_value(source))));
    TRY(copied(walk, source, copy));
    for (uint32_t i = 0; i < object_shape(copy)->count; i++) TRY(copy_in_place(walk, copy, object_slot(copy, i)));
    return cell_value(copy);
}

static Value copy_collection(Walk *walk, Collection *source, Collection *copy) {
    TRY(copied(walk, source, copy));
    CollectionCursor cursor = {0};
    for (CollectionEntry *entry; (entry = collection_next(source, &cursor));) {
        Value key = TRY(copy_value(walk, entry->key));
        TRY(collection_set(walk->cx, copy, key, TRY(copy_value(walk, entry->value))));
    }
    return cell_value(copy);
}

static Value copy_buffer(Walk *walk, ArrayBuffer *source) {
    if (source->is_detached || source->max_length != LENGTH_NONE) return 0;
    ArrayBuffer *copy = TRY(array_buffer_new(walk->cx, source->length));
    memcpy(copy->data, source->data, source->length);
    return copied(walk, source, copy);
}

static Value copy_view(Walk *walk, TypedArray *source) {
    ArrayBuffer *buffer = (ArrayBuffer *)TRY(copy_value(walk, cell_value(source->buffer)));
    return copied(walk, source, view_new(walk->cx, view_kind(source), NULL, buffer, source->offset, source->length));
}

static Value copy_contents(Walk *walk, Value value) {
    Context *cx = walk->cx;
    void *source = as_object(value);
    if (is_plain_array(cx, value)) return copy_array(walk, source);
    if (is_plain_object(cx, value)) return copy_object(walk, source);
    const ObjectClass *class = object_class(source);
    if (class == &date_class) return copied(walk, source, date_new(cx, ((Date *)source)->time));
    if (class == &map_class) return copy_collection(walk, source, map_new(cx));
    if (class == &set_class) return copy_collection(walk, source, set_new(cx));
    if (class == &array_buffer_class) return copy_buffer(walk, source);
    return as_typed_array(value) ? copy_view(walk, source) : 0;
}

static Value copy_value(Walk *walk, Value value) {
    if (!is_object(value)) return is_symbol(value) ? 0 : value;
    Value copy = recall(walk, value);
    if (copy || walk->depth == MAX_DEPTH) return copy;
    walk->depth++;
    copy = copy_contents(walk, value);
    walk->depth--;
    return copy;
}

Value plain_copy(Context *cx, Value value) {
    Visit few[FEW_CELLS];
    Walk walk = {cx, few};
    Value copy = copy_value(&walk, value);
    walk_free(&walk);
    return copy || cx->exception ? copy : VALUE_UNDEFINED;
}

/* ---- Comparing. Nothing is remembered: a cycle runs into the limit of depth, and much sharing into that of work. */

enum { MAX_COMPARED = 1 << 22 };

static Value compare_any(Walk *walk, Value a, Value b);

static Value compare_arrays(Walk *walk, Array *a, Array *b) {
    Value result = boolean_value(a->length == b->length);
    for (uint32_t i = 0; i < a->length && result == VALUE_TRUE; i++)
        result = compare_any(walk, a->items[i], b->items[i]);
    return result;
}

static Value compare_objects(Walk *walk, Object *a, Object *b) {
    Shape *of_a = object_shape(a), *of_b = object_shape(b);
    if (shape_is(of_a, SHAPE_DICTIONARY) || shape_is(of_b, SHAPE_DICTIONARY)) return VALUE_UNDEFINED;
    Value result = boolean_value(of_a->count == of_b->count);
    for (uint32_t i = 0; i < of_b->count && result == VALUE_TRUE; i++) {
        int32_t slot = of_a == of_b ? (int32_t)i : shape_find(walk->cx, of_a, shape_keys(walk->cx, of_b).keys[i]).slot;
        result = slot < 0 ? VALUE_FALSE : compare_any(walk, *object_slot(a, (uint32_t)slot), *object_slot(b, i));
    }
    return result;
}

static Value compare_any(Walk *walk, Value a, Value b) {
    Context *cx = walk->cx;
    if (a == b || !a || !b) return boolean_value(a == b);
    if (!is_object(a) || !is_object(b)) return boolean_value(same_value(cx, a, b));
    if (walk->depth == MAX_DEPTH || walk->count++ == MAX_COMPARED) return VALUE_NULL;
    Value result = VALUE_UNDEFINED;
    walk->depth++;
    if (is_plain_array(cx, a) && is_plain_array(cx, b)) result = compare_arrays(walk, (Array *)a, (Array *)b);
    if (is_plain_object(cx, a) && is_plain_object(cx, b)) result = compare_objects(walk, as_object(a), as_object(b));
    walk->depth--;
    return result;
}

Value plain_equal(Context *cx, Value a, Value b) {
    return compare_any(&(Walk){cx}, a, b);
}

/* ---- Writing. A value that is no cell is one word, itself. A cell is a word that looks like a pointer and holds a tag
 * and a number, followed by its contents. Arrays, shapes and objects are numbered as they come, for TAG_SEEN. */

typedef enum {
    TAG_LATIN1 = 1, /* a length; the units */
    TAG_UTF16,
    TAG_SEEN,
    TAG_ARRAY,  /* a length; the items */
    TAG_SHAPE,  /* a count; the keys */
    TAG_OBJECT, /* its shape, and the values */
} Tag;

static void write_word(Walk *walk, uint64_t word) {
    text_append(walk->out, &word, sizeof word);
}

static void write_tag(Walk *walk, Tag tag, uint32_t number) {
    write_word(walk, (uint64_t)number << 8 | tag << 4);
}

static void write_string(Walk *walk, String *string) {
    Chars chars = string_chars(walk->cx, string);
    size_t size = (size_t)chars.length << chars.wide;
    write_tag(walk, chars.wide ? TAG_UTF16 : TAG_LATIN1, chars.length);
    text_append(walk->out, chars.data, size);
    text_append(walk->out, &(uint64_t){0}, align_up(size, 8) - size);
}

static bool write_if_seen(Walk *walk, Value cell) {
    Value number = TRY(recall(walk, cell));
    write_tag(walk, TAG_SEEN, (uint32_t)as_int(number));
    return true;
}

static bool give_number(Walk *walk, Value cell) {
    return remember(walk, cell, int_value((int32_t)walk->count));
}

static bool write_shape(Walk *walk, Object *object) {
    if (write_if_seen(walk, cell_value(object_shape(object)))) return true;
    ShapeKeys keys = shape_keys(walk->cx, object_shape(object));
    uint32_t count = 0;
    for (uint32_t i = 0; i < keys.count; i++) count += keys.keys[i] != VALUE_HOLE;
    if (count > MAX_SHARED_KEYS) return false;
    write_tag(walk, TAG_SHAPE, count);
    for (uint32_t i = 0; i < keys.count; i++) {
        if (keys.keys[i]) write_string(walk, as_string(keys.keys[i]));
    }
    return give_number(walk, cell_value(object_shape(object)));
}

static bool write_value(Walk *walk, Value value);

static bool write_array(Walk *walk, Array *array) {
    write_tag(walk, TAG_ARRAY, array->length);
    TRY(give_number(walk, cell_value(array)));
    for (uint32_t i = 0; i < array->length; i++) TRY(write_value(walk, array->items[i]));
    return true;
}

static bool write_object(Walk *walk, Object *object) {
    Shape *shape = object_shape(object);
    write_tag(walk, TAG_OBJECT, 0);
    TRY(write_shape(walk, object) && give_number(walk, cell_value(object)));
    for (uint32_t i = 0; i < shape->count; i++) {
        bool is_deleted = shape_is(shape, SHAPE_DICTIONARY) && !shape_keys(walk->cx, shape).keys[i];
        if (!is_deleted) TRY(write_value(walk, *object_slot(object, i)));
    }
    return true;
}

static bool write_value(Walk *walk, Value value) {
    if (!needs_visit(value)) {
        write_word(walk, value);
    } else if (is_string(value)) {
        write_string(walk, as_string(value));
    } else if (!write_if_seen(walk, value)) {
        if (walk->depth++ == MAX_DEPTH) return false;
        TRY(is_plain_array(walk->cx, value) ? write_array(walk, (Array *)value)
                                            : is_plain_object(walk->cx, value) && write_object(walk, as_object(value)));
        walk->depth--;
    }
    return !walk->out->failed;
}

bool plain_write(Context *cx, Value value, Text *out) {
    Visit few[FEW_CELLS];
    Walk walk = {cx, few, .out = out};
    bool is_written = write_value(&walk, value);
    walk_free(&walk);
    return is_written;
}

/* ---- Reading */

typedef struct Reader {
    Context *cx;
    const uint64_t *next;
    Array *seen;
} Reader;

static Value read_value(Reader *reader);

static Chars read_chars(Reader *reader, uint64_t word) {
    Chars chars = {.data = reader->next, .length = (uint32_t)(word >> 8), .wide = (word >> 4 & 15) == TAG_UTF16};
    reader->next += (((size_t)chars.length << chars.wide) + 7) / 8;
    return chars;
}

static Value read_array(Reader *reader, uint32_t length) {
    Context *cx = reader->cx;
    Array *array = TRY(array_new(cx, length));
    TRY(array_resize(cx, array, length) && array_push(cx, reader->seen, cell_value(array)));
    for (uint32_t i = 0; i < length; i++) {
        if (*reader->next == VALUE_HOLE) {
            reader->next++;
            continue;
        }
        Value item = TRY(read_value(reader));
        store(cx, array, &array->items[i], item);
    }
    return cell_value(array);
}

static Value read_shape(Reader *reader, uint32_t count) {
    Context *cx = reader->cx;
    Array *keys = array_new(cx, count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t word = *reader->next++;
        TRY(array_push(cx, keys, TRY(key_from_chars(cx, read_chars(reader, word)))));
    }
    Value shape = cell_value(shape_for_keys(cx, keys->items, count));
    KEEP_ALIVE(keys);
    return array_push(cx, reader->seen, shape) ? shape : EXCEPTION;
}

static Value read_object(Reader *reader) {
    Context *cx = reader->cx;
    Shape *shape = (Shape *)TRY(read_value(reader));
    Object *object = object_from_shape(cx, shape, NULL);
    TRY(array_push(cx, reader->seen, cell_value(object)));
    for (uint32_t i = 0; i < shape->count; i++) {
        Value value = TRY(read_value(reader));
        store(cx, object, object_slot(object, i), value);
    }
    return cell_value(object);
}

static Value read_value(Reader *reader) {
    uint64_t word = *reader->next++;
    if (!is_cell(word)) return word;
    uint32_t number = (uint32_t)(word >> 8);
    switch ((Tag)(word >> 4 & 15)) {
    case TAG_SEEN: return reader->seen->items[number];
    case TAG_ARRAY: return read_array(reader, number);
    case TAG_SHAPE: return read_shape(reader, number);
    case TAG_OBJECT: return read_object(reader);
    default: return cell_value(string_new(reader->cx, read_chars(reader, word)));
    }
}

Value plain_read(Context *cx, const uint64_t *words) {
    return read_value(&(Reader){cx, words, array_new(cx, 4)});
}
