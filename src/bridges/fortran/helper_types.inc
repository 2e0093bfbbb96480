    ! C's phaser_options_t.
    type, bind(c) :: c_options
        type(c_ptr) :: parent = c_null_ptr
        type(c_funptr) :: on_advance = c_null_funptr
        type(c_ptr) :: context = c_null_ptr
        type(c_ptr) :: name = c_null_ptr
        type(c_funptr) :: progress = c_null_funptr
        integer(c_int64_t) :: spin_ns = 0
        integer(c_int) :: wait_policy = 0
        integer(c_int) :: max_lead = 0
        logical(c_bool) :: statistics = .false.
        integer(c_int) :: on_peer_death = 0
        integer(c_int) :: max_handles = 0
        integer(c_size_t) :: max_reduce_bytes = 0
        logical(c_bool) :: persistent = .false.
        logical(c_bool) :: undiagnosed = .false.
        integer(c_int64_t) :: reserved(11) = 0
    end type

    interface
        type(c_ptr) function c_memcpy(to, from, bytes) bind(c, name='memcpy')
            import
            type(c_ptr), value :: to, from
            integer(c_size_t), value :: bytes
        end function
    end interface

    ! memcpy without bind(c), so that gfortran passes it the address of its own descriptor.
    abstract interface
        subroutine descriptor_copier(words, data, bytes)
            import
            integer(c_size_t), intent(out) :: words(*)
            type(*), intent(in) :: data(..)
            integer(c_size_t), value :: bytes
        end subroutine
    end interface

    integer, parameter :: NAME_ROOM = 2*PHASER_MAX_NAME + 1 ! an option's name as a C string
    integer, parameter :: FOUR_BYTES = 4 ! the usual kind of logical, which is reduced as an int32
