! libphaser through the Fortran module. fortran.c starts the threads.
module contender
    use, intrinsic :: iso_c_binding
    use phaser
    implicit none
    private
    public :: fortran_setup, fortran_barrier

    type(phaser_t) :: meeting

    interface
        logical(c_bool) function bench_next(worker) bind(c)
            import
            type(c_ptr), value :: worker
        end function
    end interface

contains

    subroutine fortran_setup(parties) bind(c)
        integer(c_int), value :: parties
        if (phaser_create(meeting, parties) /= 0) error stop "phaser_create failed"
    end subroutine

    recursive subroutine fortran_barrier(worker) bind(c)
        type(c_ptr), value :: worker
        do while (bench_next(worker))
            if (phaser_arrive_and_await(meeting) < 0) error stop "phaser_arrive_and_await failed"
        end do
    end subroutine

end module
