program solve
  implicit none
  integer, parameter :: n = 600
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: pivots(n), status, round
  allocate (a(n, n), b(n, n))
  do round = 1, 25
    call random_number(a)
    b = matmul(a, sin(a))
    call dgesv(n, n, a, n, pivots, b, n, status)
  end do
  print *, sum(b)
end program solve
