/* modules/process/credentials.c: the user and the groups that the process runs as. */
#include "host/errors.h"
#include "modules/process/process.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

enum { MAX_GROUPS = 1024, ENTRY_SIZE = 16 * 1024 };

Value credentials_get(Context *cx, const Args *args) {
    const unsigned ids[] = {getuid(), geteuid(), getgid(), getegid()};
    return int64_value(ids[callee_variant(args)]);
}

Value credentials_get_groups(Context *cx, const Args *args) {
    gid_t groups[MAX_GROUPS];
    int count = getgroups(MAX_GROUPS, groups);
    if (count < 0) return throw_system_error(cx, -errno, "getgroups", NULL);
    Array *list = TRY(array_from(cx, VALUES(int64_value(getegid()))));
    for (int i = 0; i < count; i++) {
        if (groups[i] != getegid()) TRY(array_push(cx, list, int64_value(groups[i])));
    }
    return cell_value(list);
}

static bool throw_unknown(Context *cx, const char *kind, const char *name) {
    return throw_coded(cx, INTRINSIC_Error, "ERR_UNKNOWN_CREDENTIAL", "%s identifier does not exist: %s", kind, name);
}

/* A user or a group, given by number or by name. */
static bool to_id(Context *cx, Value value, bool is_group, unsigned *id) {
    if (is_number(value)) {
        double number = as_number(value);
        *id = (unsigned)double_to_int32(number);
        return *id == number ||
               throw_coded(cx, INTRINSIC_RangeError, "ERR_OUT_OF_RANGE", "An id must be an integer from 0 to 2^32 - 1");
    }
    const char *name = TRY(require_text(cx, value, "id"));
    char entry[ENTRY_SIZE];
    if (is_group) {
        struct group group, *found;
        if (getgrnam_r(name, &group, entry, sizeof entry, &found) || !found) return throw_unknown(cx, "Group", name);
        *id = group.gr_gid;
    } else {
        struct passwd user, *found;
        if (getpwnam_r(name, &user, entry, sizeof entry, &found) || !found) return throw_unknown(cx, "User", name);
        *id = user.pw_uid;
    }
    return true;
}

static Value outcome(Context *cx, int result, const char *syscall) {
    return result ? throw_system_error(cx, -errno, syscall, NULL) : VALUE_UNDEFINED;
}

Value credentials_set(Context *cx, const Args *args) {
    static int (*const setters[])(unsigned) = {setuid, seteuid, setgid, setegid};
    static const char *const names[] = {"setuid", "seteuid", "setgid", "setegid"};
    int kind = callee_variant(args);
    unsigned id;
    TRY(to_id(cx, arg(args, 0), kind >= ID_GROUP, &id));
    return outcome(cx, setters[kind](id), names[kind]);
}

Value credentials_set_groups(Context *cx, const Args *args) {
    if (TRY(is_array(cx, arg(args, 0))) != VALUE_TRUE)
        return throw_coded(cx, INTRINSIC_TypeError, "ERR_INVALID_ARG_TYPE", "The \"groups\" argument must be an array");
    Object *list = as_object(arg(args, 0));
    int64_t count;
    TRY(length_of_array_like(cx, list, &count));
    if (count > MAX_GROUPS) return throw_system_error(cx, -EINVAL, "setgroups", NULL);
    gid_t groups[MAX_GROUPS];
    for (int64_t i = 0; i < count; i++) TRY(to_id(cx, TRY(object_get_index(cx, list, i)), true, &groups[i]));
    return outcome(cx, setgroups((size_t)count, groups), "setgroups");
}

/* The user must be given by name. */
Value credentials_init_groups(Context *cx, const Args *args) {
    unsigned group;
    TRY(to_id(cx, arg(args, 1), true, &group));
    return outcome(cx, initgroups(TRY(require_text(cx, arg(args, 0), "user")), group), "initgroups");
}
