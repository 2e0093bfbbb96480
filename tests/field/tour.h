/* One thread's trip through the features of the library, for tests of what they leave behind. */
#ifndef FIELD_TOUR_H
#define FIELD_TOUR_H

#include <stdbool.h>

enum { NOTICES_FOR_A_GRACE_PERIOD = 5000 };

/* Returns whether every call gave the right result. Besides the library it calls nothing that is a
 * cancellation point or takes a lock of Check's, so a forked child can run it. */
bool take_tour(int notices);

#endif
