api_sources = files(
  'base.c',
  'batches.c',
  'claim.c',
  'pages.c',
  'select.c',
  'store.c',
  'tokenizer.c',
  'uid.c',
)
