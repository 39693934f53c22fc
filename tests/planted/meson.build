planted_sources += files(
  'lease.c',
  'lease_wrapper.c',
)
