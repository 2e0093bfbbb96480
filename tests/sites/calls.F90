! Makes the call on the line whose number it is given, and hangs. See check.py.
#define AT(made) if (chosen == __LINE__) code = made
program calls
    use, intrinsic :: iso_fortran_env
    use phaser
    implicit none
    integer(int64), parameter :: HOUR = 3600000000000_int64
    type(phaser_t) :: p
    type(phaser_party_t) :: me, waiter
    type(phaser_sum_t) :: exact
    real(real64), target :: x(4) = 0, y(2) = 0
    logical :: flag = .true.
    character(len=8) :: argument
    integer :: chosen, code

    call get_command_argument(1, argument)
    read (argument, *) chosen
    if (phaser_create(p, 2) < 0) error stop
    if (phaser_join(p, PHASER_SIGNAL_WAIT, me) < 0) error stop
    if (phaser_join(p, PHASER_WAIT_ONLY, waiter) < 0) error stop

    ! These neither arrive nor wait, so no later call may take their lines.
    code = phaser_party_set_name(me, 'me')
    code = phaser_sum_add(exact, x)
    y = phaser_sum_value(exact)

    AT(phaser_next(me))
    AT(phaser_arrive_and_elect(p, flag))
    AT(phaser_await_for(p, 0, HOUR))
    AT(phaser_signal_for(me, HOUR))
    AT(phaser_wait_for(waiter, HOUR))
    AT(phaser_allreduce(me, x, PHASER_SUM))
    AT(phaser_allreduce(me, x(::2), y, PHASER_SUM))
    AT(phaser_allreduce(me, flag, PHASER_LOGICAL_OR))
    AT(phaser_allreduce(me, exact, PHASER_SUM))
    AT(phaser_allreduce_sum(me, exact, y(1)))
    AT(phaser_contribute(me, x(:2), y, PHASER_SUM))
    code = phaser_wait_for(waiter, HOUR) ! reports a call that only arrived
    error stop phaser_strerror(code)
end program
