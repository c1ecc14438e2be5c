!     Missive's MPI interface, for fixed and for free form.
      INCLUDE 'kinds.inc'
      INCLUDE 'numbers.inc'
      INCLUDE 'integer_handles.inc'
      INCLUDE 'without_sections.inc'
      INCLUDE 'external_functions.inc'
      INCLUDE 'sentinels.inc'
