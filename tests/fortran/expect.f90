! The assertions of the Fortran tests.
module testing
    use phaser, only: phaser_strerror
    implicit none
contains
    subroutine expect(holds, behaviour)
        logical, intent(in) :: holds
        character(len=*), intent(in) :: behaviour
        if (.not. holds) error stop 'not so: '//behaviour
    end subroutine

    subroutine expect_code(actual, expected, behaviour)
        integer, intent(in) :: actual, expected
        character(len=*), intent(in) :: behaviour
        if (actual /= expected) print '(a, i0, a, i0)', 'got ', actual, ', expected ', expected
        call expect(actual == expected, behaviour)
    end subroutine

    subroutine succeeds(code)
        integer, intent(in) :: code
        call expect(code >= 0, 'a call succeeds: '//phaser_strerror(code))
    end subroutine
end module
