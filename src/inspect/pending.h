/* inspect/pending.h: `--report-pending`: what is still suspended, what it waits for, and what keeps the loop open. */
#pragma once

#include "inspect/inspector.h"

typedef struct PendingReport PendingReport;

/* If `signal_number` is not 0, that signal prints the report as well. Returns an error number. */
int pending_report_start(Inspector *inspector, int signal_number);
/* Sends it to Options.print. */
void pending_report_print(Inspector *inspector);
void pending_report_free(PendingReport *report);
