! The module for `use tracefold`. A compiled module suits only the compiler that made it, so for any other than
! the one that Tracefold was built with, compile this file with your own. It has no code to link.
module tracefold
  implicit none
  include 'tracefold.inc'
end module
