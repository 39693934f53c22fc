sources += files(
  'error.c',
  'file.c',
  'memory.c',
  'names.c',
  'parallel.c',
  'set.c',
  'twister.c',
  'units.c',
)
