/* CI publishes the files of --junit and --markdown whatever the exit status, so those of an earlier
 * check must not outlast one that does not finish. */
#ifndef CLI_STALE_REPORTS_H
#define CLI_STALE_REPORTS_H

/* Put an error in the place of each report that the arguments name, even if they do not parse. */
void stale_reports_replace(char *const *argv, const char *why);

#endif
