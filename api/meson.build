api_sources = files(
  'base.c',
  'claim.c',
  'store.c',
  'uid.c',
)
