/* modules/process/process.h: the `process` object, and the steps by which a Node program ends. */
#pragma once

#include "host/host.h"

Object *process_object(Context *cx);
extern const ProcessHooks process_hooks;

/* modules/process/environment.c: `process.env` */
Value environment_new(Context *cx, const PropertySpec *row);
/* (process.env, function): for threads that share their variables. */
Value environment_observe(Context *cx, const Args *args);

/* modules/process/credentials.c: `process.getuid`, `setuid` and their kin. The first two take the id as their variant.
 */
enum { ID_USER, ID_EFFECTIVE_USER, ID_GROUP, ID_EFFECTIVE_GROUP };
Value credentials_get(Context *cx, const Args *args);
Value credentials_set(Context *cx, const Args *args);
Value credentials_get_groups(Context *cx, const Args *args);
Value credentials_set_groups(Context *cx, const Args *args);
Value credentials_init_groups(Context *cx, const Args *args);
