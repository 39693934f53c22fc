<?xml version="1.0" encoding="UTF-8"?>
<!-- Four ranks want eight uids of a grid of six. It is also a good one to explore. -->
<scenario name="a race for leases" ranks="4">
  <claim pattern="e.[0:6]" per-rank="2" ttl="100ms">
    <golden time="443.361937521ms" tolerance="1%"/>
  </claim>
</scenario>
