/* cli/compare.c: `bide explain --compare`: one program under several loops, and where their output parts. */
#include "cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_LOOPS = 3, COLUMN_WIDTH = 32, LINES_BEFORE = 5, LINES_AFTER = 40 };

/* Each line of `text` is one that the program printed, a tab, and the step that printed it. */
typedef struct Order {
    const char *name;
    char *text;
    const char *at; /* the line being compared */
} Order;

static const char *line_end(const char *line) {
    return line + strcspn(line, "\n");
}

static int printed_size(const char *line) {
    const char *tab = memrchr(line, '\t', (size_t)(line_end(line) - line));
    return tab ? (int)(tab - line) : (int)(line_end(line) - line);
}

static const char *next_line(const char *line) {
    return *line_end(line) ? line_end(line) + 1 : line_end(line);
}

static bool agree(const Order *orders, int count) {
    int size = printed_size(orders[0].at);
    for (int i = 1; i < count; i++) {
        if (!*orders[i].at != !*orders[0].at || printed_size(orders[i].at) != size ||
            memcmp(orders[i].at, orders[0].at, (size_t)size) != 0)
            return false;
    }
    return true;
}

static bool are_over(const Order *orders, int count) {
    for (int i = 0; i < count; i++) {
        if (*orders[i].at) return false;
    }
    return true;
}

/* Counts characters, not bytes. */
static void print_cell(const char *text, int size, bool is_last) {
    int width = 0;
    for (int i = 0; i < size; i++) {
        width += (text[i] & 0xC0) != 0x80;
        if (width == COLUMN_WIDTH - 1 && !is_last) break;
        putchar((unsigned char)text[i] < ' ' ? ' ' : text[i]);
    }
    if (!is_last) printf("%*s", COLUMN_WIDTH - (width == COLUMN_WIDTH - 1 ? width - 1 : width), "");
    if (is_last) putchar('\n');
}

/* Returns the number of the first line that differs, or 0. */
static int find_parting(Order *orders, int count) {
    for (int number = 1; !are_over(orders, count); number++) {
        if (!agree(orders, count)) return number;
        for (int i = 0; i < count; i++) orders[i].at = next_line(orders[i].at);
    }
    return 0;
}

static void print_table(Order *orders, int count, int parting) {
    printf("%7s", "");
    for (int i = 0; i < count; i++) {
        orders[i].at = orders[i].text;
        print_cell(orders[i].name, (int)strlen(orders[i].name), i == count - 1);
    }
    for (int number = 1; !are_over(orders, count) && number <= parting + LINES_AFTER; number++) {
        bool is_shown = number >= parting - LINES_BEFORE;
        if (is_shown) printf("%c%4d  ", agree(orders, count) ? ' ' : '*', number);
        for (int i = 0; i < count; i++) {
            if (is_shown) print_cell(orders[i].at, printed_size(orders[i].at), i == count - 1);
            orders[i].at = next_line(orders[i].at);
        }
    }
}

static void print_comparison(Order *orders, int count) {
    int parting = find_parting(orders, count);
    if (!parting) puts("Every loop prints the same lines in the same order.");
    if (parting) printf("The orders part at line %d of the output:\n", parting);
    for (int i = 0; i < count && parting; i++) {
        const char *line = orders[i].at, *step = line + printed_size(line);
        if (!*line) printf("  %-8s prints nothing more\n", orders[i].name);
        if (*line)
            printf("  %-8s prints \"%.*s\" in: %.*s\n", orders[i].name, printed_size(line), line,
                   (int)(line_end(line) - step) - (*step == '\t'), step + (*step == '\t'));
    }
    putchar('\n');
    print_table(orders, count, parting);
}

static char *record_order(Command command, bide_loop_policy loop, int count, char **arguments) {
    int ends[2];
    if (pipe(ends)) return NULL;
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        close(ends[1]);
        command.engine.loop = loop;
        command.inspect.explain = BIDE_EXPLAIN_ORDER;
        _exit(run_command(&command, count, arguments));
    }
    close(ends[1]);
    size_t size;
    char *text = child < 0 ? NULL : read_all(ends[0], &size);
    close(ends[0]);
    if (child > 0) waitpid(child, NULL, 0);
    for (size_t i = 0; text && i < size; i++) text[i] = text[i] ? text[i] : ' ';
    return text;
}

int compare_loops(const Command *command, int count, char **arguments) {
    Order orders[MAX_LOOPS];
    int order_count = 0;
    bool ok = true;
    for (bide_loop_policy loop = 0; loop_names[loop] && ok; loop++) {
        if (!(command->compared_loops >> loop & 1)) continue;
        char *text = record_order(*command, loop, count, arguments);
        orders[order_count++] = (Order){loop_names[loop], text, text};
        ok = text;
    }
    if (ok && order_count) print_comparison(orders, order_count);
    if (!ok) perror("bide: cannot run the program");
    for (int i = 0; i < order_count; i++) free(orders[i].text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
