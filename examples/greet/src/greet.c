#include <greet/greet.h>

#include <stdio.h>

#include "config.h"

#ifdef HAVE_GETLOGIN
#include <unistd.h>
#endif

void greet(const char *name) {
#ifdef HAVE_GETLOGIN
  if (!name) name = getlogin();
#endif
  printf("Hello, %s, from greet %s\n", name ? name : "world", GREET_VERSION);
}
