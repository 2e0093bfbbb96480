! Phasers that processes share. Where it can, one process plays every part.
program processes
    use, intrinsic :: iso_c_binding
    use phaser
    use testing
    implicit none

    interface
        integer(c_int) function process_id() bind(c, name='getpid')
            import
        end function
        integer(c_int) function fork_process() bind(c, name='fork')
            import
        end function
        integer(c_int) function wait_for_child(status) bind(c, name='wait')
            import
            integer(c_int), intent(out) :: status
        end function
    end interface

    character(len=40) :: name

    write (name, '(a, i0)') 'phaser-test-fortran-', process_id()
    call sharing()
    call persistence(.false.)
    call persistence(.true.)
    call late_team()
    call whole_team()

contains

    subroutine sharing()
        type(phaser_options_t) :: small
        type(phaser_t) :: first, second
        integer(c_int8_t), allocatable, target :: memory(:)
        integer(c_size_t) :: bytes
        small = phaser_options_t(max_handles=2, max_reduce_bytes=64)
        call expect_code(phaser_open(first, name, 2, small), 0, 'open creates')
        call expect_code(phaser_open(second, trim(name), 2), 0, 'open attaches')
        call expect_code(phaser_unlink(name), 0, 'the name can be removed')
        call meet(first, second)

        bytes = phaser_memory_size(small)
        call expect(bytes < phaser_memory_size(), 'the size follows the options')
        allocate (memory(bytes))
        call expect_code(phaser_place(first, c_loc(memory), bytes, 2, small), 0, 'place')
        call expect_code(phaser_attach(second, c_loc(memory), bytes), 0, 'attach')
        call meet(first, second)
    end subroutine

    subroutine meet(first, second)
        type(phaser_t), intent(in) :: first, second
        integer :: ids(1)
        ids = 0
        call expect_code(phaser_arrive(first), 0, 'one attachment arrives')
        call expect_code(phaser_arrived_parties(second), 1, 'the other sees it')
        call expect_code(phaser_dead_peers(first, ids, size(ids)), 0, 'nobody has died')
        call expect_code(phaser_destroy(first), 0, 'destroy')
        call expect_code(phaser_destroy(second), 0, 'destroy')
    end subroutine

    subroutine persistence(persistent)
        logical, intent(in) :: persistent
        type(phaser_t) :: p
        call expect_code(phaser_open(p, name, 1, phaser_options_t(persistent=persistent)), 0, &
                         'open')
        call expect_code(phaser_arrive_and_await(p), 1, 'advance')
        call expect_code(phaser_destroy(p), 0, 'detach')
        call expect_code(phaser_open(p, name, 1), 0, 'open again')
        call expect_code(phaser_unlink(name), 0, 'unlink')
        call expect_code(phaser_phase(p), merge(1, 0, persistent), 'only a persistent phase lasts')
        call expect_code(phaser_destroy(p), 0, 'detach')
    end subroutine

    subroutine late_team()
        type(phaser_t) :: p
        type(phaser_party_t) :: me
        integer, allocatable :: absent(:)
        integer(c_int64_t) :: start, finish, rate
        call system_clock(start, rate)
        call expect_code(phaser_open_team(p, me, name, 1, 4, 20000000_c_int64_t, absent), &
                         PHASER_TIMED_OUT, 'a team that is not whole times out')
        call system_clock(finish)
        call expect(1000*(finish - start) >= 20*rate, 'but not early')
        call expect_code(size(absent), 3, 'the others are absent')
        call expect(all(absent == [0, 2, 3]), 'by rank')
        call expect_code(phaser_open_team(p, me, name, 0, -1, absent=absent), PHASER_INVALID, &
                         'a bad size is refused')
        call expect_code(size(absent), 0, 'and nobody is blamed')
    end subroutine

    subroutine whole_team()
        type(phaser_t) :: p
        type(phaser_party_t) :: me
        integer :: child, total, status
        child = fork_process()
        if (child == 0) then
            call expect_code(phaser_open_team(p, me, name, 1, 2, huge(0_c_int64_t)), 0, 'rank 1')
        else
            call expect_code(phaser_open_team(p, me, name, 0, 2), 0, 'rank 0 needs no timeout')
        end if
        total = merge(10, 1, child == 0)
        call expect_code(phaser_allreduce(me, total, PHASER_SUM), 1, 'the team reduces')
        call expect_code(total, 11, 'with both terms')
        call expect_code(phaser_destroy(p), 0, 'detach')
        if (child == 0) stop
        call expect_code(wait_for_child(status), child, 'the child ends')
        call expect_code(status, 0, 'and agrees')
    end subroutine
end program
