/* A plug-in with a copy of the library inside it. */
#include "field/tour.h"

__attribute__((visibility("default"))) bool run_plugin(void);

bool run_plugin(void)
{
    return take_tour(NOTICES_FOR_A_GRACE_PERIOD);
}
