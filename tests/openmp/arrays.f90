! Fortran's own constructs, and its spellings of the library's calls.
program arrays
    use omp_lib
    implicit none
    integer :: field(50), total, step, i, own
    common /private_block/ own
    !$omp threadprivate(/private_block/)

    field = [(i, i = 1, size(field))]
    total = 0
    own = 5
    !$omp parallel copyin(/private_block/)
    own = own + omp_get_thread_num()
    !$omp end parallel
    do step = 1, 20
        !$omp parallel workshare
        field = mod(3*field + 1, 101)
        total = total + sum(field)
        !$omp end parallel workshare
        !$omp parallel do schedule(dynamic) reduction(+:total)
        do i = 1, size(field)
            total = total + field(i)
        end do
        !$omp parallel reduction(+:total)
        own = own + omp_get_max_threads()
        total = total + own
        call omp_set_num_threads(9)
        !$omp end parallel
    end do
    !$omp parallel shared(total)
    !$omp atomic
    total = total + own
    !$omp task
    !$omp atomic
    total = total + 1
    !$omp end task
    !$omp end parallel
    print *, total, omp_pause_resource_all(omp_pause_soft)
    !$omp parallel reduction(+:total)
    total = total + 1
    !$omp end parallel
    print *, total
end program
