! The parts of Fortran 2018 that the modules use and that compilers were slow to provide.
module features
    use, intrinsic :: iso_c_binding
    implicit none
contains
    logical function has_no_gaps(data)
        type(*), intent(in) :: data(..)
        has_no_gaps = is_contiguous(data)
    end function

    type(c_ptr) function address_of(packed, pointed)
        real(c_double), intent(in), contiguous, target :: packed(..)
        real(c_double), intent(in), pointer :: pointed(..)
        address_of = c_loc(packed)
        if (has_no_gaps(pointed) .and. size(pointed, kind=c_size_t) > 0) address_of = c_loc(pointed)
    end function
end module

program use_features
    use features
    implicit none
    real(c_double), target :: array(2, 2) = 0
    if (.not. c_associated(address_of(array(1, :), array))) stop 1
end program
