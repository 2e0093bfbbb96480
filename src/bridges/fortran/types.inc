    ! Handles. Each wraps one pointer and is passed to C by value, which the 64-bit Linux ABIs do as
    ! they pass the pointer itself. A handle that was never made is null, and calls refuse it.
    type, bind(c), public :: phaser_t
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c), public :: phaser_party_t
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c), public :: phaser_cancel_t
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(c), public :: phaser_termination_t
        integer(c_int) :: reason = PHASER_REASON_NONE
        integer(c_int) :: phase = 0
        integer(c_int) :: code = 0
    end type

    type, bind(c), public :: phaser_reduction_info_t
        integer(c_size_t) :: count = 0
        integer(c_int) :: contributors = 0, abstainers = 0, signallers = 0
        integer(c_int) :: size = 0, type = 0, op = 0, by_reducer = 0
        integer(c_int) :: reserved(7) = 0
    end type

    type, bind(c), public :: phaser_sum_t
        integer(c_int64_t) :: opaque(64) = 0
    end type

    type, bind(c), public :: phaser_stats_t
        integer(c_int64_t) :: phases = 0, spun = 0, yielded = 0, slept = 0, gave_up = 0
        integer(c_int64_t) :: waited_ns = 0, longest_ns = 0
        integer(c_int64_t) :: histogram(0:PHASER_WAIT_BUCKETS - 1) = 0
        integer(c_int64_t) :: remote_ns = 0
        integer(c_int64_t) :: reserved(16) = 0
    end type

    type, public :: phaser_party_stats_t
        integer(c_int) :: kind, thread_id
        integer(c_int64_t) :: times_last, cost_ns
        character(len=PHASER_MAX_NAME) :: name
    end type

    abstract interface
        logical(c_bool) function on_advance_callback(phase, parties, context) bind(c)
            import
            integer(c_int), value :: phase, parties
            type(c_ptr), value :: context
        end function
        logical(c_bool) function progress_callback(context) bind(c)
            import
            type(c_ptr), value :: context
        end function
    end interface

    type, public :: phaser_options_t
        type(phaser_t) :: parent = phaser_t()
        procedure(on_advance_callback), pointer, nopass :: on_advance => null()
        type(c_ptr) :: context = c_null_ptr
        ! Room to spare, so that a name that is too long is refused and not cut short.
        character(len=2*PHASER_MAX_NAME) :: name = ''
        procedure(progress_callback), pointer, nopass :: progress => null()
        integer(c_int64_t) :: spin_ns = 0
        integer(c_int) :: wait_policy = PHASER_POLICY_DEFAULT
        integer(c_int) :: max_lead = 0
        logical :: statistics = .false.
        integer(c_int) :: on_peer_death = PHASER_DEATH_TERMINATES
        integer(c_int) :: max_handles = 0
        integer(c_size_t) :: max_reduce_bytes = 0
        logical :: persistent = .false.
        logical :: undiagnosed = .false.
    end type

    ! C's phaser_shape_t, phaser_party_stats_t and struct timespec.
    type, bind(c) :: c_shape
        integer(c_int) :: fan_in = 0
        integer(c_int) :: levels = 0
        type(c_ptr) :: domains = c_null_ptr
    end type

    type, bind(c) :: c_party_stats
        integer(c_int) :: kind, thread_id
        integer(c_int64_t) :: times_last, cost_ns
        character(kind=c_char) :: name(PHASER_MAX_NAME + 1)
        integer(c_int64_t) :: reserved(5)
    end type

    type, bind(c) :: c_timespec
        integer(c_long) :: seconds = 0, nanoseconds = 0
    end type

    integer, parameter :: COUNT_KIND = c_size_t ! of the C reductions
    integer, parameter :: MAX_COPY = 2048 ! elements, so that two copies stay in the first cache
