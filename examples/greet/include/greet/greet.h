#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Greets `name`, or the user if that is null. */
void greet(const char *name);

#ifdef __cplusplus
}
#endif
