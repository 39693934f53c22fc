sources += files(
  'batch.c',
  'fetch.c',
  'protocol.c',
  'rank.c',
  'referee.c',
  'sample.c',
  'seed.c',
  'server.c',
)
