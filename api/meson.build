api_sources = files(
  'base.c',
  'claim.c',
  'select.c',
  'store.c',
  'tokenizer.c',
  'uid.c',
)
