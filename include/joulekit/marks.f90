! The marks of marks.h, for Fortran 2003 and later. Compilers cannot read one another's modules, so
! compile this file with your program, and link with `pkg-config --libs joulekit-marks`.
!
! Every call is safe on any thread, and does nothing when nobody measures. Names lose their trailing
! blanks, and are cut at 255 bytes.
module joulekit_marks
  use, intrinsic :: iso_c_binding, only: c_char, c_double, c_float, c_int32_t, c_int64_t, c_null_char
  implicit none
  private
  public :: jk_region, jk_no_region, jk_begin, jk_end, jk_work, jk_frame

  ! The kind of an open region: integer(jk_region) :: solving
  integer, parameter :: jk_region = c_int64_t

  ! What jk_begin gives when nobody measures. jk_work takes it to mean the run as a whole.
  integer(jk_region), parameter :: jk_no_region = 0

  integer, parameter :: longest_name = 255

  ! call jk_work(region, unit, amount) adds work, a real or an integer, to a region that is open.
  interface jk_work
    module procedure work_double, work_float, work_int32, work_int64
  end interface

  interface
    ! Closes a region, on any thread.
    subroutine jk_end(region) bind(c, name="jk_end")
      import :: jk_region
      integer(jk_region), value :: region
    end subroutine

    integer(jk_region) function c_begin(name) bind(c, name="jk_begin")
      import :: c_char, jk_region
      character(kind=c_char), intent(in) :: name(*)
    end function

    subroutine c_work(region, unit, amount) bind(c, name="jk_work")
      import :: c_char, c_double, jk_region
      integer(jk_region), value :: region
      character(kind=c_char), intent(in) :: unit(*)
      real(c_double), value :: amount
    end subroutine

    subroutine c_frame(name) bind(c, name="jk_frame")
      import :: c_char
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
  end interface

contains

  ! Everything here is recursive so that its variables lie on the stack of the calling thread. One
  ! byte beyond the longest name goes along, which shows whether the cut falls inside a character.
  recursive subroutine to_c(text, copy)
    character(*), intent(in) :: text
    character(longest_name + 2, kind=c_char), intent(out) :: copy
    integer :: length
    length = min(len_trim(text), longest_name + 1)
    copy(:length) = text(:length)
    copy(length + 1:length + 1) = c_null_char
  end subroutine

  ! Opens a region. Regions may nest, overlap and repeat.
  recursive function jk_begin(name) result(region)
    character(*), intent(in) :: name
    integer(jk_region) :: region
    character(longest_name + 2, kind=c_char) :: copy
    call to_c(name, copy)
    region = c_begin(copy)
  end function

  ! Ends this process's current frame of that name and starts the next: N calls give N - 1 frames.
  recursive subroutine jk_frame(name)
    character(*), intent(in) :: name
    character(longest_name + 2, kind=c_char) :: copy
    call to_c(name, copy)
    call c_frame(copy)
  end subroutine

  recursive subroutine work_double(region, unit, amount)
    integer(jk_region), intent(in) :: region
    character(*), intent(in) :: unit
    real(c_double), intent(in) :: amount
    character(longest_name + 2, kind=c_char) :: copy
    call to_c(unit, copy)
    call c_work(region, copy, amount)
  end subroutine

  recursive subroutine work_float(region, unit, amount)
    integer(jk_region), intent(in) :: region
    character(*), intent(in) :: unit
    real(c_float), intent(in) :: amount
    call work_double(region, unit, real(amount, c_double))
  end subroutine

  recursive subroutine work_int32(region, unit, amount)
    integer(jk_region), intent(in) :: region
    character(*), intent(in) :: unit
    integer(c_int32_t), intent(in) :: amount
    call work_double(region, unit, real(amount, c_double))
  end subroutine

  recursive subroutine work_int64(region, unit, amount)
    integer(jk_region), intent(in) :: region
    character(*), intent(in) :: unit
    integer(c_int64_t), intent(in) :: amount
    call work_double(region, unit, real(amount, c_double))
  end subroutine

end module joulekit_marks
