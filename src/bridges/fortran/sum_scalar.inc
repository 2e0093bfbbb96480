    ! Exact sums of real(c_@name@).
    recursive integer(c_int) function add_@name@_0(sum, values) result(code)
        type(phaser_sum_t), intent(inout) :: sum
        real(c_@name@), intent(in) :: values
        code = c_add_@name@(sum, [values], 1_c_size_t)
    end function

    recursive integer(c_int) function add_@name@_products_0(sum, x, y) result(code)
        type(phaser_sum_t), intent(inout) :: sum
        real(c_@name@), intent(in) :: x, y
        code = c_add_@name@_products(sum, [x], [y], 1_c_size_t)
    end function
