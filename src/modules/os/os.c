/* modules/os/os.c: facts about the machine, and host name lookups. */
#include "host/bindings.h"
#include "host/errors.h"
#include "host/work.h"

#include <errno.h>
#include <netdb.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define LIST(...) cell_value(array_from(cx, VALUES(__VA_ARGS__)))

/* [system, release, version, machine, host name] */
static Value names(Context *cx, const Args *args) {
    uv_utsname_t system;
    char host[UV_MAXHOSTNAMESIZE];
    int error = uv_os_uname(&system);
    if (error || (error = uv_os_gethostname(host, &(size_t){sizeof host})))
        return throw_system_error(cx, error, "uname", NULL);
    return LIST(text_value(cx, system.sysname), text_value(cx, system.release), text_value(cx, system.version),
                text_value(cx, system.machine), text_value(cx, host));
}

/* [total memory, free memory, uptime, usable cores, three load averages] */
static Value figures(Context *cx, const Args *args) {
    double uptime = 0, load[3];
    uv_uptime(&uptime);
    uv_loadavg(load);
    return LIST(number_value((double)uv_get_total_memory()), number_value((double)uv_get_free_memory()),
                number_value(uptime), int64_value(uv_available_parallelism()), number_value(load[0]),
                number_value(load[1]), number_value(load[2]));
}

/* For each: [model, speed, user, nice, system, idle, interrupts] */
static Value processors(Context *cx, const Args *args) {
    uv_cpu_info_t *all;
    int count;
    Array *list = array_new(cx, 0);
    if (uv_cpu_info(&all, &count)) return cell_value(list);
    for (int i = 0; i < count && list; i++) {
        struct uv_cpu_times_s times = all[i].cpu_times;
        Value row = LIST(text_value(cx, all[i].model), int_value(all[i].speed), number_value((double)times.user),
                         number_value((double)times.nice), number_value((double)times.sys),
                         number_value((double)times.idle), number_value((double)times.irq));
        if (!array_push(cx, list, row)) list = NULL;
    }
    uv_free_cpu_info(all, count);
    return cell_value(list);
}

static Value address_text(Context *cx, const void *address) {
    char text[INET6_ADDRSTRLEN] = "";
    uv_ip_name(address, text, sizeof text);
    return text_value(cx, text);
}

