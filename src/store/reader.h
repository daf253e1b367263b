/* Internal to the trace reader, which merges sources, which in turn read recordings. */
#pragma once

#include "store/source.h"
#include "store/store.h"
