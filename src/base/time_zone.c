#include "base/time_zone.h"

#include "base/descriptors.h"
#include "base/time_zone_rule.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

constexpr size_t NAME_CAPACITY = 64;
/* The largest file in the database has 4 KB. */
constexpr size_t MAX_FILE_SIZE = 64 << 10;

typedef struct Transition {
    int64_t epoch_seconds;
    int32_t offset; /* from that instant on */
} Transition;

struct TimeZone {
    char name[NAME_CAPACITY];
    int32_t initial_offset;
    bool has_rule;
    TimeZoneRule rule; /* applies from the last transition on */
    size_t transition_count;
    Transition transitions[];
};

static const TimeZone utc_zone = {.name = "UTC"};

const char *time_zone_get_name(const TimeZone *zone) {
    return zone->name;
}

int32_t time_zone_get_offset(const TimeZone *zone, int64_t epoch_seconds) {
    size_t low = 0, high = zone->transition_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (zone->transitions[middle].epoch_seconds <= epoch_seconds) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == zone->transition_count && zone->has_rule) return time_zone_rule_get_offset(&zone->rule, epoch_seconds);
    return low ? zone->transitions[low - 1].offset : zone->initial_offset;
}

/* ---- TZif. A function that returns null sets `errno`, to ENOENT for anything that is not a zone. */

constexpr size_t HEADER_SIZE = 44;
constexpr size_t TYPE_SIZE = 6;

static void *fail_with(int error) {
    errno = error;
    return nullptr;
}

static uint64_t read_big_endian(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) value = value << 8 | bytes[i];
    return value;
}

typedef struct DataBlock {
    size_t transition_count, type_count;
    const uint8_t *times, *type_indexes, *types, *end;
} DataBlock;

static bool read_data_block(const uint8_t *header, const uint8_t *file_end, size_t time_size, DataBlock *block) {
    enum { UTC_FLAGS, STANDARD_FLAGS, LEAP_SECONDS, TRANSITIONS, TYPES, CHARACTERS, FIELD_COUNT };
    if ((size_t)(file_end - header) < HEADER_SIZE || memcmp(header, "TZif", 4) != 0) return false;
    uint64_t counts[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++) counts[i] = read_big_endian(header + 20 + 4 * i, 4);
    uint64_t size = HEADER_SIZE + counts[TRANSITIONS] * (time_size + 1) + counts[TYPES] * TYPE_SIZE +
                    counts[CHARACTERS] + counts[LEAP_SECONDS] * (time_size + 4) + counts[STANDARD_FLAGS] +
                    counts[UTC_FLAGS];
    if (!counts[TYPES] || size > (size_t)(file_end - header)) return false;
    *block = (DataBlock){counts[TRANSITIONS], counts[TYPES], .times = header + HEADER_SIZE, .end = header + size};
    block->type_indexes = block->times + block->transition_count * time_size;
    block->types = block->type_indexes + block->transition_count;
    return true;
}

/* RFC 9636 recommends that an offset be within 26 hours of UTC. */
static bool read_type_offset(const DataBlock *block, size_t type_index, int32_t *out) {
    if (type_index >= block->type_count) return false;
    *out = (int32_t)read_big_endian(block->types + type_index * TYPE_SIZE, 4);
    return llabs(*out) < 26LL * 3600;
}

/* `bytes` is followed by a zero byte, and is modified. */
static TimeZone *parse_file(uint8_t *bytes, size_t size) {
    DataBlock block;
    if (!read_data_block(bytes, bytes + size, 4, &block)) return fail_with(ENOENT);
    /* From version 2 on, a block with 64-bit times and then a rule between line feeds follow the first block. */
    bool is_version_1 = bytes[4] == 0;
    if (!is_version_1 && !read_data_block(block.end, bytes + size, 8, &block)) return fail_with(ENOENT);
    TimeZone *zone = calloc(1, sizeof *zone + block.transition_count * sizeof(Transition));
    if (!zone) return nullptr;
    zone->transition_count = block.transition_count;
    bool is_valid = read_type_offset(&block, 0, &zone->initial_offset);
    for (size_t i = 0; is_valid && i < block.transition_count; i++) {
        zone->transitions[i].epoch_seconds = is_version_1 ? (int32_t)read_big_endian(block.times + 4 * i, 4)
                                                          : (int64_t)read_big_endian(block.times + 8 * i, 8);
        is_valid = read_type_offset(&block, block.type_indexes[i], &zone->transitions[i].offset);
    }
    if (!is_valid) {
        free(zone);
        return fail_with(ENOENT);
    }
    if (bytes[size - 1] == '\n') bytes[size - 1] = 0;
    zone->has_rule = *block.end == '\n' && time_zone_rule_parse((const char *)block.end + 1, &zone->rule);
    return zone;
}

static bool is_transient_error(int error) {
    return error == EMFILE || error == ENFILE || error == ENOMEM || error == EIO || error == EINTR;
}

static TimeZone *load_file(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return nullptr;
    uint8_t *bytes = calloc(1, MAX_FILE_SIZE + 1);
    ssize_t size = bytes ? read(descriptor, bytes, MAX_FILE_SIZE) : -1;
    TimeZone *zone = size < 0 ? nullptr : parse_file(bytes, (size_t)size);
    int error = errno;
    free(bytes);
    close(descriptor);
    return zone ? zone : fail_with(error);
}

