/* libphaser: a reusable barrier whose parties join and leave. This header gives every C call. */
#ifndef PHASER_H
#define PHASER_H

#include <phaser/core.h>
#include <phaser/inspect.h>
#include <phaser/notify.h>
#include <phaser/party.h>
#include <phaser/reduce.h>
#include <phaser/result.h>
#include <phaser/shared.h>
#include <phaser/tree.h>
#include <phaser/wait.h>

#endif
