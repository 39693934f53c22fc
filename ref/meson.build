sources += files(
  'arithmetic/generate.c',
  'arithmetic/hard.c',
  'arithmetic/portable.c',
  'arithmetic/reduce.c',
  'arithmetic/types.c',
  'library/arithmetic.c',
  'library/order.c',
  'library/probe.c',
  'library/replay.c',
  'programs/actor.c',
  'programs/agreement.c',
  'programs/machine.c',
  'programs/protocol.c',
  'programs/repeat.c',
  'programs/stages.c',
  'shard/audit.c',
  'shard/deal.c',
  'shard/rows.c',
  'shard/select.c',
  'uid/claim.c',
  'uid/dht/node.c',
  'uid/dht/overlay.c',
  'uid/dht/protocol.c',
  'uid/dht/server.c',
  'uid/draw.c',
  'uid/grammar.c',
  'uid/holders.c',
  'uid/pattern.c',
  'uid/sample.c',
)
subdir('collectives')
subdir('prover')
subdir('uid/lease')
if host_machine.cpu_family() == 'x86_64'
  sources += files('arithmetic/avx2.c', 'arithmetic/avx512.c')
endif
