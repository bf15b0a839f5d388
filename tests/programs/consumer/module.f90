program with_module
  use tracefold
  call tracefold_region_begin('from fortran')
  call tracefold_region_end('from fortran')
end program
