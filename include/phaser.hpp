// libphaser for C++20. This header gives every C++ name, and every C call too.
#ifndef PHASER_HPP
#define PHASER_HPP

#if __cplusplus <= 201703L
#error "<phaser.hpp> needs C++20. <phaser.h> serves earlier standards."
#endif

#include <phaser.h>
#include <phaser/barrier.hpp>
#include <phaser/group.hpp>
#include <phaser/party.hpp>
#include <phaser/phaser.hpp>
#include <phaser/result.hpp>
#include <phaser/sum.hpp>
#include <phaser/team.hpp>
#include <phaser/tree.hpp>

#endif
