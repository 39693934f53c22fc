<?xml version="1.0" encoding="UTF-8"?>
<!-- The store forgets every lease. It grants nothing for one lease time, then all claim anew. -->
<scenario name="the store restarts" ranks="3" sim-only="true">
  <claim pattern="e.[0:6]" per-rank="2" rounds="1">
    <golden time="37.875000000012s" tolerance="1%"/>
  </claim>
  <fault kind="restart" rank="0" at="5s" for="1s"/>
</scenario>
