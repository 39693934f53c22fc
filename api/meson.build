api_sources = files(
  'base.c',
  'uid.c',
)