/* ---- Names */

static const char *get_database_directory(void) {
    const char *directory = getenv("TZDIR");
    return directory && *directory ? directory : "/usr/share/zoneinfo";
}

/* Appends to `path` the entry of that directory whose name is `length` bytes of `component`, ignoring case. */
static bool append_matching_entry(char path[static PATH_MAX], const char *component, size_t length) {
    DIR *directory = opendir(path);
    if (!directory) return false;
    const struct dirent *entry;
    do {
        entry = readdir(directory);
    } while (entry && (strncasecmp(entry->d_name, component, length) != 0 || entry->d_name[length]));
    size_t path_length = strlen(path);
    bool is_found = entry && path_length + length + 2 <= PATH_MAX;
    if (is_found) snprintf(path + path_length, PATH_MAX - path_length, "/%.*s", (int)length, entry->d_name);
    closedir(directory);
    errno = ENOENT;
    return is_found;
}

static TimeZone *load_named_zone(const char *name) {
    if (strlen(name) >= NAME_CAPACITY || strchr(name, '.')) return fail_with(ENOENT);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", get_database_directory());
    const char *official_name = path + strlen(path) + 1;
    for (const char *component = name;; component++) {
        size_t length = strcspn(component, "/");
        if (!append_matching_entry(path, component, length)) return nullptr;
        component += length;
        if (!*component) break;
    }
    /* The directory's other entries, such as "posix" and "localtime", start with a lowercase letter. */
    if (*official_name > 'Z' || !strcmp(official_name, "Factory")) return fail_with(ENOENT);
    TimeZone *zone = load_file(path);
    if (zone) memcpy(zone->name, official_name, strlen(name));
    return zone;
}

/* Takes the name from the part of `path` that is inside a time zone database. */
static void set_name_from_path(TimeZone *zone, const char *path) {
    const char *name = strstr(path, "/zoneinfo/");
    if (!name) return;
    name += strlen("/zoneinfo/");
    if (!strncmp(name, "posix/", 6) || !strncmp(name, "right/", 6)) name += 6;
    if (strlen(name) < NAME_CAPACITY && *name <= 'Z') memcpy(zone->name, name, strlen(name));
}

/* `setting` is a value of TZ without its leading colon. */
static TimeZone *load_local_zone(const char *setting) {
    char path[PATH_MAX], target[PATH_MAX];
    bool is_absolute = *setting == '/';
    snprintf(path, sizeof path, "%s%s%s", is_absolute ? "" : get_database_directory(), is_absolute ? "" : "/", setting);
    TimeZone *zone = load_file(path);
    if (zone) set_name_from_path(zone, path);
    if (zone && !*zone->name && realpath(path, target)) set_name_from_path(zone, target);
    if (zone || is_transient_error(errno)) return zone;
    zone = calloc(1, sizeof *zone);
    if (!zone) return nullptr;
    zone->has_rule = time_zone_rule_parse(setting, &zone->rule);
    if (!zone->has_rule) memcpy(zone->name, utc_zone.name, NAME_CAPACITY);
    return zone;
}

/* ---- The cache */

typedef struct CacheEntry {
    struct CacheEntry *next;
    TimeZone *zone;
    bool is_local; /* `key` is a value of TZ, and not a name */
    int error;     /* of loading `zone` */
    char key[];
} CacheEntry;

static void load_entry(void *data) {
    CacheEntry *entry = data;
    entry->zone = (entry->is_local ? load_local_zone : load_named_zone)(entry->key);
    entry->error = is_transient_error(errno) ? errno : ENOENT;
}

static const TimeZone *find_or_load(CacheEntry **entries, const char *key, bool is_local) {
    for (CacheEntry **link = entries; *link; link = &(*link)->next) {
        CacheEntry *entry = *link;
        if (entry->is_local != is_local || (is_local ? strcmp : strcasecmp)(entry->key, key) != 0) continue;
        /* Moving it to the front keeps the local zone fast in a program that has loaded many others. */
        *link = entry->next;
        entry->next = *entries;
        *entries = entry;
        return entry->zone;
    }
    size_t key_size = strlen(key) + 1;
    CacheEntry *entry = malloc(sizeof *entry + key_size);
    if (!entry) return nullptr;
    *entry = (CacheEntry){.next = *entries, .is_local = is_local, .error = EMFILE};
    memcpy(entry->key, key, key_size);
    if (call_with_free_descriptors(load_entry, entry) && entry->zone) return (*entries = entry)->zone;
    int error = entry->error;
    free(entry);
    return fail_with(error);
}

static const TimeZone *get_cached_zone(const char *key, bool is_local) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CacheEntry *entries;
    pthread_mutex_lock(&lock);
    const TimeZone *zone = find_or_load(&entries, key, is_local);
    pthread_mutex_unlock(&lock);
    return zone;
}

const TimeZone *time_zone_find(const char *name) {
    return strcasecmp(name, utc_zone.name) ? get_cached_zone(name, false) : &utc_zone;
}

const TimeZone *time_zone_get_local(void) {
    const char *setting = getenv("TZ");
    return get_cached_zone(setting ? setting + (*setting == ':') : "/etc/localtime", true);
}
