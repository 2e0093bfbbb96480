program main
    use, intrinsic :: iso_c_binding
    use phaser
    implicit none
    type(phaser_t) :: p
    type(phaser_party_t) :: parties(2)
    real(c_double), target :: first(2, 2) = 1, second(2, 2) = 2

    if (phaser_create_tree(p, parties) /= 0) stop 1
    if (phaser_contribute(parties(1), second, first, PHASER_SUM) /= 0) stop 2
    if (phaser_allreduce(parties(2), second, PHASER_SUM) /= 1) stop 3
    if (phaser_wait(parties(1)) /= 1) stop 4
    if (any(nint(first) /= 4) .or. any(nint(second) /= 4)) stop 5
    if (phaser_destroy(p) /= 0) stop 6
end program
