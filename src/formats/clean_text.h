/* Names and titles from files of any encoding, made fit to show and to store. */
#ifndef KM_FORMATS_CLEAN_TEXT_H
#define KM_FORMATS_CLEAN_TEXT_H

#include "core/text.h"

/* Writes the text as valid UTF-8, with a final zero and each run of blanks or control characters as
 * one blank, cut to fit. Text that is not UTF-8 is taken for Latin-1. */
void km_clean_text(km_word text, char *clean, size_t room);

#endif
