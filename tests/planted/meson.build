planted_sources += files(
  'lease.c',
  'lease_wrapper.c',
  'pages.c',
  'relay.c',
  'schedules.c',
  'sums.c',
)
