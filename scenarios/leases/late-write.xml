<?xml version="1.0" encoding="UTF-8"?>
<!-- Rank 1 has the only uid, and then its letters take 20 s. Its lease runs out, rank 0 takes the
     uid and writes, and the resource refuses rank 1's write for its older fencing number. -->
<scenario name="a late write" ranks="2" sim-only="true">
  <claim pattern="e.[0:1]" rounds="1" hold="40s">
    <golden time="65.434919954143s" tolerance="1%"/>
  </claim>
  <fault kind="drop" from="0" to="0" for="1s"/>
  <fault kind="delay" from="1" at="9s" for="15s" delay="20s"/>
</scenario>
