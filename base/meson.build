sources += files(
  'error.c',
  'file.c',
  'memory.c',
  'names.c',
  'set.c',
  'twister.c',
  'units.c',
)
