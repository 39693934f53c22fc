sources += files(
  'error.c',
  'file.c',
  'memory.c',
  'names.c',
  'parallel.c',
  'pcg.c',
  'set.c',
  'twister.c',
  'units.c',
)
