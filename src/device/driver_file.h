#pragma once

#include "base/error.h"

/* Opens libcuda.so.1 wherever the loader or a JetPack keeps it, and returns dlopen's handle. */
void *sk_driver_file_open(stoker_error *error);
