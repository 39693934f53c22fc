planted_sources += files(
  'lease.c',
  'lease_wrapper.c',
  'pages.c',
  'schedules.c',
  'sums.c',
)
