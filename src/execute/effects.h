/* The files effects_*.c learn what a call reveals, apply what it does and declare its uses. */
#pragma once

#include "execute/draft.h"

enum skip apply_failure(struct replay_plan *plan, struct step_draft *draft);
enum skip apply_to_names(struct replay_plan *plan, struct step_draft *draft);
enum skip apply_to_file(struct replay_plan *plan, struct step_draft *draft);
/* Declares the uses of names, and counts the space, as the tree changes. */
extern const struct tree_observer plan_observer;
void note_opened(struct node *node, uint32_t flags);
void resize_node(struct replay_plan *plan, struct node *node, uint64_t size, uint64_t written);
struct attribute *node_attribute(struct node *node, const struct call_event *call, bool found);
