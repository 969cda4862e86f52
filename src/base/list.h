/* base/list.h: intrusive circular lists. The head is a Link too. A zeroed Link is in no list. */
#pragma once

#include "base/base.h"

typedef struct Link {
    struct Link *previous, *next;
} Link;

static inline void list_init(Link *head) {
    head->previous = head->next = head;
}

static inline bool list_is_empty(const Link *head) {
    return head->next == head;
}

static inline void list_append(Link *head, Link *link) {
    *link = (Link){head->previous, head};
    head->previous->next = link;
    head->previous = link;
}

static inline void list_remove(Link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (Link){0};
}
