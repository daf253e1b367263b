#include "base/references.h"

bool references_are_shared;
