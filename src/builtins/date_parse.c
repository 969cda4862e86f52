/* Date.parse: the specification's format, and then the loose forms that browsers have always read. */
#include "base/unicode.h"
#include "builtins/date.h"

typedef struct Reader {
    Chars text;
    uint32_t at;
    double fields[DATE_FIELD_COUNT];
    double offset; /* in minutes; NaN for local time */
} Reader;

static uint16_t peek(const Reader *r) {
    return r->at < r->text.length ? chars_at(r->text, r->at) : 0;
}

static bool accept(Reader *r, char c) {
    bool found = peek(r) == c;
    r->at += found;
    return found;
}

static int accept_sign(Reader *r) {
    return accept(r, '-') ? -1 : accept(r, '+');
}

/* Returns how many digits there were. */
static uint32_t read_number(Reader *r, double *out) {
    uint32_t start = r->at;
    double number = 0;
    for (uint32_t unit; is_ascii_digit(unit = peek(r)); r->at++) number = number * 10 + (unit - '0');
    *out = number;
    return r->at - start;
}

static bool read_milliseconds(Reader *r) {
    uint32_t start = r->at;
    for (int weight = 100; is_ascii_digit(peek(r)); weight /= 10, r->at++)
        r->fields[DATE_MILLISECOND] += weight * (peek(r) - '0');
    return r->at > start;
}

/* After the sign: "hh:mm", "hhmm" or "hh". */
static bool read_offset(Reader *r, int sign) {
    double hours, minutes = 0;
    uint32_t digits = read_number(r, &hours);
    if (digits > 2) {
        minutes = fmod(hours, 100);
        hours = floor(hours / 100);
    } else if (accept(r, ':') && !read_number(r, &minutes)) {
        return false;
    }
    r->offset = sign * (hours * 60 + minutes);
    return digits && digits <= 4 && hours < 24 && minutes < 60;
}

/* Spec: Date Time String Format. Months count from 1 until the end. */
static bool read_standard(Reader *r) {
    double *fields = r->fields;
    int sign = accept_sign(r);
    if (read_number(r, &fields[DATE_YEAR]) != (sign ? 6 : 4)) return false;
    if (sign < 0) fields[DATE_YEAR] = fields[DATE_YEAR] ? -fields[DATE_YEAR] : NAN;
    for (int field = DATE_MONTH; field <= DATE_DAY && accept(r, '-'); field++) {
        if (read_number(r, &fields[field]) != 2) return false;
    }
    if (r->at == r->text.length) r->offset = 0;
    if (accept(r, 'T') || accept(r, 't')) {
        if (read_number(r, &fields[DATE_HOUR]) != 2 || !accept(r, ':') || read_number(r, &fields[DATE_MINUTE]) != 2)
            return false;
        if (accept(r, ':') && (read_number(r, &fields[DATE_SECOND]) != 2 || (accept(r, '.') && !read_milliseconds(r))))
            return false;
        if (accept(r, 'Z') || accept(r, 'z')) {
            r->offset = 0;
        } else if ((sign = accept_sign(r))) {
            uint32_t start = r->at;
            if (!read_offset(r, sign) || r->at < start + 4) return false;
        }
    }
    return r->at == r->text.length;
}

typedef struct Loose {
    double numbers[3]; /* the parts of the date that are not named */
    int count, month, meridiem;
    bool has_time, has_number;
} Loose;

static bool read_word(Reader *r, Loose *loose) {
    static const struct {
        char name[4];
        int hours;
    } zones[] = {{"z", 0},    {"ut", 0},   {"utc", 0},  {"gmt", 0},  {"edt", -4}, {"est", -5},
                 {"cdt", -5}, {"cst", -6}, {"mdt", -6}, {"mst", -7}, {"pdt", -7}, {"pst", -8}};
    char word[5] = "";
    for (size_t length = 0; is_ascii_letter(peek(r)) || (peek(r) >= 0x80 && !unicode_is_space(peek(r))); r->at++) {
        if (length < 4) word[length++] = peek(r) < 0x80 ? (char)(peek(r) | 0x20) : '?';
    }
    for (int month = 0; month < 12; month++) {
        if (memcmp(word, &"janfebmaraprmayjunjulaugsepoctnovdec"[3 * month], 3)) continue;
        loose->month = month + 1;
        return true;
    }
    for (size_t i = 0; loose->has_number && i < COUNT_OF(zones); i++) {
        if (strcmp(word, zones[i].name)) continue;
        r->offset = zones[i].hours * 60;
        return true;
    }
    if (loose->has_time && (!strcmp(word, "am") || !strcmp(word, "pm"))) {
        loose->meridiem = word[0];
        return true;
    }
    return !loose->has_number && !is_ascii_digit(peek(r));
}

