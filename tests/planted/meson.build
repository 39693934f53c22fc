planted_sources += files(
  'lease.c',
  'lease_wrapper.c',
  'schedules.c',
  'sums.c',
)
