    ! The compiler copies a section with gaps, so a large one is halved until the copies are small.
    recursive integer(c_int) function add_@name@_@rank@(sum, values) result(code)
        type(phaser_sum_t), intent(inout) :: sum
        real(c_@name@), intent(in)@whole@ :: values(@others@:)
        integer(c_size_t) :: half
        half = size(values, @rank@, c_size_t)/2
        if (size(values, kind=c_size_t) <= MAX_COPY .or. is_contiguous(values)) then
            code = c_add_@name@(sum, values, size(values, kind=c_size_t))
        else if (half == 0) then
            code = phaser_sum_add(sum, values(@others@1))
        else
            code = phaser_sum_add(sum, values(@others@:half))
            if (code == 0) code = phaser_sum_add(sum, values(@others@half + 1:))
        end if
    end function

    recursive integer(c_int) function add_@name@_products_@rank@(sum, x, y) result(code)
        type(phaser_sum_t), intent(inout) :: sum
        real(c_@name@), intent(in)@whole@, dimension(@others@:) :: x, y
        integer(c_size_t) :: half
        half = size(x, @rank@, c_size_t)/2
        if (any(shape(x, c_size_t) /= shape(y, c_size_t))) then
            code = PHASER_INVALID
        else if (size(x, kind=c_size_t) <= MAX_COPY .or. &
                 (is_contiguous(x) .and. is_contiguous(y))) then
            code = c_add_@name@_products(sum, x, y, size(x, kind=c_size_t))
        else if (half == 0) then
            code = phaser_sum_add_products(sum, x(@others@1), &
                                           y(@others@1))
        else
            code = phaser_sum_add_products(sum, x(@others@:half), &
                                           y(@others@:half))
            if (code == 0) code = phaser_sum_add_products(sum, x(@others@half + 1:), &
                                                          y(@others@half + 1:))
        end if
    end function
