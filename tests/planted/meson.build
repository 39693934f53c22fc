planted_sources += files(
  'lease.c',
  'lease_wrapper.c',
  'relay.c',
  'schedules.c',
  'sums.c',
)
