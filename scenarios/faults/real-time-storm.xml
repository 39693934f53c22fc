<!-- Short enough to run over TCP, and to record there. The store restarts, a holder is paused until
     its lease is lost, and letters go astray. A collective then runs on the same processes. -->
<scenario name="a storm in real time" ranks="3">
  <claim pattern="e.[0:4]" per-rank="2" ttl="100ms" rounds="1" hold="150ms">
    <fault kind="restart" rank="0" at="20ms" for="10ms"/>
    <fault kind="pause" rank="2" at="180ms" for="120ms"/>
    <fault kind="drop" chance="10%" for="300ms"/>
    <fault kind="duplicate" chance="20%" jitter="10ms" for="300ms"/>
    <fault kind="skew" rank="1" drift="-0.5%"/>
  </claim>
  <collective op="all_reduce" bytes="64KiB">
    <fault kind="partition" ranks="2" for="5ms"/>
  </collective>
</scenario>
