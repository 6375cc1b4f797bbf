/* Decimal commas and digit grouping in a file's numbers. "1,234" can be either, so the file's
 * separator and its other numbers have to agree on it. */
#ifndef TRACES_INPUT_NUMBER_STYLE_H
#define TRACES_INPUT_NUMBER_STYLE_H

#include "traces/input/field.h"

/* Start zeroed but for the first member. */
struct number_style {
    bool comma_is_decimal; /* By the separator: semicolons go with decimal commas. */
    struct {
        size_t certain_line;  /* Where the mark was surely a decimal one, or 0. */
        size_t doubtful_line; /* Where it was taken as one but could group digits. */
    } point, comma;
    bool trusts_point; /* One more decimal point could teach nothing and contradict nothing. */
};

/* Rewrite `text`, which is the field's, in place as a plain number with a decimal point. Text that
 * is no number is left for the field's reader to refuse. */
bool number_style_normalise(struct number_style *style, struct field field, char *text,
                            GError **error);

#endif
