/* Finds the names and handles that a call acts on. */
#pragma once

#include "execute/draft.h"

void operands_deinit(struct replay_plan *plan);
enum skip find_operands(struct replay_plan *plan, struct step_draft *draft);
/* Binds a successful open's description to its node. */
void bind_opening(struct replay_plan *plan, struct step_draft *draft, struct node *node);
