/*
 * The fd model: gives each call its files, bytes and offsets, and follows what
 * the call does to them. It works on `struct files`, and is handed every fact
 * through a `struct view`.
 */
#pragma once

#include "model/descriptions.h"
#include "model/offsets.h"
#include "model/paths.h"

/* Given fetched arguments, finds the files that they name. Changes nothing that matters. */
void model_resolve(struct model_context *context, struct model_call *call);
/* The call is about to run. */
void model_enter(struct model_context *context, struct model_call *call);
/* It has returned and its results are fetched, or it never will return. */
void model_leave(struct model_context *context, struct model_call *call);
/* Drops the event's references. The struct can then take another call. */
void model_release(struct model_call *call);
void model_call_deinit(struct model_call *call);
