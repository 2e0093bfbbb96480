// <phaser.h>, first and alone, as strict C++11.
#include <phaser.h>

extern "C" {
#include "header.h"
}

// A struct tag of this name in the C header would clash with it.
namespace phaser
{
}

int one_phase_in_cxx11()
{
    phaser_t *p = nullptr;
    phaser_party_t *party = nullptr;
    if (phaser_create_tree(&p, 1, &party, nullptr, nullptr) < 0)
        return -1;
    const int phase = phaser_next(party);
    return phaser_destroy(p) < 0 ? -1 : phase;
}
