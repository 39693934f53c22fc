<?xml version="1.0" encoding="UTF-8"?>
<!-- 64 ranks fill a grid, of which each would like a little more. Eight crash, and the survivors
     reclaim their uids when the leases run out. -->
<scenario name="fill and reclaim" ranks="64" sim-only="true">
  <claim pattern="ffn.[0:32].[0:256]" per-rank="160" rounds="1">
    <golden time="20.000101559398s" tolerance="1%"/>
  </claim>
  <fault kind="crash" rank="8" at="1s"/>
  <fault kind="crash" rank="16" at="1s"/>
  <fault kind="crash" rank="24" at="1s"/>
  <fault kind="crash" rank="32" at="1s"/>
  <fault kind="crash" rank="40" at="1s"/>
  <fault kind="crash" rank="48" at="1s"/>
  <fault kind="crash" rank="56" at="1s"/>
  <fault kind="crash" rank="63" at="1s"/>
</scenario>
