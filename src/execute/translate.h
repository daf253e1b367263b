/* From a call of any architecture to an action with this machine's flags, and nothing unsafe. */
#pragma once

#include "execute/draft.h"

/* Fills in all but the operands. */
enum skip translate_call(struct step_draft *draft);
/* From O_* flags with x86_64's values. */
uint32_t safe_open_flags(uint32_t recorded);
/* Why a call there is not made again, or SKIP_NONE. */
enum skip skip_for_zone(enum zone zone);
enum skip skip_for_file(const struct file *file);
