/* One file per command. Each returns iotrace's exit status. */
#pragma once

#include "cli/options.h"

int command_trace(struct options *options);
int command_replay(struct options *options);
int command_info(struct options *options);
int command_execute(struct options *options);
int command_report(struct options *options);
int command_compare(struct options *options);
int command_list_usdt(const char *path);
