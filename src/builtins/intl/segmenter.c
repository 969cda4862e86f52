/* Intl.Segmenter. Its `flag` is set for words. */
#include "builtins/intl/intl.h"

static void finalize_segmenter(Context *cx, Object *object) {
    if (((Service *)object)->handle) i18n.ubrk_close(((Service *)object)->handle);
}

static const ObjectClass segmenter_class = SERVICE_CLASS("Segmenter", finalize_segmenter);

typedef struct Segments {
    Object object;
    String *input;
    const UChar *units; /* in the collected heap, or the input's own */
    UBreakIterator *breaks;
    bool are_words;
} Segments;

static void trace_segments(Heap *heap, Object *object) {
    const UChar *units = ((Segments *)object)->units;
    if (heap_contains(heap, (uintptr_t)units)) heap_mark_storage(heap, units);
}

static void finalize_segments(Context *cx, Object *object) {
    if (((Segments *)object)->breaks) i18n.ubrk_close(((Segments *)object)->breaks);
}

static const ObjectClass segments_class = {"%Segments%",
                                           .value_count = 1,
                                           .size = sizeof(Segments),
                                           .trace = trace_segments,
                                           .weight = 2048,
                                           .finalize = finalize_segments};

static Value segmenter_constructor(Context *cx, const Args *args) {
    static const UBreakIteratorType types[] = {UBRK_CHARACTER, UBRK_WORD, UBRK_SENTENCE};
    TRY(require_new(cx, args));
    Service *service = TRY(service_new(cx, &segmenter_class, args->new_target, INTRINSIC_SegmenterPrototype));
    Value options = arg(args, 1);
    TRY(resolve_locale(cx, service, TRY(read_locales(cx, arg(args, 0), &options, false)), NULL, 0));
    UBreakIteratorType type = types[as_int(
        TRY(record_choice(cx, service, options, ATOM(granularity), "grapheme word sentence", "grapheme")))];
    UErrorCode status = U_ZERO_ERROR;
    service->flag = type == UBRK_WORD;
    service->handle = i18n.ubrk_open(type, service_id(cx, service), NULL, 0, &status);
    return icu_check(cx, status) ? cell_value(service) : EXCEPTION;
}

static Value segmenter_segment(Context *cx, const Args *args) {
    Service *service = TRY(this_instance(cx, args, &segmenter_class));
    String *input = TRY(to_string(cx, arg(args, 0)));
    const UChar *units = TRY(string_utf16(cx, input));
    Segments *segments = object_create(cx, &segments_class, INTRINSIC(cx, SegmentsPrototype));
    UErrorCode status = U_ZERO_ERROR;
    *segments = (Segments){segments->object, input, units, i18n.ubrk_clone(service->handle, &status), service->flag};
    if (U_SUCCESS(status)) i18n.ubrk_setText(segments->breaks, units, (int32_t)input->length, &status);
    return icu_check(cx, status) ? cell_value(segments) : EXCEPTION;
}

/* Spec: CreateSegmentDataObject, for the segment around `*index`, which moves to its end. */
static Value segment_at(Context *cx, Segments *segments, int32_t *index) {
    int32_t end = *index = i18n.ubrk_following(segments->breaks, *index);
    bool is_word = i18n.ubrk_getRuleStatus(segments->breaks) >= UBRK_WORD_NONE_LIMIT;
    int32_t start = i18n.ubrk_previous(segments->breaks);
    Object *data = object_new(cx);
    object_add(cx, data, ATOM(segment),
               cell_value(TRY(string_slice(cx, segments->input, (uint32_t)start, (uint32_t)end))), PLAIN);
    object_add(cx, data, ATOM(index), int_value(start), PLAIN);
    object_add(cx, data, ATOM(input), cell_value(segments->input), PLAIN);
    if (segments->are_words) object_add(cx, data, ATOM(isWordLike), boolean_value(is_word), PLAIN);
    return cell_value(data);
}

static Value segments_containing(Context *cx, const Args *args) {
    Segments *segments = TRY(this_instance(cx, args, &segments_class));
    double index;
    TRY(to_integer(cx, arg(args, 0), &index));
    return index < 0 || index >= segments->input->length ? VALUE_UNDEFINED
                                                         : segment_at(cx, segments, &(int32_t){(int32_t)index});
}

typedef struct SegmentIterator {
    Object object;
    Segments *segments;
    int32_t index;
} SegmentIterator;

static Value segment_iterator_step(Context *cx, Object *object) {
    SegmentIterator *iterator = (SegmentIterator *)object;
    return (uint32_t)iterator->index < iterator->segments->input->length
               ? segment_at(cx, iterator->segments, &iterator->index)
               : VALUE_DONE;
}

static Value segment_iterator_next(Context *cx, const Args *args);

static const ObjectClass segment_iterator_class = {"%SegmentIterator%", .value_count = 1,
                                                   .size = sizeof(SegmentIterator), .next = segment_iterator_next,
                                                   .step = segment_iterator_step};

static Value segment_iterator_next(Context *cx, const Args *args) {
    return iterator_result_of_step(cx,
                                   segment_iterator_step(cx, TRY(this_instance(cx, args, &segment_iterator_class))));
}

static Value segments_iterate(Context *cx, const Args *args) {
    Segments *segments = TRY(this_instance(cx, args, &segments_class));
    SegmentIterator *iterator = object_create(cx, &segment_iterator_class, INTRINSIC(cx, SegmentIteratorPrototype));
    iterator->segments = segments;
    return cell_value(iterator);
}

static Value segmenter_resolved_options(Context *cx, const Args *args) {
    return service_resolved_options(cx, TRY(this_instance(cx, args, &segmenter_class)));
}

static const PropertySpec methods[] = {METHOD("resolvedOptions", segmenter_resolved_options, 0),
                                       METHOD("segment", segmenter_segment, 1),
                                       TO_STRING_TAG("Intl.Segmenter"),
                                       {0}};
static const PropertySpec segments_methods[] = {
    METHOD("containing", segments_containing, 1), METHOD("@@iterator", segments_iterate, 0), {0}};

DEFINE_SERVICE(Segmenter, segmenter_constructor, 0, methods);
const IntrinsicSpec SegmentsPrototype_intrinsic = {"Segments", .properties = segments_methods};
DEFINE_ITERATOR_PROTOTYPE(SegmentIterator, "Segmenter String Iterator", segment_iterator_next);
