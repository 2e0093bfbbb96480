    ! The constants of the C headers.
    integer(c_int), parameter, public :: PHASER_MAX_PARTIES = 65535
    integer(c_int), parameter, public :: PHASER_MAX_NAME = 255
    integer(c_int), parameter, public :: PHASER_MAX_LEVELS = 16
    integer(c_int), parameter, public :: PHASER_WAIT_BUCKETS = 40

    integer(c_int), parameter, public :: PHASER_TERMINATED = -1
    integer(c_int), parameter, public :: PHASER_TIMED_OUT = -2
    integer(c_int), parameter, public :: PHASER_CANCELLED = -3
    integer(c_int), parameter, public :: PHASER_INVALID = -4
    integer(c_int), parameter, public :: PHASER_NOT_REGISTERED = -5
    integer(c_int), parameter, public :: PHASER_TOO_MANY_PARTIES = -6
    integer(c_int), parameter, public :: PHASER_DEADLOCK = -7
    integer(c_int), parameter, public :: PHASER_BUSY = -8
    integer(c_int), parameter, public :: PHASER_NO_MEMORY = -9
    integer(c_int), parameter, public :: PHASER_PEER_DIED = -10
    integer(c_int), parameter, public :: PHASER_MISMATCH = -11
    integer(c_int), parameter, public :: PHASER_UNSUPPORTED = -12
    integer(c_int), parameter, public :: PHASER_SYSTEM_ERROR = -13
    integer(c_int), parameter, public :: PHASER_SEGMENT_FULL = -14
    integer(c_int), parameter, public :: PHASER_SEGMENT_TRUNCATED = -15
    integer(c_int), parameter, public :: PHASER_SEGMENT_FOREIGN = -16
    integer(c_int), parameter, public :: PHASER_SEGMENT_VERSION = -17
    integer(c_int), parameter, public :: PHASER_THREAD_LEVEL = -18
    integer(c_int), parameter, public :: PHASER_MPI_ERROR = -19

    integer(c_int), parameter, public :: PHASER_POLICY_DEFAULT = 0
    integer(c_int), parameter, public :: PHASER_POLICY_ADAPTIVE = 1
    integer(c_int), parameter, public :: PHASER_POLICY_ACTIVE = 2
    integer(c_int), parameter, public :: PHASER_POLICY_PASSIVE = 3

    integer(c_int), parameter, public :: PHASER_DEATH_TERMINATES = 0
    integer(c_int), parameter, public :: PHASER_DEATH_DEREGISTERS = 1

    integer(c_int), parameter, public :: PHASER_REASON_NONE = 0
    integer(c_int), parameter, public :: PHASER_REASON_REQUESTED = 1
    integer(c_int), parameter, public :: PHASER_REASON_NO_PARTIES = 2
    integer(c_int), parameter, public :: PHASER_REASON_CALLBACK = 3
    integer(c_int), parameter, public :: PHASER_REASON_EXCEPTION = 4
    integer(c_int), parameter, public :: PHASER_REASON_PEER_DIED = 5
    integer(c_int), parameter, public :: PHASER_REASON_MPI_ERROR = 6

    integer(c_int), parameter, public :: PHASER_SIGNAL_WAIT = 0
    integer(c_int), parameter, public :: PHASER_SIGNAL_ONLY = 1
    integer(c_int), parameter, public :: PHASER_WAIT_ONLY = 2

    integer(c_int), parameter :: TYPE_INT32 = 0
    integer(c_int), parameter :: TYPE_INT64 = 2
    integer(c_int), parameter :: TYPE_FLOAT = 4
    integer(c_int), parameter :: TYPE_DOUBLE = 5

    integer(c_int), parameter, public :: PHASER_SUM = 0
    integer(c_int), parameter, public :: PHASER_PRODUCT = 1
    integer(c_int), parameter, public :: PHASER_MIN = 2
    integer(c_int), parameter, public :: PHASER_MAX = 3
    integer(c_int), parameter, public :: PHASER_LOGICAL_AND = 4
    integer(c_int), parameter, public :: PHASER_LOGICAL_OR = 5
    integer(c_int), parameter, public :: PHASER_LOGICAL_XOR = 6
    integer(c_int), parameter, public :: PHASER_BIT_AND = 7
    integer(c_int), parameter, public :: PHASER_BIT_OR = 8
    integer(c_int), parameter, public :: PHASER_BIT_XOR = 9

    integer(c_int), parameter, public :: PHASER_KIND_HANDLE = 0
    integer(c_int), parameter, public :: PHASER_KIND_THREAD = 1
    integer(c_int), parameter, public :: PHASER_KIND_OTHERS = 2