static bool read_numeric_part(Reader *r, Loose *loose) {
    double number;
    read_number(r, &number);
    loose->has_number = true;
    if (!accept(r, ':')) {
        if (loose->count == 3) return false;
        loose->numbers[loose->count++] = number;
        accept(r, '-');
        return true;
    }
    if (loose->has_time) return false;
    loose->has_time = true;
    r->fields[DATE_HOUR] = number;
    read_number(r, &r->fields[DATE_MINUTE]);
    return !accept(r, ':') || !read_number(r, &r->fields[DATE_SECOND]) || !accept(r, '.') || read_milliseconds(r);
}

static void skip_comment(Reader *r) {
    for (int depth = 1; depth && r->at < r->text.length; r->at++) depth += (peek(r) == '(') - (peek(r) == ')');
}

static bool read_loose(Reader *r) {
    Loose loose = {.numbers = {1, 1, 1}};
    while (r->at < r->text.length) {
        uint16_t c = peek(r);
        if (is_ascii_digit(c)) {
            TRY(read_numeric_part(r, &loose));
        } else if (is_ascii_letter(c) || (c >= 0x80 && !unicode_is_space(c))) {
            TRY(read_word(r, &loose));
        } else if ((c == '+' || c == '-') && (loose.has_time || r->offset == 0)) {
            TRY(read_offset(r, accept_sign(r)));
        } else if (c == '-' && loose.month && loose.count == 1 && chars_at(r->text, r->at - 1) == ' ') {
            /* A year before 0, as toString writes it. */
            r->at++;
            TRY(read_number(r, &loose.numbers[loose.count]));
            loose.numbers[loose.count++] *= -1;
        } else if (accept(r, '(')) {
            skip_comment(r);
        } else {
            r->at++;
        }
    }
    const double *numbers = loose.numbers;
    double *fields = r->fields;
    bool year_is_first = numbers[0] < 1 || numbers[0] > 31;
    fields[DATE_YEAR] = numbers[year_is_first ? 0 : loose.month ? 1 : 2];
    fields[DATE_MONTH] = loose.month ? loose.month : numbers[year_is_first];
    fields[DATE_DAY] = numbers[year_is_first + !loose.month];
    if (fields[DATE_YEAR] >= 0 && fields[DATE_YEAR] < 100) fields[DATE_YEAR] += fields[DATE_YEAR] < 50 ? 2000 : 1900;
    if (loose.meridiem && fields[DATE_HOUR] > 12) return false;
    if (loose.meridiem) fields[DATE_HOUR] = fmod(fields[DATE_HOUR], 12) + (loose.meridiem == 'p' ? 12 : 0);
    return loose.count;
}

double date_parse(Context *cx, Chars text) {
    const Reader start = {.text = text, .fields = {[DATE_MONTH] = 1, [DATE_DAY] = 1}, .offset = NAN};
    Reader r = start;
    if (!read_standard(&r)) {
        r = start;
        if (!read_loose(&r)) return NAN;
    }
    double *fields = r.fields;
    bool is_on_the_hour = !fields[DATE_MINUTE] && !fields[DATE_SECOND] && !fields[DATE_MILLISECOND];
    if (fields[DATE_MONTH] < 1 || fields[DATE_MONTH] > 12 || fields[DATE_DAY] < 1 || fields[DATE_DAY] > 31) return NAN;
    if (fields[DATE_HOUR] > 23 + is_on_the_hour || fields[DATE_MINUTE] > 59 || fields[DATE_SECOND] > 59) return NAN;
    fields[DATE_MONTH]--;
    double time = date_join(fields);
    return time_clip(isnan(r.offset) ? utc_from_local(cx, time) : time - r.offset * 60000);
}
