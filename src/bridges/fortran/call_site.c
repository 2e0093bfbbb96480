/* Makes reports show the program's line for a call that goes through a module procedure.
 *
 * Fortran cannot name its return address, but gfortran's -finstrument-functions passes it to these
 * hooks. Only procedures that go on to one C call that arrives or waits are instrumented. The hooks
 * are hidden: a profiler's own neither replace them nor are replaced. */
#include <phaser/wrap.h>

#include <stdatomic.h>

#define HOOK __attribute__((no_instrument_function, visibility("hidden")))

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names */
HOOK void __cyg_profile_func_enter(void *procedure, void *return_address);
HOOK void __cyg_profile_func_exit(void *procedure, void *return_address);

/* Asked at the first call and not at load, since a program may set its own environment. Relaxed:
 * every thread stores the same value, and it publishes nothing. */
static _Atomic enum { OFF, ON, NOT_ASKED } diagnosis = NOT_ASKED;

__attribute__((no_instrument_function, noinline)) static void ask_and_set(void *return_address)
{
    phaser_diagnosis_t asked;
    phaser_diagnosis(&asked);
    atomic_store_explicit(&diagnosis, asked.is_on ? ON : OFF, memory_order_relaxed);
    phaser_set_call_site(return_address);
}

void __cyg_profile_func_enter(void *procedure, void *return_address)
{
    (void)procedure;
    const unsigned known = atomic_load_explicit(&diagnosis, memory_order_relaxed);
    if (__builtin_expect(known == OFF, 1))
        return;
    if (known == ON)
        phaser_set_call_site(return_address);
    else
        ask_and_set(return_address);
}

void __cyg_profile_func_exit(void *procedure, void *return_address)
{
    (void)procedure;
    (void)return_address;
    if (atomic_load_explicit(&diagnosis, memory_order_relaxed) == ON)
        phaser_set_call_site(NULL); /* which a refused call has not used */
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