/* For each: [name, address, mask, hardware address, is internal, scope] */
static Value interfaces(Context *cx, const Args *args) {
    uv_interface_address_t *all;
    int count, error = uv_interface_addresses(&all, &count);
    if (error) return throw_system_error(cx, error, "uv_interface_addresses", NULL);
    Array *list = array_new(cx, 0);
    for (int i = 0; i < count && list; i++) {
        const uint8_t *mac = (const uint8_t *)all[i].phys_addr;
        char text[18];
        snprintf(text, sizeof text, "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]);
        Value row = LIST(text_value(cx, all[i].name), address_text(cx, &all[i].address),
                         address_text(cx, &all[i].netmask), text_value(cx, text), boolean_value(all[i].is_internal),
                         int64_value(all[i].address.address6.sin6_scope_id));
        if (!array_push(cx, list, row)) list = NULL;
    }
    uv_free_interface_addresses(all, count);
    return cell_value(list);
}

/* [uid, gid, name, home, shell] */
static Value user(Context *cx, const Args *args) {
    uv_passwd_t entry;
    int error = uv_os_get_passwd(&entry);
    if (error) return throw_system_error(cx, error, "uv_os_get_passwd", NULL);
    Value row = LIST(int64_value((int64_t)entry.uid), int64_value((int64_t)entry.gid), text_value(cx, entry.username),
                     text_value(cx, entry.homedir), text_value(cx, entry.shell));
    uv_os_free_passwd(&entry);
    return row;
}

/* (pid, and to set it, the priority) */
static Value priority(Context *cx, const Args *args) {
    int value = int_arg(args, 1);
    int error =
        args->count > 1 ? uv_os_setpriority(int_arg(args, 0), value) : uv_os_getpriority(int_arg(args, 0), &value);
    return error ? throw_system_error(cx, error, "priority", NULL) : int_value(value);
}

static Value make_signals(Context *cx, const PropertySpec *row) {
    Object *table = object_create(cx, &plain_class, NULL);
    for (int number = 1; number <= SIGSYS; number++) {
        char name[32];
        snprintf(name, sizeof name, "SIG%s", number == SIGIO ? "IO" : sigabbrev_np(number));
        TRY(put(cx, table, key_from_c(cx, name), int_value(number)));
    }
    TRY(put(cx, table, ATOM(SIGIOT), int_value(SIGIOT)) && put(cx, table, ATOM(SIGPOLL), int_value(SIGPOLL)));
    return cell_value(table);
}

static Value make_error_numbers(Context *cx, const PropertySpec *row) {
    Object *table = object_create(cx, &plain_class, NULL);
    for (int number = 1; number <= EHWPOISON; number++) {
        if (strerrorname_np(number)) TRY(put(cx, table, key_from_c(cx, strerrorname_np(number)), int_value(number)));
    }
    return cell_value(table);
}

typedef struct Lookup {
    Work work;
    char *name;
    int family, flags, port; /* with a port of 0 or more, `name` is an address whose name is wanted */
    struct addrinfo *found;
    char host[NI_MAXHOST], service[NI_MAXSERV];
} Lookup;

static int run_lookup(Work *work) {
    Lookup *lookup = (Lookup *)work;
    bool is_reverse = lookup->port >= 0;
    struct addrinfo hints = {.ai_family = lookup->family,
                             .ai_socktype = SOCK_STREAM,
                             .ai_flags = is_reverse ? AI_NUMERICHOST : lookup->flags};
    int error = getaddrinfo(lookup->name, NULL, &hints, &lookup->found);
    if (!error && is_reverse) {
        ((struct sockaddr_in *)lookup->found->ai_addr)->sin_port = htons((uint16_t)lookup->port);
        error = getnameinfo(lookup->found->ai_addr, lookup->found->ai_addrlen, lookup->host, sizeof lookup->host,
                            lookup->service, sizeof lookup->service, NI_NAMEREQD);
    }
    return !error ? 0 : error == EAI_AGAIN ? UV_EAI_AGAIN : error == EAI_SYSTEM ? -errno : UV_EAI_NONAME;
}

static Value finish_lookup(Context *cx, Work *work, int error, Value kept) {
    Lookup *lookup = (Lookup *)work;
    if (error) return throw_system_error(cx, error, lookup->port >= 0 ? "getnameinfo" : "getaddrinfo", NULL);
    if (lookup->port >= 0) return LIST(text_value(cx, lookup->host), text_value(cx, lookup->service));
    Array *list = array_new(cx, 0);
    for (struct addrinfo *entry = lookup->found; entry; entry = entry->ai_next) {
        TRY(array_push(cx, list, address_text(cx, entry->ai_addr)));
    }
    return cell_value(list);
}

static void free_lookup(Work *work) {
    Lookup *lookup = (Lookup *)work;
    if (lookup->found) freeaddrinfo(lookup->found);
    free(lookup->name);
    free(lookup);
}

/* (mode, name, family, flags, port or -1): the addresses, or with a port the host's and the service's name. */
static Value look_up(Context *cx, const Args *args) {
    char *name = TRY(work_copy(cx, arg(args, 1), NULL));
    Lookup *lookup = malloc(sizeof *lookup);
    if (!lookup) {
        free(name);
        return throw_out_of_memory(cx);
    }
    int family = int_arg(args, 2) == 4 ? AF_INET : int_arg(args, 2) == 6 ? AF_INET6 : AF_UNSPEC;
    *lookup = (Lookup){{run_lookup, finish_lookup, free_lookup}, name, family, int_arg(args, 3), int_arg(args, 4)};
    return work_perform(cx, &lookup->work, sizeof *lookup + strlen(name), arg(args, 0), VALUE_UNDEFINED);
}

const PropertySpec os_binding[] = {
    METHOD("names", names, 0),
    METHOD("figures", figures, 0),
    METHOD("processors", processors, 0),
    METHOD("interfaces", interfaces, 0),
    METHOD("user", user, 0),
    METHOD("priority", priority, 2),
    METHOD("lookUp", look_up, 5),
    LAZY_PROPERTY("signals", make_signals, PLAIN),
    LAZY_PROPERTY("errno", make_error_numbers, PLAIN),
    NUMBER_PROPERTY("ADDRCONFIG", AI_ADDRCONFIG, PLAIN),
    NUMBER_PROPERTY("V4MAPPED", AI_V4MAPPED, PLAIN),
    NUMBER_PROPERTY("ALL", AI_ALL, PLAIN),
    {0},
};
