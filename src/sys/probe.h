/* USDT probes of the provider "phaser". Each is one no-op instruction until a tracer attaches, and
 * gives the address of the tree's root, and the phase or a call site. */
#ifndef SYS_PROBE_H
#define SYS_PROBE_H

#ifdef PHASER_HAVE_SDT
#include <sys/sdt.h>
#define sys_probe(name, root, phase) DTRACE_PROBE2(phaser, name, root, phase)
#else
#define sys_probe(name, root, phase) ((void)(root), (void)(phase))
#endif

#endif
