! Tracefold's user API for any Fortran compiler, in fixed or free form:
!       include 'tracefold/tracefold.inc'
! tracefold.h says what the routines do. Trailing blanks of a name are
! dropped. The module tracefold has the same interfaces.
      interface
        subroutine tracefold_region_begin(name)
          character(len=*), intent(in) :: name
        end subroutine
        subroutine tracefold_region_end(name)
          character(len=*), intent(in) :: name
        end subroutine
        subroutine tracefold_phase(name)
          character(len=*), intent(in) :: name
        end subroutine
        subroutine tracefold_progress()
        end subroutine
        subroutine tracefold_recording_off()
        end subroutine
        subroutine tracefold_recording_on()
        end subroutine
        logical function tracefold_is_recording()
        end function
      end interface
      interface tracefold_counter
        subroutine tracefold_counter(name, value)
          character(len=*), intent(in) :: name
          real(selected_real_kind(15)), intent(in) :: value
        end subroutine
        subroutine tracefold_counter_real4(name, value)
          character(len=*), intent(in) :: name
          real(selected_real_kind(6)), intent(in) :: value
        end subroutine
        subroutine tracefold_counter_int4(name, value)
          character(len=*), intent(in) :: name
          integer(selected_int_kind(9)), intent(in) :: value
        end subroutine
        subroutine tracefold_counter_int8(name, value)
          character(len=*), intent(in) :: name
          integer(selected_int_kind(18)), intent(in) :: value
        end subroutine
      end interface
      interface tracefold_parameter
        subroutine tracefold_parameter_int4(name, value)
          character(len=*), intent(in) :: name
          integer(selected_int_kind(9)), intent(in) :: value
        end subroutine
        subroutine tracefold_parameter_int(name, value)
          character(len=*), intent(in) :: name
          integer(selected_int_kind(18)), intent(in) :: value
        end subroutine
        subroutine tracefold_parameter_string(name, value)
          character(len=*), intent(in) :: name
          character(len=*), intent(in) :: value
        end subroutine
      end interface
