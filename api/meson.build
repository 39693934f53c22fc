api_sources = files(
  'base.c',
  'claim.c',
  'store.c',
  'tokenizer.c',
  'uid.c',
)
