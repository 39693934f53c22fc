sources += files(
  'asker.c',
  'census.c',
  'claimer.c',
  'fences.c',
  'ledger.c',
  'message.c',
  'protocol.c',
  'rank.c',
  'search.c',
  'store.c',
)
